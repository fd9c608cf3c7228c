from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import graphedit_core as ge
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.subgraphs import windows
from graphedit_core.subgraphs.global_context import compute_global_context
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.windows import ContextGraph


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 3), st.integers(2, 40))
def test_egonet_is_connected_starts_at_the_center_and_fills_max_nodes(seed, hops, max_nodes):
    graph = nx.gnm_random_graph(50, 90, seed)
    region = ge.egonet(ge.Network.from_networkx(graph), 7, hops=hops, max_nodes=max_nodes)
    distances = nx.single_source_shortest_path_length(graph, 7, hops)
    assert region[0] == 7
    assert set(region) <= set(distances)
    assert len(set(region)) == min(max_nodes, len(distances))
    assert nx.is_connected(graph.subgraph(region))


def test_unknown_center_error_suggests_the_text_id(planted_partition_network):
    with pytest.raises(ge.InputError, match="Ids read from files are text: use '7'"):
        ge.egonet(planted_partition_network, 7)


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.integers(0, 1000))
def test_component_ids_differ_exactly_across_bridges(seed):
    graph = nx.gnm_random_graph(40, 42, seed)
    component_ids = compute_global_context(nx.to_scipy_sparse_array(graph, dtype=np.float32)).component_ids
    bridges = {frozenset(edge) for edge in graph.edges if component_ids[edge[0], 1] != component_ids[edge[1], 1]}
    assert bridges == set(map(frozenset, nx.bridges(graph)))


SMALL_WINDOWS = {"max_nodes": 150, "min_nodes": 100, "core_nodes": 40}


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(400), nx.path_graph(400), nx.caveman_graph(100, 4), nx.barabasi_albert_graph(400, 5, seed=0)],
    ids=["hub", "chain", "components", "expander"],
)
def test_windows_score_every_edge_once(set_window_sizes, graph):
    set_window_sizes(**SMALL_WINDOWS)
    suggestions = ge.denoise(ge.Network.from_networkx(graph), samples=0).suggestions
    assert sorted(map(sorted, zip(suggestions["source"], suggestions["target"], strict=True))) == sorted(
        map(sorted, graph.edges)
    )


def test_windowed_scores_correlate_with_whole_network_scores(planted_partition_network, set_window_sizes):
    def compute_probabilities():
        return ge.expand(planted_partition_network, samples=0).suggestions.set_index(["source", "target"])[
            "probability"
        ]

    expected = compute_probabilities().head(1500)
    set_window_sizes(**SMALL_WINDOWS)
    assert expected.corr(compute_probabilities().reindex(expected.index).fillna(0)) > 0.9


def test_a_sampled_window_of_a_dense_core_has_a_bounded_edge_count():
    core_pairs = np.column_stack(np.triu_indices(500, 1))
    isolated_count = 9000
    graph = ContextGraph.from_adjacency(build_simple_adjacency(core_pairs, 500 + isolated_count))
    window = graph.sample_window(np.random.default_rng(0))
    assert 30_000 < window.adjacency.nnz // 2 <= 40_000
    assert (window.adjacency.sum(1) + window.external_degree == 499).all()


@pytest.mark.parametrize(("cross_probability", "expected_core_count"), [(0.001, 4), (0.05, 1)])
def test_a_costly_network_that_fits_one_window_is_split_only_if_separable(
    monkeypatch, cross_probability, expected_core_count
):
    config = replace(windows.WINDOW_CONFIG, min_split_size=1e5, max_sparse_window_edges=100)
    monkeypatch.setattr(windows, "WINDOW_CONFIG", config)
    network = ge.Network.from_networkx(nx.planted_partition_graph(4, 50, 0.4, cross_probability, seed=0))
    graph = get_context_graph(network)
    cores = graph.partition_nodes(splits_separable=True)
    assert len(cores) == expected_core_count
    assert sorted(np.concatenate(cores)) == list(range(200))
    assert sum(len(graph.extract_halo_window(core).nodes) for core in cores) < 250
    assert len(graph.partition_nodes()) == 1


def test_a_network_is_partitioned_once(planted_partition_network, set_window_sizes):
    set_window_sizes(**SMALL_WINDOWS)
    cores = get_context_graph(planted_partition_network).partition_nodes()
    assert len(cores) > 1
    assert get_context_graph(planted_partition_network).partition_nodes() is cores
