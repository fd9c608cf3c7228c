"""Inference of the column roles of a network, with the caller's overrides."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from graphedit_core.errors import InputError
from graphedit_core.network.base import DIRECTED_COLUMN, ENDPOINT_COLUMNS, BaseNetwork
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.roles.cells import RESERVED_PREFIX, Column, read_edge_columns, read_node_columns
from graphedit_core.network.roles.edge_roles import (
    check_time_column,
    check_weight_column,
    find_time_column,
    find_weight_column,
)
from graphedit_core.network.roles.node_roles import NODE_KINDS, classify_node_columns
from graphedit_core.network.weights import get_weight_columns

_OVERRIDE_KEYS = ("weight", "time", "nodes")
_EDGE_ROLE_CHECKS = {"weight": check_weight_column, "time": check_time_column}


@dataclass(frozen=True, kw_only=True)
class ColumnRoles:
    """The role of each column of a network, as returned by `Network.roles`. It is hashable by value.

    A column whose name is not a string appears as `str(name)`.

    Attributes:
        weight: The edge column that holds weights, or None.
        time: The edge column that holds times, or None.
        nodes: The kind of every node column: "category", "number", "coordinate", "text", "block" or "ignore".
        notes: Why a likely column, or some of its values, is not used.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.Network.from_networkx(nx.karate_club_graph()).roles
        ColumnRoles(weight='weight', time=None, nodes={'club': 'category'}, notes=())
    """

    weight: str | None
    time: str | None
    nodes: Mapping[str, str]
    notes: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash((self.weight, self.time, frozenset(self.nodes.items()), self.notes))

    def to_overrides(self) -> dict[str, Any]:
        """Serialize these roles.

        Returns:
            JSON data from which `network.with_roles(**overrides)` restores them.

        Example:
            >>> import graphedit_core as ge
            >>> ge.ColumnRoles(weight="calls", time=None, nodes={"team": "category"}).to_overrides()
            {'weight': 'calls', 'time': None, 'nodes': {'team': 'category'}}
        """
        return {"weight": self.weight, "time": self.time, "nodes": dict(self.nodes)}


_ROLES_KEY = CacheKey[ColumnRoles]("column roles")
_WEIGHT_LABELS_KEY = CacheKey[list[Hashable]]("weight labels")


def get_roles(network: BaseNetwork) -> ColumnRoles:
    """Return the cached roles under `network.role_overrides`.

    An inherited override may not fit the values that remain in a subnetwork. That role is switched off with a note.
    """

    def infer() -> ColumnRoles:
        try:
            return infer_roles(network, network.role_overrides)
        except InputError:
            return _infer_without_invalid_overrides(network)

    return network.get_cached(_ROLES_KEY, infer)


def validate_overrides(network: BaseNetwork) -> None:
    """Cache the roles of a new `network`. Raises `InputError` if one of its `role_overrides` is invalid."""
    network.get_cached(_ROLES_KEY, lambda: infer_roles(network, network.role_overrides))


def merge_overrides(network: BaseNetwork, updates: Mapping[str, Any]) -> dict[str, Any]:
    """Return `network.role_overrides` with the arguments of `Network.with_roles` applied, as JSON data."""
    overrides = _get_effective_overrides(network)
    for role in _EDGE_ROLE_CHECKS:
        if role in updates:
            overrides[role] = None if updates[role] is None else str(updates[role])
    if "nodes" in updates:
        columns = read_node_columns(network)
        kinds = dict.fromkeys(columns) if updates["nodes"] is None else updates["nodes"]
        overrides["nodes"] = overrides.get("nodes", {}) | _parse_node_overrides(columns, kinds)
    return overrides


def find_weight_labels(network: BaseNetwork) -> list[Hashable]:
    """Return the edge columns in which an added edge needs a value: the weight role's, then standard weight names."""

    def find_labels() -> list[Hashable]:
        overrides = network.role_overrides
        columns = read_edge_columns(network)
        names = dict(zip(network.edges.columns.drop(ENDPOINT_COLUMNS), columns, strict=True))
        if "weight" in overrides:
            weight = overrides["weight"]
        else:  # an inferred time column is never a weight candidate, so dates need not be parsed here
            columns = {name: column for name, column in columns.items() if name != overrides.get("time")}
            weight, _ = _select_edge_roles(columns, {"time": None}, [])
        role_labels = [label for label, name in names.items() if name == weight]
        excluded_names = (weight, overrides.get("time"))
        return role_labels + [
            label for label in get_weight_columns(network.edges) if names[label] not in excluded_names
        ]

    return network.get_cached(_WEIGHT_LABELS_KEY, find_labels)


def _get_effective_overrides(network: BaseNetwork) -> dict[str, Any]:
    """Return `network.role_overrides`, in which the roles that `get_roles` switched off are off."""
    overrides = network.role_overrides
    if not overrides:
        return overrides
    effective = get_roles(network).to_overrides()
    effective["nodes"] = {name: kind for name, kind in effective["nodes"].items() if name in overrides.get("nodes", {})}
    return {role: effective[role] for role in overrides}


