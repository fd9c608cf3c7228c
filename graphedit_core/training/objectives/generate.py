"""Fitting for graph generation: denoising of the patches that stitching generates, at all noise levels."""

from dataclasses import replace

import numpy as np
from torch import Tensor

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import collate
from graphedit_core.errors import InputError
from graphedit_core.inference.importance_sampling import PairProposal
from graphedit_core.inference.patch_partition import PatchPartition, get_patch_partition
from graphedit_core.runtime.devices import CPU
from graphedit_core.subgraphs.patches import Patch
from graphedit_core.training.config import FitConfig
from graphedit_core.training.examples import GENERATION_LOSS_SMOOTHING, TrainingBatch, TrainingExample
from graphedit_core.training.hyperparameters import GenerationConfig
from graphedit_core.training.trainer import Trainer

HYPERPARAMETERS = GenerationConfig()


def fit_generation(config: FitConfig) -> Model:
    if config.columns:
        raise InputError("A twin is generated from the network's shape alone, so this fit takes no columns.")
    partition = get_patch_partition(config.network)
    denoiser = config.copy_base_denoiser()
    patches = [patch for round_patches in partition.rounds for patch in round_patches]
    edge_counts = np.array([patch.adjacency.nnz / 2 for patch in patches])
    # Patches are sampled in proportion to their edge counts, so a sampled one has sum(m^2) / sum(m) edges on average.
    patches_per_batch = HYPERPARAMETERS.edges_per_batch * edge_counts.sum() / (edge_counts @ edge_counts)
    batch_size = int(np.clip(patches_per_batch, 1, HYPERPARAMETERS.max_batch_size))

    def compute_loss(step: int) -> Tensor:
        rng = np.random.default_rng([config.seed, step])
        patch_indices = rng.choice(len(patches), batch_size, p=edge_counts / edge_counts.sum())
        examples = [_build_patch_example(partition, patches[index], rng) for index in patch_indices]
        training_batch = TrainingBatch.from_examples(examples, config.device)
        return training_batch.compute_loss(*denoiser(training_batch.batch, training_batch.features))

    step_count = config.run_training(Trainer(denoiser, HYPERPARAMETERS.learning_rate, use_muon=False), compute_loss)
    return config.build_model(
        denoiser, step_count, detail=partition.spectral_rank, hyperparameters={"generate": HYPERPARAMETERS}
    )


def _build_patch_example(partition: PatchPartition, patch: Patch, rng: np.random.Generator) -> TrainingExample:
    """Return every noisy or clean edge of `patch`, and an importance sample of the other pairs."""
    condition = partition.build_patch_condition(patch, partition.reference_adjacency)
    edge_targets = condition.reference_edge_mask
    timestep = rng.uniform(0.1, 1) ** 2
    graph = condition.add_noise(edge_targets, timestep, rng)
    batch = collate([graph], CPU)
    proposal = PairProposal(batch, HYPERPARAMETERS.negatives_per_edge)
    inclusion_probabilities = graph.edge_mask.astype(float)
    inclusion_probabilities[graph.editable_mask] = proposal(batch).clamp(max=1).numpy()
    inclusion_probabilities[edge_targets] = 1
    rows = np.flatnonzero(rng.random(len(inclusion_probabilities)) < inclusion_probabilities)
    graph = replace(
        graph, pairs=graph.pairs[rows], edge_mask=graph.edge_mask[rows], editable_mask=graph.editable_mask[rows]
    )
    loss_weights = 1 / (inclusion_probabilities[rows] * (edge_targets.sum() + GENERATION_LOSS_SMOOTHING))
    return TrainingExample(graph, edge_targets[rows], loss_weights)
