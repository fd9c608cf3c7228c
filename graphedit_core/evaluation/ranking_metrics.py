"""Precision, recall and calibration of a ranking of pairs. `is_correct` has one entry per rank, the best first."""

import numpy as np
import pandas as pd

CURVE_POINT_COUNT = 60
CALIBRATION_BIN_COUNT = 10


def compute_precision_at_k(is_correct: np.ndarray, k: int) -> float:
    """Return the fraction of the first `k` ranks that are correct. Ranks beyond the ranking's end are incorrect."""
    return float(np.count_nonzero(is_correct[:k]) / k)


def build_precision_recall_curve(method: str, is_correct: np.ndarray, error_count: int) -> pd.DataFrame:
    """Return precision and recall at evenly spaced numbers of suggestions."""
    suggestion_counts = np.unique(np.linspace(0, len(is_correct), CURVE_POINT_COUNT + 1).astype(int))[1:]
    correct_counts = is_correct.cumsum()[suggestion_counts - 1]
    return pd.DataFrame(
        {
            "method": method,
            "suggestions": suggestion_counts,
            "precision": correct_counts / suggestion_counts,
            "recall": correct_counts / error_count,
        }
    )


def build_calibration_table(probabilities: pd.Series, is_correct: np.ndarray) -> pd.DataFrame:
    """Return the mean predicted probability (`promised`) and the accuracy (`observed`) of each probability bin."""
    bin_indices = (probabilities * CALIBRATION_BIN_COUNT).clip(upper=CALIBRATION_BIN_COUNT - 1).astype(int)
    bins = pd.DataFrame({"promised": probabilities, "observed": is_correct}).groupby(bin_indices)
    return bins.mean().assign(suggestions=bins.size()).reset_index(drop=True)
