import networkx as nx
import numpy as np
import pytest

from graphedit_core.diffusion.data import PairData
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.network.adjacency import get_all_pairs, has_edges
from graphedit_core.subgraphs.labels import encode_one_hot
from graphedit_core.subgraphs.windows import ContextGraph


@pytest.fixture(scope="session")
def build_pair_data():
    """A function that lists all pairs of a networkx graph as editable, optionally permuted and with 3 classes."""

    def build(graph, node_order=None, classes=None):
        adjacency = nx.to_scipy_sparse_array(graph, weight=None, dtype=np.float32)
        label_columns = [] if classes is None else [encode_one_hot(classes, 3)]
        window = ContextGraph.from_adjacency(adjacency, label_columns).extract_window(node_order)
        pairs = get_all_pairs(len(graph))
        return PairData(
            pairs=pairs,
            edge_mask=has_edges(window.adjacency, pairs),
            editable_mask=np.ones(len(pairs), bool),
            external_degree=window.external_degree,
            context=window.context,
            noise_rates=NoiseRates(0.1, 0.01, 0.1, label_noise_rate=0.1),
            labels=window.labels,
        )

    return build
