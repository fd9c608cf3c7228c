"""The state of a backbone's diffusion process."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch, BatchNoiseRates


@dataclass(frozen=True, kw_only=True)
class BackboneState(Batch):
    """A batch for a process that has variables besides the binary edges."""

    node_state: Tensor  # (b, n, k)
    continuous_adjacency: Tensor | None = None  # (p,)

    @staticmethod
    def from_batch(batch: Batch, node_state: Tensor, continuous_adjacency: Tensor | None = None) -> BackboneState:
        """Add the extra variables to `batch`, or replace those that it has."""
        fields: dict[str, Any] = {**vars(batch), "node_state": node_state, "continuous_adjacency": continuous_adjacency}
        return BackboneState(**fields)


def with_timestep(batch: Batch, timestep: Tensor | float, stationary_density: Tensor | float = 0.0) -> Batch:
    """Return `batch` at `timestep` of the process whose stationary distribution is Bernoulli(`stationary_density`)."""
    zeros = torch.zeros_like(batch.timestep)
    noise_rates = BatchNoiseRates(
        deletion_rate=zeros + timestep * (1 - stationary_density),
        insertion_rate=zeros + timestep * stationary_density,
        density=zeros + stationary_density,
        two_hop_fraction=zeros,
        label_noise_rate=zeros,
    )
    return replace(batch, noise_rates=noise_rates, timestep=zeros + timestep)


def clear_editable_edges(batch: Batch) -> Batch:
    """Return `batch` with only its fixed edges."""
    return replace(batch, edge_mask=batch.edge_mask & ~batch.editable_mask)
