"""The Repair and Model pages without a browser."""

import networkx as nx
import pandas as pd
from page_driver import click_button, get_text

import graphedit_core as ge
from graphedit_core.ui.download_page.steps import get_net_changes
from graphedit_core.ui.repair_page.neighborhood import build_pair_pane
from graphedit_core.ui.widgets.changes import describe_edge_changes
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.tables import get_change_keys
from graphedit_core.workspace.workspace import Workspace


def create_model_file(**record):
    return ge.Model.load_pretrained().with_metadata(name=f"for {record['task']}", **record).to_bytes()


def test_copy_as_python_repeats_a_constrained_search_and_its_changes(open_page_with_graph, run_exported_script):
    app, workspace = open_page_with_graph(
        "repair", nx.karate_club_graph(), between=["club", "Mr. Hi", "Officer"], **{"missing-percent": 20}
    )
    workspace.set_locked([(0, 33)])
    click_button(app, "Search the whole network")
    suggestions = workspace.get_pending_changes("repair-repair_network")
    workspace.accept_only("repair-repair_network", suggestions["key"][:150])
    app.run()
    click_button(app, "Apply 150 changes")

    scope = run_exported_script(Workspace(workspace.store, workspace.token))
    pd.testing.assert_frame_equal(scope["edit"].suggestions, suggestions.drop(columns=["key", "verdict"]))
    pd.testing.assert_frame_equal(scope["network"].edges, workspace.network.edges)


def test_a_pair_is_drawn_even_when_its_ends_are_far_apart_hubs():
    network = ge.Network.from_networkx(nx.disjoint_union(nx.star_graph(300), nx.star_graph(300)))
    pane = build_pair_pane(network, pd.DataFrame({"source": [0], "target": [301], "action": ["add"]}))
    assert pane.region[:2] == [0, 301]
    assert len(set(pane.region)) == len(pane.positions) == 20


def test_without_shared_neighbours_the_evidence_counts_longer_paths():
    graph = nx.complete_bipartite_graph(3, 4)
    graph.remove_edge(0, 3)
    changes = pd.DataFrame({"source": [0, 1], "target": [3, 4], "action": ["add", "remove"]})
    paths = [sum(len(path) == 4 for path in nx.all_simple_paths(graph, *pair, 3)) for pair in ((0, 3), (1, 4))]
    assert [evidence for _, evidence in describe_edge_changes(ge.Network.from_networkx(graph), changes)] == [
        f"No shared neighbours, {count} paths of three steps" for count in paths
    ]


def test_a_model_serves_and_replaces_only_what_it_was_fitted_for(open_page_with_graph):
    app, workspace = open_page_with_graph("model", nx.karate_club_graph())
    for record in ({"task": "expand"}, {"task": "generate"}, {"task": "denoise", "noise": "nearby"}):
        app.file_uploader[0].upload("model.safetensors", create_model_file(**record)).run()
        assert "replaces" not in get_text(app).split("model.safetensors")[1]
        click_button(app, "Use this model")
    app.file_uploader[0].upload("both.safetensors", create_model_file(task=None)).run()
    assert "This replaces the model now used for missing edges." in get_text(app).split("both.safetensors")[1]

    app.switch_page("pages/repair.py").run()
    for task, noise, name in (
        ("expand", "random", "for expand"),
        ("denoise", "random", "shipped"),
        ("denoise", "nearby", "for denoise"),
    ):
        workspace.update_view_state(**{"repair-task": task, "noise": noise})
        click_button(app.run(), "Search the whole network")
        assert workspace.project.reviews[f"repair-{task}"].provenance.model == name


def test_a_model_file_that_cannot_serve_is_refused_with_the_cause(open_page_with_graph):
    app, workspace = open_page_with_graph("model", nx.karate_club_graph())
    for data, cause in (
        (b"junk", "not a GraphEdit model"),
        (create_model_file(task=None, columns=["age"]), "column 'age'"),
    ):
        app.file_uploader[0].upload("model.safetensors", data).run()
        assert cause in get_text(app)
        assert "Use this model" not in [button.label for button in app.button]
    workspace.set_model(["expand"], b"junk")  # as a damaged project file would
    assert "not a GraphEdit model" in get_text(app.run())
    click_button(app, "Discard")
    assert not workspace.get_model_files()


def test_a_report_is_shown_only_for_the_model_and_rate_that_made_it(open_page_with_graph):
    app, workspace = open_page_with_graph("model", nx.karate_club_graph())
    click_button(app, "Test the shipped model")
    assert ge.evaluate(workspace.network).verdict in get_text(app)
    record = {"improved": True, "held_out_loss": {"before": 0.4, "after": 0.3}, "columns": ["club"]}
    workspace.set_model(["expand"], create_model_file(task="expand", **record))
    page_text = get_text(app.run())
    assert "hidden edges" not in page_text
    assert "25.0% below" in page_text
    assert "Evidence: club" in page_text
    workspace.update_view_state(tested="shipped")
    assert "hidden edges" in get_text(app.run())
    assert "hidden edges" not in get_text(app.slider[0].set_value(20).run())


def test_applied_suggestions_do_not_inflate_the_evaluation(open_page_with_graph):
    app, workspace = open_page_with_graph("model", nx.karate_club_graph())
    original = workspace.network
    workspace.commit(Provenance(title=""), ge.expand(original, samples=0).suggestions.head(30))
    click_button(app.run(), "Test the shipped model")
    assert ge.evaluate(original).verdict in get_text(app)
    assert ge.evaluate(workspace.network).verdict not in get_text(app)


def test_a_what_if_sets_a_value_that_was_once_rejected_and_setting_it_back_is_no_difference(open_page_with_graph):
    app, workspace = open_page_with_graph("edit", nx.karate_club_graph(), center=0, tab="Node")
    setting = pd.DataFrame({"action": ["set"], "node": [0], "column": ["club"], "value": ["Officer"]})
    workspace.record_decisions("values", dict.fromkeys(get_change_keys(setting), "rejected"))
    click_button(app, "Regenerate its links")
    click_button(app, "Apply")
    assert workspace.network.nodes["club"][0] == "Officer"
    assert "set" in set(get_net_changes(workspace)["action"])
    workspace.commit(Provenance(title=""), setting.assign(value="Mr. Hi"))
    assert "set" not in set(get_net_changes(workspace)["action"])
