import threading

import pytest

from graphedit_core.errors import Cancelled, GraphEditError, InputError
from graphedit_core.progress import report_progress
from graphedit_core.workspace.jobs import JobQueue, QueueBusyError


@pytest.fixture
def queue():
    queue = JobQueue(capacity=2)
    yield queue
    for owner in ("ana", "bo", "cy"):
        queue.cancel_jobs(owner)


def submit_endless_job(queue, owner):
    """Return a job that reports progress until it is cancelled, and an event that is set when it starts."""
    started = threading.Event()

    def run_job(progress):
        while True:
            report_progress(progress, 0.5, "Fitting", loss=1.0)
            started.set()
            threading.Event().wait(0.005)

    return queue.submit(owner, "fit", run_job, title="Fitting", queue_name="long"), started


def test_long_job_does_not_block_quick_jobs_and_can_be_cancelled(queue):
    job, started = submit_endless_job(queue, "ana")
    assert started.wait(10)
    assert queue.submit("bo", "edit", lambda progress: 42, title="Editing", queue_name="quick").get_result() == 42
    assert job.latest_update.message == "Fitting"
    assert job.losses[0] == (0.5, 1.0)
    assert not job.wait(0)
    job.cancel()
    assert job.wait(10)
    with pytest.raises(Cancelled):
        job.get_result()


def test_queue_is_bounded_per_owner_and_globally(queue):
    submit_endless_job(queue, "ana")
    with pytest.raises(QueueBusyError, match="still running"):
        submit_endless_job(queue, "ana")
    waiting, started = submit_endless_job(queue, "bo")
    with pytest.raises(QueueBusyError, match="server is busy"):
        submit_endless_job(queue, "cy")
    waiting.cancel()
    assert waiting.wait(0)
    assert not started.is_set()
    submit_endless_job(queue, "cy")


def test_get_jobs_returns_only_the_owners_jobs(queue):
    job, _ = submit_endless_job(queue, "ana")
    assert queue.get_jobs("ana") == {"fit": job}
    assert queue.get_jobs("bo") == {}


@pytest.mark.parametrize(("error", "message"), [(InputError("No such node."), "No such node"), (KeyError("x"), "log")])
def test_failed_job_raises_a_user_facing_error(queue, error, message):
    def run_job(progress):
        raise error

    with pytest.raises(GraphEditError, match=message):
        queue.submit("ana", "edit", run_job, title="Editing", queue_name="quick").get_result()


def test_job_is_stopped_after_the_timeout():
    job, _ = submit_endless_job(JobQueue(capacity=1, timeout_seconds=0.05), "ana")
    assert job.wait(10)
    with pytest.raises(GraphEditError, match=r"stops a job after 0\.05 seconds"):
        job.get_result()
