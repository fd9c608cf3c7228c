"""The controls for `ge.Constraints`: node types, the sides of a two-mode network, and locked pairs."""

from collections.abc import Hashable
from functools import partial
from typing import Any

import streamlit as st

from graphedit_core.network.cache import CacheKey
from graphedit_core.network.columns import get_column_names, get_node_column, mask_blank_values
from graphedit_core.network.network import Network
from graphedit_core.network.two_mode import get_two_mode_sides
from graphedit_core.ui import session, text
from graphedit_core.ui.widgets import columns, nodes

SIDE_COLUMN = "side"  # the structural column of a bipartite network
_TYPES_KEY = CacheKey[list[Any]]("node types", max_entries=8)


def get_constraint_arguments() -> dict[str, Any]:
    """Return the arguments of `ge.Constraints` that differ from its defaults."""
    workspace = session.current()
    arguments: dict[str, Any] = {}
    if between := _get_between():
        arguments["between"] = between
    if workspace.project.locked:
        arguments["locked"] = [list(pair) for pair in workspace.project.locked]
    if not workspace.view_state.get("two-mode", True):
        arguments["two_mode"] = False
    return arguments


def show_constraints_menu() -> None:
    popover = st.popover("Constraints", icon=":material/lock:", key="constraints", on_change="rerun")
    if not popover.open:
        return
    with popover, st.container(width=520, gap="xsmall"):
        if get_two_mode_sides(session.current().network) is not None:
            st.checkbox("Only between the two sides", **session.remembered("two-mode", True))
        _show_type_controls()
        _show_lock_controls()


def show_constraint_summary() -> None:
    arguments = get_constraint_arguments()
    sentences = []
    if "between" in arguments:
        sentences.append("Only between nodes whose {} is {} and {}.".format(*arguments["between"]))
    elif "two_mode" not in arguments and get_two_mode_sides(session.current().network) is not None:
        sentences.append("This network is two-mode, so new edges only join its two sides.")
    if "locked" in arguments:
        sentences.append(f"{text.format_count(len(arguments['locked']), 'pair')} locked.")
    if sentences:
        text.show_caption(" ".join(sentences))


@session.action
def lock_pair(source: Hashable, target: Hashable) -> None:
    workspace = session.current()
    workspace.set_locked([*workspace.project.locked, (source, target)])


def _get_between() -> list[Any] | None:
    """Return the stored [column, type, type], if the network still has that column and those types."""
    workspace = session.current()
    between = workspace.view_state.get("between")
    if not between or between[0] not in _get_type_columns(workspace.network):
        return None
    return between if set(between[1:]) <= set(_get_types(workspace.network, between[0])) else None


def _get_type_columns(network: Network) -> list[str]:
    type_columns = columns.get_selectable_columns(network)
    if SIDE_COLUMN in get_column_names(network) and SIDE_COLUMN not in network.nodes:
        return [*type_columns, SIDE_COLUMN]
    return type_columns


def _get_types(network: Network, column: str) -> list[Any]:
    """Return the distinct values of `column` by decreasing frequency."""

    def count_types() -> list[Any]:
        counts = mask_blank_values(get_node_column(network, column)).value_counts()
        return counts.index[counts > 0].tolist()

    return network.get_cached(_TYPES_KEY, count_types, column)


def _show_type_controls() -> None:
    network = session.current().network
    between = _get_between()

    def save_column() -> None:
        column = st.session_state["type-column"]
        session.update_view(between=None if column is None else [column, *_get_types(network, column)[:2]])

    def save_types() -> None:
        session.update_view(between=[st.session_state[key] for key in ("type-column", "type-first", "type-second")])

    type_columns = _get_type_columns(network)
    st.session_state["type-column"] = between[0] if between else None
    st.selectbox(
        "Only between node types of the column",
        type_columns,
        index=None,
        disabled=not type_columns,
        key="type-column",
        placeholder="Any nodes" if type_columns else "No column holds categories",
        on_change=save_column,
    )
    if not between:
        return
    labels = {"type-first": "One end is", "type-second": "The other is"}
    for container, (key, label), node_type in zip(st.columns(2), labels.items(), between[1:], strict=True):
        st.session_state[key] = node_type
        container.selectbox(label, _get_types(network, between[0]), key=key, on_change=save_types)


def _show_lock_controls() -> None:
    workspace = session.current()
    network = workspace.network
    source = session.get_view_node("lock-first")
    target = session.get_view_node("lock-second")
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        nodes.show_node_picker(network, "Node to lock", source, partial(_save_node, "lock-first"), key="lock-first")
        nodes.show_node_picker(network, "Other node", target, partial(_save_node, "lock-second"), key="lock-second")
        is_valid_pair = source is not None and target is not None and source != target
        st.button("Lock", disabled=not is_valid_pair, on_click=lock_pair, args=[source, target])
    text.show_caption("A locked pair stays as it is, linked or not, on every page.")
    if not workspace.project.locked:
        return
    names = nodes.get_unique_names(network)
    pairs = {
        " \N{EN DASH} ".join(names.iloc[network.get_node_indices(pair)]): pair for pair in workspace.project.locked
    }
    st.session_state["locked"] = list(pairs)
    save_locked = session.action(lambda: workspace.set_locked(pairs[label] for label in st.session_state["locked"]))
    st.multiselect("Locked: press ✕ to unlock", pairs, key="locked", on_change=save_locked)


def _save_node(view_key: str, node: Hashable) -> None:
    session.update_view(**{view_key: node})
