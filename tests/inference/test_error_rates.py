from math import inf

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats.samples import load_sample
from graphedit_core.inference import rate_estimation
from graphedit_core.inference.rate_estimation import RateEstimationConfig, Trial, bound_error_count

CLEAN_GRAPH = nx.random_geometric_graph(300, 0.11, seed=0)


def get_pairs(table):
    return {frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)}


def corrupt_graph(graph, missing_rate, false_rate):
    """Return the observed network, and the pairs at which it differs from `graph`."""
    rng = np.random.default_rng(0)
    edges = rng.permutation(list(graph.edges))[: round(missing_rate * graph.size())]
    non_edges = rng.permutation(list(nx.non_edges(graph)))[: round(false_rate * graph.size())]
    observed = nx.Graph()
    observed.add_nodes_from(graph)
    observed.add_edges_from(graph.edges)
    observed.remove_edges_from(edges.tolist())
    observed.add_edges_from(non_edges.tolist())
    return ge.Network.from_networkx(observed), set(map(frozenset, [*edges.tolist(), *non_edges.tolist()]))


@pytest.fixture(scope="module")
def corrupted():
    return corrupt_graph(CLEAN_GRAPH, 0.08, 0.15)


def test_tail_ratio_recovers_a_known_mixture():
    rng = np.random.default_rng(0)
    logits = np.concatenate([rng.normal(3, 1, 1000), rng.normal(3, 1, 400), rng.normal(-3, 1, 20_000)])
    trial = Trial(logits, np.arange(len(logits)) < 1000, 1000)
    assert bound_error_count([trial], 0.05) == pytest.approx(400, rel=0.2)
    assert bound_error_count([trial, trial], 0.05) == pytest.approx(400, rel=0.2)


def test_tied_scores_give_no_information():
    assert bound_error_count([Trial(np.zeros(1100), np.arange(1100) < 100, 100)], 0.05) == pytest.approx(1000, abs=1)
    assert bound_error_count([Trial(np.zeros(5), np.zeros(5, bool), 0)], 0.05) == inf


def test_clean_network_is_almost_unchanged_by_default():
    edit = ge.repair_network(CLEAN_GRAPH, samples=0)
    assert len(edit.get_recommended_changes()) <= 0.01 * CLEAN_GRAPH.size()
    assert edit.rate_sources == {"missing": "bounded", "false": "estimated"}
    assert "No sign of randomly placed false edges" in edit.describe_rates()[1]
    assert (edit.suggestions["action"] == "remove").sum() == CLEAN_GRAPH.size()


def test_default_repair_estimates_the_rates_and_removes_most_errors(corrupted):
    network, errors = corrupted
    edit = ge.repair_network(network, samples=0)
    changes = edit.get_recommended_changes()
    assert edit.rates["false"] == pytest.approx(0.15, rel=0.35)
    assert 0.04 < edit.rates["missing"] <= 0.1
    assert set(changes["action"]) == {"add", "remove"}
    assert len(errors ^ get_pairs(changes)) < 0.4 * len(errors)
    assert len(ge.denoise(edit.apply(changes), samples=0).get_recommended_changes()) < 0.1 * len(changes)


def test_window_sample_gives_a_similar_estimate(monkeypatch):
    monkeypatch.setattr(rate_estimation, "CONFIG", RateEstimationConfig(max_full_pass_cost=0, trial_budget=0))
    graph = nx.random_geometric_graph(2500, 0.035, seed=0)
    graph.add_edges_from(np.random.default_rng(0).integers(2500, size=(graph.size() // 10, 2)).tolist())
    edit = ge.denoise(graph, ge.egonet(graph, 0), samples=0)
    assert edit.rates["false"] == pytest.approx(0.1, abs=0.03)


def test_network_without_structure_is_not_taken_for_errors():
    edit = ge.denoise(nx.gnm_random_graph(200, 800, seed=0), samples=0)
    assert edit.rate_sources["false"] == "bounded"
    assert len(edit.get_recommended_changes()) <= 8


def test_estimates_are_computed_once_and_given_rates_are_kept(corrupted):
    network, _ = corrupted
    ge.repair_network(network, samples=0)
    updates = []
    edit = ge.repair_network(network, missing_rate=0.2, samples=0, progress=updates.append)
    assert not any("Estimating" in update.message for update in updates)
    assert edit.rates["missing"] == 0.2
    assert edit.rate_sources == {"missing": "given", "false": "estimated"}
    assert ge.expand(network, rate=0.2, samples=0).rate_sources == {"missing": "given", "false": "unused"}


def test_joint_samples_add_and_remove_inside_the_region(corrupted):
    network, _ = corrupted
    region = ge.egonet(network, 0, hops=3, max_nodes=80)
    changes = pd.concat(ge.repair_network(network, region, samples=4).samples)
    assert set(changes["action"]) == {"add", "remove"}
    assert set(changes["source"]) | set(changes["target"]) <= set(region)


@pytest.mark.parametrize("procedure", ["observed", "noise"])
def test_samples_and_recommendations_split_no_component_by_default(procedure):
    graph = nx.random_labeled_tree(40, seed=0)
    graph.add_edges_from([(0, 20), (5, 30), (7, 9)])
    edit = ge.denoise(graph, rate=0.5, samples=3, procedure=procedure)
    assert len(edit.suggestions) == graph.size()
    for changes in (*edit.samples, edit.select_changes()):
        assert nx.is_connected(edit.apply(changes).to_networkx())

    edit = ge.denoise(graph, rate=0.5, samples=3, procedure=procedure, constraints=ge.Constraints(keep_connected=False))
    assert not nx.is_connected(edit.apply(edit.samples[0]).to_networkx())


def test_samples_of_a_tree_are_empty():
    assert [len(sample) for sample in ge.denoise(nx.path_graph(9), rate=0.3, samples=2).samples] == [0, 0]


def test_row_order_does_not_change_the_result():
    edges = nx.to_pandas_edgelist(nx.connected_watts_strogatz_graph(150, 4, 0.2, seed=0))
    shuffled = edges.sample(frac=1, random_state=0).rename(columns={"source": "target", "target": "source"})
    for hops in (None, 4):
        expected, actual = (
            ge.repair_network(table, hops and ge.egonet(table, 0, hops=hops, max_nodes=25), samples=2)
            for table in (edges, shuffled)
        )
        pd.testing.assert_frame_equal(actual.suggestions, expected.suggestions)
        pd.testing.assert_frame_equal(actual.samples[0], expected.samples[0])


def test_sample_town_has_errors_to_find():
    counts = ge.repair_network(load_sample("social"), samples=0).get_recommended_changes()["action"].value_counts()
    assert counts["add"] >= 10
    assert counts["remove"] >= 50


@pytest.mark.parametrize("options", [{"missing_rate": "guess"}, {"false_rate": 0.7}])
def test_invalid_rate_is_named(options):
    with pytest.raises(ge.InputError, match=f"{next(iter(options))} must be"):
        ge.repair_network(nx.karate_club_graph(), **options)
