import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphedit_core import InputError
from graphedit_core.formats import AmbiguousInput, open_files, wrap_pasted_text
from graphedit_core.formats.limits import DEFAULT_LIMITS
from graphedit_core.formats.tabular.delimited import parse_grid

WEIGHTED_EDGES = [("ana", "bo", 1.5), ("bo", "cy", 2.0), ("cy", "ana", 3.0)]
CSV_BODY = "ana,bo,1.5\nbo,cy,2\ncy,ana,3\n"
CANONICAL_CSV = "source,target,weight\n" + CSV_BODY

DIALECTS = {
    "no header": CSV_BODY,
    "tabs": CANONICAL_CSV.replace(",", "\t"),
    "bars": CANONICAL_CSV.replace(",", "|"),
    "spaces": CANONICAL_CSV.replace(",", "   "),
    "comma and tab": CANONICAL_CSV.replace(",", ",\t"),
    "decimal commas": CANONICAL_CSV.replace(",", ";").replace(".", ","),
    "decimal commas, no header": CSV_BODY.replace(",", ";").replace(".", ","),
    "decimal commas in quotes": CANONICAL_CSV.replace("1.5", '"1,5"'),
    "decimal commas and spaces": CSV_BODY.replace(",", " ").replace(".", ","),
    "UTF-16": CANONICAL_CSV.replace(",", "\t").encode("utf-16"),
    "old Mac line ends": CANONICAL_CSV.replace("\n", "\r"),
    "capitals and padding": " SOURCE , Target ,Weight \n" + CSV_BODY,
    "quotes after spaces": CANONICAL_CSV.replace(",bo", ', "bo" '),
    "title": "Friends, as of May\n\n" + CANONICAL_CSV,
    "title without known names": "Who knows whom\n\nperson,friend,weight\n" + CSV_BODY,
    "export details": "Exported:,2024-05-01\nBy:,Ana\n\ncaller,callee,weight\n" + CSV_BODY,
    "group names": "People,,Tie\n" + CANONICAL_CSV,
    "Excel's hint": "sep=;\n" + CANONICAL_CSV.replace(",", ";"),
    "code fence": f"```csv\n{CANONICAL_CSV}```\n",
    "empty rows and column": CANONICAL_CSV.replace("\n", ",\n,,,\n  \n"),
    "trailing separators": "source,target,weight\n" + CSV_BODY.replace("\n", ",\n"),
    "pandas": ",source,target,weight\n0,ana,bo,1.5\n4,bo,cy,2\n2,cy,ana,3\n",
    "pandas twice": ",Unnamed: 0,a,b,weight\n0,0,ana,bo,1.5\n1,1,bo,cy,2\n2,2,cy,ana,3\n",
    "row numbers": "#,source,target,weight\n1,ana,bo,1.5\n2,bo,cy,2\n3,cy,ana,3\n",
    "R write.csv": '"","V1","V2","weight"\n"1","ana","bo",1.5\n"2","bo","cy",2\n"3","cy","ana",3\n',
    "R write.table": '"from" "to" "weight"\n"1" "ana" "bo" 1.5\n"2" "bo" "cy" 2\n"3" "cy" "ana" 3\n',
    "header in a comment": "# source, target, weight\n" + CSV_BODY,
    "header in a comment without a space": "#node1\tnode2\tweight\n" + CSV_BODY.replace(",", "\t"),
    "comments between rows": CANONICAL_CSV.replace("bo,cy", "# checked\nbo,cy"),
    "reversed columns": "weight,target,source\n1.5,bo,ana\n2,cy,bo\n3,ana,cy\n",
    "value first": "weight,giver,taker\n1.5,ana,bo\n2,bo,cy\n3,cy,ana\n",
    "concatenated files": CANONICAL_CSV.replace("cy,ana", "source,target,weight\ncy,ana"),
    "title with a comma": "Report, May 2024\nwho,whom,weight\n" + CSV_BODY,
    "footer": CANONICAL_CSV + "\nExported by Ana, 2024\n",
    "Markdown": "| "
    + CANONICAL_CSV.replace(",", " | ")
    .replace("weight\n", "weight\n|---|:---|---|\n")
    .replace("\n", " |\n|")
    .replace("||", "|"),
    "Python": "[('ana', 'bo', 1.5), ('bo', 'cy', 2),\n ('cy', 'ana', 3)]",
    "units": "source,target,weight\n-,-,(kg)\n" + CSV_BODY,
    "totals": CANONICAL_CSV + "Total,,6.5\n",
    "networkx": "ana bo {'weight': 1.5}\nbo cy {'weight': np.float64(2.0)}\ncy ana {'weight': 3}\n",
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_network(dialect, open_content, get_edge_rows):
    result = open_content(DIALECTS[dialect])
    assert get_edge_rows(result) == WEIGHTED_EDGES
    assert list(result.network.edges) == ["source", "target", "weight"]
    assert not result.network.directed


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("a,b", [("a", "b")]),
        ("0 1\n1 0\n", [("0", "1"), ("1", "0")]),
        ("u,v\nv,w\n", [("u", "v"), ("v", "w")]),
        ("user1,user2\nuser3,user4\n", [("user1", "user2"), ("user3", "user4")]),
        ("node_1,node_2\n0,1\n", [("0", "1")]),
        ("city_a,city_b\nrome,oslo\n", [("rome", "oslo")]),
        ("Team A,Team B\nTeam C,Team D\n", [("Team A", "Team B"), ("Team C", "Team D")]),
        ("x,v1\nv1,v2\n", [("x", "v1"), ("v1", "v2")]),
        ("airport,hub\nJFK,LAX\nSFO,ORD\nBOS,ATL\n", [("JFK", "LAX"), ("SFO", "ORD"), ("BOS", "ATL")]),
        ("index,a,b\n0,5,6\n1,6,7\n2,7,5\n", [("5", "6"), ("6", "7"), ("7", "5")]),
        ("1: 2 3\n2: 3\n3:\n", [("1", "2"), ("1", "3"), ("2", "3")]),
        ("Old Mill: inn, New Inn\ninn:\n", [("Old Mill", "inn"), ("Old Mill", "New Inn")]),
        ("(1, 2)\n(2, 007)\n", [("1", "2"), ("2", "007")]),
        ("10, 20\n20, 30\n", [("10", "20"), ("20", "30")]),
        ("10 ,20\n20 ,30\n", [("10", "20"), ("20", "30")]),
        ("1, 2, 0.5\n2, 3, 1\n", [("1", "2", 0.5), ("2", "3", 1)]),
        ("1; 2; 0,5\n2; 3; 1\n", [("1", "2", 0.5), ("2", "3", 1)]),
        ("1 2 # checked\n2 3\n", [("1", "2"), ("2", "3")]),
        ("Old Mill -> inn\n\ninn->x-ray\n", [("Old Mill", "inn"), ("inn", "x-ray")]),
        ("a - b\nb → c", [("a", "b", False), ("b", "c", True)]),
        ("person,friend\nana,bo\n", [("ana", "bo")]),
        ("ana@x.org,bo@x.org\ncy@y.org,di@y.org\n", [("ana@x.org", "bo@x.org"), ("cy@y.org", "di@y.org")]),
        ("#ml,#ai\n#ai,#data\n", [("#ml", "#ai"), ("#ai", "#data")]),
        ("source,target\n#ml,@ana\n# 1 fan,-3\n", [("#ml", "@ana"), ("# 1 fan", "-3")]),
        ("Old Mill,New Inn\nNew Inn,The Red Lion\n", [("Old Mill", "New Inn"), ("New Inn", "The Red Lion")]),
        ("Li, Bo;Ng, Al\nNg, Al;Wu, Di\n", [("Li, Bo", "Ng, Al"), ("Ng, Al", "Wu, Di")]),
        ('"Old Mill" inn\ninn "Red Lion"\n', [("Old Mill", "inn"), ("inn", "Red Lion")]),
        ('from\tto\n"The" Boss\t5" nail\n', [('"The" Boss', '5" nail')]),
        ("source,target\n1234567890123456789,007\n", [("1234567890123456789", "007")]),
        ("source,target\nCafe\u0301,Caf\u00e9\n", [("Caf\u00e9", "Caf\u00e9")]),
        ("source,target\n1,2.0\n2,3.0\n", [("1", "2"), ("2", "3")]),
        ("a b\nb c 2\na c\n", [("a", "b", None), ("b", "c", 2), ("a", "c", None)]),
        ("1 2 3\n1 3 1\n2 3 2\n", [("1", "2", 3), ("1", "3", 1), ("2", "3", 2)]),
        ("1 2\t3\n2 3\t4\n", [("1", "2", 3), ("2", "3", 4)]),
        ("% asym\n1 2 1 1200000000 \n2 3 1\n", [("1", "2", 1, 1200000000), ("2", "3", 1, None)]),
        ("% bip unweighted\n1 1\n2 1\n", [("left 1", "right 1"), ("left 2", "right 1")]),
        ("1,ana,bo\n2,bo,cy\n", [("ana", "bo", 1), ("bo", "cy", 2)]),
        (
            "ana,knows,bo\nbo,knows,cy\ncy,likes,ana\n",
            [("ana", "bo", "knows"), ("bo", "cy", "knows"), ("cy", "ana", "likes")],
        ),
        ("date,caller,callee\n2024-01-01,1,2\n2024-01-02,3,4\n", [("1", "2", "2024-01-01"), ("3", "4", "2024-01-02")]),
        ("actor,film,year\nana,Up,2009\nbo,Up,2009\n", [("ana", "Up", 2009), ("bo", "Up", 2009)]),
        ("userId,movieId,rating\n1,31,2.5\n1,1029,3\n", [("1", "31", 2.5), ("1", "1029", 3)]),
        ("who,whom,from,to\na,b,2020-01-01,2021-01-01\n", [("a", "b", "2020-01-01", "2021-01-01")]),
        ("from,to,source\na,b,survey\n", [("a", "b", "survey")]),
        ("SOURCE_SUBREDDIT\tTARGET_SUBREDDIT\naww\tpics\n", [("aww", "pics")]),
        (",0,1\n0,ana,bo\n1,bo,cy\n2,cy,di\n", [("ana", "bo"), ("bo", "cy"), ("cy", "di")]),
        (",0,1\n0,ana,bo\n1,bo,cy\n", [("ana", "bo"), ("bo", "cy")]),
        ("0,1\nana,bo\nbo,cy\ncy,ana\n", [("ana", "bo"), ("bo", "cy"), ("cy", "ana")]),
        ("name,interaction\na (pp) b,pp\nb (pd) c,pd\n", [("a", "b", "a (pp) b", "pp"), ("b", "c", "b (pd) c", "pd")]),
    ],
)
def test_endpoints_are_detected_and_ids_are_preserved(text, edges, open_content, get_edge_rows):
    assert get_edge_rows(open_content(text)) == edges


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "NA", ""], [1, None, None]),
        (["NA", "ZA"], ["NA", "ZA"]),
        (["TRUE", "false", ""], [True, False, None]),
        (["02134", "10001"], ["02134", "10001"]),
        (["+442071234567"], ["+442071234567"]),
        (["+1", "-1"], [1, -1]),
        (["9007199254740993", ""], [9007199254740993, None]),
        (["12345678901234567890123"], ["12345678901234567890123"]),
        (['"1,234.5"', "12"], [1234.5, 12]),
        (['"1.234,5"', "1.000"], [1234.5, 1000]),
        (['"1,234,567"', '"1,000"'], [1234567, 1000]),
        (["1.234"], [1.234]),
        (["10.0.0.1", "192.168.100.200"], ["10.0.0.1", "192.168.100.200"]),
        (["192.168.100.200"], ["192.168.100.200"]),
        (["\uff12\uff0e\uff15", "\u22121"], [2.5, -1]),
        (["'=1+1", "'tis"], ["=1+1", "'tis"]),
    ],
)
def test_column_dtypes_are_inferred(cells, values, open_content, get_edge_rows):
    text = "source,target,x\n" + "".join(f"a,b,{cell}\n" for cell in cells) + "a,b," + cells[0]
    assert [row[2] for row in get_edge_rows(open_content(text))][:-1] == values