def _infer_without_invalid_overrides(network: BaseNetwork) -> ColumnRoles:
    """Add the overrides one at a time, or one kind at a time for coordinates and blocks, and skip those that fail."""
    overrides = network.role_overrides
    columns = read_node_columns(network)
    kinds = {name: kind for name, kind in overrides.pop("nodes", {}).items() if name in columns}
    updates = [{role: name} for role, name in overrides.items()]
    groups: dict[tuple[str, ...], dict[str, str]] = {}
    for name, kind in kinds.items():
        groups.setdefault((kind, name) if kind == "number" else (kind,), {})[name] = kind
    updates.extend({"nodes": group} for group in groups.values())
    accepted: dict[str, Any] = dict.fromkeys(overrides) | {"nodes": dict.fromkeys(kinds, "ignore")}
    notes = []
    for update in updates:
        candidate = accepted | update | {"nodes": accepted["nodes"] | update.get("nodes", {})}
        try:
            infer_roles(network, candidate)
        except InputError as error:
            notes.append(str(error))
        else:
            accepted = candidate
    roles = infer_roles(network, accepted)
    return replace(roles, notes=(*notes, *roles.notes))


def infer_roles(network: BaseNetwork, overrides: Mapping[str, Any] | None = None) -> ColumnRoles:
    """Return the roles of the columns of `network`, inferred from their names and values.

    `overrides` is `{"weight": name | None, "time": name | None, "nodes": {name: kind}}`, with each key optional.
    Raises `InputError` for an unknown key, column or kind, and for a column that cannot have the requested role.
    """
    overrides = {} if overrides is None else overrides
    _check_override_keys(overrides)
    notes: list[str] = []
    weight, time = _select_edge_roles(read_edge_columns(network), overrides, notes)
    columns = read_node_columns(network)
    kinds = classify_node_columns(columns, _parse_node_overrides(columns, overrides.get("nodes")), notes)
    return ColumnRoles(weight=weight, time=time, nodes=kinds, notes=tuple(notes))


def get_column(columns: Mapping[str, Column], name: Any, table: str) -> Column:
    """Return the column `name`. Raises `InputError` if `table`, which is "node" or "edge", has no such attribute."""
    if str(name) not in columns:
        known = ", ".join(map(repr, list(columns)[:12])) or "none"
        raise InputError(f"The network has no {table} attribute column {name!r}. Available columns: {known}.")
    return columns[str(name)]


def _check_override_keys(overrides: Any) -> None:
    if not isinstance(overrides, Mapping):
        raise InputError(f"The role overrides must be a mapping, not {type(overrides).__name__}.")
    for key in overrides:
        if key not in _OVERRIDE_KEYS:
            raise InputError(f"Unknown role {key!r}. The roles are 'weight', 'time' and 'nodes'.")


def _select_edge_roles(
    columns: dict[str, Column], overrides: Mapping[str, Any], notes: list[str]
) -> tuple[str | None, str | None]:
    """Return the names of the weight column and the time column."""
    candidates = {name: column for name, column in columns.items() if not name.startswith(RESERVED_PREFIX)}
    candidates.pop(DIRECTED_COLUMN, None)
    selected: dict[str, str | None] = {}
    for role, check_column in _EDGE_ROLE_CHECKS.items():
        if overrides.get(role) is None:
            continue
        column = get_column(columns, overrides[role], "edge")
        if column.name in selected.values():
            raise InputError(f"The edge column {column.name!r} cannot be both the weight and the time.")
        if column.name not in candidates:
            raise InputError(f"The edge column {column.name!r} is reserved and cannot be the {role}.")
        try:
            notes.extend(check_column(column))
        except InputError as error:
            raise InputError(f"{error} It cannot be the {role}.") from error
        selected[role] = candidates.pop(column.name).name
    if "time" not in overrides:
        selected["time"] = find_time_column(candidates.values(), notes)
    if "weight" not in overrides:
        others = [column for name, column in candidates.items() if name != selected.get("time")]
        selected["weight"] = find_weight_column(others, notes)
    return selected.get("weight"), selected.get("time")


def _parse_node_overrides(columns: Mapping[str, Column], overrides: Any) -> dict[str, str]:
    if overrides is None:
        return {}
    if not isinstance(overrides, Mapping):
        raise InputError(f"The 'nodes' override must map column names to kinds, not be {type(overrides).__name__}.")
    kinds = {}
    for label, kind in overrides.items():
        name = get_column(columns, label, "node").name
        if kind is None:
            kind = "ignore"
        if kind not in NODE_KINDS:
            raise InputError(f"Unknown kind {kind!r} for the node column {name!r}. Kinds: {', '.join(NODE_KINDS)}.")
        if name.startswith(RESERVED_PREFIX) and kind != "ignore":
            raise InputError(f"The node column {name!r} is reserved, and its kind must be 'ignore'.")
        kinds[name] = kind
    return kinds
