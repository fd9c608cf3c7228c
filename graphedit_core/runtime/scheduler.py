"""Cooperative priority scheduling of server threads. Only a thread inside `Scheduler.schedule_task` is paused.

A task is paused only at a checkpoint: when it reports progress, and before each item of a parallel map.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import IntEnum
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
_POLL_INTERVAL_SECONDS = 0.05  # of a waiting task, for cancellation and for the time limits


class Priority(IntEnum):
    """A lower value is more urgent."""

    PAGE = 0  # is never paused, and takes no slot
    INTERACTIVE = 1
    DEMOTED = 2  # an interactive task that has proved slow, and so must not hold up the others
    LONG = 3  # this priority and the next run only while no task has one of the first three
    SPECULATIVE = 4


@dataclass(frozen=True, kw_only=True)
class SchedulerConfig:
    """Constants of a `Scheduler`.

    Attributes:
        slot_count: Interactive tasks that run at once, and also demoted ones. Each keeps about two cores busy.
        max_interactive_seconds: The run time after which an interactive task is demoted.
        idle_seconds: How long background tasks stay paused after other work, so that a local browser can draw.
        max_pause_seconds: After such a pause, a long task runs to its next checkpoint.
        max_speculative_pause_seconds: The same, for a speculative task.
    """

    slot_count: int = max((os.cpu_count() or 1) // 2, 1)
    max_interactive_seconds: float = 4.0
    idle_seconds: float = 0.2
    max_pause_seconds: float = 1.5
    max_speculative_pause_seconds: float = 10.0


class Task:
    """One scheduled unit of work. Its scheduler's condition guards the attributes."""

    def __init__(self, scheduler: "Scheduler", priority: Priority, check_cancelled: Callable[[], None]) -> None:
        self.scheduler = scheduler
        self.priority = priority
        self.check_cancelled = check_cancelled
        self.is_in_setup = False
        self.awaited_lock: PriorityLock | None = None
        self.start_time = time.perf_counter()
        self._waiting_thread_count = 0
        self._wait_start_time = 0.0
        self._waited_seconds = 0.0

    def get_active_time(self) -> float:
        """Return `time.perf_counter()` without the time for which this task has waited."""
        with self.scheduler.condition:
            now = self._wait_start_time if self._waiting_thread_count else time.perf_counter()
            return now - self._waited_seconds

    @contextmanager
    def exclude_wait_time(self) -> Iterator[None]:
        with self.scheduler.condition:
            if not self._waiting_thread_count:
                self._wait_start_time = time.perf_counter()
            self._waiting_thread_count += 1
        try:
            yield
        finally:
            with self.scheduler.condition:
                self._waiting_thread_count -= 1
                if not self._waiting_thread_count:
                    self._waited_seconds += time.perf_counter() - self._wait_start_time


_current_task = ContextVar[Task | None]("current_task", default=None)
_is_in_setup = ContextVar("is_in_setup", default=False)


