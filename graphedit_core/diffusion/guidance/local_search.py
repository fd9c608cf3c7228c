"""Style guidance by local search on the exact degree sum, maximum degree and triangle count.

At each reverse step, a greedy search finds a clean graph that meets the targets. The denoiser supplies the cost of
each flip, its negative log-probability, and its logits are then replaced with the search result.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from graphedit_core.diffusion.guidance.greedy_search import CONFIG, TOLERANCE, GreedySearch
from graphedit_core.diffusion.guidance.search_state import LocalSearchState
from graphedit_core.diffusion.sampler import DenoiserOutput, ReverseStep
from graphedit_core.network.style import Style
from graphedit_core.subgraphs.invariants import Invariant

_SATURATED_LOGIT = 40.0


@dataclass(frozen=True)
class _Solutions:
    """The state of one sampling run: the best solution so far for each sample. The arrays are updated in place."""

    edge_masks: np.ndarray  # (sample_count, pair_count)
    distances: np.ndarray  # (sample_count,) from the targets
    gumbel_noise: Tensor  # (sample_count, pair_count), fixed for the run

    @staticmethod
    def initialize(edge_masks: np.ndarray, generator: torch.Generator) -> "_Solutions":
        gumbel_noise = -torch.empty(edge_masks.shape, device=generator.device).exponential_(generator=generator).log()
        return _Solutions(edge_masks.copy(), np.full(len(edge_masks), np.inf), gumbel_noise)


class LocalSearchGuidance:
    """Guidance for a batch of copies of one graph.

    Args:
        adjacency: The dense adjacency matrix of the observed graph.
        pairs: The editable pairs, shape (pair_count, 2).
        targets: The target counts.
        invariant: The condition that every solution satisfies.
    """

    def __init__(self, adjacency: np.ndarray, pairs: np.ndarray, targets: Style, invariant: Invariant) -> None:
        self.adjacency = adjacency
        self.pairs = pairs
        self.targets = targets
        self.invariant = invariant
        self.observed_edge_mask = adjacency[tuple(pairs.T)] > 0
        addable_counts = np.bincount(pairs[~self.observed_edge_mask].ravel(), minlength=len(adjacency))
        self.degree_limits = adjacency.sum(1) + addable_counts
        self.solutions: _Solutions | None = None  # initialized at step 0 of each run

    def __call__(self, step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        shape = (len(step.state.node_mask), len(self.pairs))
        edge_masks = step.state.select_editable(step.state.edge_mask).view(shape).cpu().numpy()
        if step.index == 0 or self.solutions is None:
            self.solutions = _Solutions.initialize(edge_masks, step.generator)
        solutions = self.solutions
        logits = prediction.edge_logits
        flip_logits = logits.view(shape) * logits.new_tensor(np.where(self.observed_edge_mask, -1.0, 1.0))
        flip_costs = CONFIG.flip_penalty + softplus(-flip_logits - CONFIG.temperature * solutions.gumbel_noise)
        # A reverse step also flips a few pairs at random. Only the flips of the previous solution are kept.
        initial_edge_masks = np.where(edge_masks == solutions.edge_masks, edge_masks, self.observed_edge_mask)
        for index, sample_costs in enumerate(flip_costs.cpu().numpy()):
            edge_mask, distance = self._search(initial_edge_masks[index], sample_costs)
            if distance <= solutions.distances[index] + TOLERANCE:
                solutions.edge_masks[index] = edge_mask
                solutions.distances[index] = distance
        guided_logits = np.where(solutions.edge_masks, _SATURATED_LOGIT, -_SATURATED_LOGIT)
        return replace(prediction, edge_logits=logits.new_tensor(guided_logits.ravel()))

    def _search(self, initial_edge_mask: np.ndarray, flip_costs: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the edge mask after a search from `initial_edge_mask`, and its distance from the targets."""
        # The distance's weights come from the observed graph, so that the distances of all steps are comparable.
        state = LocalSearchState(self.adjacency.copy(), self.targets, self.degree_limits)
        # A reverse step applies only part of a solution, which can be a removal without its replacement.
        flips = self.pairs[initial_edge_mask != self.observed_edge_mask]
        for source, target in flips[self.invariant.filter_flips(state.adjacency, flips)].tolist():
            state.flip(source, target)
        state.recompute_statistics()
        edge_mask = GreedySearch(state, self.pairs, self.observed_edge_mask, flip_costs, self.invariant).run()
        return edge_mask, state.get_target_distance()
