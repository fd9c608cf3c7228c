"""The transition rates of the forward process.

Noise on a binary edge has a deletion rate d and an insertion rate i. Equivalently, with probability d + i the pair is
resampled from Bernoulli(i / (d + i)). Node labels are resampled likewise, from their prior. The rates are linear in t.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from graphedit_core.network.adjacency import get_degrees

_MIN_CYCLE_FRACTION = 0.01  # a network with fewer independent cycles per edge is treated as a tree
_MAX_TOTAL_RATE = 0.95  # upper bound on d + i for an observed graph


@dataclass(frozen=True)
class NoiseRates:
    """The noise in one graph."""

    deletion_rate: float  # q(x_t = 0 | x_0 = 1)
    insertion_rate: float  # q(x_t = 1 | x_0 = 0)
    density: float  # P(x_0 = 1)
    two_hop_fraction: float = 0.0  # fraction of the insertions that join nodes two hops apart
    label_noise_rate: float = 0.0  # probability that a node's label was resampled

    @staticmethod
    def from_error_rates(
        adjacency: csr_array, *, missing_rate: float = 0, false_rate: float = 0, two_hop_fraction: float = 0
    ) -> NoiseRates:
        """Return the noise of an observed graph. `missing_rate` and `false_rate` are fractions of its true edges."""
        node_count = adjacency.shape[0]
        clean_arc_count = adjacency.nnz / (1 - missing_rate + false_rate)
        density = float(np.clip(clean_arc_count / max(node_count * (node_count - 1), 1), 1e-9, 0.98))
        insertion_rate = min(false_rate * density / (1 - density), _MAX_TOTAL_RATE - missing_rate)
        return NoiseRates(missing_rate, insertion_rate, density, two_hop_fraction)

    @staticmethod
    def from_marginal(density: float, timestep: float = 1.0, *, stationary_density: float | None = None) -> NoiseRates:
        """Return the noise that resamples every pair and label by timestep 1.

        Pairs are resampled from Bernoulli(`stationary_density`), which defaults to the clean graph's `density`.
        """
        density = float(np.clip(density, 1e-3, 1 - 1e-3))
        if stationary_density is None:
            stationary_density = density
        return NoiseRates(
            deletion_rate=timestep * (1 - stationary_density),
            insertion_rate=timestep * stationary_density,
            density=density,
            label_noise_rate=timestep,
        )


def count_cycle_edges(adjacency: csr_array) -> int:
    """Return how many edges can be deleted without splitting a component, or 0 if past deletions split some.

    A network with cycles and no isolated node is assumed to have lost only edges that it did not need for connectivity.
    """
    edge_count = adjacency.nnz // 2
    component_count = connected_components(adjacency, connection="strong")[0]
    cycle_count = edge_count - adjacency.shape[0] + component_count
    if get_degrees(adjacency).all() and cycle_count >= _MIN_CYCLE_FRACTION * edge_count:
        return cycle_count
    return 0
