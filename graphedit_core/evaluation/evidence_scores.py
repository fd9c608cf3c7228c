"""Link scores that read direction, weights and times. Each is a product of three sparse matrices."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array, hstack, vstack

from graphedit_core.evaluation.walk_scores import (
    build_common_neighbor_matrix,
    build_resource_allocation_matrix,
    multiply_in_blocks,
)
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns

RECENCY_HALF_LIFE = 0.05  # as a fraction of the rows: a row's weight halves when this many rows follow it
MAX_ACTIVE_NODE_COUNT = 2000  # "Recent activity" scores all pairs of this many nodes


@dataclass(frozen=True)
class ProductScore:
    """The score of the link (u, v) is the entry [u, v] of `left @ middle @ right`."""

    left: csr_array
    middle: csr_array
    right: csr_array

    def iterate_blocks(self, *, directed: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield (links, scores) for the links with a nonzero score."""
        for rows, block in multiply_in_blocks(self.left, self.middle, self.right):
            entries = block.tocoo()
            sources = entries.row + rows.start
            is_link = sources != entries.col if directed else sources < entries.col
            yield np.column_stack([sources[is_link], entries.col[is_link]]), entries.data[is_link]

    def score_links(self, table: EdgeTable) -> np.ndarray:
        """Return the score of each of `table.links`."""
        link_mask = table.build_matrix()
        products = multiply_in_blocks(self.left, self.middle, self.right)
        blocks = [block.multiply(link_mask[rows]) for rows, block in products]
        sources, targets = table.links.T
        return vstack(blocks, format="csr").sorted_indices()[sources, targets]


def build_evidence_scores(network: Network, *, adds_edges: bool) -> dict[str, ProductScore]:
    """Return the scores by name for the evidence that `network` has, in the orientation of its evidence table."""
    table = get_evidence(network).table
    scores = {}
    if table.directed:
        arcs = table.build_matrix()
        scores["Directed paths"] = ProductScore(arcs, build_resource_allocation_matrix(table.adjacency), arcs)
        scores["Reciprocity"] = _build_reciprocity_score(table)
    if network.roles.weight is not None or len(table.ends) > len(table.links):
        undirected, row_weights = _extract_weighted_rows(network)
        scores["Weighted resource allocation"] = _build_allocation_score(undirected, row_weights)
        if not adds_edges:
            identity = eye_array(table.node_count, format="csr")
            weights = undirected.build_matrix(undirected.sum_by_link(row_weights))
            scores["Edge weight"] = ProductScore(identity, identity, weights)
    if table.times is not None:
        recency = 0.5 ** (table.ages / RECENCY_HALF_LIFE)
        scores["Recent resource allocation"] = _build_allocation_score(table, recency)
        if adds_edges:
            scores["Recent activity"] = _build_activity_score(table, recency)
    return scores


def _extract_weighted_rows(network: Network) -> tuple[EdgeTable, np.ndarray]:
    """Return an undirected table, and each row's absolute weight in units of the median. A blank weight is 1.

    The evidence table omits weights that fail its relevance test, on which a baseline must not depend.
    """
    rows = np.flatnonzero(network.edge_index[:, 0] != network.edge_index[:, 1])
    table = EdgeTable(node_count=len(network.ids), directed=False, ends=network.edge_index[rows])
    weights = get_encoded_columns(network).weights
    magnitudes = np.ones(len(rows)) if weights is None else abs(weights[rows])
    positive_magnitudes = magnitudes[magnitudes > 0]
    unit = np.median(positive_magnitudes) if len(positive_magnitudes) else 1
    return table, np.nan_to_num(magnitudes / unit, nan=1)


def _build_reciprocity_score(table: EdgeTable) -> ProductScore:
    """Rank the arcs whose reverse exists first, and break ties by resource allocation, which is below `node_count`."""
    identity = eye_array(table.node_count, format="csr")
    allocation = table.adjacency @ build_resource_allocation_matrix(table.adjacency)
    return ProductScore(
        hstack([float(table.node_count) * identity, allocation], format="csr"),
        eye_array(2 * table.node_count, format="csr"),
        vstack([table.build_matrix().T, table.adjacency], format="csr"),
    )


def _build_allocation_score(table: EdgeTable, row_weights: np.ndarray) -> ProductScore:
    """Sum W[u, w] W[w, v] / strength(w) over common neighbors w, where W is log(1 + a pair's summed weight)."""
    undirected = replace(table, directed=False)
    weights = undirected.build_matrix(np.log1p(undirected.sum_by_link(row_weights)))
    strengths = weights.sum(axis=1)
    inverse_strengths = diags_array(1 / np.where(strengths > 0, strengths, 1))
    return ProductScore(weights, build_common_neighbor_matrix(table.adjacency) @ inverse_strengths, weights)


def _build_activity_score(table: EdgeTable, recency: np.ndarray) -> ProductScore:
    """Multiply the source's recent outgoing rows by the target's recent incoming rows."""
    matrix = table.build_matrix(np.log1p(table.sum_by_link(recency)))
    source_activity = _keep_most_active(matrix.sum(axis=1))
    target_activity = _keep_most_active(matrix.sum(axis=0))
    return ProductScore(
        csr_array(source_activity[:, None]), eye_array(1, format="csr"), csr_array(target_activity[None])
    )


def _keep_most_active(activity: np.ndarray) -> np.ndarray:
    kept = activity.astype(float)
    kept[np.argsort(-activity, kind="stable")[MAX_ACTIVE_NODE_COUNT:]] = 0
    return kept
