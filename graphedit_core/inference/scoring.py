"""One forward pass over an observed network: for each pair, the logit that its observed state is an error."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.data import PairData, collate
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import PredictFn, to_flip_logits
from graphedit_core.errors import InputError
from graphedit_core.inference.candidates import compute_candidate_quotas, generate_candidates
from graphedit_core.network.adjacency import (
    decode_pairs,
    encode_pairs,
    get_edge_pairs,
    get_non_edges,
    has_edges,
    isin_keys,
)
from graphedit_core.network.constraints import Constraints, get_removable_mask, leaves_reverse_arc
from graphedit_core.network.network import Network
from graphedit_core.network.two_mode import orient_pairs
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.devices import get_chunk_size
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.runtime.sorting import argsort_stable
from graphedit_core.subgraphs.windows import ContextGraph, Window

T = TypeVar("T")

_CPU_WINDOWS = 1  # batch size, in windows
_GPU_WINDOWS = 8


@dataclass(frozen=True, kw_only=True)
class ScoringConfig:
    """Size limits of the scoring pass.

    Attributes:
        max_exhaustive_nodes: In a network up to this size every non-edge is scored. Above it, only candidates are.
        region_window_nodes: Node budget of the window around a region.
        region_window_edges: Edge budget of that window.
    """

    max_exhaustive_nodes: int = 500
    region_window_nodes: int = 1500
    region_window_edges: int = 40_000


CONFIG = ScoringConfig()


@dataclass(frozen=True)
class PairScores:
    """Flip logits of node pairs: that a non-edge is a missing edge, or that an edge is false.

    Attributes:
        pairs: Node indices, shape (pair_count, 2).
        logits: Shape (pair_count,).
        removal_mask: Which flips remove an edge. By default, those of the pairs that the skeleton has.
        are_arcs: Whether each pair is one arc, from its first node to its second.
    """

    pairs: np.ndarray
    logits: np.ndarray
    removal_mask: np.ndarray | None = None
    are_arcs: bool = False

    def __getitem__(self, selection: np.ndarray | slice) -> "PairScores":
        if isinstance(selection, slice):
            pairs = self.pairs[selection]
        elif selection.dtype == bool:  # these two are several times as fast as indexing a matrix
            pairs = self.pairs.compress(selection, axis=0)
        else:
            pairs = self.pairs.take(selection, axis=0)
        removal_mask = None if self.removal_mask is None else self.removal_mask[selection]
        return PairScores(pairs, self.logits[selection], removal_mask, self.are_arcs)

    def get_removal_mask(self, adjacency: csr_array) -> np.ndarray:
        return has_edges(adjacency, self.pairs) if self.removal_mask is None else self.removal_mask

    def sort_descending(self) -> "PairScores":
        return self[argsort_stable(-self.logits)]


def to_window_pairs(window: Window, pairs: np.ndarray) -> np.ndarray:
    """Convert pairs of network indices to indices within `window`, which must contain their nodes."""
    return pd.Index(window.nodes).get_indexer(pairs.ravel()).reshape(-1, 2)


def build_observed_data(window: Window, noise_rates: NoiseRates, query_pairs: np.ndarray) -> PairData:
    """Return the window as denoiser input: the editable `query_pairs` in their order, then the other edges."""
    node_count = len(window.nodes)
    edges = get_edge_pairs(window.adjacency)
    edge_keys = encode_pairs(edges, node_count)
    query_keys = encode_pairs(query_pairs, node_count)
    pairs = np.vstack([query_pairs, edges[~isin_keys(edge_keys, query_keys)]])
    editable_mask = np.arange(len(pairs)) < len(query_pairs)
    edge_mask = np.ones(len(pairs), bool)
    edge_mask[editable_mask] = isin_keys(query_keys, edge_keys)
    return PairData(pairs, edge_mask, editable_mask, window.external_degree, window.context, noise_rates, window.labels)


def score_pairs(
    predict: PredictFn, window: Window, noise_rates: NoiseRates, query_pairs: np.ndarray, device: torch.device
) -> PairScores:
    """Score `query_pairs`, which are window indices. The result has network indices."""
    return _score_windows(predict, [(window, query_pairs)], noise_rates, device)


def extract_region_window(context_graph: ContextGraph, node_indices: np.ndarray) -> Window:
    """Return the window in which a region is scored. The region's nodes come first."""
    return context_graph.extract_window_around(node_indices, CONFIG.region_window_nodes, CONFIG.region_window_edges)


