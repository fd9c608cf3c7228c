import networkx as nx
import pytest
import torch

from graphedit_core.diffusion import sparse
from graphedit_core.diffusion.sparse import BatchAdjacency, BlockEntries


def test_sparse_product_gradients_match_dense_product():
    generator = torch.Generator().manual_seed(0)
    edges = torch.tensor(list(nx.karate_club_graph().edges))
    adjacency = BatchAdjacency(edges, 1, 34)
    weights = torch.rand(len(edges), generator=generator, requires_grad=True)
    values = torch.rand(34, 5, generator=generator, requires_grad=True)
    upper = torch.zeros(34, 34).index_put(tuple(edges.T), weights)
    sparse_product = adjacency.matmul(values, weights[adjacency.arc_edge_index])
    dense_product = (upper + upper.T) @ values
    actual = torch.autograd.grad(sparse_product.square().sum(), (weights, values))
    expected = torch.autograd.grad(dense_product.square().sum(), (weights, values))
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("is_symmetric", [False, True])
@pytest.mark.parametrize(("graph_count", "column_count"), [(1, None), (1, 70), (2, None)])
def test_block_products_match_dense_product(monkeypatch, graph_count, column_count, is_symmetric):
    monkeypatch.setattr(sparse, "_CPU_BLOCK_ENTRY_COUNT", 1)
    node_count = 150
    graphs = [nx.gnm_random_graph(node_count, 900, seed=seed) for seed in range(graph_count)]
    matrix = torch.tensor(nx.to_numpy_array(nx.disjoint_union_all(graphs)), dtype=torch.float32)
    adjacency = BatchAdjacency(matrix.triu().nonzero(), graph_count, node_count, column_count=column_count)
    rows, columns = torch.block_diag(*torch.ones(graph_count, node_count, node_count)).nonzero()[::7].T
    entries = BlockEntries(adjacency, rows, columns, is_symmetric=is_symmetric)
    blocks = [entries.gather_product(k, adjacency.get_dense_block(k))[None] for k in range(len(adjacency.blocks))]
    is_covered = torch.maximum(rows, columns) % node_count < adjacency.column_count
    assert len(blocks) > 1
    torch.testing.assert_close(entries.merge_blocks(blocks)[0], (matrix @ matrix)[rows, columns] * is_covered)
