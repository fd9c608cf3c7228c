"""An ordered parallel map over local threads or a Ray cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from threading import Thread
from typing import TypeVar

import numpy as np
import torch

from graphedit_core.runtime.cluster import map_on_cluster
from graphedit_core.runtime.devices import DeviceLike
from graphedit_core.runtime.scheduler import add_checkpoint

Item = TypeVar("Item")
Result = TypeVar("Result")
_MAX_WORKER_COUNT = 4  # each worker holds one item in memory, and all share the GIL
_is_worker_thread = ContextVar("is_worker_thread", default=False)

# Freeing a block of just under 32 MiB raises glibc's dynamic mmap and trim thresholds to their maximum (see
# mallopt(3)). Temporary tensors then reuse heap pages instead of faulting in new ones, which saves a fifth of an edit.
np.empty(31 * 2**20, np.uint8)


def get_worker_device(device: DeviceLike, address: str | None) -> DeviceLike:
    """Default to the CPU on a cluster: if it has no GPU, tasks that request one are never scheduled."""
    return "cpu" if address is not None and device is None else device


def parallel_map(
    function: Callable[[Item], Result], items: Sequence[Item], address: str | None, device: torch.device
) -> Iterator[Result]:
    """Yield `function(item)` in order: on the Ray cluster at `address`, in threads on a CPU, or serially on a GPU."""
    if address is not None:
        yield from map_on_cluster(function, items, address, device)
    elif device.type == "cpu":
        yield from _map_in_threads(function, items)
    else:
        yield from map(function, items)


def _map_in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Divide torch's threads among the items: intra-op threads synchronize, so one busy core would stall them all."""
    thread_count = torch.get_num_threads()
    worker_count = min(thread_count, len(items), _MAX_WORKER_COUNT)
    if worker_count < 2 or _is_worker_thread.get():
        yield from map(function, items)
        return

    def initialize_worker() -> None:
        _is_worker_thread.set(True)
        torch.get_num_threads()  # a thread's first call applies the global default, which would undo the next line
        torch.set_num_threads(thread_count // worker_count)
        # That also set the global default. Restoring it from another thread leaves this thread's count unchanged.
        restoring_thread = Thread(target=torch.set_num_threads, args=[thread_count])
        restoring_thread.start()
        restoring_thread.join()

    with ThreadPoolExecutor(worker_count, initializer=initialize_worker) as pool:
        yield from pool.map(add_checkpoint(function), items)
