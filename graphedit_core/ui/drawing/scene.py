"""The content of a drawing, as JSON data that the app, the HTML export and the PNG export all render."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.changes import ADD, REMOVE, SET
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.ui.drawing.colours import EDGE_STYLES, PLAIN, Coloring
from graphedit_core.ui.drawing.coordinates import compute_coordinate_layout, has_coordinates
from graphedit_core.ui.drawing.edges import build_edge_table, compute_edge_widths, get_endpoints
from graphedit_core.ui.drawing.layout import compute_stress_layout, scale_to_unit_square
from graphedit_core.ui.drawing.marks import HIDDEN, Mark, build_marks, mark_difference, serialize_marks
from graphedit_core.workspace.tables import get_change_keys

Scene = dict[str, Any]
MAX_TOOLTIP_COLUMN_COUNT = 8
_PREVIEW_KEY = CacheKey[Network]("network with the accepted changes")


@dataclass(frozen=True, eq=False)
class Pane:
    """One drawing of a region.

    Attributes:
        positions: Shape (node_count, 2), with y pointing down. Panes that share one array object are linked.
        marks: Edges to restyle or add.
        frames: Lists like `marks`, which replace it in turn during the animation.
        preview: `network` with the changes that `marks` show, for the colors and tooltips of the nodes.
    """

    title: str
    network: Network
    region: Sequence[Hashable]
    positions: np.ndarray | None = None
    center: Hashable | None = None
    marks: Sequence[Mark] = ()
    frames: Sequence[Sequence[Mark]] = ()
    preview: Network | None = None


def scene(panes: Sequence[Pane], colouring: Coloring = PLAIN) -> Scene:
    """Serialize `panes`, with a legend of the node classes and edge styles that occur in them."""
    edge_tables = [build_edge_table(pane.network, pane.network.get_node_indices(pane.region)) for pane in panes]
    weights = np.concatenate([table["weight"].to_numpy() for table in edge_tables])
    weights = np.unique(weights[~np.isnan(weights)])
    max_weight = float(abs(weights).max()) if len(weights) > 1 else None
    serialized_panes = [
        _serialize_pane(pane, edges, colouring, max_weight) for pane, edges in zip(panes, edge_tables, strict=True)
    ]
    class_names = set()
    mark_kinds: set[str] = set()
    for pane in serialized_panes:
        class_names.update(pane.pop("classes"))
        for marks in (pane["marks"], *pane["frames"]):
            mark_kinds.update(mark["kind"] for mark in marks)
    network = panes[0].network
    return {
        "panes": serialized_panes,
        "linked": all(pane.positions is not None and pane.positions is panes[0].positions for pane in panes),
        "legendTitle": colouring.title,
        "classColors": [[name, color] for name, color in colouring.class_colors.items() if name in class_names],
        "styles": {kind: asdict(style) for kind, style in EDGE_STYLES.items() if kind in mark_kinds},
        "weightLabel": None if max_weight is None else f"Width: {network.roles.weight}, up to {max_weight:,.6g}",
        "timeIsDate": network.roles.time is not None and get_encoded_columns(network).time_is_date,
    }


def compute_region_layout(
    network: Network, region: Sequence[Hashable], *, original: Network | None = None, use_coordinates: bool = True
) -> np.ndarray:
    """Use the nodes' coordinates if they have any, and else the edges of both `network` and `original`."""
    original = original or network
    node_indices = network.get_node_indices(region)
    if use_coordinates and (positions := compute_coordinate_layout(original, node_indices)) is not None:
        return positions
    adjacency = get_induced_subgraph(network.adjacency, node_indices)
    return compute_stress_layout(adjacency.maximum(get_induced_subgraph(original.adjacency, node_indices)))


