"""Impute the missing values of a node column, and flag values that are probably wrong."""

import streamlit as st

from graphedit_core.ui import frame, jobs, panes, review, session, text
from graphedit_core.ui.values_page import neighborhood, search
from graphedit_core.ui.widgets import columns, history

frame.ensure_frame()

workspace = session.current()
job = search.collect_search()

if not columns.get_selectable_columns(workspace.network):
    st.subheader("Fill missing node values, and flag wrong ones")
    text.show_notice("This network has no node column of categories. Open it with a node table that has one.")
else:
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        column = columns.show_column_picker("Column", label_visibility="collapsed", width=240)
        search.show_search_buttons(column, busy=job is not None)
        history.show_undo_redo(labeled=False)

    drawing_container, side_container = st.columns([68, 32])
    with drawing_container, st.container(gap="xxsmall"):
        neighborhood.show_neighborhood(column)
    with side_container, st.container(gap="xsmall"):
        if job:
            jobs.progress(job)
        elif review_names := search.get_open_review_names():
            review_name, *other_names = review_names
            search.show_review_heading(review_name, other_names)
            for note in workspace.project.reviews[review_name].notes:
                text.show_notice(note)
            review.show_review_list(
                review_name, height=panes.format_review_height(272), on_select=neighborhood.select_node
            )
            review.show_apply_bar(review_name)
        else:
            st.markdown(
                "1. Choose a column of categories.\n"
                "2. Fill its missing values, or flag the ones that do not fit the node's links.\n"
                "3. Tick the suggestions that you accept, and apply them."
            )
            text.show_caption("Every change is saved at once, and can be undone.")