class Scheduler:
    """Runs tasks by priority, and within a priority in order of arrival."""

    def __init__(self, config: SchedulerConfig | None = None) -> None:
        self.config = config or SchedulerConfig()
        self.condition = threading.Condition()
        self._tasks: list[Task] = []
        self._background_resume_time = 0.0

    @contextmanager
    def schedule_task(self, priority: Priority, check_cancelled: Callable[[], None] = lambda: None) -> Iterator[None]:
        """Run the block as a task. While the task waits, `check_cancelled` is called, and may raise to end it."""
        task = Task(self, priority, check_cancelled)
        with self.condition:
            self._tasks.append(task)
        token = _current_task.set(task)
        try:
            self.wait_until_runnable(task)
            yield
        finally:
            _current_task.reset(token)
            with self.condition:
                self._tasks.remove(task)
                if priority < Priority.LONG:
                    self._background_resume_time = time.perf_counter() + self.config.idle_seconds
                self.condition.notify_all()

    def wait_until_runnable(self, task: Task) -> None:
        pause_start_time = time.perf_counter()
        with self.condition:
            if self._can_run(task, 0):
                return
            with task.exclude_wait_time():
                while not self._can_run(task, time.perf_counter() - pause_start_time):
                    task.check_cancelled()
                    self.condition.wait(_POLL_INTERVAL_SECONDS)

    def _can_run(self, task: Task, paused_seconds: float) -> bool:
        priority, _ = rank = self._get_rank(task)
        if priority == Priority.PAGE:
            return True
        ranks = [self._get_rank(other) for other in self._tasks if other.awaited_lock is None]
        priorities_ahead = [other_rank[0] for other_rank in ranks if other_rank < rank]
        config = self.config
        if priority < Priority.LONG:
            return priorities_ahead.count(priority) < config.slot_count
        is_speculative = priority == Priority.SPECULATIVE
        max_pause_seconds = config.max_speculative_pause_seconds if is_speculative else config.max_pause_seconds
        if paused_seconds >= max_pause_seconds:
            return True
        is_idle = all(other >= Priority.LONG for other in priorities_ahead)
        return is_idle and time.perf_counter() >= self._background_resume_time

    def _get_rank(self, task: Task) -> tuple[Priority, float]:
        """Return the sort key of `task`. It inherits that of a task that waits for one of its locks."""
        priority = task.priority
        run_seconds = task.get_active_time() - task.start_time
        if priority == Priority.INTERACTIVE and (task.is_in_setup or run_seconds > self.config.max_interactive_seconds):
            priority = Priority.DEMOTED
        ranks = [(priority, task.start_time)]
        for waiter in self._tasks:
            if waiter is not task and waiter.awaited_lock and waiter.awaited_lock.owner is task:
                waiter_priority, start_time = self._get_rank(waiter)
                is_demoted = waiter_priority == Priority.INTERACTIVE and task.is_in_setup
                ranks.append((Priority.DEMOTED if is_demoted else waiter_priority, start_time))
        return min(ranks)


class PriorityLock:
    """A reentrant lock with priority inheritance. A task that waits for it frees its slot, and can be cancelled."""

    def __init__(self) -> None:
        self.owner: Task | None = None
        self._lock = threading.RLock()

    @contextmanager
    def acquire_scoped(self) -> Iterator[None]:
        task = _current_task.get()
        waiter = None if self._lock.acquire(blocking=task is None) else task
        if waiter:
            self._acquire_as_task(waiter)
        previous_owner = self.owner
        self.owner = task
        try:
            yield
        finally:
            self.owner = previous_owner
            self._lock.release()
        if waiter:
            waiter.scheduler.wait_until_runnable(waiter)  # else all waiters would resume at once

    def _acquire_as_task(self, task: Task) -> None:
        condition = task.scheduler.condition
        with condition:
            task.awaited_lock = self
            condition.notify_all()
        try:
            with task.exclude_wait_time():
                while not self._lock.acquire(timeout=_POLL_INTERVAL_SECONDS):
                    task.check_cancelled()
        finally:
            with condition:
                task.awaited_lock = None


@contextmanager
def mark_setup() -> Iterator[None]:
    """Mark one-time work. Only slow work reports progress, so a task that passes a checkpoint in it is demoted."""
    token = _is_in_setup.set(True)
    try:
        yield
    finally:
        _is_in_setup.reset(token)
        if (task := _current_task.get()) and not _is_in_setup.get():
            task.is_in_setup = False


def pass_checkpoint() -> None:
    """Pause this thread's task while more urgent ones need the cores."""
    if task := _current_task.get():
        with task.scheduler.condition:
            task.is_in_setup = _is_in_setup.get()
            task.scheduler.wait_until_runnable(task)


def add_checkpoint(function: Callable[P, T]) -> Callable[P, T]:
    """Return `function` preceded by a checkpoint of this thread's task, to be called on other threads."""
    task = _current_task.get()
    if task is None:
        return function

    def call_after_checkpoint(*args: P.args, **kwargs: P.kwargs) -> T:
        task.scheduler.wait_until_runnable(task)
        return function(*args, **kwargs)

    return call_after_checkpoint


def get_active_time() -> float:
    """Return a monotonic time in seconds that does not advance while this thread's task waits. Time budgets use it."""
    task = _current_task.get()
    return time.perf_counter() if task is None else task.get_active_time()
