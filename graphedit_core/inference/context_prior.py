"""The prior from which a private twin's contexts are sampled, given only released statistics.

The denoiser needs each node's spectral position and patches, which a private twin cannot take from the real network.
They are computed from a sample of a latent-space model instead: nodes have uniform positions on a circle, and link
over a distance that grows with the product of their degrees. Its temperature is fitted to the triangle count.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.sparse import csr_array

from graphedit_core.diffusion.guidance.moment_matching import CellCounts, MomentConstraints
from graphedit_core.network.adjacency import build_simple_adjacency, decode_pairs, encode_pairs
from graphedit_core.privacy.queries import query_triangle_count
from graphedit_core.privacy.statistics import ReleasedStatistics


@dataclass(frozen=True, kw_only=True)
class ContextPriorConfig:
    """Constants of the latent-space model.

    Attributes:
        min_temperature: At 0, a node links only to its nearest nodes, and paths are much longer than in real networks.
        max_temperature: At infinity, the model is the configuration model.
        bisection_step_count: Of the search for the temperature.
        search_edge_count: That search runs on a node sample with about this many edges, if the network has more.
        min_search_edge_ratio: The sample also has this many edges per squared degree cap. With fewer, nodes at the cap
            would be adjacent by chance, and close more triangles than in the whole network.
        candidates_per_edge: Sampled pairs for each edge, among which the edges are selected.
        min_candidate_count: The least number of sampled pairs.
        uniform_fraction: Of candidates that ignore the positions, so that every degree can be reached.
        uniform_weight: The prior odds of such a candidate, relative to the others.
        degree_bins_per_octave: A candidate's target is selected among the nodes of one degree bin.
    """

    min_temperature: float = 0.25
    max_temperature: float = 16
    bisection_step_count: int = 5
    search_edge_count: int = 20_000
    min_search_edge_ratio: float = 10
    candidates_per_edge: int = 6
    min_candidate_count: int = 20_000
    uniform_fraction: float = 0.15
    uniform_weight: float = 0.01
    degree_bins_per_octave: float = 1


CONFIG = ContextPriorConfig()


def sample_context_graph(statistics: ReleasedStatistics, rng: np.random.Generator) -> csr_array:
    """Return the adjacency matrix of a latent-space graph that has about the released statistics, and an edge."""
    positions = rng.random(len(statistics.degrees))
    search_nodes = _select_search_nodes(statistics)
    search_statistics = _restrict_statistics(statistics, search_nodes)
    lower = CONFIG.min_temperature
    upper = CONFIG.max_temperature
    for _ in range(CONFIG.bisection_step_count - 1):
        temperature = np.sqrt(lower * upper)
        adjacency = _sample_graph(search_statistics, positions[search_nodes], temperature, rng)
        if query_triangle_count(adjacency, statistics.degree_cap).values[0] > search_statistics.triangle_count:
            lower = temperature
        else:
            upper = temperature
    return _sample_graph(statistics, positions, np.sqrt(lower * upper), rng)


def _select_search_nodes(statistics: ReleasedStatistics) -> np.ndarray:
    """Return the sorted indices of a systematic sample in degree order, which preserves the degree distribution."""
    min_edge_count = max(CONFIG.search_edge_count, CONFIG.min_search_edge_ratio * statistics.degree_cap**2)
    stride = max(1, int(statistics.degrees.sum() / 2 / min_edge_count))
    return np.sort(np.argsort(-statistics.degrees, kind="stable")[stride // 2 :: stride])


def _restrict_statistics(statistics: ReleasedStatistics, nodes: np.ndarray) -> ReleasedStatistics:
    """Return the statistics of a network of only `nodes`, with the same number of triangles per edge."""
    degrees = statistics.degrees[nodes].clip(max=len(nodes) - 1)
    return replace(
        statistics,
        degrees=degrees,
        degree_scores=statistics.degree_scores[nodes],
        triangle_count=statistics.triangle_count * degrees.sum() / statistics.degrees.sum(),
        class_mixings=tuple(
            replace(mixing, classes=replace(mixing.classes, indices=mixing.classes.indices[nodes]))
            for mixing in statistics.class_mixings
        ),
    )


def _sample_graph(
    statistics: ReleasedStatistics, positions: np.ndarray, temperature: float, rng: np.random.Generator
) -> csr_array:
    pairs, odds = _sample_candidates(statistics, positions, temperature, rng)
    edge_count = statistics.degrees.sum() / 2
    sources, targets = torch.from_numpy(pairs.T.copy())
    constraints = MomentConstraints(
        sources,
        targets,
        batch_index=torch.zeros_like(sources),
        degrees=torch.tensor(statistics.degrees, dtype=torch.float32),
        features=torch.tensor(np.multiply(*statistics.degree_scores[pairs.T])[None], dtype=torch.float32),
        totals=torch.tensor([[statistics.degree_correlation * edge_count]], dtype=torch.float32),
        cell_counts=[
            CellCounts(
                torch.from_numpy(mixing.classes.get_cells(pairs)),
                torch.tensor(mixing.cell_fractions * edge_count, dtype=torch.float32),
            )
            for mixing in statistics.class_mixings
        ],
    )
    logits, _ = constraints.project_logits(torch.tensor(np.log(odds), dtype=torch.float32))
    logits += torch.tensor(rng.logistic(size=len(pairs)), dtype=torch.float32)
    logits = constraints.anneal_logits(logits, skip_saturated=True)
    is_edge = logits.numpy() > 0
    is_edge[logits.argmax()] = True
    return build_simple_adjacency(pairs[is_edge], len(positions))


def _sample_candidates(
    statistics: ReleasedStatistics, positions: np.ndarray, temperature: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return distinct pairs, shape (pair_count, 2), and their prior odds of being an edge."""
    degrees = statistics.degrees
    edge_count = degrees.sum() / 2
    candidate_count = int(max(CONFIG.min_candidate_count, CONFIG.candidates_per_edge * edge_count))
    pairs = _sample_stub_pairs(statistics, positions, candidate_count, rng)
    is_uniform = rng.random(len(pairs)) < CONFIG.uniform_fraction
    pairs[:, 1] = np.where(
        is_uniform, pairs[:, 1], _sample_nearby_targets(statistics, positions, pairs, temperature, rng)
    )
    # The lowest bit of a key holds `is_uniform`, so that a sort needs no permutation.
    tagged_keys = np.sort((2 * encode_pairs(pairs, len(degrees)) + is_uniform)[pairs[:, 0] != pairs[:, 1]])
    keys = tagged_keys >> 1
    run_starts = np.flatnonzero(np.diff(keys, prepend=-1))
    weights = np.add.reduceat(np.where(tagged_keys & 1, CONFIG.uniform_weight, 1), run_starts)
    return decode_pairs(keys[run_starts], len(degrees)), weights * edge_count / weights.sum()


