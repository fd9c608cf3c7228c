import subprocess
import sys

import networkx as nx
import pandas as pd
import pytest
from lxml import html

import graphedit_core as ge

MARKUP = '"></iframe><img src=x>'


@pytest.fixture(scope="module")
def marked_network():
    graph = nx.relabel_nodes(nx.karate_club_graph(), {0: MARKUP})
    nx.set_node_attributes(graph, MARKUP, MARKUP)
    return ge.Network.from_networkx(graph)


def test_an_edit_is_drawn_with_its_changes_in_the_region(marked_network):
    suggestions = pd.DataFrame({"source": [9, 1, 1], "target": [1, 4, 33], "probability": [0.9, 0.2, 0.1]})
    edit = ge.Edit(network=marked_network, suggestions=suggestions.assign(action="add"), device="cpu")
    after_pane = ge.draw_network(edit, [1, 4, 9], color_by="club").scene["panes"][1]
    marks = [(mark["source"], mark["target"], mark["kind"]) for mark in after_pane["marks"]]
    assert marks == [(2, 0, "add"), (0, 1, "suggested")]
    assert len(set(after_pane["colors"])) == 2


def test_an_edit_of_node_values_is_drawn_in_the_new_colors(marked_network):
    change = {"node": 1, "column": "club", "value": "Officer", "action": "set", "probability": 0.9}
    edit = ge.Edit(network=marked_network, suggestions=pd.DataFrame([change]), device="cpu")
    panes = ge.draw_network(edit, [1, 33], color_by="club").scene["panes"]
    assert [len(set(pane["colors"])) for pane in panes] == [2, 1]


def test_text_stays_text_in_a_notebook(marked_network):
    edit = ge.Edit(network=marked_network, suggestions=marked_network.edges, device="cpu", notes=[MARKUP])
    for value in (marked_network, edit):
        element = html.fromstring(value._repr_html_())
        assert not element.findall(".//img")
        assert MARKUP in element.text_content()
    elements = html.fragments_fromstring(ge.draw_network(marked_network, color_by=MARKUP)._repr_html_())
    assert [element.tag for element in elements] == ["iframe"]
    assert MARKUP not in elements[0].get("srcdoc")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"region": []}, "no node to draw"),
        ({"region": 3}, "list of node ids"),
        ({"region": [-1]}, "no node -1"),
        ({"color_by": "age"}, "color_by"),
        ({}, "at most 5,000 nodes"),
    ],
)
def test_invalid_input_is_named(options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.draw_network(nx.path_graph(5001), **options)


def test_save_needs_a_known_suffix(tmp_path):
    with pytest.raises(ge.InputError, match=r"\.png or \.html"):
        ge.draw_network(nx.path_graph(1)).save(tmp_path / "figure.svg")


def test_drawing_imports_neither_streamlit_nor_torch(tmp_path):
    code = (
        "import sys, networkx, graphedit_core\n"
        "graphedit_core.draw_network(networkx.path_graph(3)).save(sys.argv[1])\n"
        "print(sorted({'streamlit', 'torch'} & set(sys.modules)))"
    )
    path = tmp_path / "figure.png"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True) == "[]\n"
    assert path.read_bytes().startswith(b"\x89PNG")
