"""CDGraph's hierarchy in closed form: q(most nodes meet the first | G) q(most meet both | G, the first).

A majority that meets both conditions also meets the first, so the product is q(most meet both | G): one classifier.
It is a Poisson-binomial tail of the denoiser's class probabilities, exact if the nodes are independent given the noisy
graph. Unlike the trained classifiers of `classifier.py`, it reweights labels only, never edges.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import log

import torch
from torch import Tensor
from torch.nn.functional import pad

from graphedit_core.diffusion.guidance.count_matching import shift_logits_to_count
from graphedit_core.diffusion.process.distributions import sample_categorical
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, ReverseStep
from graphedit_core.runtime.devices import get_constant_tensor

_MAX_LOGIT = log(1e6)  # no node's membership is certain, so a majority always has positive probability
_PADDING_LOGIT = -1e3
_MASKED_LOG_PROB = -1e9
_MIN_LOG_PROB = -1e4


class MajorityClassifier:
    """The event that more than half of each graph's nodes are members of `classes`, given independent nodes.

    A binary tree over the nodes stores the distribution of the member count of each subtree, so each pass takes
    log(node_count) steps. Exponential tilting toward a majority keeps rare majorities within floating-point range.

    Args:
        label_log_probs: Shape (graph_count, node_count, class_count).
        node_mask: False for padding, shape (graph_count, node_count).
        classes: The classes whose nodes are members.
    """

    def __init__(self, label_log_probs: Tensor, node_mask: Tensor, classes: Sequence[int]) -> None:
        graph_count, node_count, class_count = label_log_probs.shape
        device = label_log_probs.device
        is_member_class = tuple(index in classes for index in range(class_count))
        self.class_mask = get_constant_tensor(is_member_class, device, torch.bool)
        member_logits = label_log_probs.masked_fill(~self.class_mask, _MASKED_LOG_PROB)
        nonmember_logits = label_log_probs.masked_fill(self.class_mask, _MASKED_LOG_PROB)
        self.log_probs_given_member = member_logits.log_softmax(-1)
        self.log_probs_given_nonmember = nonmember_logits.log_softmax(-1)
        log_odds = member_logits.logsumexp(-1) - nonmember_logits.logsumexp(-1)
        log_odds = log_odds.clamp(-_MAX_LOGIT, _MAX_LOGIT).masked_fill(~node_mask, _PADDING_LOGIT)

        required_counts = node_mask.sum(1, keepdim=True) // 2 + 1
        batch_index = torch.arange(graph_count, device=device).repeat_interleave(node_count)
        tilted_log_odds = shift_logits_to_count(log_odds.flatten(), batch_index, required_counts[:, 0] - 0.5)
        tilt = (tilted_log_odds.view_as(log_odds) - log_odds)[:, :1].clamp(min=0)
        leaf_count = 2 ** (node_count - 1).bit_length()
        leaf_logits = pad(log_odds + tilt, (0, leaf_count - node_count), value=_PADDING_LOGIT)

        # From the leaves to the root, each of shape (graph_count, subtree_count, max_member_count + 1).
        self.levels = [torch.stack([-leaf_logits, leaf_logits], -1).sigmoid()]
        while self.levels[-1].shape[1] > 1:
            self.levels.append(_compute_split_probabilities(self.levels[-1]).sum(-1))

        # The importance weight of each total member count: zero below a majority, and otherwise the inverse tilt.
        surplus = torch.arange(self.levels[-1].shape[2], device=device) - required_counts
        self.count_weights = (-tilt * surplus.clamp(min=0)).exp().masked_fill(surplus < 0, 0)[:, None]

    def compute_posterior(self) -> Tensor:
        """Return each node's marginal class log-probabilities given the majority."""
        weights = self.count_weights
        for level in reversed(self.levels[:-1]):
            siblings = level.unflatten(1, (-1, 2)).flip(2)
            weights = (siblings @ weights.unfold(2, level.shape[2], 1)).flatten(1, 2)
        return self._to_label_log_probs(weights * self.levels[0])

    def sample_posterior(self, generator: torch.Generator) -> Tensor:
        """Sample the set of members jointly, and return each node's class log-probabilities given that set."""
        counts = sample_categorical(self.count_weights * self.levels[-1], generator).argmax(-1)
        for level in reversed(self.levels[:-1]):
            count_index = counts[..., None, None].expand(-1, -1, 1, level.shape[2])
            probabilities = _compute_split_probabilities(level).gather(2, count_index)[:, :, 0]
            left_counts = level.shape[2] - 1 - sample_categorical(probabilities, generator).argmax(-1)
            counts = torch.stack([left_counts, counts - left_counts], -1).flatten(1)
        return self._to_label_log_probs(torch.stack([1 - counts, counts], -1).float())

    def _to_label_log_probs(self, membership_weights: Tensor) -> Tensor:
        """`membership_weights` are unnormalized (nonmember, member) weights, shape (graph_count, leaf_count, 2)."""
        weights = membership_weights[:, : self.log_probs_given_member.shape[1]]
        nonmember_log_prob, member_log_prob = (weights / weights.sum(-1, keepdim=True)).log().chunk(2, -1)
        log_probs = torch.where(
            self.class_mask,
            self.log_probs_given_member + member_log_prob,
            self.log_probs_given_nonmember + nonmember_log_prob,
        )
        return log_probs.clamp(min=_MIN_LOG_PROB)


def _compute_split_probabilities(level: Tensor) -> Tensor:
    """Return the joint distribution of two sibling subtrees' total count and the left one's count.

    The shape is (graph_count, subtree_count / 2, total, left count), with the left count in descending order.
    """
    left, right = level.unflatten(1, (-1, 2)).unbind(2)
    support_size = level.shape[2]
    shifted_right = pad(right, (support_size - 1, support_size - 1)).unfold(2, support_size, 1)
    return left.flip(2)[:, :, None] * shifted_right


def make_majority_guidance(classes: Sequence[int]) -> GuidanceFn:
    """Return guidance that conditions the labels on more than half of each graph's nodes being in `classes`.

    The members are sampled jointly, because independent samples from the marginals need not form a majority.
    """

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        assert prediction.label_log_probs is not None
        classifier = MajorityClassifier(prediction.label_log_probs, step.state.node_mask, classes)
        return replace(prediction, label_log_probs=classifier.sample_posterior(step.generator))

    return guide
