"""A project file and a workspace that release aeca2b0 saved load without loss. See create_fixtures.py."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.workspace.project import load_project
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.workspace import Workspace

FILE_DIRECTORY = Path(__file__).parent / "files"
TOKEN = "0123456789abcdef0123456789abcdef"


def load_expected():
    return json.loads((FILE_DIRECTORY / "project.json").read_text())


def list_rows(table, columns=("action", "source", "target")):
    return table[list(columns)].to_numpy().tolist()


def list_pairs(network):
    return sorted(list_rows(network.edges, ["source", "target"]))


def open_saved_workspace(home_directory):
    shutil.copytree(FILE_DIRECTORY / "workspaces", home_directory / "workspaces")
    return Workspace(WorkspaceStore(home_directory / "workspaces"), TOKEN)


@pytest.fixture(params=["project file", "workspace directory"])
def workspace(request, tmp_path):
    if request.param == "workspace directory":
        return open_saved_workspace(tmp_path)
    return Workspace.create(WorkspaceStore(tmp_path), load_project((FILE_DIRECTORY / "teams.graphedit").read_bytes()))


def test_original_network_is_unchanged(workspace):
    expected = ge.read(FILE_DIRECTORY / "teams.zip")
    original = workspace.project.original
    assert workspace.project.name == "Teams"
    pd.testing.assert_frame_equal(original.nodes, expected.nodes)
    pd.testing.assert_frame_equal(original.edges, expected.edges)
    assert original.attributes == {"season": 2024}


def test_steps_keep_their_provenance_and_time(workspace):
    steps = workspace.project.steps
    assert [step.provenance.task for step in steps] == ["expand", "fill", "hand", "hand"]
    assert [step.time for step in steps] == load_expected()["step_times"]
    provenance = steps[0].provenance
    assert provenance.title == "Missing edges around 3"
    assert provenance.egonet == {"center": "3", "hops": 2, "max_nodes": 20}
    assert provenance.options == {"rate": 0.1, "samples": 2}
    assert provenance.constraints == {"keep_connected": True}
    assert provenance.seed == 7
    assert provenance.model == "fitted to expand and denoise"


def test_undo_and_redo_reach_every_saved_network(workspace):
    assert workspace.project.history_index == 3
    assert workspace.network.nodes.loc["5", "team"] == "blue"
    for history_index, expected_pairs in enumerate(load_expected()["pairs_by_cursor"]):
        workspace.set_history_index(history_index)
        assert list_pairs(workspace.network) == expected_pairs


def test_open_review_keeps_suggestions_samples_and_settings(workspace):
    expected = load_expected()["review"]
    review = workspace.project.reviews["edit"]
    assert list_rows(review.suggestions, ["action", "source", "target", "probability"]) == expected["suggestions"]
    assert [list_rows(sample) for sample in review.samples] == expected["samples"]
    assert [[list_rows(frame) for frame in frames] for frames in review.frames] == expected["frames"]
    assert review.region == expected["region"]
    assert review.provenance.task == "denoise"
    assert review.notes == ["A note."]
    assert review.device == "CPU"
    assert review.keep_connected


def test_open_review_keeps_decisions_and_locks(workspace):
    suggestions = [row[:3] for row in load_expected()["review"]["suggestions"]]
    pending = workspace.get_pending_changes("edit")
    assert list_rows(pending[pending["verdict"] == "accepted"]) == suggestions[:2]
    assert list_rows(pending[pending["verdict"] == "rejected"]) == suggestions[2:4]
    assert workspace.project.locked == (tuple(suggestions[4][1:]),)
    assert list_rows(pending[pending["verdict"] == "open"]) == suggestions[5:]
    assert workspace.apply_review("edit") == 2


def test_fitted_model_is_stored_under_its_keys(workspace):
    expected = ge.Model.load(FILE_DIRECTORY / "models" / "repair.safetensors")
    for model_key in ("expand", "denoise-random"):
        actual = workspace.get_model(model_key)
        assert actual.record == expected.record
        assert actual.to_bytes() == expected.to_bytes()
    assert workspace.get_model("generate") is None


def test_workspace_listing_and_view_state_load(tmp_path):
    workspace = open_saved_workspace(tmp_path)
    (listing,) = workspace.store.describe_workspaces(workspace.store.list_tokens())
    assert listing.name == "Teams"
    assert listing.step_count == 3
    assert workspace.view_state == {"center": "3"}
