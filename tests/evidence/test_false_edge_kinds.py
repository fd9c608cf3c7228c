import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.evidence.false_edge_kinds import INJECTED_MIXTURE, estimate_importance_weights


@pytest.mark.parametrize("own_kind", range(4))
def test_weights_select_the_kind_of_the_own_errors(own_kind):
    rng = np.random.default_rng(0)
    injected_kinds = rng.choice(4, 3000, p=INJECTED_MIXTURE)
    error_kinds = np.append(injected_kinds, np.full(1000, own_kind))
    logits = np.append(rng.normal(np.array([3, 2, 2, 1])[error_kinds]), rng.normal(-4, 1, 9000))
    degrees = np.append(rng.lognormal(np.array([0, 1, -1, 0])[error_kinds], 0.5), rng.lognormal(size=9000))
    kinds = np.append(injected_kinds, np.full(10_000, -1))
    weights = estimate_importance_weights(kinds, logits, degrees, 1000, 1)
    assert weights[kinds == own_kind].sum() / len(injected_kinds) > INJECTED_MIXTURE[own_kind] + 0.2
    assert weights[kinds >= 0].mean() == pytest.approx(1)
    assert (weights[kinds < 0] == 1).all()


def test_rate_is_estimated_where_times_tell_the_kinds_apart():
    """Each node sends in one short session, so a uniform pair has an odd time, and a mistaken recipient does not."""
    rng = np.random.default_rng(0)
    arcs = np.array(nx.powerlaw_cluster_graph(500, 6, 0.3, seed=0).edges)
    edges = pd.DataFrame({"source": arcs[:, 0], "target": arcs[:, 1]})
    edges["time"] = rng.integers(10**6, size=500)[arcs[:, 0]] + rng.integers(100, size=len(arcs))
    mistaken = edges.sample(frac=0.1, random_state=0).assign(target=lambda rows: rng.integers(500, size=len(rows)))
    edit = ge.denoise(ge.Network(None, pd.concat([edges, mistaken]), directed=True), samples=0)
    assert edit.rates["false"] == pytest.approx(0.1, abs=0.05)
