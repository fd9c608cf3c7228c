"""CDGraph's Algorithm 3: trained hierarchical classifiers reweight the edges and the labels of each reverse step.

The first classifier estimates q(most nodes meet the first condition | x_t), and the second estimates
q(most meet both | x_t, most meet the first). Guidance samples from p(x_s | x_t) q(conditions | x_s)^scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.layers import build_mlp, masked_node_mean
from graphedit_core.diffusion.sampler import ReverseStep, ReweightFn, StepDistribution


@dataclass(frozen=True, kw_only=True)
class ClassifierGuidanceConfig:
    """Constants of the classifiers and their guidance.

    Attributes:
        width: The hidden width of a classifier.
        layer_count: Its number of message-passing layers.
        scale: The exponent of the classifiers' probability ratio. Bayes' rule has 1, which is too weak in few steps.
        iteration_count: The number of equal parts in which that exponent is applied, each with a new gradient. One
            gradient would keep pushing after the classifiers saturate.
    """

    width: int = 16
    layer_count: int = 2
    scale: float = 24.0
    iteration_count: int = 6


CONFIG = ClassifierGuidanceConfig()
_NOISE_FEATURE_COUNT = 2


class NoisyGraphClassifier(nn.Module):
    """The logit that the clean graph has a property. Its layers are dense, so that non-edges also have a gradient."""

    def __init__(self, label_count: int) -> None:
        super().__init__()
        width = CONFIG.width
        self.input_proj = nn.Linear(label_count + _NOISE_FEATURE_COUNT, width)
        self.layers = nn.ModuleList(build_mlp(2 * width, width, width) for _ in range(CONFIG.layer_count))
        self.output_mlp = build_mlp(width, width, 1)

    def forward(self, batch: Batch, edge_weights: Tensor, labels: Tensor) -> Tensor:
        """Return shape (b,), for `edge_weights` in [0, 1] at `batch.pairs` and `labels` of shape (b, n, c)."""
        graph_count, node_count = batch.node_mask.shape
        source, target = batch.pairs.T
        upper_triangle = edge_weights.new_zeros(graph_count * node_count, node_count)
        upper_triangle = upper_triangle.index_put((source, target % node_count), edge_weights)
        upper_triangle = upper_triangle.view(graph_count, node_count, node_count)
        adjacency = upper_triangle + upper_triangle.mT
        degree = adjacency.sum(2, keepdim=True).clamp(min=1)
        rates = batch.noise_rates
        noise = torch.stack([rates.deletion_rate + rates.insertion_rate, rates.label_noise_rate], 1)
        node = self.input_proj(torch.cat([labels, noise[:, None].expand(-1, node_count, -1)], 2))
        for layer in self.layers:
            node = node + layer(torch.cat([node, adjacency @ node / degree], 2))
        # The standard error of a proportion falls with the square root of the node count.
        return self.output_mlp(masked_node_mean(node, batch.node_mask))[:, 0] * batch.node_mask.sum(1).sqrt()


def make_classifier_guidance(classifiers: Sequence[nn.Module]) -> ReweightFn:
    """Return the reweighting of each reverse step by the product of the `classifiers`' probabilities.

    The log ratio of that product between two values of a pair or a label is taken to first order, as in DiGress,
    around the expectation of x_s.
    """

    def reweight(step: ReverseStep, distribution: StepDistribution) -> StepDistribution:
        state = step.state.scale_noise(step.next_timestep / step.timestep)
        for _ in range(CONFIG.iteration_count):
            distribution = _apply_ratios(classifiers, state, distribution, CONFIG.scale / CONFIG.iteration_count)
        return distribution

    return reweight


def _apply_ratios(
    classifiers: Sequence[nn.Module], state: Batch, distribution: StepDistribution, scale: float
) -> StepDistribution:
    """`state` has the edges of x_t and the noise rates at s."""
    assert distribution.label_probs is not None
    flip_signs = torch.where(state.select_editable(state.edge_mask), -1.0, 1.0)
    edge_weights = state.edge_mask.float().index_add(0, state.editable_index, flip_signs * distribution.flip_probs)
    with torch.enable_grad():
        inputs = (edge_weights.requires_grad_(), distribution.label_probs.clone().requires_grad_())
        logits = torch.stack([classifier(state, *inputs) for classifier in classifiers])
        edge_gradient, label_gradient = torch.autograd.grad(nn.functional.logsigmoid(logits).sum(), inputs)
    flip_log_ratios = flip_signs * state.select_editable(edge_gradient)
    label_probs = (distribution.label_probs.log() + scale * label_gradient).softmax(-1)
    return StepDistribution(
        flip_probs=(distribution.flip_probs.clamp(0, 1).logit() + scale * flip_log_ratios).sigmoid(),
        label_probs=label_probs.masked_fill(~state.node_mask[..., None], 0),
    )
