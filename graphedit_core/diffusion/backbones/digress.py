"""DiGress (Vignac et al., 2023): marginal transitions, and a graph transformer on structural and spectral features."""

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.backbones.dense import gather_editable_pairs, to_dense_adjacency
from graphedit_core.diffusion.backbones.layers import (
    ATTENTION_MASK_VALUE,
    TIME_EMBEDDING_WIDTH,
    PairHead,
    PositionalProjection,
    compute_neighbor_mean,
    embed_time_and_size,
)
from graphedit_core.diffusion.backbones.marginal import MarginalBackbone, gather_log_likelihood_ratio
from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.layers import build_mlp, masked_node_mean
from graphedit_core.diffusion.sampler import DenoiserOutput

_EIGENVALUE_COUNT = 5
_EIGENVECTOR_COUNT = 2
_STRUCTURAL_FEATURE_COUNT = 5  # the degree, three cycle counts and one component feature


class DiGressBackbone(MarginalBackbone):
    """Predicts p(x_0 | x_t) as a learned logit plus the exact log-likelihood ratio."""

    title = "DiGress"

    def __init__(self, density: float, width: int = 48, layers: int = 3) -> None:
        super().__init__(density, width=width, layers=layers)
        pair_width = width // 3
        self.node_in = build_mlp(_STRUCTURAL_FEATURE_COUNT + _EIGENVECTOR_COUNT, width, width)
        self.pair_in = nn.Linear(2, pair_width)
        self.graph_in = build_mlp(TIME_EMBEDDING_WIDTH + _STRUCTURAL_FEATURE_COUNT + _EIGENVALUE_COUNT, width, width)
        self.positional_proj = PositionalProjection(width)
        self.layers = nn.ModuleList(_GraphTransformerLayer(width, pair_width) for _ in range(layers))
        self.pair_out = PairHead(width, pair_width)

    def forward(self, state: Batch) -> DenoiserOutput:
        adjacency = to_dense_adjacency(state, state.edge_mask)
        node_mask = state.node_mask
        counts = torch.cat([adjacency.sum(2, keepdim=True), count_cycles(adjacency)], 2)
        node_spectral, graph_spectral = compute_spectral_features(adjacency, node_mask)
        node = self.node_in(torch.cat([counts.log1p(), node_spectral], 2))
        mean_counts = masked_node_mean(counts, node_mask)
        graph = self.graph_in(torch.cat([embed_time_and_size(state), mean_counts.log1p(), graph_spectral], 1))
        pair = self.pair_in(torch.stack([2 * adjacency, (adjacency @ adjacency).log1p()], 3))
        positional = self.positional_proj(state)
        for layer in self.layers:
            node, pair, graph = layer(node + positional, pair, graph, adjacency, node_mask)
        logits = self.pair_out(state, node, gather_editable_pairs(state, pair + pair.transpose(1, 2)))
        return DenoiserOutput(logits + gather_log_likelihood_ratio(state))


