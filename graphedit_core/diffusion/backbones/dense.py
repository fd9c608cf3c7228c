"""Conversion between a batch's pair lists and dense (b, n, n) tensors."""

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch


def to_dense_adjacency(batch: Batch, values: Tensor) -> Tensor:
    """Scatter per-pair `values` into symmetric matrices, shape (b, n, n)."""
    graph_count, node_count = batch.node_mask.shape
    flat = torch.zeros(graph_count * node_count * node_count, device=values.device)
    one_way = flat.index_copy_(0, _get_flat_indices(batch), values.float()).view(graph_count, node_count, node_count)
    return one_way + one_way.mT


def compute_dense_degree(batch: Batch, edge_mask: Tensor) -> Tensor:
    """Return the degree of each node among the pairs in `edge_mask`, shape (b, n)."""
    return to_dense_adjacency(batch, edge_mask).sum(2)


def gather_editable_pairs(batch: Batch, dense: Tensor) -> Tensor:
    """Return the entries of a (b, n, n, ...) tensor at the editable pairs, shape (editable_count, ...)."""
    return dense.flatten(0, 2).index_select(0, batch.select_editable(_get_flat_indices(batch)))


def _get_flat_indices(batch: Batch) -> Tensor:
    node_count = batch.node_mask.shape[1]
    return batch.pairs[:, 0] * node_count + batch.pairs[:, 1] % node_count
