"""Node tables, workbooks, archives and limits."""

import bz2
import datetime as dt
import gzip
import io
import subprocess
import sys
import tarfile
import zipfile

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

import graphedit_core as ge
from graphedit_core.formats import AmbiguousInput, ReadLimits, open_files
from graphedit_core.formats.text_decoding import decode_text

EDGES_CSV = b"source,target\n1,2\n2,3\n"
NODES_CSV = b"id,age\n1,30\n2,40\n9,50\n"
EDGE_ROWS = [["From", "To"], [1, 2], [2, 3]]
NODE_ROWS = [["Id", "age"], [1, 30], [2, 40], [9, 50]]


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def build_workbook(sheets, modify_last_sheet=lambda sheet: None):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        for title, table in sheets.items():
            sheet = workbook.add_worksheet(title)
            for row_index, row in enumerate(table):
                sheet.write_row(row_index, 0, row)
        modify_last_sheet(sheet)
    return buffer.getvalue()


EDGE_AND_NODE_FILES = {
    "edges first": [("a.csv", EDGES_CSV), ("b.csv", NODES_CSV)],
    "nodes first": [("b.csv", NODES_CSV), ("a.csv.gz", gzip.compress(EDGES_CSV))],
    "same names": [("a.csv", NODES_CSV), ("a.csv", EDGES_CSV)],
    "no edge header": [("b.csv", NODES_CSV), ("a.txt", b"1 2\n2 3\n")],
    "own name for ids": [("a.csv", EDGES_CSV), ("b.csv", b"Staff\n\n;age;person\n0;30;1\n1;40;2\n2;50;9\n")],
    "pandas index as ids": [("a.csv", EDGES_CSV), ("b.csv", NODES_CSV.removeprefix(b"id"))],
    "details above the nodes": [("a.csv", EDGES_CSV), ("b.csv", b"As of,May\n" + NODES_CSV)],
    "repeated row": [("a.csv", EDGES_CSV), ("b.csv", NODES_CSV + b"1,30\n")],
    "JSON and a table": [("b.csv", NODES_CSV), ("a.json", b"[[1, 2], [2, 3]]")],
    "Parquet": [("b.parquet", pd.read_csv(io.BytesIO(NODES_CSV)).to_parquet()), ("a.csv", EDGES_CSV)],
    "zip": [
        (
            "a.zip",
            build_zip({"x/README.txt": "Hello", "x/people.csv": NODES_CSV, "x/ties.csv": EDGES_CSV, "x/a.pdf": "%PDF"}),
        )
    ],
    "zip with unrelated members": [
        ("a.zip", build_zip({"a.csv": EDGES_CSV, "b.csv": NODES_CSV, "about.json": '{"v": 1}', "x.bin": bytes(9)}))
    ],
    "sheets": [("a.xlsx", build_workbook({"Notes": [["Made in May"]], "People": NODE_ROWS, "Ties": EDGE_ROWS}))],
    "stacked": [("a.xlsx", build_workbook({"All": [["Nodes"], *NODE_ROWS, [], ["Edges"], *EDGE_ROWS]}))],
    "side by side": [
        (
            "a.xlsx",
            build_workbook(
                {"All": [[*node, None, *edge] for node, edge in zip(NODE_ROWS, [*EDGE_ROWS, []], strict=True)]}
            ),
        )
    ],
}


@pytest.mark.parametrize("case_name", EDGE_AND_NODE_FILES)
def test_node_table_is_detected_and_joined(case_name, get_edge_rows):
    result = open_files(EDGE_AND_NODE_FILES[case_name])
    assert get_edge_rows(result) == [("1", "2"), ("2", "3")]
    assert dict(result.network.to_networkx().nodes.items()) == {
        "1": {"age": 30},
        "2": {"age": 40},
        "9": {"age": 50},
        "3": {},
    }
    assert result.unlisted_ids == ["3"]
    assert result.summary.isolated_nodes == 1
    assert result.summary.components == 2


def test_node_table_joins_on_name_column_or_without_header(open_content):
    by_name = open_content("from,to\nAna,Bo\n", nodes="id,name\n1,Ana\n2,Bo\n").network
    assert dict(by_name.to_networkx().nodes(data="id")) == {"Ana": "1", "Bo": "2"}
    assert open_content(EDGES_CSV, nodes="9 7\n1 7\n2 7\n3 8\n").network.nodes["column 2"].tolist() == [7, 7, 7, 8]
    assert list(open_content(EDGES_CSV, nodes="name\n1\n2\n3\nOld Mill\n").network.ids) == ["1", "2", "3", "Old Mill"]


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("id,age\n1,30\n1,31\n", "Line 3 lists the node '1' again"),
        ("id,age\n1,30\n,31\n", "Line 3 has no id"),
        ("id\nx\n", "No column"),
    ],
)
def test_invalid_node_table_raises_input_error(nodes, message, open_content):
    with pytest.raises(ge.InputError, match=f"people.csv: {message}"):
        open_content(EDGES_CSV, nodes=nodes)


def test_two_edge_tables_raise_ambiguous_input(open_content, get_edge_rows):
    data = build_workbook({"2020": EDGE_ROWS, "2021": EDGE_ROWS[:2]})
    with pytest.raises(AmbiguousInput) as exception_info:
        open_content(data, "a.xlsx")
    assert list(exception_info.value.choices) == ["a.xlsx, sheet 2020", "a.xlsx, sheet 2021"]
    result = open_content(data, "a.xlsx", edge_table="2021")
    assert get_edge_rows(result) == [("1", "2")]
    assert result.notes == ["a.xlsx, sheet 2020 was not read."]