@pytest.mark.parametrize(
    ("text", "directed", "columns"),
    [
        ("Source,Target,Type\na,b,Directed\n", True, []),
        ("Source,Target,Type\na,b,friend\n", False, ["Type"]),
        ("Source,Target,Type\na,b,Directed\nb,c,Undirected\n", True, ["directed"]),
        ("# Undirected graph: x.txt\n1\t2\n", False, []),
        ("% asym unweighted\n1 2\n", True, []),
    ],
)
def test_direction_is_detected_and_can_be_overridden(text, directed, columns, open_content):
    network = open_content(text).network
    assert network.directed == directed
    assert list(network.edges)[2:] == columns
    assert open_content(text, directed=not directed).network.directed != directed


@pytest.mark.parametrize(
    ("text", "option", "option_value", "edges"),
    [
        ("ana,bo\ncy,di\n", "header", 0, [("ana", "bo"), ("cy", "di")]),
        ("ana,bo\ncy,di\n", "header", 1, [("cy", "di")]),
        ('source,target,x\na,b,"1,234"\n', "decimal", ".", [("a", "b", 1234)]),
        ('source,target,x\na,b,"1,234"\n', "decimal", ",", [("a", "b", 1.234)]),
        ("source,target\na,b\nc,\n", "lone_nodes", True, [("a", "b")]),
        ("3 4\n1 2\n2 3\n3 1\n2 1\n", "header", 1, [("1", "2"), ("2", "3"), ("3", "1"), ("2", "1")]),
        ("1 2 3\n2 3\n", "layout", "neighbours", [("1", "2"), ("1", "3"), ("2", "3")]),
        ("0 1 5\n2 0 3\n1 2 0\n", "layout", "edges", [("0", "1", 5), ("2", "0", 3), ("1", "2", 0)]),
    ],
)
def test_option_resolves_ambiguous_input(text, option, option_value, edges, open_content, get_edge_rows):
    with pytest.raises(AmbiguousInput, match=f"^edges.csv: .*Set {option} to") as exception_info:
        open_content(text)
    assert exception_info.value.option == option
    assert option_value in exception_info.value.choices
    assert get_edge_rows(open_content(text, **{option: option_value})) == edges


