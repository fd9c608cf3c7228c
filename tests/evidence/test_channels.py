"""The evidence channels, and the encoder that reads them."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch

import graphedit_core as ge
from graphedit_core.evidence.channels import CHANNEL_COUNT, CHANNEL_WIDTHS, prepare_edge_channels
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.evidence.tables import NodeColumns
from graphedit_core.runtime.devices import CPU
from graphedit_core.training.examples import TrainingBatch
from graphedit_core.training.pretraining.config import DatasetConfig, EvidenceConfig
from graphedit_core.training.pretraining.dataset import generate_graph
from graphedit_core.training.pretraining.evidence import create_evidence_example, sample_table

ALL_KINDS = EvidenceConfig(kind_probabilities=dict.fromkeys(EvidenceConfig().kind_probabilities, 1))


def create_graph(seed):
    return generate_graph(np.random.default_rng(seed), 60, DatasetConfig())


def compute_channels(table, edges):
    feature_functions = {name: prepare(table) for name, prepare in select_feature_groups(table).items()}
    return prepare_edge_channels(table, feature_functions, is_forecast=False)(edges)


@pytest.mark.parametrize("kind", [name for name in CHANNEL_WIDTHS if name != "forecast"])
def test_each_kind_of_evidence_sets_its_own_flag(kind):
    graph = create_graph(0)
    table = sample_table(graph, EvidenceConfig(kind_probabilities={kind: 1}), np.random.default_rng(0))
    channels = compute_channels(table, graph.edges)
    starts = np.cumsum([0, *CHANNEL_WIDTHS.values()])
    flags = {name for name, start in zip(CHANNEL_WIDTHS, starts, strict=False) if channels[..., start].all()}
    assert flags == ({"weights", "repeated rows"} if kind == "weights" else {kind})
    assert channels.shape == (2, len(graph.edges), CHANNEL_COUNT)
    assert np.isfinite(channels).all()


def test_swapping_the_ends_swaps_the_two_views():
    graph = create_graph(1)
    table = sample_table(graph, ALL_KINDS, np.random.default_rng(0))
    channels = compute_channels(table, graph.edges)
    assert not np.allclose(channels[0], channels[1])
    np.testing.assert_allclose(compute_channels(table, graph.edges[:, ::-1]), channels[::-1], atol=1e-5)


def test_a_duplicated_column_changes_no_channel():
    graph = create_graph(2)
    table = sample_table(graph, ALL_KINDS, np.random.default_rng(0))
    codes = table.columns.categories["categories 0"]
    single, duplicated = (
        compute_channels(replace(table, columns=NodeColumns(categories=dict.fromkeys(names, codes))), graph.edges)
        for names in ("a", "ab")
    )
    np.testing.assert_allclose(duplicated, single, atol=1e-6)


def test_a_new_evidence_encoder_changes_no_output():
    example = create_evidence_example(create_graph(3), ALL_KINDS, np.random.default_rng(0))
    data = TrainingBatch.from_examples([example], CPU)
    denoiser = deepcopy(ge.Model.untrained().get_denoiser(CPU))
    expected = denoiser(data.batch, data.features)[0]
    denoiser.add_evidence_modules(CHANNEL_COUNT)
    torch.testing.assert_close(denoiser(data.batch, data.features)[0], expected)


def test_the_shipped_encoder_lowers_the_loss_on_unseen_tables():
    rng = np.random.default_rng(0)
    examples = [create_evidence_example(create_graph(seed), ALL_KINDS, rng) for seed in range(12)]
    data = TrainingBatch.from_examples(examples, CPU)
    denoiser = ge.Model.load_pretrained().get_denoiser(CPU)
    loss, skeleton_loss = (
        data.compute_loss(*denoiser(data.batch, features))
        for features in (data.features, replace(data.features, edge_evidence=None))
    )
    assert loss < 0.97 * skeleton_loss
