"""Fitting for expansion and denoising, with early stopping and calibration on held-out pairs."""

from collections import deque
from math import comb
from operator import attrgetter

import numpy as np
import torch
from torch import Tensor

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.denoiser.model import GraphEncoding
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.errors import InputError
from graphedit_core.inference.scoring import PairScores, score_network
from graphedit_core.runtime.scheduler import get_active_time
from graphedit_core.subgraphs.network_context import encode_label_columns, get_context_graph
from graphedit_core.subgraphs.windows import WINDOW_CONFIG, ContextGraph
from graphedit_core.training.config import FitConfig
from graphedit_core.training.edge_split import EdgeSplit
from graphedit_core.training.hyperparameters import RepairConfig
from graphedit_core.training.regularization import FineTuningRegularizer
from graphedit_core.training.self_supervision import CorruptionBatch
from graphedit_core.training.trainer import Trainer
from graphedit_core.training.validation import ValidatedCheckpoint, Validator, calibrate_to_error_rate

HYPERPARAMETERS = RepairConfig()
MIN_EDGES = 30
_RESERVED_VALIDATION_COUNT = 4  # the time of this many validations is reserved for the work after training
_NOT_IMPROVED_NOTE = (
    "Fitting did not beat the starting weights on held-out edges, so they were kept and only calibrated."
)
_NOT_TRAINED_NOTE = "The time limit left no time for training, so the starting weights were kept and only calibrated."


def fit_repair(config: FitConfig) -> Model:
    graph = get_context_graph(config.network)
    splits = _build_splits(config, graph)
    label_columns = encode_label_columns(config.network, config.columns)

    start_time = get_active_time()
    validator = _build_validator(splits, label_columns)
    batch_seconds = get_active_time() - start_time
    unlabeled_validator = _build_validator(splits, []) if label_columns else validator
    start_time = get_active_time()
    initial_checkpoint = unlabeled_validator.validate_checkpoint(config.base_model.get_denoiser(config.device), 0)
    validation_seconds = get_active_time() - start_time

    reserved_seconds = batch_seconds + _RESERVED_VALIDATION_COUNT * validation_seconds
    has_training_time = config.steps is not None or config.elapsed_seconds + reserved_seconds < config.seconds
    checkpoints = []
    if has_training_time:
        checkpoints = _train_checkpoints(config, splits, label_columns, validator, reserved_seconds)
    candidates = [initial_checkpoint]
    if checkpoints:
        candidates.append(validator.average_checkpoints(checkpoints))
    best_checkpoint = min(candidates, key=attrgetter("validation_loss"))
    improved = best_checkpoint is not initial_checkpoint
    if improved:
        graph = get_context_graph(config.network, config.columns)
    calibration = {split.task.kind: calibrate_to_error_rate(best_checkpoint, split, graph) for split in splits}

    has_held_out_edges = splits[0].task.adds_edges
    return config.build_model(
        best_checkpoint.denoiser,
        checkpoints[-1].step if checkpoints else 0,
        improved=improved,
        best_step=best_checkpoint.step,
        held_out_loss={"before": initial_checkpoint.validation_loss, "after": best_checkpoint.validation_loss},
        held_out_share=splits[0].validation_fraction if has_held_out_edges else None,
        node_order="id" if has_held_out_edges else None,
        calibration=calibration,
        rate=config.rate,
        noise=config.noise,
        columns=list(config.columns) if improved else [],
        notes=[] if improved else [_NOT_IMPROVED_NOTE if has_training_time else _NOT_TRAINED_NOTE],
        hyperparameters={"repair": HYPERPARAMETERS},
    )


def _build_splits(config: FitConfig, graph: ContextGraph) -> list[EdgeSplit]:
    edge_count = graph.adjacency.nnz // 2
    if edge_count < MIN_EDGES:
        raise InputError(f"Fitting needs at least {MIN_EDGES} edges, to hold some out. This network has {edge_count}.")
    allow_whole_network = _can_afford_whole_network(config, graph)
    splits = []
    for name in config.repair_task_names:
        task = RepairTask.from_options(name, config.rate, config.noise)
        false_edge_scores = _score_false_edges(config, graph, task) if allow_whole_network else None
        split = EdgeSplit(
            graph.adjacency,
            task,
            config.seed,
            config.device,
            false_edge_scores,
            HYPERPARAMETERS.split,
            allow_whole_network=allow_whole_network,
        )
        if not len(split.validation_pairs):
            pair_count = comb(len(graph.degree), 2)
            raise InputError(
                f"Fitting to denoise with noise={config.noise!r} needs non-edges to insert for validation, but found "
                f"none. The network has {edge_count:,} of {pair_count:,} possible edges."
            )
        splits.append(split)
    return splits


def _can_afford_whole_network(config: FitConfig, graph: ContextGraph) -> bool:
    """Return whether the time limit covers training, validation and calibration on batches of the whole network."""
    node_count = graph.node_count
    edge_count = graph.adjacency.nnz // 2
    is_small = node_count <= WINDOW_CONFIG.min_window_nodes and edge_count <= WINDOW_CONFIG.max_sampled_window_edges
    if is_small or config.steps is not None or config.device.type != "cpu":
        return True
    feature_cost = node_count * (edge_count + HYPERPARAMETERS.edges_per_node_cost * node_count)
    seconds = HYPERPARAMETERS.seconds_per_edge * edge_count + HYPERPARAMETERS.seconds_per_node_edge * feature_cost
    return HYPERPARAMETERS.min_batch_count * seconds + HYPERPARAMETERS.min_training_seconds <= config.seconds


