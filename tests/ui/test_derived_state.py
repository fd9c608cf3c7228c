"""Results, reviews and downloads follow the network, the model and the settings, and survive a reload."""

import runpy
from unittest.mock import Mock

import networkx as nx
import pandas as pd
import pytest
from page_driver import click_button, download_file, find_widget, get_text, open_session

import graphedit_core as ge
from graphedit_core import formats
from graphedit_core.network.style import region_style
from graphedit_core.ui import session
from graphedit_core.ui.download_page import files
from graphedit_core.ui.widgets.edit_summary import format_evidence
from graphedit_core.workspace.code_export import export_python_script
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.workspace import Workspace

CONDITIONS = [["club", "==", "Mr. Hi"], ["degree", ">", "1"]]


def add_edge(workspace, source, target):
    workspace.commit(
        Provenance(title="By hand"), pd.DataFrame({"source": [source], "target": [target], "action": ["add"]})
    )


def get_pairs(network):
    return set(map(frozenset, network.edges[["source", "target"]].itertuples(index=False)))


def test_failing_download_leaves_the_page_usable(open_page_with_graph, monkeypatch):
    monkeypatch.setattr(files, "to_png", Mock(side_effect=RuntimeError))
    monkeypatch.setattr(formats, "losses", Mock(side_effect=ge.InputError("No such format.")))
    app, _ = open_page_with_graph("download", nx.karate_club_graph())
    click_button(app, "Picture (PNG)")
    assert "This file could not be made" in get_text(app)
    assert "No such format." in get_text(app)
    assert download_file(app, "Project file").startswith(b"PK")


def test_script_reads_the_opened_files_and_replays_every_step(new_app, tmp_path, monkeypatch):
    edges = nx.to_pandas_edgelist(nx.karate_club_graph()).rename(columns={"weight": "calls"})
    uploads = {
        "club.csv": edges.to_csv(index=False).encode(),
        "members.csv": pd.DataFrame({"id": range(34), "age": range(20, 54)}).to_csv(index=False).encode(),
    }
    app = new_app().run()
    for name, data in uploads.items():
        (tmp_path / name).write_bytes(data)
    app.file_uploader[0].set_value([(name, data, "text/csv") for name, data in uploads.items()]).run()
    find_widget(app.toggle, "Edges have a direction").set_value(True).run()
    click_button(app, "Open this network")
    workspace = app.session_state["workspace"]
    workspace.set_roles({"weight": "calls"})
    click_button(app.switch_page("pages/edit.py").run(), "Find missing edges")
    workspace.accept_only("edit", workspace.get_pending_changes("edit")["key"][:3])
    click_button(app.run(), "Apply 3 changes")
    add_edge(workspace, "16", "26")

    monkeypatch.chdir(tmp_path)
    (tmp_path / "replay.py").write_text(export_python_script(Workspace(workspace.store, workspace.token).project))
    network = runpy.run_path("replay.py")["network"]
    pd.testing.assert_frame_equal(network.edges, workspace.network.edges)
    pd.testing.assert_frame_equal(network.nodes, workspace.network.nodes)
    assert network.role_overrides == {"weight": "calls"}
    assert network.directed


def test_script_repeats_a_forecast_whose_evidence_is_shown(open_page_with_graph, new_app, run_exported_script):
    graph = nx.barabasi_albert_graph(80, 4, seed=0)
    days = pd.Series(pd.date_range("2020-01-01", periods=len(graph.edges))).sample(frac=1, random_state=0)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, days, strict=True)), "time")
    view = {"repair-task": "forecast_edges", "horizon": "30 days"}
    app, workspace = open_page_with_graph("repair", nx.DiGraph(list(graph.edges(data=True))), **view)
    click_button(app, "Search the whole network")
    suggestions = workspace.get_pending_changes("repair-forecast_edges")
    workspace.accept_only("repair-forecast_edges", suggestions["key"][:5])
    workspace.apply_review("repair-forecast_edges")

    namespace = run_exported_script(workspace)
    assert namespace["edit"].suggestions["probability"][:5].tolist() == suggestions["probability"][:5].tolist()
    pd.testing.assert_frame_equal(namespace["network"].edges, workspace.network.edges)
    evidence = format_evidence(namespace["edit"].evidence)
    assert f"Evidence: {evidence}." in get_text(open_session(new_app, workspace.token, "repair"))


def test_reversed_what_if_row_keeps_both_endpoints(open_page_with_graph):
    graph = nx.DiGraph(nx.karate_club_graph())
    graph.remove_edges_from(list(graph.in_edges(0)))  # otherwise both arcs of each addition are suggested
    app, workspace = open_page_with_graph("edit", graph, center=0, tab="Node")
    click_button(app, "Regenerate its links")
    addition = workspace.get_pending_changes("edit").query("action == 'add'").iloc[0]
    workspace.reverse_suggestion("edit", addition["key"])
    reversed_addition = workspace.project.reviews["edit"].suggestions.loc[addition.name]
    assert (reversed_addition["source"], reversed_addition["target"]) == (addition["target"], addition["source"])


