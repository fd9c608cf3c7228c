import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.error_rates import get_error_count
from graphedit_core.runtime.devices import select_device
from graphedit_core.tasks.change_reasons import explain_changes

NODE_COUNT = 400


@pytest.fixture(scope="module")
def team_network():
    """Sparse edges that depend on `team` alone. `skills` tells the team, and the last 20 nodes have no edge."""
    rng = np.random.default_rng(0)
    teams = np.arange(NODE_COUNT) % 20
    pairs = np.column_stack(np.triu_indices(NODE_COUNT - 20, 1))
    pairs = pairs[(teams[pairs[:, 0]] == teams[pairs[:, 1]]) & (rng.random(len(pairs)) < 0.08)]
    nodes = pd.DataFrame(
        {
            "team": [f"team {team}" for team in teams],
        }
    )
    nodes["skills"] = [" ".join(f"skill{team}x{word}" for word in rng.choice(12, 6, replace=False)) for team in teams]
    return ge.Network(nodes, pd.DataFrame(pairs, columns=["source", "target"]))


def get_pairs(table):
    return [frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)]


@pytest.mark.parametrize("node_count", [60, 520])
def test_pair_scores_agree_with_expand_and_denoise(node_count):
    network = ge.Network.from_networkx(nx.powerlaw_cluster_graph(node_count, 1 + 100 // node_count, 0.5, seed=0))
    additions = ge.expand(network, rate=0.1, samples=0).suggestions.head(20)
    removals = ge.denoise(network, rate=0.1, samples=0).suggestions.head(20)
    expected = pd.concat([additions, removals.assign(probability=1 - removals["probability"])])
    expected = expected.sample(frac=1, random_state=0)
    actual = ge.score_pairs(network, list(zip(expected["target"], expected["source"], strict=True)), rate=0.1)
    assert actual["source"].tolist() == expected["target"].tolist()
    assert actual["observed"].tolist() == (expected["action"] == "remove").tolist()
    np.testing.assert_allclose(actual["probability"], expected["probability"], atol=0.01)


def test_arcs_are_scored_separately():
    graph = nx.DiGraph((min(edge), max(edge)) for edge in nx.karate_club_graph().edges)
    result = ge.explain_pairs(graph, [(0, 1), (1, 0)], rate=0.1)
    assert result["observed"].tolist() == [True, False]
    assert result["has reverse arc"].tolist() == [False, True]
    assert result["probability"][1] < 0.05 < 0.5 < result["probability"][0]


@pytest.mark.parametrize("cause", ["team", "office"])
def test_explanation_sums_to_the_logit_and_names_the_planted_cause(cause):
    rng = np.random.default_rng(0)
    nodes = pd.DataFrame({name: rng.choice(list("abcdef"), NODE_COUNT) for name in ("team", "office")})
    pairs = pd.DataFrame(rng.integers(NODE_COUNT, size=(4000, 2)), columns=["source", "target"])
    values = nodes[cause].to_numpy()
    pairs = pairs[(values[pairs["source"]] == values[pairs["target"]]) & (pairs["source"] != pairs["target"])]
    noise = pd.DataFrame(rng.integers(NODE_COUNT, size=(60, 2)), columns=["source", "target"])
    result = ge.explain_pairs(ge.Network(nodes, pd.concat([pairs[100:], noise])), pairs[:100], rate=0.1)
    terms = result.loc[:, "baseline":"reason"].drop(columns="reason")
    np.testing.assert_allclose(terms.sum(axis=1), result["logit"], atol=1e-5)
    assert (result["reason"] == f"column {cause}").mean() > 0.7


def test_reasons_of_changes_equal_those_of_pairs_without_a_search(team_network, monkeypatch):
    removals = ge.denoise(team_network, rate=0.1, samples=0).suggestions.head(10)
    with monkeypatch.context() as patch:
        patch.delattr(AdaptedScorer, "_score_core")
        actual = explain_changes(team_network, removals, {"rate": 0.1})
    pd.testing.assert_frame_equal(actual, ge.explain_pairs(team_network, removals, rate=0.1).loc[:, "reason":])


def test_every_node_gets_top_k_new_partners():
    graph = nx.disjoint_union(nx.powerlaw_cluster_graph(60, 2, 0.5, seed=0), nx.path_graph(2))
    graph.add_node("alone")
    result = ge.recommend_edges(graph, top_k=4, rate=0.1)
    assert result["source"].tolist() == [node for node in graph for _ in range(4)]
    assert not any(graph.has_edge(*pair) for pair in get_pairs(result))
    assert result.groupby("source", sort=False)["probability"].is_monotonic_decreasing.all()


def test_new_nodes_get_partners_from_their_attributes(team_network):
    new_nodes = list(range(NODE_COUNT - 20, NODE_COUNT))
    result = ge.recommend_edges(team_network, new_nodes, rate=0.1)
    assert len(result) == 100
    assert ((result["source"] - result["target"]) % 20 == 0).mean() > 0.9


def test_a_network_without_edges_is_refused_and_has_no_error_bound():
    network = ge.Network.from_networkx(nx.empty_graph(4))
    assert get_error_count(network, "missing", "random", select_device("cpu"), None) == np.inf
    with pytest.raises(ge.InputError, match="no edges"):
        ge.recommend_edges(network)


def test_queries_work_across_windows(set_window_sizes):
    set_window_sizes(max_nodes=120, min_nodes=80, core_nodes=30)
    graph = nx.connected_caveman_graph(40, 6)
    graph.remove_edge(2, 4)
    probabilities = ge.score_pairs(graph, [(2, 4), (2, 200)], rate=0.1)["probability"]
    assert probabilities[0] > 100 * probabilities[1]
    result = ge.recommend_edges(graph, top_k=2, rate=0.1)
    assert len(result) == 2 * len(graph)
    assert result.query("source == 2")["target"].iloc[0] == 4


@pytest.fixture(scope="module")
def triadic_errors():
    """A network whose false edges close triangles, which a search for random false edges ranks last."""
    graph = nx.Graph(nx.random_geometric_graph(150, 0.12, seed=0).edges)
    graph.remove_edges_from(list(graph.edges)[::3])
    common_counts = {pair: len(nx.common_neighbors(graph, *pair)) for pair in graph.edges}
    errors = {frozenset(pair) for pair, count in common_counts.items() if count >= 3}
    return ge.Network.from_networkx(graph), errors


def test_feedback_teaches_the_kind_of_error(triadic_errors):
    network, errors = triadic_errors
    initial = ge.denoise(network, rate=0.2, samples=0).suggestions
    feedback = initial.sample(100, random_state=0)
    feedback = feedback.assign(is_edge=[pair not in errors for pair in get_pairs(feedback)])
    ranked = get_pairs(ge.denoise(network, rate=0.2, samples=2, feedback=feedback).suggestions)
    unlabeled = [pair for pair in get_pairs(initial) if pair not in set(get_pairs(feedback))]
    assert set(ranked) == set(unlabeled)
    assert len(errors & set(ranked[:30])) >= len(errors & set(unlabeled[:30])) + 10


@pytest.mark.parametrize("is_edge", [True, False])
def test_feedback_of_one_class_keeps_the_order(triadic_errors, is_edge):
    network, _ = triadic_errors
    initial = ge.expand(network, rate=0.1, samples=0).suggestions
    actual = ge.expand(network, rate=0.1, samples=0, feedback=initial.head(10).assign(is_edge=is_edge)).suggestions
    assert get_pairs(actual.head(100)) == get_pairs(initial[10:110])
    assert (actual["probability"].iloc[0] > initial["probability"].iloc[10]) == is_edge


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (ge.score_pairs, {"pairs": [(0, 98), (99, 1)]}, "not in the network: 98, 99"),
        (ge.score_pairs, {"pairs": [(3, 3)]}, "3 with itself"),
        (ge.score_pairs, {"pairs": [0, 1]}, "list of pairs"),
        (ge.explain_pairs, {"pairs": pd.DataFrame({"source": [0]})}, "no 'target' column"),
        (ge.recommend_edges, {"top_k": 0}, "top_k must be"),
        (ge.recommend_edges, {"nodes": 3}, "list of node ids"),
        (ge.denoise, {"feedback": pd.DataFrame({"source": [0], "target": [1]})}, "is_edge"),
        (ge.denoise, {"feedback": pd.DataFrame({"source": [0], "target": [1], "is_edge": "no"})}, "True or False"),
    ],
)
def test_invalid_input_is_named(function, options, message):
    with pytest.raises(ge.InputError, match=message):
        function(nx.path_graph(6), **options)


