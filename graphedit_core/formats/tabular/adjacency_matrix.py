"""Detection and parsing of adjacency matrices, with or without labels."""

from typing import NamedTuple, NoReturn

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import (
    TOTAL_LABEL_PATTERN,
    make_unique_names,
    match_endpoint_names,
    normalize_name,
)
from graphedit_core.formats.options import (
    ATTRIBUTED_MATRIX_LAYOUT,
    EDGE_LIST_LAYOUT,
    MATRIX_LAYOUT,
    Diagnostic,
    ReadOptions,
    make_layout_question,
)
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.decimal_marks import make_dtype_inferrer
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, Grid, stack_cells
from graphedit_core.formats.tabular.headers import NO_HEADER, find_table_start
from graphedit_core.formats.text_columns import (
    NUMBER_PATTERN,
    is_numeric_column,
    make_sequential_ids,
    make_string_series,
    mask_missing_tokens,
)
from graphedit_core.network.attribute_tables import RESERVED_NODE_COLUMNS, rename_reserved_columns

_NUMBER_BY_SYMBOL = {"true": "1", "false": "0", "x": "1", ".": "0"}


class _LabeledMatrix(NamedTuple):
    row_labels: pd.Series
    column_labels: pd.Series
    body: pd.DataFrame
    is_certain: bool  # the labels alone identify it as a matrix


def parse_adjacency_matrix(grid: Grid, options: ReadOptions) -> ParsedNetwork | None:
    """Return None if `grid` is not an adjacency matrix."""
    is_forced = options.layout in (MATRIX_LAYOUT, ATTRIBUTED_MATRIX_LAYOUT)
    if not is_forced and (options.layout or options.source or options.target):
        return None
    cells = grid.cells.loc[options.header or find_table_start(grid) :].dropna(how="all", axis=1)
    matrix = None
    attributes = None
    if min(cells.shape) > 1:
        cells, attributes = _split_node_attributes(_move_labels_left(_drop_totals(cells)), options)
        matrix = _split_labels(cells, grid, options)
    if matrix is None:
        if is_forced:
            raise InputError(f"A table of {len(cells)} rows and {cells.shape[1]} columns is not an adjacency matrix.")
        return None

    is_matrix = matrix.is_certain or is_forced
    strings = _flatten_cells(matrix.body)
    non_numeric = strings.dropna()[lambda values: ~values.str.fullmatch(NUMBER_PATTERN)]
    if len(non_numeric):
        if is_forced or (matrix.is_certain and len(non_numeric) <= strings.count() / 2):
            raise InputError(f"Line {non_numeric.index[0]}: the matrix entry {non_numeric.iloc[0]!r} is not a number.")
        return None
    weights = make_dtype_inferrer(grid, options)(strings.rename("weight"))
    if weights.dtype.kind not in "if" and weights.notna().any():
        if is_matrix:
            raise InputError("The matrix contains values that are not numbers.")
        return None
    if is_matrix and attributes is None and grid.field_counts is not None and len(matrix.body) > 2:
        field_counts = grid.field_counts[matrix.body.index]
        if field_counts.iloc[-1] < field_counts.iloc[:-1].min() == field_counts.iloc[:-1].max():
            raise InputError(f"Line {matrix.body.index[-1]}: the last row of the matrix is truncated.")
    values = weights.astype(float).to_numpy().reshape(matrix.body.shape[::-1]).T
    if not (is_matrix or _has_adjacency_structure(values)):
        return None
    column_labels = matrix.column_labels
    if set(matrix.row_labels) == set(column_labels):
        values = values[:, pd.Index(column_labels).get_indexer(matrix.row_labels)]
        column_labels = matrix.row_labels
    is_integer = weights.dtype.kind == "i"
    parsed = convert_dense_matrix(values, matrix.row_labels, column_labels, options.directed, is_integer=is_integer)
    unmatched_labels = matrix.row_labels[~matrix.row_labels.isin(column_labels)]
    if 0 < len(unmatched_labels) < len(matrix.row_labels):
        message = f"The row {unmatched_labels.iloc[0]!r} has no column with the same label, although other rows do."
        parsed.diagnostics.append(Diagnostic(message))
    if attributes is not None:
        parsed.nodes = attributes.assign(**{ID_COLUMN: matrix.row_labels.array})
        message = f"These columns beside the matrix are node attributes: {', '.join(map(repr, attributes.columns))}."
        parsed.diagnostics.append(Diagnostic(message, is_warning=False))
    return parsed


