"""The workspace's two conditions: their controls, and the coloring by which of them a node meets."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from graphedit_core.errors import InputError
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.columns import get_column_names, get_node_column
from graphedit_core.network.conditions import (
    BOTH_CONDITIONS_CLASSES,
    CLASS_NAMES,
    COMPARISONS,
    FIRST_CONDITION_CLASSES,
    SECOND_CONDITION_CLASSES,
    Condition,
    ConditionLabels,
)
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import is_marker, list_attribute_columns
from graphedit_core.ui import session, text
from graphedit_core.ui.drawing.colours import CATEGORY_COLORS, Coloring
from graphedit_core.ui.drawing.condition_classes import classify_nodes

OPERATOR_LABELS = {"==": "is", "!=": "is not", "in": "is one of", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}
_COLORS = ["#C9CED6", CATEGORY_COLORS[1], CATEGORY_COLORS[2], CATEGORY_COLORS[0]]
CLASS_COLORS = dict(zip(map(str.capitalize, CLASS_NAMES), _COLORS, strict=True))
_MAX_OPTION_COUNT = 300
_MAX_CATEGORICAL_NUMBER_COUNT = 12  # a numeric column with more distinct values is treated as continuous

StoredCondition = list[Any]  # [column, operator, value], as in the view state
_INITIAL_CONDITIONS_KEY = CacheKey[list[StoredCondition]]("initial conditions")
_VALUES_KEY = CacheKey[list[str]]("column values", max_entries=8)


def get_selected_conditions() -> list[Condition] | None:
    """Return None while a condition has no value."""
    stored_conditions = _get_stored_conditions()
    if any(value in (None, []) for *_, value in stored_conditions):
        return None
    return [Condition(*stored) for stored in stored_conditions]


def find_condition_error() -> str | None:
    """Return why the selected conditions cannot be evaluated, or None."""
    selected_conditions = get_selected_conditions()
    if selected_conditions is None:
        return "Give each condition a value."
    workspace = session.current()
    try:
        classify_nodes(workspace.network, workspace.project.baseline, selected_conditions)
    except InputError as error:
        return str(error)
    return None


def get_valid_conditions() -> list[Condition] | None:
    """Return None while a condition has no value, or a value that does not match its column's type."""
    return None if find_condition_error() else get_selected_conditions()


def build_coloring(
    conditions: Sequence[Condition], get_classes: Callable[[Network], np.ndarray] | None = None
) -> Coloring:
    """`get_classes` returns each node's class index. By default it classifies a version of the open network."""
    class_names = np.array(list(CLASS_COLORS), object)
    original = session.current().project.baseline

    def classify(network: Network) -> np.ndarray:
        if get_classes:
            return class_names[get_classes(network)]
        try:
            return class_names[classify_nodes(network, original, conditions)]
        except InputError:  # the structural column `side` exists only in the versions that are bipartite
            return np.full(len(network.ids), class_names[0], object)

    title = "First: {}. Second: {}.".format(*map(describe_condition, conditions))
    return Coloring(title, CLASS_COLORS, classify)


def show_condition_menu() -> None:
    """Show the controls in a popover, and any error both there and at the top of the page."""
    error_message = find_condition_error()
    with st.popover("Set"), st.container(width=340):
        show_condition_controls()
        if error_message:
            text.show_notice(error_message, "warning")
    if error_message:
        session.queue_notice(f"The nodes are not coloured by the conditions. {error_message}", "warning")


def describe_condition(condition: Condition) -> str:
    return f"{condition.column} {OPERATOR_LABELS[condition.operator]} {', '.join(map(str, condition.values))}"


def show_condition_controls() -> None:
    _show_controls(0, "First condition")
    _show_controls(1, "Second condition")


def show_condition_summary(condition_labels: ConditionLabels) -> None:
    node_count = len(condition_labels.classes)
    correlation = condition_labels.correlation
    counts = {
        "Meet the first": condition_labels.count_nodes(FIRST_CONDITION_CLASSES),
        "Meet the second": condition_labels.count_nodes(SECOND_CONDITION_CLASSES),
        "Meet both": condition_labels.count_nodes(BOTH_CONDITIONS_CLASSES),
    }
    rows = [(name, f"{count:,}", f"{count / node_count:.1%}") for name, count in counts.items()]
    rows.append(("Correlation", "", "none" if correlation is None else f"{correlation:+.2f}"))
    text.show_table(rows, header=["", "Nodes", "Share"])


