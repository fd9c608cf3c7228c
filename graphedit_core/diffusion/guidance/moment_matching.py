"""Guidance that matches a generated graph's degrees, degree correlation, triangle count and edge lengths.

Each moment is linear, or nearly linear, in the clean edges. Guidance under a squared loss is therefore an exponential
tilt of the prediction, with one multiplier per node and a few per graph, which minimize a convex dual function.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch, build_dense_rows, get_residual_degree
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, ReverseStep
from graphedit_core.diffusion.sparse import scatter_sum


@dataclass(frozen=True, kw_only=True)
class MomentMatchingConfig:
    """Hyperparameters of `match_moments`.

    Attributes:
        max_triangle_timestep: Triangles are matched only up to this timestep. Noisier states predict them poorly.
        node_slack: The degree error, in edges, that one unit of a node's multiplier leaves.
        graph_slack: The relative error that one unit of a graph's multiplier leaves.
        iteration_count: Conjugate gradient iterations. A fixed count needs no device synchronization.
        warm_iteration_count: Their number when the multipliers of the previous reverse step are the initial values.
        preconditioner_interval: Iterations between updates of the diagonal preconditioner.
        max_logit_step: The largest change of a logit in one iteration. Newton steps overshoot at extreme logits.
        annealing_step_count: How often the last reverse step halves the temperature and projects again.
        annealing_iteration_count: The iterations of each such projection.
        max_active_logit: The magnitude at which a logit counts as saturated.
    """

    max_triangle_timestep: float = 0.5
    node_slack: float = 0.01
    graph_slack: float = 0.001
    iteration_count: int = 16
    warm_iteration_count: int = 6
    preconditioner_interval: int = 4
    max_logit_step: float = 8.0
    annealing_step_count: int = 5
    annealing_iteration_count: int = 10
    max_active_logit: float = 12.0


CONFIG = MomentMatchingConfig()


@dataclass(frozen=True)
class CellCounts:
    """A partition of pairs into cells, and the target number of edges in each cell."""

    cell_index: Tensor  # (pair_count,)
    counts: Tensor  # (cell_count,)


def match_moments(
    start: Batch,
    degree_product_sums: Tensor,
    triangle_counts: Tensor,
    min_total_lengths: Tensor,
    cell_counts: Sequence[CellCounts] = (),
) -> GuidanceFn:
    """Return guidance toward the residual degrees of `start` and three moments of each graph.

    Args:
        start: The initial state, whose context gives the degrees and the positional encodings.
        degree_product_sums: The target sum of degree(u) * degree(v) over editable edges, shape (graph_count,).
        triangle_counts: The target number of triangles, shape (graph_count,).
        min_total_lengths: The sum of `compute_pair_lengths` over the real editable edges, shape (graph_count,). It is
            only a lower bound: the encodings were computed from those edges, so an upper bound would copy them.
        cell_counts: Partitions of the editable pairs, whose edge counts are also matched.
    """
    graph_count = len(triangle_counts)
    sources, targets = start.select_editable(start.pairs).T.contiguous()
    batch_index = start.select_editable(start.pair_batch_index)
    degree_products = start.degree[sources] * start.degree[targets]
    lengths = compute_pair_lengths(start, start.editable_index)
    target_degrees = get_residual_degree(start)
    min_mean_lengths = min_total_lengths / (target_degrees.view(graph_count, -1).sum(1) / 2).clamp(min=1)
    excess_lengths = lengths - min_mean_lengths[batch_index]
    multipliers: Tensor | None = None  # of the previous step

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        nonlocal multipliers
        logits = prediction.edge_logits
        is_too_short = scatter_sum(logits.sigmoid() * excess_lengths, batch_index, graph_count) < 0
        common_neighbor_counts = torch.zeros_like(lengths)
        triangle_totals = torch.zeros_like(triangle_counts)
        if step.timestep <= CONFIG.max_triangle_timestep:
            common_neighbor_counts, triangle_totals = _linearize_triangles(
                step.state, triangle_counts, 1 - step.timestep
            )
        features = [degree_products, lengths * is_too_short.index_select(0, batch_index), common_neighbor_counts]
        totals = [degree_product_sums, min_total_lengths * is_too_short, triangle_totals]
        constraints = MomentConstraints(
            sources, targets, batch_index, target_degrees, torch.stack(features), torch.stack(totals), cell_counts
        )
        logits, multipliers = constraints.project_logits(logits, multipliers if step.index else None)
        if step.next_timestep == 0:
            # Independent Bernoulli samples would add variance to the degrees. Add the logistic noise first, and anneal.
            logits = logits + torch.rand(len(logits), generator=step.generator, device=logits.device).logit(1e-7)
            logits = constraints.anneal_logits(logits)
        return replace(prediction, edge_logits=logits)

    return guide


def compute_pair_lengths(batch: Batch, pair_index: Tensor) -> Tensor:
    """Return 100 times the cosine distance between the positional encodings of the endpoints at `pair_index`."""
    graph_count, node_count = batch.node_mask.shape
    encodings = torch.nn.functional.normalize(batch.eigenvectors.view(graph_count, node_count, -1), dim=2)
    sources, targets = batch.pairs.index_select(0, pair_index).T
    similarities = (encodings @ encodings.mT).flatten()[sources * node_count + targets % node_count]
    return 100 * (1 - similarities).clamp(min=0)


def _linearize_triangles(state: Batch, triangle_counts: Tensor, retained_fraction: float) -> tuple[Tensor, Tensor]:
    """Return the editable pairs' common neighbor counts c, and each graph's target for their sum over clean edges.

    To first order, T(x_0) = T(x_t) + sum((x_0 - x_t) * c). If x_t retains a fraction k of the clean edges, this
    estimate counts a fraction 3 k^2 - 2 k^3 of the clean triangles.
    """
    adjacency, dense_adjacency = build_dense_rows(state)
    sources, targets = state.pairs.T
    flat_indices = targets + (sources - state.pair_batch_index) * adjacency.node_count
    common_neighbor_counts = adjacency.matmul(dense_adjacency).view(-1).index_select(0, flat_indices)
    constant_terms = state.sum_per_graph(
        common_neighbor_counts * state.edge_mask * (1 / 3 - state.editable_mask.float())
    )
    counted_fraction = 3 * retained_fraction**2 - 2 * retained_fraction**3
    totals = (triangle_counts * counted_fraction - constant_terms).clamp(min=0)
    return state.select_editable(common_neighbor_counts), totals


@dataclass(frozen=True)
class _ConstraintMatrix:
    """A matrix with one column per pair: a few entries of 1 in each column, and a block of dense rows."""

    row_count: int
    unit_rows: list[Tensor]  # each has shape (pair_count,), and gives the row of one entry of 1 in each column
    dense_rows: slice
    dense_block: Tensor  # (dense_row_count, pair_count)

    def select_columns(self, pair_index: Tensor) -> _ConstraintMatrix:
        unit_rows = [rows.index_select(0, pair_index) for rows in self.unit_rows]
        return replace(self, unit_rows=unit_rows, dense_block=self.dense_block[:, pair_index])

    def multiply_pair_values(self, pair_values: Tensor) -> Tensor:
        product = pair_values.new_zeros(self.row_count)
        product[self.dense_rows] = self.dense_block @ pair_values
        for rows in self.unit_rows:
            product.scatter_add_(0, rows, pair_values)
        return product

    def multiply_transposed(self, row_values: Tensor) -> Tensor:
        product = row_values[self.dense_rows] @ self.dense_block
        for rows in self.unit_rows:
            product.add_(row_values.index_select(0, rows))
        return product


class MomentConstraints:
    """Soft linear constraints A p = b on edge probabilities p: one row per node, per feature and graph, and per cell.

    Args:
        sources, targets, batch_index: Each pair's endpoints and graph, shape (pair_count,).
        degrees: The target degrees, shape (graph_count * node_count,).
        features: Shape (feature_count, pair_count).
        totals: The target sum of each feature over each graph's edges, shape (feature_count, graph_count).
        cell_counts: Partitions of the pairs, with their target edge counts.
    """

    def __init__(
        self,
        sources: Tensor,
        targets: Tensor,
        batch_index: Tensor,
        degrees: Tensor,
        features: Tensor,
        totals: Tensor,
        cell_counts: Sequence[CellCounts] = (),
    ) -> None:
        feature_count, graph_count = totals.shape
        edge_counts = degrees.view(graph_count, -1).sum(1) / 2
        scales = (totals / edge_counts.clamp(min=1)).clamp(min=1)
        self.target_moments = torch.cat(
            [degrees, (totals / scales).flatten(), *(cells.counts for cells in cell_counts)]
        )
        graph_slack = (CONFIG.graph_slack * edge_counts + 0.1).repeat(feature_count)
        cell_slacks = [CONFIG.graph_slack * cells.counts + CONFIG.node_slack for cells in cell_counts]
        self.slack = torch.cat([torch.full_like(degrees, CONFIG.node_slack), graph_slack, *cell_slacks])

        feature_rows = slice(len(degrees), len(degrees) + totals.numel())
        cell_offsets = accumulate((len(cells.counts) for cells in cell_counts), initial=feature_rows.stop)
        cell_rows = [offset + cells.cell_index for offset, cells in zip(cell_offsets, cell_counts, strict=False)]
        graph_mask = batch_index == torch.arange(graph_count, device=degrees.device)[:, None]
        dense_block = (features[:, None] * graph_mask / scales[..., None]).flatten(0, 1)
        self.matrix = _ConstraintMatrix(len(self.slack), [sources, targets, *cell_rows], feature_rows, dense_block)

    def anneal_logits(self, logits: Tensor, *, skip_saturated: bool = False) -> Tensor:
        """Alternately halve the temperature and project, so that the probabilities approach 0 or 1.

        With `skip_saturated`, pairs beyond `max_active_logit` are constants of a projection. Selecting the others
        synchronizes with the device.
        """
        for _ in range(CONFIG.annealing_step_count):
            logits = 2 * logits
            matrix, target_moments, active_logits = self.matrix, self.target_moments, logits
            if skip_saturated and len(active_index := (logits.abs() < CONFIG.max_active_logit).nonzero()[:, 0]):
                target_moments = target_moments - matrix.multiply_pair_values(
                    (logits >= CONFIG.max_active_logit).float()
                )
                matrix, active_logits = matrix.select_columns(active_index), logits[active_index]
            multipliers = torch.zeros_like(self.slack)
            multipliers = self._solve_dual(
                matrix, target_moments, active_logits, multipliers, CONFIG.annealing_iteration_count
            )
            logits = logits + self.matrix.multiply_transposed(multipliers)
        return logits

    def project_logits(self, logits: Tensor, initial_multipliers: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return logits + A^T m, and the multipliers m under which those logits meet the constraints."""
        iteration_count = CONFIG.warm_iteration_count
        if initial_multipliers is None:
            initial_multipliers = torch.zeros_like(self.slack)
            iteration_count = CONFIG.iteration_count
        multipliers = self._solve_dual(self.matrix, self.target_moments, logits, initial_multipliers, iteration_count)
        return logits + self.matrix.multiply_transposed(multipliers), multipliers

    def _solve_dual(
        self,
        matrix: _ConstraintMatrix,
        target_moments: Tensor,
        logits: Tensor,
        multipliers: Tensor,
        iteration_count: int,
    ) -> Tensor:
        """Improve `multipliers` by preconditioned conjugate gradients."""
        logits = logits + matrix.multiply_transposed(multipliers)
        squared_matrix = replace(matrix, dense_block=matrix.dense_block.square())
        direction = torch.zeros_like(multipliers)
        previous_gradient = torch.zeros_like(multipliers)
        previous_squared_norm = logits.new_ones(())
        for iteration in range(iteration_count):
            probabilities = logits.sigmoid()
            variances = probabilities.addcmul(probabilities, probabilities, value=-1)
            gradient = matrix.multiply_pair_values(probabilities).sub_(target_moments).addcmul_(self.slack, multipliers)
            if iteration % CONFIG.preconditioner_interval == 0:
                curvature = squared_matrix.multiply_pair_values(variances) + gradient.abs() / 2 + self.slack
            scaled_gradient = gradient / curvature
            polak_ribiere_beta = (scaled_gradient @ (gradient - previous_gradient) / previous_squared_norm).clamp(min=0)
            direction = polak_ribiere_beta * direction - scaled_gradient
            previous_gradient = gradient
            previous_squared_norm = (scaled_gradient @ gradient).clamp(min=1e-12)

            # The line search is a clipped Newton step, followed by one secant correction.
            logit_direction = matrix.multiply_transposed(direction)
            slope = gradient @ direction
            slack_curvature = self.slack @ direction.square()
            step_size = -slope / (variances @ logit_direction.square() + slack_curvature + 1e-12)
            step_size = step_size / ((step_size * logit_direction).abs().max() / CONFIG.max_logit_step).clamp(min=1)
            probability_changes = logits.addcmul(logit_direction, step_size).sigmoid_() - probabilities
            slope_change = probability_changes @ logit_direction + step_size * slack_curvature
            step_size = step_size * (slope.abs() / slope_change.abs().clamp(min=1e-12)).clamp(max=2)
            logits = logits.addcmul(logit_direction, step_size)
            multipliers = multipliers.addcmul(direction, step_size)
        return multipliers
