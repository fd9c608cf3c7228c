"""The tabs beside the Edit page's drawing."""

import math
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
import streamlit as st
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.changes import ADD, REMOVE, count_stored_edges
from graphedit_core.network.network import DIRECTED_COLUMN, Network
from graphedit_core.network.statistics import compute_clustering
from graphedit_core.ui import feedback, panes, review, session, text
from graphedit_core.ui.drawing.edges import build_edge_table, get_weight_label
from graphedit_core.ui.edit_page import restyling, tasks
from graphedit_core.ui.focus import REVIEW_NAME, Focus, set_center
from graphedit_core.ui.widgets import changes, columns, forecast, nodes
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.tables import get_change_keys

# Bounds on how many undecided suggestions are drawn.
MIN_DRAWN_SUGGESTION_COUNT = 3
MAX_DRAWN_SUGGESTION_COUNT = 15
_DIRECTION_LABELS = {"out": "From this node", "in": "To this node"}
_NOTICE_LINE_LENGTH = 42  # characters, in a window of 1280 pixels


def show_review_panel(focus: Focus) -> None:
    workspace = session.current()
    if focus.review:
        reserved_pixels = 272
        if focus.review.provenance.task == restyling.TASK:
            restyling.show_target_table(focus.review, focus.region)
            reserved_pixels += 136
        for note in focus.review.notes:
            text.show_notice(note)
            reserved_pixels += 24 + 24 * math.ceil(len(note) / _NOTICE_LINE_LENGTH)
        has_removals = (focus.review.suggestions["action"] == REMOVE).any()
        if has_removals:
            reserved_pixels += 34
        if forecast.has_repeats(focus.review):
            forecast.show_repeats(focus.review)
            reserved_pixels += 46
        if feedback.is_available(REVIEW_NAME):
            reserved_pixels += 44
        review.show_review_list(REVIEW_NAME, height=panes.format_review_height(reserved_pixels))
        if has_removals:
            review.show_connectivity_checkbox(REVIEW_NAME)
        review.show_apply_bar(REVIEW_NAME)
        feedback.show_rerank_button(REVIEW_NAME, REVIEW_NAME, tasks.MAX_SUGGESTION_COUNT)
    elif other_review := workspace.project.reviews.get(REVIEW_NAME):
        text.show_notice(f"Still open for review: {other_review.provenance.title}.")
        st.button("Back to those suggestions", on_click=session.update_view, kwargs=other_review.provenance.egonet)
    else:
        st.markdown(
            "1. Search for a node, or click one.\n"
            "2. Press **Find missing edges**, **Find false edges**, **Find both** or **Restyle**.\n"
            "3. Tick the suggestions that you accept, and apply them."
        )
        text.show_caption("Every change is saved at once, and can be undone.")
        caption = "Open Node to change an edge by hand"
        if columns.get_selectable_columns(workspace.network):
            caption += ", or ask what if the centre were different"
        text.show_caption(f"{caption}.")


def get_drawn_suggestions(focus: Focus) -> pd.DataFrame | None:
    """Return the most probable undecided suggestions, followed by those that Apply would commit."""
    if focus.review is None:
        return None
    pending = session.current().get_pending_changes(REVIEW_NAME)
    undecided = pending[pending["verdict"] == "open"]
    probable_count = np.count_nonzero(undecided["probability"] >= 0.05)
    drawn_count = np.clip(probable_count, MIN_DRAWN_SUGGESTION_COUNT, MAX_DRAWN_SUGGESTION_COUNT)
    accepted = pending[pending["verdict"] == "accepted"]
    is_applicable = accepted["key"].isin(get_change_keys(session.current().get_accepted_changes(REVIEW_NAME)))
    skipped_removals = accepted[~is_applicable].assign(verdict="open")
    return pd.concat([undecided.head(drawn_count), skipped_removals, accepted[is_applicable]])


def show_samples_panel(focus: Focus) -> tuple[pd.DataFrame | None, list[pd.DataFrame]]:
    """Return the selected sample, and its state after each reverse step."""
    workspace = session.current()
    if focus.review is None or not focus.review.samples:
        text.show_caption(
            "Find missing or false edges first. The model then also draws several whole versions of the egonet."
        )
        return None, []
    text.show_caption(
        "Each sample is one whole version of the egonet. Press Play, above the drawing, to watch it being drawn."
    )
    sample_count = len(focus.review.samples)
    number = st.number_input(f"Sample, of {sample_count}", 1, sample_count, key=f"sample-of-{sample_count}")
    sample = workspace.get_sample_changes(REVIEW_NAME, number - 1)
    action_counts = sample["action"].value_counts()
    text.show_table([("Edges to add", action_counts.get(ADD, 0)), ("To remove", action_counts.get(REMOVE, 0))])
    if row_description := changes.describe_changed_rows(sample):
        text.show_caption(row_description)
    review.show_apply_sample_button(REVIEW_NAME, number - 1, disabled=sample.empty)
    frames = focus.review.frames[number - 1] if focus.review.frames else []
    return sample, [workspace.drop_rejected(frame) for frame in frames]


