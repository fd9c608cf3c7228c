"""GraphML, GEXF, JSON, GML, Pajek and SIF as other programs write them."""

import io
import json

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput

TWO_NODES_XML = '<node id="a"/><node id="b"/>'


def build_graphml(body, keys="", default="undirected"):
    return f'<graphml>{keys}\n<graph edgedefault="{default}">\n{body}\n</graph></graphml>'


def build_gexf(nodes, edges="", attributes=""):
    return f'<gexf xmlns:viz="v"><graph>{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>'


def get_node_attributes(result):
    return dict(result.network.to_networkx().nodes.items())


@pytest.mark.parametrize(
    ("name", "text", "nodes"),
    [
        (
            "types by the value, as networkx declares them.graphml",
            build_graphml(
                '<node id="a"><data key="i">1</data></node><node id="b"><data key="f">2.5</data></node>',
                '<key id="i" for="node" attr.name="x" attr.type="long"/><key id="f" attr.name="x" attr.type="double"/>',
            ),
            {"a": {"x": 1.0}, "b": {"x": 2.5}},
        ),
        (
            "nonconforming values.graphml",
            build_graphml(
                '<node id="a"><data key="b"> True </data><data key="i">3.0</data><data key="new">4</data></node>',
                '<key id="b" attr.name="ok" attr.type="boolean"/><key id="i" attr.name="id" attr.type="int"/>',
            ),
            {"a": {"ok": True, "id": 3, "new": 4}},
        ),
        (
            "ports and graph data.xml",
            build_graphml('<data key="k">g</data><node id="a"><port name="p"><data key="k">p</data></port></node>'),
            {"a": {}},
        ),
        (
            "yEd Live.graphml",
            build_graphml(
                '<node id="a"><data key="k"><y:Label><y:Label.Text><![CDATA[A]]></y:Label.Text></y:Label></data></node>'
            ),
            {"a": {"label": "A"}},
        ),
        ("blank line first.graphml", '\n<?xml version="1.0"?>' + build_graphml(TWO_NODES_XML), {"a": {}, "b": {}}),
        (
            "utf16.graphml",
            ('<?xml version="1.0" encoding="UTF-8"?>' + build_graphml('<node id="é"/>')).encode("utf-16"),
            {"é": {}},
        ),
        (
            "cp1250.graphml",
            ('<?xml version="1.0" encoding="cp1250"?>' + build_graphml('<node id="ř"/>')).encode("cp1250"),
            {"ř": {}},
        ),
        (
            "defaults and viz.gexf",
            build_gexf(
                '<node id="a"><viz:color r="255" g="0" b="16"/><nodes><node id="b"/></nodes></node>',
                attributes='<attributes class="node"><attribute id="0" title="ok" type="boolean">'
                "<default>true</default></attribute></attributes>",
            ),
            {"a": {"ok": True, "color": "#FF0010"}, "b": {"ok": True, "parent": "a"}},
        ),
        (
            "dynamic.gexf",
            build_gexf(
                '<node id="a" start="1"><attvalue for="x" value="1" end="2"/><attvalue for="x" value="5"/></node>'
            ),
            {"a": {"start": 1, "x": 5, "x over time": '[{"value": "1", "end": "2"}]'}},
        ),
        (
            "yEd.gml",
            'Creator\t"yFiles"\nVersion\t"2.2"\ngraph\n[\nnode\n[\n'
            'id\t0\nlabel\t"R&D &#252;\n[x]"\ngraphics\n[\nx\t1.5\n]\n]\n]',
            {"0": {"label": "R&D ü\n[x]", "x": 1.5}},
        ),
        ("lists.gml", 'graph [ # note\n node [ id "a" t 1 t 2 p "C:\\" ] ]', {"a": {"t": [1, 2], "p": "C:\\"}}),
        ("unlisted.net", "*vertices 3\n2 b\n*edges\n1 2", {"1": {}, "b": {}, "3": {}}),
        ("duplicate labels.net", '*Vertices 2\n1 "x"\n2 "x"\n', {"1": {"label": "x"}, "2": {"label": "x"}}),
        (
            "project.paj",
            '*Network n\n*Vertices 1\n1 "a" 0.1 0.2 box ic Red\n*Arcs\n*Partition side\n*Vertices 1\n2\n',
            {"a": {"x": 0.1, "y": 0.2, "shape": "box", "ic": "Red", "side": 2}},
        ),
    ],
)
def test_node_attributes_are_parsed(name, text, nodes, open_content):
    assert get_node_attributes(open_content(text, name)) == nodes


