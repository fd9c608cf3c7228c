"""Structural statistics of a simple undirected graph."""

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import get_degrees, get_edge_pairs, orient_by_rank


def count_node_triangles(adjacency: csr_array) -> np.ndarray:
    """Return the number of triangles that contain each node, as floats."""
    oriented = _orient_by_degree(adjacency)  # so that a hub's cost is linear in its degree
    # A triangle with ranks i < j < k is counted at (i, k) in the first matrix, and at (j, k) in the second.
    by_lowest_and_highest = (oriented @ oriented).multiply(oriented)
    by_middle_and_highest = (oriented.T @ oriented).multiply(oriented)
    return by_lowest_and_highest.sum(1) + by_lowest_and_highest.sum(0) + by_middle_and_highest.sum(1)


def count_triangles_by_median_node(adjacency: csr_array) -> np.ndarray:
    """Return the number of triangles in which each node has the median degree. Each triangle is counted once."""
    oriented = _orient_by_degree(adjacency)
    return (oriented.T @ oriented).multiply(oriented).sum(1)


def compute_clustering(adjacency: csr_array) -> np.ndarray:
    """Return each node's local clustering coefficient, which is 0 below degree 2."""
    degrees = get_degrees(adjacency)
    return 2 * count_node_triangles(adjacency) / (degrees * (degrees - 1.0)).clip(1)


def _orient_by_degree(adjacency: csr_array) -> csr_array:
    """Return the edges as arcs that point toward the higher degree."""
    edges = get_edge_pairs(adjacency)
    degree_ranks = np.argsort(np.argsort(get_degrees(adjacency), kind="stable"))
    return csr_array((np.ones(len(edges)), tuple(orient_by_rank(edges, degree_ranks))), shape=adjacency.shape)
