"""CDGraph's reverse process: the edges and the node labels of an egonet are denoised jointly."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import nn

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import Batch, collate
from graphedit_core.diffusion.guidance.classifier import make_classifier_guidance
from graphedit_core.diffusion.guidance.count_matching import (
    match_class_proportions,
    match_edge_count,
    round_to_edge_count,
)
from graphedit_core.diffusion.guidance.majority import make_majority_guidance
from graphedit_core.diffusion.sampler import (
    DenoiserOutput,
    GuidanceFn,
    PosteriorTransition,
    PredictFn,
    ReverseStep,
    make_predictor,
    sample_reverse_process,
)
from graphedit_core.inference.egonet_generation import EgonetTemplate
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.batching import batch_by_size
from graphedit_core.runtime.devices import get_chunk_size
from graphedit_core.runtime.parallel import parallel_map
from graphedit_core.subgraphs.egonet_dataset import LabeledEgonet
from graphedit_core.subgraphs.egonet_labels import LABEL_COUNT, to_classes, to_labels

_CPU_BATCH_ENTRIES = 160_000  # in the adjacency matrices of a batch
_GPU_BATCH_ENTRIES = 3_000_000
_GRAPH_OVERHEAD_PAIRS = 50  # the fixed cost of a graph, for progress reports


@dataclass(frozen=True, kw_only=True)
class EgonetSamplingConfig:
    """Constants of the reverse process.

    Attributes:
        temperature: Of the edge logits. A value below 1 offsets sampling many edges independently in one step.
        schedule_exponent: t = 1 - u^exponent for uniform u. Steps are shorter near the prior, where the labels
            form.
    """

    temperature: float = 0.75
    schedule_exponent: float = 1.6


CONFIG = EgonetSamplingConfig()


@dataclass(frozen=True)
class ExactGuidance:
    """Match each template's label proportions, and condition the labels on a majority in `majority_classes`, if any."""

    majority_classes: Sequence[int]


@dataclass(frozen=True)
class TrainedGuidance:
    """Reweight edges and labels by `classifiers`. The label proportions are free, apart from `excluded_classes`."""

    classifiers: Sequence[nn.Module]
    excluded_classes: Sequence[int]  # those of no real node


def get_label_noise_exponent(model: Model) -> float:
    """Return the exponent of the label noise schedule on which `model` was trained."""
    return model.metadata.label_noise_exponent or 1.0


def sample_egonets(
    model: Model,
    templates: list[EgonetTemplate],
    guidance: ExactGuidance | TrainedGuidance,
    device: torch.device,
    *,
    step_count: int,
    ray: str | None,
    progress: ProgressCallback | None,
) -> list[LabeledEgonet]:
    """Return one synthetic egonet for each template."""
    predict = make_predictor(model.get_denoiser(device))
    timesteps = (1 - np.linspace(0, 1, step_count + 1) ** CONFIG.schedule_exponent).tolist()
    node_counts = [len(template.prior_sample.external_degree) for template in templates]
    batch_indices = batch_by_size(node_counts, get_chunk_size(device, cpu=_CPU_BATCH_ENTRIES, gpu=_GPU_BATCH_ENTRIES))
    batches = [[templates[index] for index in indices] for indices in batch_indices]
    costs = np.array([len(template.prior_sample.pairs) + _GRAPH_OVERHEAD_PAIRS for template in templates])
    sample_batch = partial(_sample_batch, predict, timesteps, get_label_noise_exponent(model), guidance, device)
    egonets: dict[int, LabeledEgonet] = {}
    for indices, batch_egonets in zip(batch_indices, parallel_map(sample_batch, batches, ray, device), strict=True):
        egonets.update(zip(indices.tolist(), batch_egonets, strict=True))
        message = f"Drawing graphs: {len(egonets):,} of {len(templates):,} done"
        report_progress(progress, costs[list(egonets)].sum() / costs.sum(), message)
    return [egonets[index] for index in range(len(templates))]


def _sample_batch(
    predict: PredictFn,
    timesteps: list[float],
    label_noise_exponent: float,
    guidance: ExactGuidance | TrainedGuidance,
    device: torch.device,
    templates: list[EgonetTemplate],
) -> list[LabeledEgonet]:
    # Each batch has its own generator, so that a cluster and a single process give the same samples.
    generator = torch.Generator(device).manual_seed(templates[0].seed)
    start = collate([template.prior_sample for template in templates], device)
    start = replace(start, label_noise_exponent=label_noise_exponent)
    edge_counts = start.degree.new_tensor([template.alter_edge_count for template in templates])
    guidance_functions = [match_edge_count(edge_counts, CONFIG.temperature), round_to_edge_count(edge_counts)]
    reweight = None
    if isinstance(guidance, TrainedGuidance):
        guidance_functions.append(_exclude_labels(to_labels(guidance.excluded_classes), device))
        reweight = make_classifier_guidance([deepcopy(classifier).to(device) for classifier in guidance.classifiers])
    else:
        proportions = start.degree.new_tensor(np.stack([template.label_proportions for template in templates]))
        guidance_functions.append(match_class_proportions(proportions))
        if guidance.majority_classes:
            guidance_functions.append(make_majority_guidance(to_labels(guidance.majority_classes)))
    transition = PosteriorTransition(start, reweight)
    states = sample_reverse_process(predict, start, timesteps, generator, guidance_functions, transition=transition)
    return _unbatch_egonets(deque(states, maxlen=1).pop())


def _exclude_labels(labels: Sequence[int], device: torch.device) -> GuidanceFn:
    """Return guidance under which no node's clean label is in `labels`."""
    is_excluded = torch.tensor([label in labels for label in range(LABEL_COUNT)], device=device)

    def guide(step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
        assert prediction.label_log_probs is not None
        log_probs = prediction.label_log_probs.masked_fill(is_excluded, -torch.inf).log_softmax(-1)
        return replace(prediction, label_log_probs=log_probs)

    return guide


def _unbatch_egonets(state: Batch) -> list[LabeledEgonet]:
    assert state.labels is not None
    classes = to_classes(state.labels.argmax(-1).cpu().numpy())
    graph_index, edges = np.divmod(state.pairs[state.edge_mask].cpu().numpy(), state.node_mask.shape[1])
    egonets = []
    for index, node_count in enumerate(state.node_mask.sum(1).tolist()):
        adjacency = build_simple_adjacency(edges[graph_index[:, 0] == index], node_count)
        egonets.append(LabeledEgonet(adjacency, classes[index, :node_count]))
    return egonets
