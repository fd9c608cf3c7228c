"""Examples for the detector of targeted false edges: attacked graphs, and clean or randomly corrupted ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.sparse import csr_array

from graphedit_core.datasets.attributes import sample_smooth_signals
from graphedit_core.datasets.distributions import sample_log_uniform
from graphedit_core.datasets.generators.null_models import generate_null_model
from graphedit_core.evidence.channels import prepare_edge_channels
from graphedit_core.evidence.corruption import hide_links, plant_links
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.scoring import build_observed_data
from graphedit_core.inference.targeted_edges import CONDITIONING
from graphedit_core.network.adjacency import encode_pairs, get_degrees, get_edge_pairs, has_edges, isin_keys
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.examples import TrainingExample
from graphedit_core.training.pretraining.config import PretrainingConfig
from graphedit_core.training.pretraining.dataset import GeneratedGraph
from graphedit_core.training.pretraining.evidence import sample_table

_OVERSAMPLING = 4
_LOSS_SCALE = 10  # brings the mean loss per edge to the scale of the other tasks


def sample_targeted_pairs(adjacency: csr_array, count: int, rng: Generator) -> np.ndarray:
    """Return up to `count` new pairs from a few sources to another community, or among those sources.

    Both ends tend to have a low degree, since such nodes are the easiest to misclassify or to fake.
    """
    node_count = adjacency.shape[0]
    degree = get_degrees(adjacency).clip(1).astype(float)
    class_count = int(sample_log_uniform(rng, 2, 10))
    classes = sample_smooth_signals(adjacency, class_count, rng, step_range=(8, 40)).argmax(1)
    source_count = max(4, int(node_count * rng.uniform(0.04, 0.14)), int(1.5 * count**0.5))
    sources = np.argsort(rng.exponential(size=node_count) * degree ** rng.uniform(0, 2))[:source_count]
    source_weights = degree[sources] ** -rng.uniform(0, 0.7) * rng.lognormal(0, rng.uniform(0.1, 1), len(sources))
    drawn = rng.choice(len(sources), _OVERSAMPLING * count, p=source_weights / source_weights.sum())

    shifts = rng.integers(1, class_count, size=len(sources))
    if rng.random() < 0.5:
        shifts = np.where(
            rng.random(len(sources)) < 0.6, rng.integers(1, class_count, class_count)[classes[sources]], shifts
        )
    target_classes = ((classes[sources] + shifts) % class_count)[drawn]
    target_weights = degree ** -rng.uniform(0.3, 1.8) * rng.lognormal(0, rng.uniform(0, 0.8), node_count)
    targets = rng.choice(node_count, len(drawn), p=target_weights / target_weights.sum())
    is_in_class = rng.random(len(drawn)) < rng.uniform(0.4, 1)
    is_internal = rng.random(len(drawn)) < rng.choice([rng.uniform(0, 0.2), rng.uniform(0.2, 0.7)])
    internal_weights = np.bincount(sources, source_weights, node_count)
    for target_class in np.unique(classes):
        for mask, weights in ((is_in_class, target_weights), (is_internal, internal_weights)):
            rows = np.flatnonzero(mask & (target_classes == target_class))
            class_weights = weights * np.where(classes == target_class, 1, 0.05)
            targets[rows] = rng.choice(node_count, len(rows), p=class_weights / class_weights.sum())
    pairs = np.column_stack([sources[drawn], targets])
    is_new = (pairs[:, 0] != targets) & ~has_edges(adjacency, pairs)
    return pairs[is_new & ~pd.Index(encode_pairs(pairs, node_count)).duplicated()][:count]


def create_targeted_example(
    graph: GeneratedGraph, config: PretrainingConfig, has_evidence: bool, rng: Generator
) -> TrainingExample:
    """Return all edges of a graph that may be attacked. The target is whether each one is targeted."""
    node_count = graph.adjacency.shape[0]
    if rng.random() < config.targeted.null_model_probability:
        graph = GeneratedGraph.from_rows(generate_null_model(rng, node_count), node_count)
    table = EdgeTable(node_count=node_count, directed=False, ends=graph.edges)
    if has_evidence:
        table = sample_table(graph, config.evidence, rng)
    observed = table
    if rng.random() < config.targeted.random_error_probability:
        observed = plant_links(observed, sample_log_uniform(rng, 0.01, 0.25), rng, noise="random", sides=None)[0]
    if rng.random() < config.targeted.random_error_probability:
        observed = observed.remove_links(hide_links(table, sample_log_uniform(rng, 0.02, 0.3), rng)[1])
    pairs = np.zeros((0, 2), int)
    if rng.random() < config.targeted.attack_probability:
        count = max(1, round(sample_log_uniform(rng, *config.targeted.rate_range) * len(graph.edges)))
        pairs = sample_targeted_pairs(observed.adjacency, count, rng)
        is_attacked = np.bincount(pairs.ravel(), minlength=node_count) > observed.degree
        is_deleted = is_attacked[observed.links].any(1) & (rng.random(len(observed.links)) < rng.uniform(-0.6, 1))
        observed = observed.add_links(pairs, rng.integers(len(observed.ends), size=len(pairs))).remove_links(
            observed.link_keys[is_deleted]
        )

    edges = get_edge_pairs(observed.adjacency)
    window = ContextGraph.from_adjacency(observed.adjacency).extract_window()
    example = TrainingExample(
        build_observed_data(window, CONDITIONING.get_noise_rates(observed.adjacency), edges),
        isin_keys(encode_pairs(edges, node_count), encode_pairs(pairs, node_count)),
        np.full(len(edges), _LOSS_SCALE / len(edges)),
        detects_targeted_edges=True,
    )
    if not has_evidence:
        return example
    feature_functions = {name: prepare(observed) for name, prepare in select_feature_groups(table).items()}
    return replace(example, edge_evidence=prepare_edge_channels(observed, feature_functions, is_forecast=False)(edges))
