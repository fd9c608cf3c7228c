"""The initial partition of the coarsest graph, by greedy graph growing."""

import numpy as np

from graphedit_core.subgraphs.partitioning.graph import WeightedGraph

_UNASSIGNED = -1


def grow_parts(graph: WeightedGraph, part_count: int) -> np.ndarray:
    """Return part ids. Each part in turn adds the frontier node with the largest share of its free edges in the part.

    A part starts at the previous part's frontier, so that few unassigned nodes are enclosed.
    """
    adjacency = graph.adjacency
    part_ids = np.full(graph.node_count, _UNASSIGNED)
    strengths = adjacency.sum(1, dtype=float)
    free_strengths = strengths.copy()  # edge weight to unassigned nodes
    connections = np.zeros(graph.node_count)  # edge weight to the growing part
    fallback_nodes = (node for node in np.argsort(strengths, kind="stable") if part_ids[node] == _UNASSIGNED)
    remaining_weight = graph.node_weights.sum()
    frontier = np.zeros(0, int)
    for part_id in range(part_count - 1):
        capacity = remaining_weight / (part_count - part_id)
        node = None
        if len(frontier):
            node = frontier[np.argmin(free_strengths[frontier] / strengths[frontier])]
        connections[frontier] = 0
        frontier = frontier[:0]
        while capacity > 0:
            if node is None:
                node = next(fallback_nodes, None)
            if node is None:
                return part_ids
            part_ids[node] = part_id
            capacity -= graph.node_weights[node]
            remaining_weight -= graph.node_weights[node]
            entries = slice(adjacency.indptr[node], adjacency.indptr[node + 1])
            is_free = part_ids[adjacency.indices[entries]] == _UNASSIGNED
            neighbors = adjacency.indices[entries][is_free]
            frontier = np.concatenate([frontier[frontier != node], neighbors[connections[neighbors] == 0]])
            connections[neighbors] += adjacency.data[entries][is_free]
            free_strengths[neighbors] -= adjacency.data[entries][is_free]
            if not len(frontier):
                node = None
                continue
            node = frontier[np.argmin(free_strengths[frontier] / connections[frontier])]
            if graph.node_weights[node] > 2 * capacity:
                break
    part_ids[part_ids == _UNASSIGNED] = part_count - 1
    return part_ids
