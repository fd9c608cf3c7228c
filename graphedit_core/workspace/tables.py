"""JSON encoding of change tables, and the keys that identify their rows in review decisions."""

import json
from collections.abc import Iterable, Set
from dataclasses import asdict, is_dataclass
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from graphedit_core.network.arcs import get_arc_mask
from graphedit_core.network.changes import ADD, REMOVE
from graphedit_core.network.network import ENDPOINT_COLUMNS

EDGE_ACTIONS = (ADD, REMOVE)
_ID_COLUMNS = (*ENDPOINT_COLUMNS, "node")
_ARC_TAG = "arc"  # the last item in the key of an arc row


def to_json(value: Any) -> bytes:
    """Encode `value`. Structs and dataclasses become objects, and other unsupported types become strings."""
    return json.dumps(value, default=_to_builtin).encode()


def _to_builtin(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, msgspec.Struct):
        return {field.encode_name: getattr(value, field.name) for field in msgspec.structs.fields(value)}
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return str(value)


def to_columns(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {str(name): column.to_numpy(object, na_value=None).tolist() for name, column in table.items()}


def to_node_id(value: Any) -> Any:
    """Return the node id that a decoded JSON value stands for. JSON has no tuples, and a list cannot be an id."""
    return tuple(map(to_node_id, value)) if isinstance(value, list) else value


def from_columns(columns: dict[str, list[Any]]) -> pd.DataFrame:
    columns = {
        name: list(map(to_node_id, values)) if name in _ID_COLUMNS else values for name, values in columns.items()
    }
    # The object dtype keeps large integer ids exact in a column with missing values.
    return pd.DataFrame(
        {name: pd.Series(values, dtype=object if None in values else None) for name, values in columns.items()}
    )


def swap_endpoints(changes: pd.DataFrame, row_indices: Iterable[int]) -> pd.DataFrame:
    """Return a copy of `changes` in which the rows at `row_indices` have their source and target exchanged."""
    is_swapped = np.isin(np.arange(len(changes)), list(row_indices))
    sources, targets = (changes[name] for name in ENDPOINT_COLUMNS)
    return changes.assign(source=sources.mask(is_swapped, targets), target=targets.mask(is_swapped, sources))


def get_change_keys(changes: pd.DataFrame) -> list[str]:
    """Return one key for each row. A pair row's key is unordered, and an arc row's key is ordered."""
    columns = [
        changes[name].tolist() if name in changes else [None] * len(changes)
        for name in ("action", "source", "target", "node", "column", "value")
    ]
    keys = []
    for is_arc, action, source, target, *value_fields in zip(get_arc_mask(changes), *columns, strict=True):
        if action not in EDGE_ACTIONS:
            items = list(map(str, value_fields))
        elif is_arc:
            items = [str(source), str(target), _ARC_TAG]
        else:
            items = sorted([str(source), str(target)])
        keys.append(json.dumps([action, *items]))
    return keys


def get_covering_keys(key: str) -> tuple[str, ...]:
    """Return the keys whose rejection or lock applies to `key`: itself and, for an arc, the key of its pair."""
    arc = _parse_arc_key(key)
    if arc is None:
        return (key,)
    action, *endpoints = arc
    return key, json.dumps([action, *sorted(endpoints)])


def is_covered(key: str, keys: Set[str]) -> bool:
    return bool(keys) and not keys.isdisjoint(get_covering_keys(key))


def discard_keys(keys: frozenset[str], discarded: Iterable[str]) -> frozenset[str]:
    """Return keys that no longer cover `discarded`. A pair key that loses one arc leaves the key of the other."""
    remaining_keys = set(keys)
    for key in discarded:
        arc = _parse_arc_key(key)
        pair_key = get_covering_keys(key)[-1]
        if arc and pair_key in remaining_keys:
            action, source, target = arc
            remaining_keys.remove(pair_key)
            remaining_keys.add(json.dumps([action, target, source, _ARC_TAG]))
        remaining_keys.discard(key)
    return frozenset(remaining_keys)


def _parse_arc_key(key: str) -> list[str] | None:
    """Return the action, source and target of an arc key, or None for any other key."""
    if not key.endswith(f'"{_ARC_TAG}"]'):  # avoids parsing the keys of a large review
        return None
    items = json.loads(key)
    return items[:3] if len(items) == 4 and items[0] in EDGE_ACTIONS else None
