"""The matrix entries that the feature groups read, computed in one pass over the column blocks."""

from dataclasses import dataclass

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.features.resolvent import Resolvent
from graphedit_core.diffusion.sparse import BatchAdjacency, BlockEntries
from graphedit_core.runtime.parallel import parallel_map


@dataclass(frozen=True)
class MatrixEntries:
    """Entries of functions of the adjacency matrix A, at each listed pair or on the diagonal.

    Attributes:
        walk_counts: A^2 and A^3, shape (2, entry_count).
        normalized_walks: (D^(-1/2) A D^(-1/2))^k for k = 1, ..., walk_steps, shape (walk_steps, entry_count).
        neighbor_similarity: A times the matrix of `compute_neighbor_weights`, shape (entry_count,).
        resolvent: See `Resolvent.compute_block`, shape (2 * penalty_count, entry_count).
    """

    walk_counts: Tensor
    normalized_walks: Tensor
    neighbor_similarity: Tensor
    resolvent: Tensor


class FeatureInputs:
    """The intermediate results for a whole batch. Node feature groups read these.

    Attributes:
        degree: Degree including edges that leave the window, at least 1, shape (b * n,).
        diagonal: Matrix entries at (i, i) for each node.
        forward: Matrix entries at (i, j) for each listed pair.
        backward: Matrix entries at (j, i) for each listed pair.
        label_affinity: Affinity of each node's label to each class, shape (b * n, c), or None without labels.
    """

    def __init__(self, batch: Batch, pair_count: int | None = None) -> None:
        """With `pair_count`, compute only the entries of that many leading pairs and of their endpoints.

        The cost is then linear in the highest index among those endpoints.
        """
        self._pairs = batch.pairs[:pair_count]
        column_count = None if pair_count is None else int(self._pairs.max()) + 1
        self.batch = batch
        self.adjacency = batch.build_adjacency(column_count)
        self.degree = (self.adjacency.degree + batch.external_degree).clamp(min=1)
        self.resolvent = Resolvent(self.adjacency, self.degree, batch.node_mask)
        self.forward, self.backward, self.diagonal = self._compute_entries()
        self.label_affinity = None
        if batch.labels is not None and batch.class_affinity is not None:
            self.label_affinity = (batch.labels @ batch.class_affinity).flatten(0, 1)

    def _compute_entries(self) -> tuple[MatrixEntries, MatrixEntries, MatrixEntries]:
        adjacency = self.adjacency
        device = self.degree.device
        source, target = self._pairs.T
        nodes = torch.arange(len(self.degree), device=device)

        # Symmetric matrices are read at (i, j) only, and the others also at (j, i).
        symmetric_entries = BlockEntries(
            adjacency, torch.cat([source, nodes]), torch.cat([target, nodes]), is_symmetric=True
        )
        ordered_columns = torch.cat([target, source, nodes])
        ordered_entries = BlockEntries(adjacency, torch.cat([source, target, nodes]), ordered_columns)
        degree_rsqrt = self.degree.rsqrt()
        arc_weights = adjacency.multiply_endpoints(degree_rsqrt)

        def compute_block(block_index: int) -> tuple[Tensor, Tensor]:
            common_neighbors = adjacency.matmul(adjacency.get_dense_block(block_index))
            walks = adjacency.get_dense_block(block_index, arc_weights)
            symmetric = [
                symmetric_entries.gather_block(block_index, common_neighbors),
                symmetric_entries.gather_product(block_index, common_neighbors),
                symmetric_entries.gather_block(block_index, walks),
            ]
            for _ in range(FEATURE_CONFIG.walk_steps - 2):
                walks = adjacency.matmul(walks, arc_weights)
                symmetric.append(symmetric_entries.gather_block(block_index, walks))
            symmetric.append(symmetric_entries.gather_product(block_index, walks, arc_weights))
            neighbor_weights = compute_neighbor_weights(adjacency, block_index, common_neighbors, degree_rsqrt)
            similarity = ordered_entries.gather_product(block_index, neighbor_weights)
            resolvent = self.resolvent.compute_block(block_index, ordered_entries, ordered_columns)
            return torch.stack(symmetric), torch.cat([similarity[None], resolvent])

        blocks = parallel_map(compute_block, range(len(adjacency.blocks)), None, device)
        symmetric_blocks, ordered_blocks = zip(*blocks, strict=True)
        pair_count = len(source)
        pair_walks, node_walks = symmetric_entries.merge_blocks(symmetric_blocks).split([pair_count, len(nodes)], 1)
        ordered = ordered_entries.merge_blocks(ordered_blocks)
        forward, backward, diagonal = ordered.split([pair_count, pair_count, len(nodes)], 1)
        return (
            _split_entries(pair_walks, forward),
            _split_entries(pair_walks, backward),
            _split_entries(node_walks, diagonal),
        )


class PairInputs:
    """The intermediate results for a chunk of the listed pairs. Pair feature groups read these.

    Attributes:
        shared: The results for the whole batch.
        rows: The chunk's rows of `batch.pairs`.
        edge_state: 1.0 for an edge and 0.0 for a non-edge.
        min_degree: The smaller degree of the two endpoints, without the pair's own edge, at least 0.5.
        max_degree: The larger one.
    """

    def __init__(self, shared: FeatureInputs, rows: slice) -> None:
        self.shared = shared
        self.rows = rows
        self.source, self.target = shared.batch.pairs[rows].T.contiguous()
        self.edge_state = shared.batch.edge_mask[rows].float()
        self.source_degree = shared.degree.index_select(0, self.source)
        self.target_degree = shared.degree.index_select(0, self.target)
        self.min_degree = (torch.minimum(self.source_degree, self.target_degree) - self.edge_state).clamp(min=0.5)
        self.max_degree = (torch.maximum(self.source_degree, self.target_degree) - self.edge_state).clamp(min=0.5)

    def gather_endpoints(self, node_values: Tensor) -> tuple[Tensor, Tensor]:
        """Return the columns of a (k, b * n) tensor at the sources and at the targets."""
        row_count = len(node_values)
        at_source = node_values.gather(1, self.source.expand(row_count, -1))
        at_target = node_values.gather(1, self.target.expand(row_count, -1))
        return at_source, at_target


def compute_neighbor_weights(
    adjacency: BatchAdjacency, block_index: int, common_neighbors: Tensor, degree_rsqrt: Tensor
) -> Tensor:
    """Return the collaborative-filtering weights of a column block. Overwrites `common_neighbors`.

    Entry (k, i) is cos(k, i)^3 for k != i, normalized in each column. Entry (j, i) of its product with A is then the
    weighted fraction of the nodes that link to j.
    """
    weights = adjacency.split_by_graph(common_neighbors.mul_(degree_rsqrt[:, None]))
    adjacency.get_block_diagonal(block_index, common_neighbors).zero_()
    weights.pow_(3)
    column_scale = adjacency.get_column_values(block_index, degree_rsqrt) ** 3  # the cosine's other factor
    weights.mul_(column_scale / (column_scale * weights.sum(1, keepdim=True) + 1e-3))
    return common_neighbors


def _split_entries(walks: Tensor, ordered: Tensor) -> MatrixEntries:
    return MatrixEntries(walks[:2], walks[2:], ordered[0], ordered[1:])
