"""Restyling, what-ifs and imputation on networks where the evidence beyond the skeleton decides the answer."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.special import expit, logit

import graphedit_core as ge
from graphedit_core.inference.arc_flips import ArcFlips
from graphedit_core.inference.scoring import PairScores

NODE_COUNT = 240
NODES = np.arange(NODE_COUNT)
TEAMS = pd.Series(np.array(["red", "green", "blue"])[NODES % 3])
POINTS = np.random.default_rng(0).random((NODE_COUNT, 2))
DISTANCES = cdist(POINTS, POINTS)
MISSING_MASK = NODES % 4 == 0
RANDOM_EDGES = nx.to_pandas_edgelist(nx.gnm_random_graph(NODE_COUNT - 24, 500, seed=0))  # the last 24 are isolated
TEAM_EDGES = nx.to_pandas_edgelist(nx.gnm_random_graph(NODE_COUNT - 24, 3000, seed=0)).query("source % 3 == target % 3")


def sample_edges(probabilities):
    pairs = np.argwhere(np.random.default_rng(1).random(probabilities.shape) < probabilities)
    return pd.DataFrame(pairs[pairs[:, 0] != pairs[:, 1]], columns=["source", "target"])


def get_pairs(changes, action):
    return changes.loc[changes["action"] == action, ["source", "target"]].to_numpy(int)


@pytest.fixture(scope="module")
def spatial_network():
    """Edges join near nodes, mostly of one team. The skeleton is too sparse to reveal the distances."""
    is_same_team = NODES[:, None] % 3 == NODES % 3
    edges = sample_edges(np.triu((DISTANCES < 0.25) * np.where(is_same_team, 0.3, 0.01)))
    return ge.Network(pd.DataFrame({"team": TEAMS, "x": POINTS[:, 0], "y": POINTS[:, 1]}), edges)


@pytest.fixture(scope="module")
def ranked_network():
    """Nine in ten arcs lead from a lower to a higher rank, and most stay within a team."""
    is_same_team = NODES[:, None] % 3 == NODES % 3
    probabilities = np.where(is_same_team, 0.12, 0.003) * np.where(NODES[:, None] < NODES, 1, 0.1)
    return ge.Network(pd.DataFrame({"team": TEAMS}), sample_edges(probabilities), directed=True)


def restyle_degree_sum(network, change, **options):
    region = range(0, NODE_COUNT, 2)
    target = ge.region_style(network, region)["degree_sum"] + change
    edit = ge.restyle(network, region, {"degree_sum": target}, samples=2, **options)
    for changes in (edit.suggestions, *edit.samples):
        assert ge.region_style(edit.apply(changes), region)["degree_sum"] == target
    return edit


def test_restyle_adds_edges_between_near_nodes(spatial_network):
    edit = restyle_degree_sum(spatial_network, 120)
    plain = restyle_degree_sum(spatial_network.with_roles(nodes=None), 120)
    near_fraction = np.mean(DISTANCES[tuple(get_pairs(edit.suggestions, "add").T)] < 0.25)
    assert near_fraction > 0.85
    assert near_fraction > np.mean(DISTANCES[tuple(get_pairs(plain.suggestions, "add").T)] < 0.25) + 0.1
    assert edit.evidence[0] == "structure"
    assert len(edit.evidence) == 3
    assert plain.evidence == ["structure"]


def test_restyle_adds_the_likeliest_arc(ranked_network):
    edit = restyle_degree_sum(ranked_network, 60)
    source, target = get_pairs(edit.suggestions, "add").T
    assert len(source) == 30
    added, reverse = (
        ge.score_pairs(ranked_network, list(zip(*ends, strict=True)))["probability"]
        for ends in ((source, target), (target, source))
    )
    assert (added > reverse).all()
    assert np.mean(source < target) > 0.65  # the direction between similar ranks is uncertain
    assert edit.suggestions["directed"].all()
    assert "direction" in edit.evidence


def test_restyle_removes_both_arcs_of_a_mutual_pair():
    network = ge.Network.from_networkx(nx.DiGraph(nx.Graph(nx.karate_club_graph().edges)))
    edit = ge.restyle(network, range(34), {"degree_sum": 146}, samples=1)
    arcs = set(map(tuple, get_pairs(edit.suggestions, "remove")))
    assert len(arcs) == 10
    assert arcs == {arc[::-1] for arc in arcs}


def test_pair_scores_combine_the_arcs():
    adjacency = ge.Network.from_networkx(nx.path_graph(3)).adjacency
    arcs = np.array([[0, 1], [1, 0], [1, 2], [2, 1], [0, 2], [2, 0]])
    removal_mask = np.array([True, True, True, False, False, False])
    scores = PairScores(arcs, logit([0.5, 0.4, 0.3, 0.9, 0.1, 0.2]), removal_mask, are_arcs=True)
    flips = ArcFlips.from_scores(scores, adjacency)
    assert flips.pair_scores.pairs.tolist() == [[0, 1], [0, 2], [1, 2]]
    np.testing.assert_allclose(expit(flips.pair_scores.logits), [0.5 * 0.4, 0.2, 0.3])
    assert flips.select_arcs(flips.pair_scores.pairs).pairs.tolist() == [[0, 1], [1, 0], [1, 2], [2, 0]]


def test_what_if_selects_near_partners_of_the_new_class(spatial_network):
    def list_added_pairs(network):
        edits = [ge.what_if(network, node, "team", "blue", samples=3) for node in (0, 3, 6, 9)]
        return np.vstack([get_pairs(sample, "add") for edit in edits for sample in edit.samples])

    pairs = list_added_pairs(spatial_network)
    plain_pairs = list_added_pairs(spatial_network.with_roles(nodes=None))
    assert np.mean(TEAMS[pairs[:, 1]] == "blue") > 0.8
    assert np.mean(DISTANCES[tuple(pairs.T)] < 0.25) > 0.7
    assert np.mean(DISTANCES[tuple(plain_pairs.T)] < 0.25) < 0.4


def test_what_if_reads_the_changed_column_only_through_the_denoiser(spatial_network):
    edit = ge.what_if(spatial_network, 0, "team", "blue", samples=0)
    expected = ge.what_if(spatial_network.with_roles(nodes={"team": None}), 0, "team", "blue", samples=0)
    assert edit.suggestions.equals(expected.suggestions)
    assert len(edit.evidence) == 3
    assert edit.evidence[-1] == "column team"


@pytest.mark.parametrize("node", [0, 120, 237])
def test_what_if_keeps_in_degree_and_out_degree(ranked_network, node):
    edit = ge.what_if(ranked_network, node, "team", "blue", samples=4)
    original = ranked_network.to_networkx()
    for changes in (*edit.samples, edit.get_recommended_changes()):
        graph = edit.apply(changes).to_networkx()
        assert graph.in_degree[node] == original.in_degree[node]
        assert graph.out_degree[node] == original.out_degree[node]
        assert np.mean(TEAMS[list(nx.all_neighbors(graph, node))] == "blue") > 0.3
    assert "direction" in edit.evidence


@pytest.mark.parametrize("seed", range(6))
def test_what_if_keeps_degrees_and_components_of_a_small_directed_network(seed):
    original = nx.gnm_random_graph(10, 18, seed=seed, directed=True)
    nx.set_node_attributes(original, {node: "ab"[node % 2] for node in original}, "team")
    node = max(range(0, 10, 2), key=original.degree)
    edit = ge.what_if(original, node, "team", "b")
    for sample in edit.samples:
        graph = edit.apply(sample).to_networkx()
        assert graph.in_degree[node] == original.in_degree[node]
        assert graph.out_degree[node] == original.out_degree[node]
        assert nx.number_weakly_connected_components(graph) <= nx.number_weakly_connected_components(original)


def build_columns(kind, classes):
    """Return columns of this `kind` that reveal `classes`."""
    rng = np.random.default_rng(2)
    noisy_classes = classes + 0.1 * rng.normal(size=NODE_COUNT)
    words = [rng.integers(10, size=6) + 10 * value for value in classes]
    block = rng.random((NODE_COUNT, 30)) < np.where(np.arange(30) % 3 == classes[:, None], 0.6, 0.05)
    return {
        "category": {"office": [f"office {value} {rng.integers(3)}" for value in classes]},
        "number": {"income": noisy_classes},
        "coordinate": {"latitude": 10 * noisy_classes, "longitude": 10 * POINTS[:, 0]},
        "text": {"description": [" ".join(f"word{index}" for index in row) for row in words]},
        "block": {f"x_{index}": values for index, values in enumerate(block.T.astype(int))},
    }[kind]


def fill_teams(columns, edges, teams=TEAMS, only="missing"):
    return ge.fill(ge.Network(pd.DataFrame({"team": teams.mask(MISSING_MASK), **columns}), edges), "team", only=only)


@pytest.mark.parametrize("kind", ["category", "number", "coordinate", "text", "block"])
@pytest.mark.parametrize("edges", [RANDOM_EDGES, TEAM_EDGES], ids=["random edges", "informative edges"])
def test_fill_reads_other_columns_also_for_isolated_nodes(kind, edges):
    edit = fill_teams(build_columns(kind, NODES % 3), edges)
    filled = edit.get_recommended_changes()
    assert len(filled) > 0.9 * MISSING_MASK.sum()
    assert np.mean(filled["value"].to_numpy() == TEAMS[filled["node"]].to_numpy()) > 0.95
    assert (filled["node"] >= NODE_COUNT - 24).sum() >= 5
    assert len(edit.evidence) == 3


def test_useless_columns_do_not_change_a_fill():
    classes = np.random.default_rng(3).integers(3, size=NODE_COUNT)
    columns = {}
    for kind in ("category", "number", "coordinate", "text", "block"):
        columns |= build_columns(kind, classes)
    edit = fill_teams(columns, TEAM_EDGES)
    assert edit.suggestions.equals(fill_teams({}, TEAM_EDGES).suggestions)
    assert edit.evidence == ["structure", "column team"]
    assert fill_teams(columns, RANDOM_EDGES).get_recommended_changes().empty


def test_fill_flags_a_value_that_contradicts_another_column():
    teams = TEAMS.mask(NODES == 1, "blue")
    flags = fill_teams(build_columns("category", NODES % 3), RANDOM_EDGES, teams, only="wrong").suggestions
    assert flags[["node", "value"]].to_numpy().tolist() == [[1, "green"]]


def test_imputed_values_of_another_column_are_no_evidence():
    columns = build_columns("category", NODES % 3) | {"graphedit_imputed_office": NODES >= NODE_COUNT - 24}
    edit = fill_teams(columns, TEAM_EDGES)
    assert edit.get_recommended_changes()["node"].max() < NODE_COUNT - 24
    assert "6 of these nodes have no path" in edit.notes[0]


def test_fill_ignores_a_column_whose_role_is_switched_off():
    nodes = pd.DataFrame({"team": TEAMS.mask(MISSING_MASK), **build_columns("number", NODES % 3)})
    edit = ge.fill(ge.Network(nodes, RANDOM_EDGES).with_roles(nodes={"income": None}), "team")
    assert edit.get_recommended_changes().empty