def select_region_pairs(window: Window, region_size: int, noise_rates: NoiseRates) -> np.ndarray:
    """Return the pairs among the first `region_size` nodes that `noise_rates` can flip: non-edges, then edges."""
    query_pairs = []
    if noise_rates.deletion_rate:
        query_pairs.append(get_non_edges(window.adjacency, region_size))
    if noise_rates.insertion_rate:
        query_pairs.append(get_edge_pairs(window.adjacency[:region_size, :region_size]))
    return np.vstack(query_pairs)


def score_region(
    predict: PredictFn,
    context_graph: ContextGraph,
    node_indices: np.ndarray,
    noise_rates: NoiseRates,
    device: torch.device,
) -> PairScores:
    """Score every pair of the region that `noise_rates` can flip, in one window around the region."""
    window = extract_region_window(context_graph, node_indices)
    query_pairs = select_region_pairs(window, len(node_indices), noise_rates)
    return score_pairs(predict, window, noise_rates, query_pairs, device)


def score_network(
    predict: PredictFn,
    context_graph: ContextGraph,
    noise_rates: NoiseRates,
    device: torch.device,
    *,
    endpoint_masks: np.ndarray | None = None,
    cores: list[np.ndarray] | None = None,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> PairScores:
    """Score a network window by window. Each window is a core of nodes with a halo around it.

    Args:
        predict: The denoiser.
        context_graph: The observed network.
        noise_rates: Edges are scored if the insertion rate is positive, and non-edges if the deletion rate is.
        device: Where the denoiser runs.
        endpoint_masks: Two node sets that each candidate non-edge must join, shape (node_count, 2).
        cores: The node sets whose pairs are scored. By default, a partition of the network.
        ray: Address of a Ray cluster.
        progress: Called after each batch of windows.
    """
    cores = cores or context_graph.partition_nodes(splits_separable=not noise_rates.insertion_rate)
    batch_size = get_chunk_size(device, cpu=_CPU_WINDOWS, gpu=_GPU_WINDOWS)
    batches = [cores[start : start + batch_size] for start in range(0, len(cores), batch_size)]
    score_batch = partial(_score_cores, predict, context_graph, noise_rates, endpoint_masks, device)
    return merge_scores(map_windows(score_batch, batches, device, ray, progress), len(context_graph.degree))


def map_windows(
    score: Callable[[T], PairScores],
    items: list[T],
    device: torch.device,
    ray: str | None,
    progress: ProgressCallback | None,
) -> list[PairScores]:
    """Score each core or batch of cores, on this machine's cores or on a Ray cluster."""
    report_progress(progress, 0, "Scoring the network")
    parts = []
    for part in parallel_map(score, items, ray, device):
        parts.append(part)
        report_progress(progress, len(parts) / len(items), f"Scored part {len(parts)} of {len(items)}")
    return parts


def merge_scores(parts: list[PairScores], node_count: int) -> PairScores:
    """Concatenate scores, and average the logits of a pair that occurs more than once."""
    all_keys = np.concatenate([encode_pairs(part.pairs, node_count) for part in parts])
    keys, inverse = np.unique(all_keys, return_inverse=True)
    logit_sums = np.bincount(inverse, np.concatenate([part.logits for part in parts]))
    return PairScores(decode_pairs(keys, node_count), logit_sums / np.bincount(inverse))


def filter_allowed_pairs(
    scores: PairScores, network: Network, constraints: Constraints, *, removes: bool
) -> PairScores:
    """Return the pairs that `constraints` allow, by decreasing logit. `removes` says that `scores` include edges."""
    scores = select_allowed_links(scores, network, constraints).sort_descending()
    if constraints.keep_connected and removes:
        allowed_mask = ~scores.get_removal_mask(network.adjacency)
        if scores.are_arcs:
            allowed_mask[~allowed_mask] = leaves_reverse_arc(network, scores.pairs[~allowed_mask])
        allowed_mask[~allowed_mask] = get_removable_mask(network.adjacency, scores.pairs[~allowed_mask])
        scores = scores[allowed_mask]
    if not len(scores.pairs):
        raise InputError(
            "The region, the constraints and any feedback leave no pair that could change. "
            "In a two-mode network, only pairs that join the two sides can."
        )
    return scores


def select_allowed_links(scores: PairScores, network: Network, constraints: Constraints) -> PairScores:
    """Apply `between`, `locked` and `two_mode`. If all arcs lead from one side to the other, none may lead back."""
    scores = scores[constraints.get_allowed_mask(network, scores.pairs)]
    if scores.are_arcs and constraints.two_mode:
        return scores[orient_pairs(network, scores.pairs)[:, 0] == scores.pairs[:, 0]]
    return scores


def _score_windows(
    predict: PredictFn, queries: list[tuple[Window, np.ndarray]], noise_rates: NoiseRates, device: torch.device
) -> PairScores:
    """Score the query pairs of several windows in one batch."""
    pairs = np.vstack([window.nodes[query_pairs] for window, query_pairs in queries])
    if not len(pairs):
        return PairScores(pairs, np.zeros(0, np.float32))
    batch = collate([build_observed_data(window, noise_rates, query_pairs) for window, query_pairs in queries], device)
    return PairScores(pairs, to_flip_logits(batch, predict(batch).edge_logits).cpu().numpy())


def _score_cores(
    predict: PredictFn,
    context_graph: ContextGraph,
    noise_rates: NoiseRates,
    endpoint_masks: np.ndarray | None,
    device: torch.device,
    cores: list[np.ndarray],
) -> PairScores:
    queries = []
    for core in cores:
        window = context_graph.extract_halo_window(core, covers_edges=bool(noise_rates.insertion_rate))
        pairs = select_core_pairs(context_graph, window, len(core), noise_rates, endpoint_masks, device)
        queries.append((window, pairs))
    return _score_windows(predict, queries, noise_rates, device)


def select_core_pairs(
    context_graph: ContextGraph,
    window: Window,
    core_count: int,
    noise_rates: NoiseRates,
    endpoint_masks: np.ndarray | None,
    device: torch.device,
) -> np.ndarray:
    """Return the edges that the window's core owns and its candidate non-edges, as far as `noise_rates` flip them."""
    query_pairs = []
    if noise_rates.insertion_rate:
        query_pairs.append(select_owned_edges(context_graph, window, core_count))
    if noise_rates.deletion_rate and len(context_graph.degree) <= CONFIG.max_exhaustive_nodes:
        query_pairs.append(get_non_edges(window.adjacency, core_count))
    elif noise_rates.deletion_rate:
        quotas = compute_candidate_quotas(window.adjacency, noise_rates.deletion_rate)
        window_masks = None if endpoint_masks is None else endpoint_masks[window.nodes]
        query_pairs.append(generate_candidates(window.adjacency, core_count, quotas, device, window_masks))
    return np.vstack(query_pairs)


def select_owned_edges(context_graph: ContextGraph, window: Window, core_count: int) -> np.ndarray:
    edges = get_edge_pairs(window.adjacency)
    owner_index = np.where(context_graph.get_owner_mask(*window.nodes[edges].T), *edges.T)
    return edges[owner_index < core_count]
