"""The model file: safetensors, with a JSON header under the metadata key "graphedit".

The header holds `format`, the network's constructor arguments `config`, the metadata `record`, and `features`, the
default denoiser's feature group names (null for other backbones).
"""

import json
from collections.abc import Mapping
from typing import Any

import msgspec
import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from graphedit_core.diffusion.backbones import BACKBONES, Backbone
from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.checkpoint.migrations import migrate_model
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.features.registry import get_feature_group_names
from graphedit_core.errors import InputError

FORMAT_VERSION = 2
_HEADER_KEY = "graphedit"
_AUXILIARY_PREFIX = "auxiliary."  # of the tensors that are not the denoiser's


def serialize_model(
    denoiser: Denoiser | Backbone, metadata: ModelMetadata, auxiliary_state: Mapping[str, Tensor]
) -> bytes:
    """Return the contents of a model file in the current format."""
    header = {
        "format": FORMAT_VERSION,
        "config": denoiser.config,
        "features": get_feature_group_names() if isinstance(denoiser, Denoiser) else None,
        "record": metadata.to_record(),
    }
    auxiliary_tensors = {_AUXILIARY_PREFIX + key: tensor for key, tensor in auxiliary_state.items()}
    return safetensors.torch.save(denoiser.state_dict() | auxiliary_tensors, {_HEADER_KEY: json.dumps(header)})


def deserialize_model(data: bytes) -> tuple[Denoiser | Backbone, ModelMetadata, dict[str, Tensor]]:
    """Parse a model file of any format up to the current one. Raises `InputError`."""
    try:
        tensors = safetensors.torch.load(data)
        header = _read_header(data)
        if header["format"] > FORMAT_VERSION:
            raise InputError("This model was saved by a newer GraphEdit. Upgrade to open it.")
        header, tensors = migrate_model(header, tensors)
        metadata = ModelMetadata.from_record(header["record"])
        auxiliary_keys = [key for key in tensors if key.startswith(_AUXILIARY_PREFIX)]
        auxiliary_state = {key.removeprefix(_AUXILIARY_PREFIX): tensors.pop(key) for key in auxiliary_keys}
        return _build_denoiser(header, metadata, tensors), metadata, auxiliary_state
    except InputError:
        raise
    except msgspec.ValidationError as error:
        raise InputError(f"The record of this model file is damaged or unsupported: {error}") from error
    except (SafetensorError, AttributeError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError("This is not a GraphEdit model file, or it is damaged.") from error


def _read_header(data: bytes) -> dict[str, Any]:
    # safetensors reads metadata only from paths. Its files start with the 8-byte length of a JSON header.
    length = int.from_bytes(data[:8], "little")
    return json.loads(json.loads(data[8 : 8 + length])["__metadata__"][_HEADER_KEY])


def _build_denoiser(header: dict[str, Any], metadata: ModelMetadata, tensors: dict[str, Tensor]) -> Denoiser | Backbone:
    config = header["config"]
    if config.get("layers", 0) > len(tensors):
        raise ValueError(f"config has {config['layers']} layers, but the file has only {len(tensors)} tensors.")
    with torch.device("meta"):  # allocates nothing, whatever sizes the header states
        denoiser: Denoiser | Backbone
        if metadata.design is None or metadata.design.backbone == "default":
            _check_feature_groups(header["features"])
            denoiser = Denoiser(**config)
        else:
            denoiser = BACKBONES[metadata.design.backbone](**config)
    denoiser.load_state_dict(tensors, assign=True)
    return denoiser


def _check_feature_groups(stored_groups: Mapping[str, list[str]]) -> None:
    for level, expected_names in get_feature_group_names().items():
        if stored_groups[level] != expected_names:
            raise InputError(
                f"This model was trained on the {level} features {stored_groups[level]}, but this version of GraphEdit "
                f"computes {expected_names}. Fit the model again, or use the version that saved it."
            )
