"""Permutation tests that keep only the columns that are related to the network's structure."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.evidence.features.node_features import dot_rows
from graphedit_core.evidence.tables import EdgeTable

MIN_Z_SCORE = 4.0
MAX_COLUMN_COUNT = 8
_PERMUTATION_COUNT = 24
_MAX_SAMPLED_LINKS = 10_000
_MAX_SAMPLED_VECTOR_LINKS = 1000

Statistics = Callable[[np.ndarray], list[float]]  # of a permutation of the nodes or of the links


def drop_irrelevant_columns(table: EdgeTable) -> EdgeTable:
    """Return `table` with the node columns of highest z-score, and with its weights only if they pass the test."""
    rng = np.random.default_rng(0)
    links = table.links[rng.permutation(len(table.links))[:_MAX_SAMPLED_LINKS]]
    log_degree = np.log1p(table.degree)
    columns = table.columns
    tests = {
        **{name: _test_category(codes, links, log_degree) for name, codes in columns.categories.items()},
        **{name: _test_number(values, links, log_degree) for name, values in columns.numbers.items()},
        **{name: _test_coordinates(points, links) for name, points in columns.coordinates.items()},
        **{
            name: _test_vectors(vectors, links[:_MAX_SAMPLED_VECTOR_LINKS]) for name, vectors in columns.vectors.items()
        },
    }
    z_scores = {name: _compute_z_score(test, table.node_count) for name, test in tests.items()}
    ranked = sorted(z_scores, key=lambda name: -z_scores[name])[:MAX_COLUMN_COUNT]
    table = replace(table, columns=columns.select([name for name in ranked if z_scores[name] >= MIN_Z_SCORE]))
    if table.weights is not None and _compute_z_score(_test_weights(table), len(table.links)) < MIN_Z_SCORE:
        return replace(table, weights=None)
    return table


def _compute_z_score(compute_statistics: Statistics, item_count: int) -> float:
    """Return the largest deviation of a statistic from its permutation distribution, in standard deviations."""
    rng = np.random.default_rng(1)
    null = np.array([compute_statistics(rng.permutation(item_count)) for _ in range(_PERMUTATION_COUNT)])
    deviations = abs(np.array(compute_statistics(np.arange(item_count))) - null.mean(0))
    return float(np.nan_to_num(deviations / (null.std(0) + 1e-9 + 1e-6 * abs(null.mean(0)))).max())


def _compute_group_dispersion(groups: np.ndarray, values: np.ndarray) -> float:
    """Return the square root of the between-group sum of squares, whose null distribution is nearly symmetric."""
    sums = np.bincount(groups, values - values.mean())
    return float(np.sqrt((sums**2 / np.bincount(groups).clip(1)).sum()))


def _test_category(codes: np.ndarray, links: np.ndarray, log_degree: np.ndarray) -> Statistics:
    classes = codes + 1
    class_count = classes.max() + 1

    def compute_statistics(order: np.ndarray) -> list[float]:
        source, target = classes[order[links.T]]
        source_fractions = np.bincount(source, minlength=class_count) / len(links)
        target_fractions = np.bincount(target, minlength=class_count) / len(links)
        cells, counts = np.unique(source * class_count + target, return_counts=True)
        expected = len(links) * source_fractions[cells // class_count] * target_fractions[cells % class_count]
        return [
            np.mean(source == target) - source_fractions @ target_fractions,
            np.sqrt(abs(counts @ np.log(counts / expected))),
            _compute_group_dispersion(classes[order], log_degree),
        ]

    return compute_statistics


def _test_number(quantiles: np.ndarray, links: np.ndarray, log_degree: np.ndarray) -> Statistics:
    values = np.nan_to_num(quantiles, nan=0.5)

    def compute_statistics(order: np.ndarray) -> list[float]:
        source, target = values[order[links.T]]
        return [abs(source - target).mean() - abs(source - np.roll(target, 1)).mean(), values[order] @ log_degree]

    return compute_statistics


def _test_coordinates(points: np.ndarray, links: np.ndarray) -> Statistics:
    def compute_statistics(order: np.ndarray) -> list[float]:
        source, target = points[order[links.T]]
        linked = np.linalg.norm(source - target, axis=1)
        unlinked = np.linalg.norm(source - np.roll(target, 1, axis=0), axis=1)
        return [float(np.sum(linked < unlinked) - np.sum(linked > unlinked))]

    return compute_statistics


def _test_vectors(vectors: csr_array, links: np.ndarray) -> Statistics:
    def compute_statistics(order: np.ndarray) -> list[float]:
        source, target = order[links.T]
        return [float((dot_rows(vectors, source, target) - dot_rows(vectors, source, np.roll(target, 1))).mean())]

    return compute_statistics


def _test_weights(table: EdgeTable) -> Statistics:
    values = np.arcsinh(table.sum_by_link(table.weights) / table.sum_by_link())
    log_degree_product = np.log(table.degree[table.links]).sum(1)

    def compute_statistics(order: np.ndarray) -> list[float]:
        permuted = values[order]
        return [permuted @ log_degree_product, _compute_group_dispersion(table.links.ravel(), np.repeat(permuted, 2))]

    return compute_statistics
