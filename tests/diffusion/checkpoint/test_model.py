import json

import numpy as np
import pytest
import safetensors.torch
import torch
from safetensors import safe_open

import graphedit_core as ge
from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.features.registry import get_feature_group_names


def serialize(tensors, header):
    return safetensors.torch.save(tensors, {"graphedit": json.dumps(header)})


@pytest.fixture
def saved_model(tmp_path):
    """The tensors and the header of a newly saved model."""
    path = tmp_path / "model.safetensors"
    ge.Model.untrained().save(path)
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["graphedit"])
    return safetensors.torch.load(path.read_bytes()), header


def test_saved_model_gives_identical_suggestions(les_miserables_network, tmp_path):
    model = ge.Model.untrained(seed=3)
    model.save(tmp_path / "model.safetensors")
    loaded = ge.Model.load(tmp_path / "model.safetensors")
    expected = ge.expand(les_miserables_network, samples=0, model=model).suggestions
    assert ge.expand(les_miserables_network, samples=0, model=loaded).suggestions.equals(expected)


def test_header_records_format_and_feature_groups(saved_model):
    _, header = saved_model
    assert header["format"] == 2
    assert header["features"] == get_feature_group_names()


def test_different_feature_groups_raise_an_error_that_names_them(saved_model):
    tensors, header = saved_model
    header["features"]["node"][0] = "pagerank"
    with pytest.raises(ge.InputError, match=r"node features \['pagerank'.*computes \['degrees'"):
        ge.Model.from_bytes(serialize(tensors, header))


def test_unknown_record_keys_survive_a_round_trip(saved_model):
    tensors, header = saved_model
    header["record"] |= {"author": {"id": 7}, "unknown_fields": 1}
    renamed = ge.Model.from_bytes(serialize(tensors, header)).with_metadata(name="copy")
    assert ge.Model.from_bytes(renamed.to_bytes()).record == header["record"] | {"name": "copy"}


@pytest.mark.parametrize(("field", "message"), [({"steps": "many"}, "steps"), ({"design": {"backbone": "x"}}, "'x'")])
def test_invalid_record_raises_an_error_that_names_the_cause(saved_model, field, message):
    tensors, header = saved_model
    header["record"] |= field
    with pytest.raises(ge.InputError, match=message):
        ge.Model.from_bytes(serialize(tensors, header))


def test_model_is_immutable():
    model = ge.Model.untrained()
    model.record["steps"] = 1
    model.with_metadata(steps=2)
    assert model.metadata.steps == 0
    with pytest.raises(AttributeError):
        model.metadata.steps = 3
    with pytest.raises(TypeError):
        model.auxiliary_state["weight"] = torch.ones(1)


def test_metadata_distinguishes_a_null_task_from_no_task():
    assert ModelMetadata.from_record({"name": "x", "task": None}).is_fitted
    assert not ModelMetadata.from_record({"name": "x"}).is_fitted


def test_record_converts_numpy_scalars_to_json_values():
    metadata = ModelMetadata(name="x", seed=np.int64(3), calibration={"expand": (np.float32(0.5), 1.0)})
    assert json.dumps(metadata.to_record()) == '{"name": "x", "seed": 3, "calibration": {"expand": [0.5, 1.0]}}'


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"format": 99}, "newer GraphEdit"),
        ({"format": 1, "config": {"width": 8}, "record": {"name": "x"}}, "damaged"),
        ({"format": 1, "config": {"layers": 10**9}, "record": {"name": "x"}}, "damaged"),
    ],
)
def test_unusable_header_raises_input_error(header, message):
    with pytest.raises(ge.InputError, match=message):
        ge.Model.from_bytes(serialize({"a": torch.ones(1)}, header))


def test_other_file_type_raises_input_error():
    with pytest.raises(ge.InputError, match="not a GraphEdit model"):
        ge.Model.from_bytes(b"source,target\n1,2\n")


def test_missing_file_raises_input_error(tmp_path):
    with pytest.raises(ge.InputError, match="Cannot read the model"):
        ge.Model.load(tmp_path / "missing.safetensors")