def _get_stored_conditions() -> list[StoredCondition]:
    workspace = session.current()
    original = workspace.project.original
    if stored_conditions := workspace.view_state.get("conditions"):
        return stored_conditions
    return original.get_cached(_INITIAL_CONDITIONS_KEY, lambda: _select_initial_conditions(original))


def _show_controls(index: int, label: str) -> None:
    network = session.current().network
    column, operator, value = _get_stored_conditions()[index]
    frequent_values = _get_frequent_values(network, column)

    def bind_widget(part: str, current: Any, update: Callable[[Any], StoredCondition]) -> dict[str, Any]:
        key = f"condition-{index}-{part}"

        def save_condition() -> None:
            stored_conditions = list(_get_stored_conditions())
            stored_conditions[index] = update(st.session_state[key])
            session.update_view(conditions=stored_conditions)

        st.session_state[key] = current
        return {"key": key, "on_change": save_condition}

    def replace_operator(new_operator: str) -> StoredCondition:
        values = value if isinstance(value, list) else [value]
        if new_operator == "in":
            return [column, new_operator, [item for item in values if item is not None]]
        return [column, new_operator, next(iter(values), None)]

    def replace_value(new_value: Any) -> StoredCondition:
        return [column, operator, new_value]

    columns = [name for name in get_column_names(network) if not is_marker(name)]
    st.selectbox(label, columns, **bind_widget("column", column, lambda name: _get_default_condition(network, name)))
    operator_container, value_container = st.columns([2, 3], gap="xsmall")
    operator_container.selectbox(
        f"Operator {index + 1}",
        OPERATOR_LABELS,
        format_func=OPERATOR_LABELS.__getitem__,
        label_visibility="collapsed",
        **bind_widget("operator", operator, replace_operator),
    )
    value_label = f"Value {index + 1}"
    if operator == "in":
        options = list(dict.fromkeys([*frequent_values, *value]))
        binding = bind_widget("values", value, replace_value)
        value_container.multiselect(
            value_label, options, accept_new_options=True, label_visibility="collapsed", **binding
        )
    elif operator in COMPARISONS and pd.api.types.is_any_real_numeric_dtype(get_node_column(network, column)):
        binding = bind_widget("number", value or "", lambda entered: replace_value(entered.strip() or None))
        value_container.text_input(value_label, label_visibility="collapsed", **binding)
    else:
        options = list(dict.fromkeys(frequent_values))
        if value is not None and value not in options:
            options.append(value)
        binding = bind_widget("value", value, replace_value)
        value_container.selectbox(
            value_label, options, accept_new_options=True, label_visibility="collapsed", **binding
        )


def _get_frequent_values(network: Network, column: str) -> list[str]:
    """Return the most frequent values as text. `Condition` parses them as the column's type."""

    def count_values() -> list[str]:
        values = get_node_column(network, column).dropna()
        if values.dtype == object:
            values = values.map(str)
        return [str(value) for value in values.value_counts().index[:_MAX_OPTION_COUNT].sort_values()]

    return network.get_cached(_VALUES_KEY, count_values, column)


def _get_default_condition(network: Network, column: str) -> StoredCondition:
    """Return a condition on `column` that many nodes meet: at least the median, or equal to the mode."""
    values = get_node_column(network, column).dropna()
    if values.empty:
        return [column, "==", None]
    if pd.api.types.is_bool_dtype(values):
        return [column, "==", str(bool(values.any()))]
    is_continuous = column == "degree" or (values.nunique() > _MAX_CATEGORICAL_NUMBER_COUNT and column != "community")
    if pd.api.types.is_any_real_numeric_dtype(values) and is_continuous:
        return [column, ">=", str(values.quantile(0.5, interpolation="lower"))]
    return [column, "==", values.map(str).mode().iloc[0]]


def _select_initial_conditions(network: Network) -> list[StoredCondition]:
    """Among the first ten columns' default conditions that 5% to 80% of nodes meet, select the most frequent pair."""
    candidates = []
    masks = []
    for column in list_attribute_columns(network)[:10]:
        stored = _get_default_condition(network, column)
        if stored[2] is None:
            continue
        mask = Condition(*stored).get_node_mask(network)
        if 0.05 < mask.mean() < 0.8:
            candidates.append(stored)
            masks.append(mask)
    if len(candidates) >= 2:
        pairs = combinations(range(len(candidates)), 2)
        best_pair = max(pairs, key=lambda pair: int(np.count_nonzero(masks[pair[0]] & masks[pair[1]])))
        return [candidates[index] for index in best_pair]
    fallback_columns = ("degree", "community")[: 2 - len(candidates)]
    return candidates + [_get_default_condition(network, column) for column in fallback_columns]