def before_and_after(
    original: Network,
    edited: Network,
    region: Sequence[Hashable],
    *,
    positions: np.ndarray | None = None,
    center: Hashable | None = None,
    proposed: pd.DataFrame | None = None,
    frames: Sequence[pd.DataFrame] = (),
) -> list[Pane]:
    """Return linked panes of `region` with removals on the left and additions on the right, or one if they are equal.

    `proposed` and `frames` are changes not yet applied to `edited`. Rows with `verdict` "open" get a fainter style.
    """
    if positions is None:
        positions = compute_region_layout(edited, region, original=original)
    node_indices = original.get_node_indices(region)
    original_edges = build_edge_table(original, node_indices)
    edited_edges = original_edges if edited is original else build_edge_table(edited, node_indices)
    same_edges = proposed is None and original_edges.equals(edited_edges)
    if same_edges and (edited is original or original.nodes.iloc[node_indices].equals(edited.nodes.iloc[node_indices])):
        return [Pane("Egonet", edited, region, positions, center)]

    added = mark_difference(edited_edges, original_edges, region, "added")
    before_marks = mark_difference(original_edges, edited_edges, region, "removed")
    after_marks = added
    preview = None
    if proposed is not None:
        kinds = proposed["action"].to_numpy(object)
        if "verdict" in proposed:
            kinds = np.where(proposed["verdict"].to_numpy(object) == "open", "suggested", kinds)
        preview = _apply_accepted_changes(edited, proposed[np.isin(kinds, [ADD, REMOVE, SET])])
        marks = build_marks(proposed, kinds)
        before_marks = before_marks + [mark for mark in marks if mark["kind"] == REMOVE]
        after_marks = added + [mark | {"kind": HIDDEN} if mark["kind"] == REMOVE else mark for mark in marks]
    frame_marks = [added + build_marks(frame, frame["action"]) for frame in frames]
    return [
        Pane("Before", original, region, positions, center, before_marks),
        Pane("After", edited, region, positions, center, after_marks, frame_marks, preview),
    ]


def _apply_accepted_changes(network: Network, changes: pd.DataFrame) -> Network:
    if changes.empty:
        return network
    return network.get_cached(_PREVIEW_KEY, lambda: network.apply(changes), tuple(get_change_keys(changes)))


def _serialize_pane(pane: Pane, edges: pd.DataFrame, coloring: Coloring, max_weight: float | None) -> dict[str, Any]:
    network = pane.preview or pane.network
    node_indices = network.get_node_indices(pane.region)
    ids = network.ids[node_indices]
    classes = coloring.classify(network)[node_indices]
    positions = compute_region_layout(pane.network, pane.region) if pane.positions is None else pane.positions
    positions = np.asarray(positions, float).round(4) if _is_in_unit_square(positions) else _rescale(positions)
    weights = edges["weight"].to_numpy()
    labels = network.display_names.iloc[node_indices].tolist()
    serialize = partial(
        serialize_marks, ids=ids.tolist(), edges=edges, max_weight=max_weight, directed=network.directed
    )
    return {
        "title": pane.title,
        "ids": [str(node) for node in ids.tolist()],
        "labels": labels,
        "tooltips": _build_tooltips(network, node_indices, labels, coloring.title),
        "classes": set(classes),
        "colors": [coloring.class_colors[name] for name in classes],
        "positions": positions.tolist(),
        "keepAspect": has_coordinates(pane.network),
        "center": None if pane.center is None else ids.get_loc(pane.center),
        "directed": network.directed,
        "edges": get_endpoints(edges).ravel().tolist(),
        # The next two list indices of edges, and the two after them have one value for each edge.
        "undirectedEdges": np.flatnonzero(~edges["is_arc"]).tolist() if network.directed else [],
        "negativeEdges": np.flatnonzero(weights < 0).tolist(),
        "widths": None if max_weight is None else compute_edge_widths(weights, max_weight).tolist(),
        "times": edges["time"].to_numpy(object, na_value=None).tolist() if edges["time"].notna().any() else None,
        "marks": serialize(pane.marks),
        "frames": [serialize(frame) for frame in pane.frames],
    }


def _is_in_unit_square(positions: np.ndarray) -> bool:
    return bool((abs(np.asarray(positions, float) - 0.5) <= 0.501).all())


def _rescale(positions: np.ndarray) -> np.ndarray:
    return scale_to_unit_square(np.asarray(positions, float)).round(4)


def _build_tooltips(network: Network, node_indices: np.ndarray, labels: list[str], first_column: str) -> list[str]:
    nodes = network.nodes
    columns = sorted(nodes.columns, key=lambda name: str(name) != first_column)[:MAX_TOOLTIP_COLUMN_COUNT]
    rows = nodes[columns].iloc[node_indices].to_numpy(object, na_value=None)
    tooltips = []
    for label, degree, row in zip(labels, get_degrees(network.adjacency)[node_indices].tolist(), rows, strict=True):
        lines = [label, "1 neighbour" if degree == 1 else f"{degree:,} neighbours"]
        for column, value in zip(columns, row, strict=True):
            if f"{value}" not in ("None", label):
                lines.append(f"{column}: {value}"[:80])
        tooltips.append("\n".join(lines))
    return tooltips
