"""Field separator detection. csv.Sniffer takes decimal commas and commas inside names for separators."""

import re
from collections import Counter

from graphedit_core.formats.column_names import ID_COLUMN_NAMES, match_endpoint_names
from graphedit_core.formats.tabular.grid import WHITESPACE_SEPARATOR
from graphedit_core.formats.text_columns import is_number

QUOTED_FIELD_PATTERN = r'"[^"]*(?:""[^"]*)*"'
_CANDIDATE_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE_SEPARATOR)
_HEADER_SEARCH_LINE_COUNT = 30
_NAMES_THEN_NUMBERS_PATTERN = re.compile(r"[^\s,;|]+ +[^\s,;|]+( +-?[0-9]+(,[0-9]+)?)+ *")


def split_sample_line(line: str, separator: str) -> list[str]:
    """Split a line approximately, for detection only: separators inside quotes become underscores."""
    masked_line = re.sub(QUOTED_FIELD_PATTERN, lambda match: re.sub(r"[\s,;|]", "_", match[0][1:-1]), line)
    if separator == WHITESPACE_SEPARATOR:
        return masked_line.split()
    return [cell.strip() for cell in masked_line.split(separator)]


def detect_separator(lines: list[str]) -> str:
    """Return the most likely separator of a sample of non-comment lines."""
    if not lines or lines[0].strip('" ').lower() in ID_COLUMN_NAMES:  # a single id column; ids may contain spaces
        return ","
    if all(",\t" in line for line in lines):  # these tabs are padding
        lines = [re.sub(r",\t+", ",", line) for line in lines]
    rows_by_separator = {
        separator: [split_sample_line(line, separator) for line in lines] for separator in _CANDIDATE_SEPARATORS
    }
    for index in range(min(len(lines), _HEADER_SEARCH_LINE_COUNT)):
        for separator, rows in rows_by_separator.items():
            if _is_header_of(rows[index], rows[index + 1 :], separator):
                return separator
    if _is_whitespace_delimited(lines, rows_by_separator.pop(WHITESPACE_SEPARATOR)):
        return WHITESPACE_SEPARATOR
    scores = {}
    for separator, rows in rows_by_separator.items():
        field_count_histogram = Counter(len(row) for row in rows if len(row) > 1)
        split_line_count = field_count_histogram.total()
        if split_line_count >= len(lines) / 2:
            is_plausible = separator != "," or not _are_commas_inside_values(lines)
            modal_field_count, modal_frequency = field_count_histogram.most_common(1)[0]
            scores[separator] = (split_line_count, separator == "\t", is_plausible, modal_frequency, modal_field_count)
    return max(scores, key=scores.__getitem__, default=WHITESPACE_SEPARATOR)


def _is_header_of(header: list[str], rows: list[list[str]], separator: str) -> bool:
    """Return whether `header` names the endpoint columns, and `rows` split consistently with it."""
    if separator == WHITESPACE_SEPARATOR:
        is_consistent = all(len(row) == len(header) for row in rows)
    else:
        is_consistent = len([row for row in rows if len(row) > 1]) >= len(rows) / 2
    return is_consistent and match_endpoint_names(header) is not None


def _is_whitespace_delimited(lines: list[str], rows: list[list[str]]) -> bool:
    """Detect numbers between mixed spaces and tabs (KONECT), or two names followed by decimal-comma numbers."""
    if any(re.search(r"\t *\t|^\t", line) for line in lines):  # empty tab-separated fields
        return False
    is_all_numeric = all(len(row) > 1 and all(map(is_number, row)) for row in rows)
    return is_all_numeric or all(map(_NAMES_THEN_NUMBERS_PATTERN.fullmatch, lines))


def _are_commas_inside_values(lines: list[str]) -> bool:
    is_punctuation = all(line.count(",") == line.count(", ") for line in lines)
    is_decimal_mark = all(re.search(r"[;|][-0-9]+,[0-9]", line) for line in lines if "," in line)
    return is_punctuation or is_decimal_mark
