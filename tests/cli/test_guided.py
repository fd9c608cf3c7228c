import json
from unittest.mock import Mock

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.cli import main
from graphedit_core.training import condition_classifiers

CONDITIONS = ["--condition", "club = Officer", "--condition", "degree < 10"]


@pytest.fixture
def network_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nx.write_graphml(nx.karate_club_graph(), "club.graphml")
    return "club.graphml"


def test_restyle_writes_a_network_that_meets_the_targets(network_path, capsys):
    targets = ["--center", "0", "--triangles", "-10", "--degree-sum", "+0"]
    assert main(["restyle", network_path, *targets, "-o", "new.graphml", "--changes", "changes.csv", "--json"]) == 0
    original = nx.read_graphml(network_path)
    restyled = nx.read_graphml("new.graphml")
    region = nx.ego_graph(original, "0", 2)
    assert sum(nx.triangles(restyled.subgraph(region)).values()) == sum(nx.triangles(region).values()) - 30
    assert restyled.size() == original.size()
    change_count = nx.symmetric_difference(original, restyled).size()
    assert len(json.loads(capsys.readouterr().out)["changes"]) == len(pd.read_csv("changes.csv")) == change_count


def test_restyle_like_another_node(network_path, capsys):
    assert main(["restyle", network_path, "--center", "33", "--hops", "1", "--like", "0", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["reached"] == result["targets"] != result["before"]


def test_synthesize_accepts_a_fitted_model(network_path, capsys):
    assert main(["fit", network_path, "model.safetensors", "--task", "synthesize", "--steps", "1", *CONDITIONS]) == 0
    assert (
        main(
            [
                "synthesize",
                network_path,
                *CONDITIONS,
                "--count",
                "5",
                "--model",
                "model.safetensors",
                "-o",
                "synthetic.zip",
            ]
        )
        == 0
    )
    assert "validity: 1.0" in capsys.readouterr().out
    synthetic = ge.read("synthetic.zip")
    assert nx.number_connected_components(synthetic.to_networkx()) == 5
    assert list(synthetic.nodes) == ["condition_1", "condition_2"]
    assert list(synthetic.attributes.values()) == [str(ge.Condition.parse(text)) for text in CONDITIONS[1::2]]


def test_synthesize_passes_the_classifier_and_reference(network_path, capsys, monkeypatch):
    monkeypatch.setattr(condition_classifiers, "CONFIG", condition_classifiers.ClassifierTrainingConfig(step_count=2))
    monkeypatch.setattr(ge, "synthesize", Mock(wraps=ge.synthesize))
    options = ["--count", "2", "--classifier", "trained", "--reference", "all", "--json"]
    assert main(["synthesize", network_path, *CONDITIONS, *options]) == 0
    assert ge.synthesize.call_args.kwargs["classifier"] == "trained"
    assert ge.synthesize.call_args.kwargs["reference"] == "all"
    assert json.loads(capsys.readouterr().out)["condition_1"] == str(ge.Condition.parse(CONDITIONS[1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["restyle", "--center", "0"], "Give a target"),
        (["restyle", "--center", "0", "--triangles", "many"], "integer"),
        (["synthesize", *CONDITIONS[:2]], "--condition twice"),
        (["synthesize", *CONDITIONS[:3], "club"], "COLUMN OPERATOR VALUE"),
    ],
)
def test_invalid_arguments_exit_with_an_error(network_path, capsys, arguments, message):
    assert main([arguments[0], network_path, *arguments[1:]]) == 2
    assert message in capsys.readouterr().err
