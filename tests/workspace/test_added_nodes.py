from dataclasses import replace

import networkx as nx
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats import OUTPUT_FORMATS
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.project import dump_project, load_project
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.workspace import Workspace

MANUAL = Provenance(title="By hand")
NEW_NODE = pd.DataFrame(
    [
        {"action": "add_node", "node": "new"},
        {"action": "set", "node": "new", "column": "age", "value": 19},
        {"action": "add", "source": "new", "target": "c"},
    ]
)
NEW_EDGE = pd.DataFrame({"source": ["new"], "target": ["d"], "action": "add", "probability": 0.7})


def test_one_table_adds_a_node_with_its_values_and_edges(network):
    edited = network.apply(NEW_NODE)
    assert edited.nodes["age"].to_dict() == {**network.nodes["age"], "new": 19}
    assert edited.edges[["source", "target"]].iloc[-1].tolist() == ["new", "c"]
    assert len(network.ids) == 5


def test_more_nodes_start_a_lineage_that_later_edits_share(network):
    lineage_cache = network.apply(NEW_NODE).get_lineage().cache
    assert lineage_cache is not network.get_lineage().cache
    assert lineage_cache is network.apply(NEW_NODE).apply(NEW_EDGE).get_lineage().cache


def test_integer_ids_stay_integers():
    changes = pd.DataFrame([{"action": "add_node", "node": 3}, {"action": "add", "source": 3, "target": 0}])
    assert ge.Network.from_networkx(nx.path_graph(3)).apply(changes).ids.dtype == "int64"


@pytest.mark.parametrize("suffix", OUTPUT_FORMATS)
def test_a_text_id_among_integers_can_be_written(suffix, tmp_path):
    changes = pd.DataFrame([{"action": "add_node", "node": "new"}, {"action": "add", "source": "new", "target": 0}])
    ge.write(ge.Network.from_networkx(nx.karate_club_graph()).apply(changes), tmp_path / f"out.{suffix}")
    network = ge.read(tmp_path / f"out.{suffix}")
    assert set(map(str, network.ids)) == {"new", *map(str, range(34))}


@pytest.mark.parametrize(
    ("node_ids", "message"),
    [([1], "already has a node 1"), (["1"], "already"), (["a", "a"], "already"), ([None], "needs a node id")],
)
def test_an_id_must_be_new(node_ids, message):
    with pytest.raises(ge.InputError, match=message):
        ge.Network.from_networkx(nx.path_graph(3)).apply(pd.DataFrame({"node": node_ids, "action": "add_node"}))


def test_history_with_a_node_is_stored_and_replayed(workspace, run_exported_script):
    removal = pd.DataFrame({"source": ["new", "c"], "target": ["c", "NA"], "action": "remove"})
    for changes in (NEW_NODE, NEW_EDGE, removal, removal.tail(1).assign(action="add")):
        workspace.commit(MANUAL, changes)
    expected = workspace.network
    assert expected.edges["source"].tolist() == ["007", "NA", "c", "c", "new"]
    for actual in (
        Workspace(workspace.store, workspace.token).network,
        load_project(workspace.dump_project()).build_network(),
        run_exported_script(workspace)["network"],
    ):
        pd.testing.assert_frame_equal(actual.nodes, expected.nodes)
        pd.testing.assert_frame_equal(actual.edges, expected.edges)


def test_undo_removes_the_node_with_its_reviews_and_locks(workspace, network):
    workspace.commit(MANUAL, NEW_NODE)
    workspace.begin_review("new", Review(provenance=MANUAL, suggestions=NEW_EDGE))
    workspace.begin_review("old", Review(provenance=MANUAL, suggestions=NEW_EDGE.assign(source="alone")))
    workspace.set_locked([("new", "NA"), ("c", "d")])
    workspace.undo()
    project = load_project(workspace.dump_project())
    assert workspace.network is network
    assert list(project.reviews) == ["old"]
    assert project.locked == (("c", "d"),)
    with pytest.raises(ge.InputError, match="no node 'new'"):
        workspace.begin_review("late", Review(provenance=MANUAL, suggestions=NEW_EDGE))
    workspace.redo()
    assert workspace.network.nodes.at["new", "age"] == 19


def test_a_project_that_links_a_node_before_adding_it_is_refused(workspace):
    workspace.commit(MANUAL, NEW_NODE)
    workspace.commit(MANUAL, NEW_EDGE)
    with pytest.raises(ge.InputError, match="a later step adds"):
        load_project(dump_project(replace(workspace.project, steps=workspace.project.steps[::-1])))


def test_a_project_with_malformed_feedback_is_refused(workspace):
    workspace.commit(Provenance(title="", task="expand", options={"feedback": {"source": ["c"]}}), NEW_NODE)
    with pytest.raises(ge.InputError, match="feedback is invalid"):
        load_project(workspace.dump_project())
