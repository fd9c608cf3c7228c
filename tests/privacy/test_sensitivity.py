"""Brute-force checks of each query's sensitivity: every pair of a graph is toggled."""

from functools import partial
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.adjacency import build_simple_adjacency, get_all_pairs, get_edge_pairs
from graphedit_core.network.arcs import get_one_way_arcs
from graphedit_core.network.mixing import NodeClasses
from graphedit_core.privacy import queries

QUERY_FUNCTIONS = {
    "node degrees": queries.query_node_degrees,
    "edge count": queries.query_edge_count,
    "degree distribution, threshold 1": partial(queries.query_degree_distribution, threshold=1),
    "degree distribution, threshold 3": partial(queries.query_degree_distribution, threshold=3),
    "triangles, cap 2": partial(queries.query_triangle_count, degree_cap=2),
    "triangles, cap 4": partial(queries.query_triangle_count, degree_cap=4),
    "degree mixing, cap 2": partial(queries.query_degree_mixing, degree_cap=2, degree_center=1),
    "degree mixing, cap 3": partial(queries.query_degree_mixing, degree_cap=3, degree_center=0),
    "degree mixing, cap 4": partial(queries.query_degree_mixing, degree_cap=4, degree_center=3),
    "class matrix": partial(queries.query_class_mixing, classes=NodeClasses(np.arange(12) % 3, 3)),
    "same class": partial(queries.query_class_mixing, classes=NodeClasses(np.arange(12) % 9, 9)),
}


def list_graphs():
    """Return every graph of 5 nodes up to isomorphism, and larger ones that maximize the change of a query."""
    graphs = [graph for graph in nx.graph_atlas_g()[:53] if len(graph) == 5]
    graphs.append(nx.complete_bipartite_graph(2, 10))
    graphs.append(nx.disjoint_union(nx.complete_graph(6), nx.complete_graph(6)))
    graphs.append(nx.disjoint_union(nx.complete_graph(3), nx.complete_graph(3)))
    graphs.append(nx.gnp_random_graph(9, 0.6, seed=0))
    return graphs


@pytest.fixture(scope="module")
def neighborhoods():
    """Each adjacency matrix, with those that differ from it in one pair."""
    neighborhoods = []
    for graph in list_graphs():
        pairs = get_all_pairs(len(graph))
        edge_mask = np.array([graph.has_edge(*pair) for pair in pairs])
        neighbors = [
            build_simple_adjacency(pairs[mask], len(graph)) for mask in edge_mask ^ np.eye(len(pairs), dtype=bool)
        ]
        neighborhoods.append((build_simple_adjacency(pairs[edge_mask], len(graph)), neighbors))
    return neighborhoods


@pytest.mark.parametrize("name", QUERY_FUNCTIONS)
def test_sensitivity_bounds_the_change_of_one_edge(neighborhoods, name):
    run_query = QUERY_FUNCTIONS[name]
    max_change = 0
    for adjacency, neighbors in neighborhoods:
        query = run_query(adjacency)
        max_change = max(max_change, *(abs(run_query(other).values - query.values).sum() for other in neighbors))
    assert max_change <= query.sensitivity
    assert max_change >= query.sensitivity / 4  # the graphs come close to the worst case


def test_triangle_query_equals_its_definition():
    graph = nx.gnp_random_graph(12, 0.5, seed=1)
    triangles = [nodes for nodes in combinations(graph, 3) if graph.subgraph(nodes).size() == 3]
    expected = sum(min(1, 5 / np.median([graph.degree[node] for node in nodes])) for nodes in triangles)
    assert expected < len(triangles)
    assert queries.query_triangle_count(ge.Network.from_networkx(graph).adjacency, 5).values == [int(expected)]


@pytest.mark.parametrize("degree_cap", [2, 3])
def test_direction_sensitivities_bound_any_change_of_one_pair(degree_cap):
    """All 4^6 directed graphs of 4 nodes. A pair is unlinked, forward, backward or mutual."""
    pairs = get_all_pairs(4)
    adjacencies = {mask: build_simple_adjacency(pairs[np.array(mask)], 4) for mask in product([False, True], repeat=6)}
    values = np.zeros((4,) * 6 + (2,))
    for index in np.ndindex(values.shape[:-1]):
        states = np.array(index)
        adjacency = adjacencies[tuple(states > 0)]
        arcs = np.vstack([pairs[states == 1], pairs[states == 2, ::-1]])
        results = [queries.query_mutual_count(arcs, adjacency), queries.query_degree_flow(arcs, adjacency, degree_cap)]
        values[index] = [result.values[0] for result in results]
    max_changes = np.max([np.ptp(values, axis=axis).reshape(-1, 2).max(0) for axis in range(6)], axis=0)
    assert max_changes[0] == results[0].sensitivity
    assert 0 < max_changes[1] <= results[1].sensitivity


def test_repeated_rows_and_self_loops_do_not_change_the_inputs_of_the_queries():
    rows = [(0, 1), (0, 1), (0, 1), (1, 2), (2, 1), (2, 1), (2, 2)]
    network = ge.Network(None, pd.DataFrame(rows, columns=["source", "target"]), directed=True)
    assert get_edge_pairs(network.adjacency).tolist() == [[0, 1], [1, 2]]
    assert get_one_way_arcs(network).tolist() == [[0, 1]]
