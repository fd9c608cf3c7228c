"""The interface that a backbone implements."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.sampler import DenoiserOutput, TransitionFn, sample_reverse_process

REVERSE_STEP_COUNT = 24  # of a reverse process from pure noise


class Backbone(nn.Module, ABC):
    """A graph diffusion model: a forward process, a denoising network and a reverse step.

    The timestep runs from 0, the clean graph, to 1, pure noise. Register a subclass in `BACKBONES`.

    Args:
        density: Mean edge density of the training subgraphs.
        **config: The subclass's other constructor arguments, as JSON values. Model files store them.

    Attributes:
        title: Display name.
        learning_rate: Peak learning rate in `fit`.
        low_noise_timestep: The timestep at which `odds` evaluates an observed graph, in this backbone's schedule.
        degree_dropout_rate: Fraction of the training graphs whose clean degrees are withheld, if the network uses them.

    Raises:
        ValueError: `density` is outside [0, 1).

    Example:
        >>> from graphedit_core.diffusion.backbones import BACKBONES
        >>> BACKBONES["edge"](0.2, width=24, layers=2).config
        {'density': 0.2, 'width': 24, 'layers': 2}
    """

    title: ClassVar[str]
    learning_rate: ClassVar[float] = 6e-3
    low_noise_timestep: ClassVar[float] = 0.12
    degree_dropout_rate: ClassVar[float] = 0.5

    def __init__(self, density: float, **config: Any) -> None:
        super().__init__()
        if not 0 <= density < 1:
            raise ValueError(f"density must be at least 0 and below 1, not {density!r}.")
        self.density = density
        self.config = {"density": density, **config}

    @abstractmethod
    def loss(self, clean: Batch, generator: torch.Generator) -> Tensor:
        """Compute the training loss, with each graph noised to a random timestep.

        Args:
            clean: x_0, with every pair listed.
            generator: The source of randomness.

        Returns:
            A scalar.
        """

    @abstractmethod
    def forward(self, state: Batch) -> DenoiserOutput:
        """Run the denoising network.

        Args:
            state: x_t, at `state.timestep`.

        Returns:
            The prediction that the reverse step from `transition` consumes.
        """

    @abstractmethod
    def start(self, draft: Batch, generator: torch.Generator) -> Batch:
        """Sample the prior on the editable pairs.

        Args:
            draft: Supplies the fixed pairs. Its editable edges may be used only through the node degrees.
            generator: The source of randomness.

        Returns:
            The state at timestep 1.
        """

    @abstractmethod
    def transition(self, start: Batch) -> TransitionFn:
        """Make the reverse step.

        Args:
            start: The state at timestep 1.

        Returns:
            A function from a `ReverseStep` and the guided predictor to the next state.
        """

    @abstractmethod
    def odds(self, observed: Batch) -> Tensor:
        """Predict edge logits at `low_noise_timestep`.

        Args:
            observed: A nearly clean graph.

        Returns:
            For each editable pair, the log-odds of an edge given all other pairs.
        """

    def get_timesteps(self, step_count: int) -> np.ndarray:
        """Return the sampling schedule: `step_count + 1` timesteps that decrease from 1 to 0."""
        return np.linspace(1, 0, step_count + 1)

    def sample(self, draft: Batch, generator: torch.Generator, steps: int = REVERSE_STEP_COUNT) -> Iterator[Batch]:
        """Yield the state after each of `steps` reverse steps from the prior. Fixed pairs keep the draft's values."""
        start = self.start(draft, generator)
        timesteps = self.get_timesteps(steps).tolist()
        return sample_reverse_process(self, start, timesteps, generator, transition=self.transition(start))
