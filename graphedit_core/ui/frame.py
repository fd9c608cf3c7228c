"""What surrounds every page: navigation, the workspace token in the URL, and notices."""

from contextvars import ContextVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphedit_core.errors import GraphEditError
from graphedit_core.paths import ROOT_DIRECTORY
from graphedit_core.runtime.scheduler import Priority
from graphedit_core.ui import browser_sync, downloads, interrupted_jobs, session, text, warmup
from graphedit_core.ui.drawing.assets import read_assets
from graphedit_core.workspace.jobs import SCHEDULER

PAGES = {
    "open": ("Open", ":material/folder_open:"),
    "edit": ("Edit", ":material/hub:"),
    "repair": ("Repair", ":material/build:"),
    "query": ("Query", ":material/help:"),
    "values": ("Values", ":material/edit_note:"),
    "synthesize": ("Synthesize", ":material/auto_awesome:"),
    "model": ("Model", ":material/tune:"),
    "download": ("Download", ":material/download:"),
}
_inside_frame = ContextVar("inside_frame", default=False)


def get_page(name: str) -> st.Page:
    title, icon = PAGES[name]
    return st.Page(ROOT_DIRECTORY / "pages" / f"{name}.py", title=title, icon=icon, default=name == "open")


def run_app() -> None:
    with SCHEDULER.schedule_task(Priority.PAGE):
        _show_frame()
    warmup.preload_model()


def _show_frame() -> None:
    st.set_page_config(page_title="GraphEdit", page_icon=read_assets("logo.svg"), layout="wide")
    selected_page = st.navigation([get_page(name) for name in PAGES], position="top")
    st.logo(read_assets("logo.svg"))
    st.html(f"<style>{read_assets('app.css')}</style>")
    if session.is_public():
        session.configure_public_server()
    hidden_container = st.container(key="hidden")
    with hidden_container:
        session.sync_workspace_token()
        browser_sync.mount_component()
    notice_container = st.container()
    context_token = _inside_frame.set(True)
    try:
        _show_interrupted_jobs(notice_container)
        selected_page.run()
    except session.NoWorkspaceError:
        st.subheader("No network is open yet")
        label = "Open a file of your own, or try a sample"
        st.page_link(get_page("open"), label=label, icon=":material/arrow_forward:")
    except GraphEditError as error:
        session.queue_notice(str(error))
    finally:
        _inside_frame.reset(context_token)
    with hidden_container:
        downloads.send_pending_files()
    with notice_container:
        for message, severity in list(st.session_state.get("notices", {}).items()):
            text.show_notice(message, severity)
    st.session_state["shown-notices"] = st.session_state.pop("notices", {})


def _show_interrupted_jobs(container: DeltaGenerator) -> None:
    if workspace := session.get_open_workspace():
        with container:
            page_name = interrupted_jobs.show_restart_offers(workspace)
        if page_name in PAGES:
            st.switch_page(get_page(page_name))


def ensure_frame() -> None:
    """Call first in every page: on a fresh server, Streamlit runs a directly linked page without app.py."""
    if not _inside_frame.get():
        run_app()
        st.stop()
