"""Writing .xlsx workbooks with XlsxWriter."""

import io
from typing import Any

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_codec import CellCapabilities
from graphedit_core.formats.schema import CONTROL_CHARACTERS, FlatNetwork, flatten_network
from graphedit_core.formats.tabular.excel_reader import SCHEMA_SHEET_NAME
from graphedit_core.formats.text_columns import format_values
from graphedit_core.network.network import Network

# Excel's limits
_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CELL_LENGTH = 32_767
_MAX_MAGNITUDE_BY_DTYPE_KIND = {"i": 1e15, "f": 1e308}

# Excel decodes _x0041_ as a character, and XlsxWriter writes a string between <r> and </r> as raw XML.
_XLSX_CAPABILITIES = CellCapabilities(
    unsafe_pattern=rf"[{CONTROL_CHARACTERS}\r]|_x[0-9A-Fa-f]{{4}}|^<r>", supports_empty_string=False
)


class _FullPrecisionFloat(float):
    """Overrides XlsxWriter's 16-digit format, because a double needs up to 17 digits."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def describe_workbook_losses(network: Network) -> list[str]:
    return _find_limit_violations(flatten_network(network, _XLSX_CAPABILITIES))


def serialize_workbook(network: Network) -> bytes:
    import xlsxwriter

    flat_network = flatten_network(network, _XLSX_CAPABILITIES)
    if violations := _find_limit_violations(flat_network):
        raise InputError(f"{violations[0]} Choose another format.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        header_format = workbook.add_format({"bold": True})
        for sheet_name, table in (("edges", flat_network.edges), ("nodes", flat_network.nodes)):
            sheet = workbook.add_worksheet(sheet_name)
            sheet.freeze_panes(1, 0)
            for column_index, (name, column) in enumerate(table.items()):
                sheet.write_string(0, column_index, name, header_format)
                sheet.set_column(column_index, column_index, min(max(len(name) + 2, 12), 40))
                _write_column(sheet, column_index, column.dropna())
        schema_sheet = workbook.add_worksheet(SCHEMA_SHEET_NAME)
        schema_sheet.hide()
        schema_json = flat_network.schema_json.replace("_x", "\\u005fx")
        for row_index, offset in enumerate(range(0, len(schema_json), _MAX_CELL_LENGTH)):
            schema_sheet.write_string(row_index, 0, schema_json[offset : offset + _MAX_CELL_LENGTH])
    return buffer.getvalue()


def _find_limit_violations(flat_network: FlatNetwork) -> list[str]:
    violations = []
    for table_name, table in (("nodes", flat_network.nodes), ("edges", flat_network.edges)):
        if len(table) >= _MAX_ROWS or table.shape[1] > _MAX_COLUMNS:
            violations.append(
                f"The {table_name} exceed the sheet limit of {_MAX_ROWS - 1:,} rows and {_MAX_COLUMNS:,} columns."
            )
        for name, column in table.items():
            if len(name) > _MAX_CELL_LENGTH or (column.dtype == "str" and column.str.len().max() > _MAX_CELL_LENGTH):
                violations.append(
                    f"The column {name[:40]!r} exceeds the cell limit of {_MAX_CELL_LENGTH:,} characters."
                )
    return violations


def _write_column(sheet: Any, column_index: int, column: pd.Series) -> None:
    """Write strings, and numbers that Excel would round, as string cells: never as formulas or hyperlinks."""
    dtype_kind = column.dtype.kind
    row_indices = (column.index + 1).tolist()
    for row_index, value, text in zip(row_indices, column.tolist(), format_values(column).tolist(), strict=True):
        if dtype_kind == "b":
            sheet.write_boolean(row_index, column_index, value)
        elif dtype_kind in _MAX_MAGNITUDE_BY_DTYPE_KIND and abs(value) < _MAX_MAGNITUDE_BY_DTYPE_KIND[dtype_kind]:
            sheet.write_number(row_index, column_index, _FullPrecisionFloat(value))
        else:
            sheet.write_string(row_index, column_index, text)
