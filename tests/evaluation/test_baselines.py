"""The classic link scores against their definitions."""

import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.evaluation import baselines, low_rank, walk_scores
from graphedit_core.network.adjacency import get_edge_pairs, has_edges

GRAPH = nx.karate_club_graph()
ADJACENCY = ge.Network.from_networkx(GRAPH).adjacency


def list_paths(pair, length):
    """Return the simple paths of `length` edges between the nodes of `pair`. None can use the pair's own edge."""
    return [path for path in nx.all_simple_paths(GRAPH, *pair, cutoff=length) if len(path) == length + 1]


def reconstruct_entry(graph, pair):
    eigenvalues, eigenvectors = np.linalg.eigh(nx.to_numpy_array(graph, weight=None))
    kept = np.argsort(-np.abs(eigenvalues))[: len(graph) // low_rank.NODES_PER_RANK]
    return eigenvectors[list(pair)][:, kept].prod(axis=0) @ eigenvalues[kept]


DEFINITIONS = {
    "Common neighbours": lambda pair: len(list_paths(pair, 2)),
    "Adamic-Adar": lambda pair: next(nx.adamic_adar_index(GRAPH, [pair]))[2],
    "Resource allocation": lambda pair: next(nx.resource_allocation_index(GRAPH, [pair]))[2],
    "L3": lambda pair: sum((GRAPH.degree[u] * GRAPH.degree[v]) ** -0.5 for _, u, v, _ in list_paths(pair, 3)),
    "Local path": lambda pair: len(list_paths(pair, 2)) + 0.01 * len(list_paths(pair, 3)),
    "Low rank": lambda pair: reconstruct_entry(nx.restricted_view(GRAPH, [], [pair]), pair),
}


@pytest.fixture(autouse=True)
def use_small_blocks_and_leave_one_out_folds(monkeypatch):
    monkeypatch.setattr(walk_scores, "BLOCK_ENTRY_COUNT", 200)
    monkeypatch.setattr(low_rank, "BLOCK_ENTRY_COUNT", 200)
    monkeypatch.setattr(low_rank, "FOLD_COUNT", GRAPH.size())
    monkeypatch.setattr(low_rank, "EIGENVALUE_TOLERANCE", 0)


@pytest.mark.parametrize("name", baselines.BASELINE_SCORES)
def test_missing_edges_are_the_non_edges_of_highest_score(name):
    ranking = baselines.rank_missing_edges(ADJACENCY, name, 40, np.random.default_rng(0))
    expected = sorted(map(DEFINITIONS[name], nx.non_edges(GRAPH)), reverse=True)[:40]
    assert not has_edges(ADJACENCY, ranking).any()
    assert [DEFINITIONS[name](tuple(pair)) for pair in ranking.tolist()] == pytest.approx(expected)
    assert baselines.BASELINE_SCORES[name].score_pairs(ADJACENCY, ranking) == pytest.approx(expected)


@pytest.mark.parametrize("name", baselines.BASELINE_SCORES)
def test_false_edges_are_ranked_without_their_own_evidence(name):
    ranking = baselines.rank_false_edges(ADJACENCY, name, GRAPH.size(), np.random.default_rng(0))
    expected = sorted(map(DEFINITIONS[name], GRAPH.edges))
    assert [DEFINITIONS[name](tuple(pair)) for pair in ranking.tolist()] == pytest.approx(expected, abs=1e-8)


def test_walk_limit_skips_the_middle_edges_of_highest_degree_product(monkeypatch):
    monkeypatch.setattr(walk_scores, "MAX_EXACT_OPERATION_COUNT", 0)
    monkeypatch.setattr(walk_scores, "MAX_WALK_COUNT", 2000)
    middle = walk_scores.build_l3_matrix(ADJACENCY)
    edges = get_edge_pairs(ADJACENCY)
    walk_counts = np.array([2 * GRAPH.degree[u] * GRAPH.degree[v] for u, v in edges])
    is_kept = has_edges(middle, edges)
    assert 1800 < walk_counts[is_kept].sum() <= 2000
    assert walk_counts[is_kept].max() <= walk_counts[~is_kept].min()
    expected = [sum(middle[u, v] for _, u, v, _ in list_paths(pair, 3)) for pair in edges.tolist()]
    assert baselines.BASELINE_SCORES["L3"].score_pairs(ADJACENCY, edges) == pytest.approx(expected)


@pytest.mark.parametrize("name", baselines.BASELINE_SCORES)
@pytest.mark.parametrize(
    "graph", [nx.path_graph(2), nx.star_graph(60), nx.complete_graph(30), nx.complete_bipartite_graph(25, 25)], ids=str
)
def test_degenerate_networks_give_valid_rankings(name, graph):
    adjacency = ge.Network.from_networkx(graph).adjacency
    rng = np.random.default_rng(0)
    assert not has_edges(adjacency, baselines.rank_missing_edges(adjacency, name, 5, rng)).any()
    assert has_edges(adjacency, baselines.rank_false_edges(adjacency, name, 1, rng)).tolist() == [True]