def _sample_stub_pairs(
    statistics: ReleasedStatistics, positions: np.ndarray, pair_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Return pairs of the configuration model. Some are drawn within a class, which may be rare by chance."""
    node_order = np.argsort(positions)
    stubs = np.repeat(node_order, statistics.degrees[node_order])

    def sample_sources(count: int) -> np.ndarray:
        """Return them in order of position, for the cache locality of the search for nearby targets."""
        return stubs[np.sort(rng.integers(len(stubs), size=count))]

    pair_sets = [np.column_stack([sample_sources(pair_count), rng.choice(stubs, pair_count)])]
    for mixing in statistics.class_mixings:
        stub_classes = mixing.classes.indices[stubs]
        sorted_stubs = stubs[np.argsort(stub_classes, kind="stable")]
        class_offsets = np.append(0, np.bincount(stub_classes).cumsum())
        sources = sample_sources(pair_count // (2 * len(statistics.class_mixings)))
        source_classes = mixing.classes.indices[sources]
        targets = sorted_stubs[rng.integers(class_offsets[source_classes], class_offsets[source_classes + 1])]
        pair_sets.append(np.column_stack([sources, targets]))
    return np.vstack(pair_sets)


def _sample_nearby_targets(
    statistics: ReleasedStatistics,
    positions: np.ndarray,
    pairs: np.ndarray,
    temperature: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Replace each target with a node of its degree bin and classes, at a heavy-tailed distance from the source."""
    degrees = statistics.degrees
    degree_bins = np.ceil(CONFIG.degree_bins_per_octave * np.log2(degrees + 1))
    group_keys = np.column_stack([degree_bins, *(mixing.classes.indices for mixing in statistics.class_mixings)])
    groups = np.unique(group_keys, axis=0, return_inverse=True)[1]
    node_order = np.lexsort([positions, groups])
    group_offsets = np.append(0, np.bincount(groups).cumsum())

    # The circle has length 1, so pairs within this radius have the configuration model's expected edge count.
    radii = degrees[pairs[:, 0]] * degrees[pairs[:, 1]] / (2 * degrees.sum())
    distances = radii * rng.random(len(pairs)) * np.exp(temperature * rng.exponential(size=len(pairs)))
    offsets = np.where(distances < 0.5, distances, rng.random(len(pairs)) / 2) * rng.choice([-1, 1], len(pairs))
    target_positions = (positions[pairs[:, 0]] + offsets) % 1

    # Nodes are ordered by group and then position, so one search finds the two neighbors of a position in a group.
    target_groups = groups[pairs[:, 1]]
    starts = group_offsets[target_groups]
    sizes = group_offsets[target_groups + 1] - starts
    next_ranks = np.searchsorted((groups + positions)[node_order], target_groups + target_positions) - starts
    return node_order[starts + (next_ranks - rng.integers(2, size=len(pairs))) % sizes]
