"""The examples of each pretraining step: a task, generated graphs of similar size, noise and sometimes labels."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array
from torch.utils.data import Dataset

from graphedit_core.datasets.distributions import sample_key, sample_log_uniform
from graphedit_core.diffusion.conditioning import GenerationCondition
from graphedit_core.diffusion.process.corruption import resample_labels
from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.statistics import compute_clustering
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.subgraphs.global_context import SPECTRAL_RANK, compute_generation_context
from graphedit_core.subgraphs.labels import NodeLabels, compute_class_affinity, compute_class_prior, encode_one_hot
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.examples import TrainingExample, build_editing_example, build_generation_example
from graphedit_core.training.pretraining.config import PretrainingConfig, Range
from graphedit_core.training.pretraining.corruption import corrupt_graph
from graphedit_core.training.pretraining.dataset import GeneratedGraph, GraphDataset
from graphedit_core.training.pretraining.evidence import create_evidence_example
from graphedit_core.training.pretraining.labels import CONDITION_CLASS_COUNT, sample_node_classes
from graphedit_core.training.pretraining.targeted import create_targeted_example

_SIZE_BAND_WIDTH = 0.04  # the fraction of the size-ordered data set that one editing batch draws from


def estimate_editing_cost(example: TrainingExample) -> int:
    """Return the compute cost of `example`, in units of one edge."""
    node_count = len(example.graph.external_degree)
    return int(example.graph.edge_mask.sum()) + 3 * node_count + node_count**2 // 300


def _select_sizes(shard: range, quantile_range: Range) -> range:
    start, stop = (int(quantile * len(shard)) for quantile in quantile_range)
    return shard[start : stop + 1]


class Curriculum(Dataset[list[TrainingExample]]):
    """Maps a step index to its examples, deterministically for a given `seed` and `shard_count`.

    Step `s` reads only the graphs whose index is `s` modulo `shard_count`. A DataLoader with that many workers assigns
    steps round-robin, so each worker generates and caches one shard.
    """

    def __init__(self, graph_count: int, seed: int, config: PretrainingConfig, shard_count: int = 1) -> None:
        self.graphs = GraphDataset(graph_count, seed, config.dataset)
        self.seed = seed
        self.config = config
        self.shard_count = min(shard_count, graph_count)
        self.max_example_count = config.max_example_count * config.batch_scale

    def __getitem__(self, step: int) -> list[TrainingExample]:
        rng = np.random.default_rng([1, self.seed, step])
        shard = range(step % self.shard_count, len(self.graphs), self.shard_count)
        samplers = {
            "editing": self._sample_editing_batch,
            "evidence": self._sample_evidence_batch,
            "targeted": self._sample_targeted_batch,
            "egonet": self._sample_egonet_batch,
            "subgraph": self._sample_subgraph_batch,
        }
        task = self.config.only or sample_key(rng, self.config.task_weights)
        return samplers[task](shard, rng)

    def _sample_graph(self, indices: range, rng: Generator) -> GeneratedGraph:
        return self.graphs[indices[rng.integers(len(indices))]]

    def _sample_editing_batch(self, shard: range, rng: Generator) -> list[TrainingExample]:
        """Light noise on graphs that are either whole or cut to windows, as at inference."""
        window_fraction = rng.uniform(0.15, 0.7) if rng.random() < self.config.window_probability else 1
        class_count = int(rng.choice(self.config.class_counts)) if rng.random() < self.config.label_probability else 0
        return self._fill_batch(
            lambda graph: self._create_editing_example(graph.adjacency, window_fraction, class_count, rng), shard, rng
        )

    def _sample_evidence_batch(self, shard: range, rng: Generator) -> list[TrainingExample]:
        config = self.config.evidence
        graphs = _select_sizes(shard, config.size_quantile_range)
        return self._fill_batch(lambda graph: create_evidence_example(graph, config, rng), graphs, rng)

    def _sample_targeted_batch(self, shard: range, rng: Generator) -> list[TrainingExample]:
        has_evidence = rng.random() < self.config.targeted.evidence_probability
        graphs = _select_sizes(shard, self.config.targeted.size_quantile_range)
        return self._fill_batch(
            lambda graph: create_targeted_example(graph, self.config, has_evidence, rng), graphs, rng
        )

    def _fill_batch(
        self, create_example: Callable[[GeneratedGraph], TrainingExample], shard: range, rng: Generator
    ) -> list[TrainingExample]:
        """Create examples from graphs of similar size, up to the cost of an editing batch."""
        band_length = max(1, int(len(shard) * _SIZE_BAND_WIDTH))
        band_start = int(rng.integers(1 - band_length, len(shard)))
        band = shard[max(0, band_start) : band_start + band_length]
        remaining_cost = self.config.editing_batch_cost * self.config.batch_scale
        examples: list[TrainingExample] = []
        while remaining_cost > 0 and len(examples) < self.max_example_count:
            example = create_example(self._sample_graph(band, rng))
            examples.append(example)
            remaining_cost -= estimate_editing_cost(example)
        return examples

    def _create_editing_example(
        self, clean: csr_array, window_fraction: float, class_count: int, rng: Generator
    ) -> TrainingExample:
        noisy, corruption = corrupt_graph(clean, self.config.corruption, rng)
        node_count = clean.shape[0]
        label_noise = sample_log_uniform(rng, 0.01, 0.3)
        classes = None
        label_columns = []
        if class_count:
            classes = sample_node_classes(clean, class_count, rng)
            noisy_classes = resample_labels(
                classes, compute_class_prior(encode_one_hot(classes, class_count)), label_noise, rng
            )
            is_masked = rng.random(node_count) < rng.uniform(-0.3, 0.8)
            label_columns.append(encode_one_hot(np.where(is_masked, -1, noisy_classes), class_count))
        context_graph = ContextGraph.from_adjacency(noisy, label_columns)
        if window_fraction < 1:
            center = rng.choice(np.flatnonzero(context_graph.degree), 1)
            core_size = int(window_fraction * node_count * rng.uniform(0.1, 1)) + 2
            core = rng.permutation(get_k_hop_nodes(noisy, center, 2))[:core_size]
            window = context_graph.extract_window_around(core, max(8, int(window_fraction * node_count)))
        else:
            window = context_graph.extract_window()
        negative_count = window.adjacency.nnz // 2 + 3 * len(window.nodes)
        example = build_editing_example(clean, window, corruption, negative_count, rng)
        if classes is None:
            return example
        graph = replace(example.graph, noise_rates=replace(example.graph.noise_rates, label_noise_rate=label_noise))
        return replace(example, graph=graph, class_targets=classes[window.nodes])

    def _sample_egonet_batch(self, shard: range, rng: Generator) -> list[TrainingExample]:
        """Heavy noise on one-hop egonets of similar size and on their two binary conditions."""
        max_degree = sample_log_uniform(rng, 8, 100)
        remaining_pair_count = self.config.egonet_batch_pair_count * self.config.batch_scale
        examples: list[TrainingExample] = []
        while remaining_pair_count > 0 and len(examples) < self.max_example_count:
            adjacency = self._sample_graph(shard, rng).adjacency
            degree = get_degrees(adjacency)
            centers = np.flatnonzero((degree >= 0.6 * max_degree) & (degree < max_degree))
            if not len(centers):
                max_degree = max(4, max_degree * 0.97 ** (1 / self.config.batch_scale))
                continue
            for example in _create_egonet_examples(adjacency, rng.permutation(centers), rng):
                examples.append(example)
                remaining_pair_count -= len(example.edge_targets)
        return examples

    def _sample_subgraph_batch(self, shard: range, rng: Generator) -> list[TrainingExample]:
        """Heavy noise on subgraphs whose nodes carry the clean graph's global context, as in stitching."""
        node_count = int(sample_log_uniform(rng, 50, 220))
        example_count = 2 * self.config.subgraph_batch_pair_count * self.config.batch_scale // node_count**2
        examples = []
        for _ in range(np.clip(example_count, 1, self.max_example_count)):
            adjacency = self._sample_graph(shard, rng).adjacency
            context = compute_generation_context(adjacency, compute_clustering(adjacency), include_node_context=True)
            context = context.truncate_rank(int(rng.integers(2, SPECTRAL_RANK + 1)))
            center = rng.choice(np.flatnonzero(get_degrees(adjacency)), 1)
            window = ContextGraph(adjacency, context).extract_window_around(center, node_count)
            examples.append(build_generation_example(window.adjacency, GenerationCondition.from_window(window), rng))
        return examples


def _create_egonet_examples(adjacency: csr_array, centers: np.ndarray, rng: Generator) -> list[TrainingExample]:
    """Return examples for the first 4 `centers`, with the class affinity estimated from the first 12."""
    classes = sample_node_classes(adjacency, CONDITION_CLASS_COUNT, rng)
    egonets = [get_k_hop_nodes(adjacency, center[None], 1) for center in centers[:12]]
    labeled_graphs = [
        (get_induced_subgraph(adjacency, nodes), encode_one_hot(classes[nodes], CONDITION_CLASS_COUNT))
        for nodes in egonets
    ]
    class_affinity = compute_class_affinity(labeled_graphs)
    stationary_density = 0.5 if rng.random() < 0.05 else None
    examples = []
    for nodes, (clean, labels) in zip(egonets[:4], labeled_graphs, strict=False):
        target = GenerationCondition.from_egonet(clean, NodeLabels(labels, compute_class_prior(labels), class_affinity))
        examples.append(
            build_generation_example(clean, target, rng, classes[nodes], stationary_density=stationary_density)
        )
    return examples
