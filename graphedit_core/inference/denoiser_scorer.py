"""The scorer of the default denoiser, which is conditioned on the noise rates directly."""

from functools import partial

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.sampler import PredictFn, make_predictor
from graphedit_core.evidence.channels import ChannelFn
from graphedit_core.evidence.features.edge_features import FeatureFn
from graphedit_core.inference.error_rates import ErrorRates
from graphedit_core.inference.network_encoding import NetworkEncoding, get_network_encoding, prefers_region_window
from graphedit_core.inference.pair_windows import extract_pair_window
from graphedit_core.inference.scorer import Scorer
from graphedit_core.inference.scoring import (
    PairScores,
    extract_region_window,
    merge_scores,
    score_network,
    score_pairs,
    select_region_pairs,
    to_window_pairs,
)
from graphedit_core.network.adjacency import has_edges
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.statistics import compute_clustering
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.global_context import GlobalContext, compute_generation_context
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.windows import ContextGraph, Window
from graphedit_core.validation import MAX_REGION_NODES

_MAX_DECODED_FRACTION = 0.5  # of the nodes; for pairs among more, a full pass costs less than encoding and decoding
_GENERATION_CONTEXT: CacheKey[GlobalContext] = CacheKey("generation context")


class DenoiserScorer(Scorer):
    """Scores with the pretrained denoiser, or a fine-tuned copy of it.

    Attributes:
        scoring_model: The model of the cached encoding, and of the features that an adapter reads.
        scoring_rates: The transition rates that the scoring pass is conditioned on.
        feature_functions: The evidence beyond the skeleton that the scores read.
        compute_channels: The same evidence for the denoiser's evidence encoder, or None if that is not used.
    """

    max_multistep_nodes = MAX_REGION_NODES
    is_dense = False

    def __init__(
        self, network: Network, model: Model, rates: ErrorRates, device: torch.device, ray: str | None = None
    ) -> None:
        super().__init__(network, model, rates, device, ray)
        self.scoring_model = model
        self.scoring_rates = self.noise_rates
        self.feature_functions: dict[str, FeatureFn] = {}
        self.compute_channels: ChannelFn | None = None

    def score_window(self, window: Window, pairs: np.ndarray, encoding: NetworkEncoding | None = None) -> PairScores:
        """Return uncalibrated scores of `pairs`, which are distinct and numbered within `window`."""
        predict = self.make_predictor() if encoding is None else partial(encoding.predict_x0, window)
        return score_pairs(predict, window, self.scoring_rates, pairs, self.device)

    def merge_windows(self, parts: list[PairScores]) -> PairScores:
        """Combine and calibrate results of `score_window`."""
        scores = merge_scores(parts, len(self.network.ids))
        is_edge = has_edges(self.network.adjacency, scores.pairs)
        return self._calibrate(scores[np.where(is_edge, self.rates.false.value, self.rates.missing.value) > 0])

    def score_region(self, node_indices: np.ndarray) -> PairScores:
        window, encoding = self._select_region_window(node_indices)
        pairs = select_region_pairs(window, len(node_indices), self.noise_rates)
        return self._calibrate(self.score_window(window, pairs, encoding))

    def score_network(self, endpoint_masks: np.ndarray | None, progress: ProgressCallback | None) -> PairScores:
        scores = score_network(
            self.make_predictor(),
            self.context_graph,
            self.noise_rates,
            self.device,
            endpoint_masks=endpoint_masks,
            ray=self.ray,
            progress=progress,
        )
        return self._calibrate(scores)

    def make_predictor(self) -> PredictFn:
        return make_predictor(self.model.get_denoiser(self.device))

    def extract_generation_window(self, node_indices: np.ndarray) -> Window:
        adjacency = self.network.adjacency
        context = self.network.get_cached(
            _GENERATION_CONTEXT,
            lambda: compute_generation_context(adjacency, compute_clustering(adjacency), include_node_context=True),
        )
        return ContextGraph(adjacency, context).extract_window(node_indices)

    def select_pair_window(
        self, pairs: np.ndarray, group_count: int
    ) -> tuple[Window, np.ndarray, NetworkEncoding | None]:
        """Return the arguments of `score_window` for one of `group_count` groups from `group_pairs`."""
        nodes = np.unique(pairs)
        if len(nodes) <= _MAX_DECODED_FRACTION * self.context_graph.node_count and (encoding := self.get_encoding()):
            window = self.context_graph.extract_whole_window(nodes)
            return window, to_window_pairs(window, pairs), encoding
        return *extract_pair_window(self.context_graph, pairs, group_count), None

    def get_encoding(self) -> NetworkEncoding | None:
        return get_network_encoding(
            self.network, self.context_graph, self.scoring_model, self.compute_channels, self.scoring_rates, self.device
        )

    def _select_region_window(self, node_indices: np.ndarray) -> tuple[Window, NetworkEncoding | None]:
        """Return the whole network with its encoding, or else a window around the region. The region comes first."""
        encoding = None if prefers_region_window(self.network) else self.get_encoding()
        if encoding is None:
            return extract_region_window(self.context_graph, node_indices), None
        return self.context_graph.extract_whole_window(node_indices), encoding

    def _build_context_graph(self) -> ContextGraph:
        return get_context_graph(self.network, self.model.metadata.node_columns)
