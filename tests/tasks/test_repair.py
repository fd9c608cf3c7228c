from itertools import chain

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge


def get_pairs(table):
    return {frozenset(pair) for pair in zip(table["source"], table["target"], strict=True)}


@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_changes_match_the_task_and_stay_in_the_region(planted_partition_network, task):
    region = ge.egonet(planted_partition_network, "0", max_nodes=40)
    edges = get_pairs(planted_partition_network.edges)
    edit = getattr(ge, task)(planted_partition_network, region, rate=0.3, samples=4)
    assert edit.suggestions["probability"].is_monotonic_decreasing
    assert len(edit.samples) == 4
    for changes in (edit.suggestions, *chain.from_iterable(edit.frames)):
        changed_pairs = get_pairs(changes)
        assert set().union(*changed_pairs) <= set(region)
        assert changed_pairs & edges == (changed_pairs if task == "denoise" else set())
        assert get_pairs(edit.apply(changes).edges) ^ edges == changed_pairs


def test_same_seed_gives_identical_samples(planted_partition_network):
    first = ge.expand(planted_partition_network, samples=2, seed=1)
    repeated = ge.expand(planted_partition_network, samples=2, seed=1)
    other = ge.expand(planted_partition_network, samples=2, seed=2)
    for expected, actual in zip(first.samples, repeated.samples, strict=True):
        pd.testing.assert_frame_equal(actual, expected)
    assert not first.samples[0].equals(other.samples[0])


def test_mean_sample_size_matches_the_sum_of_probabilities(planted_partition_network):
    edit = ge.expand(planted_partition_network, samples=6, seed=1)
    mean_size = sum(map(len, edit.samples)) / 6
    assert mean_size == pytest.approx(edit.suggestions["probability"].sum(), rel=0.25)


def test_each_reverse_step_extends_the_previous_changes(planted_partition_network):
    first, second = map(get_pairs, ge.expand(planted_partition_network, samples=1).frames[0])
    assert set() < first < second


def test_large_network_is_sampled_and_lists_twice_the_implied_error_count():
    network = ge.Network.from_networkx(nx.powerlaw_cluster_graph(1200, 3, 0.7, seed=0))
    edit = ge.expand(network, rate=0.5, samples=2)
    assert len(edit.suggestions) >= 2 * len(network.edges)
    assert min(map(len, edit.samples)) > 100


def test_between_and_locked_constraints_filter_the_suggestions():
    network = ge.Network.from_networkx(nx.davis_southern_women_graph())
    top_suggestion = ge.expand(network, samples=0).suggestions.iloc[0]
    constraints = ge.Constraints(between=("side", 1, 2), locked=[tuple(top_suggestion[["target", "source"]])])
    edit = ge.expand(network, constraints=constraints)
    assert len(edit.suggestions) == 18 * 14 - 89 - 1
    assert nx.is_bipartite(edit.apply(edit.suggestions).to_networkx())


def test_keep_connected_leaves_a_spanning_tree(les_miserables_network):
    edit = ge.denoise(les_miserables_network, constraints=ge.Constraints(keep_connected=True))
    assert nx.is_tree(edit.apply(edit.suggestions).to_networkx())


def test_between_constraint_applies_to_candidate_generation():
    graph = nx.powerlaw_cluster_graph(700, 3, 0.7, seed=0)
    nx.set_node_attributes(graph, {node: "rare" if node > 689 else "common" for node in graph}, "kind")
    edit = ge.expand(graph, samples=0, constraints=ge.Constraints(between=("kind", "rare", "rare")))
    assert len(edit.suggestions) > 30
    assert min(map(min, get_pairs(edit.suggestions))) > 689


@pytest.mark.parametrize(
    ("task", "options", "message"),
    [
        ("expand", {"region": [0, 99]}, "no node 99"),
        ("expand", {"region": [4]}, "4 is isolated"),
        ("expand", {"region": [0, 1, 2]}, "already complete"),
        ("expand", {"region": "0"}, "list of node ids"),
        ("expand", {"rate": 0}, "rate must be"),
        ("expand", {"rate": float("nan")}, "rate must be"),
        ("expand", {"samples": -1}, "samples must be"),
        ("expand", {"device": "abacus"}, "not available"),
        ("expand", {"constraints": ge.Constraints(between=("degree", 1, 7))}, "No node has 7"),
        ("denoise", {"region": [0, 3]}, "no edges"),
        ("denoise", {"noise": "loud"}, "noise must be"),
        ("denoise", {"region": [2, 3], "constraints": ge.Constraints(keep_connected=True)}, "leave no pair"),
    ],
)
def test_invalid_input_raises_a_specific_error(task, options, message):
    graph = nx.lollipop_graph(3, 1)
    graph.add_node(4)
    with pytest.raises(ge.InputError, match=message):
        getattr(ge, task)(ge.Network.from_networkx(graph), **options)


@pytest.mark.parametrize("graph", [nx.path_graph(3), nx.Graph([(0, 1), (2, 3)]), nx.turan_graph(12, 11)])
@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_degenerate_networks_get_valid_probabilities(graph, task):
    edit = getattr(ge, task)(ge.Network.from_networkx(graph), rate=0.5, samples=2)
    assert len(edit.suggestions) > 0
    assert edit.suggestions["probability"].between(0, 1).all()
