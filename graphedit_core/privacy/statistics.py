"""The released statistics of a network. Any computation on them is post-processing, and has no privacy cost."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from graphedit_core.network.mixing import NodeClasses


@dataclass(frozen=True)
class ClassMixing:
    """A public category column, and the released fraction of the edges in each of its cells."""

    classes: NodeClasses
    cell_fractions: np.ndarray  # (classes.cell_count,)


@dataclass(frozen=True)
class DirectionStatistics:
    """The released statistics of a directed network's arcs."""

    mutual_fraction: float  # of the linked pairs
    mean_degree_flow: float  # over one-way arcs: the target's capped degree minus the source's


@dataclass(frozen=True, kw_only=True)
class ReleasedStatistics:
    """Everything that the generator of a private twin knows about the real network.

    Attributes:
        degrees: The degree of each node, shape (node_count,). Without released node degrees, the order is random.
        degree_cap: The degree at which the queries clip.
        degree_scores: The capped degrees, standardized over edge endpoints, shape (node_count,).
        degree_correlation: The mean over edges of the product of the endpoints' `degree_scores`.
        triangle_count: The weighted count of `query_triangle_count`.
        class_mixings: One for each kept category column.
        directions: None for an undirected network.
        losses: The privacy loss of each query. Their sum is at most epsilon.
    """

    degrees: np.ndarray
    degree_cap: int
    degree_scores: np.ndarray
    degree_correlation: float
    triangle_count: float
    class_mixings: tuple[ClassMixing, ...]
    directions: DirectionStatistics | None
    losses: Mapping[str, float]
