"""Simple undirected graphs as sparse matrices, and as (pair_count, 2) arrays of node indices."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array


def build_simple_adjacency(pairs: np.ndarray, node_count: int) -> csr_array:
    """Return the symmetric 0/1 matrix of `pairs`, with sorted indices and without self-loops or duplicates."""
    sources, targets = pairs[pairs[:, 0] != pairs[:, 1]].astype(np.int32).T
    rows = np.concatenate([sources, targets])
    columns = np.concatenate([targets, sources])
    adjacency = csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(node_count, node_count))
    adjacency.data[:] = 1
    return adjacency


def get_degrees(adjacency: csr_array) -> np.ndarray:
    return np.diff(adjacency.indptr)


def get_neighbors(adjacency: csr_array, node: int) -> np.ndarray:
    return adjacency.indices[adjacency.indptr[node] : adjacency.indptr[node + 1]]


def get_edge_pairs(adjacency: csr_array) -> np.ndarray:
    """Return each edge once, with its lower node index first."""
    rows = np.repeat(np.arange(adjacency.shape[0]), get_degrees(adjacency))
    is_upper = rows < adjacency.indices
    return np.column_stack([rows[is_upper], adjacency.indices[is_upper]])


def orient_by_rank(pairs: np.ndarray, node_ranks: np.ndarray) -> np.ndarray:
    """Return a (2, pair_count) array: the endpoints of lower rank, and those of higher rank."""
    return np.where(node_ranks[pairs[:, 0]] < node_ranks[pairs[:, 1]], pairs.T, pairs.T[::-1])


def encode_pairs(pairs: np.ndarray, node_count: int) -> np.ndarray:
    """Return the key min(i, j) * node_count + max(i, j) of each unordered pair."""
    sources, targets = pairs.astype(np.int64, copy=False).T
    return np.minimum(sources, targets) * node_count + np.maximum(sources, targets)


def decode_pairs(keys: np.ndarray, node_count: int) -> np.ndarray:
    return np.column_stack(np.divmod(keys, node_count))


def get_unique_keys(keys: np.ndarray) -> np.ndarray:
    """Equivalent to `np.unique`, whose hash table takes ten times as long as a sort on pair keys."""
    keys = np.sort(keys, axis=None)
    return np.append(keys[:1], keys[1:][keys[1:] != keys[:-1]])


def get_unique_pairs(pairs: np.ndarray, node_count: int) -> np.ndarray:
    """Return each unordered pair once, in ascending order and with its lower node index first."""
    return decode_pairs(get_unique_keys(encode_pairs(pairs, node_count)), node_count)


def isin_keys(keys: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
    """Equivalent to `np.isin`, which takes ten times as long on a million pair keys."""
    return pd.Index(keys).isin(other_keys)


def count_keys(keys: np.ndarray, sorted_keys: np.ndarray) -> np.ndarray:
    """Return the number of occurrences of each of `keys` in `sorted_keys`."""
    return np.searchsorted(sorted_keys, keys, side="right") - np.searchsorted(sorted_keys, keys)


def has_edges(adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
    if not len(pairs):
        return np.zeros(0, bool)
    return adjacency[pairs[:, 0], pairs[:, 1]] > 0


def get_induced_subgraph(adjacency: csr_array, nodes: np.ndarray) -> csr_array:
    """Return the subgraph induced by `nodes`, indexed in their order."""
    return adjacency[nodes][:, nodes].sorted_indices()


def flip_pairs(adjacency: csr_array, pairs: np.ndarray) -> csr_array:
    """Return a matrix in which each of `pairs` is toggled between edge and non-edge."""
    return (adjacency != build_simple_adjacency(pairs, adjacency.shape[0])).astype(np.float32)


def get_all_pairs(node_count: int) -> np.ndarray:
    return np.column_stack(np.triu_indices(node_count, 1))


def get_non_edges(adjacency: csr_array, node_count: int) -> np.ndarray:
    """Return every non-edge among the first `node_count` nodes."""
    pairs = get_all_pairs(node_count)
    return pairs[~has_edges(adjacency, pairs)]
