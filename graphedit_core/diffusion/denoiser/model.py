"""One network for every noise on binary edges: p(clean edges, clean labels | noisy graph, noise rates, context)."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.data import Batch, BatchNoiseRates
from graphedit_core.diffusion.denoiser.evidence import EvidenceEncoder
from graphedit_core.diffusion.denoiser.layers import MessagePassingLayer, build_mlp
from graphedit_core.diffusion.denoiser.propagation import (
    CLASS_FEATURE_COUNT,
    PATH_COUNT_CHANNELS,
    PATH_WEIGHT_CHANNELS,
    compute_class_features,
    count_weighted_paths,
)
from graphedit_core.diffusion.denoiser.targeted import TargetedEdgeDetector
from graphedit_core.diffusion.features.registry import GRAPH_FEATURES, NODE_FEATURES, PAIR_FEATURES, Features
from graphedit_core.diffusion.process.forward import LOG_EPSILON, compute_log_likelihood_ratio
from graphedit_core.diffusion.sparse import RowSelection
from graphedit_core.runtime.devices import get_chunk_size, use_mixed_precision


@dataclass(frozen=True)
class GraphEncoding:
    """The encoder's output, which the pair head and the label head read."""

    node: Tensor  # (b * n, width)
    edge: Tensor  # (edge_count, width)
    graph: Tensor  # (b, width)
    path_weights: Tensor  # (PATH_WEIGHT_CHANNELS, arc_count): weight of each arc in a path
    path_counts: Tensor  # (p, PATH_COUNT_CHANNELS): weighted path counts between the endpoints of each pair


