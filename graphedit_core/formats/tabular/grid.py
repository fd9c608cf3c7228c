"""The two stages of a parsed table: a `Grid` of raw cells, and a `Table` with named columns."""

import re
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphedit_core.errors import InputError
from graphedit_core.formats.options import Diagnostic
from graphedit_core.formats.text_columns import make_string_series

WHITESPACE_SEPARATOR = " "  # any run of spaces and tabs
SAMPLE_ROW_COUNT = 2_000  # rows inspected to classify a column
_HEADER_SEARCH_ROW_COUNT = 30
_HEADER_RULE_PATTERN = re.compile(r"[:+]?-{3}[-:+]*")  # below the header in Markdown and database console output


@dataclass(frozen=True)
class Grid:
    """String cells of a text file or sheet, before header detection."""

    name: str
    cells: pd.DataFrame  # indexed by line number; empty cells are null
    field_counts: pd.Series | None = None  # per line; None for a sheet
    comments: dict[int, str] = field(default_factory=dict)  # leading comments by line number
    separator: str = ""
    directed: bool = False  # declared outside the table, in a schema

    @property
    def comment_text(self) -> str:
        return "\n".join(self.comments.values())

    def normalize_cells(self) -> "Grid":
        """Trim and NFC-normalize the cells, and drop empty rows, empty columns and header rules."""
        columns = {}
        for index, column in self.cells.items():
            strings = pc.utf8_trim(pc.utf8_trim_whitespace(pa.array(column)), "\0\ufeff\u200b")
            if not pc.all(pc.string_is_ascii(strings), min_count=0).as_py():
                strings = pa.array(make_string_series(strings).str.normalize("NFC"))
            columns[index] = make_string_series(pc.if_else(pc.equal(strings, ""), None, strings), self.cells.index)
        cells = pd.DataFrame(columns, index=self.cells.index).dropna(how="all")
        rule_lines = [
            line_number
            for line_number, row in cells.iloc[:3, :9].iterrows()
            if row.count() and all(map(_HEADER_RULE_PATTERN.fullmatch, row.dropna()))
        ]
        return replace(self, cells=cells.drop(index=rule_lines).dropna(how="all", axis=1))

    def get_leading_rows(self) -> dict[int, list[str | None]]:
        """Return the rows that may contain the header, by line number."""
        leading_cells = self.cells.head(_HEADER_SEARCH_ROW_COUNT)
        return dict(zip(leading_cells.index, leading_cells.to_numpy(object, na_value=None).tolist(), strict=True))

    def check_not_empty(self) -> None:
        if not len(self.cells):
            raise InputError("The table has no rows of data.")


@dataclass(frozen=True)
class Table:
    """Data rows with named columns."""

    name: str
    rows: pd.DataFrame  # indexed by line number
    header_line: int = 0  # 0 for no header
    grid: Grid | None = None  # None if the file has its own column names and dtypes
    diagnostics: list[Diagnostic] = field(default_factory=list)


def stack_cells(cells: pd.DataFrame) -> pd.Series:
    """Return the non-empty cells in row-major order, indexed by line number."""
    row_count, column_count = cells.shape
    chunks = [pa.chunked_array(pa.array(column)).cast(pa.large_string()).chunks for _, column in cells.items()]
    column_major = pa.chunked_array(list(chain.from_iterable(chunks)), pa.large_string())
    present_mask = column_major.is_valid().to_numpy().reshape(column_count, row_count)
    row_indices, column_indices = np.nonzero(present_mask.T)
    return make_string_series(column_major.take(column_indices * row_count + row_indices), cells.index[row_indices])
