"""Drawings on the page: egonet panes, the whole-network overview, and the color selector."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np
import streamlit as st

from graphedit_core.network.network import Network
from graphedit_core.network.node_values import list_attribute_columns
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.ui import session, text
from graphedit_core.ui.drawing.assets import DRAWING_SCRIPTS, read_assets, read_vis_network_script
from graphedit_core.ui.drawing.colours import PLAIN, Coloring, colour_by, get_default_color_column
from graphedit_core.ui.drawing.edges import get_edge_times
from graphedit_core.ui.drawing.overview import Overview, overview
from graphedit_core.ui.drawing.scene import Pane, scene
from graphedit_core.ui.widgets import conditions, nodes, settings

CONDITIONS_OPTION = " conditions"  # the color option that is not a column
VIS_READY_SCRIPT = '\nexport default () => { dispatchEvent(new Event("graphedit-vis-ready")); };'
_TIME_STEP_COUNT = 100  # of the overview's time slider


def show_panes(
    panes: Sequence[Pane],
    coloring: Coloring = PLAIN,
    *,
    key: str,
    height: str = "480px",
    on_node_click: Callable[[Hashable], None] | None = None,
) -> None:
    """`height` is a CSS length. `on_node_click` receives the id of the clicked node."""

    def handle_click() -> None:
        ids_by_text = {str(node): node for pane in panes for node in pane.region}
        clicked_id = st.session_state[key]["node"]
        if on_node_click and clicked_id in ids_by_text:
            on_node_click(ids_by_text[clicked_id])

    with st.container(gap=None):
        # As a separate component the library is a constant message, which Streamlit sends to a browser only once.
        mount_library = st.components.v2.component("graphedit_vis", js=read_vis_network_script() + VIS_READY_SCRIPT)
        mount_library(key=f"{key}-library")
        mount_panes = st.components.v2.component(
            "graphedit_panes",
            html='<div class="drawing"></div>',
            css=read_assets("panes.css"),
            js=read_assets(*DRAWING_SCRIPTS, "panes_mount.js"),
        )
        mount_panes(data={"scene": scene(panes, coloring), "height": height}, key=key, on_node_change=handle_click)


def format_review_height(reserved_pixels: int) -> str:
    """Return the CSS height of a review list beside a drawing. app.css lowers the maximum on a phone."""
    return f"clamp(120px, 100vh - {reserved_pixels}px, var(--max-review-height, 100vh))"


def show_overview(
    network: Network,
    coloring: Coloring,
    *,
    key: str,
    on_node_click: Callable[[Hashable], None],
    layout_network: Network | None = None,
    height: int = 480,
    narrow: bool = False,
    use_coordinates: bool | None = None,
    time_slider: bool = False,
) -> None:
    """`use_coordinates` defaults to the open workspace's setting."""
    if use_coordinates is None:
        use_coordinates = settings.get_setting("coordinates")
    chart_container = st.container(gap=None)
    max_time = _show_time_slider(layout_network or network, key) if time_slider else None
    with chart_container:
        with st.spinner("Laying out the network"):
            drawing = overview(
                network,
                coloring,
                layout_network=layout_network,
                narrow=narrow,
                use_coordinates=use_coordinates,
                max_time=max_time,
            )
        mount_overview(
            drawing,
            key=key,
            height=height,
            label="The network",
            on_node_click=lambda node_index: on_node_click(nodes.get_node_id(network, node_index)),
        )
    caption = "Click a node to open its egonet."
    if drawing.node_count < len(network.ids):
        caption += f" The {drawing.node_count:,} best-connected nodes are drawn."
    if drawing.edge_count < drawing.total_edge_count:
        caption += f" A random {drawing.edge_count:,} of the {drawing.total_edge_count:,} linked pairs are drawn."
    text.show_caption(caption)


def mount_overview(
    drawing: Overview, *, key: str, height: int, label: str, on_node_click: Callable[[int], None] | None = None
) -> None:
    """`on_node_click` receives a node index. Without it, the drawing has no zoom or tooltips."""

    def handle_click() -> None:
        drawn_index = st.session_state[key]["node"]
        if on_node_click and isinstance(drawn_index, int) and 0 <= drawn_index < drawing.node_count:
            on_node_click(int(drawing.node_indices[drawn_index]))

    mount = st.components.v2.component(
        "graphedit_overview",
        html='<div class="overview"></div>',
        css=read_assets("panes.css", "overview.css"),
        js=read_assets("dom.js", "overview.js"),
    )
    data = {"scene": drawing.scene, "height": height, "label": label, "isInteractive": on_node_click is not None}
    mount(data=data, key=key, on_node_change=handle_click)


def _show_time_slider(network: Network, key: str) -> float | None:
    """Return the selected quantile of the edge times, or None for all edges."""
    times = get_edge_times(network)
    if times is None:
        return None
    steps = np.unique(np.nanquantile(times, np.linspace(0, 1, _TIME_STEP_COUNT + 1), method="nearest"))
    is_date = get_encoded_columns(network).time_is_date
    times_by_label = {text.format_time(step, is_date=is_date): step for step in steps.tolist()}
    if len(times_by_label) < 2:
        return None
    labels = list(times_by_label)
    with st.container(key="time-slider"):
        label = st.select_slider("Edges up to", labels, labels[-1], key=f"{key}-time-{hash(tuple(labels))}")
    return None if label == labels[-1] else times_by_label[label]


def get_coloring(network: Network, column_name: str) -> Coloring:
    column = next((column for column in list_attribute_columns(network) if str(column) == column_name), None)
    return colour_by(network, column)


def get_selected_coloring() -> Coloring:
    workspace = session.current()
    selected = workspace.view_state.get("colour", get_default_color_column(workspace.project.original))
    if selected == CONDITIONS_OPTION and (valid_conditions := conditions.get_valid_conditions()):
        return conditions.build_coloring(valid_conditions)
    return get_coloring(workspace.network, selected)


def show_color_picker() -> Coloring:
    workspace = session.current()
    column_names = [str(column) for column in list_attribute_columns(workspace.network) if str(column)]
    selected = st.selectbox(
        "Colour by",
        ["", CONDITIONS_OPTION, *column_names],
        format_func=lambda name: {"": "One colour", CONDITIONS_OPTION: "Conditions"}.get(name, name),
        icon=":material/palette:",
        label_visibility="collapsed",
        width=155,
        **session.remembered("colour", get_default_color_column(workspace.project.original)),
    )
    if selected == CONDITIONS_OPTION:
        conditions.show_condition_menu()
    return get_selected_coloring()
