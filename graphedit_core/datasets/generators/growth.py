"""Growth models, which add one node or one motif at a time."""

from collections import defaultdict

import networkx as nx
import numpy as np
from numpy.random import Generator

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform


def generate_citation_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Each new node selects an anchor, mostly in its own topic, and links to it or to its neighbors."""
    scalar_rng = create_scalar_rng(rng)
    mean_extra_degree = sample_log_uniform(rng, 0.3, 9)
    copy_probability = rng.uniform(0, 0.95)
    redirect_probability = rng.random()
    recency_probability = rng.choice([0, 0.3, 0.7])
    anchor_link_probability = rng.choice([1, 1, 0.6, 0.1])
    walk_probability = rng.uniform(0, 0.6)
    off_topic_probability = sample_log_uniform(rng, 0.02, 0.4)
    topics = rng.integers(int(sample_log_uniform(rng, 1, max(2, node_count / 25))), size=node_count).tolist()
    if rng.random() < 0.6:
        out_degrees = rng.geometric(1 / (1 + mean_extra_degree), node_count)
    else:
        out_degrees = 1 + rng.poisson(mean_extra_degree, node_count)
    neighbors = [[1], [0]]
    topic_members: dict[int, list[int]] = defaultdict(list)

    def sample_anchor(node: int) -> int:
        candidates = topic_members[topics[node]]
        if not candidates or scalar_rng.random() < off_topic_probability:
            return scalar_rng.randrange(node)
        if scalar_rng.random() < recency_probability:
            candidates = candidates[-12:]
        anchor = scalar_rng.choice(candidates)
        return scalar_rng.choice(neighbors[anchor]) if scalar_rng.random() < redirect_probability else anchor

    for node in range(2, node_count):
        anchor = sample_anchor(node)
        targets = {anchor} if scalar_rng.random() < anchor_link_probability else set()
        for _ in range(out_degrees[node] - len(targets)):
            if scalar_rng.random() < copy_probability:
                target = scalar_rng.choice(neighbors[anchor])
                if scalar_rng.random() < walk_probability:
                    anchor = target
            else:
                target = anchor = sample_anchor(node)
            targets.add(target)
        _append_node(neighbors, targets)
        topic_members[topics[node]].append(node)
    return _list_edges(neighbors)


def generate_reference_copying_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Each new node cites nodes near it in a topic space, by fitness and age, and copies from their references.

    It models papers, patents and software dependencies.
    """
    scalar_rng = create_scalar_rng(rng)
    topic_count = int(sample_log_uniform(rng, 2, max(3, node_count / 8)))
    topics = rng.choice(topic_count, node_count, p=rng.dirichlet(np.full(topic_count, 2.0))).tolist()
    related_topics = (np.arange(topic_count)[:, None] + rng.integers(-4, 5, (topic_count, 3))) % topic_count
    fitness = np.ceil(rng.lognormal(0, rng.uniform(0.3, 1.3), node_count)).astype(int).tolist()
    dispersion = sample_log_uniform(rng, 1, 8)
    mean_degree = sample_log_uniform(rng, 1.5, 12)
    out_degrees = rng.negative_binomial(dispersion, dispersion / (dispersion + mean_degree), node_count).tolist()
    copy_probability = rng.uniform(0.1, 0.75)
    related_probability = rng.uniform(0.05, 0.4)
    reinforcement_probability = rng.uniform(0.1, 1)
    memory_length = int(sample_log_uniform(rng, 15, 1000))
    urns: list[list[int]] = [[] for _ in range(topic_count)]
    references: list[list[int]] = []
    for node, topic in enumerate(topics):
        targets: list[int] = []
        copy_source: list[int] = []
        for _ in range(out_degrees[node]):
            urn = urns[topic]
            if scalar_rng.random() < related_probability:
                urn = urns[scalar_rng.choice(related_topics[topic])]
            if copy_source and scalar_rng.random() < copy_probability:
                targets.append(scalar_rng.choice(copy_source))
            elif urn:
                anchor = urn[scalar_rng.randrange(max(0, len(urn) - memory_length), len(urn))]
                copy_source = copy_source + references[anchor]
                if scalar_rng.random() < 0.8:
                    targets.append(anchor)
        references.append(sorted(set(targets)))
        urns[topic].extend(target for target in references[node] if scalar_rng.random() < reinforcement_probability)
        urns[topic].extend([node] * fitness[node])
    return _list_edges(references)


def generate_duplication_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Duplication and divergence: each new node copies part of a parent's edges, as genes and web pages do."""
    scalar_rng = create_scalar_rng(rng)
    retention_probability = rng.uniform(0.25, 0.65)
    parent_link_probability = rng.uniform(0, 0.7)
    random_link_probability = rng.uniform(0, 0.5)
    neighbors = [[1, 2], [0, 2], [0, 1]]
    while len(neighbors) < node_count:
        parent = scalar_rng.randrange(len(neighbors))
        targets = {target for target in neighbors[parent][:60] if scalar_rng.random() < retention_probability}
        if scalar_rng.random() < parent_link_probability:
            targets.add(parent)
        if scalar_rng.random() < random_link_probability:
            targets.add(scalar_rng.randrange(len(neighbors)))
        if targets:
            _append_node(neighbors, targets)
    return _list_edges(neighbors)


def generate_motif_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Copies of a few small random motifs, each attached to a tree or a scale-free core."""
    scalar_rng = create_scalar_rng(rng)
    core_size = max(8, int(node_count * rng.uniform(0.15, 0.6)))
    parts = [np.array(nx.barabasi_albert_graph(core_size, int(rng.integers(1, 7)), scalar_rng).edges)]
    motifs = []
    for motif_size in rng.integers(4, 10, rng.choice([1, 1, 2, 3])):
        cycle = np.column_stack([np.arange(motif_size), np.roll(np.arange(motif_size), 1)])
        chords = rng.integers(motif_size, size=(rng.integers(1, motif_size + 1), 2))
        motifs.append(np.vstack([cycle[rng.integers(2) :], chords]))
    offset = core_size
    while offset < node_count:
        motif = scalar_rng.choice(motifs)
        parts.append(motif + offset)
        parts.append(np.array([[offset, scalar_rng.randrange(core_size)]]))
        offset += motif.max() + 1
    return np.concatenate(parts)


def _append_node(neighbors: list[list[int]], targets: set[int]) -> None:
    for target in targets:
        neighbors[target].append(len(neighbors))
    neighbors.append(sorted(targets))


def _list_edges(neighbors: list[list[int]]) -> np.ndarray:
    edges = [(node, target) for node, targets in enumerate(neighbors) for target in targets]
    return np.array(edges, int).reshape(-1, 2)
