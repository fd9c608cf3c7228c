"""The pairs to describe, and matrix products read at those pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import embedding_bag

from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.adjacency import has_edges

_BLOCK_ENTRY_COUNT = 2**18  # of a dense block, which then stays in the CPU cache

Operator = Callable[[Tensor, np.ndarray], Tensor]  # (dense block, its column indices) -> dense block


@dataclass(frozen=True)
class PairQuery:
    """Pairs of one window. Paths are counted inside the window, and everything else on the whole table.

    Attributes:
        table: The observed network.
        nodes: The window's node indices.
        pairs: Node indices in the whole network, shape (pair_count, 2).
    """

    table: EdgeTable
    nodes: np.ndarray
    pairs: np.ndarray

    @cached_property
    def source(self) -> np.ndarray:
        return self.pairs[:, 0].copy()

    @cached_property
    def target(self) -> np.ndarray:
        return self.pairs[:, 1].copy()

    @cached_property
    def link_index(self) -> np.ndarray:
        """Of each pair, or -1."""
        return self.table.find_links(self.pairs)

    @cached_property
    def reverse_index(self) -> np.ndarray:
        return self.table.find_links(self.pairs[:, ::-1])

    @cached_property
    def adjacent(self) -> np.ndarray:
        """1 where the skeleton has the pair, and else 0."""
        return has_edges(self.table.adjacency, self.pairs).astype(np.float32)

    def get_own(self, link_values: np.ndarray) -> np.ndarray:
        """Return the value of each pair's link, or 0."""
        return np.where(self.link_index >= 0, link_values[self.link_index], 0)

    def get_reverse(self, link_values: np.ndarray) -> np.ndarray:
        return np.where(self.reverse_index >= 0, link_values[self.reverse_index], 0)

    def restrict(self, matrix: csr_array) -> csr_array:
        """Return the submatrix of the window's nodes."""
        return csr_array(matrix)[self.nodes][:, self.nodes]

    def read_product(self, *factors: csr_array | Operator) -> tuple[np.ndarray, np.ndarray]:
        """Return a product's entries at (source, target) and at (target, source).

        The factors are numbered within the window, and the last one is a matrix. The product is computed for a block
        of columns at a time, so no dense square matrix is held.
        """
        *left_factors, last_factor = factors
        assert not callable(last_factor)
        operators = [factor if callable(factor) else make_operator(factor) for factor in reversed(left_factors)]
        columns_first = csr_array(last_factor.T, dtype=np.float32)
        values = np.zeros(2 * len(self.pairs), np.float32)
        for columns, entry_index, flat_index in self._blocks:
            block = torch.from_numpy(columns_first[columns].toarray(order="F").T)
            for operator in operators:
                block = operator(block, columns)
            values[entry_index] = block.numpy().reshape(-1)[flat_index]
        return values[: len(self.pairs)], values[len(self.pairs) :]

    @cached_property
    def _blocks(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each block: its columns, the entries in it, and their flat indices."""
        local_index = np.full(self.table.node_count, -1)
        local_index[self.nodes] = np.arange(len(self.nodes))
        rows = local_index[np.append(self.source, self.target)]
        columns, column_index = np.unique(local_index[np.append(self.target, self.source)], return_inverse=True)
        width = max(64, _BLOCK_ENTRY_COUNT // len(self.nodes))
        order = np.argsort((column_index // width).astype(np.int16), kind="stable")
        blocks = []
        for index, entries in enumerate(np.split(order, np.bincount(column_index // width).cumsum()[:-1])):
            block_columns = columns[index * width : (index + 1) * width]
            blocks.append((block_columns, entries, rows[entries] * len(block_columns) + column_index[entries] % width))
        return blocks


def make_operator(matrix: csr_array) -> Operator:
    """Return left multiplication by `matrix`. `embedding_bag` is the fastest sparse-dense product on the CPU."""
    matrix = csr_array(matrix)
    indices = torch.from_numpy(matrix.indices.astype(np.int64))
    offsets = torch.from_numpy(matrix.indptr[:-1].astype(np.int64))
    weights = torch.from_numpy(matrix.data.astype(np.float32))
    return lambda block, _: embedding_bag(indices, block, offsets, mode="sum", per_sample_weights=weights)


def normalize(matrix: csr_array, row_power: float, column_power: float) -> csr_array:
    """Divide each entry by powers of its row's and its column's absolute sum."""
    matrix = csr_array(matrix)
    magnitudes = abs(matrix)
    row_scale = magnitudes.sum(1).clip(1e-3) ** -row_power
    column_scale = magnitudes.sum(0).clip(1e-3) ** -column_power
    values = matrix.data * np.repeat(row_scale, np.diff(matrix.indptr)) * column_scale[matrix.indices]
    return csr_array((values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape)


def stack_features(features: list[np.ndarray]) -> np.ndarray:
    """Return the features as the columns of a float32 matrix, with 0 for each value that is not finite."""
    return np.nan_to_num(np.array(features, np.float32), copy=False, posinf=0, neginf=0).T


def compress(values: np.ndarray, scale: float = 1.0) -> np.ndarray:
    """Return a signed logarithm that is linear below 1 / `scale`."""
    return np.arcsinh(np.asarray(values, np.float32) * np.float32(scale))
