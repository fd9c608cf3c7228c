"""Ranking a review again, with its accepted and rejected rows as feedback."""

from dataclasses import replace

import streamlit as st

from graphedit_core.errors import InputError
from graphedit_core.ui import jobs, review, session
from graphedit_core.ui.widgets import review_jobs
from graphedit_core.workspace.feedback import collect_feedback
from graphedit_core.workspace.tables import to_columns


def is_available(review_name: str) -> bool:
    open_review = session.current().project.reviews.get(review_name)
    return open_review is not None and review_jobs.is_scored_repair(open_review)


def show_rerank_button(job_name: str, review_name: str, max_row_count: int, *, busy: bool = False) -> None:
    if is_available(review_name):
        st.button(
            "Rank again from my decisions",
            icon=":material/sort:",
            help="Learns from the ticked and the rejected rows among those listed so far, and sorts the others again.",
            width="stretch",
            disabled=busy,
            on_click=_start_reranking,
            args=[job_name, review_name, max_row_count],
        )


@session.action
def _start_reranking(job_name: str, review_name: str, max_row_count: int) -> None:
    workspace = session.current()
    if not is_available(review_name):
        return
    open_review = workspace.project.reviews[review_name]
    listed_rows = workspace.get_pending_changes(review_name).head(review.get_inbox(review_name).row_limit)
    labels = collect_feedback(workspace.project, review_name, listed_rows.index.max() + 1 if len(listed_rows) else None)
    if labels.empty:
        raise InputError("Tick or reject some suggestions first.")
    origin = open_review.provenance
    review_jobs.start_review_job(
        job_name,
        review_name,
        replace(origin, options={**origin.options, "feedback": to_columns(labels)}),
        title="Ranking again",
        queue_name=jobs.select_queue(workspace.network) if open_review.region is None else "quick",
        region=open_review.region,
        max_row_count=max_row_count,
    )
