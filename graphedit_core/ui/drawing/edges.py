"""The edges of a region as they are drawn: one for each linked pair, or for each arc of a directed network."""

from collections.abc import Hashable
from functools import partial

import numpy as np
import pandas as pd

from graphedit_core.network.arcs import get_arc_keys, get_undirected_mask
from graphedit_core.network.base import ENDPOINT_COLUMNS
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.dtypes import to_floats
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns

MIN_EDGE_WIDTH = 0.5  # pixels
MAX_EDGE_WIDTH = 4.5
_WIDTH_STEP = 0.5  # edges of equal width are painted as one path
_EDGE_TABLE_KEY = CacheKey[pd.DataFrame]("drawn edges of a region", max_entries=2)


def get_weight_label(network: Network) -> Hashable | None:
    """Return the label of the edge column that has the weight role."""
    return next((label for label in network.edges.columns if str(label) == network.roles.weight), None)


def get_edge_times(network: Network) -> np.ndarray | None:
    """Return the time of each row of the edge table, NaN where blank, or None without a time column."""
    return None if network.roles.time is None else get_encoded_columns(network).times


def build_edge_table(network: Network, node_indices: np.ndarray) -> pd.DataFrame:
    """Merge the parallel rows among `node_indices`, and drop self-loops.

    Returns:
        The columns `source` and `target` (indices into `node_indices`), `is_arc`, the total `weight` and the earliest
        `time`. The last two are NaN where unknown. An undirected row of a directed network appears in both
        directions, with `is_arc` false.
    """
    table = network.get_cached(
        _EDGE_TABLE_KEY, lambda: _merge_rows(network, node_indices), tuple(node_indices.tolist())
    )
    return table.copy(deep=False)


def _merge_rows(network: Network, node_indices: np.ndarray) -> pd.DataFrame:
    local_indices = np.full(len(network.ids), -1)
    local_indices[node_indices] = np.arange(len(node_indices))
    rows = np.flatnonzero((local_indices >= 0)[network.edge_index[:, 0]])
    endpoints = local_indices[network.edge_index[rows]]
    is_drawn = (endpoints[:, 1] >= 0) & (endpoints[:, 0] != endpoints[:, 1])
    rows = rows[is_drawn]
    endpoints = endpoints[is_drawn]
    if network.directed:
        is_arc = ~get_undirected_mask(network)[rows]
        endpoints = np.vstack([endpoints, endpoints[~is_arc, ::-1]])
        rows = np.append(rows, rows[~is_arc])
        is_arc = np.append(is_arc, is_arc[~is_arc])
    else:
        is_arc = np.zeros(len(rows), bool)
        endpoints = np.sort(endpoints, axis=1)

    keys, edge_indices = np.unique(get_arc_keys(endpoints, len(node_indices)), return_inverse=True)
    sum_by_edge = partial(np.bincount, edge_indices, minlength=len(keys))
    total_weights = np.full(len(keys), np.nan)
    if (weight_label := get_weight_label(network)) is not None:
        weights = np.asarray(to_floats(network.edges[weight_label].iloc[rows]))
        is_known = np.isfinite(weights)
        total_weights = np.where(sum_by_edge(is_known) > 0, sum_by_edge(np.where(is_known, weights, 0)), np.nan)
    first_times = np.full(len(keys), np.nan)
    if (times := get_edge_times(network)) is not None:
        np.fmin.at(first_times, edge_indices, times[rows])
    sources, targets = np.divmod(keys, len(node_indices))
    return pd.DataFrame(
        {
            "source": sources,
            "target": targets,
            "is_arc": sum_by_edge(is_arc) > 0,
            "weight": total_weights,
            "time": first_times,
        }
    )


def get_endpoints(table: pd.DataFrame) -> np.ndarray:
    """Return the columns `source` and `target`, which hold indices, with shape (row_count, 2)."""
    return np.column_stack([table[end].to_numpy(np.int64) for end in ENDPOINT_COLUMNS])


def compute_edge_widths(weights: np.ndarray, max_magnitude: float) -> np.ndarray:
    """Return widths that grow with the square root of |weight|. An unknown weight gets `MIN_EDGE_WIDTH`."""
    fractions = np.sqrt(np.nan_to_num(abs(weights) / max_magnitude).clip(0, 1))
    widths = MIN_EDGE_WIDTH + (MAX_EDGE_WIDTH - MIN_EDGE_WIDTH) * fractions
    return np.floor(widths / _WIDTH_STEP) * _WIDTH_STEP
