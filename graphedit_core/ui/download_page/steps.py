"""The list of history steps, and the net difference from the original network."""

from datetime import datetime

import pandas as pd
import streamlit as st

from graphedit_core.network.changes import ADD_NODE, REMOVE, SET, RowCounts, count_changed_rows, count_stored_edges
from graphedit_core.network.network import ENDPOINT_COLUMNS
from graphedit_core.ui import downloads, session, text
from graphedit_core.ui.widgets import history
from graphedit_core.workspace.code_export import export_python_script
from graphedit_core.workspace.history import get_applied_mask
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.workspace import Workspace

MAX_INLINE_CODE_LENGTH = 20_000  # characters; syntax highlighting of much more blocks the browser


def summarize_changes(changes: pd.DataFrame, row_counts: RowCounts) -> str:
    """Count stored edges, not changes: one removal deletes all parallel edges."""
    counts = {"added": row_counts.added, "removed": row_counts.deleted, "set": (changes["action"] == SET).sum()}
    parts = [f"{count:,} {label}" for label, count in counts.items() if count]
    if node_count := (changes["action"] == ADD_NODE).sum():
        parts.insert(0, text.format_count(node_count, "new node"))
    return ", ".join(parts) or "directions changed"


def show_step_list() -> None:
    workspace = session.current()
    project = workspace.project
    if not project.steps:
        text.show_caption("No changes yet. Each one that you apply is listed here.")
        return

    def format_title(number: int) -> str:
        title = f"{number}. {project.steps[number - 1].provenance.title}"
        return f"{title} (undone)" if number > project.history_index else title

    def summarize_step(number: int) -> str:
        return summarize_changes(project.steps[number - 1].changes, workspace.get_step_row_counts(number - 1))

    numbers = range(len(project.steps), 0, -1)
    with st.container(height="content" if len(project.steps) <= 5 else 170, border=False):
        text.show_table((format_title(number), summarize_step(number)) for number in numbers)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox("Details of step", numbers, format_func=format_title)
        set_cursor = session.action(workspace.set_history_index)
        st.button("Go to this step", on_click=set_cursor, args=[number], disabled=number == project.history_index)
    _show_step_details(project, number - 1)
    _show_script(project)


def get_net_changes(workspace: Workspace) -> pd.DataFrame:
    """Return the net changes from the original network, with label columns if any label differs from its id."""
    project = workspace.project
    labels = workspace.network.display_names
    tables = project.get_net_changes()
    if tables and (tables[-1]["action"] == SET).all():  # a value that was set back is not a net change
        tables[-1] = tables[-1][~get_applied_mask(project.baseline, tables[-1])]
    for index, table in enumerate(tables):
        if len(table) and (table["action"] == REMOVE).all():
            edge_counts = count_stored_edges(project.baseline, table)
            if (edge_counts > 1).any():
                tables[index] = table.assign(stored_edges=edge_counts)
    if not tables:
        return pd.DataFrame(columns=[*ENDPOINT_COLUMNS, "action"])
    changes = pd.concat([table.astype(object) for table in tables], ignore_index=True).convert_dtypes()
    if (labels != labels.index.map(str)).any():
        for column in changes.columns.intersection([*ENDPOINT_COLUMNS, "node"]):
            changes[f"{column}_label"] = changes[column].map(labels)
    return changes


def summarize_net_changes(workspace: Workspace, net_changes: pd.DataFrame) -> str:
    original = workspace.project.original
    deleted_count = count_changed_rows(original, net_changes[net_changes["action"] == REMOVE]).deleted
    added_count = len(workspace.network.edge_index) - len(original.edge_index) + deleted_count
    return summarize_changes(net_changes, RowCounts(added=added_count, deleted=deleted_count))


def _show_step_details(project: Project, step_index: int) -> None:
    step = project.steps[step_index]
    origin = step.provenance
    arguments = {
        "task": origin.task,
        **(origin.egonet or {}),
        **origin.options,
        "seed": origin.seed,
        "model": origin.model,
    }
    if "feedback" in arguments:
        arguments["feedback"] = text.format_count(len(origin.options["feedback"]["is_edge"]), "decision")
    description = ", ".join(f"{name}: {value}" for name, value in arguments.items() if value is not None)
    text.show_caption(f"{history.format_local_time(datetime.fromisoformat(step.time))}. {description}")


def _show_script(project: Project) -> None:
    expander = st.expander("Copy as Python", icon=":material/code:", key="script", on_change="rerun")
    if not expander.open:
        return
    code = export_python_script(project)
    with expander:
        text.show_caption("One script that loads the network and replays every step in effect.")
        if len(code) <= MAX_INLINE_CODE_LENGTH:
            st.code(code)
        downloads.show_download_button("Python script", code.encode, f"{project.name} replay", ".py")
