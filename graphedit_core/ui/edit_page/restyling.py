"""Setting style targets for the egonet in view, and showing how near the accepted changes come to them."""

import json
from collections.abc import Hashable

import streamlit as st

import graphedit_core as ge
from graphedit_core.network.style import STYLE_PROPERTIES, Style, region_style, style_like
from graphedit_core.ui import session, text
from graphedit_core.ui.edit_page import tasks
from graphedit_core.ui.focus import REVIEW_NAME, Focus
from graphedit_core.ui.widgets import nodes
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.tables import EDGE_ACTIONS

TASK = "restyle"  # also the key of the popover
PROPERTY_LABELS = {"degree_sum": "Sum of degrees", "max_degree": "Maximum degree", "triangles": "Triangles"}
GUIDANCE_LABELS = {
    "exact": "Exact counts",
    "gcn": "GCN regressor",
    "gin": "GIN regressor",
    "transformer": "Graph transformer",
}


def show_restyle_menu(focus: Focus, *, busy: bool) -> None:
    help_text = "Style transfer: changes edges to reach the counts that you set."
    popover = st.popover("Restyle", type="primary", help=help_text, key=TASK, on_change="rerun", disabled=busy)
    if popover.open:
        with popover:
            _show_controls(focus)


def show_target_table(review: Review, region: list[Hashable]) -> None:
    """Show each property before the restyling, its target, and its value with the accepted changes."""
    workspace = session.current()
    egonet = workspace.network.subnetwork(region)
    initial = region_style(workspace.get_review_source(REVIEW_NAME) or egonet, region)
    reached = region_style(egonet.apply(workspace.get_accepted_changes(REVIEW_NAME)), region)
    targets = review.provenance.options["targets"]
    rows = [
        (label, f"{initial[name]:,}", f"{targets[name]:,}" if name in targets else "any", f"{reached[name]:,}")
        for name, label in PROPERTY_LABELS.items()
    ]
    text.show_table(rows, header=["", "Start", "Target", "Reached"])


def _show_controls(focus: Focus) -> None:
    network = session.current().network
    region = ge.egonet(network, **focus.egonet_arguments)
    style = region_style(network, region)
    # The targets are reset whenever the egonet or its style changes.
    egonet_key = (focus.egonet_arguments, style)
    if session.get_workspace_state("restyle-egonet") != egonet_key:
        st.session_state["restyle-reference"] = None
        st.session_state["restyle-targets"] = {"triangles": style["triangles"] + max(3, style["triangles"] // 10)}
        session.set_workspace_state("restyle-egonet", egonet_key)
    targets: Style = st.session_state["restyle-targets"]

    def copy_targets(node: Hashable) -> None:
        reference_region = ge.egonet(network, **{**focus.egonet_arguments, "center": node})
        st.session_state["restyle-targets"] = style_like(network, region, reference_region)
        st.session_state["restyle-reference"] = node

    def set_target(name: str) -> None:
        values = st.session_state["restyle-targets"] | {name: st.session_state[f"target-{name}"]}
        st.session_state["restyle-targets"] = {
            key: values[key] for key in STYLE_PROPERTIES if values.get(key) is not None
        }

    text.show_caption("Set one target or several. A count that you leave empty is free to change.")
    for container, (name, label) in zip(st.columns(3, width=510), PROPERTY_LABELS.items(), strict=True):
        st.session_state[f"target-{name}"] = targets.get(name)
        container.number_input(
            f"{label} (now {style[name]:,})",
            min_value=0,
            max_value=10**9,
            value=None,
            step=2 if name == "degree_sum" else 1,
            placeholder="Any",
            key=f"target-{name}",
            on_change=set_target,
            args=[name],
        )
    nodes.show_node_picker(
        network,
        "Or make it like the neighbourhood of",
        st.session_state["restyle-reference"],
        copy_targets,
        key="reference",
        help="Takes all three targets from that node's egonet, scaled for size.",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        guidance = st.selectbox(
            "Guidance",
            GUIDANCE_LABELS,
            format_func=GUIDANCE_LABELS.__getitem__,
            help="The paper's regressors only estimate the counts, and train for some seconds on first use.",
            **session.remembered("restyle-guidance", "exact"),
        )
        st.button(
            "Restyle this egonet",
            type="primary",
            disabled=not targets,
            on_click=_start_restyle,
            args=[region, guidance],
        )


def _start_restyle(region: list[Hashable], guidance: str) -> None:
    st.session_state[TASK] = False  # closes the popover
    project = session.current().project
    ids_by_text = {str(node): node for node in region}
    # Rejected pairs are locked, because dropping them from the result would miss the targets.
    locked = []
    for action, source, target, *_ in map(json.loads, project.rejected):
        if action in EDGE_ACTIONS and source in ids_by_text and target in ids_by_text:
            locked.append((ids_by_text[source], ids_by_text[target]))
    locked += project.locked
    options = {"targets": st.session_state["restyle-targets"], "guidance": guidance}
    tasks.start_egonet_task(TASK, "A new style", options, constraints={"locked": locked} if locked else None)
