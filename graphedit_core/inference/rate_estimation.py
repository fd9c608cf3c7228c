"""Estimates a network's error rates by mixture proportion estimation.

The network is corrupted a little more, and every candidate pair is scored. The injected errors and the network's own
are exchangeable, so above any score threshold

    own errors / injected errors <= other pairs above the threshold / injected errors above the threshold.

The threshold with the lowest upper confidence bound gives the estimate. It is tight if only errors reach the top
scores. That usually holds for false edges, and seldom for missing ones, whose rate is therefore only bounded.
"""

from dataclasses import dataclass
from functools import partial
from math import ceil, inf

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.process.corruption import sample_deleted_edges, sample_inserted_edges
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import PredictFn
from graphedit_core.inference.scoring import score_network
from graphedit_core.network.adjacency import encode_pairs, flip_pairs, isin_keys
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.subgraphs.windows import ContextGraph


@dataclass(frozen=True, kw_only=True)
class RateEstimationConfig:
    """Constants of the estimator.

    Attributes:
        injected_count: Injected errors to aim for, over all trials.
        injected_fraction: The least and the most errors to inject in one trial, as fractions of the edges.
        max_trial_count: Limit on the number of corrupted copies.
        trial_budget: Limit on the summed cost of the trials, in nodes times (edges + 3 nodes).
        max_full_pass_cost: Above this cost, a trial scores a sample of windows instead of the whole network.
        window_count: Windows in that sample.
        conditioning_rate: The error rate that the denoiser is conditioned on in a trial.
        min_false_tail: The least fraction of the scored injected false edges that lie above a threshold.
        min_missing_tail: The same for hidden edges, of which far fewer get a top score.
        min_tail_count: The least number of injected errors above a threshold.
        confidence_z: Standard errors in the upper confidence bound that selects the threshold.
    """

    injected_count: int = 600
    injected_fraction: tuple[float, float] = (0.03, 0.06)
    max_trial_count: int = 8
    trial_budget: float = 1.2e8
    max_full_pass_cost: float = 2.5e8
    window_count: int = 2
    conditioning_rate: float = 0.06
    min_false_tail: float = 0.1
    min_missing_tail: float = 0.01
    min_tail_count: int = 8
    confidence_z: float = 2.0


CONFIG = RateEstimationConfig()


@dataclass(frozen=True)
class Trial:
    """The scores of one corrupted copy."""

    logits: np.ndarray  # (scored_count,) that each scored pair is an error
    injected_mask: np.ndarray  # (scored_count,)
    injected_count: int  # in the whole network, scored or not
    weights: np.ndarray | None = None  # (scored_count,) importance weights; the injected errors have mean 1

    def get_weights(self) -> np.ndarray:
        return np.ones(len(self.logits)) if self.weights is None else self.weights


