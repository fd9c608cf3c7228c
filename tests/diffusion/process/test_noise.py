from itertools import product

import networkx as nx
import numpy as np
import pytest
import torch
from scipy.sparse.csgraph import connected_components

from graphedit_core.diffusion.process.corruption import sample_deleted_edges, sample_inserted_edges
from graphedit_core.diffusion.process.posterior import compute_flip_probability, compute_label_posterior
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.network.adjacency import flip_pairs, has_edges

LES_MISERABLES = nx.to_scipy_sparse_array(nx.les_miserables_graph(), weight=None)


def build_transition_matrix(noise, stationary_probs):
    return (1 - noise) * np.eye(len(stationary_probs)) + noise * np.asarray(stationary_probs)[None]


def enumerate_posterior(clean_probs, observed, stationary_probs, noise_t, noise_s):
    """Return P(x_s | x_t = observed), by summing the forward process over x_0."""
    step_matrix = build_transition_matrix((noise_t - noise_s) / (1 - noise_s), stationary_probs)
    matrix_s = build_transition_matrix(noise_s, stationary_probs)
    np.testing.assert_allclose(matrix_s @ step_matrix, build_transition_matrix(noise_t, stationary_probs))
    joint = matrix_s * step_matrix[:, observed]
    return np.asarray(clean_probs) @ (joint / joint.sum(1, keepdims=True))


@pytest.mark.parametrize(("density", "observed", "noise_t"), list(product([0.03, 0.5], [0, 1], [0.4, 1.0])))
def test_edge_posterior_matches_enumeration(density, observed, noise_t):
    clean_probs = [0.3, 0.7]
    stationary_probs = [1 - density, density]
    expected = enumerate_posterior(clean_probs, observed, stationary_probs, noise_t, 0.25)[1 - observed]
    arguments = torch.tensor([clean_probs[1 - observed], stationary_probs[observed], noise_t, 0.25])
    assert compute_flip_probability(*arguments).item() == pytest.approx(expected, abs=1e-6)


def test_last_step_samples_the_prediction_even_at_tiny_rates():
    assert compute_flip_probability(*torch.tensor([0.8, 1.0, 1e-6, 0.0])).item() == pytest.approx(0.8)


def test_label_posterior_matches_enumeration():
    clean_probs = [0.1, 0.6, 0.3]
    prior = [0.5, 0.2, 0.3]
    actual = compute_label_posterior(*map(torch.tensor, (clean_probs, [0.0, 0.0, 1.0], prior, 0.7, 0.3)))
    np.testing.assert_allclose(actual, enumerate_posterior(clean_probs, 2, prior, 0.7, 0.3), atol=1e-6)


@pytest.mark.parametrize("keep_connected", [True, "auto"])
def test_deleted_edges_keep_the_network_connected(keep_connected):
    deleted = sample_deleted_edges(LES_MISERABLES, 0.5, np.random.default_rng(0), keep_connected=keep_connected)
    assert len(deleted) == 127
    assert has_edges(LES_MISERABLES, deleted).all()
    assert connected_components(flip_pairs(LES_MISERABLES, deleted))[0] == 1


@pytest.mark.parametrize(("keep_connected", "expected_count"), [(True, 0), (False, 5), ("auto", 5)])
def test_tree_edges_are_deleted_unless_connectivity_is_required(keep_connected, expected_count):
    tree = nx.to_scipy_sparse_array(nx.path_graph(11))
    deleted = sample_deleted_edges(tree, 0.5, np.random.default_rng(0), keep_connected=keep_connected)
    assert len(deleted) == expected_count


def test_two_hop_insertions_are_non_edges_with_a_common_neighbor():
    inserted = sample_inserted_edges(LES_MISERABLES, 0.2, np.random.default_rng(0), two_hop_fraction=1)
    assert len(inserted) == 51
    assert not has_edges(LES_MISERABLES, inserted).any()
    assert has_edges(LES_MISERABLES @ LES_MISERABLES, inserted).all()


def test_noise_rates_reproduce_the_observed_density():
    adjacency = nx.to_scipy_sparse_array(nx.karate_club_graph(), weight=None)
    rates = NoiseRates.from_error_rates(adjacency, missing_rate=0.2, false_rate=0.1)
    observed_density = (1 - rates.deletion_rate) * rates.density + rates.insertion_rate * (1 - rates.density)
    assert observed_density == pytest.approx(78 / 561)
