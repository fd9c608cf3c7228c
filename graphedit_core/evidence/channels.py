"""The evidence of each observed edge in a fixed layout, as the input of the denoiser's evidence encoder.

Saved weights depend on the layout and on the values. Columns of one kind are averaged, so neither their number nor
their order matters.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.features.registry import Features
from graphedit_core.evidence.features.edge_features import FeatureFn, get_link_ages
from graphedit_core.evidence.features.node_features import dot_rows
from graphedit_core.evidence.features.query import PairQuery, compress, stack_features
from graphedit_core.evidence.features.registry import get_column_group_name
from graphedit_core.evidence.tables import EdgeTable

# Each group starts with a channel that is 1 if the network has that evidence.
CHANNEL_WIDTHS = {
    "forecast": 1,
    "direction": 3,
    "weights": 5,
    "repeated rows": 3,
    "time": 7,
    "categories": 9,
    "numbers": 6,
    "coordinates": 15,
    "vectors": 3,
}
CHANNEL_COUNT = sum(CHANNEL_WIDTHS.values())
_MAX_MAGNITUDE = 6

ChannelFn = Callable[[np.ndarray], np.ndarray]  # edges, shape (edge_count, 2) -> (2, edge_count, CHANNEL_COUNT)


def prepare_edge_channels(
    table: EdgeTable, feature_functions: Mapping[str, FeatureFn], *, is_forecast: bool
) -> ChannelFn:
    """Return the function that describes edges from both ends, with the groups in `feature_functions`."""
    groups: dict[str, list[FeatureFn]] = {name: [] for name in CHANNEL_WIDTHS}
    if is_forecast:
        groups["forecast"].append(lambda _: [])
    if "direction" in feature_functions:
        groups["direction"].append(_read_both_arcs(np.ones(len(table.links))))
    if "weights" in feature_functions:
        weights = compress(table.sum_by_link(table.weights))
        groups["weights"].append(_read_both_arcs(weights, np.sign(weights)))
    if "weights" in feature_functions or "repeated rows" in feature_functions:
        groups["repeated rows"].append(_read_both_arcs(np.log(table.sum_by_link())))
    if "time" in feature_functions:
        oldest, newest = get_link_ages(table)
        groups["time"].append(_read_both_arcs(2 * oldest, np.log(oldest + 2e-3) / 2, np.log(newest + 2e-3) / 2))
    for kind, columns in vars(table.columns).items():
        for name, values in columns.items():
            if compute_features := feature_functions.get(get_column_group_name(name)):
                groups[kind].append(_read_similarity(values) if kind == "vectors" else compute_features)

    def compute_channels(edges: np.ndarray) -> np.ndarray:
        query = PairQuery(table, np.unique(edges), np.vstack([edges, edges[:, ::-1]]))
        channels = np.zeros((len(query.pairs), CHANNEL_COUNT), np.float32)
        start = 0
        for name, width in CHANNEL_WIDTHS.items():
            for compute_features in groups[name]:
                values = stack_features([np.ones(len(query.pairs)), *compute_features(query)])
                channels[:, start : start + width] += values.clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE) / len(groups[name])
            start += width
        return channels.reshape(2, len(edges), CHANNEL_COUNT)

    return compute_channels


def attach_edge_evidence(features: Features, nodes: np.ndarray, compute_channels: ChannelFn | None) -> Features:
    """Return the `features` of one window with the channels of its edges. `nodes` are its indices in the network."""
    edges = features.adjacency.edges
    if compute_channels is None or not len(edges):
        return features
    return replace(
        features, edge_evidence=torch.from_numpy(compute_channels(nodes[edges.cpu().numpy()])).to(edges.device)
    )


def _read_both_arcs(*link_values: np.ndarray) -> FeatureFn:
    return lambda query: [read(values) for values in link_values for read in (query.get_own, query.get_reverse)]


def _read_similarity(vectors: csr_array) -> FeatureFn:
    """Only the ends' cosine similarity, because the other features of a vector column need matrix products."""

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        similarity = np.tile(dot_rows(vectors, *query.pairs[: len(query.pairs) // 2].T), 2)
        return [2 * similarity, compress(similarity, 30) / 2]

    return compute_features
