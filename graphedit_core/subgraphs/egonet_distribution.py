"""A smoothed distribution of egonet summaries, so that no synthetic egonet takes the summary of one real node."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from graphedit_core.subgraphs.egonet_dataset import MAX_EGONET_NODES, LabeledEgonet
from graphedit_core.subgraphs.egonet_labels import COMMUNITY_COUNT, LABEL_COUNT, EgonetLabels
from graphedit_core.subgraphs.global_context import compute_generation_context

# The columns of a summary vector.
_NODE_COUNT_COLUMN = 0
_DENSITY_COLUMN = 1
_LABEL_COLUMNS = slice(2, 2 + LABEL_COUNT)
_AFFINITY_COLUMNS = slice(_LABEL_COLUMNS.stop, _LABEL_COLUMNS.stop + COMMUNITY_COUNT**2)
_FEATURE_COLUMNS = slice(_AFFINITY_COLUMNS.stop, None)


@dataclass(frozen=True, kw_only=True)
class SmoothingConfig:
    """Constants of `EgonetDistribution`.

    Attributes:
        min_group_size: The fewest egonets that one mixture component summarizes, if the network has that many.
        size_weight: The weight of the log node count in the distance that groups egonets.
        density_weight: The weight of the density in that distance.
        label_weight: The weight of each label proportion in that distance. The other columns have weight 1.
    """

    min_group_size: int = 10
    size_weight: float = 3.0
    density_weight: float = 4.0
    label_weight: float = 2.0


CONFIG = SmoothingConfig()


@dataclass(frozen=True)
class EgonetSummaries:
    """The statistics that generation is conditioned on. The first axis of each array is the egonet."""

    node_counts: np.ndarray
    alter_edge_counts: np.ndarray  # edges that are not incident to the ego
    label_proportions: np.ndarray  # (egonet_count, LABEL_COUNT)
    community_affinities: np.ndarray  # (egonet_count, COMMUNITY_COUNT, COMMUNITY_COUNT)
    graph_features: np.ndarray  # (egonet_count, GRAPH_CONTEXT_WIDTH)

    @property
    def edge_counts(self) -> np.ndarray:
        return self.alter_edge_counts + self.node_counts - 1

    @property
    def alter_densities(self) -> np.ndarray:
        return self.alter_edge_counts / _count_alter_pairs(self.node_counts).clip(1)


@dataclass(frozen=True)
class EgonetDistribution:
    """A Gaussian mixture with one component for each group of at least `min_group_size` similar egonets.

    It retains only the size, mean and covariance of each group, as in microaggregation.
    """

    group_sizes: np.ndarray  # (group_count,), with similar groups adjacent
    means: np.ndarray  # (group_count, column_count)
    covariance_roots: np.ndarray  # (group_count, column_count, column_count), symmetric

    @staticmethod
    def from_egonets(egonets: Sequence[LabeledEgonet]) -> EgonetDistribution:
        vectors = np.array([_compute_summary_vector(egonet) for egonet in egonets])
        coordinates = np.column_stack(
            [
                CONFIG.size_weight * np.log(vectors[:, _NODE_COUNT_COLUMN]),
                CONFIG.density_weight * vectors[:, _DENSITY_COLUMN],
                CONFIG.label_weight * vectors[:, _LABEL_COLUMNS],
                vectors[:, _AFFINITY_COLUMNS],
                vectors[:, _FEATURE_COLUMNS],
            ]
        )
        groups = [vectors[rows] for rows in _partition_rows(coordinates, np.arange(len(vectors)))]
        return EgonetDistribution(
            group_sizes=np.array([len(group) for group in groups]),
            means=np.array([group.mean(0) for group in groups]),
            covariance_roots=np.array([_compute_covariance_root(group) for group in groups]),
        )

    def sample(self, count: int, rng: np.random.Generator) -> EgonetSummaries:
        """Return `count` summaries in random order, stratified by group."""
        quantiles = (rng.permutation(count) + rng.random(count)) / count
        group_index = np.searchsorted(self.group_sizes.cumsum(), quantiles * self.group_sizes.sum())
        noise = rng.standard_normal((count, self.means.shape[1]))
        vectors = self.means[group_index] + np.einsum("gij,gj->gi", self.covariance_roots[group_index], noise)
        node_counts = np.rint(vectors[:, _NODE_COUNT_COLUMN]).clip(2, MAX_EGONET_NODES).astype(int)
        alter_edge_counts = np.rint(vectors[:, _DENSITY_COLUMN].clip(0, 1) * _count_alter_pairs(node_counts))
        label_weights = vectors[:, _LABEL_COLUMNS].clip(0).round(6)  # an absent label must stay exactly 0
        return EgonetSummaries(
            node_counts=node_counts,
            alter_edge_counts=alter_edge_counts.astype(int),
            label_proportions=label_weights / label_weights.sum(1, keepdims=True),
            community_affinities=vectors[:, _AFFINITY_COLUMNS].reshape(count, COMMUNITY_COUNT, COMMUNITY_COUNT),
            graph_features=vectors[:, _FEATURE_COLUMNS],
        )


def _count_alter_pairs(node_counts: np.ndarray) -> np.ndarray:
    return (node_counts - 1) * (node_counts - 2) // 2


def _compute_summary_vector(egonet: LabeledEgonet) -> np.ndarray:
    node_count = len(egonet.classes)
    clustering = egonet.compute_clustering()
    alter_density = clustering[0]
    labels = EgonetLabels.from_egonet(egonet)
    label_proportions = np.bincount(labels.labels, minlength=LABEL_COUNT) / node_count
    features = compute_generation_context(egonet.adjacency, clustering, include_node_context=False).graph_features
    return np.hstack([node_count, alter_density, label_proportions, labels.community_affinity.ravel(), features])


def _partition_rows(coordinates: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Bisect `rows` along their principal axis until no split leaves `min_group_size` rows on both sides.

    Each split maximizes the variance between its sides, so it tends to fall between discrete types of egonet.
    """
    if len(rows) < 2 * CONFIG.min_group_size:
        return [rows]
    centered = coordinates[rows] - coordinates[rows].mean(0)
    projections = centered @ np.linalg.eigh(centered.T @ centered).eigenvectors[:, -1]
    order = np.argsort(projections, kind="stable")
    left_sizes = np.arange(CONFIG.min_group_size, len(rows) - CONFIG.min_group_size + 1)
    between_variances = projections[order].cumsum()[left_sizes - 1] ** 2 / (left_sizes * (len(rows) - left_sizes))
    left_rows, right_rows = np.split(rows[order], [left_sizes[between_variances.argmax()]])
    return _partition_rows(coordinates, left_rows) + _partition_rows(coordinates, right_rows)


def _compute_covariance_root(vectors: np.ndarray) -> np.ndarray:
    deviations = (vectors - vectors.mean(0)) / sqrt(len(vectors))
    _, singular_values, axes = np.linalg.svd(deviations, full_matrices=False)
    return axes.T * singular_values @ axes
