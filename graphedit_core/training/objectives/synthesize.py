"""CDGraph's Algorithm 1: the homophily and contagion losses on the network's own one-hop egonets."""

from functools import lru_cache

import numpy as np
from torch import Tensor

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.egonet_generation import TrainingEgonet, build_egonet_dataset
from graphedit_core.network.conditions import BOTH_CONDITIONS_CLASSES
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset
from graphedit_core.subgraphs.egonet_labels import compute_condition_affinity
from graphedit_core.training.config import FitConfig
from graphedit_core.training.examples import TrainingBatch, TrainingExample, build_generation_example
from graphedit_core.training.hyperparameters import SynthesisConfig
from graphedit_core.training.trainer import Trainer

HYPERPARAMETERS = SynthesisConfig()
_MAX_CACHED_EGONET_COUNT = 5000


def fit_synthesis(config: FitConfig) -> Model:
    condition_labels, dataset = build_egonet_dataset(config.network, config.conditions)
    reference = dataset.select_reference(BOTH_CONDITIONS_CLASSES)
    full_sampler = _BucketBatchSampler(dataset)
    reference_sampler = full_sampler if reference is dataset else _BucketBatchSampler(reference)
    denoiser = config.copy_base_denoiser()
    rng = np.random.default_rng(config.seed)

    def compute_loss(step: int) -> Tensor:
        sampler = full_sampler if rng.random() < HYPERPARAMETERS.unconditional_fraction else reference_sampler
        training_batch = TrainingBatch.from_examples(sampler.sample_examples(rng), config.device)
        return training_batch.compute_loss(*denoiser(training_batch.batch, training_batch.features))

    step_count = config.run_training(Trainer(denoiser, HYPERPARAMETERS.learning_rate), compute_loss)
    return config.build_model(
        denoiser,
        step_count,
        conditions=[condition.key for condition in condition_labels.conditions],
        label_noise_exponent=HYPERPARAMETERS.label_noise_exponent,
        hyperparameters={"synthesize": HYPERPARAMETERS},
    )


class _BucketBatchSampler:
    """Samples each batch from a third of the egonets that are adjacent in size, so that it needs little padding."""

    def __init__(self, dataset: EgonetDataset) -> None:
        self.dataset = dataset
        self.condition_affinity = compute_condition_affinity(dataset.extract_sample())
        self.sorted_centers = dataset.centers[np.argsort(dataset.node_counts, kind="stable")]
        self.get_egonet = lru_cache(maxsize=_MAX_CACHED_EGONET_COUNT)(self._extract_egonet)

    def sample_examples(self, rng: np.random.Generator) -> list[TrainingExample]:
        egonet_count = len(self.sorted_centers)
        anchor_index = rng.integers(egonet_count)
        radius = egonet_count // 6 + 1
        examples = []
        batch_cost = 0
        while batch_cost < HYPERPARAMETERS.pairs_per_batch:
            index = abs(int(anchor_index + rng.integers(-radius, radius + 1)))
            index = max(0, min(index, 2 * egonet_count - 1 - index))  # reflected at both ends
            egonet = self.get_egonet(index)
            density = 0.5 if rng.random() < HYPERPARAMETERS.uniform_noise_fraction else None
            example = build_generation_example(
                egonet.adjacency, egonet.condition, rng, egonet.labels, stationary_density=density
            )
            examples.append(example)
            batch_cost += len(example.edge_targets) + HYPERPARAMETERS.graph_overhead
        return examples

    def _extract_egonet(self, index: int) -> TrainingEgonet:
        egonet = self.dataset.extract_egonet(self.sorted_centers[index])
        return TrainingEgonet.from_egonet(egonet, self.condition_affinity, HYPERPARAMETERS.label_noise_exponent)
