import networkx as nx
import pandas as pd
import pytest
from page_driver import click_button, find_widget, get_text

from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.reviews import Review


@pytest.fixture
def towns():
    graph = nx.DiGraph()
    for node in range(30):
        graph.add_node(node, kind="ab"[node % 2], east_km=1.5 * node, rainfall=node**2 / 7)
        graph.add_edge(node, (node + 1) % 30, weight=node % 4 + 1, lanes=node % 3 + 1, time=node)
    return graph


def get_region(app):
    _, focus = app.session_state["previous-focus"]
    return set(focus.region)


def test_roles_are_shown_changed_and_inferred_again(open_page_with_graph, towns):
    app, workspace = open_page_with_graph("open", towns)
    assert "Weight: weight. Time: time. Categories: kind." in get_text(app)
    find_widget(app.selectbox, "Weight").select("lanes")
    find_widget(app.selectbox, "Time").set_value(None)
    find_widget(app.multiselect, "Categories").set_value([])
    find_widget(app.multiselect, "Coordinates").set_value(["east_km", "rainfall"])
    click_button(app, "Save the roles")
    assert "Weight: lanes. Time: none. Coordinates: east_km, rainfall. Ignored: kind." in get_text(app)
    assert workspace.network.roles.weight == "lanes"
    click_button(app, "Infer them again")
    assert workspace.network.role_overrides == {}
    assert find_widget(app.selectbox, "Time").value == "time"


def test_an_invalid_role_gets_a_message_and_changes_nothing(open_page_with_graph, towns):
    app, workspace = open_page_with_graph("open", towns)
    find_widget(app.selectbox, "Weight").select("time")
    click_button(app, "Save the roles")
    assert "cannot be both the weight and the time" in get_text(app)
    assert workspace.network.role_overrides == {}


def test_an_upload_keeps_its_roles_when_the_id_column_changes(new_app):
    app = new_app().run()
    files = {"edges.csv": b"source,target,weight\n1,2,3\n2,3,4\n", "nodes.csv": b"id,code,team\n1,3,x\n2,1,x\n3,2,y\n"}
    for name, data in files.items():
        app.file_uploader[0].upload(name, data)
    app.run()
    assert "The node table: 3 rows, 2 columns." in get_text(app)
    find_widget(app.selectbox, "Weight").set_value(None)
    find_widget(app.button, "Save the roles").click().run()
    find_widget(app.selectbox, "Id column").select("team").run()
    assert "lists the node 'x' again" in get_text(app)
    find_widget(app.selectbox, "Id column").select("code").run()
    find_widget(app.button, "Open this network").click().run()
    network = app.session_state["workspace"].network
    assert network.nodes.loc["2", "team"] == "y"
    assert network.roles.weight is None


def test_a_manual_arc_gets_the_entered_weight(open_page_with_graph, towns):
    app, workspace = open_page_with_graph("edit", towns, center=1, other=0, tab="Node")
    find_widget(app.number_input, "Weight").set_value(-7).run()
    click_button(app, "Add the edge")
    assert workspace.network.edges.iloc[-1][["source", "target", "weight"]].tolist() == [1, 0, -7]


def test_the_region_keeps_nodes_that_a_removal_cuts_off(open_page_with_graph):
    app, _ = open_page_with_graph("edit", nx.path_graph(9), center=4, hops=2, other=5, tab="Node")
    click_button(app, "Remove the edge")
    assert get_region(app) == {2, 3, 4, 5, 6}
    assert "before or after the changes" in get_text(app)


def test_the_region_of_a_review_gains_a_manually_added_neighbor(open_page_with_graph):
    arguments = {"center": 4, "hops": 1, "max_nodes": 100}
    app, workspace = open_page_with_graph("edit", nx.path_graph(9), other=8, tab="Node", **arguments)
    suggestions = pd.DataFrame({"source": [3], "target": [5], "action": ["add"], "probability": [0.6]})
    provenance = Provenance(title="test", task="expand", egonet=arguments)
    workspace.begin_review("edit", Review(provenance=provenance, suggestions=suggestions, region=[4, 3, 5]))
    click_button(app, "Add the edge")
    assert get_region(app) == {3, 4, 5, 8}


def test_a_bad_condition_value_gets_a_message_on_the_edit_page(open_page_with_graph):
    app, _ = open_page_with_graph("edit", nx.path_graph(9), colour=" conditions")
    find_widget(app.text_input, "Value 1").set_value("many").run()
    assert "holds numbers, so it cannot be compared with 'many'" in get_text(app)


def test_statistics_count_one_arc_of_a_mutual_pair(open_page_with_graph):
    app, workspace = open_page_with_graph("edit", nx.DiGraph([(0, 1), (1, 0), (1, 2)]), center=1, tab="Statistics")
    removal = pd.DataFrame({"source": [0], "target": [1], "action": ["remove"], "directed": [True]})
    workspace.commit(Provenance(title="test"), removal)
    assert "Edges 3 2 Linked pairs 2 2" in get_text(app.run())
