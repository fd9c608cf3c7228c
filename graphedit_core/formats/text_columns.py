"""Conversion between string columns and typed columns, and escaping of spreadsheet formulas."""

import json
import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphedit_core.formats.column_names import is_code_name, is_coordinate_name, is_quantity_name
from graphedit_core.formats.options import AmbiguousInput

# Missing values in numeric and boolean columns only: in a string column, NA may be Namibia's country code.
MISSING_TOKENS = [
    "",
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "<na>",
    "-",
    "?",
    "\\n",
    "#n/a",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
]
_MISSING_TOKEN_ARRAY = pa.array(MISSING_TOKENS, pa.large_string())
_NULL_STRING = pa.scalar(None, pa.large_string())
NUMBER_PATTERN = r"[-+]?(?:(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))"
# Python's \s as a character class body. pandas evaluates a pattern with \s in Python, row by row.
WHITESPACE_CLASS = "\t-\r\x1c- \x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"
_GROUPED_NUMBER_TEMPLATE = r"-?[1-9][0-9]{0,2}(?:%s[0-9]{3})+(?:%s[0-9]+)?"  # thousands separator, decimal mark
_FULL_WIDTH_OFFSET = 0xFEE0  # from an ASCII code point to its full-width form
_STRING_COLUMN_NAMES = {"id", "id_attribute", "name", "title"}

# Strings that a spreadsheet evaluates, and the exceptions: numbers and handles such as @ana.
_FORMULA_PATTERN = r"'*\s*(?:=|[-+@][\s\S])"
_SAFE_VALUE_PATTERN = rf"'*\s*(?:{NUMBER_PATTERN}|@[\pL\pN_.]+)"


def make_string_series(
    values: pa.Array | pa.ChunkedArray | Iterable[str | None], index: pd.Index | None = None
) -> pd.Series:
    array = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, pa.large_string())
    return pd.Series(pd.array(array.cast(pa.large_string()), dtype="str"), index=index)


def join_lines(lines: pd.Series | pa.Array | pa.ChunkedArray) -> bytes:
    """Join `lines` with line feeds as UTF-8, without creating a Python string for each."""
    array = pa.array(lines) if isinstance(lines, pd.Series) else lines
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    joined = pc.binary_join(pa.ListArray.from_arrays([0, len(array)], array), pa.scalar("\n", pa.large_string()))
    return joined[0].as_buffer().to_pybytes()


def find_indices(values: pd.Series | pd.Index, reference: pd.Series | pd.Index) -> np.ndarray:
    """Return the first index of each value in `reference`, or -1, without creating Python strings."""
    return pc.index_in(pa.array(values), pa.array(reference)).fill_null(-1).to_numpy()


def make_sequential_ids(count: int, start: int = 1) -> pd.Series:
    return make_string_series(pa.array(np.arange(start, start + count)))


def format_values(column: pd.Series) -> pd.Series:
    """Format a boolean, numeric or string column as strings that parse back to the same values."""
    strings = make_string_series(pa.array(column, from_pandas=True), column.index)
    if column.dtype.kind == "f":
        strings = strings.mask(strings.str.fullmatch(r"-?[0-9]+"), strings + ".0")
        strings = strings.replace({"inf": "Infinity", "-inf": "-Infinity"})
    return strings


def cast_strings(strings: pd.Series, arrow_type: str) -> pd.Series:
    """Cast to "bool", "int64" or "double", or raise ValueError. The dtype is nullable only if values are missing."""
    return _cast_array(pa.array(strings, pa.large_string(), from_pandas=True), arrow_type, strings.index)


def _cast_array(strings: pa.Array, arrow_type: str, index: pd.Index) -> pd.Series:
    array = strings.cast(arrow_type)
    if array.null_count and arrow_type != "double":
        nullable_dtypes = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        return array.to_pandas(types_mapper=nullable_dtypes.get).set_axis(index)
    return pd.Series(array.to_numpy(zero_copy_only=False), index)


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER_PATTERN, text) is not None


def is_numeric_column(strings: pd.Series) -> bool:
    """Return whether the column has at least one value, and all its non-missing values are numbers."""
    non_null = mask_missing_tokens(strings).dropna()
    return len(non_null) > 0 and bool(non_null.str.fullmatch(NUMBER_PATTERN).all())


