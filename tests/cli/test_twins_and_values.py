import json

import networkx as nx
import pytest

import graphedit_core as ge
from graphedit_core.cli import main


@pytest.fixture
def run_and_read_output(tmp_path, capsys):
    graph = nx.karate_club_graph()
    del graph.nodes[4]["club"]
    ge.write(ge.Network.from_networkx(graph), tmp_path / "club.zip")

    def run_and_read_output(command, *arguments):
        assert main([command, str(tmp_path / "club.zip"), *arguments, "-o", str(tmp_path / "out.zip")]) == 0
        return capsys.readouterr().out, ge.read(tmp_path / "out.zip")

    return run_and_read_output


def test_generate_writes_a_twin_and_reports_on_it(run_and_read_output):
    stdout, twin = run_and_read_output("generate", "--json", "--epsilon", "none", "--fit", "0.2")
    result = json.loads(stdout)
    assert len(twin.ids) == 34
    assert list(twin.nodes) == []
    edges = next(row for row in result["statistics"] if row["statistic"] == "edges")
    assert edges["real"] == 78
    assert edges["synthetic"] == len(twin.edges)
    assert 0 < result["copied"] < 1
    assert result["epsilon"] is None


def test_generate_is_private_by_default_and_reports_mixing_and_disclosure(run_and_read_output):
    stdout, twin = run_and_read_output("generate", "--json", "--keep-columns", "club")
    result = json.loads(stdout)
    assert result["epsilon"] == 1
    assert result["statistics"][-1]["statistic"] == "same club"
    assert result["disclosure"]["identified_node_count"] == 1  # the node without a club
    assert list(twin.nodes) == ["club"]
    assert twin.attributes == {}


@pytest.mark.parametrize("option", ["--fit", "--detail"])
def test_generate_rejects_options_that_cannot_be_private(option, tmp_path, capsys):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    assert main(["generate", str(tmp_path / "edges.csv"), option, "4"]) != 0
    assert "--epsilon none" in capsys.readouterr().err


def test_fill_keeps_known_values(run_and_read_output):
    stdout, filled = run_and_read_output("fill", "club")
    assert "1 of 1 suggestions" in stdout
    assert filled.nodes["club"].to_dict() == dict(nx.karate_club_graph().nodes("club"))


def test_what_if_writes_the_changed_network(run_and_read_output):
    stdout, changed = run_and_read_output("what-if", "1", "club", "Officer")
    assert changed.nodes.loc[1, "club"] == "Officer"
    assert stdout.count(" add ") == changed.edges["graphedit_added"].sum() > 0
