"""History steps, and the test of whether a change has an effect."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.changes import ADD, SET, RowCounts, count_stored_edges, list_added_nodes
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import get_imputed_mask, parse_flags
from graphedit_core.workspace.revisions import compute_revision
from graphedit_core.workspace.tables import EDGE_ACTIONS, to_columns, to_json

MANUAL_TASK = "hand"


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """The task and arguments that produced a set of changes, sufficient to run it again."""

    title: str  # may contain node names, so it must be rendered as plain text
    task: str = MANUAL_TASK  # otherwise the name of a function of the public API
    egonet: dict[str, Any] | None = None  # the arguments of `ge.egonet` that gave the region
    options: dict[str, Any] = field(default_factory=dict)
    constraints: dict[str, Any] | None = None  # the arguments of `ge.Constraints`
    seed: int | None = None
    model: str | None = None

    def __post_init__(self) -> None:
        # These names are interpolated into exported Python code, and project files are untrusted.
        names = (self.task, *self.options, *(self.egonet or ()), *(self.constraints or ()))
        if not all(name.isidentifier() for name in names):
            raise InputError("A step names a task or an option that does not exist.")

    def has_same_call(self, other: "Provenance") -> bool:
        """Return whether all fields but `title` are equal, as they are for the steps applied from one review."""
        return to_json(replace(self, title="")) == to_json(replace(other, title=""))


@dataclass(frozen=True, eq=False)
class HistoryStep:
    provenance: Provenance
    changes: pd.DataFrame
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    row_counts: RowCounts | None = None  # None in a step from format 1 or 2

    @cached_property
    def revision(self) -> str:
        return compute_revision(to_columns(self.changes))

    @cached_property
    def added_nodes(self) -> list[Hashable]:
        return list_added_nodes(self.changes)


def get_applied_mask(network: Network, changes: pd.DataFrame) -> np.ndarray:
    """Return a boolean mask of the rows of `changes` that would have no effect on `network`."""
    is_applied = np.zeros(len(changes), bool)
    is_edge_change = changes["action"].isin(EDGE_ACTIONS).to_numpy(bool)
    if is_edge_change.any():
        edge_changes = changes[is_edge_change]
        is_stored = count_stored_edges(network, edge_changes) > 0
        is_addition = (edge_changes["action"] == ADD).to_numpy(bool)
        is_applied[is_edge_change] = is_stored == is_addition
    is_value_change = (changes["action"] == SET).to_numpy(bool)
    if is_value_change.any():
        nodes = network.nodes
        assignments = changes.loc[is_value_change, ["node", "column", "value"]].itertuples(index=False)
        is_applied[is_value_change] = [str(nodes.at[node, column]) == str(value) for node, column, value in assignments]
        # Entering an imputed value manually confirms it, which clears its mark.
        for index in np.flatnonzero(is_applied & is_value_change & ~parse_flags(changes, "imputed")):
            node, column = changes.iloc[index][["node", "column"]]
            is_applied[index] = not get_imputed_mask(nodes.loc[[node]], column)[0]
    return is_applied
