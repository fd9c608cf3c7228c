"""A categorical node column as the denoiser reads it, and changes to it."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.changes import SET
from graphedit_core.network.columns import mask_blank_values
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import find_category_problem, get_imputed_mask, list_attribute_columns
from graphedit_core.subgraphs.labels import encode_one_hot

MAX_BUCKETS = 200  # the denoiser's memory is proportional to nodes times buckets


@dataclass(frozen=True)
class CategoricalColumn:
    """Classes index `categories`. Imputed values are not evidence, so their class is -1, like that of missing ones."""

    name: str
    column: pd.Series  # with its imputed values
    classes: np.ndarray  # (node_count,)
    categories: pd.Index

    @staticmethod
    def from_column(network: Network, name: str) -> "CategoricalColumn":
        if name not in network.nodes:
            listed_names = ", ".join(map(repr, list_attribute_columns(network)[:12]))
            hint = f"Its columns include {listed_names}." if listed_names else "Add a node table to it."
            raise InputError(f"The network has no node column {name!r}. {hint}")
        column = mask_blank_values(network.nodes[name])
        if problem := find_category_problem(column):
            raise InputError(f"The column {name!r} is not a category: {problem}.")
        observed_mask = ~get_imputed_mask(network.nodes, name)
        classes = np.full(len(column), -1)
        classes[observed_mask], values = pd.factorize(column[observed_mask])
        if len(values) < 2:
            raise InputError(f"The column {name!r} needs at least two different values that were not imputed.")
        return CategoricalColumn(name, column, classes, values)

    def count_classes(self) -> np.ndarray:
        return np.bincount(self.classes[self.classes >= 0], minlength=len(self.categories))

    def assign_buckets(self, reserved: Sequence[int] = ()) -> np.ndarray:
        """Return the bucket of each class: the label that the denoiser sees for it.

        Up to `MAX_BUCKETS` classes, each has its own. Beyond that they share buckets, round-robin by frequency,
        except for the distinct `reserved` classes.
        """
        if len(self.categories) <= MAX_BUCKETS:
            return np.arange(len(self.categories))
        order = np.argsort(-self.count_classes(), kind="stable")
        shared_classes = order[~np.isin(order, reserved)]
        buckets = np.empty(len(order), int)
        buckets[list(reserved)] = np.arange(len(reserved))
        buckets[shared_classes] = len(reserved) + np.arange(len(shared_classes)) % (MAX_BUCKETS - len(reserved))
        return buckets

    def find_class(self, value: Hashable) -> int:
        """Return the class of `value`, given as the column holds it or as text."""
        for matches in ([category == value for category in self.categories], self.categories.map(str) == str(value)):
            if np.any(matches):
                return int(np.argmax(matches))
        listed_names = ", ".join(map(repr, self.categories[:12].tolist()))
        raise InputError(f"No node has {value!r} in the column {self.name!r}. Its values include {listed_names}.")

    def build_changes(self, rows: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
        """Return changes that give the nodes at `rows` these `classes`. `current` is the value that each replaces."""
        table = {"node": self.column.index[rows], "column": self.name, "value": self.categories[classes].tolist()}
        return pd.DataFrame({**table, "action": SET, "current": self.column.array[rows]})


def encode_classes(classes: np.ndarray, buckets: np.ndarray) -> np.ndarray:
    """Return the one-hot bucket of each of `classes`, with a row of zeros for class -1."""
    return encode_one_hot(np.where(classes < 0, -1, buckets[classes]), int(buckets.max()) + 1)
