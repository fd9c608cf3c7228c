"""The whole network as JSON data, which overview.js draws."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, get_edge_pairs, get_induced_subgraph
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.ui.drawing.colours import Coloring
from graphedit_core.ui.drawing.coordinates import compute_coordinate_layout, has_coordinates
from graphedit_core.ui.drawing.edges import get_edge_times
from graphedit_core.ui.drawing.layout import compute_layout, scale_to_unit_square

MAX_NODE_COUNT = 100_000
MAX_EDGE_COUNT = 4000
_POSITION_SCALE = 100_000  # positions are sent as integers, which are shorter
_LAYOUT_KEY = CacheKey[tuple[np.ndarray, np.ndarray]]("overview layout", max_entries=2)


@dataclass(frozen=True)
class Overview:
    scene: dict[str, Any]  # with y pointing down
    node_indices: np.ndarray  # of the drawn nodes
    edge_count: int
    total_edge_count: int  # among the drawn nodes, before sampling

    @property
    def node_count(self) -> int:
        return len(self.node_indices)


def overview(
    network: Network,
    coloring: Coloring,
    *,
    layout_network: Network | None = None,
    narrow: bool = False,
    use_coordinates: bool = False,
    max_time: float | None = None,
) -> Overview:
    """Build the scene of `network`.

    Args:
        layout_network: An earlier version of `network`, whose cached layout is used.
        narrow: Use markers that suit a third of the page's width.
        use_coordinates: Lay the nodes out by their coordinates, if they have any.
        max_time: Omit the edges with a later time.
    """
    layout_source = layout_network or network
    node_indices, positions = layout_source.get_cached(
        _LAYOUT_KEY, lambda: _compute_overview_layout(layout_source, use_coordinates), use_coordinates
    )
    adjacency = get_induced_subgraph(_get_adjacency_until(network, max_time), node_indices)
    pairs = get_edge_pairs(adjacency)
    total_edge_count = len(pairs)
    if len(pairs) > MAX_EDGE_COUNT:
        pairs = np.random.default_rng(0).choice(pairs, MAX_EDGE_COUNT, replace=False)

    degree = get_degrees(adjacency)
    base_size = np.clip((100 if narrow else 170) / np.sqrt(len(node_indices)), 2.5, 12)
    sizes = base_size * (0.9 + 1.6 * np.sqrt(degree / max(degree.max(), 1)))
    classes = coloring.classify(network)[node_indices]
    class_names = pd.Index(list(coloring.class_colors)).intersection(pd.unique(classes).tolist(), sort=False)
    centered = (_POSITION_SCALE * (scale_to_unit_square(positions) - 0.5)).round().astype(int)
    scene = {
        # The next five have one value for each drawn node.
        "x": centered[:, 0].tolist(),
        "y": centered[:, 1].tolist(),
        "sizes": sizes.round(1).tolist(),
        "classes": class_names.get_indexer(classes).tolist(),
        "labels": network.display_names.iloc[node_indices].tolist(),
        "edges": pairs.ravel().tolist(),
        "extent": np.ptp(centered, axis=0).tolist(),
        "keepAspect": use_coordinates and has_coordinates(layout_source),
        "legendTitle": coloring.title,
        "classColors": [[name, coloring.class_colors[name]] for name in class_names],
    }
    return Overview(scene, node_indices, len(pairs), total_edge_count)


def _get_adjacency_until(network: Network, max_time: float | None) -> csr_array:
    """An edge without a time is included."""
    if max_time is None or (times := get_edge_times(network)) is None:
        return network.adjacency
    return build_simple_adjacency(network.edge_index[~(times > max_time)], len(network.ids))


def _compute_overview_layout(network: Network, use_coordinates: bool) -> tuple[np.ndarray, np.ndarray]:
    node_indices = np.sort(np.argsort(-get_degrees(network.adjacency), kind="stable")[:MAX_NODE_COUNT])
    if use_coordinates and (positions := compute_coordinate_layout(network, node_indices)) is not None:
        return node_indices, positions.astype(np.float32)
    return node_indices, compute_layout(get_induced_subgraph(network.adjacency, node_indices)).astype(np.float32)
