"""Opening a project, a sample network or a saved workspace."""

from collections.abc import Hashable
from datetime import UTC, datetime

import streamlit as st

from graphedit_core.formats.samples import SAMPLES, load_sample
from graphedit_core.ui import focus, frame, session, text
from graphedit_core.ui.drawing.assets import read_assets
from graphedit_core.ui.edit_page import tasks
from graphedit_core.ui.widgets import history
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.sources import NetworkSource
from graphedit_core.workspace.workspace import Workspace

EXAMPLE_SAMPLE = "social"


@session.action
def open_project(project: Project, center: Hashable | None = None) -> None:
    session.create_workspace(project)
    if center is not None:
        focus.set_center(center)
    st.switch_page(frame.get_page("edit"))


def load_sample_project(key: str) -> Project:
    # All sessions share the loaded sample, so each gets a copy with its own cache.
    return Project(name=SAMPLES[key].title, original=load_sample(key).copy(), source=NetworkSource(sample=key))


@session.action
def run_example() -> None:
    session.create_workspace(load_sample_project(EXAMPLE_SAMPLE))
    tasks.start_repair("repair_network")
    st.switch_page(frame.get_page("edit"))


@session.action
def open_sample(key: str) -> None:
    with st.spinner("Downloading" if SAMPLES[key].requires_download else "Opening"):
        project = load_sample_project(key)
    open_project(project)


def show_sample_buttons() -> None:
    with st.container(horizontal=True, gap="xsmall"):
        for key, sample in SAMPLES.items():
            if sample.requires_download and session.is_public():  # visitors must not make the server download anything
                continue
            icon = ":material/cloud_download:" if sample.requires_download else None
            help_text = f"{sample.description} {sample.credit}"
            if st.button(sample.title, key=f"sample-{key}", icon=icon, help=help_text, size="small"):
                open_sample(key)


@session.action
def resume_workspace(token: str) -> None:
    session.switch_workspace(Workspace(session.get_store(), token))
    st.switch_page(frame.get_page("edit"))


def show_saved_workspaces() -> None:
    labels = {}
    for number, listing in enumerate(session.get_store().describe_workspaces(session.get_accessible_tokens()), 1):
        last_used = history.format_local_time(datetime.fromtimestamp(listing.last_used_time, UTC))
        labels[listing.token] = (
            f"{number}. {listing.name}: {text.format_count(listing.step_count, 'step')}, {last_used}"
        )
    if not labels:
        return
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        st.selectbox("Or go back to earlier work", labels, format_func=labels.__getitem__, key="saved-workspace")
        st.button("Resume", on_click=lambda: resume_workspace(st.session_state["saved-workspace"]))


def show_illustration() -> None:
    alt_text = "A small network with two edges to add and one to remove"
    st.image(read_assets("welcome.svg"), width="stretch", alt=alt_text)
