"""The conditioning inputs for generating a graph from pure noise."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.diffusion.data import PairData
from graphedit_core.diffusion.process.corruption import resample_labels
from graphedit_core.diffusion.process.forward import add_noise
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.network.adjacency import get_all_pairs
from graphedit_core.network.statistics import compute_clustering
from graphedit_core.subgraphs.global_context import GlobalContext, compute_generation_context
from graphedit_core.subgraphs.labels import NodeLabels, encode_one_hot
from graphedit_core.subgraphs.windows import Window


@dataclass(frozen=True)
class GenerationCondition:
    """Everything that the reverse process is conditioned on."""

    context: GlobalContext
    density: float  # among the editable pairs
    external_degree: np.ndarray  # (n,) number of edges that leave the window
    has_ego: bool = False  # node 0 has a fixed edge to every other node
    labels: NodeLabels | None = None  # only the class prior and the class affinity are used
    label_noise_exponent: float = 1.0  # the label noise rate is this power of the timestep

    @staticmethod
    def from_egonet(clean: csr_array, labels: NodeLabels | None = None) -> GenerationCondition:
        """Condition on only the size, density and summary statistics of an egonet whose ego is node 0."""
        node_count = clean.shape[0]
        alter_count = node_count - 1
        return GenerationCondition(
            context=compute_generation_context(clean, compute_clustering(clean), include_node_context=False),
            density=(clean.nnz - 2 * alter_count) / max(alter_count * (alter_count - 1), 1),
            external_degree=np.zeros(node_count),
            has_ego=True,
            labels=labels,
        )

    @staticmethod
    def from_window(window: Window) -> GenerationCondition:
        """Condition on a window's density, external degrees and global context."""
        node_count = len(window.nodes)
        density = window.adjacency.nnz / max(node_count * (node_count - 1), 1)
        return GenerationCondition(window.context, density, window.external_degree)

    def sample_prior(self, rng: np.random.Generator, *, stationary_density: float | None = None) -> PairData:
        """Sample the stationary distribution, which is the state at timestep 1."""
        node_count = len(self.external_degree)
        edge_mask = np.zeros(node_count * (node_count - 1) // 2, bool)
        return self.add_noise(edge_mask, np.zeros(node_count, int), 1.0, rng, stationary_density=stationary_density)

    def add_noise(
        self,
        clean_edge_mask: np.ndarray,
        classes: np.ndarray | None,
        timestep: float,
        rng: np.random.Generator,
        *,
        stationary_density: float | None,
    ) -> PairData:
        """Sample q(x_t | x_0). `clean_edge_mask` follows `get_all_pairs`, and `classes` has one index per node."""
        pairs = get_all_pairs(len(self.external_degree))
        rates = NoiseRates.from_marginal(self.density, timestep, stationary_density=stationary_density)
        rates = replace(rates, label_noise_rate=timestep**self.label_noise_exponent)
        editable_mask = pairs[:, 0] > 0 if self.has_ego else np.ones(len(pairs), bool)
        noisy_mask = add_noise(
            clean_edge_mask.astype(bool, copy=False), rates.deletion_rate, rates.insertion_rate, rng.random(len(pairs))
        )
        labels = self.labels
        if labels is not None and classes is not None:
            noisy_classes = resample_labels(classes, labels.class_prior, rates.label_noise_rate, rng)
            labels = replace(labels, one_hot=encode_one_hot(noisy_classes, len(labels.class_prior)))
        edge_mask = noisy_mask | ~editable_mask
        return PairData(pairs, edge_mask, editable_mask, self.external_degree, self.context, rates, labels)
