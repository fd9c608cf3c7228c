"""The training data of an adapter: corrupted copies of a table, with the features of their candidate links."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.special import expit

from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.evidence.channels import prepare_edge_channels
from graphedit_core.evidence.corruption import hide_links, isolate_nodes, plant_links
from graphedit_core.evidence.features.registry import PrepareFn
from graphedit_core.evidence.history import cut_history
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.adaptation_objective import CONFIG, Objective
from graphedit_core.inference.link_features import denoise_window, select_candidate_pairs
from graphedit_core.inference.pair_windows import select_partner_pairs
from graphedit_core.inference.rate_estimation import Trial, get_pass_cost
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.subgraphs.windows import MAX_WINDOW_NODES, ContextGraph, Window


@dataclass(frozen=True)
class TrialData:
    features: np.ndarray
    base: np.ndarray
    kinds: np.ndarray  # the kind of each injected error, and -1 for the other links
    weights: np.ndarray
    keys: np.ndarray
    injected_count: int

    @property
    def labels(self) -> np.ndarray:
        return self.kinds >= 0

    def to_trial(self, logits: np.ndarray) -> Trial:
        return Trial(logits, self.labels, self.injected_count, self.weights)


def is_scored_whole(table: EdgeTable) -> bool:
    """Return whether a corrupted copy is cheap enough to score in one window."""
    return table.node_count <= MAX_WINDOW_NODES and get_pass_cost(table.adjacency) <= CONFIG.max_full_pass_cost


def run_adaptation_trial(
    denoiser: Denoiser,
    table: EdgeTable,
    feature_groups: dict[str, PrepareFn],
    reads_channels: bool,
    objective: Objective,
    sides: np.ndarray | None,
    device: torch.device,
    index: int,
) -> TrialData | None:
    """Corrupt a copy of `table`, and describe a sample of its candidates. Return None unless both classes occur."""
    rng = np.random.default_rng(index)
    corrupted, injected_keys, injected_kinds = _corrupt_table(table, objective, sides, index, rng)
    if not len(injected_keys) or not len(corrupted.ends):
        return None

    context_graph = ContextGraph.from_adjacency(corrupted.adjacency)
    noise_rates = objective.corruption.get_noise_rates(corrupted.adjacency)
    endpoint_masks = None if sides is None else np.column_stack([sides == 1, sides == 2])
    feature_functions = {name: prepare(corrupted) for name, prepare in feature_groups.items()}
    compute_channels = None
    if reads_channels:
        compute_channels = prepare_edge_channels(corrupted, feature_functions, is_forecast=objective.period is not None)
    parts = []
    for window, pairs in _select_trial_pairs(table, corrupted, context_graph, objective, endpoint_masks, device, rng):
        if endpoint_masks is not None:
            pairs = pairs[match_endpoints(*endpoint_masks[window.nodes[pairs.T]])]
        if not len(pairs):
            continue
        denoised = denoise_window(denoiser, corrupted, compute_channels, window, pairs, noise_rates, device)
        rows = objective.select_links(corrupted, denoised.get_links())
        keys = corrupted.get_keys(denoised.get_links(rows))
        kinds = np.append(injected_kinds, -1)[pd.Index(injected_keys).get_indexer(keys)]
        labels = kinds >= 0
        if labels.all() or not labels.any():
            continue
        base = denoised.build_base_inputs(corrupted, rows, adds_edges=objective.adds_edges)
        probabilities = _get_sampling_probabilities(base, labels) if objective.adds_edges else np.ones(len(rows))
        sampled = rng.random(len(rows)) < probabilities
        features = denoised.build_features(corrupted, feature_functions, rows[sampled], base[sampled])
        parts.append((features, base[sampled], kinds[sampled], 1 / probabilities[sampled], keys[sampled]))
    if not parts:
        return None
    features, base, kinds, weights, keys = map(np.concatenate, zip(*parts, strict=True))
    return TrialData(features, base, kinds, weights, keys, len(injected_keys))


def _corrupt_table(
    table: EdgeTable, objective: Objective, sides: np.ndarray | None, index: int, rng: np.random.Generator
) -> tuple[EdgeTable, np.ndarray, np.ndarray]:
    """Return copy `index` of `table`, and the keys and the kinds of its injected errors."""
    if not objective.adds_edges:
        return plant_links(table, CONFIG.injected_fraction, rng, noise=objective.noise, sides=sides)
    if objective.period is not None:
        corrupted, keys = cut_history(table, objective.period, index)
    elif objective.kind == "cold_start":
        corrupted, keys = isolate_nodes(table, CONFIG.injected_fraction, rng)
    else:
        corrupted, keys = hide_links(table, CONFIG.injected_fraction, rng)
    return corrupted, keys, np.zeros(len(keys), int)


def _select_trial_pairs(
    table: EdgeTable,
    corrupted: EdgeTable,
    context_graph: ContextGraph,
    objective: Objective,
    endpoint_masks: np.ndarray | None,
    device: torch.device,
    rng: np.random.Generator,
) -> Iterator[tuple[Window, np.ndarray]]:
    """Yield the windows of a corrupted copy, each with its candidate pairs."""
    if objective.kind == "cold_start":
        sources = rng.permutation(np.flatnonzero((corrupted.degree == 0) & (table.degree > 0)))
        if not is_scored_whole(table):
            sources = sources[: CONFIG.sampled_source_count]
        yield select_partner_pairs(corrupted, context_graph, sources, CONFIG.partner_count, endpoint_masks, device)
        return
    is_forecast = objective.period is not None
    if not is_scored_whole(table):
        cores = context_graph.sample_cores(CONFIG.window_count, rng)
    else:
        cores = [np.flatnonzero(corrupted.degree) if is_forecast else np.arange(table.node_count)]
    noise_rates = objective.corruption.get_noise_rates(corrupted.adjacency)
    for core in cores:
        yield select_candidate_pairs(
            corrupted, context_graph, core, noise_rates, endpoint_masks, device, is_forecast=is_forecast
        )


def _get_sampling_probabilities(base: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Keep every injected error, and mostly those other candidates that the denoiser rates highly."""
    proposal = expit(base[:, 0].astype(float)) ** 0.6
    is_unscored = base[:, 0] == 0
    if not is_unscored.all():
        proposal[is_unscored] = np.quantile(proposal[~is_unscored], 0.9)
    count = max(CONFIG.negatives_per_error * labels.sum(), CONFIG.min_negative_count)
    probabilities = count * (0.75 * proposal / proposal.sum() + 0.25 / len(proposal))
    return np.where(labels, 1, probabilities.clip(max=1))
