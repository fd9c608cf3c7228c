"""The default denoiser behind the `Backbone` interface."""

from dataclasses import replace

import torch
from torch import Tensor

from graphedit_core.diffusion.backbones.dense import compute_dense_degree
from graphedit_core.diffusion.backbones.marginal import MarginalBackbone
from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.sampler import DenoiserOutput, make_predictor


class DefaultBackbone(MarginalBackbone):
    """Wraps a `Denoiser`. With `density=0`, each graph's own density is the stationary one, as in pretraining."""

    title = "GraphEdit"
    learning_rate = 1e-3

    def __init__(self, denoiser: Denoiser, density: float = 0.0) -> None:
        super().__init__(density)
        self.denoiser = denoiser

    def get_stationary_density(self, batch: Batch) -> Tensor | float:
        if self.density:
            return self.density
        edge_state = batch.edge_mask.float()
        pair_count = batch.sum_per_graph(torch.ones_like(edge_state))
        return (batch.sum_per_graph(edge_state) / pair_count).clamp(1e-3, 0.99)

    def start(self, draft: Batch, generator: torch.Generator) -> Batch:
        degree = draft.external_degree + compute_dense_degree(draft, draft.edge_mask).flatten()
        return super().start(replace(draft, degree=degree * draft.context_weight), generator)

    def forward(self, state: Batch) -> DenoiserOutput:
        return make_predictor(self.denoiser)(state)
