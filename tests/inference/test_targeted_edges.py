import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.inference.error_rates import ErrorRate, resolve_rates
from graphedit_core.inference.targeted_edges import TargetedEdges
from graphedit_core.network.adjacency import build_simple_adjacency, encode_pairs, has_edges
from graphedit_core.training.pretraining.targeted import sample_targeted_pairs

GRAPH = nx.Graph(nx.relaxed_caveman_graph(60, 8, 0.08, seed=0).edges)


def get_pairs(table):
    return set(map(frozenset, zip(table["source"], table["target"], strict=True)))


@pytest.fixture(scope="module")
def spam():
    """Thirty accounts that each have one real contact, and link to one another and to strangers."""
    rng = np.random.default_rng(0)
    targets = np.where(rng.random(360) < 0.4, rng.integers(480, 510, 360), rng.integers(480, size=360))
    return pd.DataFrame({"source": rng.integers(480, 510, 360), "target": targets}).query("source != target")


@pytest.fixture(scope="module")
def attacked_network(spam):
    contacts = pd.DataFrame({"source": range(480, 510), "target": range(0, 480, 16)})
    return ge.Network(
        None,
        pd.DataFrame(
            nx.from_pandas_edgelist(pd.concat([nx.to_pandas_edgelist(GRAPH), contacts, spam])).edges,
            columns=["source", "target"],
        ),
    )


def test_default_denoising_counts_and_removes_an_attack(attacked_network, spam):
    edit = ge.denoise(attacked_network, samples=0)
    removed = get_pairs(edit.get_recommended_changes())
    assert len(removed & get_pairs(spam)) > 0.6 * max(len(removed), len(get_pairs(spam)))
    assert edit.rates["false"] > 0.6 * len(get_pairs(spam)) / GRAPH.size()
    assert any("targeted" in note for note in edit.notes)


def test_the_attack_is_the_reason_against_its_edges(attacked_network):
    suspects = ge.denoise(attacked_network, samples=0).suggestions.head(50)
    table = ge.explain_pairs(attacked_network, suspects)
    assert (table["reason"] == "attack").mean() > 0.8
    assert table["explanation"].mode()[0] == "Against the edge: it resembles the links of an attack or spam"


@pytest.mark.parametrize("rate", [0.02, 0.4])
def test_a_given_rate_decides_the_count_under_an_attack(attacked_network, rate):
    suggestions = ge.denoise(attacked_network, rate=rate, samples=0).suggestions
    assert suggestions["probability"].sum() == pytest.approx(len(suggestions) * rate / (1 + rate), rel=0.01)


@pytest.mark.parametrize("graph", [GRAPH, nx.barabasi_albert_graph(600, 2, seed=0)])
def test_a_network_without_an_attack_reports_none(graph):
    assert ge.denoise(graph, samples=0).notes == []


@pytest.mark.parametrize(
    ("source_count", "edges_per_source", "expected"), [(7, 20, False), (28, 5, True), (7, 40, True), (28, 2, False)]
)
def test_a_few_flagged_nodes_need_more_flagged_edges_to_show_an_attack(source_count, edges_per_source, expected):
    ring = np.array(nx.circulant_graph(1000, [1, 2]).edges)
    targets = np.arange(source_count * edges_per_source)
    pairs = np.vstack([ring, np.column_stack([1000 + targets // edges_per_source, targets])])
    probabilities = pd.Series(np.where(pairs[:, 0] >= 1000, 0.9, 0.1), encode_pairs(pairs, 1100))
    assert TargetedEdges(probabilities, 1100).shows_attack(random_count=0) == expected


def test_a_fit_on_the_attacked_network_does_not_weaken_the_detection(attacked_network):
    model = ge.fit(attacked_network, task="denoise", steps=3)
    expected = ge.denoise(attacked_network, samples=0).suggestions
    pd.testing.assert_frame_equal(ge.denoise(attacked_network, samples=0, model=model).suggestions, expected)


def test_a_heavy_attack_is_not_taken_for_a_lack_of_structure():
    rates = resolve_rates(None, "auto", "random", 1000, lambda _: 10, targeted_count=290)
    assert rates.false == ErrorRate(pytest.approx(300 / 700), "estimated")


def test_generated_attacks_are_new_pairs_from_few_sources():
    adjacency = build_simple_adjacency(np.array(GRAPH.edges), 480)
    pairs = sample_targeted_pairs(adjacency, 200, np.random.default_rng(0))
    assert len(set(map(frozenset, pairs.tolist()))) == len(pairs) == 200
    assert not has_edges(adjacency, pairs).any()
    assert len(np.unique(pairs[:, 0])) < 70
