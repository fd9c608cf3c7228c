import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import graphedit_core as ge

NETWORK = ge.Network.from_networkx(nx.powerlaw_cluster_graph(260, 4, 0.5, seed=0))


@pytest.fixture(scope="module")
def fitted_model():
    return ge.fit(NETWORK, task="expand", steps=3).with_metadata(held_out_loss={"before": 1, "after": 0.97})


def get_logits(region, **options):
    suggestions = ge.expand(NETWORK, region, rate=0.1, samples=0, **options).suggestions
    return logit(suggestions.set_index(["source", "target"])["probability"])


@pytest.mark.parametrize("region", [None, range(40)])
def test_a_fit_is_averaged_with_the_adapted_pretrained_model(fitted_model, region, monkeypatch):
    blended = get_logits(region, model=fitted_model).head(100)
    adapted = get_logits(region)
    monkeypatch.setattr("graphedit_core.inference.repair_setup.can_blend", lambda *_: False)
    fitted = get_logits(region, model=fitted_model)
    assert not np.allclose(blended, fitted[blended.index], atol=0.01)
    pd.testing.assert_series_equal(blended, 0.75 * fitted[blended.index] + 0.25 * adapted[blended.index], atol=1e-3)


@pytest.mark.parametrize(("improved", "expected_step_count"), [(True, 4), (False, 2)])
def test_a_fine_tuned_denoiser_takes_more_reverse_steps(fitted_model, improved, expected_step_count):
    edit = ge.expand(NETWORK, range(40), samples=1, model=fitted_model.with_metadata(improved=improved))
    assert len(edit.frames[0]) == expected_step_count
