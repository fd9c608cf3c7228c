import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphedit_core.network.adjacency import build_simple_adjacency, get_edge_pairs
from graphedit_core.subgraphs.partitioning.graph import PARTITION_CONFIG
from graphedit_core.subgraphs.partitioning.multilevel import partition_graph


def build_shuffled_adjacency(graph):
    pairs = np.array(nx.convert_node_labels_to_integers(graph).edges, int).reshape(-1, 2)
    return build_simple_adjacency(np.random.default_rng(0).permutation(len(graph))[pairs], len(graph))


def count_cut_edges(adjacency, parts):
    return len(get_edge_pairs(adjacency)) - sum(adjacency[part][:, part].nnz // 2 for part in parts)


def assert_balanced_partition(parts, node_count, part_size):
    part_count = math.ceil(node_count / part_size)
    mean_size = node_count / part_count
    assert sorted(np.concatenate(parts)) == list(range(node_count))
    assert len(parts) <= part_count
    assert max(map(len, parts)) <= max(math.ceil(mean_size), PARTITION_CONFIG.max_imbalance * mean_size)


@pytest.mark.parametrize(
    ("graph", "max_cut"),
    [
        pytest.param(nx.path_graph(4000), 25, id="chain"),  # the optimum is 19
        pytest.param(nx.grid_2d_graph(60, 60), 560, id="mesh"),  # a tiling with rectangles cuts 420
        pytest.param(nx.connected_caveman_graph(80, 20), 16, id="ring of cliques"),  # the optimum is 8
        pytest.param(nx.star_graph(3999), 3800, id="hub"),
        pytest.param(nx.disjoint_union_all([nx.cycle_graph(5)] * 400), 0, id="components"),
        pytest.param(nx.empty_graph(2000), 0, id="isolated nodes"),
    ],
)
def test_cut_is_near_the_optimum(graph, max_cut):
    adjacency = build_shuffled_adjacency(graph)
    parts = partition_graph(adjacency, 200)
    assert_balanced_partition(parts, len(graph), 200)
    assert count_cut_edges(adjacency, parts) <= max_cut


def test_planted_communities_are_recovered():
    graph = nx.planted_partition_graph(8, 150, 0.08, 0.002, seed=0)
    adjacency = build_shuffled_adjacency(graph)
    planted_cut = sum(source // 150 != target // 150 for source, target in graph.edges)
    assert count_cut_edges(adjacency, partition_graph(adjacency, 150)) <= planted_cut


def test_partition_is_deterministic_and_leaves_the_input_unchanged():
    adjacency = build_shuffled_adjacency(nx.barabasi_albert_graph(1000, 3, seed=0))
    original = adjacency.copy()
    first, second = ([part.tolist() for part in partition_graph(adjacency, 100)] for _ in range(2))
    assert first == second
    assert (adjacency != original).nnz == 0


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(1, 400), st.integers(0, 800), st.integers(1, 120), st.floats(1, 4))
def test_any_graph_gets_a_balanced_partition(node_count, edge_count, part_size, degree_skew):
    pairs = (node_count * np.random.default_rng(edge_count).random((edge_count, 2)) ** degree_skew).astype(int)
    parts = partition_graph(build_simple_adjacency(pairs, node_count), part_size)
    assert_balanced_partition(parts, node_count, part_size)