@pytest.mark.parametrize(
    ("name", "text", "directed", "edges"),
    [
        (
            "mixed.graphml",
            build_graphml(TWO_NODES_XML + '<edge source="a" target="b"/><edge source="b" target="a" directed="true"/>'),
            True,
            [("a", "b", False), ("b", "a", True)],
        ),
        (
            "named edge.graphml",
            build_graphml(TWO_NODES_XML + '<edge id="road" source="a" target="b"/>'),
            False,
            [("a", "b", "road")],
        ),
        (
            "mixed.gexf",
            build_gexf(
                TWO_NODES_XML,
                '<edge source="a" target="b" type="directed"/><edge source="a" target="b" type="mutual"/>',
            ),
            True,
            [("a", "b", True), ("a", "b", False)],
        ),
        (
            "mixed.net",
            '*Vertices 2\n*Arcs :1 "likes"\n1 2 2 c Blue\n*Edges\n2 1\n',
            True,
            [("1", "2", "likes", "Blue", 2, True), ("2", "1", None, None, None, False)],
        ),
        (
            "Gephi.gexf",
            build_gexf(TWO_NODES_XML, '<edge source="a" target="b" weight="2"/><edge source="b" target="b"/>'),
            False,
            [("a", "b", 2), ("b", "b", 1)],
        ),
        ("matrix.net", "*Vertices 2\n*Matrix\n0 3\n0 0\n", True, [("1", "2", 3)]),
        ("two modes.net", "*Vertices 3 1\n*Matrix\n0 1\n", False, [("1", "3", 1)]),
        ("a.sif", "a pp b c\nd\n", False, [("a", "b", "pp"), ("a", "c", "pp")]),
        ("a.adjlist", "#-c\n# GMT\n# \na b c\nb c\nc\n", False, [("a", "b"), ("a", "c"), ("b", "c")]),
        ("directed.graphml.xml", build_graphml(TWO_NODES_XML, default="directed"), True, []),
    ],
)
def test_edges_and_direction_are_parsed(name, text, directed, edges, open_content, get_edge_rows):
    result = open_content(text, name)
    assert result.network.directed == directed
    assert get_edge_rows(result) == edges


ONE_EDGE_GRAPH = nx.DiGraph([("a", "b", {"w": 2})])
TWO_NODE_RECORDS = [{"id": "a"}, {"id": "b"}]


@pytest.mark.parametrize(
    ("document", "directed", "edges"),
    [
        (nx.node_link_data(ONE_EDGE_GRAPH, edges="links"), True, [("a", "b", 2)]),
        (nx.adjacency_data(ONE_EDGE_GRAPH.to_undirected()), False, [("a", "b", 2)]),
        (nx.cytoscape_data(ONE_EDGE_GRAPH), True, [("a", "b", 2)]),
        ({"nodes": TWO_NODE_RECORDS, "links": [{"source": 1, "target": 0}]}, False, [("b", "a")]),
        ({"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}, False, [("b", "a")]),
        ({"nodes": [{"name": "a"}, {"name": "a"}], "links": [{"source": 1, "target": 0}]}, False, [("1", "0")]),
        ({"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": "b", "target": "a"}]}, False, [("b", "a")]),
        ({"nodes": [{"id": 1}, {"id": 0}], "links": [{"source": 1, "target": 0.0}]}, False, [("1", "0")]),
        (
            {"nodes": TWO_NODE_RECORDS, "links": [{"source": TWO_NODE_RECORDS[0], "target": TWO_NODE_RECORDS[1]}]},
            False,
            [("a", "b")],
        ),
        ({"nodes": TWO_NODE_RECORDS, "edges": [{"from": "a", "to": "b"}]}, False, [("a", "b")]),
        ({"graph": {"directed": True, "nodes": {"a": {}, "b": {}}, "edges": [["a", "b", 2]]}}, True, [("a", "b", 2)]),
        ([{"data": {"id": "a"}}, {"data": {"source": "a", "target": "a"}}], False, [("a", "a")]),
        ([{"Source": 1234567890123456789, "Target": "b"}], False, [("1234567890123456789", "b")]),
        ([{"source": 1, "target": 2, "weight": "2.5"}], False, [("1", "2", 2.5)]),
        ([["a", "b"], ["b", "c"]], False, [("a", "b"), ("b", "c")]),
        (
            {
                "options": {"type": "mixed"},
                "edges": [{"source": 1, "target": 2}, {"source": 2, "target": 3, "undirected": True}],
            },
            True,
            [("1", "2", True), ("2", "3", False)],
        ),
    ],
)
def test_json_dialects_are_parsed(document, directed, edges, open_content, get_edge_rows):
    result = open_content(json.dumps(document), "a.txt")
    assert result.network.directed == directed
    assert get_edge_rows(result) == edges


