"""The partitioner's entry point. It follows the multilevel scheme of METIS, which has no wheel for Windows."""

import math

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.subgraphs.partitioning.coarsening import cluster_nodes
from graphedit_core.subgraphs.partitioning.graph import PARTITION_CONFIG, WeightedGraph
from graphedit_core.subgraphs.partitioning.growing import grow_parts
from graphedit_core.subgraphs.partitioning.refinement import refine_parts


def partition_graph(adjacency: csr_array, part_size: int) -> list[np.ndarray]:
    """Return nonempty parts of about `part_size` nodes, with a small edge cut. The result is deterministic.

    Args:
        adjacency: A symmetric matrix without self-loops.
        part_size: The limit on the mean size. No part exceeds the mean by more than `PartitionConfig.max_imbalance`.
    """
    node_count = adjacency.shape[0]
    part_count = math.ceil(node_count / part_size)
    part_ids = np.zeros(node_count, int)
    if part_count > 1:
        graph = WeightedGraph(adjacency.astype(np.float32, copy=False), np.ones(node_count))
        part_ids = _partition_level(graph, part_count, np.random.default_rng(0))
    parts = np.split(np.argsort(part_ids, kind="stable"), np.bincount(part_ids).cumsum()[:-1])
    return [nodes for nodes in parts if len(nodes)]


def _partition_level(graph: WeightedGraph, part_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return part ids: those of a coarser graph, or of graph growing if `graph` no longer shrinks, after refinement."""
    config = PARTITION_CONFIG
    mean_part_weight = graph.node_weights.sum() / part_count
    max_cluster_weight = min(
        mean_part_weight / config.clusters_per_part, config.cluster_growth_factor * graph.node_weights.mean()
    )
    cluster_ids = cluster_nodes(graph, max_cluster_weight, rng)
    if (cluster_ids.max() + 1) * config.min_shrink_factor <= graph.node_count:
        part_ids = _partition_level(graph.contract_clusters(cluster_ids), part_count, rng)[cluster_ids]
    else:
        part_ids = grow_parts(graph, part_count)
    max_part_weight = max(math.ceil(mean_part_weight), int(config.max_imbalance * mean_part_weight))
    return refine_parts(graph, part_ids, part_count, max_part_weight, rng)
