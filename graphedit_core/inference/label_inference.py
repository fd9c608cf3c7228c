"""Prediction of a categorical node column: a forward pass per window, and decoding of buckets to classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array

from graphedit_core.diffusion.data import Batch, collate
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.evidence.class_scores import build_indicator
from graphedit_core.inference.label_blending import LabelBlend
from graphedit_core.inference.scoring import build_observed_data
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.subgraphs.categories import CategoricalColumn, encode_classes
from graphedit_core.subgraphs.labels import NodeLabels
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.windows import ContextGraph, Window

_MAX_CHUNK_ENTRY_COUNT = 2**21  # nodes times classes


@dataclass(frozen=True, kw_only=True)
class LabelInferenceConfig:
    """Hyperparameters of label prediction. The weights divide a bucket among its classes; a neighbor's is 1.

    Attributes:
        false_edge_rate: The assumed edge noise. Pretraining never has label noise without edge noise.
        max_label_noise_rate: The upper bound on the assumed probability that a label was resampled.
        own_value_weight: The weight of the node's observed class.
        two_hop_weight: The weight of the class frequencies at distance two.
        prior_weight: The weight of the global class frequencies.
    """

    false_edge_rate: float = 0.03
    max_label_noise_rate: float = 0.9
    own_value_weight: float = 20.0
    two_hop_weight: float = 0.2
    prior_weight: float = 0.01


CONFIG = LabelInferenceConfig()


@dataclass(frozen=True)
class LabeledGraph:
    """A network whose labels are `column`, with the assumed noise and a partition of its nodes into `cores`."""

    graph: ContextGraph
    column: CategoricalColumn
    noise_rates: NoiseRates
    cores: list[np.ndarray]

    @staticmethod
    def from_network(network: Network, column: CategoricalColumn, error_rate: float) -> "LabeledGraph":
        """`error_rate` is the fraction of the known labels that are assumed to be wrong."""
        labels = NodeLabels.from_columns(network.adjacency, [encode_classes(column.classes, column.assign_buckets())])
        graph = replace(get_context_graph(network), labels=labels)
        change_probability = 1 - labels.class_prior @ labels.class_prior  # resampling can return the same class
        label_noise_rate = min(error_rate / change_probability, CONFIG.max_label_noise_rate)
        edge_rates = NoiseRates.from_error_rates(graph.adjacency, false_rate=CONFIG.false_edge_rate)
        noise_rates = replace(edge_rates, label_noise_rate=label_noise_rate)
        return LabeledGraph(graph, column, noise_rates, graph.partition_nodes())

    def collate_window(self, window: Window, device: torch.device) -> Batch:
        return collate([build_observed_data(window, self.noise_rates, np.zeros((0, 2), int))], device)


def predict_classes(
    denoiser: Denoiser, data: LabeledGraph, blend: LabelBlend | None, device: torch.device, progress: ProgressCallback
) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's most probable class other than its observed one, and the probability of that class."""
    node_count = len(data.column.classes)
    best_classes = np.zeros(node_count, int)
    best_probabilities = np.zeros(node_count)
    predict = make_predictor(denoiser)
    for index, core in enumerate(data.cores):
        report_progress(progress, index / len(data.cores), f"Reading part {index + 1} of {len(data.cores)}")
        window = data.graph.extract_halo_window(core)
        log_probs = predict(data.collate_window(window, device)).label_log_probs
        assert log_probs is not None
        bucket_probabilities = log_probs[0, : len(core)].exp().cpu().numpy()
        chunks = decode_buckets(bucket_probabilities, np.arange(len(core)), window, data.column, data.column.classes)
        for rows, class_probabilities in chunks:
            if blend is not None:
                class_probabilities = blend.blend_probabilities(
                    core[rows], class_probabilities, data.noise_rates.label_noise_rate
                )
            observed_classes = data.column.classes[core[rows]]
            known_rows = np.flatnonzero(observed_classes >= 0)
            class_probabilities[known_rows, observed_classes[known_rows]] = 0
            best_classes[core[rows]] = class_probabilities.argmax(1)
            best_probabilities[core[rows]] = class_probabilities.max(1)
    return best_classes, best_probabilities


def decode_buckets(
    bucket_probabilities: np.ndarray,
    all_rows: np.ndarray,
    window: Window,
    column: CategoricalColumn,
    visible_classes: np.ndarray,
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield `all_rows`, which index the window, with their class probabilities, in chunks of bounded size.

    Classes that share a bucket divide its probability in proportion to their frequency within two hops of the node.
    """
    node_count = len(all_rows)
    bucket_count = bucket_probabilities.shape[1]
    class_count = len(column.categories)
    if class_count == bucket_count:
        yield all_rows, bucket_probabilities[all_rows]
        return
    buckets = column.assign_buckets()
    bucket_membership = build_indicator(buckets, bucket_count)
    observed_classes = build_indicator(visible_classes[window.nodes], class_count)
    transition = csr_array(diags_array(1 / get_degrees(window.adjacency).clip(1)) @ window.adjacency)
    one_hop_frequencies = transition @ observed_classes
    class_counts = column.count_classes()
    chunk_count = min(node_count, math.ceil(node_count * class_count / _MAX_CHUNK_ENTRY_COUNT))
    for rows in np.array_split(all_rows, max(chunk_count, 1)):
        local_weights = CONFIG.own_value_weight * observed_classes[rows] + one_hop_frequencies[rows]
        local_weights += CONFIG.two_hop_weight * (transition[rows] @ one_hop_frequencies)
        weights = local_weights.toarray() + CONFIG.prior_weight * class_counts / class_counts.sum()
        yield rows, weights * (bucket_probabilities[rows] / (weights @ bucket_membership))[:, buckets]
