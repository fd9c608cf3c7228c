"""Score given pairs, recommend edges for one node, or add a node."""

import streamlit as st

from graphedit_core.ui import frame, jobs, panes, prewarm, review, session, text
from graphedit_core.ui.query_page import new_node, pairs, recommendations
from graphedit_core.ui.query_page.recommendations import REVIEW_NAME
from graphedit_core.ui.repair_page import neighborhood
from graphedit_core.ui.widgets import history, review_jobs

MODE_LABELS = {"pairs": "Given pairs", "node": "One node", "new": "Add a node"}

frame.ensure_frame()

workspace = session.current()
pair_job = jobs.collect(pairs.JOB_NAME, lambda _: None)
node_job = review_jobs.collect_review(REVIEW_NAME)
job = pair_job or node_job

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    mode = st.segmented_control(
        "What to ask about",
        MODE_LABELS,
        format_func=MODE_LABELS.__getitem__,
        required=True,
        size="large",
        label_visibility="collapsed",
        **session.remembered("query-mode", "pairs"),
    )
    history.show_undo_redo(labeled=False)

if mode == "pairs":
    input_column, result_column = st.columns([27, 73])
    with input_column, st.container(gap="xsmall"):
        pairs.show_pair_inputs(busy=job is not None)
    with result_column, st.container(gap="xsmall"):
        if job:
            jobs.progress(job)
        else:
            pairs.show_scores()
elif mode == "node":
    input_column, list_column, drawing_column = st.columns([25, 37, 38])
    with input_column, st.container(gap="xsmall"):
        recommendations.show_recommendation_inputs(busy=job is not None)
    open_review = None if job else workspace.project.reviews.get(REVIEW_NAME)
    with list_column, st.container(gap="xsmall", key="review-column" if open_review or job else None):
        if job:
            jobs.progress(job)
        elif open_review:
            recommendations.show_review_heading(open_review)
            height = panes.format_review_height(250)
            review.show_review_list(REVIEW_NAME, height=height, on_select=neighborhood.select_pair)
            review.show_apply_bar(REVIEW_NAME)
        else:
            text.show_caption("Pick a node and press Recommend edges. Tick the ones that you accept, and apply them.")
    if open_review:
        with drawing_column, st.container(gap="xsmall"):
            neighborhood.show_neighborhood(REVIEW_NAME, panes.get_selected_coloring())
else:
    new_node.show_new_node_form(busy=job is not None)
    if job:
        jobs.progress(job)

prewarm.start_prewarm()
