"""The variance-preserving SDE x_t = alpha_t x_0 + sigma_t z, and its predictor-corrector steps."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphedit_core.diffusion.process.distributions import sample_normal


@dataclass(frozen=True, kw_only=True)
class SDEConfig:
    """Saved GDSS weights depend on the beta schedule.

    Attributes:
        beta_start: beta at timestep 0. It grows linearly.
        beta_end: beta at timestep 1. The default gives alpha_1 = 0.05.
        signal_to_noise: The ratio r that sets the size of a Langevin step.
        min_training_timestep: Below this timestep, the noise is too weak to make an entry ambiguous.
    """

    beta_start: float = 0.1
    beta_end: float = 12.0
    signal_to_noise: float = 0.15
    min_training_timestep: float = 0.06


SDE_CONFIG = SDEConfig()


def integrate_beta(timestep: Tensor) -> Tensor:
    """Return the integral of beta from 0 to `timestep`."""
    return SDE_CONFIG.beta_start * timestep + (SDE_CONFIG.beta_end - SDE_CONFIG.beta_start) * timestep**2 / 2


def get_marginal_scales(timestep: Tensor) -> tuple[Tensor, Tensor]:
    """Return alpha_t and sigma_t."""
    log_alpha_squared = -integrate_beta(timestep)
    return (log_alpha_squared / 2).exp(), (-log_alpha_squared.expm1()).sqrt()


def add_gaussian_noise(clean: Tensor, timestep: Tensor, generator: torch.Generator) -> Tensor:
    """Sample q(x_t | x_0 = `clean`)."""
    alpha, sigma = get_marginal_scales(timestep)
    return alpha * clean + sigma * sample_normal(clean, generator)


def compute_score(sample: Tensor, predicted_x0: Tensor, timestep: Tensor) -> Tensor:
    """Return the score (alpha_t E[x_0] - x_t) / sigma_t^2, by Tweedie's formula."""
    alpha, sigma = get_marginal_scales(timestep)
    return (alpha * predicted_x0 - sample) / sigma**2


def apply_langevin_step(sample: Tensor, predicted_x0: Tensor, timestep: Tensor, generator: torch.Generator) -> Tensor:
    """Run the corrector. Its step size is 2 (r |z| / |score|)^2, with |z| / |score| approximated by sigma_t."""
    _, sigma = get_marginal_scales(timestep)
    step_size = 2 * (SDE_CONFIG.signal_to_noise * sigma) ** 2
    mean = sample + step_size * compute_score(sample, predicted_x0, timestep)
    return mean + (2 * step_size).sqrt() * sample_normal(sample, generator)


def apply_euler_maruyama_step(
    sample: Tensor, predicted_x0: Tensor, timestep: Tensor, next_timestep: Tensor, generator: torch.Generator
) -> Tensor:
    """Run the predictor: one step of the reverse SDE. The step to timestep 0 adds no noise."""
    beta = integrate_beta(timestep) - integrate_beta(next_timestep)
    mean = sample + beta * (sample / 2 + compute_score(sample, predicted_x0, timestep))
    noise_scale = torch.where(next_timestep > 0, beta.sqrt(), 0)
    return mean + noise_scale * sample_normal(sample, generator)
