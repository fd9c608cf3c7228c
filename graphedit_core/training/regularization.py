"""Regularization of fine-tuning on one small network: input noise, L2-SP weight decay and parameter averaging."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.training.hyperparameters import RepairConfig


class FineTuningRegularizer:
    """Keeps `denoiser` from memorizing pairs, which exact structural features identify."""

    def __init__(self, denoiser: Denoiser, hyperparameters: RepairConfig, seed: int) -> None:
        self.denoiser = denoiser
        self.hyperparameters = hyperparameters
        self.initial_parameters = [parameter.detach().clone() for parameter in denoiser.parameters()]
        self.generator = torch.Generator(self.initial_parameters[0].device).manual_seed(seed)
        self.average = AveragedModel(denoiser, multi_avg_fn=self._update_averages).requires_grad_(False)
        self.average.update_parameters(denoiser)  # the average starts from the initial parameters

    @property
    def averaged_denoiser(self) -> Denoiser:
        return cast(Denoiser, self.average.module)

    @torch.no_grad()
    def update_parameters(self, learning_rate: float) -> None:
        """After an optimizer step: decay the parameters toward their initial values, and update their average."""
        for parameter, initial_value in zip(self.denoiser.parameters(), self.initial_parameters, strict=True):
            parameter.lerp_(initial_value, self.hyperparameters.l2_sp_decay * learning_rate)
        self.average.update_parameters(self.denoiser)

    @contextmanager
    def add_input_noise(self, std: float) -> Iterator[None]:
        """Within the context, add uniform noise of standard deviation `std` to the denoiser's input features."""
        bound = 3**0.5 * std

        def add_noise(_: nn.Module, inputs: tuple[Tensor]) -> Tensor:
            return torch.empty_like(inputs[0]).uniform_(-bound, bound, generator=self.generator).add_(inputs[0])

        with ExitStack() as hooks:
            for layer in (self.denoiser.edge_in, self.denoiser.node_in, self.denoiser.pair_in):
                hooks.enter_context(layer.register_forward_pre_hook(add_noise))
            yield

    def _update_averages(
        self, averages: Sequence[Tensor], parameters: Sequence[Tensor], step_count: Tensor | int
    ) -> None:
        weight = 1 / (1 + self.hyperparameters.averaging_fraction * int(step_count))
        for average, parameter in zip(averages, parameters, strict=True):
            average.lerp_(parameter, weight)
