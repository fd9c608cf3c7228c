"""The privacy noise has no seed, so each tolerance here is many standard deviations wide."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.privacy.accountant import NoisyValues, PrivacyAccountant
from graphedit_core.privacy.disclosure import measure_disclosure

NEGLIGIBLE_NOISE_EPSILON = 1000


@pytest.fixture(scope="module")
def network():
    graph = nx.powerlaw_cluster_graph(150, 4, 0.7, seed=0)
    for node, attributes in graph.nodes.items():
        attributes.update(group=node % 2, day=node % 15, view_count=node // 15, pagerank=node % 3)
    return ge.Network.from_networkx(graph)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("options", [{}, {"keep_ids": True}, {"keep_columns": ["group"]}], ids=str)
def test_the_twin_depends_on_the_edges_only_through_the_noisy_values(monkeypatch, directed, options):
    """Replay one network's noisy values for others with the same nodes. The twins must be identical."""
    recorded = {}
    add_noise = PrivacyAccountant.add_noise
    default_rng = np.random.default_rng

    def replay_noise(accountant, name, query):
        noisy = add_noise(accountant, name, query)
        return NoisyValues(recorded.setdefault(name, noisy.values), noisy.scale)

    monkeypatch.setattr(PrivacyAccountant, "add_noise", replay_noise)
    monkeypatch.setattr(np.random, "default_rng", lambda seed=0: default_rng(seed))
    nodes = pd.DataFrame({"group": np.arange(30) // 15})
    two_mode_edges = nx.to_pandas_edgelist(nx.bipartite.random_graph(15, 15, 0.3, seed=0))
    edge_tables = [
        nx.to_pandas_edgelist(nx.gnp_random_graph(30, 0.2, seed=0, directed=True)),
        pd.concat([two_mode_edges, two_mode_edges]).assign(weight=2.5),
        two_mode_edges.iloc[:0],
    ]
    twins = [
        ge.generate(ge.Network(nodes.sample(frac=1, random_state=index), edges, directed), epsilon=5, **options)
        for index, edges in enumerate(edge_tables)
    ]
    assert len(twins[0].edges) > 30
    for twin in twins[1:]:
        pd.testing.assert_frame_equal(twin.edges, twins[0].edges)
        pd.testing.assert_frame_equal(twin.nodes, twins[0].nodes)
        assert twin.attributes == {}


def test_the_default_is_private_and_the_seed_does_not_control_the_noise(network):
    first = ge.twin(network, keep_ids=True)
    assert first.epsilon == 1
    assert first.copied < 0.3
    assert not first.network.edges.equals(ge.generate(network, keep_ids=True).edges)


def test_the_seed_does_not_determine_the_node_mapping():
    graph = nx.karate_club_graph()
    assert not ge.twin(graph).originals.equals(ge.twin(graph).originals)


def test_the_twin_has_the_released_statistics(network):
    twin = ge.twin(network, epsilon=NEGLIGIBLE_NOISE_EPSILON, keep_ids=True)
    table = ge.compare(network, twin.network)
    assert table.loc["edges", "error"] < 0.05
    assert table.loc[["triangles", "path length"], "error"].max() < 0.2
    assert table.loc["assortativity", "synthetic"] == pytest.approx(table.loc["assortativity", "real"], abs=0.1)
    assert abs(get_degrees(twin.network.adjacency) - get_degrees(network.adjacency)).mean() < 0.5


def test_the_pretrained_model_generates_communities_that_random_weights_do_not():
    network = ge.Network.from_networkx(nx.planted_partition_graph(4, 50, 0.35, 0.02, seed=0))
    errors = []
    for model in (None, ge.Model.untrained()):
        twin = ge.generate(network, epsilon=NEGLIGIBLE_NOISE_EPSILON, keep_ids=True, model=model)
        errors.append(ge.compare(network, twin).loc["modularity", "error"])
    assert errors[0] < 0.4
    assert errors[1] > errors[0] + 0.08


@pytest.mark.parametrize("class_count", [3, 20])
def test_a_kept_category_column_keeps_its_mixing(class_count):
    graph = nx.planted_partition_graph(class_count, 120 // class_count, 0.02 * class_count, 0.03, seed=0)
    twin = ge.generate(graph, epsilon=NEGLIGIBLE_NOISE_EPSILON, keep_columns=["block"])
    assert ge.compare(graph, twin).loc["same block", "error"] < 0.1


def test_a_kept_side_column_keeps_a_network_two_mode():
    graph = nx.bipartite.random_graph(40, 60, 0.15, seed=0)
    twin = ge.generate(graph, epsilon=NEGLIGIBLE_NOISE_EPSILON, keep_columns=["bipartite"])
    table = ge.compare(graph, twin)
    assert table.loc["same bipartite", "synthetic"] == 0
    assert table.loc["edges", "error"] < 0.05


def test_a_directed_twin_keeps_reciprocity_and_points_toward_hubs():
    graph = nx.DiGraph([(max(edge), min(edge)) for edge in nx.barabasi_albert_graph(150, 4, seed=0).edges])
    graph.add_edges_from([(target, source) for source, target in graph.edges][::4])
    twin = ge.generate(graph, epsilon=NEGLIGIBLE_NOISE_EPSILON).to_networkx()
    assert nx.reciprocity(twin) == pytest.approx(nx.reciprocity(graph), abs=0.03)
    hub = max(twin, key=twin.degree)
    assert twin.in_degree[hub] > 1.5 * twin.out_degree[hub]


@pytest.mark.parametrize("epsilon", [0.01, 1, 1000])
@pytest.mark.parametrize(
    "graph", [nx.path_graph(2), nx.empty_graph(3), nx.complete_graph(6), nx.star_graph(7)], ids=str
)
def test_tiny_and_empty_networks_get_a_twin_with_an_edge(graph, epsilon):
    twin = ge.generate(graph, epsilon=epsilon)
    assert len(twin.ids) == len(graph)
    assert len(twin.edges) > 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detail": 4}, "epsilon=None"),
        ({"keep_columns": ["degree"]}, "epsilon=None"),
        ({"keep_columns": ["community"]}, "epsilon=None"),
        ({"keep_columns": ["side"]}, "epsilon=None"),
        ({"keep_columns": ["pagerank"]}, "measure of the edges"),
        *(({"epsilon": value}, "epsilon must be") for value in (0, -1, np.inf, np.nan, "1", True)),
    ],
)
def test_arguments_that_cannot_be_private_are_rejected(network, options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.generate(network, **options)


def test_a_fitted_model_is_rejected(network):
    model = ge.fit(nx.karate_club_graph(), "generate", steps=1)
    with pytest.raises(ge.InputError, match="epsilon=None"):
        ge.generate(network, model=model)


@pytest.mark.parametrize("epsilon", [1.0, None])
def test_columns_that_identify_most_nodes_need_keep_ids(network, epsilon):
    options = {"epsilon": epsilon, "keep_columns": ["day", "view_count"]}
    with pytest.raises(ge.InputError, match="identify 150 of 150 nodes"):
        ge.twin(network, **options)
    assert ge.twin(network, keep_ids=True, **options).disclosure.identified_node_count == 150


def test_imputed_values_are_not_kept(network):
    change = {"action": "set", "node": 0, "column": "group", "value": 1, "imputed": True}
    twin = ge.generate(network.apply(pd.DataFrame([change])), keep_ids=True, keep_columns=["group"])
    assert twin.nodes["group"].isna().tolist() == [True] + [False] * 149


def test_disclosure_matches_nodes_by_degree_rank():
    real = ge.Network.from_networkx(nx.star_graph(3)).adjacency
    order = [1, 0, 2, 3]
    disclosure = measure_disclosure(real, real[order][:, order], pd.DataFrame({"group": list("aabc")}))
    assert disclosure == ge.Disclosure(
        edge_overlap=1 / 3, rank_edge_overlap=1, hub_count=4, identified_hub_count=2, identified_node_count=2
    )
