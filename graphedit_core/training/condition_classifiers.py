"""Training of CDGraph's hierarchical classifiers on a network's noised egonets."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.guidance.classifier import NoisyGraphClassifier
from graphedit_core.inference.egonet_generation import TrainingEgonet
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.conditions import BOTH_CONDITIONS_CLASSES, FIRST_CONDITION_CLASSES
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.devices import CPU
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset
from graphedit_core.subgraphs.egonet_labels import CLASS_COUNT, LABEL_COUNT
from graphedit_core.training.examples import build_generation_example
from graphedit_core.training.trainer import Trainer, TrainingBudget

# At each level, the classes that hold the majority. A graph at one level is also at the levels before it.
HIERARCHY = (FIRST_CONDITION_CLASSES, BOTH_CONDITIONS_CLASSES)
_CLASSIFIERS_KEY = CacheKey[list[nn.Module]]("condition classifiers", max_entries=4)


@dataclass(frozen=True, kw_only=True)
class ClassifierTrainingConfig:
    """Constants of the training. A stratum is the egonets that reach the same level of `HIERARCHY`.

    Attributes:
        learning_rate: The peak learning rate.
        step_count: The number of optimizer steps.
        max_stratum_size: The most egonets of each stratum that are trained on.
        examples_per_stratum: The egonets of each stratum in a batch, so that a rare majority is learned too.
    """

    learning_rate: float = 1e-2
    step_count: int = 250
    max_stratum_size: int = 150
    examples_per_stratum: int = 5


CONFIG = ClassifierTrainingConfig()


def get_condition_classifiers(
    dataset: EgonetDataset, label_noise_exponent: float, progress: ProgressCallback | None
) -> list[nn.Module]:
    """Return a frozen classifier for each level of `HIERARCHY`, on the CPU. They are cached on the network."""
    return dataset.network.get_cached(
        _CLASSIFIERS_KEY,
        lambda: _train_classifiers(dataset, label_noise_exponent, progress),
        dataset.classes.tobytes(),
        label_noise_exponent,
    )


def _train_classifiers(
    dataset: EgonetDataset, label_noise_exponent: float, progress: ProgressCallback | None
) -> list[nn.Module]:
    rng = np.random.default_rng(0)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        classifiers = nn.ModuleList(NoisyGraphClassifier(LABEL_COUNT) for _ in HIERARCHY)
    strata = _extract_strata(dataset, label_noise_exponent)
    levels = torch.tensor(list(strata)).repeat_interleave(CONFIG.examples_per_stratum)

    def compute_loss(step: int) -> Tensor:
        egonets = [strata[level][rng.integers(len(strata[level]))] for level in levels.tolist()]
        examples = [build_generation_example(item.adjacency, item.condition, rng, item.labels) for item in egonets]
        batch = collate([example.graph for example in examples], CPU)
        losses = []
        for index, classifier in enumerate(classifiers):
            logits = classifier(batch, batch.edge_mask.float(), batch.labels)
            is_at_parent_level = levels >= index
            targets = (levels > index).float()
            losses.append(binary_cross_entropy_with_logits(logits, targets, is_at_parent_level.float()))
        return torch.stack(losses).sum()

    trainer = Trainer(classifiers, CONFIG.learning_rate, use_muon=False)
    for fraction_used, _ in trainer.run(compute_loss, TrainingBudget(steps=CONFIG.step_count)):
        report_progress(progress, fraction_used, "Training the classifiers")
    return list(classifiers.requires_grad_(False))


def _extract_strata(dataset: EgonetDataset, label_noise_exponent: float) -> dict[int, list[TrainingEgonet]]:
    """Return the nonempty strata, by the number of levels of `HIERARCHY` that their egonets reach."""
    levels = np.count_nonzero([dataset.has_majority(classes) for classes in HIERARCHY], axis=0)
    unused_affinity = np.zeros((CLASS_COUNT, CLASS_COUNT))  # only the denoiser reads it
    strata = {}
    for level in np.unique(levels).tolist():
        egonets = replace(dataset, centers=dataset.centers[levels == level]).extract_sample(CONFIG.max_stratum_size)
        strata[level] = [
            TrainingEgonet.from_egonet(egonet, unused_affinity, label_noise_exponent) for egonet in egonets
        ]
    return strata
