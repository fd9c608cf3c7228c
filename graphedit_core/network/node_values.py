"""Node values: which columns hold categories, setting values, and the marker columns of imputed values."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.base import BaseNetwork
from graphedit_core.network.dtypes import to_nullable_dtypes

IMPUTED_COLUMN = "imputed"  # optional boolean column of a change table's "set" rows
_MARKER_PREFIX = "graphedit_imputed_"


def get_marker_name(column: Hashable) -> str:
    """Return the name of the boolean node column that marks the imputed values of `column`."""
    return f"{_MARKER_PREFIX}{column}"


def is_marker(column: Hashable) -> bool:
    return str(column).startswith(_MARKER_PREFIX)


def list_attribute_columns(network: BaseNetwork) -> list[str]:
    """Return the names of the node table's columns, without the marker columns."""
    return [name for name in network.nodes.columns if not is_marker(name)]


def get_imputed_mask(nodes: pd.DataFrame, column: Hashable) -> np.ndarray:
    """Return a mask of the rows of `nodes` whose value in `column` is marked as imputed."""
    return parse_flags(nodes, get_marker_name(column))


def parse_flags(table: pd.DataFrame, name: str) -> np.ndarray:
    """Return a boolean column, false where absent or missing. Some file formats store it as text or as numbers."""
    if name not in table:
        return np.zeros(len(table), bool)
    return table[name].isin([True, "True", "true", "TRUE", "1"]).to_numpy(bool, copy=True)


def find_category_problem(column: pd.Series) -> str | None:
    """Return the reason why `column` is not categorical, or None if it is."""
    if is_marker(column.name):
        return "it marks imputed values"
    observed_values = column.dropna()
    if observed_values.dtype == object and not observed_values.map(pd.api.types.is_scalar).all():
        return "it holds lists or other compound values"
    value_count = observed_values.nunique()
    if value_count < 2:
        return "it needs at least two different values"
    if value_count > max(len(observed_values) / 2, 10):
        return "most of its values occur only once"
    return None


def set_node_values(network: BaseNetwork, changes: pd.DataFrame) -> pd.DataFrame:
    """Return the node table after the "set" rows in `changes`.

    Each column keeps its dtype, a missing `value` clears the cell, and the last row for a cell takes precedence.
    A row whose `imputed` is true marks its cell, and any other row clears the mark.
    """
    nodes = network.nodes
    for name, rows in changes.drop_duplicates(["node", "column"], keep="last").groupby("column", dropna=False):
        if name not in network.nodes:
            raise InputError(f"The network has no node column {name!r}.")
        node_indices = network.get_node_indices(rows["node"])
        nodes[name] = _assign_values(network.nodes[name], node_indices, rows["value"].to_numpy(object, na_value=None))
        is_imputed = get_imputed_mask(nodes, name)
        is_imputed[node_indices] = parse_flags(rows, IMPUTED_COLUMN) & rows["value"].notna().to_numpy()
        if is_imputed.any():
            nodes[get_marker_name(name)] = is_imputed
        else:
            nodes = nodes.drop(columns=get_marker_name(name), errors="ignore")
    return nodes


def _assign_values(original: pd.Series, node_indices: np.ndarray, values: np.ndarray) -> pd.Series:
    name = original.name
    column = to_nullable_dtypes(original.to_frame())[name]
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories(pd.Index(values).dropna().difference(column.cat.categories))
    try:
        column.iloc[node_indices] = pd.Series(values, dtype=object).astype(column.dtype).array
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"The column {name!r} holds {column.dtype} values, and a new one does not fit.") from error
    return column if column.hasnans or column.dtype == "category" else column.astype(original.dtype)
