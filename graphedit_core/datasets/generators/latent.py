"""Latent-variable models: the edge probability of a pair is a function of its endpoints' hidden variables."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.special import softmax

from graphedit_core.datasets.distributions import sample_log_uniform

MAX_DENSE_NODE_COUNT = 2200  # these models hold node_count x node_count matrices
_FORBIDDEN_PAIR_PENALTY = 100
_MAX_SCORE_RANGE = 70  # below _FORBIDDEN_PAIR_PENALTY, so that forbidden pairs are never selected


def generate_latent_space_graph(
    rng: Generator, node_count: int, *, bipartite: bool | None = None, mean_degree: float | None = None
) -> np.ndarray:
    """Popularity with any mix of communities, geometry and roles: social, web and transport networks."""
    node_count = min(node_count, MAX_DENSE_NODE_COUNT)
    popularity = _sample_popularity(rng, node_count)
    logits = _sample_affinity(rng, node_count) + popularity[:, None] + popularity
    if bipartite is None:
        bipartite = rng.random() < 0.1
    if bipartite:
        side = rng.random(node_count) < rng.uniform(0.08, 0.5)
        logits[side[:, None] == side] -= rng.choice([3, _FORBIDDEN_PAIR_PENALTY], p=[1 / 3, 2 / 3])
    if mean_degree is None:
        mean_degree = sample_log_uniform(rng, 2.5, 50)
    sources, targets = np.triu_indices(node_count, 1)
    scores = logits[sources, targets] + rng.logistic(size=len(sources)) * rng.choice([1, 1, 0.6])
    edge_count = int(node_count * min(mean_degree, node_count / 2.2) / 2)
    selected = np.argpartition(-scores, edge_count)[:edge_count]
    selected = selected[scores[selected] > scores.max() - _MAX_SCORE_RANGE]
    return np.column_stack([sources[selected], targets[selected]])


def generate_bipartite_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Two-mode networks: people and events, users and items, plants and pollinators."""
    return generate_latent_space_graph(rng, node_count, bipartite=True, mean_degree=sample_log_uniform(rng, 2.5, 25))


def generate_directed_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Each source selects targets by popularity and affinity: hyperlinks, followers, votes and trust."""
    node_count = min(node_count, MAX_DENSE_NODE_COUNT)
    logits = _sample_affinity(rng, node_count)
    if rng.random() < 0.4:
        logits += _sample_asymmetric_affinity(rng, node_count)
    return _sample_arcs(rng, logits, sample_log_uniform(rng, 1.5, 25))


def generate_typed_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Nodes of one type have similar neighbors: neurons of a cell type, species of a genus, paralogous proteins."""
    node_count = min(node_count, MAX_DENSE_NODE_COUNT)
    type_count = max(6, int(node_count / sample_log_uniform(rng, 1.5, 8)))
    type_weights = rng.dirichlet(np.full(type_count, sample_log_uniform(rng, 0.7, 20)))
    extra_types = rng.choice(type_count, node_count - type_count, p=type_weights)
    node_types = np.append(np.arange(type_count), extra_types)
    type_logits = _sample_affinity(rng, type_count) + _sample_asymmetric_affinity(rng, type_count)
    type_logits += rng.standard_normal(type_logits.shape, np.float32) * rng.uniform(0.3, 2.2)
    type_logits += _sample_popularity(rng, type_count) * rng.uniform(0.2, 1)
    logits = type_logits[node_types][:, node_types]
    if rng.random() < 0.5:
        logits += _sample_distance_affinity(rng, node_count) * rng.uniform(0.1, 0.6)
    return _sample_arcs(rng, logits, sample_log_uniform(rng, 2, 20), heterogeneity=rng.uniform(0.1, 0.7))


