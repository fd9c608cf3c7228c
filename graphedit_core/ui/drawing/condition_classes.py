"""The classes of nodes under two conditions, in versions of one network."""

from collections.abc import Sequence

import numpy as np

from graphedit_core.network.adjacency import get_degrees, get_neighbors
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.columns import get_node_column
from graphedit_core.network.conditions import Condition, ConditionLabels
from graphedit_core.network.network import Network

COMMUNITY_COLUMN = "community"  # the structural column
_CLASSES_KEY = CacheKey[np.ndarray]("condition classes", max_entries=2)


def classify_nodes(network: Network, original: Network, conditions: Sequence[Condition]) -> np.ndarray:
    """Return each node's index in `CLASS_NAMES`. `network` is `original`, or an edited version of it."""

    def compute_classes() -> np.ndarray:
        labeled_network = network
        uses_communities = any(condition.column == COMMUNITY_COLUMN for condition in conditions)
        if uses_communities and COMMUNITY_COLUMN not in network.nodes:
            nodes = network.nodes.assign(**{COMMUNITY_COLUMN: update_communities(network, original)})
            labeled_network = Network(nodes, network.edges, network.directed, edge_index=network.edge_index)
        return ConditionLabels.from_network(labeled_network, conditions).classes

    return network.get_cached(_CLASSES_KEY, compute_classes, *conditions)


def update_communities(network: Network, original: Network) -> np.ndarray:
    """Return the communities of `original`, with one Louvain move for each node whose neighbors differ in `network`.

    A new detection would renumber the communities, and move nodes that no edit concerns. A node moves to the
    community c with the highest links(c) - degree * volume(c) / total_volume, if its edits raised that score relative
    to its own community's.
    """
    communities = get_node_column(original, COMMUNITY_COLUMN).to_numpy(int)
    degrees = get_degrees(network.adjacency)
    volumes = np.bincount(communities, degrees)
    updated_communities = communities.copy()
    for node in np.flatnonzero(get_degrees(network.adjacency != original.adjacency)).tolist():
        own_community = communities[node]
        link_counts, original_counts = (
            np.bincount(communities[get_neighbors(version.adjacency, node)], minlength=len(volumes))
            for version in (network, original)
        )
        other_volumes = volumes.copy()
        other_volumes[own_community] -= degrees[node]
        scores = link_counts - degrees[node] * other_volumes / max(volumes.sum(), 1)
        gains = link_counts - original_counts
        candidates = np.flatnonzero((link_counts > 0) & (gains > gains[own_community]))
        updated_communities[node] = max([own_community, *candidates], key=scores.__getitem__)
    return updated_communities
