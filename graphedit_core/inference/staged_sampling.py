"""A reverse process in stages: the denoiser scores a sample of the pairs once, and several guided steps reuse it."""

from collections import deque
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.process.distributions import sample_bernoulli
from graphedit_core.diffusion.process.forward import compute_log_likelihood_ratio
from graphedit_core.diffusion.process.posterior import compute_flip_probability
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, PredictFn, sample_reverse_process
from graphedit_core.inference.importance_sampling import PairSample, PairSampler

Schedule = Sequence[Sequence[float]]  # for each stage, the decreasing timesteps at which its steps begin


def sample_in_stages(
    predict: PredictFn,
    start: Batch,
    schedule: Schedule,
    generator: torch.Generator,
    make_guidance_functions: Callable[[PairSample], Sequence[GuidanceFn]] | None = None,
) -> Batch:
    """Return the state at timestep 0, from `start` at timestep 1. `predict` is called once per stage."""
    sampler = PairSampler(start)
    state = start
    end_timesteps = [*(timesteps[0] for timesteps in schedule[1:]), 0]
    for timesteps, end_timestep in zip(schedule, end_timesteps, strict=True):
        sample = sampler.sample_pairs(state, generator)
        scored_state = sample.state.scale_noise(timesteps[0])
        # Dividing the odds by the inclusion probability compensates for the pairs outside the sample.
        logits = predict(scored_state).edge_logits - sample.log_inclusion_probs
        sampled_states = sample_reverse_process(
            make_cached_predictor(scored_state, logits),
            sample.state,
            [*timesteps, end_timestep],
            generator,
            make_guidance_functions(sample) if make_guidance_functions else (),
        )
        sampled_state = deque(sampled_states, maxlen=1).pop()
        edge_mask = _sample_noise_edges(start, timesteps[0], end_timestep, generator)
        edge_mask.index_copy_(0, sample.scored_index, sampled_state.select_editable(sampled_state.edge_mask))
        state = state.with_edge_state(edge_mask)
    return state


def make_cached_predictor(scored_state: Batch, logits: Tensor) -> PredictFn:
    """Return a predictor for the later states of the pairs that have `logits` in `scored_state`.

    It replaces the likelihood of each pair's own state by Bayes' rule, and keeps the evidence of the other pairs.
    """
    prior_logits = logits - _compute_log_likelihood_ratios(scored_state)
    return lambda state: DenoiserOutput(prior_logits + _compute_log_likelihood_ratios(state))


def _compute_log_likelihood_ratios(state: Batch) -> Tensor:
    """Return log q(x_t | x_0 = 1) - log q(x_t | x_0 = 0) for each editable pair."""
    rates = state.noise_rates
    ratios = torch.stack(compute_log_likelihood_ratio(rates.deletion_rate, rates.insertion_rate), 1)
    return ratios.flatten().index_select(0, state.select_editable(2 * state.pair_batch_index + state.edge_mask))


def _sample_noise_edges(start: Batch, timestep: float, next_timestep: float, generator: torch.Generator) -> Tensor:
    """Return x_s for each editable pair, given that x_t and x_0 are both non-edges."""
    if next_timestep == 0:
        return torch.zeros_like(start.editable_index, dtype=torch.bool)
    rates = start.noise_rates
    edge_noise = rates.deletion_rate + rates.insertion_rate
    probabilities = compute_flip_probability(
        error_prob=torch.zeros_like(edge_noise),
        stationary_prob=rates.deletion_rate / edge_noise,
        noise_t=edge_noise * timestep,
        noise_s=edge_noise * next_timestep,
    )
    return sample_bernoulli(probabilities.index_select(0, start.select_editable(start.pair_batch_index)), generator)
