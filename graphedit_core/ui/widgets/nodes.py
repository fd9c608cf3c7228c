"""Searching for a node, and showing its attributes."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.ui import session, text

MAX_OPTION_COUNT = 15_000  # with more nodes the search runs on the server, because the options would be slow to send
_UNIQUE_NAMES_KEY = CacheKey[pd.Series]("unique node names")


def get_label(network: Network, node: Hashable) -> str:
    return network.display_names.iloc[network.get_node_indices([node])[0]]


def get_node_id(network: Network, node_index: int) -> Hashable:
    """Return the id as a Python value, not a NumPy scalar."""
    return network.ids[[node_index]].tolist()[0]


def get_neighbor_indices(network: Network, node_index: int) -> np.ndarray:
    adjacency = network.adjacency
    return adjacency.indices[adjacency.indptr[node_index] : adjacency.indptr[node_index + 1]]


def get_unique_names(network: Network) -> pd.Series:
    """Return each node's label, followed by its id where the two differ, indexed by node index."""

    def build_names() -> pd.Series:
        ids = pd.Series(network.ids.map(str), dtype="str")
        labels = network.display_names.reset_index(drop=True)
        return labels.where(labels == ids, labels + " (" + ids + ")")

    return network.get_cached(_UNIQUE_NAMES_KEY, build_names)


def find_node(network: Network, query: str) -> Hashable:
    """Return the node whose id, else whose label, is `query`, else the highest-degree one whose name contains it."""
    query = query.strip()
    matchers: list[Callable[[], Any]] = [
        lambda: network.ids.astype("str") == query,
        lambda: network.display_names.str.lower() == query.lower(),
        lambda: get_unique_names(network).str.contains(query, case=False, regex=False),
    ]
    for matcher in matchers:
        node_indices = np.flatnonzero(matcher())
        if len(node_indices):
            return get_node_id(network, node_indices[get_degrees(network.adjacency)[node_indices].argmax()])
    raise InputError(f"No node has {query!r} in its id or label.")


def show_node_picker(
    network: Network,
    label: str,
    selected_node: Hashable | None,
    on_select: Callable[[Hashable], None],
    *,
    key: str,
    **widget_options: Any,
) -> None:
    use_selectbox = len(network.ids) <= MAX_OPTION_COUNT
    names = get_unique_names(network)
    key = f"{key}-list" if use_selectbox else f"{key}-text"

    @session.action
    def handle_change() -> None:
        query = st.session_state[key]
        if not query:
            return
        if use_selectbox:
            on_select(network.ids[(names == query).to_numpy()].tolist()[0])
        else:
            on_select(find_node(network, query))

    node_index = None if selected_node is None else int(network.get_node_indices([selected_node])[0])
    selected_name = None if node_index is None else names.iloc[node_index]
    # Setting the state makes the browser rebuild all options. A list that is mounted late starts from `index`.
    if not use_selectbox or st.session_state.get(key, selected_name) != selected_name:
        st.session_state[key] = selected_name
    widget_options.update(
        key=key, on_change=handle_change, placeholder="Search by id or label", icon=":material/search:"
    )
    if use_selectbox:
        st.selectbox(label, names.tolist(), index=node_index, **widget_options)
    else:
        st.text_input(label, value=None, **widget_options)


def show_node_attributes(network: Network, node: Hashable) -> None:
    node_index = network.get_node_indices([node])[0]
    rows: list[tuple[object, object]] = [
        ("Id", node),
        ("Neighbours", f"{get_degrees(network.adjacency)[node_index]:,}"),
    ]
    if network.directed:
        rows += zip(("Edges out", "Edges in"), np.count_nonzero(network.edge_index == node_index, axis=0), strict=True)
    values = network.nodes.iloc[[node_index], :200].to_numpy(object, na_value="")[0]
    rows += [(column, str(value)[:200]) for column, value in zip(network.nodes.columns, values, strict=False)]
    text.show_table(rows)
