"""Model files that release aeca2b0 saved give the outputs that they gave there. See create_fixtures.py."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch

import graphedit_core as ge
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.guidance.regressor import REGRESSOR_ARCHITECTURES
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.inference.scoring import build_observed_data
from graphedit_core.subgraphs.labels import NodeLabels
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.objectives.restyle import build_regressors

FILE_DIRECTORY = Path(__file__).parent / "files"
MODEL_NAMES = [
    "repair",
    "repair_columns",
    "restyle",
    "synthesize",
    "generate",
    "backbone_default",
    "backbone_digress",
    "backbone_edge",
    "backbone_gdss",
]
CONDITIONS = [("team", "==", "red"), ("age", ">", 30)]
CPU = torch.device("cpu")
RELATIVE_TOLERANCE = 2e-3  # float32 results differ between CPUs


def load_model(name):
    return ge.Model.load(FILE_DIRECTORY / "models" / f"{name}.safetensors")


def load_expected(name):
    return json.loads((FILE_DIRECTORY / "models" / f"{name}.json").read_text())


def load_network():
    return ge.read(FILE_DIRECTORY / "teams.zip")


def compute_pair_probabilities(network, model, task):
    """Return the probability of each suggestion, indexed by "low-high", the pair's node ids in numeric order."""
    network = network.with_roles(nodes=None)  # the release read no column by default
    suggestions = getattr(ge, task)(network, rate=0.1, samples=0, model=model, device="cpu").suggestions
    pairs = np.sort(suggestions[["source", "target"]].astype(int).to_numpy(), axis=1)
    return pd.Series(suggestions["probability"].to_numpy(), index=[f"{low}-{high}" for low, high in pairs])


def compute_label_probabilities(network, model):
    """Return the label head's output for the column `team`. No public function returns it without training."""
    one_hot = pd.get_dummies(network.nodes["team"]).to_numpy(np.float32)
    context_graph = replace(
        ContextGraph.from_adjacency(network.adjacency), labels=NodeLabels.from_columns(network.adjacency, [one_hot])
    )
    noise_rates = replace(NoiseRates.from_error_rates(network.adjacency, false_rate=0.1), label_noise_rate=0.5)
    graph = build_observed_data(
        context_graph.extract_window(np.arange(len(one_hot))), noise_rates, np.zeros((0, 2), int)
    )
    return make_predictor(model.get_denoiser(CPU))(collate([graph], CPU)).label_log_probs[0].exp().numpy()


def compute_regressor_output(network, model, architecture):
    """Return a style regressor's output for the whole network. No public function returns it."""
    regressors = build_regressors(REGRESSOR_ARCHITECTURES, 0)
    regressors.load_state_dict(model.auxiliary_state)
    adjacency = torch.tensor(network.adjacency.toarray(), dtype=torch.float32)[None]
    node_mask = torch.ones(adjacency.shape[:2], dtype=torch.bool)
    with torch.no_grad():
        return regressors[architecture](adjacency, node_mask, torch.tensor([0.5]))[0].numpy()


@pytest.fixture(scope="module")
def network():
    return load_network()


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_record_keeps_every_saved_field(name):
    expected = load_expected(name)["record"]
    record = load_model(name).record
    assert {key: record[key] for key in expected} == expected


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_saving_again_keeps_every_tensor(name):
    def list_tensor_bytes(data):
        return {tensor.numpy().tobytes() for tensor in safetensors.torch.load(data).values()}

    saved = (FILE_DIRECTORY / "models" / f"{name}.safetensors").read_bytes()
    assert list_tensor_bytes(saved) <= list_tensor_bytes(load_model(name).to_bytes())


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_migrated_model_round_trips_in_the_current_format(name):
    migrated = load_model(name)
    reloaded = ge.Model.from_bytes(migrated.to_bytes())
    assert reloaded.record == load_expected(name)["record"]
    torch.testing.assert_close(reloaded.get_backbone(CPU).state_dict(), migrated.get_backbone(CPU).state_dict())
    torch.testing.assert_close(dict(reloaded.auxiliary_state), dict(migrated.auxiliary_state))


@pytest.mark.parametrize("task", ["expand", "denoise"])
@pytest.mark.parametrize("name", MODEL_NAMES)
def test_pair_probabilities_match_the_release(network, name, task):
    expected = pd.Series(load_expected(name)[task])
    actual = compute_pair_probabilities(network, load_model(name), task)
    np.testing.assert_allclose(actual[expected.index], expected, rtol=RELATIVE_TOLERANCE, atol=1e-6)


def test_label_probabilities_match_the_release(network):
    actual = compute_label_probabilities(network, load_model("synthesize"))
    np.testing.assert_allclose(actual, load_expected("synthesize")["labels"], rtol=RELATIVE_TOLERANCE, atol=1e-6)


@pytest.mark.parametrize("architecture", ["gcn", "gin", "transformer"])
def test_regressor_output_matches_the_release(network, architecture):
    actual = compute_regressor_output(network, load_model("restyle"), architecture)
    np.testing.assert_allclose(actual, load_expected("restyle")["regressors"][architecture], atol=1e-4)


def test_synthesis_model_accepts_only_its_saved_conditions(network):
    model = load_model("synthesize")
    conditions = [ge.Condition(*condition) for condition in CONDITIONS]
    assert len(ge.synthesize(network, conditions, count=2, steps=2, model=model).graphs) == 2
    with pytest.raises(ge.InputError, match="other conditions"):
        ge.synthesize(network, [conditions[0], ge.Condition("age", ">", 40)], count=2, model=model)


@pytest.mark.parametrize("name", ["generate", "backbone_digress"])
def test_generation_runs_with_a_saved_model(network, name):
    generated = ge.generate(network, epsilon=None, model=load_model(name))
    assert len(generated.edges) > 0
