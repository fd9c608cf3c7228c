import json

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge

INPUT_ARGUMENTS = "edges.csv --nodes nodes.csv"


@pytest.fixture(autouse=True)
def input_files(run_command):
    edges = nx.to_pandas_edgelist(nx.karate_club_graph())
    edges["calls"] = edges.index % 5 + 1
    edges["date"] = pd.date_range("2020-01-01", periods=len(edges))
    edges.to_csv("edges.csv", index=False)
    nodes = pd.DataFrame({"id": range(34), "team": ["red", "blue"] * 17, "a=b": ["x"] * 17 + ["y"] * 17})
    nodes.to_csv("nodes.csv", index=False)


def test_info_shows_the_inferred_roles(run_command):
    roles = json.loads(run_command(f"info {INPUT_ARGUMENTS} --json").stdout)["roles"]
    assert roles["weight"] == "weight"
    assert roles["time"] == "date"
    assert roles["nodes"] == {"team": "category", "a=b": "category"}
    lines = run_command(f"info {INPUT_ARGUMENTS}").stdout.splitlines()
    assert "time column: date" in lines
    assert "node columns (category): team, a=b" in lines


def test_info_shows_the_overridden_roles(run_command):
    flags = "--weight calls --time none --role team=ignore --role a=b=text"
    roles = json.loads(run_command(f"info {INPUT_ARGUMENTS} {flags} --json").stdout)["roles"]
    assert roles["weight"] == "calls"
    assert roles["time"] is None
    assert roles["nodes"] == {"team": "ignore", "a=b": "text"}


def test_added_edges_get_a_value_in_the_selected_weight_column(run_command):
    assert run_command(f"expand {INPUT_ARGUMENTS} --center 0 --top 2 --weight calls -o out.zip").exit_code == 0
    edges = ge.read("out.zip").edges
    assert len(edges) == 80
    assert edges["calls"].notna().all()


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--weight cost", "'cost'"), ("--role team=color", "Unknown kind"), ("--role size=number", "'size'")],
)
def test_invalid_override_is_rejected(run_command, flags, message):
    result = run_command(f"expand {INPUT_ARGUMENTS} {flags}")
    assert result.exit_code == 2
    assert message in result.stderr


def test_role_without_a_kind_is_rejected(run_command, capsys):
    with pytest.raises(SystemExit):
        run_command(f"info {INPUT_ARGUMENTS} --role team")
    assert "COLUMN=KIND" in capsys.readouterr().err
