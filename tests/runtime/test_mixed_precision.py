"""The denoiser under bfloat16 autocast, which CUDA and some CPUs use. Here it is emulated where necessary."""

import numpy as np
import pytest
import torch

import graphedit_core as ge
from graphedit_core.runtime.devices import CPU
from graphedit_core.training.examples import TrainingBatch
from graphedit_core.training.pretraining.config import DatasetConfig, PretrainingConfig
from graphedit_core.training.pretraining.curriculum import Curriculum


@pytest.mark.parametrize("task", ["editing", "evidence", "targeted", "egonet"])
def test_loss_and_gradient_agree_with_float32(task, monkeypatch):
    config = PretrainingConfig(dataset=DatasetConfig(node_count_quantiles={0: 30, 1: 60}), task_weights={task: 1})
    data = TrainingBatch.from_examples(Curriculum(40, 0, config)[0], CPU)

    def compute_loss_and_gradient():
        denoiser = ge.Model.load_pretrained().with_metadata().get_denoiser(CPU).requires_grad_(True)
        with torch.enable_grad():
            if task == "targeted":
                loss = data.compute_loss(denoiser.detect_targeted_edges(data.batch, data.features), None)
            else:
                loss = data.compute_loss(*denoiser(data.batch, data.features))
            return loss.item(), torch.autograd.grad(loss, denoiser.edge_in[0].weight)[0].flatten()

    expected_loss, expected_gradient = compute_loss_and_gradient()
    monkeypatch.setattr(
        "graphedit_core.diffusion.denoiser.model.use_mixed_precision", lambda *_: torch.autocast("cpu", torch.bfloat16)
    )
    loss, gradient = compute_loss_and_gradient()
    assert loss != expected_loss
    assert loss == pytest.approx(expected_loss, rel=0.05)
    assert np.corrcoef(gradient, expected_gradient)[0, 1] > 0.9
