"""Refinement after Jet (Gilbert et al., 2023): rounds of simultaneous moves that ignore balance, then rebalancing."""

import numpy as np

from graphedit_core.subgraphs.partitioning.graph import (
    PARTITION_CONFIG,
    WeightedGraph,
    accumulate_by_group,
    build_membership_matrix,
    find_best_entries,
    get_row_indices,
)


def refine_parts(
    graph: WeightedGraph, part_ids: np.ndarray, part_count: int, max_weight: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the part ids of the round with the smallest cut. With unit node weights, no part exceeds `max_weight`."""
    config = PARTITION_CONFIG
    total_weight = graph.adjacency.sum(dtype=float)
    part_ids = part_ids.copy()
    best_part_ids = part_ids
    best_cut = np.inf
    stalled_round_count = 0
    locked_mask = np.zeros(graph.node_count, bool)
    for _ in range(config.max_refinement_round_count):
        _rebalance_parts(graph, part_ids, part_count, max_weight)
        internal_weights, targets, target_weights = _find_targets(graph, part_ids, None, np.ones(part_count, bool))
        cut = total_weight - internal_weights.sum()
        stalled_round_count = 0 if cut < best_cut * (1 - config.min_improvement) else stalled_round_count + 1
        if cut < best_cut:
            best_cut = cut
            best_part_ids = part_ids.copy()
        if stalled_round_count == config.max_stalled_round_count:
            break
        gains = target_weights - internal_weights
        locked_mask |= (np.bincount(part_ids, graph.node_weights) < config.min_part_fraction * max_weight)[part_ids]
        candidates = np.flatnonzero(~locked_mask & (gains > -config.max_move_loss * internal_weights))
        moved_nodes = _filter_moves(graph, part_ids, candidates, targets, gains + rng.random(graph.node_count))
        part_ids[moved_nodes] = targets[moved_nodes]
        locked_mask[:] = False
        locked_mask[moved_nodes] = True
    return best_part_ids


def _find_targets(
    graph: WeightedGraph, part_ids: np.ndarray, nodes: np.ndarray | None, target_mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the other part in `target_mask` to which each of `nodes` (default: all) is most strongly connected.

    Returns:
        Each node's edge weight in its own part, its target part (its own if it has none), and its edge weight there.
    """
    adjacency = graph.adjacency if nodes is None else graph.adjacency[nodes]
    targets = part_ids.copy() if nodes is None else part_ids[nodes]
    connections = adjacency @ build_membership_matrix(part_ids)
    row_indices = get_row_indices(connections)
    is_internal = connections.indices == targets[row_indices]
    internal_weights = np.zeros(len(targets))
    internal_weights[row_indices[is_internal]] = connections.data[is_internal]
    scores = np.where(target_mask[connections.indices] & ~is_internal, connections.data, 0)
    rows, entries = find_best_entries(connections, scores)
    targets[rows] = connections.indices[entries]
    target_weights = np.zeros(len(targets))
    target_weights[rows] = scores[entries]
    return internal_weights, targets, target_weights


def _filter_moves(
    graph: WeightedGraph, part_ids: np.ndarray, candidates: np.ndarray, targets: np.ndarray, priorities: np.ndarray
) -> np.ndarray:
    """Return the `candidates` whose move does not increase the cut if all candidates of higher priority move first."""
    candidate_priorities = np.full(graph.node_count, -np.inf)
    candidate_priorities[candidates] = priorities[candidates]
    edges = graph.adjacency[candidates]
    row_indices = get_row_indices(edges)
    nodes = candidates[row_indices]
    has_moved = candidate_priorities[edges.indices] > priorities[nodes]
    neighbor_parts = np.where(has_moved, targets[edges.indices], part_ids[edges.indices])
    edge_gains = np.where(neighbor_parts == targets[nodes], edges.data, 0)
    edge_gains -= np.where(neighbor_parts == part_ids[nodes], edges.data, 0)
    return candidates[np.bincount(row_indices, edge_gains, len(candidates)) >= 0]


def _rebalance_parts(graph: WeightedGraph, part_ids: np.ndarray, part_count: int, max_weight: int) -> None:
    """Move the nodes of least loss out of overweight parts, in place: to an adjacent part, or else to any part."""
    capacities = max_weight - np.bincount(part_ids, graph.node_weights, part_count)
    nodes = np.flatnonzero(capacities[part_ids] < 0)
    if not len(nodes):
        return
    weights = graph.node_weights[nodes]
    internal_weights, targets, target_weights = _find_targets(graph, part_ids, nodes, capacities > 0)
    priorities = (target_weights - internal_weights) / weights
    is_evicted = accumulate_by_group(part_ids[nodes], weights, priorities) - weights < -capacities[part_ids[nodes]]
    nodes = nodes[is_evicted]
    targets = targets[is_evicted]
    weights = weights[is_evicted]
    fits = accumulate_by_group(targets, weights, priorities[is_evicted]) <= capacities[targets]
    capacities -= np.bincount(targets[fits], weights[fits], part_count)
    capacities -= max_weight - np.ceil(graph.node_weights.sum() / part_count)  # the rest fill parts up to the mean
    order = np.argsort(-capacities, kind="stable")
    ranks = np.searchsorted(capacities[order].clip(0).cumsum(), weights[~fits].cumsum())
    targets[~fits] = order[ranks % part_count]  # heavy nodes can exceed the total capacity; a finer level corrects that
    part_ids[nodes] = targets
