"""Adapts the denoiser to one network: corrupt its tables again, and train a head to find the injected errors."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy.optimize import brentq
from scipy.special import expit

from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.evidence.false_edge_kinds import compute_relative_degrees, estimate_importance_weights
from graphedit_core.evidence.features.registry import PrepareFn
from graphedit_core.evidence.head import HeadConfig, ResidualHead, TrainingSet, fit_blend, train_head
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.adaptation_objective import CONFIG, Objective
from graphedit_core.inference.adaptation_trials import TrialData, is_scored_whole, run_adaptation_trial
from graphedit_core.inference.rate_estimation import bound_error_count, get_min_tail, get_pass_cost
from graphedit_core.inference.targeted_edges import TargetedEdges, score_targeted_edges
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.parallel import parallel_map


@dataclass(frozen=True, kw_only=True)
class Adapter:
    """A trained head, and what its out-of-fold scores say about the network.

    Attributes:
        head: Maps a link's features to its flip logit, up to a bias.
        error_count: Upper bound on the network's own errors, by mixture proportion estimation.
        bin_logits: Centers of a histogram of the out-of-fold logits of the links that were not injected.
        bin_counts: Its counts, divided by the fraction of the injected errors that were candidates.
        targeted_edges: The false edges that `error_count` and the head do not cover, if the network shows an attack.
    """

    head: ResidualHead
    error_count: float
    bin_logits: np.ndarray
    bin_counts: np.ndarray
    targeted_edges: TargetedEdges | None

    def get_targeted_probabilities(self, links: np.ndarray) -> np.ndarray | None:
        return None if self.targeted_edges is None else self.targeted_edges.get_probabilities(links)

    def get_bias(self, error_count: float) -> float:
        """Return the bias at which the probabilities over the whole network imply `error_count` errors."""
        target = min(error_count, 0.5 * self.bin_counts.sum())
        return float(brentq(lambda bias: self.bin_counts @ expit(self.bin_logits + bias) - target, -200, 200))


def train_adapter(
    denoiser: Denoiser,
    table: EdgeTable,
    feature_groups: dict[str, PrepareFn],
    reads_channels: bool,
    objective: Objective,
    sides: np.ndarray | None,
    device: torch.device,
    progress: ProgressCallback | None,
) -> Adapter | None:
    """Return the adapter for `objective`, or None if no error could be injected. The result is deterministic.

    With `reads_channels`, the feature groups also pass through the denoiser's evidence encoder.
    """
    required_count = np.ceil(CONFIG.injected_count / (CONFIG.injected_fraction * len(table.links)))
    affordable_count = CONFIG.trial_budget // get_pass_cost(table.adjacency)
    # An even number keeps two cores busy.
    trial_count = int(np.clip(min(required_count + 1, affordable_count), *CONFIG.trial_count)) // 2 * 2
    run_trial = partial(run_adaptation_trial, denoiser, table, feature_groups, reads_channels, objective, sides, device)
    message = "Adapting to the network"
    report_progress(progress, 0, message)
    trials = []
    for index, trial in enumerate(parallel_map(run_trial, range(trial_count), None, device)):
        report_progress(progress, 0.7 * (index + 1) / trial_count, message)
        if trial is not None:
            trials.append(trial)
    if not trials:
        return None

    has_kinds = objective == Objective("false")

    def bound_own_errors(trials: list[TrialData], logits: np.ndarray) -> float:
        scored = [trial.to_trial(part) for trial, part in zip(trials, _split_by_trial(logits, trials), strict=True)]
        return bound_error_count(scored, get_min_tail(objective.kind))

    base_logits = np.concatenate([trial.base[:, 0] for trial in trials])
    max_own_count = CONFIG.max_own_rate * len(table.links) if objective.has_error_rate else 0
    own_count = min(bound_own_errors(trials, base_logits), max_own_count)
    if has_kinds:
        trials = _match_own_errors(trials, base_logits, table, sides, own_count)
    data = _build_training_set(trials, own_count)
    step_count = int(np.clip(data.labels.sum() // CONFIG.errors_per_step, *CONFIG.step_count))
    head_config = HeadConfig(step_count=step_count)
    head, members = train_head(data, head_config, scale_progress(progress, 0.7, 1))
    logits = fit_blend(head, members, data, head_config)
    if has_kinds:  # the head can tell kinds apart that the denoiser cannot, and a kind in excess lowers the bound
        trials = _match_own_errors(trials, logits, table, sides, own_count)
        data = _build_training_set(trials, min(bound_own_errors(trials, logits), max_own_count))
        logits = fit_blend(head, members, data, head_config)

    coverage = sum(trial.labels.sum() / trial.injected_count for trial in trials)
    counts, edges = np.histogram(logits[~data.labels], 500, weights=data.weights[~data.labels] / coverage)
    error_count = bound_own_errors(trials, logits)
    targeted_edges = None
    if has_kinds and sides is None and denoiser.targeted_detector is not None and is_scored_whole(table):
        detection = score_targeted_edges(denoiser, table, feature_groups, device)
        targeted_edges = detection if detection.shows_attack(error_count) else None
    return Adapter(
        head=head,
        error_count=error_count,
        bin_logits=(edges[1:] + edges[:-1]) / 2,
        bin_counts=counts,
        targeted_edges=targeted_edges,
    )


def _build_training_set(trials: list[TrialData], own_count: float) -> TrainingSet:
    """Join `trials`, each of which also has `own_count` errors that are not labeled."""
    arrays = ("features", "base", "labels", "weights", "keys")
    return TrainingSet(
        **{name: np.concatenate([getattr(trial, name) for trial in trials]) for name in arrays},
        labeled_fraction=trials[0].injected_count / (trials[0].injected_count + own_count),
    )


def _match_own_errors(
    trials: list[TrialData], logits: np.ndarray, table: EdgeTable, sides: np.ndarray | None, own_count: float
) -> list[TrialData]:
    """Reweight the injected false edges to the mixture of kinds that the network's own follow, judged by `logits`."""
    kinds = np.concatenate([trial.kinds for trial in trials])
    degrees = compute_relative_degrees(table, table.get_pairs(np.concatenate([trial.keys for trial in trials])), sides)
    scored_own_count = own_count * (kinds >= 0).sum() / sum(trial.injected_count for trial in trials)
    weights = estimate_importance_weights(kinds, logits, degrees, scored_own_count, len(trials))
    return [replace(trial, weights=part) for trial, part in zip(trials, _split_by_trial(weights, trials), strict=True)]


def _split_by_trial(values: np.ndarray, trials: list[TrialData]) -> list[np.ndarray]:
    return np.split(values, np.cumsum([len(trial.keys) for trial in trials])[:-1])
