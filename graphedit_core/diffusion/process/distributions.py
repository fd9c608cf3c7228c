"""Random tensors from an explicit generator."""

import torch
from torch import Tensor


def sample_bernoulli(probability: Tensor, generator: torch.Generator) -> Tensor:
    """Return a boolean sample for each entry of `probability`."""
    return torch.rand(probability.shape, generator=generator, device=probability.device) < probability


def sample_categorical(probabilities: Tensor, generator: torch.Generator) -> Tensor:
    """Return one-hot samples along the last axis, by the exponential form of the Gumbel-max trick."""
    scores = probabilities / torch.empty_like(probabilities).exponential_(generator=generator)
    return torch.zeros_like(probabilities).scatter_(-1, scores.argmax(-1, keepdim=True), 1.0)


def sample_uniform(template: Tensor, generator: torch.Generator) -> Tensor:
    """Return one sample from (0, 1] for each row of `template`."""
    return 1 - torch.rand(len(template), generator=generator, device=template.device)


def sample_normal(template: Tensor, generator: torch.Generator) -> Tensor:
    """Return standard normal samples in the shape of `template`."""
    return torch.randn(template.shape, generator=generator, device=template.device)
