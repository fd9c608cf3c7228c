"""Importance sampling of non-edges, so that a pass over a large graph scores a few pairs for each edge."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch, build_dense_rows, get_residual_degree
from graphedit_core.diffusion.process.distributions import sample_uniform
from graphedit_core.diffusion.sparse import scatter_sum

_EDGE_WEIGHT = 1e9  # so large that an edge is always sampled
_EPSILON = 1e-9


@dataclass(frozen=True, kw_only=True)
class ProposalConfig:
    """Constants of the proposal, a mixture of three components whose fractions sum to 1.

    Attributes:
        pairs_per_edge: Sampled pairs for each edge that the context expects.
        pairs_per_node: Further pairs for each node that expects an edge, so that nodes of low degree have a choice.
        min_pair_count: The least number of sampled pairs in a graph.
        spectral_fraction: Component proportional to the low-rank reconstruction of the adjacency matrix.
        degree_fraction: Component proportional to the product of the residual degrees.
        walk_fraction: Component proportional to the walks of 2 and 3 steps in the current state.
        two_step_weight: Weight of a 2-step walk, relative to a 3-step walk.
    """

    pairs_per_edge: float = 4
    pairs_per_node: float = 4
    min_pair_count: int = 1500
    spectral_fraction: float = 0.35
    degree_fraction: float = 0.1
    walk_fraction: float = 0.55
    two_step_weight: float = 12


CONFIG = ProposalConfig()


class PairProposal:
    """Sampling weights of the editable pairs, for any state of the reverse process that begins at `start`.

    Attributes:
        pair_budget: The sum of each graph's weights, before those of its edges are overwritten, shape (batch_size,).
    """

    def __init__(self, start: Batch, pairs_per_edge: float, pairs_per_node: float = 0) -> None:
        batch_size, node_count = start.node_mask.shape
        source_index, target_index = start.select_editable(start.pairs).T
        self._batch_index = start.select_editable(start.pair_batch_index)
        self._flat_indices = source_index * node_count + target_index % node_count
        residual_degree = get_residual_degree(start)
        node_budgets = pairs_per_edge * residual_degree / 2 + pairs_per_node * (residual_degree > 0)
        self.pair_budget = node_budgets.view(batch_size, node_count).sum(1).clamp(min=CONFIG.min_pair_count)

        eigenvectors = start.eigenvectors.view(batch_size, node_count, -1)
        reconstruction = (eigenvectors * start.eigenvalues[:, None]) @ eigenvectors.mT
        spectral_scores = reconstruction.flatten()[self._flat_indices].clamp(min=0)
        degree_scores = residual_degree[source_index] * residual_degree[target_index]
        spectral_weights = self._normalize_scores(spectral_scores, CONFIG.spectral_fraction)
        degree_weights = self._normalize_scores(degree_scores, CONFIG.degree_fraction)
        self._static_weights = spectral_weights + degree_weights + _EPSILON

    def __call__(self, state: Batch) -> Tensor:
        """Return the weights, shape (editable_count,). A weight of 1 or more means certain inclusion."""
        adjacency, one_step = build_dense_rows(state)
        transition_weights = 1 / adjacency.degree.clamp(min=1)[adjacency.columns]
        two_step = adjacency.matmul(one_step, transition_weights)
        walks = adjacency.matmul(two_step, transition_weights).add_(two_step, alpha=CONFIG.two_step_weight)
        walk_scores = walks.view(-1).index_select(0, self._flat_indices)
        weights = self._normalize_scores(walk_scores, CONFIG.walk_fraction).add_(self._static_weights)
        return weights.masked_fill_(state.select_editable(state.edge_mask), _EDGE_WEIGHT)

    def _normalize_scores(self, scores: Tensor, budget_fraction: float) -> Tensor:
        """Scale each graph's scores to sum to this fraction of its budget."""
        totals = scatter_sum(scores, self._batch_index, len(self.pair_budget)).clamp(min=_EPSILON)
        return scores * (budget_fraction * self.pair_budget / totals).index_select(0, self._batch_index)


@dataclass(frozen=True)
class PairSample:
    """A sample of a state's editable pairs that includes each of its editable edges."""

    state: Batch  # lists only the sampled pairs and the fixed edges
    scored_index: Tensor  # (sample_size,) indices into the editable pairs of the full state
    log_inclusion_probs: Tensor  # (sample_size,)


class PairSampler:
    """Priority sampling from `PairProposal`, whose sample size is constant."""

    def __init__(self, start: Batch) -> None:
        self._proposal = PairProposal(start, CONFIG.pairs_per_edge, CONFIG.pairs_per_node)
        self._fixed_edge_index = (start.edge_mask & ~start.editable_mask).nonzero()[:, 0]
        editable_counts = start.select_editable(start.pair_batch_index).bincount(minlength=len(start.node_mask))
        self._sample_size = int(torch.minimum(self._proposal.pair_budget.ceil(), editable_counts).sum())

    def sample_pairs(self, state: Batch, generator: torch.Generator) -> PairSample:
        weights = self._proposal(state)
        priorities, scored_index = (weights / sample_uniform(weights, generator)).topk(self._sample_size, sorted=False)
        log_inclusion_probs = torch.zeros_like(priorities)
        if self._sample_size < len(weights):
            log_inclusion_probs = (weights[scored_index] / priorities.min()).clamp(max=1).log()
        sampled_state = state.select_pairs(self._fixed_edge_index, state.editable_index[scored_index])
        return PairSample(sampled_state, scored_index, log_inclusion_probs)
