"""The mixing of a category column: how the edges are distributed over pairs of its values."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.network.columns import mask_blank_values
from graphedit_core.network.node_values import find_category_problem

MAX_MATRIX_CLASS_COUNT = 8
MAX_MIXING_COLUMN_COUNT = 8


@dataclass(frozen=True)
class NodeClasses:
    """A class for each node, which partitions the node pairs into cells.

    Up to `MAX_MATRIX_CLASS_COUNT` classes, each unordered pair of classes is a cell. Above it, cell 0 has the pairs
    with different classes, and cell 1 those with the same class.
    """

    indices: np.ndarray  # (node_count,) from 0 to class_count - 1
    class_count: int

    @staticmethod
    def from_column(column: pd.Series) -> NodeClasses | None:
        """Return None if `column` is not categorical. Missing values are one class."""
        column = mask_blank_values(column)
        if find_category_problem(column):
            return None
        indices, values = pd.factorize(column, use_na_sentinel=False)
        return NodeClasses(indices, len(values))

    @property
    def has_matrix(self) -> bool:
        """Whether each unordered pair of classes is a cell."""
        return self.class_count <= MAX_MATRIX_CLASS_COUNT

    @property
    def cell_count(self) -> int:
        return self.class_count * (self.class_count + 1) // 2 if self.has_matrix else 2

    def get_cells(self, pairs: np.ndarray) -> np.ndarray:
        """Return the cell of each of the (pair_count, 2) node indices."""
        lower, higher = np.sort(self.indices[pairs], axis=1).T
        return higher * (higher + 1) // 2 + lower if self.has_matrix else np.where(lower == higher, 1, 0)

    def count_cells(self, pairs: np.ndarray) -> np.ndarray:
        return np.bincount(self.get_cells(pairs), minlength=self.cell_count)

    def compute_random_fractions(self, degrees: np.ndarray) -> np.ndarray:
        """Return the expected fraction of the edges in each cell under the configuration model."""
        volumes = np.bincount(self.indices, degrees, self.class_count) / degrees.sum()
        if not self.has_matrix:
            return np.array([1 - volumes @ volumes, volumes @ volumes])
        higher, lower = np.tril_indices(self.class_count)
        return volumes[higher] * volumes[lower] * np.where(higher == lower, 1, 2)

    def compute_same_class_fraction(self, pairs: np.ndarray) -> float:
        source_classes, target_classes = self.indices[pairs.T]
        return float(np.mean(source_classes == target_classes))


def find_node_classes(nodes: pd.DataFrame) -> dict[Hashable, NodeClasses]:
    """Return the classes of the first `MAX_MIXING_COLUMN_COUNT` category columns of `nodes`, by name."""
    classes_by_name: dict[Hashable, NodeClasses] = {}
    for name, column in nodes.items():
        if classes := NodeClasses.from_column(column):
            classes_by_name[name] = classes
        if len(classes_by_name) == MAX_MIXING_COLUMN_COUNT:
            break
    return classes_by_name
