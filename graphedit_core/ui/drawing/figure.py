"""Drawing a network or an edit from Python, for notebooks and files. It does not import Streamlit."""

from __future__ import annotations

import html
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats import save_bytes
from graphedit_core.network.adjacency import get_induced_subgraph
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.tasks.results import Edit
from graphedit_core.ui.drawing import export
from graphedit_core.ui.drawing.colours import colour_by
from graphedit_core.ui.drawing.coordinates import compute_coordinate_layout
from graphedit_core.ui.drawing.layout import compute_layout
from graphedit_core.ui.drawing.scene import Pane, Scene, before_and_after, scene

MAX_NODE_COUNT = 5000
MAX_EDGE_COUNT = 50_000
MAX_SUGGESTED_EDGE_COUNT = 10  # drawn besides the recommended changes
_FRAME_HEIGHT_PIXELS = 600


@dataclass(frozen=True, eq=False)
class NetworkFigure:
    """The result of `draw_network`. Jupyter shows it inline, with pan, zoom and tooltips.

    Attributes:
        title: The heading of the HTML page.
        scene: The drawn nodes and edges, as JSON data.
    """

    title: str
    scene: Scene = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
        """Write an image, or an interactive page that needs no network access.

        Args:
            path: A name that ends in .png or .html.
            overwrite: Whether an existing file may be replaced.

        Raises:
            InputError: If `path` has another suffix, or cannot be written.

        Example:
            >>> import pathlib, tempfile
            >>> import networkx as nx
            >>> with tempfile.TemporaryDirectory() as directory:
            ...     draw_network(nx.path_graph(3)).save(pathlib.Path(directory, "path.html"))
        """
        suffix = Path(path).suffix.lower()
        if suffix not in (".png", ".html"):
            raise InputError(f"path must end in .png or .html, not {Path(path).name!r}.")
        data = export.to_png(self.scene) if suffix == ".png" else export.to_html(self.scene, self.title)
        save_bytes(data, path, overwrite=overwrite)

    def _repr_html_(self) -> str:
        """The sandboxed frame keeps the page's scripts and styles apart from the notebook's."""
        page = html.escape(export.to_html(self.scene, self.title).decode())
        style = f"width: 100%; height: {_FRAME_HEIGHT_PIXELS}px; border: 0; background: white"
        return f'<iframe sandbox="allow-scripts" title="Network drawing" style="{style}" srcdoc="{page}"></iframe>'

    def _repr_png_(self) -> bytes:
        return export.to_png(self.scene)


def draw_network(
    network_or_edit: NetworkLike | Edit, region: Iterable[Hashable] | None = None, color_by: Hashable | None = None
) -> NetworkFigure:
    """Draw a network, or an edit before and after its recommended changes, with its ten next suggestions dotted.

    Args:
        network_or_edit: A `Network`, a NetworkX graph, an edge table or an `Edit`.
        region: The ids of the nodes to draw, such as `egonet` returns. By default, the whole network.
        color_by: A node column. By default, all nodes have one color.

    Returns:
        A figure that Jupyter shows inline, and whose `save` writes PNG or HTML.

    Raises:
        InputError: If an id or the column is unknown, or there are over 5,000 nodes or 50,000 linked pairs to draw.

    Example:
        >>> import networkx as nx
        >>> draw_network(nx.karate_club_graph(), color_by="club")
        NetworkFigure(title='34 nodes, 78 linked pairs')
    """
    network = network_or_edit.network if isinstance(network_or_edit, Edit) else coerce_network(network_or_edit)
    if color_by is not None and color_by not in network.nodes:
        raise InputError(f"color_by must be a node column, such as {list(network.nodes)[:12]}, not {color_by!r}.")
    node_indices = _get_drawn_indices(network, region)
    adjacency = get_induced_subgraph(network.adjacency, node_indices)
    title = f"{len(node_indices):,} nodes, {adjacency.nnz // 2:,} linked pairs"
    if len(node_indices) > MAX_NODE_COUNT or adjacency.nnz // 2 > MAX_EDGE_COUNT:
        raise InputError(
            f"A drawing holds at most {MAX_NODE_COUNT:,} nodes and {MAX_EDGE_COUNT:,} linked pairs, not {title}. "
            "Pass a smaller region, such as egonet(network, node)."
        )
    positions = compute_coordinate_layout(network, node_indices)
    if positions is None:
        positions = compute_layout(adjacency)
    ids = network.ids[node_indices].tolist()
    panes = [Pane("", network, ids, positions)]
    if isinstance(network_or_edit, Edit):
        proposed = _select_drawn_changes(network_or_edit, ids)
        panes = before_and_after(network, network, ids, positions=positions, proposed=proposed)
    return NetworkFigure(title, scene(panes, colour_by(network, color_by)))


def _get_drawn_indices(network: Network, region: Iterable[Hashable] | None) -> np.ndarray:
    if isinstance(region, str) or not (region is None or isinstance(region, Iterable)):
        raise InputError(f"region must be a list of node ids, such as egonet(network, {region!r}) gives.")
    node_indices = pd.unique(network.get_node_indices(network.ids if region is None else region))
    if not len(node_indices):
        raise InputError("There is no node to draw.")
    return node_indices


def _select_drawn_changes(edit: Edit, ids: list[Hashable]) -> pd.DataFrame:
    recommended = edit.get_recommended_changes()
    others = edit.suggestions.drop(index=recommended.index)
    is_drawn = others.reindex(columns=ENDPOINT_COLUMNS).isin(ids).all(axis="columns")
    suggested = others[is_drawn].head(MAX_SUGGESTED_EDGE_COUNT)
    return pd.concat([recommended.assign(verdict="accepted"), suggested.assign(verdict="open")])
