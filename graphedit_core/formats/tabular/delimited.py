"""Parsing delimited text into a `Grid`.

pyarrow parses regular input. `tokenize_rows` handles the rest: pyarrow rejects rows of unequal length, keeps quotes
that follow a space, and merges the lines after an unclosed quote into one field, as the csv module also does.
"""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import match_endpoint_names, normalize_name
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.tabular.grid import WHITESPACE_SEPARATOR, Grid
from graphedit_core.formats.tabular.separators import QUOTED_FIELD_PATTERN, detect_separator, split_sample_line
from graphedit_core.formats.text_columns import is_number, join_lines, make_string_series, unescape_formulas

_SAMPLE_LINE_COUNT = 200
_SAMPLE_LINE_LENGTH = 20_000
_COMMENT_PREFIX_PATTERN = r"[#%](?:[\s#%]|$)"  # does not match a hashtag
# Empty, a possible comment, or the direction line of Network Workbench.
_PREAMBLE_LINE_PATTERN = re.compile(r"\s*$|[#%]|(?:un)?directed\s*$", re.IGNORECASE)
_EXCEL_SEPARATOR_HINT_PATTERN = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


def parse_grid(name: str, text: str, separator: str | None, limits: ReadLimits) -> Grid:
    """Split `text` into cells. A `separator` of None is detected."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").flatten()
    sample_lines = pc.utf8_slice_codeunits(lines[:_SAMPLE_LINE_COUNT], 0, _SAMPLE_LINE_LENGTH).to_pylist()
    if hint_match := _EXCEL_SEPARATOR_HINT_PATTERN.fullmatch(sample_lines[0]):
        separator = separator or hint_match[1]
        sample_lines[0] = ""
    preamble_length = next(
        (index for index, line in enumerate(sample_lines) if not _PREAMBLE_LINE_PATTERN.match(line)), len(sample_lines)
    )
    body_lines = list(filter(_is_content_line, sample_lines[preamble_length:]))
    separator = separator or detect_separator(body_lines or list(filter(_is_content_line, sample_lines)))
    start_index = next(
        (index for index in range(preamble_length) if _is_data_row(sample_lines[index], body_lines, separator)),
        preamble_length,
    )
    comments = {index + 1: line for index, line in enumerate(sample_lines[:start_index]) if line.strip()}

    skip_pattern = rf"^\s*$|^{_build_comment_pattern(separator)}"
    skip_mask = pc.match_substring_regex(lines, skip_pattern).to_numpy(zero_copy_only=False)
    skip_mask[:start_index] = True
    line_numbers = np.flatnonzero(~skip_mask) + 1
    data_lines = lines.filter(pa.array(~skip_mask))
    if '"' not in text:
        rows = _split_unquoted_lines(data_lines, separator, has_inline_comments="# " in text)
        columns, field_counts = _transpose_rows(rows, limits)
    elif columns := _parse_regular_csv(data_lines, separator, limits):
        field_counts = np.full(len(data_lines), len(columns))
    else:
        body_text = text.split("\n", start_index)[-1] if start_index < len(lines) else ""
        rows_by_line = tokenize_rows(body_text, separator, start_index + 1)
        line_numbers = np.array(list(rows_by_line))
        rows = pa.array(list(rows_by_line.values()), pa.list_(pa.large_string()))
        columns, field_counts = _transpose_rows(rows, limits)
    line_index = pd.Index(line_numbers, dtype=int)
    string_columns = [make_string_series(unescape_formulas(column), line_index) for column in columns]
    cells = pd.DataFrame(dict(enumerate(string_columns)), index=line_index)
    return Grid(name, cells, pd.Series(field_counts, index=line_index), comments, separator)


def _is_content_line(line: str) -> bool:
    return bool(line.strip()) and not re.match(_COMMENT_PREFIX_PATTERN, line)


def _build_comment_pattern(separator: str) -> str:
    """Match a comment between data rows. A line with a separator, such as `# 1 fan,ana`, is data."""
    content_pattern = ".*" if separator == WHITESPACE_SEPARATOR else f"[^{re.escape(separator)}\n]*"
    return f"{_COMMENT_PREFIX_PATTERN}{content_pattern}$"


def _is_data_row(line: str, body_lines: list[str], separator: str) -> bool:
    """Return whether a leading line that starts with # or % is a data row rather than a comment."""
    if not _is_content_line(line):
        return False
    cells = split_sample_line(line, separator)
    if not body_lines:
        return len(cells) > 1
    body_cells = split_sample_line(body_lines[-1], separator)
    if len(cells) != len(body_cells) or line[0] != "#" or match_endpoint_names(cells):
        return False
    if not is_number(body_cells[0]):
        return True
    if cells[0].endswith((":", "=")) or normalize_name(cells[0]) in ("nodes", "vertices", "edges", "version"):
        return False
    # Above numeric ids, a hashtag is data if its row has the types of the rows below, or shares a value with them.
    numeric_mask = list(map(is_number, cells[1:]))
    if any(numeric_mask) and numeric_mask == list(map(is_number, body_cells[1:])):
        return True
    body_values = {cell for body_line in body_lines for cell in split_sample_line(body_line, separator)}
    return all(cell.startswith("#") for cell in cells) or not body_values.isdisjoint(filter(None, cells))


