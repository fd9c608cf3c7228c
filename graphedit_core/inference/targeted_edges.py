"""Finds targeted false edges, such as an attack's or spam, with the pretrained detector.

They resemble a community more than random errors, so injecting random errors neither finds nor counts them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.features.registry import compute_features
from graphedit_core.diffusion.process.corruption import Corruption
from graphedit_core.evidence.channels import attach_edge_evidence, prepare_edge_channels
from graphedit_core.evidence.features.registry import PrepareFn
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.scoring import build_observed_data
from graphedit_core.network.adjacency import decode_pairs, encode_pairs, get_edge_pairs
from graphedit_core.subgraphs.windows import ContextGraph

CONDITIONING = Corruption(false_rate=0.1)  # of the skeleton's encoder, in training and in use
# An edge is flagged above a probability of 0.5. In clean citation networks, up to 5% of the edges are flagged,
# and up to 1% of the nodes are attack sources.
MIN_TARGETED_FRACTION = 0.04
MIN_TARGETED_COUNT = 60
MIN_SOURCE_FRACTION = 0.025
CONCLUSIVE_TARGETED_FRACTION = 0.12  # from which the number of sources does not matter
MIN_SOURCE_EDGE_COUNT = 5
# Platt scaling that minimizes the log loss on two real attacks, on which the detector is overconfident.
TEMPERATURE = 2.6
LOGIT_BIAS = 0.54


@dataclass(frozen=True)
class TargetedEdges:
    """The probability that each pair of the skeleton is a targeted false edge, indexed by `encode_pairs`."""

    probabilities: pd.Series
    node_count: int

    def compute_source_fraction(self) -> float:
        """Return the fraction of the linked nodes whose flagged edges are the majority, and not only a few."""
        pairs = decode_pairs(self.probabilities.index.to_numpy(), self.node_count)
        degree = np.bincount(pairs.ravel())
        flagged_degree = np.bincount(pairs[self.probabilities > 0.5].ravel(), minlength=len(degree))
        is_source = (flagged_degree >= MIN_SOURCE_EDGE_COUNT) & (2 * flagged_degree > degree)
        return float(is_source[degree > 0].mean())

    def shows_attack(self, random_count: float) -> bool:
        """The detector can also respond to the `random_count` random false edges, so it must find more than those."""
        excess_count = (self.probabilities > 0.5).sum() - random_count
        has_many_sources = self.compute_source_fraction() >= MIN_SOURCE_FRACTION
        min_fraction = MIN_TARGETED_FRACTION if has_many_sources else CONCLUSIVE_TARGETED_FRACTION
        return bool(excess_count >= max(min_fraction * len(self.probabilities), MIN_TARGETED_COUNT))

    def get_probabilities(self, links: np.ndarray) -> np.ndarray:
        """Return one value for each link, which is 0 for a pair that was linked after the detection."""
        return self.probabilities.reindex(encode_pairs(links, self.node_count), fill_value=0).to_numpy(float)


@torch.no_grad()
def score_targeted_edges(
    denoiser: Denoiser, table: EdgeTable, feature_groups: dict[str, PrepareFn], device: torch.device
) -> TargetedEdges:
    """Score the whole of `table` in one window."""
    adjacency = table.adjacency
    edges = get_edge_pairs(adjacency)
    window = ContextGraph.from_adjacency(adjacency).extract_window()
    batch = collate([build_observed_data(window, CONDITIONING.get_noise_rates(adjacency), edges)], device)
    features = compute_features(batch)
    if feature_groups:
        feature_functions = {name: prepare(table) for name, prepare in feature_groups.items()}
        compute_channels = prepare_edge_channels(table, feature_functions, is_forecast=False)
        features = attach_edge_evidence(features, window.nodes, compute_channels)
    logits = denoiser.detect_targeted_edges(batch, features) / TEMPERATURE + LOGIT_BIAS
    probabilities = logits.sigmoid().cpu().numpy()
    return TargetedEdges(pd.Series(probabilities, encode_pairs(edges, table.node_count)), table.node_count)
