"""Showing and changing the column roles of a network."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import streamlit as st

from graphedit_core.errors import InputError
from graphedit_core.network.network import DIRECTED_COLUMN, Network
from graphedit_core.network.roles.cells import RESERVED_PREFIX, read_edge_columns
from graphedit_core.ui import session, text

EDGE_ROLE_LABELS = {"weight": "Weight", "time": "Time"}
NODE_KIND_LABELS = {
    "category": "Categories",
    "number": "Numbers",
    "coordinate": "Coordinates",
    "text": "Text or tags",
    "block": "Binary or embedding columns",
}
_MAX_NAMED_COLUMN_COUNT = 6  # for each kind, in the summary

RoleOverrides = dict[str, Any]


def show_role_controls(network: Network, on_change: Callable[[RoleOverrides], object]) -> None:
    """Show the roles, and a form to change them. `on_change` receives all overrides, and may raise `InputError`."""
    roles = network.roles
    edge_columns = [name for name in read_edge_columns(network) if _is_selectable(name) and name != DIRECTED_COLUMN]
    node_columns = [name for name in roles.nodes if _is_selectable(name)]
    if not edge_columns and not node_columns:
        return
    text.show_caption(describe_roles(network))
    for note in roles.notes:
        text.show_notice(note, "warning")
    # A widget keeps its value while its key is unchanged, so the key changes with the roles and after each save.
    save_count = st.session_state.get("role-save-count", 0)
    prefix = f"roles-{save_count}-{hash((roles, *edge_columns))}"

    @session.action
    def save_overrides(overrides: RoleOverrides) -> None:
        on_change(overrides)
        st.session_state["role-save-count"] = save_count + 1

    @session.action
    def save_roles() -> None:
        edge_roles = {role: st.session_state.get(f"{prefix}-{role}") for role in EDGE_ROLE_LABELS}
        columns_by_kind = {kind: st.session_state.get(f"{prefix}-{kind}", []) for kind in NODE_KIND_LABELS}
        save_overrides(build_overrides(network, edge_roles, columns_by_kind))

    with st.expander("Change the column roles", icon=":material/view_column:"), st.form("roles", border=False):
        text.show_caption("The model does not read a column without a role. Downloads keep every column.")
        if edge_columns:
            with st.container(horizontal=True):
                for role, label in EDGE_ROLE_LABELS.items():
                    key = f"{prefix}-{role}"
                    st.session_state.setdefault(key, getattr(roles, role))
                    st.selectbox(label, edge_columns, index=None, placeholder="None", key=key)
        if node_columns:
            for kind, label in NODE_KIND_LABELS.items():
                columns = _get_columns(network, kind)
                st.multiselect(label, node_columns, default=columns, placeholder="None", key=f"{prefix}-{kind}")
        with st.container(horizontal=True):
            st.form_submit_button("Save the roles", type="primary", on_click=save_roles)
            if network.role_overrides:
                st.form_submit_button("Infer them again", on_click=save_overrides, args=[{}])


def describe_roles(network: Network) -> str:
    roles = network.roles
    sentences = [f"{label}: {getattr(roles, role) or 'none'}." for role, label in EDGE_ROLE_LABELS.items()]
    for kind, label in (NODE_KIND_LABELS | {"ignore": "Ignored"}).items():
        if columns := _get_columns(network, kind):
            listed = ", ".join(columns[:_MAX_NAMED_COLUMN_COUNT])
            if len(columns) > _MAX_NAMED_COLUMN_COUNT:
                listed += f" and {len(columns) - _MAX_NAMED_COLUMN_COUNT:,} more"
            sentences.append(f"{label}: {listed}.")
    return " ".join(sentences)


def build_overrides(
    network: Network, edge_roles: Mapping[str, str | None], columns_by_kind: Mapping[str, Sequence[str]]
) -> RoleOverrides:
    """Return `network.role_overrides` with the selections that differ from `network.roles`.

    A node column that is listed under its current kind and under another moves to the other.

    Raises:
        InputError: If a node column is added to two kinds.
    """
    roles = network.roles
    overrides = network.role_overrides
    if any(getattr(roles, role) != column for role, column in edge_roles.items()):
        overrides.update(edge_roles)
    new_kinds: dict[str, str] = {}
    for kind, columns in columns_by_kind.items():
        for column in columns:
            if roles.nodes[column] != kind and new_kinds.setdefault(column, kind) != kind:
                raise InputError(f"The node column {column!r} can have only one role.")
    listed_columns = {column for columns in columns_by_kind.values() for column in columns}
    selected_kinds = {column: kind if column in listed_columns else "ignore" for column, kind in roles.nodes.items()}
    selected_kinds.update(new_kinds)
    changed_columns = {column for column, kind in selected_kinds.items() if kind != roles.nodes[column]}
    # Coordinates and blocks are inferred as groups, so all columns of a changed kind are set.
    changed_kinds = {kinds[column] for column in changed_columns for kinds in (roles.nodes, selected_kinds)}
    for column, kind in selected_kinds.items():
        if column in changed_columns or kind in changed_kinds - {"ignore"}:
            overrides.setdefault("nodes", {})[column] = kind
    return overrides


def _is_selectable(column: str) -> bool:
    return not column.startswith(RESERVED_PREFIX)


def _get_columns(network: Network, kind: str) -> list[str]:
    return [name for name, column_kind in network.roles.nodes.items() if column_kind == kind and _is_selectable(name)]
