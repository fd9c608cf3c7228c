"""Cross-validation of label prediction on a column's known values, and fine-tuning of the label layers."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import nll_loss

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.model import Denoiser, GraphEncoding
from graphedit_core.diffusion.features.registry import Features, compute_features
from graphedit_core.diffusion.process.corruption import resample_labels
from graphedit_core.inference.label_inference import LabeledGraph, decode_buckets
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.subgraphs.categories import CategoricalColumn, encode_classes
from graphedit_core.subgraphs.labels import NodeLabels, compute_class_prior
from graphedit_core.subgraphs.windows import Window
from graphedit_core.training.trainer import Trainer, TrainingBudget

_PROGRESS_MESSAGE = "Training on the known values"


@dataclass(frozen=True, kw_only=True)
class LabelTuningConfig:
    """Hyperparameters of the cross-validation and fine-tuning that precede label prediction.

    Attributes:
        fold_count: The number of folds that the known labels are divided into.
        held_out_label_count: Only as many folds are built as hold out this many labels.
        labels_per_step: Training takes one step for each this many known labels.
        max_step_count: The upper bound on those steps.
        max_entries_per_step: A step trains on a sample of the nodes if nodes times classes would exceed this.
        learning_rate: The peak learning rate.
        warmup_steps: The length of the learning rate warmup.
        mixture_weights: The model's weights in mixtures with the prior, so that overconfidence masks no gain.
    """

    fold_count: int = 4
    held_out_label_count: int = 2000
    labels_per_step: int = 10
    max_step_count: int = 40
    max_entries_per_step: int = 2**16
    learning_rate: float = 8e-3
    warmup_steps: int = 4
    mixture_weights: tuple[float, ...] = (0.25, 0.5, 0.9)


CONFIG = LabelTuningConfig()


@dataclass(frozen=True)
class Fold:
    """A window whose held-out labels are masked, and whose other labels are resampled at the assumed noise rate."""

    window: Window
    inputs: tuple[Batch, Features, GraphEncoding]
    targets: Tensor  # (node_count,) the true buckets, -1 where unknown
    held_out_mask: Tensor  # (node_count,)
    prior: Tensor  # (bucket_count,) among the visible labels


def build_folds(
    denoiser: Denoiser, data: LabeledGraph, seed: int, device: torch.device, progress: ProgressCallback
) -> list[Fold]:
    """Return folds of the window that has the most known labels."""
    rng = np.random.default_rng(seed)
    classes = data.column.classes
    known_mask = classes >= 0
    buckets = data.column.assign_buckets()
    class_frequencies = data.column.count_classes() / known_mask.sum()
    window = data.graph.extract_halo_window(max(data.cores, key=lambda core: known_mask[core].sum()))
    targets = torch.tensor(np.where(known_mask, buckets[classes], -1)[window.nodes], device=device)
    fold_indices = rng.permutation(len(classes)) % CONFIG.fold_count
    required_fold_count = math.ceil(CONFIG.fold_count * CONFIG.held_out_label_count / known_mask[window.nodes].sum())
    fold_count = min(CONFIG.fold_count, required_fold_count)
    folds = []
    for index in range(fold_count):
        report_progress(progress, index / fold_count, _PROGRESS_MESSAGE)
        held_out_mask = known_mask & (fold_indices == index)
        noisy_classes = resample_labels(classes, class_frequencies, data.noise_rates.label_noise_rate, rng)
        visible_labels = encode_classes(np.where(known_mask & ~held_out_mask, noisy_classes, -1), buckets)
        labels = NodeLabels.from_columns(window.full_adjacency, [visible_labels]).select_nodes(window.nodes)
        batch = data.collate_window(replace(window, labels=labels), device)
        features = compute_features(batch)
        fold = Fold(
            window=window,
            inputs=(batch, features, denoiser.encode(batch, features)),
            targets=targets,
            held_out_mask=torch.tensor(held_out_mask[window.nodes], device=device),
            prior=torch.tensor(compute_class_prior(visible_labels), device=device),
        )
        folds.append(fold)
    return folds


def compute_held_out_gain(denoiser: Denoiser, folds: list[Fold]) -> float:
    """Return the log-likelihood ratio of the held-out labels, in nats, under `denoiser` against the class prior.

    `denoiser` must not have been trained on those labels.
    """
    fold_ratios = []
    for fold in folds:
        targets = fold.targets[fold.held_out_mask]
        log_probs = denoiser.predict_label_log_probs(*fold.inputs, fold.held_out_mask)[0]
        fold_ratios.append(log_probs.gather(1, targets[:, None])[:, 0].exp() / fold.prior[targets])
    ratios = torch.cat(fold_ratios)
    return max(float((weight * ratios + 1 - weight).log().sum()) for weight in CONFIG.mixture_weights)


def predict_held_out_classes(
    denoiser: Denoiser, folds: list[Fold], column: CategoricalColumn, max_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return up to `max_count` held-out nodes, and their class probabilities, shape (node_count, class_count)."""
    nodes = []
    probabilities = []
    for fold in folds:
        held_out_rows = np.flatnonzero(fold.held_out_mask.cpu().numpy())
        visible_classes = column.classes.copy()
        visible_classes[fold.window.nodes[held_out_rows]] = -1
        bucket_probabilities = denoiser.predict_label_log_probs(*fold.inputs)[0].exp().cpu().numpy()
        selected_rows = held_out_rows[:: max(1, math.ceil(len(held_out_rows) * len(folds) / max_count))]
        for rows, chunk in decode_buckets(bucket_probabilities, selected_rows, fold.window, column, visible_classes):
            nodes.append(fold.window.nodes[rows])
            probabilities.append(chunk)
    return np.concatenate(nodes), np.vstack(probabilities)


def fine_tune_label_layers(denoiser: Denoiser, folds: list[Fold], progress: ProgressCallback) -> Denoiser:
    """Return a copy of `denoiser` whose label layers were trained to restore the masked and resampled labels."""
    known_count = int((folds[0].targets >= 0).sum())
    step_count = min(CONFIG.max_step_count, known_count // CONFIG.labels_per_step)
    if not step_count:
        return denoiser
    tuned_denoiser = deepcopy(denoiser)
    generator = torch.Generator().manual_seed(0)

    def compute_loss(step: int) -> Tensor:
        fold = folds[step % len(folds)]
        rows = (fold.targets >= 0).nonzero()[:, 0]
        order = torch.randperm(len(rows), generator=generator)[: CONFIG.max_entries_per_step // len(fold.prior)]
        rows = rows[order.to(rows.device)]
        return nll_loss(tuned_denoiser.predict_label_log_probs(*fold.inputs, rows)[0], fold.targets[rows])

    for layer in (tuned_denoiser.class_in, tuned_denoiser.class_out):
        layer.requires_grad_(True)
    trainer = Trainer(tuned_denoiser, CONFIG.learning_rate, warmup_steps=CONFIG.warmup_steps, use_muon=False)
    for fraction_used, _ in trainer.run(compute_loss, TrainingBudget(steps=step_count)):
        report_progress(progress, fraction_used, _PROGRESS_MESSAGE)
    return tuned_denoiser.requires_grad_(False)
