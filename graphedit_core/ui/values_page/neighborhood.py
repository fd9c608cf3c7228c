"""The drawing beside the list: one node among its neighbors, before and after the accepted values."""

from collections.abc import Hashable

from graphedit_core.network.adjacency import get_degrees
from graphedit_core.subgraphs.egonets import egonet
from graphedit_core.ui import panes, session, text
from graphedit_core.ui.drawing.scene import before_and_after
from graphedit_core.ui.values_page import search
from graphedit_core.ui.widgets import nodes

MAX_NODE_COUNT = 60


def select_node(node: Hashable) -> None:
    session.update_view(**{"values-node": node})


def show_neighborhood(column: str) -> None:
    """Show the egonet of the selected node, else of the first suggestion, else the whole network."""
    workspace = session.current()
    original = workspace.project.baseline
    network = workspace.network
    center = session.get_view_node("values-node")
    accepted = None
    if review_names := search.get_open_review_names():
        suggestions = workspace.project.reviews[review_names[0]].suggestions
        pending = workspace.get_pending_changes(review_names[0])
        accepted = pending[pending["verdict"] == "accepted"]
        if center is None and len(suggestions):
            center = suggestions["node"].tolist()[0]
    coloring = panes.get_coloring(network, str(column))
    if center is None:
        panes.show_overview(
            network, coloring, key="whole", on_node_click=select_node, layout_network=original, height=550
        )
        return
    region = egonet(network, center, hops=1, max_nodes=MAX_NODE_COUNT)
    egonet_panes = before_and_after(original, network, region, center=center, proposed=accepted)
    panes.show_panes(egonet_panes, coloring, key="values", height="calc(100vh - 156px)", on_node_click=select_node)
    degree = int(get_degrees(network.adjacency)[network.get_node_indices([center])[0]])
    quantity = f"{len(region) - 1} of its {degree:,}" if degree >= len(region) else "its"
    text.show_caption(
        f"{nodes.get_label(network, center)} and {quantity} neighbours. Click a node, or ◎ in a row, to see another."
    )
