"""An invisible component that keeps an open page in step with the server.

It reruns the script when the tab becomes visible, since another tab may have saved changes, and when the connection is
restored, since a restarted server has no callbacks until its first run. On a public server it also keeps the visitor's
workspace tokens in the browser's local storage.
"""

import streamlit as st

from graphedit_core.ui import session
from graphedit_core.ui.drawing.assets import read_assets

_COMPONENT_KEY = "browser-sync"


def mount_component() -> None:
    browser_tokens = st.session_state.get(_COMPONENT_KEY, {}).get("tokens")
    if isinstance(browser_tokens, list):
        session.add_visitor_tokens(list(map(str, browser_tokens)))
    data = {
        "tokens": session.get_accessible_tokens() if session.is_public() else None,
        "maxTokenCount": session.MAX_VISITOR_TOKEN_COUNT,
    }
    mount = st.components.v2.component("graphedit_browser_sync", js=read_assets("browser_sync.js"))
    mount(data=data, key=_COMPONENT_KEY, on_tokens_change=_repeat_notices, on_refresh_change=lambda: None)


def _repeat_notices() -> None:
    """The browser sends its tokens right after the first run, whose notices the user has not yet read."""
    for message, severity in st.session_state.get("shown-notices", {}).items():
        session.queue_notice(message, severity)
