"""Directions for generated edges. The model is undirected, so they are sampled afterwards."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

from graphedit_core.network.network import Network
from graphedit_core.privacy.statistics import DirectionStatistics

_DEGREE_SMOOTHING = 1e-3
_MAX_FLOW_LOGIT = 50.0  # at the largest degree difference


def sample_arcs(network: Network, pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return arcs on `pairs` with the reciprocity of `network`, shape (arc_count, 2).

    P(u -> v) is proportional to out_degree(u) * in_degree(v). Pairs with balanced directions are the likeliest to be
    mutual.
    """
    node_count = len(network.ids)
    edge_index = network.edge_index
    reference_arcs = np.unique(edge_index[edge_index[:, 0] != edge_index[:, 1]], axis=0)
    out_degree = np.bincount(reference_arcs[:, 0], minlength=node_count) + _DEGREE_SMOOTHING
    in_degree = np.bincount(reference_arcs[:, 1], minlength=node_count) + _DEGREE_SMOOTHING
    forward_weights = out_degree[pairs[:, 0]] * in_degree[pairs[:, 1]]
    backward_weights = out_degree[pairs[:, 1]] * in_degree[pairs[:, 0]]
    reversed_mask = rng.random(len(pairs)) * (forward_weights + backward_weights) < backward_weights
    arcs = np.where(reversed_mask[:, None], pairs[:, ::-1], pairs)

    mutual_fraction = 2 * len(reference_arcs) / network.adjacency.nnz - 1
    imbalance = forward_weights / backward_weights + backward_weights / forward_weights
    mutual_index = np.argsort(rng.exponential(size=len(pairs)) * imbalance)[: round(len(pairs) * mutual_fraction)]
    return np.vstack([arcs, arcs[mutual_index, ::-1]])


def sample_arcs_from_statistics(
    statistics: DirectionStatistics, degrees: np.ndarray, pairs: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return arcs on `pairs` with the released reciprocity and degree flow, shape (arc_count, 2).

    The logit of u -> v is proportional to degrees[v] - degrees[u].
    """
    differences = degrees[pairs[:, 1]] - degrees[pairs[:, 0]]
    unit_logits = differences / degrees.max()

    def compute_flow_error(slope: float) -> float:
        return abs(differences @ np.tanh(slope * unit_logits / 2) - statistics.mean_degree_flow * len(pairs))

    slope = minimize_scalar(compute_flow_error, bounds=(-_MAX_FLOW_LOGIT, _MAX_FLOW_LOGIT)).x
    is_forward = rng.random(len(pairs)) < expit(slope * unit_logits)
    arcs = np.where(is_forward[:, None], pairs, pairs[:, ::-1])
    mutual_index = rng.permutation(len(pairs))[: round(len(pairs) * statistics.mutual_fraction)]
    return np.vstack([arcs, arcs[mutual_index, ::-1]])
