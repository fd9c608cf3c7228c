"""The weighted graph of one level, and the vectorized steps that coarsening and refinement share."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True, kw_only=True)
class PartitionConfig:
    max_imbalance: float = 1.03  # limit on a part's size, as a multiple of the mean size
    min_part_fraction: float = 0.9  # refinement moves no node out of a part below this fraction of the size limit
    clusters_per_part: int = 10  # a cluster's weight is at most a part's divided by this
    cluster_growth_factor: int = 16  # and at most this multiple of its level's mean node weight
    clustering_sweep_count: int = 3
    min_shrink_factor: float = 1.1  # coarsening stops at a level that divides the node count by less
    max_refinement_round_count: int = 16
    max_stalled_round_count: int = 3  # refinement stops after this many consecutive rounds without an improvement
    min_improvement: float = 0.003  # as a fraction of the cut
    max_move_loss: float = 0.5  # a candidate move may lose this fraction of the node's edge weight in its part


PARTITION_CONFIG = PartitionConfig()


@dataclass(frozen=True)
class WeightedGraph:
    adjacency: csr_array  # symmetric edge weights, without self-loops
    node_weights: np.ndarray  # (node_count,) number of original nodes in each node

    @property
    def node_count(self) -> int:
        return len(self.node_weights)

    def contract_clusters(self, cluster_ids: np.ndarray) -> WeightedGraph:
        """Return the graph with one node for each of the consecutive `cluster_ids`."""
        membership = build_membership_matrix(cluster_ids)
        adjacency = membership.T.tocsr() @ (self.adjacency @ membership)
        adjacency.data[get_row_indices(adjacency) == adjacency.indices] = 0
        adjacency.eliminate_zeros()
        return WeightedGraph(adjacency, np.bincount(cluster_ids, self.node_weights))


def build_membership_matrix(group_ids: np.ndarray) -> csr_array:
    """Return the one-hot matrix of shape (node_count, group_count)."""
    offsets = np.arange(len(group_ids) + 1, dtype=np.int32)
    return csr_array((np.ones(len(group_ids), np.float32), group_ids.astype(np.int32), offsets))


def get_row_indices(matrix: csr_array) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def find_best_entries(matrix: csr_array, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that have a positive score, and the index in `scores` of each one's maximum."""
    row_lengths = np.diff(matrix.indptr)
    rows = np.flatnonzero(row_lengths)
    max_scores = np.maximum.reduceat(scores, matrix.indptr[rows])
    maxima = np.flatnonzero(scores == np.repeat(max_scores, row_lengths[rows]))
    is_positive = max_scores > 0
    rows = rows[is_positive]
    return rows, maxima[np.searchsorted(maxima, matrix.indptr[rows])]


def accumulate_by_group(group_ids: np.ndarray, weights: np.ndarray, priorities: np.ndarray) -> np.ndarray:
    """Return the cumulative sum of `weights` within each group, in order of decreasing priority."""
    order = np.lexsort((-priorities, group_ids))
    group_weights = np.bincount(group_ids, weights)
    group_offsets = group_weights.cumsum() - group_weights
    sums = np.empty(len(order))
    sums[order] = weights[order].cumsum()
    return sums - group_offsets[group_ids]
