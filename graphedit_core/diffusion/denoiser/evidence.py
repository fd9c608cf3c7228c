"""Message passing on the direction, weights, times and node columns of the observed edges."""

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.denoiser.layers import MessagePassingLayer, build_mlp
from graphedit_core.diffusion.sparse import BatchAdjacency, scatter_sum


class EvidenceEncoder(nn.Module):
    """Refines the skeleton's states. It starts as the identity, and is skipped for a graph without evidence."""

    def __init__(self, channel_count: int, width: int) -> None:
        super().__init__()
        self.node_norm = nn.LayerNorm(width)
        self.endpoint_proj = nn.Linear(width, 2 * width)
        self.arc_in = build_mlp(channel_count, width, width)
        self.edge_out = nn.Linear(width, width)
        self.node_out = nn.Linear(width, width)
        self.layer = MessagePassingLayer(width)
        layer = self.layer
        for output in (self.edge_out, self.node_out, layer.edge_mlp[-1], layer.node_mlp[-1], layer.graph_mlp[-1]):
            for parameter in output.parameters():
                nn.init.zeros_(parameter)

    def forward(
        self, evidence: Tensor, node: Tensor, edge: Tensor, graph: Tensor, adjacency: BatchAdjacency, node_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the new node, edge and graph states.

        `evidence` describes each edge from its first and from its second end, shape (2, edge_count, channel_count).
        """
        sources = adjacency.edges.T.flatten()
        targets = adjacency.edges.flip(1).T.flatten()
        as_source, as_target = self.endpoint_proj(self.node_norm(node)).chunk(2, 1)
        arcs = self.arc_in(evidence.flatten(0, 1)) + as_source.index_select(0, sources)
        arcs = nn.functional.silu(arcs + as_target.index_select(0, targets)).float()
        edge = edge + self.edge_out(torch.add(*arcs.chunk(2)))
        node = node + self.node_out(scatter_sum(arcs, sources, len(node)) / adjacency.degree.clamp(min=1)[:, None])
        return self.layer(node, edge, graph, adjacency, node_mask)
