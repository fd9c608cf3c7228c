"""Download the network, its changes, a picture or the project, and browse the history."""

import streamlit as st

from graphedit_core import formats
from graphedit_core.ui import downloads, frame, review, session, text
from graphedit_core.ui.download_page import files, steps
from graphedit_core.ui.focus import get_focus
from graphedit_core.ui.widgets import history, nodes

frame.ensure_frame()

workspace = session.current()
project = workspace.project
network = workspace.network
focus = get_focus()
egonet_name = f"{project.name} around {nodes.get_label(network, focus.center)}"

file_container, history_container = st.columns(2, gap="medium")
with file_container:
    with st.card("The network", height="content"):
        review.show_unapplied_warnings()
        scope = st.radio("Part", ["Whole network", "Just the egonet"], horizontal=True, label_visibility="collapsed")
        if scope == "Whole network":
            downloads.show_network_download(network, f"{project.name} edited")
        else:
            downloads.show_network_download(network.subnetwork(focus.region), egonet_name)

    with st.card("The drawing", height="content"):
        text.show_caption(f"{egonet_name}, with the applied changes and a legend. The page works offline.")
        with st.container(horizontal=True):
            files.show_picture_downloads(focus, egonet_name)

    with st.card("The project", height="content"):
        storage = session.describe_storage()
        text.show_caption(f"One file with the network, history, decisions and fitted model. {storage}")
        with st.container(horizontal=True):
            files.show_project_download()
            with st.popover("Delete this workspace", icon=":material/delete:"):
                st.markdown("The network and its history will be gone for good. Files that you downloaded stay.")
                st.button("Yes, delete it", type="primary", on_click=files.delete_workspace)

with history_container:
    with st.card("History", height="content"):
        with st.container(horizontal=True, vertical_alignment="center"):
            history.show_undo_redo()
            history.show_clear_rejections_button()
        steps.show_step_list()

    changes = steps.get_net_changes(workspace)
    if len(changes):
        with st.card(f"Against the original: {steps.summarize_net_changes(workspace, changes)}", height="content"):
            height = min(35 * len(changes) + 38, 180)
            st.dataframe(changes, hide_index=True, height=height, placeholder="", alt="The net changes")
            stem = f"{project.name} changes"
            downloads.show_download_button(
                "List of changes (CSV)", lambda: formats.serialize_table_to_csv(changes), stem, ".csv"
            )
