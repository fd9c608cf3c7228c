import networkx as nx
import numpy as np
import pytest

from graphedit_core.subgraphs.egonet_dataset import LabeledEgonet
from graphedit_core.subgraphs.egonet_labels import EgonetLabels, combine_affinities, to_classes, to_labels


def build_egonet(alter_graph):
    graph = nx.full_join(nx.empty_graph(1), alter_graph, rename=("ego", "alter"))
    return LabeledEgonet(nx.to_scipy_sparse_array(graph), np.arange(len(graph)) % 4)


def test_smaller_clique_is_the_minor_community():
    egonet = build_egonet(nx.disjoint_union(nx.complete_graph(8), nx.complete_graph(5)))
    labels = EgonetLabels.from_egonet(egonet)
    assert (labels.labels // 4).tolist() == [0] * 9 + [1] * 5
    assert to_classes(labels.labels).tolist() == egonet.classes.tolist()
    assert labels.community_affinity[0, 1] < 0 < labels.community_affinity[1, 1]


@pytest.mark.parametrize("alter_graph", [nx.empty_graph(1), nx.empty_graph(5), nx.complete_graph(6), nx.star_graph(6)])
def test_egonet_without_communities_has_its_classes_as_labels(alter_graph):
    egonet = build_egonet(alter_graph)
    labels = EgonetLabels.from_egonet(egonet)
    assert labels.labels.tolist() == egonet.classes.tolist()
    assert not labels.community_affinity.any()


def test_label_affinity_adds_community_and_class_affinities():
    affinity = combine_affinities(np.array([[0, 100], [100, 200]]), np.arange(16).reshape(4, 4))
    assert to_labels([3]) == (3, 7)
    assert affinity[1, 7] == 100 + 7
    assert affinity[6, 4] == 200 + 8
