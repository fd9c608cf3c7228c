"""Entries of the resolvent of the scaled adjacency matrix, by the Lanczos method."""

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.sparse import BatchAdjacency, BlockEntries
from graphedit_core.runtime.devices import get_constant_tensor

_MIN_SQUARED_NORM = 1e-30  # prevents division by zero once a Krylov subspace is exhausted


class Resolvent:
    """R = (M - i s)^-1 with M = D^(-1/4) A D^(-1/4), for one shift s per ridge penalty s^2.

    Attributes:
        node_scale: The diagonal of D^(-1/4), shape (b * n,).
        shift: s, shape (penalty_count, b).
    """

    def __init__(self, adjacency: BatchAdjacency, degree: Tensor, node_mask: Tensor) -> None:
        self._adjacency = adjacency
        self.node_scale = degree**-0.25
        self._arc_weights = adjacency.multiply_endpoints(self.node_scale)
        squared_norms = adjacency.matmul(torch.ones_like(degree)[:, None], self._arc_weights.square())
        mean_squared_norm = (squared_norms.view(node_mask.shape).sum(1) / node_mask.sum(1)).clamp(min=0.3)
        penalties = get_constant_tensor(FEATURE_CONFIG.ridge_penalties, degree.device)
        self.shift = (penalties[:, None] * mean_squared_norm).sqrt()
        self._imaginary_shift = (1j * self.shift).T[:, None]  # (b, 1, penalty_count)

    def compute_block(self, block_index: int, entries: BlockEntries, columns: Tensor) -> Tensor:
        """Return R at the `entries` in one column block, shape (2 * penalty_count, entry_count).

        The real parts precede the imaginary parts. `columns` holds the column of every entry.
        """
        basis, diagonal, squared_off_diagonal = self._tridiagonalize_block(block_index, entries)
        coefficients = self._solve_tridiagonal(diagonal, squared_off_diagonal)

        # Each entry is the dot product of its basis values with the coefficients of its column.
        adjacency = self._adjacency
        block = adjacency.blocks[block_index]
        column_index = entries.select_members(block_index, columns) - block.start
        if adjacency.graph_count > 1 and len(block) < adjacency.node_count:
            column_index = column_index // adjacency.node_count * len(block) + column_index % adjacency.node_count
        table = torch.cat([coefficients.real, coefficients.imag], -1).flatten(0, 2)
        step_offsets = torch.arange(0, len(table), len(table) // len(basis), dtype=torch.int32, device=table.device)
        table_index = column_index.int()[:, None] + step_offsets
        return embedding_bag(table_index, table, mode="sum", per_sample_weights=basis.T.contiguous()).T

    def _tridiagonalize_block(self, block_index: int, entries: BlockEntries) -> tuple[Tensor, Tensor, Tensor]:
        """Run Lanczos from each unit vector of a block, as p_(k+1) = (M - a_k) p_k - b_k p_(k-1).

        The vectors p_k are orthogonal but not normalized, which saves a pass over the block in each step.

        Returns:
            The p_k at `entries`, shape (steps, entry_count); the a_k, shape (steps, b, block_width); and the b_k from
            k = 1, shape (steps - 1, b, block_width).
        """
        adjacency = self._adjacency
        previous_vector = adjacency.split_by_graph(adjacency.get_identity_block(block_index))
        vector = adjacency.split_by_graph(adjacency.get_dense_block(block_index, self._arc_weights))
        scratch = torch.empty_like(vector)
        basis = [entries.gather_block(block_index, previous_vector)]
        diagonal = [torch.zeros_like(vector[:, :1])]  # M has a zero diagonal
        squared_off_diagonal = []
        previous_squared_norm = None
        for step in range(1, FEATURE_CONFIG.lanczos_steps):
            basis.append(entries.gather_block(block_index, vector))
            squared_norm = torch.mul(vector, vector, out=scratch).sum(1, keepdim=True).clamp_(min=_MIN_SQUARED_NORM)
            product = adjacency.split_by_graph(adjacency.matmul(vector.flatten(0, 1), self._arc_weights))
            diagonal.append(torch.mul(product, vector, out=scratch).sum(1, keepdim=True).div_(squared_norm))
            squared_off_diagonal.append(
                squared_norm if previous_squared_norm is None else squared_norm / previous_squared_norm
            )
            if step < FEATURE_CONFIG.lanczos_steps - 1:
                product.addcmul_(diagonal[-1], vector, value=-1)
                product.addcmul_(squared_off_diagonal[-1], previous_vector, value=-1)
                previous_vector, vector, previous_squared_norm = vector, product, squared_norm
        return torch.stack(basis), torch.stack(diagonal)[:, :, 0], torch.stack(squared_off_diagonal)[:, :, 0]

    def _solve_tridiagonal(self, diagonal: Tensor, squared_off_diagonal: Tensor) -> Tensor:
        """Return the coefficient of each p_k in a column of R, shape (steps, b, block_width, penalty_count).

        It is -(r_0 r_1 ... r_k), with the continued fraction r_k = 1 / (i s - a_k - b_(k+1) r_(k+1)).
        """
        ratios = self._imaginary_shift - diagonal[..., None]
        couplings = squared_off_diagonal[..., None].to(ratios.dtype)
        steps = ratios.unbind()
        steps[-1].reciprocal_()
        for step in reversed(range(len(couplings))):
            steps[step].addcmul_(couplings[step], steps[step + 1], value=-1).reciprocal_()
        return ratios.cumprod(0).neg_()
