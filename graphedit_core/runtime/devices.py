"""Device selection, batch sizes, mixed precision and the fallback for out-of-memory errors."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from functools import cache
from typing import TypeVar

import torch

from graphedit_core.errors import InputError
from graphedit_core.runtime.device_setting import get_device_setting
from graphedit_core.runtime.scheduler import PriorityLock

T = TypeVar("T")
DeviceLike = torch.device | str | None
CPU = torch.device("cpu")
PADDED_DEVICES = {"cuda"}  # device types on which padding costs less than a synchronization to read a tensor's size
_MIN_CPU_BFLOAT16_ROWS = 12_000
_LOW_MEMORY_DIVISOR = 8
_low_memory_mode = ContextVar("low_memory_mode", default=False)
_mps_lock = PriorityLock()  # torch's MPS backend crashes when two threads use it at once

# torch caches a CPU kernel for each of the last 1,024 tensor shapes. Every egonet has new shapes, so memory would grow
# by megabytes per edit. torch reads these limits on first use.
for _name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_name, "32")


def list_device_types() -> list[str]:
    """Return the available device types, the default first. MPS is untested, so it is never the default."""
    availability = {"cuda": torch.cuda.is_available(), "cpu": True, "mps": torch.backends.mps.is_available()}
    return [name for name, is_available in availability.items() if is_available]


def select_device(device: DeviceLike = None) -> torch.device:
    """Return `device` if it is available. The default is `GRAPHEDIT_DEVICE` if set, else CUDA, else the CPU."""
    available_types = list_device_types()
    name = str(device or get_device_setting() or available_types[0])
    device_type, _, index = name.partition(":")
    device_count = torch.cuda.device_count() if device_type == "cuda" else 1
    if device_type not in available_types or (name != device_type and index not in map(str, range(device_count))):
        origin = "" if device else " in GRAPHEDIT_DEVICE"
        choices = " or ".join(map(repr, available_types))
        raise InputError(f"The device {name!r}{origin} is not available here. Use {choices}.")
    return torch.device(name)


def describe_device(device: torch.device) -> str:
    if device.type == "cpu":
        thread_count = torch.get_num_threads()
        return "CPU (1 thread)" if thread_count == 1 else f"CPU ({thread_count} threads)"
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "Apple"
    return f"GPU ({name})"


def get_batch_size(default_size: int) -> int:
    """Return `default_size`, or a fraction of it while `run_with_oom_fallback` retries on the GPU."""
    return max(1, default_size // _LOW_MEMORY_DIVISOR) if _low_memory_mode.get() else default_size


def get_chunk_size(device: torch.device, *, cpu: int, gpu: int) -> int:
    """Return the size for `device`. A CPU is fastest on chunks that fit in its cache, and a GPU on large chunks."""
    return cpu if device.type == "cpu" else get_batch_size(gpu)


@cache
def get_constant_tensor(
    values: tuple[float, ...], device: torch.device, dtype: torch.dtype = torch.float32
) -> torch.Tensor:
    """Return a cached tensor, because each copy to the device synchronizes with it."""
    return torch.tensor(values, dtype=dtype, device=device)


def run_with_oom_fallback(device: DeviceLike, run: Callable[[torch.device], T]) -> tuple[T, torch.device, list[str]]:
    """Call `run(device)`. If the GPU runs out of memory, retry with smaller batches, and then on the CPU.

    On MPS, concurrent calls run one at a time.

    Returns:
        The result, the device that computed it, and warnings for the user.
    """
    selected_device = select_device(device)
    if selected_device.type == "cpu":
        return run(CPU), CPU, []
    attempts = [(False, []), (True, ["The GPU ran out of memory, so this ran in smaller batches."])]
    for is_low_memory, warnings in attempts:
        token = _low_memory_mode.set(is_low_memory)
        try:
            with _mps_lock.acquire_scoped() if selected_device.type == "mps" else nullcontext():
                return run(selected_device), selected_device, warnings
        except RuntimeError as error:
            if "out of memory" not in str(error):  # MPS has no exception class for this
                raise
        finally:
            _low_memory_mode.reset(token)
    return run(CPU), CPU, ["The GPU ran out of memory, so this ran on the CPU."]


def use_mixed_precision(device: torch.device, row_count: int) -> AbstractContextManager[object]:
    """Return a bfloat16 autocast context if the hardware supports it. Emulated bfloat16 is slower than float32.

    The CPU compiles a bfloat16 kernel for each new shape, which is amortized only from `_MIN_CPU_BFLOAT16_ROWS` rows.
    """
    if device.type == "cuda":
        is_faster = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "cpu":
        is_faster = row_count >= _MIN_CPU_BFLOAT16_ROWS and torch.cpu._is_avx512_bf16_supported()
    else:
        is_faster = False
    return torch.autocast(device.type, torch.bfloat16) if is_faster else nullcontext()