def mask_missing_tokens(strings: pd.Series) -> pd.Series:
    return strings.mask(strings.str.lower().isin(MISSING_TOKENS))


def infer_dtype(strings: pd.Series, decimal: str | None = None, *, is_point_ambiguous: bool = False) -> pd.Series:
    """Cast to numbers or booleans if every value parses. Codes such as 007, or 250.1 beside 250.10, remain strings.

    Args:
        strings: The column. Its name is evidence of its type.
        decimal: The decimal mark, if the values do not determine it.
        is_point_ambiguous: Whether a column of values such as 1.200 raises `AmbiguousInput`.
    """
    column_name = str(strings.name).lower()
    # Unique labels are display names. Repeated labels are classes, which may be numeric.
    is_name_column = column_name in _STRING_COLUMN_NAMES or (column_name == "label" and strings.dropna().is_unique)
    if is_name_column or strings.dtype != "str":
        return strings
    # Arrow functions, because pandas' overhead per call dominates in a table with thousands of columns.
    array = pa.array(strings.array, pa.large_string())
    values = pc.if_else(pc.is_in(pc.utf8_lower(array), _MISSING_TOKEN_ARRAY), _NULL_STRING, array)
    if values.null_count == len(values):
        return strings
    if _match_all(values, "(?i:true|false)"):
        return _cast_array(values, "bool", strings.index)
    if not pc.all(pc.string_is_ascii(values)).as_py():
        values = _normalize_digits(values)
    if not _match_all(values, rf"{NUMBER_PATTERN}|-?[0-9][0-9.,' ]*") or _match_any(values, r"-?0[0-9].*|\+[0-9]{7,}"):
        return strings
    if _match_any(values, ".*[,' ].*") or is_point_ambiguous or decimal == ",":
        values = _normalize_separators(values, strings, decimal, is_point_ambiguous=is_point_ambiguous)
    values = pc.utf8_ltrim(values, "+")
    try:
        if _match_all(values, "-?[0-9]+"):
            return _cast_array(values, "int64", strings.index)
        numbers = _cast_array(values, "double", strings.index)
        return strings if _are_codes(values, strings.name) else numbers
    except ValueError:
        return strings


def _match_all(strings: pa.Array, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(strings, f"^(?:{pattern})$"), min_count=0).as_py()


def _match_any(strings: pa.Array, pattern: str) -> bool:
    return pc.any(pc.match_substring_regex(strings, f"^(?:{pattern})$"), min_count=0).as_py()


def _are_codes(values: pa.Array, column_name: object) -> bool:
    """Return whether a cast to double would merge values that differ in more than a suffix ".0"."""
    if is_quantity_name(column_name) or not _match_any(values, r".*\.[0-9]+0|.*[eE].*|[0-9]{16,}.*|.*\.0"):
        return False
    if is_code_name(column_name) and _match_any(values, r".*\.[0-9]*[1-9][0-9]*0"):
        return True
    if not is_code_name(column_name):
        values = pc.replace_substring_regex(values, r"\.0$", "")
    spellings = pc.unique(values).drop_null()
    return len(pc.unique(spellings.cast("double"))) < len(spellings)


def _normalize_digits(strings: pa.Array) -> pa.Array:
    """Replace full-width digits, U+2212 and typographic group separators with ASCII."""
    strings = pc.replace_substring(strings, "\N{MINUS SIGN}", "-")
    strings = pc.replace_substring(strings, "\N{RIGHT SINGLE QUOTATION MARK}", "'")
    for character in "0123456789.,-":
        strings = pc.replace_substring(strings, chr(ord(character) + _FULL_WIDTH_OFFSET), character)
    return pc.replace_substring_regex(strings, "([0-9])[\u00a0\u202f\u2009]([0-9]{3})", r"\1\2")


