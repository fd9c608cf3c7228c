"""The interface between a repair and its model. `inference.pipeline` selects the implementation."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.guidance.temperature import make_temperature_guidance
from graphedit_core.diffusion.sampler import GuidanceFn, PredictFn
from graphedit_core.evidence.features.registry import STRUCTURE, get_column_group_name
from graphedit_core.inference.calibration import calibrate_scores
from graphedit_core.inference.error_rates import ErrorRates
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.windows import ContextGraph, Window

SAMPLING_TEMPERATURE = 0.25


class Scorer(ABC):
    """Calibrated flip logits for one network, model, pair of error rates and device.

    Attributes:
        context_graph: The network with the global context that the model reads.
        noise_rates: The transition rates that the model is conditioned on.
        evidence_names: What the scores depend on.
        notes: What the user should know about the scores.
        max_multistep_nodes: A larger region is sampled in a single reverse step.
        is_dense: Whether the predictor's cost is quadratic in the nodes of a window, whichever pairs are listed.
    """

    max_multistep_nodes: ClassVar[int]
    is_dense: ClassVar[bool]

    def __init__(
        self, network: Network, model: Model, rates: ErrorRates, device: torch.device, ray: str | None = None
    ) -> None:
        self.network = network
        self.model = model
        self.rates = rates
        self.device = device
        self.ray = ray
        self.context_graph = self._build_context_graph()
        self.noise_rates = rates.corruption.get_noise_rates(network.adjacency)
        self.evidence_names = [STRUCTURE, *map(get_column_group_name, model.metadata.node_columns)]
        self.notes: list[str] = []

    @classmethod  # noqa: B027
    def check_request(cls, *, region_size: int | None, is_joint: bool, ray: str | None) -> None:
        """Raise InputError for an unsupported request. `is_joint` asks for missing and false edges in one pass."""

    def score(
        self, node_indices: np.ndarray | None, endpoint_masks: np.ndarray | None, progress: ProgressCallback | None
    ) -> PairScores:
        """Score the region `node_indices`, or the whole network if that is None."""
        if node_indices is None:
            return self.score_network(endpoint_masks, progress)
        return self.score_region(node_indices)

    @abstractmethod
    def score_region(self, node_indices: np.ndarray) -> PairScores:
        """Return the calibrated scores of all pairs among `node_indices` that can be errors."""

    @abstractmethod
    def score_network(self, endpoint_masks: np.ndarray | None, progress: ProgressCallback | None) -> PairScores:
        """Return the calibrated scores of the whole network. Candidates are restricted to `endpoint_masks`, (n, 2)."""

    @abstractmethod
    def make_predictor(self) -> PredictFn:
        """Return p(x_0 | x_t) for the reverse steps that start from the observed graph."""

    def make_guidance(self, expected_count: float, *, is_whole_network: bool) -> GuidanceFn:
        """Return the guidance for those steps. `expected_count` is the mean number of flips that the scores imply."""
        return make_temperature_guidance(SAMPLING_TEMPERATURE, expected_count)

    @abstractmethod
    def extract_generation_window(self, node_indices: np.ndarray) -> Window:
        """Return the region with the context that the model reads when it generates from the prior."""

    @abstractmethod
    def _build_context_graph(self) -> ContextGraph: ...

    def _calibrate(self, scores: PairScores) -> PairScores:
        return calibrate_scores(scores, self.network.adjacency, self.rates, self.model.metadata)
