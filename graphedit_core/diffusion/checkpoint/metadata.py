"""The typed description of how a model was trained."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import numpy as np

from graphedit_core.diffusion.backbones.config import SGDMConfig

_UNKNOWN_FIELD = "unknown_fields"


class ModelMetadata(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How a model was trained. The field names are the keys of `Model.record` and of the model file.

    A field that does not apply to a model is None, and is omitted from the record.

    Attributes:
        name: Display name.
        task: The `task` argument of `fit`. None means expansion and denoising; unset means that `fit` never ran.
        networks: Number of generated networks in pretraining.
        steps: Number of optimizer steps.
        seconds: Training time.
        seed: Seed of the training run, which also determines its validation split.
        device: Description of the training device.
        workers: Number of data loader processes in pretraining.
        batch_scale: Batch size multiplier in pretraining.
        learning_rate: Peak learning rate in pretraining.
        only: The task whose module alone was pretrained.
        initial_model: Record of the model that pretraining started from.
        improved: Whether fine-tuning lowered the validation loss.
        best_step: Step of the selected checkpoint.
        held_out_loss: Validation loss "before" and "after" fine-tuning.
        held_out_share: Fraction of the edges in the validation split of a fit for expansion.
        node_order: "id" if that split was sampled with the nodes sorted by id.
        calibration: Platt scaling parameters (scale, bias) for each kind of repair.
        design: Backbone, subgraph sampler and positional encoding, if `fit` was given any of them.
        density: Mean edge density of the training subgraphs.
        subgraphs: Number of training subgraphs.
        rate: The `rate` argument of `fit`.
        noise: The `noise` argument of `fit`.
        columns: Node columns that the denoiser reads as labels.
        conditions: `Condition.key` of each condition of a fit for synthesis.
        label_noise_exponent: The power of the timestep that gave the label noise rate in that fit. None means 1.
        detail: Spectral rank of a fit for generation.
        notes: Warnings from the fit.
        regressor_steps: Number of optimizer steps of the style regressors.
        hyperparameters: Tuned constants of each objective that `fit` ran.
        network_fingerprint: Digest of the network on which the app ran the fit.
        unknown_fields: Stored keys that this version does not define. They are saved again unchanged.
    """

    name: str
    task: str | msgspec.UnsetType | None = msgspec.UNSET
    networks: int | None = None
    steps: int | None = None
    seconds: int | float | None = None
    seed: int | None = None
    device: str | None = None
    workers: int | None = None
    batch_scale: int | float | None = None
    learning_rate: float | None = None
    only: str | None = None
    initial_model: Mapping[str, Any] | None = None
    improved: bool | None = None
    best_step: int | None = None
    held_out_loss: Mapping[str, float] | None = None
    held_out_share: float | None = None
    node_order: str | None = None
    calibration: Mapping[str, Sequence[float]] | None = None
    design: SGDMConfig | None = None
    density: float | None = None
    subgraphs: int | None = None
    rate: float | None = None
    noise: str | None = None
    columns: Sequence[Any] | None = None
    conditions: Sequence[list[Any]] | None = None
    label_noise_exponent: float | None = None
    detail: int | None = None
    notes: Sequence[str] | None = None
    regressor_steps: int | None = None
    hyperparameters: Mapping[str, Any] | None = None
    network_fingerprint: str | None = None
    unknown_fields: Mapping[str, Any] | None = None

    @property
    def is_fitted(self) -> bool:
        """Whether `fit` produced the model, as opposed to pretraining or random initialization."""
        return self.task is not msgspec.UNSET

    @property
    def held_out_split(self) -> tuple[int, float] | None:
        """The seed and edge fraction that reproduce the fit's validation split, or None without such a split."""
        if self.seed is None or self.held_out_share is None:
            return None
        return self.seed, self.held_out_share

    @property
    def uses_stored_node_order(self) -> bool:
        """Whether the validation split was sampled in the network's stored node order instead of by node id."""
        return self.held_out_split is not None and self.node_order != "id"

    @property
    def node_columns(self) -> tuple[Any, ...]:
        """The node columns that the denoiser reads; empty if it reads none."""
        return tuple(self.columns or ())

    def get_calibration(self, kind: str) -> tuple[float, float]:
        """Return the Platt scale and bias for a `RepairTask.kind`, or the identity if it was not calibrated."""
        scale, bias = (self.calibration or {}).get(kind, (1, 0))
        return scale, bias

    @staticmethod
    def from_record(record: Mapping[str, Any]) -> ModelMetadata:
        """Validate a record. Raises `msgspec.ValidationError`, which names the invalid key."""
        known_keys = set(ModelMetadata.__struct_fields__) - {_UNKNOWN_FIELD}
        values = _to_json_values(record)
        known = {key: value for key, value in values.items() if key in known_keys}
        unknown = {key: value for key, value in values.items() if key not in known_keys}
        return msgspec.convert({**known, _UNKNOWN_FIELD: unknown or None}, ModelMetadata)

    def to_record(self) -> dict[str, Any]:
        """Return the fields as a new dictionary of JSON values."""
        record = _to_json_values(self)
        unknown = record.pop(_UNKNOWN_FIELD, {})
        return {**record, **unknown}


def _to_json_values(value: object) -> dict[str, Any]:
    """Return a deep copy in which tuples are lists and NumPy scalars are Python numbers."""
    return dict(json.loads(json.dumps(msgspec.to_builtins(value, enc_hook=np.generic.item))))