class Denoiser(nn.Module):
    """A message-passing encoder with a pair head and a label head. Attribute names are keys in model files."""

    def __init__(self, width: int = 64, layers: int = 4, evidence_channels: int = 0) -> None:
        super().__init__()
        self.config = {"width": width, "layers": layers}

        # Encoder.
        self.edge_in = build_mlp(PAIR_FEATURES.width, width, width)
        self.node_in = build_mlp(NODE_FEATURES.width, width, width)
        self.graph_in = build_mlp(GRAPH_FEATURES.width, width, width)
        self.layers = nn.ModuleList(MessagePassingLayer(width) for _ in range(layers))
        self.node_norm = nn.LayerNorm(width)
        self.graph_norm = nn.LayerNorm(width)
        self.path_weight_head = nn.Linear(width, PATH_WEIGHT_CHANNELS)

        # Pair head.
        self.pair_in = nn.Linear(PAIR_FEATURES.width + PATH_COUNT_CHANNELS, width)
        self.edge_out = nn.Linear(width, width)
        self.endpoint_proj = nn.Linear(width, 2 * width)
        self.film = nn.Linear(width, 2 * width)
        self.pair_hidden = nn.Linear(width, width)
        self.pair_out = build_mlp(width, width, 1)

        # Label head.
        self.class_in = nn.Linear(CLASS_FEATURE_COUNT, width // 2)
        self.class_film = nn.Linear(2 * width, width)
        self.class_out = nn.Sequential(nn.SiLU(), *build_mlp(width // 2, width // 2, 1))

        self.evidence_encoder: EvidenceEncoder | None = None
        self.targeted_detector: TargetedEdgeDetector | None = None
        if evidence_channels:
            self.add_evidence_modules(evidence_channels)

    def add_evidence_modules(self, channel_count: int) -> None:
        """Add the modules that read `Features.edge_evidence`. `forward` is unchanged until they are trained."""
        self.config = {**self.config, "evidence_channels": channel_count}
        self.evidence_encoder = EvidenceEncoder(channel_count, self.config["width"])
        self.targeted_detector = TargetedEdgeDetector(channel_count, self.config["width"])

    def forward(self, batch: Batch, features: Features) -> tuple[Tensor, Tensor | None]:
        """Return the editable pairs' edge logits, and the labels' log probabilities if the labels are noisy."""
        encoding = self.encode(batch, features)
        edge_logits = self.predict_pair_logits(batch, features, encoding, batch.editable_index)
        if not batch.has_label_noise:
            return edge_logits, None
        return edge_logits, self.predict_label_log_probs(batch, features, encoding)

    def encode(self, batch: Batch, features: Features, path_counts: Tensor | None = None) -> GraphEncoding:
        """Run message passing. Passing earlier `path_counts` skips the only step that is not linear in the edges."""
        adjacency = features.adjacency
        with use_mixed_precision(batch.node_mask.device, len(adjacency.edges)):
            node = self.node_in(features.node).float()
            graph = self.graph_in(features.graph).float()
            edge = self.edge_in(features.pair.index_select(0, adjacency.edge_selection.rows))
            for layer in self.layers:
                node, edge, graph = layer(node, edge, graph, adjacency, batch.node_mask)
            if self.evidence_encoder is not None and features.edge_evidence is not None:
                node, edge, graph = self.evidence_encoder(
                    features.edge_evidence, node, edge, graph, adjacency, batch.node_mask
                )
            weight_logits = self.path_weight_head(edge)
        edge_weights = adjacency.edge_selection.apply_mask(2 * weight_logits.float().sigmoid().square())
        path_weights = edge_weights.index_select(0, adjacency.arc_edge_index).T.contiguous()
        if path_counts is None:
            path_counts = count_weighted_paths(adjacency, path_weights, batch.pairs)
        return GraphEncoding(self.node_norm(node), edge, self.graph_norm(graph), path_weights, path_counts)

    def predict_pair_logits(
        self, batch: Batch, features: Features, encoding: GraphEncoding, pair_index: Tensor
    ) -> Tensor:
        """Return the logit of x_0 = 1 for the rows `pair_index` of `batch.pairs`."""
        device = pair_index.device
        edge_rows = features.adjacency.edge_selection.rows
        pair_to_edge = torch.zeros_like(batch.pair_batch_index)
        pair_to_edge.index_copy_(0, edge_rows, torch.arange(len(edge_rows), device=device))
        chunk_logits = []
        with use_mixed_precision(device, len(pair_index)):
            scale, shift = self.film(encoding.graph).chunk(2, 1)
            summands, factors = self.endpoint_proj(encoding.node).chunk(2, 1)
            summands = summands + shift.repeat_interleave(batch.node_mask.shape[1], 0)
            factors = factors.contiguous()
            scale = scale + 1
            for rows in pair_index.split(get_chunk_size(device, cpu=2**14, gpu=2**20)):
                source, target = batch.pairs.index_select(0, rows).T.contiguous()
                inputs = torch.cat([features.pair.index_select(0, rows), encoding.path_counts.index_select(0, rows)], 1)
                hidden = summands.index_select(0, source).add_(summands.index_select(0, target))
                hidden.addcmul_(self.pair_in(inputs), _broadcast_to_pairs(scale, batch.pair_batch_index[rows]))
                hidden.addcmul_(factors.index_select(0, source), factors.index_select(0, target))
                edges = RowSelection(batch.edge_mask[rows], padded=batch.has_static_shapes)
                edge_states = encoding.edge.index_select(0, pair_to_edge[rows[edges.rows]])
                hidden.index_add_(0, edges.rows, edges.apply_mask(self.edge_out(edge_states.float())))
                hidden = self.pair_out[:2](self.pair_hidden(nn.functional.silu(hidden)).add_(hidden))
                with torch.autocast(device.type, enabled=False):  # half precision would create ties in the ranking
                    chunk_logits.append(self.pair_out[2](hidden.float())[:, 0])
        offsets = _compute_logit_offsets(batch.noise_rates)
        return torch.cat(chunk_logits) + offsets[batch.pair_batch_index[pair_index], batch.edge_mask[pair_index].long()]

    def detect_targeted_edges(self, batch: Batch, features: Features) -> Tensor:
        """Return the logit that each edge of the batch is a targeted false edge."""
        assert self.targeted_detector is not None
        states = self.encode(batch, replace(features, edge_evidence=None), path_counts=features.pair[:0])
        return self.targeted_detector(features, states.node, states.edge, states.graph, batch.node_mask)

    def predict_label_log_probs(
        self, batch: Batch, features: Features, encoding: GraphEncoding, rows: Tensor | slice = slice(None)
    ) -> Tensor:
        """Return log p(clean label), shape (b, n, c). All classes share one network, so c is arbitrary.

        In a batch of one graph, `rows` can select the nodes.
        """
        assert batch.labels is not None
        assert batch.class_prior is not None
        assert batch.class_affinity is not None
        node_count = features.adjacency.node_count
        one_hot = batch.labels.flatten(0, 1)
        prior = batch.class_prior.repeat_interleave(node_count, 0)
        class_features = compute_class_features(
            features.adjacency, one_hot, prior, batch.class_affinity, encoding.path_weights
        )
        context = torch.cat([encoding.node, encoding.graph.repeat_interleave(node_count, 0)], 1)
        scale, shift = self.class_film(context[rows])[:, None].chunk(2, -1)
        logits = self.class_out(self.class_in(class_features[rows]) * (1 + scale) + shift)[..., 0]

        # q(x_t | x_0), which is 1 for every class of an unlabeled node.
        noise_rate = batch.noise_rates.label_noise_rate.repeat_interleave(node_count)[:, None]
        likelihood = (1 - noise_rate) * one_hot + noise_rate * (one_hot * prior).sum(1, keepdim=True)
        likelihood = likelihood + 1 - one_hot.sum(1, keepdim=True)
        log_joint = logits + prior[rows].log() + likelihood[rows].clamp(min=LOG_EPSILON).log()
        return log_joint.log_softmax(1).view(len(batch.labels), -1, log_joint.shape[1])


def _broadcast_to_pairs(graph_values: Tensor, pair_batch_index: Tensor) -> Tensor:
    return graph_values if len(graph_values) == 1 else graph_values.index_select(0, pair_batch_index)


def _compute_logit_offsets(rates: BatchNoiseRates) -> Tensor:
    """Return the fixed part of the logit for a non-edge and for an edge, shape (b, 2).

    It is the exact log-likelihood ratio. An edge also gets a density prior, which keeps the learned part independent
    of the network's size.
    """
    non_edge_ratio, edge_ratio = compute_log_likelihood_ratio(rates.deletion_rate, rates.insertion_rate)
    density_prior = (1 - rates.deletion_rate - rates.insertion_rate) * rates.density.log()
    return torch.stack([non_edge_ratio, edge_ratio + density_prior], 1)
