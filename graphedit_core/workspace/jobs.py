"""Background jobs in bounded queues, scheduled so that a long fit never blocks a short edit."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Literal

from graphedit_core.errors import Cancelled, GraphEditError
from graphedit_core.network.shared_cache import enable_sharing
from graphedit_core.progress import ProgressCallback, Update
from graphedit_core.runtime.scheduler import Priority, Scheduler, get_active_time, pass_checkpoint

QueueName = Literal["quick", "long", "speculative"]
PRIORITIES: dict[QueueName, Priority] = {
    "quick": Priority.INTERACTIVE,
    "long": Priority.LONG,
    "speculative": Priority.SPECULATIVE,
}
SCHEDULER = Scheduler()  # all queues share the cores
RESULT_TTL_SECONDS = 3600  # how long an uncollected result is kept


class QueueBusyError(GraphEditError):
    """The job was not queued."""


@dataclass(eq=False)
class Job:
    title: str
    queue_name: QueueName
    timeout_seconds: float | None = None  # the maximum run time
    submit_time: float = field(default_factory=time.monotonic)
    start_time: float = 0  # of `get_active_time`
    latest_update: Update = field(default_factory=lambda: Update(0.0, "Waiting for its turn"))
    losses: list[tuple[float, float]] = field(default_factory=list)  # (progress fraction, training loss)
    cancelled: bool = False
    end_time: float | None = None
    future: Future[Any] = field(init=False)
    collection_lock: threading.Lock = field(default_factory=threading.Lock)

    def cancel(self) -> None:
        """Cancel a queued job immediately, or a running job at its next progress report."""
        self.cancelled = True
        self.future.cancel()

    def wait(self, timeout_seconds: float) -> bool:
        """Block for at most `timeout_seconds`, and return whether the job has finished."""
        return self.future.done() or bool(wait([self.future], timeout_seconds).done)

    def get_result(self) -> Any:
        """Return the result, or raise `Cancelled` or the job's `GraphEditError`. A finished job cannot be cancelled."""
        if self.future.cancelled():
            raise Cancelled("Cancelled. Nothing was changed.")
        return self.future.result()

    def check_cancelled(self) -> None:
        # Python waits for pool threads at exit, so Ctrl+C must stop the job too.
        if self.cancelled or not threading.main_thread().is_alive():
            raise Cancelled

    def report_progress(self, update: Update) -> None:
        self.check_cancelled()
        if self.timeout_seconds is not None and get_active_time() - self.start_time > self.timeout_seconds:
            raise GraphEditError(
                f"This server stops a job after {self.timeout_seconds:g} seconds. Try something smaller."
            )
        self.latest_update = update
        if update.loss is not None:
            self.losses.append((update.fraction, update.loss))
        if update.fraction < 1:
            pass_checkpoint()

    def run(self, function: Callable[[ProgressCallback], Any]) -> Any:
        try:
            with SCHEDULER.schedule_task(PRIORITIES[self.queue_name], self.check_cancelled), enable_sharing():
                self.start_time = get_active_time()
                self.report_progress(Update(0.0, "Starting"))
                return function(self.report_progress)
        except GraphEditError:
            raise
        except Exception as error:
            self.check_cancelled()  # at exit, a thread pool refuses work with a RuntimeError
            logging.getLogger(__name__).exception("A job failed")
            raise GraphEditError(
                "That failed unexpectedly, and nothing was changed. The server's log says why."
            ) from error


class JobQueue:
    """Jobs are keyed by owner (a workspace token) and name. `capacity` bounds the active jobs in each queue."""

    def __init__(self, capacity: int, *, timeout_seconds: float | None = None) -> None:
        self._capacity = capacity
        self._timeout_seconds = timeout_seconds
        # Each quick job has a thread, so that the scheduler can run a later one while an earlier one waits.
        self._pools = {
            name: ThreadPoolExecutor(capacity if name == "quick" else 1, f"graphedit-{name}") for name in PRIORITIES
        }
        self._jobs: dict[tuple[str, str], Job] = {}
        self._lock = threading.Lock()

    def submit(
        self, owner: str, name: str, function: Callable[[ProgressCallback], Any], *, title: str, queue_name: QueueName
    ) -> Job:
        with self._lock:
            expiry_time = time.monotonic() - RESULT_TTL_SECONDS
            self._jobs = {
                key: job for key, job in self._jobs.items() if job.end_time is None or job.end_time > expiry_time
            }
            active_jobs = {key: job for key, job in self._jobs.items() if not job.future.done()}
            for (other_owner, other_name), job in active_jobs.items():
                if other_owner == owner and (other_name == name or job.queue_name == queue_name):
                    raise QueueBusyError(f"{job.title} is still running. Wait for it, or cancel it.")
            queued_jobs = [job for job in active_jobs.values() if job.queue_name == queue_name]
            if len(queued_jobs) >= self._capacity:
                raise QueueBusyError("The server is busy with other jobs. Try again in a moment.")
            job = Job(title, queue_name, self._timeout_seconds)
            self._jobs[owner, name] = job
            job.future = self._pools[queue_name].submit(job.run, function)
            job.future.add_done_callback(lambda _: setattr(job, "end_time", time.monotonic()))
            return job

    def get_jobs(self, owner: str) -> dict[str, Job]:
        with self._lock:
            return {name: job for (job_owner, name), job in self._jobs.items() if job_owner == owner}

    def remove_job(self, owner: str, name: str) -> None:
        with self._lock:
            self._jobs.pop((owner, name), None)

    def cancel_jobs(self, owner: str) -> None:
        for name, job in self.get_jobs(owner).items():
            job.cancel()
            self.remove_job(owner, name)
