import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.evaluation.synthesis_metrics import compute_clustering_mmd, compute_homophily, fidelity, find_copies
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset, LabeledEgonet


def build_egonet(edges, classes=None):
    node_count = np.max(edges) + 1
    return LabeledEgonet(
        build_simple_adjacency(np.array(edges), node_count),
        np.zeros(node_count, int) if classes is None else np.array(classes),
    )


def test_find_copies_detects_isomorphism_but_not_equal_degrees():
    real = EgonetDataset.from_network(ge.Network.from_networkx(nx.wheel_graph(7)), np.zeros(7, int))
    spokes = [(0, node) for node in range(1, 7)]
    ring = list(nx.cycle_graph([1, 4, 2, 6, 3, 5]).edges)
    two_rings = [(1, 2), (2, 3), (3, 1), (4, 5), (5, 6), (6, 4)]
    assert find_copies([build_egonet(spokes + ring), build_egonet(spokes + two_rings)], real).tolist() == [True, False]


def test_homophily_matches_manual_calculation():
    # Two of the three edges agree, and two of the six pairs.
    assert compute_homophily(build_egonet([(0, 1), (1, 2), (2, 3)], [3, 3, 0, 0])) == pytest.approx(2 / 3 - 2 / 6)


def test_clustering_mmd_ranges_from_zero_to_two():
    low = [np.zeros(5)] * 3
    high = [np.ones(8)] * 2
    assert compute_clustering_mmd(low, low) == pytest.approx(0)
    assert compute_clustering_mmd(low, high) == pytest.approx(2)


def test_relative_errors_match_networkx():
    graph = nx.karate_club_graph()
    conditions = [ge.Condition("club", "==", "Officer"), ge.Condition("degree", "<", 10)]
    result = ge.synthesize(ge.Network.from_networkx(graph), conditions, count=12)
    real = [nx.ego_graph(graph, node) for node in graph]
    synthetic = [network.to_networkx() for network in result.graphs]
    measures = {"node": len, "edge": nx.number_of_edges, "density": nx.density, "clustering": nx.average_clustering}
    scores = fidelity(result).scores
    for name, measure in measures.items():
        synthetic_mean = np.mean(list(map(measure, synthetic)))
        real_mean = np.mean(list(map(measure, real)))
        assert scores[f"{name}_error"] == pytest.approx(abs(synthetic_mean / real_mean - 1))
