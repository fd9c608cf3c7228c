"""The public model object: frozen weights and their metadata."""

from __future__ import annotations

from collections.abc import Mapping
from copy import deepcopy
from functools import cache
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any

import msgspec
import torch

from graphedit_core.diffusion.backbones import Backbone
from graphedit_core.diffusion.backbones.config import SGDMConfig
from graphedit_core.diffusion.backbones.default import DefaultBackbone
from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.checkpoint.serialization import deserialize_model, serialize_model
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.errors import InputError
from graphedit_core.paths import PRETRAINED_WEIGHTS_PATH
from graphedit_core.runtime.atomic_write import write_atomically
from graphedit_core.runtime.devices import CPU


class Model:
    """An immutable checkpoint: a denoising network's weights, and metadata on its training and calibration.

    Get one from `fit`, `Model.load` or `Model.load_pretrained`, and pass it to a task as `model`.

    Args:
        denoiser: The network. It is copied.
        metadata: How it was trained.
        auxiliary_state: Other weights that a task fitted, such as those of the style regressors.

    Example:
        >>> Model.untrained()
        <Model: untrained>
    """

    def __init__(
        self,
        denoiser: Denoiser | Backbone,
        metadata: ModelMetadata,
        auxiliary_state: Mapping[str, torch.Tensor] | None = None,
    ) -> None:
        self._metadata = metadata
        self._auxiliary_state = dict(auxiliary_state or {})
        self._modules_by_device = {CPU: deepcopy(denoiser).cpu().requires_grad_(False)}

    @property
    def metadata(self) -> ModelMetadata:
        """How the model was trained and calibrated."""
        return self._metadata

    @property
    def record(self) -> dict[str, Any]:
        """`metadata` as a new dictionary of JSON values.

        Example:
            >>> Model.untrained().record
            {'name': 'untrained', 'steps': 0}
        """
        return self._metadata.to_record()

    @property
    def auxiliary_state(self) -> Mapping[str, torch.Tensor]:
        """The weights that are not the denoiser's, by state dictionary key."""
        return MappingProxyType(self._auxiliary_state)

    @property
    def name(self) -> str:
        """The display name."""
        return self._metadata.name

    @property
    def sgdm_config(self) -> SGDMConfig | None:
        """The backbone, subgraph sampler and positional encoding, if `fit` was given any of them."""
        return self._metadata.design

    def with_metadata(self, **changes: Any) -> Model:
        """Copy the model with some metadata fields replaced.

        Args:
            **changes: New values for fields of `ModelMetadata`.

        Returns:
            A model with the same weights.

        Raises:
            TypeError: A keyword is not a field of `ModelMetadata`.

        Example:
            >>> Model.untrained().with_metadata(name="control")
            <Model: control>
        """
        return Model(self._get_module(CPU), msgspec.structs.replace(self._metadata, **changes), self._auxiliary_state)

    def get_denoiser(self, device: torch.device) -> Denoiser:
        """Get the default denoising network, for a task that other backbones do not support.

        Args:
            device: Where the weights must be.

        Returns:
            The frozen network. It is shared, so copy it before training.

        Raises:
            InputError: The model has another backbone.

        Example:
            >>> Model.untrained().get_denoiser(torch.device("cpu")).config
            {'width': 64, 'layers': 4}
        """
        module = self._get_module(device)
        if isinstance(module, Backbone):
            raise InputError(f"The {module.title} backbone only expands, denoises and generates. Use another model.")
        return module

    def get_backbone(self, device: torch.device) -> Backbone:
        """Get the network together with its forward and reverse process.

        Args:
            device: Where the weights must be.

        Returns:
            The frozen backbone. Its weights are shared, so copy it before training.

        Example:
            >>> Model.untrained().get_backbone(torch.device("cpu")).title
            'GraphEdit'
        """
        module = self._get_module(device)
        if isinstance(module, Backbone):
            return module
        return DefaultBackbone(module, self._metadata.density or 0.0)

    @staticmethod
    @cache
    def load_pretrained() -> Model:
        """Load the weights that ship with GraphEdit, once per process.

        Returns:
            The model that tasks use for `model=None`.

        Raises:
            InputError: The weights file is missing or damaged.

        Example:
            >>> Model.load_pretrained().metadata.is_fitted
            False
        """
        return Model.load(PRETRAINED_WEIGHTS_PATH)

    @staticmethod
    def untrained(*, seed: int = 0) -> Model:
        """Create the default denoiser with random weights, as a control.

        Args:
            seed: Seed of the initialization. The global random state is unchanged.

        Returns:
            The untrained model.

        Example:
            >>> Model.untrained(seed=1).metadata.steps
            0
        """
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            return Model(Denoiser(), ModelMetadata(name="untrained", steps=0))

    def to_bytes(self) -> bytes:
        """Serialize the model.

        Returns:
            The contents of a safetensors file.

        Example:
            >>> Model.untrained().to_bytes() == Model.untrained().to_bytes()
            True
        """
        return serialize_model(self._get_module(CPU), self._metadata, self._auxiliary_state)

    @staticmethod
    def from_bytes(data: bytes) -> Model:
        """Deserialize a model. Earlier formats are migrated in memory, and no code is executed.

        Args:
            data: The contents of a model file.

        Returns:
            The model.

        Raises:
            InputError: `data` is not a model file, is damaged, has a newer format, or needs other input features.

        Example:
            >>> Model.from_bytes(Model.untrained().to_bytes())
            <Model: untrained>
        """
        return Model(*deserialize_model(data))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to a safetensors file, atomically.

        Args:
            path: The file to create or replace.

        Raises:
            OSError: The file cannot be written.

        Example:
            >>> from tempfile import TemporaryDirectory
            >>> with TemporaryDirectory() as directory:
            ...     Model.untrained().save(f"{directory}/model.safetensors")
            ...     Model.load(f"{directory}/model.safetensors")
            <Model: untrained>
        """
        write_atomically(Path(path), self.to_bytes())

    @staticmethod
    def load(path: str | PathLike[str]) -> Model:
        """Read a model file.

        Args:
            path: A file from `save`, `graphedit fit` or the app.

        Returns:
            The model.

        Raises:
            InputError: The file cannot be read, or `from_bytes` rejects its contents.

        Example:
            >>> from graphedit_core.paths import PRETRAINED_WEIGHTS_PATH
            >>> Model.load(PRETRAINED_WEIGHTS_PATH)
            <Model: pretrained>
        """
        try:
            data = Path(path).read_bytes()
        except OSError as error:
            raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
        return Model.from_bytes(data)

    def _get_module(self, device: torch.device) -> Denoiser | Backbone:
        if device not in self._modules_by_device:
            self._modules_by_device[device] = deepcopy(self._modules_by_device[CPU]).to(device)
        return self._modules_by_device[device]

    def __repr__(self) -> str:
        return f"<Model: {self.name}>"
