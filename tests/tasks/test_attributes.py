import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.subgraphs import categories

EDGES = nx.to_pandas_edgelist(nx.planted_partition_graph(3, 50, 0.2, 0.01, seed=0))
TRUE_LABELS = pd.Series(np.repeat(["red", "green", "blue"], 50))
MISSING_MASK = TRUE_LABELS.index % 3 == 0


def build_network(team, edges=EDGES):
    return ge.Network(pd.DataFrame({"team": team, "name": [f"n{node}" for node in team.index]}), edges)


def compute_accuracy(suggestions, true_labels=TRUE_LABELS):
    return np.mean(suggestions["value"].to_numpy(object) == true_labels[suggestions["node"]].to_numpy(object))


def test_fill_imputes_missing_values_and_flags_a_wrong_one():
    observed_labels = TRUE_LABELS.mask(MISSING_MASK)
    observed_labels[[1, 3]] = "blue", " "
    edit = ge.fill(build_network(observed_labels), "team")
    suggestions = edit.suggestions
    assert set(suggestions["node"]) == {1, *TRUE_LABELS.index[MISSING_MASK]}
    assert suggestions.loc[suggestions["current"].notna(), ["node", "current", "value"]].to_numpy().tolist() == [
        [1, "blue", "red"]
    ]
    assert suggestions["probability"].is_monotonic_decreasing
    assert (edit.apply(suggestions).nodes["team"] == TRUE_LABELS).mean() > 0.98
    assert ge.fill(build_network(observed_labels), "team", only="wrong").suggestions["node"].tolist() == [1]
    assert 1 not in ge.fill(build_network(observed_labels), "team", only="missing").suggestions["node"].tolist()


