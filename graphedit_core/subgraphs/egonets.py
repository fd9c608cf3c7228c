"""k-hop egonets with a size limit, grown in order of random-walk mass."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.runtime.sorting import argsort_stable


def egonet(network: NetworkLike, center: Hashable, *, hops: int = 2, max_nodes: int | None = 200) -> list[Hashable]:
    """Return the k-hop neighborhood of a node, ignoring edge direction. It is always connected.

    Args:
        network: A `Network`, a networkx graph, a PyG `Data` or an edge DataFrame.
        center: The id of the ego.
        hops: The maximum distance from `center`, at least 1.
        max_nodes: The maximum number of nodes, at least 2, or None for no limit. In a truncated ring, the nodes that a
            random walk from `center` most probably reaches are kept.

    Returns:
        Node ids by increasing distance, starting with `center`.

    Raises:
        InputError: If `center` is not in the network, or `hops` or `max_nodes` is out of range.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.egonet(nx.path_graph("abcde"), "b", hops=2)
        ['b', 'a', 'c', 'd']
    """
    if hops < 1:
        raise InputError(f"hops must be at least 1, not {hops}.")
    if max_nodes is not None and max_nodes < 2:
        raise InputError(f"max_nodes must be at least 2, not {max_nodes}.")
    network = coerce_network(network).sort_by_id()  # ties must not depend on row order
    node_indices = get_k_hop_nodes(network.adjacency, network.get_node_indices([center]), hops, max_nodes)
    return network.ids[node_indices].tolist()


def get_k_hop_nodes(adjacency: csr_array, seeds: np.ndarray, hops: int, max_nodes: int | None = None) -> np.ndarray:
    """Return `seeds`, then each ring of nodes at the next distance, by decreasing random-walk mass within a ring."""
    visited_mask = np.zeros(adjacency.shape[0], bool)
    visited_mask[seeds] = True
    rings = [seeds]
    mass = np.ones(len(seeds))
    visited_count = len(seeds)
    for _ in range(hops):
        if max_nodes is not None and visited_count >= max_nodes:
            break
        ring, mass = propagate_walk_mass(adjacency, rings[-1], mass, visited_mask)
        if not len(ring):
            break
        mass = mass / mass.max()  # prevents underflow over many hops
        visited_mask[ring] = True
        visited_count += len(ring)
        rings.append(ring)
    return np.concatenate(rings)[:max_nodes]


def propagate_walk_mass(
    adjacency: csr_array, sources: np.ndarray, mass: np.ndarray, visited_mask: np.ndarray, min_mass: float = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Take one random-walk step: m'(v) = sum of m(u) / degree(u) over the neighbors u of v in `sources`.

    Returns:
        The unvisited nodes with m' > `min_mass`, by decreasing m' and then by index, and their m'.
    """
    source_rows = adjacency[sources]
    degrees = get_degrees(source_rows)
    # Numbering only the neighbors keeps the cost independent of the size of the network.
    neighbor_index, neighbors = pd.factorize(source_rows.indices)
    next_mass = np.bincount(neighbor_index, np.repeat(mass / degrees.clip(1), degrees))
    reached = np.flatnonzero((next_mass > min_mass) & ~visited_mask[neighbors])
    reached = reached[np.argsort(neighbors[reached])]
    reached = reached[argsort_stable(-next_mass[reached])]
    return neighbors[reached].astype(np.int64), next_mass[reached]
