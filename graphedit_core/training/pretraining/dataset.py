"""The clean graphs of pretraining: generator outputs, combined and post-processed as real data sets are."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphedit_core.datasets.distributions import sample_key, sample_log_uniform
from graphedit_core.diffusion.process.corruption import sample_inserted_edges
from graphedit_core.network.adjacency import build_simple_adjacency, encode_pairs, get_degrees
from graphedit_core.training.pretraining.config import DatasetConfig, GraphGenerator

_MIN_GENERATOR_NODE_COUNT = 20


@dataclass(frozen=True)
class GeneratedGraph:
    """A simple graph whose `edges`, shape (edge_count, 2), keep the order and the direction that the generator gave."""

    edges: np.ndarray
    adjacency: csr_array

    @staticmethod
    def from_rows(rows: np.ndarray, node_count: int) -> GeneratedGraph:
        """Drop self-loops, and all but the first row of each pair."""
        edges = rows[(rows[:, 0] != rows[:, 1]) & ~pd.Index(encode_pairs(rows, node_count)).duplicated()]
        return GeneratedGraph(edges, build_simple_adjacency(edges, node_count))

    def select_nodes(self, node_mask: np.ndarray) -> GeneratedGraph:
        new_index = node_mask.cumsum() - 1
        return GeneratedGraph.from_rows(new_index[self.edges[node_mask[self.edges].all(1)]], int(node_mask.sum()))


class GraphDataset:
    """`graph_count` graphs in ascending order of requested node count, each generated on first access and cached."""

    def __init__(self, graph_count: int, seed: int, config: DatasetConfig) -> None:
        self.graph_count = graph_count
        self.seed = seed
        self.config = config
        self._cache: dict[int, GeneratedGraph] = {}

    def __len__(self) -> int:
        return self.graph_count

    def __getitem__(self, index: int) -> GeneratedGraph:
        if not 0 <= index < self.graph_count:
            raise IndexError(f"index {index} is outside a data set of {self.graph_count} graphs")
        if index not in self._cache:
            quantiles = self.config.node_count_quantiles
            log_node_count = np.interp(index / self.graph_count, list(quantiles), np.log(list(quantiles.values())))
            rng = np.random.default_rng([0, self.seed, index])
            self._cache[index] = generate_graph(rng, round(np.exp(log_node_count)), self.config)
        return self._cache[index]


def generate_graph(rng: Generator, node_count: int, config: DatasetConfig) -> GeneratedGraph:
    """Return a graph of roughly `node_count` nodes, within the limits of `config`."""
    while True:
        edges = _generate_edges(rng, node_count, config)
        if len(edges) < config.min_node_count:
            continue
        graph = _postprocess_graph(rng, edges, config)
        linked_node_count = np.count_nonzero(get_degrees(graph.adjacency))
        if linked_node_count < config.min_node_count:
            continue
        if config.min_mean_degree * linked_node_count < graph.adjacency.nnz <= 2 * config.max_edge_count:
            return graph


def _generate_edges(rng: Generator, node_count: int, config: DatasetConfig) -> np.ndarray:
    generator = sample_key(rng, config.generator_weights)
    if rng.random() < config.region_probability:
        edges = _generate_regions(rng, generator, node_count)
    else:
        edges = generator(rng, node_count)
    if rng.random() < config.overlay_probability:
        overlay_generator = sample_key(rng, config.generator_weights)
        overlay_node_count = max(_MIN_GENERATOR_NODE_COUNT, int(node_count * rng.uniform(0.1, 0.5)))
        edges = np.vstack([edges, overlay_generator(rng, overlay_node_count)])
    return edges


def _generate_regions(rng: Generator, generator: GraphGenerator, node_count: int) -> np.ndarray:
    """Join two to four outputs of `generator` by a few edges between degree-weighted endpoints."""
    region_shares = rng.dirichlet(np.full(rng.integers(2, 5), 3.0))
    edges = np.zeros((0, 2), int)
    for share in region_shares:
        region_edges = generator(rng, max(_MIN_GENERATOR_NODE_COUNT, int(node_count * share)))
        if len(edges) and len(region_edges):
            region_edges = region_edges + edges.max() + 1
            link_count = 1 + int(len(region_edges) * sample_log_uniform(rng, 0.003, 0.05))
            links = [rng.choice(part.ravel(), link_count) for part in (edges, region_edges)]
            region_edges = np.vstack([region_edges, np.column_stack(links)])
        edges = np.vstack([edges, region_edges])
    return edges


def _postprocess_graph(rng: Generator, edges: np.ndarray, config: DatasetConfig) -> GeneratedGraph:
    node_count = int(edges.max()) + 1
    random_edge_count = int(len(edges) * sample_key(rng, config.random_edge_rates))
    edges = np.vstack([edges, rng.integers(node_count, size=(random_edge_count, 2))])
    graph = GeneratedGraph.from_rows(edges, node_count)
    if rng.random() < config.closure_probability:
        closure_rate = sample_log_uniform(rng, 0.02, 0.3)
        closing_edges = sample_inserted_edges(graph.adjacency, closure_rate, rng, two_hop_fraction=1)
        graph = GeneratedGraph.from_rows(np.vstack([edges, closing_edges]), node_count)
    if rng.random() < config.subsample_probability:
        graph = graph.select_nodes(rng.permutation(node_count) < node_count * rng.uniform(0.5, 0.95))
    if rng.random() < config.core_probability:
        degree = get_degrees(graph.adjacency)
        graph = graph.select_nodes(degree >= min(rng.integers(2, 6), np.median(degree)))
    components = connected_components(graph.adjacency, directed=False)[1]
    component_sizes = np.bincount(components)[components]
    min_sizes = {"largest": component_sizes.max(), "linked": 2, "all": 1}
    return graph.select_nodes(component_sizes >= min_sizes[sample_key(rng, config.component_weights)])
