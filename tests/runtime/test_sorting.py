import numpy as np
import pytest
import torch

from graphedit_core.runtime.sorting import argsort_stable, select_top_entries

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    "values",
    [np.zeros(0), np.ones(1), RNG.random(500), RNG.choice([-np.inf, -0.0, 0.0, 2.5, np.inf, np.nan], 500)],
)
def test_argsort_matches_numpy_stable_sort(values):
    np.testing.assert_array_equal(argsort_stable(values), np.argsort(values, kind="stable"))


@pytest.mark.parametrize("count", [1, 30, 200])
def test_top_entries_are_in_descending_order_with_ties_by_index(count):
    values = RNG.choice([-1, 0, 1e-30, 0.25, 7, 1e30], (9, 200)).astype(np.float32)
    indices, top_values = select_top_entries(torch.from_numpy(values.T.copy()).T, count)
    expected = np.argsort(-values, kind="stable")[:, :count]
    np.testing.assert_array_equal(indices, expected)
    np.testing.assert_array_equal(top_values, np.take_along_axis(values, expected, 1))
