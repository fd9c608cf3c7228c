"""Feature groups against their definitions on the karate club graph."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs
from graphedit_core.diffusion.features.registry import GRAPH_FEATURES, NODE_FEATURES, PAIR_FEATURES, compute_features
from graphedit_core.network.adjacency import get_all_pairs
from graphedit_core.runtime.devices import CPU

GRAPH = nx.karate_club_graph()
ADJACENCY = nx.to_numpy_array(GRAPH, weight=None)
DEGREE = ADJACENCY.sum(1)
PAIR_STRIDE = 7
PAIRS = get_all_pairs(len(GRAPH))[::PAIR_STRIDE]


@pytest.fixture(scope="module")
def features(build_pair_data):
    return compute_features(collate([build_pair_data(GRAPH)], CPU))


def get_pair_group(features, name):
    return features.pair[::PAIR_STRIDE, PAIR_FEATURES.columns[name]].numpy()


def get_other_nodes(pair):
    return np.setdiff1d(np.arange(len(GRAPH)), pair)


@pytest.mark.parametrize("classes", [None, np.arange(len(GRAPH)) % 3])
def test_each_group_has_its_declared_width(build_pair_data, classes):
    inputs = FeatureInputs(collate([build_pair_data(GRAPH, classes=classes)], CPU))
    for group in PAIR_FEATURES.groups:
        assert len(group.compute(PairInputs(inputs, slice(0, 50)))) == group.width, group.name
    for group in NODE_FEATURES.groups:
        assert len(group.compute(inputs)) == group.width, group.name
    for group in GRAPH_FEATURES.groups:
        assert len(group.compute(inputs.batch)) == group.width, group.name


def test_three_edge_paths_match_enumeration(features):
    counts = [sum(len(path) == 4 for path in nx.all_simple_paths(GRAPH, *pair, 3)) for pair in PAIRS]
    assert get_pair_group(features, "three_edge_paths")[:, 0] == pytest.approx(np.log1p(counts) / 2, abs=1e-5)


def test_first_passage_walks_avoid_both_endpoints(features):
    weights = []
    for source, target in PAIRS:
        others = get_other_nodes([source, target])
        transition = (ADJACENCY / DEGREE)[:, others]
        weights.append(transition[source] @ np.linalg.matrix_power(transition[others], 2) @ ADJACENCY[others, target])
    four_step_walks = get_pair_group(features, "first_passage_walks")[:, 2]
    assert four_step_walks == pytest.approx((np.log(np.array(weights) + 2e-4) + 4) / 3, abs=0.01)


def test_ridge_prediction_holds_out_both_endpoints(features):
    penalty_index = 1
    scaled = ADJACENCY / np.outer(DEGREE, DEGREE) ** 0.25
    shift = 1j * (FEATURE_CONFIG.ridge_penalties[penalty_index] * (scaled**2).sum(1).mean()) ** 0.5
    predictions = []
    for source, target in PAIRS:
        others = get_other_nodes([source, target])
        shifted = scaled[np.ix_(others, others)] - shift * np.eye(len(others))
        coefficients = np.linalg.solve(shifted, scaled[others, target])
        predictions.append((scaled[source, others] @ coefficients).real * (DEGREE[source] * DEGREE[target]) ** 0.25)
    expected = np.sign(predictions) * np.log1p(10 * np.abs(predictions)) / 1.5
    assert get_pair_group(features, "ridge_predictions")[:, penalty_index] == pytest.approx(expected, abs=0.01)


def test_clustering_matches_networkx(features):
    clustering = features.node[:, NODE_FEATURES.columns["clustering"]][:, 0].numpy()
    assert clustering / 2 == pytest.approx(list(nx.clustering(GRAPH).values()), abs=1e-6)


@pytest.mark.parametrize("external_degree", [0, 10**6])
@pytest.mark.parametrize(
    "graph", [nx.star_graph(60), nx.complete_graph(120), nx.disjoint_union(nx.path_graph(3), nx.empty_graph(2))]
)
def test_resolvent_is_exact_once_the_krylov_subspace_is_exhausted(build_pair_data, graph, external_degree):
    data = replace(build_pair_data(graph), external_degree=np.full(len(graph), external_degree))
    inputs = FeatureInputs(collate([data], CPU))
    scale = inputs.resolvent.node_scale.numpy()
    scaled = nx.to_numpy_array(graph) * np.outer(scale, scale)
    expected = np.linalg.inv(scaled - 1j * inputs.resolvent.shift[0, 0].item() * np.eye(len(graph)))
    for entries, index in ((inputs.forward, data.pairs.T), (inputs.diagonal, np.diag_indices(len(graph)))):
        real, imaginary = entries.resolvent[:: len(FEATURE_CONFIG.ridge_penalties)].numpy()
        np.testing.assert_allclose(real + 1j * imaginary, expected[tuple(index)], atol=1e-4)
