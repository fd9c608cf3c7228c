from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.inference.scoring import PairScores
from graphedit_core.runtime.devices import CPU
from graphedit_core.training import self_supervision
from graphedit_core.training.edge_split import EdgeSplit
from graphedit_core.training.objectives import repair


def test_fit_lowers_validation_loss_and_is_reproducible(planted_partition_network):
    first = ge.fit(planted_partition_network, "expand", steps=25, model=ge.Model.untrained())
    repeated = ge.fit(planted_partition_network, "expand", steps=25, model=ge.Model.untrained())
    loss = first.record["held_out_loss"]
    assert first.record["steps"] == 25
    assert first.record["improved"]
    assert loss["after"] < 0.8 * loss["before"]
    assert ge.expand(planted_partition_network, samples=0, model=first).suggestions.equals(
        ge.expand(planted_partition_network, samples=0, model=repeated).suggestions
    )


def test_diverging_fit_keeps_pretrained_weights(planted_partition_network, monkeypatch):
    monkeypatch.setattr(repair, "HYPERPARAMETERS", replace(repair.HYPERPARAMETERS, learning_rate=10.0))
    model = ge.fit(planted_partition_network, steps=4)
    assert not model.record["improved"]
    assert set(model.record["calibration"]) == {"expand", "random"}
    expected = ge.Model.load_pretrained().get_denoiser(CPU).state_dict()
    assert all(weight.equal(expected[name]) for name, weight in model.get_denoiser(CPU).state_dict().items())


def test_fit_without_time_for_training_only_calibrates(planted_partition_network):
    model = ge.fit(planted_partition_network, seconds=1e-6)
    assert model.record["steps"] == 0
    assert set(model.record["calibration"]) == {"expand", "random"}
    assert "no time for training" in model.metadata.notes[0]


@pytest.mark.parametrize(
    ("options", "uses_whole_network"), [({"seconds": 1}, False), ({"seconds": 60}, True), ({"steps": 1}, True)]
)
def test_short_time_limit_replaces_the_whole_network_with_windows(monkeypatch, options, uses_whole_network):
    node_counts = []
    build_example = self_supervision.build_editing_example

    def record_node_count(clean, window, *arguments):
        node_counts.append(len(window.nodes))
        return build_example(clean, window, *arguments)

    monkeypatch.setattr(self_supervision, "build_editing_example", record_node_count)
    monkeypatch.setattr(repair, "_train_checkpoints", lambda *_: [])
    ge.fit(nx.watts_strogatz_graph(3200, 4, 0.1, seed=0), "denoise", device="cpu", **options)
    assert (max(node_counts) == 3200) == uses_whole_network


def test_large_network_freezes_the_encoder(planted_partition_network, monkeypatch):
    monkeypatch.setattr(repair, "HYPERPARAMETERS", replace(repair.HYPERPARAMETERS, max_encoder_edge_count=100))
    base = ge.Model.untrained()
    before = base.get_denoiser(CPU)
    after = ge.fit(planted_partition_network, "denoise", steps=20, model=base).get_denoiser(CPU)
    assert before.path_weight_head.weight.equal(after.path_weight_head.weight)
    assert not before.pair_in.weight.equal(after.pair_in.weight)


def test_validation_edges_are_absent_from_training_batches(planted_partition_network):
    split = EdgeSplit(planted_partition_network.adjacency, RepairTask("expand", 0.1), 5, CPU)
    validation_batch = split.build_validation_batch([])
    corruption_batch = split.sample_training_batch([], np.random.default_rng(0))

    def get_clean_edges(training_batch, rows):
        return set(map(tuple, training_batch.batch.pairs[rows][training_batch.edge_targets[rows] > 0].tolist()))

    validation_edges = get_clean_edges(validation_batch.training_batch, validation_batch.loss_index)
    assert len(validation_edges) > 50
    assert not validation_edges & get_clean_edges(corruption_batch.training_batch, slice(None))


