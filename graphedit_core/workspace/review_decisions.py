"""Pure functions that query a project's reviews, or return a project with changed reviews and decisions."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.changes import SET
from graphedit_core.network.columns import mask_blank_values
from graphedit_core.network.constraints import drop_disconnecting_removals
from graphedit_core.network.network import Network
from graphedit_core.workspace.history import get_applied_mask
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.reviews import Review, ReviewDecision
from graphedit_core.workspace.tables import discard_keys, get_change_keys, is_covered, swap_endpoints


def drop_rejected(project: Project, changes: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `changes` that are neither rejected nor locked."""
    excluded_keys = project.rejected | project.locked_keys
    if not excluded_keys:
        return changes
    return changes.loc[[not is_covered(key, excluded_keys) for key in get_change_keys(changes)]]


def get_overwriting_mask(network: Network, changes: pd.DataFrame) -> np.ndarray:
    """Return which rows set a node value that has changed since the row recorded it in its `current` column."""
    is_overwriting = np.zeros(len(changes), bool)
    if "current" not in changes:
        return is_overwriting
    is_value_change = (changes["action"] == SET).to_numpy(bool)
    for column in changes.loc[is_value_change, "column"].unique():
        rows = np.flatnonzero(is_value_change & changes["column"].isin([column]).to_numpy(bool))
        node_indices = network.get_node_indices(changes["node"].iloc[rows])
        values = mask_blank_values(network.nodes[column]).iloc[node_indices].tolist()
        recorded_values = changes["current"].iloc[rows].tolist()
        is_overwriting[rows] = [not _is_same_value(*pair) for pair in zip(values, recorded_values, strict=True)]
    return is_overwriting


def get_obsolete_mask(network: Network, changes: pd.DataFrame) -> np.ndarray:
    """Return which rows would have no effect on `network`, or would overwrite a newer value."""
    return get_applied_mask(network, changes) | get_overwriting_mask(network, changes)


def build_pending_changes(project: Project, review_name: str, is_obsolete: np.ndarray) -> pd.DataFrame:
    """Return the suggestions that are neither obsolete nor locked, with `key` and `verdict` columns.

    `is_obsolete` is the result of `get_obsolete_mask` for the review's suggestions.
    """
    review = project.reviews[review_name]
    accepted_keys = project.accepted[review_name]
    decisions = [_get_decision(key, accepted_keys, project.rejected) for key in review.change_keys]
    is_locked = np.array([is_covered(key, project.locked_keys) for key in review.change_keys], bool)
    table = review.suggestions.assign(key=review.change_keys, verdict=decisions)
    return table[~is_obsolete & ~is_locked]


def select_accepted_changes(network: Network, review: Review, pending_changes: pd.DataFrame) -> pd.DataFrame:
    """Return the accepted rows of `pending_changes`, without disconnecting removals if `review.keep_connected`."""
    accepted_changes = pending_changes[pending_changes["verdict"] == "accepted"].drop(columns=["key", "verdict"])
    if review.keep_connected and len(accepted_changes):
        return drop_disconnecting_removals(network, accepted_changes)
    return accepted_changes


def begin_review(
    project: Project, review_name: str, review: Review, accepted_count: int, accepted_keys: Set[str]
) -> Project:
    """Store `review` without its rejected and locked rows. Accept the first `accepted_count`, and `accepted_keys`."""
    review = replace(review, suggestions=drop_rejected(project, review.suggestions).reset_index(drop=True))
    project = _with_review(project, review_name, review)
    keys = [key for index, key in enumerate(review.change_keys) if index < accepted_count or key in accepted_keys]
    return _with_accepted_keys(project, review_name, keys)


def end_review(project: Project, review_name: str) -> Project:
    return replace(project, reviews={name: review for name, review in project.reviews.items() if name != review_name})


def set_keep_connected(project: Project, review_name: str, keep_connected: bool) -> Project:
    return _with_review(project, review_name, replace(project.reviews[review_name], keep_connected=keep_connected))


def record_decisions(project: Project, review_name: str, decisions: Mapping[str, ReviewDecision]) -> Project:
    """Overwrite the decision of each change key in `decisions`."""
    accepted_keys = {key for key, decision in decisions.items() if decision == "accepted"}
    rejected_keys = {key for key, decision in decisions.items() if decision == "rejected"}
    unchanged_keys = project.accepted.get(review_name, frozenset()).difference(decisions)
    project = _with_accepted_keys(project, review_name, unchanged_keys | accepted_keys)
    return replace(project, rejected=discard_keys(project.rejected, decisions) | rejected_keys)


def accept_only(project: Project, review_name: str, keys: Iterable[str]) -> Project:
    """Replace the review's accepted keys with those of `keys` that are not rejected."""
    return _with_accepted_keys(project, review_name, (key for key in keys if not is_covered(key, project.rejected)))


def reverse_suggestion(project: Project, network: Network, review_name: str, key: str) -> Project:
    """Swap the source and target of a suggestion. The key of an arc row changes, and its acceptance is kept.

    Raises:
        InputError: If the reversed arc duplicates another suggestion, or has no effect on `network`.
    """
    review = project.reviews[review_name]
    row_index = review.change_keys.index(key)
    suggestions = swap_endpoints(review.suggestions, [row_index])
    reversed_row = suggestions.iloc[[row_index]]
    (reversed_key,) = get_change_keys(reversed_row)
    if reversed_key != key:
        if reversed_key in review.change_keys:
            raise InputError("The reversed edge is already a suggestion of its own.")
        if get_applied_mask(network, reversed_row).all():
            raise InputError("The reversed suggestion would not change the network.")
    accepted_keys = project.accepted[review_name]
    if key in accepted_keys:
        project = _with_accepted_keys(project, review_name, (accepted_keys - {key}) | {reversed_key})
    return _with_review(project, review_name, replace(review, suggestions=suggestions))


def _is_same_value(value: Any, recorded_value: Any) -> bool:
    """A stored review holds a value that JSON lacks, such as a date, as a string."""
    if pd.isna(value) or pd.isna(recorded_value):
        return pd.isna(value) and pd.isna(recorded_value)
    return value == recorded_value or str(value) == str(recorded_value)


def _get_decision(key: str, accepted_keys: Set[str], rejected_keys: Set[str]) -> ReviewDecision:
    if is_covered(key, rejected_keys):
        return "rejected"
    return "accepted" if key in accepted_keys else "open"


def _with_review(project: Project, review_name: str, review: Review) -> Project:
    return replace(project, reviews={**project.reviews, review_name: review})


def _with_accepted_keys(project: Project, review_name: str, keys: Iterable[str]) -> Project:
    return replace(project, accepted={**project.accepted, review_name: frozenset(keys)})
