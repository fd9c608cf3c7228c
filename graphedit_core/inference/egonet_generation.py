"""The reference egonets and the conditioning inputs of CDGraph synthesis."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.conditioning import GenerationCondition
from graphedit_core.diffusion.data import PairData
from graphedit_core.diffusion.guidance.majority import MajorityClassifier
from graphedit_core.errors import InputError
from graphedit_core.network.conditions import Condition, ConditionLabels
from graphedit_core.network.network import Network
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset, LabeledEgonet, get_draw_count
from graphedit_core.subgraphs.egonet_distribution import EgonetDistribution, EgonetSummaries
from graphedit_core.subgraphs.egonet_labels import (
    CLASS_COUNT,
    COMMUNITY_COUNT,
    LABEL_COUNT,
    EgonetLabels,
    combine_affinities,
    compute_condition_affinity,
    to_labels,
)
from graphedit_core.subgraphs.global_context import GlobalContext
from graphedit_core.subgraphs.labels import NodeLabels, compute_class_prior, encode_one_hot

_MIN_LOG_PROBABILITY = -1e3


@dataclass(frozen=True, kw_only=True)
class TemplateConfig:
    """Factors on the affinities that condition sampling, but not training. Samples have less affinity than their input.

    Attributes:
        community_affinity_scale: Of the affinity between communities.
        condition_affinity_scale: Of the affinity between condition classes.
    """

    community_affinity_scale: float = 1.8
    condition_affinity_scale: float = 1.5


CONFIG = TemplateConfig()


@dataclass(frozen=True)
class EgonetTemplate:
    """The initial state of one synthetic egonet, and its guidance targets."""

    prior_sample: PairData
    alter_edge_count: float  # edges that are not incident to the ego
    label_proportions: np.ndarray  # (LABEL_COUNT,)
    seed: int


@dataclass(frozen=True)
class TrainingEgonet:
    """A real egonet, with the conditioning inputs that a template would give for it."""

    adjacency: csr_array
    labels: np.ndarray  # (node_count,)
    condition: GenerationCondition

    @staticmethod
    def from_egonet(
        egonet: LabeledEgonet, condition_affinity: np.ndarray, label_noise_exponent: float
    ) -> TrainingEgonet:
        egonet_labels = EgonetLabels.from_egonet(egonet)
        one_hot = encode_one_hot(egonet_labels.labels, LABEL_COUNT)
        affinity = combine_affinities(egonet_labels.community_affinity, condition_affinity)
        node_labels = NodeLabels(one_hot, compute_class_prior(one_hot), affinity)
        condition = GenerationCondition.from_egonet(egonet.adjacency, node_labels)
        condition = replace(condition, label_noise_exponent=label_noise_exponent)
        return TrainingEgonet(egonet.adjacency, egonet_labels.labels, condition)


def build_egonet_dataset(
    network: Network, conditions: Sequence[Condition] | None
) -> tuple[ConditionLabels, EgonetDataset]:
    """Return each node's class under `conditions`, and the egonets. Raise InputError if they are infeasible."""
    labels = ConditionLabels.from_network(network, conditions)
    if labels.infeasibility_reason:
        raise InputError(labels.infeasibility_reason)
    return labels, EgonetDataset.from_network(network, labels.classes)


def sample_templates(
    reference: EgonetDataset, majority_classes: Sequence[int], *, count: int, uniform_noise: bool, seed: int
) -> list[EgonetTemplate]:
    """Return `count` templates from the smoothed distribution of the `reference` egonets.

    With `majority_classes`, their label proportions are conditioned on a majority in those classes.
    """
    rng = np.random.default_rng(seed)
    egonets = reference.extract_sample()
    condition_affinity = CONFIG.condition_affinity_scale * compute_condition_affinity(egonets)
    summaries = _sample_balanced_summaries(EgonetDistribution.from_egonets(egonets), reference, count, rng)
    label_proportions = _condition_label_proportions(summaries, reference.classes, to_labels(majority_classes))
    community_affinities = CONFIG.community_affinity_scale * summaries.community_affinities
    densities = summaries.alter_densities
    templates = []
    for index, node_count in enumerate(summaries.node_counts.tolist()):
        label_prior = compute_class_prior(node_count * label_proportions[index, None])
        affinity = combine_affinities(community_affinities[index], condition_affinity)
        condition = GenerationCondition(
            context=GlobalContext.from_graph_features(node_count, summaries.graph_features[index]),
            density=densities[index],
            external_degree=np.zeros(node_count),
            has_ego=True,
            labels=NodeLabels(np.zeros((node_count, LABEL_COUNT)), label_prior, affinity),
        )
        template = EgonetTemplate(
            prior_sample=condition.sample_prior(rng, stationary_density=0.5 if uniform_noise else None),
            alter_edge_count=float(summaries.alter_edge_counts[index]),
            label_proportions=label_proportions[index],
            seed=int(rng.integers(2**32)),
        )
        templates.append(template)
    return templates


def _sample_balanced_summaries(
    distribution: EgonetDistribution, reference: EgonetDataset, count: int, rng: np.random.Generator
) -> EgonetSummaries:
    """Return the one of several draws whose mean size and density are closest to those of `reference`."""
    draws = [distribution.sample(count, rng) for _ in range(get_draw_count(count))]
    node_counts = np.stack([draw.node_counts for draw in draws])
    edge_counts = np.stack([draw.edge_counts for draw in draws])
    return draws[reference.compute_mean_error(node_counts, edge_counts).argmin()]


def _condition_label_proportions(
    summaries: EgonetSummaries, network_classes: np.ndarray, majority_labels: Sequence[int]
) -> np.ndarray:
    """Return each summary's label proportions, shape (egonet_count, LABEL_COUNT).

    For a summary without a majority in `majority_labels`, return the expected proportions given such a majority.
    """
    proportions = summaries.label_proportions.copy()
    if not majority_labels:
        return proportions
    minority_index = np.flatnonzero(proportions[:, majority_labels].sum(1) <= 0.5)
    if not len(minority_index):
        return proportions
    node_counts = summaries.node_counts[minority_index, None]
    # Add one pseudo-node with the network's class proportions and the summary's community proportions.
    by_community = proportions[minority_index].reshape(len(minority_index), COMMUNITY_COUNT, CLASS_COUNT)
    network_proportions = np.bincount(network_classes, minlength=CLASS_COUNT) / len(network_classes)
    pseudocounts = (by_community.sum(2, keepdims=True) * network_proportions).reshape(-1, LABEL_COUNT)
    smoothed = (node_counts * proportions[minority_index] + pseudocounts) / (node_counts + 1)
    log_probs = torch.tensor(smoothed).float().log().clamp(min=_MIN_LOG_PROBABILITY)
    node_mask = torch.arange(int(node_counts.max())) < torch.tensor(node_counts)
    classifier = MajorityClassifier(log_probs[:, None].expand(*node_mask.shape, -1), node_mask, majority_labels)
    proportions[minority_index] = classifier.compute_posterior()[:, 0].exp().numpy()
    return proportions
