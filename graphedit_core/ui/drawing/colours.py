"""The palette, from Okabe and Ito's and Paul Tol's color-blind-safe sets, and node colorings."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import list_attribute_columns

# These three are reserved for edges.
GREEN = "#009E73"
VERMILION = "#D55E00"
GRAY = "#8A94A3"
CATEGORY_COLORS = ["#0072B2", "#E69F00", "#CC79A7", "#56B4E9", "#F0E442", "#882255", "#999933", "#332288"]
SEQUENTIAL_COLORS = ["#FEE838", "#BCAF6F", "#7D7C78", "#434E6C", "#00224E"]  # cividis
OTHER_LABEL = "All others"
MISSING_LABEL = "No value"
MAX_CATEGORY_COUNT = len(CATEGORY_COLORS) + 4  # a numeric column with more distinct values is binned

ColumnClassifier = Callable[[pd.Series], np.ndarray]
_COLORING_KEY = CacheKey["Coloring"]("coloring", max_entries=8)
_CLASSES_KEY = CacheKey[np.ndarray]("color classes", max_entries=8)
_DEFAULT_COLUMN_KEY = CacheKey[Hashable | None]("default color column")


@dataclass(frozen=True)
class EdgeStyle:
    label: str
    color: str
    width: float
    dashes: tuple[int, ...] = ()


EDGE_STYLES = {
    "suggested": EdgeStyle("Suggested", "#8E6FD8", 1.3, (2, 4)),
    "added": EdgeStyle("Added", GREEN, 2.0),
    "removed": EdgeStyle("Removed", VERMILION, 2.0, (7, 5)),
    "add": EdgeStyle("To add", GREEN, 3.4),
    "remove": EdgeStyle("To remove", VERMILION, 3.4, (8, 6)),
}


@dataclass(frozen=True)
class Coloring:
    title: str
    class_colors: dict[str, str]  # the legend
    classify: Callable[[Network], np.ndarray]  # returns each node's class, in the order of `Network.nodes`


PLAIN = Coloring("", {"Node": CATEGORY_COLORS[0]}, lambda network: np.full(len(network.ids), "Node", object))


def colour_by(network: Network, column: Hashable | None) -> Coloring:
    """Return the coloring by a node column. Classes are fixed on all of `network`, so all egonets share a legend."""
    if column is None:
        return PLAIN
    return network.get_cached(_COLORING_KEY, lambda: _build_coloring(network.nodes[column], column), column)


def get_default_color_column(network: Network) -> str:
    """Return the cached result of `find_default_color_column` as text, which is empty if there is no such column."""
    column = network.get_cached(_DEFAULT_COLUMN_KEY, lambda: find_default_color_column(network))
    return "" if column is None else str(column)


def find_default_color_column(network: Network) -> Hashable | None:
    """Return the first node column with a few distinct values, preferring text to numbers."""
    nodes = network.nodes
    columns = sorted(list_attribute_columns(network), key=lambda column: pd.api.types.is_numeric_dtype(nodes[column]))
    max_class_count = min(MAX_CATEGORY_COUNT, len(nodes) // 2)
    for column in columns:
        if 2 <= _convert_to_text(nodes[column]).nunique() <= max_class_count:
            return column
    return None


def _build_coloring(values: pd.Series, column: Hashable) -> Coloring:
    if pd.api.types.is_any_real_numeric_dtype(values) and values.nunique() > MAX_CATEGORY_COUNT:
        class_colors, classify_column = _build_quantile_classes(values)
    else:
        class_colors, classify_column = _build_category_classes(values)

    def classify(network: Network) -> np.ndarray:
        current_values = network.nodes[column]
        # Called on every script run. The class names in the cache key determine the result.
        return network.get_cached(
            _CLASSES_KEY,
            lambda: np.where(current_values.isna(), MISSING_LABEL, classify_column(current_values)),
            column,
            *class_colors,
        )

    legend = dict(class_colors)
    legend.setdefault(OTHER_LABEL, GRAY)
    legend.setdefault(MISSING_LABEL, "#DDDDDD")
    return Coloring(str(column), legend, classify)


def _build_quantile_classes(values: pd.Series) -> tuple[dict[str, str], ColumnClassifier]:
    numbers = values.to_numpy(float, na_value=np.nan)
    bin_edges = np.unique(np.quantile(numbers[~np.isnan(numbers)], np.linspace(0, 1, 6), method="nearest"))
    class_names = [f"{_format_number(low)} to {_format_number(high)}" for low, high in pairwise(bin_edges)]
    color_indices = np.linspace(0, len(SEQUENTIAL_COLORS) - 1, len(class_names)).round().astype(int)
    class_colors = {name: SEQUENTIAL_COLORS[index] for name, index in zip(class_names, color_indices, strict=True)}

    def classify_column(column: pd.Series) -> np.ndarray:
        bin_indices = np.searchsorted(bin_edges[1:-1], column.to_numpy(float, na_value=0), "right")
        return np.array(class_names, object)[bin_indices]

    return class_colors, classify_column


def _build_category_classes(values: pd.Series) -> tuple[dict[str, str], ColumnClassifier]:
    frequent_values = sorted(_convert_to_text(values).value_counts().index[: len(CATEGORY_COLORS)])

    def classify_column(column: pd.Series) -> np.ndarray:
        text = _convert_to_text(column)
        return text.where(text.isin(frequent_values), OTHER_LABEL).to_numpy(object)

    return dict(zip(frequent_values, CATEGORY_COLORS, strict=False)), classify_column


def _convert_to_text(values: pd.Series) -> pd.Series:
    if values.dtype == "str":
        return values
    if values.dtype == object:  # may hold lists, which are not hashable
        return values.map(str, na_action="ignore")
    codes, unique_values = pd.factorize(values)
    return pd.Series(pd.array(list(map(str, unique_values.astype(object))), "str").take(codes, allow_fill=True))


def _format_number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.5g}"
