"""Predicates on node columns. A condition is data: user input is never evaluated as code."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.columns import get_node_column
from graphedit_core.network.network import Network

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
OPERATORS = ("==", "!=", "in", *COMPARISONS)
CLASS_NAMES = ("neither", "first only", "second only", "both")  # bit 0 is the first condition, and bit 1 the second
FIRST_CONDITION_CLASSES = (1, 3)
SECOND_CONDITION_CLASSES = (2, 3)
BOTH_CONDITIONS_CLASSES = (3,)
CONDITION_COLUMNS = ("condition_1", "condition_2")  # the node columns of a synthetic graph

_BOOLEAN_TEXT = {"true": 1, "yes": 1, "false": 0, "no": 0}
# A symbol takes precedence over the word "in", which a column name may contain: "years in post >= 3".
_CONDITION_PATTERNS = (re.compile(r"(.+?)(==|!=|<=|>=|<|>|=)(.+)"), re.compile(r"(.+?) (in) (.+)"))


@dataclass(frozen=True)
class Condition:
    """A predicate on a node column. A node with a missing value satisfies no condition.

    Args:
        column: A node column, or one of the structural columns `degree`, `community` and `side`.
        operator: One of "==", "!=", "<", "<=", ">", ">=" and "in".
        value: A value, or several for "in". It is converted to the column's type, so "3" equals 3.

    Raises:
        InputError: If `operator` is unknown, `value` is missing, or several values are given without "in".

    Example:
        >>> import graphedit_core as ge
        >>> print(ge.Condition("hobby", "in", ["golf", "polo"]))
        hobby in golf, polo
    """

    column: str
    operator: str
    value: Any

    def __post_init__(self) -> None:
        if self.operator not in OPERATORS:
            raise InputError(f"The operator must be one of {', '.join(OPERATORS)}, not {self.operator!r}.")
        is_collection = isinstance(self.value, Iterable) and not isinstance(self.value, str | bytes)
        if is_collection and self.operator != "in":
            raise InputError(f"{self.operator} takes one value. Use the operator 'in' for several.")
        values = tuple(map(_to_python_scalar, self.value if is_collection else [self.value]))
        if not values or any(pd.isna(value) is True for value in values):
            raise InputError(f"The condition on {self.column!r} needs a value.")
        object.__setattr__(self, "value", values if self.operator == "in" else values[0])

    @staticmethod
    def parse(text: str) -> Condition:
        """Parse a condition from text.

        Args:
            text: COLUMN OPERATOR VALUE, such as "income >= 90000", "hobby = golf" or "hobby in golf, polo".

        Returns:
            A condition whose values are strings.

        Raises:
            InputError: If `text` does not have that form.

        Example:
            >>> import graphedit_core as ge
            >>> ge.Condition.parse("age >= 30")
            Condition(column='age', operator='>=', value='30')
        """
        for pattern in _CONDITION_PATTERNS:
            match = pattern.fullmatch(text.strip())
            if match is None:
                continue
            column, symbol, value = match.groups()
            if symbol == "in":
                return Condition(_unquote(column), symbol, map(_unquote, value.strip(" []()").split(",")))
            return Condition(_unquote(column), "==" if symbol == "=" else symbol, _unquote(value))
        raise InputError(f"Write a condition as COLUMN OPERATOR VALUE, such as 'age >= 30', not {text!r}.")

    @property
    def values(self) -> tuple[Any, ...]:
        """The values as a tuple, for any operator."""
        return self.value if self.operator == "in" else (self.value,)

    @property
    def key(self) -> list[Any]:
        """A canonical form as JSON data, independent of the types and the order of the values."""
        texts = set()
        for value in self.values:
            number = _parse_number_or_boolean(value)
            texts.add(str(value if number is None else number))
        return [str(self.column), self.operator, sorted(texts)]

    def get_node_mask(self, network: Network) -> np.ndarray:
        """Evaluate this condition on every node.

        Args:
            network: The network that has the column.

        Returns:
            Booleans in the order of `network.nodes`.

        Raises:
            InputError: If the column is unknown, or a value cannot be converted to its type.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Condition("degree", ">", 1).get_node_mask(ge.Network.from_networkx(nx.path_graph(3))).tolist()
            [False, True, False]
        """
        column = get_node_column(network, self.column)
        has_value = column.notna().to_numpy()
        node_mask = np.zeros(len(column), bool)
        if not has_value.any():
            return node_mask
        cells, values = self._convert_to_common_type(column[has_value])
        if self.operator in COMPARISONS:
            node_mask[has_value] = COMPARISONS[self.operator](cells, values[0]).to_numpy(bool, na_value=False)
        else:
            is_listed = cells.isin(values).to_numpy(bool)
            node_mask[has_value] = ~is_listed if self.operator == "!=" else is_listed
        return node_mask

    def _convert_to_common_type(self, cells: pd.Series) -> tuple[pd.Series, list[Any]]:
        """Return `cells` and `self.values` as dates, as numbers or as text."""
        if cells.dtype == object or isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.astype(object).infer_objects()
        if pd.api.types.is_datetime64_any_dtype(cells):
            dates = list(pd.to_datetime(list(map(str, self.values)), errors="coerce", utc=True))
            self._check_parsed_values(dates, "dates")
            return pd.to_datetime(cells, utc=True), dates
        if pd.api.types.is_numeric_dtype(cells):
            is_boolean = pd.api.types.is_bool_dtype(cells)
            numbers = [_parse_number_or_boolean(value) for value in self.values]
            self._check_parsed_values(numbers, "true or false" if is_boolean else "numbers")
            return cells.astype(int) if is_boolean else cells, numbers
        cells = cells.map(str).astype("str")
        threshold = _parse_number(self.values[0])
        if self.operator in COMPARISONS and threshold is not None:  # as text, "9" would sort after "10"
            return pd.to_numeric(cells, errors="coerce"), [threshold]
        return cells, list(map(str, self.values))

    def _check_parsed_values(self, parsed_values: list[Any], kind: str) -> None:
        for value, parsed in zip(self.values, parsed_values, strict=True):
            if pd.isna(parsed):
                raise InputError(f"The column {self.column!r} holds {kind}, so it cannot be compared with {value!r}.")

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {', '.join(map(str, self.values))}"


def _to_python_scalar(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value


def _unquote(text: str) -> str:
    return re.sub(r"""^(["'])(.*)\1$""", r"\2", text.strip())


def _parse_number(value: Any) -> float | None:
    text = str(int(value) if isinstance(value, bool) else value)
    with suppress(ValueError):
        return int(text)  # a float would round integers above 2**53
    with suppress(ValueError):
        number = float(text)
        return int(number) if number.is_integer() else number
    return None


def _parse_number_or_boolean(value: Any) -> float | None:
    return _parse_number(_BOOLEAN_TEXT.get(str(value).lower(), value))


@dataclass(frozen=True)
class ConditionLabels:
    """The class of each node of a network under two conditions."""

    conditions: tuple[Condition, Condition]
    classes: np.ndarray  # (node_count,) indices in CLASS_NAMES

    @staticmethod
    def from_network(network: Network, conditions: Sequence[Condition] | None) -> ConditionLabels:
        items = list(conditions) if isinstance(conditions, Iterable) else []
        if len(items) != 2 or not all(isinstance(item, Condition) for item in items):
            raise InputError("conditions must be a list of two, each like Condition('age', '>=', 30).")
        first, second = items
        classes = np.where(first.get_node_mask(network), 0b01, 0) | np.where(second.get_node_mask(network), 0b10, 0)
        return ConditionLabels((first, second), classes)

    def count_nodes(self, classes: Sequence[int]) -> int:
        return int(np.isin(self.classes, classes).sum())

    @property
    def correlation(self) -> float | None:
        """The Pearson correlation of the two conditions over the nodes, or None if either is constant."""
        node_count = len(self.classes)
        first_count = self.count_nodes(FIRST_CONDITION_CLASSES)
        second_count = self.count_nodes(SECOND_CONDITION_CLASSES)
        variance_product = first_count * (node_count - first_count) * second_count * (node_count - second_count)
        if not variance_product:
            return None
        covariance = node_count * self.count_nodes(BOTH_CONDITIONS_CLASSES) - first_count * second_count
        return covariance / sqrt(variance_product)

    @property
    def infeasibility_reason(self) -> str | None:
        """The reason why no graph can be generated under these conditions, or None."""
        first, second = self.conditions
        if not self.count_nodes(FIRST_CONDITION_CLASSES):
            return f"No node meets the first condition ({first})."
        if not self.count_nodes(SECOND_CONDITION_CLASSES):
            return f"No node meets the second condition ({second})."
        if not self.count_nodes(BOTH_CONDITIONS_CLASSES):
            return "The two conditions exclude each other: no node meets both."
        return None