def test_ambiguous_endpoint_columns_are_resolved_in_sequence(open_content, get_edge_rows):
    text = "id,label,district\n1,Ana,east\n2,Bo,west\n"
    options = {}
    for option, option_value in (("source", "label"), ("target", "district")):
        with pytest.raises(AmbiguousInput, match="node table") as exception_info:
            open_content(text, **options)
        assert exception_info.value.option == option
        options[option] = option_value
    assert get_edge_rows(open_content(text, **options)) == [("Ana", "east", "1"), ("Bo", "west", "2")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("# only a comment\n", "no rows"),
        ("source,target\n", "no edges"),
        ("ana\nbo\n", "one column"),
        ('source,target,note\na,b,"two\nlines"\nb,c,1,5\n', "Line 4 has 4 fields"),
        ('source,target\na,b\n"c,d\ne,"f"\n', "Line 3: the quote"),
        ("Boston Salem\nNew York Boston\nBoston Lynn\n", "Line 2 has 3 fields"),
        ("New York Boston\nBoston Salem\nBoston Lynn\n", "Line 2 has 2 fields"),
        ("Old Mill New Inn\nNew Inn Red Lion\n", "Line 1 is a sequence of words"),
        ("404: Not Found", "not a network"),
        ("p edge 3 2\ne 1 2\ne 2 3\n", "DIMACS"),
        ("1 2\n2 3\n3\n", "Line 3 has no target"),
        ("1\n2 3\n3 4\n", "Line 1 has no target"),
        ("source,target,weight\na,b,1\n\n,,2\n", "Line 4 has no source and no target"),
        ("Source,Target,Type\na,b,Directed\nb,c,Directed\nc,a,Direct\n", "Line 4: 'Direct'"),
    ],
)
def test_errors_name_the_cause_and_the_line(text, message, open_content):
    with pytest.raises(InputError, match=message):
        open_content(text)


