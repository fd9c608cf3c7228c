"""The weight and sign of an added edge, by least absolute deviations regression on the observed links."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns

_MIN_LINK_COUNT = 50
_MAX_TRAINING_LINKS = 50_000
_ITERATION_COUNT = 20
_PRIOR_LINK_COUNT = 1.0  # shrinks a node's mean weight toward the network's


class _WeightFeatures:
    """Each end's degree and mean sent and received quantile, and the reverse arc's, all without the pair's own link."""

    def __init__(self, table: EdgeTable, link_quantiles: np.ndarray) -> None:
        self._table = table
        self._centered_quantiles = link_quantiles - 0.5
        self._totals = [table.build_matrix(self._centered_quantiles).sum(axis) for axis in (1, 0)]
        self._counts = [table.build_matrix().sum(axis) for axis in (1, 0)]

    def compute_features(self, pairs: np.ndarray) -> np.ndarray:
        own = self._table.find_links(pairs)
        reverse = self._table.find_links(pairs[:, ::-1])
        source = self._describe_nodes(pairs[:, 0], [own, reverse])
        target = self._describe_nodes(pairs[:, 1], [reverse, own])
        if not self._table.directed:
            return np.column_stack([np.ones(len(pairs)), np.minimum(source, target), np.maximum(source, target)])
        has_reverse = (reverse >= 0)[:, None]
        ends = np.column_stack([np.ones(len(pairs)), source, target])
        return np.hstack([ends, has_reverse * ends, has_reverse * self._centered_quantiles[reverse, None]])

    def _describe_nodes(self, nodes: np.ndarray, excluded_links: list[np.ndarray]) -> np.ndarray:
        columns = []
        for totals, counts, excluded in zip(self._totals, self._counts, excluded_links, strict=True):
            total = totals[nodes] - np.where(excluded >= 0, self._centered_quantiles[excluded], 0)
            count = counts[nodes] - np.where(excluded >= 0, 1, 0)
            columns += [total / (count + _PRIOR_LINK_COUNT), np.log1p(count) / 3]
        return np.column_stack(columns)


@dataclass(frozen=True)
class WeightModel:
    """A linear model of the quantile of a link's weight among the `sorted_weights` that were observed.

    If `is_reversed`, it was fitted to the reversed arcs, so that a network and its reverse share one model.
    """

    features: _WeightFeatures
    coefficients: np.ndarray
    sorted_weights: np.ndarray
    is_reversed: bool = False

    def predict_weights(self, pairs: np.ndarray) -> np.ndarray:
        """Return an observed, nonzero weight for each pair."""
        quantiles = self.features.compute_features(pairs[:, ::-1] if self.is_reversed else pairs) @ self.coefficients
        count = len(self.sorted_weights)
        return self.sorted_weights[(quantiles * count).astype(int).clip(0, count - 1)]


_WEIGHT_MODEL: CacheKey[WeightModel | None] = CacheKey("weight model")


def get_weight_model(network: Network) -> WeightModel | None:
    """Return the network's cached model, or None unless its error on held-out links is below the median's."""
    return network.get_cached(_WEIGHT_MODEL, lambda: _fit_weight_model(network))


def _fit_weight_model(network: Network) -> WeightModel | None:
    weights = get_encoded_columns(network).weights
    if weights is None:
        return None
    ends = network.edge_index
    is_usable = np.isfinite(weights) & (weights != 0) & (ends[:, 0] != ends[:, 1])
    weights = weights[is_usable]
    row_quantiles = (pd.Series(weights).rank().to_numpy() - 0.5) / len(weights)
    table = EdgeTable(
        node_count=len(network.ids), directed=network.directed, ends=ends[is_usable], weights=row_quantiles
    )
    is_reversed = not table.has_canonical_orientation()
    if is_reversed:
        table = table.reverse_arcs()
    if len(table.links) < _MIN_LINK_COUNT:
        return None
    row_counts = table.sum_by_link()
    quantiles = table.sum_by_link(row_quantiles) / row_counts
    sampled = np.random.default_rng(0).permutation(len(table.links))[:_MAX_TRAINING_LINKS]
    validation, training = np.split(sampled, [len(sampled) // 4])

    features = _WeightFeatures(table, quantiles)
    inputs = features.compute_features(table.links[training])
    residual_weights = np.ones(len(training))
    for _ in range(_ITERATION_COUNT):
        weighted = inputs.T * residual_weights
        gram = weighted @ inputs + 0.1 * np.eye(inputs.shape[1])
        coefficients = np.linalg.solve(gram, weighted @ quantiles[training])
        residual_weights = 1 / np.maximum(abs(inputs @ coefficients - quantiles[training]), 0.01)

    model = WeightModel(features, coefficients, np.sort(weights))
    expected = (table.sum_by_link(weights) / row_counts)[validation]
    model_error = abs(model.predict_weights(table.links[validation]) - expected).mean()
    median_error = abs(np.median(weights) - expected).mean()
    return replace(model, is_reversed=is_reversed) if model_error < median_error else None
