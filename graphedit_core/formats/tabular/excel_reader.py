"""Reading Excel and OpenDocument workbooks with calamine."""

import datetime as dt
import io
from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import ID_COLUMN_NAMES, match_endpoint_names, normalize_name
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.tabular.binary_workbook_limits import PASSWORD_MESSAGE, check_xls_size
from graphedit_core.formats.tabular.grid import Grid
from graphedit_core.formats.tabular.workbook_limits import check_workbook_size
from graphedit_core.formats.text_columns import make_string_series

SCHEMA_SHEET_NAME = "schema"
_MAX_SPLIT_CANDIDATES = 10  # per axis


def read_sheets(data: bytes, limits: ReadLimits) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

    if data.startswith(b"PK"):
        check_workbook_size(data, limits)
    else:
        check_xls_size(data, limits)
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        return [_build_grid(sheet.name, _read_rows(workbook, sheet.name), limits) for sheet in worksheets]
    except PasswordError:
        raise InputError(PASSWORD_MESSAGE) from None
    except CalamineError as error:
        raise InputError(f"The workbook is damaged: {error}.") from None


def split_sheet(grid: Grid) -> list[Grid]:
    """Split a normalized sheet that has an edge table and a node table, side by side or stacked."""
    for split in _generate_splits(grid.cells):
        blocks = [replace(grid, cells=cells.dropna(how="all").dropna(how="all", axis=1)) for cells in split]
        table_types = [_classify_block(block) for block in blocks]
        if set(table_types) == {"edges", "nodes"}:
            return [
                replace(block, name=f"{grid.name} ({table_type})")
                for block, table_type in zip(blocks, table_types, strict=True)
            ]
    return [grid]


def _build_grid(sheet_name: str, rows: list[list[Any]], limits: ReadLimits) -> Grid:
    """Convert the rows and columns that have a value. A stray cell can add a million empty ones."""
    rows_by_line = {line_number: row for line_number, row in enumerate(rows, 1) if row.count("") < len(row)}
    line_index = pd.Index(list(rows_by_line), dtype=int)
    all_columns = enumerate(zip(*rows_by_line.values(), strict=True))
    columns = {index: column for index, column in all_columns if column.count("") < len(column)}
    limits.check_table_shape(len(line_index), len(columns))
    cells = {
        index: make_string_series(list(map(_format_cell, column)), line_index) for index, column in columns.items()
    }
    return Grid(sheet_name, pd.DataFrame(cells, index=line_index))


def _read_rows(workbook: Any, sheet_name: str) -> list[list[Any]]:
    """Return the rows, with the value of a vertically merged cell repeated in each row that it spans."""
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(sheet_name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return workbook.get_sheet_by_name(sheet_name, load_merged_cells=False).to_python(skip_empty_area=False)
    rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        return rows
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _format_cell(cell: Any) -> str | None:
    if isinstance(cell, str):
        return cell or None
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63:
        return str(int(Decimal(repr(cell))))  # the digits that Excel displays
    return cell.isoformat() if isinstance(cell, dt.date | dt.time) else str(cell)


def _generate_splits(cells: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Yield the two sides of each dropped empty column, then of each dropped empty row."""
    for index in (cells.columns.diff() > 1).nonzero()[0][:_MAX_SPLIT_CANDIDATES]:
        yield cells.iloc[:, :index], cells.iloc[:, index:]
    for index in (cells.index.diff() > 1).nonzero()[0][:_MAX_SPLIT_CANDIDATES]:
        yield cells.iloc[:index], cells.iloc[index:]


def _classify_block(grid: Grid) -> str | None:
    """Return "edges" or "nodes" if one of the first three rows is such a header with data below it."""
    for line_number, row in list(grid.get_leading_rows().items())[:3]:
        if line_number == grid.cells.index[-1]:
            break
        if match_endpoint_names(row):
            return "edges"
        if normalize_name(row[0]) in ID_COLUMN_NAMES and (len(row) == 1 or row[1] is not None):
            return "nodes"
    return None
