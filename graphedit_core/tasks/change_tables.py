"""Conversion of scores and samples from node indices to tables of node ids."""

import numpy as np
import pandas as pd
from scipy.special import expit

from graphedit_core.evidence.weight_prediction import get_weight_model
from graphedit_core.inference.editing import FlipTrajectories
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import has_edges
from graphedit_core.network.changes import build_change_table, get_change_pairs
from graphedit_core.network.network import Network
from graphedit_core.network.weights import IMPUTED_WEIGHT_COLUMN


def build_flip_table(network: Network, flips: PairScores | FlipTrajectories) -> pd.DataFrame:
    """Return the change table that flips each pair or arc. An addition gets a predicted weight if that is validated."""
    removal_mask = has_edges(network.adjacency, flips.pairs) if flips.removal_mask is None else flips.removal_mask
    changes = build_change_table(network, flips.pairs, ~removal_mask, are_arcs=flips.are_arcs)
    weight_model = None if removal_mask.all() else get_weight_model(network)
    if weight_model is None:
        return changes
    pairs = get_change_pairs(network, changes) if network.directed and not flips.are_arcs else flips.pairs
    changes["weight"] = np.where(removal_mask, np.nan, weight_model.predict_weights(pairs))
    changes[IMPUTED_WEIGHT_COLUMN] = ~removal_mask
    return changes


def build_suggestion_table(network: Network, scores: PairScores) -> pd.DataFrame:
    """Return the change table of `scores.pairs`, with a `probability` column after `action`."""
    changes = build_flip_table(network, scores)
    changes.insert(changes.columns.get_loc("action") + 1, "probability", expit(scores.logits.astype(float)))
    return changes


def build_trajectory_tables(network: Network, trajectories: FlipTrajectories) -> list[list[pd.DataFrame]]:
    """Return a change table for each sample and reverse step."""
    if not len(trajectories.flip_mask):
        return []
    flip_mask = trajectories.flip_mask
    # One `take` and a slice for each frame are several times as fast as a boolean mask for each.
    changes = build_flip_table(network, trajectories).take(np.nonzero(flip_mask)[-1])
    row_counts = flip_mask.sum(-1)
    stops = row_counts.cumsum().reshape(row_counts.shape)
    return [
        [changes[start:stop].reset_index(drop=True) for start, stop in zip(starts, sample_stops, strict=True)]
        for starts, sample_stops in zip(stops - row_counts, stops, strict=True)
    ]
