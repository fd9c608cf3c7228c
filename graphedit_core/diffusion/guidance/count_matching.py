"""Guidance that matches the expected edge count or class proportions of each graph to a target."""

from dataclasses import replace

import torch
from torch import Tensor

from graphedit_core.diffusion.process.distributions import sample_uniform
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, ReverseStep

SINKHORN_ITERATION_COUNT = 8
BISECTION_ITERATION_COUNT = 16  # fixed, so that the host never waits for the device
MAX_LOGIT_SHIFT = 64.0


def match_edge_count(counts: Tensor, temperature: float = 1.0) -> GuidanceFn:
    """Return guidance under which graph g expects `counts[g]` edges among its editable pairs.

    The logits are divided by `temperature` first. A `counts` of shape (1,) applies to every graph.
    """

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        batch_index = step.state.select_editable(step.state.pair_batch_index)
        graph_counts = counts.expand(len(step.state.node_mask))
        logits = shift_logits_to_count(prediction.edge_logits / temperature, batch_index, graph_counts)
        return replace(prediction, edge_logits=logits)

    return guide


def round_to_edge_count(counts: Tensor) -> GuidanceFn:
    """Return guidance under which the last reverse step gives graph g exactly `counts[g]` editable edges.

    Thresholding the logits plus logistic noise at 0 would sample each pair independently. This takes the largest ones.
    """

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        if step.next_timestep > 0:
            return prediction
        batch_index = step.state.select_editable(step.state.pair_batch_index)  # in ascending order
        scores = prediction.edge_logits + sample_uniform(prediction.edge_logits, step.generator).logit(1e-7)
        order = scores.argsort(descending=True, stable=True)
        order = order[batch_index[order].argsort(stable=True)]
        ranks = order.argsort() - torch.searchsorted(batch_index, batch_index)
        logits = torch.where(ranks < counts[batch_index], MAX_LOGIT_SHIFT, -MAX_LOGIT_SHIFT)
        return replace(prediction, edge_logits=logits)

    return guide


def match_class_proportions(proportions: Tensor) -> GuidanceFn:
    """Return guidance that matches the expected class proportions by Sinkhorn scaling.

    `proportions` has shape (graph_count, class_count). A proportion of 0 excludes the class.
    """

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        assert prediction.label_log_probs is not None
        node_mask = step.state.node_mask[..., None]
        target_counts = proportions[:, None] * node_mask.sum(1, keepdim=True)
        log_probs = prediction.label_log_probs
        for _ in range(SINKHORN_ITERATION_COUNT):
            expected_counts = log_probs.exp().masked_fill(~node_mask, 0).sum(1, keepdim=True)
            log_scale = (target_counts / expected_counts.clamp(min=1e-20)).log().clamp(min=-1e3)
            log_probs = (log_probs + log_scale).log_softmax(-1)
        return replace(prediction, label_log_probs=log_probs)

    return guide


def shift_logits_to_count(logits: Tensor, batch_index: Tensor, counts: Tensor) -> Tensor:
    """Return logits + b[batch_index], where b solves sum(sigmoid(logits + b[g])) = counts[g] for each graph g.

    Args:
        logits: Shape (pair_count,).
        batch_index: The graph of each logit, shape (pair_count,).
        counts: Shape (graph_count,).
    """
    shifts = torch.zeros_like(counts)
    step_size = MAX_LOGIT_SHIFT
    for _ in range(BISECTION_ITERATION_COUNT):
        step_size /= 2
        if len(counts) == 1:  # a reduction is several times as fast as a scatter
            residuals = counts - (logits + shifts).sigmoid_().sum()
        else:
            probabilities = shifts.index_select(0, batch_index).add_(logits).sigmoid_()
            residuals = counts.index_add(0, batch_index, probabilities, alpha=-1)
        shifts.add_(residuals.sign_(), alpha=step_size)
    return logits + shifts[batch_index]
