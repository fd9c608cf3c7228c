"""Open a file, pasted text, a sample or a saved workspace."""

from functools import partial

import streamlit as st

from graphedit_core.ui import focus, frame, panes, prewarm, session, text
from graphedit_core.ui.drawing.colours import get_default_color_column
from graphedit_core.ui.open_page import library, roles
from graphedit_core.ui.open_page.upload import (
    show_network_summary,
    show_node_table,
    show_open_controls,
    show_reader_options,
    show_upload_controls,
)

frame.ensure_frame()

input_container, preview_container = st.columns([5, 6], gap="large")
with input_container:
    welcome_container = st.container()
    upload = show_upload_controls()
    if upload:
        show_reader_options(upload)
    else:
        with welcome_container:
            st.title("GraphEdit", anchor=False)
            st.markdown("Find the edges that your network is missing, and the ones that should not be there.")
            st.button("Show me an example", type="primary", icon=":material/play_arrow:", on_click=library.run_example)
        st.caption("Or open a sample")
        library.show_sample_buttons()
        library.show_saved_workspaces()
        text.show_caption(session.describe_storage())

with preview_container:
    workspace = session.get_open_workspace()
    if upload and (project := upload.project) and (network := upload.network):
        open_project = partial(library.open_project, project)
        show_open_controls(upload, project.name, open_project)
        show_network_summary(network)
        for note in upload.notes:
            text.show_notice(note)
        roles.show_role_controls(project.original, upload.set_roles)
        coloring = panes.get_coloring(network, get_default_color_column(project.original))
        panes.show_overview(
            network,
            coloring,
            key="upload-overview",
            on_node_click=open_project,
            layout_network=project.original,
            use_coordinates=True,
        )
    elif workspace:
        text.show_heading(f"Open now: {workspace.project.name}")
        show_network_summary(workspace.network)
        roles.show_role_controls(workspace.project.original, workspace.set_roles)
        panes.show_overview(
            workspace.network,
            panes.get_selected_coloring(),
            key="overview",
            on_node_click=focus.jump_to,
            layout_network=workspace.project.baseline,
        )
        show_node_table(workspace.network)
        prewarm.start_prewarm()
    else:
        library.show_illustration()
