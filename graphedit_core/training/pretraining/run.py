"""The pretraining loop, which writes checkpoints and resumes from them."""

import itertools
import time
from collections.abc import Iterator
from copy import deepcopy
from os import PathLike
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor
from torch.utils.data import DataLoader

from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.errors import InputError
from graphedit_core.evidence.channels import CHANNEL_COUNT
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.atomic_write import write_atomically
from graphedit_core.runtime.devices import CPU, DeviceLike, describe_device, select_device
from graphedit_core.training.examples import TrainingBatch, TrainingExample
from graphedit_core.training.pretraining.config import PretrainingConfig
from graphedit_core.training.pretraining.curriculum import Curriculum
from graphedit_core.training.trainer import Trainer, TrainingBudget
from graphedit_core.validation import check_choice

_TASK_MODULES = {"evidence": "evidence_encoder", "targeted": "targeted_detector"}
_PREFETCH_FACTOR = 6  # batches per worker; the time to build one varies widely


def get_resume_path(output_path: Path) -> Path:
    return output_path.with_suffix(".resume.safetensors")


def iterate_batches(curriculum: Curriculum, first_step: int, worker_count: int) -> Iterator[list[TrainingExample]]:
    """Yield the examples of each step from `first_step`, built in `worker_count` processes or, with 0, in this one."""
    yield from DataLoader(
        curriculum,
        batch_size=None,
        sampler=itertools.count(first_step),
        collate_fn=list,
        num_workers=worker_count,
        prefetch_factor=_PREFETCH_FACTOR if worker_count else None,
    )


def _copy_for_training(model: Model, config: PretrainingConfig, seed: int) -> Denoiser:
    """Copy the denoiser, with new evidence modules if it has none, and freeze what `config.only` excludes."""
    denoiser = deepcopy(model.get_denoiser(CPU))
    if denoiser.evidence_encoder is None:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            denoiser.add_evidence_modules(CHANNEL_COUNT)
    denoiser.requires_grad_(False).get_submodule(_TASK_MODULES[config.only] if config.only else "").requires_grad_(True)
    return denoiser


def pretrain(
    path: str | PathLike[str],
    *,
    minutes: float = 60,
    steps: int | None = None,
    networks: int = 20_000,
    initial_model: Model | None = None,
    workers: int = 0,
    config: PretrainingConfig | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Model:
    """Train a denoiser on `networks` generated graphs and save it to `path`.

    Training starts from `initial_model`, or from random weights. Repeating the call resumes an interrupted run, with
    its optimizer state and its position in the learning-rate schedule.
    """
    config = config or PretrainingConfig()
    for name, value, minimum in [
        ("networks", networks, 1),
        ("workers", workers, 0),
        ("batch_scale", config.batch_scale, 1),
    ]:
        if value < minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}.")
    if config.only is not None:
        check_choice("only", config.only, _TASK_MODULES)
        if initial_model is None:
            raise InputError(f"only={config.only!r} needs an initial_model, whose other weights it keeps.")
    torch_device = select_device(device)
    resume_path = get_resume_path(Path(path))
    denoiser = _copy_for_training(initial_model or Model.untrained(seed=seed), config, seed).to(torch_device)
    trainer = Trainer(denoiser, config.learning_rate, warmup_steps=config.warmup_steps)
    if resume_path.exists():
        trainer.load_state_dict(safetensors.torch.load(resume_path.read_bytes()))
    batches = iterate_batches(Curriculum(networks, seed, config, max(1, workers)), trainer.step_count, workers)

    def compute_loss(_step: int) -> Tensor:
        examples = next(batches)
        training_batch = TrainingBatch.from_examples(examples, torch_device)
        if examples[0].detects_targeted_edges:
            logits = denoiser.detect_targeted_edges(training_batch.batch, training_batch.features)
            return training_batch.compute_loss(logits, None)
        return training_batch.compute_loss(*denoiser(training_batch.batch, training_batch.features))

    next_checkpoint_time = time.monotonic()
    for fraction, loss in trainer.run(compute_loss, TrainingBudget(60 * minutes, steps)):
        if time.monotonic() >= next_checkpoint_time:
            write_atomically(resume_path, safetensors.torch.save(trainer.state_dict()))
            next_checkpoint_time = time.monotonic() + config.checkpoint_interval_seconds
        report_progress(progress, fraction, f"Step {trainer.step_count:,}", loss)

    record = {
        "name": "pretrained",
        "networks": networks,
        "seed": seed,
        "steps": trainer.step_count,
        "seconds": round(trainer.elapsed_seconds),
        "device": describe_device(torch_device),
        "workers": workers,
        "batch_scale": config.batch_scale,
        "learning_rate": config.learning_rate,
        "only": config.only,
        "initial_model": initial_model.record if initial_model else None,
    }
    model = Model(denoiser, ModelMetadata.from_record(record))
    model.save(path)
    resume_path.unlink(missing_ok=True)
    return model
