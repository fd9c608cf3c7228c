"""SGDM's SAMPLE and SUBSAMPLE: connected subgraphs of bounded size that together cover every node."""

from collections import deque
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph, get_neighbors
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.subgraphs.partitioning.multilevel import partition_graph

BURN_PROBABILITY = 0.7  # the forward burning probability that Leskovec and Faloutsos (2006) recommend
_WALK_STEPS_PER_NODE = 2


def _sample_random_walk(adjacency: csr_array, center: int, max_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Return the distinct nodes of one random walk from `center`, in order of first visit."""
    path = [center]
    for uniform_sample in rng.random(_WALK_STEPS_PER_NODE * max_nodes):
        neighbors = get_neighbors(adjacency, path[-1])
        if len(neighbors):
            path.append(int(neighbors[int(uniform_sample * len(neighbors))]))
    return np.array(list(dict.fromkeys(path)))


def _sample_forest_fire(adjacency: csr_array, center: int, max_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Search breadth first from `center`. Each node adds a geometric number, at least 1, of unvisited neighbors."""
    visited = [center]
    queue = deque([center])
    while queue and len(visited) < max_nodes:
        unvisited = np.setdiff1d(get_neighbors(adjacency, queue.popleft()), visited, assume_unique=True)
        selected = rng.permutation(unvisited)[: rng.geometric(1 - BURN_PROBABILITY)].tolist()
        visited.extend(selected)
        queue.extend(selected)
    return np.array(visited)


_RANDOM_SAMPLERS = {"random_walk": _sample_random_walk, "forest_fire": _sample_forest_fire}
SAMPLERS = ("egonet", *_RANDOM_SAMPLERS, "metis")
SUBSAMPLERS = ("uniform", "degree")


def sample_subgraphs(
    adjacency: csr_array,
    rng: np.random.Generator,
    *,
    sampler: str = "egonet",
    subsample: str = "uniform",
    max_nodes: int = 50,
    hops: int = 2,
    skip_covered_nodes: bool = False,
) -> Iterator[np.ndarray]:
    """Yield the node indices of subgraphs in random order: one around each node, or enough to cover each part.

    With `skip_covered_nodes`, no subgraph starts from a node that an earlier one contains.
    """
    node_count = adjacency.shape[0]
    node_weights = get_degrees(adjacency).clip(1) if subsample == "degree" else np.ones(node_count)
    if sampler == "metis":
        yield from _sample_metis_subgraphs(adjacency, max_nodes, node_weights, skip_covered_nodes, rng)
        return
    covered_mask = np.zeros(node_count, bool)
    for center in rng.permutation(node_count):
        if skip_covered_nodes and covered_mask[center]:
            continue
        if sampler == "egonet":
            nodes = get_k_hop_nodes(adjacency, center[None], hops)
        else:
            nodes = _RANDOM_SAMPLERS[sampler](adjacency, int(center), max_nodes, rng)
        if len(nodes) > max_nodes:
            nodes = subsample_nodes(adjacency, nodes, max_nodes, node_weights, rng)
        covered_mask[nodes] = True
        yield nodes


def _sample_metis_subgraphs(
    adjacency: csr_array, max_nodes: int, node_weights: np.ndarray, skip_covered_nodes: bool, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    covered_mask = np.zeros(adjacency.shape[0], bool)
    parts = partition_graph(adjacency, max(max_nodes // 2, 2))  # the other half of `max_nodes` is for the halo
    for part_index in rng.permutation(len(parts)):
        part = parts[part_index]
        part_with_halo = get_k_hop_nodes(adjacency, part, 1)
        for start_index in rng.permutation(len(part)):
            if covered_mask[part[start_index]]:
                continue
            nodes = subsample_nodes(adjacency, np.roll(part_with_halo, -start_index), max_nodes, node_weights, rng)
            covered_mask[nodes if skip_covered_nodes else np.intersect1d(nodes, part)] = True
            yield nodes


def subsample_nodes(
    adjacency: csr_array, nodes: np.ndarray, max_nodes: int, node_weights: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Return up to `max_nodes` of `nodes` that are connected to `nodes[0]`.

    Each node draws a priority from Exponential(rate=weight). The frontier node of lowest priority is selected next.
    """
    subgraph = get_induced_subgraph(adjacency, nodes)
    priorities = rng.exponential(size=len(nodes)) / node_weights[nodes]
    frontier_priorities = np.full(len(nodes), np.inf)
    frontier_priorities[0] = 0
    selected: list[int] = []
    while len(selected) < max_nodes:
        node = int(frontier_priorities.argmin())
        if np.isinf(frontier_priorities[node]):
            break
        selected.append(node)
        priorities[node] = np.inf
        frontier_priorities[node] = np.inf
        neighbors = get_neighbors(subgraph, node)
        frontier_priorities[neighbors] = priorities[neighbors]
    return nodes[selected]
