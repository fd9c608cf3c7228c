import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from graphedit_core.errors import Cancelled
from graphedit_core.network.cache import Cache, CacheKey
from graphedit_core.runtime.scheduler import (
    Priority,
    Scheduler,
    SchedulerConfig,
    add_checkpoint,
    get_active_time,
    pass_checkpoint,
)

TIMEOUT_SECONDS = 30
KEY = CacheKey[str]("test value")
CONFIG = SchedulerConfig(
    slot_count=1, max_interactive_seconds=1e6, idle_seconds=0, max_pause_seconds=1e6, max_speculative_pause_seconds=1e6
)


class Worker:
    """Runs `function` as a task on its own thread. `is_waiting` is set when the task is paused or blocked."""

    def __init__(self, scheduler, priority, function):
        self.is_waiting = threading.Event()
        self.is_cancelled = False
        self.deadline = time.monotonic() + TIMEOUT_SECONDS

        def run_task():
            with scheduler.schedule_task(priority, self.check_cancelled):
                return function()

        self.future = ThreadPoolExecutor(1).submit(run_task)

    def check_cancelled(self):
        self.is_waiting.set()
        if self.is_cancelled or time.monotonic() > self.deadline:
            raise Cancelled

    def wait_until_paused(self):
        assert self.is_waiting.wait(TIMEOUT_SECONDS)
        assert not self.future.done()
        return self

    def get_result(self):
        return self.future.result(TIMEOUT_SECONDS)


def test_tasks_run_by_priority_and_then_in_order_of_arrival():
    scheduler = Scheduler(CONFIG)
    order = []
    requests = [("fit", Priority.LONG), ("first", Priority.INTERACTIVE), ("second", Priority.INTERACTIVE)]
    with scheduler.schedule_task(Priority.INTERACTIVE):
        workers = [
            Worker(scheduler, priority, lambda name=name: order.append(name)).wait_until_paused()
            for name, priority in requests
        ]
    for worker in workers:
        worker.get_result()
    assert order == ["first", "second", "fit"]


def test_a_page_pauses_only_background_tasks_which_can_be_cancelled():
    scheduler = Scheduler(CONFIG)
    with scheduler.schedule_task(Priority.PAGE):
        assert Worker(scheduler, Priority.INTERACTIVE, lambda: "edit").get_result() == "edit"
        worker = Worker(scheduler, Priority.LONG, lambda: "fit").wait_until_paused()
        worker.is_cancelled = True
        with pytest.raises(Cancelled):
            worker.get_result()


def test_a_long_task_is_not_starved():
    scheduler = Scheduler(replace(CONFIG, max_pause_seconds=0.01))
    with scheduler.schedule_task(Priority.INTERACTIVE):
        assert Worker(scheduler, Priority.LONG, lambda: "fit").get_result() == "fit"


def test_a_slow_interactive_task_is_overtaken():
    scheduler = Scheduler(replace(CONFIG, max_interactive_seconds=0.01))
    with scheduler.schedule_task(Priority.INTERACTIVE):
        assert Worker(scheduler, Priority.INTERACTIVE, lambda: "edit").get_result() == "edit"


def test_a_task_that_reports_progress_in_a_cached_computation_is_overtaken():
    scheduler = Scheduler(CONFIG)

    def compute_value():
        pass_checkpoint()
        return Worker(scheduler, Priority.INTERACTIVE, lambda: "edit").get_result()

    with scheduler.schedule_task(Priority.INTERACTIVE):
        assert Cache().get_or_compute(KEY, compute_value) == "edit"


def test_a_background_task_inherits_the_priority_of_an_edit_that_needs_its_value():
    scheduler = Scheduler(CONFIG)
    cache = Cache()
    has_started = threading.Event()
    is_requested = threading.Event()

    def compute_value():
        pass_checkpoint()
        has_started.set()
        is_requested.wait(TIMEOUT_SECONDS)
        pass_checkpoint()
        return "prewarmed"

    Worker(scheduler, Priority.SPECULATIVE, lambda: cache.get_or_compute(KEY, compute_value))
    assert has_started.wait(TIMEOUT_SECONDS)
    with scheduler.schedule_task(Priority.PAGE):
        edit = Worker(scheduler, Priority.INTERACTIVE, lambda: cache.get_or_compute(KEY, lambda: "computed again"))
        edit.wait_until_paused()
        assert Worker(scheduler, Priority.INTERACTIVE, lambda: "other edit").get_result() == "other edit"
        is_requested.set()
        assert edit.get_result() == "prewarmed"


def test_the_worker_threads_of_a_paused_task_wait_and_its_clock_stops():
    scheduler = Scheduler(CONFIG)
    is_waiting = threading.Event()
    with ThreadPoolExecutor(1) as pool, scheduler.schedule_task(Priority.LONG, is_waiting.set):
        process_item = add_checkpoint(lambda: "item")
        has_started = threading.Event()
        is_released = threading.Event()
        Worker(scheduler, Priority.INTERACTIVE, lambda: has_started.set() or is_released.wait(TIMEOUT_SECONDS))
        assert has_started.wait(TIMEOUT_SECONDS)
        item = pool.submit(process_item)
        assert is_waiting.wait(TIMEOUT_SECONDS)
        assert get_active_time() == get_active_time()
        is_released.set()
        assert item.result(TIMEOUT_SECONDS) == "item"