def test_no_pairs_give_an_empty_table():
    assert ge.score_pairs(nx.path_graph(6), []).columns.tolist() == ["source", "target", "observed", "probability"]


@pytest.mark.parametrize("row_count", [19, 89])
def test_recommended_arcs_keep_the_direction_of_a_two_mode_network(row_count):
    edges = nx.to_pandas_edgelist(nx.davis_southern_women_graph()).head(row_count)
    network = ge.Network(None, edges, directed=True)
    recommendations = ge.recommend_edges(network, top_k=1, rate=0.1)
    assert set(recommendations["source"]) == set(edges["source"])


def test_recommendations_agree_with_pair_scores_without_adaptation():
    network = ge.Network.from_networkx(nx.karate_club_graph())
    recommendations = ge.recommend_edges(network, [5, 9], rate=0.1)
    expected = ge.score_pairs(network, recommendations, rate=0.1)["probability"]
    np.testing.assert_allclose(recommendations["probability"], expected, rtol=1e-4)


def test_new_node_without_coordinates_gets_no_confident_recommendation():
    graph = nx.random_geometric_graph(100, 0.16, seed=0)
    points = [*nx.get_node_attributes(graph, "pos").values(), (0.5, 0.5), (np.nan, np.nan)]
    network = ge.Network(pd.DataFrame(points, columns=["x", "y"]), nx.to_pandas_edgelist(graph))
    recommendations = ge.recommend_edges(network, [100, 101], top_k=1, rate=0.1)
    located_probability, blank_probability = recommendations["probability"]
    assert located_probability > 0.8
    assert blank_probability < 0.4
    explanations = explain_changes(network, recommendations.assign(action="add"), {"rate": 0.1}, cold_start=True)
    assert explanations["reason"].tolist() == ["column x, y", "structure"]
