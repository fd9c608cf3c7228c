"""The exact classifiers against enumeration."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from graphedit_core.diffusion.guidance.majority import MajorityClassifier, make_majority_guidance
from graphedit_core.diffusion.sampler import DenoiserOutput, ReverseStep
from graphedit_core.network.conditions import BOTH_CONDITIONS_CLASSES, FIRST_CONDITION_CLASSES
from graphedit_core.tasks.synthesize import GUIDANCE_LEVELS

CLASS_PROBABILITIES = np.random.default_rng(0).dirichlet(np.ones(4), 5)


def enumerate_posterior(node_count, classes):
    """Return the class marginals, given that most of the first `node_count` nodes are in `classes`."""
    total = np.zeros((node_count, 4))
    for outcome in product(range(4), repeat=node_count):
        if 2 * np.isin(outcome, classes).sum() > node_count:
            total[range(node_count), outcome] += CLASS_PROBABILITIES[range(node_count), outcome].prod()
    return total / total.sum(1, keepdims=True)


def build_classifier(node_counts, classes):
    log_probs = torch.tensor(CLASS_PROBABILITIES, dtype=torch.float32).log().expand(len(node_counts), -1, -1)
    return MajorityClassifier(log_probs, torch.arange(5) < torch.tensor(node_counts)[:, None], classes)


@pytest.mark.parametrize("classes", [(3,), (1, 3)])
def test_posterior_matches_enumeration_with_padding(classes):
    node_counts = [5, 4, 2]
    for node_count, actual in zip(
        node_counts, build_classifier(node_counts, classes).compute_posterior().exp(), strict=True
    ):
        np.testing.assert_allclose(actual[:node_count], enumerate_posterior(node_count, classes), atol=1e-5)


def test_samples_have_a_majority_and_follow_the_posterior():
    samples = build_classifier([4] * 4000, (3,)).sample_posterior(torch.Generator().manual_seed(0)).exp()[:, :4]
    assert samples[..., 3].sum(1).min() == 3
    np.testing.assert_allclose(samples.mean(0), enumerate_posterior(4, (3,)), atol=0.025)


def test_majority_below_floating_point_range_is_sampled_uniformly():
    log_probs = torch.tensor([0.9997, 1e-4, 1e-4, 1e-4]).log().expand(50, 101, -1)
    classifier = MajorityClassifier(log_probs, torch.ones(50, 101, dtype=torch.bool), (3,))  # about 1e-175
    np.testing.assert_allclose(classifier.compute_posterior().exp()[..., 3], 51 / 101, atol=1e-3)
    assert classifier.sample_posterior(torch.Generator().manual_seed(0)).exp()[..., 3].sum(1).tolist() == [51] * 50


@pytest.mark.parametrize(
    ("guidance", "hierarchy"),
    [("dual", [FIRST_CONDITION_CLASSES, BOTH_CONDITIONS_CLASSES]), ("single", [FIRST_CONDITION_CLASSES])],
)
def test_guidance_equals_enumeration_under_every_level_of_the_hierarchy(guidance, hierarchy):
    class_probabilities = np.array([0.4, 0.3, 0.2, 0.1])
    node_count = 5
    sample_count = 8000
    expected = np.zeros(4)
    for outcome in product(range(4), repeat=node_count):
        if all(2 * np.isin(outcome, classes).sum() > node_count for classes in hierarchy):
            expected[outcome[0]] += class_probabilities[list(outcome)].prod()

    log_probs = torch.tensor(class_probabilities, dtype=torch.float32).log().expand(sample_count, node_count, -1)
    state = SimpleNamespace(node_mask=torch.ones(sample_count, node_count, dtype=torch.bool))
    step = ReverseStep(state, 1, 0, torch.Generator().manual_seed(0))
    guided = make_majority_guidance(GUIDANCE_LEVELS[guidance])(step, DenoiserOutput(torch.zeros(0), log_probs))
    np.testing.assert_allclose(guided.label_log_probs.exp().mean((0, 1)), expected / expected.sum(), atol=0.01)