def _score_false_edges(config: FitConfig, graph: ContextGraph, task: RepairTask) -> PairScores | None:
    """Return the base model's scores for two-hop noise. Beyond one window, scoring would exhaust the budget."""
    if task.kind != "nearby" or not graph.fits_one_window:
        return None
    predict = make_predictor(config.base_model.get_denoiser(config.device))
    return score_network(predict, graph, task.corruption.get_noise_rates(graph.adjacency), config.device)


def _build_validator(splits: list[EdgeSplit], label_columns: list[np.ndarray]) -> Validator:
    return Validator([split.build_validation_batch(label_columns) for split in splits], HYPERPARAMETERS.validation)


def _train_checkpoints(
    config: FitConfig,
    splits: list[EdgeSplit],
    label_columns: list[np.ndarray],
    validator: Validator,
    reserved_seconds: float,
) -> list[ValidatedCheckpoint]:
    """Train until the budget ends or early stopping applies, and validate at geometrically growing intervals."""
    denoiser = config.copy_base_denoiser()
    trainer = Trainer(denoiser, HYPERPARAMETERS.learning_rate, use_muon=False)
    regularizer = FineTuningRegularizer(denoiser, HYPERPARAMETERS, config.seed)
    loss = _RepairLoss(regularizer, splits, label_columns, config.seed)
    min_interval = max(validator.config.min_interval, loss.steps_per_batch)
    next_validation_step = float(validator.config.min_interval)
    checkpoints: list[ValidatedCheckpoint] = []
    for step_count in config.iterate_training(trainer, loss, reserved_seconds=reserved_seconds):
        regularizer.update_parameters(trainer.current_learning_rate)
        if step_count >= next_validation_step:
            next_validation_step = max(step_count * validator.config.interval_growth, step_count + min_interval)
            checkpoints.append(validator.validate_checkpoint(regularizer.averaged_denoiser, step_count))
            if config.steps is None and validator.should_stop_early(checkpoints):
                break
    last_validation_step = checkpoints[-1].step if checkpoints else 0
    if trainer.step_count > last_validation_step:
        checkpoints.append(validator.validate_checkpoint(regularizer.averaged_denoiser, trainer.step_count))
    return checkpoints


class _RepairLoss:
    """The loss of each step. Computing a corrupted network's features is expensive, so batches are reused."""

    def __init__(
        self, regularizer: FineTuningRegularizer, splits: list[EdgeSplit], label_columns: list[np.ndarray], seed: int
    ) -> None:
        self.denoiser = regularizer.denoiser
        self.regularizer = regularizer
        self.splits = splits
        self.label_columns = label_columns
        self.rng = np.random.default_rng([seed, 2])
        node_count = splits[0].observed_adjacency.shape[0]
        edge_count = splits[0].observed_adjacency.nnz // 2
        self.is_encoder_frozen = edge_count > HYPERPARAMETERS.max_encoder_edge_count
        self.caches_encoding = self.is_encoder_frozen or node_count > HYPERPARAMETERS.max_path_node_count
        if self.is_encoder_frozen:
            self.steps_per_batch = HYPERPARAMETERS.frozen_steps_per_batch
        else:
            relative_batch_cost = node_count**2 / (HYPERPARAMETERS.step_cost_ratio * (edge_count + node_count))
            self.steps_per_batch = int(np.clip(relative_batch_cost, 1, HYPERPARAMETERS.max_steps_per_batch))
        cache_size = 1 if self.steps_per_batch == 1 else HYPERPARAMETERS.cached_batch_count
        self.cached_batches: deque[tuple[CorruptionBatch, GraphEncoding | None]] = deque(maxlen=cache_size)

    def __call__(self, step: int) -> Tensor:
        corruption_batch, encoding = self._get_batch(step)
        batch = corruption_batch.training_batch.batch
        features = corruption_batch.training_batch.features
        pair_index = corruption_batch.loss_index
        if self.is_encoder_frozen and len(pair_index) > HYPERPARAMETERS.frozen_pairs_per_step:
            rows = self.rng.choice(len(pair_index), HYPERPARAMETERS.frozen_pairs_per_step, replace=False)
            pair_index = pair_index[torch.from_numpy(rows)]
        noise_std = HYPERPARAMETERS.denoising_input_noise_std
        if corruption_batch.task.adds_edges:
            noise_std = HYPERPARAMETERS.expansion_input_noise_std
        with self.regularizer.add_input_noise(noise_std):
            if encoding is None or not self.is_encoder_frozen:
                encoding = self.denoiser.encode(batch, features, encoding.path_counts if encoding else None)
            edge_logits = self.denoiser.predict_pair_logits(batch, features, encoding, pair_index)
        loss = corruption_batch.compute_loss(corruption_batch.to_error_logits(edge_logits), pair_index)
        return loss * (len(corruption_batch.loss_index) / max(len(pair_index), 1))

    def _get_batch(self, step: int) -> tuple[CorruptionBatch, GraphEncoding | None]:
        """Sample a batch every `steps_per_batch` steps, and cycle through the cache, newest first, in between."""
        batch_number, reuse_index = divmod(step, self.steps_per_batch)
        if reuse_index == 0:
            split = self.splits[batch_number % len(self.splits)]
            corruption_batch = split.sample_training_batch(self.label_columns, self.rng)
            encoding = None
            if self.caches_encoding:
                training_batch = corruption_batch.training_batch
                with torch.no_grad():
                    encoding = self.denoiser.encode(training_batch.batch, training_batch.features)
            self.cached_batches.appendleft((corruption_batch, encoding))
        return self.cached_batches[reuse_index % len(self.cached_batches)]
