"""The embeddings, aggregation and output head that the backbones' networks share."""

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.layers import build_mlp
from graphedit_core.subgraphs.global_context import SPECTRAL_RANK

TIME_EMBEDDING_WIDTH = 4
ATTENTION_MASK_VALUE = 1e4  # subtracted from a masked attention score
_POSITIONAL_SCALE = 0.2  # lowers the effective learning rate of the positional projection


class PositionalProjection(nn.Module):
    """A zero-initialized linear map of the positional encoding, which is added to the nodes before each layer."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(SPECTRAL_RANK, width))

    def forward(self, batch: Batch) -> Tensor:
        """Return shape (b, n, width)."""
        return (_POSITIONAL_SCALE * batch.eigenvectors @ self.weight).unflatten(0, batch.node_mask.shape)


class PairHead(nn.Module):
    """Scores a pair from its own features and from the sum and the product of its endpoints' states."""

    def __init__(self, width: int, feature_count: int) -> None:
        super().__init__()
        self.endpoint_proj = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.feature_proj = nn.Linear(feature_count, width)
        self.output_mlp = nn.Sequential(nn.SiLU(), *build_mlp(width, width // 2, 1))

    def forward(self, batch: Batch, node: Tensor, pair_features: Tensor) -> Tensor:
        """Return a logit for each editable pair, from (b, n, width) and (editable_count, feature_count) inputs."""
        endpoints = self.endpoint_proj(node).flatten(0, 1)
        source, target = batch.select_editable(batch.pairs).T
        source_summand, source_factor = endpoints.index_select(0, source).chunk(2, 1)
        target_summand, target_factor = endpoints.index_select(0, target).chunk(2, 1)
        hidden = self.feature_proj(pair_features) + source_summand + target_summand
        return self.output_mlp(torch.addcmul(hidden, source_factor, target_factor))[:, 0]


def embed_time_and_size(batch: Batch) -> Tensor:
    """Embed each graph's timestep and node count, to shape (b, TIME_EMBEDDING_WIDTH)."""
    timestep = batch.timestep
    node_count = batch.node_mask.sum(1)
    return torch.stack([2 * timestep - 1, 2 * timestep.sqrt() - 1, node_count.log() - 2.5, 6 / node_count], 1)


def compute_neighbor_mean(adjacency: Tensor, node: Tensor) -> Tensor:
    """Average (b, n, k) node states over the neighbors in a dense (b, n, n) `adjacency`."""
    return adjacency @ node / adjacency.sum(2, keepdim=True).clamp(min=1)
