"""Pair features from one node column: a category, a number, coordinates or a vector of terms."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from graphedit_core.evidence.features.edge_features import FeatureFn
from graphedit_core.evidence.features.query import PairQuery, compress, normalize
from graphedit_core.evidence.tables import EdgeTable

NEAREST_COUNT = 16  # nearest points that describe a node's local spacing
_ANGLE_NEIGHBOR_COUNT = 8
_CHUNK_SIZE = 20_000


def prepare_category_features(codes: np.ndarray, table: EdgeTable) -> FeatureFn:
    """Agreement, the affinity of the two classes, and how common each end's class is among the other's neighbors."""
    class_count = codes.max() + 2
    classes = np.where(codes < 0, class_count - 1, codes)
    one_hot = csr_array((np.ones(len(classes), np.float32), classes, np.arange(len(classes) + 1)))
    neighbor_counts = (table.adjacency @ one_hot).sorted_indices()
    mixing = (one_hot.T @ table.build_matrix() @ one_hot).tocsr().sorted_indices()
    outgoing = mixing.sum(1)
    incoming = mixing.sum(0)
    class_sizes = np.bincount(classes)

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        source_class = classes[query.source]
        target_class = classes[query.target]
        is_known = (codes[query.source] >= 0) & (codes[query.target] >= 0)
        is_same = source_class == target_class
        own_count = (query.link_index >= 0) * np.where(is_same & (not table.directed), 2, 1)
        expected = outgoing[source_class] * incoming[target_class] / outgoing.sum()
        lift = np.log((mixing[source_class, target_class] - own_count + 1) / (expected + 1))
        features = [is_known * (2.0 * is_same - 1), lift]
        for node, other_class in ((query.source, target_class), (query.target, source_class)):
            count = neighbor_counts[node, other_class] - query.adjacent
            prior = class_sizes[other_class] / len(classes)
            fraction = (count + prior) / (table.degree[node] - query.adjacent + 1)
            features += [fraction, np.log(fraction / prior), np.log(prior)]
        return features

    return compute_features


def prepare_number_features(quantiles: np.ndarray, table: EdgeTable) -> FeatureFn:
    """Both values, their difference, and each one's distance from the mean of the other end's neighbors."""
    values = np.nan_to_num(quantiles, nan=0.5)
    neighbor_sums = table.adjacency @ values

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        difference = values[query.source] - values[query.target]
        features = [values[query.source], values[query.target], np.log(abs(difference) + 0.01)]
        for node, other in ((query.source, query.target), (query.target, query.source)):
            mean = (neighbor_sums[node] - query.adjacent * values[other] + 0.5) / (
                table.degree[node] - query.adjacent + 1
            )
            features.append(abs(mean - values[other]))
        return features

    return compute_features


def find_nearest_points(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distances and indices of each point's nearest points, itself included. Unknown points get -1."""
    known = np.flatnonzero(~np.isnan(points).any(1))
    count = min(NEAREST_COUNT + 1, len(known))
    distances = np.full((len(points), max(count, 1)), np.nan)
    indices = np.full(distances.shape, -1)
    if not count:
        return distances, indices
    distances[known], nearest = KDTree(points[known]).query(points[known], k=range(1, count + 1))
    indices[known] = known[nearest]
    return distances, indices


