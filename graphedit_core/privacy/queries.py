"""The exact statistics that a private twin is built from, each with its L1 sensitivity.

Two networks are neighbors if they have the same nodes and differ only in the rows between one unordered pair of nodes:
any number of rows, in either direction. Their simple undirected graphs then differ in at most one edge (u, v).
Every argument other than the edges must be public or already released.
"""

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import get_degrees, get_edge_pairs
from graphedit_core.network.mixing import NodeClasses
from graphedit_core.network.statistics import count_triangles_by_median_node
from graphedit_core.privacy.accountant import Query


def query_node_degrees(adjacency: csr_array) -> Query:
    """Return each node's degree. An edge changes two of them by 1."""
    return Query(get_degrees(adjacency), 2)


def query_edge_count(adjacency: csr_array) -> Query:
    """Return the number of linked pairs."""
    return Query(np.array([adjacency.nnz // 2]), 1)


def query_degree_distribution(adjacency: csr_array, threshold: int) -> Query:
    """Return the number of nodes of degree at least 1, ..., `threshold`, then the sorted excess degrees above it.

    Counts are accurate for the many nodes of low degree, and sorted degrees for the few hubs. Raising a degree by 1
    changes either one count or one excess by 1, and sorting does not increase an L1 distance.
    """
    degrees = np.sort(get_degrees(adjacency))
    node_counts = len(degrees) - np.searchsorted(degrees, np.arange(1, threshold + 1))
    return Query(np.append(node_counts, (degrees - threshold).clip(0)), 2)


def query_triangle_count(adjacency: csr_array, degree_cap: int) -> Query:
    """Return the sum over triangles of min(1, degree_cap / median degree of the triangle), rounded down.

    Let d be the lower degree of u and v. The edge closes at most d triangles, whose median degree is then at least
    d + 1, so they add less than `degree_cap`. An endpoint of degree k is in at most k (k - 1) / 2 other triangles,
    whose weights fall by at most degree_cap / (k (k + 1)), so the two endpoints subtract less than `degree_cap`.
    """
    weights = degree_cap / get_degrees(adjacency).clip(degree_cap)
    return Query(np.array([int(count_triangles_by_median_node(adjacency) @ weights)]), degree_cap)


def query_degree_mixing(adjacency: csr_array, degree_cap: int, degree_center: int) -> Query:
    """Return the sum over edges of g(u) * g(v), where g = min(degree, degree_cap) - degree_center.

    With |g| <= b, the edge's own term is at most b^2. An endpoint's g changes by 1 only if it has fewer than
    `degree_cap` other edges, whose terms change by at most b each.
    """
    values = get_degrees(adjacency).astype(np.int64).clip(max=degree_cap) - degree_center
    bound = max(degree_center, degree_cap - degree_center)
    total = values[get_edge_pairs(adjacency)].prod(1).sum()
    return Query(np.array([total]), bound**2 + 2 * (degree_cap - 1) * bound)


def query_class_mixing(adjacency: csr_array, classes: NodeClasses) -> Query:
    """Return the edge count of each cell of `classes`. An edge is in one cell."""
    return Query(classes.count_cells(get_edge_pairs(adjacency)), 1)


def query_mutual_count(one_way_arcs: np.ndarray, adjacency: csr_array) -> Query:
    """Return the number of pairs that are linked in both directions."""
    return Query(np.array([adjacency.nnz // 2 - len(one_way_arcs)]), 1)


def query_degree_flow(one_way_arcs: np.ndarray, adjacency: csr_array, degree_cap: int) -> Query:
    """Return the sum over one-way arcs of the target's capped degree minus the source's.

    A new edge changes its own term, and the other terms of each endpoint together, by less than `degree_cap` each.
    A change of direction changes one term by less than 2 * degree_cap.
    """
    source_degrees, target_degrees = get_degrees(adjacency).astype(np.int64).clip(max=degree_cap)[one_way_arcs.T]
    return Query(np.array([(target_degrees - source_degrees).sum()]), 3 * degree_cap)
