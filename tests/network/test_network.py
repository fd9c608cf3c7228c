import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.changes import build_change_table, count_stored_edges
from graphedit_core.network.columns import get_column_names, get_node_column
from graphedit_core.network.constraints import drop_disconnecting_removals
from graphedit_core.network.markers import ADDED_COLUMN, PROBABILITY_COLUMN
from graphedit_core.network.statistics import compute_clustering


def build_table(*rows, columns=("source", "target", "action")):
    return pd.DataFrame(rows, columns=list(columns))


@pytest.fixture
def directed_network():
    edges = build_table(
        ("a", "b", 1), ("b", "a", 2**60 + 1), ("a", "c", 3), ("c", "c", 4), columns=["source", "target", "load"]
    )
    return ge.Network(pd.DataFrame({"size": [1, 2, 3, 4]}, index=list("abcd")), edges, directed=True)


def test_modifying_a_table_does_not_modify_the_network(directed_network):
    edges = directed_network.edges
    edges.loc[0, "load"] = 99
    assert directed_network.edges.loc[0, "load"] == 1
    assert directed_network.adjacency.toarray().sum(1).tolist() == [2, 1, 1, 0]


def test_added_edge_is_marked_oriented_by_degree_and_has_no_attributes(directed_network):
    changes = build_change_table(directed_network, np.array([[3, 0]]), True).assign(probability=0.7)
    edges = directed_network.with_roles(weight=None).apply(changes).edges
    assert edges.iloc[-1][["source", "target", ADDED_COLUMN, PROBABILITY_COLUMN]].tolist() == ["a", "d", True, 0.7]
    assert edges["load"].tolist() == [1, 2**60 + 1, 3, 4, pd.NA]


def test_removing_a_pair_removes_all_its_stored_edges_and_no_others(directed_network):
    changes = build_table(("b", "a", "remove"))
    assert count_stored_edges(directed_network, changes).tolist() == [2]
    changed = directed_network.apply(changes)
    assert changed.edges["load"].tolist() == [3, 4]
    assert changed.nodes.equals(directed_network.nodes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (build_table(("a", "z", "add")), "no node 'z'"),
        (build_table(("a", "d", "link")), "'link'"),
        (build_table(("a", "d", "add"), ("d", "a", "remove")), "both add and remove"),
    ],
)
def test_invalid_changes_raise(directed_network, changes, message):
    with pytest.raises(ge.InputError, match=message):
        directed_network.apply(changes)


def test_disconnecting_removals_are_dropped():
    cycle = ge.Network.from_networkx(nx.cycle_graph(4))
    changes = build_table((1, 2, "remove"), (3, 0, "remove"), (0, 2, "add"))
    assert drop_disconnecting_removals(cycle, changes.head(2)).index.tolist() == [0]
    assert drop_disconnecting_removals(cycle, changes).index.tolist() == [0, 1, 2]


def test_structural_columns_recover_communities_and_sides(planted_partition_network):
    assert "side" not in get_column_names(planted_partition_network)
    communities = get_node_column(planted_partition_network, "community")
    contingency_table = pd.crosstab(communities, planted_partition_network.nodes["block"])
    assert contingency_table.max().sum() >= 235
    two_mode_network = ge.Network.from_networkx(nx.davis_southern_women_graph())
    assert (get_node_column(two_mode_network, "side") == two_mode_network.nodes["bipartite"] + 1).all()
    with pytest.raises(ge.InputError, match="no node column 'age'"):
        get_node_column(two_mode_network, "age")


def test_clustering_equals_networkx(les_miserables_network):
    np.testing.assert_allclose(
        compute_clustering(les_miserables_network.adjacency),
        list(nx.clustering(les_miserables_network.to_networkx()).values()),
    )


def test_edge_index_after_apply_equals_a_recomputed_one():
    network = ge.Network(
        pd.DataFrame(index=list("dcbae")), pd.DataFrame({"source": list("abca"), "target": list("bcdb")})
    )
    actions = ["remove", "add", "add", "add"]
    edited = network.apply(pd.DataFrame({"source": list("bead"), "target": list("aaec"), "action": actions}))
    assert edited.ids[edited.edge_index.ravel()].tolist() == list("bccdea")
    assert edited.edge_index.tolist() == ge.Network(edited.nodes, edited.edges).edge_index.tolist()
