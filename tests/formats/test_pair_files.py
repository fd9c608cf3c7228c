from io import BytesIO

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats import serialize_network
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.pair_files import read_pair_file

NUMBERED_NETWORK = ge.Network.from_networkx(nx.path_graph(9))
NAMED_NETWORK = ge.Network.from_networkx(nx.path_graph(["Ana Oakby", "bo", "007", "Zoë", "=1+1"]))


def read_rows(content, network=NUMBERED_NETWORK, name="pairs.csv", **options):
    file = InMemoryFile(name, content.encode() if isinstance(content, str) else content)
    return list(read_pair_file(file, network, **options).pairs.itertuples(index=False, name=None))


@pytest.mark.parametrize(
    "text",
    [
        "source,target\n5,1\n0,2\n5,1\n",
        "5 1\n0 2\n5 1",
        "\ufeffFrom;To;Note\r\n5;1;x\r\n0;2;\r\n5;1;y\r\n",
        "target,source\n1,5\n2,0\n1,5\n",
        ",source,target\n0,5,1.0\n1,0,2.0\n2,5,1.0\n",
        "person\tfriend\n5\t1\n0\t2\n5\t1\n",
    ],
)
def test_pairs_keep_their_order_and_get_the_ids_of_the_network(text):
    assert read_rows(text) == [(5, 1), (0, 2), (5, 1)]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Ana Oakby,bo", [("Ana Oakby", "bo")]),
        ("bo,007\nZoë,bo\n".encode("cp1252"), [("bo", "007"), ("Zoë", "bo")]),
        ("cy,di\nbo,Zoë\n", [("cy", "di"), ("bo", "Zoë")]),
        ("source,target\n'=1+1,bo\n", [("=1+1", "bo")]),
        ("source,target\n", []),
    ],
)
def test_text_ids_are_read_without_a_question(content, expected):
    assert read_rows(content, NAMED_NETWORK) == expected


def test_a_guessed_header_is_reported():
    file = InMemoryFile("pairs.csv", b"cy,di\n1,2\n")
    assert read_pair_file(file, NUMBERED_NETWORK).notes == ["Line 1 was read as column names."]


def test_display_names_match_only_if_they_are_unique():
    nodes = pd.DataFrame({"name": ["ana", "bo", "cy", "di", "di"]})
    network = ge.Network(nodes, pd.DataFrame({"source": [0], "target": [1]}))
    assert read_rows("source,target\ncy,ana", network) == [(2, 0)]
    assert read_rows("source,target\ncy,di", network) == [("cy", "di")]


@pytest.mark.parametrize(
    "text",
    [
        "source,target,is_edge\n0,2,TRUE\n3,1,false\n",
        "Is edge;source;target\nYes;0;2\n;4;5\nno;3;1\n",
        "0,2,1\n3,1,0\n",
        "source,target,action,probability,is_edge\n0,2,add,0.9,1.0\n3,1,add,0.8,0.0\n4,6,add,0.1,\n",
    ],
)
def test_labels_are_parsed_and_blank_ones_skipped(text):
    assert read_rows(text, has_labels=True) == [(0, 2, True), (3, 1, False)]


def test_workbooks_and_parquet_files_hold_labels():
    table = pd.DataFrame({"source": [0, 3], "target": [2, 1], "is_edge": [True, False]})
    workbook = BytesIO()
    table.to_excel(workbook, index=False, engine="xlsxwriter")
    graphml = serialize_network(ge.Network(None, table), "graphml")
    for name, data in {"a.xlsx": workbook.getvalue(), "a.parquet": table.to_parquet(), "a.graphml": graphml}.items():
        assert read_rows(data, name=name, has_labels=True) == [(0, 2, True), (3, 1, False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("source,target\n0,2\n", "no is_edge column"),
        ("source,target,is_edge\n0,2,yes\n1,3,maybe\n", "Line 3 has 'maybe' in is_edge"),
        ("source,target,is_edge\n0,,yes\n", "Line 2 has no target"),
        ("3\n4\n", "only one column"),
        ("", "empty"),
    ],
)
def test_invalid_files_are_named(text, message):
    with pytest.raises(ge.InputError, match=f"pairs.csv: .*{message}"):
        read_rows(text, has_labels=True)