def test_training_corruption_retains_cycles_of_a_nearly_acyclic_network():
    graph = nx.path_graph(1000)
    graph.add_edges_from((node, node + 3) for node in range(0, 996, 10))
    split = EdgeSplit(ge.Network.from_networkx(graph).adjacency, RepairTask("expand", 0.1), 0, CPU)
    rng = np.random.default_rng(0)
    cycle_counts = [
        int(split.sample_training_batch([], rng).training_batch.batch.edge_mask.sum()) - 999 for _ in range(5)
    ]
    # Of the 100 cycles, validation takes 20 and a training corruption at most 55.
    assert 25 <= min(cycle_counts) <= max(cycle_counts) < 80


@pytest.mark.parametrize(("chords", "errors"), [(0, 100), (3, 100), (60, 20)])
def test_validation_split_of_a_nearly_acyclic_network_is_reproducible(chords, errors):
    graph = nx.path_graph(2000)
    graph.add_edges_from((30 * index, 30 * index + 2) for index in range(chords))
    adjacency = ge.Network.from_networkx(graph).adjacency
    task = RepairTask("expand", 0.1)
    split = EdgeSplit(adjacency, task, 0, CPU)
    repeated = sample_corruption(adjacency, task, np.random.default_rng(1), held_out=(0, split.validation_fraction))
    assert len(split.validation_pairs) == errors
    assert np.array_equal(repeated, split.validation_pairs)


def test_two_hop_corruption_excludes_predicted_false_edges():
    graph = nx.barbell_graph(30, 0)
    graph.remove_edges_from([(node, node + 1) for node in (*range(0, 28, 2), *range(31, 59, 2))])
    adjacency = ge.Network.from_networkx(graph).adjacency
    bridge = PairScores(np.array([[29, 30]]), np.array([50.0]))

    def count_crossing_pairs(false_edge_scores):
        validation_pairs = [
            EdgeSplit(adjacency, RepairTask("nearby", 0.1), seed, CPU, false_edge_scores).validation_pairs
            for seed in range(3)
        ]
        return np.sum((np.vstack(validation_pairs) < 30).sum(1) == 1)

    assert count_crossing_pairs(None) > 0
    assert count_crossing_pairs(bridge) == 0


def test_columns_lower_validation_loss_and_are_required_at_inference(les_miserables_network):
    graph = nx.planted_partition_graph(30, 15, 0.2, 0.005, seed=0)  # too sparse to infer from the edges
    network = ge.Network.from_networkx(graph)
    loss_ratios = []
    for seed in range(2):  # one validation split is too small for a stable ratio
        unlabeled = ge.fit(network, "expand", steps=10, seed=seed)
        labeled = ge.fit(network, "expand", steps=10, seed=seed, columns=["block"])
        loss_ratios.append(labeled.record["held_out_loss"]["after"] / unlabeled.record["held_out_loss"]["after"])
    assert np.mean(loss_ratios) < 0.95
    assert len(ge.expand(les_miserables_network, samples=0, model=unlabeled).suggestions)
    with pytest.raises(ge.InputError, match="no node column 'block'"):
        ge.expand(les_miserables_network, model=ge.Model.from_bytes(labeled.to_bytes()))


def test_fit_reports_loss_and_can_be_canceled(planted_partition_network):
    def cancel(update):
        if update.loss is not None:
            raise ge.Cancelled

    with pytest.raises(ge.Cancelled):
        ge.fit(planted_partition_network, progress=cancel)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"task": "paint"}, "task must be"), ({"seconds": 0}, "seconds must be"), ({}, "at least 30 edges")],
)
def test_invalid_options_raise_input_error(options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit(ge.Network.from_networkx(nx.path_graph(5)), **options)


def test_hyperparameters_are_saved_with_the_model(les_miserables_network, monkeypatch):
    monkeypatch.setattr(repair, "HYPERPARAMETERS", replace(repair.HYPERPARAMETERS, l2_sp_decay=0.25))
    model = ge.Model.from_bytes(ge.fit(les_miserables_network, "expand", steps=0).to_bytes())
    assert model.record["steps"] == 0
    assert model.record["hyperparameters"]["repair"]["l2_sp_decay"] == 0.25


def test_complete_graph_cannot_be_fitted_for_denoising():
    with pytest.raises(ge.InputError, match="45 of 45 possible edges"):
        ge.fit(nx.complete_graph(10), "denoise", steps=1)
