"""The open workspace of this browser tab, and what all tabs share.

Nothing of a user's goes into Streamlit's caches, which all visitors share. It lives in their `Workspace`, or in
`Network.derived`, which goes when the network does.
"""

import os
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from functools import wraps
from typing import Any, ParamSpec

import streamlit as st

from graphedit_core.errors import Cancelled, GraphEditError
from graphedit_core.formats import ReadLimits
from graphedit_core.ui import text
from graphedit_core.ui.launch import PUBLIC_FLAG, is_loopback
from graphedit_core.workspace.jobs import JobQueue
from graphedit_core.workspace.limits import MEGABYTE
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.store import WorkspaceNotFoundError, WorkspaceStore
from graphedit_core.workspace.tables import to_node_id
from graphedit_core.workspace.workspace import Workspace

P = ParamSpec("P")
TOKEN_PARAMETER = "w"
EXPIRY_INTERVAL_SECONDS = 600
MAX_VISITOR_TOKEN_COUNT = 50
_SWITCH_GRACE_SECONDS = 1.5  # a request that is already in flight still has the previous token


class NoWorkspaceError(Exception):
    """The page needs a network."""


def is_public() -> bool:
    """A server that others can reach gets the visitors' rules, however it was started."""
    return os.environ.get(PUBLIC_FLAG) == "1" or not is_loopback(st.get_option("server.address"))


def get_store() -> WorkspaceStore:
    return WorkspaceStore.open_default(public=is_public())


def get_read_limits() -> ReadLimits:
    """Return the limits for uploaded files. A public server derives lower ones from its store's limits."""
    if not is_public():
        return ReadLimits()
    server_limits = get_store().limits
    max_unpacked_bytes = server_limits.unpacked_megabytes * MEGABYTE
    return ReadLimits(
        max_unpacked_bytes=max_unpacked_bytes,
        max_declared_nodes=server_limits.edges or ReadLimits.max_declared_nodes,
        max_cells=max_unpacked_bytes // 10,
        max_sheet_cells=max_unpacked_bytes // 10,
    )


@st.cache_resource(show_spinner=False)
def get_job_queue() -> JobQueue:
    return JobQueue(get_store().limits.queued_jobs, timeout_seconds=get_store().limits.job_seconds)


@st.cache_resource(show_spinner=False)
def configure_public_server() -> None:
    """Once, on a public server: expire workspaces even while nobody visits."""
    visitors = get_store()

    def expire_workspaces() -> None:
        while True:
            visitors.delete_expired()
            time.sleep(EXPIRY_INTERVAL_SECONDS)

    threading.Thread(target=expire_workspaces, daemon=True).start()


def get_open_workspace() -> Workspace | None:
    return st.session_state.get("workspace")


def current() -> Workspace:
    """Return the open workspace, or raise `NoWorkspaceError`, which the frame shows as a link to the Open page."""
    if (workspace := get_open_workspace()) is None:
        raise NoWorkspaceError
    return workspace


def switch_workspace(workspace: Workspace | None) -> None:
    """Takes effect in the address bar on the next run, so call it from a callback or rerun after it."""
    st.session_state["workspace"] = workspace
    st.session_state["next-token"] = workspace.token if workspace else ""


def create_workspace(project: Project) -> Workspace:
    """Opening a network never overwrites another: each gets a workspace of its own."""
    workspace = Workspace.create(get_store(), project)
    switch_workspace(workspace)
    return workspace


def get_accessible_tokens() -> list[str]:
    return list(st.session_state.get("tokens", ())) if is_public() else get_store().list_tokens()


def add_visitor_tokens(tokens: list[str]) -> None:
    """Append `tokens` to the session's list of work, which starts with the most recently opened workspace."""
    st.session_state["tokens"] = _deduplicate_tokens([*st.session_state.get("tokens", []), *tokens])


