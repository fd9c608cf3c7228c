"""Each forward and reverse process against its closed form. Reverse steps use an exact predictor."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
import torch
from torch.distributions import Normal

from graphedit_core.diffusion.backbones import BACKBONES, DiGressBackbone, EDGEBackbone, GDSSBackbone, edge, sde
from graphedit_core.diffusion.backbones.dense import compute_dense_degree, to_dense_adjacency
from graphedit_core.diffusion.backbones.digress import compute_spectral_features, count_cycles
from graphedit_core.diffusion.backbones.marginal import gather_log_likelihood_ratio
from graphedit_core.diffusion.backbones.state import BackboneState, with_timestep
from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import DenoiserOutput, sample_reverse_process
from graphedit_core.inference.backbone_scoring import make_low_noise_predictor
from graphedit_core.runtime.devices import CPU

RANDOM_GRAPH = nx.gnp_random_graph(40, 0.5, seed=0)


@pytest.fixture
def generator():
    return torch.Generator().manual_seed(0)


@pytest.fixture
def collate_copies(build_pair_data):
    return lambda graph, count: collate([build_pair_data(graph)] * count, CPU)


@pytest.fixture(params=BACKBONES)
def backbone(request):
    torch.manual_seed(0)
    return BACKBONES[request.param](0.3).requires_grad_(False)


def compute_mean(values):
    return values.float().mean().item()


def compute_std_and_mean(values):
    return torch.stack(torch.std_mean(values))


def to_saturated_output(edge_mask):
    return DenoiserOutput(torch.where(edge_mask, 30.0, -30.0))


def sample_trajectory(backbone, predict, draft, timesteps, generator):
    start = backbone.start(draft, generator)
    transition = backbone.transition(start)
    return list(sample_reverse_process(predict, start, list(timesteps), generator, transition=transition))


def predict_exact_gdss_posterior(state):
    """Return p(x_0 | x_t) for independent edges of probability 0.3."""
    alpha, sigma = sde.get_marginal_scales(state.timestep[0])
    edge_log_likelihood = Normal(alpha, sigma).log_prob(state.continuous_adjacency)
    non_edge_log_likelihood = Normal(0, sigma).log_prob(state.continuous_adjacency)
    edge_logits = edge_log_likelihood - non_edge_log_likelihood + np.log(0.3 / 0.7)
    return DenoiserOutput(edge_logits[state.editable_mask], state.node_state.log_softmax(2))


@pytest.mark.parametrize("timestep", [0.2, 0.7, 1.0])
def test_digress_noise_matches_the_marginal_transition(timestep, collate_copies, generator):
    clean = collate_copies(RANDOM_GRAPH, 50)
    noisy = DiGressBackbone(0.3).add_noise(clean, timestep, generator)
    transition = (1 - timestep) * np.eye(2) + timestep * np.array([0.7, 0.3])
    assert compute_mean(noisy.edge_mask[~clean.edge_mask]) == pytest.approx(transition[0, 1], abs=0.012)
    assert compute_mean(noisy.edge_mask[clean.edge_mask]) == pytest.approx(transition[1, 1], abs=0.012)
    expected_ratio = np.log(transition[1] / transition[0])[noisy.edge_mask.long()]
    np.testing.assert_allclose(gather_log_likelihood_ratio(noisy), expected_ratio, atol=1e-5)


def test_digress_reverse_steps_match_the_forward_marginals(collate_copies, generator):
    backbone = DiGressBackbone(0.3)
    clean = collate_copies(RANDOM_GRAPH, 50)
    timesteps = backbone.get_timesteps(4)
    assert 1 - timesteps == pytest.approx(np.cos(np.linspace(1, 0, 5) * np.pi / 2) ** 2, abs=1e-6)
    output = to_saturated_output(clean.edge_mask)
    states = sample_trajectory(backbone, lambda _: output, clean, timesteps.tolist(), generator)
    for timestep, state in zip(timesteps[1:], states, strict=True):
        assert compute_mean(state.edge_mask[clean.edge_mask]) == pytest.approx(1 - 0.7 * timestep, abs=0.012)
        assert compute_mean(state.edge_mask[~clean.edge_mask]) == pytest.approx(0.3 * timestep, abs=0.012)


def test_digress_cycle_and_spectral_features_ignore_padding(build_pair_data):
    graph = nx.disjoint_union(nx.gnp_random_graph(9, 0.5, seed=1), nx.path_graph(3))
    batch = collate([build_pair_data(graph), build_pair_data(nx.path_graph(15))], CPU)
    adjacency = to_dense_adjacency(batch, batch.edge_mask)
    expected_counts = np.zeros((15, 3))
    for cycle in nx.simple_cycles(graph, length_bound=5):
        expected_counts[cycle, len(cycle) - 3] += 1
    assert expected_counts.any(0).all()
    assert count_cycles(adjacency)[0].numpy() == pytest.approx(expected_counts)

    node_features, graph_features = compute_spectral_features(adjacency, batch.node_mask)
    assert node_features[0, :, 0].numpy() == pytest.approx([0.75] * 9 + [0.25] * 3 + [0] * 3, abs=1e-4)
    eigenvalues = np.linalg.eigvalsh(nx.laplacian_matrix(graph).toarray())
    assert graph_features[0].numpy() == pytest.approx([np.log(2), *np.log1p(eigenvalues[2:7])], abs=1e-4)


def test_edge_forward_process_deletes_nested_edge_sets(collate_copies, generator):
    clean = collate_copies(RANDOM_GRAPH, 50)
    later, earlier = edge.sample_surviving_edges(clean, torch.full([50], 0.6), torch.full([50], 0.2), generator)
    assert not (later & ~earlier).any()
    assert not (earlier & ~clean.edge_mask).any()
    assert compute_mean(earlier[clean.edge_mask]) == pytest.approx(0.8, abs=0.012)
    assert compute_mean(later[earlier]) == pytest.approx(0.4 / 0.8, abs=0.012)


@pytest.mark.parametrize("degree_deficit", range(4))
def test_edge_activation_probability_matches_enumeration(degree_deficit):
    """Each edge that is missing at t = 0.6 was deleted either before s = 0.45 or in this step."""
    total_probability = 0
    active_probability = 0
    for deleted_in_step in product([False, True], repeat=degree_deficit):
        probability = np.prod(np.where(deleted_in_step, 0.15, 0.45))
        total_probability += probability
        if any(deleted_in_step):
            active_probability += probability
    actual = edge.compute_activation_probability(torch.tensor(float(degree_deficit)), 0.6, 0.45)
    assert actual.item() == pytest.approx(active_probability / total_probability)


def test_edge_reverse_steps_link_only_active_nodes(collate_copies, generator):
    clean = collate_copies(nx.cycle_graph(6), 2000)
    inputs = []

    def predict_clean_edges(state):
        inputs.append(state)
        return to_saturated_output(clean.edge_mask[state.editable_mask])

    middle, final = sample_trajectory(EDGEBackbone(0.3), predict_clean_edges, clean, [1, 0.6, 0], generator)
    activation_probability = 1 - 0.6**2
    assert not inputs[0].edge_mask.any()
    assert compute_mean(inputs[0].node_state[..., 1]) == pytest.approx(activation_probability, abs=0.015)
    assert compute_mean(middle.edge_mask[clean.edge_mask]) == pytest.approx(activation_probability**2, abs=0.015)
    assert torch.equal(inputs[1].node_state[..., 1] > 0, compute_dense_degree(middle, middle.edge_mask) < 2)
    assert torch.equal(final.edge_mask, clean.edge_mask)


def test_gdss_noise_solves_its_sde_and_ends_standard_normal(generator):
    config = sde.SDE_CONFIG
    step_count = 400
    simulated = torch.ones(20_000)
    for step in range(step_count):
        beta = (config.beta_start + (config.beta_end - config.beta_start) * (step + 0.5) / step_count) / step_count
        simulated = simulated * (1 - beta / 2) + beta**0.5 * torch.randn(simulated.shape, generator=generator)
        if step + 1 in (80, 200, step_count):
            actual = sde.add_gaussian_noise(torch.ones(20_000), torch.tensor((step + 1) / step_count), generator)
            assert compute_std_and_mean(actual) == pytest.approx(compute_std_and_mean(simulated), abs=0.03)
    assert compute_std_and_mean(actual) == pytest.approx([1, 0], abs=0.07)


def test_gdss_score_is_the_gradient_of_the_log_density(collate_copies):
    timestep = torch.tensor(0.3)
    sample = torch.linspace(-1, 2, 10, requires_grad=True)
    alpha, sigma = sde.get_marginal_scales(timestep)
    density = 0.3 * Normal(alpha, sigma).log_prob(sample).exp() + 0.7 * Normal(0, sigma).log_prob(sample).exp()
    density.log().sum().backward()
    batch = with_timestep(collate_copies(nx.path_graph(5), 1), timestep)
    state = BackboneState.from_batch(batch, torch.zeros(1, 5, 1), sample.detach())
    predicted_x0 = predict_exact_gdss_posterior(state).edge_logits.sigmoid()
    assert sde.compute_score(sample.detach(), predicted_x0, timestep) == pytest.approx(sample.grad, abs=1e-4)


def test_gdss_reverse_steps_match_the_forward_marginals(collate_copies, generator):
    backbone = GDSSBackbone(0.3)
    timesteps = backbone.get_timesteps(48)
    draft = collate_copies(nx.path_graph(40), 25)
    states = sample_trajectory(backbone, predict_exact_gdss_posterior, draft, timesteps, generator)
    for timestep, state in list(zip(timesteps[1:], states, strict=True))[15::8]:
        alpha, sigma = sde.get_marginal_scales(torch.tensor(timestep))
        expected = [(0.21 * alpha**2 + sigma**2).sqrt().item(), 0.3 * alpha.item()]
        assert compute_std_and_mean(state.continuous_adjacency) == pytest.approx(expected, abs=0.04)
    assert compute_mean(states[-1].edge_mask) == pytest.approx(0.3, abs=0.02)


def test_fixed_pairs_are_unchanged_at_every_step(backbone, collate_copies, generator):
    draft = collate_copies(nx.house_graph(), 8).with_editable_mask(torch.arange(80) % 3 > 0)
    states = list(backbone.sample(draft, generator, steps=6))
    for state in states:
        assert torch.equal(state.edge_mask[~draft.editable_mask], draft.edge_mask[~draft.editable_mask])
    assert not torch.equal(states[-1].edge_mask, draft.edge_mask)


def test_networks_are_equivariant_to_node_order_and_invariant_to_padding(backbone, build_pair_data, generator):
    backbone.positional_proj.weight.normal_(generator=generator)  # zero weights would ignore the positional encoding

    def compute_logits(graphs):
        batch = with_timestep(collate(graphs, CPU), 0.3, 0.3)
        node_state = torch.zeros(*batch.node_mask.shape, 3 if isinstance(backbone, EDGEBackbone) else 11)
        return backbone(BackboneState.from_batch(batch, node_state, batch.edge_mask.float())).edge_logits[:45]

    graph = build_pair_data(nx.gnp_random_graph(10, 0.45, seed=2))
    node_order = np.random.default_rng(0).permutation(10)
    expected = pytest.approx(compute_logits([graph]), abs=1e-4)
    only_pairs_permuted = replace(graph, pairs=node_order[graph.pairs])
    permuted = replace(only_pairs_permuted, context=graph.context.select_nodes(np.argsort(node_order)))
    assert compute_logits([permuted, build_pair_data(nx.path_graph(14))]) == expected
    assert compute_logits([only_pairs_permuted]) != expected


def test_missing_edge_probability_combines_observed_odds_and_deletion_rate(build_pair_data):
    """An edge that is always present in the clean graph is observed with odds 9 to 1 at deletion rate 0.1."""

    class FixedOddsBackbone(DiGressBackbone):
        def odds(self, observed):
            return torch.tensor([9.0, 0.9, 0.09]).log()

    noise_rates = NoiseRates(0.1, 0, 0.5)
    graph = build_pair_data(nx.star_graph(3))
    batch = collate([replace(graph, editable_mask=~graph.edge_mask, noise_rates=noise_rates)], CPU)
    output = make_low_noise_predictor(FixedOddsBackbone(0.3), noise_rates)(batch)
    assert output.edge_logits.sigmoid() == pytest.approx([0.952, 0.1, 0.01], abs=0.002)
