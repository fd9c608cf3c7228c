import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.project import Project, load_project
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.schema import PROJECT_FORMAT_VERSION, STATE_PART
from graphedit_core.workspace.workspace import Workspace

MANUAL_PROVENANCE = Provenance(title="By hand")


def build_changes(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "action", "directed"])


def build_review(*rows):
    return Review(provenance=MANUAL_PROVENANCE, suggestions=build_changes(*rows).assign(probability=0.9))


def list_arcs(network):
    return (network.edges["source"] + network.edges["target"]).tolist()


@pytest.fixture
def workspace(store):
    edges = pd.DataFrame({"source": list("abc"), "target": list("bcb"), "weight": [1, 2, 3]})
    return Workspace.create(store, Project(name="arcs", original=Network(None, edges, directed=True)))


def test_arc_steps_survive_reload_export_and_undo(workspace, store, run_exported_script):
    original = workspace.network
    workspace.commit(
        MANUAL_PROVENANCE, build_changes(("b", "a", "add", True), ("b", "c", "remove", True), ("a", "c", "add", None))
    )
    namespace = run_exported_script(workspace)
    reloaded = Workspace(store, workspace.token).network
    for network in (
        workspace.network,
        reloaded,
        load_project(workspace.dump_project()).build_network(),
        namespace["network"],
    ):
        assert list_arcs(network) == ["ab", "cb", "ba", "ac"]
        assert network.edges["weight"].tolist() == [1, 3, 2, 2]
    workspace.undo()
    assert workspace.network.edges.equals(original.edges)


NODES = st.sampled_from("abc")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(NODES, NODES, st.sampled_from(["add", "remove"]), st.booleans()), min_size=3, max_size=10))
def test_net_changes_equal_the_steps_in_order(rows):
    edges = pd.DataFrame({"source": list("abcaa"), "target": list("bcbca"), "year": range(5), "directed": True})
    edges.loc[3, "directed"] = False
    original = Network(None, edges, directed=True)
    steps = tuple(HistoryStep(MANUAL_PROVENANCE, build_changes(row)) for row in rows)
    expected = original
    for step in steps:
        expected = expected.apply(step.changes)
    actual = Project(name="", original=original, steps=steps, history_index=len(steps)).build_network()
    assert actual.edges[edges.columns].fillna(-1).to_numpy().tolist() == (
        expected.edges[edges.columns].fillna(-1).to_numpy().tolist()
    )


def test_each_arc_has_its_own_decision(workspace):
    workspace.begin_review(
        "edit", build_review(("b", "c", "remove", True), ("c", "b", "remove", True)), accepted_count=2
    )
    workspace.record_decisions("edit", {workspace.get_pending_changes("edit")["key"][0]: "rejected"})
    workspace.apply_review("edit")
    assert list_arcs(workspace.network) == ["ab", "bc"]


def test_rejected_pair_covers_both_arcs_until_one_is_reopened(workspace):
    arcs = build_review(("b", "c", "remove", True), ("c", "b", "remove", True))
    workspace.begin_review("edit", arcs)
    workspace.begin_review("repair", build_review(("c", "b", "remove", False)))
    workspace.record_decisions("repair", {workspace.get_pending_changes("repair")["key"][0]: "rejected"})
    assert workspace.drop_rejected(arcs.suggestions).empty
    workspace.record_decisions("edit", {arcs.change_keys[0]: "accepted"})
    assert workspace.get_pending_changes("edit")["verdict"].tolist() == ["accepted", "rejected"]


def test_locked_pair_covers_both_arcs(workspace):
    workspace.begin_review("edit", build_review(("b", "a", "add", True), ("c", "b", "remove", True)))
    workspace.set_locked([("a", "b")])
    assert workspace.get_pending_changes("edit")["action"].tolist() == ["remove"]
    with pytest.raises(InputError, match="locked"):
        workspace.commit(MANUAL_PROVENANCE, build_changes(("b", "a", "add", True)))


def test_reversed_arc_stays_accepted(workspace):
    review = build_review(("a", "c", "add", True), ("b", "a", "add", True))
    workspace.begin_review("edit", review, accepted_count=1)
    workspace.reverse_suggestion("edit", review.change_keys[0])
    with pytest.raises(InputError, match="would not change"):
        workspace.reverse_suggestion("edit", review.change_keys[1])
    workspace.apply_review("edit")
    assert list_arcs(workspace.network) == ["ab", "bc", "cb", "ca"]


@pytest.mark.parametrize("version", [1, 2])
def test_migrated_workspace_reopens_after_a_save(store, version):
    with zipfile.ZipFile(Path(__file__).parent / "projects" / f"version{version}.graphedit") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    # Formats 1 and 2 ignored this column. Format 3 would refuse it, since the network is undirected.
    step = json.loads(parts["steps/0.json"])
    step["changes"]["directed"] = [True] * len(step["changes"]["action"])
    parts["steps/0.json"] = json.dumps(step).encode()
    token = store.create(parts)

    workspace = Workspace(store, token)
    assert store.load(token)[1] == parts
    workspace.redo()
    assert json.loads(store.read_part(token, STATE_PART))["version"] == PROJECT_FORMAT_VERSION
    reopened = Workspace(store, token)
    assert list_arcs(reopened.network) == list_arcs(workspace.network)
    assert len(reopened.network.edges) == 3
    assert reopened.get_pending_changes("edit")["verdict"].tolist() == ["rejected", "open"]


def test_pair_removal_is_listed_along_the_stored_arc(workspace):
    workspace.commit(MANUAL_PROVENANCE, build_changes(("b", "a", "remove", None)))
    (removals,) = workspace.project.get_net_changes()
    assert removals[["source", "target"]].to_numpy().tolist() == [["a", "b"]]


@pytest.mark.parametrize(("source", "target", "weights"), [("b", "c", [1, 2]), ("c", "b", [1, 3])])
def test_one_arc_of_a_removed_pair_is_restored(workspace, source, target, weights):
    workspace.commit(MANUAL_PROVENANCE, build_changes(("b", "c", "remove", None)))
    workspace.commit(MANUAL_PROVENANCE, build_changes((source, target, "add", True)))
    assert list_arcs(workspace.network) == ["ab", source + target]
    assert workspace.network.edges["weight"].tolist() == weights


def test_predicted_weight_survives_the_review_and_a_project_file(workspace, store):
    suggestions = build_review(("a", "c", "add", True), ("c", "a", "add", True)).suggestions
    suggestions = suggestions.assign(weight=[7.0, 9.0], graphedit_imputed_weight=True)
    workspace.begin_review("edit", Review(provenance=MANUAL_PROVENANCE, suggestions=suggestions), accepted_count=2)
    reopened = Workspace.create(store, load_project(workspace.dump_project()))
    reopened.apply_review("edit")
    added_edges = load_project(reopened.dump_project()).build_network().edges.tail(2)
    assert added_edges["weight"].tolist() == [7, 9]
    assert added_edges["graphedit_imputed_weight"].tolist() == [True, True]
