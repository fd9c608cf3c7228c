"""Degree, path and random-walk features of the noisy graph.

Path and walk features of a pair exclude that pair's own edge, so an edge is never evidence for itself. The constants
scale each feature to roughly unit range.
"""

import torch
from torch import Tensor

from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs


def compute_edge_state(pairs: PairInputs) -> list[Tensor]:
    """Return 1 for an edge and -1 for a non-edge."""
    return [2 * pairs.edge_state - 1]


def compute_endpoint_degrees(pairs: PairInputs) -> list[Tensor]:
    """Return the logarithms of the smaller and the larger degree."""
    return [pairs.min_degree.log() / 2, pairs.max_degree.log() / 2]


def compute_common_neighbors(pairs: PairInputs) -> list[Tensor]:
    """Return the common-neighbor count: its logarithm, whether it is positive, and its ratio to each degree."""
    count = pairs.shared.forward.walk_counts[0, pairs.rows]
    return [count.log1p(), count.clamp(max=1), 2 * count / pairs.min_degree, 3 * count / pairs.max_degree]


def compute_three_edge_paths(pairs: PairInputs) -> list[Tensor]:
    """Return the number of simple paths of three edges: its logarithm, and its ratio to the degree product."""
    source_degree, target_degree = pairs.gather_endpoints(pairs.shared.adjacency.degree[None])
    walks_along_own_edge = pairs.edge_state * (source_degree[0] + target_degree[0] - 1)
    count = (pairs.shared.forward.walk_counts[1, pairs.rows] - walks_along_own_edge).clamp(min=0)
    return [count.log1p() / 2, 3 * (count / (pairs.min_degree * pairs.max_degree)).sqrt()]


def compute_first_passage_walks(pairs: PairInputs) -> Tensor:
    """Return the log weight of the walks between the endpoints that visit neither in between.

    With G_k the 2-by-2 matrix of all k-step walks between the endpoints, these are F_k = G_k - sum_m F_m G_(k-m).
    The rows are the walk lengths 2, 3, 4, 5, 6, 7 to 8, and 9 to 10.
    """
    all_crossing = pairs.shared.forward.normalized_walks[:, pairs.rows]
    source_returns, target_returns = pairs.gather_endpoints(pairs.shared.diagonal.normalized_walks)
    # The two rows of G and the first row of F, each of shape (2, walk_steps, pair_count).
    from_source = torch.stack([source_returns, all_crossing])
    from_target = torch.stack([all_crossing, target_returns])
    first_passages = from_source.clone()
    returning, crossing = first_passages
    for step in range(FEATURE_CONFIG.walk_steps - 1):
        remaining = FEATURE_CONFIG.walk_steps - 1 - step
        later_passages = first_passages[:, step + 1 :]
        later_passages.addcmul_(returning[step], from_source[:, :remaining], value=-1)
        later_passages.addcmul_(crossing[step], from_target[:, :remaining], value=-1)
    pooled = torch.cat([crossing[1:6], crossing[6::2] + crossing[7::2]])
    weights = (pooled * (pairs.source_degree * pairs.target_degree).sqrt()).clamp_(min=0)
    return weights.add_(2e-4).log_().add_(4).div_(3)


def compute_similarity_scores(pairs: PairInputs) -> Tensor:
    """Return the smaller and the larger collaborative-filtering score of the two directions."""
    forward = pairs.shared.forward.neighbor_similarity[pairs.rows]
    backward = pairs.shared.backward.neighbor_similarity[pairs.rows]
    ordered = torch.stack([torch.minimum(forward, backward), torch.maximum(forward, backward)])
    return (30 * ordered).log1p() / 2


def compute_node_degrees(inputs: FeatureInputs) -> list[Tensor]:
    """Return the log degree, its inverse, its external fraction, isolation, and the degree over the window size."""
    batch = inputs.batch
    window_degree = inputs.adjacency.degree
    node_count = batch.node_mask.sum(1).repeat_interleave(inputs.adjacency.node_count)
    return [
        (window_degree + batch.external_degree).log1p() / 2,
        1 / inputs.degree,
        2 * batch.external_degree / inputs.degree,
        (window_degree == 0).float(),
        2 * window_degree / node_count,
    ]


def compute_node_clustering(inputs: FeatureInputs) -> list[Tensor]:
    """Return twice the clustering coefficient, and the log count of closed three-step walks."""
    window_degree = inputs.adjacency.degree
    closed_walks = inputs.diagonal.walk_counts[1]
    return [2 * closed_walks / (window_degree * (window_degree - 1)).clamp(min=1), closed_walks.log1p() / 4]


def compute_return_probabilities(inputs: FeatureInputs) -> list[Tensor]:
    """Return the log probability that a random walk of each of `return_walk_lengths` steps ends at its start."""
    returns = inputs.diagonal.normalized_walks
    return [((returns[length - 1] + 1e-3).log() + 3) / 2 for length in FEATURE_CONFIG.return_walk_lengths]
