from copy import deepcopy
from dataclasses import replace

import pytest
import torch

import graphedit_core as ge
from graphedit_core.runtime.devices import CPU
from graphedit_core.training.pretraining.config import DatasetConfig, PretrainingConfig
from graphedit_core.training.pretraining.run import pretrain

CONFIG = PretrainingConfig(dataset=DatasetConfig(node_count_quantiles={0: 30, 1: 60}))
OPTIONS = {"steps": 3, "networks": 12, "config": CONFIG, "device": "cpu"}


def get_state_dict(model):
    return model.get_denoiser(CPU).state_dict()


@pytest.mark.parametrize("workers", [0, 2])
def test_interrupted_run_resumes_to_the_same_weights(tmp_path, workers):
    def cancel_at_second_step(update):
        if update.message == "Step 2":
            raise ge.Cancelled

    expected = pretrain(tmp_path / "uninterrupted.safetensors", workers=workers, **OPTIONS)
    with pytest.raises(ge.Cancelled):
        pretrain(tmp_path / "resumed.safetensors", workers=workers, progress=cancel_at_second_step, **OPTIONS)
    updates = []
    resumed = pretrain(tmp_path / "resumed.safetensors", workers=workers, progress=updates.append, **OPTIONS)
    assert [update.message for update in updates] == ["Step 2", "Step 3"]
    torch.testing.assert_close(get_state_dict(resumed), get_state_dict(expected))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed.safetensors", "uninterrupted.safetensors"]


def test_warm_start_trains_a_copy_of_the_initial_model(tmp_path):
    initial_model = ge.Model.untrained(seed=7)
    initial_state = deepcopy(get_state_dict(initial_model))
    trained_state = get_state_dict(pretrain(tmp_path / "model.safetensors", initial_model=initial_model, **OPTIONS))
    torch.testing.assert_close(get_state_dict(initial_model), initial_state, rtol=0, atol=0)
    torch.testing.assert_close({name: trained_state[name] for name in initial_state}, initial_state, rtol=0, atol=0.01)
    assert not all(torch.equal(trained_state[name], initial_state[name]) for name in initial_state)
    assert ge.Model.load(tmp_path / "model.safetensors").record["initial_model"] == initial_model.record


@pytest.mark.parametrize("task", ["evidence", "targeted"])
def test_only_trains_the_module_of_that_task(tmp_path, task):
    initial_model = ge.Model.load_pretrained()
    options = OPTIONS | {"config": replace(CONFIG, only=task)}
    pretrain(tmp_path / "model.safetensors", initial_model=initial_model, **options)
    trained_state = get_state_dict(ge.Model.load(tmp_path / "model.safetensors"))
    changed = [name for name, value in get_state_dict(initial_model).items() if not value.equal(trained_state[name])]
    assert changed
    assert all(name.startswith(task) for name in changed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"networks": 0}, "networks must be at least 1, not 0"),
        ({"workers": -1}, "workers must be at least 0, not -1"),
        ({"config": PretrainingConfig(batch_scale=0)}, "batch_scale must be at least 1, not 0"),
        ({"config": PretrainingConfig(only="evidence")}, "only='evidence' needs an initial_model"),
        ({"config": PretrainingConfig(only="editing")}, "only must be"),
    ],
)
def test_invalid_option_is_rejected(tmp_path, options, message):
    with pytest.raises(ge.InputError, match=message):
        pretrain(tmp_path / "model.safetensors", **OPTIONS | options)
