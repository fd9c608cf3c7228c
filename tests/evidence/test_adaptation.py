"""Repairs on generated networks whose edges depend on one kind of evidence."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial import Delaunay

import graphedit_core as ge
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.features.query import PairQuery
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.evidence.tables import NodeColumns
from graphedit_core.inference import adaptation_trials
from graphedit_core.inference.adaptation_objective import AdaptationConfig


def get_arcs(table):
    return list(zip(table["source"], table["target"], strict=True))


def compute_precision(suggestions, expected_rows, *, directed=False):
    to_key = tuple if directed else frozenset
    expected = set(map(to_key, get_arcs(expected_rows)))
    return len(expected & set(map(to_key, get_arcs(suggestions.head(len(expected)))))) / len(expected)


def split_rows(edges):
    hidden = edges.sample(frac=0.1, random_state=0)
    return edges.drop(hidden.index), hidden


def has_adapted(network, **options):
    updates = []
    ge.expand(network, rate=0.1, samples=0, progress=updates.append, **options)
    return any("Adapting" in update.message for update in updates)


@pytest.fixture(scope="module")
def rating_edges():
    """Arcs of which most are returned, with weights that depend on the target."""
    rng = np.random.default_rng(0)
    pairs = np.array(nx.powerlaw_cluster_graph(150, 3, 0.3, seed=0).edges)
    arcs = np.vstack([pairs, pairs[rng.random(len(pairs)) < 0.95, ::-1]])
    quality = rng.normal(1, 4, 150)
    weights = np.round(quality[arcs[:, 1]] + rng.normal(0, 1, len(arcs))) + 0.5
    return pd.DataFrame(
        {"source": arcs[:, 0], "target": arcs[:, 1], "rating": weights, "time": rng.permutation(len(arcs))}
    )


@pytest.fixture(scope="module")
def rating_edit(rating_edges):
    return ge.expand(ge.Network(None, split_rows(rating_edges)[0], directed=True), rate=0.1, samples=3)


def test_missing_reverse_arcs_are_found(rating_edges, rating_edit):
    assert compute_precision(rating_edit.suggestions, split_rows(rating_edges)[1], directed=True) > 0.6
    assert rating_edit.suggestions["directed"].all()
    assert {"direction", "weights"} <= set(rating_edit.evidence)


def test_sampled_arcs_are_new_and_each_adds_one_row(rating_edit):
    for sample in rating_edit.samples:
        assert len(sample) == pytest.approx(rating_edit.suggestions["probability"].sum(), rel=0.3)
        assert len(rating_edit.apply(sample).edges) == len(rating_edit.network.edges) + len(sample)


def test_predicted_weights_beat_the_median_and_are_marked(rating_edges, rating_edit):
    observed, hidden = split_rows(rating_edges)
    changes = rating_edit.suggestions.merge(hidden[["source", "target"]])
    added = rating_edit.apply(changes).edges.tail(len(changes)).merge(hidden, on=["source", "target"])
    median_error = (added["rating_y"] - observed["rating"].median()).abs().mean()
    assert (added["rating_x"] - added["rating_y"]).abs().mean() < 0.7 * median_error
    assert added["graphedit_imputed_weight"].all()


def test_one_false_arc_of_a_mutual_pair_is_removed_alone():
    graph = nx.DiGraph((min(edge), max(edge)) for edge in nx.powerlaw_cluster_graph(150, 3, 0.6, seed=0).edges)
    edit = ge.denoise(nx.compose(graph, nx.DiGraph([(100, min(graph.pred[100]))])), rate=0.1, samples=0)
    row = edit.suggestions[(edit.suggestions["source"] == 100) & (edit.suggestions["target"] < 100)]
    assert len(edit.suggestions) == graph.size() + 1
    assert set(edit.apply(row).to_networkx().edges) == set(graph.edges)


def test_reversing_every_arc_reverses_every_suggestion(rating_edit):
    edges = rating_edit.network.edges.rename(columns={"source": "target", "target": "source"})
    actual = ge.expand(ge.Network(None, edges, directed=True), rate=0.1, samples=0).suggestions
    assert [arc[::-1] for arc in get_arcs(actual)] == get_arcs(rating_edit.suggestions)
    np.testing.assert_allclose(actual["probability"], rating_edit.suggestions["probability"])


def test_units_and_row_order_change_nothing(rating_edit):
    edges = rating_edit.network.edges.sample(frac=1, random_state=0)
    edges = edges.assign(rating=edges["rating"] * 7.3, time=edges["time"] + 500)
    actual = ge.expand(ge.Network(None, edges, directed=True), rate=0.1, samples=0).suggestions
    assert get_arcs(actual) == get_arcs(rating_edit.suggestions)
    np.testing.assert_allclose(actual["probability"], rating_edit.suggestions["probability"])
    np.testing.assert_allclose(actual["weight"], 7.3 * rating_edit.suggestions["weight"])


def test_adapter_survives_a_small_edit_but_not_a_large_one(rating_edit):
    assert not has_adapted(rating_edit.network)
    assert not has_adapted(rating_edit.apply(rating_edit.suggestions.query("source > 100 and target > 50").head(3)))
    assert has_adapted(rating_edit.apply(rating_edit.suggestions.head(100)))


@pytest.mark.parametrize("in_windows", [False, True])
def test_coordinates_raise_precision_unless_switched_off(in_windows, monkeypatch):
    if in_windows:
        monkeypatch.setattr(adaptation_trials, "CONFIG", AdaptationConfig(max_full_pass_cost=0))
    rng = np.random.default_rng(0)
    points = rng.random((300, 2))
    graph = nx.Graph([edge for a, b, c in Delaunay(points).simplices.tolist() for edge in ((a, b), (b, c), (a, c))])
    observed, hidden = split_rows(nx.to_pandas_edgelist(graph))
    network = ge.Network(pd.DataFrame(points, columns=["x", "y"]), observed)
    edit = ge.expand(network, rate=0.1, samples=0)
    plain = ge.expand(network.with_roles(nodes={"x": "ignore", "y": "ignore"}), rate=0.1, samples=0)
    assert edit.evidence == ["structure", "column x, y"]
    assert plain.evidence == ["structure"]
    assert compute_precision(edit.suggestions, hidden) > compute_precision(plain.suggestions, hidden) + 0.1


@pytest.mark.parametrize("kind", ["category", "number", "text"])
def test_node_column_exposes_false_edges_that_the_structure_hides(kind):
    rng = np.random.default_rng(0)
    groups = np.arange(400) // 40
    graph = nx.planted_partition_graph(10, 40, 0.06, 0, seed=0)
    false_edges = pd.DataFrame(rng.integers(400, size=(50, 2)), columns=["source", "target"])
    values = {
        "category": [f"team {group}" for group in groups],
        "number": groups + rng.random(400),
        "text": [" ".join(f"topic{group}word{word}" for word in rng.choice(20, 8, replace=False)) for group in groups],
    }
    nodes = pd.DataFrame({"about": values[kind]})
    network = ge.Network(nodes, pd.concat([nx.to_pandas_edgelist(graph), false_edges]))
    precision, plain_precision = (
        compute_precision(ge.denoise(variant, rate=0.1, samples=0).suggestions, false_edges)
        for variant in (network, network.with_roles(nodes={"about": "ignore"}))
    )
    assert precision > plain_precision + 0.15


def test_shuffled_columns_and_identifiers_change_nothing():
    rng = np.random.default_rng(0)
    edges = nx.to_pandas_edgelist(nx.powerlaw_cluster_graph(200, 3, 0.5, seed=0))
    nodes = pd.DataFrame({"team": rng.choice(list("abcd"), 200), "age": rng.random(200)})
    nodes["code"] = [f"c{index}" for index in rng.permutation(200)]
    edit = ge.denoise(ge.Network(nodes, edges.assign(weight=rng.exponential(size=len(edges)))), rate=0.1, samples=0)
    assert edit.evidence == ["structure"]
    pd.testing.assert_frame_equal(edit.suggestions, ge.denoise(edges, rate=0.1, samples=0).suggestions)


def test_invalid_times_are_reported_and_left_out(rating_edges):
    edges = rating_edges.head(100).assign(time="last week")
    edit = ge.denoise(ge.Network(None, edges, directed=True), rate=0.1, samples=0)
    assert "time" not in edit.evidence
    assert any("'time'" in note for note in edit.notes)


@pytest.mark.parametrize(
    "graph",
    [nx.complete_graph(7, nx.DiGraph), nx.DiGraph((0, leaf) for leaf in range(1, 30)), nx.cycle_graph(25, nx.DiGraph)],
)
def test_extreme_directed_networks_get_probabilities(graph):
    edit = ge.repair_network(graph, samples=2)
    assert edit.suggestions["probability"].between(0, 1).all()
    assert nx.is_weakly_connected(edit.apply(edit.get_recommended_changes()).to_networkx())


def test_a_single_negative_weight_keeps_the_feature_width(rating_edges):
    edges = rating_edges.query("source < 50 and target < 50").drop(columns="time")
    edges = edges.assign(rating=edges["rating"] + 20)
    network = ge.Network(None, edges, directed=True)
    addition = ge.expand(network, samples=0).suggestions.head(1)[["source", "target", "action", "directed"]]
    signed_network = network.apply(addition.assign(weight=-1.0))
    assert "weights" in ge.expand(signed_network, samples=0).evidence

    table = get_evidence(signed_network).table
    prepare_features = select_feature_groups(table)["weights"]
    query_pairs = table.links[:3]
    widths = [
        len(prepare_features(copy)(PairQuery(copy, np.arange(table.node_count), query_pairs)))
        for copy in (table, table.select_rows(np.flatnonzero(table.weights > 0)))
    ]
    assert widths[0] == widths[1]


@pytest.mark.parametrize("is_mutual", [False, True])
def test_reversal_keeps_probabilities_and_predicted_weights(rating_edges, is_mutual):
    edges = rating_edges.query("source < 50 and target < 50").drop(columns="time")
    if is_mutual:
        edges = edges[edges[["source", "target"]].apply(frozenset, axis=1).duplicated(keep=False)]
    swap = {"source": "target", "target": "source"}
    forward = ge.expand(ge.Network(None, edges, directed=True), samples=0).suggestions
    backward = ge.expand(ge.Network(None, edges.rename(columns=swap), directed=True), samples=0).suggestions
    assert forward["weight"].nunique() > 1
    pd.testing.assert_frame_equal(backward.rename(columns=swap), forward, check_like=True)


def test_keep_connected_lists_one_arc_of_a_mutual_bridge():
    graph = nx.DiGraph(nx.path_graph(12))
    edit = ge.denoise(graph, rate=0.1, samples=0, constraints=ge.Constraints(keep_connected=True))
    assert len(edit.suggestions) == 11
    assert nx.is_weakly_connected(edit.apply(edit.suggestions).to_networkx())


@pytest.fixture(scope="module")
def adapted_spatial_network():
    graph = nx.random_geometric_graph(100, 0.16, seed=0)
    nodes = pd.DataFrame(nx.get_node_attributes(graph, "pos").values(), columns=["x", "y"])
    network = ge.Network(nodes, nx.to_pandas_edgelist(graph))
    assert "column x, y" in ge.expand(network, rate=0.1, samples=0).evidence
    return network


@pytest.mark.parametrize(
    ("nodes", "value", "expected"), [([7], 0.5, False), ([7], np.nan, True), (range(40), 0.5, True)]
)
def test_changed_node_values_decide_whether_the_adapter_is_reused(adapted_spatial_network, nodes, value, expected):
    changes = pd.DataFrame({"action": "set", "node": nodes, "column": "x", "value": value})
    assert has_adapted(adapted_spatial_network.apply(changes)) == expected


def test_renumbered_categories_do_not_count_as_changed():
    columns = NodeColumns(categories={"team": np.array([0, 0, 0, 1, 1])})
    renumbered = NodeColumns(categories={"team": np.array([1, 1, 0, 0, 0])})
    assert columns.compute_changed_fraction(renumbered) == pytest.approx(0.2)
