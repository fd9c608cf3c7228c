"""The result of an editing task."""

from dataclasses import dataclass, field

import pandas as pd

from graphedit_core.network.constraints import drop_disconnecting_removals
from graphedit_core.network.html_summary import format_html_summary
from graphedit_core.network.network import Network

RECOMMENDATION_THRESHOLD = 0.5  # a change with a higher probability lowers the expected number of errors
_RATE_LABELS = {"missing": "Missing edges", "false": "False edges"}
_NO_ERROR_MESSAGES = {"missing": "No sign of randomly missing edges", "false": "No sign of randomly placed false edges"}
_NEGLIGIBLE_RATE = 0.0025


@dataclass(frozen=True, kw_only=True)
class Edit:
    """Ranked changes to a network, and samples of whole edits.

    Attributes:
        network: The network that the task was given.
        suggestions: One change a row, by decreasing `probability`.
        frames: Sampling trajectories: the changes of each sample after each reverse step.
        device: Where the model ran.
        notes: Warnings for the user.
        rates: The "missing" and "false" edge rates that the model was conditioned on, as fractions of the true edges.
        rate_sources: For each rate, "estimated", "bounded", "given" or "unused".
        allow_disconnect: Whether the recommended changes may split a component.
        evidence: What the probabilities depend on: "structure", and any of "direction", "weights", "repeated rows",
            "time" and "column NAME".

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.denoise(nx.karate_club_graph(), rate=0.1, samples=2)
        <Edit: 78 suggestions, 2 samples>
    """

    network: Network
    suggestions: pd.DataFrame
    frames: list[list[pd.DataFrame]] = field(default_factory=list)
    device: str
    notes: list[str] = field(default_factory=list)
    rates: dict[str, float] = field(default_factory=lambda: dict.fromkeys(_RATE_LABELS, 0.0))
    rate_sources: dict[str, str] = field(default_factory=lambda: dict.fromkeys(_RATE_LABELS, "unused"))
    allow_disconnect: bool = False
    evidence: list[str] = field(default_factory=lambda: ["structure"])

    @property
    def samples(self) -> list[pd.DataFrame]:
        """The final change table of each sample, with the columns source, target and action."""
        return [trajectory[-1] for trajectory in self.frames]

    def get_recommended_changes(self) -> pd.DataFrame:
        """Select the changes to apply by default.

        Returns:
            The rows of `suggestions` with probability 0.5 or more that together split no component.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> edit = ge.expand(nx.karate_club_graph(), rate=0.1, samples=0)
            >>> bool((edit.get_recommended_changes()["probability"] >= 0.5).all())
            True
        """
        return self.select_changes(threshold=RECOMMENDATION_THRESHOLD)

    def select_changes(self, *, threshold: float = 0.0, top: int | None = None) -> pd.DataFrame:
        """Select suggestions that together split no component, unless `allow_disconnect` is set.

        Args:
            threshold: The least probability of a selected change.
            top: The largest number of changes. By default, no limit.

        Returns:
            Rows of `suggestions`, in their order.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> edit = ge.expand(nx.karate_club_graph(), rate=0.1, samples=0)
            >>> len(edit.select_changes(top=5))
            5
        """
        selected = self.suggestions[self.suggestions["probability"] >= threshold]
        if self.allow_disconnect or "source" not in selected:
            return selected.iloc[:top]
        # Additions beyond `top` must not count as connections, so the truncated table is checked again.
        selected = drop_disconnecting_removals(self.network, selected)
        if top is None:
            return selected
        return drop_disconnecting_removals(self.network, selected.iloc[:top])

    def describe_rates(self) -> list[str]:
        """Describe the error rates for a user.

        Returns:
            One sentence for each rate that the task used, with its value and its source.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> edit = ge.expand(nx.karate_club_graph(), rate=0.1, samples=0)
            >>> edit.describe_rates()
            ['Missing edges: 10.0% of the true edges, as given.']
        """
        sentences = []
        for kind, label in _RATE_LABELS.items():
            rate = self.rates[kind]
            source = self.rate_sources[kind]
            if source == "unused":
                continue
            if source == "given":
                sentences.append(f"{label}: {rate:.1%} of the true edges, as given.")
            elif rate < _NEGLIGIBLE_RATE:
                sentences.append(f"{_NO_ERROR_MESSAGES[kind]} ({source} rate: {rate:.1%}).")
            elif source == "bounded":
                sentences.append(f"{label}: taken as {rate:.1%} of the true edges. The data only bound this rate.")
            else:
                sentences.append(f"{label}: an estimated {rate:.1%} of the true edges.")
        return sentences

    def apply(self, changes: pd.DataFrame) -> Network:
        """Apply changes to a copy of `network`.

        Args:
            changes: Rows of `suggestions`, or one of `samples`.

        Returns:
            The edited network.

        Raises:
            InputError: If `changes` is not a valid change table for `network`.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> edit = ge.expand(nx.karate_club_graph(), rate=0.1, samples=0)
            >>> len(edit.apply(edit.suggestions.head(2)).edges)
            80
        """
        return self.network.apply(changes)

    def __repr__(self) -> str:
        return f"<Edit: {len(self.suggestions):,} suggestions, {len(self.frames)} samples>"

    def _repr_html_(self) -> str:
        lines = [*self.describe_rates(), f"Evidence: {', '.join(self.evidence)}.", *self.notes]
        return format_html_summary(repr(self).strip("<>"), lines, {"Suggestions": self.suggestions})
