import numpy as np
import pytest

from graphedit_core.datasets.generators.geometry import compute_gabriel_edges
from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees
from graphedit_core.training.pretraining.config import GENERATOR_WEIGHTS, DatasetConfig
from graphedit_core.training.pretraining.dataset import GraphDataset

each_generator = pytest.mark.parametrize("generator", GENERATOR_WEIGHTS, ids=lambda generator: generator.__name__)


@each_generator
def test_generator_output_depends_only_on_the_seed(generator):
    first, repeated, other = (generator(np.random.default_rng(seed), 120) for seed in (0, 0, 1))
    assert np.array_equal(first, repeated)
    assert not np.array_equal(first, other)


@each_generator
@pytest.mark.parametrize("node_count", [20, 200])
def test_generator_returns_roughly_the_requested_node_count(generator, node_count):
    linked_node_counts = []
    for seed in range(5):
        edges = generator(np.random.default_rng(seed), node_count)
        linked_node_counts.append(np.count_nonzero(get_degrees(build_simple_adjacency(edges, edges.max() + 1))))
    assert 0.5 * node_count <= np.median(linked_node_counts) <= 1.5 * node_count


def test_gabriel_graph_omits_the_side_opposite_an_obtuse_angle():
    positions = np.array([[0, 0], [2, 0], [1, 0.5]])
    assert compute_gabriel_edges(positions).tolist() == [[0, 2], [1, 2]]


def test_dataset_graphs_are_simple_and_within_the_configured_limits():
    config = DatasetConfig(node_count_quantiles={0: 20, 1: 150}, max_edge_count=400)
    graphs = list(GraphDataset(60, 0, config))
    assert len(graphs) == 60
    for graph in graphs:
        adjacency = graph.adjacency
        assert 2 * len(graph.edges) == adjacency.nnz
        assert adjacency.shape[0] >= config.min_node_count
        assert adjacency.nnz <= 2 * config.max_edge_count
        assert (adjacency != adjacency.T).nnz == 0
        assert not adjacency.diagonal().any()
