"""EDGE (Chen et al., 2023): the forward process deletes edges, and the reverse process adds them between active nodes.

An edge survives to timestep t with probability 1 - t. The channels of `node_state` are each node's clean degree,
whether it is active, and whether those two are given. With them the network predicts x_s, and without them x_0.
"""

from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from graphedit_core.diffusion.backbones.base import REVERSE_STEP_COUNT, Backbone
from graphedit_core.diffusion.backbones.cross_validation import cross_validate_logits
from graphedit_core.diffusion.backbones.dense import compute_dense_degree, gather_editable_pairs, to_dense_adjacency
from graphedit_core.diffusion.backbones.layers import (
    ATTENTION_MASK_VALUE,
    TIME_EMBEDDING_WIDTH,
    PairHead,
    PositionalProjection,
    embed_time_and_size,
)
from graphedit_core.diffusion.backbones.state import BackboneState, clear_editable_edges, with_timestep
from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.layers import build_mlp, masked_node_mean
from graphedit_core.diffusion.process.distributions import sample_bernoulli, sample_uniform
from graphedit_core.diffusion.sampler import DenoiserOutput, PredictFn, ReverseStep, TransitionFn

_HEAD_COUNT = 4
_NODE_STATE_WIDTH = 3
# Graphs without the degree condition are trained at timesteps in (start, start + span].
_UNCONDITIONAL_TIMESTEP_START = 0.02
_UNCONDITIONAL_TIMESTEP_SPAN = 0.4


def compute_activation_probability(degree_deficit: Tensor, timestep: float, next_timestep: float) -> Tensor:
    """Return the probability that a node gains an edge in this step: 1 - (s / t)^degree_deficit."""
    return 1 - (next_timestep / timestep) ** degree_deficit.clamp(min=0)


