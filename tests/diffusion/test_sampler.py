import networkx as nx
import pytest
import torch

from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.sampler import DenoiserOutput, sample_reverse_process
from graphedit_core.runtime.devices import CPU


def test_guidance_receives_each_step_with_its_index_and_noise_rates(build_pair_data):
    start = collate([build_pair_data(nx.path_graph(5))], CPU)
    steps = []

    def predict(state):
        return DenoiserOutput(torch.zeros(len(state.editable_index)))

    def record_step(step, output):
        steps.append(step)
        return output

    list(sample_reverse_process(predict, start, [1, 0.5, 0.25, 0], torch.Generator().manual_seed(0), [record_step]))
    assert [step.index for step in steps] == [0, 1, 2]
    assert [step.state.timestep.item() for step in steps] == [1, 0.5, 0.25]
    assert [step.state.noise_rates.deletion_rate.item() for step in steps] == pytest.approx([0.1, 0.05, 0.025])
    assert [step.state.noise_rates.density.item() for step in steps] == pytest.approx([0.1, 0.1, 0.1])
