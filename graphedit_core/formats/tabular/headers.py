"""Header detection, and conversion of a `Grid` to a `Table`."""

import re

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import (
    are_paired_names,
    get_numbered_stem,
    is_known_column_name,
    make_unique_names,
    match_endpoint_names,
    split_words,
)
from graphedit_core.formats.options import AmbiguousInput, Diagnostic
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, WHITESPACE_SEPARATOR, Grid, Table
from graphedit_core.formats.tabular.separators import split_sample_line
from graphedit_core.formats.text_columns import MISSING_TOKENS, is_number, is_numeric_column

NO_HEADER = 0


def check_has_two_columns(table: pd.DataFrame) -> None:
    if table.shape[1] < 2:
        raise InputError("The table has only one column. An edge list needs two, for the source and the target.")


def find_endpoint_header(grid: Grid) -> int | None:
    """Return the line that names a source and a target column, unless those names resemble node ids."""
    for line_number, row in grid.get_leading_rows().items():
        if endpoint_indices := match_endpoint_names(row):
            names = [str(row[index]) for index in endpoint_indices]
            endpoints = grid.cells.head(SAMPLE_ROW_COUNT).iloc[:, list(endpoint_indices)].dropna()
            endpoints = endpoints[(endpoints != names).any(axis=1)]  # concatenated files repeat the header
            if not _resemble_node_ids(names, endpoints):
                return line_number
    for line_number, comment in reversed(grid.comments.items()):
        comment_names = _split_comment(comment, grid)
        spans_all_columns = grid.field_counts is not None and len(comment_names) == grid.field_counts.max()
        if spans_all_columns and match_endpoint_names(comment_names):
            return line_number
    return None


