"""Clustering by size-constrained label propagation."""

import numpy as np

from graphedit_core.subgraphs.partitioning.graph import (
    PARTITION_CONFIG,
    WeightedGraph,
    accumulate_by_group,
    build_membership_matrix,
    find_best_entries,
)

_TIE_BREAKING_NOISE = 1e-3


def cluster_nodes(graph: WeightedGraph, max_weight: float, rng: np.random.Generator) -> np.ndarray:
    """Return consecutive cluster ids. A cluster of several nodes weighs at most `max_weight`."""
    cluster_ids = np.arange(graph.node_count)
    for _ in range(PARTITION_CONFIG.clustering_sweep_count):
        for nodes in np.array_split(rng.permutation(graph.node_count), 2):  # moving all at once would oscillate
            _propagate_labels(graph, cluster_ids, np.sort(nodes), max_weight, rng)
    if np.count_nonzero(np.bincount(cluster_ids)) > graph.node_count / 2:
        _merge_singletons(graph, cluster_ids, max_weight)
    return np.unique(cluster_ids, return_inverse=True)[1]


def _propagate_labels(
    graph: WeightedGraph, cluster_ids: np.ndarray, nodes: np.ndarray, max_weight: float, rng: np.random.Generator
) -> None:
    """Move each of `nodes` to its most strongly connected cluster that has capacity, in place."""
    capacities = max_weight - np.bincount(cluster_ids, graph.node_weights)
    connections = graph.adjacency[nodes] @ build_membership_matrix(cluster_ids)
    row_lengths = np.diff(connections.indptr)
    is_allowed = connections.indices == np.repeat(cluster_ids[nodes], row_lengths)
    is_allowed |= capacities[connections.indices] >= np.repeat(graph.node_weights[nodes], row_lengths)
    noise = _TIE_BREAKING_NOISE * rng.random(connections.nnz, np.float32)
    scores = np.where(is_allowed, connections.data + noise, 0)
    rows, entries = find_best_entries(connections, scores)
    is_move = connections.indices[entries] != cluster_ids[nodes[rows]]
    moved_nodes = nodes[rows[is_move]]
    entries = entries[is_move]
    targets = connections.indices[entries]
    fits = accumulate_by_group(targets, graph.node_weights[moved_nodes], scores[entries]) <= capacities[targets]
    cluster_ids[moved_nodes[fits]] = targets[fits]


def _merge_singletons(graph: WeightedGraph, cluster_ids: np.ndarray, max_weight: float) -> None:
    """Merge singletons that prefer the same full cluster, such as a hub's leaves, or that are isolated, in place."""
    is_singleton = np.bincount(cluster_ids)[cluster_ids] == 1
    nodes = np.flatnonzero(is_singleton & (graph.node_weights <= max_weight / 2))
    connections = graph.adjacency[nodes] @ build_membership_matrix(cluster_ids)
    rows, entries = find_best_entries(connections, connections.data)
    preferred_ids = np.full(len(nodes), graph.node_count)
    preferred_ids[rows] = connections.indices[entries]
    cumulative_weights = accumulate_by_group(preferred_ids, graph.node_weights[nodes], -nodes)
    chunk_indices = np.ceil(cumulative_weights / (max_weight / 2)).astype(np.int64)
    keys = chunk_indices * (graph.node_count + 1) + preferred_ids
    cluster_ids[nodes] = graph.node_count + np.unique(keys, return_inverse=True)[1]
