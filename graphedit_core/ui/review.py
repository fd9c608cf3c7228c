"""The list in which suggestions are accepted or rejected. Each page has its own reviews, identified by name."""

import threading
from collections.abc import Callable
from typing import Any

import streamlit as st

from graphedit_core.network.changes import REMOVE
from graphedit_core.network.network import ENDPOINT_COLUMNS
from graphedit_core.ui import session, text
from graphedit_core.ui.drawing.assets import read_assets
from graphedit_core.ui.staleness import Staleness
from graphedit_core.ui.widgets import changes, history, reasons, review_jobs
from graphedit_core.workspace.tables import EDGE_ACTIONS
from graphedit_core.workspace.workspace import Workspace

PAGE_SIZE = 100  # rows sent to the browser at a time
Command = dict[str, Any]
_STALENESS_NOTICE_PIXELS = 100
_STALENESS_REMEDY = "Search again."


class CommandInbox:
    """Executes each command of a review list once. The browser resends a command until `last_serial` covers it.

    On the next click Streamlit interrupts a callback wherever it accesses the session state, and starts another.
    """

    def __init__(self) -> None:
        self.last_serial = 0
        self.row_limit = PAGE_SIZE
        self.lock = threading.Lock()

    def receive_commands(self, commands: list[Command] | None, execute: Callable[[Command], None]) -> None:
        with self.lock:
            for command in commands or ():
                if command["serial"] > self.last_serial:
                    execute(command)
                    self.last_serial = command["serial"]


def get_inbox(review_name: str) -> CommandInbox:
    return st.session_state.setdefault(f"review-{review_name}-inbox", CommandInbox())


def show_review_list(review_name: str, *, height: str = "420px", on_select: Callable[..., None] | None = None) -> None:
    """Show the suggestions. Hovering a row highlights its edge in the drawings, and clicking an edge toggles its row.

    `on_select` receives the id of a row's node, or the ids of both endpoints of its edge.
    """
    workspace = session.current()
    staleness = _get_staleness(review_name)
    staleness.show_notice(_STALENESS_REMEDY)
    if staleness.changed_inputs:
        height = f"calc({height} - {_STALENESS_NOTICE_PIXELS}px)"
    key = f"review-{review_name}"
    inbox = get_inbox(review_name)
    with inbox.lock:
        pending = workspace.get_pending_changes(review_name)
        last_serial = inbox.last_serial

    @session.action
    def execute(command: Command) -> None:
        if command["type"] == "more":
            inbox.row_limit += PAGE_SIZE
        elif review_name in workspace.project.reviews:
            _execute_command(command, workspace, review_name, on_select)

    accepted_probability = pending["probability"][pending["verdict"] == "accepted"]
    listed_rows = reasons.add_reasons(review_name, pending.head(inbox.row_limit))
    data = {
        "rows": changes.serialize_suggestions(workspace.network, listed_rows),
        "remainingCount": max(len(pending) - inbox.row_limit, 0),
        "threshold": float(accepted_probability.min()) if len(accepted_probability) else 1.0,
        "lastSerial": last_serial,
        "selectable": on_select is not None,
        "height": height,
    }
    mount = st.components.v2.component(
        "graphedit_review",
        html='<div class="review"></div>',
        css=read_assets("review.css"),
        js=read_assets("dom.js", "review.js"),
    )
    mount(
        data=data,
        key=key,
        on_commands_change=lambda: inbox.receive_commands(st.session_state[key]["commands"], execute),
    )
    reasons.poll_reasons(review_name)


def count_skipped_removals(review_name: str) -> int:
    """Return how many accepted removals Apply would skip, because they would split a component."""
    workspace = session.current()
    pending = workspace.get_pending_changes(review_name)
    return len(pending[pending["verdict"] == "accepted"]) - len(workspace.get_accepted_changes(review_name))


def show_connectivity_checkbox(review_name: str) -> None:
    workspace = session.current()
    key = f"keep-connected-{review_name}"
    label = "Never disconnect the network"
    if skipped_count := count_skipped_removals(review_name):
        label += f" (holds back {skipped_count:,})"
    st.session_state[key] = workspace.project.reviews[review_name].keep_connected
    st.checkbox(
        label,
        help="Skips each removal that, after the likelier ones, would cut a node or a group off.",
        key=key,
        on_change=session.action(lambda: workspace.set_keep_connected(review_name, st.session_state[key])),
    )


