"""Synthetic node labels that correlate with a graph's structure."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from graphedit_core.datasets.attributes import sample_smooth_signals
from graphedit_core.datasets.distributions import sample_log_uniform
from graphedit_core.network.adjacency import get_degrees

CONDITION_CLASS_COUNT = 4  # the combinations of two binary conditions


def sample_node_classes(adjacency: csr_array, class_count: int, rng: Generator) -> np.ndarray:
    """Return a class index per node, usually homophilous. Four classes encode two correlated binary conditions."""
    scores = sample_smooth_signals(adjacency, class_count, rng, rng.choice([0.7, -0.7], p=[5 / 6, 1 / 6]))
    scores += rng.normal(size=scores.shape) * sample_log_uniform(rng, 0.05, 2) + rng.normal(size=class_count) * 0.6
    scores += np.log(get_degrees(adjacency).clip(1))[:, None] * rng.normal(size=class_count) * rng.choice([0, 0.4])
    if class_count != CONDITION_CLASS_COUNT:
        return scores.argmax(1)
    first_condition = scores[:, 0] > 0
    second_condition = scores[:, 1] + rng.uniform(-1, 1) * scores[:, 0] > 0
    return np.where(first_condition, 2, 0) + np.where(second_condition, 1, 0)
