"""The egonet in view. Its arguments are stored in the workspace's view state."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from graphedit_core.network.adjacency import get_degrees, get_neighbors
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.subgraphs.egonets import egonet, get_k_hop_nodes
from graphedit_core.ui import frame, panes, session, text
from graphedit_core.ui.drawing.colours import get_default_color_column
from graphedit_core.ui.drawing.scene import compute_region_layout
from graphedit_core.ui.widgets import nodes, settings
from graphedit_core.workspace.reviews import Review

REVIEW_NAME = "edit"  # of the Edit page's review and job
DEFAULT_MAX_NODES = 100
PREFERRED_DEGREE = 24  # of the center of the first egonet shown
_INITIAL_EGONET_KEY = CacheKey[dict[str, Any]]("initial egonet arguments")


@dataclass(frozen=True)
class Focus:
    egonet_arguments: dict[str, Any]  # of `ge.egonet`
    region: list[Hashable]  # the egonet, and the nodes that edits took out of it
    omitted_count: int  # nodes excluded by `max_nodes`
    positions: np.ndarray
    layout_key: Hashable  # `positions` are reused while this is unchanged
    review: Review | None  # the open review, if it belongs to this egonet

    @property
    def center(self) -> Hashable:
        return self.egonet_arguments["center"]


def get_egonet_arguments() -> dict[str, Any]:
    workspace = session.current()
    original = workspace.project.original
    defaults = original.get_cached(_INITIAL_EGONET_KEY, lambda: _select_initial_egonet(original))
    arguments = {name: workspace.view_state.get(name, default) for name, default in defaults.items()}
    return arguments | {"center": session.get_view_node("center", defaults["center"])}


def get_focus() -> Focus:
    workspace = session.current()
    original = workspace.project.baseline
    network = workspace.network
    arguments = get_egonet_arguments()
    review = workspace.project.reviews.get(REVIEW_NAME)
    if review and review.provenance.egonet != arguments:
        review = None
    # An egonet under review keeps its nodes and their positions.
    if review and review.region:
        region = review.region
    else:
        region = [*egonet(network, **arguments), *_find_lost_nodes(original, network, arguments)]
    region = list(dict.fromkeys([*region, *_find_changed_neighbors(original, network, arguments)]))
    omitted_count = 0
    if len(region) >= arguments["max_nodes"]:
        omitted_count = int(np.count_nonzero(~np.isin(_get_ball(network, arguments), network.get_node_indices(region))))

    use_coordinates = settings.get_setting("coordinates")
    layout_key = (arguments["center"], frozenset(region), use_coordinates, original.roles)
    previous: Focus | None = session.get_workspace_state("previous-focus")
    if previous and previous.layout_key == layout_key:
        region = previous.region
        positions = previous.positions
    else:
        positions = compute_region_layout(network, region, original=original, use_coordinates=use_coordinates)
    focus = Focus(arguments, region, omitted_count, positions, layout_key, review)
    session.set_workspace_state("previous-focus", focus)
    return focus


def set_center(node: Hashable) -> None:
    session.update_view(center=node, whole=False)


def jump_to(node: Hashable) -> None:
    """Open this node's egonet on the Edit page, from any page."""
    set_center(node)
    st.switch_page(frame.get_page("edit"))


def show_egonet_controls() -> None:
    network = session.current().network
    arguments = get_egonet_arguments()
    nodes.show_node_picker(
        network, "Centre node", arguments["center"], set_center, key="center", label_visibility="collapsed"
    )
    st.segmented_control(
        "Hops from the centre",
        [1, 2, 3],
        format_func=lambda hops: text.format_count(hops, "hop") if hops == arguments["hops"] else str(hops),
        required=True,
        label_visibility="collapsed",
        size="large",
        **session.remembered("hops", arguments["hops"]),
    )


def describe_focus(focus: Focus) -> str:
    label = nodes.get_label(session.current().network, focus.center)
    if len(focus.region) == 1:
        return f"{label} has no neighbours. Pick another node, or add an edge by hand under Node."
    if focus.review and "node" in focus.review.provenance.options:
        return f"The egonet of {label}, and the nodes that it could link to. Click a node to recentre."
    hops = text.format_count(focus.egonet_arguments["hops"], "hop")
    description = f"{text.format_count(len(focus.region), 'node')} within {hops} of {label}"
    network = session.current().network
    is_within_hops = np.isin(network.get_node_indices(focus.region), _get_ball(network, focus.egonet_arguments))
    description += "." if is_within_hops.all() else ", before or after the changes."
    if focus.omitted_count:
        description += f" The size cap leaves out {focus.omitted_count:,} more: raise it under Settings."
    return f"{description} Click a node to recentre."


def _get_ball(network: Network, arguments: dict[str, Any]) -> np.ndarray:
    """Return the indices of all nodes within the egonet's hops, without its size cap."""
    return get_k_hop_nodes(network.adjacency, network.get_node_indices([arguments["center"]]), arguments["hops"])


def _find_lost_nodes(original: Network, network: Network, arguments: dict[str, Any]) -> list[Hashable]:
    """Return the nodes of the egonet in `original` that are beyond its hops in `network`."""
    if network is original:
        return []
    node_indices = network.get_node_indices(egonet(original, **arguments))
    return network.ids[node_indices[~np.isin(node_indices, _get_ball(network, arguments))]].tolist()


def _find_changed_neighbors(original: Network, network: Network, arguments: dict[str, Any]) -> list[Hashable]:
    """Return up to `max_nodes` nodes that gained or lost their link to the center."""
    center_index = network.get_node_indices([arguments["center"]])[0]
    changed = np.setxor1d(
        get_neighbors(original.adjacency, center_index), get_neighbors(network.adjacency, center_index)
    )
    return network.ids[changed[: arguments["max_nodes"]]].tolist()


def _select_initial_egonet(network: Network) -> dict[str, Any]:
    """Among the nodes with a degree near `PREFERRED_DEGREE`, select the one whose neighbors differ most in color."""
    degree = get_degrees(network.adjacency)
    classes = panes.get_coloring(network, get_default_color_column(network)).classify(network)

    def count_discordant_pairs(node_index: int) -> int:
        neighbor_classes = classes[get_k_hop_nodes(network.adjacency, np.array([node_index]), 1, PREFERRED_DEGREE)]
        return int(np.count_nonzero(neighbor_classes[:, None] != neighbor_classes))

    candidates = np.argsort(abs(np.log((degree + 0.01) / PREFERRED_DEGREE)), kind="stable")[:40]
    center = nodes.get_node_id(network, max(candidates, key=count_discordant_pairs))
    hops = 1 if degree.mean() > 8 else 2
    return {"center": center, "hops": hops, "max_nodes": DEFAULT_MAX_NODES}