def _deduplicate_tokens(tokens: list[str]) -> list[str]:
    return list(dict.fromkeys(tokens))[:MAX_VISITOR_TOKEN_COUNT]


def sync_workspace_token() -> None:
    """Open the workspace that the URL names, and keep its token in the URL for reloads and bookmarks."""
    url_token = st.session_state.get(TOKEN_PARAMETER, "")
    now = time.monotonic()
    if "next-token" in st.session_state:
        st.session_state["switch"] = (url_token, st.session_state["next-token"], now + _SWITCH_GRACE_SECONDS)
    previous_token, next_token, deadline = st.session_state.get("switch", (None, None, 0))
    if url_token == previous_token and now < deadline:
        st.session_state[TOKEN_PARAMETER] = next_token
    st.session_state.pop("next-token", None)
    # A bound widget's parameter, unlike one set by hand, stays in the address across pages.
    token = st.text_input("Workspace", key=TOKEN_PARAMETER, bind="query-params")
    workspace = get_open_workspace()
    try:
        if not token:
            workspace = None
        elif workspace is None or workspace.token != token:
            workspace = None
            workspace = Workspace(get_store(), token)
        elif workspace.refresh():
            st.toast("Updated with changes from another tab.", icon=":material/sync:")
    except WorkspaceNotFoundError as error:
        workspace = None
        queue_notice(str(error))
        switch_workspace(None)
    except GraphEditError as error:
        queue_notice(str(error))
    st.session_state["workspace"] = workspace
    if workspace:
        known_tokens = st.session_state.get("tokens", [])
        st.session_state["tokens"] = _deduplicate_tokens([token, *known_tokens])


def get_workspace_state(name: str) -> Any:
    """Return the value of `set_workspace_state`, or None if it was set for another workspace."""
    token, value = st.session_state.get(name, (None, None))
    return value if token == current().token else None


def set_workspace_state(name: str, value: object) -> None:
    """Keep `value` in the session state, until a reload or a change of workspace."""
    st.session_state[name] = (current().token, value)


def describe_storage() -> str:
    """Return where workspaces are saved, and for how long."""
    if idle_hours := get_store().limits.idle_hours:
        description = (
            f"Your work is saved on this server until it has gone unused for {idle_hours:g} hours. "
            "This browser lists it on the Open page."
        )
        if get_open_workspace() is None:
            return description
        return f"{description} This page's address also leads to it: anyone who has the address can open your work."
    return "Your work is saved on this computer after every change, and never leaves it."


def queue_notice(message: str, severity: text.Severity = "error") -> None:
    """Show `message` at the top of the next page that is rendered."""
    st.session_state.setdefault("notices", {})[message] = severity


def action(function: Callable[P, object]) -> Callable[P, None]:
    """Decorate a callback, so that a `GraphEditError` becomes a notice and the script run continues.

    It holds the workspace's lock. The script run of the next click waits for that, and so sees the callback's effect.
    """

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> None:
        workspace = get_open_workspace()
        try:
            with workspace.lock if workspace else nullcontext():
                function(*args, **kwargs)
        except Cancelled:
            st.toast("Cancelled. Nothing was changed.")
        except GraphEditError as error:
            queue_notice(str(error))

    return wrapper


@action
def update_view(**view: Any) -> None:
    current().update_view_state(**view)


def get_view_node(name: str, default: Hashable = None) -> Any:
    """Return the node id in the view state, or `default` if there is none or the node's addition was undone."""
    workspace = current()
    node = to_node_id(workspace.view_state.get(name))
    return node if node is not None and node in workspace.network.ids else default


def remembered(name: str, default: Any) -> dict[str, Any]:
    """Return the keyword arguments that bind a widget's value to the view state, across pages and reloads."""
    key = f"view-{name}"
    # Set on every run: a widget in a popover is mounted late, and would otherwise start from its minimum.
    st.session_state[key] = current().view_state.get(name, default)
    return {"key": key, "on_change": lambda: update_view(**{name: st.session_state[key]})}
