"""Resampling of one node's edges under a counterfactual class, with as few changes as that class requires.

With the node's edges all deleted, the denoiser gives each possible edge a probability under the old class and under
the new. An edge is retained with probability min(1, new / old), and the reverse process replaces the others where the
probability rose. This is the maximal coupling of the two, so a class that does not affect edges changes few of them.
The class decides how many replacements have the new class, and the other evidence decides which nodes they are.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import torch
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components
from scipy.special import expit, logit
from torch import Tensor

from graphedit_core.diffusion.guidance.count_matching import match_edge_count, shift_logits_to_count
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import PredictFn
from graphedit_core.inference.arc_rewiring import ArcRewiring, get_stored_directions
from graphedit_core.inference.editing import FlipTrajectories, sample_edits
from graphedit_core.inference.partner_evidence import PartnerEvidence
from graphedit_core.inference.scoring import PairScores, extract_region_window, score_pairs, to_window_pairs
from graphedit_core.network.adjacency import flip_pairs, has_edges
from graphedit_core.network.network import Network
from graphedit_core.network.two_mode import allows_link
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.categories import CategoricalColumn, encode_classes
from graphedit_core.subgraphs.labels import NodeLabels
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.windows import ContextGraph, Window


@dataclass(frozen=True, kw_only=True)
class CounterfactualConfig:
    """Hyperparameters of counterfactual edge sampling.

    Attributes:
        step_count: The number of reverse steps.
        error_rate: The rates of missing and false edges that the denoiser is conditioned on.
        target_class_node_count: How many of the nearest nodes of the new class the window always includes.
        base_addition_count: The number of candidate additions, apart from those for each edge.
        additions_per_edge: The further candidate additions for each edge of the node.
    """

    step_count: int = 4
    error_rate: float = 0.1
    target_class_node_count: int = 100
    base_addition_count: int = 100
    additions_per_edge: int = 3


CONFIG = CounterfactualConfig()


@dataclass(frozen=True, kw_only=True)
class Counterfactual:
    """The denoiser's inputs for a change of one node's class. Both windows lack the edges of that node."""

    network: Network
    classes: np.ndarray  # as observed
    new_class: int
    evidence: PartnerEvidence | None
    node_index: int
    neighbors: np.ndarray
    graph: ContextGraph  # the observed edges, with the new class
    old_window: Window
    new_window: Window
    candidate_pairs: np.ndarray  # (pair_count, 2), each starting with `node_index`

    @staticmethod
    def from_network(
        network: Network, column: CategoricalColumn, node_index: int, new_class: int, evidence: PartnerEvidence | None
    ) -> "Counterfactual":
        old_class = int(column.classes[node_index])
        buckets = column.assign_buckets(reserved=[new_class, old_class] if old_class >= 0 else [new_class])
        new_classes = column.classes.copy()
        new_classes[node_index] = new_class
        old_labels = NodeLabels.from_columns(network.adjacency, [encode_classes(column.classes, buckets)])
        new_labels = replace(old_labels, one_hot=encode_classes(new_classes, buckets))
        graph = replace(get_context_graph(network), labels=new_labels)

        neighbors = network.adjacency[[node_index]].indices
        class_nodes = _find_nearest_nodes(graph, node_index, new_classes == new_class)
        if evidence is not None:
            class_nodes = np.append(class_nodes, evidence.propose_partners(np.flatnonzero(column.classes == new_class)))
        nodes = extract_region_window(graph, pd.unique(np.concatenate([[node_index], neighbors, class_nodes]))).nodes
        # The observed network's context would leak the node's edges, so it is computed again without them.
        masked_graph = ContextGraph.from_adjacency(flip_pairs(network.adjacency, _build_pairs(node_index, neighbors)))
        pairs = _build_pairs(node_index, nodes[1:])
        return Counterfactual(
            network=network,
            classes=column.classes,
            new_class=new_class,
            evidence=evidence,
            node_index=node_index,
            neighbors=neighbors,
            graph=graph,
            old_window=replace(masked_graph, labels=old_labels).extract_window(nodes),
            new_window=replace(masked_graph, labels=new_labels).extract_window(nodes),
            candidate_pairs=pairs[allows_link(network, pairs)],
        )

    def score_flips(self, predict: PredictFn, device: torch.device) -> PairScores:
        """Return the logit that each edge is removed, and that each of the most probable non-edges replaces one."""
        edge_mask = has_edges(self.graph.adjacency, self.candidate_pairs)
        old_probabilities = self._predict_edge_probabilities(predict, self.old_window, device)
        new_probabilities = self._predict_edge_probabilities(predict, self.new_window, device)
        removal_probabilities = 1 - new_probabilities / old_probabilities
        addition_probabilities = (new_probabilities - old_probabilities) / (1 - old_probabilities + 1e-12)
        probabilities = np.where(edge_mask, removal_probabilities, addition_probabilities).clip(1e-6, 1 - 1e-6)
        logits = logit(probabilities)
        if self.evidence is not None:
            logits[~edge_mask] = self._redistribute_additions(probabilities, ~edge_mask)
        return _couple_edges(self.candidate_pairs, edge_mask, self.old_window.full_adjacency, logits)

    def build_arc_rewiring(self, scores: PairScores) -> ArcRewiring:
        """Return the conversion of `scores`, a result of `score_flips`, to arcs."""
        rows = pd.Index(self.candidate_pairs[:, 1]).get_indexer(scores.pairs[:, 1])
        return ArcRewiring(self.network, scores, self._log_weights[rows])

    def sample_trajectories(
        self,
        predict: PredictFn,
        scores: PairScores,
        *,
        sample_count: int,
        seed: int,
        device: torch.device,
        progress: ProgressCallback,
    ) -> FlipTrajectories:
        """Sample flips of `scores.pairs` that preserve the node's expected degree."""
        if not len(scores.pairs):
            return FlipTrajectories(scores.pairs, np.zeros((sample_count, 1, 0), bool))
        adjacency = self.graph.adjacency
        nodes = pd.unique(np.concatenate([[self.node_index], scores.pairs[:, 1], self.neighbors]))
        edge_count = torch.tensor([float(has_edges(adjacency, scores.pairs).sum())], device=device)
        return sample_edits(
            predict,
            self.graph.extract_window(nodes),
            NoiseRates.from_error_rates(adjacency, missing_rate=CONFIG.error_rate, false_rate=CONFIG.error_rate),
            scores,
            sample_count=sample_count,
            step_count=CONFIG.step_count,
            seed=seed,
            device=device,
            guidance_functions=[match_edge_count(edge_count)],
            progress=progress,
        )

    @cached_property
    def _log_weights(self) -> np.ndarray:
        """The log weight of each candidate's outgoing and incoming arc. Without evidence, they follow its degrees."""
        if self.evidence is not None:
            return self.evidence.compute_log_weights(self.old_window, self.candidate_pairs)
        degrees = [np.bincount(ends, minlength=len(self.classes)) for ends in self.network.edge_index.T[::-1]]
        return np.log1p(np.column_stack(degrees)[self.candidate_pairs[:, 1]])

    def _redistribute_additions(self, probabilities: np.ndarray, addition_mask: np.ndarray) -> np.ndarray:
        """Return logits in proportion to the other evidence, times the mean probability of the partner's class.

        The expected additions from the old class, from the new class and from all others stay the same.
        """
        probabilities = probabilities[addition_mask]
        classes = self.classes[self.candidate_pairs[addition_mask, 1]]
        arc_counts = get_stored_directions(self.network, self.candidate_pairs).sum(0)
        weights = (np.exp(self._log_weights[addition_mask]) @ arc_counts).clip(1e-100)
        weights *= pd.Series(probabilities).groupby(classes).transform("mean").to_numpy()
        groups = np.select([classes == self.classes[self.node_index], classes == self.new_class], [1, 2])
        return np.log(weights * np.bincount(groups, probabilities)[groups] / np.bincount(groups, weights)[groups])

    def _predict_edge_probabilities(self, predict: PredictFn, window: Window, device: torch.device) -> np.ndarray:
        """Return the probability of each candidate pair, normalized to the node's degree."""
        noise_rates = NoiseRates.from_error_rates(window.full_adjacency, missing_rate=CONFIG.error_rate)
        scores = score_pairs(predict, window, noise_rates, to_window_pairs(window, self.candidate_pairs), device)
        logits = torch.from_numpy(scores.logits)
        return _shift_to_count(logits, len(self.neighbors)).double().sigmoid().numpy()


