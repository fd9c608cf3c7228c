"""The options of `ge.fit`, and running it in the background."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

import graphedit_core as ge
from graphedit_core.network.node_values import list_attribute_columns
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import jobs, session, text
from graphedit_core.ui.widgets import fitting, settings
from graphedit_core.workspace.jobs import Job
from graphedit_core.workspace.model_keys import get_supported_model_keys

JOB_NAME = "fit"
DEFAULT_SECONDS = 60
TASK_LABELS = {
    "": "Missing and false edges",
    "expand": "Missing edges",
    "denoise": "False edges",
    "restyle": "Restyling",
    "generate": "Twins",
}


@dataclass(frozen=True)
class AdvancedOption:
    label: str
    help_text: str
    choices: dict[str, str]  # value to label; "" leaves the argument at its default


ADVANCED_OPTIONS = {
    "backbone": AdvancedOption(
        "Backbone",
        "The diffusion model. All but the first are small re-implementations that start from random weights.",
        {"": "GraphEdit (pretrained)"},  # followed by `BACKBONES`
    ),
    "context": AdvancedOption(
        "Global context",
        "What the model is told of each node's place in the whole network.",
        {"": "Laplacian encodings", "anchors": "Distances to anchors", "none": "None"},
    ),
    "sampler": AdvancedOption(
        "Subgraphs",
        "What the model trains on. Automatic means large windows for our model, and else egonets.",
        {
            "": "Automatic",
            "egonet": "2-hop egonets",
            "random_walk": "Random walks",
            "forest_fire": "Forest fire",
            "metis": "Min-cut parts with a halo",
        },
    ),
    "subsample": AdvancedOption(
        "Subsampling",
        "Which nodes a subgraph keeps when it has more than 50.",
        {"": "Uniform", "degree": "Biased by degree"},
    ),
}


def show_fit_controls(*, busy: bool) -> None:
    task = st.selectbox(
        "Fit for",
        TASK_LABELS,
        format_func=TASK_LABELS.__getitem__,
        help="One task gets all of the time. Models for synthetic egonets are fitted on the Synthesize page.",
        **session.remembered("fit-task", ""),
    )
    available_columns = list_attribute_columns(session.current().network)
    columns = st.multiselect(
        "Node columns to train the denoiser on",
        available_columns,
        disabled=not available_columns,
        placeholder="None" if available_columns else "This network has none",
        help="The other columns still count as evidence, as they do without a fit.",
        **session.remembered("fit-columns", []),
    )
    _show_advanced_options()
    options = {
        "task": task or None,
        "columns": columns,
        "rate": settings.get_setting("percent") / 100,
        "noise": settings.get_setting("noise"),
        **_get_advanced_options(),
    }
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        max_seconds = session.get_store().limits.fit_seconds
        binding = session.remembered("seconds", min(DEFAULT_SECONDS, max_seconds))
        seconds = st.number_input("Seconds to spend", 1, max_seconds, step=15, width=150, **binding)
        if st.button("Fit to this network", type="primary", icon=":material/tune:", disabled=busy):
            _start_fit(min(seconds, max_seconds), options)
            st.rerun()
    if not busy and (warning := fitting.describe_replaced_models(get_supported_model_keys(options))):
        text.show_caption(warning)


def collect_fit() -> Job | None:
    return jobs.collect(JOB_NAME, lambda _: st.toast("The fit is done and saved.", icon=":material/check:"))


def _show_advanced_options() -> None:
    expander = st.expander("Advanced", key="fit-advanced", on_change="rerun")
    if not expander.open:
        return
    from graphedit_core.diffusion.backbones import BACKBONES  # imports torch, so only once the section is open

    for name, option in ADVANCED_OPTIONS.items():
        choices = dict(option.choices)
        if name == "backbone":
            choices.update({key: backbone.title for key, backbone in BACKBONES.items()})
        binding = session.remembered(f"fit-{name}", "")
        expander.selectbox(option.label, choices, format_func=choices.__getitem__, help=option.help_text, **binding)


def _get_advanced_options() -> dict[str, str]:
    view = session.current().view_state
    return {name: view[f"fit-{name}"] for name in ADVANCED_OPTIONS if view.get(f"fit-{name}")}


@session.action
def _start_fit(seconds: float, options: dict[str, Any]) -> None:
    workspace = session.current()
    network = workspace.network
    seed = settings.get_setting("seed")

    def run_fit(progress: ProgressCallback) -> None:
        model = ge.fit(network, seconds=seconds, seed=seed, progress=progress, **options)
        # Saved by the job, so that closing the tab does not lose the model.
        fitting.save_fitted_model(workspace, get_supported_model_keys(model.record), model)

    jobs.start(JOB_NAME, run_fit, title="Fitting", restart=partial(_start_fit, seconds, options), queue_name="long")