def find_table_start(grid: Grid) -> int:
    """Return the first line after any titles and export metadata, which have fewer non-empty cells than the table."""
    cell_counts = grid.cells.head(SAMPLE_ROW_COUNT).notna().sum(axis=1)
    typical_cell_count = int(cell_counts.iloc[len(cell_counts) // 2 :].min())
    min_cell_count = min(max(typical_cell_count - 1, 2), cell_counts.max())
    for line_number, row in grid.get_leading_rows().items():
        cells = [cell for cell in row if cell is not None]
        if cells[0].endswith(":") and not str(grid.cells.iloc[-1, 0]).endswith(":"):  # "Exported:,2024-05-01"
            continue
        is_prose = (
            grid.separator == WHITESPACE_SEPARATOR
            and cell_counts[line_number] > cell_counts.iloc[1:].max()
            and not any(map(_contains_digit, row[:2]))
        )
        has_empty_corner = row[0] is None and all(row[1:])
        if (cell_counts[line_number] >= min_cell_count and not is_prose) or has_empty_corner:
            return line_number
        # A data row of unusual length is not a title.
        words = [cell for cell in cells if not is_number(cell)]
        endpoints = grid.cells.loc[line_number + 1 :].head(SAMPLE_ROW_COUNT).iloc[:, :2]
        if not words or endpoints.isin(words).any(axis=None):
            return line_number
    return int(grid.cells.index[0])


def detect_header(grid: Grid) -> int:
    """Return the header line of an edge table, or `NO_HEADER`. Raise `AmbiguousInput` if both are plausible."""
    check_has_two_columns(grid.cells)
    if (endpoint_header := find_endpoint_header(grid)) is not None:
        return endpoint_header
    if (comment_header := _find_comment_header(grid)) is not None:
        return comment_header
    line_number = find_table_start(grid)
    row = grid.get_leading_rows()[line_number]
    cells = [cell for cell in row if cell is not None]
    endpoint_cells = cells[:2]
    body = grid.cells.loc[line_number + 1 :]
    sample = body.head(SAMPLE_ROW_COUNT)
    numeric_column_mask = [is_numeric_column(column) for _, column in sample.iloc[:, :50].items()]
    cells_above_numbers = {
        index: cell
        for index, (cell, is_numeric) in enumerate(zip(row, numeric_column_mask, strict=False))
        if is_numeric
    }

    if row[-1] is None and _starts_with_header(sample) and not _resemble_node_ids(endpoint_cells, sample.iloc[:, :2]):
        return int(sample.index[0])  # `row` is a title that contains a separator
    if row[0] is None and len(sample) and is_row_number_column(sample.iloc[:, 0]):
        return line_number
    if any(_is_word(cell) for index, cell in cells_above_numbers.items() if index >= 2):
        return line_number
    if row == [str(index) for index in range(len(row))] and len(sample) and not any(numeric_column_mask[:2]):
        return line_number  # pandas' default column labels
    if len(cells) > 2 and _has_numbered_names(cells) and not _resemble_node_ids(cells[1:], sample.iloc[:, :50]):
        return line_number
    if _matches_network_size(cells, body):
        choices = {line_number: "It gives the numbers of nodes and edges", NO_HEADER: "It is an edge"}
        raise AmbiguousInput(f"Line {line_number} could be an edge, or the size of the network.", "header", choices)
    if not any(map(_is_word, row)) or _resemble_node_ids(endpoint_cells, body.iloc[:, :3]):
        return NO_HEADER
    if any(map(_is_word, cells_above_numbers.values())):
        return line_number
    if any(is_number(cell or "") for cell in cells_above_numbers.values()):
        return NO_HEADER
    if sample.isin([cell for cell in row[2:] if cell is not None]).any(axis=None):
        return NO_HEADER
    if len(cells) > 1 and len(split_words(cells[0])) > 2 and are_paired_names(cells[0].lstrip("#"), cells[1]):
        return line_number
    has_capitalized_ids = len(sample) > 2 and all(
        sample[index].dropna().str.match("[A-Z]").all() for index in sample.columns[:2]
    )
    if any(map(is_known_column_name, row)) or (has_capitalized_ids and all(map(str.islower, endpoint_cells))):
        return line_number
    if not len(body):
        return NO_HEADER
    excerpt = ", ".join(repr(cell[:30]) for cell in endpoint_cells)
    choices = {line_number: "It holds the column names", NO_HEADER: "It is an edge"}
    raise AmbiguousInput(f"Line {line_number} ({excerpt}) could be a header or an edge.", "header", choices)


def extract_table(grid: Grid, header_line: int) -> Table:
    """Return the rows below `header_line`, with its cells as the column names."""
    names = _get_header_names(grid, header_line)
    rows = grid.cells.loc[header_line + 1 if header_line else find_table_start(grid) :]
    skipped_count = len(grid.cells) - len(rows)
    if header_line in grid.cells.index:
        skipped_count -= 1
    diagnostics = []
    if skipped_count:
        noun = "lines" if skipped_count > 1 else "line"
        diagnostics.append(Diagnostic(f"Skipped {skipped_count} {noun} of text above the table."))
    if header_line == NO_HEADER:
        rows = rows.dropna(how="all", axis=1)
        names = [None] * rows.shape[1]
    else:
        names = _align_header(names, rows, grid, header_line)
        rows = _drop_repeated_headers(rows, names)
        keep_mask = [name is not None or has_values for name, has_values in zip(names, rows.notna().any(), strict=True)]
        names = [name for name, is_kept in zip(names, keep_mask, strict=True) if is_kept]
        rows = rows.loc[:, keep_mask]
    return Table(grid.name, rows.set_axis(make_unique_names(names), axis=1), header_line, grid, diagnostics)


def is_row_number_column(column: pd.Series) -> bool:
    """Return whether the values are unique integers. Rows may be filtered or sorted, so order is not checked."""
    return column.dtype == "str" and bool(column.str.fullmatch("[0-9]+").all()) and column.is_unique


def _find_comment_header(grid: Grid) -> int | None:
    """Return the last leading comment if it has one name per column, and the first row is not itself a header."""
    if not grid.comments or grid.field_counts is None:
        return None
    line_number, comment = next(reversed(grid.comments.items()))
    names = _split_comment(comment, grid)
    if len(names) != grid.field_counts.max() or not all(map(_is_word, names)):
        return None
    first_row = next(iter(grid.get_leading_rows().values()))
    if any(map(is_known_column_name, first_row)):
        return None
    is_delimited = "\t" in comment or (grid.separator != WHITESPACE_SEPARATOR and f"{grid.separator} " not in comment)
    known_names = [name for name in names if is_known_column_name(name) or len(name) == 1]
    return line_number if is_delimited or len(known_names) > len(names) / 2 else None


def _has_numbered_names(cells: list[str]) -> bool:
    """Return whether the row ends with names such as "Choice 1" and "Choice 2"."""
    stem = get_numbered_stem(cells[-1])
    return len(stem) > 2 and stem == get_numbered_stem(cells[-2]) != get_numbered_stem(cells[0])


def _get_header_names(grid: Grid, header_line: int) -> list[str | None]:
    if header_line == NO_HEADER:
        return []
    if header_line in grid.comments:
        names = _split_comment(grid.comments[header_line], grid)
        return [names[index] if index < len(names) else None for index in grid.cells.columns]
    if header_line not in grid.cells.index:
        raise InputError(f"Line {header_line} is empty, so it cannot be the header.")
    return grid.cells.loc[header_line].to_numpy(object, na_value=None).tolist()


def _align_header(names: list[str | None], rows: pd.DataFrame, grid: Grid, header_line: int) -> list[str | None]:
    """Shift a header from R's write.table, which omits the row-name column. Reject other rows with extra fields."""
    if grid.field_counts is None or header_line not in grid.field_counts.index or not len(rows):
        return names
    header_field_count = grid.field_counts[header_line]
    has_one_extra_field = (grid.field_counts[rows.index] == header_field_count + 1).all()
    if has_one_extra_field and names[-1] is None and _is_row_name_column(rows.iloc[:, 0]):
        return [None, *names[:-1]]
    overflow_mask = rows.loc[:, header_field_count:].notna().any(axis=1)
    has_unnamed_value_column = (
        header_field_count <= 2 and grid.separator != WHITESPACE_SEPARATOR and overflow_mask.all()
    )
    if overflow_mask.any() and not has_unnamed_value_column:
        line_number = overflow_mask.idxmax()
        raise InputError(
            f"Line {line_number} has {grid.field_counts[line_number]} fields and the header has {header_field_count}. "
            "Put quotes around a value that contains the separator."
        )
    return names


def _drop_repeated_headers(rows: pd.DataFrame, names: list[str | None]) -> pd.DataFrame:
    named_indices = [index for index, name in enumerate(names) if name is not None][:3]
    if len(named_indices) < 2:
        return rows
    return rows[~np.logical_and.reduce([rows.iloc[:, index] == names[index] for index in named_indices])]


def _resemble_node_ids(cells: list[str], body: pd.DataFrame) -> bool:
    """Return whether a cell recurs in `body`, or all share a template with it, as "Team A" does with "Team 27"."""
    if any(column.isin(cells).any() for _, column in body.items()):
        return True
    body_templates = {
        _get_id_template(value) for _, column in body.head(SAMPLE_ROW_COUNT).items() for value in column.dropna()
    }
    return all(
        template in body_templates and re.search("0|@|://", template) for template in map(_get_id_template, cells)
    )


def _get_id_template(text: str) -> str:
    """Reduce an email address to "@" and a URL to "://", and replace numbers and letter suffixes with "0"."""
    for marker in ("@", "://"):
        if marker in text:
            return marker
    return re.sub(r"[0-9]+|(?<=[a-z _])[A-Z]$|(?<=[ _])[a-z]$", "0", text)


def _starts_with_header(rows: pd.DataFrame) -> bool:
    return len(rows) > 1 and is_known_column_name(rows.iloc[0, -1]) and is_numeric_column(rows.iloc[1:, -1])


def _matches_network_size(cells: list[str], body: pd.DataFrame) -> bool:
    """Return whether `cells` is the node count (once or twice) followed by the edge count of `body`."""
    if len(body) < 4 or cells[-1] != str(len(body)) or len(cells) not in (2, 3):
        return False
    node_count = pd.concat([body.iloc[:, 0], body.iloc[:, 1]]).nunique()
    return set(cells[:-1]) == {str(node_count)}


def _is_word(cell: str | None) -> bool:
    return cell is not None and not is_number(cell) and cell.lower() not in MISSING_TOKENS


def _contains_digit(text: str | None) -> bool:
    return any(map(str.isdigit, text or ""))


def _is_row_name_column(column: pd.Series) -> bool:
    return is_row_number_column(column) and column.astype(float).is_monotonic_increasing


def _split_comment(comment: str, grid: Grid) -> list[str]:
    return split_sample_line(comment.lstrip("#% \t"), grid.separator)
