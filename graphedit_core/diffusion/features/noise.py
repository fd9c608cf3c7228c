"""Graph features that condition the denoiser on the noise rates."""

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch


def compute_edge_noise_features(batch: Batch) -> list[Tensor]:
    """Return the deletion rate, the fraction of observed edges that are false, the total noise and the density."""
    rates = batch.noise_rates
    false_density = rates.insertion_rate * (1 - rates.density)
    false_fraction = false_density / (false_density + (1 - rates.deletion_rate) * rates.density + 1e-12)
    return [
        3 * rates.deletion_rate,
        (rates.deletion_rate + 0.01).log() / 2 + 1,
        3 * false_fraction,
        (false_fraction + 0.01).log() / 2 + 1,
        2 * rates.two_hop_fraction,
        2 * (rates.deletion_rate + rates.insertion_rate),
        rates.density.clamp(min=2e-3).log() / 2 + 1.5,
        2 * rates.density,
    ]


def get_label_noise_rate(batch: Batch) -> list[Tensor]:
    """Return the label noise rate, or zero for a batch without labels."""
    rate = batch.noise_rates.label_noise_rate
    return [torch.zeros_like(rate) if batch.labels is None else rate]
