"""The low-rank link score: a pair's entry in the truncated eigendecomposition of the adjacency matrix."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import eigsh

from graphedit_core.network.adjacency import build_simple_adjacency, has_edges

MAX_RANK = 32
NODES_PER_RANK = 10  # near full rank, the reconstruction of every non-edge is zero
FOLD_COUNT = 10
MAX_CANDIDATE_NODE_COUNT = 10_000
BLOCK_ENTRY_COUNT = 2_000_000
EIGENVALUE_TOLERANCE = 1e-2


class LowRankScore:
    def iterate_blocks(self, adjacency: csr_array) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (pairs, scores) for all pairs of the MAX_CANDIDATE_NODE_COUNT nodes of largest embedding norm.

        A score is at most the product of the two norms. Only non-edges' scores are valid.
        """
        eigenvalues, eigenvectors = _decompose_adjacency(adjacency)
        squared_norms = eigenvectors**2 @ np.abs(eigenvalues)
        nodes = np.sort(np.argsort(-squared_norms, kind="stable")[:MAX_CANDIDATE_NODE_COUNT])
        eigenvectors = eigenvectors[nodes]
        row_count = max(1, BLOCK_ENTRY_COUNT // len(nodes))
        for start in range(0, len(nodes), row_count):
            block = (eigenvectors[start : start + row_count] * eigenvalues) @ eigenvectors[start:].T
            rows, columns = np.triu_indices_from(block, k=1)
            yield np.column_stack([nodes[start + rows], nodes[start + columns]]), block[rows, columns]

    def score_pairs(self, adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
        """Return the score of each row of `pairs`. Edges are scored in FOLD_COUNT folds, each with its fold removed."""
        scores = np.zeros(len(pairs))
        is_edge = has_edges(adjacency, pairs)
        if not is_edge.all():
            scores[~is_edge] = _reconstruct_entries(adjacency, pairs[~is_edge])
        edge_rows = np.random.default_rng(0).permutation(np.flatnonzero(is_edge))
        for fold in np.array_split(edge_rows, FOLD_COUNT):
            if len(fold):
                training_adjacency = adjacency - build_simple_adjacency(pairs[fold], adjacency.shape[0])
                scores[fold] = _reconstruct_entries(training_adjacency, pairs[fold])
        return scores


def _reconstruct_entries(adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
    eigenvalues, eigenvectors = _decompose_adjacency(adjacency)
    scores = np.zeros(len(pairs))
    for eigenvalue, eigenvector in zip(eigenvalues, eigenvectors.T, strict=True):
        scores += eigenvalue * eigenvector[pairs].prod(axis=1)
    return scores


def _decompose_adjacency(adjacency: csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the eigenvalues of largest magnitude, shape (rank,), and their eigenvectors, (node_count, rank)."""
    node_count = adjacency.shape[0]
    if not adjacency.nnz:  # ARPACK rejects a zero matrix
        return np.zeros(1), np.zeros((node_count, 1))
    rank = int(np.clip(node_count // NODES_PER_RANK, 1, MAX_RANK))
    return eigsh(adjacency.astype(float), k=rank, tol=EIGENVALUE_TOLERANCE, rng=np.random.default_rng(0))
