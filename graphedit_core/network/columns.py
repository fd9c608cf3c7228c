"""Node columns by name: the network's own, and structural ones that any network has."""

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.communities import detect_communities
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import find_category_problem, list_attribute_columns
from graphedit_core.network.two_mode import UNKNOWN_SIDE, get_bipartition

MAX_CLASSES = 32
_QUANTILE_BIN_COUNT = 6
_CATEGORY_COLUMNS_KEY = CacheKey[list[str]]("category columns")


def _get_side_column(network: Network) -> pd.Series:
    """Return 1 or 2, or a missing value for an isolated node of unknown side."""
    sides = pd.Series(get_bipartition(network), network.ids)
    is_unknown = sides == UNKNOWN_SIDE
    return sides.astype("Int64").mask(is_unknown) if is_unknown.any() else sides


_STRUCTURAL_COLUMNS = {
    "degree": lambda network: get_degrees(network.adjacency),
    "community": lambda network: detect_communities(network.adjacency) + 1,
    "side": _get_side_column,
}
_STRUCTURAL_COLUMN_KEY = CacheKey[pd.Series]("structural column", max_entries=len(_STRUCTURAL_COLUMNS))


def get_column_names(network: Network) -> list[str]:
    """Return the attribute columns, then `degree`, `community` and, if bipartite, `side`, unless those are stored."""
    structural_names = [name for name in _STRUCTURAL_COLUMNS if name not in network.nodes]
    if "side" in structural_names and get_bipartition(network) is None:
        structural_names.remove("side")
    return [*list_attribute_columns(network), *structural_names]


def get_node_column(network: Network, name: str) -> pd.Series:
    """Return a stored or structural column. Raises `InputError` if there is none with this name."""
    if name in network.nodes:
        return network.nodes[name]
    if name not in get_column_names(network):
        available_names = ", ".join(map(repr, get_column_names(network)[:12]))
        raise InputError(f"The network has no node column {name!r}. Its columns include {available_names}.")
    return network.get_cached(_STRUCTURAL_COLUMN_KEY, lambda: _compute_structural_column(network, name), name)


def _compute_structural_column(network: Network, name: str) -> pd.Series:
    """Community and side numbers depend on node order, so they are computed in the canonical one."""
    sorted_network = network.sort_by_id()
    if sorted_network is not network:
        return get_node_column(sorted_network, name).reindex(network.ids)
    return pd.Series(_STRUCTURAL_COLUMNS[name](network), network.ids, name=name)


def encode_column_classes(column: pd.Series) -> np.ndarray:
    """Return a class index for each node, or -1: quantile bins of a measurement, or the most frequent values."""
    if column.dtype == object:
        column = column.map(str, na_action="ignore")
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > MAX_CLASSES:
        column = np.ceil(column.rank(pct=True) * _QUANTILE_BIN_COUNT)
    counts = column.value_counts()
    return counts.index[counts > 1][:MAX_CLASSES].get_indexer(column)


def mask_blank_values(column: pd.Series) -> pd.Series:
    """Replace text that is empty or all whitespace with a missing value."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    return column.mask(column.astype("str").str.strip() == "")


def get_category_columns(network: Network) -> list[str]:
    """Return the names of the categorical columns of the node table."""

    def find_columns() -> list[str]:
        return [name for name, column in network.nodes.items() if not find_category_problem(mask_blank_values(column))]

    return network.get_cached(_CATEGORY_COLUMNS_KEY, find_columns)
