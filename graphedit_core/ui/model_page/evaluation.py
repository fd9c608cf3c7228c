"""Running `ge.evaluate` in the background, and showing its result."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import streamlit as st

import graphedit_core as ge
from graphedit_core.progress import ProgressCallback
from graphedit_core.ui import jobs, session, text
from graphedit_core.ui.model_page import charts
from graphedit_core.ui.widgets import forecast, settings
from graphedit_core.workspace.jobs import Job
from graphedit_core.workspace.model_keys import get_model_key
from graphedit_core.workspace.workspace import Workspace

JOB_NAME = "evaluate"
MAX_REPORT_COUNT = 8  # kept in the workspace
FORECAST_TASK = "forecast"
TASK_LABELS = {task: settings.REPAIR_TASK_LABELS[task] for task in ("expand", "denoise")}
CORRUPTION_DESCRIPTIONS = {
    "expand": "hides some of your edges",
    "denoise": "plants false edges",
    FORECAST_TASK: "hides the edges of the latest period",
}
MODEL_LABELS = {"shipped": "Shipped model", "fitted": "Fitted model"}
SAMPLE_METRICS = {
    "consensus": ("Consensus", "The share of an egonet's errors that a sample mends. Higher is better."),
    "diversity": ("Diversity", "The share of pairs of samples that differ."),
    "sparsity": ("Sparsity", "A sample's edges over the true egonet's. 1 is ideal."),
    "edge_overlap": ("Edge overlap", "The share of the observed edges that a sample keeps."),
}


@dataclass(frozen=True)
class EvaluationRequest:
    task: str
    options: dict[str, Any]
    model_metadata: dict[str, Any] | None  # None for the pretrained model
    seed: int
    role_overrides: dict[str, Any]


@dataclass(frozen=True)
class EvaluationReport:
    request: EvaluationRequest
    evaluation: ge.Evaluation


def collect_evaluation() -> Job | None:
    return jobs.collect(JOB_NAME, lambda _: None)


def show_evaluation_panel(job: Job | None) -> None:
    """Show the controls, and the report whose request equals the current selection."""
    workspace = session.current()
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        task_labels = TASK_LABELS | {FORECAST_TASK: settings.FORECAST_LABEL} if forecast.is_available() else TASK_LABELS
        task = _show_selector("Task to test", task_labels, "tested-task", "expand")
        noise = settings.get_setting("noise")
        model = None if task == FORECAST_TASK else workspace.get_model(get_model_key(task, noise))
        if model is not None and _show_selector("Model to test", MODEL_LABELS, "tested", "fitted") == "shipped":
            model = None
        options = {} if task == FORECAST_TASK else {"rate": settings.get_setting("percent") / 100}
        if task == "denoise":
            options["noise"] = noise
        request = EvaluationRequest(
            task,
            options,
            model.record if model else None,
            settings.get_setting("seed"),
            workspace.network.role_overrides,
        )
        st.button(
            "Test the fitted model" if model else "Test the shipped model",
            type="primary",
            icon=":material/verified:",
            disabled=job is not None,
            on_click=_start_evaluation,
            args=[request],
        )
    if job:
        jobs.progress(job)
    elif report := next((report for report in _get_reports(workspace) if report.request == request), None):
        _show_evaluation(report.evaluation)
    else:
        corruption = CORRUPTION_DESCRIPTIONS[task]
        text.show_caption(
            f"The test {corruption} in a copy of the network. The model and the classic scores then race to find "
            "them. Your network does not change."
        )


def show_corruption_controls() -> None:
    rate_container, noise_container = st.columns([3, 2], gap="medium")
    rate_container.slider(
        "For every 100 edges, how many to hide or plant",
        1,
        50,
        help="The `rate` option of the test and the fit. A search estimates your network's own rates.",
        **settings.bind_setting("percent"),
    )
    with noise_container:
        settings.show_noise_picker()


def _get_reports(workspace: Workspace) -> list[EvaluationReport]:
    result = workspace.results.load_result(JOB_NAME, workspace.project)
    return result.value if result else []


def _show_selector(label: str, choices: dict[str, str], setting: str, default: str) -> str:
    binding = session.remembered(setting, default)
    if st.session_state[binding["key"]] not in choices:  # a forecast, after the time column was switched off
        st.session_state[binding["key"]] = default
    return st.segmented_control(
        label,
        choices,
        format_func=choices.__getitem__,
        required=True,
        label_visibility="collapsed",
        wrap=True,
        **binding,
    )


@session.action
def _start_evaluation(request: EvaluationRequest) -> None:
    workspace = session.current()
    source = workspace.get_snapshot()
    # On the edited network precision would be inflated: the model's top false positives have already been applied.
    network = source.project.original
    model_key = get_model_key(request.task, request.options.get("noise", "random"))
    model = workspace.get_model(model_key) if request.model_metadata else None
    request = replace(request, model_metadata=model.record if model else None, role_overrides=network.role_overrides)

    def run_evaluation(progress: ProgressCallback) -> None:
        evaluation = ge.evaluate(
            network, request.task, **request.options, model=model, seed=request.seed, progress=progress
        )
        reports = [EvaluationReport(request, evaluation), *_get_reports(workspace)]
        workspace.results.save_result(JOB_NAME, reports[:MAX_REPORT_COUNT], source, {})

    restart = partial(_start_evaluation, request)
    jobs.start(JOB_NAME, run_evaluation, title="Testing", restart=restart, queue_name=jobs.select_queue(network))


def _show_evaluation(evaluation: ge.Evaluation) -> None:
    text.show_notice(evaluation.verdict)
    if session.current().project.history_index:
        text.show_caption("The test uses the network as it was opened: applied suggestions would flatter the model.")
    precision_container, metric_container = st.columns(2, gap="medium")
    with precision_container:
        precisions = [*evaluation.precision.items(), ("Guessing", evaluation.chance)]
        rows = [(method, f"{precision:.1%}") for method, precision in precisions]
        text.show_table(rows, header=["", f"Right, of the first {evaluation.errors:,}"])
    with metric_container.container(gap="xsmall"):
        if evaluation.samples:
            with st.container(horizontal=True, gap="small"):
                for name, (label, help_text) in SAMPLE_METRICS.items():
                    st.metric(label, f"{evaluation.samples[name]:.2f}", help=help_text, width=150)
            text.show_caption("The SGDM paper's measures of sampled egonets.")
    figures = {
        "Precision against recall": charts.plot_precision_recall(evaluation.curves),
        "Calibration": charts.plot_calibration(evaluation.calibration),
    }
    height = 250 + 14 * len(evaluation.precision)  # the legend grows with the number of methods
    for container, (title, figure) in zip(st.columns(2, gap="medium"), figures.items(), strict=True):
        container.plotly_chart(figure, height=height, key=title, config={"displayModeBar": False}, alt=title)
    for note in evaluation.notes:
        text.show_caption(note)
