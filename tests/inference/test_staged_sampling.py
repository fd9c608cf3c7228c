import networkx as nx
import numpy as np
import pytest
import torch

import graphedit_core as ge
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.sampler import DenoiserOutput
from graphedit_core.inference import context_prior, stitching
from graphedit_core.inference.patch_partition import PatchPartition
from graphedit_core.inference.staged_sampling import make_cached_predictor, sample_in_stages
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.privacy.queries import query_triangle_count
from graphedit_core.privacy.release import release_statistics
from graphedit_core.runtime.devices import CPU


def build_first_condition(graph):
    adjacency = ge.Network.from_networkx(graph).adjacency
    partition = PatchPartition.from_adjacency(adjacency, None)
    return partition.build_patch_condition(partition.rounds[0][0], adjacency)


@pytest.fixture(scope="module")
def start():
    condition = build_first_condition(nx.barabasi_albert_graph(200, 4, seed=0))
    return collate([condition.sample_prior(np.random.default_rng(0))], CPU)


def compute_independent_edge_logits(state, prior=0.1):
    """Return the exact posterior for a graph whose pairs are independent edges with probability `prior`."""
    deletion_rate = state.noise_rates.deletion_rate
    insertion_rate = state.noise_rates.insertion_rate
    likelihood_given_edge = torch.where(state.edge_mask, 1 - deletion_rate, deletion_rate)
    likelihood_given_non_edge = torch.where(state.edge_mask, insertion_rate, 1 - insertion_rate)
    return (prior * likelihood_given_edge / ((1 - prior) * likelihood_given_non_edge)).log()


def test_cached_predictor_is_exact_for_independent_edges(start):
    scored_state = start.scale_noise(0.6)
    predict = make_cached_predictor(scored_state, compute_independent_edge_logits(scored_state))
    later_state = start.with_edge_state(start.edge_mask.flip(0)).scale_noise(0.2)
    assert torch.allclose(predict(later_state).edge_logits, compute_independent_edge_logits(later_state), atol=1e-4)


def test_predictor_runs_once_per_stage_on_states_with_the_noise_of_their_timestep(start):
    states = []

    def predict_no_edges(state):
        states.append(state)
        return DenoiserOutput(torch.full((len(state.editable_index),), -50.0))

    schedule = ((1,), (0.6, 0.5), (0.3, 0.2, 0.1))
    final_state = sample_in_stages(predict_no_edges, start, schedule, torch.Generator().manual_seed(0))
    assert [float(state.timestep) for state in states] == pytest.approx([1, 0.6, 0.3])
    for state in states:
        expected_edge_count = float(state.noise_rates.insertion_rate) * len(start.pairs)
        assert int(state.edge_mask.sum()) == pytest.approx(expected_edge_count, rel=0.2)
    assert not final_state.edge_mask.any()


def test_patch_condition_has_the_triangles_and_clustering_of_its_graph():
    graph = nx.powerlaw_cluster_graph(150, 3, 0.5, seed=0)
    condition = build_first_condition(graph)
    assert condition.triangle_count == sum(nx.triangles(graph).values()) / 3
    assert condition.clustering == pytest.approx(nx.average_clustering(graph))


@pytest.mark.parametrize(
    ("graph", "round_index", "expected_name"),
    [
        (nx.watts_strogatz_graph(60, 6, 0.1, seed=0), 0, "clustered_schedule"),
        (nx.watts_strogatz_graph(60, 6, 0.1, seed=0), 1, "clustered_schedule"),
        (nx.complete_bipartite_graph(4, 8), 1, "clustered_schedule"),
        (nx.cycle_graph(60), 0, "default_schedule"),
        (nx.cycle_graph(60), 1, "cut_schedule"),
    ],
)
def test_schedule_follows_the_clustering_and_the_round(graph, round_index, expected_name):
    partition = PatchPartition.from_adjacency(ge.Network.from_networkx(graph).adjacency, None)
    schedule = stitching._select_schedule(partition, [build_first_condition(graph)], round_index)
    assert schedule == getattr(stitching.CONFIG, expected_name)


def test_temperature_search_on_a_node_sample_fits_the_whole_network(monkeypatch):
    network = ge.Network.from_networkx(nx.watts_strogatz_graph(4000, 10, 0.3, seed=0))
    statistics = release_statistics(network, 100)
    monkeypatch.setattr(context_prior, "CONFIG", context_prior.ContextPriorConfig(search_edge_count=4000))
    assert len(context_prior._select_search_nodes(statistics)) <= 1000
    adjacency = context_prior.sample_context_graph(statistics, np.random.default_rng(0))
    triangle_count = query_triangle_count(adjacency, statistics.degree_cap).values[0]
    assert triangle_count == pytest.approx(statistics.triangle_count, rel=0.3)
    assert np.abs(get_degrees(adjacency) - statistics.degrees).mean() < 0.2
