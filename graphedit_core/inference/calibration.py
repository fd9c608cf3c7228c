"""Calibration of flip logits to the error rates of a repair."""

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.diffusion.guidance.count_matching import shift_logits_to_count
from graphedit_core.inference.error_rates import ErrorRates
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import has_edges


def match_expected_count(logits: np.ndarray, expected_count: float) -> np.ndarray:
    """Return `logits + b`, with b such that the probabilities sum to `expected_count`. The dtype is preserved."""
    tensor = torch.tensor(logits)
    batch_index = torch.zeros(len(logits), dtype=torch.long)
    return shift_logits_to_count(tensor, batch_index, tensor.new_tensor([expected_count])).numpy()


def calibrate_scores(
    scores: PairScores, adjacency: csr_array, rates: ErrorRates, metadata: ModelMetadata
) -> PairScores:
    """Return `scale * logit + bias + log(rate / conditioning rate)`, for non-edges and for edges separately.

    Where all non-edges or all edges were scored, their probabilities are then shifted to sum to the error count that
    the rate implies.

    Args:
        scores: Flip logits from a model that was conditioned on `rates.corruption`.
        adjacency: The observed network.
        rates: The error rates.
        metadata: Holds the scale and bias from a fit's Platt scaling.
    """
    node_count = adjacency.shape[0]
    edge_count = adjacency.nnz // 2
    non_edge_count = node_count * (node_count - 1) // 2 - edge_count
    true_edge_count = edge_count / (1 - rates.missing.value + rates.false.value)
    edge_mask = has_edges(adjacency, scores.pairs)
    logits = scores.logits.astype(float)
    for kind, rate, mask, pair_count in (
        ("expand", rates.missing, ~edge_mask, non_edge_count),
        (rates.noise, rates.false, edge_mask, edge_count),
    ):
        if not mask.any():
            continue
        scale, bias = metadata.get_calibration(kind)
        logits[mask] = logits[mask] * scale + bias + np.log(rate.value / rate.conditioning_value)
        expected_count = rate.value * true_edge_count
        is_feasible = expected_count < pair_count / 2  # false if the network is too dense for the rate
        if mask.sum() == pair_count and is_feasible:
            logits[mask] = match_expected_count(logits[mask], expected_count)
    return PairScores(scores.pairs, logits)