def _normalize_separators(
    values: pa.Array, column: pd.Series, decimal: str | None, *, is_point_ambiguous: bool
) -> pa.Array:
    """Remove thousands separators and use a decimal point. Invalid grouping is left in place, so the cast fails."""
    spaced_pattern = _GROUPED_NUMBER_TEMPLATE % ("[ ']", "[.,]")
    if _match_any(values, ".*[ '].*"):
        are_phone_numbers = _match_all(values, "[0-9]{3}(?: [0-9]{3}){2,}") and not is_quantity_name(column.name)
        if are_phone_numbers or not _match_all(values, f"{spaced_pattern}|[^ ']*"):
            return values
        values = pc.replace_substring_regex(values, "[ ']", "")
    if not _match_any(values, ".*[.,].*"):
        return values
    marks = find_decimal_marks(values)
    if marks:
        decimal = min(marks)
    elif is_coordinate_name(column.name):  # never over a thousand
        decimal = "," if _match_any(values, ".*,.*") else "."
    elif _match_any(values, ".*,.*") and decimal is None:
        _check_unambiguous_mark(values, column, ",")
    elif is_point_ambiguous:
        _check_unambiguous_mark(values, column, ".")
    decimal = decimal or "."
    thousands_separator = "," if decimal == "." else "."
    grouped_pattern = _GROUPED_NUMBER_TEMPLATE % (re.escape(thousands_separator), re.escape(decimal))
    if not _match_all(values, f"{grouped_pattern}|[^{thousands_separator}]*"):
        return values
    return pc.replace_substring(pc.replace_substring(values, thousands_separator, ""), decimal, ".")


def find_decimal_marks(strings: pd.Series | pa.Array) -> set[str]:
    """Return each of "." and "," that is the only valid decimal mark of some value, as in 0,5 or 1.234.567."""
    array = pa.array(strings.array) if isinstance(strings, pd.Series) else strings
    marks = set()
    for mark, separator, group_count in (
        (r"\.", ",", "{2,}"),
        (",", r"\.", "{2}"),
    ):  # four dotted groups: an IP address
        decisive_patterns = [
            rf"[-+]?[0-9]*{mark}(?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+[eE][-+]?[0-9]+)",
            rf"[-+]?(?:0?|[0-9]{{4,}}){mark}[0-9]{{3}}",
            rf"-?[1-9][0-9]{{0,2}}(?:(?:{separator}| )[0-9]{{3}})+{mark}[0-9]+",
            rf"-?[1-9][0-9]{{0,2}}(?:{separator}[0-9]{{3}}){group_count}",
        ]
        if _match_any(array, "|".join(decisive_patterns)):
            marks.add(mark[-1])
    return marks


def _check_unambiguous_mark(values: pa.Array, column: pd.Series, mark: str) -> None:
    """Raise `AmbiguousInput` for a value such as 1,234, in which `mark` may be either separator."""
    is_ambiguous = pc.match_substring_regex(values, rf"^-?[1-9][0-9]{{0,2}}{re.escape(mark)}[0-9]{{3}}$")
    index = pc.index(is_ambiguous, True).as_py()
    if index < 0:
        return
    value = column.iloc[index]
    other_mark = "." if mark == "," else ","
    raise AmbiguousInput(
        f"Line {column.index[index]}: the {'comma' if mark == ',' else 'point'} in {value!r} (column {column.name!r}) "
        "could be a decimal mark or a thousands separator.",
        "decimal",
        {other_mark: f"{value} is a whole number, of at least a thousand", mark: f"{value} has three decimals"},
    )


def _get_formula_mask(strings: pa.Array) -> pa.Array:
    has_formula_prefix = pc.match_substring_regex(strings, f"^{_FORMULA_PATTERN}")
    return pc.and_not(has_formula_prefix, pc.match_substring_regex(strings, f"^{_SAFE_VALUE_PATTERN}$"))


def escape_formulas(strings: pd.Series) -> pd.Series:
    """Prefix each formula with an apostrophe, even if it has one already, so that the escaping is invertible."""
    return strings.mask(np.asarray(_get_formula_mask(pa.array(strings)).fill_null(False)), "'" + strings)


def unescape_formulas(strings: pa.Array) -> pa.Array:
    has_apostrophe = pc.starts_with(strings, "'")
    if not pc.any(has_apostrophe).as_py():
        return strings
    is_escaped = pc.and_(has_apostrophe, _get_formula_mask(strings))
    return pc.if_else(is_escaped, pc.utf8_slice_codeunits(strings, 1), strings)


def format_id(value: object) -> str | None:
    """Convert an id from a typed format to a string. 7.0 and 7 are the same id."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return str(value)


def format_ids(column: pd.Series) -> pd.Series:
    if column.dtype == "str":
        return column
    if column.dtype.kind in "iu":
        return format_values(column)
    return make_string_series(map(format_id, column.astype(object).where(column.notna(), None)), column.index)
