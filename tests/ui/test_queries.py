"""The Query page, the reasons in a review list, and ranking again from decisions."""

from io import BytesIO

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from page_driver import click_button, download_file, find_widget, get_component_data, get_text, open_session

import graphedit_core as ge
from graphedit_core.ui.widgets.reasons import PENDING_TEXT
from graphedit_core.workspace.feedback import collect_feedback

PAGES = ["open", "edit", "repair", "query", "values", "synthesize", "model", "download"]


def get_rows(app):
    return get_component_data(app, "graphedit_review")["rows"]


def wait_for_reasons(app, review_name):
    _, cache = app.session_state[f"reasons-{review_name}"]
    assert cache.job is None or cache.job.wait(90)
    return [row["evidence"] for row in get_rows(app.run())]


def add_node(app, node_id):
    find_widget(app.text_input, "Id of the new node").set_value(node_id)
    click_button(app, "Add it")


def test_pasted_pairs_get_the_scores_of_the_api(open_page_with_graph, new_app):
    app, workspace = open_page_with_graph("query", nx.karate_club_graph())
    app.text_area[0].set_value("2\t33\n0\t1")
    click_button(app, "Score these pairs")
    expected = ge.explain_pairs(workspace.network, [(2, 33), (0, 1)])
    app = open_session(new_app, workspace.token, "query")
    assert app.dataframe[0].value["explanation"].tolist() == expected["explanation"].tolist()
    downloaded = pd.read_csv(BytesIO(download_file(app, "Download the table")))
    np.testing.assert_allclose(downloaded["probability"], expected["probability"])


def test_uploaded_pairs_with_unknown_ids_are_refused(open_page_with_graph):
    app, _ = open_page_with_graph("query", nx.karate_club_graph())
    app.file_uploader[0].upload("pairs.csv", b"source,target\n1,ghost\n")
    click_button(app, "Score these pairs")
    assert not app.dataframe
    assert "not in the network: 'ghost'" in get_text(app)


def test_recommendations_are_applied_and_exported(open_page_with_graph, run_exported_script):
    view = {"query-mode": "node", "query-node": 9, "query-count": 3}
    app, workspace = open_page_with_graph("query", nx.karate_club_graph(), **view)
    click_button(app, "Recommend edges")
    targets = ge.recommend_edges(workspace.network, [9], top_k=4)["target"].astype(str).tolist()
    rows = get_rows(app)
    assert [row["nodes"][1] for row in rows] == targets[:3]

    workspace.record_decisions("query", {rows[0]["key"]: "rejected"})
    click_button(app, "Recommend edges")
    assert [row["nodes"][1] for row in get_rows(app)] == targets[1:]
    workspace.record_decisions("query", {rows[1]["key"]: "accepted"})
    click_button(app.run(), "Apply 1 change")
    assert run_exported_script(workspace)["network"].to_networkx().has_edge(9, int(targets[1]))


def test_a_new_node_gets_edges_and_reasons_from_its_attributes(open_page_with_graph):
    graph = nx.Graph(nx.planted_partition_graph(10, 20, 0.2, 0.001, seed=0).edges)
    nx.set_node_attributes(graph, {node: f"team {node // 20}" for node in graph}, "team")
    app, workspace = open_page_with_graph("query", graph, **{"query-mode": "new"})
    find_widget(app.selectbox, "`team`").select("team 3")
    add_node(app, "900")
    assert len(workspace.project.steps) == 1
    assert workspace.network.nodes.at[900, "team"] == "team 3"
    assert {int(row["nodes"][1]) // 20 for row in get_rows(app)} == {3}
    assert set(wait_for_reasons(app, "query")) == {"For the edge: same team (team 3)"}


def test_binary_features_share_one_field_and_an_invalid_date_adds_no_node(open_page_with_graph):
    graph = nx.path_graph(20)
    for node in graph:
        graph.nodes[node].update({f"word{index}": (node + index) % 3 == 0 for index in range(8)})
        graph.nodes[node]["joined"] = pd.Timestamp(2020, 1, node + 1)
    app, workspace = open_page_with_graph("query", graph, **{"query-mode": "new"})
    app.multiselect[0].select("word3")
    find_widget(app.text_input, "`joined`").set_value("soon")
    add_node(app, "20")
    assert "does not fit" in get_text(app)
    assert not workspace.project.steps
    find_widget(app.text_input, "`joined`").set_value("2021-03-04")
    add_node(app, "20")
    assert workspace.network.nodes.loc[20].dropna().to_dict() == {"word3": True, "joined": pd.Timestamp("2021-03-04")}


def test_every_page_shows_a_new_node_and_survives_its_undo(open_page_with_graph):
    app, workspace = open_page_with_graph("query", nx.karate_club_graph(), **{"query-mode": "new"})
    add_node(app, "1")
    assert "already has a node 1" in get_text(app)
    add_node(app, "Zoë")
    workspace.record_decisions("query", {get_rows(app)[0]["key"]: "accepted"})
    click_button(app.run(), "Apply 1 change")
    workspace.update_view_state(center="Zoë", other="Zoë", tab="Statistics", **{"values-node": "Zoë"})
    for history_index in (2, 0):
        workspace.set_history_index(history_index)
        for page in PAGES:
            app.switch_page(f"pages/{page}.py").run()
            assert not app.exception, page
            assert 'role="alert"' not in " ".join(element.proto.body for element in app.get("html")), page
    assert len(workspace.network.ids) == 34


@pytest.mark.parametrize(("page", "button"), [("repair", "Search the whole"), ("edit", "Find both")])
def test_decisions_rank_the_other_rows_again(open_page_with_graph, run_exported_script, page, button):
    app, workspace = open_page_with_graph(page, nx.les_miserables_graph())
    click_button(app, button)
    (review_name,) = workspace.project.reviews
    reasons = wait_for_reasons(app, review_name)
    assert all(" the edge: " in reason for reason in reasons)
    workspace.accept_only(review_name, [])
    click_button(app, "Rank again")
    assert "Tick or reject some suggestions first" in get_text(app)

    keys = [row["key"] for row in get_rows(app)]
    decisions = dict.fromkeys(keys[:6], "rejected") | dict.fromkeys(keys[20:23], "accepted")
    workspace.record_decisions(review_name, decisions)
    assert [row["key"] for row in get_rows(app.run())] == keys
    click_button(app, "Rank again")
    rows = get_rows(app)
    assert [row["key"] for row in rows if row["verdict"] == "accepted"] == keys[20:23]
    assert [row["key"] for row in rows[:3]] == keys[20:23]
    assert rows[0]["evidence"] != PENDING_TEXT
    assert "Ranked again from 9 decisions" in get_text(app)

    click_button(app, "Apply")
    expected = run_exported_script(workspace)["edit"].suggestions
    assert [row["probability"] for row in rows[3:13]] == pytest.approx(expected["probability"][:10].tolist())
    assert len(collect_feedback(workspace.project, review_name, 0)) == 9
    workspace.clear_rejections()
    assert len(collect_feedback(workspace.project, review_name, 0)) == 3
