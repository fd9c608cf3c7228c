"""Conditional regeneration of a reference graph, patch by patch. It is adapted from SGDM's Algorithm 3.

Patches are min-cut parts of the reference edges and nodes keep their indices, so no context is matched. The guidance
reads each reference patch's degrees, triangle count and edge mask. The reference is the real network only without
privacy: for a private twin, it is a sample from `context_prior.py`.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import Batch, collate
from graphedit_core.diffusion.guidance.moment_matching import CellCounts, compute_pair_lengths, match_moments
from graphedit_core.diffusion.sampler import (
    DenoiserOutput,
    GuidanceFn,
    PredictFn,
    ReverseStep,
    make_predictor,
)
from graphedit_core.diffusion.sparse import scatter_sum
from graphedit_core.inference.generator import GeneratedEdges, GenerationRequest
from graphedit_core.inference.importance_sampling import PairSample
from graphedit_core.inference.patch_partition import PatchCondition, PatchPartition
from graphedit_core.inference.staged_sampling import Schedule, sample_in_stages
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.batching import batch_by_size
from graphedit_core.runtime.devices import get_batch_size
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.subgraphs.patches import Patch

_BATCH_PAIRS = 300_000
_MIN_BATCHED_NODES = 192  # limits the patches per batch, each of which adds dense rows to the moment constraints


@dataclass(frozen=True, kw_only=True)
class StitchingConfig:
    """Constants of the reverse process on a patch.

    Attributes:
        clustered_schedule: The timesteps for a mean clustering of at least `min_clustering`. Triangles whose last
            two edges are generated in one stage are often lost, so the number of stages follows the clustering.
        default_schedule: For the other patches.
        cut_schedule: For patches of cut edges, which are those after the first round, up to `max_cut_clustering`.
        min_cyclic_mean_degree: From this mean degree, every patch of a network without triangles, such as a two-mode
            one, gets `clustered_schedule`: its squares need the stages.
        copy_penalty: Subtracted from the logit of each reference edge, which directly lowers `Twin.copied`. The
            denoiser is biased toward these edges, because the context is computed from them and a fit trains on them.
    """

    clustered_schedule: Schedule = ((1,), (0.55, 0.45), (0.36, 0.29), (0.22, 0.16), (0.11, 0.07), (0.04, 0.015))
    default_schedule: Schedule = ((1,), (0.4, 0.3, 0.22), (0.15, 0.1, 0.05, 0.02))
    cut_schedule: Schedule = ((1, 0.3, 0.1),)
    min_clustering: float = 0.15
    min_cyclic_mean_degree: float = 3
    max_cut_clustering: float = 0.01
    copy_penalty: float = 0.25


CONFIG = StitchingConfig()


def generate_by_stitching(request: GenerationRequest, device: torch.device) -> GeneratedEdges:
    """Regenerate the real network of `request`."""
    return stitch_patches(request.partition, request.model, request.guided, request.seed, request.progress, device)


def stitch_patches(
    partition: PatchPartition,
    model: Model,
    guided: bool,
    seed: int,
    progress: ProgressCallback | None,
    device: torch.device,
) -> GeneratedEdges:
    """Generate the patches round by round, each conditioned on the edges of the earlier rounds."""
    predict = make_predictor(model.get_denoiser(device))
    total_cost = sum(map(_get_cost, partition.rounds))
    completed_cost = 0
    edges = [np.zeros((0, 2), int)]
    for round_index, patches in enumerate(partition.rounds):
        message = f"Generating subgraphs, round {round_index + 1} of {len(partition.rounds)}"
        report_progress(progress, completed_cost / total_cost, message)
        generated_adjacency = build_simple_adjacency(np.vstack(edges), partition.reference_adjacency.shape[0])
        sample_batch = partial(_sample_patches, predict, partition, generated_adjacency, guided, device)
        batches = _build_batches(patches, seed, round_index)
        for batch, batch_edges in zip(batches, parallel_map(sample_batch, batches, None, device), strict=True):
            edges.append(batch_edges)
            completed_cost += _get_cost(batch.patches)
            report_progress(progress, completed_cost / total_cost, message)
    return GeneratedEdges(np.vstack(edges), sum(map(len, partition.rounds)), partition.spectral_rank)


@dataclass(frozen=True)
class _PatchBatch:
    patches: list[Patch]
    round_index: int
    seed: tuple[int, int, int]  # distinct for each batch, so the result does not depend on thread scheduling


def _build_batches(patches: list[Patch], seed: int, round_index: int) -> list[_PatchBatch]:
    batches = batch_by_size(
        [max(len(patch.nodes), _MIN_BATCHED_NODES) for patch in patches], 2 * get_batch_size(_BATCH_PAIRS)
    )
    return [
        _PatchBatch([patches[index] for index in patch_indices], round_index, (seed, round_index, batch_index))
        for batch_index, patch_indices in enumerate(batches)
    ]


def _get_cost(patches: list[Patch]) -> int:
    return sum(len(patch.nodes) ** 2 for patch in patches)


def _sample_patches(
    predict: PredictFn,
    partition: PatchPartition,
    generated_adjacency: csr_array,
    guided: bool,
    device: torch.device,
    batch: _PatchBatch,
) -> np.ndarray:
    """Return the edges of the patches, sampled from the prior, shape (edge_count, 2)."""
    rng = np.random.default_rng(batch.seed)
    generator = torch.Generator(device).manual_seed(int(rng.integers(2**32)))
    conditions = [partition.build_patch_condition(patch, generated_adjacency) for patch in batch.patches]
    start = collate([condition.sample_prior(rng) for condition in conditions], device)
    make_guidance = _PatchGuidance(partition, conditions, start) if guided else None
    final_state = sample_in_stages(
        predict, start, _select_schedule(partition, conditions, batch.round_index), generator, make_guidance
    )
    return final_state.get_editable_edges([condition.nodes for condition in conditions])


def _select_schedule(partition: PatchPartition, conditions: list[PatchCondition], round_index: int) -> Schedule:
    node_counts = [len(condition.nodes) for condition in conditions]
    clustering = np.average([condition.clustering for condition in conditions], weights=node_counts)
    mean_degree = partition.context.degree.mean()
    has_only_long_cycles = not partition.has_triangles and mean_degree >= CONFIG.min_cyclic_mean_degree
    if clustering >= CONFIG.min_clustering or has_only_long_cycles:
        return CONFIG.clustered_schedule
    if round_index > 0 and clustering <= CONFIG.max_cut_clustering:
        return CONFIG.cut_schedule
    return CONFIG.default_schedule


class _PatchGuidance:
    """The targets of a batch of patches. Calling it returns the guidance functions for a sample of their pairs."""

    def __init__(self, partition: PatchPartition, conditions: list[PatchCondition], start: Batch) -> None:
        self._degree_product_sums = start.degree.new_tensor([condition.degree_product_sum for condition in conditions])
        self._triangle_counts = start.degree.new_tensor([condition.triangle_count for condition in conditions])
        reference_masks = [condition.reference_edge_mask[condition.editable_mask] for condition in conditions]
        self._reference_edge_mask = start.edge_mask.new_tensor(np.concatenate(reference_masks))
        reference_index = start.editable_index[self._reference_edge_mask]
        reference_lengths = compute_pair_lengths(start, reference_index)
        self._min_total_lengths = scatter_sum(
            reference_lengths, start.pair_batch_index[reference_index], len(conditions)
        )
        self._cell_counts = []
        for index, classes in enumerate(partition.node_classes):
            cells = start.pairs.new_tensor(
                np.concatenate([condition.editable_cells[index] for condition in conditions])
            )
            cell_index = start.select_editable(start.pair_batch_index) * classes.cell_count + cells
            counts = cell_index[self._reference_edge_mask].bincount(minlength=len(conditions) * classes.cell_count)
            self._cell_counts.append(CellCounts(cell_index, counts.float()))

    def __call__(self, sample: PairSample) -> list[GuidanceFn]:
        cell_counts = [replace(cells, cell_index=cells.cell_index[sample.scored_index]) for cells in self._cell_counts]
        return [
            partial(_penalize_reference_edges, self._reference_edge_mask[sample.scored_index]),
            match_moments(
                sample.state, self._degree_product_sums, self._triangle_counts, self._min_total_lengths, cell_counts
            ),
        ]


def _penalize_reference_edges(
    reference_edge_mask: Tensor, step: ReverseStep, prediction: DenoiserOutput
) -> DenoiserOutput:
    return replace(prediction, edge_logits=prediction.edge_logits - CONFIG.copy_penalty * reference_edge_mask)
