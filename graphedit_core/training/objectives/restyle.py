"""Fitting for style transfer: the denoiser as for repair, and SGDM's time-dependent regressors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.guidance.regressor import REGRESSOR_ARCHITECTURES, StyleRegressor, to_log_targets
from graphedit_core.diffusion.process.corruption import Corruption
from graphedit_core.diffusion.process.forward import add_noise
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.style import compute_style
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.training.config import FitConfig
from graphedit_core.training.hyperparameters import RegressorConfig
from graphedit_core.training.objectives import repair
from graphedit_core.training.trainer import LossFn, Trainer, TrainingBudget

HYPERPARAMETERS = RegressorConfig()
RESTYLE_CORRUPTION = Corruption(missing_rate=0.1, false_rate=0.1)  # the assumed noise of the observed graph
_REGRESSOR_KEY = CacheKey[nn.Module]("style regressor", max_entries=len(REGRESSOR_ARCHITECTURES))


def fit_restyling(config: FitConfig) -> Model:
    denoiser_fraction = 1 - HYPERPARAMETERS.time_fraction
    repair_config = replace(
        config,
        task=None,
        seconds=denoiser_fraction * config.seconds,
        progress=scale_progress(config.progress, 0, denoiser_fraction),
    )
    repair_model = repair.fit_repair(repair_config)
    trainer, compute_loss = _prepare_training(config.network, REGRESSOR_ARCHITECTURES, config.seed, config.device)
    regressor_config = replace(config, progress=scale_progress(config.progress, denoiser_fraction, 1))
    regressor_step_count = regressor_config.run_training(trainer, compute_loss)
    regressor_state = {name: value.cpu() for name, value in trainer.module.state_dict().items()}
    metadata = config.build_metadata(
        repair_model.metadata,
        regressor_steps=regressor_step_count,
        hyperparameters={"repair": repair.HYPERPARAMETERS, "regressor": HYPERPARAMETERS},
    )
    return Model(repair_model.get_denoiser(config.device), metadata, regressor_state)


def build_regressors(architectures: Sequence[str], seed: int) -> nn.ModuleDict:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return nn.ModuleDict({architecture: StyleRegressor(architecture) for architecture in architectures})


def get_regressor(
    network: Network, model: Model, architecture: str, device: torch.device, progress: ProgressCallback
) -> nn.Module:
    """Return the regressor of a `model` that was fitted to restyle, or else train one and cache it on `network`."""

    def train_regressor() -> nn.Module:
        trainer, compute_loss = _prepare_training(network, [architecture], 0, device)
        for fraction_used, _ in trainer.run(compute_loss, TrainingBudget(steps=HYPERPARAMETERS.on_demand_step_count)):
            report_progress(progress, fraction_used, "Training the regressor")
        return trainer.module.get_submodule(architecture)

    if model.metadata.task != "restyle":
        return network.get_cached(_REGRESSOR_KEY, train_regressor, architecture, device)
    regressors = build_regressors(REGRESSOR_ARCHITECTURES, 0)
    try:
        regressors.load_state_dict(model.auxiliary_state)
    except RuntimeError as error:
        raise InputError("This model's regressors are damaged. Fit again, or use exact guidance.") from error
    return regressors.to(device).get_submodule(architecture)


def _prepare_training(
    network: Network, architectures: Sequence[str], seed: int, device: torch.device
) -> tuple[Trainer, LossFn]:
    """Return a trainer of new regressors, and their loss on pairs of similar egonets at random timesteps."""
    rng = np.random.default_rng(seed)
    regressors = build_regressors(architectures, seed).to(device)
    centers = np.flatnonzero(get_degrees(network.adjacency))
    noise_rates = RESTYLE_CORRUPTION.get_noise_rates(network.adjacency)

    def compute_loss(step: int) -> Tensor:
        egonets = _sample_egonets(network.adjacency, centers, rng)
        edited_egonets = [_flip_random_pairs(egonet, rng) for egonet in egonets]
        arrays = _collate_with_noise(egonets, edited_egonets, noise_rates, rng)
        inputs = [torch.as_tensor(array, device=device) for array in arrays]
        targets = to_log_targets([compute_style(csr_array(graph)) for graph in (*egonets, *edited_egonets)], device)
        losses = [_compute_paired_loss(regressor(*inputs), targets) for regressor in regressors.values()]
        return torch.stack(losses).sum()

    return Trainer(regressors, HYPERPARAMETERS.learning_rate, use_muon=False), compute_loss


def _compute_paired_loss(predictions: Tensor, targets: Tensor) -> Tensor:
    """Return the L1 loss of the log counts, plus that of their differences, on which guidance depends.

    The second half of the rows are the edited copies of the first half.
    """
    original_errors, edited_errors = (predictions - targets).chunk(2)
    original_counts, edited_counts = targets.exp().chunk(2)
    count_errors = (edited_errors - original_errors).abs() * edited_counts
    relative_errors = count_errors / ((edited_counts - original_counts).abs() + HYPERPARAMETERS.max_flip_count)
    return (predictions - targets).abs().mean() + HYPERPARAMETERS.difference_weight * relative_errors.mean()


def _sample_egonets(adjacency: csr_array, centers: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """Return the dense adjacency matrices of one batch of 1-hop and 2-hop egonets under a random size limit."""
    lower_bound, upper_bound = HYPERPARAMETERS.node_count_range
    max_nodes = int(lower_bound * (upper_bound / lower_bound) ** rng.random())
    batch_size = np.clip(HYPERPARAMETERS.entries_per_batch // max_nodes**2, *HYPERPARAMETERS.batch_size_range)
    egonets = []
    for center in rng.choice(centers, batch_size):
        nodes = get_k_hop_nodes(adjacency, center[None], int(rng.integers(1, 3)), max_nodes)
        egonets.append(get_induced_subgraph(adjacency, nodes).toarray())
    return egonets


def _flip_random_pairs(adjacency: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a copy with a few flips of one kind: removals, or additions anywhere, at the hub or across two hops."""
    is_hub = np.arange(len(adjacency)) == adjacency.sum(1).argmax()
    at_hub = is_hub[:, None] | is_hub
    non_edges = adjacency == 0
    kinds = [~non_edges, ~non_edges & at_hub, non_edges, non_edges & at_hub, non_edges & (adjacency @ adjacency > 0)]
    candidates = np.argwhere(np.triu(kinds[rng.integers(len(kinds))], 1))
    flip_count = min(int(rng.integers(HYPERPARAMETERS.max_flip_count)) + 1, len(candidates))
    source, target = rng.choice(candidates, flip_count, replace=False).T
    edited = adjacency.copy()
    edited[source, target] = 1 - adjacency[source, target]
    edited[target, source] = edited[source, target]
    return edited


def _collate_with_noise(
    graphs: list[np.ndarray], edited_graphs: list[np.ndarray], noise_rates: NoiseRates, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the padded noisy adjacency matrices, node mask and timesteps of `graphs`, then of `edited_graphs`.

    A graph and its edited copy share their timestep and their noise.
    """
    node_counts = np.array([len(graph) for graph in graphs] * 2)
    padded_size = node_counts.max()
    timesteps = np.tile(rng.random(len(graphs), np.float32), 2)
    uniform_samples = [rng.random(graph.shape) for graph in graphs] * 2
    adjacencies = np.zeros((len(node_counts), padded_size, padded_size), np.float32)
    for index, graph in enumerate([*graphs, *edited_graphs]):
        deletion_rate = timesteps[index] * noise_rates.deletion_rate
        insertion_rate = timesteps[index] * noise_rates.insertion_rate
        upper_triangle = np.triu(add_noise(graph != 0, deletion_rate, insertion_rate, uniform_samples[index]), 1)
        adjacencies[index, : len(graph), : len(graph)] = upper_triangle | upper_triangle.T
    return adjacencies, np.arange(padded_size) < node_counts[:, None], timesteps
