"""Tagged JSON: a Python type that JSON lacks is stored as a single-key object, such as {"$tuple": [1, 2]}."""

import datetime as dt
import json
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

_STRING_CODECS: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "$float": (float, repr, float),
    "$complex": (complex, repr, complex),
    "$decimal": (Decimal, str, Decimal),
    "$bytes": (bytes, bytes.hex, bytes.fromhex),
    "$timestamp": (pd.Timestamp, pd.Timestamp.isoformat, pd.Timestamp),
    "$datetime": (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    "$date": (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    "$time": (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    "$timedelta": (dt.timedelta, lambda value: str(pd.Timedelta(value)), pd.Timedelta),
}
_SEQUENCE_CODECS: dict[str, tuple[type[Any], Callable[[list[Any]], Any]]] = {
    "$tuple": (tuple, tuple),
    "$set": (set, set),
    "$frozenset": (frozenset, frozenset),
    "$array": (np.ndarray, np.array),
}
_SPECIAL_DECODERS: dict[str, Callable[[Any], Any]] = {
    "$na": lambda _: pd.NA,
    "$nat": lambda _: pd.NaT,
    "$dict": dict,
    "$interval": lambda parts: pd.Interval(*parts),
}


def encode_value(value: Any) -> Any:
    """Return a JSON-compatible value. An instance of an unsupported class becomes `str(value)`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    if value is pd.NA or value is pd.NaT:
        return {"$na" if value is pd.NA else "$nat": None}
    if isinstance(value, list):
        return [encode_value(item) for item in value]
    if isinstance(value, dict):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: encode_value(item) for key, item in value.items()}
        return {"$dict": [encode_value(list(pair)) for pair in value.items()]}
    if isinstance(value, pd.Interval):
        return {"$interval": encode_value([value.left, value.right, value.closed])}
    for tag, (value_type, format_value, _) in _STRING_CODECS.items():
        if isinstance(value, value_type):
            return {tag: format_value(value)}
    for tag, (sequence_type, _) in _SEQUENCE_CODECS.items():
        if isinstance(value, sequence_type):
            return {tag: encode_value(value.tolist() if isinstance(value, np.ndarray) else list(value))}
    return str(value)


def decode_value(value: Any) -> Any:
    if isinstance(value, list):
        return [decode_value(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1:
        ((tag, content),) = value.items()
        if tag in _STRING_CODECS:
            return _STRING_CODECS[tag][2](content)
        if tag in _SEQUENCE_CODECS:
            return _SEQUENCE_CODECS[tag][1](decode_value(content))
        if tag in _SPECIAL_DECODERS:
            return _SPECIAL_DECODERS[tag](decode_value(content))
    return {key: decode_value(item) for key, item in value.items()}


def serialize_value(value: Any) -> str:
    """Serialize as JSON, but leave a string unquoted unless it is valid JSON, so other programs display it as is."""
    if isinstance(value, str) and parse_value(value) is value:
        return value
    return json.dumps(encode_value(value), ensure_ascii=False)


def parse_value(text: str) -> Any:
    try:
        return decode_value(json.loads(text))
    except (ValueError, TypeError, ArithmeticError, RecursionError):
        return text
