"""Exporting a scene as an offline HTML page, or as a PNG with a legend."""

import html
import json
from io import BytesIO
from string import Template
from typing import Any

import numpy as np

from graphedit_core.ui.drawing.assets import DRAWING_SCRIPTS, read_assets, read_vis_network_script
from graphedit_core.ui.drawing.colours import GRAY
from graphedit_core.ui.drawing.fonts import find_font_families
from graphedit_core.ui.drawing.labels import shorten_label, wrap_label
from graphedit_core.ui.drawing.scene import Scene

MAX_PNG_LABEL_COUNT = 40
_LEGEND_LINE_LENGTH = 24  # characters
_POINTS_PER_PIXEL = 0.65  # converts the line widths of a scene
_NEGATIVE_LINE_STYLE = (0, (2, 1.5))
_ABOVE_LABELS_ZORDER = 4
# Lengths in units of the pane's side.
_MUTUAL_ARC_OFFSET = 0.005
_ARROWHEAD_LENGTH = 0.02
_ARROWHEAD_GAP = 0.016  # between the tip and the center of the node


def to_html(scene: Scene, title: str) -> bytes:
    """Return a self-contained page. pyvis's template is not used: it links to a CDN and runs scripts in labels."""
    page = Template(read_assets("export.html")).substitute(
        title=html.escape(title),
        style=read_assets("panes.css"),
        library=read_vis_network_script(),
        script=read_assets(*DRAWING_SCRIPTS),
        scene=json.dumps(scene).replace("<", "\\u003c"),
    )
    return page.encode()


def to_png(scene: Scene) -> bytes:
    """Return an image of the scene's panes above their legend."""
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine
    from matplotlib.text import Text

    pane_count = len(scene["panes"])
    figure = Figure(figsize=(6.5 * pane_count, 7), dpi=160, layout=ConstrainedLayoutEngine(h_pad=0.15, w_pad=0.15))
    for axes, pane in zip(figure.subplots(1, pane_count, squeeze=False)[0], scene["panes"], strict=True):
        _draw_pane(axes, pane, scene["styles"])
    _draw_legend(figure, scene)
    texts = figure.findobj(Text)
    font_families = find_font_families(text.get_text() for text in texts)
    for text in texts:
        text.set_parse_math(False)
        text.set_fontfamily(font_families)
    buffer = BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def _draw_legend(figure: Any, scene: Scene) -> None:
    from matplotlib.lines import Line2D

    entries = [(name, Line2D([], [], marker="o", linestyle="", color=color)) for name, color in scene["classColors"]]
    entries.append((scene["weightLabel"] or "Edge", Line2D([], [], color=GRAY, linewidth=1)))
    if any(pane["negativeEdges"] for pane in scene["panes"]):
        entries.append(("Negative weight", Line2D([], [], color=GRAY, linestyle=_NEGATIVE_LINE_STYLE)))
    entries += [(style["label"], Line2D([], [], **_get_line_options(style))) for style in scene["styles"].values()]
    names = ["\n".join(wrap_label(name, _LEGEND_LINE_LENGTH)) for name, _ in entries]
    columns_per_pane = 2 if max(len(name) for name, _ in entries) > _LEGEND_LINE_LENGTH / 2 else 4
    figure.legend(
        [handle for _, handle in entries],
        names,
        title="\n".join(wrap_label(scene["legendTitle"], 3 * _LEGEND_LINE_LENGTH)) or None,
        loc="outside lower center",
        ncols=min(len(entries), columns_per_pane * len(scene["panes"])),
        frameon=False,
    )


def _get_line_options(style: dict[str, Any]) -> dict[str, Any]:
    line_style = (0, [length / style["width"] for length in style["dashes"]]) if style["dashes"] else "solid"
    return {"color": style["color"], "linewidth": _POINTS_PER_PIXEL * style["width"], "linestyle": line_style}


def _draw_pane(axes: Any, pane: dict[str, Any], styles: dict[str, Any]) -> None:
    positions = np.array(pane["positions"])
    edges = np.array(pane["edges"], int).reshape(-1, 2)
    _draw_edges(axes, pane, positions, edges, styles)
    degree = np.bincount(edges.ravel(), minlength=len(positions))
    areas = np.clip(6000 / len(positions), 8, 90) * (0.6 + 1.4 * degree / max(degree.max(), 1))
    border_colors = ["black" if node == pane["center"] else "white" for node in range(len(positions))]
    axes.scatter(*positions.T, s=areas, c=pane["colors"], edgecolors=border_colors, zorder=3)

    changed_nodes = {mark[end] for mark in pane["marks"] for end in ("source", "target")}
    label_order = sorted(
        range(len(positions)), key=lambda node: (node != pane["center"], node not in changed_nodes, -degree[node])
    )
    _draw_labels(axes, pane["labels"], positions, label_order)
    axes.set_title(pane["title"], loc="left", weight="bold")
    axes.set(xlim=(-0.07, 1.07), ylim=(1.07, -0.05), aspect="equal")
    axes.set_axis_off()


