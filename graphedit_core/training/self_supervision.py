"""Self-supervised batches for repair: the observed network with injected errors, and a positive-unlabeled loss.

The network's own errors remain in it, unlabeled, and resemble the injected ones. The model is therefore conditioned on
the combined rate, and the loss multiplies its error probability by the injected errors' fraction of all errors.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import logsigmoid

from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.network.adjacency import flip_pairs
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.examples import TrainingBatch, build_editing_example

MAX_COMBINED_RATE = 0.8
MAX_LABELED_FRACTION = 0.999  # keeps log(1 - p) finite


@dataclass(frozen=True)
class CorruptionBatch:
    task: RepairTask  # at the combined rate
    training_batch: TrainingBatch
    labeled_error_fraction: float  # of all errors in the corrupted network

    @staticmethod
    def from_errors(
        adjacency: csr_array,
        task: RepairTask,
        error_pairs: np.ndarray,
        label_columns: list[np.ndarray],
        negative_count: int,
        rng: np.random.Generator,
        device: torch.device,
        *,
        allow_whole_network: bool = True,
    ) -> "CorruptionBatch":
        """Return a random window of `adjacency`, whose own errors `task` describes, with `error_pairs` flipped."""
        combined_task, labeled_fraction = combine_error_rates(task, adjacency.nnz // 2, len(error_pairs))
        graph = ContextGraph.from_adjacency(flip_pairs(adjacency, error_pairs), label_columns)
        window = graph.sample_window(rng, allow_whole_network=allow_whole_network)
        example = build_editing_example(adjacency, window, combined_task.corruption, negative_count, rng)
        return CorruptionBatch(combined_task, TrainingBatch.from_examples([example], device), labeled_fraction)

    @property
    def loss_index(self) -> Tensor:
        """The indices of the pairs in the loss."""
        return self.training_batch.batch.editable_index

    def to_error_logits(self, edge_logits: Tensor) -> Tensor:
        """Convert logits of a clean edge to logits of an error."""
        return edge_logits if self.task.adds_edges else -edge_logits

    def predict_error_logits(self, denoiser: Denoiser) -> Tensor:
        """Return the error logits of the pairs at `loss_index`."""
        edge_logits, _ = denoiser(self.training_batch.batch, self.training_batch.features)
        return self.to_error_logits(edge_logits)

    def compute_loss(self, error_logits: Tensor, pair_index: Tensor) -> Tensor:
        """Return the weighted cross-entropy of P(injected error) = labeled_error_fraction * sigmoid(error_logits)."""
        training_batch = self.training_batch
        is_injected = training_batch.edge_targets[pair_index].bool() != training_batch.batch.edge_mask[pair_index]
        log_probs = logsigmoid(error_logits) + np.log(self.labeled_error_fraction)
        log_likelihoods = torch.where(is_injected, log_probs, torch.log1p(-log_probs.exp()))
        return -(log_likelihoods * training_batch.loss_weights[pair_index]).sum()


def combine_error_rates(task: RepairTask, edge_count: int, injected_count: int) -> tuple[RepairTask, float]:
    """Return `task` at the rate of its own and the injected errors together, and the injected errors' fraction."""
    injected_count = max(injected_count, 1)
    own_count = task.get_expected_error_count(edge_count)
    error_count = own_count + injected_count
    clean_edge_count = edge_count + own_count if task.adds_edges else edge_count - own_count
    combined_task = replace(task, rate=min(error_count / clean_edge_count, MAX_COMBINED_RATE))
    return combined_task, min(injected_count / error_count, MAX_LABELED_FRACTION)
