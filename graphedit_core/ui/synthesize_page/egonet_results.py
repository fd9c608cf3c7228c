"""The drawings, fidelity metrics and downloads of synthetic egonets."""

import math

import plotly.graph_objects as go
import streamlit as st

from graphedit_core.network.cache import CacheKey
from graphedit_core.ui import downloads, panes, session, text
from graphedit_core.ui.drawing.scene import Pane
from graphedit_core.ui.staleness import Staleness
from graphedit_core.ui.synthesize_page import charts
from graphedit_core.ui.synthesize_page.egonet_jobs import GUIDANCE_LABELS, SynthesisResult
from graphedit_core.ui.widgets import conditions, nodes

_GALLERY_PAGE_SIZE = 2 * charts.GALLERY_COLUMN_COUNT
_DOWNLOAD_SCOPES = {"all": "All graphs, in one file", "one": "The graph in view"}
_GALLERY_KEY = CacheKey[go.Figure]("gallery page", max_entries=8)


def show_result(result: SynthesisResult, staleness: Staleness) -> None:
    staleness.show_notice("Synthesize again.")
    synthesis = result.synthesis
    graph_count = len(synthesis.graphs)
    for note in synthesis.notes:
        text.show_notice(note)
    _show_metrics(result)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        binding = session.remembered("graph", 1)
        st.session_state[binding["key"]] = min(st.session_state[binding["key"]], graph_count)
        graph_number = st.number_input("Graph", 1, graph_count, label_visibility="collapsed", width=130, **binding)
        text.show_caption(f"of {graph_count:,}")
        _show_downloads(result, graph_number, disabled=staleness.is_disabled)
    model_name = "fitted" if result.used_fitted_model else "shipped"
    guidance = GUIDANCE_LABELS[synthesis.guidance].lower()
    if synthesis.guidance != "none":
        guidance += f", {synthesis.classifier} classifier"
    text.show_caption(f"Sampled from the {model_name} model. Guidance: {guidance}. Device: {synthesis.device}.")
    _show_graph_with_real_egonet(result, graph_number)
    _show_gallery(result, graph_number)
    _show_distributions(result)


def _show_metrics(result: SynthesisResult) -> None:
    fidelity = result.fidelity
    error_help = "How far the synthetic graphs' mean {} is from the real egonets'."
    mmd_help = "0 is a perfect match. Small batches score higher by chance."
    metrics = [
        ("Validity", f"{fidelity.validity:.0%}", "The share of graphs in which most nodes meet both conditions."),
        ("Node error", f"{fidelity.node_error:.1%}", error_help.format("number of nodes")),
        ("Edge error", f"{fidelity.edge_error:.1%}", error_help.format("number of edges")),
        ("Density error", f"{fidelity.density_error:.1%}", error_help.format("density")),
        ("Clustering MMD", f"{fidelity.clustering_mmd:.3f}", mmd_help),
        ("Copies", f"{fidelity.copies:,}", "Graphs with the shape of a real egonet. Tiny ones often match by chance."),
    ]
    for container, (label, value, help_text) in zip(st.columns(len(metrics), gap="xxsmall"), metrics, strict=True):
        container.metric(label, value, help=help_text)


def _show_downloads(result: SynthesisResult, graph_number: int, *, disabled: bool) -> None:
    with st.popover("Download", icon=":material/download:", disabled=disabled):
        scope = st.radio(
            "Download",
            _DOWNLOAD_SCOPES,
            format_func=_DOWNLOAD_SCOPES.__getitem__,
            label_visibility="collapsed",
            **session.remembered("synthesis-download", "all"),
        )
        definitions = [f"{name} is {description}" for name, description in result.combined.attributes.items()]
        text.show_caption(f"{'; '.join(definitions)}.")
        if scope == "all":
            downloads.show_network_download(
                result.combined, "synthetic egonets", label="Save all graphs", disabled=disabled
            )
        else:
            graph = result.synthesis.graphs[graph_number - 1]
            downloads.show_network_download(
                graph, f"synthetic egonet {graph_number}", label="Save this graph", disabled=disabled
            )


