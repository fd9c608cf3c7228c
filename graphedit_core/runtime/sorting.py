"""Sorting and selection through NumPy's SIMD routines, which its stable sort, `np.unique` and torch do not use."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor


def argsort_stable(values: np.ndarray) -> np.ndarray:
    """Equivalent to `np.argsort(values, kind="stable")` for a vector, and twice as fast on a long one."""
    order = np.argsort(values)
    sorted_values = values[order]
    differs = sorted_values[1:] != sorted_values[:-1]
    differs &= sorted_values[:-1] == sorted_values[:-1]  # NaNs sort last, and tie with each other
    if differs.all():
        return order
    run_offsets = np.append(0, differs.cumsum()) * len(values)
    order += run_offsets
    order.sort()
    order -= run_offsets
    return order


def select_top_entries(values: Tensor, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the column indices and the values of the `count` largest entries in each row, by decreasing value.

    `values` must be float32. The order among negative values is unspecified. On the CPU, the lower index wins a tie.
    """
    import torch  # the app's pages import this module, and must not wait for torch

    if values.device.type != "cpu":
        top = values.topk(count)
        return top.indices.cpu().numpy(), top.values.cpu().numpy()
    # The bits of nonnegative floats sort as integers. A key is their complement, followed by the column index.
    bits = values.contiguous().view(torch.int32).long()
    keys = torch.arange(values.shape[1]).sub(2**32).sub(bits, alpha=2**32).numpy()
    keys.partition(count - 1)
    top_keys = np.sort(keys[:, :count])
    return top_keys & 0xFFFFFFFF, (~(top_keys >> 32)).astype(np.int32).view(np.float32)
