"""Generation from released statistics alone, as in SGDM's Algorithm 3: the contexts are sampled, and none is real."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.context_prior import sample_context_graph
from graphedit_core.inference.edge_directions import sample_arcs_from_statistics
from graphedit_core.inference.generator import GeneratedEdges
from graphedit_core.inference.patch_partition import PatchPartition
from graphedit_core.inference.stitching import stitch_patches
from graphedit_core.privacy.queries import query_triangle_count
from graphedit_core.privacy.statistics import ReleasedStatistics
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress

_MAX_TRIANGLE_SCALE = 2.0
_CONTEXT_PROGRESS_FRACTION = 0.2


@dataclass(frozen=True, kw_only=True)
class PrivateGenerationRequest:
    """The inputs of the generator of a private twin. No field refers to the real network."""

    statistics: ReleasedStatistics
    model: Model
    guided: bool
    seed: int
    progress: ProgressCallback | None


def generate_from_statistics(request: PrivateGenerationRequest, device: torch.device) -> GeneratedEdges:
    """Sample contexts and patches from the prior, and generate each patch from noise with the denoiser."""
    statistics = request.statistics
    rng = np.random.default_rng(request.seed)
    report_progress(request.progress, 0, "Sampling node contexts")
    context_adjacency = sample_context_graph(statistics, rng)
    context_triangle_count = query_triangle_count(context_adjacency, statistics.degree_cap).values[0]
    partition = replace(
        PatchPartition.from_adjacency(context_adjacency, bipartition=None),
        node_classes=tuple(mixing.classes for mixing in statistics.class_mixings),
        triangle_scale=min(_MAX_TRIANGLE_SCALE, statistics.triangle_count / max(1, context_triangle_count)),
    )
    progress = scale_progress(request.progress, _CONTEXT_PROGRESS_FRACTION, 1)
    generated = stitch_patches(partition, request.model, request.guided, request.seed, progress, device)
    if statistics.directions is None:
        return generated
    capped_degrees = statistics.degrees.clip(max=statistics.degree_cap)
    arcs = sample_arcs_from_statistics(statistics.directions, capped_degrees, generated.pairs, rng)
    return replace(generated, pairs=arcs)