def test_workbook_cell_types_and_merged_cells_are_parsed(open_content, get_edge_rows):
    table = [["source", "target", "when", "ok"], ["a", "007", dt.date(2020, 1, 2), True], [None, 1e15, None, False]]
    data = build_workbook({"One": table}, lambda sheet: sheet.merge_range(1, 0, 2, 0, "a"))
    assert get_edge_rows(open_content(data, "a.xlsx")) == [
        ("a", "007", "2020-01-02", True),
        ("a", "1000000000000000", None, False),
    ]


def test_opendocument_spreadsheet_is_parsed(open_content, get_edge_rows):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    body = "".join(f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in EDGE_ROWS)
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f'<office:spreadsheet><table:table table:name="a">{body}</table:table></office:spreadsheet>',
    }
    assert get_edge_rows(open_content(build_zip(members), "a.ods")) == [("1", "2"), ("2", "3")]


def test_parquet_dtypes_are_preserved(open_content, get_edge_rows):
    table = pd.DataFrame({"src": [2**62], "dst": [1], "code": ["12"], "tags": [["x"]]}, index=[5])
    table = pd.concat([table, table]).assign(n=pd.array([2**60 + 1, None], "Int64"))
    assert get_edge_rows(open_content(table.to_parquet(), "a")) == [
        (str(2**62), "1", "12", ["x"], value) for value in (2**60 + 1, None)
    ]


def test_konect_archive_is_parsed(open_content, get_edge_rows):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        for name, data in {"x/README.x": b"About", "x/meta.x": b"name: x", "x/out.x": b"% asym\n1 2\n"}.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    assert get_edge_rows(open_content(bz2.compress(buffer.getvalue()), "x.tar.bz2")) == [("1", "2")]


@pytest.mark.parametrize(
    "data",
    [
        gzip.compress(EDGES_CSV),
        build_zip({"a.csv": EDGES_CSV}),
        build_workbook({"a": EDGE_ROWS}),
        pd.DataFrame({"a": [1]}).to_parquet(),
    ],
    ids=["gzip", "zip", "xlsx", "parquet"],
)
def test_truncated_binary_file_raises_input_error(data, open_content):
    with pytest.raises(ge.InputError, match="damaged or truncated"):
        open_content(data[:-25])


def test_default_limits_are_enforced(open_content):
    with pytest.raises(ge.InputError, match="cells in a sheet"):
        open_content(build_workbook({"a": EDGE_ROWS}, lambda sheet: sheet.write(1_000_000, 16_000, "x")))
    with pytest.raises(ge.InputError, match="nested archives"):
        open_content(gzip.compress(gzip.compress(gzip.compress(gzip.compress(EDGES_CSV)))))
    with pytest.raises(ge.InputError, match="columns"):
        open_content("a," * 30_000)


@pytest.mark.parametrize(
    ("data", "limits", "message"),
    [
        (EDGES_CSV, ReadLimits(max_file_bytes=10), "10 bytes in a file"),
        (gzip.compress(EDGES_CSV * 9), ReadLimits(max_unpacked_bytes=100), "100 bytes when unpacked"),
        (build_zip({"a.csv": EDGES_CSV * 9}), ReadLimits(max_unpacked_bytes=100), "100 bytes when unpacked"),
        (EDGES_CSV, ReadLimits(max_cells=3), "3 cells"),
        (b"[[1, 2], [2, 3]]", ReadLimits(max_cells=3), "3 cells"),
        (pd.read_csv(io.BytesIO(EDGES_CSV)).to_parquet(), ReadLimits(max_cells=3), "3 cells"),
        (build_workbook({"a": EDGE_ROWS}), ReadLimits(max_sheet_cells=3), "3 cells in a sheet"),
        (b"*Vertices 3\n", ReadLimits(max_declared_nodes=2), "2 declared nodes"),
        (b'<graphml><graph><node id="a"/></graph></graphml>', ReadLimits(max_nesting_depth=2), "2 levels"),
    ],
    ids=["file", "gzip", "zip", "csv", "json", "parquet", "xlsx", "pajek", "graphml"],
)
def test_limits_apply_only_to_the_call_that_passes_them(data, limits, message, tmp_path):
    path = tmp_path / "network"
    path.write_bytes(data)
    with pytest.raises(ge.InputError, match=message):
        ge.read(path, limits=limits)
    with pytest.raises(ge.InputError, match=message):
        open_files([("network", data)], limits=limits)
    assert len(ge.read(path).ids) > 0


def test_missing_file_and_invalid_options_raise_input_error(tmp_path, open_content):
    for path in (tmp_path / "none.csv", tmp_path):
        with pytest.raises(ge.InputError, match="Cannot read"):
            ge.read(path)
    for options in ({"source": "nope"}, {"source": "target", "target": "target"}, {"header": 9}, {"layout": "x"}):
        with pytest.raises(ge.InputError):
            open_content(EDGES_CSV, **options)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\r\ufeff"), max_size=12))
def test_utf8_is_always_detected(text):
    assert decode_text(f"a,{text}".encode()) == (f"a,{text}", False)


def test_import_does_not_load_heavy_dependencies():
    code = "import sys, graphedit_core.formats.samples; print({'torch', 'networkx', 'xlsxwriter'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
