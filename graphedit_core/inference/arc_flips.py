"""Conversion between scores of arcs and flips of the skeleton's pairs, for tasks that count undirected edges."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import log_expit

from graphedit_core.inference.editing import FlipTrajectories
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import decode_pairs, encode_pairs, has_edges


@dataclass(frozen=True)
class ArcFlips:
    """The arcs that carry out each flip of a pair: all arcs of a linked pair, and the likeliest of an unlinked one."""

    arcs: PairScores  # by decreasing logit
    pair_scores: PairScores
    node_count: int

    @staticmethod
    def from_scores(scores: PairScores, adjacency: csr_array) -> "ArcFlips":
        """A pair's score is that of the arcs that flip it. The two arcs of a linked pair are independent."""
        node_count = adjacency.shape[0]
        arcs = scores[scores.get_removal_mask(adjacency) | ~has_edges(adjacency, scores.pairs)].sort_descending()
        arcs = arcs[arcs.get_removal_mask(adjacency) | ~pd.Index(encode_pairs(arcs.pairs, node_count)).duplicated()]
        keys, pair_index = np.unique(encode_pairs(arcs.pairs, node_count), return_inverse=True)
        pairs = decode_pairs(keys, node_count)
        removal_mask = arcs.get_removal_mask(adjacency)
        log_absent = np.bincount(pair_index, log_expit(np.where(removal_mask, arcs.logits, -arcs.logits)), len(keys))
        edge_logits = np.log(-np.expm1(log_absent) + 1e-30) - log_absent
        pair_scores = PairScores(pairs, np.where(has_edges(adjacency, pairs), -edge_logits, edge_logits))
        return ArcFlips(arcs, pair_scores, node_count)

    def select_arcs(self, pairs: np.ndarray) -> PairScores:
        return self.arcs[self._find_pairs(pairs) >= 0]

    def to_arc_trajectories(self, trajectories: FlipTrajectories) -> FlipTrajectories:
        index = self._find_pairs(trajectories.pairs)
        arcs = self.arcs[index >= 0]
        return FlipTrajectories(arcs.pairs, trajectories.flip_mask[..., index[index >= 0]], arcs.removal_mask, True)

    def _find_pairs(self, pairs: np.ndarray) -> np.ndarray:
        """Return the row of each arc in `pairs`, or -1."""
        keys = pd.Index(encode_pairs(pairs, self.node_count))
        return keys.get_indexer(encode_pairs(self.arcs.pairs, self.node_count))
