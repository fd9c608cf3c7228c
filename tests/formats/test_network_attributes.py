import io
import json

import networkx as nx
import pandas as pd
import pytest

from graphedit_core import InputError, Network
from graphedit_core.formats import dump_network, load_network, losses, serialize_network

GRAPH_ATTRIBUTES = {"name": "Rivers & <canals> 森", "year": 2020, "scale": 0.5}
GRAPH = nx.Graph([("a", "b"), ("b", "c")], **GRAPH_ATTRIBUTES)
NETWORKX_WRITERS = {"graphml": nx.write_graphml, "gml": nx.write_gml}
NETWORKX_READERS = {
    "graphml": nx.read_graphml,
    "gml": nx.read_gml,
    "json": lambda file: nx.node_link_graph(json.load(file)),
}
SELF_LOOP_XML = '<node id="a"/><edge source="a" target="a"/>'


@pytest.mark.parametrize("suffix", NETWORKX_WRITERS)
def test_graph_attributes_from_networkx_are_parsed(suffix, open_content):
    stream = io.BytesIO()
    NETWORKX_WRITERS[suffix](GRAPH, stream)
    assert open_content(stream.getvalue(), f"a.{suffix}").network.attributes == GRAPH_ATTRIBUTES


@pytest.mark.parametrize("convert_graph", [nx.node_link_data, nx.adjacency_data, nx.cytoscape_data])
def test_graph_attributes_in_json_are_parsed(convert_graph, open_content):
    assert open_content(json.dumps(convert_graph(GRAPH)), "a.json").network.attributes == GRAPH_ATTRIBUTES


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (
            '<graphml><key id="k" for="graph" attr.name="year" attr.type="int"><default>7</default></key>'
            '<key id="c" attr.name="colour"><default>red</default></key><graph><data key="blank"/>'
            '<node id="group"><graph><data key="k">8</data></graph></node></graph></graphml>',
            {"year": 7},
        ),
        (
            '<gexf><meta lastmodifieddate="2020-01-01"><creator>Ana</creator><description/></meta>'
            f'<graph mode="static" name="Rivers">{SELF_LOOP_XML}</graph></gexf>',
            {"creator": "Ana", "name": "Rivers"},
        ),
        ('graph [ directed 1 tag "a" tag "b" box [ x 1 ] node [ id 1 ] ]', {"tag": ["a", "b"], "box": {"x": 1}}),
        ('{"attributes": {"name": "R"}, "options": {}, "nodes": [{"key": "a"}], "edges": []}', {"name": "R"}),
        ('{"graph": {"label": "R", "metadata": {"n": 1}, "nodes": {"a": {}}}}', {"label": "R", "n": 1}),
        ("*Network Two rivers\n*Vertices 2\n*Edges\n1 2\n", {"name": "Two rivers"}),
    ],
)
def test_graph_attributes_from_other_programs_are_parsed(content, expected, open_content):
    assert open_content(content, "a.txt").network.attributes == expected


@pytest.mark.parametrize("suffix", NETWORKX_READERS)
def test_networkx_reads_written_graph_attributes(suffix):
    actual = NETWORKX_READERS[suffix](io.BytesIO(serialize_network(Network.from_networkx(GRAPH), suffix))).graph
    assert {name: actual[name] for name in GRAPH_ATTRIBUTES} == GRAPH_ATTRIBUTES


def test_gexf_stores_description_natively_and_name_in_the_schema():
    network = Network.from_networkx(nx.Graph([("a", "b")], name="R & D", description="<b>"))
    data = serialize_network(network, "gexf")
    assert "name" not in nx.read_gexf(io.BytesIO(data)).graph
    assert "no graph name" in losses(network, "gexf")[0]
    assert b"<meta><description>&lt;b&gt;</description></meta>" in data


def test_graph_attributes_are_preserved_by_options_joins_and_edits(open_content):
    data = serialize_network(Network.from_networkx(GRAPH), "graphml")
    network = open_content(data, "a.graphml", nodes="id,age\na,1\nb,2\n", directed=True).network
    edited = network.apply(pd.DataFrame({"source": ["a"], "target": ["c"], "action": ["add"]}))
    edited.attributes.clear()
    assert edited.subnetwork(["a", "c"]).copy().to_networkx().graph == GRAPH_ATTRIBUTES


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_edge_list_losses_include_graph_attributes(suffix):
    assert "'name', 'year', 'scale'" in " ".join(losses(Network.from_networkx(GRAPH), suffix))


def test_corrupt_stored_attributes_raise_input_error():
    with pytest.raises(InputError, match="damaged"):
        load_network(dump_network(Network.from_networkx(GRAPH))[:20])


def test_attribute_with_lone_surrogate_round_trips(open_content):
    attributes_json = r'{"name": "cut \ud83d", "__Annotations": [], "by": null}'
    text = '{"data": ' + attributes_json + ', "elements": {"nodes": [{"data": {"id": "a"}}], "edges": []}}'
    network = open_content(text, "a.json").network
    assert network.attributes == {"name": "cut \ud83d"}
    for suffix in ("graphml", "gml"):
        assert open_content(serialize_network(network, suffix), f"a.{suffix}").network.attributes == network.attributes
