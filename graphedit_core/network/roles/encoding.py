"""The numeric view of a network's tables that the model reads."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.base import BaseNetwork
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.roles.blocks import encode_block, group_blocks
from graphedit_core.network.roles.cells import Column, read_edge_columns, read_node_columns
from graphedit_core.network.roles.coordinates import encode_coordinates, group_coordinates
from graphedit_core.network.roles.inference import ColumnRoles, get_column, get_roles
from graphedit_core.network.roles.node_roles import encode_numbers
from graphedit_core.network.roles.text import encode_text
from graphedit_core.network.roles.times import parse_times


@dataclass(frozen=True, kw_only=True)
class EncodedColumns:
    """Arrays in the row order of the network's tables. Added, imputed and invalid values count as blank."""

    weights: np.ndarray | None  # (edge rows,) float64, signed, NaN where blank
    times: np.ndarray | None  # (edge rows,) float64, NaN where blank
    time_is_date: bool  # whether `times` are seconds since the epoch, rather than the column's own numbers
    categories: dict[str, np.ndarray]  # (nodes,) int64 codes by decreasing frequency, ties by text; -1 where blank
    numbers: dict[str, np.ndarray]  # (nodes,) float64, dates as seconds since the epoch; NaN where blank
    coordinates: dict[str, np.ndarray]  # (nodes, 2 or 3) Euclidean points; NaN rows where blank
    vectors: dict[str, csr_array]  # (nodes, d) float32 rows of unit or zero norm, with d >= 1
    spherical_coordinates: frozenset[str]  # the keys of `coordinates` whose points are on the unit sphere
    vocabularies: dict[str, np.ndarray]  # (d,) the terms of a text, or the column names of a binary block


_ENCODED_COLUMNS_KEY = CacheKey[EncodedColumns]("encoded columns")


def get_encoded_columns(network: BaseNetwork) -> EncodedColumns:
    """Return the cached encoding of the columns under `network.roles`. Callers must not modify its arrays."""
    return network.get_cached(_ENCODED_COLUMNS_KEY, lambda: encode_columns(network, get_roles(network)))


def encode_columns(network: BaseNetwork, roles: ColumnRoles) -> EncodedColumns:
    """Return the columns of `network` that have a role in `roles`. Raises `InputError` if one is absent."""
    edge_columns = read_edge_columns(network)
    weights = None
    if roles.weight is not None:
        column = get_column(edge_columns, roles.weight, "edge")
        weights = np.full(len(column), np.nan) if column.numbers is None else column.numbers
    times = None if roles.time is None else parse_times(get_column(edge_columns, roles.time, "edge"))
    node_columns = read_node_columns(network)
    by_kind: dict[str, list[Column]] = defaultdict(list)
    for name, kind in roles.nodes.items():
        if kind != "ignore":
            by_kind[kind].append(get_column(node_columns, name, "node"))
    vectors = {}
    vocabularies = {}
    for column in by_kind["text"]:
        vectors[column.name], vocabularies[column.name] = encode_text(column)
    for label, block in group_blocks(by_kind["block"]).items():
        vectors[label] = encode_block(block)
        if all(column.numbers is not None and column.is_binary for column in block):
            vocabularies[label] = np.array([column.name for column in block], dtype=object)
    groups = group_coordinates(by_kind["coordinate"])
    coordinates = {group.label: encode_coordinates(group) for group in groups}
    return EncodedColumns(
        weights=weights,
        times=None if times is None else times.values,
        time_is_date=times is not None and times.is_date,
        categories={column.name: _encode_categories(column) for column in by_kind["category"]},
        numbers={column.name: encode_numbers(column) for column in by_kind["number"]},
        coordinates=coordinates,
        vectors={label: matrix for label, matrix in vectors.items() if matrix.shape[1] > 0},
        spherical_coordinates=frozenset(
            group.label for group in groups if group.is_geographic and coordinates[group.label].shape[1] == 3
        ),
        vocabularies=vocabularies,
    )


def _encode_categories(column: Column) -> np.ndarray:
    by_text = column.distinct_text.argsort().to_numpy()
    order = by_text[np.argsort(-column.counts[by_text], kind="stable")]
    return np.append(np.argsort(order), -1)[column.codes]
