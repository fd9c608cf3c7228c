"""Node ids that JSON cannot represent reach the app in a project file that was written from Python."""

import networkx as nx
import pytest
from page_driver import click_button, get_component_data, open_session

from graphedit_core.workspace.project import load_project

GRAPH = nx.relabel_nodes(nx.karate_club_graph(), lambda node: (node // 5, (node % 5, "a")))
CENTER = (0, (1, "a"))


@pytest.mark.parametrize(
    ("page", "button", "review_name"),
    [("edit", "Find both", "edit"), ("repair", "Search the whole network", "repair-repair_network")],
)
def test_a_review_is_applied_and_restored(open_page_with_graph, new_app, page, button, review_name):
    app, workspace = open_page_with_graph(page, GRAPH, center=CENTER)
    click_button(app, button)
    pending = workspace.get_pending_changes(review_name)
    workspace.accept_only(review_name, pending["key"][pending["action"] == "add"][:2])
    workspace.set_locked([(CENTER, (6, (3, "a")))])
    click_button(app.run(), "Apply 2 changes")
    assert len(workspace.network.edges) == GRAPH.number_of_edges() + 2

    reloaded = open_session(new_app, workspace.token, page)
    assert get_component_data(reloaded, "graphedit_review")["rows"]
    project = load_project(workspace.dump_project())
    assert project.locked == workspace.project.locked
    assert project.build_network().edges.equals(workspace.network.edges)
