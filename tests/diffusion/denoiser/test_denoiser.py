import networkx as nx
import numpy as np
import torch

from graphedit_core.diffusion import sparse
from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.network.adjacency import get_all_pairs
from graphedit_core.runtime.devices import CPU


def predict(*graphs):
    return make_predictor(Model.untrained().get_denoiser(CPU))(collate(graphs, CPU))


def test_denoiser_is_equivariant_to_node_order(build_pair_data):
    graph = nx.les_miserables_graph()
    rng = np.random.default_rng(0)
    node_order = rng.permutation(len(graph))
    classes = rng.integers(-1, 3, len(graph))
    original = predict(build_pair_data(graph, None, classes))
    permuted = predict(build_pair_data(graph, node_order, classes))

    source, target = get_all_pairs(len(graph)).T
    logit_matrix = np.zeros((len(graph), len(graph)))
    logit_matrix[source, target] = original.edge_logits
    logit_matrix[target, source] = original.edge_logits
    np.testing.assert_allclose(logit_matrix[node_order[source], node_order[target]], permuted.edge_logits, atol=2e-3)
    np.testing.assert_allclose(original.label_log_probs[0, node_order], permuted.label_log_probs[0], atol=2e-3)


def test_denoiser_is_invariant_to_padding_and_column_blocks(build_pair_data, monkeypatch):
    small = build_pair_data(nx.karate_club_graph())
    large = build_pair_data(nx.les_miserables_graph())
    expected = torch.cat([predict(small).edge_logits, predict(large).edge_logits])
    monkeypatch.setattr(sparse, "_CPU_BLOCK_ENTRY_COUNT", 1)
    torch.testing.assert_close(predict(small, large).edge_logits, expected, atol=2e-3, rtol=0)
