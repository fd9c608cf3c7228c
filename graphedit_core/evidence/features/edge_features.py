"""Pair features from the edge table: direction, weights and times."""

from collections.abc import Callable

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from graphedit_core.evidence.features.query import PairQuery, compress, normalize
from graphedit_core.evidence.tables import EdgeTable

FeatureFn = Callable[[PairQuery], list[np.ndarray]]  # one (pair_count,) array for each feature

_DECAY_TIMES = (0.003, 0.02, 0.1, 0.4)  # as fractions of the rows
_PATH_DECAY_TIMES = (0.02, 0.2)
_TIME_BIN_COUNTS = (16, 128)


def prepare_direction_features(table: EdgeTable) -> FeatureFn:
    """The reverse arc, in- and out-degrees, reciprocity, directed paths and collaborative filtering."""
    matrix = table.build_matrix()
    out_degree = matrix.sum(1)
    in_degree = matrix.sum(0)
    mutual_degree = matrix.multiply(matrix.T).sum(1)

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        own = (query.link_index >= 0).astype(np.float32)
        reverse = (query.reverse_index >= 0).astype(np.float32)
        features = [reverse]
        for node, sent, received in ((query.source, own, reverse), (query.target, reverse, own)):
            node_out = out_degree[node] - sent
            node_in = in_degree[node] - received
            mutual = mutual_degree[node] - own * reverse
            features += [np.log(node_out + 0.3), np.log(node_in + 0.3), np.log((node_out + 0.5) / (node_in + 0.5))]
            features += [np.log((mutual + 0.5) / (degree - mutual + 0.5)) for degree in (node_out, node_in)]
        arcs = query.restrict(matrix)
        forward, backward = query.read_product(normalize(arcs, 0, 0.5), normalize(arcs, 0.5, 0))
        shared_targets = query.read_product(normalize(arcs, 0, 0.5), arcs.T)[0]
        shared_sources = query.read_product(normalize(arcs, 0.5, 0).T, arcs)[0]
        features += [compress(paths, 20) for paths in (forward, backward, shared_targets, shared_sources)]
        return features + _compute_neighbor_votes(query, arcs)

    return compute_features


def _compute_neighbor_votes(query: PairQuery, matrix: csr_array) -> list[np.ndarray]:
    """User- and item-based collaborative filtering: how much the nodes most like one end link to the other."""
    features = []
    for oriented in (matrix, csr_array(matrix.T)) if query.table.directed else (matrix,):
        unit_columns = csr_array(oriented / np.sqrt(oriented.multiply(oriented).sum(0).clip(1e-6)))

        def sharpen_similarity(similarity: Tensor, columns: np.ndarray) -> Tensor:
            similarity[torch.from_numpy(columns), torch.arange(len(columns))] = 0
            return similarity.pow_(3).div_(similarity.abs().sum(0) + 1e-3)

        votes = query.read_product(oriented, sharpen_similarity, unit_columns.T, unit_columns)
        features += [compress(values, 40) for values in votes]
    return features


def prepare_weight_features(table: EdgeTable, *, is_signed: bool = False) -> FeatureFn:
    """The summed weight or row count of each link, node strengths, and weighted paths.

    `is_signed` adds a feature, so it comes from the observed table: a corrupted copy can lack every negative link.
    """
    weights = np.arcsinh(table.sum_by_link(table.weights))
    row_counts = table.sum_by_link()
    matrix = table.build_matrix(weights)
    strengths = [matrix.sum(1), matrix.sum(0)]
    counts = [np.diff(matrix.indptr), np.bincount(matrix.indices, minlength=table.node_count)]

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        own = query.get_own(weights)
        reverse = query.get_reverse(weights)
        features = [own, np.minimum(query.get_own(row_counts), 2), reverse, np.abs(reverse), np.abs(own - reverse)]
        incident = [(own, query.link_index >= 0), (reverse, query.reverse_index >= 0)]
        for node, excluded in ((query.source, incident), (query.target, incident[::-1])):
            for axis in range(2 if table.directed else 1):
                strength = strengths[axis][node] - excluded[axis][0]
                count = counts[axis][node] - excluded[axis][1]
                features += [compress(strength), (strength + weights.mean()) / (count + 1)]
        window = query.restrict(matrix)
        symmetric = csr_array(window + window.T)
        magnitudes = abs(symmetric)
        features.append(compress(query.read_product(normalize(magnitudes, 0, 1), magnitudes)[0], 20))
        strong = magnitudes.power(3)
        features.append(compress(query.read_product(normalize(strong, 0.5, 0.5), normalize(strong, 0.5, 0.5))[0], 500))
        if is_signed:
            features.append(compress(query.read_product(normalize(symmetric, 0, 1), symmetric)[0], 20))
        return features + _compute_neighbor_votes(query, abs(window))

    return compute_features


