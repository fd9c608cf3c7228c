import os
import sqlite3
import time
import zipfile
from dataclasses import replace
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.limits import PUBLIC_LIMITS, Limits
from graphedit_core.workspace.project import Project, dump_project, load_project
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.schema import PROJECT_FORMAT_VERSION
from graphedit_core.workspace.store import RevisionConflictError, StorageError, WorkspaceNotFoundError, WorkspaceStore
from graphedit_core.workspace.workspace import Workspace

MANUAL_PROVENANCE = Provenance(title="By hand")


def build_changes(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "action"])


def list_edges(network):
    return list(network.edges[["source", "target"]].itertuples(index=False, name=None))


def build_review(*pairs):
    table = build_changes(*((*pair, "add") for pair in pairs)).assign(probability=0.5)
    return Review(
        provenance=Provenance(title="Missing edges", task="expand", seed=3, model="shipped"), suggestions=table
    )


def test_undo_restores_parallel_edges_and_their_weights(workspace, network):
    workspace.commit(MANUAL_PROVENANCE, build_changes(("c", "NA", "remove"), ("007", "d", "add")))
    assert list_edges(workspace.network) == [("007", "NA"), ("c", "d"), ("007", "d")]
    workspace.undo()
    pd.testing.assert_frame_equal(workspace.network.edges, network.edges)
    workspace.undo()
    workspace.redo()
    assert list_edges(workspace.network) == [("007", "NA"), ("c", "d"), ("007", "d")]


def test_new_step_replaces_undone_steps_in_the_store(workspace, store):
    for target in ("c", "d"):
        workspace.commit(MANUAL_PROVENANCE, build_changes(("007", target, "add")))
    workspace.set_history_index(0)
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "alone", "add")))
    reopened = Workspace(store, workspace.token)
    reopened.redo()
    assert list_edges(reopened.network)[4:] == [("007", "alone")]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from(["add", "remove"])), max_size=8))
def test_net_changes_equal_sequential_steps(rows):
    original = Network(None, pd.DataFrame({"source": [0, 1, 2, 2], "target": [1, 2, 1, 3]}), directed=True)
    expected = original
    for row in rows:
        expected = expected.apply(build_changes(row))
    steps = tuple(HistoryStep(MANUAL_PROVENANCE, build_changes(row)) for row in rows)
    assert list_edges(
        Project(name="", original=original, steps=steps, history_index=len(steps)).build_network()
    ) == list_edges(expected)


@pytest.mark.parametrize("row", [("007", "nobody", "add"), ("007", "NA", "add")])
def test_invalid_or_no_op_change_adds_no_step(workspace, store, row):
    with pytest.raises(InputError):
        workspace.commit(MANUAL_PROVENANCE, build_changes(row))
    assert Workspace(store, workspace.token).project.steps == ()


def test_accepted_keys_survive_reload_and_undo(workspace, store):
    workspace.begin_review("edit", build_review(("007", "c"), ("007", "d"), ("NA", "d")), accepted_count=2)
    workspace = Workspace(store, workspace.token)
    assert workspace.apply_review("edit") == 2
    assert workspace.get_pending_changes("edit")["verdict"].tolist() == ["open"]
    assert workspace.project.steps[0].provenance.seed == 3
    workspace.undo()
    assert workspace.get_pending_changes("edit")["verdict"].tolist() == ["accepted", "accepted", "open"]


def test_rejected_pair_is_excluded_from_later_reviews_in_both_directions(workspace, store):
    review = build_review(("007", "c"), ("007", "d"))
    workspace.begin_review("edit", review, accepted_count=2)
    workspace.record_decisions("edit", {review.change_keys[0]: "rejected"})
    workspace.accept_only("edit", review.change_keys)
    assert workspace.get_pending_changes("edit")["verdict"].tolist() == ["rejected", "accepted"]
    reopened = Workspace(store, workspace.token)
    reopened.begin_review("repair", build_review(("c", "007"), ("NA", "d")), accepted_count=1)
    assert reopened.get_pending_changes("repair")[["source", "verdict"]].to_numpy().tolist() == [["NA", "accepted"]]


def test_reversed_suggestion_adds_the_reversed_edge(workspace):
    review = build_review(("007", "c"))
    workspace.begin_review("edit", review, accepted_count=1)
    workspace.reverse_suggestion("edit", review.change_keys[0])
    workspace.apply_review("edit")
    assert list_edges(workspace.network)[-1] == ("c", "007")


