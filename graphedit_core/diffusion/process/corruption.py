"""The forward process at low noise, on sparse graphs: deleted edges, inserted edges and resampled labels."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.diffusion.process.rates import NoiseRates, count_cycle_edges
from graphedit_core.network.adjacency import (
    decode_pairs,
    encode_pairs,
    flip_pairs,
    get_degrees,
    get_edge_pairs,
    has_edges,
)
from graphedit_core.network.constraints import get_removable_mask
from graphedit_core.validation import check_choice, check_rate

TWO_HOP_FRACTIONS = {"random": 0.0, "nearby": 1.0}
# Candidates sampled per requested pair, because self-loops, edges and duplicates are rejected.
_WALK_OVERSAMPLING = 12
_RANDOM_OVERSAMPLING = 6

ConnectivityRule = bool | Literal["auto"]


def resample_labels(labels: np.ndarray, prior: np.ndarray, noise_rate: float, rng: np.random.Generator) -> np.ndarray:
    """Return the class indices `labels`, each resampled from `prior` with probability `noise_rate`."""
    is_resampled = rng.random(len(labels)) < noise_rate
    return np.where(is_resampled, rng.choice(len(prior), len(labels), p=prior), labels)


def get_hideable_mask(
    adjacency: csr_array, edges: np.ndarray, *, keep_connected: ConnectivityRule = "auto"
) -> np.ndarray:
    """Return which of `edges`, taken in order, may be deleted.

    With `keep_connected=True`, deleting all of them splits no component. "auto" applies that rule unless the network
    is tree-like or has isolated nodes, so that the deleted edges resemble the network's missing edges.
    """
    if not keep_connected or (keep_connected == "auto" and not count_cycle_edges(adjacency)):
        return np.ones(len(edges), bool)
    removable_mask = get_removable_mask(adjacency, edges)
    if keep_connected == "auto" and not removable_mask.any():
        return np.ones(len(edges), bool)
    return removable_mask


def sample_deleted_edges(
    adjacency: csr_array, rate: float, rng: np.random.Generator, *, keep_connected: ConnectivityRule
) -> np.ndarray:
    """Sample a fraction `rate` of the edges, or fewer if `get_hideable_mask` allows fewer."""
    edges = rng.permutation(get_edge_pairs(adjacency))
    count = max(1, round(rate * len(edges)))
    return edges[get_hideable_mask(adjacency, edges, keep_connected=keep_connected)][:count]


def sample_inserted_edges(
    adjacency: csr_array,
    rate: float,
    rng: np.random.Generator,
    *,
    two_hop_fraction: float,
    trusted_adjacency: csr_array | None = None,
    sides: np.ndarray | None = None,
) -> np.ndarray:
    """Sample non-edges, shape (count, 2).

    Args:
        adjacency: The graph.
        rate: The requested count, as a fraction of the edge count.
        rng: The source of randomness.
        two_hop_fraction: Fraction of the pairs that are the ends of a two-step random walk. The rest are uniform.
        trusted_adjacency: The edges that walks may use. The default is all edges.
        sides: For a two-mode network, 1 or 2 for each node. Every pair then joins the sides, and walks take 3 steps.
    """
    walk_adjacency = adjacency if trusted_adjacency is None else trusted_adjacency
    node_count = adjacency.shape[0]
    degree = get_degrees(walk_adjacency)
    count = max(1, round(rate * adjacency.nnz / 2))

    def select_new_keys(pairs: np.ndarray, limit: int) -> np.ndarray:
        keys = encode_pairs(pairs[(pairs[:, 0] != pairs[:, 1]) & ~has_edges(adjacency, pairs)], node_count)
        first_occurrences = np.unique(keys, return_index=True)[1]
        return keys[np.sort(first_occurrences)][:limit]

    walk_count = round(count * two_hop_fraction) if walk_adjacency.nnz else 0
    walk_starts = rng.choice(np.flatnonzero(degree), _WALK_OVERSAMPLING * walk_count)
    walk_ends = walk_starts
    for _ in range(2 if sides is None else 3):
        walk_ends = walk_adjacency.indices[walk_adjacency.indptr[walk_ends] + rng.integers(degree[walk_ends])]
    walk_keys = select_new_keys(np.column_stack([walk_starts, walk_ends]), walk_count)

    random_count = count - walk_count
    candidate_count = _RANDOM_OVERSAMPLING * random_count
    if sides is None:
        random_pairs = rng.integers(node_count, size=(candidate_count, 2))
    else:
        random_pairs = np.column_stack([rng.choice(np.flatnonzero(sides == side), candidate_count) for side in (1, 2)])
    return decode_pairs(np.union1d(walk_keys, select_new_keys(random_pairs, random_count)), node_count)


@dataclass(frozen=True)
class Corruption:
    """The noise in an observed network. The rates are fractions of the true edge count."""

    missing_rate: float = 0.0
    false_rate: float = 0.0
    two_hop_fraction: float = 0.0
    keep_connected: bool = True  # deletions split no component

    def apply(self, clean: csr_array, rng: np.random.Generator) -> csr_array:
        """Return a corrupted copy of the adjacency matrix `clean`."""
        changes = [np.zeros((0, 2), int)]
        if self.missing_rate:
            changes.append(sample_deleted_edges(clean, self.missing_rate, rng, keep_connected=self.keep_connected))
        if self.false_rate:
            changes.append(sample_inserted_edges(clean, self.false_rate, rng, two_hop_fraction=self.two_hop_fraction))
        return flip_pairs(clean, np.concatenate(changes))

    def get_noise_rates(self, observed: csr_array) -> NoiseRates:
        """Return the per-pair transition rates, given the corrupted adjacency matrix."""
        return NoiseRates.from_error_rates(
            observed, missing_rate=self.missing_rate, false_rate=self.false_rate, two_hop_fraction=self.two_hop_fraction
        )


@dataclass(frozen=True)
class RepairTask:
    """A kind of repair, with the error rate as a fraction of the true edge count."""

    kind: str  # "expand", or the noise to remove: "random" or "nearby"
    rate: float

    @staticmethod
    def from_options(task: str, rate: float, noise: str = "random") -> RepairTask:
        """Validate the public arguments of these names. Raises `InputError`."""
        check_choice("task", task, ("expand", "denoise"))
        check_choice("noise", noise, TWO_HOP_FRACTIONS)
        check_rate(rate)
        return RepairTask("expand" if task == "expand" else noise, float(rate))

    @property
    def adds_edges(self) -> bool:
        """True for expansion and false for denoising."""
        return self.kind == "expand"

    @property
    def corruption(self) -> Corruption:
        """The corruption that this repair reverses."""
        if self.adds_edges:
            return Corruption(missing_rate=self.rate)
        return Corruption(false_rate=self.rate, two_hop_fraction=TWO_HOP_FRACTIONS[self.kind])

    def get_expected_error_count(self, edge_count: int) -> float:
        """Return the expected number of missing or false edges in a network with `edge_count` observed edges."""
        observed_per_true_edge = 1 - self.rate if self.adds_edges else 1 + self.rate
        return edge_count * self.rate / observed_per_true_edge
