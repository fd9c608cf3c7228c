"""Sparse products with a batch's adjacency matrices, one column block at a time, so no n-by-n array is allocated."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from graphedit_core.runtime.devices import get_chunk_size

_CPU_BLOCK_ENTRY_COUNT = 2**18
_GPU_BLOCK_ENTRY_COUNT = 2**25
# With AVX2, embedding_bag sums 112 columns in registers in one pass over the arcs. 128 cost a third more per column.
_REGISTER_BLOCK_WIDTH = 112


def scatter_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Return `size` rows, of which row k is the sum of the rows of `values` whose `index` is k."""
    return values.new_zeros(size, *values.shape[1:]).index_add_(0, index, values)


class RowSelection:
    """The rows where a mask is true.

    With `padded`, it selects every row and `apply_mask` zeroes the others. No tensor's shape then depends on the
    mask, which avoids a device synchronization.
    """

    def __init__(self, mask: Tensor, *, padded: bool) -> None:
        self.rows = torch.arange(len(mask), device=mask.device) if padded else mask.nonzero()[:, 0]
        self.mask = mask if padded else None

    def apply_mask(self, values: Tensor) -> Tensor:
        """Zero the padding rows of `values`, shape (row_count, k)."""
        return values if self.mask is None else values * self.mask[:, None]


