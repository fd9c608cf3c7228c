"""Plotly figures of an evaluation."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from graphedit_core.ui.drawing.colours import CATEGORY_COLORS, GRAY, GREEN, VERMILION

_PERCENT_AXIS = {"tickformat": ".0%", "rangemode": "tozero", "fixedrange": True}
# Each is legible in both themes. The two lengths are coprime, so 28 baselines differ in color, dashes or both.
_BASELINE_COLORS = ["#E69F00", "#CC79A7", GREEN, VERMILION, "#8E6FD8", "#56B4E9", "#999933"]
_BASELINE_DASHES = ["dash", "dot", "solid", "dashdot"]


def plot_precision_recall(curves: pd.DataFrame) -> go.Figure:
    """The first method in `curves` is the model, and the others are baselines."""
    figure = go.Figure()
    for index, (method, curve) in enumerate(curves.groupby("method", sort=False)):
        line = {"color": CATEGORY_COLORS[0], "dash": "solid", "width": 3.5}
        if index > 0:
            color = _BASELINE_COLORS[(index - 1) % len(_BASELINE_COLORS)]
            line = {"color": color, "dash": _BASELINE_DASHES[(index - 1) % len(_BASELINE_DASHES)], "width": 1.8}
        figure.add_scatter(
            x=curve["recall"],
            y=curve["precision"],
            customdata=curve["suggestions"],
            name=method,
            mode="lines",
            line=line,
            hovertemplate="Of the first %{customdata:,}, %{y:.0%} are right",
        )
    return _set_percent_axes(figure, x_title="Recall: errors found", y_title="Precision: suggestions right")


def plot_calibration(bins: pd.DataFrame) -> go.Figure:
    figure = go.Figure()
    diagonal = {"color": GRAY, "dash": "dot", "width": 1}
    figure.add_scatter(x=[0, 1], y=[0, 1], name="Honest", mode="lines", line=diagonal, hoverinfo="skip")
    figure.add_scatter(
        x=bins["promised"],
        y=bins["observed"],
        customdata=bins["suggestions"],
        name="Larger dots hold more",
        mode="lines+markers",
        line={"color": CATEGORY_COLORS[0]},
        marker={"size": 4 + 3 * np.log10(bins["suggestions"])},
        hovertemplate="%{customdata:,} suggestions at about %{x:.0%}: %{y:.0%} were right<extra></extra>",
    )
    return _set_percent_axes(figure, x_title="Probability given", y_title="Share that were right")


def _set_percent_axes(figure: go.Figure, *, x_title: str, y_title: str) -> go.Figure:
    return figure.update_layout(
        xaxis=_PERCENT_AXIS | {"title": x_title},
        yaxis=_PERCENT_AXIS | {"title": y_title},
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "maxheight": 0.65},
        margin={"l": 0, "r": 0, "t": 10, "b": 0},
    )
