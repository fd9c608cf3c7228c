"""Candidate generation: the non-edges to score when a graph has too many to score them all."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from graphedit_core.diffusion.sparse import BatchAdjacency
from graphedit_core.network.adjacency import get_degrees, get_edge_pairs, get_unique_pairs
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.runtime.devices import CPU
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.runtime.sorting import select_top_entries

_EXCLUDED_SCORE = -1


@dataclass(frozen=True, kw_only=True)
class CandidateConfig:
    """A node gets `base_quota + degree * (degree_quota + rate_quota * deletion_rate)` candidates.

    Attributes:
        four_step_weight: Weight of 4-step walks in the walk score. Walks of 2 and 3 steps have weight 1.
        uniform_weight: Weight of the uniform component of the proposal in `sample_weighted_non_edges`.
    """

    base_quota: int = 8
    degree_quota: float = 1.5
    rate_quota: float = 5.0
    four_step_weight: float = 0.3
    uniform_weight: float = 0.4


CONFIG = CandidateConfig()


def compute_candidate_quotas(adjacency: csr_array, deletion_rate: float) -> np.ndarray:
    """Return the number of candidates for each node, shape (node_count,)."""
    quota_per_edge = CONFIG.degree_quota + CONFIG.rate_quota * deletion_rate
    return CONFIG.base_quota + (get_degrees(adjacency) * quota_per_edge).astype(int)


def generate_candidates(
    adjacency: csr_array,
    core_count: int,
    quotas: np.ndarray,
    device: torch.device,
    endpoint_masks: np.ndarray | None = None,
) -> np.ndarray:
    """Return the non-edges with the highest walk scores at each core node, shape (candidate_count, 2).

    Args:
        adjacency: The graph, with its core nodes first.
        core_count: Number of core nodes.
        quotas: Number of candidates for each node, shape (node_count,).
        device: Where the walk scores are computed.
        endpoint_masks: Two node sets that each candidate must join, shape (node_count, 2).
    """
    node_count = adjacency.shape[0]
    walk_scorer = _WalkScorer(adjacency, device)

    def select_block(block_index: int) -> np.ndarray:
        block = walk_scorer.blocks[block_index]
        walk_scores = walk_scorer.compute_block(block_index)
        block_quotas = quotas[block.start : min(block.stop, core_count)]
        if endpoint_masks is not None:
            allowed_mask = match_endpoints(endpoint_masks[:, None], endpoint_masks[block.start : block.stop])
            walk_scores.masked_fill_(torch.tensor(~allowed_mask, device=device), _EXCLUDED_SCORE)
        top_count = min(int(block_quotas.max()), node_count)
        top_indices, top_scores = select_top_entries(walk_scores.T[: len(block_quotas)], top_count)
        source_index, rank = np.nonzero((np.arange(top_count) < block_quotas[:, None]) & (top_scores >= 0))
        return np.column_stack([source_index + block.start, top_indices[source_index, rank]])

    block_count = sum(block.start < core_count for block in walk_scorer.blocks)
    candidates = parallel_map(select_block, range(block_count), None, device)
    return get_unique_pairs(np.concatenate([np.zeros((0, 2), int), *candidates]), node_count)


def sample_weighted_non_edges(
    adjacency: csr_array, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return an importance sample of about `count` non-edges, and their inverse inclusion probabilities."""
    node_count = adjacency.shape[0]
    walk_scale = count / max(adjacency.nnz, 1)
    uniform_probability = CONFIG.uniform_weight * count / node_count**2
    pairs = []
    weights = []
    walk_scorer = _WalkScorer(adjacency, CPU)
    for block_index, block in enumerate(walk_scorer.blocks):
        lower_scores = walk_scorer.compute_block(block_index)[block.start :].numpy()
        probabilities = np.where(lower_scores >= 0, lower_scores * walk_scale + uniform_probability, 0)
        rows, columns = np.nonzero(rng.random(probabilities.shape, np.float32) < probabilities)
        below_diagonal = rows > columns
        rows = rows[below_diagonal]
        columns = columns[below_diagonal]
        pairs.append(np.column_stack([columns, rows]) + block.start)
        weights.append(1 / probabilities[rows, columns].clip(max=1))
    return np.concatenate(pairs), np.concatenate(weights)


class _WalkScorer:
    """Computes column blocks of S = D (P^2 + P^3 + w P^4), where P = D^-1 A.

    S is symmetric. Its diagonal and its entries at edges are set to -1.
    """

    def __init__(self, adjacency: csr_array, device: torch.device) -> None:
        self._adjacency = BatchAdjacency(torch.tensor(get_edge_pairs(adjacency), device=device), 1, adjacency.shape[0])
        inverse_degrees = self._adjacency.degree.clamp(min=1).reciprocal()
        self._transition_weights = inverse_degrees.index_select(0, self._adjacency.columns)
        self.blocks = self._adjacency.blocks

    def compute_block(self, block_index: int) -> Tensor:
        adjacency = self._adjacency
        two_step = adjacency.matmul(adjacency.get_dense_block(block_index), self._transition_weights)
        three_step = adjacency.matmul(two_step, self._transition_weights)
        walk_scores = two_step.add_(three_step)
        walk_scores.add_(adjacency.matmul(three_step, self._transition_weights), alpha=CONFIG.four_step_weight)
        adjacency.fill_edges(block_index, walk_scores, _EXCLUDED_SCORE)
        adjacency.get_block_diagonal(block_index, walk_scores).fill_(_EXCLUDED_SCORE)
        return walk_scores
