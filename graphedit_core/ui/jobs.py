"""Starting background jobs, and showing their progress. A job continues across page changes and reloads."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import streamlit as st

from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import session, text, warmup
from graphedit_core.workspace.jobs import Job, QueueName
from graphedit_core.workspace.result_repository import JobRequest
from graphedit_core.workspace.store import StorageError
from graphedit_core.workspace.workspace import Workspace

MAX_QUICK_EDGE_COUNT = 20_000  # a job on a whole network with more edges goes to the "long" queue
INLINE_WAIT_SECONDS = 0.8  # a quick job that ends sooner is shown by the script run that started it, without a bar


def start(
    name: str,
    run_job: Callable[[ProgressCallback], Any],
    *,
    title: str,
    restart: Callable[[], object],
    queue_name: QueueName = "quick",
) -> None:
    """Submit a job, and store its request until its result is saved.

    Args:
        run_job: Runs on another thread, and must not call Streamlit. It returns None if it saves its own result.
        title: Rendered as Markdown.
        restart: Starts the job again after a server restart. A `partial` of a module-level function.
    """
    workspace = session.current()
    previous = session.get_job_queue().get_jobs(workspace.token).get(name)
    if previous and previous.title == title and not previous.wait(0) and _get_inline_wait_seconds(previous):
        return  # a double click: the button is disabled only once the progress bar is shown
    preload = warmup.preload_model()

    def run_after_preload(on_progress: ProgressCallback) -> Any:
        warmup.wait_for_model(preload, on_progress)
        return run_job(on_progress)

    def delete_request_if_saved(future: Future[Any]) -> None:
        if not future.cancelled() and future.exception() is None and future.result() is None:
            _save_request(workspace, name, None)

    job = session.get_job_queue().submit(workspace.token, name, run_after_preload, title=title, queue_name=queue_name)
    _save_request(workspace, name, JobRequest(title, restart))
    job.future.add_done_callback(delete_request_if_saved)


def select_queue(network: Network, *, relative_cost: float = 1) -> QueueName:
    """Return the queue for a job on all of `network`. `relative_cost` is per edge, and 1 for a repair."""
    return "long" if relative_cost * len(network.edge_index) > MAX_QUICK_EDGE_COUNT else "quick"


def collect(name: str, on_result: Callable[[Any], object]) -> Job | None:
    """Pass a finished job's result to `on_result` once, or show its error. Return the job while it is running."""
    queue = session.get_job_queue()
    workspace = session.current()
    token = workspace.token
    job = queue.get_jobs(token).get(name)
    if job is None or not job.wait(_get_inline_wait_seconds(job)):
        return job
    with job.collection_lock:  # the next click can interrupt this script run at any point, and start a concurrent one
        if queue.get_jobs(token).get(name) is job:
            session.action(lambda: on_result(job.get_result()))()
            _save_request(workspace, name, None)
            queue.remove_job(token, name)
    return None


@st.fragment(run_every=0.3)
def progress(job: Job, show_details: Callable[[Job], None] | None = None) -> None:
    """Show a progress bar and a cancel button above `show_details(job)`, and rerun the page when the job ends."""
    st.progress(max(job.latest_update.fraction, 0.0), f"{job.title}…")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text.show_caption("Stopping" if job.cancelled else job.latest_update.message)
        st.button("Cancel", key=f"cancel-{job.queue_name}", on_click=job.cancel, disabled=job.cancelled, size="small")
    if show_details:
        show_details(job)
    if job.wait(0.2):
        st.rerun()


def _get_inline_wait_seconds(job: Job) -> float:
    return max(job.submit_time + INLINE_WAIT_SECONDS - time.monotonic(), 0) if job.queue_name == "quick" else 0


def _save_request(workspace: Workspace, name: str, request: JobRequest | None) -> None:
    with suppress(StorageError):  # a full disk or a deleted workspace is reported when the result is saved
        workspace.results.save_job_request(name, request)
