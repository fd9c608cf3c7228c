import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.columns import get_node_column
from graphedit_core.network.two_mode import UNKNOWN_SIDE, allows_link, get_two_mode_sides


def build_network(pairs, nodes=None, directed=False):
    return ge.Network(nodes, pd.DataFrame(list(pairs), columns=["source", "target"]), directed)


def list_authorships():
    """Many components, with too few cycles overall for the structure to show the sides."""
    rng = np.random.default_rng(0)
    return sorted({(f"author{rng.integers(120)}", f"paper{rng.integers(100)}") for _ in range(150)})


def alternate_directions(pairs):
    return [pair[::-1] if row % 2 else pair for row, pair in enumerate(pairs)]


def test_disjoint_columns_give_the_sides_in_every_component():
    network = build_network(list_authorships(), pd.DataFrame(index=["isolated"]))
    expected = [{"a": 1, "p": 2, "i": UNKNOWN_SIDE}[node[0]] for node in network.ids]
    assert get_two_mode_sides(network).tolist() == expected
    assert get_node_column(network, "side").fillna(UNKNOWN_SIDE).tolist() == expected


@pytest.mark.parametrize(
    "graph",
    [nx.star_graph(30), nx.path_graph(3), nx.cycle_graph(4), nx.balanced_tree(2, 5), nx.karate_club_graph()],
    ids=["star", "path", "square", "tree", "odd cycles"],
)
def test_chance_bipartiteness_is_no_evidence(graph):
    nodes = pd.DataFrame({"role": ["hub"] + ["member"] * (len(graph) - 1)})
    assert get_two_mode_sides(build_network(graph.edges, nodes)) is None


def test_structural_sides_are_not_compared_across_components():
    # 12 independent cycles, but edges - nodes + 1 is 7.
    graph = nx.disjoint_union_all([nx.complete_bipartite_graph(2, 3)] * 6)
    network = build_network(alternate_directions(graph.edges), pd.DataFrame(index=range(30)))
    pairs = np.array([[0, 2], [0, 1], [0, 5], [0, 7]])
    assert allows_link(network, pairs).tolist() == [True, False, False, False]


def test_node_column_gives_sides_across_components_and_to_isolated_nodes():
    pairs = list_authorships()
    ids = [*sorted({node for pair in pairs for node in pair}), "paper without authors"]
    nodes = pd.DataFrame({"kind": [node[0] for node in ids]}, index=ids)
    for stored_pairs in (pairs, alternate_directions(pairs)):
        sides = get_two_mode_sides(build_network(stored_pairs, nodes))
        assert sides.tolist() == nodes["kind"].map({"a": 1, "p": 2}).tolist()


def test_constraints_allow_same_side_pairs_only_on_request():
    network = build_network(list_authorships())
    authors = np.flatnonzero(network.ids.str.startswith("author"))[None, :2]
    assert ge.Constraints().get_endpoint_masks(network)[authors[0]].tolist() == [[True, False]] * 2
    assert not ge.Constraints().get_allowed_mask(network, authors).any()
    assert ge.Constraints(two_mode=False).get_allowed_mask(network, authors).all()
    assert ge.Constraints(between=("side", 1, 1)).get_allowed_mask(network, authors).all()


@pytest.mark.parametrize("directed", [False, True])
def test_expand_suggests_only_source_side_to_target_side(directed):
    suggestions = ge.expand(build_network(list_authorships(), directed=directed), rate=0.1, samples=0).suggestions
    assert set(suggestions["source"].str[0]) == {"a"}
    assert set(suggestions["target"].str[0]) == {"p"}


def test_added_edge_keeps_the_columns_disjoint():
    pairs = list_authorships()
    changes = pd.DataFrame({"source": [pairs[-1][1]], "target": [pairs[0][0]], "action": "add"})
    edges = build_network(pairs).apply(changes).edges
    assert edges.iloc[-1][["source", "target"]].tolist() == [pairs[0][0], pairs[-1][1]]


def test_twin_keeps_the_columns_disjoint():
    edges = ge.generate(build_network(list_authorships()).edges, epsilon=None).edges
    assert len(edges) > 100
    assert set(edges["source"]).isdisjoint(edges["target"])
