"""The reverse process. It is independent of the task: a predictor estimates x_0, and guidance functions adjust that."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.features.registry import compute_features
from graphedit_core.diffusion.process.distributions import sample_bernoulli, sample_categorical
from graphedit_core.diffusion.process.posterior import compute_flip_probability, compute_label_posterior
from graphedit_core.runtime.devices import PADDED_DEVICES


@dataclass(frozen=True)
class DenoiserOutput:
    """p(x_0 | x_t)."""

    edge_logits: Tensor  # (editable_count,) logit of an edge in the clean graph
    label_log_probs: Tensor | None = None  # (b, n, c)


@dataclass(frozen=True)
class ReverseStep:
    """One step from `timestep` t to `next_timestep` s < t."""

    state: Batch  # x_t, with the noise rates at t
    timestep: float
    next_timestep: float
    generator: torch.Generator
    index: int = 0  # number of steps before this one


@dataclass(frozen=True)
class StepDistribution:
    """p(x_s | x_t)."""

    flip_probs: Tensor  # (editable_count,) probability that x_s != x_t
    label_probs: Tensor | None  # (b, n, c)


ReweightFn = Callable[[ReverseStep, StepDistribution], StepDistribution]
PredictFn = Callable[[Batch], DenoiserOutput]
GuidanceFn = Callable[[ReverseStep, DenoiserOutput], DenoiserOutput]
# Samples x_s. It receives the predictor instead of its output, because a predictor-corrector step calls it twice.
TransitionFn = Callable[[ReverseStep, PredictFn], Batch]


def sample_reverse_process(
    predict: PredictFn,
    start: Batch,
    timesteps: Sequence[float],
    generator: torch.Generator,
    guidance_functions: Sequence[GuidanceFn] = (),
    *,
    transition: TransitionFn | None = None,
) -> Iterator[Batch]:
    """Yield the state after each reverse step. Only editable pairs change.

    On CUDA the states have static shapes, so the host queues every step without synchronizing.

    Args:
        predict: Estimates p(x_0 | x_t).
        start: The state at timestep 1. Every yielded state carries its noise rates.
        timesteps: Decreasing values from 1 to 0.
        generator: The source of randomness, on the device of `start`.
        guidance_functions: Applied in order to each prediction.
        transition: The reverse step. The default is `PosteriorTransition`.
    """
    transition = transition or PosteriorTransition(start)
    state = replace(start, has_static_shapes=start.node_mask.device.type in PADDED_DEVICES)
    for index, (timestep, next_timestep) in enumerate(pairwise(timesteps)):
        step = ReverseStep(state.scale_noise(timestep), timestep, next_timestep, generator, index)
        predict_x0 = apply_guidance(predict, guidance_functions, step)
        state = transition(step, predict_x0).with_noise_of(start)
        yield state


def make_predictor(denoiser: Denoiser) -> PredictFn:
    """Return the function that computes a state's features and runs `denoiser` on them."""
    return lambda state: DenoiserOutput(*denoiser(state, compute_features(state)))


def apply_guidance(predict: PredictFn, guidance_functions: Sequence[GuidanceFn], step: ReverseStep) -> PredictFn:
    """Return the predictor whose output has passed through each guidance function."""

    def predict_x0(state: Batch) -> DenoiserOutput:
        output = predict(state)
        for guidance_function in guidance_functions:
            output = guidance_function(replace(step, state=state), output)
        return output

    return predict_x0


def to_flip_logits(batch: Batch, logits: Tensor) -> Tensor:
    """Convert the editable pairs' logits of x_0 = 1 to logits of x_0 != x_t. The conversion is its own inverse."""
    return torch.where(batch.select_editable(batch.edge_mask), -logits, logits)


class PosteriorTransition:
    """The exact reverse step of `diffusion.process`: x_s ~ sum_x0 q(x_s | x_t, x_0) p(x_0 | x_t).

    Args:
        start: The state at timestep 1.
        reweight: Adjusts the distribution of x_s before it is sampled.
    """

    def __init__(self, start: Batch, reweight: ReweightFn | None = None) -> None:
        batch_index = start.select_editable(start.pair_batch_index)
        self._deletion_rate = start.noise_rates.deletion_rate[batch_index]
        self._insertion_rate = start.noise_rates.insertion_rate[batch_index]
        self._edge_noise = self._deletion_rate + self._insertion_rate
        self._label_noise = start.noise_rates.label_noise_rate[:, None, None]
        self._reweight = reweight

    def __call__(self, step: ReverseStep, predict_x0: PredictFn) -> Batch:
        output = predict_x0(step.state)
        distribution = StepDistribution(self._compute_flip_probs(step, output), self._compute_label_probs(step, output))
        if self._reweight is not None:
            distribution = self._reweight(step, distribution)
        flip_mask = sample_bernoulli(distribution.flip_probs, step.generator)
        state = step.state.with_edge_state(step.state.select_editable(step.state.edge_mask) ^ flip_mask)
        if distribution.label_probs is None:
            return state
        labels = sample_categorical(distribution.label_probs, step.generator)
        return replace(state, labels=labels * state.node_mask[..., None])

    def _compute_flip_probs(self, step: ReverseStep, output: DenoiserOutput) -> Tensor:
        edge_mask = step.state.select_editable(step.state.edge_mask)
        return compute_flip_probability(
            error_prob=to_flip_logits(step.state, output.edge_logits).sigmoid(),
            stationary_prob=torch.where(edge_mask, self._insertion_rate, self._deletion_rate) / self._edge_noise,
            noise_t=self._edge_noise * step.timestep,
            noise_s=self._edge_noise * step.next_timestep,
        )

    def _compute_label_probs(self, step: ReverseStep, output: DenoiserOutput) -> Tensor | None:
        state = step.state
        if output.label_log_probs is None or state.labels is None or state.class_prior is None:
            return None
        return compute_label_posterior(
            output.label_log_probs.exp(),
            state.labels,
            state.class_prior[:, None],
            self._label_noise * step.timestep**state.label_noise_exponent,
            self._label_noise * step.next_timestep**state.label_noise_exponent,
        )
