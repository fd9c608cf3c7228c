"""Point sets, proximity graphs, lattices and meshes."""

from itertools import combinations

import networkx as nx
import numpy as np
from numpy.random import Generator
from scipy.spatial import Delaunay, KDTree

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform
from graphedit_core.network.adjacency import build_simple_adjacency, get_edge_pairs


def sample_positions(rng: Generator, point_count: int) -> np.ndarray:
    """Return (point_count, 2) coordinates, either uniform or clustered."""
    positions = rng.random((point_count, 2))
    if rng.random() < 0.5:
        centers = positions[rng.integers(max(2, point_count // 6), size=point_count)]
        return centers + rng.normal(size=positions.shape) * 2 / point_count**0.5
    return positions


def compute_delaunay_edges(positions: np.ndarray) -> np.ndarray:
    simplices = Delaunay(positions).simplices
    sides = [simplices[:, corners] for corners in combinations(range(simplices.shape[1]), 2)]
    return get_edge_pairs(build_simple_adjacency(np.concatenate(sides), len(positions)))


def compute_gabriel_edges(positions: np.ndarray) -> np.ndarray:
    """Return the Delaunay edges whose diametral circle contains no other point."""
    edges = compute_delaunay_edges(positions)
    nearest_distances = KDTree(positions).query(positions[edges].mean(1))[0]
    return edges[nearest_distances > 0.4999 * compute_edge_lengths(positions, edges)]


def compute_knn_edges(positions: np.ndarray, neighbor_count: int) -> np.ndarray:
    neighbors = KDTree(positions).query(positions, min(neighbor_count + 1, len(positions)))[1]
    sources = np.repeat(np.arange(len(positions)), neighbors.shape[1])
    return get_edge_pairs(build_simple_adjacency(np.column_stack([sources, neighbors.ravel()]), len(positions)))


def compute_edge_lengths(positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.linalg.norm(positions[edges[:, 0]] - positions[edges[:, 1]], axis=1)


def generate_lattice(rng: Generator, node_count: int) -> np.ndarray:
    """Square, hexagonal and cubic lattices, small-world rings and proximity graphs, with some edges dropped."""
    side = int(node_count**0.5)
    max_drop_rate = 0.35
    variant = rng.choice(
        ["hexagonal", "square", "cubic", "ring", "knn", "radius"], p=[0.1, 0.25, 0.1, 0.15, 0.25, 0.15]
    )
    if variant == "hexagonal":
        edges = _list_graph_edges(nx.hexagonal_lattice_graph(side * 2 // 3, side * 2 // 3))
        max_drop_rate = 0.15
    elif variant == "square":
        edges = _list_graph_edges(nx.grid_2d_graph(side, side))
    elif variant == "cubic":
        edges = _list_graph_edges(nx.grid_graph([round(node_count ** (1 / 3))] * 3))
    elif variant == "ring":
        degree = 2 * int(rng.integers(2, 6))
        graph = nx.watts_strogatz_graph(node_count, degree, rng.uniform(0, 0.3), create_scalar_rng(rng))
        edges = _list_graph_edges(graph)
    elif variant == "knn":
        edges = compute_knn_edges(rng.random((node_count, rng.integers(2, 9))), int(rng.integers(2, 12)))
    else:
        radius = (sample_log_uniform(rng, 5, 20) / np.pi / node_count) ** 0.5
        edges = KDTree(sample_positions(rng, node_count)).query_pairs(radius, output_type="ndarray")
    return edges[rng.random(len(edges)) > rng.uniform(-0.15, max_drop_rate)]


def generate_mesh(rng: Generator, node_count: int) -> np.ndarray:
    """Triangular or tetrahedral meshes of a jittered lattice, from regular to random, optionally with holes."""
    dimension = 2 if rng.random() < 0.8 else 3
    side = max(3, round(node_count ** (1 / dimension)))
    positions = np.indices([side] * dimension).reshape(dimension, -1).T.astype(float)
    if rng.random() < 0.7:
        positions[:, 0] += positions[:, 1] % 2 / 2
        positions[:, 1] *= 0.75**0.5
    positions += rng.normal(size=positions.shape) * sample_log_uniform(rng, 0.05, 0.8)
    edges = compute_delaunay_edges(positions)
    edges = edges[compute_edge_lengths(positions, edges) < 2.5]
    for _ in range(rng.integers(3)):
        distances = np.linalg.norm(positions - rng.choice(positions), axis=1)
        edges = edges[(distances[edges] > side * rng.uniform(0.05, 0.2)).all(1)]
    return edges[rng.random(len(edges)) > rng.uniform(-0.5, 0.25)]


def _list_graph_edges(graph: nx.Graph) -> np.ndarray:
    return np.array(nx.convert_node_labels_to_integers(graph).edges)