def test_fill_handles_heterophily():
    edges = nx.to_pandas_edgelist(nx.bipartite.random_graph(75, 75, 0.08, seed=0))
    side = pd.Series(TRUE_LABELS.index // 75)
    edit = ge.fill(build_network(side.astype("Int64").mask(MISSING_MASK), edges), "team", only="missing")
    assert compute_accuracy(edit.suggestions, side) > 0.95
    assert edit.apply(edit.suggestions).nodes["team"].dtype == "Int64"
    assert len(edit.get_recommended_changes()) > 0.9 * MISSING_MASK.sum()


def test_fill_covers_multiple_windows(set_window_sizes):
    set_window_sizes(max_nodes=110, min_nodes=90, core_nodes=50)
    suggestions = ge.fill(build_network(TRUE_LABELS.mask(MISSING_MASK)), "team", only="missing").suggestions
    assert len(suggestions) == MISSING_MASK.sum()
    assert compute_accuracy(suggestions) > 0.95


def test_uninformative_column_gets_low_probabilities():
    shuffled = pd.Series(np.random.default_rng(0).permutation(TRUE_LABELS))
    assert (
        ge.fill(build_network(shuffled.mask(MISSING_MASK)), "team", only="missing").suggestions["probability"].mean()
        < 0.55
    )


@pytest.mark.parametrize(
    ("team", "column", "message"),
    [
        (TRUE_LABELS, "age", "no node column 'age'"),
        (TRUE_LABELS, "name", "occur only once"),
        (TRUE_LABELS.where(TRUE_LABELS == "red"), "team", "two different values"),
        (TRUE_LABELS.map(list), "team", "lists"),
        (TRUE_LABELS, "team", "nothing to fill"),
    ],
)
def test_fill_rejects_invalid_columns(team, column, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fill(build_network(team), column, only="missing")


def test_what_if_rewires_only_the_node_toward_its_new_class():
    network = build_network(TRUE_LABELS)
    edit = ge.what_if(network, 7, "team", "blue")
    original_graph = network.to_networkx()
    graphs = [edit.apply(sample).to_networkx() for sample in edit.samples]
    for graph in graphs:
        assert [node for node in graph if graph.nodes[node] != original_graph.nodes[node]] == [7]
        assert graph.nodes[7]["team"] == "blue"
        assert all(7 in edge for edge in nx.symmetric_difference(graph, original_graph).edges)
    assert np.mean([TRUE_LABELS[neighbor] == "blue" for graph in graphs for neighbor in graph[7]]) > 0.6
    assert np.mean([graph.degree[7] for graph in graphs]) == pytest.approx(original_graph.degree[7], rel=0.2)
    assert edit.suggestions.loc[0, ["action", "node", "current", "value"]].tolist() == ["set", 7, "red", "blue"]
    assert edit.samples[3].equals(ge.what_if(network, 7, "team", "blue").samples[3])


def test_what_if_on_an_uninformative_column_changes_few_edges():
    network = build_network(pd.Series(TRUE_LABELS.index % 2))
    samples = ge.what_if(network, 7, "team", "0").samples  # as typed in a terminal
    assert np.mean([(sample["action"] == "remove").sum() for sample in samples]) < 0.25 * network.adjacency[[7]].nnz


def test_what_if_accepts_a_node_without_value_or_candidate_edges():
    edges = nx.to_pandas_edgelist(nx.complete_graph(4))
    edit = ge.what_if(build_network(pd.Series([None, "a", "b", "b"]), edges), 0, "team", "a", samples=2)
    assert edit.samples[0]["action"].tolist() == ["set"]


@pytest.mark.parametrize(
    ("node", "value", "message"),
    [
        (7, "red", "already has"),
        (7, "pink", "No node has 'pink'"),
        (999, "red", "no node 999"),
        (150, "blue", "0 neigh"),
    ],
)
def test_what_if_rejects_invalid_arguments(node, value, message):
    with pytest.raises(ge.InputError, match=message):
        ge.what_if(build_network(pd.concat([TRUE_LABELS, pd.Series({150: "red"})])), node, "team", value)


def test_known_values_are_replaced_by_default_only_on_request():
    observed_labels = TRUE_LABELS.mask(MISSING_MASK)
    observed_labels[1] = "blue"
    assert 1 not in ge.fill(build_network(observed_labels), "team").get_recommended_changes()["node"].tolist()
    assert ge.fill(build_network(observed_labels), "team", only="wrong").get_recommended_changes()["node"].tolist() == [
        1
    ]


def test_nodes_without_a_path_to_a_known_value_are_not_filled():
    edges = pd.concat([EDGES, nx.to_pandas_edgelist(nx.cycle_graph(range(150, 162)))])
    team = (TRUE_LABELS == "red").map({True: "red", False: "other"}).mask(MISSING_MASK).reindex(range(163))
    edit = ge.fill(build_network(team, edges), "team", only="missing")
    filled = edit.get_recommended_changes()["node"]
    assert filled.max() < 150
    assert len(filled) > 0.9 * MISSING_MASK.sum()
    assert "13 of these nodes have no path" in edit.notes[0]


@pytest.mark.parametrize("frequencies", [(0.5, 0.5), (0.85, 0.15), (0.6, 0.3, 0.1)])
@pytest.mark.parametrize("seed", range(2))
def test_random_column_gets_no_recommendation(frequencies, seed):
    team = pd.Series(np.random.default_rng(seed).choice(len(frequencies), 150, p=frequencies)).mask(MISSING_MASK)
    edit = ge.fill(build_network(team), "team", only="missing")
    assert edit.get_recommended_changes().empty
    assert "no value is recommended" in edit.notes[0]


@pytest.mark.parametrize(("class_count", "bucket_count"), [(224, 200), (120, 16)])
def test_fill_distinguishes_classes_that_share_a_bucket(class_count, bucket_count, monkeypatch):
    monkeypatch.setattr(categories, "MAX_BUCKETS", bucket_count)
    graph = nx.ring_of_cliques(class_count, 4)
    true_labels = pd.Series(np.arange(len(graph)) // 4)
    missing_mask = true_labels.index % 8 == 2
    network = build_network(true_labels.mask(missing_mask), nx.to_pandas_edgelist(graph))
    filled = ge.fill(network, "team", only="missing").get_recommended_changes()
    assert len(filled) > 0.9 * missing_mask.sum()
    assert compute_accuracy(filled, true_labels) > 0.98


def test_what_if_reserves_buckets_for_its_classes(monkeypatch):
    monkeypatch.setattr(categories, "MAX_BUCKETS", 3)
    edges = nx.to_pandas_edgelist(nx.planted_partition_graph(5, 30, 0.3, 0.01, seed=0))
    edit = ge.what_if(build_network(pd.Series(TRUE_LABELS.index // 30), edges), 7, "team", 3, samples=1)
    assert np.mean([neighbor // 30 == 3 for neighbor in edit.apply(edit.samples[0]).to_networkx()[7]]) > 0.5


def test_applied_values_are_marked_as_imputed():
    edit = ge.fill(build_network(TRUE_LABELS.mask(MISSING_MASK)), "team")
    changes = edit.get_recommended_changes().head(5)
    marks = edit.apply(changes).nodes["graphedit_imputed_team"]
    assert sorted(marks.index[marks]) == sorted(changes["node"])


def test_imputed_values_are_no_evidence():
    observed_labels = TRUE_LABELS.mask(MISSING_MASK)
    misleading = observed_labels.mask(TRUE_LABELS.index % 6 == 0, "blue")
    nodes = pd.DataFrame({"team": misleading, "graphedit_imputed_team": TRUE_LABELS.index % 6 == 0})
    marked = ge.Network(nodes, EDGES)
    expected = ge.fill(build_network(observed_labels), "team", only="missing").suggestions.set_index("node")
    suggestions = ge.fill(marked, "team", only="missing").suggestions.set_index("node")
    assert set(suggestions.index) == set(range(3, 150, 6))
    assert suggestions["probability"].equals(expected.loc[suggestions.index, "probability"])
    expected_sample = ge.what_if(build_network(observed_labels), 7, "team", "blue", samples=1).samples[0]
    assert ge.what_if(marked, 7, "team", "blue", samples=1).samples[0].equals(expected_sample)
    with pytest.raises(ge.InputError, match="marks imputed values"):
        ge.fill(marked, "graphedit_imputed_team")


def test_what_if_preserves_connectivity_and_degree():
    pendants = pd.DataFrame({"source": [7, 7, 7, 7, 152], "target": [150, 151, 152, 153, 153]})
    network = build_network(TRUE_LABELS.reindex(range(154), fill_value="red"), pd.concat([EDGES, pendants]))
    edit = ge.what_if(network, 7, "team", "blue")
    graphs = [edit.apply(changes).to_networkx() for changes in (*edit.samples, edit.suggestions)]
    assert all(map(nx.is_connected, graphs))
    assert np.mean([graph.degree[7] for graph in graphs[:-1]]) == pytest.approx(network.adjacency[[7]].nnz, rel=0.2)


@pytest.mark.parametrize("samples", [0, 1])
def test_what_if_recommends_its_first_sample(samples):
    network = build_network(TRUE_LABELS)
    expected = ge.what_if(network, 7, "team", "blue", samples=1).samples[0]
    recommended = ge.what_if(network, 7, "team", "blue", samples=samples).get_recommended_changes()
    assert set(recommended["action"]) == {"set", "add", "remove"}
    assert recommended[expected.columns].reset_index(drop=True).equals(expected)


def test_what_if_preserves_two_mode_sides():
    rng = np.random.default_rng(0)
    edges = pd.DataFrame({"source": rng.integers(75, size=130), "target": rng.integers(75, 150, size=130)})
    network = build_network(pd.Series(np.random.default_rng(1).integers(2, size=150)), edges)
    node = int(edges["source"].mode()[0])
    changes = ge.what_if(network, node, "team", 1 - network.nodes.loc[node, "team"]).suggestions.iloc[1:]
    added = changes[changes["action"] == "add"]
    assert len(added) > 0
    assert (added["target"] >= 75).all()


def test_row_order_has_no_effect():
    network = build_network(TRUE_LABELS.mask(MISSING_MASK))
    shuffled = ge.Network(network.nodes.sample(frac=1, random_state=0), network.edges.sample(frac=1, random_state=0))
    assert ge.fill(shuffled, "team").suggestions.equals(ge.fill(network, "team").suggestions)
    expected = ge.what_if(network, 7, "team", "blue", samples=0).suggestions
    assert ge.what_if(shuffled, 7, "team", "blue", samples=0).suggestions.equals(expected)