def _show_graph_with_real_egonet(result: SynthesisResult, graph_number: int) -> None:
    synthesis = result.synthesis
    reference = synthesis.reference
    real = reference.network
    synthetic = synthesis.graphs[graph_number - 1]
    center_index = reference.find_closest_center(synthesis.egonets[graph_number - 1])
    region = real.ids[reference.get_egonet_nodes(center_index)].tolist()
    graph_panes = [
        Pane(f"Real, of similar size: around {nodes.get_label(real, region[0])}", real, region, center=region[0]),
        Pane(f"Synthetic: graph {graph_number}", synthetic, synthetic.ids.tolist(), center=synthetic.ids[0]),
    ]
    classes = {real: reference.classes, synthetic: synthesis.egonets[graph_number - 1].classes}
    coloring = conditions.build_coloring(synthesis.conditions, classes.__getitem__)
    panes.show_panes(graph_panes, coloring, key="synthetic", height="calc(100vh - 290px)")


def _show_gallery(result: SynthesisResult, graph_number: int) -> None:
    egonets = result.synthesis.egonets
    start = (graph_number - 1) // _GALLERY_PAGE_SIZE * _GALLERY_PAGE_SIZE
    page_egonets = dict(enumerate(egonets[start : start + _GALLERY_PAGE_SIZE], start + 1))

    def handle_click() -> None:
        if points := [point for point in st.session_state["gallery"]["selection"]["points"] if "customdata" in point]:
            session.update_view(graph=int(points[0]["customdata"]))

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", wrap=False):
        text.show_caption(
            f"Graphs {start + 1:,} to {start + len(page_egonets):,}. Click one to see it beside a real egonet."
        )
        for label, offset in (("Previous", -_GALLERY_PAGE_SIZE), ("Next", _GALLERY_PAGE_SIZE)):
            target_number = start + 1 + offset
            exists = 1 <= target_number <= len(egonets)
            st.button(
                label,
                key=f"repeatable-{label}",
                on_click=session.update_view,
                kwargs={"graph": target_number},
                disabled=not exists,
            )
    st.plotly_chart(
        result.combined.get_cached(_GALLERY_KEY, lambda: charts.plot_gallery(page_egonets), start),
        height=30 + 150 * math.ceil(len(page_egonets) / charts.GALLERY_COLUMN_COUNT),
        key="gallery",
        on_select=handle_click,
        selection_mode="points",
        config=charts.STATIC_CONFIG,
        alt="Small drawings of the synthetic graphs",
    )


def _show_distributions(result: SynthesisResult) -> None:
    fidelity = result.fidelity
    *chart_containers, table_container = st.columns(3)
    titles = {"degree": "Degree", "clustering": "Clustering coefficient"}
    for container, (column, title) in zip(chart_containers, titles.items(), strict=True):
        figure = charts.plot_histograms(fidelity.nodes, column, title)
        container.plotly_chart(figure, height=270, config=charts.STATIC_CONFIG, alt=f"{title}, real against synthetic")
    with table_container:
        rows = [(str(name).capitalize(), *map(_format_mean, means)) for name, means in fidelity.means.items()]
        text.show_table(rows, header=["Mean", "Real", "Synthetic"])
    text.show_caption(
        f"Graphs with the shape of a real egonet: {fidelity.copies:,} of {len(result.synthesis.graphs):,}. Leaving out "
        f"tiny ones, near stars and near cliques, which match by chance: {fidelity.intricate_copies:,}. Sizes, "
        "densities and mixes come from a smoothed distribution, so no graph stands for one real node. That is not a "
        "privacy guarantee."
    )


def _format_mean(value: float) -> str:
    return f"{value:.3g}" if value < 100 else f"{value:,.0f}"
