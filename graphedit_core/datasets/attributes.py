"""Random direction, weights, times and node columns for a generated graph, related to its structure or useless."""

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from scipy.stats import rankdata

from graphedit_core.datasets.distributions import sample_log_uniform
from graphedit_core.network.adjacency import get_degrees


def sample_smooth_signals(
    adjacency: csr_array,
    signal_count: int,
    rng: Generator,
    coupling: float = 0.7,
    step_range: tuple[int, int] = (1, 40),
) -> np.ndarray:
    """Return (node_count, signal_count) standardized noise, diffused over the graph.

    A positive `coupling` makes neighbors similar, and a negative one dissimilar.
    """
    degree = get_degrees(adjacency).clip(1)[:, None]
    signals = rng.normal(size=(len(degree), signal_count))
    for _ in range(int(sample_log_uniform(rng, *step_range))):
        signals = 0.3 * signals + coupling * (adjacency @ signals) / degree
        signals = (signals - signals.mean(0)) / (signals.std(0) + 1e-9)
    return signals


def sample_tie_strengths(adjacency: csr_array, edges: np.ndarray, rng: Generator) -> np.ndarray:
    """Return a standardized latent strength of each edge: embeddedness, popularity, node effects and noise."""
    degree = get_degrees(adjacency)[edges]
    common_count = adjacency[edges[:, 0]].multiply(adjacency[edges[:, 1]]).sum(1)
    signals = sample_smooth_signals(adjacency, 4, rng)
    terms = [
        (np.log1p(common_count), rng.uniform(-0.3, 1)),
        (np.sqrt(common_count / degree.min(1)), rng.uniform(-0.3, 1)),
        (np.log(degree).sum(1), rng.uniform(-0.3, 0.7)),
        (rng.normal(size=adjacency.shape[0])[edges].sum(1), rng.uniform(-0.3, 1)),
        (-np.linalg.norm(signals[edges[:, 0]] - signals[edges[:, 1]], axis=1), rng.uniform(-0.5, 0.8)),
        (rng.normal(size=len(edges)), rng.uniform(0.6, 1.5)),
    ]
    return _compute_z_scores(np.sum([max(weight, 0) * _compute_z_scores(values) for values, weight in terms], 0))


def sample_arcs(adjacency: csr_array, edges: np.ndarray, strengths: np.ndarray, rng: Generator) -> np.ndarray:
    """Return (edge index, is reversed) for each arc. Strong ties are more often mutual.

    The generator's own direction is kept, or else arcs point up a hierarchy that can follow the degrees.
    """
    is_reversed = np.zeros(len(edges), bool)
    if rng.random() < 0.4:
        status = rng.normal(size=adjacency.shape[0]) + rng.uniform(-0.5, 2) * np.log1p(get_degrees(adjacency))
        is_reversed = np.diff(status[edges])[:, 0] < rng.logistic(size=len(edges)) * sample_log_uniform(rng, 0.1, 3)
    mutual = np.flatnonzero(rng.logistic(size=len(edges)) < rng.uniform(-5, 2) + rng.uniform(0.3, 2) * strengths)
    return np.column_stack([np.append(np.arange(len(edges)), mutual), np.append(is_reversed, ~is_reversed[mutual])])


def sample_weights(adjacency: csr_array, arcs: np.ndarray, strengths: np.ndarray, rng: Generator) -> np.ndarray:
    """Return amounts, counts or signed ratings, in units of the median magnitude."""
    log_weights = (strengths + rng.normal(size=len(arcs)) * rng.uniform(0, 0.7)) * rng.uniform(0.4, 2)
    weights = np.exp(log_weights) if rng.random() < 0.4 else np.ceil(np.exp(log_weights + rng.uniform(-1, 1)))
    if rng.random() < 0.2:
        faction, reputation = sample_smooth_signals(adjacency, 2, rng).T
        scores = rng.uniform(0, 2) * faction[arcs].prod(1) + rng.uniform(0, 3) * reputation[arcs[:, 1]]
        scores += rng.logistic(size=len(arcs))
        weights = weights.clip(max=10) * np.where(scores < np.quantile(scores, rng.uniform(0.05, 0.3)), -1, 1)
    return weights / np.median(abs(weights))


