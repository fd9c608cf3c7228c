"""Fitting and running CDGraph in the background."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import streamlit as st

import graphedit_core as ge
from graphedit_core.network.conditions import Condition
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.ui import jobs, session, text
from graphedit_core.ui.staleness import Staleness
from graphedit_core.ui.widgets import fitting
from graphedit_core.ui.widgets.conditions import get_valid_conditions
from graphedit_core.ui.widgets.settings import MAX_SEED
from graphedit_core.workspace.jobs import Job, QueueName
from graphedit_core.workspace.result_repository import StoredResult
from graphedit_core.workspace.revisions import MODEL_INPUT, NETWORK_INPUT, compute_revision

if TYPE_CHECKING:
    from graphedit_core.evaluation.synthesis_metrics import Fidelity

JOB_NAME = "synthesize"
GUIDANCE_LABELS = {"dual": "Both conditions", "single": "The first only", "none": "None"}
CLASSIFIER_LABELS = {"exact": "Exact", "trained": "Trained"}
DEFAULTS: dict[str, Any] = {"count": 48, "guidance": "dual", "classifier": "exact", "seconds": 60, "seed": 0}
MAX_GRAPH_COUNT = 1000
MAX_FIT_SECONDS = 60
_CONDITIONS_INPUT = "conditions"
_MAX_QUICK_GRAPH_COUNT = 100  # more would block other visitors' edits in the "quick" queue
_PREFERRED_NODE_COUNT = 25  # of the graph shown first


@dataclass(frozen=True)
class SynthesisResult:
    synthesis: ge.Synthesis
    fidelity: Fidelity
    combined: ge.Network
    used_fitted_model: bool


def collect_synthesis() -> Job | None:
    """Select a graph of a finished job's result. Return the job while it is running."""

    def select_graph(_: None) -> None:
        if result := get_latest_result():
            size_differences = [abs(len(graph.ids) - _PREFERRED_NODE_COUNT) for graph in result.value.synthesis.graphs]
            session.update_view(graph=size_differences.index(min(size_differences)) + 1)

    return jobs.collect(JOB_NAME, select_graph)


def get_latest_result() -> StoredResult | None:
    """Return the stored `SynthesisResult`."""
    workspace = session.current()
    return workspace.results.load_result(JOB_NAME, workspace.project)


def get_staleness(result: StoredResult) -> Staleness:
    workspace = session.current()
    current = {
        NETWORK_INPUT: workspace.project.network_revision,
        MODEL_INPUT: workspace.get_model_revision(["synthesize"]),
        _CONDITIONS_INPUT: _get_conditions_revision(get_valid_conditions()),
    }
    return Staleness(JOB_NAME, result.revisions, current)


def show_buttons(conditions: list[Condition] | None, *, busy: bool) -> None:
    """`conditions` is None when they are invalid or infeasible."""
    disabled = busy or conditions is None
    with st.container(horizontal=True, gap="xsmall"):
        st.button(
            "Synthesize",
            type="primary",
            icon=":material/auto_awesome:",
            help="CDGraph: edges and conditions are denoised together.",
            on_click=_start_synthesis,
            kwargs={"fit": False},
            disabled=disabled,
        )
        replaced = fitting.describe_replaced_models(["synthesize"])
        help_text = f"Learns this network's egonets for {_get_setting('seconds')} seconds, then synthesizes. {replaced}"
        st.button("Fit first", help=help_text, on_click=_start_synthesis, kwargs={"fit": True}, disabled=disabled)
        _show_settings_menu()
    if conditions is None or busy:
        return
    if _has_fitted_model(conditions):
        text.show_caption("A model is fitted for these conditions.")
    else:
        text.show_caption("The shipped model answers at once. Fit first for graphs that are more faithful.")


def _get_setting(name: str) -> Any:
    return session.current().view_state.get(f"synthesis-{name}", DEFAULTS[name])


def _bind_setting(name: str) -> dict[str, Any]:
    return session.remembered(f"synthesis-{name}", DEFAULTS[name])


def _has_fitted_model(conditions: list[Condition]) -> bool:
    model = session.current().get_model("synthesize")
    return model is not None and fitting.matches_conditions(model.record, conditions)


def _get_conditions_revision(conditions: list[Condition] | None) -> str:
    return compute_revision([condition.key for condition in conditions or ()])


@session.action
def _start_synthesis(*, fit: bool) -> None:
    conditions = get_valid_conditions()  # read in the callback: a value typed just before the click was not rendered
    if conditions is None:
        return
    workspace = session.current()
    source = workspace.get_snapshot()
    network = source.network
    has_fitted_model = _has_fitted_model(conditions)
    options = {name: _get_setting(name) for name in ("count", "guidance", "classifier", "seed")}
    seconds = min(_get_setting("seconds"), workspace.store.limits.fit_seconds)
    fit_fraction = 0.93 if fit else 0.0

    def run_synthesis(progress: ProgressCallback) -> None:
        model_revision = workspace.get_model_revision(["synthesize"])
        model = workspace.get_model("synthesize") if has_fitted_model else None
        if fit:
            model = ge.fit(
                network,
                "synthesize",
                conditions=conditions,
                seconds=seconds,
                seed=options["seed"],
                progress=scale_progress(progress, 0, fit_fraction),
            )
        sampling_progress = scale_progress(progress, fit_fraction, 0.99)
        synthesis = ge.synthesize(network, conditions, **options, model=model, progress=sampling_progress)
        report_progress(progress, 0.99, "Comparing with the real egonets")
        result = SynthesisResult(synthesis, ge.fidelity(synthesis), synthesis.combined, model is not None)
        if fit and model:  # saved last, so that a cancelled job changes nothing
            fitting.save_fitted_model(workspace, ["synthesize"], model)
            model_revision = workspace.get_model_revision(["synthesize"])
        revisions = {MODEL_INPUT: model_revision, _CONDITIONS_INPUT: _get_conditions_revision(conditions)}
        workspace.results.save_result(JOB_NAME, result, source, revisions)

    needs_training = fit or options["classifier"] == "trained"
    queue_name: QueueName = "long" if needs_training or options["count"] > _MAX_QUICK_GRAPH_COUNT else "quick"
    title = "Fitting, then synthesizing" if fit else "Synthesizing"
    jobs.start(JOB_NAME, run_synthesis, title=title, restart=partial(_start_synthesis, fit=fit), queue_name=queue_name)


def _show_settings_menu() -> None:
    with st.popover("Settings"):
        st.number_input("Graphs", 1, MAX_GRAPH_COUNT, step=12, **_bind_setting("count"))
        st.radio(
            "Guidance",
            GUIDANCE_LABELS,
            format_func=GUIDANCE_LABELS.__getitem__,
            horizontal=True,
            help="Which conditions most nodes of each graph are steered to meet.",
            **_bind_setting("guidance"),
        )
        st.radio(
            "Classifier",
            CLASSIFIER_LABELS,
            format_func=CLASSIFIER_LABELS.__getitem__,
            horizontal=True,
            help="Exact guarantees the majority. Trained is the CDGraph paper's method: it first trains classifiers on "
            "this network, and some graphs can lack the majority.",
            **_bind_setting("classifier"),
        )
        with st.container(horizontal=True):
            st.number_input("Seconds to fit", 1, MAX_FIT_SECONDS, step=10, **_bind_setting("seconds"))
            st.number_input("Seed", 0, MAX_SEED, **_bind_setting("seed"))
