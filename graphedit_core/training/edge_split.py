"""The split of an observed network into validation errors and a training graph.

With enough steps, a model memorizes that the training graph's pairs are correct, which freshly injected errors would
not reveal. The validation errors are therefore injected once, before training, and remain unlabeled in that graph.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.process.corruption import RepairTask, get_hideable_mask
from graphedit_core.diffusion.process.rates import count_cycle_edges
from graphedit_core.diffusion.process.repair_errors import sample_corruption, sort_by_hash
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import flip_pairs, get_edge_pairs
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.examples import TrainingBatch, build_editing_example
from graphedit_core.training.hyperparameters import EdgeSplitConfig
from graphedit_core.training.self_supervision import CorruptionBatch, combine_error_rates

_DEFAULT_CONFIG = EdgeSplitConfig()


class EdgeSplit:
    """The source of one repair task's validation, calibration and training batches.

    Args:
        false_edge_scores: Predicted false edges. Two-hop errors are inserted along walks that avoid a sample of them.
        allow_whole_network: If False, each batch is a sampled window, even if the whole network fits in one.
    """

    def __init__(
        self,
        observed_adjacency: csr_array,
        task: RepairTask,
        seed: int,
        device: torch.device,
        false_edge_scores: PairScores | None = None,
        config: EdgeSplitConfig = _DEFAULT_CONFIG,
        *,
        allow_whole_network: bool = True,
    ) -> None:
        self.observed_adjacency = observed_adjacency
        self.task = task
        self.seed = seed
        self.device = device
        self.false_edge_scores = false_edge_scores
        self.config = config
        self.allow_whole_network = allow_whole_network

        edge_count = observed_adjacency.nnz // 2
        removable_count = edge_count
        if task.adds_edges:  # a nearly acyclic network must keep most of its few cycles
            removable_count = count_cycle_edges(observed_adjacency) or edge_count
        max_training_rate = config.max_training_fraction * removable_count / edge_count
        rate_scale = min(1, max_training_rate / config.training_rate_range[1])
        self.corruption_rate_range = np.array(config.training_rate_range) * rate_scale

        validation_count = self._count_validation_errors(edge_count, removable_count)
        self.validation_pairs, self.validation_fraction = self._sample_validation_pairs(validation_count)
        self.training_adjacency = flip_pairs(observed_adjacency, self.validation_pairs)
        self.training_task, _ = combine_error_rates(task, edge_count, len(self.validation_pairs))

    @property
    def extrapolation_exponent(self) -> float:
        """log(training rate / the network's own rate) / log(training rate / validation rate), clipped from above."""
        validation_rate = self.training_task.rate
        training_rate = validation_rate + self.corruption_rate_range.prod() ** 0.5
        exponent = np.log(training_rate / self.task.rate) / np.log(training_rate / validation_rate)
        return float(min(exponent, self.config.max_extrapolation_exponent))

    def build_validation_batch(self, label_columns: list[np.ndarray]) -> CorruptionBatch:
        rng = np.random.default_rng([self.seed, 1])
        negative_count = self.config.validation_negative_count
        return CorruptionBatch.from_errors(
            self.observed_adjacency,
            self.task,
            self.validation_pairs,
            label_columns,
            negative_count,
            rng,
            self.device,
            allow_whole_network=self.allow_whole_network,
        )

    def build_calibration_batch(self, graph: ContextGraph) -> tuple[CorruptionBatch, float]:
        """Return a batch without injected errors, and the expected weighted sum of its error probabilities."""
        rng = np.random.default_rng([self.seed, 3])
        window = graph.sample_window(rng, allow_whole_network=self.allow_whole_network)
        negative_count = self.config.validation_negative_count
        example = build_editing_example(self.observed_adjacency, window, self.task.corruption, negative_count, rng)
        edge_weight = float(example.loss_weights[example.graph.edge_mask].mean())
        batch = CorruptionBatch(self.task, TrainingBatch.from_examples([example], self.device), 1.0)
        return batch, edge_weight * self.task.get_expected_error_count(window.adjacency.nnz // 2)

    def sample_training_batch(self, label_columns: list[np.ndarray], rng: np.random.Generator) -> CorruptionBatch:
        adjacency = self.training_adjacency
        rate = float(np.exp(rng.uniform(*np.log(self.corruption_rate_range))))
        error_pairs = self._sample_errors(adjacency, rate, rng)
        negative_count = int(np.clip(adjacency.nnz + 3 * adjacency.shape[0], *self.config.training_negative_range))
        return CorruptionBatch.from_errors(
            adjacency,
            self.training_task,
            error_pairs,
            label_columns,
            negative_count,
            rng,
            self.device,
            allow_whole_network=self.allow_whole_network,
        )

    def _count_validation_errors(self, edge_count: int, removable_count: int) -> int:
        min_rate, max_rate = self.config.validation_rate_range
        preferred_count = np.clip(self.config.validation_error_count, edge_count * min_rate, edge_count * max_rate)
        preferred_count = min(preferred_count, self.config.max_validation_fraction * removable_count)
        min_count = min(self.config.min_validation_error_count, edge_count / 12, removable_count / 3)
        return max(1, round(max(preferred_count, min_count)))

    def _sample_validation_pairs(self, count: int) -> tuple[np.ndarray, float]:
        """Return the pairs, and the fraction of the edges with which `sample_corruption` reproduces deleted ones."""
        adjacency = self.observed_adjacency
        edge_count = adjacency.nnz // 2
        if not self.task.adds_edges:
            rate = count / edge_count
            return self._sample_errors(adjacency, rate, np.random.default_rng([self.seed, 0])), rate
        edges = sort_by_hash(get_edge_pairs(adjacency), self.seed)
        rows = np.flatnonzero(get_hideable_mask(adjacency, edges))[:count]
        return edges[rows], (int(rows[-1]) + 1) / edge_count

    def _sample_errors(self, adjacency: csr_array, rate: float, rng: np.random.Generator) -> np.ndarray:
        # The network's own two-hop errors did not follow other false edges, so injected ones must not either.
        trusted_adjacency = self.observed_adjacency
        if (scores := self.false_edge_scores) is not None:
            is_false = rng.logistic(size=len(scores.logits)) < scores.logits
            trusted_adjacency = flip_pairs(trusted_adjacency, scores.pairs[is_false])
        return sample_corruption(adjacency, replace(self.task, rate=rate), rng, trusted_adjacency=trusted_adjacency)
