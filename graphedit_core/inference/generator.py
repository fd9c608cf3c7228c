"""The interface between whole-network generation and its model. `inference.pipeline` selects the implementation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.patch_partition import PatchPartition
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback


@dataclass(frozen=True, kw_only=True)
class GenerationRequest:
    """The inputs of a generator. `partition` describes `network`, whose nodes are sorted by id."""

    network: Network
    partition: PatchPartition
    model: Model
    guided: bool
    seed: int
    progress: ProgressCallback | None


@dataclass(frozen=True)
class GeneratedEdges:
    """The edges of a synthetic network."""

    pairs: np.ndarray  # (edge_count, 2) node indices of the reference network
    subgraph_count: int
    spectral_rank: int
    notes: tuple[str, ...] = ()


GeneratorFn = Callable[[GenerationRequest, torch.device], GeneratedEdges]
