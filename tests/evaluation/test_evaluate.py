from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.evaluation import splits
from graphedit_core.evaluation.edit_metrics import compute_sample_metrics
from graphedit_core.evaluation.evaluate import MODEL_METHOD_NAME
from graphedit_core.network.adjacency import get_edge_pairs
from graphedit_core.network.changes import build_change_table
from graphedit_core.training.objectives import repair


def test_sample_metrics_match_manual_calculation():
    result = compute_sample_metrics([{1, 2}, {1, 2}, {3}], {1}, 10, adds_edges=False)
    expected = {"consensus": 2 / 3, "diversity": 2 / 3, "sparsity": 25 / 27, "edge_overlap": 5 / 6, "f1": 4 / 9}
    assert result == pytest.approx(expected)


@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_pretrained_weights_beat_baselines_and_random_weights_do_not(task):
    network = ge.Network.from_networkx(nx.Graph(nx.random_geometric_graph(400, 0.07, seed=0).edges))
    pretrained = ge.evaluate(network, task, egonets=2)
    untrained = ge.evaluate(network, task, egonets=2, model=ge.Model.untrained())
    assert pretrained.precision.idxmax() == MODEL_METHOD_NAME
    assert 0 < pretrained.samples["f1"] <= 1
    assert untrained.precision.idxmax() != MODEL_METHOD_NAME
    assert "does better than the model" in untrained.verdict
    bins = pretrained.calibration
    assert np.average((bins["promised"] - bins["observed"]).abs(), weights=bins["suggestions"]) < 0.08


def test_random_network_is_reported_as_unpredictable():
    result = ge.evaluate(ge.Network.from_networkx(nx.gnm_random_graph(200, 800, seed=0)), egonets=0)
    assert result.verdict.startswith("Nothing here predicts this network well")


def test_edges_are_disjoint_from_training_edges(planted_partition_network, monkeypatch):
    network = ge.Network(
        planted_partition_network.nodes.sample(frac=1, random_state=0), planted_partition_network.edges
    )  # node order must not matter
    training_pairs = set()
    hidden_pairs = set()
    train = repair._train_checkpoints

    def record_training_pairs(config, splits, *arguments, **options):
        training_pairs.update(
            frozenset(config.network.ids[edge]) for edge in get_edge_pairs(splits[0].training_adjacency)
        )
        return train(config, splits, *arguments, **options)

    def record_hidden_pairs(clean, errors, adds, **options):
        hidden_pairs.update(frozenset(clean.ids[edge]) for edge in errors)
        return build_change_table(clean, errors, adds, **options)

    monkeypatch.setattr(repair, "_train_checkpoints", record_training_pairs)
    monkeypatch.setattr(splits, "build_change_table", record_hidden_pairs)
    evaluation = ge.evaluate(network, rate=0.4, egonets=0, model=ge.fit(network, "expand", steps=1))
    assert len(hidden_pairs) == evaluation.errors
    assert len(training_pairs) + len(hidden_pairs) == len(network.edges)
    assert hidden_pairs.isdisjoint(training_pairs)
    assert "held out were hidden: 5.0% of all" in evaluation.notes[0]
    assert "The shipped model finds" in evaluation.notes[0]


def test_fit_without_held_out_edges_adds_a_note(planted_partition_network):
    evaluation = ge.evaluate(
        planted_partition_network, egonets=0, model=ge.fit(planted_partition_network, "denoise", steps=1)
    )
    assert "held no edges out" in evaluation.notes[0]


def test_verdict_names_only_the_tested_baselines(les_miserables_network):
    evaluation = ge.evaluate(les_miserables_network, egonets=0)
    assert {"L3", "Local path", "Low rank"} <= set(evaluation.precision.index)

    def get_verdict(model_precision):
        precision = pd.Series(0.2, index=evaluation.precision.index)
        precision["Low rank"] = 0.5
        precision[MODEL_METHOD_NAME] = model_precision
        return replace(evaluation, precision=precision, errors=400).verdict

    assert get_verdict(0.4).startswith("Low rank, a classic score, does better")
    assert get_verdict(0.52).startswith("The model does about as well as Low rank")
    assert get_verdict(0.7).startswith("The model does better on this network than the 7 classic scores tested")