def convert_dense_matrix(
    values: np.ndarray, row_labels: pd.Series, column_labels: pd.Series, directed: bool | None, *, is_integer: bool
) -> ParsedNetwork:
    """Convert nonzero, non-NaN entries to edges. By default, a symmetric or triangular matrix is undirected."""
    diagnostics = []
    matrix = np.nan_to_num(values, posinf=np.inf, neginf=-np.inf)
    is_square = row_labels.tolist() == column_labels.tolist()
    is_symmetric = is_square and np.array_equal(matrix, matrix.T)
    if is_symmetric and not directed:
        matrix = np.triu(matrix)
    elif directed is None:
        upper_indices = np.triu_indices(len(values), 1)
        is_triangular = is_square and (np.isnan(values[upper_indices]).all() or np.isnan(values.T[upper_indices]).all())
        directed = not is_triangular and bool(set(row_labels) & set(column_labels))
        if directed:
            message = "The matrix is not symmetric, so edges run from each row to its columns."
            diagnostics.append(Diagnostic(message, is_warning=False))
    row_indices, column_indices = np.nonzero(matrix)
    edges = pd.DataFrame(
        {
            "source": row_labels.array.take(row_indices),
            "target": column_labels.array.take(column_indices),
            "weight": matrix[row_indices, column_indices].astype(np.int64 if is_integer else float),
        }
    )
    nodes = pd.DataFrame({ID_COLUMN: pd.concat([row_labels, column_labels]).unique()})
    return ParsedNetwork(nodes, edges, bool(directed), diagnostics=diagnostics)


