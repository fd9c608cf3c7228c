import subprocess
import sys

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.coercion import coerce_network
from graphedit_core.network.node_values import find_category_problem

TEAMS = ["two", "zero", "one"]
EDGES = pd.DataFrame({"source": [0, 1], "target": [1, 2]})


@pytest.mark.parametrize("name", ["id", "Id", "ID", "node_id"])
@pytest.mark.parametrize("ids", [[2, 0, 1], ["2", "0", "1"], [2.0, 0.0, 1.0]])
def test_id_column_identifies_nodes(name, ids):
    nodes = pd.DataFrame({name: ids, "team": TEAMS})
    for table in (nodes, nodes.sort_values("team")):
        assert ge.Network(table, EDGES).nodes.to_dict() == {"team": {2: "two", 0: "zero", 1: "one"}}


def test_integer_ids_join_text_endpoints():
    nodes = pd.DataFrame({"id": [2, 0, 1], "team": TEAMS})
    for table in (nodes, nodes.set_index("id")):
        assert ge.Network(table, EDGES.astype(str)).nodes["team"].to_dict() == {"2": "two", "0": "zero", "1": "one"}


def test_endpoint_missing_from_the_id_column_is_appended():
    network = ge.Network(pd.DataFrame({"id": [2, 0], "team": TEAMS[:2]}), EDGES)
    assert network.nodes["team"].fillna("unknown").to_dict() == {2: "two", 0: "zero", 1: "unknown"}


@pytest.mark.parametrize(
    "nodes",
    [
        pd.DataFrame({"id": [2, 0, 1]}).rename_axis("id"),
        pd.DataFrame({"id": [2, 0, 1]}).rename_axis("number"),
        pd.DataFrame({"id": ["x", "y", "z"]}),
    ],
)
def test_index_is_kept_if_it_is_named_or_alone_matches(nodes):
    assert ge.Network(nodes, EDGES).nodes["id"].to_dict() == nodes["id"].to_dict()


def test_replaced_index_becomes_a_column():
    nodes = pd.DataFrame({"id": [2, 0, 1], "team": TEAMS}).set_index("team")
    assert ge.Network(nodes, EDGES).nodes.to_dict() == {"team": {2: "two", 0: "zero", 1: "one"}}


@pytest.mark.parametrize("name", ["id", "ID"])
@pytest.mark.parametrize("suffix", ["graphml", "json", "zip"])
def test_attribute_called_id_stays_an_attribute(tmp_path, name, suffix):
    graph = nx.path_graph(3)
    nx.set_node_attributes(graph, {0: 2, 1: 0, 2: 1}, name)
    network = ge.Network.from_networkx(graph)
    ge.write(network, tmp_path / f"path.{suffix}")
    for found in (network, ge.read(tmp_path / f"path.{suffix}")):
        assert dict(found.to_networkx().nodes(data=name)) == {0: 2, 1: 0, 2: 1}


@pytest.mark.parametrize(
    ("columns", "edges", "message"),
    [
        ({"id": [1, 2, 3]}, EDGES, "has 2 of the 3 ids"),
        ({"id": [7, 8, 9]}, EDGES + 100, "No source or target, such as 100"),
        ({"name": ["a", "b"]}, pd.DataFrame({"source": ["a"], "target": ["b"]}), "has no 'id' column"),
        ({"id": [0, 1, 2, 2]}, EDGES, "more than once"),
        ({"id": [0, 1, 2, None]}, EDGES, "Row 4"),
        ({"id": ["0", "1", "02"]}, EDGES, "such as '02'"),
    ],
)
def test_ambiguous_join_raises(columns, edges, message):
    with pytest.raises(ge.InputError, match=message):
        ge.Network(pd.DataFrame(columns), edges)


def test_graphs_and_edge_tables_are_coerced():
    network = ge.Network(None, EDGES)
    assert coerce_network(network) is network
    tables = (EDGES, EDGES.rename(columns=str.title).assign(weight=1), EDGES.set_axis(["author", "paper"], axis=1))
    for value in (nx.path_graph(3), network.to_pyg(), *tables):
        assert coerce_network(value).edge_index.tolist() == [[0, 1], [1, 2]]
        assert ge.egonet(value, 0, hops=1) == [0, 1]
        assert ge.region_style(value, [0, 1, 2])["max_degree"] == 2


@pytest.mark.parametrize(
    ("value", "message"),
    [("edges.csv", r"ge\.read"), ([(0, 1)], "not list"), (pd.DataFrame(columns=["a", "b", "c"]), "'a', 'b', 'c'")],
)
def test_other_values_are_refused(value, message):
    with pytest.raises(ge.InputError, match=message):
        coerce_network(value)


def test_coercion_imports_neither_torch_nor_networkx():
    code = (
        "import sys, pandas; from graphedit_core.network.coercion import coerce_network;"
        "coerce_network(pandas.DataFrame({'source': [0], 'target': [1]}));"
        "print(sorted({'torch', 'networkx'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_column_of_224_categories_is_usable():
    assert find_category_problem(pd.Series([f"country {number % 224}" for number in range(1000)])) is None