def show_apply_bar(review_name: str) -> None:
    workspace = session.current()
    applicable = workspace.get_accepted_changes(review_name)
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.button(
            f"Apply {text.format_count(len(applicable), 'change')}",
            type="primary",
            icon=":material/check:",
            width="stretch",
            disabled=applicable.empty or _get_staleness(review_name).is_disabled,
            key=f"apply-{review_name}",
            on_click=_apply_review,
            args=[review_name],
        )
        end_review = session.action(workspace.end_review)
        st.button("Close", key=f"close-{review_name}", on_click=end_review, args=[review_name])
    sentences = [changes.describe_changed_rows(applicable), _describe_selection(workspace, review_name)]
    if workspace.has_unrelated_steps(review_name):
        sentences.append("The chances predate your other edits.")
    text.show_caption(" ".join(sentences).strip())
    if (workspace.get_pending_changes(review_name)["verdict"] == "rejected").all():
        history.show_clear_rejections_button()


def show_apply_sample_button(review_name: str, sample_index: int, *, disabled: bool) -> None:
    @session.action
    def apply_sample() -> None:
        session.current().apply_sample(review_name, sample_index)
        changes.show_commit_toast()

    staleness = _get_staleness(review_name)
    staleness.show_notice(_STALENESS_REMEDY)
    st.button(
        "Apply this sample",
        icon=":material/check:",
        width="stretch",
        disabled=disabled or staleness.is_disabled,
        on_click=apply_sample,
    )


def show_unapplied_warnings() -> None:
    """Warn of accepted suggestions that a download would not contain."""
    workspace = session.current()
    for review_name in workspace.project.reviews:
        accepted_count = len(workspace.get_accepted_changes(review_name))
        if not accepted_count:
            continue
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            suggestions = text.format_count(accepted_count, "suggestion")
            page_title = review_name.split("-")[0].title()
            text.show_notice(f"Not in the download yet: {suggestions} ticked on the {page_title} page.", "warning")
            if not _get_staleness(review_name).is_disabled:
                st.button("Apply now", key=f"apply-{review_name}", on_click=_apply_review, args=[review_name])


def _get_staleness(review_name: str) -> Staleness:
    """Only the model is compared: a change of the network is handled row by row, in `get_pending_changes`."""
    workspace = session.current()
    review = workspace.project.reviews[review_name]
    return Staleness(review_name, review.revisions, review_jobs.get_model_revisions(workspace, review.provenance))


@session.action
def _apply_review(review_name: str) -> None:
    workspace = session.current()
    if review_name in workspace.project.reviews:
        workspace.apply_review(review_name)
        changes.show_commit_toast()


def _describe_selection(workspace: Workspace, review_name: str) -> str:
    origin = workspace.project.reviews[review_name].provenance
    pending = workspace.get_pending_changes(review_name)
    applicable = workspace.get_accepted_changes(review_name)
    if origin.task in ("what_if", "restyle"):  # these correct no errors, so a change has no expected precision
        return "This is one outcome. Samples has others."
    if len(applicable) and origin.options.get("procedure") == "noise":
        return "Shares of samples do not say how many are right."
    if len(applicable):
        expected_correct = applicable["probability"].sum()
        return f"The model expects {expected_correct:,.1f} right and {len(applicable) - expected_correct:,.1f} wrong."
    if ((pending["verdict"] == "accepted") & (pending["action"] == REMOVE)).any():
        return "Each ticked removal would disconnect the network."
    if len(pending):
        return f"Nothing is ticked. The likeliest has a {pending['probability'].max():.0%} chance."
    return "No suggestions are left."


def _execute_command(
    command: Command, workspace: Workspace, review_name: str, on_select: Callable[..., None] | None
) -> None:
    pending = workspace.get_pending_changes(review_name)
    if command["type"] == "threshold":
        workspace.accept_only(review_name, pending["key"][pending["probability"] >= command["value"]])
        return
    if command["type"] == "reject_rest":
        workspace.record_decisions(review_name, dict.fromkeys(pending["key"][pending["verdict"] == "open"], "rejected"))
        return
    row = pending[pending["key"] == command["key"]]
    if row.empty:
        return
    if command["type"] == "decide":
        workspace.record_decisions(review_name, {command["key"]: command["verdict"]})
    elif command["type"] == "flip":
        workspace.reverse_suggestion(review_name, command["key"])
    elif on_select:
        id_columns = ENDPOINT_COLUMNS if row["action"].iloc[0] in EDGE_ACTIONS else ["node"]
        on_select(*(row[column].tolist()[0] for column in id_columns))
