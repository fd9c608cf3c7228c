"""The drawing beside the list: one suggested pair among its neighbors."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.arcs import get_arc_mask
from graphedit_core.network.changes import REMOVE, get_change_pairs
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS, Network
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.ui import focus, panes, session, text
from graphedit_core.ui.drawing.colours import Coloring
from graphedit_core.ui.drawing.coordinates import compute_coordinate_layout
from graphedit_core.ui.drawing.marks import build_marks
from graphedit_core.ui.drawing.scene import Pane
from graphedit_core.ui.repair_page import constraints
from graphedit_core.ui.widgets import nodes, settings
from graphedit_core.workspace.tables import to_node_id

MAX_COMMON_NEIGHBOR_COUNT = 12
MAX_EXCLUSIVE_NEIGHBOR_COUNT = 9  # for each endpoint


def select_pair(source: Hashable, target: Hashable) -> None:
    session.update_view(**{"repair-pair": [source, target]})


def show_neighborhood(review_name: str, coloring: Coloring) -> None:
    """Show the selected suggestion, or else the first."""
    workspace = session.current()
    network = workspace.network
    pending = workspace.get_pending_changes(review_name)
    if pending.empty:
        return
    selected_pair = list(map(to_node_id, workspace.view_state.get("repair-pair") or [None, None]))
    selected_mask = pending["source"].isin(selected_pair[:1]) & pending["target"].isin(selected_pair[1:])
    if not selected_mask.any():  # the suggestion may have been reversed
        selected_mask = pending[ENDPOINT_COLUMNS].isin(selected_pair).all(axis="columns")
    change = (pending[selected_mask] if selected_mask.any() else pending).head(1)
    source = change["source"].tolist()[0]
    target = change["target"].tolist()[0]
    pane = build_pair_pane(network, change)
    if settings.get_setting("coordinates"):
        positions = compute_coordinate_layout(workspace.project.baseline, network.get_node_indices(pane.region))
        pane = pane if positions is None else replace(pane, positions=positions)
    panes.show_panes([pane], coloring, key="pair", height="calc(100vh - 230px)")
    with st.container(horizontal=True, gap="xsmall"):
        if st.button("Open on the Edit page", icon=":material/hub:"):
            focus.jump_to(source)
        st.button(
            "Lock this edge" if change["action"].iloc[0] == REMOVE else "Lock this pair",
            icon=":material/lock:",
            help="It then stays as it is, on every page.",
            on_click=constraints.lock_pair,
            args=[source, target],
        )
    source_degree, target_degree = get_degrees(network.adjacency)[network.get_node_indices([source, target])].tolist()
    max_neighbor_count = MAX_COMMON_NEIGHBOR_COUNT + 2 * MAX_EXCLUSIVE_NEIGHBOR_COUNT
    text.show_caption(
        f"{nodes.get_label(network, source)} has {text.format_count(source_degree, 'neighbour')} and "
        f"{nodes.get_label(network, target)} has {target_degree:,}. Up to {max_neighbor_count} are drawn. "
        "Press ◎ in a row to see its pair."
    )


def build_pair_pane(network: Network, change: pd.DataFrame) -> Pane:
    """Return the endpoints of the one-row table `change`, with a subset of their common and exclusive neighbors."""
    pair = get_change_pairs(network, change)[0]
    source_neighbors = np.setdiff1d(get_k_hop_nodes(network.adjacency, pair[:1], 1), pair)
    target_neighbors = np.setdiff1d(get_k_hop_nodes(network.adjacency, pair[1:], 1), pair)
    common = _subsample_evenly(np.intersect1d(source_neighbors, target_neighbors), MAX_COMMON_NEIGHBOR_COUNT)
    source_only = _subsample_evenly(np.setdiff1d(source_neighbors, target_neighbors), MAX_EXCLUSIVE_NEIGHBOR_COUNT)
    target_only = _subsample_evenly(np.setdiff1d(target_neighbors, source_neighbors), MAX_EXCLUSIVE_NEIGHBOR_COUNT)
    region = network.ids[np.concatenate([pair, common, source_only, target_only])].tolist()
    positions = _compute_pair_layout(len(common), len(source_only), len(target_only))
    is_arc = network.directed and (get_arc_mask(change)[0] or change["action"].iloc[0] != REMOVE)
    title = (" → " if is_arc else " \N{EN DASH} ").join(network.display_names.iloc[pair])
    marks = build_marks(change.filter([*ENDPOINT_COLUMNS, DIRECTED_COLUMN, "weight"]), change["action"])
    return Pane(title, network, region, positions, marks=marks)


def _subsample_evenly(node_indices: np.ndarray, max_count: int) -> np.ndarray:
    """Take evenly spaced elements, because files often list their nodes by group."""
    count = min(len(node_indices), max_count)
    return node_indices[np.linspace(0, len(node_indices) - 1, count).round().astype(int)]


def _compute_pair_layout(common_count: int, source_count: int, target_count: int) -> np.ndarray:
    """Put the pair in the middle, its common neighbors on an arc above, and the exclusive ones on two arcs below.

    A force layout would hide the pair among its common neighbors.
    """

    def compute_arc(count: int, center: complex, radius: float, start_degrees: float, end_degrees: float) -> np.ndarray:
        return center + radius * np.exp(1j * np.deg2rad(np.linspace(start_degrees, end_degrees, count + 2)[1:-1]))

    source = 0.3 + 0.55j
    target = 0.7 + 0.55j
    points = np.concatenate(
        [
            [source, target],
            compute_arc(common_count, 0.5 + 0.55j, 0.5, 205, 335),
            compute_arc(source_count, source, 0.32, 50, 210),
            compute_arc(target_count, target, 0.32, -30, 130),
        ]
    )
    return np.column_stack([points.real, points.imag])
