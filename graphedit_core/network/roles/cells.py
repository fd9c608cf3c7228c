"""The observed cells of a table's columns, as numbers, text or fixed-length vectors."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.network.base import ENDPOINT_COLUMNS, BaseNetwork
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.dtypes import to_floats
from graphedit_core.network.markers import ADDED_COLUMN, IMPUTED_WEIGHT_COLUMN
from graphedit_core.network.node_values import get_imputed_mask, get_marker_name, parse_flags
from graphedit_core.network.weights import get_weight_columns

RESERVED_PREFIX = "graphedit_"
MIN_VALID_FRACTION = 0.8  # of a column's nonblank cells, for the column to be read as numbers or as dates
SAMPLE_SIZE = 1000
# Blank in a column of numbers or dates only: as a category, "NA" can be a country or a continent.
_MISSING_TEXT = ("na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n", "?", "-", "--", ".")
_BOOLEAN_TEXT = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0}
_SEQUENCE_TYPES = (list, tuple, np.ndarray)
_VECTOR_DELIMITERS = r"(?i)point\s*z?|[\[\](),;|]"
_MAX_ROW_NUMBER_SPAN = 1.25  # range of the values over their count; above 1 because rows may have been deleted


@dataclass(frozen=True, kw_only=True)
class Times:
    values: np.ndarray  # (rows,) seconds since the epoch if `is_date`, else the column's numbers; NaN where invalid
    is_date: bool


# Parsed times by column name. Parsing dates is slow, so inference and encoding share the result.
_NODE_TIMES_KEY = CacheKey[dict[str, Times]]("parsed node times")
_EDGE_TIMES_KEY = CacheKey[dict[str, Times]]("parsed edge times")


class Column:
    """A column without its excluded rows. Each conversion is computed once, for the distinct values only."""

    def __init__(
        self, name: str, values: pd.Series, is_excluded: np.ndarray | None, times_cache: dict[str, Times]
    ) -> None:
        if isinstance(values.dtype, pd.SparseDtype):
            values = values.sparse.to_dense()
        if is_excluded is not None and is_excluded.any():
            values = values.mask(is_excluded)
        self.name = name
        self.values = values
        self.times_cache = times_cache  # shared by the columns of one table

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_numeric_dtype(self) -> bool:
        return self.values.dtype.kind in "iufb"

    @property
    def has_temporal_dtype(self) -> bool:
        return self.values.dtype.kind in "Mm" or isinstance(self.values.dtype, pd.PeriodDtype)

    @cached_property
    def _factorized_text(self) -> tuple[np.ndarray, pd.Series]:
        values = self.values
        if values.dtype == object or (values.dtype.kind in "OV" and isinstance(values.dtype, pd.ArrowDtype)):
            values = values.astype(object).map(_format_cell, na_action="ignore")
        text = values.astype("str").str.strip()
        codes, distinct = pd.factorize(text.mask(text == ""))
        return codes, pd.Series(distinct, dtype="str")

    @property
    def codes(self) -> np.ndarray:
        """The index in `distinct_text` of each row's value, or -1 where blank."""
        return self._factorized_text[0]

    @property
    def distinct_text(self) -> pd.Series:
        """The distinct nonblank values as stripped text. The items of a list are joined by bars."""
        return self._factorized_text[1]

    @cached_property
    def counts(self) -> np.ndarray:
        """The row count of each value in `distinct_text`."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.distinct_text))

    @cached_property
    def is_present(self) -> np.ndarray:
        """A mask of `distinct_text` that is false for placeholders such as "N/A"."""
        return ~self.distinct_text.str.lower().isin(_MISSING_TEXT).to_numpy()

    @cached_property
    def sample(self) -> pd.Series:
        """Up to `SAMPLE_SIZE` distinct values without placeholders, selected by hash, not by row order."""
        text = self.distinct_text[self.is_present]
        hashes = pd.util.hash_array(text.to_numpy(object), categorize=False)
        indices = np.arange(len(text))
        if len(text) > SAMPLE_SIZE:
            indices = np.argpartition(hashes, SAMPLE_SIZE)[:SAMPLE_SIZE]
        return text.iloc[indices[np.argsort(hashes[indices])]]

    def expand_to_rows(self, distinct_values: np.ndarray) -> np.ndarray:
        """Return each row's entry in `distinct_values`, which is aligned with `distinct_text`; NaN where blank."""
        blank = np.full((1, *distinct_values.shape[1:]), np.nan)
        return np.concatenate([distinct_values, blank])[self.codes]

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """Floats with NaN where blank or not finite, or None if the column does not hold numbers or booleans."""
        if self.has_numeric_dtype:
            numbers = self.values.to_numpy(float, na_value=np.nan)
        elif self.has_temporal_dtype or self._holds_sequences or self.sample.empty:
            return None
        elif self.sample.str.lower().isin(list(_BOOLEAN_TEXT)).all():
            numbers = self.expand_to_rows(self.distinct_text.str.lower().map(_BOOLEAN_TEXT).to_numpy(float))
        elif np.isnan(to_floats(self.sample)).all():
            return None
        else:
            parsed = to_floats(self.distinct_text)
            if self.counts[~np.isnan(parsed)].sum() < MIN_VALID_FRACTION * self.counts[self.is_present].sum():
                return None
            numbers = self.expand_to_rows(parsed)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @cached_property
    def finite_numbers(self) -> np.ndarray:
        """The entries of `numbers` that are not NaN, sorted. Empty if the column does not hold numbers."""
        if self.numbers is None:
            return np.empty(0)
        return np.sort(self.numbers[~np.isnan(self.numbers)])

    @cached_property
    def distinct_numbers(self) -> np.ndarray:
        return np.unique(self.finite_numbers)

    @property
    def is_integer(self) -> bool:
        return len(self.distinct_numbers) > 0 and bool((self.distinct_numbers % 1 == 0).all())

    @property
    def is_binary(self) -> bool:
        return len(self.distinct_numbers) > 0 and set(self.distinct_numbers[:3]) <= {0, 1}

    @property
    def is_constant(self) -> bool:
        """Whether the column has fewer than two distinct nonblank values."""
        if self.numbers is not None:
            return len(self.distinct_numbers) < 2
        if self.has_temporal_dtype:
            return self.values.nunique() < 2
        if self.vectors is not None:
            known = self.vectors[~np.isnan(self.vectors).any(axis=1)]
            return bool((known == known[:1]).all())
        return len(self.distinct_text) < 2

    @property
    def is_row_number(self) -> bool:
        """Whether the values are unique integers that nearly fill their range."""
        numbers = self.distinct_numbers
        if not self.is_integer or len(numbers) < len(self.finite_numbers):
            return False
        return float(numbers[-1]) - float(numbers[0]) + 1 <= _MAX_ROW_NUMBER_SPAN * len(numbers)

    @cached_property
    def _holds_sequences(self) -> bool:
        if self.values.dtype != object and not isinstance(self.values.dtype, pd.ArrowDtype):
            return False
        known = self.values.dropna()
        return len(known) > 0 and all(isinstance(cell, _SEQUENCE_TYPES) for cell in known)

    @cached_property
    def vectors(self) -> np.ndarray | None:
        """(rows, d) floats with NaN rows where blank, or None unless every cell lists the same d >= 2 numbers."""
        if self.has_numeric_dtype or self.has_temporal_dtype:
            return None
        if self._holds_sequences:
            matrix = _stack_vectors(self.values.dropna().tolist())
            if matrix is None:
                return None
            vectors = np.full((len(self), matrix.shape[1]), np.nan)
            vectors[self.values.notna().to_numpy()] = matrix
            return vectors
        if _parse_vectors(self.sample) is None:
            return None
        matrix = _parse_vectors(self.distinct_text[self.is_present])
        if matrix is None:
            return None
        vectors = np.full((len(self.distinct_text), matrix.shape[1]), np.nan)
        vectors[self.is_present] = matrix
        return self.expand_to_rows(vectors)

    def find_invalid_cells(self, parsed: np.ndarray) -> pd.Series:
        """Return the text of the cells that are not blank or placeholders, but are NaN in `parsed`."""
        if self.has_numeric_dtype or self.has_temporal_dtype:
            return self.values[self.values.notna().to_numpy() & np.isnan(parsed)].astype("str")
        codes = self.codes[(self.codes >= 0) & np.isnan(parsed)]
        return self.distinct_text.iloc[codes[self.is_present[codes]]]


