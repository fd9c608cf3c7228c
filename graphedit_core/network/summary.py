"""Summary counts of a network."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import encode_pairs, get_degrees
from graphedit_core.network.arcs import get_arc_keys
from graphedit_core.network.base import BaseNetwork
from graphedit_core.network.cache import CacheKey


@dataclass(frozen=True)
class NetworkSummary:
    nodes: int
    edges: int
    directed: bool
    parallel_edges: int  # edges that duplicate an earlier one
    self_loops: int
    isolated_nodes: int  # nodes with no edge to another node
    components: int  # ignoring direction; an isolated node counts as one
    largest_component: int  # node count


_SUMMARY_KEY = CacheKey[NetworkSummary]("summary")


def summarize_network(network: BaseNetwork) -> NetworkSummary:
    return network.get_cached(_SUMMARY_KEY, lambda: _compute_summary(network))


def count_parallel_edges(network: BaseNetwork) -> int:
    """Return how many edges duplicate an earlier one. In a directed network, a reverse edge is not a duplicate."""
    encode = get_arc_keys if network.directed else encode_pairs
    keys = encode(network.edge_index, len(network.ids))
    return len(keys) - len(pd.unique(keys))


def _compute_summary(network: BaseNetwork) -> NetworkSummary:
    component_count, component_ids = connected_components(network.adjacency, directed=False)
    return NetworkSummary(
        nodes=len(network.ids),
        edges=len(network.edge_index),
        directed=network.directed,
        parallel_edges=count_parallel_edges(network),
        self_loops=int((network.edge_index[:, 0] == network.edge_index[:, 1]).sum()),
        isolated_nodes=int((get_degrees(network.adjacency) == 0).sum()),
        components=int(component_count),
        largest_component=int(np.bincount(component_ids).max(initial=0)),
    )