def _draw_edges(
    axes: Any, pane: dict[str, Any], positions: np.ndarray, edges: np.ndarray, styles: dict[str, Any]
) -> None:
    """Draw the unmarked edges, then the marks of each style. The two arcs of a mutual pair are side by side."""
    from matplotlib.collections import LineCollection

    marked_edges = {(mark["source"], mark["target"]) for mark in pane["marks"]}
    arcs = set()
    if pane["directed"]:
        arcs = marked_edges.union(map(tuple, np.delete(edges, pane["undirectedEdges"], axis=0).tolist()))
    else:
        marked_edges |= {(target, source) for source, target in marked_edges}

    def draw_lines(pairs: np.ndarray, head_zorder: int, **options: Any) -> None:
        is_arc = np.array([(source, target) in arcs for source, target in pairs.tolist()], bool)
        is_mutual = np.array([(target, source) in arcs for source, target in pairs.tolist()], bool)
        segments = positions[pairs]
        directions = segments[:, 1] - segments[:, 0]
        directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-9
        normals = directions[:, ::-1] * [-1, 1]
        segments[is_mutual] += _MUTUAL_ARC_OFFSET * normals[is_mutual, None]
        axes.add_collection(LineCollection(list(segments), **options))
        head_options = {"color": options["color"], "alpha": options.get("alpha"), "zorder": head_zorder}
        _draw_arrowheads(axes, segments[is_arc, 1], directions[is_arc], normals[is_arc], head_options)

    is_unmarked = np.array([tuple(edge) not in marked_edges for edge in edges.tolist()], bool)
    is_negative = np.isin(np.arange(len(edges)), pane["negativeEdges"])
    widths = _POINTS_PER_PIXEL * np.array(pane["widths"] or np.ones(len(edges)))
    alpha = float(np.clip(9 / np.sqrt(len(edges) + 1), 0.12, 0.7))
    for sign_mask, line_style in ((~is_negative, "solid"), (is_negative, _NEGATIVE_LINE_STYLE)):
        mask = is_unmarked & sign_mask
        if mask.any():
            draw_lines(edges[mask], 1, color=GRAY, linewidth=widths[mask], linestyle=line_style, alpha=alpha, zorder=1)
    for kind, style in styles.items():
        if marks := [mark for mark in pane["marks"] if mark["kind"] == kind]:
            options = _get_line_options(style)
            options["linewidth"] = [_POINTS_PER_PIXEL * max(style["width"], mark.get("width", 0)) for mark in marks]
            pairs = np.array([(mark["source"], mark["target"]) for mark in marks])
            draw_lines(pairs, _ABOVE_LABELS_ZORDER, zorder=2, **options)


def _draw_arrowheads(
    axes: Any, heads: np.ndarray, directions: np.ndarray, normals: np.ndarray, options: dict[str, Any]
) -> None:
    """`heads`, and the unit vectors `directions` and `normals`, have shape (arc_count, 2)."""
    from matplotlib.collections import PolyCollection

    tips = heads - _ARROWHEAD_GAP * directions
    bases = tips - _ARROWHEAD_LENGTH * directions
    half_widths = 0.45 * _ARROWHEAD_LENGTH * normals
    triangles = np.stack([tips, bases + half_widths, bases - half_widths], axis=1)
    axes.add_collection(PolyCollection(list(triangles), linewidth=0, **options))


def _draw_labels(axes: Any, labels: list[str], positions: np.ndarray, label_order: list[int]) -> None:
    """Label the nodes in `label_order`, skipping each whose label would overlap an earlier one."""
    background = {"facecolor": "white", "alpha": 0.7, "pad": 0.5, "linewidth": 0}
    labeled_nodes: list[int] = []
    for node in label_order:
        if len(labeled_nodes) == MAX_PNG_LABEL_COUNT:
            break
        if (abs(positions[labeled_nodes] - positions[node]) > [0.11, 0.03]).any(axis=1).all():
            labeled_nodes.append(node)
            x, y = positions[node]
            label = shorten_label(labels[node], 24)
            axes.text(x, y + 0.015, label, size=7, ha="center", va="top", bbox=background)
