"""The model's strongest reason for each listed suggestion. They are computed in the background, so no click waits."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import pandas as pd
import streamlit as st

from graphedit_core.errors import GraphEditError
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import session
from graphedit_core.ui.widgets import review_jobs
from graphedit_core.workspace.jobs import Job, JobQueue, QueueBusyError
from graphedit_core.workspace.model_keys import RECOMMEND_TASK
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.revisions import compute_revision
from graphedit_core.workspace.workspace import Workspace

PENDING_TEXT = "Finding the reason…"
_POLL_INTERVAL_SECONDS = 0.5


@dataclass
class ReasonCache:
    """The reasons of one review, by change key."""

    revision: str
    reasons: dict[str, str] = field(default_factory=dict)
    job: Job | None = None
    has_failed: bool = False


@st.cache_resource(show_spinner=False)
def get_reason_queue() -> JobQueue:
    """Return a queue apart from the users' own, so that no job of theirs waits for a worker or is refused."""
    limits = session.get_store().limits
    return JobQueue(limits.queued_jobs, timeout_seconds=limits.job_seconds)


def get_reason_cache(review_name: str) -> ReasonCache:
    """Return the session's cache, which is replaced when the inputs of the review's scores change."""
    review = session.current().project.reviews[review_name]
    options = {name: value for name, value in review.provenance.options.items() if name != "feedback"}
    revision = compute_revision([review.provenance.task, options, review.revisions])
    cache: ReasonCache | None = session.get_workspace_state(f"reasons-{review_name}")
    if cache is None or cache.revision != revision:
        cache = ReasonCache(revision)
        session.set_workspace_state(f"reasons-{review_name}", cache)
    return cache


def add_reasons(review_name: str, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `rows` with their known reasons in the column `evidence`, and request the others."""
    workspace = session.current()
    review = workspace.project.reviews[review_name]
    is_supported = review.provenance.task == RECOMMEND_TASK or review_jobs.is_scored_repair(review)
    if not is_supported or review_jobs.has_model_changed(workspace, review):
        return rows
    cache = get_reason_cache(review_name)
    if (job := cache.job) and job.wait(0):
        try:
            cache.reasons.update(job.get_result())
        except GraphEditError:  # a timeout, or a model that has no explanations
            cache.has_failed = True
        cache.job = None
    unexplained = rows.loc[[key not in cache.reasons for key in rows["key"]]]
    if len(unexplained) and cache.job is None and not cache.has_failed:
        queue = get_reason_queue()
        owner = f"{workspace.token}/{review_name}"
        queue.cancel_jobs(owner)
        explain = partial(_explain_rows, workspace, review_name, review, unexplained)
        with suppress(QueueBusyError):
            cache.job = queue.submit(owner, "reasons", explain, title="Explaining", queue_name="speculative")
    placeholder = PENDING_TEXT if cache.job else ""
    return rows.assign(evidence=[cache.reasons.get(key, placeholder) for key in rows["key"]])


def poll_reasons(review_name: str) -> None:
    """Rerun the page when the requested reasons are ready."""
    job = get_reason_cache(review_name).job
    is_inside_page_run = True

    @st.fragment(run_every=_POLL_INTERVAL_SECONDS)
    def rerun_when_done() -> None:
        # A rerun from inside the page's run would drop the click that started that run.
        if job and job.wait(0) and not is_inside_page_run:
            st.rerun()

    if job:
        with st.container(key="hidden-poll"):
            rerun_when_done()
    is_inside_page_run = False


def _explain_rows(
    workspace: Workspace, review_name: str, review: Review, rows: pd.DataFrame, progress: ProgressCallback
) -> dict[str, str]:
    from graphedit_core.tasks.change_reasons import explain_changes  # imports torch

    with workspace.lock:
        if review_name not in workspace.project.reviews:  # closed while this job was queued
            return {}
        network = workspace.get_review_source(review_name) or workspace.network
    origin = review.provenance
    source_degrees = get_degrees(network.adjacency)[network.get_node_indices(rows["source"])]
    table = explain_changes(
        network,
        rows,
        origin.options,
        cold_start=origin.task == RECOMMEND_TASK and not source_degrees.any(),
        model=review_jobs.select_model(workspace, origin)[0],
        progress=progress,
    )
    return dict(zip(rows["key"], table["explanation"], strict=True))