def generate_egonet_union(rng: Generator, node_count: int) -> np.ndarray:
    """The union of a few overlapping egonets, as a crawler collects them."""
    parts = []
    offset = 0
    mean_degree = sample_log_uniform(rng, 6, 60)
    egonet_shares = rng.dirichlet(np.full(rng.integers(1, 4 + node_count // 300), 2.0))
    for member_count in rng.multinomial(node_count, egonet_shares).clip(6, MAX_DENSE_NODE_COUNT):
        ego_edges = np.column_stack([np.zeros(member_count, int), np.arange(member_count)])
        alter_degree = mean_degree * rng.uniform(0.4, 1.3)
        alter_edges = generate_latent_space_graph(rng, member_count, bipartite=False, mean_degree=alter_degree)
        parts.append(np.vstack([alter_edges, ego_edges]) + offset)
        offset += member_count - rng.integers(1, 4)
    return np.concatenate(parts)


def _sample_arcs(rng: Generator, logits: np.ndarray, mean_degree: float, heterogeneity: float = 1.0) -> np.ndarray:
    """Sample each row's targets from the softmax of `logits`. `heterogeneity` scales the spread of the degrees."""
    node_count = len(logits)
    popularity = _sample_popularity(rng, node_count) * heterogeneity
    log_activity = rng.normal(size=node_count) * rng.uniform(0.3, 1.3) * heterogeneity
    out_degrees = np.exp(log_activity + popularity * rng.uniform(0, 0.7))
    out_degrees[rng.random(node_count) < rng.uniform(-0.3, 0.4)] = 0
    out_degrees *= min(mean_degree, node_count / 5) / max(out_degrees.mean(), 1e-9)
    logits = logits + popularity
    np.fill_diagonal(logits, -np.inf)
    rates = softmax(logits, axis=1) * out_degrees[:, None].astype(np.float32)
    return np.argwhere(rng.standard_exponential(rates.shape, np.float32) < rates)


def _sample_popularity(rng: Generator, node_count: int) -> np.ndarray:
    popularity = rng.normal(size=node_count) if rng.random() < 0.6 else rng.exponential(size=node_count)
    return (popularity * rng.uniform(0.1, 1.7)).astype(np.float32)


def _sample_affinity(rng: Generator, node_count: int) -> np.ndarray:
    """Return a symmetric matrix of logits: a random sum of community, distance and low-rank terms."""
    logits = np.zeros((node_count, node_count), np.float32)
    for _ in range(rng.integers(4)):
        logits += _sample_community_affinity(rng, node_count)
    if rng.random() < 0.6:
        logits += _sample_distance_affinity(rng, node_count)
    if rng.random() < 0.35:
        factors = rng.standard_normal((node_count, rng.integers(1, 9)), np.float32)
        signs = rng.choice([1, 1, -1], factors.shape[1]).astype(np.float32)
        logits += (factors * signs * rng.uniform(0.2, 1)) @ factors.T
    return logits


def _sample_asymmetric_affinity(rng: Generator, node_count: int) -> np.ndarray:
    rank = int(rng.integers(1, 9))
    source_factors = rng.standard_normal((node_count, rank), np.float32)
    target_factors = rng.standard_normal((node_count, rank), np.float32)
    target_factors += source_factors * rng.uniform(0, 1)
    return (source_factors * (rng.uniform(0.3, 1.5) / rank**0.5)) @ target_factors.T


def _sample_community_affinity(rng: Generator, node_count: int) -> np.ndarray:
    community_count = int(sample_log_uniform(rng, 2, max(3, node_count / 5)))
    community_shares = rng.dirichlet(np.full(community_count, rng.uniform(0.4, 3)))
    communities = rng.choice(community_count, node_count, p=community_shares)
    variant = rng.choice(["blocks", "overlapping", "assortative"], p=[0.2, 0.25, 0.55])
    if variant == "blocks":
        block_logits = rng.normal(size=(community_count, community_count)) * rng.uniform(0.5, 2)
        return (block_logits + block_logits.T).astype(np.float32)[communities][:, communities]
    if variant == "overlapping":
        is_member = rng.random((node_count, community_count)) < rng.uniform(0.2, 1.5) / community_count
        is_member[np.arange(node_count), communities] = True
        membership = np.where(is_member, rng.uniform(0.4, 1.2, is_member.shape), 0).astype(np.float32)
        return np.tanh(membership @ membership.T) * rng.uniform(3, 9)
    community_sizes = np.bincount(communities, minlength=community_count).clip(1)
    cohesion = rng.uniform(1, 5) + rng.uniform(0, 1.2) * rng.normal(size=community_count)
    cohesion -= rng.uniform(0, 1) * np.log(community_sizes * community_count / node_count)
    return np.where(communities[:, None] == communities, cohesion[communities].astype(np.float32), 0)


def _sample_distance_affinity(rng: Generator, node_count: int) -> np.ndarray:
    dimension = int(rng.integers(1, 7))
    positions = rng.random((node_count, dimension))
    if rng.random() < 0.4:
        centers = positions[rng.integers(max(2, node_count // 15), size=node_count)]
        positions = centers + rng.normal(size=positions.shape) * rng.uniform(0.02, 0.15)
    distances = cdist(positions, positions).astype(np.float32) + sample_log_uniform(rng, 1e-3, 0.1)
    return np.log(distances) * (-dimension * rng.uniform(0.6, 3))
