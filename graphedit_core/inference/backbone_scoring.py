"""The inputs of a backbone, and the conversion of its output to flip logits under a repair's noise."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from graphedit_core.diffusion.backbones.base import Backbone
from graphedit_core.diffusion.backbones.config import MAX_BACKBONE_NODES, SGDMConfig
from graphedit_core.diffusion.data import Batch, PairData
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import DenoiserOutput, PredictFn, to_flip_logits
from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_all_pairs
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.subgraphs.global_context import GlobalContext
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.positional_encodings import compute_positional_context
from graphedit_core.subgraphs.windows import ContextGraph, Window

_MAX_COMPLEMENT_PROBABILITY = 0.95  # clamps p in the denominator of p / (1 - p)
_IMPOSSIBLE_LOGIT = -60
_POSITIONAL_CONTEXT: CacheKey[GlobalContext] = CacheKey("positional context", max_entries=3)
_get_cached_all_pairs = cache(get_all_pairs)


def check_backbone_node_count(node_count: int, subject: str) -> None:
    """Raise InputError if a dense model cannot hold `node_count` nodes. `subject` starts the message."""
    if node_count > MAX_BACKBONE_NODES:
        raise InputError(
            f"{subject} edits at most {MAX_BACKBONE_NODES} nodes at once, not {node_count:,}. Pick a smaller region."
        )


def get_backbone_context_graph(network: Network, config: SGDMConfig) -> ContextGraph:
    """Return the network with the global context that `config.context` names."""
    context_graph = get_context_graph(network)
    context = network.get_cached(
        _POSITIONAL_CONTEXT, partial(compute_positional_context, context_graph, config.context), config.context
    )
    return ContextGraph(context_graph.adjacency, context)


def extract_isolated_window(context_graph: ContextGraph, node_indices: np.ndarray) -> Window:
    """Return the induced subgraph with zero external degrees, as in a backbone's training data."""
    return replace(context_graph.extract_window(node_indices), external_degree=np.zeros(len(node_indices)))


def build_all_pairs_data(window: Window) -> PairData:
    """Return the window with every pair listed and editable, zero external degrees and no noise."""
    node_count = len(window.nodes)
    pairs = _get_cached_all_pairs(node_count)
    edge_mask = window.adjacency.toarray()[pairs[:, 0], pairs[:, 1]] > 0
    editable_mask = np.ones(len(pairs), bool)
    return PairData(pairs, edge_mask, editable_mask, np.zeros(node_count), window.context, NoiseRates(0, 0, 0))


def make_low_noise_predictor(backbone: Backbone, noise_rates: NoiseRates) -> PredictFn:
    """Return p(x_0 | x_t) under a repair's `noise_rates`, scaled by the timestep t.

    The backbone was trained on the observed network, including its errors. If it gives odds k against the state of a
    pair, and the noise produces r flipped pairs in that state for each unflipped one, then P(flip) = k r t.
    """
    return partial(_predict_at_low_noise, backbone, noise_rates)


def _predict_at_low_noise(backbone: Backbone, noise_rates: NoiseRates, batch: Batch) -> DenoiserOutput:
    batch_index = batch.select_editable(batch.pair_batch_index)
    log_flip_ratio = _compute_flip_ratio(noise_rates, batch).log()
    log_probabilities = to_flip_logits(batch, backbone.odds(batch)) + log_flip_ratio[batch_index]
    flip_logits = _to_clamped_logits(log_probabilities) + batch.timestep.log()[batch_index]
    flippable_mask = batch.select_editable(batch.edge_mask) == bool(noise_rates.insertion_rate)
    return DenoiserOutput(to_flip_logits(batch, flip_logits.masked_fill(~flippable_mask, _IMPOSSIBLE_LOGIT)))


def _compute_flip_ratio(noise_rates: NoiseRates, batch: Batch) -> Tensor:
    """Return r, the flipped pairs for each unflipped pair of the same clean state, shape (batch_size,)."""
    edge_count = batch.sum_per_graph(batch.edge_mask.float())
    if not noise_rates.insertion_rate:
        return torch.full_like(edge_count, noise_rates.deletion_rate / (1 - noise_rates.deletion_rate))
    node_count = batch.node_mask.sum(1)
    false_rate = noise_rates.insertion_rate * (1 - noise_rates.density) / noise_rates.density
    false_count = edge_count * false_rate / (1 + false_rate)
    return false_count / (node_count * (node_count - 1) / 2 - edge_count).clamp(min=1)


def _to_clamped_logits(log_probabilities: Tensor) -> Tensor:
    """Return logits that stay finite and monotonic where an estimated probability is near or above 1."""
    return log_probabilities - (-log_probabilities.exp().clamp(max=_MAX_COMPLEMENT_PROBABILITY)).log1p()