def _build_pairs(source: int, targets: np.ndarray) -> np.ndarray:
    return np.column_stack([np.full(len(targets), source), targets])


def _shift_to_count(logits: Tensor, count: float) -> Tensor:
    return shift_logits_to_count(logits, torch.zeros(len(logits), dtype=torch.long), logits.new_tensor([count]))


def _find_nearest_nodes(graph: ContextGraph, source: int, node_mask: np.ndarray) -> np.ndarray:
    """Return nodes of `node_mask` by distance from `source`, followed by unreachable ones by descending degree."""
    reachable_nodes, _ = breadth_first_order(graph.adjacency, source)
    order = pd.unique(np.append(reachable_nodes, np.argsort(-graph.degree)))
    return order[node_mask[order]][: CONFIG.target_class_node_count]


def _couple_edges(
    pairs: np.ndarray, edge_mask: np.ndarray, masked_adjacency: csr_array, logits: np.ndarray
) -> PairScores:
    """Return the flip logits of the maximal coupling, with as many expected additions as removals.

    `masked_adjacency` is the network without the node's edges. Where one of its components has no candidate addition,
    the edge to it that is least likely to be removed is fixed, and omitted.
    """
    order = np.argsort(-logits, kind="stable")
    removals = order[edge_mask[order]]
    additions = order[~edge_mask[order]][: CONFIG.base_addition_count + CONFIG.additions_per_edge * len(removals)]
    components = connected_components(masked_adjacency, directed=False)[1][pairs[:, 1]]
    has_later_edge = pd.Index(components[removals]).duplicated(keep="last")
    removals = removals[has_later_edge | np.isin(components[removals], components[additions])]
    if not len(removals):
        return PairScores(pairs[:0], logits[:0])
    removal_count = expit(logits[removals]).sum()
    logits[additions] = _shift_to_count(torch.from_numpy(logits[additions]), removal_count).numpy()
    return PairScores(pairs, logits)[np.append(removals, additions)].sort_descending()
