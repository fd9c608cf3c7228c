import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset
from graphedit_core.subgraphs.egonet_distribution import CONFIG, EgonetDistribution


def build_dataset(graph):
    classes = np.random.default_rng(0).choice([0, 1, 3], len(graph))
    return EgonetDataset.from_network(ge.Network.from_networkx(graph), classes)


@pytest.fixture(scope="module")
def dataset():
    return build_dataset(nx.powerlaw_cluster_graph(150, 12, 0.7, seed=0))


@pytest.fixture(scope="module")
def distribution(dataset):
    return EgonetDistribution.from_egonets(dataset.extract_sample())


def test_groups_partition_the_egonets_and_have_the_minimum_size(dataset, distribution):
    assert len(distribution.group_sizes) > 1
    assert distribution.group_sizes.min() >= CONFIG.min_group_size
    assert distribution.group_sizes.sum() == len(dataset)


def test_samples_keep_the_mean_and_spread(dataset, distribution):
    summaries = distribution.sample(4000, np.random.default_rng(0))
    assert summaries.node_counts.mean() == pytest.approx(dataset.node_counts.mean(), rel=0.02)
    assert summaries.node_counts.std() == pytest.approx(dataset.node_counts.std(), rel=0.05)
    assert summaries.alter_densities.mean() == pytest.approx(dataset.densities.mean(), rel=0.02)
    assert summaries.alter_densities.std() == pytest.approx(dataset.densities.std(), rel=0.05)


def test_samples_do_not_repeat_the_sizes_of_large_real_egonets(dataset, distribution):
    summaries = distribution.sample(2000, np.random.default_rng(0))
    real_sizes = set(zip(dataset.node_counts, dataset.edge_counts, strict=True))
    sizes = zip(summaries.node_counts, summaries.edge_counts, strict=True)
    assert np.mean([size in real_sizes for size in sizes if size[0] >= 40]) < 0.03


def test_absent_class_is_never_sampled(distribution):
    proportions = distribution.sample(200, np.random.default_rng(0)).label_proportions
    assert not proportions[:, [2, 6]].any()
    np.testing.assert_allclose(proportions.sum(1), 1)


def test_unique_outlier_is_not_reproduced():
    graph = nx.disjoint_union(nx.cycle_graph(30), nx.star_graph(60))
    distribution = EgonetDistribution.from_egonets(build_dataset(graph).extract_sample())
    node_counts = distribution.sample(1000, np.random.default_rng(0)).node_counts
    assert np.mean(node_counts == 61) < 0.1 / len(graph)
    assert node_counts.min() >= 2
