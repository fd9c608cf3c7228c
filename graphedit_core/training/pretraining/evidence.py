"""Editing and forecasting examples on generated tables with direction, weights, times and node columns."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.stats import rankdata

from graphedit_core.datasets import attributes
from graphedit_core.datasets.distributions import sample_key, sample_log_uniform
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS, Corruption
from graphedit_core.evidence.channels import prepare_edge_channels
from graphedit_core.evidence.corruption import hide_links, plant_links
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.evidence.history import ForecastPeriod, cut_history, plan_growth_cuts
from graphedit_core.evidence.tables import EdgeTable, NodeColumns
from graphedit_core.network.adjacency import flip_pairs, has_edges
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.examples import TrainingExample, build_editing_example
from graphedit_core.training.pretraining.config import EvidenceConfig
from graphedit_core.training.pretraining.dataset import GeneratedGraph

_COLUMN_SAMPLERS = {
    "categories": attributes.sample_category,
    "numbers": attributes.sample_quantiles,
    "coordinates": attributes.sample_coordinates,
    "vectors": attributes.sample_term_vectors,
}


def sample_table(graph: GeneratedGraph, config: EvidenceConfig, rng: Generator) -> EdgeTable:
    """Return `graph` with at least one kind of evidence. Each kind is sometimes shuffled, which makes it useless."""
    kinds: set[str] = set()
    while not kinds:
        kinds = {kind for kind, probability in config.kind_probabilities.items() if rng.random() < probability}

    def sample_order(count: int) -> np.ndarray:
        return rng.permutation(count) if rng.random() < config.useless_probability else np.arange(count)

    adjacency = graph.adjacency
    node_count = adjacency.shape[0]
    strengths = attributes.sample_tie_strengths(adjacency, graph.edges, rng)
    edge_index = np.arange(len(graph.edges))
    ends = graph.edges
    if "direction" in kinds:
        edge_index, is_reversed = attributes.sample_arcs(adjacency, ends, strengths, rng).T
        ends = np.where(is_reversed[:, None] != (rng.random() < 0.5), ends[edge_index, ::-1], ends[edge_index])
    if "repeated rows" in kinds:
        mean_counts = np.exp(rng.uniform(0.3, 1) * strengths[edge_index] + rng.uniform(-1.5, 1))
        rows = np.repeat(np.arange(len(ends)), 1 + rng.poisson(mean_counts))
        edge_index = edge_index[rows]
        ends = ends[rows]
    weights = times = None
    if "weights" in kinds:
        weights = attributes.sample_weights(adjacency, ends, strengths[edge_index], rng)[sample_order(len(ends))]
    if "time" in kinds:
        first_times = attributes.sample_first_times(adjacency, graph.edges, rng)[sample_order(len(graph.edges))]
        delays = rng.exponential(sample_log_uniform(rng, 0.001, 0.2), len(ends))
        delays[np.unique(edge_index, return_index=True)[1]] = 0
        resolution = len(ends) if rng.random() < 0.8 else sample_log_uniform(rng, 10, 100)
        times = rankdata(np.floor((first_times[edge_index] + delays) % 1.001 * resolution), "dense").astype(float)
    columns = {
        kind: {
            f"{kind} {index}": sample_column(adjacency, rng)[sample_order(node_count)]
            for index in range(rng.choice(config.column_counts) if kind in ("categories", "numbers") else 1)
        }
        for kind, sample_column in _COLUMN_SAMPLERS.items()
        if kind in kinds
    }
    return EdgeTable(
        node_count=node_count,
        directed="direction" in kinds,
        ends=ends,
        weights=weights,
        times=times,
        columns=NodeColumns(**columns),
    )


def create_evidence_example(graph: GeneratedGraph, config: EvidenceConfig, rng: Generator) -> TrainingExample:
    """Corrupt the rows of a sampled table, or cut its past. The targets are the pairs of the clean skeleton."""
    table = sample_table(graph, config, rng)
    clean = table.adjacency
    rate = sample_log_uniform(rng, *config.rate_range)
    is_forecast = table.times is not None and rng.random() < config.forecast_probability
    if is_forecast:
        observed, keys = cut_history(table, ForecastPeriod(plan_growth_cuts(table), False), int(rng.integers(3)))
        is_forecast = 2 * len(observed.links) > len(table.links)
    if is_forecast:
        new_edges = np.unique(np.sort(table.get_pairs(keys), axis=1), axis=0)
        clean = flip_pairs(observed.adjacency, new_edges[~has_edges(observed.adjacency, new_edges)])
        corruption = Corruption(0.1)
    else:
        errors = sample_key(rng, config.error_weights)
        noise = sample_key(rng, config.noise_weights)
        observed = table
        corruption = Corruption()
        if errors != "missing":
            observed = plant_links(observed, rate, rng, noise=noise, sides=None)[0]
            corruption = Corruption(0, rate, TWO_HOP_FRACTIONS[noise])
        if errors != "false":
            hidden_keys = hide_links(table, rate, rng)[1]
            observed = observed.remove_links(hidden_keys)
            corruption = replace(corruption, missing_rate=rate)

    window = ContextGraph.from_adjacency(observed.adjacency).extract_window()
    example = build_editing_example(clean, window, corruption, clean.nnz // 2 + 3 * table.node_count, rng)
    feature_functions = {name: prepare(observed) for name, prepare in select_feature_groups(table).items()}
    compute_channels = prepare_edge_channels(observed, feature_functions, is_forecast=is_forecast)
    loss_weights = example.loss_weights
    if is_forecast:  # only nodes that have an edge are forecast
        loss_weights = loss_weights * (observed.degree[example.graph.pairs] > 0).all(1)
    edges = example.graph.pairs[example.graph.edge_mask]
    return replace(example, loss_weights=loss_weights, edge_evidence=compute_channels(edges))
