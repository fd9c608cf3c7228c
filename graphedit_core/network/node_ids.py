"""Node ids: selecting the index or column of a node table that holds them, and appending missing ones."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_numeric_dtype, is_string_dtype

from graphedit_core.errors import InputError
from graphedit_core.network.dtypes import to_nullable_dtypes

_ID_COLUMN = "id"
_ID_COLUMNS = (_ID_COLUMN, "node_id", "nodeid", "node")  # lowercase, by priority


def index_by_id(nodes: pd.DataFrame, endpoint_ids: pd.Index) -> pd.DataFrame:
    """Return `nodes` indexed by the ids that the edges use. `endpoint_ids` are the distinct sources and targets.

    An index named "id" is always used. An unnamed integer index may hold row numbers, so an id column replaces it
    even if both match equally many endpoints. Any other index is replaced only by an id column that matches more.

    Raises:
        InputError: If the choice is ambiguous, or row numbers and the id column both match no endpoint.
    """
    has_row_numbers = nodes.index.name is None and is_integer_dtype(nodes.index)
    index = nodes.index if has_row_numbers else _convert_ids(nodes.index, endpoint_ids)
    name = None if nodes.index.name == _ID_COLUMN else _find_id_column(nodes)
    if name is None:
        if has_row_numbers:
            _check_row_numbers_match(nodes, endpoint_ids)
        return nodes.set_axis(index)

    ids = _convert_ids(pd.Index(nodes[name], tupleize_cols=False), endpoint_ids)
    column_match_count = endpoint_ids.isin(ids).sum()
    index_match_count = endpoint_ids.isin(index).sum()
    if not has_row_numbers:
        if column_match_count <= index_match_count:
            return nodes.set_axis(index)
        nodes = nodes.reset_index(allow_duplicates=True)  # the former index is data too
        if nodes.columns.has_duplicates:
            nodes = nodes.iloc[:, 1:]
    elif len(endpoint_ids) and len(nodes):
        index_matches_all = index_match_count == len(endpoint_ids)
        if index_matches_all and not column_match_count:
            return nodes
        if index_matches_all and column_match_count < index_match_count:
            raise InputError(
                f"The node table's {name!r} column has {column_match_count:,} of the {len(endpoint_ids):,} ids in the "
                f"edges, but its row index has all. Pass nodes.set_index({name!r}) to join on the column, "
                "or nodes.rename_axis('id') to join on the index."
            )
        if not column_match_count:
            raise InputError(
                f"No source or target, such as {endpoint_ids.tolist()[0]!r}, is in the node table's {name!r} "
                "column. Pass nodes.set_index(column) with the column that the edges refer to."
            )
    if ids.hasnans:
        raise InputError(f"Row {ids.isna().argmax() + 1} of the node table has no value in the {name!r} column.")
    return nodes.drop(columns=name).set_axis(ids)


def add_missing_nodes(nodes: pd.DataFrame, ids: pd.Index) -> tuple[pd.DataFrame, np.ndarray]:
    """Return `nodes` with a blank row for each of the distinct `ids` that it lacks, and the row index of each id."""
    node_indices = nodes.index.get_indexer(ids)
    is_missing = node_indices < 0
    if is_missing.any():
        node_indices[is_missing] = len(nodes) + np.arange(np.count_nonzero(is_missing))
        nodes = to_nullable_dtypes(nodes).reindex(nodes.index.append(ids[is_missing]))
    return nodes, node_indices


def format_ids(ids: pd.Index) -> pd.Series:
    """Return the text of each id, indexed by id."""
    return pd.Series(ids if ids.dtype == "str" else ids.map(str), index=ids, dtype="str")


def _find_id_column(nodes: pd.DataFrame) -> Hashable | None:
    if _ID_COLUMN in nodes:
        return _ID_COLUMN
    columns = {str(name).lower(): name for name in nodes.columns}
    return next((columns[name] for name in _ID_COLUMNS if name in columns), None)


def _check_row_numbers_match(nodes: pd.DataFrame, endpoint_ids: pd.Index) -> None:
    if nodes.empty or endpoint_ids.empty or not nodes.index.equals(pd.RangeIndex(len(nodes))):
        return
    if not endpoint_ids.isin(nodes.index).any():
        raise InputError(
            f"The node table has no {_ID_COLUMN!r} column, and no source or target, such as "
            f"{endpoint_ids.tolist()[0]!r}, is one of its row numbers. "
            "Pass nodes.set_index(column) with the column that the edges refer to."
        )


def _convert_ids(ids: pd.Index, endpoint_ids: pd.Index) -> pd.Index:
    """Return `ids` in the type of `endpoint_ids`, if one holds numbers and the other the text of the same numbers."""
    if is_numeric_dtype(ids) and is_string_dtype(endpoint_ids):
        text = pd.Index(ids.to_series().convert_dtypes().astype("str"), name=ids.name)
        return text if endpoint_ids.isin(text).any() else ids
    if not (is_string_dtype(ids) and is_integer_dtype(endpoint_ids) and endpoint_ids.astype("str").isin(ids).any()):
        return ids
    is_integer_text = ids.str.fullmatch("0|-?[1-9][0-9]*", na=False)
    if not is_integer_text.all():
        raise InputError(
            f"The edges name nodes by integers, but the node table's ids are text, such as "
            f"{ids[~is_integer_text][0]!r}. Convert the source and target columns with astype(str)."
        )
    return ids.map(int)
