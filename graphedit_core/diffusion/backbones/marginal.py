"""Marginal transitions: by timestep t, a pair has been resampled from the marginal with probability t.

DiGress and the default denoiser share this process.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from graphedit_core.diffusion.backbones.base import Backbone
from graphedit_core.diffusion.backbones.state import with_timestep
from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.process.distributions import sample_uniform
from graphedit_core.diffusion.process.forward import add_noise, compute_log_likelihood_ratio
from graphedit_core.diffusion.sampler import PosteriorTransition, TransitionFn


class MarginalBackbone(Backbone):
    """Everything but the network, which must predict p(x_0 | x_t)."""

    def get_stationary_density(self, batch: Batch) -> Tensor | float:
        """Return the edge probability at timestep 1, as a scalar or with shape (b,)."""
        return self.density

    def add_noise(self, clean: Batch, timestep: Tensor | float, generator: torch.Generator) -> Batch:
        """Sample q(x_t | x_0) on the editable pairs."""
        state = with_timestep(clean, timestep, self.get_stationary_density(clean))
        uniform_sample = torch.rand(clean.edge_mask.shape, generator=generator, device=clean.edge_mask.device)
        noisy_mask = add_noise(
            clean.edge_mask,
            state.noise_rates.deletion_rate[state.pair_batch_index],
            state.noise_rates.insertion_rate[state.pair_batch_index],
            torch.where(clean.edge_mask, 1 - uniform_sample, uniform_sample),  # a low sample always yields an edge
        )
        return replace(state, edge_mask=torch.where(clean.editable_mask, noisy_mask, clean.edge_mask))

    def loss(self, clean: Batch, generator: torch.Generator) -> Tensor:
        timestep = _apply_cosine_schedule(sample_uniform(clean.node_mask, generator))
        edge_logits = self(self.add_noise(clean, timestep, generator)).edge_logits
        return binary_cross_entropy_with_logits(edge_logits, clean.select_editable(clean.edge_mask).float())

    def start(self, draft: Batch, generator: torch.Generator) -> Batch:
        return self.add_noise(draft, 1.0, generator)

    def transition(self, start: Batch) -> TransitionFn:
        return PosteriorTransition(start)

    def get_timesteps(self, step_count: int) -> np.ndarray:
        return _apply_cosine_schedule(torch.linspace(1, 0, step_count + 1)).numpy()

    def odds(self, observed: Batch) -> Tensor:
        state = with_timestep(observed, self.low_noise_timestep, self.get_stationary_density(observed))
        return self(state).edge_logits - gather_log_likelihood_ratio(state)


def gather_log_likelihood_ratio(state: Batch) -> Tensor:
    """Return log q(x_t | x_0 = 1) - log q(x_t | x_0 = 0) for the current state of each editable pair."""
    rates = state.noise_rates
    non_edge_ratio, edge_ratio = compute_log_likelihood_ratio(rates.deletion_rate, rates.insertion_rate)
    batch_index = state.select_editable(state.pair_batch_index)
    return torch.where(state.select_editable(state.edge_mask), edge_ratio[batch_index], non_edge_ratio[batch_index])


def _apply_cosine_schedule(progress: Tensor) -> Tensor:
    """Return the cumulative resampling probability sin(pi / 2 * progress)^2."""
    return (progress * torch.pi / 2).sin().square()
