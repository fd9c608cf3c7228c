"""Inputs that justify each custom parser: the library's parser fails on them or misreads them, and ours does not.

If a library assertion fails after an upgrade, reconsider whether the custom parser is still needed.
"""

import csv
import io

import networkx as nx
import pyarrow as pa
import pytest
from pyarrow import csv as arrow_csv
from scipy.io import mmread

from graphedit_core import InputError

NODES_XML = '<node id="a"/><node id="b"/>'


def build_graphml(body, keys=""):
    namespace = "http://graphml.graphdrawing.org/xmlns"
    return f'<graphml xmlns="{namespace}">{keys}<graph edgedefault="undirected">{body}</graph></graphml>'.encode()


def build_gexf(nodes, edges=""):
    namespaces = 'xmlns="http://www.gexf.net/1.2draft" xmlns:viz="http://www.gexf.net/1.2draft/viz"'
    graph = f'<graph defaultedgetype="undirected"><nodes>{nodes}</nodes><edges>{edges}</edges></graph>'
    return f'<gexf {namespaces} version="1.2">{graph}</gexf>'.encode()


NETWORKX_READERS = {
    "graphml": nx.read_graphml,
    "gexf": nx.read_gexf,
    "gml": nx.read_gml,
    "net": nx.read_pajek,
    "edgelist": nx.read_edgelist,
}
# name: suffix, content, exception that networkx raises, expected edge count
INPUTS_REJECTED_BY_NETWORKX = {
    "GraphML with mixed directions": (
        "graphml",
        build_graphml(NODES_XML + '<edge source="a" target="b"/><edge source="b" target="a" directed="true"/>'),
        nx.NetworkXError,
        2,
    ),
    "GraphML with a capitalized type": (
        "graphml",
        build_graphml(NODES_XML, '<key id="k" for="node" attr.name="city" attr.type="String"/>'),
        KeyError,
        0,
    ),
    "GEXF with a hex color": (
        "gexf",
        build_gexf('<node id="a"><viz:color hex="#FF0000"/></node><node id="b"/>'),
        TypeError,
        0,
    ),
    "GEXF with mixed directions": (
        "gexf",
        build_gexf(NODES_XML, '<edge id="0" source="a" target="b" type="directed"/>'),
        nx.NetworkXError,
        1,
    ),
    "GML in UTF-8": (
        "gml",
        'graph [ node [ id 1 label "é" ] node [ id 2 label "b" ] ]'.encode(),
        nx.NetworkXError,
        0,
    ),
    "GML with duplicate labels": (
        "gml",
        b'graph [ node [ id 1 label "a" ] node [ id 2 label "a" ] ]',
        nx.NetworkXError,
        0,
    ),
    "GML without labels": ("gml", b"graph [ node [ id 1 ] node [ id 2 ] ]", nx.NetworkXError, 0),
    "GML with undeclared parallel edges": (
        "gml",
        b'graph [ node [ id 1 label "a" ] node [ id 2 label "b" ] '
        b"edge [ source 1 target 2 ] edge [ source 1 target 2 ] ]",
        nx.NetworkXError,
        2,
    ),
    "two-mode Pajek": ("net", b'*Vertices 2 1\n1 "a"\n2 "b"\n*Edges\n1 2\n', ValueError, 1),
    "edge list with numpy scalars": ("edgelist", b"a b {'weight': np.float64(2.0)}\n", TypeError, 1),
}


@pytest.mark.parametrize("case_name", INPUTS_REJECTED_BY_NETWORKX)
def test_networkx_rejects_readable_input(case_name, open_content):
    suffix, data, exception_type, edge_count = INPUTS_REJECTED_BY_NETWORKX[case_name]
    with pytest.raises(exception_type):
        NETWORKX_READERS[suffix](io.BytesIO(data))
    network = open_content(data, f"a.{suffix}").network
    assert len(network.ids) == 2
    assert len(network.edges) == edge_count


def test_networkx_does_not_apply_graphml_key_defaults(open_content):
    data = build_graphml(NODES_XML, '<key id="k" for="node" attr.name="age" attr.type="int"><default>7</default></key>')
    assert nx.read_graphml(io.BytesIO(data)).nodes["a"] == {}
    assert open_content(data, "a.graphml").network.nodes["age"].tolist() == [7, 7]


def test_networkx_misreads_pajek_edge_lists(open_content, get_edge_rows):
    data = b'*Vertices 3\n1 "a"\n2 "b"\n3 "c"\n*Edgeslist\n1 2 3\n'
    assert list(nx.read_pajek(io.BytesIO(data)).edges(data="weight")) == [("a", "b", 3)]
    assert get_edge_rows(open_content(data, "a.net")) == [("a", "b"), ("a", "c")]


def test_networkx_merges_pajek_vertices_with_equal_labels(open_content):
    data = b'*Vertices 2\n1 "a"\n2 "a"\n'
    assert len(nx.read_pajek(io.BytesIO(data))) == 1
    assert len(open_content(data, "a.net").network.ids) == 2


def test_scipy_drops_weights_that_the_banner_does_not_declare(open_content, get_edge_rows):
    data = b"%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2 0.5\n"
    assert mmread(io.BytesIO(data), spmatrix=False).data.tolist() == [1]
    assert get_edge_rows(open_content(data, "a.mtx")) == [("1", "2", 0.5)]


def test_pyarrow_rejects_rows_of_unequal_length(open_content, get_edge_rows):
    data = b'source,target,weight\n"a",b,2\nb,c\n'
    with pytest.raises(pa.ArrowInvalid):
        arrow_csv.read_csv(io.BytesIO(data))
    assert get_edge_rows(open_content(data)) == [("a", "b", 2), ("b", "c", None)]


def test_pyarrow_keeps_quotes_after_a_space(open_content, get_edge_rows):
    data = b'source,target\na, "b"\n'
    assert arrow_csv.read_csv(io.BytesIO(data))["target"].to_pylist() == [' "b"']
    assert get_edge_rows(open_content(data)) == [("a", "b")]


def test_libraries_merge_rows_after_an_unclosed_quote(open_content):
    text = 'source,target\na,"b\nc,d\ne,f\n'
    assert arrow_csv.read_csv(io.BytesIO(text.encode())).num_rows == 1
    assert list(csv.reader(io.StringIO(text)))[1:] == [["a", "b\nc,d\ne,f\n"]]
    with pytest.raises(InputError, match=r"Line 2: the quote .* is never closed"):
        open_content(text)


def test_csv_module_removes_literal_quotes(open_content, get_edge_rows):
    text = 'source,target\n"The" Boss,b\n'
    assert list(csv.reader(io.StringIO(text)))[1] == ["The Boss", "b"]
    assert get_edge_rows(open_content(text)) == [('"The" Boss', "b")]


@pytest.mark.parametrize(
    ("text", "first_edge"),
    [("a;b;1,5\nb;c;2,5\n", ("a", "b", 1.5)), ("Li, Bo;Ng, Al\nNg, Al;Wu, Di\n", ("Li, Bo", "Ng, Al"))],
)
def test_csv_sniffer_takes_commas_in_values_for_the_separator(text, first_edge, open_content, get_edge_rows):
    assert csv.Sniffer().sniff(text).delimiter == ","
    assert get_edge_rows(open_content(text))[0] == first_edge
