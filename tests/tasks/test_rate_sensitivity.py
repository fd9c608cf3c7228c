import numpy as np
import pytest

from graphedit_core.tasks.rate_sensitivity import compute_odds_factor, scale_odds


@pytest.mark.parametrize(("task", "growth"), [("expand", (0.3 / 0.7) / (0.1 / 0.9)), ("denoise", 0.3 / 1.3 * 11)])
def test_expected_error_count_scales_with_the_new_rate(task, growth):
    probabilities = np.linspace(0, 1, 1000) ** 7
    factor = compute_odds_factor(probabilities, task, 1000, 0.1, 0.3)
    assert scale_odds(probabilities, factor).sum() == pytest.approx(probabilities.sum() * growth, 1e-3)
    assert compute_odds_factor(np.array([1e-6]), task, 1000, 0.1, 0.3) == pytest.approx(growth, 1e-3)
    assert compute_odds_factor(np.array([0.9, 1.0]), task, 2, 0.1, 0.3) == pytest.approx(growth)
