"""Structural invariants that an edit of a region preserves: connected components, and an egonet's membership.

Every method takes `dense`, the region's current dense adjacency matrix, and node indices within the region.
"""

from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, get_edge_pairs, get_induced_subgraph

_TIE_TOLERANCE = 1e-9  # relative difference below which two random-walk masses are equal


def flip_dense_pairs(dense: np.ndarray, pairs: np.ndarray) -> None:
    """Toggle the distinct `pairs` in `dense`, in place."""
    source, target = pairs.T
    dense[source, target] = 1 - dense[source, target]
    dense[target, source] = dense[source, target]


class Invariant:
    """The trivial invariant, which every graph satisfies. `min_edge_count` is a lower bound for the region."""

    min_edge_count = 0

    def allows(self, pairs: np.ndarray) -> np.ndarray:
        """Return a mask that is false for the pairs that must never change."""
        return np.ones(len(pairs), bool)

    def is_satisfied(self, dense: np.ndarray) -> bool:
        return True

    def is_satisfied_after_flip(self, dense: np.ndarray, source: int, target: int) -> bool:
        """Like `is_satisfied`, but faster, given that the invariant held before this one pair was flipped."""
        return True

    def find_replacements(self, dense: np.ndarray, source: int, target: int, pairs: np.ndarray) -> np.ndarray:
        """Return a mask of the `pairs` whose addition could compensate for the removed edge (`source`, `target`)."""
        return np.zeros(len(pairs), bool)

    def filter_flips(self, dense: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """Return a mask of the `pairs` that can be flipped together. Additions, then earlier rows, have priority."""
        accepted = np.ones(len(pairs), bool)
        edited = dense.copy()
        flip_dense_pairs(edited, pairs)
        if self.is_satisfied(edited):
            return accepted
        edited = dense.copy()
        for pair_index in np.argsort(dense[tuple(pairs.T)], kind="stable"):
            flip_dense_pairs(edited, pairs[[pair_index]])
            if not self.is_satisfied_after_flip(edited, *pairs[pair_index]):
                flip_dense_pairs(edited, pairs[[pair_index]])
                accepted[pair_index] = False
        return accepted


class ComponentInvariant(Invariant):
    """No connected component of the whole network is split. Paths that leave the region count."""

    def __init__(self, adjacency: csr_array, nodes: np.ndarray) -> None:
        internal = get_induced_subgraph(adjacency, nodes)
        external = adjacency - build_simple_adjacency(nodes[get_edge_pairs(internal)], adjacency.shape[0])
        # Nodes of one group are connected without any edge of the region.
        external_labels = connected_components(external, directed=False)[1]
        self._groups = np.unique(external_labels[nodes], return_inverse=True)[1]
        self._group_count = int(self._groups.max()) + 1
        self._edges = get_edge_pairs(internal)
        self.min_edge_count = self._group_count - len(np.unique(self._label_components(self._edges)))

    def _label_components(self, edges: np.ndarray) -> np.ndarray:
        contracted = build_simple_adjacency(self._groups[edges], self._group_count)
        return connected_components(contracted, directed=False)[1][self._groups]

    def _find_reachable(self, dense: np.ndarray, source: int, target: int) -> np.ndarray:
        """Return a mask of the nodes that a breadth-first search from `source` visits. It stops at `target`."""
        visited = self._groups == self._groups[source]
        frontier = visited
        while frontier.any() and not visited[target]:
            adjacent_groups = np.zeros(self._group_count, bool)
            adjacent_groups[self._groups[dense[frontier].any(0)]] = True
            frontier = adjacent_groups[self._groups] & ~visited
            visited = visited | frontier
        return visited

    def is_satisfied(self, dense: np.ndarray) -> bool:
        if dense[tuple(self._edges.T)].all():
            return True
        labels = self._label_components(np.argwhere(dense > 0))
        return np.array_equal(*labels[self._edges.T])

    def is_satisfied_after_flip(self, dense: np.ndarray, source: int, target: int) -> bool:
        if dense[source, target] or dense[source] @ dense[target]:
            return True
        return bool(self._find_reachable(dense, source, target)[target])

    def find_replacements(self, dense: np.ndarray, source: int, target: int, pairs: np.ndarray) -> np.ndarray:
        source_side = self._find_reachable(dense, source, target)[pairs]
        target_side = self._find_reachable(dense, target, source)[pairs]
        return source_side.any(1) & target_side.any(1)


class EgonetInvariant(Invariant):
    """Every node keeps its distance from the center, so `egonet` returns the same nodes, and no component splits.

    `rings` holds the region's nodes at each distance, and the region is numbered in that order. Where `max_nodes`
    truncated the last ring, its nodes must also still outrank the excluded ones, as `get_k_hop_nodes` ranks them.
    """

    def __init__(self, adjacency: csr_array, rings: list[np.ndarray]) -> None:
        nodes = np.concatenate(rings)
        ring_sizes = [len(ring) for ring in rings]
        internal = get_induced_subgraph(adjacency, nodes)
        self.min_edge_count = len(nodes) - 1
        self._distances = np.repeat(np.arange(len(rings)), ring_sizes)
        self._rings = [slice(start, stop) for start, stop in pairwise(np.cumsum([0, *ring_sizes]))]
        self._external_degrees = get_degrees(adjacency)[nodes] - get_degrees(internal)
        last_parents = adjacency[rings[-2]]
        self._excluded_links = last_parents[:, np.setdiff1d(last_parents.indices, nodes)].T.tocsr()
        self._is_truncated = False
        if self._excluded_links.shape[0]:
            included, excluded = self._compute_masses(internal.toarray())
            # A subset of the last ring that `egonet` would not select has no ranking to preserve.
            self._is_truncated = included.min() >= excluded.max() * (1 - _TIE_TOLERANCE)
            self._included_ties = included <= excluded.max() * (1 + _TIE_TOLERANCE)
            self._excluded_ties = excluded >= included.min() * (1 - _TIE_TOLERANCE)

    def _compute_masses(self, dense: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the random-walk mass of the last ring's included nodes, and of its excluded nodes."""
        mass = np.ones(1)
        for parents, children in pairwise(self._rings):
            outflow = mass / (dense[parents].sum(1) + self._external_degrees[parents])
            mass = outflow @ dense[parents, children]
        return mass, self._excluded_links @ outflow

    def _is_ranking_preserved(self, dense: np.ndarray) -> bool:
        """A tie at the cutoff is valid only among nodes that were tied there before, since it breaks the same way."""
        if not self._is_truncated:
            return True
        included, excluded = self._compute_masses(dense)
        if included.min() < excluded.max() * (1 - _TIE_TOLERANCE):
            return False
        included_ties = included <= excluded.max() * (1 + _TIE_TOLERANCE)
        excluded_ties = excluded >= included.min() * (1 - _TIE_TOLERANCE)
        return bool(self._included_ties[included_ties].all() and self._excluded_ties[excluded_ties].all())

    def allows(self, pairs: np.ndarray) -> np.ndarray:
        distances = self._distances[pairs]
        return (distances.min(1) > 0) & (np.ptp(distances, axis=1) <= 1)

    def is_satisfied(self, dense: np.ndarray) -> bool:
        has_parents = all(dense[parents, children].any(0).all() for parents, children in pairwise(self._rings))
        return has_parents and self._is_ranking_preserved(dense)

    def is_satisfied_after_flip(self, dense: np.ndarray, source: int, target: int) -> bool:
        distance = self._distances[min(source, target)]
        if distance == self._distances[-1]:
            return True
        child = max(source, target)
        if self._distances[child] > distance and not dense[child, self._rings[distance]].any():
            return False
        return self._is_ranking_preserved(dense)

    def find_replacements(self, dense: np.ndarray, source: int, target: int, pairs: np.ndarray) -> np.ndarray:
        child = max(source, target)
        return (pairs.max(1) == child) & (self._distances[pairs.min(1)] < self._distances[child])


def find_egonet_rings(adjacency: csr_array, nodes: np.ndarray) -> list[np.ndarray] | None:
    """Return the sorted `nodes` at each distance from `nodes[0]`, or None if they are not an egonet of that node.

    Every ring but the last must be complete. A truncated egonet, or a whole component, must also be listed nearest
    first, as `egonet` lists it: in another order the first node is not evidently a center.
    """
    rings = [nodes[:1]]
    visited = nodes[:1]
    is_complete = True
    while len(visited) < len(nodes):
        ring = np.setdiff1d(adjacency[rings[-1]].indices, visited)
        if not is_complete or not len(ring):
            return None
        rings.append(np.intersect1d(ring, nodes))
        visited = np.append(visited, rings[-1])
        is_complete = len(rings[-1]) == len(ring)
    listed_rings = np.split(nodes, np.cumsum([len(ring) for ring in rings[:-1]]))
    is_nearest_first = all(map(np.array_equal, map(np.sort, listed_rings), rings))
    is_whole_component = np.isin(adjacency[nodes].indices, nodes).all()
    return rings if is_nearest_first or (is_complete and not is_whole_component) else None
