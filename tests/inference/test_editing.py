import networkx as nx
import numpy as np
import pytest
import torch

import graphedit_core as ge
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import DenoiserOutput
from graphedit_core.inference.editing import sample_edits
from graphedit_core.inference.scoring import PairScores
from graphedit_core.runtime.devices import CPU
from graphedit_core.subgraphs.network_context import get_context_graph


@pytest.mark.parametrize(("step_count", "expected_graph_count"), [(1, 0), (3, 1 + 4 + 4)])
def test_samples_follow_the_scores_and_the_first_step_needs_no_forward_pass(step_count, expected_graph_count):
    context_graph = get_context_graph(ge.Network.from_networkx(nx.cycle_graph(8)))
    scores = PairScores(np.array([[0, 2], [0, 3], [0, 1], [1, 2]]), np.array([30.0, -30.0, 30.0, -30.0]))
    batch_sizes = []

    def predict_constant(batch):
        batch_sizes.append(len(batch.node_mask))
        return DenoiserOutput(torch.full((len(batch.editable_index),), 50.0))

    trajectories = sample_edits(
        predict_constant,
        context_graph.extract_window(np.arange(8)),
        NoiseRates.from_error_rates(context_graph.adjacency, missing_rate=0.1, false_rate=0.1),
        scores,
        sample_count=4,
        step_count=step_count,
        guidance_functions=[],
        seed=0,
        device=CPU,
    )
    assert trajectories.flip_mask.shape == (4, step_count, 4)
    assert trajectories.flip_mask[:, -1].tolist() == [[True, False, True, False]] * 4
    assert sum(batch_sizes) == expected_graph_count


def test_the_observed_graph_is_predicted_at_timestep_one_in_the_batch_of_the_samples(monkeypatch):
    monkeypatch.setattr("graphedit_core.diffusion.sampler.PADDED_DEVICES", {"cpu"})
    context_graph = get_context_graph(ge.Network.from_networkx(nx.cycle_graph(8)))
    timesteps = []

    def record_timesteps(batch):
        timesteps.append(batch.timestep.tolist())
        return DenoiserOutput(torch.zeros(len(batch.editable_index)))

    sample_edits(
        record_timesteps,
        context_graph.extract_window(),
        NoiseRates.from_error_rates(context_graph.adjacency, missing_rate=0.1),
        PairScores(np.array([[0, 2], [0, 3]]), np.zeros(2)),
        sample_count=2,
        step_count=4,
        guidance_functions=[],
        seed=0,
        device=CPU,
    )
    assert timesteps == [[1, 0.75, 0.75], [0.5, 0.5], [0.25, 0.25]]