class _GraphTransformerLayer(nn.Module):
    """Pair states modulate the attention scores and are updated from them. The graph state modulates both (FiLM)."""

    def __init__(self, width: int, pair_width: int) -> None:
        super().__init__()
        self.qkv = nn.Linear(width, 3 * pair_width)
        self.pair_film = nn.Linear(pair_width, 2 * pair_width)
        self.graph_film = nn.Linear(width, 4 * pair_width)
        self.pair_out = nn.Linear(pair_width, pair_width)
        self.node_out = build_mlp(pair_width + 2 * width, width, width)
        self.graph_out = build_mlp(2 * width + pair_width, width, width)
        self.pair_mlp = build_mlp(pair_width, 2 * pair_width, pair_width)
        self.node_norm = nn.LayerNorm(width)
        self.pair_norm = nn.LayerNorm(pair_width)
        self.graph_norm = nn.LayerNorm(width)

    def forward(
        self, node: Tensor, pair: Tensor, graph: Tensor, adjacency: Tensor, node_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        normalized = self.node_norm(node)
        query, key, value = self.qkv(normalized).chunk(3, 2)  # (b, n, pair_width)
        pair_scale, pair_shift, node_scale, node_shift = self.graph_film(self.graph_norm(graph))[:, None].chunk(4, 2)
        score_scale, score_shift = self.pair_film(pair).chunk(2, 3)
        scores = torch.addcmul(score_shift, query[:, :, None] * key[:, None], 1 + score_scale)  # (b, n, n, pair_width)

        attention = (scores - torch.where(node_mask, 0.0, ATTENTION_MASK_VALUE)[:, None, :, None]).softmax(2)
        messages = torch.addcmul(node_shift, (attention * value[:, None]).sum(2), 1 + node_scale)
        node = node + self.node_out(torch.cat([messages, normalized, compute_neighbor_mean(adjacency, normalized)], 2))

        pair_update = self.pair_out(torch.addcmul(pair_shift[:, None], scores, 1 + pair_scale[:, None]))
        pair = self.pair_norm(pair + pair_update)
        pair = pair + self.pair_mlp(pair)

        pair_weights = (node_mask[:, :, None] & node_mask[:, None]).flatten(1)[:, None].float()
        node_mean = masked_node_mean(node, node_mask)
        pair_mean = (pair_weights @ pair.flatten(1, 2))[:, 0] / pair_weights.sum(2)
        return node, pair, graph + self.graph_out(torch.cat([graph, node_mean, pair_mean], 1))


def count_cycles(adjacency: Tensor) -> Tensor:
    """Return the number of 3-, 4- and 5-cycles through each node, shape (b, n, 3).

    Each count is the number of closed walks minus those that repeat a node.
    """
    degree = adjacency.sum(2, keepdim=True)
    squared = adjacency @ adjacency
    closed_3 = (squared * adjacency).sum(2, keepdim=True)
    closed_4 = (squared * squared).sum(2, keepdim=True)
    closed_5 = (squared * (squared @ adjacency)).sum(2, keepdim=True)
    simple_4 = closed_4 - degree * (degree - 1) - adjacency @ degree
    simple_5 = closed_5 - 2 * (adjacency * squared) @ degree - adjacency @ closed_3 - (2 * degree - 5) * closed_3
    return torch.cat([closed_3, simple_4, simple_5], 2).clamp(min=0) / 2


def compute_spectral_features(adjacency: Tensor, node_mask: Tensor) -> tuple[Tensor, Tensor]:
    """Return node and graph features from the Laplacian's eigendecomposition.

    Returns:
        For nodes, shape (b, n, 3): the fraction of the nodes in the same component, and the absolute values of the
        first eigenvectors outside the null space. For graphs, shape (b, 6): the log component count, and the first
        nonzero eigenvalues.
    """
    device = node_mask.device
    padded_node_count = node_mask.shape[1]
    node_count = node_mask.sum(1, keepdim=True)
    # Padding gets eigenvalues above all others, so that it sorts last. MPS has no eigh.
    padding_diagonal = torch.where(node_mask, 0.0, 4.0 * padded_node_count)
    laplacian = torch.diag_embed(adjacency.sum(2) + padding_diagonal) - adjacency
    eigenvalues, eigenvectors = torch.linalg.eigh(laplacian.cpu().double())
    null_mask = (eigenvalues < 1e-8).to(device)
    eigenvalues = eigenvalues.float().to(device)
    eigenvectors = eigenvectors.float().to(device)
    component_count = null_mask.sum(1, keepdim=True)
    inverse_component_size = (eigenvectors.square() * null_mask[:, None]).sum(2)
    component_fraction = torch.where(node_mask, 1 / (inverse_component_size * node_count).clamp(min=1e-6), 0)

    eigen_index = component_count + torch.arange(_EIGENVALUE_COUNT, device=device)
    is_valid = eigen_index < node_count
    eigen_index = eigen_index.clamp(max=padded_node_count - 1)
    vectors = eigenvectors.gather(2, eigen_index[:, None, :_EIGENVECTOR_COUNT].expand(-1, padded_node_count, -1))
    vector_scale = torch.where(is_valid[:, :_EIGENVECTOR_COUNT], node_count.sqrt(), 0)
    vectors = vectors.abs() * vector_scale[:, None]  # an eigenvector's sign is arbitrary
    values = torch.where(is_valid, eigenvalues.gather(1, eigen_index), 0)
    node_features = torch.cat([component_fraction[..., None], vectors], 2)
    return node_features, torch.cat([component_count.log(), values.log1p()], 1)