def sample_surviving_edges(
    clean: Batch, timestep: Tensor, earlier_timestep: Tensor, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """Return the edge masks at `timestep` and at `earlier_timestep`, both (b,), on one forward trajectory."""
    lifetime = sample_uniform(clean.edge_mask, generator)
    edge_mask = clean.edge_mask & (lifetime > timestep[clean.pair_batch_index])
    earlier_edge_mask = clean.edge_mask & (lifetime > earlier_timestep[clean.pair_batch_index])
    return edge_mask, earlier_edge_mask


class EDGEBackbone(Backbone):
    """Degree-guided generation from the empty graph."""

    title = "EDGE"

    def __init__(self, density: float, width: int = 48, layers: int = 4) -> None:
        super().__init__(density, width=width, layers=layers)
        self.node_in = build_mlp(7, width, width)
        self.graph_in = build_mlp(TIME_EMBEDDING_WIDTH, width, width)
        self.positional_proj = PositionalProjection(width)
        self.layers = nn.ModuleList(_MessagePassingBlock(width) for _ in range(layers))
        self.pair_out = PairHead(width, 2)

    def loss(self, clean: Batch, generator: torch.Generator) -> Tensor:
        has_degree_condition = sample_uniform(clean.node_mask, generator) > self.degree_dropout_rate
        uniform_sample = sample_uniform(clean.node_mask, generator)
        timestep = torch.where(
            has_degree_condition,
            (uniform_sample * REVERSE_STEP_COUNT).ceil() / REVERSE_STEP_COUNT,
            _UNCONDITIONAL_TIMESTEP_START + _UNCONDITIONAL_TIMESTEP_SPAN * uniform_sample,
        )
        target_timestep = torch.where(has_degree_condition, timestep - 1 / REVERSE_STEP_COUNT, 0)
        edge_mask, target_mask = sample_surviving_edges(clean, timestep, target_timestep, generator)
        active_mask = (compute_dense_degree(clean, target_mask & ~edge_mask) > 0) | ~has_degree_condition[:, None]
        noisy = replace(with_timestep(clean, timestep), edge_mask=edge_mask)
        clean_degree = compute_dense_degree(clean, clean.edge_mask)
        state = _restrict_to_active_nodes(noisy, clean_degree, active_mask, has_degree_condition)
        total_loss = binary_cross_entropy_with_logits(
            self(state).edge_logits, state.select_editable(target_mask).float(), reduction="sum"
        )
        return total_loss / state.editable_mask.sum().clamp(min=1)

    def forward(self, state: Batch) -> DenoiserOutput:
        assert isinstance(state, BackboneState)
        adjacency = to_dense_adjacency(state, state.edge_mask)
        clean_degree, activity, condition_weight = state.node_state.unbind(2)
        degree = adjacency.sum(2)
        deficit = (clean_degree - degree).clamp(min=0)
        conditions = [clean_degree.log1p(), deficit.log1p(), deficit.clamp(max=1), activity, condition_weight]
        condition_features = torch.stack(conditions, 2) * condition_weight[..., None]
        degree_features = torch.stack([degree.log1p(), 3 / (1 + degree)], 2)
        node = self.node_in(torch.cat([degree_features, condition_features], 2))
        graph = self.graph_in(embed_time_and_size(state))
        positional = self.positional_proj(state)
        for layer in self.layers:
            node, graph = layer(node + positional, graph, adjacency, state.node_mask)

        common_neighbors = gather_editable_pairs(state, adjacency @ adjacency)
        logits = self.pair_out(state, node, torch.stack([common_neighbors.log1p(), common_neighbors.sign()], 1))
        # The prior: an active node links to one other active node. Unconditionally, edges are missing at rate t.
        partner_count = ((activity * state.node_mask).sum(1) - 1).clamp(min=1)
        prior_logit = torch.where(condition_weight[:, 0] > 0, -partner_count.log(), state.timestep.log())
        return DenoiserOutput(logits + prior_logit[state.select_editable(state.pair_batch_index)])

    def start(self, draft: Batch, generator: torch.Generator) -> Batch:
        clean_degree = compute_dense_degree(draft, draft.edge_mask)
        return BackboneState.from_batch(clear_editable_edges(with_timestep(draft, 1.0)), clean_degree[..., None])

    def transition(self, start: Batch) -> TransitionFn:
        return _add_edges

    def odds(self, observed: Batch) -> Tensor:
        """EDGE is never trained on false edges, so an edge is scored by the logit of restoring it once masked."""
        node_state = observed.timestep.new_zeros(*observed.node_mask.shape, _NODE_STATE_WIDTH)
        state = BackboneState.from_batch(with_timestep(observed, self.low_noise_timestep), node_state)

        def predict_masked(withheld_mask: Tensor) -> Tensor:
            masked_state = replace(state, edge_mask=state.edge_mask & ~withheld_mask)
            return self(masked_state).edge_logits - state.timestep[0].log()

        return cross_validate_logits(observed, observed.edge_mask & observed.editable_mask, predict_masked)


class _MessagePassingBlock(nn.Module):
    """Attention over the neighbors, a GRU update of the nodes, and an update of the graph state."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.gru = nn.GRUCell(width, width)
        self.graph_mlp = build_mlp(2 * width, width, width)
        self.node_mlp = build_mlp(width, width, width)

    def forward(self, node: Tensor, graph: Tensor, adjacency: Tensor, node_mask: Tensor) -> tuple[Tensor, Tensor]:
        normalized = self.norm(node + graph[:, None])
        heads = self.qkv(normalized).unflatten(2, (3, _HEAD_COUNT, -1))
        query, key, value = heads.permute(2, 0, 3, 1, 4)  # (b, head_count, n, head_width)
        scores = query @ key.mT * query.shape[-1] ** -0.5 + ATTENTION_MASK_VALUE * (adjacency[:, None] - 1)
        messages = ((scores.softmax(3) * adjacency[:, None]) @ value).transpose(1, 2).flatten(2)
        node = node + self.node_mlp(self.gru(messages.flatten(0, 1), normalized.flatten(0, 1)).view_as(node))
        return node, graph + self.graph_mlp(torch.cat([masked_node_mean(node, node_mask), graph], 1))


def _add_edges(step: ReverseStep, predict: PredictFn) -> Batch:
    """Run one reverse step: sample the active nodes, and then the new edges between them."""
    state = step.state
    assert isinstance(state, BackboneState)
    clean_degree = state.node_state[..., 0]
    degree_deficit = clean_degree - compute_dense_degree(state, state.edge_mask)
    activation_probability = compute_activation_probability(degree_deficit, step.timestep, step.next_timestep)
    active_mask = sample_bernoulli(activation_probability, step.generator)
    active_state = _restrict_to_active_nodes(state, clean_degree, active_mask, torch.ones_like(state.node_mask[:, 0]))
    if not active_state.editable_mask.any():
        return state
    added_mask = sample_bernoulli(predict(active_state).edge_logits.sigmoid(), step.generator)
    return replace(state, edge_mask=state.edge_mask.masked_scatter(active_state.editable_mask, added_mask))


def _restrict_to_active_nodes(
    batch: Batch, clean_degree: Tensor, active_mask: Tensor, has_degree_condition: Tensor
) -> BackboneState:
    """Return the network's input, in which only the non-edges between two active nodes remain editable."""
    editable_mask = batch.editable_mask & ~batch.edge_mask & active_mask.flatten()[batch.pairs].all(1)
    condition_weight = has_degree_condition[:, None].expand_as(active_mask).float()
    node_state = torch.stack([clean_degree, active_mask.float(), condition_weight], 2)
    return BackboneState.from_batch(batch.with_editable_mask(editable_mask), node_state)