def test_json_lines_are_parsed(open_content, get_edge_rows):
    assert get_edge_rows(open_content('{"source": 1, "target": 2}\n{"source": 2, "target": 3}\n')) == [
        ("1", "2"),
        ("2", "3"),
    ]


def test_links_that_may_be_indices_raise_ambiguous_input(open_content, get_edge_rows):
    text = json.dumps({"nodes": [{"id": 1}, {"id": 2}], "links": [{"source": 0, "target": 1}]})
    with pytest.raises(AmbiguousInput, match="positions"):
        open_content(text)
    assert get_edge_rows(open_content(text, links="positions")) == [("1", "2")]
    assert open_content(text, links="ids").unlisted_ids == ["0"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graphml", build_graphml(TWO_NODES_XML + TWO_NODES_XML), "Line 3: the node id 'a' appears more"),
        ("a.graphml", build_graphml('<edge source="a"/>'), "Line 3: an edge has no target"),
        ("a.graphml", build_graphml('<node id="R&D"/>'), "Line 3: the XML is malformed"),
        ("a.graphml", build_graphml("<hyperedge/>"), "hyperedge"),
        ("a.graphml", build_graphml(TWO_NODES_XML + "</graph><graph>"), "second graph"),
        ("a.graphml", '<!DOCTYPE g [<!ENTITY a "aa">]>' + build_graphml('<node id="&a;"/>'), "entity"),
        ("a.graphml", '<!DOCTYPE g [<!ENTITY a SYSTEM "other.txt">]>' + build_graphml("&a;"), "entity"),
        ("a.graphml", build_graphml("<a>" * 200), "nesting"),
        ("a.xml", '<?xml version="1.0"?><svg></svg>', "not a network"),
        ("a.json", "[" * 200 + "]" * 200, "nesting"),
        ("a.json", "[" * 20_000, "nesting"),
        ("a.json", '{"nodes": [1,\n2', "Line 2: the JSON is truncated"),
        ("a.json", '{"name": "x"}', "not a network"),
        ("a.json", '{"nodes": [1, 2], "ties": [[1, 2]]}', "'ties'"),
        ("a.json", '{"nodes": [1, 1], "links": []}', "more than once"),
        ("a.json", '{"nodes": 3, "links": [[1, 2]]}', "malformed"),
        ("a.gml", "graph [\n node [ id 1 ]\n node [", "Line 3.*truncated"),
        ("a.gml", 'graph [\n node [ label "x" ] ]', "Node 1 has no id"),
        ("a.gml", "graph [" + " a [" * 200, "nesting"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "Line 3: '3'"),
        ("a.net", "*Vertices 99999999999\n", "limit"),
        ("a.dot", "digraph G {\n a -> b;\n", "DOT"),
        ("a.gpickle", b"\x80\x04\x95", "pickle"),
        ("a.csv", bytes(range(9)) * 9, "binary"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_malformed_documents_raise_input_error(name, text, message, open_content):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        open_content(text, name)


NODE_ID_STRATEGY = st.text("abé森 &<>#%*'[", min_size=1, max_size=4).map("n{}.".format)
NETWORKX_WRITERS = {"graphml": nx.write_graphml_xml, "gexf": nx.write_gexf, "gml": nx.write_gml, "net": nx.write_pajek}


@pytest.mark.parametrize("suffix", NETWORKX_WRITERS)
@settings(derandomize=True, max_examples=20, deadline=None)
@given(
    edges=st.lists(st.tuples(NODE_ID_STRATEGY, NODE_ID_STRATEGY, st.floats(-1e9, 1e9)), min_size=1, max_size=5),
    directed=st.booleans(),
)
def test_networkx_output_is_parsed(suffix, edges, directed, open_content):
    graph = nx.MultiDiGraph() if directed else nx.MultiGraph()
    stream = io.BytesIO()
    graph.add_weighted_edges_from(edges)
    NETWORKX_WRITERS[suffix](graph, stream)
    network = open_content(stream.getvalue(), f"a.{suffix}").network
    names = network.nodes["label"].tolist() if suffix == "gml" else network.ids.tolist()
    weighted_edges = zip(network.edge_index, network.edges["weight"], strict=True)
    actual_edges = [(names[source], names[target], weight) for (source, target), weight in weighted_edges]
    assert network.directed == directed
    assert names == list(graph)
    assert actual_edges == list(graph.edges(data="weight"))
