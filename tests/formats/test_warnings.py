"""`read` warns about skipped input and guesses. The other entry points only return the notes."""

import warnings

import pytest

import graphedit_core as ge
from graphedit_core.cli import main
from graphedit_core.formats import ReadWarning, open_files, open_paths

TITLED_CSV = b"Survey\nsource,target\na,b\n"


@pytest.fixture
def write_input(tmp_path):
    def write_bytes(data, name="edges.csv"):
        path = tmp_path / name
        path.write_bytes(data)
        return path

    return write_bytes


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (TITLED_CSV, "Skipped 1 line"),
        (b"source,target,weight\na,b,1\nb,c,2\nTotal,,3\n", "Skipped the totals on line 4"),
        ("source,target\nMüller,Zoë\n".encode("cp1252"), "read as Windows-1252"),
        (b"source,target\n1,2.0\n2,3.0\n", "7.0 is read as the node 7"),
        (b"# Nodes: 3 Edges: 9\n1 2\n2 3\n", "declares 9 edges"),
    ],
)
def test_read_warns_once_at_the_call_site(data, message, write_input):
    with pytest.warns(ReadWarning, match=rf"edges\.csv.*{message}") as records:
        ge.read(write_input(data))
    assert [record.filename for record in records] == [__file__]


def test_read_warns_about_rows_skipped_in_the_node_table(write_input):
    nodes_path = write_input(b"Staff\nid,age\na,1\nb,2\n", "nodes.csv")
    with pytest.warns(ReadWarning, match="Skipped 1 line"):
        ge.read(write_input(b"source,target\na,b\n"), nodes=nodes_path)


def test_default_filter_shows_the_same_note_for_each_file(write_input):
    with warnings.catch_warnings(record=True) as records:
        warnings.simplefilter("default")
        for name in ("january.csv", "february.csv"):
            ge.read(write_input(TITLED_CSV, name))
    assert len(records) == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("data", [b"% bip\n1 1\n2 1\n", b",a,b\na,0,1\nb,0,0\n", b'*Vertices 2\n1 "x"\n2 "x"\n'])
def test_informational_notes_emit_no_warning(data, write_input):
    path = write_input(data)
    ge.read(path)
    assert len(open_paths(path).notes) == 1


@pytest.mark.filterwarnings("error")
def test_open_functions_return_notes_without_warning(write_input):
    expected_notes = ["Skipped 1 line of text above the table."]
    assert open_paths(write_input(TITLED_CSV)).notes == expected_notes
    assert open_files([("edges.csv", TITLED_CSV)]).notes == expected_notes


@pytest.mark.filterwarnings("error::graphedit_core.formats.ReadWarning")
def test_cli_prints_each_note_once(write_input, tmp_path, capsys):
    assert main(["convert", str(write_input(TITLED_CSV)), str(tmp_path / "copy.graphml")]) == 0
    output = capsys.readouterr()
    assert (output.out + output.err).count("Skipped 1 line") == 1
