"""Arcs (ordered pairs): those that a network stores, and those that the rows of a change table name."""

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import count_keys, get_edge_pairs
from graphedit_core.network.base import DIRECTED_COLUMN, BaseNetwork
from graphedit_core.network.cache import CacheKey

_SORTED_ARC_KEYS_KEY = CacheKey[np.ndarray]("sorted arc keys")


def get_arc_keys(pairs: np.ndarray, node_count: int) -> np.ndarray:
    """Return one integer for each ordered pair."""
    return pairs[:, 0].astype(np.int64) * node_count + pairs[:, 1]


def is_mixed(network: BaseNetwork) -> bool:
    """Return whether the network is directed and has a boolean `directed` edge column."""
    edges = network.edges
    return network.directed and DIRECTED_COLUMN in edges and pd.api.types.is_bool_dtype(edges[DIRECTED_COLUMN])


def get_undirected_mask(network: BaseNetwork) -> np.ndarray:
    """Return, for each row of the edge table, whether it stands for two arcs. A self-loop is one arc."""
    joins_two_nodes = network.edge_index[:, 0] != network.edge_index[:, 1]
    if is_mixed(network):
        return joins_two_nodes & ~network.edges[DIRECTED_COLUMN].to_numpy(bool, na_value=True)
    return np.zeros_like(joins_two_nodes) if network.directed else joins_two_nodes


def count_stored_arcs(network: BaseNetwork, pairs: np.ndarray) -> np.ndarray:
    """Return, for each ordered pair, the number of rows of the edge table that include that arc."""
    node_count = len(network.ids)

    def sort_stored_keys() -> np.ndarray:
        arcs = np.concatenate([network.edge_index, network.edge_index[get_undirected_mask(network), ::-1]])
        return np.sort(get_arc_keys(arcs, node_count))

    return count_keys(get_arc_keys(pairs, node_count), network.get_cached(_SORTED_ARC_KEYS_KEY, sort_stored_keys))


def get_one_way_arcs(network: BaseNetwork) -> np.ndarray:
    """Return the distinct arcs whose reverse is not stored, shape (arc_count, 2)."""
    pairs = get_edge_pairs(network.adjacency)
    arcs = np.vstack([pairs, pairs[:, ::-1]])
    return arcs[count_stored_arcs(network, arcs[:, ::-1]) == 0]


def get_arc_mask(changes: pd.DataFrame, network: BaseNetwork | None = None) -> np.ndarray:
    """Return which rows act on one arc: those whose `directed` is true. A missing value counts as false.

    Raises:
        InputError: If the column is not boolean, or a row names an arc of an undirected `network`.
    """
    if DIRECTED_COLUMN not in changes:
        return np.zeros(len(changes), bool)
    column = changes[DIRECTED_COLUMN].astype(object)
    invalid = column[column.notna() & ~column.isin([True, False])]
    if len(invalid):
        raise InputError(
            f"The {DIRECTED_COLUMN!r} column of the changes must be True or False, not {invalid.iloc[0]!r}."
        )
    is_arc = column.isin([True]).to_numpy(bool)
    if network is not None and not network.directed and is_arc.any():
        raise InputError(
            f"A change has {DIRECTED_COLUMN}=True, but the network is undirected. "
            f"Drop the {DIRECTED_COLUMN!r} column, or read the network with directed=True."
        )
    return is_arc


def get_covered_keys(pairs: np.ndarray, is_arc: np.ndarray, node_count: int) -> np.ndarray:
    """Return the keys of all arcs that these rows cover: one for an arc row, and both for a pair row."""
    return get_arc_keys(np.concatenate([pairs, pairs[~is_arc, ::-1]]), node_count)
