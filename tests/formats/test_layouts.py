"""Layouts other than one edge per row, Neo4j's exports, and the DOT, GDF and DL formats."""

import json

import pytest

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput

STAR = [("a", "b"), ("a", "c"), ("b", "d")]
WEIGHTED_STAR = [("a", "b", 2), ("a", "c", 1.5), ("b", "d", 3)]
CYCLE = [(str(index), str((index + 1) % 15)) for index in range(15)]
SOURCES = [source for source, _ in CYCLE]
TARGETS = [target for _, target in CYCLE]


def format_row(values):
    return ",".join(values) + "\n"


@pytest.mark.parametrize(
    ("text", "layout", "edges"),
    [
        ("a,b,c\nb,d\n", "neighbours", STAR),
        ("a,b,c\nb,d,\n", "neighbours", STAR),
        ("a b c\nb d\nd\n", "neighbours", STAR),
        ("node,neighbours\na,b,c\nb,d\n", "neighbours", STAR),
        ("a,b,c\nb,c,a\n", "neighbours", [("a", "b"), ("a", "c"), ("b", "c"), ("b", "a")]),
        ("a,b,2,c,1.5\nb,d,3\n", "weighted_neighbours", WEIGHTED_STAR),
        ("a b:2 c:1.5\nb d:3\n", "weighted_neighbours", WEIGHTED_STAR),
        ("1 1 2 3\n2 3 4 4\n", "edge_index", [("1", "2"), ("1", "3"), ("2", "4"), ("3", "4")]),
        ("Name,Friends\na,b; c\nb,d\n", "nominations", [(*edge, "Friends") for edge in STAR]),
        (
            "Pupil,Best friend,Other friend\na,b,c\nb,a,\nc,,\n",
            "nominations",
            [("a", "b", "Best friend"), ("a", "c", "Other friend"), ("b", "a", "Best friend")],
        ),
        (
            "id,friend1,friend2\n1,2,3\n2,1,\n3,1,2\n",
            "nominations",
            [
                ("1", "2", "friend1"),
                ("1", "3", "friend2"),
                ("2", "1", "friend1"),
                ("3", "1", "friend1"),
                ("3", "2", "friend2"),
            ],
        ),
        (",a,b,age\na,0,2,30\nb,2,0,40\n", "matrix_with_attributes", [("a", "b", 2)]),
    ],
)
def test_layout_question_offers_the_right_answer(text, layout, edges, open_content, get_edge_rows):
    with pytest.raises(AmbiguousInput) as exception_info:
        open_content(text)
    assert exception_info.value.option == "layout"
    assert layout in exception_info.value.choices
    assert get_edge_rows(open_content(text, layout=layout)) == edges


@pytest.mark.parametrize(
    "text",
    [
        format_row(SOURCES) + format_row(TARGETS),
        format_row(["source", *SOURCES]) + format_row(["target", *TARGETS]),
        format_row(["", *SOURCES]) + format_row(["0", *SOURCES]) + format_row(["1", *TARGETS]),
        "".join(format_row(f"{int(value):.18e}" for value in row) for row in (SOURCES, TARGETS)),
        f"tensor([[{', '.join(SOURCES)}],\n        [{', '.join(TARGETS)}]])",
        json.dumps([SOURCES, TARGETS]),
        json.dumps({"edge_index": [SOURCES, TARGETS]}),
        json.dumps({"from": SOURCES, "to": TARGETS}),
    ],
    ids=["plain", "labeled", "pandas", "savetxt", "printed", "JSON", "JSON key", "JSON columns"],
)
def test_edge_index_is_detected(text, open_content, get_edge_rows):
    assert get_edge_rows(open_content(text)) == CYCLE


def test_edge_index_may_be_longer_than_the_column_limit(open_content, get_edge_rows):
    assert get_edge_rows(open_content(format_row(SOURCES * 2000) + format_row(TARGETS * 2000))) == CYCLE * 2000


