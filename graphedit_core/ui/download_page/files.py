"""The downloads of pictures and of the project, and deleting the workspace."""

import streamlit as st

from graphedit_core.ui import downloads, frame, panes, session
from graphedit_core.ui.drawing.export import to_html, to_png
from graphedit_core.ui.drawing.scene import Scene, before_and_after, scene
from graphedit_core.ui.focus import Focus
from graphedit_core.workspace.project import PROJECT_SUFFIX


def show_picture_downloads(focus: Focus, stem: str) -> None:
    workspace = session.current()

    def build_scene() -> Scene:
        egonet_panes = before_and_after(
            workspace.project.baseline, workspace.network, focus.region, positions=focus.positions, center=focus.center
        )
        return scene(egonet_panes, panes.get_selected_coloring())

    downloads.show_download_button("Picture (PNG)", lambda: to_png(build_scene()), stem, ".png")
    downloads.show_download_button("Interactive page (HTML)", lambda: to_html(build_scene(), stem), stem, ".html")


def show_project_download() -> None:
    workspace = session.current()
    downloads.show_download_button("Project file", workspace.dump_project, workspace.project.name, PROJECT_SUFFIX)


@session.action
def delete_workspace() -> None:
    workspace = session.current()
    session.get_job_queue().cancel_jobs(workspace.token)
    workspace.store.delete(workspace.token)
    session.switch_workspace(None)
    st.toast("The workspace was deleted.")
    st.switch_page(frame.get_page("open"))
