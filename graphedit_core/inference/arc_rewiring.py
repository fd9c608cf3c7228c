"""Directions for the resampled edges of one node, such that its in-degree and its out-degree stay the same.

Each added pair replaces one removed pair, and takes over its arcs: the outgoing one, the incoming one, or both.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, logit, softmax

from graphedit_core.inference.editing import FlipTrajectories
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import flip_pairs
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.constraints import get_removable_mask
from graphedit_core.network.network import Network


def get_stored_directions(network: Network, pairs: np.ndarray) -> np.ndarray:
    """Return whether each pair has an arc from its first node, and one to it, shape (pair_count, 2)."""
    return np.column_stack([count_stored_arcs(network, pairs), count_stored_arcs(network, pairs[:, ::-1])]) > 0


def drop_disconnecting_flips(network: Network, pairs: np.ndarray, flip_mask: np.ndarray) -> np.ndarray:
    """Return `flip_mask` without the removals that would split a component once its additions are made."""
    addition_mask = flip_mask & ~get_stored_directions(network, pairs).any(1)
    removal_mask = flip_mask & ~addition_mask
    adjacency = flip_pairs(network.adjacency, pairs[addition_mask])
    removal_mask[removal_mask] = get_removable_mask(adjacency, pairs[removal_mask])
    return addition_mask | removal_mask


@dataclass(frozen=True)
class ArcRewiring:
    """Converts flips of the pairs of one node to flips of its arcs.

    Attributes:
        network: A directed network.
        scores: The pairs by decreasing logit, each starting with the node.
        log_weights: For each pair, the log weight of the outgoing and of the incoming arc, shape (pair_count, 2).
    """

    network: Network
    scores: PairScores
    log_weights: np.ndarray

    def convert_to_arcs(self, trajectories: FlipTrajectories) -> tuple[PairScores, FlipTrajectories]:
        """Return the scores of the arcs that can flip, by decreasing logit, and their trajectories."""
        pairs = self.scores.pairs
        stored = get_stored_directions(self.network, pairs)
        is_edge = stored[:, 0] | stored[:, 1]
        flip_mask = np.zeros((*trajectories.flip_mask.shape, 2), bool)
        for index in np.ndindex(flip_mask.shape[:2]):
            flip_mask[index] = self._assign_directions(
                self._balance_flips(trajectories.flip_mask[index], is_edge), stored
            )

        pair_probabilities = expit(self.scores.logits)
        removed_arc_counts = pair_probabilities @ stored + 1e-12
        arcs_per_pair = removed_arc_counts.sum() / (pair_probabilities @ is_edge + 1e-12)
        arc_fractions = (arcs_per_pair * softmax(self.log_weights + np.log(removed_arc_counts), axis=1)).clip(max=1)
        probabilities = pair_probabilities[:, None] * np.where(is_edge[:, None], 1, arc_fractions)
        can_flip = np.where(is_edge[:, None], stored, stored.any(0)).ravel()
        rows = np.flatnonzero(can_flip)[np.argsort(-probabilities.ravel()[can_flip], kind="stable")]
        arcs = np.stack([pairs, pairs[:, ::-1]], axis=1).reshape(-1, 2)[rows]
        removal_mask = stored.ravel()[rows]
        arc_flip_mask = flip_mask.reshape(*flip_mask.shape[:2], 2 * len(pairs))[..., rows]
        return (
            PairScores(arcs, logit(probabilities.ravel()[rows]), removal_mask, are_arcs=True),
            FlipTrajectories(arcs, arc_flip_mask, removal_mask, are_arcs=True),
        )

    def _balance_flips(self, flip_mask: np.ndarray, is_edge: np.ndarray) -> np.ndarray:
        """Drop the least probable flips until additions and removals are equally many, and split no component."""
        while True:
            count = min(np.sum(flip_mask & is_edge), np.sum(flip_mask & ~is_edge))
            ranks = pd.Series(flip_mask).groupby(is_edge).cumsum().to_numpy()
            balanced_mask = flip_mask & (ranks <= count)
            flip_mask = drop_disconnecting_flips(self.network, self.scores.pairs, balanced_mask)
            if np.array_equal(flip_mask, balanced_mask):
                return flip_mask

    def _assign_directions(self, flip_mask: np.ndarray, stored: np.ndarray) -> np.ndarray:
        """Match additions to removals for the highest total log weight. Return the flipped arcs, (pair_count, 2)."""
        additions = np.flatnonzero(flip_mask & ~stored.any(1))
        removed_directions = stored[flip_mask & stored.any(1)]
        _, matches = linear_sum_assignment(self.log_weights[additions] @ removed_directions.T, maximize=True)
        flipped_arcs = stored & flip_mask[:, None]
        flipped_arcs[additions] = removed_directions[matches]
        return flipped_arcs
