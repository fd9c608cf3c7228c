"""The tuned constants of pretraining."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from graphedit_core.datasets.generators import biological, geometry, growth, infrastructure, latent, social

GraphGenerator = Callable[[Generator, int], np.ndarray]
Range = tuple[float, float]

GENERATOR_WEIGHTS: Mapping[GraphGenerator, float] = {
    latent.generate_latent_space_graph: 14,
    latent.generate_directed_graph: 9,
    latent.generate_typed_graph: 7,
    latent.generate_bipartite_graph: 4,
    latent.generate_egonet_union: 5,
    growth.generate_citation_graph: 10,
    growth.generate_reference_copying_graph: 7,
    growth.generate_duplication_graph: 2,
    growth.generate_motif_graph: 3,
    social.generate_collaboration_graph: 7,
    social.generate_communication_graph: 4,
    biological.generate_food_web: 3,
    biological.generate_protein_complexes: 4,
    biological.generate_pull_down_graph: 2,
    biological.generate_metabolic_graph: 1,
    infrastructure.generate_utility_graph: 5,
    infrastructure.generate_transmission_grid: 4,
    infrastructure.generate_road_graph: 2,
    infrastructure.generate_airline_graph: 3,
    geometry.generate_lattice: 2,
    geometry.generate_mesh: 2,
}


@dataclass(frozen=True)
class DatasetConfig:
    """The distribution of the clean graphs.

    Attributes:
        generator_weights: The relative frequency of each generator.
        node_count_quantiles: Maps a quantile to a requested node count, with log-linear interpolation in between.
        min_node_count: Smaller graphs are rejected.
        min_mean_degree: Graphs whose non-isolated nodes have a lower mean degree are nearly forests, and are rejected.
        max_edge_count: Larger graphs are rejected.
        region_probability: Of joining several graphs from one generator, each with its own parameters.
        overlay_probability: Of adding a smaller graph from another generator on the same nodes.
        closure_probability: Of adding edges that close triangles.
        subsample_probability: Of keeping a random subset of the nodes, as an incomplete data collection does.
        core_probability: Of dropping the nodes of lowest degree, as a preprocessed data set does.
        random_edge_rates: Maps a number of uniformly random edges, per edge, to its relative frequency.
        component_weights: The relative frequency of keeping the largest component, all but isolated nodes, or all.
    """

    generator_weights: Mapping[GraphGenerator, float] = field(default_factory=lambda: GENERATOR_WEIGHTS)
    node_count_quantiles: Mapping[float, int] = field(default_factory=lambda: {0: 20, 0.1: 100, 0.92: 1500, 1: 4000})
    min_node_count: int = 15
    min_mean_degree: float = 2.1
    max_edge_count: int = 50_000
    region_probability: float = 0.12
    overlay_probability: float = 0.13
    closure_probability: float = 0.08
    subsample_probability: float = 0.1
    core_probability: float = 0.04
    random_edge_rates: Mapping[float, float] = field(default_factory=lambda: {0: 5, 0.005: 1, 0.02: 1})
    component_weights: Mapping[str, float] = field(default_factory=lambda: {"largest": 72, "linked": 22, "all": 6})


@dataclass(frozen=True)
class CorruptionConfig:
    """The distribution of the noise in editing examples. Rates are fractions of the clean edge count.

    Attributes:
        error_weights: The relative frequency of missing edges only, false edges only, and both.
        rate_ranges: Maps a log-uniform range of rates to its relative frequency.
        clean_probability: Of an uncorrupted input, whose stated rates are drawn from `clean_rate_range`.
        clean_rate_range: See `clean_probability`.
        false_edge_weights: The relative frequency of each kind of false edge: uniform pairs, pairs at distance two, a
            mix of those, and pairs biased to hubs or dissimilar nodes. The model is told "uniform" for biased pairs.
        connected_probability: That removing edges splits no component.
    """

    error_weights: Mapping[str, float] = field(default_factory=lambda: {"missing": 40, "false": 35, "both": 25})
    rate_ranges: Mapping[Range, float] = field(
        default_factory=lambda: {(0.05, 0.2): 62, (0.015, 0.5): 26, (0.002, 0.03): 12}
    )
    clean_probability: float = 0.02
    clean_rate_range: Range = (0.002, 0.02)
    false_edge_weights: Mapping[str, float] = field(
        default_factory=lambda: {"uniform": 41, "nearby": 41, "mixed": 9, "biased": 9}
    )
    connected_probability: float = 0.75


@dataclass(frozen=True)
class EvidenceConfig:
    """The distribution of the examples that have direction, weights, times or node columns.

    Attributes:
        kind_probabilities: That a table has each kind of evidence.
        useless_probability: That weights, times or a column are shuffled.
        column_counts: The numbers of category columns, and of number columns, to draw from.
        forecast_probability: That the example of a timed table is a forecast.
        error_weights: The relative frequency of missing links only, false links only, and both.
        noise_weights: The relative frequency of each kind of false link.
        rate_range: The log-uniform range of the error rate.
        size_quantile_range: The graphs to use, by node count. The encoder is local, and a step's cost is quadratic.
    """

    kind_probabilities: Mapping[str, float] = field(
        default_factory=lambda: {
            "direction": 0.45,
            "weights": 0.25,
            "repeated rows": 0.15,
            "time": 0.3,
            "categories": 0.22,
            "numbers": 0.12,
            "coordinates": 0.1,
            "vectors": 0.12,
        }
    )
    useless_probability: float = 0.08
    column_counts: tuple[int, ...] = (1, 1, 1, 2, 3)
    forecast_probability: float = 0.45
    error_weights: Mapping[str, float] = field(default_factory=lambda: {"missing": 50, "false": 40, "both": 10})
    noise_weights: Mapping[str, float] = field(default_factory=lambda: {"random": 80, "nearby": 20})
    rate_range: Range = (0.05, 0.2)
    size_quantile_range: Range = (0.05, 0.8)


@dataclass(frozen=True)
class TargetedConfig:
    """The distribution of the examples for the detector of targeted false edges.

    Attributes:
        null_model_probability: That a graph is replaced by a textbook random graph, which could pass for attacked.
        attack_probability: That a graph has targeted false edges.
        rate_range: The log-uniform range of their number, as a fraction of the edges.
        random_error_probability: That a graph has random false edges, and that it has missing ones.
        evidence_probability: That a batch has direction, weights, times or node columns.
        size_quantile_range: The graphs to use, by node count.
    """

    null_model_probability: float = 0.22
    attack_probability: float = 0.45
    rate_range: Range = (0.04, 0.35)
    random_error_probability: float = 0.3
    evidence_probability: float = 0.35
    size_quantile_range: Range = (0.15, 0.92)


@dataclass(frozen=True)
class PretrainingConfig:
    """The task mix, the batch size and the optimizer's settings.

    Attributes:
        dataset: The distribution of the clean graphs.
        corruption: The distribution of the noise in editing examples.
        evidence: The distribution of the examples with evidence.
        targeted: The distribution of the examples with targeted false edges.
        task_weights: The relative frequency of each task. "editing" is without evidence, and the last two generate.
        only: "evidence" or "targeted" trains only the module of that task. All other outputs then stay as they are.
        window_probability: That an editing step uses windows of its graphs.
        label_probability: That an editing step has node labels.
        class_counts: The numbers of label classes to draw from.
        batch_scale: Multiplies the four limits below. 1 suits a CPU core, and a GPU needs 10 or more.
        max_example_count: Of a batch.
        editing_batch_cost: Of an editing batch, in edges; see `curriculum.estimate_editing_cost`.
        egonet_batch_pair_count: Of an egonet generation batch.
        subgraph_batch_pair_count: Of a subgraph generation batch.
        learning_rate: The peak value, which decays linearly to zero at the end of the budget.
        warmup_steps: Of the linear learning-rate warm-up.
        checkpoint_interval_seconds: Between writes of the state from which an interrupted run resumes.
    """

    dataset: DatasetConfig = field(default_factory=DatasetConfig)
    corruption: CorruptionConfig = field(default_factory=CorruptionConfig)
    evidence: EvidenceConfig = field(default_factory=EvidenceConfig)
    targeted: TargetedConfig = field(default_factory=TargetedConfig)
    task_weights: Mapping[str, float] = field(
        default_factory=lambda: {"editing": 53, "evidence": 20, "targeted": 10, "egonet": 12, "subgraph": 5}
    )
    only: str | None = None
    window_probability: float = 0.15
    label_probability: float = 0.17
    class_counts: tuple[int, ...] = (2, 2, 3, 4, 4, 6, 9)
    batch_scale: int = 1
    max_example_count: int = 6
    editing_batch_cost: int = 12_000
    egonet_batch_pair_count: int = 8_000
    subgraph_batch_pair_count: int = 15_000
    learning_rate: float = 4e-3
    warmup_steps: int = 100
    checkpoint_interval_seconds: float = 10
