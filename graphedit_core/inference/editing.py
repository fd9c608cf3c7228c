"""Reverse diffusion over the scored pairs of a window. Samples are boolean arrays of flips."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from graphedit_core.diffusion.backbones.base import REVERSE_STEP_COUNT, Backbone
from graphedit_core.diffusion.data import Batch, PairData, collate
from graphedit_core.diffusion.process.distributions import sample_bernoulli
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import (
    DenoiserOutput,
    GuidanceFn,
    PredictFn,
    ReverseStep,
    sample_reverse_process,
)
from graphedit_core.inference.scoring import PairScores, build_observed_data, to_window_pairs
from graphedit_core.network.adjacency import encode_pairs, get_all_pairs, isin_keys
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.devices import get_batch_size
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.subgraphs.windows import Window

_BATCH_PAIRS = 200_000
_CPU_CHUNK_PAIRS = 16_000  # the activations of this many pairs stay in the CPU cache
_MATRIX_ENTRIES_PER_PAIR = 100  # this many entries of a window's matrices take the memory of one listed pair

_ReverseProcess = Callable[[Batch, torch.Generator], Iterator[Batch]]


@dataclass(frozen=True)
class FlipTrajectories:
    """For each sample and reverse step, the pairs whose state differs from the observed graph."""

    pairs: np.ndarray  # (pair_count, 2) node indices
    flip_mask: np.ndarray  # (sample_count, step_count, pair_count)
    removal_mask: np.ndarray | None = None  # as in `PairScores`, as is the next
    are_arcs: bool = False


def sample_edits(
    predict: PredictFn,
    window: Window,
    noise_rates: NoiseRates,
    scores: PairScores,
    *,
    sample_count: int,
    step_count: int,
    guidance_functions: Sequence[GuidanceFn],
    seed: int,
    device: torch.device,
    progress: ProgressCallback | None = None,
    is_dense: bool = False,
) -> FlipTrajectories:
    """Run the reverse process from the observed graph x_1. Only `scores.pairs`, which lie in `window`, can flip.

    `scores` come from a larger window than each step can afford. So a step predicts
    `scores + predict(x_t) - predict(x_1)`, with `predict` evaluated on `window`. `is_dense` says that the cost of
    `predict` is quadratic in the nodes of the window.
    """
    if not len(scores.pairs) or not sample_count:
        return FlipTrajectories(scores.pairs, np.zeros((sample_count, step_count, len(scores.pairs)), bool))
    graph = build_observed_data(window, noise_rates, to_window_pairs(window, scores.pairs))
    initial_logits = np.where(graph.edge_mask[graph.editable_mask], -scores.logits, scores.logits)
    sample_cost = len(graph.pairs)
    if step_count > 1:
        entry_count = len(window.nodes) ** 2
        sample_cost = max(sample_cost, entry_count if is_dense else entry_count // _MATRIX_ENTRIES_PER_PAIR)
    predict_initial = partial(_repeat_logits, torch.tensor(initial_logits, dtype=torch.float32, device=device))
    corrections: list[GuidanceFn] = list(guidance_functions)
    if step_count > 1:
        corrections.insert(0, _PredictionUpdate(predict, graph, sample_cost))
    timesteps = np.linspace(1, 0, step_count + 1).tolist()
    flip_mask = _sample_flips(
        graph,
        lambda start, generator: sample_reverse_process(predict_initial, start, timesteps, generator, corrections),
        sample_count=sample_count,
        step_count=step_count,
        sample_cost=sample_cost,
        seed=seed,
        device=device,
        progress=progress,
    )
    return FlipTrajectories(scores.pairs, flip_mask)


def sample_edits_from_noise(
    backbone: Backbone,
    window: Window,
    noise_rates: NoiseRates,
    scores: PairScores,
    *,
    sample_count: int,
    seed: int,
    device: torch.device,
    progress: ProgressCallback | None,
) -> FlipTrajectories:
    """Run SGDM's Algorithm 2: `scores.pairs` start from the prior, and all other pairs are in-painted as observed.

    A backbone that is conditioned on clean degrees takes them from a graph sampled from `scores`, because the observed
    degrees would allow no flip.
    """
    graph = _append_remaining_pairs(build_observed_data(window, noise_rates, to_window_pairs(window, scores.pairs)))
    flip_probabilities = torch.tensor(expit(scores.logits), dtype=torch.float32, device=device)
    flip_mask = _sample_flips(
        graph,
        partial(_sample_from_prior, backbone, flip_probabilities),
        sample_count=sample_count,
        step_count=REVERSE_STEP_COUNT,
        sample_cost=len(graph.pairs),
        seed=seed,
        device=device,
        progress=progress,
    )
    return FlipTrajectories(scores.pairs, flip_mask)


def _repeat_logits(logits: Tensor, state: Batch) -> DenoiserOutput:
    return DenoiserOutput(logits.repeat(len(state.node_mask)))


class _PredictionUpdate:
    """Guidance that adds `predict(x_t) - predict(x_1)` to the logits of samples of `graph`.

    The first state is x_1, which needs no forward pass. x_1 is predicted once, in the batch of the second step.
    """

    def __init__(self, predict: PredictFn, graph: PairData, sample_cost: int) -> None:
        self._predict = predict
        self._graph = graph
        self._sample_cost = sample_cost
        self._chunks: list[Batch] = []  # copies of x_1: one for each sample, and one more until it is predicted
        self._observed_logits: Tensor | None = None

    def __call__(self, step: ReverseStep, initial_prediction: DenoiserOutput) -> DenoiserOutput:
        state = step.state
        sample_count = len(state.node_mask)
        if step.index == 0:  # a later copy to the device would synchronize with it
            self._chunks = self._collate_chunks(state, sample_count + (self._observed_logits is None))
            return initial_prediction
        edge_masks = state.edge_mask.view(sample_count, -1)
        if self._observed_logits is None:
            observed_mask = self._chunks[0].edge_mask[None, : edge_masks.shape[1]]
            timesteps = torch.cat([state.timestep.new_ones(1), state.timestep])
            logits = self._predict_chunks(torch.cat([observed_mask, edge_masks]), timesteps)
            self._observed_logits, logits = logits[0], logits[1:]
            self._chunks = []
        elif _is_chunked(state):
            self._chunks = self._chunks or self._collate_chunks(state, sample_count)
            logits = self._predict_chunks(edge_masks, state.timestep)
        else:
            logits = self._predict(state).edge_logits.view(sample_count, -1)
        return DenoiserOutput(initial_prediction.edge_logits + (logits - self._observed_logits).flatten())

    def _collate_chunks(self, state: Batch, graph_count: int) -> list[Batch]:
        """Return batches with `graph_count` copies of x_1 in all. A CPU takes several in parallel threads."""
        chunk_count = 1
        if _is_chunked(state):  # an even number keeps two cores busy
            chunk_count = min(2 * math.ceil(graph_count * self._sample_cost / (2 * _CPU_CHUNK_PAIRS)), graph_count)
        sizes = [len(indices) for indices in np.array_split(np.arange(graph_count), chunk_count)]
        batches = {size: collate([self._graph] * size, state.pairs.device) for size in set(sizes)}
        return [replace(batches[size], has_static_shapes=state.has_static_shapes) for size in sizes]

    def _predict_chunks(self, edge_masks: Tensor, timesteps: Tensor) -> Tensor:
        """Return the logits for each row of `edge_masks`, shape (graph_count, editable_count)."""
        sizes = [len(chunk.node_mask) for chunk in self._chunks]
        states = [
            replace(chunk, edge_mask=masks.flatten()).scale_noise(factors)
            for chunk, masks, factors in zip(self._chunks, edge_masks.split(sizes), timesteps.split(sizes), strict=True)
        ]
        outputs = parallel_map(self._predict, states, None, edge_masks.device)
        return torch.cat([output.edge_logits for output in outputs]).view(len(edge_masks), -1)


def _is_chunked(state: Batch) -> bool:
    return state.pairs.device.type == "cpu" and not state.has_static_shapes


def _sample_from_prior(
    backbone: Backbone, flip_probabilities: Tensor, observed: Batch, generator: torch.Generator
) -> Iterator[Batch]:
    flip_mask = sample_bernoulli(flip_probabilities.repeat(len(observed.node_mask)), generator)
    condition = observed.with_edge_state(observed.select_editable(observed.edge_mask) ^ flip_mask)
    return backbone.sample(condition, generator)


def _append_remaining_pairs(graph: PairData) -> PairData:
    """Return `graph` with each unlisted pair appended as a fixed non-edge."""
    node_count = len(graph.external_degree)
    all_pairs = get_all_pairs(node_count)
    listed_mask = isin_keys(encode_pairs(all_pairs, node_count), encode_pairs(graph.pairs, node_count))
    remaining_pairs = all_pairs[~listed_mask]
    padding = np.zeros(len(remaining_pairs), bool)
    return replace(
        graph,
        pairs=np.vstack([graph.pairs, remaining_pairs]),
        edge_mask=np.append(graph.edge_mask, padding),
        editable_mask=np.append(graph.editable_mask, padding),
    )


def _sample_flips(
    graph: PairData,
    run_reverse_process: _ReverseProcess,
    *,
    sample_count: int,
    step_count: int,
    sample_cost: int,
    seed: int,
    device: torch.device,
    progress: ProgressCallback | None,
) -> np.ndarray:
    """Return the flips of the editable pairs, shape (sample_count, step_count, pairs). `sample_cost` is in pairs."""
    generator = torch.Generator(device).manual_seed(seed)
    observed_mask = graph.edge_mask[graph.editable_mask]
    flip_mask = np.zeros((sample_count, step_count, len(observed_mask)), bool)
    max_batch_size = max(1, get_batch_size(_BATCH_PAIRS) // sample_cost)
    for start in range(0, sample_count, max_batch_size):
        batch_size = min(sample_count - start, max_batch_size)
        edge_masks = []
        for state in run_reverse_process(collate([graph] * batch_size, device), generator):
            edge_masks.append(state.select_editable(state.edge_mask).view(batch_size, len(observed_mask)))
            completed_count = start + batch_size * len(edge_masks) / step_count
            report_progress(progress, completed_count / sample_count, "Drawing samples")
        flip_mask[start : start + batch_size] = torch.stack(edge_masks, 1).cpu().numpy() != observed_mask
    return flip_mask