def test_stale_revision_conflicts_until_refreshed(workspace, store):
    other = Workspace(store, workspace.token)
    other.update_view_state(center="d")
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "c", "add")))
    with pytest.raises(RevisionConflictError, match="another tab"):
        other.commit(MANUAL_PROVENANCE, build_changes(("007", "d", "add")))
    assert other.refresh()
    assert not other.refresh()
    other.commit(MANUAL_PROVENANCE, build_changes(("007", "d", "add")))
    assert list_edges(Workspace(store, workspace.token).network)[4:] == [("007", "c"), ("007", "d")]


@pytest.mark.parametrize("limits", [Limits(workspace_megabytes=1), Limits(disk_megabytes=1)])
def test_exceeded_quota_keeps_the_last_saved_state(tmp_path, network, limits):
    store = WorkspaceStore(tmp_path, limits)
    workspace = Workspace.create(store, Project(name="path", original=network))
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "c", "add")))
    with pytest.raises(StorageError, match="is full"):
        workspace.set_model(["expand"], bytes(2**21))
    with pytest.raises(StorageError, match="is full"):
        Workspace.create(store, Project(name="big", original=network, models={"expand": bytes(2**21)}))
    assert store.list_tokens() == [workspace.token]
    for instance in (workspace, Workspace(store, workspace.token)):
        assert instance.get_model("expand") is None
        assert len(instance.network.edges) == 5
    workspace.undo()


def test_error_reports_a_full_disk(workspace, monkeypatch):
    def connect_with_one_page(*args, connect=sqlite3.connect, **kwargs):
        connection = connect(*args, **kwargs)
        connection.execute("PRAGMA max_page_count = 1")  # SQLite then fails just as it does on a full disk
        return connection

    monkeypatch.setattr(sqlite3, "connect", connect_with_one_page)
    with pytest.raises(StorageError, match="the disk is full"):
        workspace.set_model(["expand"], bytes(100_000))


def test_only_idle_public_workspaces_expire(tmp_path, network, monkeypatch):
    monkeypatch.setenv("GRAPHEDIT_HOME", str(tmp_path))
    public_store = WorkspaceStore.open_default(public=True)
    private_store = WorkspaceStore.open_default(public=False)
    project = Project(name="", original=network)
    idle_workspace = Workspace.create(public_store, project)
    active_workspace = Workspace.create(public_store, project)
    private_workspace = Workspace.create(private_store, project)
    for expired in (idle_workspace, private_workspace):
        os.utime(
            expired.store.directory / f"{expired.token}.sqlite", (0, time.time() - 3600 * PUBLIC_LIMITS.idle_hours - 60)
        )
    with pytest.raises(WorkspaceNotFoundError):
        idle_workspace.refresh()
    public_store.delete_expired()
    private_store.delete_expired()
    assert public_store.list_tokens() == [active_workspace.token]
    assert private_store.list_tokens() == [private_workspace.token]
    with pytest.raises(WorkspaceNotFoundError):
        Workspace(public_store, private_workspace.token)


def test_commit_does_not_recreate_a_deleted_workspace(workspace, store):
    store.delete(workspace.token)
    with pytest.raises(WorkspaceNotFoundError):
        workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "c", "add")))
    assert list(store.directory.iterdir()) == []


def test_token_with_path_separators_is_rejected(workspace, store):
    with pytest.raises(WorkspaceNotFoundError):
        Workspace(store, f"../workspaces/{workspace.token}")


def test_network_over_the_size_limit_is_rejected(tmp_path, network):
    with pytest.raises(InputError, match="up to 3 nodes"):
        Workspace.create(WorkspaceStore(tmp_path, Limits(edges=3)), Project(name="", original=network))


def test_exported_code_reproduces_the_step(workspace, run_exported_script):
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "d", "add"), ("c", "NA", "remove")))
    namespace = run_exported_script(workspace)
    assert list_edges(namespace["network"]) == list_edges(workspace.network)


def test_provenance_rejects_non_identifier_option_names():
    with pytest.raises(InputError):
        Provenance(title="", task="expand", options={"x=print(1), rate": 0.1})


@pytest.mark.parametrize("version", range(1, PROJECT_FORMAT_VERSION + 1))
def test_every_project_format_version_loads(version, store):
    project = load_project((Path(__file__).parent / "projects" / f"version{version}.graphedit").read_bytes())
    workspace = Workspace.create(store, load_project(dump_project(project)))
    assert list_edges(workspace.network) == [("007", "NA"), ("NA", "c"), ("c", "NA"), ("c", "d"), ("007", "c")]
    assert workspace.get_pending_changes("edit")["verdict"].tolist() == ["rejected", "open"]
    assert workspace.project.steps[0].provenance.options == {"rate": 0.1}
    assert workspace.network.attributes == ({"name": "path"} if version > 1 else {})
    workspace.redo()
    assert len(workspace.network.edges) == 3


