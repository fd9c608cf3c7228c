import json
from pathlib import Path

import pandas as pd
import pytest

import graphedit_core as ge


def test_score_agrees_with_the_api(run_command):
    Path("pairs.csv").write_text("2;33\n0;1\n")
    rows = json.loads(run_command("score club.graphml pairs.csv --rate 0.1 --json -o scores.csv").stdout)["pairs"]
    expected = ge.score_pairs(ge.read("club.graphml"), [(2, 33), (0, 1)], rate=0.1)
    pd.testing.assert_frame_equal(pd.DataFrame(rows), expected)
    pd.testing.assert_frame_equal(pd.read_csv("scores.csv"), expected)


def test_explain_prints_the_reason_and_writes_the_terms(run_command):
    Path("pairs.csv").write_text("source,target\n2,33\n")
    result = run_command("explain club.graphml pairs.csv --rate 0.1 -o reasons.csv")
    row = pd.read_csv("reasons.csv").iloc[0]
    assert "For the edge: 6 shared neighbors (9, " in result.stdout
    assert row[["baseline", "structure", "column club"]].sum() == pytest.approx(row["logit"])


def test_recommend_respects_the_constraints(run_command):
    command = "recommend club.graphml --node 5 --node 9 --top-k 2 --rate 0.1 --json"
    initial = pd.DataFrame(json.loads(run_command(command).stdout)["pairs"])
    initial.head(1).to_csv("locked.csv")
    constrained = pd.DataFrame(json.loads(run_command(f"{command} --locked locked.csv").stdout)["pairs"])
    assert constrained["source"].tolist() == [5, 5, 9, 9]
    assert constrained["target"][0] == initial["target"][1]


@pytest.mark.parametrize("command", ["expand --rate 0.1", "denoise --rate 0.1 --noise nearby", "repair"])
def test_reviewed_changes_are_feedback(run_command, command):
    assert "the edge: " in run_command(f"{command} club.graphml --explain --changes first.csv").stdout
    reviewed = pd.read_csv("first.csv")
    assert reviewed["explanation"].notna().all()
    reviewed.loc[:2, "is_edge"] = ["yes", "no", "yes"]
    reviewed.to_csv("reviewed.csv", index=False)

    result = run_command(f"{command} club.graphml --feedback reviewed.csv --changes second.csv")
    remaining = pd.read_csv("second.csv")
    assert "skipped" in result.stderr
    assert len(remaining) == len(reviewed) - 3
    assert remaining.merge(reviewed.head(3), on=["source", "target"]).empty


def test_reasons_are_not_written_to_the_network(run_command):
    run_command("expand club.graphml --rate 0.1 --explain --top 2 -o out.graphml")
    edges = ge.read("out.graphml").edges
    assert len(edges) == 80
    assert "explanation" not in edges


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score club.graphml pairs.csv", "not in the network: 'x'"),
        ("score club.graphml absent.csv", "Cannot read absent.csv"),
        ("score club.graphml pairs.csv -o pairs.csv --force", "is the list of pairs"),
        ("score club.graphml pairs.csv -o out.graphml", "--output writes CSV"),
        ("recommend club.graphml -o pairs.csv", "--force"),
        ("recommend club.graphml --node x", "no node 'x'"),
        ("denoise club.graphml --feedback pairs.csv", "no is_edge column"),
        ("denoise club.graphml --feedback pairs.csv --changes pairs.csv --force", "is the feedback"),
        ("expand club.graphml --explain --procedure noise", "--procedure noise"),
    ],
)
def test_invalid_input_exits_with_one_line(run_command, command, message):
    Path("pairs.csv").write_text("source,target\n0,x\n")
    result = run_command(command)
    assert result.exit_code == 2
    assert message in result.stderr
    assert Path("pairs.csv").read_text() == "source,target\n0,x\n"
