"""Spatial infrastructure: utility networks, transmission grids, roads and airlines."""

import networkx as nx
import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform
from graphedit_core.datasets.generators.geometry import (
    compute_delaunay_edges,
    compute_edge_lengths,
    compute_gabriel_edges,
    compute_knn_edges,
    sample_positions,
)
from graphedit_core.network.adjacency import has_edges


def generate_utility_graph(rng: Generator, node_count: int) -> np.ndarray:
    """A minimum spanning tree with redundant short edges, trunk lines, leaves and subdivided edges."""
    subdivision_share = rng.choice([0, rng.uniform(0, 0.35)])
    leaf_share = rng.choice([0, rng.uniform(0, 0.3)])
    site_count = max(12, int(node_count * (1 - subdivision_share - leaf_share)))
    positions = sample_positions(rng, site_count)
    importance = rng.lognormal(0, rng.uniform(0, 0.7), site_count)
    edges = _connect_sites(rng, positions, importance, sample_log_uniform(rng, 0.12, 1))
    hubs = np.argsort(-importance)[: int(site_count * rng.uniform(0, 0.15))]
    if len(hubs) > 4 and rng.random() < 0.5:
        trunk_edges = hubs[compute_delaunay_edges(positions[hubs])]
        edges = np.vstack([edges, trunk_edges[rng.random(len(trunk_edges)) < rng.uniform(0.2, 0.5)]])
    edges = _subdivide_edges(rng, edges, int(node_count * subdivision_share), mean_length=1)
    edges = _attach_leaves(rng, edges, importance**2, int(node_count * leaf_share))
    return _add_redundancy(rng, edges) if rng.random() < 0.7 else edges


def generate_transmission_grid(rng: Generator, node_count: int) -> np.ndarray:
    """A bus-branch model: one network per voltage level, joined by transformers at the sites that they share."""
    site_count = max(12, int(node_count * rng.uniform(0.3, 0.5)))
    positions = sample_positions(rng, site_count)
    importance = rng.lognormal(0, rng.uniform(0.2, 0.8), site_count)
    ranking = np.argsort(-importance)
    positions = positions[ranking]
    importance = importance[ranking]
    parts = [_connect_sites(rng, positions, importance, sample_log_uniform(rng, 0.08, 0.6))]
    bus_weights = [importance]
    lower_offset = 0
    offset = site_count
    for _ in range(rng.integers(1, 4)):
        site_count = int(site_count * rng.uniform(0.15, 0.6))
        if site_count < 5:
            break
        redundancy = sample_log_uniform(rng, 0.2, 0.9)
        parts.append(_connect_sites(rng, positions[:site_count], importance[:site_count], redundancy) + offset)
        transformer_sites = np.flatnonzero(rng.random(site_count) < rng.uniform(0.4, 1))
        parts.append(np.column_stack([transformer_sites + lower_offset, transformer_sites + offset]))
        bus_weights.append(importance[:site_count])
        lower_offset = offset
        offset += site_count
    chain_node_count = int(node_count * rng.uniform(0.05, 0.3))
    edges = _subdivide_edges(rng, np.concatenate(parts), chain_node_count, mean_length=rng.uniform(1, 2.5))
    edges = _attach_leaves(rng, edges, np.concatenate(bus_weights), int(node_count * rng.uniform(0.03, 0.25)))
    return _add_redundancy(rng, edges) if rng.random() < 0.8 else edges


def generate_road_graph(rng: Generator, node_count: int) -> np.ndarray:
    """A thinned Gabriel graph of junctions, whose edges are subdivided into chains: roads, railways and pipes."""
    junction_count = max(16, int(node_count * rng.uniform(0.3, 1)))
    if rng.random() < 0.4:
        side = int(junction_count**0.5)
        positions = np.indices([side, side]).reshape(2, -1).T + rng.normal(size=(side**2, 2)) * rng.uniform(0.05, 0.3)
    else:
        positions = sample_positions(rng, junction_count)
    edges = _select_edges(
        rng, positions, compute_gabriel_edges(positions), np.ones(len(positions)), sample_log_uniform(rng, 0.2, 0.8)
    )
    remaining_count = max(0, node_count - len(positions))
    leaf_count = int(remaining_count * rng.uniform(0, 0.4))
    edges = _attach_leaves(rng, edges, np.ones(len(positions)), leaf_count)
    return _subdivide_edges(rng, edges, remaining_count - leaf_count, mean_length=sample_log_uniform(rng, 1, 6))


def generate_airline_graph(rng: Generator, node_count: int) -> np.ndarray:
    """The union of several carriers' hub-and-spoke routes, with demand from a gravity model."""
    positions = sample_positions(rng, node_count)
    log_population = rng.exponential(size=node_count) * rng.uniform(0.6, 1.3)
    distance_exponent = rng.uniform(1, 3.5)
    distance_offset = sample_log_uniform(rng, 0.01, 0.15)

    def sample_airports(origin: int, count: int, candidates: np.ndarray, population_exponent: float) -> np.ndarray:
        distances = cdist(positions[origin, None], positions[candidates])[0] + distance_offset
        scores = population_exponent * log_population[candidates] - distance_exponent * np.log(distances)
        return candidates[np.argsort(-scores - rng.gumbel(size=len(candidates)))[:count]]

    airports = np.arange(node_count)
    large_airports = np.argsort(-log_population)[: max(4, int(node_count * rng.uniform(0.08, 0.3)))]
    parts = []
    for _ in range(max(3, int(node_count * sample_log_uniform(rng, 0.04, 0.2)))):
        base = int(rng.choice(large_airports))
        destination_count = int(sample_log_uniform(rng, 4, min(200, node_count / 2)))
        destinations = sample_airports(base, destination_count, airports, 1)
        hubs = sample_airports(base, 1 + rng.poisson(destination_count**0.5 / 2), destinations, 2)
        for hub in [base, *hubs]:
            spokes = sample_airports(hub, int(destination_count * rng.uniform(0.15, 0.9)), destinations, 1)
            parts.append(np.column_stack([np.full(len(spokes), hub), spokes]))
    distances = cdist(positions, positions[large_airports]) + 1e-3
    feeder_scores = log_population[large_airports] - 4 * np.log(distances)
    for _ in range(rng.integers(1, 3)):
        feeder_hubs = large_airports[(feeder_scores + rng.gumbel(size=distances.shape)).argmax(1)]
        parts.append(np.column_stack([airports, feeder_hubs]))
    local_edges = compute_knn_edges(positions, 2)
    parts.append(local_edges[rng.random(len(local_edges)) < rng.uniform(0, 0.4)])
    return np.concatenate(parts)


