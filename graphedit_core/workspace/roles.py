"""The column role overrides of a project. They are set on the original network, and are not part of the history."""

from collections.abc import Mapping
from typing import Any

import msgspec

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network


class _RoleOverrides(msgspec.Struct, forbid_unknown_fields=True):
    """The arguments of `Network.with_roles`, as JSON data."""

    weight: str | None = None
    time: str | None = None
    nodes: dict[str, str | None] | None = None


def replace_role_overrides(network: Network, overrides: Mapping[str, Any]) -> Network:
    """Return `network` with exactly `overrides`, in the form of `Network.role_overrides`. `{}` restores inference."""
    try:
        msgspec.convert(overrides, _RoleOverrides)
    except msgspec.ValidationError as error:
        raise InputError(f"The role overrides are invalid: {error}.") from error
    if overrides == network.role_overrides:
        return network
    if network.role_overrides:  # `with_roles` would merge with these
        network = Network(
            network.nodes, network.edges, network.directed, attributes=network.attributes, edge_index=network.edge_index
        )
    return network.with_roles(**overrides)


def drop_marker_overrides(overrides: Mapping[str, Any], original: Network, current: Network) -> dict[str, Any]:
    """Drop the entries for marker columns that history steps added. `original` lacks them, and they have no role."""
    node_kinds = overrides.get("nodes")
    if not isinstance(node_kinds, Mapping):
        return dict(overrides)
    marker_columns = set(current.nodes.columns) - set(original.nodes.columns)
    return {**overrides, "nodes": {name: kind for name, kind in node_kinds.items() if name not in marker_columns}}
