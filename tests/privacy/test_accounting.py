import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.network.mixing import NodeClasses
from graphedit_core.privacy.accountant import PrivacyAccountant, Query
from graphedit_core.privacy.release import release_statistics


def test_noise_scale_is_the_sensitivity_over_the_budget_of_the_query():
    accountant = PrivacyAccountant(1.0, {"first": 1, "second": 3})
    noisy = accountant.add_noise("first", Query(np.zeros(3000, int), 5))
    assert noisy.scale == pytest.approx(20)
    assert abs(noisy.values).mean() == pytest.approx(20, rel=0.15)  # 8 standard errors
    assert accountant.losses == {"first": pytest.approx(0.25)}


def test_a_query_is_answered_once():
    accountant = PrivacyAccountant(1.0, {"count": 1})
    accountant.add_noise("count", Query(np.array([3]), 1))
    with pytest.raises(ValueError, match="no unspent"):
        accountant.add_noise("count", Query(np.array([3]), 1))


@pytest.mark.parametrize("epsilon", [0.01, 0.3, 1, 1000])
@pytest.mark.parametrize("has_options", [False, True])
def test_privacy_losses_sum_to_at_most_epsilon(epsilon, has_options):
    network = ge.Network.from_networkx(nx.gnp_random_graph(30, 0.2, seed=0, directed=has_options))
    node_classes = [NodeClasses(np.arange(30) % count, count) for count in (2, 10)] if has_options else []
    losses = release_statistics(network, epsilon, node_classes, include_node_degrees=has_options).losses
    assert len(losses) == (9 if has_options else 4)
    assert 0.999 * epsilon < sum(losses.values()) <= epsilon
