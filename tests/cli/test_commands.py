import json
import subprocess
import sys

import networkx as nx
import pytest

import graphedit_core as ge


def test_expand_prints_json_and_writes_the_accepted_edges(run_command):
    exit_code, stdout, _ = run_command(
        "expand club.graphml --center 0 --top 3 --samples 2 --json -o out.graphml --changes all.csv"
    )
    result = json.loads(stdout)
    edited = ge.read("out.graphml")
    assert exit_code == 0
    assert len(result["samples"]) == 2
    assert len(edited.edges) == 81
    assert edited.edges.tail(3)["target"].tolist() == [row["target"] for row in result["suggestions"]]
    assert len(ge.read("all.csv").edges) > 200


def test_denoise_preserves_connectivity_and_locked_edges(run_command, tmp_path):
    (tmp_path / "locked.csv").write_text("source,target\n0,31\n")
    assert run_command("denoise club.graphml --threshold 0 --locked locked.csv -o out.json").exit_code == 0
    edited = ge.read("out.json").to_networkx()
    assert nx.is_connected(edited)
    assert edited.has_edge(0, 31)
    assert edited.size() <= 34


def test_repair_reports_rates_and_stored_rows_and_lists_every_edge(run_command):
    graph = nx.MultiGraph(nx.karate_club_graph().edges)
    graph.add_edges_from(list(graph.edges()))
    ge.write(ge.Network.from_networkx(graph), "double.graphml")
    result = json.loads(
        run_command("repair double.graphml --false-rate 0.3 --changes all.csv -o out.json --json").stdout
    )
    assert result["rate_sources"] == {"missing": "bounded", "false": "given"}
    assert result["rows_deleted"] == 2 * (result["accepted"] - result["rows_added"]) > 0
    assert len(ge.read("out.json").edges) == 156 + result["rows_added"] - result["rows_deleted"]
    assert (ge.read("all.csv").edges["action"] == "remove").sum() == 78
    assert "False edges: an estimated" in run_command("denoise club.graphml").stdout


def test_evaluate_accepts_a_fitted_model(run_command):
    assert json.loads(run_command("fit club.graphml model.safetensors --steps 2 --json").stdout)["steps"] == 2
    result = json.loads(run_command("evaluate club.graphml --task denoise --model model.safetensors --json").stdout)
    assert result["errors"] == 8
    assert len(result["precision"]) == 9


def test_convert_warns_of_data_loss_and_overwrites_only_with_force(run_command):
    assert "node columns are left out" in run_command("convert club.graphml club.csv").stderr
    assert run_command("convert club.graphml club.csv").exit_code == 2
    assert run_command("convert club.graphml club.csv --force").exit_code == 0
    assert run_command("convert club.graphml club.csv.gz").exit_code == 0
    assert json.loads(run_command("info club.csv --read directed=true --json").stdout)["edges"] == 78


def test_sample_is_written_with_its_credit(run_command):
    exit_code, _, stderr = run_command("sample karate karate.zip")
    assert exit_code == 0
    assert "Zachary" in stderr
    assert len(ge.read("karate.zip").edges) == 78


@pytest.mark.parametrize(
    ("command_line", "message"),
    [
        ("expand empty.csv", "empty"),
        ("expand absent.csv", "absent.csv"),
        ("expand club.graphml --center 99", "no node '99'"),
        ("denoise club.graphml --rate 2", "rate must be"),
        ("expand club.graphml -o club.graphml", "--force"),
        ("sample karate club.graphml", "--force"),
        ("fit club.graphml club.graphml --force --steps 1", "name of a network file"),
        ("expand club.graphml --changes ranking.xlsx", "writes CSV"),
        ("expand club.graphml -o same.csv --changes same.csv", "a file of its own"),
        ("generate absent.csv -o twin.doc", "graphml"),  # reported before the input is read
        ("sample judo judo.csv", "Choose one of social"),
        ("expand club.graphml --read colour=red", "no option 'colour'"),
    ],
)
def test_invalid_input_gives_one_error_line_and_exit_code_2(run_command, tmp_path, command_line, message):
    (tmp_path / "empty.csv").touch()
    exit_code, stdout, stderr = run_command(command_line)
    assert exit_code == 2
    assert stdout == ""
    assert stderr.count("\n") == 1
    assert message in stderr


def test_cli_imports_no_heavy_dependency():
    script = "import sys, graphedit_core.cli; print({'torch', 'pandas', 'streamlit', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
