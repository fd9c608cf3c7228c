"""The denoiser's data format. A graph is a list of node pairs; unlisted pairs are non-edges and are not scored.

Shapes use b for graphs, n for padded nodes per graph, p for listed pairs and c for classes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sparse import BatchAdjacency, RowSelection, scatter_sum
from graphedit_core.subgraphs.global_context import GlobalContext
from graphedit_core.subgraphs.labels import NodeLabels


@dataclass(frozen=True)
class PairData:
    """One graph, as NumPy arrays."""

    pairs: np.ndarray  # (p, 2), each unordered pair at most once
    edge_mask: np.ndarray  # (p,) bool
    editable_mask: np.ndarray  # (p,) bool: the inpainting mask. Only these pairs enter the loss or change
    external_degree: np.ndarray  # (n,) number of edges that leave the window
    context: GlobalContext
    noise_rates: NoiseRates
    labels: NodeLabels | None = None


@dataclass(frozen=True)
class BatchNoiseRates:
    """The fields of `NoiseRates` for each graph of a batch. Each has shape (b,)."""

    deletion_rate: Tensor
    insertion_rate: Tensor
    density: Tensor
    two_hop_fraction: Tensor
    label_noise_rate: Tensor

    def scale(self, factor: float | Tensor, label_noise_exponent: float = 1.0) -> BatchNoiseRates:
        """Return the rates at `factor` times the current timestep. The edge rates grow linearly with time."""
        return replace(
            self,
            deletion_rate=self.deletion_rate * factor,
            insertion_rate=self.insertion_rate * factor,
            label_noise_rate=self.label_noise_rate * factor**label_noise_exponent,
        )


@dataclass(frozen=True)
class Batch:
    """b graphs padded to n nodes, as tensors. Node k of graph g has index g * n + k."""

    pairs: Tensor  # (p, 2) node indices
    pair_batch_index: Tensor  # (p,) graph of each pair
    edge_mask: Tensor  # (p,)
    editable_mask: Tensor  # (p,)
    editable_index: Tensor  # (editable_count,) rows of `pairs` where `editable_mask` is true
    node_mask: Tensor  # (b, n), false for padding
    external_degree: Tensor  # (b * n,)
    # The fields of `GlobalContext`.
    degree: Tensor  # (b * n,)
    node_features: Tensor  # (b * n, NODE_CONTEXT_WIDTH)
    component_ids: Tensor  # (b * n, 2)
    eigenvectors: Tensor  # (b * n, SPECTRAL_RANK)
    eigenvalues: Tensor  # (b, SPECTRAL_RANK)
    graph_features: Tensor  # (b, GRAPH_CONTEXT_WIDTH)
    noise_rates: BatchNoiseRates  # at `timestep`
    timestep: Tensor  # (b,): 1 at the start of a reverse process, 0 at its end
    has_positional_encoding: bool  # whether the global context describes any node
    # The fields of `NodeLabels`.
    labels: Tensor | None = None  # (b, n, c)
    class_prior: Tensor | None = None  # (b, c)
    class_affinity: Tensor | None = None  # (b, c, c)
    has_label_noise: bool = False
    label_noise_exponent: float = 1.0  # the label noise rate is proportional to this power of the timestep
    # Treat listed non-edges as edges of weight zero, so that no tensor's shape depends on `edge_mask`.
    has_static_shapes: bool = False

    @property
    def context_weight(self) -> Tensor:
        """1.0 for each node that the global context describes and 0.0 for the others, shape (b * n,)."""
        return self.node_features[:, 0]

    def scale_noise(self, factor: float | Tensor) -> Batch:
        """Return the same state with its timestep multiplied by `factor`, and the noise rates at that timestep."""
        noise_rates = self.noise_rates.scale(factor, self.label_noise_exponent)
        return replace(self, noise_rates=noise_rates, timestep=self.timestep * factor)

    def with_noise_of(self, other: Batch) -> Batch:
        """Return the same state with the timestep and noise rates of `other`."""
        return replace(self, noise_rates=other.noise_rates, timestep=other.timestep)

    def with_editable_mask(self, editable_mask: Tensor) -> Batch:
        """Return the same state with another inpainting mask."""
        return replace(self, editable_mask=editable_mask, editable_index=editable_mask.nonzero()[:, 0])

    def with_edge_state(self, editable_edge_mask: Tensor) -> Batch:
        """Return the batch with new edge states for its editable pairs."""
        return replace(self, edge_mask=self.edge_mask.index_copy(0, self.editable_index, editable_edge_mask))

    def select_pairs(self, fixed_index: Tensor, editable_index: Tensor) -> Batch:
        """Return the batch with only these rows of `pairs` listed. Together they must include every edge."""
        rows = torch.cat([editable_index, fixed_index])
        new_index = torch.arange(len(rows), device=rows.device)
        return replace(
            self,
            pairs=self.pairs.index_select(0, rows),
            pair_batch_index=self.pair_batch_index.index_select(0, rows),
            edge_mask=self.edge_mask.index_select(0, rows),
            editable_mask=new_index < len(editable_index),
            editable_index=new_index[: len(editable_index)],
        )

    def select_editable(self, values: Tensor) -> Tensor:
        """Return the rows of per-pair `values` that belong to editable pairs."""
        return values.index_select(0, self.editable_index)

    def build_adjacency(self, column_count: int | None = None) -> BatchAdjacency:
        """Build the sparse adjacency matrices of the current edges. See `BatchAdjacency` for `column_count`."""
        edge_selection = RowSelection(self.edge_mask, padded=self.has_static_shapes)
        return BatchAdjacency(
            self.pairs, *self.node_mask.shape, edge_selection=edge_selection, column_count=column_count
        )

    def get_editable_edges(self, nodes: Sequence[np.ndarray]) -> np.ndarray:
        """Return the editable pairs that are edges, shape (edge_count, 2), with node k of graph g as `nodes[g][k]`."""
        global_index = np.zeros(self.node_mask.numel(), int)
        global_index[self.node_mask.flatten().cpu().numpy()] = np.concatenate(nodes)
        return global_index[self.pairs[self.edge_mask & self.editable_mask].cpu().numpy()]

    def sum_per_graph(self, values: Tensor) -> Tensor:
        """Sum per-pair `values` over each graph, to shape (b,)."""
        return scatter_sum(values, self.pair_batch_index, len(self.node_mask))


def collate(graphs: Sequence[PairData], device: torch.device) -> Batch:
    """Pad `graphs` to one size and copy them to `device`. The pairs keep their order, graph by graph."""
    node_counts = np.array([len(graph.external_degree) for graph in graphs])
    padded_node_count = node_counts.max()
    node_mask = np.arange(padded_node_count) < node_counts[:, None]

    def to_tensor(values: np.ndarray, dtype: torch.dtype = torch.float32) -> Tensor:
        return torch.tensor(values, dtype=dtype, device=device)

    def pad_nodes(arrays: list[np.ndarray]) -> Tensor:
        padded = np.zeros((node_mask.size, *arrays[0].shape[1:]), np.float32)
        padded[node_mask.ravel()] = np.concatenate(arrays)
        return to_tensor(padded)

    pair_batch_index = np.repeat(np.arange(len(graphs)), [len(graph.pairs) for graph in graphs])
    pairs = np.concatenate([graph.pairs for graph in graphs]) + padded_node_count * pair_batch_index[:, None]
    editable_mask = np.concatenate([graph.editable_mask for graph in graphs])
    contexts = [graph.context for graph in graphs]
    noise_rates = to_tensor(np.array([astuple(graph.noise_rates) for graph in graphs]))
    batch = Batch(
        pairs=to_tensor(pairs, torch.long),
        pair_batch_index=to_tensor(pair_batch_index, torch.long),
        edge_mask=to_tensor(np.concatenate([graph.edge_mask for graph in graphs]), torch.bool),
        editable_mask=to_tensor(editable_mask, torch.bool),
        editable_index=to_tensor(np.flatnonzero(editable_mask), torch.long),
        node_mask=to_tensor(node_mask, torch.bool),
        external_degree=pad_nodes([graph.external_degree for graph in graphs]),
        degree=pad_nodes([context.degree for context in contexts]),
        node_features=pad_nodes([context.node_features for context in contexts]),
        component_ids=pad_nodes([context.component_ids for context in contexts]),
        eigenvectors=pad_nodes([context.eigenvectors for context in contexts]),
        eigenvalues=to_tensor(np.stack([context.eigenvalues for context in contexts])),
        graph_features=to_tensor(np.stack([context.graph_features for context in contexts])),
        noise_rates=BatchNoiseRates(*noise_rates.T),
        timestep=torch.ones(len(graphs), device=device),
        has_positional_encoding=any(context.node_features.any() or context.eigenvectors.any() for context in contexts),
    )
    graph_labels = [graph.labels for graph in graphs if graph.labels is not None]
    if not graph_labels:
        return batch
    return replace(
        batch,
        labels=pad_nodes([labels.one_hot for labels in graph_labels]).view(*node_mask.shape, -1),
        class_prior=to_tensor(np.stack([labels.class_prior for labels in graph_labels])),
        class_affinity=to_tensor(np.stack([labels.class_affinity for labels in graph_labels])),
        has_label_noise=any(graph.noise_rates.label_noise_rate for graph in graphs),
    )


def get_residual_degree(batch: Batch) -> Tensor:
    """Return each node's context degree minus its external and fixed edges, at least 0, shape (b * n,)."""
    fixed_edges = batch.pairs[batch.edge_mask & ~batch.editable_mask]
    fixed_degree = fixed_edges.flatten().bincount(minlength=batch.node_mask.numel())
    return (batch.degree - batch.external_degree - fixed_degree).clamp(min=0)


def build_dense_rows(batch: Batch) -> tuple[BatchAdjacency, Tensor]:
    """Return the sparse adjacency matrices, and the same as a dense tensor of shape (b * n, n)."""
    adjacency = batch.build_adjacency()
    blocks = [adjacency.get_dense_block(block_index) for block_index in range(len(adjacency.blocks))]
    return adjacency, torch.cat(blocks, 1)
