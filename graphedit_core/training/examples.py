"""Training examples: a clean graph after the forward process, and the loss of its reconstruction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, nll_loss

from graphedit_core.diffusion.conditioning import GenerationCondition
from graphedit_core.diffusion.data import Batch, PairData, collate
from graphedit_core.diffusion.features.registry import Features, compute_features
from graphedit_core.diffusion.process.corruption import Corruption
from graphedit_core.inference.candidates import sample_weighted_non_edges
from graphedit_core.network.adjacency import get_edge_pairs, get_induced_subgraph, has_edges
from graphedit_core.subgraphs.windows import Window

# Added to the loss's normalizer, so that tiny graphs do not dominate a batch.
EDITING_LOSS_SMOOTHING = 10
GENERATION_LOSS_SMOOTHING = 20
MIN_TIMESTEP = 0.01


@dataclass(frozen=True)
class TrainingExample:
    graph: PairData
    edge_targets: np.ndarray  # (pair_count,) boolean: the clean state of each listed pair
    loss_weights: np.ndarray  # (pair_count,)
    class_targets: np.ndarray | None = None  # (node_count,) the clean classes, negative where unknown
    edge_evidence: np.ndarray | None = None  # (2, edge_count, channel_count), in all examples of a batch or in none
    detects_targeted_edges: bool = False  # if so, `edge_targets` says which edges are targeted, and all pairs are edges


def build_editing_example(
    clean: csr_array, window: Window, corruption: Corruption, negatives: int, rng: np.random.Generator
) -> TrainingExample:
    """Return the clean and noisy edges of `window`, with an importance sample of `negatives` non-edges.

    `window` must come from the corrupted copy of `clean`, so that its context does not leak the targets.
    """
    clean_window = get_induced_subgraph(clean, window.nodes)
    pairs = get_edge_pairs(window.adjacency + clean_window)
    weights = np.ones(len(pairs))
    if corruption.missing_rate:
        non_edges, importance_weights = sample_weighted_non_edges(window.adjacency, negatives, rng)
        is_negative = ~has_edges(clean_window, non_edges)
        pairs = np.vstack([pairs, non_edges[is_negative]])
        weights = np.append(weights, importance_weights[is_negative])
    edge_mask = has_edges(window.adjacency, pairs)
    editable_mask = np.where(edge_mask, corruption.false_rate > 0, corruption.missing_rate > 0)
    noise_rates = corruption.get_noise_rates(window.full_adjacency)
    graph = PairData(
        pairs, edge_mask, editable_mask, window.external_degree, window.context, noise_rates, window.labels
    )
    error_count = clean_window.nnz / 2 * (corruption.missing_rate + corruption.false_rate)
    return TrainingExample(graph, has_edges(clean_window, pairs), weights / (error_count + EDITING_LOSS_SMOOTHING))


def build_generation_example(
    clean: csr_array,
    target: GenerationCondition,
    rng: np.random.Generator,
    classes: np.ndarray | None = None,
    *,
    stationary_density: float | None = None,
) -> TrainingExample:
    """Return all pairs of `clean`, with edges and `classes` noised to one uniformly random timestep."""
    edge_targets = clean.toarray()[np.triu_indices(clean.shape[0], 1)] > 0
    timestep = rng.uniform(MIN_TIMESTEP, 1)
    graph = target.add_noise(edge_targets, classes, timestep, rng, stationary_density=stationary_density)
    edge_count_variance = graph.editable_mask.sum() * target.density * (1 - target.density)
    loss_weights = np.full(len(edge_targets), 1 / (edge_count_variance + GENERATION_LOSS_SMOOTHING))
    return TrainingExample(graph, edge_targets, loss_weights, classes)


@dataclass(frozen=True)
class TrainingBatch:
    """Collated examples with their precomputed features."""

    batch: Batch
    features: Features
    edge_targets: Tensor  # (pair_count,)
    loss_weights: Tensor  # (pair_count,)
    class_targets: Tensor | None  # (graph_count, node_count)

    @staticmethod
    def from_examples(examples: Sequence[TrainingExample], device: torch.device) -> TrainingBatch:
        batch = collate([example.graph for example in examples], device)

        def concatenate(arrays: list[np.ndarray], dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.tensor(np.concatenate(arrays), dtype=dtype, device=device)

        class_targets = None
        if class_arrays := [example.class_targets for example in examples if example.class_targets is not None]:
            class_targets = torch.full_like(batch.node_mask, -1, dtype=torch.long)
            class_targets.masked_scatter_(batch.node_mask, concatenate(class_arrays, torch.long))
        edge_targets = concatenate([example.edge_targets for example in examples])
        loss_weights = concatenate([example.loss_weights for example in examples]) / len(examples)
        features = compute_features(batch)
        if evidence := [example.edge_evidence for example in examples if example.edge_evidence is not None]:
            features = replace(features, edge_evidence=torch.tensor(np.concatenate(evidence, 1), device=device))
        return TrainingBatch(batch, features, edge_targets, loss_weights, class_targets)

    def compute_edge_loss(self, edge_logits: Tensor, pair_index: Tensor) -> Tensor:
        """Return the cross-entropy of the clean edges given the noisy edges and labels: CDGraph's homophily loss."""
        return binary_cross_entropy_with_logits(
            edge_logits, self.edge_targets[pair_index], self.loss_weights[pair_index], reduction="sum"
        )

    def compute_loss(self, edge_logits: Tensor, label_log_probs: Tensor | None) -> Tensor:
        """Return the edge loss plus the cross-entropy of the clean labels, which is CDGraph's contagion loss."""
        loss = self.compute_edge_loss(edge_logits, self.batch.editable_mask)
        if label_log_probs is None or self.class_targets is None:
            return loss
        return loss + nll_loss(label_log_probs.flatten(0, 1), self.class_targets.flatten(), ignore_index=-1)
