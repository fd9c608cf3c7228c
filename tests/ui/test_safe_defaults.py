"""Estimated rates, recommended changes, connectivity, arcs and stored rows, as the pages show them."""

import networkx as nx
import pandas as pd
import pytest
from page_driver import click_button, find_widget, get_text

import graphedit_core as ge
from graphedit_core.ui.widgets.edit_summary import describe_edit
from graphedit_core.ui.widgets.review_jobs import PRETRAINED_NOTE
from graphedit_core.workspace.tables import get_change_keys
from graphedit_core.workspace.workspace import Workspace

JOINT_REVIEW = "repair-repair_network"


@pytest.fixture
def corrupted_cliques():
    """Six cliques of ten nodes, each with two missing edges and two false edges to other cliques."""
    graph = nx.caveman_graph(6, 10)
    for start in range(0, 60, 10):
        graph.remove_edges_from([(start, start + 1), (start + 2, start + 3)])
        graph.add_edges_from([(start + 4, (start + 15) % 60), (start + 6, (start + 27) % 60)])
    return graph


def get_accepted_keys(workspace, review_name):
    pending = workspace.get_pending_changes(review_name)
    return set(pending["key"][pending["verdict"] == "accepted"])


def get_arcs(workspace):
    return set(workspace.network.edges[["source", "target"]].itertuples(index=False, name=None))


def test_default_search_accepts_the_recommended_changes_and_saves_its_rates(open_page_with_graph, corrupted_cliques):
    app, workspace = open_page_with_graph("repair", corrupted_cliques)
    click_button(app, "Search the whole network")
    edit = ge.repair_network(workspace.network, samples=0)
    recommended = edit.get_recommended_changes()
    assert set(recommended["action"]) == {"add", "remove"}
    assert get_accepted_keys(workspace, JOINT_REVIEW) == set(get_change_keys(recommended))

    app.session_state["workspace"] = Workspace(workspace.store, workspace.token)
    assert describe_edit(edit) in get_text(app.run())


def test_clean_network_gets_a_ranking_but_no_accepted_removal_until_a_rate_is_given(open_page_with_graph):
    app, workspace = open_page_with_graph("repair", nx.watts_strogatz_graph(300, 8, 0), **{"repair-task": "denoise"})
    click_button(app, "Search the whole network")
    assert "No sign of randomly placed false edges" in get_text(app)
    assert len(workspace.get_pending_changes("repair-denoise")) == 1200
    assert find_widget(app.button, "Apply 0 changes").disabled

    find_widget(app.number_input, "False edges").set_value(25.0).run()
    assert "The settings have changed" in get_text(app)
    click_button(app, "Search the whole network")
    assert "False edges: 25.0%, as given" in get_text(app)
    assert "25% (used)" in get_text(app)

    find_widget(app.number_input, "False edges").set_value(None).run()
    click_button(app, "Search the whole network")
    assert workspace.project.reviews["repair-denoise"].provenance.options["rate"] == "auto"


def test_find_both_accepts_the_recommended_changes_of_the_egonet(open_page_with_graph, corrupted_cliques):
    app, workspace = open_page_with_graph("edit", corrupted_cliques, center=4, hops=2)
    click_button(app, "Find both")
    edit = ge.repair_network(workspace.network, ge.egonet(workspace.network, 4, hops=2))
    assert get_accepted_keys(workspace, "edit")
    assert get_accepted_keys(workspace, "edit") == set(get_change_keys(edit.get_recommended_changes()))
    assert f"Missing edges: {edit.rates['missing']:.1%}, assumed." in get_text(app)


def test_edit_page_splits_a_component_only_when_allowed(open_page_with_graph):
    app, workspace = open_page_with_graph("edit", nx.wheel_graph(6), center=0)
    click_button(app, "Find false edges")
    workspace.accept_only("edit", workspace.get_pending_changes("edit")["key"])
    click_button(app.run(), "Apply 5 changes")
    assert nx.is_tree(workspace.network.to_networkx())
    find_widget(app.checkbox, "Never disconnect the network (holds back 5)").uncheck().run()
    click_button(app, "Apply 5 changes")
    assert workspace.network.edges.empty


