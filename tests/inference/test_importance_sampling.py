import networkx as nx
import numpy as np
import pytest
import torch

import graphedit_core as ge
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.guidance.moment_matching import compute_pair_lengths, match_moments
from graphedit_core.diffusion.sampler import DenoiserOutput, ReverseStep
from graphedit_core.inference.importance_sampling import PairSampler
from graphedit_core.inference.patch_partition import PatchPartition
from graphedit_core.runtime.devices import CPU


@pytest.fixture(scope="module")
def patch_state():
    adjacency = ge.Network.from_networkx(nx.barabasi_albert_graph(200, 2, seed=0)).adjacency
    partition = PatchPartition.from_adjacency(adjacency, None)
    condition = partition.build_patch_condition(partition.rounds[0][0], adjacency)
    return condition, collate([condition.sample_prior(np.random.default_rng(0))], CPU)


def test_pair_sample_is_small_lists_every_edge_and_is_unbiased(patch_state):
    _, batch = patch_state
    sampler = PairSampler(batch)
    generator = torch.Generator().manual_seed(0)
    samples = [sampler.sample_pairs(batch, generator) for _ in range(20)]
    assert all(sample.state.edge_mask.sum() == batch.edge_mask.sum() for sample in samples)
    assert all(len(sample.state.pairs) < len(batch.pairs) / 4 for sample in samples)
    estimated_pair_count = np.mean([(-sample.log_inclusion_probs).exp().sum() for sample in samples])
    assert estimated_pair_count == pytest.approx(len(batch.pairs), rel=0.05)


def test_guidance_matches_degrees_and_degree_products(patch_state):
    condition, batch = patch_state
    apply_guidance = match_moments(
        batch, torch.tensor([float(condition.degree_product_sum)]), torch.zeros(1), torch.zeros(1)
    )
    step = ReverseStep(batch, 1, 0.9, torch.Generator())
    probabilities = apply_guidance(step, DenoiserOutput(torch.full((len(batch.pairs),), -4.0))).edge_logits.sigmoid()
    degree = torch.zeros(200).index_add(0, batch.pairs.flatten(), probabilities.repeat_interleave(2))
    assert degree == pytest.approx(batch.degree, abs=0.1)
    assert probabilities @ batch.degree[batch.pairs].prod(1) == pytest.approx(condition.degree_product_sum, rel=0.01)


def compute_guided_probabilities(condition, state, *, timestep, triangle_count=0.0, real_edge_mask=None):
    """Return the edge probabilities after `match_moments` guides a uniform prediction."""
    pair_count = len(state.pairs)
    real_edge_mask = torch.zeros(pair_count) if real_edge_mask is None else real_edge_mask
    min_total_length = real_edge_mask @ compute_pair_lengths(state, state.editable_index)
    degree_products = torch.tensor([float(condition.degree_product_sum)])
    apply_guidance = match_moments(state, degree_products, torch.tensor([triangle_count]), min_total_length[None])
    step = ReverseStep(state, timestep, timestep / 2, torch.Generator())
    return apply_guidance(step, DenoiserOutput(torch.full((pair_count,), -4.0))).edge_logits.sigmoid()


@pytest.mark.parametrize("triangle_count", [60.0, 150.0])
def test_guidance_matches_the_triangle_count_to_first_order(patch_state, triangle_count):
    condition, _ = patch_state
    timestep = 0.2
    state = collate([condition.add_noise(condition.reference_edge_mask, timestep, np.random.default_rng(0))], CPU)
    probabilities = compute_guided_probabilities(condition, state, timestep=timestep, triangle_count=triangle_count)

    adjacency = torch.zeros(200, 200)
    adjacency[tuple(state.pairs[state.edge_mask].T)] = 1
    adjacency = adjacency + adjacency.T
    common_neighbor_counts = (adjacency @ adjacency)[tuple(state.pairs.T)]
    current_count = (adjacency @ adjacency @ adjacency).trace() / 6
    estimated_count = current_count + (probabilities - state.edge_mask.float()) @ common_neighbor_counts
    # The fraction of triangles that keep two or three edges.
    visible_fraction = 3 * (1 - timestep) ** 2 - 2 * (1 - timestep) ** 3
    assert float(estimated_count) == pytest.approx(visible_fraction * triangle_count, rel=0.05)


def test_guidance_bounds_the_cosine_distance_below_by_that_of_the_reference_edges(patch_state):
    condition, state = patch_state
    distances = 1 - torch.cosine_similarity(*state.eigenvectors[state.pairs.T], dim=1)
    unconstrained = compute_guided_probabilities(condition, state, timestep=1)

    def build_edge_mask(quantile):
        """Select as many pairs as there are edges, at this quantile of the distances."""
        rows = distances.argsort()[int(quantile * len(distances)) :][: condition.reference_edge_mask.sum()]
        return torch.zeros(len(distances)).index_fill(0, rows, 1)

    distant_mask = build_edge_mask(0.75)
    raised = compute_guided_probabilities(condition, state, timestep=1, real_edge_mask=distant_mask)
    assert unconstrained @ distances < 0.9 * distant_mask @ distances
    assert float(raised @ distances) == pytest.approx(float(distant_mask @ distances), rel=0.02)
    unchanged = compute_guided_probabilities(condition, state, timestep=1, real_edge_mask=build_edge_mask(0.1))
    assert float(unchanged @ distances) == pytest.approx(float(unconstrained @ distances), rel=1e-3)
