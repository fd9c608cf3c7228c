"""The form that adds a node with its attributes."""

import re
from collections.abc import Hashable
from typing import Any

import pandas as pd
import streamlit as st

from graphedit_core.errors import InputError
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.changes import ADD_NODE, SET
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import list_attribute_columns
from graphedit_core.network.roles.cells import read_node_columns
from graphedit_core.ui import session, text
from graphedit_core.ui.query_page import recommendations
from graphedit_core.workspace.history import Provenance

MAX_FIELD_COUNT = 40
MAX_OPTION_COUNT = 1000
_FIELDS_PER_ROW = 3
_FORM_COLUMNS_KEY = CacheKey[tuple[list[Any], dict[str, Any]]]("columns of the new node form")


def show_new_node_form(*, busy: bool) -> None:
    network = session.current().network
    field_columns, flag_columns = network.get_cached(_FORM_COLUMNS_KEY, lambda: _select_form_columns(network))
    key_prefix = f"new-node-{session.current().token}"
    field_keys = {column: f"{key_prefix}-field-{column!r}" for column in field_columns[:MAX_FIELD_COUNT]}

    @session.action
    def submit() -> None:
        values = {column: st.session_state[key] for column, key in field_keys.items()}
        for name in st.session_state[f"{key_prefix}-flags"] if flag_columns else ():
            values[flag_columns[name]] = 1
        _add_node(st.session_state[f"{key_prefix}-id"], values)

    with st.form("new-node", border=False, width=900):
        st.text_input("Id of the new node", key=f"{key_prefix}-id", width=290)
        for index, (column, key) in enumerate(field_keys.items()):
            if index % _FIELDS_PER_ROW == 0:
                cells = st.columns(_FIELDS_PER_ROW)
            with cells[index % _FIELDS_PER_ROW], st.container(gap="xxsmall"):
                _show_field(network, column, key)
        if flag_columns:
            st.multiselect("Binary features that it has", flag_columns, key=f"{key_prefix}-flags")
        st.form_submit_button("Add it and suggest its edges", type="primary", disabled=busy, on_click=submit)
    caption = "Any value may stay blank. Its edges are suggested from its values, and Undo takes the node away again."
    if len(field_columns) > MAX_FIELD_COUNT:
        caption += f" The form has {MAX_FIELD_COUNT} of {len(field_columns):,} columns."
    text.show_caption(caption)


def _select_form_columns(network: Network) -> tuple[list[Any], dict[str, Any]]:
    """Return the columns that get a field, evidence first, and the numeric binary block columns by name."""
    kinds = network.roles.nodes
    parsed_columns = read_node_columns(network)
    field_columns = []
    flag_columns = {}
    for column in list_attribute_columns(network):
        parsed = parsed_columns.get(str(column))
        if parsed is None or kinds[str(column)] != "block":
            field_columns.append(column)
        elif parsed.has_numeric_dtype and parsed.is_binary:
            flag_columns[str(column)] = column
    if len(field_columns) > MAX_FIELD_COUNT:
        field_columns.sort(key=lambda column: kinds.get(str(column)) == "ignore")
    return field_columns, flag_columns


def _show_field(network: Network, column: Hashable, key: str) -> None:
    values = network.nodes[column]
    text.show_caption(str(column))
    # A label is Markdown, in which only a code span keeps a name as text.
    name = " ".join(str(column).replace("`", " ").split())
    label = f"`{name or 'column'}`"
    options: dict[str, Any] = {"key": key, "label_visibility": "collapsed"}
    is_category = network.roles.nodes.get(str(column)) == "category"
    if values.dtype.kind == "b" or (is_category and values.dtype.kind in "iuO"):
        choices = values.dropna().map(lambda value: value if pd.api.types.is_scalar(value) else str(value))
        choices = choices.value_counts().index[:MAX_OPTION_COUNT].tolist()
        st.selectbox(label, choices, index=None, accept_new_options=values.dtype.kind != "b", **options)
    elif values.dtype.kind in "iu":
        st.number_input(label, value=None, step=1, **options)
    elif values.dtype.kind == "f":
        st.number_input(label, value=None, step=1.0, format="%g", **options)
    else:
        st.text_input(label, **options)


def _add_node(id_text: str, values: dict[Any, Any]) -> None:
    workspace = session.current()
    id_text = id_text.strip()
    if not id_text:
        raise InputError("Give the new node an id.")
    is_integer = workspace.network.ids.dtype.kind in "iu" and re.fullmatch("0|-?[1-9][0-9]{0,17}", id_text)
    node = int(id_text) if is_integer else id_text
    rows = [{"action": ADD_NODE, "node": node}]
    rows += [
        {"action": SET, "node": node, "column": column, "value": value}
        for column, value in values.items()
        if value is not None and value != ""
    ]
    workspace.commit(Provenance(title=f"New node {id_text}"), pd.DataFrame(rows, dtype=object))
    st.toast("The node was added and saved.", icon=":material/check:")
    session.update_view(**{"query-node": node, "query-mode": "node"})
    recommendations.start_recommendation()
