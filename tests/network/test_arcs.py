import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.adjacency import get_edge_pairs
from graphedit_core.network.changes import RowCounts, count_changed_rows, count_stored_edges
from graphedit_core.network.constraints import drop_disconnecting_removals, get_removable_mask


def build_changes(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "action", "directed"])


def list_arcs(network):
    return (network.edges["source"] + network.edges["target"]).tolist()


@pytest.fixture
def network():
    edges = pd.DataFrame({"source": list("abcb"), "target": list("bcbc"), "year": [1, 2, 3, 4]})
    return ge.Network(pd.DataFrame(index=list("abcd")), edges, directed=True)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("b", "a", "add", True), ("b", "c", "remove", True)], ["ab", "cb", "ba"]),
        ([("b", "a", "add", False), ("b", "c", "remove", False)], ["ab"]),
        ([("b", "a", "add", None), ("b", "c", "remove", True)], ["ab", "cb"]),
        ([("b", "a", "add", True), ("a", "b", "remove", True)], ["bc", "cb", "bc", "ba"]),
        ([("b", "a", "remove", True), ("a", "b", "add", True)], ["ab", "bc", "cb", "bc"]),
        (
            [("a", "d", "add", True), ("d", "a", "add", True), ("a", "d", "add", True)],
            ["ab", "bc", "cb", "bc", "ad", "da"],
        ),
        ([("a", "d", "add", True), ("d", "a", "add", False)], ["ab", "bc", "cb", "bc", "ad"]),
        ([("a", "d", "add", False), ("a", "d", "add", True)], ["ab", "bc", "cb", "bc", "ad"]),
    ],
)
def test_arc_row_acts_on_one_arc(network, rows, expected):
    assert list_arcs(network.apply(build_changes(*rows))) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("a", "d", "add", True), ("a", "d", "remove", True)], "both add and remove"),
        ([("b", "a", "add", True), ("a", "b", "remove", False)], "both add and remove"),
        ([("b", "a", "add", False), ("a", "b", "remove", True)], "both add and remove"),
        ([("b", "a", "add", "no")], "True or False, not 'no'"),
    ],
)
def test_invalid_arc_rows_are_refused(network, rows, message):
    with pytest.raises(ge.InputError, match=message):
        network.apply(build_changes(*rows))


def test_arc_row_is_refused_in_an_undirected_network(network):
    undirected = ge.Network(network.nodes, network.edges)
    assert list_arcs(undirected.apply(build_changes(("c", "b", "remove", False)))) == ["ab"]
    with pytest.raises(ge.InputError, match="network is undirected"):
        undirected.apply(build_changes(("c", "b", "remove", True)))


def test_undirected_edge_of_a_mixed_network_holds_both_arcs():
    edges = pd.DataFrame({"source": ["a"], "target": ["b"], "year": [7], "directed": [False]})
    mixed = ge.Network(None, edges, directed=True)
    assert mixed.apply(build_changes(("b", "a", "add", True))).edges.equals(mixed.edges)
    for source, target in ("ab", "ba"):
        remaining = mixed.apply(build_changes((source, target, "remove", True)))
        assert remaining.edges.to_numpy().tolist() == [[target, source, 7, True]]
        assert remaining.ids[remaining.edge_index[0]].tolist() == [target, source]
    assert mixed.apply(build_changes(("a", "b", "remove", True), ("b", "a", "remove", True))).edges.empty


def test_stored_rows_are_counted_by_arc_or_by_pair(network):
    changes = build_changes(("b", "c", "remove", True), ("c", "b", "remove", False), ("b", "a", "add", True))
    assert count_stored_edges(network, changes).tolist() == [2, 3, 0]
    assert count_changed_rows(network, changes) == RowCounts(added=1, deleted=3)
    assert count_changed_rows(network, changes.head(1)) == RowCounts(added=0, deleted=2)
    assert count_changed_rows(network, changes.head(0)) == RowCounts(added=0, deleted=0)


def test_one_arc_of_a_mutual_bridge_is_removable(network):
    changes = build_changes(("c", "b", "remove", True), ("b", "c", "remove", True), ("a", "b", "remove", True))
    assert drop_disconnecting_removals(network, changes).index.tolist() == [0]
    reversal = build_changes(("a", "b", "remove", True), ("b", "a", "add", True))
    assert drop_disconnecting_removals(network, reversal).index.tolist() == [0, 1]


@pytest.mark.parametrize("seed", range(10))
def test_removable_equals_sequential_deletion(seed):
    graph = nx.gnm_random_graph(40, 50, seed=seed)
    adjacency = ge.Network.from_networkx(graph).adjacency
    candidates = np.random.default_rng(seed).permutation(get_edge_pairs(adjacency))[: 5 * (seed + 1)]
    expected = []
    for source, target in candidates.tolist():
        graph.remove_edge(source, target)
        expected.append(nx.has_path(graph, source, target))
        if not expected[-1]:
            graph.add_edge(source, target)
    assert get_removable_mask(adjacency, candidates).tolist() == expected
