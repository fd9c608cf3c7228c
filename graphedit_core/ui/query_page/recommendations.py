"""Recommending edges for one node, as a review."""

from collections.abc import Hashable
from dataclasses import replace
from functools import partial

import streamlit as st

import graphedit_core as ge
from graphedit_core.network.changes import ADD
from graphedit_core.network.network import DIRECTED_COLUMN
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import focus, jobs, session, text
from graphedit_core.ui.repair_page import constraints
from graphedit_core.ui.widgets import nodes, review_jobs, settings
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.model_keys import RECOMMEND_TASK
from graphedit_core.workspace.review_decisions import drop_rejected
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.revisions import NETWORK_INPUT

REVIEW_NAME = "query"  # also the name of its job
DEFAULT_EDGE_COUNT = 10
MAX_EDGE_COUNT = 100  # the limit of `recommend_edges`, whose module imports torch
_NO_PARTNER_NOTE = (
    "No partner is possible: each is linked already, rejected or excluded by a constraint. In a two-mode network, "
    "a node without edges needs a column that gives its side, or one edge that you add by hand."
)


def select_node(node: Hashable) -> None:
    session.update_view(**{"query-node": node})


def get_selected_node() -> Hashable:
    return session.get_view_node("query-node", focus.get_egonet_arguments()["center"])


def show_recommendation_inputs(*, busy: bool) -> None:
    network = session.current().network
    node = get_selected_node()
    nodes.show_node_picker(network, "Node", node, select_node, key="query-node")
    st.number_input("Edges to list", 1, MAX_EDGE_COUNT, **session.remembered("query-count", DEFAULT_EDGE_COUNT))
    st.button("Recommend edges", type="primary", disabled=busy, on_click=start_recommendation)
    constraints.show_constraint_summary()
    with st.container(height=300, border=False):
        nodes.show_node_attributes(network, node)


@session.action
def start_recommendation() -> None:
    workspace = session.current()
    node = get_selected_node()
    edge_count = workspace.view_state.get("query-count", DEFAULT_EDGE_COUNT)
    # Rejected rows are dropped from the result, so as many more are requested.
    top_k = min(edge_count + len(workspace.project.rejected), MAX_EDGE_COUNT)
    origin = Provenance(
        title=f"Edges for {nodes.get_label(workspace.network, node)}",
        task=RECOMMEND_TASK,
        options={"nodes": [node], "top_k": top_k, **settings.get_repair_options("expand")},
        constraints=constraints.get_constraint_arguments() or None,
    )
    _start_job(origin, edge_count)


def show_review_heading(review: Review) -> None:
    text.show_heading(review.provenance.title)
    for note in review.notes:
        text.show_notice(note)


def _start_job(origin: Provenance, edge_count: int) -> None:
    workspace = session.current()
    source = workspace.get_snapshot()

    def run_recommendation(progress: ProgressCallback) -> review_jobs.ReviewResult:
        model_revisions = review_jobs.get_model_revisions(workspace, origin)
        model, notes = review_jobs.select_model(workspace, origin)
        pair_constraints = ge.Constraints(**origin.constraints or {})
        table = ge.recommend_edges(
            source.network, **origin.options, constraints=pair_constraints, model=model, progress=progress
        )
        table.insert(2, "action", ADD)
        if source.network.directed:
            table[DIRECTED_COLUMN] = True
        review = Review(
            provenance=replace(origin, model=model.name if model else "shipped"),
            suggestions=drop_rejected(source.project, table).head(edge_count),
            notes=notes if len(table) else [*notes, _NO_PARTNER_NOTE],
            revisions={NETWORK_INPUT: source.project.network_revision, **model_revisions},
        )
        return review_jobs.ReviewResult(REVIEW_NAME, review, frozenset())

    jobs.start(
        REVIEW_NAME,
        run_recommendation,
        title="Recommending edges",
        restart=partial(_start_job, origin, edge_count),
        queue_name=jobs.select_queue(source.network),
    )
