from collections import defaultdict
from itertools import compress, product

import networkx as nx

import graphedit_core as ge
from graphedit_core.network.style import STYLE_PROPERTIES, find_infeasibilities


def compute_expected_style(graph):
    return 2 * graph.size(), max(degree for _, degree in graph.degree), sum(nx.triangles(graph).values()) // 3


def test_region_style_uses_the_simple_induced_subgraph():
    graph = nx.MultiDiGraph([(0, 1), (1, 0), (1, 2), (2, 0), (2, 2), (2, 3), (3, 4)])
    assert ge.region_style(ge.Network.from_networkx(graph), range(4)) == dict(
        zip(STYLE_PROPERTIES, (8, 3, 1), strict=True)
    )


def test_feasible_targets_have_no_infeasibility():
    feasible_styles = defaultdict(set)
    for graph in nx.graph_atlas_g()[2:]:  # every graph of up to seven nodes
        feasible_styles[len(graph)].add(compute_expected_style(graph))
    for node_count, styles in feasible_styles.items():
        for style, target_mask in product(styles, product([True, False], repeat=3)):
            targets = dict(compress(zip(STYLE_PROPERTIES, style, strict=True), target_mask))
            assert not find_infeasibilities(targets, node_count)


def test_targets_from_another_region_are_scaled_for_size():
    network = ge.Network.from_networkx(
        nx.disjoint_union_all([nx.path_graph(10), nx.complete_graph(5), nx.wheel_graph(9)])
    )
    assert tuple(ge.style_like(network, range(10), range(10, 15)).values()) == compute_expected_style(
        nx.complete_graph(10)
    )
    assert tuple(ge.style_like(network, range(9), range(15, 24)).values()) == compute_expected_style(nx.wheel_graph(9))
