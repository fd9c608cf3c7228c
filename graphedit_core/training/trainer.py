"""The training loop that pretraining and every fit share."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphedit_core.runtime.scheduler import get_active_time
from graphedit_core.training.muon import Muon

LossFn = Callable[[int], Tensor]  # the loss of the step with this index

DECAY_FRACTION = 0.7  # the final fraction of the budget, over which the learning rate falls linearly to zero
MAX_GRADIENT_NORM = 1.0
MUON_WEIGHT_DECAY = 0.03
MIN_MUON_DIMENSION = 16


@dataclass(frozen=True)
class TrainingBudget:
    """A number of `steps`, which makes a run reproducible, or otherwise a number of `seconds`."""

    seconds: float = 0.0
    steps: int | None = None

    def get_fraction_used(self, seconds: float, steps: int) -> float:
        if self.steps is None:
            return seconds / max(self.seconds, 1e-9)
        return steps / self.steps if self.steps else 1.0


class Trainer:
    """Optimizes the hidden matrices with Muon and the other parameters with AdamW, with warmup and linear decay."""

    def __init__(
        self, module: nn.Module, learning_rate: float, *, warmup_steps: int = 10, use_muon: bool = True
    ) -> None:
        self.module = module
        self.learning_rate = learning_rate
        self.warmup_steps = warmup_steps
        self.step_count = 0
        self.elapsed_seconds = 0.0
        self.current_learning_rate = 0.0
        self.optimizers = _build_optimizers(module, use_muon=use_muon)

    def run(self, compute_loss: LossFn, budget: TrainingBudget) -> Iterator[tuple[float, float]]:
        """Yield the fraction of `budget` used and the loss after each step. Time spent by the caller counts too."""
        start_time = get_active_time() - self.elapsed_seconds
        while (fraction_used := budget.get_fraction_used(self.elapsed_seconds, self.step_count)) < 1:
            # The decay can depend on wall time, which torch's step-indexed schedulers do not model.
            warmup_factor = min((self.step_count + 1) / self.warmup_steps, 1)
            decay_factor = min((1 - fraction_used) / DECAY_FRACTION, 1)
            self.current_learning_rate = self.learning_rate * warmup_factor * decay_factor
            loss = self._run_step(compute_loss)
            yield budget.get_fraction_used(self.elapsed_seconds, self.step_count), loss
            self.elapsed_seconds = get_active_time() - start_time

    def _run_step(self, compute_loss: LossFn) -> float:
        """Return the loss. A step whose gradient is not finite changes no parameter."""
        self.module.zero_grad()
        with torch.enable_grad():
            loss = compute_loss(self.step_count)
            loss.backward()
        gradient_norm = nn.utils.clip_grad_norm_(self.module.parameters(), MAX_GRADIENT_NORM, foreach=True)
        if gradient_norm.isfinite():
            for optimizer in self.optimizers:
                optimizer.param_groups[0]["lr"] = self.current_learning_rate
                optimizer.step()
        self.step_count += 1
        return loss.item()

    def state_dict(self) -> dict[str, Tensor]:
        """Return the weights, optimizer states and counters that resuming needs, as a flat dictionary of tensors."""
        state = {f"weights/{name}": value for name, value in self.module.state_dict().items()}
        for optimizer_index, optimizer in enumerate(self.optimizers):
            for parameter_index, values in optimizer.state_dict()["state"].items():
                state |= {f"{optimizer_index}/{parameter_index}/{name}": value for name, value in values.items()}
        return state | {"clock": torch.tensor([self.step_count, self.elapsed_seconds], dtype=torch.float64)}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.step_count = int(state["clock"][0])
        self.elapsed_seconds = float(state["clock"][1])
        self.module.load_state_dict({name: state[f"weights/{name}"] for name in self.module.state_dict()})
        for optimizer_index, optimizer in enumerate(self.optimizers):
            parameter_states: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in state.items():
                if key.startswith(f"{optimizer_index}/"):
                    _, parameter_index, name = key.split("/")
                    parameter_states[int(parameter_index)][name] = value
            optimizer.load_state_dict(optimizer.state_dict() | {"state": dict(parameter_states)})


def _build_optimizers(module: nn.Module, *, use_muon: bool) -> list[torch.optim.Optimizer]:
    muon_parameters = []
    adamw_parameters = []
    for parameter in module.parameters():
        if not parameter.requires_grad:
            continue
        if use_muon and parameter.ndim == 2 and min(parameter.shape) >= MIN_MUON_DIMENSION:
            muon_parameters.append(parameter)
        else:
            adamw_parameters.append(parameter)
    adamw = torch.optim.AdamW(adamw_parameters, weight_decay=0, fused=True)
    if not muon_parameters:
        return [adamw]
    return [adamw, Muon(muon_parameters, weight_decay=MUON_WEIGHT_DECAY)]
