"""CDGraph's dataset: a network's one-hop egonets, with the class of each node under two conditions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees, get_edge_pairs, get_induced_subgraph, get_neighbors
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.conditions import (
    CONDITION_COLUMNS,
    FIRST_CONDITION_CLASSES,
    SECOND_CONDITION_CLASSES,
)
from graphedit_core.network.network import Network
from graphedit_core.network.statistics import compute_clustering

MAX_EGONET_NODES = 100
MIN_REFERENCE_COUNT = 100  # the fewest egonets with a majority that serve as a reference set on their own
SAMPLE_SIZE = 500  # of the egonets that stand in for a larger data set
_MAX_DRAW_COUNT = 16
_CLUSTERING_KEY = CacheKey[np.ndarray]("local clustering")


@dataclass(frozen=True)
class LabeledEgonet:
    """A real or synthetic egonet. The ego is node 0."""

    adjacency: csr_array
    classes: np.ndarray  # (node_count,) indices in CLASS_NAMES

    def compute_clustering(self) -> np.ndarray:
        """Return the local clustering coefficients. At this size a dense product is faster than sparse ones."""
        dense = self.adjacency.toarray().astype(float)
        degrees = dense.sum(1)
        return (dense @ dense * dense).sum(1) / (degrees * (degrees - 1)).clip(1)

    def get_class_fraction(self, classes: Sequence[int]) -> float:
        return float(np.isin(self.classes, classes).mean())

    def to_network(self, prefix: str, attributes: Mapping[str, str]) -> Network:
        """Return a network whose ids are `prefix` and an index, and whose only columns are the two conditions."""
        ids = np.array([f"{prefix}{index}" for index in range(len(self.classes))])
        first_name, second_name = CONDITION_COLUMNS
        columns = {
            first_name: np.isin(self.classes, FIRST_CONDITION_CLASSES),
            second_name: np.isin(self.classes, SECOND_CONDITION_CLASSES),
        }
        nodes = pd.DataFrame(columns, ids)
        pairs = get_edge_pairs(self.adjacency)
        edges = pd.DataFrame({"source": nodes.index.take(pairs[:, 0]), "target": nodes.index.take(pairs[:, 1])})
        return Network(nodes, edges, attributes=attributes, edge_index=pairs)


@dataclass(frozen=True)
class EgonetDataset:
    """The one-hop egonets of `centers`, each extracted on demand."""

    network: Network
    classes: np.ndarray  # (node_count,) of the whole network
    centers: np.ndarray  # (egonet_count,) node indices

    @staticmethod
    def from_network(network: Network, classes: np.ndarray) -> EgonetDataset:
        """Return every egonet that has from 2 to `MAX_EGONET_NODES` nodes."""
        degrees = get_degrees(network.adjacency)
        centers = np.flatnonzero((degrees > 0) & (degrees < MAX_EGONET_NODES))
        if not len(centers):
            raise InputError(
                f"No node has from 1 to {MAX_EGONET_NODES - 1} neighbours, so there is no egonet to learn from."
            )
        return EgonetDataset(network, classes, centers)

    def __len__(self) -> int:
        return len(self.centers)

    @property
    def node_counts(self) -> np.ndarray:
        return get_degrees(self.network.adjacency)[self.centers] + 1

    @property
    def densities(self) -> np.ndarray:
        """The edge density among each ego's neighbors, which is its local clustering coefficient."""
        clustering = self.network.get_cached(_CLUSTERING_KEY, lambda: compute_clustering(self.network.adjacency))
        return clustering[self.centers]

    @property
    def edge_counts(self) -> np.ndarray:
        alter_counts = self.node_counts - 1
        return alter_counts + np.rint(self.densities * alter_counts * (alter_counts - 1) / 2).astype(int)

    def has_majority(self, classes: Sequence[int]) -> np.ndarray:
        """Return a mask of the egonets in which more than half of the nodes are in `classes`."""
        membership = np.isin(self.classes, classes).astype(float)
        member_counts = (self.network.adjacency @ membership + membership)[self.centers]
        return 2 * member_counts > self.node_counts

    def select_reference(self, classes: Sequence[int]) -> EgonetDataset:
        """Return the egonets with a majority in `classes`, or all if those are fewer than `MIN_REFERENCE_COUNT`."""
        majority_egonets = replace(self, centers=self.centers[self.has_majority(classes)])
        return majority_egonets if len(majority_egonets) >= MIN_REFERENCE_COUNT else self

    def get_egonet_nodes(self, center: int) -> np.ndarray:
        return np.append(center, get_neighbors(self.network.adjacency, center))

    def extract_egonet(self, center: int) -> LabeledEgonet:
        nodes = self.get_egonet_nodes(center)
        return LabeledEgonet(get_induced_subgraph(self.network.adjacency, nodes), self.classes[nodes])

    def sample_stratified_centers(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` centers, stratified by egonet size and, within each size stratum, by density.

        Outliers can bias a sample mean, so this returns the one of several draws with the least `compute_mean_error`.
        """
        node_counts = self.node_counts
        size_ranks = np.argsort(np.lexsort((rng.random(len(self)), node_counts)))
        size_strata = size_ranks * round(count**0.5) // len(self)
        order = np.lexsort((node_counts, self.densities, size_strata))
        offsets = (np.arange(count) + rng.random((get_draw_count(count), count))) * len(self) / count
        draws = order[offsets.astype(int)]  # (draw_count, count)
        return self.centers[draws[self.compute_mean_error(node_counts[draws], self.edge_counts[draws]).argmin()]]

    def compute_mean_error(self, node_counts: np.ndarray, edge_counts: np.ndarray) -> np.ndarray:
        """Return the summed relative error of each draw's mean node count, edge count and density.

        Both arguments have shape (draw_count, egonet_count).
        """
        expected = _stack_size_statistics(self.node_counts, self.edge_counts).mean(-1, keepdims=True)
        return abs(_stack_size_statistics(node_counts, edge_counts).mean(-1) / expected - 1).sum(0)

    def extract_sample(self, max_count: int = SAMPLE_SIZE) -> list[LabeledEgonet]:
        """Return all egonets, or a deterministic stratified sample of `max_count` distinct ones."""
        centers = self.centers
        if len(self) > max_count:
            centers = np.unique(self.sample_stratified_centers(max_count, np.random.default_rng(0)))
        return [self.extract_egonet(center) for center in centers]

    def find_closest_center(self, egonet: LabeledEgonet) -> int:
        """Return the center of the egonet whose node and edge counts have the smallest log ratios to `egonet`'s."""
        node_distances = abs(np.log(self.node_counts / len(egonet.classes)))
        edge_distances = abs(np.log(2 * self.edge_counts / egonet.adjacency.nnz))
        return int(self.centers[(node_distances + edge_distances).argmin()])


def get_draw_count(sample_size: int) -> int:
    """Return the number of draws among which a sample is balanced. A small sample stays closer to random."""
    return min(1 + sample_size // 10, _MAX_DRAW_COUNT)


def _stack_size_statistics(node_counts: np.ndarray, edge_counts: np.ndarray) -> np.ndarray:
    return np.stack([node_counts, edge_counts, edge_counts / (node_counts * (node_counts - 1))])
