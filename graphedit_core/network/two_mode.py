"""Two-mode (bipartite) networks: the side of each node, and the pairs that may be linked.

Every tree is bipartite and every star has disjoint source and target columns, so neither property alone shows that a
network has two kinds of node. Each rule below requires enough evidence to make chance unlikely.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.base import BaseNetwork
from graphedit_core.network.cache import CacheKey

UNKNOWN_SIDE = 0
MIN_BRANCH_NODES = 5  # nodes with two or more neighbors: each could have been in both edge columns
MIN_CYCLES = 10  # independent cycles: each is even with probability about 1/2 in a one-mode network
MIN_COLUMN_EDGES = 10  # linked pairs that a two-valued node column must separate
_DECLARED_COLUMN = "bipartite"  # the networkx convention, which needs no further evidence
_PROBE_SIZE = 10_000


@dataclass(frozen=True)
class _Partition:
    sides: np.ndarray  # (node_count,) 1, 2 or UNKNOWN_SIDE
    components: np.ndarray | None = None  # (node_count,) if sides are comparable only within a component


_PARTITION_KEY = CacheKey[_Partition | None]("two-mode partition")
_EDGE_COLUMN_SIDES_KEY = CacheKey[np.ndarray | None]("sides of the endpoint columns")
_COLORING_KEY = CacheKey[np.ndarray | None]("2-coloring")


def get_two_mode_sides(network: BaseNetwork) -> np.ndarray | None:
    """Return side 1 or 2 for each node, or None without enough evidence that the network is two-mode.

    An isolated node has `UNKNOWN_SIDE` unless a node column gives its side. Sides that come from the structure alone
    are comparable only within a component, so test candidate pairs with `allows_link`, not with `!=`.
    """
    partition = _get_partition(network)
    return None if partition is None else partition.sides


def allows_link(network: BaseNetwork, pairs: np.ndarray) -> np.ndarray:
    """Return, for (pair_count, 2) node indices, whether the endpoints are known to be on opposite sides.

    All values are True if the network is not two-mode.
    """
    partition = _get_partition(network)
    if partition is None:
        return np.ones(len(pairs), bool)
    sources, targets = pairs.T
    allowed = partition.sides[sources] + partition.sides[targets] == 1 + 2
    if partition.components is not None:
        allowed &= partition.components[sources] == partition.components[targets]
    return allowed


def orient_pairs(network: BaseNetwork, pairs: np.ndarray) -> np.ndarray:
    """Return `pairs` with the source-side endpoint first, if the source and target columns define two sides."""
    if not len(pairs) or _get_edge_column_sides(network) is None:
        return pairs
    sides = get_two_mode_sides(network)
    assert sides is not None
    source_sides, target_sides = sides[pairs.T]
    is_reversed = (source_sides != target_sides) & ((source_sides == 2) | (target_sides == 1))
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def get_bipartition(network: BaseNetwork) -> np.ndarray | None:
    """Return the two-mode sides, or else any 2-coloring: a tree has one too. None if there is an odd cycle."""
    sides = get_two_mode_sides(network)
    return _get_coloring(network) if sides is None else sides


def _get_partition(network: BaseNetwork) -> _Partition | None:
    return network.get_cached(_PARTITION_KEY, lambda: _infer_partition(network))


def _infer_partition(network: BaseNetwork) -> _Partition | None:
    coloring = _get_coloring(network)
    if coloring is None:
        return None
    edge_sides = _get_edge_column_sides(network)
    node_sides = _find_node_column_sides(network)
    if edge_sides is not None:
        return _Partition(_add_isolated_sides(edge_sides, node_sides))
    if node_sides is not None:
        return _Partition(node_sides)
    adjacency = network.adjacency
    component_count, components = connected_components(adjacency, directed=False)
    cycle_count = adjacency.nnz // 2 - adjacency.shape[0] + component_count
    if cycle_count < MIN_CYCLES:
        return None
    return _Partition(np.where(get_degrees(adjacency) > 0, coloring, UNKNOWN_SIDE), components)


def _get_edge_column_sides(network: BaseNetwork) -> np.ndarray | None:
    """Return side 1 for sources and 2 for targets, if no node is both and that is unlikely to be chance."""

    def compute_sides() -> np.ndarray | None:
        sources, targets = network.edge_index.T
        sides = np.full(len(network.ids), UNKNOWN_SIDE)
        sides[sources] = 1
        if sides[targets].any() or np.count_nonzero(get_degrees(network.adjacency) >= 2) < MIN_BRANCH_NODES:
            return None
        sides[targets] = 2
        return sides

    return network.get_cached(_EDGE_COLUMN_SIDES_KEY, compute_sides)


def _find_node_column_sides(network: BaseNetwork) -> np.ndarray | None:
    """Return the sides from the first two-valued node column whose values differ across every edge."""
    adjacency = network.adjacency
    sources, targets = network.edge_index[network.edge_index[:, 0] != network.edge_index[:, 1]].T
    for name, column in network.nodes.items():
        if column.dtype == object:
            column = column.map(str, na_action="ignore")
        values = sorted(column.iloc[[sources[0], targets[0]]].dropna().unique(), key=str)
        if len(values) != 2:
            continue
        sides = np.select([column.isin([value]).to_numpy(bool) for value in values], [1, 2], UNKNOWN_SIDE)
        if (sides[sources] + sides[targets] != 1 + 2).any():
            continue
        # Any value that is unique to the hub separates a star.
        smaller_side = np.bincount(sides[get_degrees(adjacency) > 0])[1:].min()
        if name == _DECLARED_COLUMN or (adjacency.nnz // 2 >= MIN_COLUMN_EDGES and smaller_side >= 2):
            return sides
    return None


def _add_isolated_sides(edge_sides: np.ndarray, node_sides: np.ndarray | None) -> np.ndarray:
    """Extend `edge_sides` to isolated nodes, if the node column splits the linked nodes in the same way."""
    if node_sides is None:
        return edge_sides
    is_linked = edge_sides != UNKNOWN_SIDE
    swapped_sides = np.array([UNKNOWN_SIDE, 2, 1])[node_sides]
    for sides in (node_sides, swapped_sides):
        if np.array_equal(sides[is_linked], edge_sides[is_linked]):
            return sides
    return edge_sides


def _get_coloring(network: BaseNetwork) -> np.ndarray | None:
    def compute_coloring() -> np.ndarray | None:
        adjacency = network.adjacency
        # Most networks have an odd cycle among their first edges, which avoids a pass over all of them.
        probe = get_induced_subgraph(adjacency, pd.unique(adjacency.indices[:_PROBE_SIZE]))
        if probe.nnz and _color_nodes(probe) is None:
            return None
        return _color_nodes(adjacency)

    return network.get_cached(_COLORING_KEY, compute_coloring)


def _color_nodes(adjacency: csr_array) -> np.ndarray | None:
    """Return a 2-coloring in which each component's first node has color 1, or None if there is none."""
    if not adjacency.nnz:
        return None
    # In the bipartite double cover, a node is connected to its own copy only through an odd cycle.
    cover_ids = connected_components(block_array([[None, adjacency], [adjacency, None]]), directed=False)[1]
    original_ids, copy_ids = np.split(cover_ids, 2)
    if (original_ids == copy_ids).any():
        return None
    return np.where(original_ids < copy_ids, 1, 2)
