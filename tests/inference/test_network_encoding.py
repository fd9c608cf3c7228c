import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.inference import network_encoding

GRAPH = nx.powerlaw_cluster_graph(700, 3, 0.5, seed=0)  # several column blocks, and one window around any region
REGION = list(range(650, 100, -7)) + list(range(12))


def get_probabilities(network, **options):
    edit = ge.repair_network(network, region=REGION, missing_rate=0.1, false_rate=0.1, samples=0, **options)
    return edit.suggestions.set_index(["source", "target", "action"])["probability"].head(300)


@pytest.mark.parametrize("is_adapted", [False, True])
def test_the_cached_encoding_gives_the_scores_of_a_full_pass(monkeypatch, is_adapted):
    graph = nx.convert_node_labels_to_integers(GRAPH.subgraph(max(nx.connected_components(GRAPH), key=len)))
    network = ge.Network.from_networkx(graph)
    monkeypatch.setattr("graphedit_core.inference.adapter_cache.MIN_PLAIN_LINK_COUNT", 0 if is_adapted else np.inf)
    cached = get_probabilities(network)
    monkeypatch.setattr(network_encoding, "MAX_PASS_COST", 0)
    expected = get_probabilities(network)
    shared = cached.index.intersection(expected.index)
    assert len(shared) > 280
    pd.testing.assert_series_equal(cached[shared], expected[shared], atol=0.02)
    assert (cached[shared] - expected[shared]).abs().median() < 2e-3


def test_a_network_is_encoded_once_for_each_rate(monkeypatch):
    network = ge.Network.from_networkx(nx.Graph(nx.karate_club_graph().edges))
    node_counts = []
    encode = Denoiser.encode

    def record_encode(self, batch, *arguments, **options):
        node_counts.append(batch.node_mask.numel())
        return encode(self, batch, *arguments, **options)

    monkeypatch.setattr(Denoiser, "encode", record_encode)
    for region, rate in ((range(10), 0.1), (range(5, 20), 0.1), (range(10), 0.2)):
        ge.expand(network, region=region, rate=rate, samples=0)
    assert node_counts == [34, 34]
