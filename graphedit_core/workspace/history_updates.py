"""Pure functions that return a project with a changed history."""

import json
from dataclasses import replace

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.changes import RowCounts, count_changed_rows, list_added_nodes
from graphedit_core.network.network import Network
from graphedit_core.workspace.added_nodes import collect_added_nodes, collect_review_nodes, extend_network
from graphedit_core.workspace.history import HistoryStep, Provenance, get_applied_mask
from graphedit_core.workspace.locks import check_unlocked
from graphedit_core.workspace.net_changes import RESTORE_COLUMN, mark_restorations, orient_removals
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.tables import from_columns, to_columns, to_json


def append_step(project: Project, network: Network, provenance: Provenance, changes: pd.DataFrame) -> Project:
    """Replace the undone steps with one step that holds the rows of `changes` that have an effect on `network`.

    Raises:
        InputError: If no row has an effect, or a row acts on a locked pair.
    """
    network = extend_network(network, list_added_nodes(changes))
    effective_changes = changes[~get_applied_mask(network, changes)]
    if effective_changes.empty:
        raise InputError("The network is already like that, so nothing changed.")
    check_unlocked(effective_changes, project.locked_keys)
    step = HistoryStep(provenance, _prepare_changes(project, network, effective_changes))
    return _with_step(project, replace(step, row_counts=count_affected_rows(project, network, step.changes)))


def count_affected_rows(project: Project, network: Network, changes: pd.DataFrame) -> RowCounts:
    """Count the rows that committing `changes` would add to the edge table of `network`, and delete from it."""
    row_counts = count_changed_rows(network, changes)
    marked_changes = mark_restorations(network, project.steps[: project.history_index], changes)
    if RESTORE_COLUMN not in marked_changes:
        return row_counts
    # One restoration can bring back many parallel rows.
    edited = _with_step(project, HistoryStep(Provenance(title=""), marked_changes)).build_network()
    return replace(row_counts, added=len(edited.edge_index) - len(network.edge_index) + row_counts.deleted)


def set_history_index(project: Project, history_index: int) -> Project:
    """Put the first `history_index` steps in effect, clamped to the length of the history.

    Undoing the addition of a node closes the reviews and drops the locks that name it.
    """
    history_index = min(max(history_index, 0), len(project.steps))
    if removed_nodes := set(collect_added_nodes(project.steps[history_index : project.history_index])):
        reviews = {
            name: review
            for name, review in project.reviews.items()
            if removed_nodes.isdisjoint(collect_review_nodes(review))
        }
        project = replace(project, reviews=reviews, locked=tuple(filter(removed_nodes.isdisjoint, project.locked)))
    return replace(project, history_index=history_index)


def _prepare_changes(project: Project, network: Network, changes: pd.DataFrame) -> pd.DataFrame:
    changes = mark_restorations(network, project.steps[: project.history_index], orient_removals(network, changes))
    # The JSON round trip gives the table the values and dtypes that it will have after a reload.
    return from_columns(json.loads(to_json(to_columns(changes))))


def _with_step(project: Project, step: HistoryStep) -> Project:
    steps = (*project.steps[: project.history_index], step)
    return replace(project, steps=steps, history_index=len(steps))
