"""Twins without privacy. `tests/privacy/` covers the default."""

from functools import partial

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats.samples import load_sample
from graphedit_core.network.adjacency import get_degrees

make_twin = partial(ge.twin, epsilon=None)
generate_network = partial(ge.generate, epsilon=None)


@pytest.fixture(scope="module")
def network():
    """Two communities, too large for one patch."""
    graph = nx.disjoint_union(*(nx.powerlaw_cluster_graph(200, 3, 0.6, seed=seed) for seed in (0, 1)))
    graph.add_edges_from((node, 200 + 7 * node % 200) for node in range(0, 200, 5))
    nx.set_node_attributes(graph, {node: node // 200 for node in graph}, "group")
    nx.set_edge_attributes(graph, 2.5, "weight")
    return ge.Network.from_networkx(nx.relabel_nodes(graph, lambda node: f"person {node}"))


@pytest.fixture(scope="module")
def twin(network):
    return make_twin(network)


def compute_degree_error(network, twin):
    real_degrees = get_degrees(network.adjacency)[network.get_node_indices(twin.originals)]
    return abs(get_degrees(twin.network.adjacency) - real_degrees).mean()


def test_guidance_matches_edges_triangles_and_degrees_with_random_weights(network):
    guided = make_twin(network, model=ge.Model.untrained())
    assert guided.subgraphs > 1
    assert ge.compare(network, guided.network).loc[["edges", "triangles"], "error"].max() < 0.1
    assert compute_degree_error(network, guided) < 0.8
    unguided = make_twin(network, model=ge.Model.untrained(), guided=False)
    assert ge.compare(network, unguided.network).loc["triangles", "error"] > 0.3
    assert compute_degree_error(network, unguided) > 2


def test_the_model_keeps_communities_that_random_weights_lose_without_copying_them():
    network = ge.Network.from_networkx(nx.planted_partition_graph(4, 60, 0.2, 0.01, seed=0))
    twin = make_twin(network)
    control = generate_network(network, model=ge.Model.untrained())
    assert ge.compare(network, twin.network).loc["modularity", "error"] < 0.12
    assert ge.compare(network, control).loc["modularity", "error"] > 0.36
    assert twin.copied < 0.3  # random edges within the communities would copy about 0.17


def test_pretrained_model_preserves_statistics_across_patches(network, twin):
    assert ge.compare(network, twin.network).loc[["edges", "triangles", "path length"], "error"].max() < 0.1
    endpoint_groups = network.nodes["group"][twin.originals].to_numpy()[twin.network.edge_index]
    assert (endpoint_groups[:, 0] != endpoint_groups[:, 1]).mean() < 0.1  # 0.03 in the real network, and 0.5 by chance
    assert compute_degree_error(network, twin) < 0.8


def test_default_twin_has_new_ids_and_no_attributes(network, twin):
    assert twin.network.ids.tolist() == [str(number) for number in range(1, 401)]
    assert twin.network.nodes.columns.empty
    assert twin.network.edges.columns.tolist() == ["source", "target"]
    assert (twin.originals == network.ids).mean() < 0.05


def test_keep_ids_relabels_the_same_twin_and_copied_is_the_edge_overlap(network, twin):
    twin_with_ids = generate_network(network, keep_ids=True)
    graph = twin_with_ids.to_networkx()
    real = network.to_networkx()
    renamed = nx.relabel_nodes(twin.network.to_networkx(), dict(zip(twin.network.ids, twin.originals, strict=True)))
    assert nx.utils.edges_equal(graph.edges, renamed.edges)
    assert twin_with_ids.ids.equals(network.ids)
    assert twin.copied == pytest.approx(nx.intersection(graph, real).size() / real.size())
    assert len(twin_with_ids.edges) == twin_with_ids.adjacency.nnz / 2


def test_twin_preserves_components_and_bipartition():
    graph = nx.disjoint_union(nx.davis_southern_women_graph(), nx.bipartite.random_graph(15, 12, 0.4, seed=0))
    graph.add_node(99, bipartite=0)
    generated = generate_network(ge.Network.from_networkx(graph), keep_ids=True).to_networkx()
    assert generated.size() == pytest.approx(graph.size(), rel=0.1)
    for source, target in generated.edges:
        assert (source < 32) == (target < 32)
        assert graph.nodes[source]["bipartite"] != graph.nodes[target]["bipartite"]
    assert generated.degree[99] == 0


def test_directed_twin_edges_point_from_source_nodes_to_sink_nodes():
    is_source = {node: node % 2 == 0 for node in range(60)}
    pairs = nx.gnp_random_graph(60, 0.2, seed=0).edges
    graph = nx.DiGraph([(u, v) if is_source[u] else (v, u) for u, v in pairs if is_source[u] != is_source[v]])
    nx.add_cycle(graph, [60, 61, 62])  # so that the network is not two-mode, which fixes the direction by side
    generated = generate_network(ge.Network.from_networkx(graph), keep_ids=True).to_networkx().subgraph(is_source)
    crossing_arcs = [(u, v) for u, v in generated.edges if is_source[u] != is_source[v]]
    assert len(crossing_arcs) > 50
    assert all(is_source[u] for u, _ in crossing_arcs)


def test_a_directed_twin_is_given_the_reciprocity_of_the_network():
    graph = nx.DiGraph(list(nx.karate_club_graph().edges))
    graph.add_edges_from([(v, u) for u, v in graph.edges][::2])
    generated = generate_network(ge.Network.from_networkx(graph)).to_networkx()
    assert generated.is_directed()
    assert nx.reciprocity(generated) == pytest.approx(nx.reciprocity(graph), abs=0.02)


@pytest.mark.parametrize("graph", [nx.path_graph(2), nx.complete_graph(6), nx.star_graph(7)], ids=str)
def test_a_network_with_one_possible_twin_is_reported_as_copied(graph):
    assert make_twin(ge.Network.from_networkx(graph)).copied == 1


def test_different_seeds_give_different_edges():
    network = ge.Network.from_networkx(nx.karate_club_graph())
    first = generate_network(network, keep_ids=True, seed=1).edges
    second = generate_network(network, keep_ids=True, seed=2).edges
    assert not first.equals(second)


def test_fitting_lowers_the_loss_and_is_repeatable():
    network = ge.Network.from_networkx(nx.karate_club_graph())
    losses = []
    options = {"steps": 30, "model": ge.Model.untrained()}
    model = ge.fit(network, "generate", **options, progress=lambda update: losses.append(update.loss))
    losses = pd.Series(losses, dtype=float).dropna()
    assert losses[-10:].mean() < losses[:10].mean()
    repeated = ge.fit(network, "generate", **options)
    assert generate_network(network, model=model).edges.equals(generate_network(network, model=repeated).edges)


@pytest.mark.parametrize(
    ("options", "message"), [({"detail": 1}, "detail"), ({"keep_columns": ["age"]}, "'age'"), ({"seed": -1}, "seed")]
)
def test_invalid_options_raise_input_error(network, options, message):
    with pytest.raises(ge.InputError, match=message):
        generate_network(network, **options)


def test_network_without_edges_raises_input_error():
    with pytest.raises(ge.InputError, match="no edges"):
        generate_network(ge.Network.from_networkx(nx.empty_graph(3)))


def test_twin_preserves_the_path_length_of_a_modular_network():
    network = load_sample("social")
    assert ge.compare(network, generate_network(network)).loc["path length"].iloc[-1] < 0.15


@pytest.mark.parametrize("class_count", [3, 20])
def test_a_kept_category_column_keeps_its_mixing(class_count):
    graph = nx.planted_partition_graph(class_count, 120 // class_count, 0.02 * class_count, 0.03, seed=0)
    network = ge.Network.from_networkx(graph)
    twin = generate_network(network, keep_ids=True, keep_columns=["block"], detail=2)
    assert twin.nodes.equals(network.nodes)
    assert ge.compare(network, twin).loc["same block", "error"] < 0.05


def test_disclosure_reports_the_hubs_that_degree_rank_identifies(twin):
    assert twin.epsilon is None
    assert twin.disclosure.edge_overlap == twin.copied
    assert twin.disclosure.identified_hub_count >= 5