def test_two_mode_network_gets_no_same_side_suggestion_unless_allowed(open_page_with_graph):
    graph = nx.davis_southern_women_graph()
    app, workspace = open_page_with_graph("repair", graph)

    def search_crossing_mask():
        click_button(app, "Search the whole network")
        pending = workspace.get_pending_changes(JOINT_REVIEW)
        return pending["source"].isin(graph.graph["top"]) != pending["target"].isin(graph.graph["top"])

    assert "This network is two-mode" in get_text(app)
    assert search_crossing_mask().all()
    workspace.update_view_state(**{"two-mode": False})
    assert "The settings have changed" in get_text(app.run())
    assert not search_crossing_mask().all()


def test_tree_is_not_called_two_mode(open_page_with_graph):
    app, _ = open_page_with_graph("repair", nx.balanced_tree(2, 3))
    assert "two-mode" not in get_text(app)


def test_manual_edits_of_a_directed_network_act_on_one_arc(open_page_with_graph):
    graph = nx.DiGraph([("a", "b"), ("b", "c")])
    app, workspace = open_page_with_graph("edit", graph, center="b", other="a", tab="Node")
    click_button(app, "Add the edge")
    assert get_arcs(workspace) == {("a", "b"), ("b", "a"), ("b", "c")}
    workspace.update_view_state(direction="in")
    click_button(app.run(), "Remove the edge")
    assert get_arcs(Workspace(workspace.store, workspace.token)) == {("b", "a"), ("b", "c")}


def test_stored_rows_are_reported_beside_pairs(open_page_with_graph):
    graph = nx.MultiGraph([("a", "b"), ("a", "b"), ("a", "b"), ("b", "c"), ("c", "a")])
    expected = "Rows of the edge table: 0 added, 3 deleted."
    app, workspace = open_page_with_graph("repair", graph, **{"repair-task": "denoise"})
    click_button(app, "Search the whole network")
    removal = pd.DataFrame({"source": ["a"], "target": ["b"], "action": ["remove"]})
    workspace.accept_only("repair-denoise", get_change_keys(removal))
    assert expected in get_text(app.run())
    click_button(app, "Apply 1 change")
    assert expected in app.toast[0].value
    assert get_text(app.switch_page("pages/download.py").run()).count("3 removed") == 1


@pytest.mark.parametrize(("page", "label"), [("edit", "Colour by"), ("values", "Column"), ("synthesize", "First")])
def test_marker_columns_are_not_offered(open_page_with_graph, page, label):
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, {node: node < 5 for node in graph}, "graphedit_imputed_club")
    app, _ = open_page_with_graph(page, graph)
    options = find_widget(app.selectbox, label).options
    assert "club" in options
    assert "graphedit_imputed_club" not in options


@pytest.mark.parametrize(
    ("model_keys", "expected_name"), [(["expand", "denoise-random"], "pretrained"), (["expand"], "shipped")]
)
def test_joint_search_uses_a_fitted_model_only_if_it_serves_both_tasks(open_page_with_graph, model_keys, expected_name):
    app, workspace = open_page_with_graph("repair", nx.karate_club_graph())
    workspace.set_model(model_keys, ge.Model.load_pretrained().to_bytes())
    click_button(app, "Search the whole network")
    assert workspace.project.reviews[JOINT_REVIEW].provenance.model == expected_name
    assert (PRETRAINED_NOTE in get_text(app)) == (expected_name == "shipped")


def test_registered_backbone_is_offered(open_page_with_graph, monkeypatch):
    from graphedit_core.diffusion.backbones import BACKBONES

    monkeypatch.setitem(BACKBONES, "custom", type("Custom", (), {"title": "Custom backbone"}))
    app, _ = open_page_with_graph("model", nx.karate_club_graph())
    app.session_state["fit-advanced"] = True
    assert "Custom backbone" in find_widget(app.run().selectbox, "Backbone").options
