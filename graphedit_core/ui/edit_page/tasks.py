"""Running a task on the egonet in view."""

from typing import Any

import streamlit as st

import graphedit_core as ge
from graphedit_core.ui import focus, session
from graphedit_core.ui.drawing.coordinates import has_coordinates
from graphedit_core.ui.widgets import forecast, nodes, review_jobs, settings
from graphedit_core.workspace.history import Provenance

MAX_SUGGESTION_COUNT = 1000
PROCEDURE_LABELS = {"observed": "The observed graph", "noise": "Pure noise"}
_BUTTONS = {
    "expand": ("Find missing edges", "Expansion: suggests edges to add."),
    "denoise": ("Find false edges", "Denoising: suggests edges to remove."),
    "repair_network": ("Find both", "Suggests edges to add and edges to remove, scored together."),
}


@session.action
def start_egonet_task(
    task: str,
    title: str,
    options: dict[str, Any],
    *,
    constraints: dict[str, Any] | None = None,
    max_row_count: int | None = None,
) -> None:
    """Start `ge.<task>(network, region, **options)`. Its suggestions become the Edit page's review."""
    network = session.current().network
    egonet_arguments = focus.get_egonet_arguments()
    region = ge.egonet(network, **egonet_arguments)
    center_label = nodes.get_label(network, egonet_arguments["center"])
    if len(region) < 2:
        raise ge.InputError(f"{center_label} has no neighbours, so there is no egonet to edit. Pick another node.")
    if task != settings.FORECAST_TASK:
        options = {**options, "samples": settings.get_setting("samples")}
    origin = Provenance(
        title=f"{title} around {center_label}",
        task=task,
        egonet=egonet_arguments,
        options=options,
        constraints=constraints,
    )
    review_jobs.start_review_job(
        focus.REVIEW_NAME,
        focus.REVIEW_NAME,
        origin,
        title=f"Looking for {title.lower()}",
        region=region,
        max_row_count=max_row_count,
    )
    session.update_view(whole=False, tab="Review")


def start_repair(task: str) -> None:
    options = settings.get_repair_options(task)
    if task != "repair_network" and settings.get_setting("procedure") == "noise":
        options["procedure"] = "noise"
    start_egonet_task(task, settings.REPAIR_TASK_LABELS[task], options, max_row_count=MAX_SUGGESTION_COUNT)


def show_task_buttons(*, busy: bool) -> None:
    for task, (label, help_text) in _BUTTONS.items():
        st.button(label, help=help_text, type="primary", on_click=start_repair, args=[task], disabled=busy)


def show_forecast_menu(*, busy: bool) -> None:
    def start_forecast() -> None:
        st.session_state[settings.FORECAST_TASK] = False  # closes the popover
        options = settings.get_repair_options(settings.FORECAST_TASK)
        start_egonet_task(settings.FORECAST_TASK, settings.FORECAST_LABEL, options, max_row_count=MAX_SUGGESTION_COUNT)

    if not forecast.is_available():
        return
    with st.popover(
        "Forecast", help="Ranks the pairs that will link next.", key=settings.FORECAST_TASK, on_change="rerun"
    ):
        forecast.show_option_inputs()
        st.button("Forecast this egonet", type="primary", on_click=start_forecast, disabled=busy)


def show_settings_menu() -> None:
    with st.popover("Settings"):
        binding = session.remembered("max_nodes", focus.DEFAULT_MAX_NODES)
        st.slider("Size cap: the most nodes in an egonet", 10, 1000, step=10, **binding)
        if has_coordinates(session.current().project.original):
            st.toggle("Lay out by coordinates", **settings.bind_setting("coordinates"))
        with st.container(horizontal=True):
            settings.show_rate_inputs("repair_network")
        settings.show_noise_picker()
        with st.container(horizontal=True):
            st.number_input("Samples", 1, 20, **settings.bind_setting("samples"))
            st.number_input("Seed", 0, settings.MAX_SEED, **settings.bind_setting("seed"))
        with st.expander("Advanced"):
            st.radio(
                "Start each sample from",
                PROCEDURE_LABELS,
                format_func=PROCEDURE_LABELS.__getitem__,
                help="Pure noise under a mask is the SGDM paper's Algorithm 2. It is slower, and changes far more "
                "edges. Find both always starts from the observed graph.",
                **settings.bind_setting("procedure"),
            )
            st.caption("To edit with another backbone, fit one under Advanced on the Model page.")
