"""The noise of an editing example."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from graphedit_core.datasets.attributes import sample_smooth_signals
from graphedit_core.datasets.distributions import sample_key, sample_log_uniform
from graphedit_core.diffusion.process.corruption import Corruption
from graphedit_core.network.adjacency import decode_pairs, encode_pairs, flip_pairs, get_degrees, has_edges
from graphedit_core.training.pretraining.config import CorruptionConfig


def corrupt_graph(clean: csr_array, config: CorruptionConfig, rng: Generator) -> tuple[csr_array, Corruption]:
    """Return a noisy copy of `clean`, and the corruption that the model is conditioned on."""
    is_clean = rng.random() < config.clean_probability
    rate_ranges = {config.clean_rate_range: 1.0} if is_clean else config.rate_ranges
    errors = sample_key(rng, config.error_weights)
    false_edge_kind = sample_key(rng, config.false_edge_weights)
    corruption = Corruption(keep_connected=rng.random() < config.connected_probability)
    if errors != "false":
        corruption = replace(corruption, missing_rate=sample_log_uniform(rng, *sample_key(rng, rate_ranges)))
    if errors != "missing":
        two_hop_fraction = {"nearby": 1.0, "mixed": rng.random()}.get(false_edge_kind, 0.0)
        false_rate = sample_log_uniform(rng, *sample_key(rng, rate_ranges))
        corruption = replace(corruption, false_rate=false_rate, two_hop_fraction=two_hop_fraction)
    if is_clean:
        return clean, corruption
    if corruption.false_rate and false_edge_kind == "biased":
        noisy = replace(corruption, false_rate=0).apply(clean, rng)
        return flip_pairs(noisy, sample_biased_false_edges(clean, corruption.false_rate, rng)), corruption
    return corruption.apply(clean, rng), corruption


def sample_biased_false_edges(clean: csr_array, rate: float, rng: Generator) -> np.ndarray:
    """Return up to `rate` times the edge count of new pairs, at hubs, between dissimilar nodes or from few sources."""
    node_count = clean.shape[0]
    edge_count = max(1, round(rate * clean.nnz / 2))
    draw_count = 4 * edge_count
    degree = get_degrees(clean).clip(1).astype(float)
    source_weights = degree ** rng.choice([0, 0, 1])
    if rng.random() < 0.3:
        source_weights *= rng.lognormal(0, 2, node_count)
    target_weights = degree ** rng.choice([0, 0.5, 1, 1])
    sources = rng.choice(node_count, draw_count, p=source_weights / source_weights.sum())
    candidates = rng.choice(node_count, (draw_count, rng.choice([1, 4])), p=target_weights / target_weights.sum())
    signals = sample_smooth_signals(clean, 4, rng)
    similarities = (signals[sources, None] * signals[candidates]).sum(-1)
    pairs = np.column_stack([sources, candidates[np.arange(draw_count), similarities.argmin(1)]])
    pairs = pairs[(pairs[:, 0] != pairs[:, 1]) & ~has_edges(clean, pairs)]
    keys = encode_pairs(pairs, node_count)
    first_occurrences = np.sort(np.unique(keys, return_index=True)[1])
    return decode_pairs(keys[first_occurrences[:edge_count]], node_count)