def _split_unquoted_lines(lines: pa.Array, separator: str, *, has_inline_comments: bool) -> pa.ListArray:
    if separator != WHITESPACE_SEPARATOR:
        return pc.split_pattern(lines, separator)
    if has_inline_comments:
        lines = pc.replace_substring_regex(lines, r"\s# .*", "")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))


def _transpose_rows(rows: pa.ListArray, limits: ReadLimits) -> tuple[list[pa.Array], np.ndarray]:
    """Return the null-padded columns and the field count of each row."""
    offsets = rows.offsets.to_numpy()
    field_counts = np.diff(offsets)
    column_count = int(field_counts.max(initial=0))
    limits.check_table_shape(len(field_counts), column_count)
    columns = [
        rows.values.take(pa.array(offsets[:-1] + index, mask=field_counts <= index)) for index in range(column_count)
    ]
    return columns, field_counts


def _parse_regular_csv(lines: pa.Array, separator: str, limits: ReadLimits) -> list[pa.Array]:
    """Return the columns, or [] unless all lines have equal field counts and quotes only around whole fields."""
    if separator == WHITESPACE_SEPARATOR or not separator.isascii():
        return []
    separator_pattern = re.escape(separator)
    field_pattern = f'(?:{QUOTED_FIELD_PATTERN}|[^"{separator_pattern}]*)'
    line_pattern = f"^{field_pattern}(?:{separator_pattern}{field_pattern})*$"
    if not pc.all(pc.match_substring_regex(lines, line_pattern)).as_py():
        return []
    column_count = re.sub(QUOTED_FIELD_PATTERN, "", lines[0].as_py()).count(separator) + 1
    limits.check_table_shape(len(lines), column_count)
    column_names = [str(index) for index in range(column_count)]
    try:
        table = csv.read_csv(
            pa.BufferReader(join_lines(lines)),
            csv.ReadOptions(column_names=column_names),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(column_names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return []
    return [column.combine_chunks() for column in table.columns]


def _compile_field_pattern(separator: str) -> re.Pattern[str]:
    """Match one field and its terminator. Groups: quoted value, newline, unquoted value, newline."""
    if separator == WHITESPACE_SEPARATOR:
        terminator = r"(?:[ \t]*(\n)|[ \t]+)"
        return re.compile(rf"[ \t]*({QUOTED_FIELD_PATTERN}){terminator}|[ \t]*([^ \t\n]*){terminator}")
    separator_pattern = re.escape(separator)
    terminator = f"(?:(\n)|{separator_pattern})"
    padding = " *" if separator == "\t" else r"[ \t]*"
    return re.compile(f"{padding}({QUOTED_FIELD_PATTERN}){padding}{terminator}|([^{separator_pattern}\n]*){terminator}")


def tokenize_rows(text: str, separator: str, first_line_number: int) -> dict[int, list[str]]:
    """Return the fields of each row by line number. Quotes are literal unless they enclose a whole field."""
    field_pattern = _compile_field_pattern(separator)
    skipped_line_pattern = re.compile(rf"(?:[ \t]*|{_build_comment_pattern(separator)})\n", re.MULTILINE)
    text += "\n"
    offset = 0
    line_number = first_line_number
    rows = {}
    while offset < len(text):
        row_offset = offset
        if skipped_line := skipped_line_pattern.match(text, offset):
            offset = skipped_line.end()
        else:
            row: list[str] = []
            while match := field_pattern.match(text, offset):
                quoted, newline_after_quoted, unquoted, newline_after_unquoted = match.groups()
                if quoted is None and unquoted.lstrip().startswith('"') and unquoted.count('"') == 1:
                    excerpt = unquoted.strip()[:40]
                    raise InputError(f"Line {line_number}: the quote that opens {excerpt!r} is never closed.")
                row.append(unquoted if quoted is None else quoted[1:-1].replace('""', '"'))
                offset = match.end()
                if newline_after_quoted or newline_after_unquoted:
                    break
            rows[line_number] = row
        line_number += text.count("\n", row_offset, offset)
    return rows
