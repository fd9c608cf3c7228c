import errno
import os
from pathlib import Path

import networkx as nx
import pytest

import graphedit_core as ge
from graphedit_core.cli import main, outputs
from graphedit_core.formats import OUTPUT_FORMATS

INPUT_ARGUMENTS = "edges.csv --nodes nodes.csv"


@pytest.fixture(autouse=True)
def karate_network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = ge.Network.from_networkx(nx.karate_club_graph())
    network.edges.to_csv("edges.csv", index=False)
    network.edges.to_csv("edges.txt", index=False)
    network.edges.head(2).to_csv("locked.csv", index=False)
    network.nodes.drop(index=7).to_csv("nodes.csv")
    Path("weights.bin").write_bytes(b"model")
    Path("symlink.csv").symlink_to("nodes.csv")
    Path("dangling.csv").symlink_to("absent/out.csv")
    os.link("edges.csv", "hardlink.csv")
    Path("directory.csv").mkdir()
    return network


def read_files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        (f"fill {INPUT_ARGUMENTS} club -o filled.csv", "only edges"),
        (f"fill {INPUT_ARGUMENTS} club -o filled.csv.gz", "Use .zip"),
        (f"what-if {INPUT_ARGUMENTS} 0 club Officer -o out.parquet", "only edges"),
        (f"generate {INPUT_ARGUMENTS} --keep-columns club -o twin.csv", "only edges"),
        (f"fill {INPUT_ARGUMENTS} club -o nodes.csv --force", "is the node table"),
        (f"expand {INPUT_ARGUMENTS} -o nodes.csv", "is the node table"),
        (f"convert {INPUT_ARGUMENTS} symlink.csv --force", "is the node table"),
        (f"generate {INPUT_ARGUMENTS} -o directory.csv/../nodes.csv --force", "is the node table"),
        (f"fill {INPUT_ARGUMENTS} club --changes nodes.csv --force", "is the node table"),
        ("expand edges.csv --changes edges.csv --force", "is the network"),
        ("denoise edges.csv --changes hardlink.csv --force", "is the network"),
        ("fit edges.txt {directory}/edges.txt --force", "is the network"),
        ("denoise edges.csv --locked locked.csv -o locked.csv --force", "is the list of locked pairs"),
        ("expand edges.csv --model weights.bin --changes weights.bin --force", "is the model"),
        ("expand edges.csv -o out.csv --changes {directory}/out.csv", "are both"),
        ("expand edges.csv -o directory.csv --force", "not a regular file"),
        ("expand edges.csv -o dangling.csv", "does not exist"),
        ("sample karate absent/out.csv", "does not exist"),
        ("pretrain directory.csv/absent/model.safetensors", "does not exist"),
    ],
)
def test_invalid_output_is_rejected_before_the_network_is_read(command_line, message, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("graphedit_core.formats.reading.open_paths", lambda *_: pytest.fail("The network was read."))
    original_files = read_files()
    assert main([word.format(directory=tmp_path) for word in command_line.split()]) == 2
    assert message in capsys.readouterr().err
    assert read_files() == original_files


def test_unwritable_output_is_rejected(capsys, monkeypatch):
    """The denials are mocked, because permission bits do not restrict the root user."""

    def deny_creation(**_):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(outputs.tempfile, "TemporaryFile", deny_creation)
    assert main(["convert", "edges.csv", "out.graphml"]) == 2
    assert "Cannot write out.graphml: Permission denied" in capsys.readouterr().err
    monkeypatch.setattr(outputs.os, "access", lambda *_: False)
    assert main(["convert", "edges.csv", "locked.csv", "--force"]) == 2
    assert "read-only" in capsys.readouterr().err


def test_network_can_replace_its_own_file():
    assert main(["convert", "edges.csv", "edges.csv", "--force"]) == 0
    assert len(ge.read("edges.csv").edges) == 78


def test_filled_value_is_written_to_a_zip():
    assert main(f"fill {INPUT_ARGUMENTS} club -o filled.zip".split()) == 0
    nodes = ge.read("filled.zip").nodes
    assert nodes.loc["7", "club"] == "Mr. Hi"
    assert nodes.index[nodes["graphedit_imputed_club"]].tolist() == ["7"]


@pytest.mark.parametrize("suffix", OUTPUT_FORMATS)
def test_edge_only_suffixes_are_the_formats_that_lose_node_values(karate_network, suffix):
    ge.write(karate_network, f"club.{suffix}")
    assert ("club" not in ge.read(f"club.{suffix}").nodes) == (suffix in outputs.EDGE_ONLY_SUFFIXES)
