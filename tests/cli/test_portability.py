"""Output and hints under the encodings and shells of other systems."""

import io
import os
import shlex
import sys
from pathlib import Path

import pytest

from graphedit_core.cli import main
from graphedit_core.cli.quoting import quote_argument


def test_redirected_output_escapes_characters_outside_its_encoding(tmp_path, monkeypatch):
    path = tmp_path / "edges.csv"
    path.write_text("source,target\nŁukasz José,b\nb,c\n", encoding="utf-8")
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr(sys, "stdout", stream)
    assert main(["expand", str(path), "--top", "1"]) == 0
    assert r"\u0141ukasz José" in stream.buffer.getvalue().decode("cp1252")


def test_read_hint_uses_only_double_quotes_and_can_be_followed(run_command):
    Path("edges.csv").write_text("source;target;weight\na;b;1.200\nb;c;950\n")
    hint = run_command("info edges.csv").stderr.partition(" Add ")[2].removesuffix(".\n")
    assert sorted(hint.split(" or ")) == ['--read "decimal=,"', "--read decimal=."]
    for flags in hint.split(" or "):
        assert main(["info", "edges.csv", *shlex.split(flags)]) == 0


@pytest.mark.parametrize(
    ("argument", "expected_windows", "expected_posix"),
    [
        ("header=3", "header=3", "header=3"),
        ("source=R&D's id", '"source=R&D\'s id"', '"source=R&D\'s id"'),
        ("source=$(id)", '"source=$(id)"', "'source=$(id)'"),
        ('source=a"&b', '"source=a""&b"', "'source=a\"&b'"),
        ("source=%PATH%", '"source="^%"PATH"^%', "source=%PATH%"),
        ("source=a\\", '"source=a\\\\"', "'source=a\\'"),
    ],
)
def test_argument_is_quoted_for_the_shell(monkeypatch, argument, expected_windows, expected_posix):
    monkeypatch.setattr(sys, "platform", "win32")
    assert quote_argument(argument) == expected_windows
    monkeypatch.setattr(sys, "platform", "linux")
    assert quote_argument(argument) == expected_posix


def test_serve_validates_the_device_and_makes_it_the_default(run_command, monkeypatch):
    monkeypatch.setenv("GRAPHEDIT_DEVICE", "")
    launch_devices = []
    monkeypatch.setattr(
        "graphedit_core.ui.launch.launch", lambda **_: launch_devices.append(os.environ["GRAPHEDIT_DEVICE"])
    )
    assert "'tpu' is not available" in run_command("serve --device tpu").stderr
    assert run_command("serve --device cpu").exit_code == 0
    assert launch_devices == ["cpu"]


def test_only_a_command_from_the_process_arguments_changes_garbage_collection(monkeypatch):
    thresholds = []
    exit_functions = []
    monkeypatch.setattr("gc.set_threshold", thresholds.append)
    monkeypatch.setattr("atexit.register", exit_functions.append)
    monkeypatch.setattr("sys.argv", ["graphedit", "--help"])
    with pytest.raises(SystemExit):
        main(["--help"])
    assert not thresholds
    with pytest.raises(SystemExit):
        main()
    assert len(thresholds) == len(exit_functions) == 1
