"""Selection of endpoint and id columns by evidence, and values that must not be dropped or merged."""

import pytest

from graphedit_core.formats import AmbiguousInput

MEMBERS = [("Ines", "choir"), ("Olaf", "choir"), ("Ines", "chess"), ("Petra", "golf")]
CONTACTS = [("11", "14"), ("35", "38"), ("11", "14"), ("14", "35")]


def build_rows(pairs, template, values, header=""):
    lines = [template.format(*pair, value) for pair, value in zip(pairs, values, strict=True)]
    return header + "\n".join(lines) + "\n"


def get_endpoints(result):
    return list(result.network.edges[["source", "target"]].itertuples(index=False, name=None))


@pytest.mark.parametrize("pairs", [MEMBERS, CONTACTS], ids=["names", "numbers"])
@pytest.mark.parametrize(
    "times",
    [
        ["03-Mar-21", "03-Mar-21", "04-Apr-21", "05-May-21"],
        ["March 3 2021", "March 3 2021", "April 4 2021", "May 5 2021"],
        ["3. März 2021", "3. März 2021", "4. Mai 2021", "5. Mai 2021"],
        ["Mon Mar 1 10:00:00 2021"] * 2 + ["Tue Mar 2 11:00:00 2021"] * 2,
        ["2021-03", "2021-03", "2021-04", "2021-05"],
        ["10:15", "10:15", "11:00", "9:30 PM"],
        ["20210303", "20210303", "20210404", "20210505"],
        ["1500000020000", "1500000020000", "1500000040000", "1500000060000"],
        ["2001", "2001", "2004", "2009"],
        ["Monday", "Monday", "Tuesday", "Friday"],
        ["0.5", "1", "2.25", "3"],
    ],
    ids=lambda times: times[0],
)
def test_leading_time_column_is_not_an_endpoint(times, pairs, open_content):
    assert get_endpoints(open_content(build_rows(pairs, "{2},{0},{1}", times), header=0)) == pairs


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        ("From,To,Director,Firm\n1999,2004,Ines,Mill\n2004,2006,Olaf,Mill\n2001,2004,Ines,Dock\n", "Director", "Firm"),
        ("Who,Where,From,To\nInes,Mill,2001,present\nOlaf,Mill,2002,2006\nInes,Dock,2005,2009\n", "Who", "Where"),
        ("From,To,Mode,Operator\n2002,2001,bus,Arr\n2001,2003,tram,Dep\n2003,2002,bus,Dep\n", "From", "To"),
        ("From,To,Weight\n2001,2002,3\n2002,2003,1\n", "From", "To"),
        ("source,gene_a,gene_b\nchip,A1,B1\npaper,B1,C1\nchip,A1,C1\n", "gene_a", "gene_b"),
        ("#ID(s) interactor A\tID(s) interactor B\nP:a\tP:b\nP:b\tP:c\n", "#ID(s) interactor A", "ID(s) interactor B"),
        ("source,target,team_a,team_b\nana,tea,x,y\nbo,tea,y,x\n", "source", "target"),
        ("#time\tgiver\ttaker\n20\t701\t702\n40\t702\t703\n", "giver", "taker"),
        ("# t i j\n20 701 702\n40 702 703\n60 701 703\n", "i", "j"),
        ("140 1157 1232 A A\n160 1157 1191 A B\n180 1191 1232 B A\n", "column 2", "column 3"),
        ("Invoice no,Seller,Buyer\n1,mill,cafe\n2,farm,mill\n3,farm,cafe\n", "Seller", "Buyer"),
        ("a,b,calls,texts\nana,tea,1,2\nbo,tea,2,1\nbo,jam,3,3\n", "a", "b"),
        ("weight,To city,From city\n1,Rome,Oslo\n2,Bern,Riga\n", "From city", "To city"),
    ],
)
def test_endpoint_columns_are_selected_and_reported(text, source, target, open_content):
    result = open_content(text)
    assert result.columns == {"source": source, "target": target}
    if source != "source" and len(result.network.edges.columns) > 2:
        assert f"The sources are the column {source!r}, and the targets are {target!r}." in result.notes


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        ("town,person,club\nRome,ana,golf\nOslo,bo,golf\nRome,cy,choir\n", "person", "club"),
        ("drug,target,source\nasa,COX1,DrugBank\nasa,COX2,DrugBank\nibu,COX1,ChEMBL\n", "drug", "target"),
        ("source,tf,target\nchip,A1,B1\nchip,B1,C1\nchip,A1,C1\n", "tf", "target"),
        ("source,target,tf\nchip,B1,A1\nchip,C1,B1\npaper,C1,A1\n", "tf", "target"),
        ("20 1 2\n40 2 3\n60 1 3\n80 3 4\n", "column 2", "column 3"),
    ],
)
def test_close_scores_raise_ambiguous_input(text, source, target, open_content):
    with pytest.raises(AmbiguousInput) as exception_info:
        open_content(text)
    assert exception_info.value.option == "source"
    assert source in exception_info.value.choices
    assert open_content(text, source=source, target=target).columns == {"source": source, "target": target}