def _drop_totals(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop the trailing row and column of sums of a pivot table."""
    if TOTAL_LABEL_PATTERN.fullmatch(str(cells.iloc[-1, 0])) and _ends_with_sums(cells):
        cells = cells.iloc[:-1]
    has_total_column = TOTAL_LABEL_PATTERN.fullmatch(str(cells.iloc[0, -1]))
    if has_total_column and len(cells) < SAMPLE_ROW_COUNT and _ends_with_sums(cells.T):
        cells = cells.iloc[:, :-1]
    return cells


def _ends_with_sums(cells: pd.DataFrame) -> bool:
    numbers = cells.iloc[1:, 1:].apply(pd.to_numeric, errors="coerce").astype(float).fillna(0).to_numpy()
    return len(numbers) > 2 and np.allclose(numbers[:-1].sum(axis=0), numbers[-1])


def _split_node_attributes(cells: pd.DataFrame, options: ReadOptions) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """If every row label also labels a column, return the square matrix and the remaining columns separately."""
    if options.layout == MATRIX_LAYOUT or not 2 < len(cells) < cells.shape[1]:
        return cells, None
    header = make_string_series(cells.iloc[0].to_numpy(object, na_value=None))
    row_labels = cells.iloc[1:, 0]
    matrix_mask = header.isin(row_labels).to_numpy(copy=True)
    matrix_mask[0] = False
    has_column_labels = _are_valid_labels(header.iloc[1:]) and not _are_all_numbers(header)
    if not (has_column_labels and _are_valid_labels(row_labels) and matrix_mask.sum() == len(row_labels)):
        return cells, None
    attribute_indices = np.flatnonzero(~matrix_mask)[1:]
    attributes = cells.iloc[1:, attribute_indices].set_axis(make_unique_names(list(header[attribute_indices])), axis=1)
    may_be_nodes = not matrix_mask[-1] and is_numeric_column(stack_cells(attributes))
    if may_be_nodes and options.layout is None:
        question = f"The matrix has no row for {attributes.columns[0]!r}, which could be a node or an attribute."
        raise make_layout_question(question, ATTRIBUTED_MATRIX_LAYOUT, MATRIX_LAYOUT, EDGE_LIST_LAYOUT)
    matrix_mask[0] = True
    return cells.loc[:, matrix_mask], rename_reserved_columns(attributes, RESERVED_NODE_COLUMNS)


def _move_labels_left(cells: pd.DataFrame) -> pd.DataFrame:
    """If the row labels are in the last column, make it the first."""
    has_labels_on_right = len(cells) == cells.shape[1] > 2 and set(cells.iloc[0, :-1]) == set(cells.iloc[1:, -1])
    if has_labels_on_right and pd.isna(cells.iloc[0, -1]):
        return cells.iloc[:, np.roll(range(len(cells)), 1)]
    return cells


def _split_labels(cells: pd.DataFrame, grid: Grid, options: ReadOptions) -> _LabeledMatrix | None:
    """Try labels on both axes, on the columns only, on the rows only, and on neither."""
    is_forced = options.layout == MATRIX_LAYOUT
    row_count, column_count = cells.shape
    first_row = make_string_series(cells.iloc[0].to_numpy(object, na_value=None))
    first_column = cells.iloc[:, 0].reset_index(drop=True)
    if options.header != NO_HEADER:
        if matrix := _split_both_axes(cells, first_row, first_column, grid, is_forced=is_forced):
            return matrix
        if row_count == column_count + 1 and _are_valid_labels(first_row):
            is_sequential = any(
                first_row.tolist() == make_sequential_ids(column_count, start).tolist() for start in (0, 1)
            )
            is_label_row = is_sequential or not _are_all_numbers(first_row)
            if is_forced or (column_count > 2 and is_label_row and match_endpoint_names(first_row.tolist()) is None):
                return _LabeledMatrix(first_row, first_row, cells.iloc[1:], is_certain=False)
    fits_row_labels = column_count == row_count + 1 and (is_forced or row_count > 2)
    if fits_row_labels and _are_valid_labels(first_column) and not _are_all_numbers(first_column):
        return _LabeledMatrix(first_column, first_column, cells.iloc[:, 1:], is_certain=False)
    if row_count == column_count and (is_forced or (row_count > 2 and not grid.comments) or row_count > 4):
        ids = make_sequential_ids(row_count, 0)
        return _LabeledMatrix(ids, ids, cells, is_certain=False)
    if column_count > 3 and not is_forced:
        endpoints = _flatten_cells(cells.iloc[:SAMPLE_ROW_COUNT, :2])
        if len(endpoints) > 2 and endpoints.isin(["0", "1"]).all():
            _raise_ambiguous_layout(
                f"These {row_count} rows of {column_count} numbers look like a non-square or truncated matrix."
            )
    return None


def _split_both_axes(
    cells: pd.DataFrame, first_row: pd.Series, first_column: pd.Series, grid: Grid, *, is_forced: bool
) -> _LabeledMatrix | None:
    row_count, column_count = cells.shape
    omits_corner = grid.field_counts is not None and grid.field_counts[cells.index[0]] == column_count - 1
    has_empty_corner = omits_corner or pd.isna(first_row[0])
    column_labels = first_row.iloc[:-1] if omits_corner else first_row.iloc[1:]
    row_labels = first_column.iloc[1:]
    if not (_are_valid_labels(column_labels) and _are_valid_labels(row_labels)):
        return None
    matrix = _LabeledMatrix(row_labels, column_labels, cells.iloc[1:, 1:], is_certain=True)
    # In a symmetric matrix without labels, the first row also equals the first column.
    may_be_unlabeled = not has_empty_corner and _are_all_numbers(first_row) and _are_all_numbers(first_column)
    if row_count == column_count and (has_empty_corner or row_count > 2) and not may_be_unlabeled:
        if set(column_labels) == set(row_labels):
            return matrix
        if all(map(_is_r_column_name, column_labels, row_labels)):
            return matrix._replace(column_labels=row_labels)
    if is_forced and (has_empty_corner or row_count != column_count + 1) and not _are_all_numbers(first_row):
        return matrix
    if match_endpoint_names(first_row.tolist()) is None and _is_biadjacency(matrix, has_empty_corner=has_empty_corner):
        return matrix
    return None


def _is_r_column_name(column_label: str, row_label: str) -> bool:
    """Return whether R derives `column_label` from `row_label`, as "Old.Mill" from "Old Mill" or "X7" from "7"."""
    name = normalize_name(row_label)
    return normalize_name(column_label) in (name, f"x{name}", f"v{name}")


def _is_biadjacency(matrix: _LabeledMatrix, *, has_empty_corner: bool) -> bool:
    """Return whether the rows and columns are different node sets."""
    row_labels = matrix.row_labels
    column_labels = matrix.column_labels
    values = _flatten_cells(matrix.body.head(199)).dropna()
    if not len(values) or not _are_all_numbers(values) or (_are_all_numbers(column_labels) and not has_empty_corner):
        return False
    row_count = len(row_labels)
    if len(column_labels) > max(row_count, 2) and row_labels.tolist() == column_labels.tolist()[:row_count]:
        _raise_ambiguous_layout(
            f"The table looks like a truncated matrix: it has no row for {column_labels.iloc[row_count]!r}."
        )
    if not _are_all_numbers(row_labels) and (has_empty_corner or row_labels.isin(column_labels).sum() > 1):
        return True
    if len(column_labels) > 2 and values.isin(["0", "1"]).all():
        _raise_ambiguous_layout("The table could be a two-mode matrix, or have one row per node or edge.")
    return False


def _has_adjacency_structure(values: np.ndarray) -> bool:
    """Distinguish an unlabeled matrix from an edge list that happens to be square, such as three weighted edges."""
    matrix = np.nan_to_num(values)
    is_large = len(values) > 4
    is_binary = np.isin(matrix, (0, 1)).all()
    is_sparse = is_large and (matrix == 0).mean() > 0.3
    if not np.isnan(values).any() and (is_binary or is_sparse):
        return True
    is_symmetric = np.array_equal(matrix, matrix.T)
    has_zero_diagonal = not matrix.diagonal().any()
    evidence_count = [is_symmetric, has_zero_diagonal, is_large].count(True)
    if evidence_count == 1:
        _raise_ambiguous_layout("This square table of numbers could be an adjacency matrix or an edge list.")
    return evidence_count > 1


def _raise_ambiguous_layout(question: str) -> NoReturn:
    raise make_layout_question(question, MATRIX_LAYOUT, EDGE_LIST_LAYOUT)


def _are_valid_labels(labels: pd.Series) -> bool:
    return not labels.hasnans and labels.is_unique


def _are_all_numbers(strings: pd.Series) -> bool:
    return bool(strings.str.fullmatch(NUMBER_PATTERN).all())


def _flatten_cells(cells: pd.DataFrame) -> pd.Series:
    """Return the cells in column-major order, indexed by line number."""
    strings = pd.concat([column for _, column in cells.items()])
    return mask_missing_tokens(strings.str.lower().replace(_NUMBER_BY_SYMBOL))
