"""Textbook random graphs. Their hubs link to unrelated nodes, as the sources of an attack do."""

import networkx as nx
import numpy as np
from numpy.random import Generator

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform


def generate_null_model(rng: Generator, node_count: int) -> np.ndarray:
    """Preferential attachment with optional triangles, or random matching of edge ends within and across groups."""
    if rng.random() < 0.5:
        triangle_probability = rng.choice([0, rng.random()])
        edges_per_node = int(sample_log_uniform(rng, 2, 7))
        graph = nx.powerlaw_cluster_graph(node_count, edges_per_node, triangle_probability, create_scalar_rng(rng))
        return np.array(graph.edges)
    degree = sample_log_uniform(rng, 2, 7) * (1 + rng.pareto(rng.uniform(1.3, 3), node_count))
    if rng.random() < 0.3:
        degree = rng.poisson(sample_log_uniform(rng, 3, 15), node_count).astype(float)
    ends = rng.permutation(np.repeat(np.arange(node_count), degree.clip(max=node_count / 5).astype(int)))
    groups = rng.integers(int(sample_log_uniform(rng, 1, max(2, node_count / 20))), size=node_count)
    end_groups = np.where(rng.random(len(ends)) < rng.uniform(0.05, 0.5), -1, groups[ends])
    return ends[np.argsort(end_groups, kind="stable")][: len(ends) // 2 * 2].reshape(-1, 2)
