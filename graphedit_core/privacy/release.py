"""The release of a network's statistics under edge differential privacy.

The edges are passed only to the functions of `queries.py`, and their results only to the accountant.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import isotonic_regression

from graphedit_core.network.arcs import get_one_way_arcs
from graphedit_core.network.mixing import NodeClasses
from graphedit_core.network.network import Network
from graphedit_core.privacy import queries
from graphedit_core.privacy.accountant import NoisyValues, PrivacyAccountant
from graphedit_core.privacy.statistics import ClassMixing, DirectionStatistics, ReleasedStatistics


@dataclass(frozen=True, kw_only=True)
class ReleaseConfig:
    """The relative budget of each query, and the constants of the estimates.

    Attributes:
        edge_count_weight: Of the edge count, which only selects the threshold of the degree distribution.
        degree_distribution_weight: Of the degree distribution.
        triangle_weight: Of the triangle count.
        degree_mixing_weight: Of the degree correlation.
        node_degree_weight: Of each node's degree, if ids or columns are kept.
        class_mixing_weight: Of all kept category columns together.
        direction_weight: Of each of the two statistics of a directed network.
        threshold_per_mean_degree: The degree up to which the distribution is released as node counts.
        degree_cap_quantile: The quantile of the released degrees, over edge endpoints, at which the queries clip.
        correlation_prior_std: Of the zero-mean normal prior on the degree correlation and the standardized degree flow.
        min_cell_count: In noise scales. A cell with a lower noisy count is estimated as empty.
        min_triangle_count: In noise scales. A negative noisy count is more likely to come from a few triangles than 0.
    """

    edge_count_weight: float = 0.04
    degree_distribution_weight: float = 0.41
    triangle_weight: float = 0.3
    degree_mixing_weight: float = 0.25
    node_degree_weight: float = 0.5
    class_mixing_weight: float = 0.2
    direction_weight: float = 0.08
    threshold_per_mean_degree: float = 1.5
    degree_cap_quantile: float = 0.85
    correlation_prior_std: float = 0.3
    min_cell_count: float = 3
    min_triangle_count: float = 0.5


CONFIG = ReleaseConfig()


def release_statistics(
    network: Network, epsilon: float, node_classes: Sequence[NodeClasses] = (), *, include_node_degrees: bool = False
) -> ReleasedStatistics:
    """Return `epsilon`-differentially private statistics of `network`.

    Its node count, its node order, its `directed` flag and `node_classes` must not depend on the edges.
    """
    weights = _get_budget_weights(len(node_classes), include_node_degrees, network.directed)
    accountant = PrivacyAccountant(epsilon, weights)
    adjacency = network.adjacency
    node_count = len(network.ids)

    mean_degree = 2 * accountant.add_noise("edge count", queries.query_edge_count(adjacency)).values[0] / node_count
    threshold = int(np.clip(round(CONFIG.threshold_per_mean_degree * mean_degree), 1, node_count - 1))
    distribution = accountant.add_noise("degree distribution", queries.query_degree_distribution(adjacency, threshold))
    degrees = _estimate_degrees(distribution, threshold)
    if include_node_degrees:
        node_degrees = accountant.add_noise("node degrees", queries.query_node_degrees(adjacency))
        degrees = degrees[np.argsort(np.argsort(node_degrees.values))]
    else:
        degrees = np.random.default_rng().permutation(degrees)
    edge_count = degrees.sum() / 2
    degree_cap = max(2, int(np.quantile(degrees, CONFIG.degree_cap_quantile, weights=degrees, method="inverted_cdf")))
    capped_degrees = degrees.clip(max=degree_cap)
    degree_center = round(np.average(capped_degrees, weights=degrees))
    degree_variance = max(1.0, np.average((capped_degrees - degree_center) ** 2, weights=degrees))

    triangles = accountant.add_noise("triangles", queries.query_triangle_count(adjacency, degree_cap))
    mixing = accountant.add_noise("degree mixing", queries.query_degree_mixing(adjacency, degree_cap, degree_center))
    class_mixings = []
    for index, classes in enumerate(node_classes):
        cell_counts = accountant.add_noise(f"class mixing {index}", queries.query_class_mixing(adjacency, classes))
        class_mixings.append(ClassMixing(classes, _estimate_cell_fractions(cell_counts, classes, degrees)))
    directions = None
    if network.directed:
        arcs = get_one_way_arcs(network)
        mutual_count = accountant.add_noise("mutual pairs", queries.query_mutual_count(arcs, adjacency))
        flow = accountant.add_noise("degree flow", queries.query_degree_flow(arcs, adjacency, degree_cap))
        mutual_fraction = float(np.clip(mutual_count.values[0] / edge_count, 0, 1))
        one_way_count = max(1, edge_count * (1 - mutual_fraction))
        degree_std = np.sqrt(degree_variance)
        directions = DirectionStatistics(mutual_fraction, degree_std * _shrink_ratio(flow, one_way_count * degree_std))

    return ReleasedStatistics(
        degrees=degrees,
        degree_cap=degree_cap,
        degree_scores=(capped_degrees - degree_center) / np.sqrt(degree_variance),
        degree_correlation=float(np.clip(_shrink_ratio(mixing, edge_count * degree_variance), -1, 1)),
        triangle_count=max(CONFIG.min_triangle_count * triangles.scale, triangles.values[0]),
        class_mixings=tuple(class_mixings),
        directions=directions,
        losses=accountant.losses,
    )


def _get_budget_weights(class_column_count: int, include_node_degrees: bool, directed: bool) -> dict[str, float]:
    weights = {
        "edge count": CONFIG.edge_count_weight,
        "degree distribution": CONFIG.degree_distribution_weight,
        "triangles": CONFIG.triangle_weight,
        "degree mixing": CONFIG.degree_mixing_weight,
    }
    for index in range(class_column_count):
        weights[f"class mixing {index}"] = CONFIG.class_mixing_weight / class_column_count
    if include_node_degrees:
        weights["node degrees"] = CONFIG.node_degree_weight
    if directed:
        weights["mutual pairs"] = CONFIG.direction_weight
        weights["degree flow"] = CONFIG.direction_weight
    return weights


def _estimate_degrees(distribution: NoisyValues, threshold: int) -> np.ndarray:
    """Return increasing degrees with at least one edge, by isotonic regression on both parts of the distribution."""
    noisy_counts, noisy_excess = np.split(distribution.values, [threshold])
    node_count = len(noisy_excess)
    node_counts = isotonic_regression(noisy_counts, increasing=False).x.round()
    degrees = np.searchsorted(-node_counts, -np.arange(node_count, 0, -1), side="right")
    excess = isotonic_regression(noisy_excess).x.round().astype(int).clip(0)
    degrees = np.where(degrees == threshold, degrees + excess, degrees).clip(max=node_count - 1)
    degrees[-2:] = degrees[-2:].clip(1)
    return degrees


def _shrink_ratio(total: NoisyValues, denominator: float) -> float:
    """Return the posterior mean of total / denominator, with a normal approximation of the noise."""
    prior_variance = CONFIG.correlation_prior_std**2
    noise_variance = 2 * (total.scale / denominator) ** 2
    return float(total.values[0] / denominator * prior_variance / (prior_variance + noise_variance))


def _estimate_cell_fractions(cell_counts: NoisyValues, classes: NodeClasses, degrees: np.ndarray) -> np.ndarray:
    """Return the fraction of the edges in each cell. Counts that do not exceed the noise are set to 0."""
    counts = np.where(cell_counts.values > CONFIG.min_cell_count * cell_counts.scale, cell_counts.values, 0)
    if counts.sum() < degrees.sum() / 4:  # most edges are in cells that cannot be distinguished from empty ones
        counts = cell_counts.values.clip(0) + cell_counts.scale * classes.compute_random_fractions(degrees)
    return counts / counts.sum()
