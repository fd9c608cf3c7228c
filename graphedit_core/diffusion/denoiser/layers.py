"""The message-passing layer, and the building blocks that the backbones share with it."""

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.sparse import BatchAdjacency, scatter_sum


def build_mlp(in_channels: int, hidden_channels: int, out_channels: int) -> nn.Sequential:
    """Build a two-layer perceptron with SiLU activation."""
    activation = nn.SiLU(inplace=True)
    return nn.Sequential(nn.Linear(in_channels, hidden_channels), activation, nn.Linear(hidden_channels, out_channels))


def masked_node_mean(values: Tensor, node_mask: Tensor) -> Tensor:
    """Average (b, n, k) `values` over the nodes that are not padding, to shape (b, k)."""
    return (values * node_mask[..., None]).sum(1) / node_mask.sum(1, keepdim=True)


class MessagePassingLayer(nn.Module):
    """Updates edges from their endpoints, nodes from their edges and neighbors, and each graph from both."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.node_norm = nn.LayerNorm(width)
        self.graph_norm = nn.LayerNorm(width)
        self.endpoint_proj = nn.Linear(width, width)
        self.graph_proj = nn.Linear(width, width)
        self.edge_mlp = nn.Sequential(nn.LayerNorm(width), *build_mlp(width, width, width))
        self.node_mlp = build_mlp(4 * width, 2 * width, width)
        self.graph_mlp = build_mlp(3 * width, width, width)
        self.edge_gate = nn.Linear(width, 1)

    def forward(
        self, node: Tensor, edge: Tensor, graph: Tensor, adjacency: BatchAdjacency, node_mask: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the new node, edge and graph states, of shapes (b * n, width), (edge_count, width) and (b, width)."""
        normalized = self.node_norm(node + self.graph_proj(graph).repeat_interleave(adjacency.node_count, 0))
        endpoints = self.endpoint_proj(normalized)
        source, target = adjacency.edges.T.contiguous()
        edge_inputs = endpoints.index_select(0, source).add_(endpoints.index_select(0, target)).add_(edge)
        edge = self.edge_mlp(edge_inputs).add_(edge)

        edge_messages = adjacency.edge_selection.apply_mask(edge.float())
        degree = adjacency.degree.clamp(min=1)[:, None]
        edge_sum = scatter_sum(edge_messages, source, len(node)).index_add_(0, target, edge_messages)
        arc_gate = self.edge_gate(edge).float().sigmoid()[:, 0].index_select(0, adjacency.arc_edge_index)
        neighbor_mean = adjacency.matmul(normalized, arc_gate) / degree
        node_inputs = [normalized, edge_sum / degree, edge_sum * degree**-0.75 - normalized, 2 * neighbor_mean]
        node = node + self.node_mlp(torch.cat(node_inputs, 1))

        arc_count = adjacency.split_by_graph(adjacency.degree).sum(1).clamp(min=1)
        edge_mean = adjacency.split_by_graph(edge_sum).sum(1) / arc_count
        node_mean = masked_node_mean(adjacency.split_by_graph(node), node_mask)
        graph = graph + self.graph_mlp(torch.cat([self.graph_norm(graph), edge_mean, node_mean], 1))
        return node, edge, graph
