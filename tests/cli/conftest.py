from typing import NamedTuple

import networkx as nx
import pytest

import graphedit_core as ge
from graphedit_core.cli import main


class CommandResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command line in a temporary directory that holds club.graphml."""
    monkeypatch.chdir(tmp_path)
    ge.write(ge.Network.from_networkx(nx.karate_club_graph()), "club.graphml")

    def run_command(command_line):
        exit_code = main(command_line.split())
        return CommandResult(exit_code, *capsys.readouterr())

    return run_command
