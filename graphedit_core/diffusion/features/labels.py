"""Features of the node labels. They are zero where a batch or a node has no label."""

import torch
from torch import Tensor

from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs

LABEL_FEATURE_COUNT = 4


def compute_label_features(pairs: PairInputs) -> list[Tensor]:
    """Return whether both endpoints are labeled, their agreement, and the total and mean affinity of their classes."""
    labels = pairs.shared.batch.labels
    label_affinity = pairs.shared.label_affinity
    if labels is None or label_affinity is None:
        return [torch.zeros_like(pairs.edge_state)] * LABEL_FEATURE_COUNT
    one_hot = labels.flatten(0, 1)
    source_labels = one_hot.index_select(0, pairs.source)
    target_labels = one_hot.index_select(0, pairs.target)
    column_count = (source_labels.sum(1) * target_labels.sum(1)).sqrt()
    is_labeled = column_count.clamp(max=1)
    divisor = column_count.clamp(min=1)
    agreement = 2 * (source_labels * target_labels).sum(1) / divisor - is_labeled
    affinity = (label_affinity.index_select(0, pairs.source) * target_labels).sum(1)
    return [is_labeled, agreement, affinity.asinh(), (5 * affinity / divisor).tanh()]


def compute_class_frequency(inputs: FeatureInputs) -> list[Tensor]:
    """Return the prior probability of each node's class."""
    batch = inputs.batch
    if batch.labels is None or batch.class_prior is None:
        return [torch.zeros_like(inputs.degree)]
    return [(batch.labels * batch.class_prior[:, None]).sum(-1).flatten()]