def prepare_coordinate_features(points: np.ndarray, table: EdgeTable) -> FeatureFn:
    """Distance against each end's local spacing and edge lengths, and the angles to each end's shortest edges."""
    nearest_distances = find_nearest_points(points)[0]
    epsilon = max(0.01 * np.nanmedian(nearest_distances[:, -1]), 1e-9 * np.nanmax(abs(points)), 1e-30)
    adjacency = table.adjacency
    rows = np.repeat(np.arange(table.node_count), table.degree)
    log_lengths = np.log(np.linalg.norm(points[rows] - points[adjacency.indices], axis=1) + epsilon)
    mean_log_length = np.nanmean(log_lengths)
    log_lengths = np.nan_to_num(log_lengths, nan=mean_log_length)
    length_sums = np.bincount(rows, log_lengths, table.node_count)

    order = np.lexsort((log_lengths, rows))
    rank = np.arange(len(rows)) - adjacency.indptr[rows]
    neighbors = np.full((table.node_count, _ANGLE_NEIGHBOR_COUNT), -1)
    is_short = rank < _ANGLE_NEIGHBOR_COUNT
    neighbors[rows[is_short], rank[is_short]] = adjacency.indices[order][is_short]
    directions = _to_unit_vectors(points[neighbors] - points[:, None])
    centroid_offsets = _to_unit_vectors(adjacency @ np.nan_to_num(points) - table.degree[:, None] * points)

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        offsets = points[query.target] - points[query.source]
        distance = np.linalg.norm(offsets, axis=1)
        log_distance = np.log(distance + epsilon)
        features = [np.isnan(distance), log_distance - mean_log_length]
        unit_offsets = _to_unit_vectors(offsets)
        for node, other, direction in (
            (query.source, query.target, unit_offsets),
            (query.target, query.source, -unit_offsets),
        ):
            spacing = nearest_distances[node]
            other_sum = length_sums[node] - query.adjacent * np.nan_to_num(log_distance) + 0.1 * mean_log_length
            features += [
                compress(2 * (log_distance - np.log(spacing[:, min(3, spacing.shape[1] - 1)] + epsilon))),
                np.log((spacing < distance[:, None] * (1 - 1e-6)).sum(1) + 0.5),
                compress(2 * (log_distance - other_sum / (table.degree[node] - query.adjacent + 0.1))),
            ]
            cosines = np.einsum("ijk,ik->ij", directions[node], direction)
            cosines[(neighbors[node] < 0) | (neighbors[node] == other[:, None])] = -1
            cosines.sort(axis=1)
            features += [np.arccos(cosines[:, index].clip(-1, 1)) for index in (-1, -2)]
            features.append((1 - query.adjacent) * np.einsum("ij,ij->i", centroid_offsets[node], direction))
        return features

    return compute_features


def _to_unit_vectors(vectors: np.ndarray) -> np.ndarray:
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.nan_to_num(vectors / norms.clip(1e-300)).astype(np.float32)


def prepare_vector_features(vectors: csr_array, table: EdgeTable) -> FeatureFn:
    """Cosine similarity of the two ends, of each end to the other's neighbors, and of the two neighborhoods."""
    squared_norms = vectors.multiply(vectors).sum(1)
    mean_similarity = vectors @ vectors.mean(0)
    edge_similarity = dot_rows(vectors, *table.adjacency.nonzero())
    similarity_sums = np.bincount(table.adjacency.nonzero()[0], edge_similarity, table.node_count)

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        window = vectors[query.nodes]
        adjacency = query.restrict(table.adjacency)
        similarity = query.read_product(window, window.T)[0]
        features = [similarity, compress(similarity, 30), (squared_norms[query.pairs] == 0).any(1)]
        to_neighbors = query.read_product(adjacency, window, window.T)
        for node, other, total in zip(query.pairs.T, query.pairs.T[::-1], to_neighbors, strict=True):
            degree = table.degree[node] - query.adjacent
            mean = (total - query.adjacent * squared_norms[other] + 0.3 * mean_similarity[other]) / (degree + 0.3)
            usual = (similarity_sums[node] - query.adjacent * similarity + edge_similarity.mean()) / (degree + 1)
            features += [compress(mean, 30), compress(mean - mean_similarity[other], 30), usual, mean_similarity[node]]
        averaging = normalize(adjacency, 1, 0)
        around = query.read_product(averaging, window, window.T, averaging.T)[0]
        source_degree, target_degree = table.degree[query.pairs].T
        through_own = similarity_sums[query.source] + similarity_sums[query.target] - similarity
        total = around * source_degree * target_degree - query.adjacent * through_own
        pair_count = (source_degree - query.adjacent) * (target_degree - query.adjacent)
        features.append(compress((total + 0.3 * mean_similarity.mean()) / (pair_count + 0.3), 30))
        return features

    return compute_features


def dot_rows(vectors: csr_array, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return the inner product of each pair of rows."""
    chunks = np.array_split(np.arange(len(source)), len(source) // _CHUNK_SIZE + 1)
    return np.concatenate([vectors[source[chunk]].multiply(vectors[target[chunk]]).sum(1) for chunk in chunks])