def test_nominations_keep_other_columns_as_node_attributes(open_content, get_edge_rows):
    result = open_content("Timestamp,Student,Age,Choice 1,Choice 2\n2024-01-01,a,9,b,c\n2024-01-02,b,10,d,-\n")
    assert [row[:2] for row in get_edge_rows(result)] == STAR
    assert result.network.nodes["Age"].dropna().to_dict() == {"a": 9, "b": 10}


def test_respondent_column_may_follow_the_nominees(open_content, get_edge_rows):
    assert [row[:2] for row in get_edge_rows(open_content("Friend 1,Friend 2,Name\nb,c,a\nd,,b\n"))] == STAR


def test_matrix_row_without_a_matching_column_is_reported(open_content):
    notes = open_content(",a,b,c\nz,0,1,0\nb,1,0,1\nc,0,1,0\n").notes
    assert "The row 'z' has no column with the same label, although other rows do." in notes


def test_attribute_columns_may_precede_a_matrix(open_content, get_edge_rows):
    result = open_content("name,age,a,b\na,30,0,2\nb,40,2,0\n")
    assert get_edge_rows(result) == [("a", "b", 2)]
    assert result.network.nodes["age"].to_dict() == {"a": 30, "b": 40}


@pytest.mark.parametrize(
    ("document", "edges"),
    [
        ({"a": ["b", "c"], "b": ["d"]}, STAR),
        ({"a": {"b": 2, "c": 1.5}, "b": {"d": 3}}, WEIGHTED_STAR),
        ({"a": [["b", 2], ["c", 1.5]], "b": [["d", 3]]}, WEIGHTED_STAR),
        ({"a": {"b": {"weight": 2}}, "b": {"a": {"weight": 2}}}, [("a", "b", 2)]),
        ({"1": [2], "2": [1]}, [("1", "2")]),
    ],
)
def test_json_mapping_of_neighbors_is_parsed(document, edges, open_content, get_edge_rows):
    assert get_edge_rows(open_content(json.dumps(document), "a.json")) == edges


def test_neo4j_admin_tables_are_joined_within_their_id_space(open_content, get_edge_rows):
    edges = ":START_ID(Person),since:int,:END_ID(Film),:TYPE\n1,2001,1,SAW\n"
    result = open_content(edges, nodes="personId:ID(Person),name,:LABEL\n1,Ana,Person\n")
    assert result.network.directed
    assert get_edge_rows(result) == [("Person 1", "Film 1", 2001, "SAW")]
    assert list(result.network.edges)[2:] == ["since", "relationship"]
    assert result.network.nodes.loc["Person 1"].to_dict() == {"name": "Ana", "labels": "Person"}


def test_neo4j_json_lines_are_parsed(open_content):
    elements = [
        {"type": "node", "id": "0", "labels": ["Person"], "properties": {"name": "Ana"}},
        {"type": "node", "id": "1", "labels": ["Person"]},
        {"type": "relationship", "id": "0", "label": "KNOWS", "start": {"id": "0"}, "end": {"id": "1"}},
    ]
    network = open_content("\n".join(map(json.dumps, elements)), "all.json").network
    assert network.directed
    assert network.edges[["source", "target", "label"]].to_numpy().tolist() == [["0", "1", "KNOWS"]]
    assert network.nodes.loc["0", "name"] == "Ana"


def test_dot_defaults_chains_ports_and_subgraphs_are_applied(open_content):
    text = """// Rivers
    digraph "Main rivers" {
      rankdir=LR; first; node [shape=box]; edge [weight=2]
      a [name="say \\"name=x\\""]
      a:east -> "b:c" -> {d e} [weight=1e-1]
      subgraph cluster_south { node [shape=oval]; f -> a }
      g
    }"""
    network = open_content(text, "a.gv").network
    assert network.directed
    assert network.attributes == {"name": "Main rivers", "rankdir": "LR"}
    assert network.edges.to_numpy().tolist() == [["a", "b:c", 0.1], ["b:c", "d", 0.1], ["b:c", "e", 0.1], ["f", "a", 2]]
    assert network.nodes["shape"].fillna("")[["first", "a", "f", "g"]].tolist() == ["", "box", "oval", "box"]
    assert network.nodes.loc["a", "name"] == 'say "name=x"'
    assert network.nodes["cluster"].dropna().index.tolist() == ["a", "f"]


