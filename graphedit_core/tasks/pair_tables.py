"""Validation of the tables of node pairs that a caller passes in."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import encode_pairs
from graphedit_core.network.arcs import get_arc_keys
from graphedit_core.network.network import Network

PairsLike: TypeAlias = pd.DataFrame | Iterable[tuple[Hashable, Hashable]]
FeedbackLike: TypeAlias = pd.DataFrame | Mapping[str, Any]

_ENDPOINTS = ["source", "target"]
_MAX_LISTED_IDS = 10


def read_pairs(network: Network, pairs: PairsLike, name: str = "pairs") -> tuple[pd.DataFrame, np.ndarray]:
    """Return the `source` and `target` columns, and their node indices. `name` is the parameter in messages."""
    if not isinstance(pairs, pd.DataFrame):
        rows = list(pairs) if isinstance(pairs, Iterable) else [pairs]
        if not all(isinstance(row, tuple | list | np.ndarray) and len(row) == 2 for row in rows):
            raise InputError(f"{name} must be a table with source and target columns, or a list of pairs of node ids.")
        pairs = pd.DataFrame(map(list, rows), columns=_ENDPOINTS)
    if missing_columns := [column for column in _ENDPOINTS if column not in pairs]:
        raise InputError(f"{name} has no {missing_columns[0]!r} column.")
    table = pairs[_ENDPOINTS].reset_index(drop=True)
    indices = np.column_stack(
        [network.ids.get_indexer(pd.Index(table[end], tupleize_cols=False)) for end in _ENDPOINTS]
    )
    if (indices < 0).any():
        unknown_ids = pd.unique(table.to_numpy(object)[indices < 0]).tolist()
        listed = ", ".join(map(repr, unknown_ids[:_MAX_LISTED_IDS]))
        if len(unknown_ids) > _MAX_LISTED_IDS:
            listed += f" and {len(unknown_ids) - _MAX_LISTED_IDS:,} more"
        hint = " Ids read from files are text." if str(unknown_ids[0]) in network.ids else ""
        raise InputError(f"{name} has ids that are not in the network: {listed}.{hint}")
    if (is_loop := indices[:, 0] == indices[:, 1]).any():
        raise InputError(
            f"{name} pairs {table['source'].tolist()[is_loop.argmax()]!r} with itself. Self-loops are not scored."
        )
    return table, indices


def read_feedback(network: Network, feedback: FeedbackLike) -> tuple[np.ndarray, np.ndarray]:
    """Return the labeled pairs as node indices, and `is_edge`. The last label of a pair takes precedence."""
    if isinstance(feedback, Mapping):
        try:
            feedback = pd.DataFrame(dict(feedback))
        except ValueError as error:
            raise InputError(f"feedback must map each column name to a list of one length: {error}.") from error
    if not isinstance(feedback, pd.DataFrame) or "is_edge" not in feedback:
        raise InputError("feedback must be a table with the columns source, target and is_edge.")
    if len(invalid := feedback["is_edge"][~feedback["is_edge"].isin([True, False])]):
        raise InputError(f"The is_edge column of feedback must be True or False, not {invalid.tolist()[0]!r}.")
    pairs = read_pairs(network, feedback, "feedback")[1]
    get_keys = get_arc_keys if network.directed else encode_pairs
    is_last = ~pd.Index(get_keys(pairs, len(network.ids))).duplicated(keep="last")
    return pairs[is_last], feedback["is_edge"].to_numpy(bool)[is_last]
