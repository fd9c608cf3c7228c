"""Validation on held-out errors: checkpoint selection, checkpoint averaging and probability calibration."""

from copy import deepcopy
from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import brentq
from torch import Tensor

from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.edge_split import EdgeSplit
from graphedit_core.training.hyperparameters import ValidationConfig
from graphedit_core.training.self_supervision import CorruptionBatch

MAX_CALIBRATION_BIAS = 10


@dataclass(frozen=True)
class ValidatedCheckpoint:
    denoiser: Denoiser
    step: int
    validation_loss: float  # after calibration
    calibration: dict[str, tuple[float, float]]  # the Platt scale and bias for each `RepairTask.kind`


@dataclass(frozen=True)
class Validator:
    """Scores and selects checkpoints on fixed `batches`, one per repair task."""

    batches: list[CorruptionBatch]
    config: ValidationConfig

    def validate_checkpoint(self, denoiser: Denoiser, step: int) -> ValidatedCheckpoint:
        """Return a copy of `denoiser` with its Platt parameters and its mean calibrated loss."""
        calibration = {}
        losses = []
        for batch in self.batches:
            with torch.no_grad():
                error_logits = batch.predict_error_logits(denoiser)
            calibration[batch.task.kind], loss = self._fit_platt_scaling(batch, error_logits)
            losses.append(loss)
        return ValidatedCheckpoint(deepcopy(denoiser), step, float(np.mean(losses)), calibration)

    def select_best_checkpoints(self, checkpoints: list[ValidatedCheckpoint]) -> list[ValidatedCheckpoint]:
        """Return the checkpoints whose loss is within the tolerance of the lowest, in their original order."""
        losses = np.nan_to_num([checkpoint.validation_loss for checkpoint in checkpoints], nan=np.inf)
        max_loss = (1 + self.config.loss_tolerance) * losses.min()
        return [checkpoints[index] for index in np.flatnonzero(losses <= max_loss)]

    def should_stop_early(self, checkpoints: list[ValidatedCheckpoint]) -> bool:
        recent_checkpoints = checkpoints[-self.config.early_stopping_check_count :]
        return self.select_best_checkpoints(checkpoints)[-1].step < recent_checkpoints[0].step

    def average_checkpoints(self, checkpoints: list[ValidatedCheckpoint]) -> ValidatedCheckpoint:
        """Return the parameter mean of the latest best checkpoints, which validation is too noisy to rank."""
        selected = self.select_best_checkpoints(checkpoints)[-self.config.averaged_checkpoint_count :]
        if len(selected) == 1:
            return selected[0]
        states = [checkpoint.denoiser.state_dict() for checkpoint in selected]
        denoiser = deepcopy(selected[0].denoiser)
        denoiser.load_state_dict({name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]})
        return self.validate_checkpoint(denoiser, selected[-1].step)

    def _fit_platt_scaling(self, batch: CorruptionBatch, error_logits: Tensor) -> tuple[tuple[float, float], float]:
        """Return the Platt scale and bias, regularized toward (1, 0), and the loss under them."""
        parameters = error_logits.new_zeros(2, requires_grad=True)  # log(scale) and bias
        penalties = parameters.new_tensor(self.config.platt_penalties)
        edge_count = int(batch.training_batch.batch.edge_mask.sum())
        optimizer = torch.optim.LBFGS([parameters], max_iter=10, line_search_fn="strong_wolfe")

        def compute_validation_loss() -> Tensor:
            return batch.compute_loss(error_logits * parameters[0].exp() + parameters[1], batch.loss_index)

        def compute_penalized_loss() -> Tensor:
            optimizer.zero_grad()
            loss = compute_validation_loss() + (parameters.square() * penalties).sum() / edge_count
            loss.backward()
            return loss

        optimizer.step(compute_penalized_loss)
        with torch.no_grad():
            return (float(parameters[0].exp()), float(parameters[1])), float(compute_validation_loss())


@torch.no_grad()
def calibrate_to_error_rate(
    checkpoint: ValidatedCheckpoint, split: EdgeSplit, graph: ContextGraph
) -> tuple[float, float]:
    """Return a Platt scale, and the bias at which the predicted error count of `graph` matches the task's rate.

    The validation bias does not transfer, because the validation network has more errors. A model that was trained at
    higher rates is also underconfident about missing edges, so its validation scale is extrapolated to the task's rate.
    """
    scale, validation_bias = checkpoint.calibration[split.task.kind]
    if split.task.adds_edges and checkpoint.step:
        scale **= split.extrapolation_exponent
    batch, expected_count = split.build_calibration_batch(graph)
    error_logits = scale * batch.predict_error_logits(checkpoint.denoiser)
    weights = batch.training_batch.loss_weights[batch.loss_index]

    def compute_residual(bias: float) -> float:
        return float(weights @ (error_logits + bias).sigmoid()) - expected_count

    if not compute_residual(-MAX_CALIBRATION_BIAS) < 0 < compute_residual(MAX_CALIBRATION_BIAS):
        return scale, validation_bias
    return scale, brentq(compute_residual, -MAX_CALIBRATION_BIAS, MAX_CALIBRATION_BIAS, xtol=1e-3)
