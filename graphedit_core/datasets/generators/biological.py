"""Food webs, protein interactions and metabolic networks."""

from itertools import product

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from graphedit_core.datasets.distributions import create_scalar_rng, sample_log_uniform


def generate_food_web(rng: Generator, node_count: int) -> np.ndarray:
    """A probabilistic niche model (Williams and Martinez, 2000), optionally with taxa that share a niche."""
    node_count = min(node_count, 700)
    dimension = int(rng.integers(1, 4))
    niches = rng.random((node_count, dimension))
    connectance = min(sample_log_uniform(rng, 0.03, 0.3), 25 / node_count) ** (1 / dimension)
    diet_widths = niches[:, :1] * rng.beta(1, max(1 / (2 * connectance) - 1, 0.3), (node_count, 1))
    diet_centers = rng.random((node_count, dimension))
    diet_centers[:, :1] = diet_widths / 2 + diet_centers[:, :1] * (niches[:, :1] - diet_widths / 2)
    if rng.random() < 0.5:
        taxa = rng.integers(max(8, int(node_count * rng.uniform(0.15, 0.7))), size=node_count)
        niches = niches[taxa] + rng.normal(size=niches.shape) * sample_log_uniform(rng, 0.002, 0.05)
        diet_centers = diet_centers[taxa]
        diet_widths = diet_widths[taxa] * rng.lognormal(0, 0.2, diet_widths.shape)
    offsets = cdist(diet_centers, niches, "chebyshev") / (diet_widths / 2 + 1e-6)
    detection_rates = rng.uniform(0.5, 1) * rng.random(node_count) ** rng.uniform(0, 0.8)
    probabilities = detection_rates / (1 + offsets.clip(max=50) ** rng.uniform(3, 12))
    return np.argwhere(rng.random(probabilities.shape) < probabilities)


def generate_protein_complexes(rng: Generator, node_count: int) -> np.ndarray:
    """Complexes observed in part through a few baits, with interactions between complexes."""
    parts = [rng.integers(node_count, size=(int(node_count * rng.uniform(0.05, 0.8)), 2))]
    max_complex_size = rng.uniform(10, 90)
    popularity = rng.dirichlet(np.full(node_count, rng.uniform(1, 6)))
    complexes: list[np.ndarray] = []
    membership_count = 0
    while membership_count < node_count * 1.2:
        member_count = int(sample_log_uniform(rng, 2, max_complex_size) ** rng.uniform(0.6, 1)) + 1
        members = np.unique(rng.choice(node_count, min(member_count, node_count // 2), p=popularity))
        complexes.append(members)
        membership_count += len(members)
        preys = complexes[rng.integers(len(complexes))] if rng.random() < 0.25 else members
        is_bait = rng.random(len(members)) < rng.uniform(0.1, 1)
        bait_rates = np.where(is_bait, rng.uniform(0.5, 1, len(members)), rng.uniform(0, 0.1))
        probabilities = bait_rates[:, None] * rng.random(len(preys)) ** 0.3
        rows, columns = np.nonzero(rng.random(probabilities.shape) < probabilities)
        parts.append(np.column_stack([members[rows], preys[columns]]))
    return np.concatenate(parts)


def generate_pull_down_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Affinity purifications, recorded as bait-prey stars or as cliques, with abundant proteins as contaminants."""
    scalar_rng = create_scalar_rng(rng)
    complex_count = max(3, int(node_count / sample_log_uniform(rng, 3, 20)))
    complex_shares = rng.dirichlet(np.full(complex_count, sample_log_uniform(rng, 0.3, 3)))
    complex_ids = rng.choice(complex_count, node_count, p=complex_shares)
    abundance = rng.lognormal(0, rng.uniform(0.5, 1.8), node_count)
    cumulative_abundance = abundance.cumsum().tolist()
    detection_rates = rng.beta(rng.uniform(1, 5), rng.uniform(0.5, 2), node_count)
    partner_complexes = rng.integers(complex_count, size=complex_count)
    partner_probability = rng.uniform(0, 0.4)
    mean_contaminant_count = sample_log_uniform(rng, 0.2, 3)
    clique_probability = rng.choice([0, 0, 0.1, 0.4])
    parts = []
    for bait in rng.permutation(node_count)[: int(node_count * rng.uniform(0.15, 0.7))]:
        is_candidate = complex_ids == complex_ids[bait]
        if rng.random() < partner_probability:
            is_candidate |= complex_ids == partner_complexes[complex_ids[bait]]
        candidates = np.flatnonzero(is_candidate)[:80]
        preys = candidates[rng.random(len(candidates)) < detection_rates[candidates] * rng.uniform(0.3, 1.2)]
        if rng.random() < clique_probability:
            parts.append(preys[np.column_stack(np.triu_indices(len(preys), 1))])
        contaminant_count = rng.poisson(mean_contaminant_count)
        contaminants = scalar_rng.choices(range(node_count), cum_weights=cumulative_abundance, k=contaminant_count)
        preys = np.append(preys, np.array(contaminants, int))
        parts.append(np.column_stack([np.full(len(preys), bait), preys]))
    return np.concatenate(parts)


def generate_metabolic_graph(rng: Generator, node_count: int) -> np.ndarray:
    """Pathways of reactions, each linking its substrates to its products, with shared cofactor pairs as hubs."""
    scalar_rng = create_scalar_rng(rng)
    cofactor_count = max(4, int(node_count * rng.uniform(0.02, 0.08)))
    cofactor_pairs = rng.integers(cofactor_count, size=(cofactor_count, 2)).tolist()
    cofactor_weights = (np.arange(1, cofactor_count + 1) ** -rng.uniform(0.7, 1.5)).tolist()
    cofactor_probability = rng.uniform(0.15, 0.7)
    reuse_probability = rng.uniform(0.15, 0.5)
    links_same_side = rng.random() < 0.5
    edges: list[tuple[int, int]] = []
    substrate = cofactor_count
    next_node = cofactor_count + 1
    while next_node < node_count:
        if scalar_rng.random() < 0.2:
            substrate = scalar_rng.randrange(cofactor_count, next_node)
        if scalar_rng.random() < reuse_probability:
            first_candidate = scalar_rng.choice([cofactor_count, max(cofactor_count, next_node - 8)])
            main_product = scalar_rng.randrange(first_candidate, next_node)
        else:
            main_product = next_node
            next_node += 1
        substrates = [substrate]
        products = [main_product]
        while len(substrates) < 3 and scalar_rng.random() < cofactor_probability:
            consumed, produced = scalar_rng.choices(cofactor_pairs, cofactor_weights)[0]
            substrates.append(consumed)
            products.append(produced)
        if links_same_side:
            substrates = products = substrates + products
        edges.extend(product(substrates, products))
        substrate = main_product
    return np.array(edges)
