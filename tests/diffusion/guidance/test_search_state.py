"""The incremental counts of the local search against a full recomputation."""

import networkx as nx
import numpy as np
import pytest

from graphedit_core.diffusion.guidance.search_state import LocalSearchState


@pytest.mark.parametrize("max_degree", [3, 6, 11])
def test_flip_effects_match_recomputed_counts(max_degree):
    graph = nx.gnp_random_graph(12, 0.4, seed=0)
    targets = {"degree_sum": 40, "triangles": 9, "max_degree": max_degree}
    state = LocalSearchState(nx.to_numpy_array(graph), targets, np.full(12, 11))
    hub = state.hub

    def compute_counts(adjacency):
        degrees = adjacency.sum(1)
        violation = (degrees - max_degree).clip(0).sum() + max(max_degree - degrees[hub], 0)
        return np.array([degrees.sum() / 2, np.trace(np.linalg.matrix_power(adjacency, 3)) / 6, violation])

    initial_counts = compute_counts(state.adjacency)
    sources, target_nodes = np.triu_indices(12, 1)
    batch_effects = np.column_stack(state.compute_effects(sources, target_nodes))
    for source, target, batch_effect in zip(sources.tolist(), target_nodes.tolist(), batch_effects, strict=True):
        effect = state.compute_effect(source, target)
        state.flip(source, target)
        expected = compute_counts(state.adjacency) - initial_counts
        state.flip(source, target)
        assert list(effect) == expected.tolist()
        assert batch_effect.tolist() == expected.tolist()
