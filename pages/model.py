"""Evaluate the model on the open network, fit it, and manage model files."""

import streamlit as st

from graphedit_core.ui import frame, jobs, session, text, warmup
from graphedit_core.ui.model_page import device_control, evaluation, files, fit_controls
from graphedit_core.ui.widgets import fitting

frame.ensure_frame()

session.current()
fit_job = fit_controls.collect_fit()
evaluation_job = evaluation.collect_evaluation()

main_container, side_container = st.columns([66, 34])
with side_container:
    with st.card("Fit the model to this network", height="content"):
        fit_controls.show_fit_controls(busy=fit_job is not None)
        progress_container = st.container()
    with st.card("The models in use", height="content"):
        files.show_model_list()
        files.show_model_uploader()
        device_control.show_device_control()
        text.show_caption(warmup.describe_device())

with main_container:
    with st.card("How far can I trust this on my network?", height="content"):
        evaluation.show_evaluation_panel(evaluation_job)
    with st.card("What the test and the fit assume", height="content"):
        evaluation.show_corruption_controls()

if fit_job:
    with progress_container:
        text.show_caption("You can carry on with the other pages meanwhile.")
        jobs.progress(fit_job, fitting.show_loss_chart)
