"""Link scores that count weighted walks: A M A, for the adjacency matrix A and a symmetric middle matrix M.

The diagonal of M weights walks of length 2, and its other entries weight walks of length 3 by their middle edge.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array, vstack

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, get_edge_pairs, has_edges

LOCAL_PATH_EPSILON = 0.01  # weight of a walk of length 3, relative to one of length 2
MAX_COMMON_NEIGHBOR_DEGREE = 5000  # a node of higher degree would be the common neighbor of over 12 million pairs
MAX_EXACT_OPERATION_COUNT = 4_000_000_000  # node_count * nnz, which bounds the cost of counting all walks of length 3
MAX_WALK_COUNT = 200_000_000  # of length 3, in a network above MAX_EXACT_OPERATION_COUNT
BLOCK_ENTRY_COUNT = 5_000_000


@dataclass(frozen=True)
class WalkScore:
    build_middle_matrix: Callable[[csr_array], csr_array]

    def iterate_blocks(self, adjacency: csr_array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (pairs, scores) for the pairs that a walk joins, lower index first. Edges' scores are invalid."""
        for rows, block in multiply_in_blocks(adjacency, self.build_middle_matrix(adjacency), adjacency):
            entries = block.tocoo()
            sources = entries.row + rows.start
            is_upper = sources < entries.col
            yield np.column_stack([sources[is_upper], entries.col[is_upper]]), entries.data[is_upper]

    def score_pairs(self, adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
        """Return the score of each row of `pairs`, without the walks that traverse the pair's own edge."""
        middle = self.build_middle_matrix(adjacency)
        pair_mask = build_simple_adjacency(pairs, adjacency.shape[0])
        products = multiply_in_blocks(adjacency, middle, adjacency)
        blocks = [block.multiply(pair_mask[rows]) for rows, block in products]
        sources, targets = pairs.T
        scores = vstack(blocks, format="csr").sorted_indices()[sources, targets]

        # The walks x-y-v-y and x-u-x-y traverse the edge (x, y). Both forms include x-y-x-y.
        return_weights = middle.sum(axis=1) - middle.diagonal()
        own_edge_weights = return_weights[sources] + return_weights[targets] - middle[sources, targets]
        return np.where(has_edges(adjacency, pairs), scores - own_edge_weights, scores)


def build_common_neighbor_matrix(adjacency: csr_array) -> csr_array:
    return diags_array(np.where(get_degrees(adjacency) <= MAX_COMMON_NEIGHBOR_DEGREE, 1.0, 0.0), format="csr")


def build_adamic_adar_matrix(adjacency: csr_array) -> csr_array:
    return build_common_neighbor_matrix(adjacency) @ diags_array(1 / np.log(get_degrees(adjacency).clip(min=2)))


def build_resource_allocation_matrix(adjacency: csr_array) -> csr_array:
    return build_common_neighbor_matrix(adjacency) @ diags_array(1 / get_degrees(adjacency).clip(min=1))


def build_l3_matrix(adjacency: csr_array) -> csr_array:
    """L3 divides each walk x-u-v-y by sqrt(degree(u) * degree(v))."""
    normalization = diags_array(get_degrees(adjacency).clip(min=1) ** -0.5, format="csr")
    return normalization @ _select_middle_edges(adjacency) @ normalization


def build_local_path_matrix(adjacency: csr_array) -> csr_array:
    """The local path index is A^2 + epsilon * A^3."""
    return build_common_neighbor_matrix(adjacency) + LOCAL_PATH_EPSILON * _select_middle_edges(adjacency).astype(float)


def _select_middle_edges(adjacency: csr_array) -> csr_array:
    """Return `adjacency`, or for a large network its edges of lowest degree product, up to MAX_WALK_COUNT walks."""
    node_count = adjacency.shape[0]
    if node_count * adjacency.nnz <= MAX_EXACT_OPERATION_COUNT:
        return adjacency
    edges = get_edge_pairs(adjacency)
    walk_counts = 2 * get_degrees(adjacency)[edges].prod(axis=1, dtype=float)
    order = np.argsort(walk_counts, kind="stable")
    return build_simple_adjacency(edges[order[walk_counts[order].cumsum() <= MAX_WALK_COUNT]], node_count)


def multiply_in_blocks(left: csr_array, middle: csr_array, right: csr_array) -> Iterator[tuple[slice, csr_array]]:
    """Yield row blocks of the square matrix `left @ middle @ right`, of about BLOCK_ENTRY_COUNT entries."""
    node_count = left.shape[0]
    walk_counts = left.sign() @ (middle.sign() @ np.diff(right.indptr).astype(float))
    block_indices = walk_counts.clip(max=node_count).cumsum() // BLOCK_ENTRY_COUNT
    starts = np.unique(block_indices, return_index=True)[1].tolist()
    for rows in map(slice, starts, [*starts[1:], node_count]):
        yield rows, left[rows] @ middle @ right
