"""Select an egonet, run the model on it, and review its suggestions beside linked drawings."""

import pandas as pd
import streamlit as st

from graphedit_core.ui import frame, jobs, panes, prewarm, session, text, warmup
from graphedit_core.ui.drawing.scene import before_and_after
from graphedit_core.ui.edit_page import panels, restyling, tasks, what_if
from graphedit_core.ui.focus import REVIEW_NAME, describe_focus, get_focus, set_center, show_egonet_controls
from graphedit_core.ui.widgets import history, review_jobs

frame.ensure_frame()

workspace = session.current()
job = review_jobs.collect_review(REVIEW_NAME)
focus = get_focus()

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
    show_egonet_controls()
    coloring = panes.show_color_picker()
    show_whole_network = st.toggle("Whole network", **session.remembered("whole", False))
    tasks.show_task_buttons(busy=job is not None)
    tasks.show_forecast_menu(busy=job is not None)
    restyling.show_restyle_menu(focus, busy=job is not None)
    tasks.show_settings_menu()
    history.show_undo_redo(labeled=False)

drawing_container, side_container = st.columns([73, 27])
with side_container:
    tabs = st.tabs(["Review", "Samples", "Node", "Statistics"], **session.remembered("tab", "Review"))
    _, samples_tab, node_tab, statistics_tab = tabs
    proposed = panels.get_drawn_suggestions(focus)
    frames: list[pd.DataFrame] = []
    container_key = "review-column" if focus.review or job else None  # app.css moves it up on a phone
    with next(tab for tab in tabs if tab.open), st.container(gap="xsmall", key=container_key):
        if samples_tab.open:
            proposed, frames = panels.show_samples_panel(focus)
        elif node_tab.open:
            what_if.show_what_if_menu(focus, busy=job is not None)
            panels.show_node_panel(focus)
        elif statistics_tab.open:
            panels.show_statistics_panel(focus)
        elif job is None:
            panels.show_review_panel(focus)
        progress_container = st.container()

with drawing_container, st.container(gap="xxsmall"):
    original = workspace.project.baseline
    network = workspace.network
    if show_whole_network:
        panes.show_overview(
            network,
            coloring,
            key="whole",
            on_node_click=set_center,
            layout_network=original,
            height=500,
            time_slider=True,
        )
    else:
        egonet_panes = before_and_after(
            original,
            network,
            focus.region,
            positions=focus.positions,
            center=focus.center,
            proposed=proposed,
            frames=frames,
        )
        panes.show_panes(egonet_panes, coloring, key="egonet", height="calc(100vh - 156px)", on_node_click=set_center)
        device = f"Device: {focus.review.device}." if focus.review else warmup.describe_device()
        text.show_caption(f"{describe_focus(focus)} {device}")

prewarm.start_prewarm()
if job:
    with progress_container:
        jobs.progress(job)
