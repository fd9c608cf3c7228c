import networkx as nx
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data

from graphedit_core import Network
from graphedit_core.network.summary import NetworkSummary, summarize_network


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
@pytest.mark.parametrize("ids", [("a", "b", "c"), (3, 1, 2**70), ((0, 1), (1, 0), (1, 1)), (1, "1", 2.5)])
def test_networkx_round_trip(graph_class, ids):
    first, second, isolated = ids
    graph = graph_class()
    graph.add_nodes_from(
        [(first, {"id": "x", "big": 2**60 + 1, "tags": [1]}), (second, {"ok": True, 7: 0.5}), (isolated, {})]
    )
    graph.add_edges_from(
        [(first, second, {"source": "survey", "target": 1}), (first, second, {"key": 0}), (second, second, {})]
    )
    restored = Network.from_networkx(graph).to_networkx()
    assert type(restored) is graph_class
    assert list(restored.nodes(data=True)) == list(graph.nodes(data=True))
    assert list(restored.edges(data=True)) == list(graph.edges(data=True))


def test_to_networkx_returns_a_multigraph_only_for_parallel_edges():
    edges = pd.DataFrame({"source": ["a", "b"], "target": ["b", "a"]})
    assert type(Network(None, edges).to_networkx()) is nx.MultiGraph
    assert type(Network(None, edges, directed=True).to_networkx()) is nx.DiGraph
    assert len(Network.from_networkx(nx.Graph()).to_networkx()) == 0


@pytest.mark.parametrize("directed", [False, True])
def test_pyg_round_trip(directed):
    nodes = pd.DataFrame(
        {"x_0": [1.0, 2, 3], "x_1": [4.0, 5, 6], "club": ["p", None, "q"], "y": [0, 1, 0]}, index=list("abc")
    )
    edges = pd.DataFrame({"source": ["a", "a", "c"], "target": ["b", "b", "c"], "weight": [0.5, 2, 1]})
    network = Network(nodes, edges, directed)
    data = network.to_pyg()
    assert data.validate()
    assert data.x.tolist() == [[1, 4], [2, 5], [3, 6]]
    assert data.edge_weight.tolist() == ([0.5, 2, 1] if directed else [0.5, 2, 1, 0.5, 2])
    restored = Network.from_pyg(data)
    assert restored.directed == directed
    pd.testing.assert_frame_equal(restored.nodes, network.nodes, check_dtype=False, check_like=True)
    pd.testing.assert_frame_equal(restored.edges, network.edges, check_dtype=False)


def test_pyg_edges_whose_reverse_has_another_value_are_directed():
    data = Data(edge_index=torch.tensor([[0, 1], [1, 0]]), edge_attr=torch.tensor([[1.0], [2.0]]), num_nodes=3)
    network = Network.from_pyg(data)
    assert network.directed
    assert network.ids.tolist() == [0, 1, 2]
    assert network.edges["attr_0"].tolist() == [1, 2]


def test_summary_counts_loops_parallel_edges_and_components():
    edges = pd.DataFrame({"source": list("abcd"), "target": list("bacb")})
    network = Network(pd.DataFrame(index=["isolated"]), edges)
    assert summarize_network(network) == NetworkSummary(
        nodes=5,
        edges=4,
        directed=False,
        parallel_edges=1,
        self_loops=1,
        isolated_nodes=2,
        components=3,
        largest_component=3,
    )
