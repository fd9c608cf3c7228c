import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge


@pytest.fixture(scope="module")
def calls_path(tmp_path_factory):
    """A directed, timed network. Most arcs are mutual, and the weight depends on the source."""
    pairs = np.array(nx.connected_watts_strogatz_graph(50, 6, 0.1, seed=0).edges)
    arcs = np.random.default_rng(0).permutation(np.vstack([pairs, pairs[:, ::-1]]))[:270]
    edges = pd.DataFrame(arcs, columns=["source", "target"])
    edges["weight"] = np.where(edges["source"] < 25, 2.5, 40.0)
    edges["time"] = pd.date_range("2020-01-01", periods=len(edges)).astype(str)
    path = tmp_path_factory.mktemp("calls") / "calls.graphml"
    ge.write(ge.Network(None, edges, True), path)
    return path


def test_forecast_writes_arcs_with_predicted_weights(run_command, calls_path):
    result = run_command(f"forecast {calls_path} --horizon 20D --top 5 --changes next.csv -o next.graphml")
    assert "Horizon: 20 days" in result.stdout
    assert "Evidence: structure, direction" in result.stdout
    assert "Each row is one arc" in result.stdout
    assert "The weights are predicted." in result.stdout
    assert "graphedit_" not in result.stdout

    changes = pd.read_csv("next.csv").head(5)
    added_edges = ge.read("next.graphml").edges.query("graphedit_added == True")
    added_edges = changes[["source", "target"]].merge(added_edges.astype({"source": int, "target": int}))
    assert changes["directed"].all()
    assert added_edges["weight"].tolist() == pytest.approx(changes["weight"].tolist())
    assert added_edges["graphedit_imputed_weight"].all()
    assert len(ge.read("next.graphml").edges) == 275


def test_forecast_with_repeats_ranks_linked_pairs_of_an_egonet(run_command, calls_path):
    result = json.loads(run_command(f"forecast {calls_path} --include-repeats --center 0 --hops 1 --json").stdout)
    network = ge.read(calls_path)
    suggestions = pd.DataFrame(result["suggestions"])
    node_count = suggestions["source"].nunique()
    assert node_count < 10
    assert len(suggestions) == node_count * (node_count - 1)
    assert len(suggestions.merge(network.edges, on=["source", "target"])) > 0
    assert pd.Timedelta(result["horizon"]) == pd.Timedelta(days=27)


def test_evaluate_forecast_reports_evidence_and_recency_baselines(run_command, calls_path):
    result = json.loads(run_command(f"evaluate {calls_path} --task forecast --json").stdout)
    assert result["errors"] == 27
    assert "direction" in result["evidence"]
    assert "Recent activity" in result["precision"]


@pytest.mark.parametrize("command", ["forecast", "evaluate --task forecast"])
def test_forecast_without_times_exits_with_one_line(run_command, command):
    result = run_command(f"{command} club.graphml")
    assert result.exit_code == 2
    assert "--time" in result.stderr


def test_invalid_horizon_exits_with_one_line(run_command, calls_path):
    result = run_command(f"forecast {calls_path} --horizon soon")
    assert result.exit_code == 2
    assert "horizon must be a duration" in result.stderr


@pytest.mark.parametrize(
    "command",
    [
        "denoise club.graphml --rate 0.1",
        "fill club.graphml club --values all",
        "what-if club.graphml 0 club Officer",
        "restyle club.graphml --center 5 --hops 1 --triangles +1 --samples 1",
    ],
)
def test_edit_commands_report_their_evidence(run_command, command):
    evidence = json.loads(run_command(f"{command} --json").stdout)["evidence"]
    assert f"Evidence: {', '.join(evidence)}." in run_command(command).stdout
