"""Generate synthetic graphs that resemble the open network."""

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from graphedit_core.errors import InputError
from graphedit_core.network.conditions import ConditionLabels
from graphedit_core.ui import frame, jobs, session, text
from graphedit_core.ui.synthesize_page import egonet_jobs, egonet_results, twins
from graphedit_core.ui.widgets import conditions, fitting

frame.ensure_frame()

MODE_LABELS = {"egonets": "Egonets", "twin": "Whole network"}


def show_egonet_page(side_container: DeltaGenerator, main_container: DeltaGenerator) -> None:
    job = egonet_jobs.collect_synthesis()
    with side_container:
        conditions.show_condition_controls()
        selected_conditions = conditions.get_selected_conditions()
        error_message: str | None = "Give each condition a value."
        if selected_conditions:
            try:
                condition_labels = ConditionLabels.from_network(session.current().network, selected_conditions)
                error_message = condition_labels.infeasibility_reason
                conditions.show_condition_summary(condition_labels)
            except InputError as error:
                error_message = str(error)
        if error_message:
            text.show_notice(error_message, "warning")
        egonet_jobs.show_buttons(None if error_message else selected_conditions, busy=job is not None)
        progress_container = st.container()
    with main_container:
        if result := egonet_jobs.get_latest_result():
            egonet_results.show_result(result.value, egonet_jobs.get_staleness(result))
        else:
            st.subheader("Synthetic egonets of a population that you choose")
            st.markdown(
                "1. Describe the population with two conditions.\n"
                "2. Press **Synthesize**, for new egonets in which most nodes meet both.\n"
                "3. Compare them with the real ones, and download them."
            )
            text.show_caption("The graphs get fresh ids, and no attribute but the two conditions.")
    if job:
        with progress_container:
            jobs.progress(job, fitting.show_loss_chart)


session.current()
side_column, main_column = st.columns([27, 73])
side_container = side_column.container(gap="xsmall")
main_container = main_column.container(gap="xsmall")
mode = side_container.segmented_control(
    "What to make",
    MODE_LABELS,
    format_func=MODE_LABELS.__getitem__,
    required=True,
    label_visibility="collapsed",
    **session.remembered("synthesis-mode", "egonets"),
)
if mode == "twin":
    twins.show_twin_page(side_container, main_container)
else:
    show_egonet_page(side_container, main_container)