def sample_first_times(adjacency: csr_array, edges: np.ndarray, rng: Generator) -> np.ndarray:
    """Return when each edge forms, in (0, 1]: in the generator's order, after both ends arrive, or in node sessions."""
    node_count = adjacency.shape[0]
    noise = rng.normal(size=len(edges)) * sample_log_uniform(rng, 0.002, 0.2)
    variant = rng.choice(["order", "arrival", "sessions"], p=[0.3, 0.4, 0.3])
    if variant == "order":
        times = np.linspace(0, 1, len(edges)) + noise
    elif variant == "arrival":
        scores = rng.uniform(0, 2) * sample_smooth_signals(adjacency, 1, rng)[:, 0] + rng.normal(size=node_count)
        arrivals = rankdata(scores - rng.uniform(0, 1) * np.log1p(get_degrees(adjacency))) / node_count
        lifetimes = rng.lognormal(0, 1, node_count) * sample_log_uniform(rng, 0.02, 0.6)
        times = arrivals[edges].max(1) + rng.exponential(lifetimes[edges].min(1)) + noise / 10
    else:
        session_count = int(rng.integers(1, 8))
        sessions = sample_smooth_signals(adjacency, session_count, rng) * rng.uniform(0, 2)
        sessions = rankdata(sessions + rng.normal(size=sessions.shape), axis=0) / node_count
        initiators = edges[np.arange(len(edges)), (rng.random(len(edges)) < 0.25).astype(int)]
        times = sessions[initiators, rng.integers(session_count, size=len(edges))] + noise
    return rankdata(times) / len(times)


def sample_category(adjacency: csr_array, rng: Generator) -> np.ndarray:
    """Return a class code for each node, usually homophilous, with -1 for blanks."""
    class_count = int(sample_log_uniform(rng, 2, max(3, min(60, adjacency.shape[0] / 8))))
    scores = _sample_node_signals(adjacency, class_count, rng) + rng.normal(size=class_count) * 0.5
    return np.where(rng.random(len(scores)) < rng.uniform(-0.8, 0.4), -1, scores.argmax(1))


def sample_quantiles(adjacency: csr_array, rng: Generator) -> np.ndarray:
    """Return the quantiles of a number that neighbors share, or that follows the degree."""
    values = _sample_node_signals(adjacency, 1, rng)[:, 0]
    values += rng.choice([0, 0, 1, 3, -1]) * np.log1p(get_degrees(adjacency))
    return rankdata(values) / len(values)


def sample_coordinates(adjacency: csr_array, rng: Generator) -> np.ndarray:
    """Return points in which linked nodes are close: a diffused embedding, with jitter relative to the edge lengths."""
    points = sample_smooth_signals(adjacency, rng.choice([2, 2, 3]), rng)
    sources, targets = adjacency.nonzero()
    median_length = np.median(np.linalg.norm(points[sources] - points[targets], axis=1))
    return points + rng.normal(size=points.shape) * median_length * sample_log_uniform(rng, 0.1, 3)


def sample_term_vectors(adjacency: csr_array, rng: Generator) -> csr_array:
    """Return unit vectors of terms that a node draws from its topic, or shares with a neighbor."""
    node_count = adjacency.shape[0]
    term_count = int(sample_log_uniform(rng, 100, 2000))
    topics = sample_category(adjacency, rng)
    frequencies = 1 / np.arange(5, term_count + 5)
    terms = rng.choice(term_count, (node_count, rng.integers(4, 30)), p=frequencies / frequencies.sum())
    topic_offsets = rng.integers(term_count, size=topics.max() + 2)[topics, None]
    terms = (terms + topic_offsets * (rng.random(terms.shape) < rng.uniform(0.1, 0.7))) % term_count
    copy_probability = sample_log_uniform(rng, 0.01, 0.3)
    degree = get_degrees(adjacency)[:, None]
    for _ in range(2):
        arcs = adjacency.indptr[:-1, None] + (rng.random(terms.shape) * degree).astype(int)
        copied = terms[adjacency.indices[arcs.clip(max=adjacency.nnz - 1)], np.arange(terms.shape[1])]
        terms = np.where(rng.random(terms.shape) < copy_probability, copied, terms)
    rows = np.repeat(np.arange(node_count), terms.shape[1])
    inverse_frequencies = np.log(1 + node_count / np.bincount(terms.ravel()).clip(1))
    vectors = csr_array((inverse_frequencies[terms.ravel()], (rows, terms.ravel())), shape=(node_count, term_count))
    return csr_array(vectors / np.sqrt(vectors.multiply(vectors).sum(1))[:, None], dtype=np.float32)


def _sample_node_signals(adjacency: csr_array, signal_count: int, rng: Generator) -> np.ndarray:
    signals = sample_smooth_signals(adjacency, signal_count, rng, rng.choice([0.7, -0.7], p=[0.9, 0.1]))
    return signals + rng.normal(size=signals.shape) * sample_log_uniform(rng, 0.1, 2)


def _compute_z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)
