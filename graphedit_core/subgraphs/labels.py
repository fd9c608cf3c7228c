"""Node classes as the denoiser reads them, with their context: the class prior and the class affinity."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse import csr_array

_PRIOR_PSEUDOCOUNT = 0.1  # nodes added to each class
_AFFINITY_PSEUDOCOUNT = 5  # edges added to the observed and the expected count of each class pair


@dataclass(frozen=True)
class NodeLabels:
    one_hot: np.ndarray  # (node_count, class_count), zero where unknown. The classes of all columns are concatenated
    class_prior: np.ndarray  # (class_count,)
    class_affinity: np.ndarray  # (class_count, class_count), block diagonal with a block for each column

    @staticmethod
    def from_columns(adjacency: csr_array, columns: Sequence[np.ndarray]) -> NodeLabels:
        """Combine `columns`, each of which is a one-hot matrix."""
        return NodeLabels(
            one_hot=np.hstack(columns),
            class_prior=np.concatenate([compute_class_prior(one_hot) for one_hot in columns]) / len(columns),
            class_affinity=block_diag(*(compute_class_affinity([(adjacency, one_hot)]) for one_hot in columns)),
        )

    def select_nodes(self, nodes: np.ndarray) -> NodeLabels:
        return replace(self, one_hot=self.one_hot[nodes])


def encode_one_hot(classes: np.ndarray, class_count: int) -> np.ndarray:
    """Return a (node_count, class_count) matrix. A negative class is unknown, and gives a row of zeros."""
    return (classes[:, None] == np.arange(class_count)).astype(np.float32)


def compute_class_prior(one_hot: np.ndarray) -> np.ndarray:
    """Return the smoothed fraction of nodes in each class."""
    counts = one_hot.sum(0, dtype=float) + _PRIOR_PSEUDOCOUNT
    return counts / counts.sum()


def compute_class_affinity(graphs: Iterable[tuple[csr_array, np.ndarray]]) -> np.ndarray:
    """Return the smoothed log(observed / expected) edge count of each class pair, over (adjacency, one-hot) graphs.

    The expectation is that of the configuration model within each graph.
    """
    observed_counts = []
    expected_counts = []
    for adjacency, one_hot in graphs:
        mixing_matrix = one_hot.T @ (adjacency @ one_hot)
        class_volumes = mixing_matrix.sum(0)
        observed_counts.append(mixing_matrix)
        expected_counts.append(np.outer(class_volumes, class_volumes) / max(mixing_matrix.sum(), 1))
    return np.log((sum(observed_counts) + _AFFINITY_PSEUDOCOUNT) / (sum(expected_counts) + _AFFINITY_PSEUDOCOUNT))
