"""The undo and redo buttons, and timestamps."""

from datetime import datetime, timedelta, timezone

import streamlit as st

from graphedit_core.ui import session, text


def show_undo_redo(*, labeled: bool = True) -> None:
    workspace = session.current()
    project = workspace.project
    buttons = [
        ("undo", workspace.undo, project.history_index > 0),
        ("redo", workspace.redo, project.history_index < len(project.steps)),
    ]
    for name, callback, enabled in buttons:
        st.button(
            name.title() if labeled else "",
            icon=f":material/{name}:",
            help=None if labeled else name.title(),
            key=name,
            on_click=session.action(callback),
            disabled=not enabled,
        )


def show_clear_rejections_button() -> None:
    workspace = session.current()
    if rejected_count := len(workspace.project.rejected):
        st.button(
            f"Forget {text.format_count(rejected_count, 'rejection')}",
            help="Rejected suggestions are left out of later searches until you forget them.",
            type="tertiary",
            on_click=session.action(workspace.clear_rejections),
        )


def format_local_time(timestamp: datetime) -> str:
    browser_timezone = timezone(-timedelta(minutes=st.context.timezone_offset or 0))
    return timestamp.astimezone(browser_timezone).strftime("%d %b, %H:%M")
