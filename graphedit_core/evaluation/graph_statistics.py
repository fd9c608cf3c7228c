"""Graph-level statistics of a real and a synthetic network, computed on their simple undirected graphs."""

from math import ceil

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, shortest_path

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees, get_edge_pairs
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.communities import detect_communities
from graphedit_core.network.mixing import find_node_classes
from graphedit_core.network.network import Network
from graphedit_core.network.statistics import compute_clustering

MAX_PATH_OPERATION_COUNT = 45_000_000  # arcs and nodes visited by all shortest-path searches together
MIN_PATH_SOURCE_COUNT = 20
PATH_SOURCES_PER_CHUNK = 200
_STATISTICS_KEY = CacheKey[dict[str, float]]("graph statistics")


def compare(real: NetworkLike, synthetic: NetworkLike) -> pd.DataFrame:
    """Compare the graph statistics of two networks.

    Args:
        real: The reference network.
        synthetic: The network to compare with it.

    Returns:
        One row per statistic, with its `real` and `synthetic` values and their relative `error`. A statistic that
        is undefined for a network is NaN. A category column that both networks have adds a row such as
        "same country": the fraction of the linked pairs whose nodes have the same value.

    Raises:
        InputError: If either network has no edge between different nodes.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.compare(nx.complete_graph(5), nx.wheel_graph(5)).loc["triangles"].tolist()
        [10.0, 4.0, 0.6]
    """
    networks = {"real": coerce_network(real), "synthetic": coerce_network(synthetic)}
    statistics = pd.DataFrame({name: compute_graph_statistics(network) for name, network in networks.items()})
    shared_columns = networks["synthetic"].nodes.columns.intersection(networks["real"].nodes.columns)
    mixing = pd.DataFrame({name: _compute_mixing(network, shared_columns) for name, network in networks.items()})
    table = pd.concat([statistics, mixing.dropna()])
    absolute_error = (table["synthetic"] - table["real"]).abs()
    relative_error = absolute_error / table["real"].abs().replace(0, np.nan)
    return table.assign(error=relative_error.mask(absolute_error == 0, 0.0))


def compute_graph_statistics(network: Network) -> dict[str, float]:
    if not network.adjacency.nnz:
        raise InputError("The network has no edges between different nodes, so it has no statistics to compare.")
    return network.get_cached(_STATISTICS_KEY, lambda: _compute_statistics(network.sort_by_id().adjacency))


def _compute_mixing(network: Network, column_names: pd.Index) -> pd.Series:
    edges = get_edge_pairs(network.adjacency)
    classes_by_name = find_node_classes(network.nodes[column_names])
    fractions = {
        f"same {name}": classes.compute_same_class_fraction(edges) for name, classes in classes_by_name.items()
    }
    return pd.Series(fractions, dtype=float)


def _compute_statistics(adjacency: csr_array) -> dict[str, float]:
    degrees = get_degrees(adjacency).astype(float)
    positive_degrees = degrees[degrees > 0]
    log_degree_sum = np.log(positive_degrees / positive_degrees.min()).sum()
    edges = get_edge_pairs(adjacency)
    centered_degrees = degrees[edges] - degrees[edges].mean()
    clustering = compute_clustering(adjacency)
    wedge_counts = degrees * (degrees - 1) / 2
    closed_wedge_count = clustering @ wedge_counts
    statistics = {
        "nodes": len(degrees),
        "edges": len(edges),
        "power law exponent": 1 + _divide_or_nan(len(positive_degrees), log_degree_sum),
        "triangles": round(closed_wedge_count / 3),
        "transitivity": _divide_or_nan(closed_wedge_count, wedge_counts.sum()),
        "path length": _estimate_mean_path_length(adjacency),
        "assortativity": _divide_or_nan(centered_degrees.prod(1).mean(), np.mean(centered_degrees**2)),
        "mean clustering": clustering.mean(),
        "modularity": _compute_modularity(detect_communities(adjacency), edges, degrees),
        "largest component": np.bincount(connected_components(adjacency, directed=False)[1]).max(),
    }
    return {name: float(value) for name, value in statistics.items()}


def _divide_or_nan(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else np.nan


def _compute_modularity(communities: np.ndarray, edges: np.ndarray, degrees: np.ndarray) -> float:
    internal_fraction = np.mean(communities[edges[:, 0]] == communities[edges[:, 1]])
    expected_fraction = np.sum((np.bincount(communities, degrees) / degrees.sum()) ** 2)
    return float(internal_fraction - expected_fraction)


def _estimate_mean_path_length(adjacency: csr_array) -> float:
    """Return the mean distance of connected pairs: exact for a small network, from sampled sources for a large one."""
    operations_per_source = adjacency.nnz + 2 * adjacency.shape[0]
    source_count = max(MIN_PATH_SOURCE_COUNT, MAX_PATH_OPERATION_COUNT // operations_per_source)
    sources = np.random.default_rng(0).permutation(np.flatnonzero(get_degrees(adjacency)))[:source_count]
    distance_sum = 0.0
    pair_count = 0
    for chunk in np.array_split(sources, ceil(len(sources) / PATH_SOURCES_PER_CHUNK)):
        distances = shortest_path(adjacency, "D", unweighted=True, indices=chunk)
        distances = distances[np.isfinite(distances) & (distances > 0)]
        distance_sum += distances.sum()
        pair_count += len(distances)
    return distance_sum / pair_count
