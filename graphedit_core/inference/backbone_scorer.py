"""The scorer of a model that was fitted with a chosen backbone, sampler or context. It scores egonets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import log
from typing import cast
from weakref import ref

import numpy as np
import torch

from graphedit_core.diffusion.backbones.config import MAX_BACKBONE_NODES, SGDMConfig
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, PredictFn, ReverseStep, to_flip_logits
from graphedit_core.errors import InputError
from graphedit_core.inference.backbone_scoring import (
    check_backbone_node_count,
    extract_isolated_window,
    get_backbone_context_graph,
    make_low_noise_predictor,
)
from graphedit_core.inference.calibration import match_expected_count
from graphedit_core.inference.scorer import SAMPLING_TEMPERATURE, Scorer
from graphedit_core.inference.scoring import PairScores, merge_scores, score_pairs, select_region_pairs
from graphedit_core.network.adjacency import encode_pairs, get_edge_pairs, get_non_edges
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.subgraphs.windows import ContextGraph, Window

_GUIDANCE_BIAS: CacheKey[float] = CacheKey("guidance bias", max_entries=16)
_Query = tuple[float, Window, np.ndarray]  # completed fraction, window, query pairs


@dataclass(frozen=True, kw_only=True)
class BackboneScoringConfig:
    """Constants of egonet scoring.

    Attributes:
        non_edges_per_egonet: Number of top non-edges that are kept from each node's egonet.
        reference_subgraph_count: Subgraphs from which the network-wide logit bias of the guidance is estimated.
    """

    non_edges_per_egonet: int = 200
    reference_subgraph_count: int = 32


CONFIG = BackboneScoringConfig()


class BackboneScorer(Scorer):
    """Scores one kind of error at a time, in subgraphs of the size that the backbone was trained on."""

    max_multistep_nodes = MAX_BACKBONE_NODES
    is_dense = True

    @classmethod
    def check_request(cls, *, region_size: int | None, is_joint: bool, ray: str | None) -> None:
        subject = "A model with a chosen backbone, sampler or context"
        if is_joint:
            raise InputError(
                f"{subject} scores one kind of error at a time. Call expand and denoise, or use another model."
            )
        if region_size is not None:
            check_backbone_node_count(region_size, "A chosen backbone")
        if ray is not None:
            raise InputError(f"{subject} does not run on a cluster.")

    @property
    def sgdm_config(self) -> SGDMConfig:
        return cast(SGDMConfig, self.model.sgdm_config)

    def score_region(self, node_indices: np.ndarray) -> PairScores:
        return self._calibrate(self._compute_region_logits(node_indices))

    def score_network(self, endpoint_masks: np.ndarray | None, progress: ProgressCallback | None) -> PairScores:
        node_count = len(self.network.ids)
        if node_count <= self.sgdm_config.max_nodes:
            return self.score_region(np.arange(node_count))
        predict = self.make_predictor()
        scores_edges = bool(self.noise_rates.insertion_rate)
        queries = self._iterate_edge_queries() if scores_edges else self._iterate_non_edge_queries()
        parts = []
        for completed_fraction, window, query_pairs in queries:
            report_progress(progress, completed_fraction, "Scoring egonets")
            if endpoint_masks is not None:
                pair_masks = endpoint_masks[window.nodes[query_pairs]]
                query_pairs = query_pairs[match_endpoints(pair_masks[:, 0], pair_masks[:, 1])]
            scores = score_pairs(predict, window, self.noise_rates, query_pairs, self.device)
            parts.append(scores if scores_edges else scores.sort_descending()[: CONFIG.non_edges_per_egonet])
        if endpoint_masks is None and not any(len(part.pairs) for part in parts):
            raise InputError(
                "Every egonet is already complete, and a chosen backbone scores only egonets. Pick a region."
            )
        return self._calibrate(merge_scores(parts, node_count))

    def make_predictor(self) -> PredictFn:
        return make_low_noise_predictor(self.model.get_backbone(self.device), self.noise_rates)

    def make_guidance(self, expected_count: float, *, is_whole_network: bool) -> GuidanceFn:
        """In a region, preserve the expected flip count of the network, so the region gets its part of those flips."""
        if is_whole_network:
            return super().make_guidance(expected_count, is_whole_network=True)
        bias = self.network.get_cached(
            _GUIDANCE_BIAS, self._estimate_guidance_bias, ref(self.model), self.noise_rates, self.device
        )
        return partial(_apply_temperature, bias)

    def extract_generation_window(self, node_indices: np.ndarray) -> Window:
        return extract_isolated_window(self.context_graph, node_indices)

    def _build_context_graph(self) -> ContextGraph:
        return get_backbone_context_graph(self.network, self.sgdm_config)

    def _extract_egonet(self, seed_indices: np.ndarray, hops: int) -> Window:
        max_nodes = max(len(seed_indices), self.sgdm_config.max_nodes)
        node_indices = get_k_hop_nodes(self.network.adjacency, seed_indices, hops, max_nodes)
        return extract_isolated_window(self.context_graph, node_indices)

    def _compute_region_logits(self, node_indices: np.ndarray) -> PairScores:
        """Return uncalibrated scores. A small region is padded with its neighbors, up to the training size."""
        window = self._extract_egonet(node_indices, hops=1)
        query_pairs = select_region_pairs(window, len(node_indices), self.noise_rates)
        return score_pairs(self.make_predictor(), window, self.noise_rates, query_pairs, self.device)

    def _iterate_non_edge_queries(self) -> Iterator[_Query]:
        """Yield the non-edges of each node's egonet."""
        degree = self.context_graph.degree
        for center_index in np.flatnonzero(degree).tolist():
            window = self._extract_egonet(np.array([center_index]), max(self.sgdm_config.hops, 2))
            yield center_index / len(degree), window, get_non_edges(window.adjacency, len(window.nodes))

    def _iterate_edge_queries(self) -> Iterator[_Query]:
        """Yield the egonet of each unscored edge, with the edges at its two endpoints, where it is most complete."""
        node_count = len(self.network.ids)
        edges = get_edge_pairs(self.network.adjacency)
        edge_keys = encode_pairs(edges, node_count)
        scored_mask = np.zeros(len(edges), bool)
        for index, endpoints in enumerate(edges):
            if scored_mask[index]:
                continue
            window = self._extract_egonet(endpoints, self.sgdm_config.hops)
            window_edges = get_edge_pairs(window.adjacency)
            query_pairs = window_edges[window_edges[:, 0] < len(endpoints)]
            scored_mask[np.searchsorted(edge_keys, encode_pairs(window.nodes[query_pairs], node_count))] = True
            yield index / len(edges), window, query_pairs

    def _estimate_guidance_bias(self) -> float:
        """Return b such that sum(sigmoid(logit / T + b)) = sum(sigmoid(logit)) over a sample of subgraphs."""
        rng = np.random.default_rng(0)
        subgraphs = self.sgdm_config.sample_subgraphs(self.network.adjacency, rng, skip_covered_nodes=False)
        reference_subgraphs = islice(subgraphs, CONFIG.reference_subgraph_count)
        logits = np.concatenate([self._compute_region_logits(subgraph).logits for subgraph in reference_subgraphs])
        if not len(logits):
            return 0.0
        expected_count = float(torch.tensor(logits).sigmoid().sum())
        scaled_logits = logits / SAMPLING_TEMPERATURE
        return float(match_expected_count(scaled_logits, expected_count)[0] - scaled_logits[0])


def _apply_temperature(bias: float, step: ReverseStep, prediction: DenoiserOutput) -> DenoiserOutput:
    """Replace each flip logit by (logit - log t) / T + bias + log t."""
    log_timestep = log(step.timestep)
    flip_logits = to_flip_logits(step.state, prediction.edge_logits)
    flip_logits = (flip_logits - log_timestep) / SAMPLING_TEMPERATURE + bias + log_timestep
    return replace(prediction, edge_logits=to_flip_logits(step.state, flip_logits))
