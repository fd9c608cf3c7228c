"""The validated arguments of one `fit`, and the steps that all objectives share."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import torch

from graphedit_core.diffusion.backbones import Backbone
from graphedit_core.diffusion.backbones.config import SGDMConfig
from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.devices import describe_device
from graphedit_core.runtime.scheduler import get_active_time
from graphedit_core.training.trainer import LossFn, Trainer, TrainingBudget


@dataclass(frozen=True, kw_only=True)
class FitConfig:
    """See `fit` for the fields. `sgdm_config` is None unless a backbone is trained on sampled subgraphs."""

    network: Network
    task: str | None
    base_model: Model
    sgdm_config: SGDMConfig | None
    seconds: float
    steps: int | None
    rate: float
    noise: str
    conditions: Sequence[Any] | None
    columns: Sequence[str]
    seed: int
    device: torch.device
    progress: ProgressCallback | None
    start_time: float = field(default_factory=get_active_time)

    @property
    def repair_task_names(self) -> list[str]:
        """The repair tasks to train: `task`, or both if it is None."""
        return [self.task] if self.task else ["expand", "denoise"]

    @property
    def elapsed_seconds(self) -> float:
        return get_active_time() - self.start_time

    def copy_base_denoiser(self) -> Denoiser:
        """Return a trainable copy of the base model's denoiser."""
        return deepcopy(self.base_model.get_denoiser(self.device)).requires_grad_(True)

    def iterate_training(self, trainer: Trainer, compute_loss: LossFn, *, reserved_seconds: float = 0) -> Iterator[int]:
        """Train for the remaining budget minus `reserved_seconds`, and yield the step count after each step."""
        remaining_seconds = max(self.seconds - self.elapsed_seconds - reserved_seconds, 1e-3)
        for fraction_used, loss in trainer.run(compute_loss, TrainingBudget(remaining_seconds, self.steps)):
            report_progress(self.progress, 0.02 + 0.95 * fraction_used, f"Fitting, step {trainer.step_count:,}", loss)
            yield trainer.step_count

    def run_training(self, trainer: Trainer, compute_loss: LossFn) -> int:
        """Train for the remaining budget, and return the step count."""
        return max(self.iterate_training(trainer, compute_loss), default=0)

    def build_model(self, module: Denoiser | Backbone, step_count: int, **metadata_fields: Any) -> Model:
        """Return `module` with this fit's metadata."""
        return Model(module, self.build_metadata(steps=step_count, **metadata_fields))

    def build_metadata(self, defaults: ModelMetadata | None = None, **metadata_fields: Any) -> ModelMetadata:
        """Return this fit's metadata, which overrides `defaults` and is overridden by `metadata_fields`."""
        record = defaults.to_record() if defaults else {}
        record |= {
            "name": f"fitted to {self.task or 'expand and denoise'}",
            "task": self.task,
            "seconds": round(self.elapsed_seconds, 1),
            "seed": self.seed,
            "device": describe_device(self.device),
        }
        return ModelMetadata.from_record(record | metadata_fields)