def read_node_columns(network: BaseNetwork) -> dict[str, Column]:
    """Return the columns of the node table by the text of their names, without the imputed values."""
    nodes = network.nodes
    times_cache: dict[str, Times] = network.get_cached(_NODE_TIMES_KEY, dict)
    columns: dict[str, Column] = {}
    for label, values in nodes.items():
        name = _format_name(label, nodes)
        is_imputed = get_imputed_mask(nodes, label) if get_marker_name(label) in nodes else None
        columns[name] = Column(name, values, is_imputed, times_cache)
    return columns


def read_edge_columns(network: BaseNetwork) -> dict[str, Column]:
    """Return the edge attribute columns by the text of their names, without added rows and imputed weights."""
    edges = network.edges
    times_cache: dict[str, Times] = network.get_cached(_EDGE_TIMES_KEY, dict)
    attributes = edges.drop(columns=ENDPOINT_COLUMNS)
    is_added = parse_flags(edges, ADDED_COLUMN)
    is_imputed = parse_flags(edges, IMPUTED_WEIGHT_COLUMN)
    imputed_labels = get_weight_columns(attributes) if is_imputed.any() else []
    columns: dict[str, Column] = {}
    for label, values in attributes.items():
        name = _format_name(label, edges)
        columns[name] = Column(
            name, values, is_added | is_imputed if label in imputed_labels else is_added, times_cache
        )
    return columns


def share_edge_times(network: BaseNetwork, copy: BaseNetwork) -> None:
    """Let `copy`, a new network with the same edge table, use the same parsed times as `network`."""
    copy.get_cached(_EDGE_TIMES_KEY, lambda: network.get_cached(_EDGE_TIMES_KEY, dict))


def _format_name(label: Hashable, table: pd.DataFrame) -> str:
    """Return `label` as text, with its type appended if another column of `table` has that text as its name."""
    if not isinstance(label, str) and str(label) in table:
        return f"{label} ({type(label).__name__})"
    return str(label)


def _format_cell(cell: Any) -> str:
    if isinstance(cell, set | frozenset):
        return "|".join(sorted(map(str, cell)))
    if isinstance(cell, _SEQUENCE_TYPES) and getattr(cell, "ndim", 1) > 0:
        return "|".join(map(str, cell))
    return str(cell)


def _parse_vectors(text: pd.Series) -> np.ndarray | None:
    return _stack_vectors(text.str.replace(_VECTOR_DELIMITERS, " ", regex=True).str.split().tolist())


def _stack_vectors(rows: list[Any]) -> np.ndarray | None:
    try:
        matrix = np.array(rows, dtype=float)
    except (TypeError, ValueError):
        return None
    if matrix.ndim != 2 or matrix.shape[1] < 2:
        return None
    return np.where(np.isfinite(matrix), matrix, np.nan)
