"""Generating a twin of the whole network in the background, and comparing it with the real network."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import graphedit_core as ge
from graphedit_core.privacy.disclosure import describe_disclosure, describe_guarantee
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.ui import downloads, jobs, panes, session, text
from graphedit_core.ui.drawing.colours import PLAIN, Coloring
from graphedit_core.ui.drawing.overview import overview
from graphedit_core.ui.staleness import Staleness
from graphedit_core.ui.synthesize_page import charts
from graphedit_core.ui.widgets import fitting
from graphedit_core.ui.widgets.settings import MAX_SEED
from graphedit_core.workspace.revisions import MODEL_INPUT, NETWORK_INPUT

JOB_NAME = "twin"
DEFAULTS: dict[str, Any] = {"private": True, "epsilon": 1.0, "detail": 0, "seconds": 30, "seed": 0}
DETAIL_LABELS = {0: "Automatic", 2: "Coarse", 6: "Medium", 16: "Fine"}
_RELATIVE_COST = 10  # a twin takes many reverse steps, and a repair one
_MIN_EPSILON = 0.1
_MAX_EPSILON = 10.0
_MIN_REFERENCE_VALUE = 0.01  # the relative error is not shown for a real value of smaller magnitude


@dataclass(frozen=True)
class TwinResult:
    real: ge.Network
    twin: ge.Twin
    statistics: pd.DataFrame
    used_fitted_model: bool
    used_guidance: bool  # only the default denoiser is guided


def show_twin_page(side_container: DeltaGenerator, main_container: DeltaGenerator) -> None:
    job = jobs.collect(JOB_NAME, lambda _: None)
    workspace = session.current()
    result = workspace.results.load_result(JOB_NAME, workspace.project)
    with side_container:
        _show_buttons(busy=job is not None)
        _show_spent_budget()
        progress_container = st.container()
        if result and job is None:
            _show_statistics(result.value)
    with main_container:
        if result:
            current = {
                NETWORK_INPUT: workspace.project.network_revision,
                MODEL_INPUT: workspace.get_model_revision(["generate"]),
            }
            _show_result(result.value, Staleness(JOB_NAME, result.revisions, current))
        else:
            st.subheader("A synthetic twin of the whole network")
            st.markdown(
                "1. Press **Make a twin**, for a new network with the size and shape of this one.\n"
                "2. Compare the two, and see what the twin discloses.\n"
                "3. Download it."
            )
            text.show_caption("The twin gets fresh ids and no attributes. A private twin reveals no single edge.")
    if job:
        with progress_container:
            jobs.progress(job, fitting.show_loss_chart)


def _get_setting(name: str) -> Any:
    return session.current().view_state.get(f"twin-{name}", DEFAULTS[name])


def _bind_setting(name: str) -> dict[str, Any]:
    return session.remembered(f"twin-{name}", DEFAULTS[name])


@session.action
def _start_twin(*, fit: bool) -> None:
    workspace = session.current()
    source = workspace.get_snapshot()
    network = source.network
    seed = _get_setting("seed")
    is_private = _get_setting("private")
    epsilon = _get_setting("epsilon") if is_private else None
    detail = None if is_private else _get_setting("detail") or None
    fit = fit and not is_private  # an interrupted job restarts with the current settings
    seconds = min(_get_setting("seconds"), workspace.store.limits.fit_seconds)
    fit_fraction = 0.8 if fit else 0.0

    def generate_twin(progress: ProgressCallback) -> None:
        model_revision = workspace.get_model_revision(["generate"])
        model = None if is_private else workspace.get_model("generate")
        if fit:
            model = ge.fit(
                network, "generate", seconds=seconds, seed=seed, progress=scale_progress(progress, 0, fit_fraction)
            )
        twin = ge.twin(
            network,
            epsilon=epsilon,
            detail=detail,
            model=model,
            seed=seed,
            progress=scale_progress(progress, fit_fraction, 0.95),
        )
        report_progress(progress, 0.95, "Comparing with the real network")
        # Caches both layouts, so that the script run does not compute them.
        overview(network, PLAIN)
        overview(twin.network, PLAIN)
        result = TwinResult(
            real=network,
            twin=twin,
            statistics=_compare_networks(network, twin.network),
            used_fitted_model=model is not None,
            used_guidance=model is None or model.sgdm_config is None,
        )
        if fit and model:  # saved last, so that a cancelled job changes nothing
            fitting.save_fitted_model(workspace, ["generate"], model)
            model_revision = workspace.get_model_revision(["generate"])
        workspace.privacy_ledger.record_twin(epsilon)  # first, so that no twin is shown without its entry
        workspace.results.save_result(JOB_NAME, result, source, {} if is_private else {MODEL_INPUT: model_revision})

    queue_name = "long" if fit else jobs.select_queue(network, relative_cost=_RELATIVE_COST)
    title = "Fitting, then making a twin" if fit else "Making a twin"
    jobs.start(JOB_NAME, generate_twin, title=title, restart=partial(_start_twin, fit=fit), queue_name=queue_name)


def _compare_networks(real: ge.Network, twin: ge.Network) -> pd.DataFrame:
    """`ge.compare` counts linked pairs. Where the stored edges differ from those, both get a row."""
    statistics = ge.compare(real, twin)
    edge_counts = [len(real.edge_index), len(twin.edge_index)]
    if not real.directed and statistics.loc["edges", ["real", "synthetic"]].tolist() == edge_counts:
        return statistics
    error = abs(edge_counts[1] - edge_counts[0]) / edge_counts[0]
    name = "directed edges" if real.directed else "edges"
    edge_row = pd.DataFrame([[*edge_counts, error]], index=[name], columns=statistics.columns, dtype=float)
    return pd.concat([statistics.iloc[:1], edge_row, statistics.iloc[1:].rename({"edges": "linked pairs"})])


def _show_buttons(*, busy: bool) -> None:
    help_text = "Generates the twin from noisy statistics, so that it reveals no single edge (differential privacy)."
    is_private = st.toggle("Private", help=help_text, **_bind_setting("private"))
    with st.container(horizontal=True, gap="xsmall"):
        help_text = "Stitching: generates subgraphs from noise, and joins them into one network."
        st.button(
            "Make a twin", type="primary", help=help_text, on_click=_start_twin, kwargs={"fit": False}, disabled=busy
        )
        help_text = f"Learns this network, then makes a twin. {fitting.describe_replaced_models(['generate'])}"
        if is_private:
            help_text = "A fitted model has learned the real edges. Switch off Private to use one."
        st.button("Fit first", help=help_text, on_click=_start_twin, kwargs={"fit": True}, disabled=busy or is_private)
        with st.popover("Settings"):
            help_text = "Lower is more private, and less like the real network."
            st.number_input(
                "Privacy budget (epsilon)",
                _MIN_EPSILON,
                _MAX_EPSILON,
                step=0.1,
                help=help_text,
                disabled=not is_private,
                **_bind_setting("epsilon"),
            )
            st.radio(
                "Detail",
                DETAIL_LABELS,
                format_func=DETAIL_LABELS.__getitem__,
                horizontal=True,
                help="How much of each node's place the model is told. Finer detail copies more edges.",
                disabled=is_private,
                **_bind_setting("detail"),
            )
            with st.container(horizontal=True):
                max_seconds = session.get_store().limits.fit_seconds
                st.number_input(
                    "Seconds to fit", 1, max_seconds, step=10, disabled=is_private, **_bind_setting("seconds")
                )
                st.number_input("Seed", 0, MAX_SEED, **_bind_setting("seed"))


def _show_spent_budget() -> None:
    budget = session.current().privacy_ledger.get_spent_budget()
    if not budget.private_count:
        return
    twin_count = text.format_count(budget.private_count, "private twin")
    caption = f"Privacy budget spent on this network: epsilon {budget.epsilon:g}, by {twin_count}."
    if budget.non_private_count:
        caption += f" It does not cover {text.format_count(budget.non_private_count, 'twin')} made without privacy."
    text.show_caption(caption)


def _format_statistic(value: float) -> str:
    if np.isnan(value):
        return "none"
    return f"{value:,.0f}" if value.is_integer() else f"{value:,.3f}"


def _show_statistics(result: TwinResult) -> None:
    rows = []
    for name, real, synthetic, error in result.statistics.itertuples():
        error_text = "" if np.isnan(error) or abs(real) < _MIN_REFERENCE_VALUE else f"{error:.0%}"
        rows.append((str(name).capitalize(), _format_statistic(real), _format_statistic(synthetic), error_text))
    with st.container(key="twin-statistics"):
        text.show_table(rows, header=["", "Real", "Twin", "Error"])
    model_name = "fitted" if result.used_fitted_model else "shipped"
    caption = f"Stitched from {text.format_count(result.twin.subgraphs, 'subgraph')} by the {model_name} model"
    if result.used_guidance:
        origin = "real" if result.twin.epsilon is None else "noisy"
        caption += f", which was steered toward the {origin} degrees, triangles and assortativity"
    text.show_caption(f"{caption}. Device: {result.twin.device}.")


def _show_result(result: TwinResult, staleness: Staleness) -> None:
    staleness.show_notice("Make a twin again.")
    real = result.real
    twin = result.twin
    for note in twin.notes:
        text.show_notice(note)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if twin.epsilon is None:
            label = "Pairs copied" if real.directed else "Edges copied"
            st.metric(label, f"{twin.copied:.0%}", help="Real linked pairs that the twin links too.", width=130)
        else:
            st.metric("Epsilon", f"{twin.epsilon:g}", help="The privacy budget that this twin spent.", width=90)
        with st.container(width="stretch"):
            text.show_caption(describe_guarantee(twin.epsilon))
        coloring = panes.show_color_picker()
        with st.popover("Download", icon=":material/download:", disabled=staleness.is_disabled):
            downloads.show_network_download(
                twin.network, "synthetic twin", label="Save the twin", disabled=staleness.is_disabled
            )
    text.show_caption(describe_disclosure(twin.disclosure))

    twin_coloring = PLAIN
    coloring_caption = "No node of a private twin stands for a real one, so the twin has no colours."
    if twin.epsilon is None:
        twin_classes = coloring.classify(real)[real.get_node_indices(twin.originals)]
        twin_coloring = replace(coloring, classify=lambda _: twin_classes)
        coloring_caption = (
            "A twin node is drawn in the colour of its original. The download does not hold those values."
        )
    real_container, twin_container = st.columns(2, gap="xsmall")
    with real_container.container(gap=None):
        _show_network("Real", real, coloring)
    with twin_container.container(gap=None):
        _show_network("Twin", twin.network, twin_coloring)
    if coloring.title:
        text.show_caption(coloring_caption)
    st.plotly_chart(charts.plot_degree_ccdf(real, twin.network), height=260, alt="Degrees, real against twin")


def _show_network(title: str, network: ge.Network, coloring: Coloring) -> None:
    drawing = overview(network, coloring, narrow=True)
    edge_count = network.adjacency.nnz // 2
    text.show_heading(title)
    panes.mount_overview(drawing, key=f"twin-{title}", height=430, label=f"{title} network")
    if drawing.edge_count < edge_count:
        text.show_caption(f"A random {drawing.edge_count:,} of the {edge_count:,} linked pairs are drawn.")
