"""How well each partner suits a node whose edges are hidden, by the evidence other than one node column."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy.special import log_softmax

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.evidence.candidates import propose_pairs
from graphedit_core.evidence.channels import prepare_edge_channels
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.inference.adaptation_objective import CONFIG, Objective
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.adapter_cache import get_adaptation
from graphedit_core.inference.error_rates import ErrorRate, ErrorRates
from graphedit_core.inference.scoring import to_window_pairs
from graphedit_core.network.arcs import get_arc_keys
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.windows import Window


@dataclass(frozen=True)
class PartnerEvidence:
    """The scorer for nodes without edges, on a table that lacks the edges of `node_index`."""

    scorer: AdaptedScorer
    node_index: int

    @staticmethod
    def from_network(
        network: Network, model: Model, node_index: int, device: torch.device, progress: ProgressCallback
    ) -> "PartnerEvidence | None":
        """Return None if `network` has only its skeleton, or is too small to adapt to."""
        table = get_evidence(network).table
        if not select_feature_groups(table):
            return None
        adaptation = get_adaptation(network, model, [Objective("cold_start")], device, [progress])
        if adaptation is None:
            return None
        masked_table = table.remove_links(table.link_keys[(table.links == node_index).any(1)])
        if not len(masked_table.ends):
            return None
        groups = select_feature_groups(table)
        feature_functions = {name: groups[name](masked_table) for name in adaptation.feature_functions}
        compute_channels = None
        if adaptation.compute_channels is not None:
            compute_channels = prepare_edge_channels(masked_table, feature_functions, is_forecast=False)
        adaptation = replace(
            adaptation,
            evidence=replace(adaptation.evidence, table=masked_table),
            feature_functions=feature_functions,
            compute_channels=compute_channels,
        )
        rates = ErrorRates(ErrorRate(CONFIG.conditioning_rate, "given"), ErrorRate())
        return PartnerEvidence(AdaptedScorer(network, model, rates, device, None, adaptation), node_index)

    def propose_partners(self, candidates: np.ndarray) -> np.ndarray:
        """Return those of `candidates` that are nearest or most similar to the node."""
        nodes = pd.unique(np.append(self.node_index, candidates))
        table = self.scorer.adaptation.evidence.table
        return nodes[propose_pairs(table, nodes, 1, similar_count=CONFIG.partner_count)[:, 1]]

    def compute_log_weights(self, masked_window: Window, pairs: np.ndarray) -> np.ndarray:
        """Return log distributions over `pairs` for an outgoing and for an incoming edge, shape (pair_count, 2).

        Each pair starts with the node. In an undirected network the two distributions are equal.
        """
        window = replace(masked_window, labels=None)
        scores = self.scorer.merge_windows([self.scorer.score_window(window, to_window_pairs(window, pairs))])
        node_count = len(self.scorer.network.ids)
        keys = pd.Index(get_arc_keys(scores.pairs, node_count))
        links = [pairs, pairs[:, ::-1]] if scores.are_arcs else [np.sort(pairs, axis=1)] * 2
        logits = np.column_stack([scores.logits[keys.get_indexer(get_arc_keys(part, node_count))] for part in links])
        return log_softmax(logits, axis=0)
