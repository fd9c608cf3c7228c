import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, get_induced_subgraph
from graphedit_core.subgraphs.positional_encodings import (
    POSITIONAL_ENCODINGS,
    compute_anchor_closeness,
    compute_positional_context,
)
from graphedit_core.subgraphs.samplers import SAMPLERS, SUBSAMPLERS, sample_subgraphs
from graphedit_core.subgraphs.windows import ContextGraph


def build_adjacency(graph):
    return build_simple_adjacency(np.array(graph.edges).reshape(-1, 2), len(graph))


@st.composite
def draw_adjacency(draw):
    """Often disconnected, with isolated nodes, and sometimes with a hub."""
    node_count = draw(st.integers(2, 40))
    node = st.integers(0, node_count - 1)
    pairs = draw(st.lists(st.tuples(node, node), max_size=3 * node_count))
    hub = [(0, other) for other in range(draw(st.integers(0, node_count)))]
    return build_simple_adjacency(np.array([(0, 1), *pairs, *hub]), node_count)


@pytest.mark.parametrize("sampler", SAMPLERS)
@settings(derandomize=True, deadline=None, max_examples=30)
@given(draw_adjacency(), st.sampled_from(SUBSAMPLERS), st.integers(4, 20), st.integers(1, 3), st.booleans())
def test_subgraphs_are_connected_capped_and_cover_every_node(
    sampler, adjacency, subsample, max_nodes, hops, skip_covered_nodes
):
    options = {
        "sampler": sampler,
        "subsample": subsample,
        "max_nodes": max_nodes,
        "hops": hops,
        "skip_covered_nodes": skip_covered_nodes,
    }
    subgraphs = list(sample_subgraphs(adjacency, np.random.default_rng(0), **options))
    assert set(np.concatenate(subgraphs)) == set(range(adjacency.shape[0]))
    for nodes in subgraphs:
        assert len(set(nodes)) == len(nodes)
        assert len(nodes) <= max_nodes
        assert connected_components(get_induced_subgraph(adjacency, nodes))[0] == 1
        if len(nodes) == 1:
            assert get_degrees(adjacency)[nodes[0]] == 0


@pytest.mark.parametrize("hops", [1, 2, 3])
def test_egonet_below_max_nodes_is_complete(hops):
    graph = nx.karate_club_graph()
    for nodes in sample_subgraphs(build_adjacency(graph), np.random.default_rng(0), hops=hops):
        assert set(nodes) == set(nx.ego_graph(graph, nodes[0], hops))


def test_metis_subgraph_includes_its_halo():
    cliques = nx.ring_of_cliques(6, 8)
    subgraphs = list(
        sample_subgraphs(build_adjacency(cliques), np.random.default_rng(0), sampler="metis", max_nodes=16)
    )
    cores = [set(range(first, first + 8)) for first in range(0, 48, 8)]
    assert sorted(map(sorted, subgraphs)) == sorted(sorted(core | nx.node_boundary(cliques, core)) for core in cores)


def test_degree_subsampling_prefers_high_degree_nodes():
    adjacency = build_adjacency(nx.barabasi_albert_graph(150, 3, seed=0))

    def compute_mean_degree(subsample):
        subgraphs = sample_subgraphs(adjacency, np.random.default_rng(0), subsample=subsample, max_nodes=10)
        return get_degrees(adjacency)[np.concatenate(list(subgraphs))].mean()

    assert compute_mean_degree("degree") > 1.3 * compute_mean_degree("uniform")


@pytest.mark.parametrize("kind", POSITIONAL_ENCODINGS)
@settings(derandomize=True, deadline=None, max_examples=20)
@given(draw_adjacency())
def test_positional_context_is_finite_and_has_no_other_node_features(kind, adjacency):
    context = compute_positional_context(ContextGraph.from_adjacency(adjacency), kind)
    assert np.isfinite(context.eigenvectors).all()
    assert not context.degree.any()
    assert not context.node_features.any()
    if kind == "none":
        assert not context.eigenvectors.any()


@pytest.mark.parametrize("kind", ["laplacian", "anchors"])
def test_encodings_are_closest_within_a_clique_of_a_disconnected_network(kind):
    graph = nx.disjoint_union(nx.ring_of_cliques(3, 10), nx.ring_of_cliques(2, 10))
    vectors = compute_positional_context(ContextGraph.from_adjacency(build_adjacency(graph)), kind).eigenvectors
    distance = np.linalg.norm(vectors[:, None] - vectors, axis=2)
    clique = np.arange(50) // 10
    means = np.array([[distance[clique == a][:, clique == b].mean() for b in range(5)] for a in range(5)])
    assert means.argmin(1).tolist() == list(range(5))


def test_anchor_closeness_falls_with_distance_and_reaches_every_component():
    graph = nx.disjoint_union(nx.path_graph(30), nx.path_graph(3))
    closeness = compute_anchor_closeness(build_adjacency(graph), np.arange(33) // 30)
    distances = nx.single_source_shortest_path_length(graph, closeness[:, 0].argmax())
    assert closeness[:, 0] == pytest.approx([1 / (1 + distances.get(node, np.inf)) for node in graph])
    assert closeness.max(1).all()
