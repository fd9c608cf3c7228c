"""Lossless encoding of any pandas column as booleans, integers, floats or strings, plus a JSON column spec."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.formats.tagged_json import decode_value, encode_value, parse_value, serialize_value
from graphedit_core.formats.text_columns import cast_strings, make_string_series
from graphedit_core.network.attribute_tables import narrow_dtype, to_object_series

ColumnSpec = dict[str, Any]  # stored in files, so its keys and values are part of the format

_PRIMITIVE_DTYPES = {"bool": "boolean", "int64": "Int64", "double": "float64"}
# The dtype comes from the file, so only dtypes with a small, fixed item size are allowed.
_ALLOWED_DTYPE_PATTERN = re.compile(
    r"(bool(ean)?|u?int\d\d?|float\d\d|complex\d+|double|float|(large_)?string|str|object)(\[pyarrow\])?"
    r"|(datetime64|timedelta64|period|interval|date32|timestamp)\[.*\]",
    re.IGNORECASE,
)
_ESCAPE_SEQUENCE_PATTERN = re.compile(r"\\u\{([0-9a-f]{0,4})\}")
_ESCAPED_EMPTY_STRING = r"\u{}"


@dataclass(frozen=True)
class CellCapabilities:
    """The values that the cells of a format can represent."""

    unsafe_pattern: str = ""  # valid in both re and RE2; the first character of each match is escaped
    supports_empty_string: bool = True  # "" is distinct from a missing value
    supports_nesting: bool = False  # lists and dicts
    distinguishes_nulls: bool = False  # None, NaN and NA are distinct in an object column


def encode_column(column: pd.Series, capabilities: CellCapabilities) -> tuple[pd.Series, ColumnSpec]:
    """Return the column as primitive values, and the spec with which `decode_column` restores it."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        categories = pd.Series(dtype.categories)
        encoded, spec = encode_column(categories, capabilities)
        spec |= {"categories": encode_value(categories.tolist()), "ordered": bool(dtype.ordered)}
        return encoded.reindex(column.cat.codes).set_axis(column.index), spec
    spec = {"dtype": str(dtype)}
    if dtype.kind in "biuf":
        spec["kind"] = {"b": "bool", "f": "double"}.get(dtype.kind, "int64")
        if dtype.kind == "u" and column.dropna().gt(2**63 - 1).any():
            return make_string_series(_map_non_null(str, column)), spec | {"kind": "json"}
        return column.astype(_PRIMITIVE_DTYPES[spec["kind"]]), spec
    if not pd.api.types.is_object_dtype(dtype) and pd.api.types.is_string_dtype(dtype):
        encoded = column.astype("str")
        spec["kind"] = "text"
    elif dtype.kind in "Mm" and not isinstance(dtype, pd.ArrowDtype):
        encoded = make_string_series(_map_non_null(str, column))
        spec["kind"] = "time"
    else:
        spec["missing"] = encode_value(next(iter(column[column.isna()]), None))
        if capabilities.distinguishes_nulls:
            return make_string_series(map(serialize_value, column), column.index), spec | {"kind": "json"}
        if capabilities.supports_nesting:
            return to_object_series(_map_non_null(encode_value, column)), spec | {"kind": "nested"}
        encoded = make_string_series(_map_non_null(serialize_value, column))
        spec["kind"] = "json"
    if _needs_escaping(encoded, capabilities):
        encoded = make_string_series(_map_non_null(lambda text: escape_text(text, capabilities), encoded))
        spec["escaped"] = True
    return encoded.set_axis(column.index), spec


def decode_column(encoded: pd.Series, spec: ColumnSpec) -> pd.Series:
    """Invert `encode_column`. `encoded` may hold strings or objects. Raise ValueError if it violates `spec`."""
    kind = spec["kind"]
    if kind != "nested" and encoded.dtype == object:
        encoded = to_object_series(_map_non_null(str, encoded)).set_axis(encoded.index).astype("str")
    if spec.get("escaped"):
        encoded = make_string_series(_map_non_null(unescape_text, encoded), encoded.index)
    if kind in _PRIMITIVE_DTYPES:
        values = cast_strings(encoded, kind) if encoded.dtype == "str" else encoded
    elif kind == "time" and spec["dtype"].startswith("timedelta"):
        values = to_object_series(pd.Timedelta(text) for text in encoded)
    elif kind == "time":
        values = pd.to_datetime(encoded, format="ISO8601", utc="," in spec["dtype"])
    elif kind == "text":
        values = encoded
    else:
        decode_cell = decode_value if kind == "nested" else parse_value
        values = to_object_series(_map_non_null(decode_cell, encoded, null_value=decode_value(spec.get("missing"))))
    decoded = _cast_to_dtype(values, spec["dtype"])
    if kind == "int64" and (decoded.astype("Int64") != values.astype("Int64")).any():
        raise ValueError(f"A value overflows dtype {spec['dtype']}.")
    if "categories" in spec:
        decoded = _restore_categorical(decoded, spec)
    return decoded.set_axis(encoded.index)


def escape_text(text: str, capabilities: CellCapabilities) -> str:
    """Replace unsafe characters, and backslashes that start an escape sequence, with `\\u{code point}`."""
    if not text:
        return text if capabilities.supports_empty_string else _ESCAPED_EMPTY_STRING
    pattern = rf"(?=\\u\{{|{capabilities.unsafe_pattern or '(?!)'})(?s:.)"
    return re.sub(pattern, lambda match: f"\\u{{{ord(match[0]):x}}}", text)


def unescape_text(text: str) -> str:
    return _ESCAPE_SEQUENCE_PATTERN.sub(lambda match: chr(int(match[1], 16)) if match[1] else "", text)


def _needs_escaping(strings: pd.Series, capabilities: CellCapabilities) -> bool:
    if capabilities.unsafe_pattern and strings.str.contains(capabilities.unsafe_pattern).any():
        return True
    return not capabilities.supports_empty_string and bool((strings == "").any())


def _restore_categorical(values: pd.Series, spec: ColumnSpec) -> pd.Series:
    category_values = to_object_series(decode_value(spec["categories"]))
    categories = pd.Index(_cast_to_dtype(category_values, spec["dtype"], null_reference=values))
    codes = categories.get_indexer(values)
    if ((codes < 0) & values.notna()).any():
        raise ValueError("A value is not one of the column's categories.")
    categories = pd.Index(_cast_to_dtype(pd.Series(categories), spec["dtype"]))
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=spec["ordered"]))


def _cast_to_dtype(values: pd.Series, dtype_name: str, null_reference: pd.Series | None = None) -> pd.Series:
    """Cast `values`, to the nullable equivalent of the dtype if `null_reference` (default `values`) has nulls."""
    if not _ALLOWED_DTYPE_PATTERN.fullmatch(dtype_name):
        return narrow_dtype(values.astype(object))
    if null_reference is None:
        null_reference = values
    dtype = pd.api.types.pandas_dtype(dtype_name)
    if isinstance(dtype, np.dtype) and dtype.kind in "biu" and null_reference.hasnans:
        dtype = pd.Series([], dtype=dtype).convert_dtypes().dtype
    return values.astype(dtype)


def _map_non_null(function: Callable[[Any], Any], column: pd.Series, null_value: Any = None) -> Iterator[Any]:
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return (null_value if is_null else function(value) for value, is_null in cells)