def test_strict_dot_graph_has_no_parallel_edges(open_content, get_edge_rows):
    assert get_edge_rows(open_content("strict graph { a -- b; b -- a [w=2] }")) == [("a", "b", 2)]
    assert get_edge_rows(open_content("graph { a -- b; b -- a }")) == [("a", "b"), ("b", "a")]


def test_gdf_types_quotes_defaults_and_directions_are_applied(open_content, get_edge_rows):
    text = (
        "nodedef>name VARCHAR,label VARCHAR,zip VARCHAR(5),size INT default 3\n"
        "007,'O'Neil, Pat',12345,\n2,\"Bo\",10001,8\nalone\n"
        "edgedef>node1 VARCHAR,node2 VARCHAR,directed BOOLEAN,weight DOUBLE\n007,2,true,1.5\n"
    )
    result = open_content(text, "a.gdf")
    assert result.network.directed
    assert get_edge_rows(result) == [("007", "2", 1.5)]
    assert result.network.nodes.loc["007"].to_dict() == {"label": "O'Neil, Pat", "zip": "12345", "size": 3}
    assert list(result.network.ids) == ["007", "2", "alone"]


@pytest.mark.parametrize(
    ("text", "directed", "edges"),
    [
        ("dl n=3\ndata:\n0 2 0 2\n0 0 0 0 0", False, [("1", "2", 2)]),
        (
            'DL\nN=2\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\n"a b"\nc\nDATA:\n0 1\n0 0',
            True,
            [("a b", "c", 1)],
        ),
        ("dl n=2 labels embedded\ndata:\n a b\na 0 1\nb 1 0\n", False, [("a", "b", 1)]),
        (
            "dl n=3 format=lowerhalf diagonal=absent\nlabels:\na,b,c\ndata:\n2\n0 1\n",
            False,
            [("b", "a", 2), ("c", "b", 1)],
        ),
        ("dl n=3 format=edgelist1\nlabels:\na,b,c\ndata:\n1 2 4\n3 1\n", True, [("a", "b", 4), ("c", "a", 1)]),
        ("DL n=4\nformat = nodelist1\nlabels embedded:\ndata:\na b c\nb d\n", True, STAR),
        ("dl nr=1, nc=2\nrow labels:\nana\ncolumn labels:\ntea,jam\ndata:\n0 1\n", False, [("ana", "jam", 1)]),
        ("dl nr=2 nc=2 format=edgelist2\ndata:\n1 1\n", False, [("row 1", "column 1")]),
    ],
)
def test_ucinet_formats_are_parsed(text, directed, edges, open_content, get_edge_rows):
    result = open_content(text, "a.dl")
    assert get_edge_rows(result) == edges
    assert result.network.directed == directed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("graph { a -- b }\ngraph { c -- d }", "2 graphs"),
        ("graph { a -- b }\nc -- d }", "Line 2: the DOT is malformed"),
        ("nodedef>name\na,b\n", "Line 2 has 2 fields"),
        ("nodedef>name\na\nedgedef>node1,node2\na\n", "Line 4 has no source or no target"),
        ("dl n=2\ndata:\n0 1 1\n", "3 values, but its header requires 4"),
        ("dl n=2 nm=2\ndata:\n0 1 1 0 0 1 1 0\n", "2 matrices"),
        ("dl n=2 format=el1\ndata:\n1 2\n1 3\n", "Line 4: '3'"),
    ],
)
def test_malformed_dot_gdf_and_dl_raise_input_error(text, message, open_content):
    with pytest.raises(InputError, match=message):
        open_content(text)
