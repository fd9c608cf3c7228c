"""Louvain community detection on sparse matrices. networkx's implementation takes minutes at a million edges."""

import numpy as np
from scipy.sparse import csr_array

_MAX_SWEEP_COUNT = 16
_MIN_GAIN = 1e-9
_MOVE_PROBABILITY = 0.5  # nodes move simultaneously, so moving all of them could oscillate


def detect_communities(adjacency: csr_array) -> np.ndarray:
    """Return a community index for each node, by decreasing community size. The result is deterministic."""
    rng = np.random.default_rng(0)
    community_ids = np.arange(adjacency.shape[0])
    graph = adjacency.astype(float)
    while graph.nnz:
        merged_ids = np.unique(_optimize_modularity(graph, rng), return_inverse=True)[1]
        if merged_ids.max() + 1 == len(merged_ids):
            break
        community_ids = merged_ids[community_ids]
        membership = _build_membership_matrix(merged_ids)
        graph = (membership.T @ graph @ membership).tocsr()
    size_ranks = np.argsort(np.argsort(-np.bincount(community_ids), kind="stable"))
    return size_ranks[community_ids]


def _build_membership_matrix(community_ids: np.ndarray) -> csr_array:
    """Return the one-hot matrix of shape (node_count, community_count)."""
    return csr_array((np.ones(len(community_ids)), community_ids, np.arange(len(community_ids) + 1)))


def _optimize_modularity(graph: csr_array, rng: np.random.Generator) -> np.ndarray:
    """Return community ids after Louvain's local moving phase, starting from singletons.

    The score of node i in community c is w(i, c) - strength(i) * volume(c without i) / total_volume.
    """
    node_count = graph.shape[0]
    strengths = graph.sum(1)
    total_volume = strengths.sum()
    community_ids = np.arange(node_count)
    graph_without_loops = graph.copy()
    graph_without_loops.setdiag(0)
    for _ in range(_MAX_SWEEP_COUNT):
        link_weights = (graph_without_loops @ _build_membership_matrix(community_ids)).tocoo()
        nodes = link_weights.row
        candidates = link_weights.col
        volumes = np.bincount(community_ids, strengths)
        is_current = candidates == community_ids[nodes]
        current_weights = np.bincount(nodes, np.where(is_current, link_weights.data, 0), node_count)
        current_scores = current_weights - strengths * (volumes[community_ids] - strengths) / total_volume
        gains = link_weights.data - strengths[nodes] * volumes[candidates] / total_volume - current_scores[nodes]
        move_mask = ~is_current & (gains > _MIN_GAIN)
        if not move_mask.any():
            break
        move_mask &= (rng.random(node_count) < _MOVE_PROBABILITY)[nodes]
        moves = np.flatnonzero(move_mask)[np.argsort(gains[move_mask], kind="stable")]
        community_ids[nodes[moves]] = candidates[moves]  # a node's last assignment has the highest gain
    return community_ids
