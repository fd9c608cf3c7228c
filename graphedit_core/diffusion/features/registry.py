"""The named feature groups, in the order of the denoiser's input columns.

A model file records the group names, and loads only if they match. Rename a group when its values change, so that
weights trained on the former values are rejected instead of silently degraded.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.features import labels, noise, positional, ridge, structural
from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs
from graphedit_core.diffusion.sparse import BatchAdjacency
from graphedit_core.runtime.devices import get_chunk_size
from graphedit_core.subgraphs.global_context import GRAPH_CONTEXT_WIDTH, NODE_CONTEXT_WIDTH

Inputs = TypeVar("Inputs")


@dataclass(frozen=True)
class FeatureGroup(Generic[Inputs]):
    """Adjacent input columns. `compute` returns `width` vectors, each with one value per pair, node or graph."""

    name: str
    width: int
    compute: Callable[[Inputs], Sequence[Tensor] | Tensor]


class FeatureSet(Generic[Inputs]):
    """The feature groups of one level: pairs, nodes or graphs."""

    def __init__(self, *groups: FeatureGroup[Inputs]) -> None:
        self.groups = groups
        self.width = 0
        self.columns: dict[str, slice] = {}
        for group in groups:
            self.columns[group.name] = slice(self.width, self.width + group.width)
            self.width += group.width

    def compute(self, inputs: Inputs) -> list[Tensor]:
        """Return the `width` columns of all groups."""
        return [column for group in self.groups for column in group.compute(inputs)]


_PENALTY_COUNT = len(FEATURE_CONFIG.ridge_penalties)

PAIR_FEATURES = FeatureSet[PairInputs](
    FeatureGroup("edge_state", 1, structural.compute_edge_state),
    FeatureGroup("endpoint_degrees", 2, structural.compute_endpoint_degrees),
    FeatureGroup("common_neighbors", 4, structural.compute_common_neighbors),
    FeatureGroup("three_edge_paths", 2, structural.compute_three_edge_paths),
    FeatureGroup("first_passage_walks", 7, structural.compute_first_passage_walks),
    FeatureGroup("neighbor_similarity", 2, structural.compute_similarity_scores),
    FeatureGroup("ridge_predictions", 4 * _PENALTY_COUNT, ridge.compute_ridge_predictions),
    FeatureGroup("spectral_similarity", positional.SPECTRAL_FEATURE_COUNT, positional.compute_spectral_similarity),
    FeatureGroup("shared_components", positional.COMPONENT_FEATURE_COUNT, positional.compute_shared_components),
    FeatureGroup("label_agreement", labels.LABEL_FEATURE_COUNT, labels.compute_label_features),
)
NODE_FEATURES = FeatureSet[FeatureInputs](
    FeatureGroup("degrees", 5, structural.compute_node_degrees),
    FeatureGroup("clustering", 2, structural.compute_node_clustering),
    FeatureGroup(
        "return_probabilities", len(FEATURE_CONFIG.return_walk_lengths), structural.compute_return_probabilities
    ),
    FeatureGroup("ridge_leverage", 2 * _PENALTY_COUNT, ridge.compute_ridge_leverage),
    FeatureGroup("context_degrees", 2, positional.compute_context_degrees),
    FeatureGroup("class_frequency", 1, labels.compute_class_frequency),
    FeatureGroup("node_context", NODE_CONTEXT_WIDTH, positional.get_node_context),
)
GRAPH_FEATURES = FeatureSet[Batch](
    FeatureGroup("edge_noise", 8, noise.compute_edge_noise_features),
    FeatureGroup("label_noise", 1, noise.get_label_noise_rate),
    FeatureGroup("graph_context", GRAPH_CONTEXT_WIDTH, positional.get_graph_context),
)


@dataclass(frozen=True)
class Features:
    """The denoiser's inputs. `features.pair[:, PAIR_FEATURES.columns[name]]` selects one group."""

    adjacency: BatchAdjacency
    pair: Tensor  # (p, PAIR_FEATURES.width)
    node: Tensor  # (b * n, NODE_FEATURES.width)
    graph: Tensor  # (b, GRAPH_FEATURES.width)
    edge_evidence: Tensor | None = None  # see `EvidenceEncoder.forward`


@torch.no_grad()
def compute_features(batch: Batch) -> Features:
    """Compute every feature group on the batch's current edges."""
    inputs = FeatureInputs(batch)
    pair_features = compute_pair_features(inputs, len(batch.pairs))
    node_features = torch.stack(NODE_FEATURES.compute(inputs), 1)
    return Features(inputs.adjacency, pair_features, node_features, compute_graph_features(batch))


def compute_graph_features(batch: Batch) -> Tensor:
    return torch.stack(GRAPH_FEATURES.compute(batch), 1)


def compute_pair_features(inputs: FeatureInputs, pair_count: int) -> Tensor:
    """Compute the pair features of the first `pair_count` listed pairs."""
    pair_features = inputs.degree.new_empty(pair_count, PAIR_FEATURES.width)
    chunk_size = get_chunk_size(inputs.degree.device, cpu=2**15, gpu=2**21)
    for start in range(0, pair_count, chunk_size):
        rows = slice(start, min(start + chunk_size, pair_count))
        pair_features[rows] = torch.stack(PAIR_FEATURES.compute(PairInputs(inputs, rows))).T
    return pair_features


def get_feature_group_names() -> dict[str, list[str]]:
    """Return the group names of each level, as a model file records them."""
    return {
        "pair": list(PAIR_FEATURES.columns),
        "node": list(NODE_FEATURES.columns),
        "graph": list(GRAPH_FEATURES.columns),
    }
