"""Task options that several pages share. They are stored in the workspace's view state."""

from typing import Any

import streamlit as st

from graphedit_core.ui import session

DEFAULTS: dict[str, Any] = {
    "missing-percent": None,  # None: estimated from the network
    "false-percent": None,
    "percent": 10,  # the errors that evaluation and fitting simulate
    "noise": "random",
    "procedure": "observed",
    "samples": 10,
    "seed": 0,
    "horizon": "",  # of a forecast; empty for the default
    "include-repeats": False,
    "coordinates": True,  # whether drawings use the node table's coordinates
}
FORECAST_TASK = "forecast_edges"
FORECAST_LABEL = "Future edges"
MAX_SEED = 2**31 - 1
NOISE_LABELS = {"random": "Any two nodes", "nearby": "Friends of friends"}
REPAIR_TASK_LABELS = {"repair_network": "Missing and false edges", "expand": "Missing edges", "denoise": "False edges"}
# For each task: its rate arguments, and the setting that holds each.
RATE_SETTINGS = {
    "repair_network": {"missing_rate": "missing-percent", "false_rate": "false-percent"},
    "expand": {"rate": "missing-percent"},
    "denoise": {"rate": "false-percent"},
}
_RATE_LABELS = {"missing-percent": "Missing edges (%)", "false-percent": "False edges (%)"}


def get_setting(name: str) -> Any:
    return session.current().view_state.get(name, DEFAULTS[name])


def bind_setting(name: str) -> dict[str, Any]:
    return session.remembered(name, DEFAULTS[name])


def can_remove_edges(task: str) -> bool:
    return task not in ("expand", "fill", FORECAST_TASK)


def get_repair_options(task: str) -> dict[str, Any]:
    """Return the arguments that the settings give `task`, a key of `REPAIR_TASK_LABELS` or `FORECAST_TASK`."""
    if task == FORECAST_TASK:
        return {"horizon": get_setting("horizon").strip() or None, "include_repeats": get_setting("include-repeats")}
    options: dict[str, Any] = {}
    for argument, setting in RATE_SETTINGS[task].items():
        percent = get_setting(setting)
        options[argument] = "auto" if percent is None else percent / 100
    if can_remove_edges(task):
        options["noise"] = get_setting("noise")
    return options


def show_rate_inputs(task: str) -> None:
    help_text = "For every 100 true edges. Leave it empty to have it estimated from the network."
    for setting in RATE_SETTINGS[task].values():
        st.number_input(
            _RATE_LABELS[setting],
            min_value=0.1,
            max_value=50.0,
            value=None,
            step=1.0,
            format="%g",
            placeholder="Automatic",
            help=help_text,
            **bind_setting(setting),
        )


def show_noise_picker() -> None:
    st.selectbox(
        "False edges tend to join", NOISE_LABELS, format_func=NOISE_LABELS.__getitem__, **bind_setting("noise")
    )
