"""Upgrades model files of earlier formats. The tables describe released formats, so they never change.

Format 2 renamed module attributes, which are tensor keys, and added the feature group names to the header.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

_FORMAT_1_FEATURE_GROUPS = {
    "pair": [
        "edge_state",
        "endpoint_degrees",
        "common_neighbors",
        "three_edge_paths",
        "first_passage_walks",
        "neighbor_similarity",
        "ridge_predictions",
        "spectral_similarity",
        "shared_components",
        "label_agreement",
    ],
    "node": [
        "degrees",
        "clustering",
        "return_probabilities",
        "ridge_leverage",
        "context_degrees",
        "class_frequency",
        "node_context",
    ],
    "graph": ["edge_noise", "label_noise", "graph_context"],
}

# Format-1 attribute names and their replacements. Third-party backbones keep their keys.
_SHARED_BACKBONE_ATTRIBUTES = {
    "place": "positional_proj",
    "ends": "endpoint_proj",
    "own": "feature_proj",
    "out": "output_mlp",
}
_BACKBONE_ATTRIBUTES = {
    "default": {
        "weigh": "path_weight_head",
        "style": "film",
        "class_node": "class_film",
        "ends": "endpoint_proj",
        "broadcast": "graph_proj",
        "attend": "edge_gate",
        "edge": "edge_mlp",
        "node": "node_mlp",
        "graph": "graph_mlp",
    },
    "digress": _SHARED_BACKBONE_ATTRIBUTES,
    "edge": _SHARED_BACKBONE_ATTRIBUTES | {"update": "gru", "node": "node_mlp", "graph": "graph_mlp"},
    "gdss": _SHARED_BACKBONE_ATTRIBUTES | {"project": "qkv", "node": "node_mlp", "mix": "channel_mlp"},
}
_REGRESSOR_ATTRIBUTES = {
    "extra": "auxiliary",
    "first": "input_proj",
    "last": "output_mlp",
    "local": "local_conv",
    "attend": "global_attention",
}


def migrate_model(header: dict[str, Any], tensors: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Return the header and the tensors of a model file in the current format."""
    if header["format"] == 1:
        header, tensors = _migrate_format_1(header, tensors)
    return header, tensors


def _migrate_format_1(header: dict[str, Any], tensors: dict[str, Tensor]) -> tuple[dict[str, Any], dict[str, Tensor]]:
    backbone = header["record"].get("design", {}).get("backbone", "default")
    renamed_tensors = {}
    for key, tensor in tensors.items():
        attributes = _REGRESSOR_ATTRIBUTES if key.startswith("extra.") else _BACKBONE_ATTRIBUTES.get(backbone, {})
        renamed_tensors[_rename_attributes(key, attributes)] = tensor
    feature_groups = _FORMAT_1_FEATURE_GROUPS if backbone == "default" else None
    return {**header, "format": 2, "features": feature_groups}, renamed_tensors


def _rename_attributes(key: str, attributes: Mapping[str, str]) -> str:
    return ".".join(attributes.get(attribute, attribute) for attribute in key.split("."))