def test_label_column_is_numeric_only_if_values_repeat(open_content, get_edge_rows):
    assert [row[2] for row in get_edge_rows(open_content("source,target,label\na,b,1.10\nb,c,2\n"))] == ["1.10", "2"]
    assert [row[2] for row in get_edge_rows(open_content("source,target,label\na,b,1\nb,c,1\n"))] == [1, 1]


def test_suspicious_values_are_reported_in_notes(open_content):
    notes = " ".join(open_content("Survey\nsource,target,weight\nAna,bo,about 2\nana,1.2E+18,1\n").notes)
    for fragment in ("Skipped 1 line", "'about 2'", "rounded", "'Ana' and 'ana'"):
        assert fragment in notes


def test_preview_is_delivered_before_ambiguous_input_is_raised():
    previews = []
    open_files([wrap_pasted_text("Title\n\nweight,to,from\n1,a,b\n")], on_preview=previews.append)
    with pytest.raises(AmbiguousInput):
        open_files([wrap_pasted_text("ana,bo\ncy,di\n")], on_preview=previews.append)
    open_files([wrap_pasted_text('{"nodes": [1], "links": []}')], on_preview=previews.append)
    resolved_preview, ambiguous_preview = previews
    assert resolved_preview.header == 3
    assert resolved_preview.source == "from"
    assert resolved_preview.target == "to"
    assert resolved_preview.columns == ["weight", "to", "from"]
    assert list(resolved_preview.rows.index) == [4]
    assert ambiguous_preview.rows.to_numpy().tolist() == [["ana", "bo"], ["cy", "di"]]


CELL_STRATEGY = st.text('ab ,;"\n\t', max_size=5).map("x{}y".format)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.lists(CELL_STRATEGY, min_size=1, max_size=4), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_parse_grid_inverts_csv_writer(table, separator, quoting):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(table)
    cells = parse_grid("", text.getvalue(), separator, DEFAULT_LIMITS).cells
    assert [row.dropna().tolist() for _, row in cells.iterrows()] == table