def _connect_sites(rng: Generator, positions: np.ndarray, importance: np.ndarray, redundancy: float) -> np.ndarray:
    if rng.random() < 0.5:
        candidates = compute_delaunay_edges(positions)
    else:
        candidates = compute_knn_edges(positions, int(rng.integers(4, 11)))
    return _select_edges(rng, positions, candidates, importance, redundancy)


def _select_edges(
    rng: Generator, positions: np.ndarray, candidates: np.ndarray, importance: np.ndarray, redundancy: float
) -> np.ndarray:
    """Return the minimum spanning forest of `candidates`, plus `redundancy` low-cost edges per site."""
    site_count = len(positions)
    costs = compute_edge_lengths(positions, candidates) / importance[candidates].prod(1) + 1e-9
    cost_matrix = csr_array((costs, tuple(candidates.T.astype(np.int32))), shape=(site_count, site_count))
    in_tree = has_edges(minimum_spanning_tree(cost_matrix), candidates)
    noisy_costs = np.log(costs) + rng.normal(size=len(costs)) * sample_log_uniform(rng, 0.1, 2)
    extra_edges = candidates[~in_tree][np.argsort(noisy_costs[~in_tree])]
    return np.vstack([candidates[in_tree], extra_edges[: int(site_count * redundancy)]])


def _subdivide_edges(rng: Generator, edges: np.ndarray, new_node_count: int, mean_length: float) -> np.ndarray:
    """Replace random edges by paths with `mean_length` inner nodes. An edge drawn twice becomes parallel paths."""
    selected = rng.integers(len(edges), size=int(new_node_count / mean_length))
    if rng.random() < 0.4:
        selected = np.unique(selected)
    next_node = int(edges.max()) + 1
    path_edges: list[tuple[int, int]] = []
    for (source, target), length in zip(edges[selected], rng.geometric(1 / mean_length, len(selected)), strict=True):
        path = [source, *range(next_node, next_node + length), target]
        path_edges.extend(nx.utils.pairwise(path))
        next_node += length
    replaced = selected[rng.random(len(selected)) < rng.uniform(0.7, 1.2)]
    return np.vstack([np.delete(edges, replaced, 0), np.array(path_edges, int).reshape(-1, 2)])


def _attach_leaves(rng: Generator, edges: np.ndarray, parent_weights: np.ndarray, leaf_count: int) -> np.ndarray:
    parents = rng.choice(len(parent_weights), leaf_count, p=parent_weights / parent_weights.sum())
    leaves = edges.max() + 1 + np.arange(leaf_count)
    return np.vstack([edges, np.column_stack([parents, leaves])])


def _add_redundancy(rng: Generator, edges: np.ndarray) -> np.ndarray:
    """Add spatially clustered backups: duplicated nodes, parallel paths, triangles and squares."""
    scalar_rng = create_scalar_rng(rng)
    graph = nx.Graph(edges.tolist())
    endpoints = edges.ravel().tolist()
    next_node = max(endpoints) + 1
    variant_weights = rng.dirichlet([0.8] * 4).tolist()
    mean_cluster_size = sample_log_uniform(rng, 1, 20)

    def sample_path(start: int, max_length: int) -> list[int]:
        path = [start]
        for _ in range(max_length):
            unvisited = [neighbor for neighbor in graph[path[-1]] if neighbor not in path]
            if not unvisited:
                break
            path.append(scalar_rng.choice(unvisited))
        return path

    for _ in range(int(len(graph) * sample_log_uniform(rng, 0.03, 0.25) / mean_cluster_size) + 1):
        site = scalar_rng.choice(endpoints)
        variant = scalar_rng.choices(["duplicate", "parallel", "triangle", "square"], variant_weights)[0]
        for _ in range(1 + int(scalar_rng.expovariate(1 / mean_cluster_size))):
            site = sample_path(site, scalar_rng.randrange(2))[-1]
            if variant == "duplicate":
                targets = [target for target in [site, *graph[site]] if scalar_rng.random() < 0.75]
                graph.add_edges_from((next_node, target) for target in targets)
                next_node += 1
            elif variant == "parallel":
                path = sample_path(site, scalar_rng.randint(2, 4))
                inner_nodes = range(next_node, next_node + len(path) - 2)
                nx.add_path(graph, [path[0], *inner_nodes, path[-1]])
                next_node += len(inner_nodes)
            else:
                graph.add_edge(site, sample_path(site, 2 if variant == "triangle" else 3)[-1])
    return np.array(graph.edges)
