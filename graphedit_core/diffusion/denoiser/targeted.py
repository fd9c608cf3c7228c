"""Detects targeted false edges, such as an attack's or spam, without being told whether a graph has any."""

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.denoiser.evidence import EvidenceEncoder
from graphedit_core.diffusion.denoiser.layers import MessagePassingLayer, build_mlp
from graphedit_core.diffusion.features.registry import NODE_FEATURES, PAIR_FEATURES, Features

_LAYER_COUNT = 2
_PRIOR_LOGIT = -3.0


class TargetedEdgeDetector(nn.Module):
    """Continues the skeleton's message passing. The graph's state lets it weigh how common the pattern is."""

    def __init__(self, channel_count: int, width: int) -> None:
        super().__init__()
        self.node_in = build_mlp(NODE_FEATURES.width + width, width, width)
        self.edge_in = build_mlp(PAIR_FEATURES.width + width, width, width)
        self.edge_norm = nn.LayerNorm(width)
        self.evidence_encoder = EvidenceEncoder(channel_count, width)
        self.layers = nn.ModuleList(MessagePassingLayer(width) for _ in range(_LAYER_COUNT))
        self.node_norm = nn.LayerNorm(width)
        self.graph_norm = nn.LayerNorm(width)
        self.endpoint_proj = nn.Linear(2 * width, width)
        self.edge_out = nn.Sequential(nn.LayerNorm(width), *build_mlp(width, width, 1))

    def forward(self, features: Features, node: Tensor, edge: Tensor, graph: Tensor, node_mask: Tensor) -> Tensor:
        """Return the logit that each edge is targeted, from the skeleton's states and `features.edge_evidence`."""
        adjacency = features.adjacency
        edge_features = features.pair.index_select(0, adjacency.edge_selection.rows)
        node = self.node_in(torch.cat([features.node, node], 1))
        edge = self.edge_in(torch.cat([edge_features, self.edge_norm(edge.float())], 1))
        if features.edge_evidence is not None:
            node, edge, graph = self.evidence_encoder(features.edge_evidence, node, edge, graph, adjacency, node_mask)
        for layer in self.layers:
            node, edge, graph = layer(node, edge, graph, adjacency, node_mask)
        graph_of_node = self.graph_norm(graph).repeat_interleave(adjacency.node_count, 0)
        endpoints = self.endpoint_proj(torch.cat([self.node_norm(node), graph_of_node], 1))
        source, target = adjacency.edges.T
        hidden = edge + endpoints.index_select(0, source) + endpoints.index_select(0, target)
        return self.edge_out(hidden)[:, 0] + _PRIOR_LOGIT
