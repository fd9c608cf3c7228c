"""Patches: overlapping subgraphs that partition a network's edges, so that each pair is generated at most once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import (
    build_simple_adjacency,
    get_degrees,
    get_edge_pairs,
    get_induced_subgraph,
    get_neighbors,
)
from graphedit_core.subgraphs.partitioning.multilevel import partition_graph


@dataclass(frozen=True, kw_only=True)
class PatchConfig:
    """The target size of a patch, which keeps its density close to that of the pretraining graphs."""

    nodes_per_mean_degree: int = 40
    min_nodes: int = 256
    max_nodes: int = 1024


PATCH_CONFIG = PatchConfig()


@dataclass(frozen=True)
class Patch:
    nodes: np.ndarray  # (node_count,) indices in the whole network
    adjacency: csr_array  # the observed edges assigned to this patch, in local indices
    earlier_membership: csr_array  # (node_count, earlier_patch_count): 1 where an earlier patch contains the node

    def get_owned_pair_mask(self) -> np.ndarray:
        """Return whether no earlier patch contains both endpoints of each pair, shape (node_count, node_count)."""
        overlapping_patches = np.flatnonzero(np.bincount(self.earlier_membership.indices) > 1)
        membership = self.earlier_membership[:, overlapping_patches]
        return (membership @ membership.T).toarray() == 0


def partition_into_patches(adjacency: csr_array) -> list[list[Patch]]:
    """Return rounds of patches. A round covers edges that earlier rounds cut, and its patches are independent."""
    rounds = list(_iterate_rounds(adjacency))
    node_sets = [nodes for subgraphs in rounds for nodes, _ in subgraphs]
    offsets = np.cumsum([0, *map(len, node_sets)])
    membership = csr_array((np.ones(offsets[-1], np.float32), np.concatenate(node_sets), offsets)).T.tocsr()
    patch_indices = count()
    return [
        [Patch(nodes, edges, membership[nodes][:, : next(patch_indices)]) for nodes, edges in subgraphs]
        for subgraphs in rounds
    ]


def _iterate_rounds(adjacency: csr_array) -> Iterator[list[tuple[np.ndarray, csr_array]]]:
    """Yield the node indices and the adjacency matrix of each patch of a round, until every edge is covered."""
    config = PATCH_CONFIG
    uncovered = adjacency
    while uncovered.nnz:
        active_nodes = np.flatnonzero(get_degrees(uncovered))
        active_adjacency = get_induced_subgraph(uncovered, active_nodes)
        target_size = config.nodes_per_mean_degree * uncovered.nnz / len(active_nodes)
        subgraphs = []
        for part in _select_parts(active_adjacency, int(np.clip(target_size, config.min_nodes, config.max_nodes))):
            part_adjacency = get_induced_subgraph(active_adjacency, part)
            linked_nodes = np.flatnonzero(get_degrees(part_adjacency))
            if len(linked_nodes):
                subgraphs.append((active_nodes[part[linked_nodes]], get_induced_subgraph(part_adjacency, linked_nodes)))
        yield subgraphs
        covered_pairs = np.vstack([nodes[get_edge_pairs(edges)] for nodes, edges in subgraphs])
        uncovered = uncovered - build_simple_adjacency(covered_pairs, uncovered.shape[0])


def _select_parts(adjacency: csr_array, part_size: int) -> list[np.ndarray]:
    """Return edge-disjoint node sets of at most about `part_size` nodes that contain many of the edges."""
    node_count = adjacency.shape[0]
    if node_count <= part_size:
        return [np.arange(node_count)]
    degrees = get_degrees(adjacency)
    edges = get_edge_pairs(adjacency)
    hubs = np.argsort(-degrees, kind="stable")[: min(np.sum(degrees > part_size), part_size // 2)]
    if degrees[hubs].sum() > len(edges) / 2 and degrees.max() > 2 * part_size:
        return _select_hub_parts(adjacency, hubs, part_size)

    parts = partition_graph(adjacency, part_size)
    part_ids = np.empty(node_count, int)
    part_ids[np.concatenate(parts)] = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    uncut_edge_count = np.sum(part_ids[edges[:, 0]] == part_ids[edges[:, 1]])
    dense_core = _select_dense_core(adjacency, part_size)
    if get_induced_subgraph(adjacency, dense_core).nnz / 2 > uncut_edge_count:
        return [dense_core]
    return parts


def _select_hub_parts(adjacency: csr_array, hubs: np.ndarray, part_size: int) -> list[np.ndarray]:
    """Put `hubs` in every part: with node-disjoint parts, a round would cover only `part_size` of a hub's edges."""
    neighbors = np.setdiff1d(adjacency[hubs].indices, hubs)
    part_count = math.ceil(len(neighbors) / (part_size - len(hubs)))
    parts = [np.append(hubs, part) for part in np.array_split(neighbors, part_count)]
    has_hub_edges = get_induced_subgraph(adjacency, hubs).nnz > 0  # every part would contain them
    return parts[:1] if has_hub_edges else parts


def _select_dense_core(adjacency: csr_array, node_count: int) -> np.ndarray:
    """Return the nodes with the highest sum of sqrt(degree) over their neighbors."""
    degrees = get_degrees(adjacency)
    scores = adjacency @ np.sqrt(degrees)
    largest_hub = int(degrees.argmax())
    scores[[largest_hub, get_neighbors(adjacency, largest_hub)[0]]] = np.inf  # one edge, so that the rounds terminate
    return np.argsort(-scores, kind="stable")[:node_count]
