"""Adapting the model to a newly opened network in the background, so that the first search finds it cached."""

import weakref
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import streamlit as st

import graphedit_core as ge
from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import session, warmup
from graphedit_core.workspace.jobs import Job, JobQueue, QueueBusyError

JOB_NAME = "prewarm"  # also the key in the session state
_REGION_NODE_COUNT = 20


@dataclass(frozen=True, kw_only=True)
class PrewarmLimits:
    """Beyond a limit, the adaptation is left to the first search."""

    max_edge_count: int
    queue_capacity: int  # including the one running job
    timeout_seconds: float


PRIVATE_LIMITS = PrewarmLimits(max_edge_count=500_000, queue_capacity=4, timeout_seconds=120)
PUBLIC_LIMITS = PrewarmLimits(max_edge_count=100_000, queue_capacity=12, timeout_seconds=30)


@dataclass(frozen=True)
class PrewarmState:
    original: weakref.ref[Network]  # a change of the column roles replaces the original network
    network: weakref.ref[Network]  # the version that the job adapts to
    job: Job | None


@st.cache_resource(show_spinner=False)
def get_prewarm_queue(limits: PrewarmLimits) -> JobQueue:
    """Return a queue apart from the users' own, so that no job of theirs waits for a worker or is refused."""
    return JobQueue(limits.queue_capacity, timeout_seconds=limits.timeout_seconds)


def start_prewarm() -> None:
    """Submit the job once for each network that this session opens, and cancel that of the previous network."""
    workspace = session.current()
    original = workspace.project.original
    previous: PrewarmState | None = st.session_state.get(JOB_NAME)
    if previous and previous.original() is original:
        return
    if previous and previous.job:
        previous.job.cancel()
    limits = PUBLIC_LIMITS if session.is_public() else PRIVATE_LIMITS
    user_jobs = session.get_job_queue().get_jobs(workspace.token).values()
    job = None
    if len(original.edge_index) <= limits.max_edge_count and all(user_job.wait(0) for user_job in user_jobs):
        queue = get_prewarm_queue(limits)
        queue.cancel_jobs(workspace.token)  # after a reload, that job has the previous session's copy of the network
        adapt = partial(_adapt_model, workspace.network, warmup.preload_model())
        with suppress(QueueBusyError):
            job = queue.submit(workspace.token, JOB_NAME, adapt, title="Adapting", queue_name="speculative")
    st.session_state[JOB_NAME] = PrewarmState(weakref.ref(original), weakref.ref(workspace.network), job)


def get_unfinished_work(network: Network) -> Callable[[ProgressCallback], None] | None:
    """Return the work of a job that is still queued or paused, if `network` is a later version of that job's.

    A search does it first, and then reuses its adapters, which other visitors may share, instead of training new ones.
    """
    state: PrewarmState | None = st.session_state.get(JOB_NAME)
    if state is None or (job := state.job) is None or job.cancelled or job.wait(0):
        return None
    source = state.network()
    if source is None or source is network or source.get_lineage().cache is not network.get_lineage().cache:
        return None
    preload = warmup.preload_model()

    def finish_work(progress: ProgressCallback) -> None:
        _adapt_model(source, preload, progress)
        job.cancel()

    return finish_work


def _adapt_model(network: Network, preload: Future[bool], progress: ProgressCallback) -> None:
    """Edit a small egonet in both ways, which caches all that an edit derives from the whole network."""
    warmup.wait_for_model(preload, progress)
    center = network.ids[get_degrees(network.adjacency).argmax()]
    region = ge.egonet(network, center, max_nodes=_REGION_NODE_COUNT)
    for edit in (ge.expand, ge.denoise):
        with suppress(InputError):  # a complete egonet cannot be expanded
            edit(network, region, samples=1, progress=progress)
