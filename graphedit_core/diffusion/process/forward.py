"""The forward process q(x_t | x_0) on binary edges."""

from typing import TypeVar

import numpy as np
from torch import Tensor

LOG_EPSILON = 1e-30  # replaces a probability of zero under a logarithm

Array = TypeVar("Array", np.ndarray, Tensor)


def add_noise(
    edge_mask: Array, deletion_rate: Array | float, insertion_rate: Array | float, uniform_sample: Array
) -> Array:
    """Sample x_t, with q(x_t = 0 | x_0 = 1) = `deletion_rate` and q(x_t = 1 | x_0 = 0) = `insertion_rate`.

    `edge_mask` is x_0, and `uniform_sample` holds one sample from U(0, 1) for each of its entries.
    """
    is_kept = edge_mask & (uniform_sample >= deletion_rate)
    is_inserted = ~edge_mask & (uniform_sample < insertion_rate)
    return is_kept | is_inserted


def compute_log_likelihood_ratio(deletion_rate: Tensor, insertion_rate: Tensor) -> tuple[Tensor, Tensor]:
    """Return log q(x_t | x_0 = 1) - log q(x_t | x_0 = 0), first for x_t = 0 and then for x_t = 1.

    Without insertions an observed edge is certain, and without deletions a non-edge is. The ratio then saturates,
    which acts as the inpainting mask of expansion and of denoising.
    """
    non_edge_ratio = deletion_rate.clamp(min=LOG_EPSILON) / (1 - insertion_rate)
    edge_ratio = (1 - deletion_rate).clamp(min=1e-6) / insertion_rate.clamp(min=LOG_EPSILON)
    return non_edge_ratio.log(), edge_ratio.log()
