"""A network's rows and columns as arrays, in a form that does not depend on units or on row order."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import build_simple_adjacency, isin_keys

# An edit of one node also shifts the quantiles and the IDF weights of the others, by less than these.
_QUANTILE_TOLERANCE = 0.02
_VECTOR_TOLERANCE = 0.01  # squared distance between unit vectors
_ACTIVITY_DECAY_TIMES = (0.01, 0.1)


@dataclass(frozen=True, kw_only=True)
class NodeColumns:
    """Encoded node columns by label. See `EncodedColumns` for the encodings."""

    categories: dict[str, np.ndarray] = field(default_factory=dict)
    numbers: dict[str, np.ndarray] = field(default_factory=dict)  # quantiles in [0, 1], NaN where blank
    coordinates: dict[str, np.ndarray] = field(default_factory=dict)
    vectors: dict[str, csr_array] = field(default_factory=dict)

    def select(self, names: Collection[str]) -> NodeColumns:
        selected = {
            kind: {name: values for name, values in encoded.items() if name in names}
            for kind, encoded in vars(self).items()
        }
        return NodeColumns(**selected)

    def drop(self, names: Collection[str]) -> NodeColumns:
        return self.select({name for encoded in vars(self).values() for name in encoded if name not in names})

    def get_blank_masks(self) -> dict[str, np.ndarray]:
        """Return which nodes are blank, for each number and coordinate. Features encode these blanks as values."""
        masks = {name: np.isnan(values) for name, values in self.numbers.items()}
        return masks | {name: np.isnan(points).any(1) for name, points in self.coordinates.items()}

    def compute_changed_fraction(self, other: NodeColumns) -> float:
        """Return the fraction of the nodes whose values differ. It is 1 if the kinds, shapes or blank masks do."""
        if self._describe_layout() != other._describe_layout():
            return 1.0
        masks = [_find_regrouped_nodes(codes, other.categories[name]) for name, codes in self.categories.items()]
        masks += [abs(values - other.numbers[name]) > _QUANTILE_TOLERANCE for name, values in self.numbers.items()]
        masks += [(abs(points - other.coordinates[name]) > 0).any(1) for name, points in self.coordinates.items()]
        masks += [
            (vectors - other.vectors[name]).power(2).sum(1) > _VECTOR_TOLERANCE
            for name, vectors in self.vectors.items()
        ]
        return float(np.any(masks, axis=0).mean())

    def _describe_layout(self) -> tuple[dict[tuple[str, str], tuple[int, ...]], dict[str, bytes]]:
        shapes = {(kind, name): array.shape for kind, encoded in vars(self).items() for name, array in encoded.items()}
        return shapes, {name: mask.tobytes() for name, mask in self.get_blank_masks().items()}


def _find_regrouped_nodes(codes: np.ndarray, other_codes: np.ndarray) -> np.ndarray:
    """Return which nodes changed category. Codes follow frequency, so two categories match by their largest overlap."""
    overlaps = pd.Series(codes).groupby([codes, other_codes]).transform("size")
    largest_overlaps = np.maximum(*(overlaps.groupby(groups).transform("max") for groups in (codes, other_codes)))
    return np.asarray(overlaps < largest_overlaps)


@dataclass(frozen=True, kw_only=True)
class EdgeTable:
    """One row for each stored edge, without self-loops.

    A link is a distinct arc in a directed table, and a distinct pair, lower index first, in an undirected one.

    Attributes:
        node_count: Number of nodes.
        directed: Whether a row is an arc.
        ends: Node indices, shape (row_count, 2).
        weights: Signed weights in units of the median magnitude, shape (row_count,).
        times: Dense ranks of the rows' times, shape (row_count,). NaN where unknown.
        columns: The node columns.
    """

    node_count: int
    directed: bool
    ends: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None
    columns: NodeColumns = field(default_factory=NodeColumns)

    def get_keys(self, pairs: np.ndarray) -> np.ndarray:
        """Return one integer for each link."""
        source, target = pairs.astype(np.int64).T
        if self.directed:
            return source * self.node_count + target
        return np.minimum(source, target) * self.node_count + np.maximum(source, target)

    def get_pairs(self, keys: np.ndarray) -> np.ndarray:
        return np.column_stack(np.divmod(keys, self.node_count))

    @cached_property
    def _unique_keys(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.get_keys(self.ends), return_inverse=True)

    @property
    def link_keys(self) -> np.ndarray:
        """The sorted keys of the links."""
        return self._unique_keys[0]

    @property
    def link_index(self) -> np.ndarray:
        """The link of each row."""
        return self._unique_keys[1]

    @cached_property
    def links(self) -> np.ndarray:
        return self.get_pairs(self.link_keys)

    @cached_property
    def adjacency(self) -> csr_array:
        """The simple undirected skeleton."""
        return build_simple_adjacency(self.links, self.node_count)

    @cached_property
    def degree(self) -> np.ndarray:
        return np.diff(self.adjacency.indptr)

    @cached_property
    def is_signed(self) -> bool:
        """Whether a link's summed weight is negative."""
        return self.weights is not None and bool((self.sum_by_link(self.weights) < 0).any())

    @cached_property
    def ages(self) -> np.ndarray:
        """For each row, the fraction of the rows that are later. A row with no time gets 0.5."""
        assert self.times is not None
        known_times = np.sort(self.times[~np.isnan(self.times)])
        later_count = len(known_times) - np.searchsorted(known_times, self.times, side="right")
        return np.where(np.isnan(self.times), 0.5, later_count / max(len(known_times), 1))

    @cached_property
    def recent_activities(self) -> list[np.ndarray]:
        """For each of two decay times, each node's number of rows, discounted by their ages."""
        row_weights = [np.repeat(np.exp(-self.ages / decay_time), 2) for decay_time in _ACTIVITY_DECAY_TIMES]
        return [np.bincount(self.ends.ravel(), weights, self.node_count) for weights in row_weights]

    def find_links(self, pairs: np.ndarray) -> np.ndarray:
        """Return the link index of each pair, or -1."""
        keys = self.get_keys(pairs)
        index = np.searchsorted(self.link_keys, keys).clip(max=len(self.link_keys) - 1)
        return np.where(self.link_keys[index] == keys, index, -1)

    def sum_by_link(self, row_values: np.ndarray | None = None) -> np.ndarray:
        """Return the sum of `row_values` over each link's rows, or the number of its rows."""
        return np.bincount(self.link_index, row_values, len(self.link_keys))

    def build_matrix(self, link_values: np.ndarray | None = None) -> csr_array:
        """Return the (node_count, node_count) matrix of these values, which is symmetric if the table is undirected."""
        values = np.ones(len(self.links)) if link_values is None else link_values
        shape = (self.node_count, self.node_count)
        matrix = csr_array((values.astype(np.float32), tuple(self.links.T.astype(np.int32))), shape=shape)
        return matrix if self.directed else (matrix + matrix.T).tocsr()

    def select_rows(self, rows: np.ndarray) -> EdgeTable:
        return replace(
            self,
            ends=self.ends[rows],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
        )

    def sort_rows(self) -> EdgeTable:
        return self.select_rows(np.lexsort([*self._get_row_attributes(), self.get_keys(self.ends)]))

    def reverse_arcs(self) -> EdgeTable:
        return replace(self, ends=self.ends[:, ::-1])

    def has_canonical_orientation(self) -> bool:
        """Return True for exactly one of a directed table and its reverse, unless they have the same rows.

        The arcs decide. If every arc is mutual, the weights and the times do.
        """
        if not self.directed:
            return True
        forward = self.sort_rows()
        backward = self.reverse_arcs().sort_rows()
        return forward._serialize_rows() <= backward._serialize_rows()

    def _get_row_attributes(self) -> list[np.ndarray]:
        return [values for values in (self.weights, self.times) if values is not None]

    def _serialize_rows(self) -> list[bytes]:
        return [values.tobytes() for values in (self.get_keys(self.ends), *self._get_row_attributes())]

    def remove_links(self, keys: np.ndarray) -> EdgeTable:
        return self.select_rows(np.flatnonzero(~isin_keys(self.link_keys, keys)[self.link_index]))

    def add_links(self, pairs: np.ndarray, template_rows: np.ndarray) -> EdgeTable:
        """Append one row for each pair, with the weight and time of its template row."""
        extended = self.select_rows(np.append(np.arange(len(self.ends)), template_rows))
        return replace(extended, ends=np.vstack([self.ends, pairs]))
