"""Search the whole network for missing and false edges, and apply the probable changes in bulk."""

import streamlit as st

from graphedit_core.ui import feedback, focus, frame, jobs, panes, prewarm, session, text
from graphedit_core.ui.repair_page import constraints, neighborhood, search, sensitivity
from graphedit_core.ui.review import show_apply_bar, show_connectivity_checkbox, show_review_list
from graphedit_core.ui.widgets import forecast, history, settings

frame.ensure_frame()

workspace = session.current()
job = search.collect_search()

with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
    task = search.show_task_selector()
    st.button(
        "Search the whole network",
        type="primary",
        icon=":material/search:",
        disabled=job is not None,
        on_click=search.start_search,
        args=[task],
    )
    constraints.show_constraints_menu()
    coloring = panes.show_color_picker()
    history.show_undo_redo(labeled=False)

review_name = search.get_review_name(task)
review = workspace.project.reviews.get(review_name)
settings_column, list_column, drawing_column = st.columns([25, 37, 38])

with settings_column, st.container(gap="xsmall"):
    if task == settings.FORECAST_TASK:
        forecast.show_option_inputs()
    else:
        settings.show_rate_inputs(task)
    if settings.can_remove_edges(task):
        settings.show_noise_picker()
    constraints.show_constraint_summary()
    if review:
        feedback.show_rerank_button(search.JOB_NAME, review_name, search.MAX_SUGGESTION_COUNT, busy=job is not None)
        for note in review.notes:
            text.show_notice(note)
        if search.is_outdated(review):
            text.show_notice("The settings have changed. Search again to use them.", "warning")
        if forecast.has_repeats(review):
            forecast.show_repeats(review)
        sensitivity.show_rate_sensitivity(review_name)
        text.show_caption(f"Model: {review.provenance.model}. Device: {review.device}.")
    st.page_link(frame.get_page("model"), label="How far can I trust this?", icon=":material/verified:")

container_key = "review-column" if review or job else None  # app.css moves it up on a phone
with list_column, st.container(gap="xsmall", key=container_key):
    if job:
        jobs.progress(job)
    elif review:
        reserved_pixels = 248 if settings.can_remove_edges(task) else 214
        show_review_list(
            review_name, height=panes.format_review_height(reserved_pixels), on_select=neighborhood.select_pair
        )
        if settings.can_remove_edges(task):
            show_connectivity_checkbox(review_name)
        show_apply_bar(review_name)
    else:
        st.markdown(
            "1. Press **Search the whole network**. The first search also estimates how many edges are wrong.\n"
            "2. The recommended changes come ticked. Look at any row in its neighbourhood.\n"
            "3. Apply them all at once."
        )
        text.show_caption("Every change is saved at once, and can be undone.")

with drawing_column, st.container(gap="xsmall"):
    if review:
        neighborhood.show_neighborhood(review_name, coloring)
    elif job is None:
        panes.show_overview(
            workspace.network,
            coloring,
            key="whole",
            on_node_click=focus.jump_to,
            layout_network=workspace.project.baseline,
            narrow=True,
            time_slider=True,
        )

prewarm.start_prewarm()
