"""GDSS (Jo et al., 2022): a variance-preserving SDE on the adjacency matrix and on one-hot degree classes.

The clean values are 0 or 1, so the network predicts their probabilities, and Tweedie's formula gives the score.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm, one_hot

from graphedit_core.diffusion.backbones.base import Backbone
from graphedit_core.diffusion.backbones.cross_validation import cross_validate_logits
from graphedit_core.diffusion.backbones.dense import compute_dense_degree, gather_editable_pairs, to_dense_adjacency
from graphedit_core.diffusion.backbones.layers import (
    TIME_EMBEDDING_WIDTH,
    PairHead,
    PositionalProjection,
    compute_neighbor_mean,
    embed_time_and_size,
)
from graphedit_core.diffusion.backbones.sde import (
    SDE_CONFIG,
    add_gaussian_noise,
    apply_euler_maruyama_step,
    apply_langevin_step,
    get_marginal_scales,
)
from graphedit_core.diffusion.backbones.state import BackboneState, clear_editable_edges, with_timestep
from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.layers import build_mlp
from graphedit_core.diffusion.process.distributions import sample_normal, sample_uniform
from graphedit_core.diffusion.sampler import DenoiserOutput, PredictFn, ReverseStep, TransitionFn

_DEGREE_BOUNDARIES = (0, 1, 2, 3, 4, 5, 7, 10, 15, 24)
_DEGREE_CLASS_COUNT = len(_DEGREE_BOUNDARIES) + 1
_INPUT_CHANNELS = 2  # the adjacency matrix and its square
_HIDDEN_CHANNELS = 6
_HEAD_WIDTH = 8
_EM_ITERATION_COUNT = 4


class GDSSBackbone(Backbone):
    """Score-based generation with a predictor-corrector sampler."""

    title = "GDSS"

    def __init__(self, density: float, width: int = 48, layers: int = 3) -> None:
        super().__init__(density, width=width, layers=layers)
        self.node_in = build_mlp(_DEGREE_CLASS_COUNT + 2 + TIME_EMBEDDING_WIDTH, width, width)
        self.positional_proj = PositionalProjection(width)
        self.layers = nn.ModuleList(
            _GraphMultiHeadAttention(width, _INPUT_CHANNELS if index == 0 else _HIDDEN_CHANNELS)
            for index in range(layers)
        )
        self.pair_out = PairHead(width, _INPUT_CHANNELS + layers * _HIDDEN_CHANNELS)
        self.node_out = build_mlp(width, width, _DEGREE_CLASS_COUNT)

    def loss(self, clean: Batch, generator: torch.Generator) -> Tensor:
        """Compute the squared error of the predicted noise, (alpha_t / sigma_t)^2 (E[x_0] - x_0)^2."""
        timestep = SDE_CONFIG.min_training_timestep ** (1 - sample_uniform(clean.node_mask, generator))
        has_degree_condition = sample_uniform(clean.node_mask, generator) > self.degree_dropout_rate
        node_weights = (has_degree_condition[:, None] & clean.node_mask)[..., None].float()
        degree = compute_dense_degree(clean, clean.edge_mask)
        degree_class = torch.bucketize(degree, degree.new_tensor(_DEGREE_BOUNDARIES))
        clean_nodes = one_hot(degree_class, _DEGREE_CLASS_COUNT).float()
        clean_edges = clean.edge_mask.float()
        noisy_nodes = add_gaussian_noise(clean_nodes, timestep[:, None, None], generator) * node_weights
        noisy_edges = add_gaussian_noise(clean_edges, timestep[clean.pair_batch_index], generator)
        output = self(BackboneState.from_batch(with_timestep(clean, timestep), noisy_nodes, noisy_edges))

        alpha, sigma = get_marginal_scales(timestep)
        error_scale = alpha / sigma
        edge_error = error_scale[clean.pair_batch_index] * (output.edge_logits.sigmoid() - clean_edges)
        node_error = error_scale[:, None, None] * (output.label_log_probs.exp() - clean_nodes) * node_weights
        node_entry_count = node_weights.sum().clamp(min=1) * _DEGREE_CLASS_COUNT
        return edge_error.square().mean() + node_error.square().sum() / node_entry_count

    def forward(self, state: Batch) -> DenoiserOutput:
        assert isinstance(state, BackboneState)
        edge_log_ratio, node_log_likelihood = _compute_log_likelihoods(state)
        adjacency = to_dense_adjacency(state, self._estimate_edge_probability(state, edge_log_ratio))
        degree = adjacency.sum(2, keepdim=True)
        time_embedding = embed_time_and_size(state)[:, None].expand(-1, state.node_mask.shape[1], -1)
        node_inputs = [3 * node_log_likelihood.softmax(2), degree.log1p(), 3 / (1 + degree), time_embedding]
        node = self.node_in(torch.cat(node_inputs, 2))
        positional = self.positional_proj(state)
        pair_mask = (state.node_mask[:, :, None] & state.node_mask[:, None])[..., None]
        channels = [torch.stack([adjacency, (adjacency @ adjacency).log1p()], 3)]  # each (b, n, n, channel_count)
        for layer in self.layers:
            node, new_channels = layer(node + positional, channels[-1], adjacency)
            channels.append(new_channels.tanh() * pair_mask)
        pair_features = gather_editable_pairs(state, torch.cat(channels, 3))
        edge_logits = self.pair_out(state, node, pair_features) + state.select_editable(edge_log_ratio)
        node_logits = self.node_out(layer_norm(node, node.shape[2:])) + node_log_likelihood
        return DenoiserOutput(edge_logits, node_logits.log_softmax(2))

    def start(self, draft: Batch, generator: torch.Generator) -> Batch:
        node_state = sample_normal(_build_zero_node_state(draft), generator)
        continuous_adjacency = sample_normal(draft.edge_mask, generator)
        state = clear_editable_edges(with_timestep(draft, 1.0))
        return BackboneState.from_batch(state, node_state, continuous_adjacency)

    def transition(self, start: Batch) -> TransitionFn:
        return _correct_and_predict

    def get_timesteps(self, step_count: int) -> np.ndarray:
        return np.linspace(1, 0, step_count + 1) ** 2  # edges are determined at small timesteps

    def odds(self, observed: Batch) -> Tensor:
        """Each pair is scored with its own entry set to 0.5, where its log-likelihood ratio is zero."""
        state = with_timestep(observed, self.low_noise_timestep)
        alpha, _ = get_marginal_scales(state.timestep[0])
        node_state = _build_zero_node_state(state)

        def predict_masked(withheld_mask: Tensor) -> Tensor:
            continuous_adjacency = alpha * state.edge_mask.float().masked_fill(withheld_mask, 0.5)
            return self(BackboneState.from_batch(state, node_state, continuous_adjacency)).edge_logits

        return cross_validate_logits(observed, observed.editable_mask, predict_masked)

    def _estimate_edge_probability(self, state: Batch, log_likelihood_ratio: Tensor) -> Tensor:
        """Return each pair's posterior edge probability, with each graph's density estimated by EM."""
        node_count = state.node_mask.sum(1)
        pair_count = node_count * (node_count - 1) / 2
        density = torch.full_like(node_count, self.density, dtype=torch.float32)
        for _ in range(_EM_ITERATION_COUNT):
            probability = (log_likelihood_ratio + density.logit(1e-4)[state.pair_batch_index]).sigmoid()
            density = (state.sum_per_graph(probability) + 0.5) / (pair_count + 1)
        return probability


class _GraphMultiHeadAttention(nn.Module):
    """A graph convolution along each channel gives queries and keys, whose attention gives the new channels."""

    def __init__(self, width: int, channel_count: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 2 * channel_count * 3 * _HEAD_WIDTH)
        self.node_mlp = build_mlp(2 * width + channel_count * _HEAD_WIDTH, width, width)
        self.channel_mlp = build_mlp(2 * channel_count, 4 * _HIDDEN_CHANNELS, _HIDDEN_CHANNELS)

    def forward(self, node: Tensor, channels: Tensor, adjacency: Tensor) -> tuple[Tensor, Tensor]:
        normalized = self.norm(node)
        weights = channels.permute(0, 3, 1, 2).contiguous()  # (b, channel_count, n, n)
        root, messages = self.qkv(normalized).unflatten(2, (2, channels.shape[3], -1)).permute(2, 0, 3, 1, 4)
        query, key, value = (root + weights @ messages / (1 + weights.abs().sum(3, keepdim=True))).chunk(3, 3)
        attention = (query @ key.mT * _HEAD_WIDTH**-0.5).tanh()
        neighbor_mean = compute_neighbor_mean(adjacency, normalized)
        node = node + self.node_mlp(torch.cat([normalized, neighbor_mean, value.transpose(1, 2).flatten(2)], 2))
        return node, self.channel_mlp(torch.cat([(attention + attention.mT).permute(0, 2, 3, 1), channels], 3))


def _correct_and_predict(step: ReverseStep, predict_x0: PredictFn) -> Batch:
    """Run one reverse step: a Langevin step at t, and then an Euler-Maruyama step from t to s."""
    generator = step.generator
    timestep = step.state.timestep.new_full((), step.timestep)
    next_timestep = step.state.timestep.new_full((), step.next_timestep)
    corrector = partial(apply_langevin_step, timestep=timestep, generator=generator)
    predictor = partial(apply_euler_maruyama_step, timestep=timestep, next_timestep=next_timestep, generator=generator)
    corrected = _update_state(step.state, predict_x0(step.state), corrector, timestep, generator)
    return _update_state(corrected, predict_x0(corrected), predictor, next_timestep, generator)


def _update_state(
    state: Batch,
    output: DenoiserOutput,
    update: Callable[[Tensor, Tensor], Tensor],
    result_timestep: Tensor,
    generator: torch.Generator,
) -> BackboneState:
    """Apply `update(x_t, E[x_0])` to the editable pairs and the nodes. Fixed pairs are noised to `result_timestep`."""
    assert isinstance(state, BackboneState)
    assert state.continuous_adjacency is not None
    assert output.label_log_probs is not None
    editable_values = update(state.select_editable(state.continuous_adjacency), output.edge_logits.sigmoid())
    node_state = update(state.node_state, output.label_log_probs.exp())
    fixed_values = add_gaussian_noise(state.edge_mask.float(), result_timestep, generator)
    continuous_adjacency = fixed_values.index_copy(0, state.editable_index, editable_values)
    return BackboneState.from_batch(state.with_edge_state(editable_values > 0.5), node_state, continuous_adjacency)


def _compute_log_likelihoods(state: BackboneState) -> tuple[Tensor, Tensor]:
    """Return each pair's log-likelihood ratio of an edge, and each node's unnormalized class log likelihoods."""
    assert state.continuous_adjacency is not None
    alpha, sigma = get_marginal_scales(state.timestep)
    gain = alpha / sigma**2
    edge_log_ratio = gain[state.pair_batch_index] * (state.continuous_adjacency - alpha[state.pair_batch_index] / 2)
    return edge_log_ratio, gain[:, None, None] * state.node_state


def _build_zero_node_state(batch: Batch) -> Tensor:
    return batch.timestep.new_zeros(*batch.node_mask.shape, _DEGREE_CLASS_COUNT)
