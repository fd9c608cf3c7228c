"""What an adapter predicts, and the constants of adaptation."""

from dataclasses import dataclass

import numpy as np

from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS, Corruption
from graphedit_core.evidence.history import ForecastPeriod
from graphedit_core.evidence.tables import EdgeTable


@dataclass(frozen=True, kw_only=True)
class AdaptationConfig:
    """Constants of adaptation. Costs are in the units of `get_pass_cost`.

    Attributes:
        injected_fraction: Errors injected into each copy, as a fraction of the links.
        conditioning_rate: The error rate that the denoiser is conditioned on, in training and in use.
        injected_count: Injected errors to aim for, over all copies.
        trial_count: The least and the most corrupted copies.
        trial_budget: Limit on the summed cost of the copies, beyond the least number.
        max_full_pass_cost: Above this cost, a copy is scored in sampled windows instead of whole.
        window_count: Sampled windows in each copy.
        partner_count: Candidate partners of each node in cold-start training.
        sampled_source_count: Such nodes in each copy of a network that is not scored whole.
        negatives_per_error: Sampled non-edges for each injected error.
        min_negative_count: The least number of those in a window.
        max_own_rate: Limit on the network's own error rate in the positive-unlabeled loss.
        errors_per_step: The head takes one optimizer step for this many injected errors, within `step_count`.
        step_count: The least and the most such steps.
    """

    injected_fraction: float = 0.1
    conditioning_rate: float = 0.1
    injected_count: int = 3000
    trial_count: tuple[int, int] = (2, 6)
    trial_budget: float = 2.4e8
    max_full_pass_cost: float = 3e8
    window_count: int = 1
    partner_count: int = 30
    sampled_source_count: int = 150
    negatives_per_error: int = 12
    min_negative_count: int = 4000
    max_own_rate: float = 0.1
    errors_per_step: int = 4
    step_count: tuple[int, int] = (60, 240)


CONFIG = AdaptationConfig()


@dataclass(frozen=True)
class Objective:
    """What a head predicts.

    Attributes:
        kind: "missing" links, "false" links, the links of a "forecast", or those of a "cold_start" node without edges.
        noise: The kind of false links, a key of `TWO_HOP_FRACTIONS`.
        period: The period of a forecast.
    """

    kind: str
    noise: str = "random"
    period: ForecastPeriod | None = None

    @property
    def adds_edges(self) -> bool:
        return self.kind != "false"

    @property
    def has_error_rate(self) -> bool:
        """Whether the network has errors of this kind of its own. Otherwise the training labels are complete."""
        return self.kind in ("missing", "false")

    @property
    def corruption(self) -> Corruption:
        """What the denoiser is conditioned on."""
        if self.adds_edges:
            return Corruption(CONFIG.conditioning_rate)
        return Corruption(0, CONFIG.conditioning_rate, TWO_HOP_FRACTIONS[self.noise])

    def select_links(self, table: EdgeTable, links: np.ndarray) -> np.ndarray:
        """Return the indices of the `links` that can be errors of this kind."""
        is_present = table.find_links(links) >= 0
        if self.kind == "cold_start":
            return np.flatnonzero((table.degree[links] == 0).any(1))
        if self.period is None:
            return np.flatnonzero(is_present != self.adds_edges)
        return np.flatnonzero((~is_present | self.period.include_repeats) & (table.degree[links] > 0).all(1))
