"""The labels that synthesis diffuses: each node's condition class, crossed with its community in the egonet.

Communities form only weakly from pure noise. As part of the label they are sampled early, like the conditions, and the
edges are predicted from them. They are dropped from the finished graph.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np

from graphedit_core.network.conditions import CLASS_NAMES
from graphedit_core.subgraphs.egonet_dataset import LabeledEgonet
from graphedit_core.subgraphs.labels import compute_class_affinity, encode_one_hot

CLASS_COUNT = len(CLASS_NAMES)
COMMUNITY_COUNT = 2  # the major one, which includes the ego, and the minor one
LABEL_COUNT = COMMUNITY_COUNT * CLASS_COUNT  # a label is community * CLASS_COUNT + class
_MIN_EIGENVECTOR_ENTRY = 1e-9


@dataclass(frozen=True, kw_only=True)
class CommunityConfig:
    """Constants of the bisection of an egonet.

    Attributes:
        min_eigenvalue_ratio: The smallest leading modularity eigenvalue that gives a minor community, relative to that
            of a large random graph with the same density.
    """

    min_eigenvalue_ratio: float = 0.8


CONFIG = CommunityConfig()


@dataclass(frozen=True)
class EgonetLabels:
    """The labels of a real egonet."""

    labels: np.ndarray  # (node_count,)
    community_affinity: np.ndarray  # (COMMUNITY_COUNT, COMMUNITY_COUNT), zero without a minor community

    @staticmethod
    def from_egonet(egonet: LabeledEgonet) -> EgonetLabels:
        alter_adjacency = egonet.adjacency.toarray()[1:, 1:].astype(float)
        alter_communities = _find_minor_community(alter_adjacency).astype(int)
        one_hot = encode_one_hot(alter_communities, COMMUNITY_COUNT)
        return EgonetLabels(
            labels=np.append(0, alter_communities) * CLASS_COUNT + egonet.classes,
            community_affinity=compute_class_affinity([(alter_adjacency, one_hot)]),
        )


def to_classes(labels: np.ndarray) -> np.ndarray:
    return labels % CLASS_COUNT


def to_labels(classes: Sequence[int]) -> tuple[int, ...]:
    """Return every label whose class is in `classes`."""
    return tuple(label for label in range(LABEL_COUNT) if label % CLASS_COUNT in classes)


def compute_condition_affinity(egonets: Sequence[LabeledEgonet]) -> np.ndarray:
    """Return the affinity of each pair of condition classes within `egonets`."""
    return compute_class_affinity((egonet.adjacency, encode_one_hot(egonet.classes, CLASS_COUNT)) for egonet in egonets)


def combine_affinities(community_affinity: np.ndarray, condition_affinity: np.ndarray) -> np.ndarray:
    """Return the affinity of each pair of labels: that of their communities plus that of their classes."""
    communities, classes = np.divmod(np.arange(LABEL_COUNT), CLASS_COUNT)
    return community_affinity[np.ix_(communities, communities)] + condition_affinity[np.ix_(classes, classes)]


def _find_minor_community(dense_adjacency: np.ndarray) -> np.ndarray:
    """Return a mask of the side with fewer edges in the spectral bisection of the modularity matrix.

    The mask is all false if the leading eigenvalue is too small.
    """
    degrees = dense_adjacency.sum(1)
    if not degrees.any():
        return np.zeros(len(degrees), bool)
    eigenvalues, eigenvectors = np.linalg.eigh(dense_adjacency - np.outer(degrees, degrees) / degrees.sum())
    density = degrees.mean() / len(degrees)
    random_graph_eigenvalue = 2 * sqrt(degrees.mean() * (1 - density))
    if eigenvalues[-1] <= CONFIG.min_eigenvalue_ratio * random_graph_eigenvalue:
        return np.zeros(len(degrees), bool)
    sides = [eigenvectors[:, -1] > _MIN_EIGENVECTOR_ENTRY, eigenvectors[:, -1] < -_MIN_EIGENVECTOR_ENTRY]
    return min(sides, key=lambda side: degrees[side].sum())
