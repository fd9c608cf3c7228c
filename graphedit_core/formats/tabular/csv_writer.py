"""CSV output with formulas escaped.

Fields are also quoted where `parse_grid` would take them for padding, a comment or another separator. The csv
module and pandas cannot quote selected fields.
"""

import codecs

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphedit_core.formats.column_codec import CellCapabilities, encode_column
from graphedit_core.formats.text_columns import (
    WHITESPACE_CLASS,
    escape_formulas,
    format_values,
    join_lines,
    make_string_series,
)

_NEEDS_QUOTES_PATTERN = rf'[",;|\t\r\n]|^[{WHITESPACE_CLASS}#%]|[{WHITESPACE_CLASS}]$|^```'


def serialize_flat_table(table: pd.DataFrame) -> bytes:
    """Serialize boolean, numeric and string columns as UTF-8 CSV, with a BOM for Excel unless it is all ASCII."""
    columns = []
    for name, column in table.items():
        fields = pd.concat([_format_fields(make_string_series([str(name)])), _format_fields(column)])
        columns.append(pa.array(fields.fillna(""), pa.large_string()))
    data = join_lines(pc.binary_join_element_wise(*columns, pa.scalar(",", pa.large_string()))) + b"\n"
    return data if data.isascii() else codecs.BOM_UTF8 + data


def serialize_table_to_csv(table: pd.DataFrame) -> bytes:
    """Serialize a table with any dtypes as CSV that is safe to open in a spreadsheet."""
    columns = [encode_column(column, CellCapabilities())[0].array for _, column in table.items()]
    if not columns:
        return b""
    return serialize_flat_table(pd.DataFrame(dict(enumerate(columns))).set_axis(table.columns, axis=1))


def _format_fields(column: pd.Series) -> pd.Series:
    if column.dtype != "str":
        return format_values(column)
    fields = escape_formulas(column)
    quote_mask = fields.str.contains(_NEEDS_QUOTES_PATTERN)
    if not quote_mask.any():
        return fields
    return fields.mask(quote_mask, '"' + fields.str.replace('"', '""') + '"')
