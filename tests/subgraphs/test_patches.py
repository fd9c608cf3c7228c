import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.network.adjacency import encode_pairs, get_all_pairs, get_edge_pairs
from graphedit_core.subgraphs.patches import partition_into_patches

GRAPHS = {
    "random": nx.gnm_random_graph(900, 2500, seed=0),
    "star": nx.star_graph(800),
    "linked hubs": nx.Graph([(0, 1), *((leaf % 2, leaf) for leaf in range(2, 1500))]),
    "path": nx.path_graph(700),
    "pairs": nx.Graph([(node, node + 1) for node in range(0, 900, 2)]),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_each_edge_and_pair_is_owned_by_at_most_one_patch(name):
    adjacency = ge.Network.from_networkx(GRAPHS[name]).adjacency
    node_count = adjacency.shape[0]
    edge_keys = []
    owned_keys = []
    patches = [patch for patches in partition_into_patches(adjacency) for patch in patches]
    for patch in patches:
        pairs = get_all_pairs(len(patch.nodes))
        assert len(patch.nodes) < 280
        assert patch.get_owned_pair_mask()[patch.adjacency.nonzero()].all()
        edge_keys += encode_pairs(patch.nodes[get_edge_pairs(patch.adjacency)], node_count).tolist()
        owned_keys += encode_pairs(patch.nodes[pairs[patch.get_owned_pair_mask()[tuple(pairs.T)]]], node_count).tolist()
    assert sorted(edge_keys) == np.sort(encode_pairs(get_edge_pairs(adjacency), node_count)).tolist()
    assert len(owned_keys) == len(set(owned_keys))
    assert len(patches) < 25


def test_star_is_covered_in_one_round():
    assert len(partition_into_patches(ge.Network.from_networkx(nx.star_graph(5000)).adjacency)) == 1