def show_node_panel(focus: Focus) -> None:
    workspace = session.current()
    network = workspace.network
    other_node = session.get_view_node("other")
    text.show_heading(nodes.get_label(network, focus.center))
    nodes.show_node_picker(
        network, "Add or remove an edge to", other_node, lambda node: session.update_view(other=node), key="other"
    )
    if other_node is not None and other_node != focus.center:
        _show_manual_edit(network, focus.center, other_node)
    with st.container(height=370, border=False):
        nodes.show_node_attributes(network, focus.center)


def _show_manual_edit(network: Network, center: Hashable, other_node: Hashable) -> None:
    """In a directed network the change acts on one arc."""
    source = center
    target = other_node
    if network.directed:
        direction = st.segmented_control(
            "Direction",
            _DIRECTION_LABELS,
            format_func=_DIRECTION_LABELS.__getitem__,
            required=True,
            label_visibility="collapsed",
            **session.remembered("direction", "out"),
        )
        if direction == "in":
            source = other_node
            target = center
    change = pd.DataFrame({"source": [source], "target": [target], "action": [ADD]})
    if network.directed:
        change[DIRECTED_COLUMN] = True
    row_count = int(count_stored_edges(network, change)[0])
    label = "Add the edge"
    weight_label = None if row_count else get_weight_label(network)
    if row_count:
        change["action"] = REMOVE
        label = "Remove the edge" if row_count == 1 else f"Remove {row_count} edges"
    elif weight_label is not None:
        help_text = "If empty, an edge that you removed gets its own weight back, and a new one an imputed weight."
        st.number_input(
            "Weight", value=None, step=1.0, format="%g", placeholder="Automatic", help=help_text, key="weight"
        )
    separator = "→" if network.directed else "and"
    origin = Provenance(
        title=f"By hand: {nodes.get_label(network, source)} {separator} {nodes.get_label(network, target)}"
    )

    def commit_change() -> None:
        # Read in the callback: a weight typed just before the click was not rendered.
        weight = None if weight_label is None else st.session_state.get("weight")
        changes.commit_changes(origin, change if weight is None else change.assign(**{str(weight_label): weight}))

    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.button(label, width="stretch", key=f"by-hand-{row_count}", on_click=commit_change)
        st.button("Go there", on_click=set_center, args=[other_node])


def show_statistics_panel(focus: Focus) -> None:
    workspace = session.current()
    edited = workspace.network.subnetwork(focus.region)
    if focus.review:
        edited = edited.apply(workspace.get_accepted_changes(REVIEW_NAME))
    before = format_statistics(workspace.project.baseline, focus.region)
    after = format_statistics(edited, focus.region)
    text.show_table([(name, before[name], after[name]) for name in before], header=["This egonet", "Before", "After"])
    text.show_caption(
        "After includes the ticked suggestions. Only Edges counts each direction. Parallel edges and self-loops "
        "are not counted."
    )


def format_statistics(network: Network, region: Sequence[Hashable]) -> dict[str, str]:
    adjacency = get_induced_subgraph(network.adjacency, network.get_node_indices(region))
    node_count = len(region)
    degree = get_degrees(adjacency).astype(float)
    coefficients = compute_clustering(adjacency)
    edge_counts = {"Edges": f"{degree.sum() / 2:,.0f}"}
    if network.directed:
        is_arc = build_edge_table(network, network.get_node_indices(region))["is_arc"]
        edge_count = is_arc.sum() + (~is_arc).sum() // 2
        edge_counts = {"Edges": f"{edge_count:,}", "Linked pairs": edge_counts["Edges"]}
    return {
        **edge_counts,
        "Density": f"{degree.sum() / max(node_count * (node_count - 1), 1):.3f}",
        "Mean degree": f"{degree.mean():.2f}",
        "Maximum degree": f"{degree.max():,.0f}",
        "Triangles": f"{coefficients @ (degree * (degree - 1)) / 6:,.0f}",
        "Mean clustering": f"{coefficients.mean():.3f}",
        "Components": f"{connected_components(adjacency, directed=False)[0]:,}",
    }
