"""A corrupt project file raises `InputError`, whichever stored value is invalid."""

import copy
import json
import zipfile
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest

from graphedit_core.errors import InputError
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.project import load_project
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.workspace import Workspace

DELETED = object()


def read_parts(version):
    with zipfile.ZipFile(Path(__file__).parent / "projects" / f"version{version}.graphedit") as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def build_archive(parts):
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def list_paths(value, prefix=()):
    """Return the path of every object member, and of the first item of every array."""
    keys = []
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list) and value:
        keys = [0]
    paths = []
    for key in keys:
        paths += [(*prefix, key), *list_paths(value[key], (*prefix, key))]
    return paths


def replace_value(document, path, replacement):
    document = copy.deepcopy(document)
    parent = document
    for key in path[:-1]:
        parent = parent[key]
    if replacement is DELETED:
        del parent[path[-1]]
    else:
        parent[path[-1]] = replacement
    return document


@pytest.mark.parametrize("version", [1, 3])
@pytest.mark.parametrize("replacement", [DELETED, None, -1, "text", [[1]]])
def test_invalid_value_raises_only_input_error(version, replacement):
    parts = read_parts(version)
    rejected_count = 0
    for name in ("project.json", "steps/1.json", "reviews/edit.json"):
        document = json.loads(parts[name])
        for path in list_paths(document):
            corrupt_part = json.dumps(replace_value(document, path, replacement))
            try:
                load_project(build_archive({**parts, name: corrupt_part}))
            except InputError:
                rejected_count += 1
    assert rejected_count > 10


def test_error_names_the_invalid_part_and_key():
    parts = read_parts(3)
    parts["project.json"] = json.dumps({**json.loads(parts["project.json"]), "cursor": "1"})
    with pytest.raises(InputError, match=r"project\.json.*cursor"):
        load_project(build_archive(parts))


@pytest.mark.parametrize("name", ["project.json", "network", "steps/0.json", "reviews/edit.json"])
def test_missing_part_is_named(name):
    parts = read_parts(3)
    del parts[name]
    with pytest.raises(InputError, match=name):
        load_project(build_archive(parts))


def test_non_finite_values_survive_a_reload(workspace, store):
    suggestions = pd.DataFrame({"source": ["007"], "target": ["d"], "action": "add", "probability": 0.5})
    provenance = Provenance(title="", options={"limit": float("inf")})
    workspace.begin_review("edit", Review(provenance=provenance, suggestions=suggestions))
    assert Workspace(store, workspace.token).project.reviews["edit"].provenance == provenance