def get_pass_cost(adjacency: csr_array) -> float:
    """Return a number proportional to the time that the denoiser takes on the whole network in one window."""
    return float(adjacency.shape[0]) * (adjacency.nnz // 2 + 3 * adjacency.shape[0])


def get_min_tail(kind: str) -> float:
    return CONFIG.min_false_tail if kind == "false" else CONFIG.min_missing_tail


def estimate_error_count(
    predict: PredictFn,
    adjacency: csr_array,
    kind: str,
    device: torch.device,
    *,
    two_hop_fraction: float = 0.0,
    sides: np.ndarray | None = None,
    progress: ProgressCallback | None = None,
) -> float:
    """Return an upper bound on the number of errors of this `kind`, "missing" or "false".

    Args:
        predict: The pretrained denoiser. A fitted one has seen the observed edges, which breaks exchangeability.
        adjacency: The observed network.
        kind: The errors to count.
        device: Where the denoiser runs.
        two_hop_fraction: Fraction of false edges that join nodes two hops apart.
        sides: Side 1 or 2 of each node, in a two-mode network.
        progress: Called after each trial.

    Returns:
        The bound, which is infinite if the network is too small or too dense to inject errors into.
    """
    edge_count = adjacency.nnz // 2
    if not edge_count:
        return np.inf
    pass_cost = get_pass_cost(adjacency)
    min_fraction, max_fraction = CONFIG.injected_fraction
    required_trial_count = ceil(CONFIG.injected_count / (min_fraction * edge_count))
    trial_count = int(np.clip(min(required_trial_count, CONFIG.trial_budget // pass_cost), 1, CONFIG.max_trial_count))
    injected_fraction = float(np.clip(CONFIG.injected_count / (trial_count * edge_count), min_fraction, max_fraction))
    run_trial = partial(
        _run_trial,
        predict=predict,
        adjacency=adjacency,
        kind=kind,
        injected_fraction=injected_fraction,
        two_hop_fraction=two_hop_fraction,
        sides=sides,
        samples_windows=pass_cost > CONFIG.max_full_pass_cost,
        device=device,
    )
    message = f"Estimating the rate of {kind} edges"
    report_progress(progress, 0, message)
    trials = []
    for trial in parallel_map(run_trial, range(trial_count), None, device):
        trials.append(trial)
        report_progress(progress, len(trials) / trial_count, message)
    return bound_error_count(trials, get_min_tail(kind))


def _run_trial(
    seed: int,
    *,
    predict: PredictFn,
    adjacency: csr_array,
    kind: str,
    injected_fraction: float,
    two_hop_fraction: float,
    sides: np.ndarray | None,
    samples_windows: bool,
    device: torch.device,
) -> Trial:
    """Inject errors of this `kind` into a copy of the network, and score the copy."""
    rng = np.random.default_rng(seed)
    node_count = adjacency.shape[0]
    edge_count = adjacency.nnz // 2
    if kind == "false":
        injected = sample_inserted_edges(
            adjacency, injected_fraction, rng, two_hop_fraction=two_hop_fraction, sides=sides
        )
    else:
        injected = sample_deleted_edges(adjacency, injected_fraction, rng, keep_connected="auto")
    if len(injected) in (0, edge_count):
        return Trial(np.zeros(0), np.zeros(0, bool), 0)

    corrupted = ContextGraph.from_adjacency(flip_pairs(adjacency, injected))
    if kind == "false":
        noise_rates = NoiseRates.from_error_rates(
            corrupted.adjacency, false_rate=CONFIG.conditioning_rate, two_hop_fraction=two_hop_fraction
        )
    else:
        noise_rates = NoiseRates.from_error_rates(corrupted.adjacency, missing_rate=CONFIG.conditioning_rate)
    cores = corrupted.sample_cores(CONFIG.window_count, rng) if samples_windows else None
    endpoint_masks = None if sides is None else np.column_stack([sides == 1, sides == 2])
    scores = score_network(predict, corrupted, noise_rates, device, endpoint_masks=endpoint_masks, cores=cores)
    if kind == "missing" and sides is not None:
        scores = scores[sides[scores.pairs[:, 0]] != sides[scores.pairs[:, 1]]]
    injected_mask = isin_keys(encode_pairs(scores.pairs, node_count), encode_pairs(injected, node_count))
    return Trial(scores.logits, injected_mask, len(injected))


def bound_error_count(trials: list[Trial], min_tail: float) -> float:
    """Return the tail ratio at the best threshold, times the number of errors injected in one trial."""
    logits = np.concatenate([trial.logits for trial in trials])
    order = np.argsort(-logits, kind="stable")
    injected_mask = np.concatenate([trial.injected_mask for trial in trials])[order]
    if not injected_mask.any():
        return inf
    weights = np.concatenate([trial.get_weights() for trial in trials])[order]
    injected_tail = np.cumsum(np.where(injected_mask, weights, 0))
    # The other pairs are the same in every trial, so they count once. The added half keeps the estimate positive.
    other_tail = np.cumsum(np.where(injected_mask, 0, weights)) / len(trials) + 0.5
    is_threshold = np.append(np.diff(logits[order]) < 0, True)
    is_threshold &= injected_tail >= max(min_tail * injected_tail[-1], min(CONFIG.min_tail_count, injected_tail[-1]))
    injected_tail = injected_tail[is_threshold]
    other_tail = other_tail[is_threshold]
    ratio = other_tail / injected_tail
    upper_bound = ratio * np.exp(CONFIG.confidence_z * np.sqrt(1 / other_tail + 1 / injected_tail))
    return float(ratio[upper_bound.argmin()] * sum(trial.injected_count for trial in trials))
