"""Plotly figures of synthetic egonets and twins."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphedit_core.network.adjacency import get_degrees, get_edge_pairs
from graphedit_core.network.network import Network
from graphedit_core.subgraphs.egonet_dataset import LabeledEgonet
from graphedit_core.ui.drawing.colours import CATEGORY_COLORS, GRAY
from graphedit_core.ui.drawing.layout import compute_stress_layout
from graphedit_core.ui.widgets.conditions import CLASS_COLORS

GALLERY_COLUMN_COUNT = 6
STATIC_CONFIG = {"displayModeBar": False}
_CELL_SIZE = 1.25  # each drawing is a unit square
_LEGEND = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"}
_MARGIN = {"l": 0, "r": 0, "t": 30, "b": 0}


def plot_gallery(egonets: Mapping[int, LabeledEgonet]) -> go.Figure:
    """Draw `egonets`, keyed by graph number, in a grid. Each node's `customdata` is its graph number."""
    figure = go.Figure()
    layouts = []
    lines = []
    for cell_index, (number, egonet) in enumerate(egonets.items()):
        row, column = divmod(cell_index, GALLERY_COLUMN_COUNT)
        corner = _CELL_SIZE * np.array([column, -row])
        layout = corner + compute_stress_layout(egonet.adjacency, step_count=25)
        layouts.append(layout)
        lines.append(_build_line_points(layout, get_edge_pairs(egonet.adjacency)))
        figure.add_annotation(x=corner[0], y=corner[1] + 1, text=str(number), showarrow=False, opacity=0.7)
    x, y = np.vstack(lines).astype(np.float32).T
    line = {"color": GRAY, "width": 0.5}
    figure.add_scatter(x=x, y=y, mode="lines", line=line, opacity=0.5, hoverinfo="skip", showlegend=False)
    positions = np.vstack(layouts)
    classes = np.concatenate([egonet.classes for egonet in egonets.values()])
    graph_numbers = np.repeat(list(egonets), list(map(len, layouts)))
    for class_index, (class_name, color) in enumerate(CLASS_COLORS.items()):
        class_mask = classes == class_index
        figure.add_scatter(
            x=positions[class_mask, 0],
            y=positions[class_mask, 1],
            customdata=graph_numbers[class_mask].tolist(),
            name=class_name,
            mode="markers",
            marker={"color": color, "size": 6},
            unselected={"marker": {"opacity": 1}},
            hovertemplate="Graph %{customdata}<extra></extra>",
        )
    axis = {"visible": False, "fixedrange": True}
    return figure.update_layout(
        xaxis=axis | {"range": [-0.15, GALLERY_COLUMN_COUNT * _CELL_SIZE - 0.1]},
        yaxis=axis,
        margin=_MARGIN,
        legend=_LEGEND,
        hoverdistance=60,
    )


def plot_histograms(nodes: pd.DataFrame, column: str, title: str) -> go.Figure:
    """Plot the real and synthetic distributions of one column of `Fidelity.nodes`."""
    if column == "clustering":
        bin_edges = np.linspace(0, 1, 21)
    else:
        maximum = nodes[column].max()
        bin_width = maximum // 25 + 1
        bin_edges = np.arange(0.5, maximum + bin_width, bin_width)
    bin_centers = (bin_edges[1:] + bin_edges[:-1]) / 2
    figure = go.Figure()
    for origin, color in (("real", GRAY), ("synthetic", CATEGORY_COLORS[0])):
        values = nodes[column][nodes["origin"] == origin]
        fractions = np.histogram(values, bin_edges)[0] / len(values)
        figure.add_bar(x=bin_centers, y=fractions, name=origin.capitalize(), marker_color=color)
    return figure.update_layout(
        xaxis={"title": title},
        yaxis={"title": "Share of nodes", "tickformat": ".0%"},
        legend=_LEGEND,
        margin=_MARGIN,
        hovermode="x unified",
    )


def plot_degree_ccdf(real: Network, twin: Network) -> go.Figure:
    figure = go.Figure()
    traces = [("Real", real, {"color": GRAY, "width": 5}), ("Twin", twin, {"color": CATEGORY_COLORS[0]})]
    for name, network, line in traces:
        degree, count = np.unique(get_degrees(network.adjacency), return_counts=True)
        figure.add_scatter(x=degree, y=count[::-1].cumsum()[::-1], name=name, mode="lines", line=line)
    log_axis = {"type": "log", "minorloglabels": "complete"}
    return figure.update_layout(
        xaxis=log_axis | {"title": "Degree"},
        yaxis=log_axis | {"title": "Nodes with at least that"},
        margin={"l": 0, "r": 0, "t": 20, "b": 0},
    )


def _build_line_points(positions: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the (3 * pair_count, 2) points of one plotly trace: each pair's endpoints, then NaN to break the line."""
    separators = np.full((len(pairs), 1, 2), np.nan, np.float32)
    return np.concatenate([positions[pairs], separators], axis=1).reshape(-1, 2)