@pytest.mark.parametrize("text", ["#spring,#garden\n2024,#garden\n5,7\n", "#spring 1\n#garden 2\n5 1\n"])
def test_leading_hashtag_rows_are_data(text, open_content):
    assert len(open_content(text).network.edges) == 3


def test_id_columns_that_join_different_rows_raise_ambiguous_input(open_content):
    nodes = "seat,badge,name\n1,2,Ben\n2,1,Ana\n"
    with pytest.raises(AmbiguousInput) as exception_info:
        open_content("source,target\n1,2\n", nodes=nodes)
    assert list(exception_info.value.choices) == ["seat", "badge"]
    result = open_content("badge 1,badge 2\n1,2\n", nodes=nodes)
    assert result.columns["node_id"] == "badge"
    assert result.network.nodes.loc["1", "name"] == "Ana"
    assert "The node ids are the column 'badge' of people.csv." in result.notes


def test_row_positions_raise_ambiguous_input_unless_the_table_is_tidygraphs(open_content):
    nodes = "name,age\nInes,30\nOlaf,2\nPetra,41\n"
    with pytest.raises(AmbiguousInput) as exception_info:
        open_content("source,target\n1,2\n", nodes=nodes)
    assert list(exception_info.value.choices) == ["positions", "row_numbers", "ids"]
    assert get_endpoints(open_content("source,target\n1,2\n", nodes=nodes, links="positions")) == [("Olaf", "Petra")]
    assert get_endpoints(open_content("source,target\n1,2\n", nodes=nodes, links="row_numbers")) == [("Ines", "Olaf")]


@pytest.mark.parametrize(
    ("header", "first_edge"),
    [
        ("studentId,courseId", ("student 1", "course 2")),
        ("Customer,Product", ("customer 1", "product 2")),
        ("employee_id,manager_id", ("1", "2")),
        ("user_id,friend_id", ("1", "2")),
        ("giver,taker", ("1", "2")),
        ("i,j", ("1", "2")),
    ],
)
def test_separately_numbered_node_types_are_not_merged(header, first_edge, open_content):
    assert get_endpoints(open_content(f"{header}\n1,2\n2,3\n3,1\n"))[0] == first_edge


def test_unknown_node_types_raise_ambiguous_input_and_join_their_node_table(open_content):
    text = "plant_id,insect_id\n1,2\n2,1\n"
    with pytest.raises(AmbiguousInput, match="two_mode"):
        open_content(text)
    assert len(open_content(text, two_mode=False).network.ids) == 2
    network = open_content(text, nodes="insect_id,name\n1,bee\n2,moth\n", two_mode=True).network
    assert network.nodes["name"].dropna().to_dict() == {"insect 1": "bee", "insect 2": "moth"}


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("x", ["1.1", "1.10"], ["1.1", "1.10"]),
        ("version", ["3.9", "3.10"], ["3.9", "3.10"]),
        ("x", ["1", "1.0", "2.50"], [1, 1, 2.5]),
        ("weight", ["2.5", "2.50"], [2.5, 2.5]),
        ("x", ["1 200", "30"], [1200, 30]),
        ("x", ["1'200.50", "30"], [1200.5, 30]),
        ("phone", ["612 345 678", "699 000 111"], ["612 345 678", "699 000 111"]),
        ("x", ["1,250", "950"], [1.25, 950]),
        ("x", ["1.200", "950,5"], [1200, 950.5]),
    ],
)
def test_values_are_neither_merged_nor_rescaled(name, cells, values, open_content):
    text = f"source;target;{name}\n" + "".join(f"a;b;{cell}\n" for cell in cells)
    assert open_content(text).network.edges[name].tolist() == values


def test_point_before_three_digits_in_a_semicolon_file_raises_ambiguous_input(open_content):
    text = "source;target;x\na;b;1.200\nb;c;950\n"
    with pytest.raises(AmbiguousInput, match=r"Line 2: the point in '1\.200'"):
        open_content(text)
    assert open_content(text, decimal=",").network.edges["x"].tolist() == [1200, 950]
    assert open_content(text, decimal=".").network.edges["x"].tolist() == [1.2, 950]


@pytest.mark.parametrize(
    ("comment", "directed"),
    [
        ("# Directed by Ana", False),
        ("# Force-directed graph of friends", False),
        ("# Self-directed learning groups", False),
        ("# directed: false", False),
        ("# directed=True", True),
        ("# This is a directed network", True),
        ("% weighted, directed", True),
        ("Undirected", False),
    ],
)
def test_only_a_declaration_states_direction(comment, directed, open_content):
    result = open_content(f"{comment}\n1 2\n2 3\n")
    assert result.network.directed == directed
    assert get_endpoints(result) == [("1", "2"), ("2", "3")]


@pytest.mark.parametrize(
    ("edge_type", "directed"),
    [("Gerichtet", True), ("Ungerichtet", False), ("No dirigida", False), ("Non orienté", False), ("有向", True)],
)
def test_translated_edge_types_state_direction(edge_type, directed, open_content):
    network = open_content(f"Source,Target,Type\na,b,{edge_type}\n").network
    assert network.directed == directed
    assert "Type" not in network.edges