@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph])
def test_restyle_sample_replaces_the_applied_outcome(open_page_with_graph, graph_class):
    app, workspace = open_page_with_graph("edit", graph_class(nx.karate_club_graph()), center=0, hops=1, samples=10)
    original = workspace.network
    app.session_state["restyle"] = True
    app.run()
    app.session_state["restyle"] = True
    click_button(app, "Restyle this egonet")
    review = workspace.project.reviews["edit"]
    outcomes = [get_pairs(original.apply(sample)) for sample in review.samples]
    workspace.apply_review("edit")
    sample_index = next(index for index, outcome in enumerate(outcomes) if outcome != get_pairs(workspace.network))
    workspace.apply_sample("edit", sample_index)
    assert get_pairs(workspace.network) == outcomes[sample_index]
    assert workspace.get_accepted_changes("edit").empty
    assert f"Triangles {region_style(original, review.region)['triangles']} " in get_text(app.run())


def test_search_of_another_column_keeps_the_open_ticks(open_page_with_graph):
    graph = nx.karate_club_graph()
    nx.set_node_attributes(graph, dict(graph.nodes(data="club")), "camp")
    del graph.nodes[1]["club"]
    del graph.nodes[32]["camp"]
    app, workspace = open_page_with_graph("values", graph)
    for column in ("club", "camp"):
        find_widget(app.selectbox, "Column").select(column).run()
        click_button(app, "Fill 1 missing value")
    find_widget(app.selectbox, "Open list").select("values").run()
    click_button(app, "Apply 1 change")
    assert workspace.network.nodes["club"][1] == "Mr. Hi"
    assert workspace.get_accepted_changes("values-2")["node"].tolist() == [32]


def test_search_explains_rejected_suggestions(open_page_with_graph):
    app, workspace = open_page_with_graph("edit", nx.karate_club_graph(), center=0, hops=1)
    click_button(app, "Find false edges")
    keys = workspace.get_pending_changes("edit")["key"]
    workspace.record_decisions("edit", dict.fromkeys(keys, "rejected"))
    click_button(app, "Find false edges")
    assert f"Left out: {len(keys)} suggestions that you rejected" in get_text(app)
    click_button(app, f"Forget {len(keys)} rejections")
    click_button(app, "Find false edges")
    assert len(workspace.get_pending_changes("edit")) == len(keys)


def test_synthetic_egonets_survive_a_reload_and_follow_the_conditions(open_page_with_graph, new_app):
    view = {"conditions": CONDITIONS, "synthesis-count": 3}
    app, workspace = open_page_with_graph("synthesize", nx.karate_club_graph(), **view)
    click_button(app, "Synthesize")
    expected = download_file(app, "Save all graphs")
    app = open_session(new_app, workspace.token, "synthesize")
    assert download_file(app, "Save all graphs") == expected

    app.session_state["workspace"].update_view_state(conditions=[CONDITIONS[0], ["degree", ">", "2"]])
    assert "Out of date: the conditions changed" in get_text(app.run())
    assert find_widget(app.button, "Save all graphs").disabled
    find_widget(app.checkbox, "Use it anyway").check().run()
    assert download_file(app, "Save all graphs") == expected


def test_twin_counts_arcs_and_is_current_again_after_undo(open_page_with_graph, new_app):
    graph = nx.DiGraph(nx.karate_club_graph())
    app, workspace = open_page_with_graph("synthesize", graph, **{"synthesis-mode": "twin"})
    click_button(app, "Make a twin")
    add_edge(workspace, 16, 26)
    app = open_session(new_app, workspace.token, "synthesize")
    assert "Out of date: the network changed" in get_text(app)
    assert "Directed edges 156 " in get_text(app)
    assert "Linked pairs 78 " in get_text(app)
    workspace.undo()
    assert "Out of date" not in get_text(app.run())


def test_trust_report_survives_a_reload(open_page_with_graph, new_app):
    app, workspace = open_page_with_graph("model", nx.karate_club_graph())
    click_button(app, "Test the shipped model")
    assert ge.evaluate(workspace.network).verdict in get_text(open_session(new_app, workspace.token, "model"))


def test_lost_job_is_offered_again(open_page_with_graph, new_app):
    app, workspace = open_page_with_graph("edit", nx.karate_club_graph(), center=0, tab="Node")
    find_widget(app.button, "Regenerate its links").click()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphedit_core.ui.jobs.collect", lambda *_: None)
        app.run()
    session.get_job_queue().cancel_jobs(workspace.token)  # a restarted server has no jobs

    app = open_session(new_app, workspace.token, "download")
    click_button(app, "Run it again")
    assert app.session_state["workspace"].project.reviews["edit"].provenance.task == "what_if"
    assert not workspace.results.load_job_requests()


def test_model_page_says_where_a_model_applies_and_restores_a_discarded_one(open_page_with_graph, monkeypatch):
    model = ge.Model.load_pretrained().with_metadata(task="expand")
    monkeypatch.setattr(ge, "fit", Mock(return_value=model))
    app, workspace = open_page_with_graph("model", nx.karate_club_graph(), conditions=CONDITIONS)
    click_button(app, "Fit to this network")
    assert "Test it to see" not in get_text(app)
    model_files = workspace.get_model_files()
    click_button(app, "Discard")
    assert not workspace.get_model_files()
    click_button(app, "Restore")
    assert workspace.get_model_files() == model_files

    other_app, other_workspace = open_page_with_graph("model", nx.path_graph(9))
    other_workspace.set_model(["expand"], model_files["expand"])
    assert "It was fitted to another network" in get_text(other_app.run())

    keys = [ge.Condition("club", "==", "Mr. Hi").key, ge.Condition("degree", ">", 1).key]
    workspace.set_model(["synthesize"], model.with_metadata(task="synthesize", conditions=keys).to_bytes())
    assert "Not in use" not in get_text(app.run())
    workspace.update_view_state(conditions=CONDITIONS[::-1])
    assert "Not in use" in get_text(app.run())
