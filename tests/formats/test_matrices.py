import pytest

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput

LABELED_EDGES = [("a", "b", 2), ("b", "c", 1)]
NUMBERED_EDGES = [("0", "1", 2), ("1", "2", 1)]


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (";a;b;c\na;0;2;0\nb;2;0;1\nc;0;1;0\n", LABELED_EDGES),
        ("name,a,b,c\na,0,2,0\nb,2,0,1\nc,0,1,0\n", LABELED_EDGES),
        ("Visits\n\n,a,b,c\na,,2,\nb,2,,1\nc,,1,\n", LABELED_EDGES),
        (",c,a,b\na,0,0,2\nb,1,2,0\nc,0,0,1\n", LABELED_EDGES),
        (",a,b,c\na,-,2,0\nb,,-,1\nc,,,-\n", LABELED_EDGES),
        ('"a" "b" "c"\n"a" 0 2 0\n"b" 2 0 1\n"c" 0 1 0\n', LABELED_EDGES),
        ("a,b,c,\n0,2,0,a\n2,0,1,b\n0,1,0,c\n", LABELED_EDGES),
        ("from,a,b,c,All\na,0,2,0,2\nb,2,0,1,3\nc,0,1,0,1\nAll,2,3,1,6\n", LABELED_EDGES),
        ("a,b,c\n0,2,0\n2,0,1\n0,1,0\n", LABELED_EDGES),
        ("a,0,2,0\nb,2,0,1\nc,0,1,0\n", LABELED_EDGES),
        (",0,1,2\n0,0,2,0\n1,2,0,1\n2,0,1,0\n", NUMBERED_EDGES),
        ('"","X0","X1","X2"\n"0",0,2,0\n"1",2,0,1\n"2",0,1,0\n', NUMBERED_EDGES),
        ("0,1,2\n0,2,0\n2,0,1\n0,1,0\n", NUMBERED_EDGES),
        ("0 2 0\n2 0 1\n0 1 0\n", NUMBERED_EDGES),
        ("0.0e+00 2.0e+00 0.0e+00\n2.0e+00 0.0e+00 1.0e+00\n0.0e+00 1.0e+00 0.0e+00\n", NUMBERED_EDGES),
        (",a,b\na,0,1\nb,1,0\n", [("a", "b", 1)]),
        (";a;b\na;0;1,5\nb;1,5;0\n", [("a", "b", 1.5)]),
        (",chess,choir,golf\nana,1,0,1\nbo,0,0,1\n", [("ana", "chess", 1), ("ana", "golf", 1), ("bo", "golf", 1)]),
    ],
)
def test_symmetric_and_two_mode_matrices_are_undirected(text, edges, open_content, get_edge_rows):
    result = open_content(text)
    assert get_edge_rows(result) == edges
    assert not result.network.directed


def test_direction_follows_symmetry_unless_specified(open_content, get_edge_rows):
    asymmetric_result = open_content(",a,b,c\na,0,1,0\nb,0,0,0\nc,3,0,0\n")
    assert asymmetric_result.network.directed
    assert get_edge_rows(asymmetric_result) == [("a", "b", 1), ("c", "a", 3)]
    assert get_edge_rows(open_content(",a,b\na,0,1\nb,1,0\n", directed=True)) == [("a", "b", 1), ("b", "a", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",a,b\na,0,1\nb,one,0\n", r"Line 3.*'one'"),
        (",a,b,c\na,0,1,1\nb,1,0,0\n", "no row for 'c'"),
        (",a,b,c\na,0,1,1\nb,1,0,0\nc,1", "Line 4"),
    ],
)
def test_malformed_matrix_raises_input_error(text, message, open_content):
    with pytest.raises(InputError, match=message):
        open_content(text)


def test_two_mode_matrix_with_corner_label_raises_ambiguous_input(open_content, get_edge_rows):
    text = "person,chess,choir,golf\nana,1,0,0\nbo,0,0,1\n"
    with pytest.raises(AmbiguousInput):
        open_content(text)
    assert get_edge_rows(open_content(text, layout="matrix")) == [("ana", "chess", 1), ("bo", "golf", 1)]


def test_non_square_binary_table_raises_ambiguous_input(open_content):
    with pytest.raises(AmbiguousInput, match="matrix"):
        open_content("0 1 0 0 1\n1 0 1 0 0\n0 1 0 1 0\n")


@pytest.mark.parametrize(
    ("text", "directed", "edges"),
    [
        ("%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n3 1\n", True, [("1", "2"), ("3", "1")]),
        ("%MatrixMarket matrix coordinate pattern symmetric \n3 3 1\n2 1 0.5", False, [("2", "1", 0.5)]),
        ("%%MatrixMarket matrix coordinate integer general\n%\n2 2 1\n1 2 0\n", True, [("1", "2", 0)]),
        ("%%MatrixMarket matrix coordinate real general\n1 2 1\n1 2 4\n", False, [("row 1", "column 2", 4)]),
        ("%%MatrixMarket matrix array real symmetric\n2 2\n0\n3\n0\n", False, [("1", "2", 3)]),
        ("% from a repository\n3 3 2\n1 2\n3 1\n", False, [("1", "2"), ("3", "1")]),
    ],
)
def test_matrix_market_is_parsed(text, directed, edges, open_content, get_edge_rows):
    result = open_content(text, "a.mtx")
    assert result.network.directed == directed
    assert get_edge_rows(result) == edges


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("3 3 2\n1 2\n", "truncated"),
        ("3 3 1\n1 2\n2 3\n", "malformed"),
        ("% note\n3 3 1\n1 9\n", "Line 4"),
        ("9999999999 9999999999 1\n1 2\n", "limit"),
        ("3 3 99999999999\n1 2\n", "truncated"),
    ],
)
def test_malformed_matrix_market_raises_input_error(body, message, open_content):
    with pytest.raises(InputError, match=message):
        open_content("%%MatrixMarket matrix coordinate pattern general\n" + body, "a.mtx")
