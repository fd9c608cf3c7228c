import sqlite3
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from graphedit_core.workspace.store import WorkspaceStore, build_sqlite_uri


@pytest.mark.parametrize("name", ["a#b", "100%41", "Łukasz's data", "a?mode=ro"])
def test_directory_name_may_contain_uri_syntax(tmp_path, name):
    if sys.platform == "win32" and "?" in name:
        pytest.skip("Windows allows no question mark in a name")
    store = WorkspaceStore(tmp_path / name)
    token = store.create({"part": b"data"})
    assert store.read_part(token, "part") == b"data"
    assert list(tmp_path.rglob("*.sqlite")) == [tmp_path / name / f"{token}.sqlite"]


@pytest.mark.skipif(sys.platform == "win32", reason="elsewhere, a Windows path is the name of a local file")
@pytest.mark.parametrize("path", [r"\\server\share\a.sqlite", r"C:\Users\a b\a.sqlite"])
def test_sqlite_receives_a_windows_path_unchanged(tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    with closing(sqlite3.connect(build_sqlite_uri(PureWindowsPath(path), "rwc"), uri=True)) as connection:
        connection.execute("CREATE TABLE parts (name)")
    assert [file.name for file in tmp_path.iterdir()] == [path]
