"""Windows for pairs or nodes that a caller chose, wherever they lie in the network."""

import numpy as np
import pandas as pd
import torch

from graphedit_core.evidence.candidates import propose_pairs, propose_value_partners
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.candidates import generate_candidates
from graphedit_core.inference.scoring import to_window_pairs
from graphedit_core.network.adjacency import get_unique_pairs
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.subgraphs.windows import MAX_WINDOW_NODES, WINDOW_CONFIG, ContextGraph, Window

_MIN_PAIRS_PER_WINDOW = 200
_MAX_PAIRS_PER_WINDOW = 1000
_SEARCH_WINDOW_NODES = 1700  # a window of this size costs about as much as one window of a whole-network search
_SOURCES_PER_WINDOW = 1000
_ISOLATED_SOURCES_PER_WINDOW = 50


def group_pairs(context_graph: ContextGraph, pairs: np.ndarray) -> list[np.ndarray]:
    """Return the distinct unordered `pairs` in groups that each fit one window."""
    pairs = get_unique_pairs(pairs, context_graph.node_count)
    if context_graph.fits_one_window or len(pairs) <= _MIN_PAIRS_PER_WINDOW:
        return [pairs]
    cores = context_graph.partition_nodes()
    rank = np.argsort(np.concatenate(cores))
    group_size = np.clip(len(pairs) / len(cores), _MIN_PAIRS_PER_WINDOW, _MAX_PAIRS_PER_WINDOW)
    return np.array_split(pairs[np.argsort(rank[pairs[:, 0]])], int(np.ceil(len(pairs) / group_size)))


def extract_pair_window(context_graph: ContextGraph, pairs: np.ndarray, group_count: int) -> tuple[Window, np.ndarray]:
    """Return a window that holds `pairs` and their common neighbors, and the pairs as window indices.

    A window's time is quadratic in its nodes. The halo is limited so that `group_count` such windows cost about as
    much as a search of the whole network.
    """
    if context_graph.fits_one_window:
        return context_graph.extract_window(), pairs
    adjacency = context_graph.adjacency
    common_neighbors = adjacency[pairs[:, 0]].multiply(adjacency[pairs[:, 1]]).nonzero()[1]
    common_neighbors = common_neighbors[np.argsort(context_graph.degree[common_neighbors], kind="stable")]
    nodes = pd.unique(np.append(pairs, common_neighbors))[:MAX_WINDOW_NODES]
    core_count = context_graph.node_count / WINDOW_CONFIG.core_node_count
    affordable_node_count = _SEARCH_WINDOW_NODES * max(1, core_count / group_count) ** 0.5
    window = _extract_window_from(context_graph, nodes, int(affordable_node_count))
    return window, to_window_pairs(window, pairs)


def group_sources(context_graph: ContextGraph, sources: np.ndarray) -> list[np.ndarray]:
    """Return `sources` in groups that each fit one window with their candidate partners."""
    if context_graph.fits_one_window or len(sources) <= _ISOLATED_SOURCES_PER_WINDOW:
        return [sources]
    is_isolated = context_graph.degree[sources] == 0
    rank = np.argsort(np.concatenate(context_graph.partition_nodes()))
    groups = []
    for nodes, size in (
        (sources[is_isolated], _ISOLATED_SOURCES_PER_WINDOW),
        (sources[~is_isolated], _SOURCES_PER_WINDOW),
    ):
        nodes = nodes[np.argsort(rank[nodes])]
        groups += [nodes[start : start + size] for start in range(0, len(nodes), size)]
    return groups


def select_partner_pairs(
    table: EdgeTable,
    context_graph: ContextGraph,
    sources: np.ndarray,
    partner_count: int,
    endpoint_masks: np.ndarray | None,
    device: torch.device,
) -> tuple[Window, np.ndarray]:
    """Return a window, and candidate pairs in it that give each source at least `partner_count` partners.

    A source without edges is paired with nodes of similar values anywhere in the network, and with its hubs.
    """
    isolated = sources[table.degree[sources] == 0]
    all_nodes = pd.unique(np.append(isolated, np.arange(table.node_count)))
    hubs = np.argsort(-table.degree, kind="stable")[:partner_count]
    global_pairs = [np.column_stack([np.repeat(isolated, len(hubs)), np.tile(hubs, len(isolated))])]
    if len(isolated):
        global_pairs.append(all_nodes[propose_pairs(table, all_nodes, len(isolated), similar_count=partner_count)])
        global_pairs.append(propose_value_partners(table, isolated, partner_count))
    required = pd.unique(np.concatenate([sources, hubs, np.vstack(global_pairs).ravel()]))
    window = _extract_window_from(context_graph, required)

    window_masks = None if endpoint_masks is None else endpoint_masks[window.nodes]
    quotas = np.full(len(window.nodes), partner_count)
    parts = [
        to_window_pairs(window, np.vstack(global_pairs)),
        generate_candidates(window.adjacency, len(sources), quotas, device, window_masks),
        propose_pairs(table, window.nodes, len(sources)),
    ]
    if table.directed:
        parts.append(np.column_stack(window.adjacency[: len(sources)].nonzero()))
    pairs = np.vstack(parts)
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    if window_masks is not None:
        pairs = pairs[match_endpoints(*window_masks[pairs.T])]
    return window, get_unique_pairs(pairs, len(window.nodes))


def _extract_window_from(context_graph: ContextGraph, nodes: np.ndarray, max_nodes: int = MAX_WINDOW_NODES) -> Window:
    """Return a window that starts with `nodes`: the whole network if it fits."""
    if context_graph.fits_one_window:
        return context_graph.extract_whole_window(nodes)
    preferred_node_count = max(2 * len(nodes), WINDOW_CONFIG.max_sparse_window_nodes)
    return context_graph.extract_window_around(nodes, min(preferred_node_count, max_nodes, MAX_WINDOW_NODES))
