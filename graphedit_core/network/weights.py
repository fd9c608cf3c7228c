"""Edge weights: which columns hold them, and the weight of an added edge."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.dtypes import to_floats
from graphedit_core.network.markers import IMPUTED_WEIGHT_COLUMN
from graphedit_core.network.node_values import parse_flags

# Lowercase, by priority. "attr" is the column of a one-dimensional `edge_attr` from PyG.
WEIGHT_NAMES = (
    "weight",
    "weights",
    "edge_weight",
    "w",
    "value",
    "strength",
    "rating",
    "score",
    "count",
    "frequency",
    "amount",
    "capacity",
    "cost",
    "distance",
    "length",
    "sign",
    "attr",
)


def get_weight_columns(edges: pd.DataFrame) -> list[Hashable]:
    """Return the columns that have one of `WEIGHT_NAMES`, in any letter case, and hold numbers; by priority."""
    names = [name for name in edges.columns if str(name).lower() in WEIGHT_NAMES]
    names.sort(key=lambda name: WEIGHT_NAMES.index(str(name).lower()))
    return [name for name in names if np.isfinite(to_floats(edges[name])).any()]


def build_added_weights(labels: list[Hashable], kept_edges: pd.DataFrame, additions: pd.DataFrame) -> pd.DataFrame:
    """Return the weight columns `labels`, and `IMPUTED_WEIGHT_COLUMN` if needed, for the rows of `additions`.

    A weight comes from the column of the same name in `additions`, and for `labels[0]` also from `weight`, unless
    that is the name of another weight column. Any other weight is the median of the observed weights in `kept_edges`,
    the edges that the same change table does not remove.
    """
    weights = pd.DataFrame(index=pd.RangeIndex(len(additions)))
    is_predicted = parse_flags(additions, IMPUTED_WEIGHT_COLUMN)
    is_imputed = is_predicted.copy()
    is_observed = ~parse_flags(kept_edges, IMPUTED_WEIGHT_COLUMN)
    names = [str(label).lower() for label in labels]
    for label, name in zip(labels, names, strict=True):
        stored = kept_edges[label]
        accepted_names = [name]
        if label == labels[0] and "weight" not in names:
            accepted_names.insert(0, "weight")
        values = _read_given_weights(additions, accepted_names)
        is_missing = pd.isna(values)
        if stored.dtype.kind in "iu":
            values[is_predicted & ~is_missing] = _round_weights(values[is_predicted & ~is_missing])
        values[is_missing] = compute_median_weight(stored[is_observed])
        weights[label] = _cast_weights(pd.Series(values, dtype=object), stored)
        is_imputed |= is_missing
    if labels and is_imputed.any():
        weights[IMPUTED_WEIGHT_COLUMN] = is_imputed
    return weights


def compute_median_weight(weights: pd.Series) -> Any:
    """Return the median of the finite `weights`, rounded down for integers. It is never 0, which means no edge.

    If the middle values include 0 or have opposite signs, this is the median of the more frequent sign. Without any
    nonzero weight it is 1.
    """
    numbers = to_floats(weights)
    is_usable = np.isfinite(numbers)
    if not numbers[is_usable].any():
        return 1
    lower, upper = _find_middle_rows(numbers, is_usable)
    if numbers[lower] <= 0 <= numbers[upper]:
        is_usable = max(is_usable & (numbers > 0), is_usable & (numbers < 0), key=np.count_nonzero)
        lower, upper = _find_middle_rows(numbers, is_usable)
    if pd.api.types.is_float_dtype(weights):
        return numbers[lower] / 2 + numbers[upper] / 2
    if pd.api.types.is_integer_dtype(weights):
        return (int(weights.iloc[lower]) + int(weights.iloc[upper])) // 2
    return weights.iloc[lower]


def _find_middle_rows(numbers: np.ndarray, is_usable: np.ndarray) -> np.ndarray:
    """Return the row indices of the lower and the upper median among the usable rows."""
    rows = np.flatnonzero(is_usable)
    middle = [(len(rows) - 1) // 2, len(rows) // 2]
    return rows[np.argpartition(numbers[rows], middle)[middle]]


def _read_given_weights(additions: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return objects from the columns `names`, in any letter case, or None. A later name takes precedence."""
    values = np.full(len(additions), None, object)
    for name in names:
        for label, column in additions.items():
            if str(label).lower() != name:
                continue
            has_value = column.notna().to_numpy()
            invalid = column[has_value & ~np.isfinite(to_floats(column))]
            if len(invalid):
                raise InputError(f"The {label!r} of an added edge must be a finite number, not {invalid.iloc[0]!r}.")
            values[has_value] = column.to_numpy(object)[has_value]
    return values


def _round_weights(weights: np.ndarray) -> list[int]:
    """Return the nearest nonzero integers, so that a predicted weight does not change an integer column's dtype."""
    numbers = pd.to_numeric(weights).tolist()
    return [round(number) or (-1 if number < 0 else 1) for number in numbers]


def _cast_weights(values: pd.Series, stored: pd.Series) -> pd.Series:
    """Return `values` in the dtype of `stored`, unless that would change an integer column's new value."""
    if stored.dtype == "str":
        return values.map(str).astype("str")
    if stored.dtype.kind not in "iuf":
        return values
    numbers = pd.to_numeric(values)
    if stored.dtype.kind == "f":
        return numbers.astype(stored.dtype)
    limits = np.iinfo(stored.dtype.type)
    if (numbers % 1 == 0).all() and numbers.between(limits.min, limits.max).all():
        return numbers.astype(stored.dtype)
    return numbers