class BatchAdjacency:
    """The adjacency matrices A of b graphs of n nodes, stacked to shape (b * n, n). Each edge is two arcs.

    Attributes:
        edges: The selected pairs, shape (edge_count, 2).
        rows: Source node of each arc, ascending.
        columns: Target node of each arc.
        arc_edge_index: Row of `edges` for each arc.
        row_offsets: CSR offsets into the arcs, shape (b * n + 1,).
        degree: Shape (b * n,).
        blocks: The column range of each block.
    """

    def __init__(
        self,
        pairs: Tensor,
        graph_count: int,
        node_count: int,
        *,
        edge_selection: RowSelection | None = None,
        column_count: int | None = None,
    ) -> None:
        """Use the `edge_selection` of `pairs` as edges, or all of `pairs` if it is None.

        With `column_count`, the blocks cover only that many leading columns, and entries in the others read as zero.
        """
        device = pairs.device
        row_count = graph_count * node_count
        self.graph_count = graph_count
        self.node_count = node_count
        self.column_count = column_count or node_count
        self.edge_selection = edge_selection or RowSelection(torch.ones_like(pairs[:, 0]), padded=False)
        self.edges = pairs.index_select(0, self.edge_selection.rows)
        sorted_rows, arc_order = self.edges.T.flatten().int().sort(stable=True)
        self.rows = sorted_rows.long()
        self.columns = self.edges.flip(1).T.flatten().index_select(0, arc_order)
        self.arc_edge_index = arc_order % max(len(self.edges), 1)
        self.row_offsets = torch.searchsorted(self.rows, torch.arange(row_count + 1, device=device))
        self._columns_int32 = self.columns.int()  # embedding_bag is a tenth faster with 32-bit indices
        self._row_offsets_int32 = self.row_offsets.int()

        self._arc_mask: Tensor | None = None
        if self.edge_selection.mask is None:
            entry_count = get_chunk_size(device, cpu=_CPU_BLOCK_ENTRY_COUNT, gpu=_GPU_BLOCK_ENTRY_COUNT)
            self.block_width = max(1, entry_count // row_count // _REGISTER_BLOCK_WIDTH) * _REGISTER_BLOCK_WIDTH
            if column_count is not None and device.type == "cpu":  # two blocks keep two cores busy
                self.block_width = min(self.block_width, -(-column_count // 16) * 8)
        else:
            self._arc_mask = self.edge_selection.mask.index_select(0, self.arc_edge_index).float()
            self.block_width = node_count  # splitting entries into blocks would synchronize with the device
        self.blocks = [
            range(start, min(start + self.block_width, self.column_count))
            for start in range(0, self.column_count, self.block_width)
        ]
        self.degree = self.matmul(torch.ones(row_count, 1, device=device))[:, 0]
        self._arc_entries = BlockEntries(self, self.rows, self.columns, includes_all_rows=True)

    def matmul(self, dense: Tensor, weights: Tensor | None = None) -> Tensor:
        """Return A @ dense, with optional arc `weights`.

        If `weights` requires a gradient, the two arcs of each edge must have equal weights.
        """
        if _is_differentiated(weights):
            return _SymmetricProduct.apply(self, dense, weights)
        weights = self._mask_arc_weights(None if weights is None else weights.detach())
        return _multiply_csr(self._columns_int32, self._row_offsets_int32, weights, dense)

    def multiply_rows(self, rows: range, dense: Tensor, weights: Tensor | None = None) -> Tensor:
        """Return these `rows` of `matmul(dense, weights)`, at the cost of their arcs alone."""
        if len(rows) == len(self.degree):
            return self.matmul(dense, weights)
        if _is_differentiated(weights):
            return self.matmul(dense, weights)[rows.start : rows.stop]
        offsets = self._row_offsets_int32[rows.start : rows.stop + 1]
        arcs = slice(int(offsets[0]), int(offsets[-1]))
        weights = self._mask_arc_weights(weights)
        weights = None if weights is None else weights[arcs].detach()
        return _multiply_csr(self._columns_int32[arcs], offsets - arcs.start, weights, dense)

    def get_dense_block(self, block_index: int, weights: Tensor | None = None) -> Tensor:
        """Return a column block of A with optional arc `weights`, shape (b * n, block_width)."""
        dense = self.degree.new_zeros(len(self.degree), len(self.blocks[block_index]))
        weights = self._mask_arc_weights(weights)
        if weights is None:
            self.fill_edges(block_index, dense, 1)
            return dense
        values = self._arc_entries.select_members(block_index, weights)
        return dense.view(-1).scatter_(0, self._arc_entries.flat_indices[block_index], values).view_as(dense)

    def fill_edges(self, block_index: int, dense: Tensor, value: float) -> None:
        """Set the entries of a column block at every selected pair to `value`, in place."""
        dense.view(-1).index_fill_(0, self._arc_entries.flat_indices[block_index], value)

    def get_identity_block(self, block_index: int) -> Tensor:
        """Return a column block of the stacked identity matrices, shape (b * n, block_width)."""
        dense = self.degree.new_zeros(len(self.degree), len(self.blocks[block_index]))
        self.get_block_diagonal(block_index, dense).fill_(1)
        return dense

    def multiply_endpoints(self, node_values: Tensor) -> Tensor:
        """Return the product of the `node_values` at the two ends of each arc."""
        return node_values.index_select(0, self.rows) * node_values.index_select(0, self.columns)

    def split_by_graph(self, dense: Tensor) -> Tensor:
        """Return a view of shape (b, n, k) of a tensor of shape (b * n, k)."""
        return dense.view(self.graph_count, self.node_count, -1)

    def get_block_diagonal(self, block_index: int, dense: Tensor) -> Tensor:
        """Return a view of the diagonal entries in a column block, shape (b, block_width)."""
        return self.split_by_graph(dense).diagonal(-self.blocks[block_index].start, 1, 2)

    def get_column_values(self, block_index: int, values: Tensor) -> Tensor:
        """Return the node `values` of a block's columns, shape (b, 1, block_width)."""
        block = self.blocks[block_index]
        return values.view(self.graph_count, 1, self.node_count)[..., block.start : block.stop]

    def _mask_arc_weights(self, weights: Tensor | None) -> Tensor | None:
        if self._arc_mask is None:
            return weights
        if weights is None:
            return self._arc_mask
        return weights * self._arc_mask


def _is_differentiated(weights: Tensor | None) -> bool:
    return weights is not None and weights.requires_grad and torch.is_grad_enabled()


def _multiply_csr(columns: Tensor, row_offsets: Tensor, values: Tensor | None, dense: Tensor) -> Tensor:
    """On the CPU, embedding_bag is three times as fast as a sparse tensor's product, and every device supports it."""
    return embedding_bag(columns, dense, row_offsets, mode="sum", per_sample_weights=values, include_last_offset=True)


class _SymmetricProduct(torch.autograd.Function):
    """A @ dense for a symmetric A. Its backward pass multiplies by A again, which avoids embedding_bag's sort."""

    @staticmethod
    def forward(ctx: Any, adjacency: BatchAdjacency, dense: Tensor, weights: Tensor) -> Tensor:
        ctx.adjacency = adjacency
        ctx.save_for_backward(dense, weights)
        return adjacency.matmul(dense.detach(), weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor | None, Tensor]:
        adjacency = ctx.adjacency
        dense, weights = ctx.saved_tensors
        gradient = gradient.contiguous()
        weight_gradient = torch.ops.aten._embedding_bag_per_sample_weights_backward(
            gradient, dense, adjacency.columns, adjacency.row_offsets[:-1], adjacency.rows, 0
        )
        dense_gradient = adjacency.matmul(gradient, weights) if ctx.needs_input_grad[1] else None
        return None, dense_gradient, weight_gradient


class BlockEntries:
    """A list of matrix entries, grouped by column block. Entries beyond the adjacency's `column_count` read as zero.

    Attributes:
        flat_indices: For each block, the indices of its entries in the flattened dense block.
    """

    def __init__(
        self,
        adjacency: BatchAdjacency,
        rows: Tensor,
        columns: Tensor,
        *,
        is_symmetric: bool = False,
        includes_all_rows: bool = False,
    ) -> None:
        """List the entries (`rows`, `columns`), which are node indices in the batch.

        Args:
            adjacency: Defines the blocks.
            rows: Shape (entry_count,).
            columns: Shape (entry_count,).
            is_symmetric: Read each entry in the lower triangle, so that `gather_product` can skip the upper one.
            includes_all_rows: Keep the entries whose column is within `column_count` and whose row is not.
        """
        node_count = adjacency.node_count
        self._adjacency = adjacency
        self._entry_count = len(rows)
        self._is_symmetric = is_symmetric
        self._row_count = node_count if includes_all_rows else adjacency.column_count
        self._order: Tensor | None = None
        if len(adjacency.blocks[0]) == node_count:
            self.flat_indices: Sequence[Tensor] = [(columns % node_count).add_(rows, alpha=node_count)]
            return
        if is_symmetric:
            rows, columns = torch.maximum(rows, columns), torch.minimum(rows, columns)
        local_columns = columns if adjacency.graph_count == 1 else columns % node_count
        covered_index = None
        if adjacency.column_count < node_count:
            is_covered = local_columns < adjacency.column_count
            if not includes_all_rows:
                is_covered &= rows % node_count < adjacency.column_count
            covered_index = is_covered.nonzero()[:, 0]
            local_columns = local_columns.index_select(0, covered_index)
        block_indices = local_columns // adjacency.block_width
        order = block_indices.short().argsort(stable=True)
        self._order = order if covered_index is None else covered_index.index_select(0, order)
        sizes = block_indices.bincount(minlength=len(adjacency.blocks)).tolist()
        self._members = self._order.split(sizes)
        block_rows = rows.index_select(0, self._order).split(sizes)
        self.flat_indices = local_columns.index_select(0, order).split(sizes)
        for indices, entry_rows, block in zip(self.flat_indices, block_rows, adjacency.blocks, strict=True):
            indices.add_(entry_rows, alpha=len(block)).sub_(block.start)

    def select_members(self, block_index: int, values: Tensor) -> Tensor:
        """Return the elements of per-entry `values` that belong to one block."""
        return values if self._order is None else values.index_select(0, self._members[block_index])

    def gather_block(self, block_index: int, dense: Tensor) -> Tensor:
        """Return the values of one block's entries from that dense block."""
        return dense.view(-1).index_select(0, self.flat_indices[block_index])

    def gather_product(self, block_index: int, dense: Tensor, weights: Tensor | None = None) -> Tensor:
        """Return one block's entries of `adjacency.matmul(dense, weights)`. Rows without entries can be skipped."""
        adjacency = self._adjacency
        if adjacency.graph_count > 1 or self._order is None:
            return self.gather_block(block_index, adjacency.matmul(dense, weights))
        block = adjacency.blocks[block_index]
        rows = range(block.start if self._is_symmetric else 0, self._row_count)
        product = adjacency.multiply_rows(rows, dense, weights)
        return product.view(-1).index_select(0, self.flat_indices[block_index] - rows.start * len(block))

    def merge_blocks(self, block_values: Sequence[Tensor]) -> Tensor:
        """Join one (k, block_entry_count) tensor per block into shape (k, entry_count), in the order of the list."""
        if self._order is None:
            return block_values[0]
        # A gather is three times as fast as a scatter. Entries outside the blocks read an appended column of zeros.
        joined = torch.cat([*block_values, block_values[0].new_zeros(len(block_values[0]), 1)], 1)
        positions = self._order.new_full((self._entry_count,), len(self._order))
        positions.scatter_(0, self._order, torch.arange(len(self._order), device=positions.device))
        return joined.gather(1, positions.expand(len(joined), -1))
