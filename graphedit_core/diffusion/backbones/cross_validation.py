"""Out-of-fold edge logits, for backbones that cannot score a pair while its own state is visible."""

from collections.abc import Callable

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch

_FOLD_COUNT = 6
# In a small graph, each masked pair removes a larger part of the information, so fewer are masked at once.
_SMALL_GRAPH_NODE_COUNT = 16
_SMALL_GRAPH_FOLD_COUNT = 16


def cross_validate_logits(batch: Batch, target_mask: Tensor, predict_masked: Callable[[Tensor], Tensor]) -> Tensor:
    """Return the editable pairs' logits, where each pair in `target_mask` is scored with its fold masked.

    `predict_masked` takes a (p,) mask of the pairs to withhold, and returns the logits of all editable pairs.
    """
    fold_count = _FOLD_COUNT if batch.node_mask.shape[1] > _SMALL_GRAPH_NODE_COUNT else _SMALL_GRAPH_FOLD_COUNT
    target_counts = batch.sum_per_graph(target_mask.long())
    graph_offsets = target_counts.cumsum(0) - target_counts
    pair_fold = (target_mask.cumsum(0) - 1 - graph_offsets[batch.pair_batch_index]) % fold_count
    logits = predict_masked(target_mask & (pair_fold == 0))
    for fold in range(1, fold_count):
        fold_mask = target_mask & (pair_fold == fold)
        if fold_mask.any():
            logits = torch.where(batch.select_editable(fold_mask), predict_masked(fold_mask), logits)
    return logits
