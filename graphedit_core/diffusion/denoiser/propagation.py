"""Path counts and label propagation along the encoder's learned edge weights."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphedit_core.diffusion.sparse import BatchAdjacency, BlockEntries, scatter_sum
from graphedit_core.runtime.parallel import parallel_map

TWO_PATH_CHANNELS = 3
PATH_WEIGHT_CHANNELS = TWO_PATH_CHANNELS + 2  # plus the outer and the middle edges of three-edge paths
PATH_COUNT_CHANNELS = TWO_PATH_CHANNELS + 1
CLASS_FEATURE_COUNT = 13


@dataclass(frozen=True, kw_only=True)
class LabelPropagationConfig:
    """Saved weights depend on these values.

    Attributes:
        iteration_count: Number of propagation steps.
        restart_probability: Teleport probability of personalized PageRank.
        smoothing: Pseudocount of the class prior in each propagated distribution.
    """

    iteration_count: int = 16
    restart_probability: float = 0.15
    smoothing: float = 0.01


_CONFIG = LabelPropagationConfig()


def count_weighted_paths(
    adjacency: BatchAdjacency, path_weights: Tensor, pairs: Tensor, pair_count: int | None = None
) -> Tensor:
    """Return log weighted counts of two- and three-edge paths that avoid each pair's own edge.

    `path_weights` has shape (PATH_WEIGHT_CHANNELS, arc_count), and the result (p, PATH_COUNT_CHANNELS). With
    `pair_count`, the result has only that many leading pairs.
    """
    entries = BlockEntries(adjacency, pairs[:pair_count, 0], pairs[:pair_count, 1], is_symmetric=True)
    *two_path_weights, outer_weights, middle_weights = path_weights

    def count_block(block_index: int) -> Tensor:
        channels = [
            entries.gather_product(block_index, adjacency.get_dense_block(block_index, weights), weights)
            for weights in two_path_weights
        ]
        walks = adjacency.matmul(adjacency.get_dense_block(block_index, outer_weights), middle_weights)
        return torch.stack([*channels, entries.gather_product(block_index, walks, outer_weights)])

    block_indices = range(len(adjacency.blocks))
    if path_weights.requires_grad:  # threads would record the autograd graph in a nondeterministic order
        counts = entries.merge_blocks(list(map(count_block, block_indices)))
    else:
        counts = entries.merge_blocks(list(parallel_map(count_block, block_indices, None, pairs.device)))

    # Subtract the three-step walks that use the pair's own edge.
    closed_walks = adjacency.matmul(torch.ones_like(adjacency.degree)[:, None], outer_weights * middle_weights)[:, 0]
    arc_walks = outer_weights * (closed_walks.index_select(0, adjacency.rows) - outer_weights * middle_weights / 2)
    arc_pair_index = adjacency.edge_selection.rows.index_select(0, adjacency.arc_edge_index)
    own_edge_walks = scatter_sum(arc_walks, arc_pair_index, len(pairs))
    three_path_counts = (counts[-1:] - own_edge_walks[:pair_count]).clamp(min=0)
    return (4 * torch.cat([counts[:-1], three_path_counts])).log1p().T / 2


def compute_class_features(
    adjacency: BatchAdjacency, one_hot: Tensor, prior: Tensor, class_affinity: Tensor, path_weights: Tensor
) -> Tensor:
    """Return features of each node and class, shape (b * n, c, CLASS_FEATURE_COUNT).

    `one_hot` and `prior` have shape (b * n, c), and `class_affinity` has shape (b, c, c).
    """
    degree = adjacency.degree.clamp(min=1)[:, None]
    is_labeled = one_hot.sum(1, keepdim=True)
    restart = _CONFIG.restart_probability
    smoothing = _CONFIG.smoothing

    def to_log_distribution(mass: Tensor) -> Tensor:
        distribution = (mass + smoothing * prior) / (mass.sum(1, keepdim=True) + smoothing)
        return (distribution + 0.01).log() / 2 + 1

    neighbor_counts = adjacency.matmul(one_hot)
    harmonic = one_hot  # labeled nodes are clamped to their class
    pagerank = one_hot
    for _ in range(_CONFIG.iteration_count):
        harmonic = one_hot + (1 - is_labeled) * adjacency.matmul(harmonic) / degree
        pagerank = restart * one_hot + (1 - restart) * adjacency.matmul(pagerank) / degree
    weighted_counts = adjacency.matmul(harmonic, path_weights[0])
    affinity = (adjacency.split_by_graph(neighbor_counts) @ class_affinity).flatten(0, 1)
    columns = [
        one_hot,
        prior.log() / 2,
        neighbor_counts.log1p(),
        affinity.asinh(),
        affinity / degree,
        to_log_distribution(neighbor_counts),
        to_log_distribution(weighted_counts),
        to_log_distribution(adjacency.matmul(harmonic)),
        to_log_distribution(adjacency.matmul(pagerank)),
        to_log_distribution(adjacency.matmul(neighbor_counts / degree)),
        to_log_distribution(adjacency.matmul(weighted_counts, path_weights[1])),
        class_affinity.diagonal(dim1=1, dim2=2).repeat_interleave(adjacency.node_count, 0),
        is_labeled.expand_as(one_hot),
    ]
    return torch.stack(columns, -1)
