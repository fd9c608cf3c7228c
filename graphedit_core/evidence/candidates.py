"""Candidate pairs that walks on the skeleton can miss: near points, similar text and recently active nodes."""

import numpy as np
import torch

from graphedit_core.evidence.features.node_features import find_nearest_points
from graphedit_core.evidence.tables import EdgeTable

_NEAREST_POINT_COUNT = 10
_SIMILAR_VECTOR_COUNT = 6
_ACTIVE_NODE_COUNT = 200
_CHUNK_SIZE = 512


def propose_pairs(
    table: EdgeTable,
    nodes: np.ndarray,
    core_count: int,
    *,
    similar_count: int = _SIMILAR_VECTOR_COUNT,
    by_recency: bool = False,
) -> np.ndarray:
    """Return pairs of different nodes, as indices into `nodes`, with an end among the first `core_count`.

    Pairs can repeat, and can be linked.
    """
    proposals = [np.zeros((0, 2), int)]
    for points in table.columns.coordinates.values():
        proposals.append(_list_pairs(find_nearest_points(points[nodes])[1][:core_count, :_NEAREST_POINT_COUNT]))
    for vectors in table.columns.vectors.values():
        window = vectors[nodes]
        partners = []
        for start in range(0, core_count, _CHUNK_SIZE):
            similarity = window @ window[start : min(start + _CHUNK_SIZE, core_count)].toarray().T
            values, indices = torch.from_numpy(similarity.T).topk(min(similar_count, len(nodes)))
            partners.append(indices.masked_fill(values <= 0, -1).numpy())
        proposals.append(_list_pairs(np.vstack(partners)))
    if by_recency:
        for activity in table.recent_activities:
            active = np.argsort(-activity[nodes], kind="stable")[:_ACTIVE_NODE_COUNT]
            proposals.append(active[np.column_stack(np.triu_indices(len(active), 1))])
    pairs = np.sort(np.vstack(proposals), axis=1)
    return pairs[(pairs[:, 0] >= 0) & (pairs[:, 0] < core_count) & (pairs[:, 0] != pairs[:, 1])]


def propose_value_partners(table: EdgeTable, sources: np.ndarray, partner_count: int) -> np.ndarray:
    """Pair each source with the highest-degree nodes of each of its categories, and the nearest in each number."""
    proposals = [np.zeros((0, 2), int)]
    offsets = np.arange(partner_count)

    def add_proposals(order: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> None:
        """Each source gets the first entries of its range in `order`."""
        indices = starts[:, None] + offsets
        rows, columns = np.nonzero(indices < ends[:, None])
        proposals.append(np.column_stack([sources[rows], order[indices[rows, columns]]]))

    for codes in table.columns.categories.values():
        order = np.lexsort((-table.degree, codes))
        starts = np.searchsorted(codes[order], codes[sources], "left")
        ends = np.searchsorted(codes[order], codes[sources], "right")
        add_proposals(order, starts, np.where(codes[sources] < 0, 0, ends))
    for values in table.columns.numbers.values():
        order = np.argsort(values, kind="stable")  # NaN sorts last
        known_count = np.count_nonzero(~np.isnan(values))
        starts = (np.searchsorted(values[order], values[sources]) - partner_count // 2).clip(0)
        add_proposals(order, starts, np.where(np.isnan(values[sources]), 0, known_count))
    return np.vstack(proposals)


def _list_pairs(partners: np.ndarray) -> np.ndarray:
    """Pair each row's index with each of its entries."""
    return np.column_stack([np.repeat(np.arange(len(partners)), partners.shape[1]), partners.ravel()])
