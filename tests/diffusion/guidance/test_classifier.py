import networkx as nx
import numpy as np
import torch

from graphedit_core.diffusion.conditioning import GenerationCondition
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.guidance.classifier import CONFIG, NoisyGraphClassifier, make_classifier_guidance
from graphedit_core.diffusion.sampler import ReverseStep, StepDistribution
from graphedit_core.subgraphs.labels import NodeLabels


def build_batch(*node_counts):
    rng = np.random.default_rng(0)
    graphs = []
    for node_count in node_counts:
        labels = NodeLabels(np.zeros((node_count, 2)), np.full(2, 0.5), np.zeros((2, 2)))
        adjacency = nx.to_scipy_sparse_array(nx.wheel_graph(node_count))
        graphs.append(GenerationCondition.from_egonet(adjacency, labels).sample_prior(rng))
    return collate(graphs, torch.device("cpu"))


def build_linear_classifier(edge_coefficient, label_coefficient):
    """Return a classifier whose probability is so small that its logarithm equals the linear logit."""

    def classify(batch, edge_weights, labels):
        return edge_coefficient * batch.sum_per_graph(edge_weights) + label_coefficient * labels[..., 1].sum(1) - 30

    return classify


def test_odds_of_edges_and_labels_are_multiplied_by_the_ratios_of_all_classifiers():
    batch = build_batch(7)
    distribution = StepDistribution(torch.full((len(batch.editable_index),), 0.2), torch.full((1, 7, 2), 0.5))
    reweight = make_classifier_guidance([build_linear_classifier(0.01, 0.02), build_linear_classifier(0.02, 0.03)])
    guided = reweight(ReverseStep(batch, 1.0, 0.5, torch.Generator()), distribution)
    flip_signs = torch.where(batch.select_editable(batch.edge_mask), -1, 1)
    flip_log_ratios = guided.flip_probs.logit() - distribution.flip_probs.logit()
    torch.testing.assert_close(flip_log_ratios, CONFIG.scale * 0.03 * flip_signs)
    torch.testing.assert_close(guided.label_probs[0, :, 1].logit(), torch.full((7,), CONFIG.scale * 0.05))


def test_classifier_ignores_padding_and_has_a_gradient_at_non_edges():
    classifier = NoisyGraphClassifier(2)
    single = build_batch(7)
    padded = build_batch(7, 12)
    edge_weights = single.edge_mask.float().requires_grad_()
    logit = classifier(single, edge_weights, single.labels)
    torch.testing.assert_close(classifier(padded, padded.edge_mask.float(), padded.labels)[:1], logit)
    (gradient,) = torch.autograd.grad(logit.sum(), edge_weights)
    assert gradient[~single.edge_mask].abs().max() > 0