def prepare_time_features(table: EdgeTable) -> FeatureFn:
    """Recent activity of nodes and links, overlap of the ends' active periods, and the timing of the link's rows."""
    ages = table.ages
    decayed = {time: np.log1p(table.sum_by_link(np.exp(-ages / time))) for time in {*_DECAY_TIMES, *_PATH_DECAY_TIMES}}
    matrices = {time: table.build_matrix(values) for time, values in decayed.items()}
    sent = {time: matrix.sum(1) for time, matrix in matrices.items()}
    received = {time: matrix.sum(0) for time, matrix in matrices.items()}
    oldest, newest = get_link_ages(table)
    node_ages = [
        _reduce(reducer, table.links.ravel(), np.repeat(link_ages, 2), table.node_count)
        for reducer, link_ages in ((np.maximum, oldest), (np.minimum, newest), (np.minimum, oldest))
    ]
    new_links = table.build_matrix(np.exp(-oldest / 0.05))
    new_link_rates = [new_links.sum(1), new_links.sum(0)]
    gaps = _compute_activity_gaps(table)
    profiles = [_build_activity_profiles(table, bin_count) for bin_count in _TIME_BIN_COUNTS]

    def compute_features(query: PairQuery) -> list[np.ndarray]:
        features = []
        for time in _DECAY_TIMES:
            own = query.get_own(decayed[time])
            reverse = query.get_reverse(decayed[time])
            activity = [own, sent[time][query.source] - own, received[time][query.target] - own]
            if table.directed:
                activity += [reverse, received[time][query.source] - reverse, sent[time][query.target] - reverse]
            features += [compress(values, 20) for values in activity]
        for node in (query.source, query.target):
            features += [np.log(values[node] + 1e-3) for values in node_ages]
            features += [node_ages[0][node], *(compress(rates[node], 10) for rates in new_link_rates)]
        features += [query.get_own(values) for values in (oldest, newest, *gaps)]
        features.append(query.get_reverse(np.log(newest + 1e-3)))
        if table.directed:
            is_mutual = (query.link_index >= 0) & (query.reverse_index >= 0)
            features.append(is_mutual * np.log(abs(query.get_own(oldest) - query.get_reverse(oldest)) + 1e-4))
        for time in _PATH_DECAY_TIMES:
            window = query.restrict(matrices[time])
            symmetric = csr_array(window + window.T)
            features.append(compress(query.read_product(normalize(symmetric, 0, 0.5), symmetric)[0], 50))
        for profile in profiles:
            features.append(compress(np.einsum("ij,ij->i", profile[query.source], profile[query.target]), 20))
        return features

    return compute_features


def get_link_ages(table: EdgeTable) -> tuple[np.ndarray, np.ndarray]:
    """Return the age of each link's oldest row, and of its newest."""
    oldest = _reduce(np.maximum, table.link_index, table.ages, len(table.links))
    return oldest, _reduce(np.minimum, table.link_index, table.ages, len(table.links))


def _reduce(reducer: np.ufunc, index: np.ndarray, ages: np.ndarray, count: int) -> np.ndarray:
    """Return the minimum or maximum age at each index."""
    result = np.full(count, 0.0 if reducer is np.maximum else 1.0)
    reducer.at(result, index, ages)
    return result


def _compute_activity_gaps(table: EdgeTable) -> list[np.ndarray]:
    """For each link, the log of the shortest time from one of its rows to a row of one end with a third node.

    The first array is for the source of a directed link, or the end of lower degree.
    """
    nodes = table.ends.ravel()
    partners = table.ends[:, ::-1].ravel()
    ages = np.repeat(table.ages, 2)
    order = np.lexsort((partners, ages, nodes))
    is_other_partner = (np.diff(nodes[order]) == 0) & (np.diff(partners[order]) != 0)
    differences = np.where(is_other_partner, np.diff(ages[order]), 1.0)
    end_gaps = np.empty(len(nodes))
    end_gaps[order] = np.minimum(np.append(differences, 1.0), np.append(1.0, differences))
    row_gaps: np.ndarray = end_gaps.reshape(-1, 2)
    if not table.directed:
        row_gaps = np.take_along_axis(row_gaps, np.argsort(table.degree[table.ends], kind="stable"), 1)
    return [np.log(_reduce(np.minimum, table.link_index, gaps, len(table.links)) + 1e-5) for gaps in row_gaps.T]


def _build_activity_profiles(table: EdgeTable, bin_count: int) -> np.ndarray:
    """Return unit vectors of each node's row counts in equal-frequency time bins, shape (node_count, bin_count)."""
    bins = np.minimum((table.ages * bin_count).astype(int), bin_count - 1)
    flat_index = (table.ends * bin_count + bins[:, None]).ravel()
    counts = np.bincount(flat_index, minlength=table.node_count * bin_count).reshape(-1, bin_count)
    return np.sqrt(counts / counts.sum(1, keepdims=True).clip(1), dtype=np.float32)
