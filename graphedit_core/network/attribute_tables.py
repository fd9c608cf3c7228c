"""Attribute tables to and from Python records, with reserved column names escaped."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.network.base import ENDPOINT_COLUMNS

# The tables use these names themselves, so an attribute named "source" is stored in the column "source_attribute".
RESERVED_NODE_COLUMNS = ("id",)
RESERVED_EDGE_COLUMNS = tuple(ENDPOINT_COLUMNS)
RESERVED_NAME_SUFFIX = "_attribute"


def rename_reserved_columns(table: pd.DataFrame, reserved: Collection[str]) -> pd.DataFrame:
    """Append `RESERVED_NAME_SUFFIX` to each `reserved` column name until the name is unique."""
    new_names = {name: f"{name}{RESERVED_NAME_SUFFIX}" for name in reserved if name in table}
    for name in new_names:
        while new_names[name] in table:
            new_names[name] += RESERVED_NAME_SUFFIX
    return table.rename(columns=new_names)


def restore_attribute_names(table: pd.DataFrame, reserved: Collection[str]) -> list[Hashable]:
    """Return the column names as they were before `rename_reserved_columns`."""
    original_names = {f"{name}{RESERVED_NAME_SUFFIX}": name for name in reserved if name not in table}
    return [original_names.get(name, name) for name in table.columns]


def to_object_series(values: Iterable[Any]) -> pd.Series:
    """Return one cell for each value, even if the values are sequences."""
    return pd.Series(np.fromiter(values, object), dtype=object)


def narrow_dtype(values: pd.Series) -> pd.Series:
    """Convert a column of Python objects to the narrowest dtype that represents them exactly."""
    present = values.dropna()
    kind = pd.api.types.infer_dtype(present)
    is_complete = len(present) == len(values)
    if not is_complete:
        values = values.where(values.notna(), np.nan)
    if kind in ("string", "empty"):
        return values.astype("str")
    if kind == "boolean":
        return values.astype(bool if is_complete else "boolean")
    if kind == "integer" and -(2**63) <= present.min() <= present.max() < 2**63:
        return values.astype(np.int64 if is_complete else "Int64")
    if kind == "floating" or (
        kind == "mixed-integer-float" and all(isinstance(value, float) or abs(value) <= 2**53 for value in present)
    ):
        return values.astype(float)
    return values.infer_objects() if kind in ("datetime", "timedelta") else values


def build_object_table(rows: Sequence[Mapping[Any, Any]]) -> pd.DataFrame:
    """Return a table with a column of Python objects for each key in `rows`."""
    columns = {
        name: to_object_series(row.get(name) for row in rows) for name in dict.fromkeys(chain.from_iterable(rows))
    }
    table = pd.DataFrame(dict(enumerate(columns.values())), index=pd.RangeIndex(len(rows)))
    return table.set_axis(pd.Index(list(columns), tupleize_cols=False), axis=1)


def to_sparse_records(table: pd.DataFrame, names: Iterable[Hashable]) -> list[dict[Any, Any]]:
    """Return a dict for each row, without its missing values."""
    records: list[dict[Any, Any]] = [{} for _ in range(len(table))]
    for name, (_, column) in zip(names, table.items(), strict=True):
        has_value = column.notna().to_numpy()
        for row_index, value in zip(np.flatnonzero(has_value).tolist(), column[has_value].tolist(), strict=True):
            records[row_index][name] = value
    return records
