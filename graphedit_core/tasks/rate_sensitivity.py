"""Approximating how the probabilities of a repair depend on its `rate`, without another pass of the model."""

import numpy as np
from scipy.optimize import brentq

from graphedit_core.diffusion.process.corruption import RepairTask

_MAX_LOG_FACTOR = 10  # bounds the root search


def compute_odds_factor(probability: np.ndarray, task: str, edge_count: int, old_rate: float, new_rate: float) -> float:
    """Return the factor on every pair's odds that makes the expected error count grow as `new_rate` implies.

    Args:
        probability: Of each listed suggestion at `old_rate`, shape (suggestion_count,).
        task: "expand" or "denoise".
    """
    old_count = RepairTask.from_options(task, old_rate).get_expected_error_count(edge_count)
    growth = RepairTask.from_options(task, new_rate).get_expected_error_count(edge_count) / old_count
    expected_count = max(old_count, probability.sum())
    # Unlisted pairs have small probabilities, which are proportional to their odds.
    unlisted_count = expected_count - probability.sum()

    def compute_residual(log_factor: float) -> float:
        factor = np.exp(log_factor)
        return scale_odds(probability, factor).sum() + unlisted_count * factor - expected_count * growth

    has_root = compute_residual(-_MAX_LOG_FACTOR) * compute_residual(_MAX_LOG_FACTOR) <= 0
    if old_rate == new_rate or not has_root:
        return growth
    return np.exp(brentq(compute_residual, -_MAX_LOG_FACTOR, _MAX_LOG_FACTOR, xtol=1e-4))


def scale_odds(probability: np.ndarray, factor: float) -> np.ndarray:
    return factor * probability / (factor * probability + 1 - probability)
