"""Describing and committing change tables."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from graphedit_core.network.arcs import get_arc_mask
from graphedit_core.network.changes import (
    ADD,
    REMOVE,
    RowCounts,
    count_stored_edges,
    get_change_pairs,
)
from graphedit_core.network.network import Network
from graphedit_core.ui import session, text
from graphedit_core.ui.widgets import nodes
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.net_changes import orient_removals
from graphedit_core.workspace.tables import EDGE_ACTIONS

_MAX_NAMED_NEIGHBOR_COUNT = 4


def describe_row_counts(changes: pd.DataFrame, row_counts: RowCounts) -> str:
    """Return a sentence on the edge table's rows, or "" if each change adds or deletes exactly one."""
    actions = changes["action"].value_counts()
    if row_counts == RowCounts(added=actions.get(ADD, 0), deleted=actions.get(REMOVE, 0)):
        return ""
    return f"Rows of the edge table: {row_counts.added:,} added, {row_counts.deleted:,} deleted."


def describe_changed_rows(changes: pd.DataFrame) -> str:
    """Return `describe_row_counts` for committing `changes` to the open workspace."""
    return describe_row_counts(changes, session.current().count_affected_rows(changes))


@session.action
def commit_changes(origin: Provenance, changes: pd.DataFrame) -> None:
    session.current().commit(origin, changes)
    show_commit_toast()


def show_commit_toast() -> None:
    """Report the last step in effect."""
    workspace = session.current()
    step_index = workspace.project.history_index - 1
    changes = workspace.project.steps[step_index].changes
    row_description = describe_row_counts(changes, workspace.get_step_row_counts(step_index))
    message = f"{text.format_count(len(changes), 'change')} applied and saved. {row_description}"
    st.toast(message.strip(), icon=":material/check:")


def serialize_suggestions(network: Network, pending: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows of the review list. An `evidence` column in `pending` replaces the common neighbors."""
    edge_changes = pending[pending["action"].isin(EDGE_ACTIONS)]
    descriptions = dict(zip(edge_changes["key"], describe_edge_changes(network, edge_changes), strict=True))
    rows = []
    for change, is_arc in zip(pending.to_dict("records"), get_arc_mask(pending), strict=True):
        if change["key"] in descriptions:
            node_ids = [change["source"], change["target"]]
            title, evidence = descriptions[change["key"]]
        else:
            node_ids = [change["node"]]
            title = f"{nodes.get_label(network, change['node'])}: {change['value']}"
            evidence = change.get("evidence") or f"Sets {change['column']}"
        row = {name: change[name] for name in ("key", "action", "probability", "verdict")}
        row["nodes"] = list(map(str, node_ids))
        row["text"] = title
        row["evidence"] = evidence
        if change["action"] == ADD and pd.notna(weight := change.get("weight")):
            row["evidence"] = f"Predicted weight {weight:,.4g} · {row['evidence']}"
        row["flippable"] = network.directed and change["action"] == ADD and not is_arc
        rows.append(row)
    return rows


def describe_edge_changes(network: Network, changes: pd.DataFrame) -> list[tuple[str, str]]:
    """Return the title and the evidence of each change."""
    if changes.empty:
        return []
    labels = network.display_names.array
    descriptions = []
    pairs = get_change_pairs(network, orient_removals(network, changes))
    row_counts = count_stored_edges(network, changes)
    given_evidence = changes.get("evidence", [""] * len(changes))
    for pair, action, row_count, is_arc, evidence in zip(
        pairs, changes["action"], row_counts, get_arc_mask(changes), given_evidence, strict=True
    ):
        evidence = evidence or _describe_paths(network, pair)
        if action == REMOVE and row_count > 1:
            evidence = f"Removes {row_count} stored edges. {evidence}"
        has_direction = network.directed and (is_arc or action == ADD or row_count == 1)
        separator = " → " if has_direction else " \N{EN DASH} "
        descriptions.append((separator.join(labels[int(node)] for node in pair), evidence))
    return descriptions


def _describe_paths(network: Network, pair: np.ndarray) -> str:
    """Name the common neighbors of `pair`. Without any, as in a two-mode network, count the paths of length 3."""
    neighborhoods = [nodes.get_neighbor_indices(network, node) for node in pair]
    common_neighbors = np.intersect1d(neighborhoods[0], neighborhoods[1], assume_unique=True)
    if len(common_neighbors):
        names = network.display_names.iloc[common_neighbors[:_MAX_NAMED_NEIGHBOR_COUNT]].tolist()
        if len(common_neighbors) > _MAX_NAMED_NEIGHBOR_COUNT:
            names.append("…")
        return f"{text.format_count(len(common_neighbors), 'shared neighbour')}: {', '.join(names)}"
    smaller, larger = sorted((np.setdiff1d(neighbors, pair) for neighbors in neighborhoods), key=len)
    path_count = int(np.count_nonzero(np.isin(network.adjacency[smaller].indices, larger)))
    return f"No shared neighbours, {text.format_count(path_count, 'path')} of three steps"
