"""Muon in float32. `torch.optim.Muon` always orthogonalizes in bfloat16, which most CPUs emulate slowly."""

from collections import defaultdict
from collections.abc import Iterable
from math import sqrt

import torch
from torch import Tensor

# The defaults of `torch.optim.Muon`.
_MOMENTUM = 0.95
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEP_COUNT = 5
_MIN_NORM = 1e-7
_ADAMW_UPDATE_RMS = 0.2


class Muon(torch.optim.Optimizer):
    """The update of `torch.optim.Muon` with `adjust_lr_fn="match_rms_adamw"`, batched over matrices of one shape."""

    def __init__(self, parameters: Iterable[Tensor], *, weight_decay: float, lr: float = 1e-3) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            parameters_by_shape = defaultdict(list)
            for parameter in group["params"]:
                if parameter.grad is not None:
                    parameters_by_shape[parameter.shape].append(parameter)
            for shape, parameters in parameters_by_shape.items():
                updates = _orthogonalize_matrices(
                    torch.stack([self._apply_momentum(parameter) for parameter in parameters])
                )
                step_size = group["lr"] * _ADAMW_UPDATE_RMS * sqrt(max(shape))
                for parameter, update in zip(parameters, updates, strict=True):
                    parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=step_size)

    def _apply_momentum(self, parameter: Tensor) -> Tensor:
        """Update the momentum buffer of `parameter`, and return the Nesterov direction."""
        assert parameter.grad is not None
        state = self.state[parameter]
        if not state:
            state["momentum_buffer"] = torch.zeros_like(parameter)
        return parameter.grad.lerp(state["momentum_buffer"].lerp_(parameter.grad, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonalize_matrices(matrices: Tensor) -> Tensor:
    """Move the singular values of each matrix toward 1, by the quintic Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize_matrices(matrices.mT).mT
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / torch.linalg.matrix_norm(matrices, keepdim=True).clamp(min=_MIN_NORM)
    for _ in range(_NEWTON_SCHULZ_STEP_COUNT):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), matrices, beta=linear)
    return matrices
