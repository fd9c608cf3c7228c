"""Locked node pairs, which no history step may add or remove in either direction."""

from collections.abc import Hashable, Iterable, Set

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.network import ENDPOINT_COLUMNS
from graphedit_core.workspace.tables import EDGE_ACTIONS, get_change_keys, is_covered

NodePair = tuple[Hashable, Hashable]


def deduplicate_pairs(pairs: Iterable[NodePair]) -> tuple[NodePair, ...]:
    """Return one entry for each unordered pair."""
    pair_by_endpoints = {frozenset(pair): pair for pair in pairs}
    return tuple(pair_by_endpoints.values())


def build_locked_keys(pairs: Iterable[NodePair]) -> frozenset[str]:
    """Return the change keys of the addition and the removal of each pair."""
    table = pd.DataFrame(list(pairs), columns=ENDPOINT_COLUMNS, dtype=object)
    return frozenset(key for action in EDGE_ACTIONS for key in get_change_keys(table.assign(action=action)))


def check_unlocked(changes: pd.DataFrame, locked_keys: Set[str]) -> None:
    """Raise `InputError` if a row of `changes` acts on a locked pair."""
    if locked_keys and any(is_covered(key, locked_keys) for key in get_change_keys(changes)):
        raise InputError("That pair is locked. Unlock it under Constraints, on the Repair page.")
