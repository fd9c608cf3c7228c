"""Windows: the subgraphs that the denoiser processes at once, with their context in the whole network."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import (
    count_keys,
    get_degrees,
    get_edge_pairs,
    get_induced_subgraph,
    get_unique_keys,
    isin_keys,
)
from graphedit_core.subgraphs.egonets import get_k_hop_nodes, propagate_walk_mass
from graphedit_core.subgraphs.global_context import GlobalContext, compute_global_context
from graphedit_core.subgraphs.labels import NodeLabels
from graphedit_core.subgraphs.partitioning.multilevel import partition_graph

MAX_WINDOW_NODES = 8192  # a window's time is quadratic in its nodes, and its memory is linear in its edges


@dataclass(frozen=True, kw_only=True)
class WindowConfig:
    """How a large network is split into cores, each with a halo of nearby nodes."""

    core_node_count: int = 1000
    min_window_nodes: int = 1300  # the halo grows until the window has this many nodes,
    max_sparse_window_nodes: int = 3072  # and on to this many, because a sparse network's cycles are long,
    max_sparse_window_edges: int = 9000  # unless the window has this many edges
    max_separable_cut: float = 0.05  # cores are separable if a smaller fraction of their edges leave them
    min_split_size: float = 2.5e8  # nodes times edges, from which a network that fits one window is split if separable
    split_part_count: int = 4  # of such a network
    max_halo_hops: int = 8
    min_halo_mass: float = 1e-3  # excludes the nodes that a random walk reaches only through a large hub
    max_sampled_core_degree: int = 20_000  # limit on the summed degree of a core from `sample_cores`
    max_sampled_window_edges: int = 40_000  # `sample_window` drops the last nodes of a window beyond this
    min_neighborhoods_per_core: int = 4  # each gets at most this reciprocal fraction of a sampled core's budgets


WINDOW_CONFIG = WindowConfig()


@dataclass(frozen=True)
class Window:
    """An induced subgraph of a `ContextGraph`."""

    full_adjacency: csr_array  # of the whole network
    nodes: np.ndarray  # (node_count,) indices in the whole network, the core first
    adjacency: csr_array
    external_degree: np.ndarray  # (node_count,) number of edges that leave the window
    context: GlobalContext
    labels: NodeLabels | None


@dataclass(frozen=True)
class ContextGraph:
    """A whole observed network with its global context, from which windows are extracted."""

    adjacency: csr_array
    context: GlobalContext
    labels: NodeLabels | None = None
    partitions: dict[WindowConfig, list[np.ndarray]] = field(default_factory=dict)  # the cache of `partition_nodes`

    @staticmethod
    def from_adjacency(adjacency: csr_array, columns: Sequence[np.ndarray] = ()) -> ContextGraph:
        """Compute the context of `adjacency`. Each of `columns` is a (node_count, class_count) one-hot matrix."""
        labels = NodeLabels.from_columns(adjacency, columns) if columns else None
        return ContextGraph(adjacency, compute_global_context(adjacency), labels)

    @cached_property
    def degree(self) -> np.ndarray:
        return get_degrees(self.adjacency)

    @property
    def node_count(self) -> int:
        return self.adjacency.shape[0]

    @property
    def fits_one_window(self) -> bool:
        return self.node_count <= MAX_WINDOW_NODES

    def extract_window(self, nodes: np.ndarray | None = None) -> Window:
        """Return the window of `nodes`, in their order, or of the whole network."""
        if nodes is None:
            nodes = np.arange(self.node_count)
        adjacency = get_induced_subgraph(self.adjacency, nodes)
        return Window(
            full_adjacency=self.adjacency,
            nodes=nodes,
            adjacency=adjacency,
            external_degree=self.degree[nodes] - get_degrees(adjacency),
            context=self.context.select_nodes(nodes),
            labels=None if self.labels is None else self.labels.select_nodes(nodes),
        )

    def extract_whole_window(self, leading_nodes: np.ndarray) -> Window:
        """Return the window of the whole network, with `leading_nodes` first."""
        return self.extract_window(pd.unique(np.append(leading_nodes, np.arange(self.node_count))))

    def extract_window_around(
        self, core: np.ndarray, max_nodes: int, max_edges: int | None = None, *, min_mass: float = 0
    ) -> Window:
        """Return a window of all of `core`, then the nodes with the most random-walk mass from it, above `min_mass`."""
        nodes = self._grow_nodes(core, max_nodes, min_mass)
        if max_edges is not None:
            nodes = nodes[: max(len(core), _count_prefix_nodes(get_induced_subgraph(self.adjacency, nodes), max_edges))]
        return self.extract_window(nodes)

    def partition_nodes(self, *, splits_separable: bool = False) -> list[np.ndarray]:
        """Partition the nodes into cores, each of which fits in a window with the endpoints of the edges it owns.

        A network that fits one window is one core, unless it is costly and separable and `splits_separable` is set.
        That suits a search for missing edges. False edges are mostly the cut ones, which need the whole network.
        """
        config = WINDOW_CONFIG
        whole = [np.arange(self.node_count)]
        is_costly = self.node_count * (self.adjacency.nnz // 2) >= config.min_split_size
        if self.fits_one_window and not (splits_separable and is_costly):
            return whole
        if config not in self.partitions:
            split_size = math.ceil(self.node_count / config.split_part_count)
            parts = partition_graph(self.adjacency, split_size if self.fits_one_window else config.core_node_count)
            self.partitions[config] = [core for part in parts for core in self._split_core(part)]
        cores = self.partitions[config]
        if not self.fits_one_window:
            return cores
        if not self._are_separable(cores):
            return whole
        return sorted(cores, key=lambda core: -self.degree[core].sum())  # largest first, to balance the threads

    def extract_halo_window(self, core: np.ndarray, *, covers_edges: bool = True) -> Window:
        """Return a window with both endpoints of every edge that a node of `core` owns, and a halo around them.

        Without `covers_edges`, an endpoint with only one neighbor in `core` competes for the halo like any other node.
        """
        if len(core) == self.node_count:
            return self.extract_window()
        config = WINDOW_CONFIG
        halo = self._find_required_halo(core)
        if not covers_edges:
            halo = halo[count_keys(halo, np.sort(self.adjacency[core].indices)) > 1]
        required_nodes = np.append(core, halo)
        max_nodes = min(config.max_sparse_window_nodes, MAX_WINDOW_NODES)
        nodes = self._grow_nodes(required_nodes, max_nodes, config.min_halo_mass)
        sparse_node_count = _count_prefix_nodes(self.adjacency[nodes][:, nodes], config.max_sparse_window_edges)
        min_node_count = 0 if self.fits_one_window and self._are_separable([core]) else config.min_window_nodes
        return self.extract_window(nodes[: max(len(required_nodes), min_node_count, sparse_node_count)])

    def sample_window(self, rng: np.random.Generator, *, allow_whole_network: bool = True) -> Window:
        """Return a halo window around the endpoint of a random edge, without the cost of `partition_nodes`."""
        if allow_whole_network and self.fits_one_window:
            return self.extract_window()
        max_core_nodes = WINDOW_CONFIG.core_node_count
        min_core_nodes = max_core_nodes // 2
        core = np.zeros(0, int)
        for center in rng.choice(self.adjacency.indices, min_core_nodes):  # several only if components are small
            nodes = get_k_hop_nodes(self.adjacency, center[None], max_core_nodes, max_core_nodes - len(core))
            core = pd.unique(np.append(core, nodes))
            if len(core) >= min_core_nodes:
                break
        window = self.extract_halo_window(next(self._split_core(core)))
        node_count = _count_prefix_nodes(window.adjacency, WINDOW_CONFIG.max_sampled_window_edges)
        return self.extract_window(window.nodes[:node_count])

    def sample_cores(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Return about `count` disjoint cores, each the union of a few neighborhoods of uniformly random nodes."""
        unused_mask = self.degree > 0
        cores: list[np.ndarray] = []
        for _ in range(count):
            core = self._sample_core(unused_mask, rng)
            if len(core):
                cores.extend(self._split_core(core))
        return cores

    def get_owner_mask(self, source_indices: np.ndarray, target_indices: np.ndarray) -> np.ndarray:
        """Return whether each source owns its edge. The endpoint of lower degree does, which distributes hub edges."""
        source_degrees = self.degree[source_indices]
        target_degrees = self.degree[target_indices]
        wins_tie = (source_degrees == target_degrees) & (source_indices < target_indices)
        return (source_degrees < target_degrees) | wins_tie

    def _grow_nodes(self, core: np.ndarray, max_nodes: int, min_mass: float) -> np.ndarray:
        """Return `core`, then the nodes with the most random-walk mass from it, above `min_mass`."""
        nodes = core
        mass = np.ones(len(core))
        visited_mask = np.zeros(self.node_count, bool)
        for _ in range(WINDOW_CONFIG.max_halo_hops):
            remaining_count = max_nodes - len(nodes)
            if remaining_count <= 0:
                break
            visited_mask[nodes] = True
            # All nodes propagate, so a node below `min_mass` can exceed it once more of its neighbors are included.
            reached, reached_mass = propagate_walk_mass(self.adjacency, nodes, mass, visited_mask, min_mass)
            if not len(reached):
                break
            nodes = np.append(nodes, reached[:remaining_count])
            mass = np.append(mass, reached_mass[:remaining_count])
        return nodes

    def _are_separable(self, cores: list[np.ndarray]) -> bool:
        """Return whether so few edges leave the `cores` that each is nearly a union of components."""
        internal_degree = sum(isin_keys(self.adjacency[core].indices, core).sum() for core in cores)
        total_degree = sum(self.degree[core].sum() for core in cores)
        return bool(internal_degree > (1 - WINDOW_CONFIG.max_separable_cut) * total_degree)

    def _sample_core(self, unused_mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return a core of nodes in `unused_mask`, and clear their entries in it."""
        config = WINDOW_CONFIG
        max_neighborhood_nodes = config.core_node_count // config.min_neighborhoods_per_core
        max_neighborhood_degree = config.max_sampled_core_degree // config.min_neighborhoods_per_core
        node_budget = config.core_node_count
        degree_budget = config.max_sampled_core_degree
        neighborhoods = [np.zeros(0, int)]
        for center in rng.permutation(np.flatnonzero(unused_mask))[: config.core_node_count]:
            max_nodes = min(max_neighborhood_nodes, node_budget)
            nodes = get_k_hop_nodes(self.adjacency, center[None], config.core_node_count, max_nodes)
            nodes = nodes[unused_mask[nodes]]
            costs = self.degree[nodes].clip(max=max_neighborhood_nodes)  # a hub owns few of its edges
            is_within_budget = np.cumsum(costs) <= min(degree_budget, max_neighborhood_degree)
            nodes = nodes[is_within_budget]
            neighborhoods.append(nodes)
            unused_mask[nodes] = False
            node_budget -= len(nodes)
            degree_budget -= costs[is_within_budget].sum()
            if node_budget <= 0 or degree_budget < max_neighborhood_nodes:
                break
        return np.concatenate(neighborhoods)

    def _find_required_halo(self, core: np.ndarray) -> np.ndarray:
        """Return the other endpoints of the edges that the nodes of `core` own, if they are outside it."""
        core_rows = self.adjacency[core]
        neighbors = core_rows.indices[self.get_owner_mask(core.repeat(get_degrees(core_rows)), core_rows.indices)]
        return get_unique_keys(neighbors[~isin_keys(neighbors, core)])

    def _split_core(self, core: np.ndarray) -> Iterator[np.ndarray]:
        """Bisect `core` until each part fits in a window with its owned neighbors."""
        if len(core) == 1 or len(core) + len(self._find_required_halo(core)) <= MAX_WINDOW_NODES:
            yield core
            return
        for half in np.array_split(core, 2):
            yield from self._split_core(half)


def _count_prefix_nodes(adjacency: csr_array, max_edges: int) -> int:
    """Return the largest number of leading nodes that have fewer than `max_edges` edges among them."""
    prefix_edge_counts = np.bincount(get_edge_pairs(adjacency)[:, 1], minlength=adjacency.shape[0]).cumsum()
    return int(np.searchsorted(prefix_edge_counts, max_edges))