def test_graph_attributes_survive_edits_reload_and_project_file(network, store):
    named = Network(network.nodes, network.edges, True, attributes={"name": "path", "years": (1, 2)})
    workspace = Workspace.create(store, Project(name="path", original=named))
    workspace.commit(Provenance(title="cut"), network.edges.head(1).assign(action="remove"))
    for actual in (Workspace(store, workspace.token).network, load_project(workspace.dump_project()).build_network()):
        assert actual.attributes == named.attributes
        assert actual.directed
        assert len(actual.edge_index) == 3


def test_saved_model_causes_no_conflict_and_is_in_the_project_file(workspace, store):
    Workspace(store, workspace.token).set_model(["generate"], b"weights")
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "c", "add")))
    imported = Workspace.create(store, load_project(workspace.dump_project()))
    imported.undo()
    assert load_project(imported.dump_project()).models == {"generate": b"weights"}


def test_corrupt_newer_and_oversized_project_files_are_rejected(workspace):
    data = dump_project(workspace.project)
    newer = BytesIO()
    with zipfile.ZipFile(newer, "w") as archive:
        archive.writestr("project.json", f'{{"version": {PROJECT_FORMAT_VERSION + 1}}}')
    oversized = dump_project(replace(workspace.project, models={"expand": bytes(2**21)}))
    for invalid_data, cause in (
        (b"", "damaged"),
        (data[:-40], "damaged"),
        (newer.getvalue(), "newer"),
        (oversized, "limit of 1 MB"),
    ):
        with pytest.raises(InputError, match=cause):
            load_project(invalid_data, unpacked_megabytes=1)


def test_locked_pair_is_enforced_after_a_project_file_round_trip(workspace, store):
    suggestions = build_changes(("c", "d", "remove"), ("007", "d", "add")).assign(probability=0.9)
    workspace.begin_review("edit", Review(provenance=MANUAL_PROVENANCE, suggestions=suggestions), accepted_count=2)
    workspace.set_locked([("d", "c")])
    imported = Workspace.create(store, load_project(workspace.dump_project()))
    assert imported.apply_review("edit") == 1
    with pytest.raises(InputError, match="locked"):
        imported.commit(MANUAL_PROVENANCE, suggestions.head(1))
    imported.set_locked([])
    assert imported.apply_review("edit") == 1


def test_keep_connected_uses_the_current_network(workspace, store):
    workspace.commit(MANUAL_PROVENANCE, build_changes(("007", "d", "add")))
    suggestions = build_changes(("c", "d", "remove"), ("NA", "c", "remove")).assign(probability=0.9)
    workspace.begin_review(
        "repair", Review(provenance=MANUAL_PROVENANCE, suggestions=suggestions, keep_connected=True), accepted_count=2
    )
    assert Workspace(store, workspace.token).get_accepted_changes("repair")["source"].tolist() == ["c"]
    workspace.undo()
    assert workspace.get_accepted_changes("repair").empty
    workspace.set_keep_connected("repair", False)
    assert workspace.apply_review("repair") == 2


def test_exported_code_keeps_large_ids_exact_in_a_mixed_change_table(store, run_exported_script):
    ids = [2**60 + number for number in range(3)]
    network = Network(pd.DataFrame({"group": [1, 1, 2]}, ids), pd.DataFrame({"source": ids[:1], "target": ids[1:2]}))
    workspace = Workspace.create(store, Project(name="", original=network))
    table = {"source": [None, ids[1]], "target": [None, ids[2]], "action": ["set", "add"], "node": [ids[1], None]}
    workspace.commit(
        MANUAL_PROVENANCE, pd.DataFrame(table | {"column": ["group", None], "value": [2, None]}, dtype=object)
    )
    namespace = run_exported_script(workspace)
    assert namespace["network"].nodes["group"].tolist() == [1, 2, 2]
    assert namespace["network"].edges["target"].tolist() == ids[1:]


@pytest.mark.parametrize("egonet", [{"center": "c", "max_nodes": 10**6}, {"center": "c", "samples": 1000}])
def test_project_file_with_unsupported_egonet_arguments_is_rejected(workspace, egonet):
    suggestions = build_changes(("007", "d", "add")).assign(probability=0.5)
    workspace.begin_review("edit", Review(provenance=Provenance(title="", egonet=egonet), suggestions=suggestions))
    with pytest.raises(InputError, match="damaged"):
        load_project(workspace.dump_project())
