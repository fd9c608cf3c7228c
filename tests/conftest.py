import os
from dataclasses import replace

import networkx as nx
import pytest

import graphedit_core as ge
from graphedit_core.formats import make_safe_filename
from graphedit_core.subgraphs import windows
from graphedit_core.workspace.code_export import export_python_script

# On any system, this keeps Ray on loopback. Ray reads it at its first import, which any test can cause.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

# Prefixes of pytest node ids. A test is marked `slow` if it matches SLOW_PREFIXES and not FAST_PREFIXES.
SLOW_PREFIXES = (
    "tests/browser/",
    "tests/cli/test_backbones.py",
    "tests/diffusion/backbones/",
    "tests/evidence/",
    "tests/formats/test_round_trips.py",
    "tests/inference/test_error_rates.py",
    "tests/privacy/test_private_twin.py",
    "tests/runtime/test_accelerators.py",
    "tests/runtime/test_parallel.py",
    "tests/runtime/test_ray_cluster.py",
    "tests/tasks/",
    "tests/test_docs.py::test_page_examples_run",
    "tests/training/",
    "tests/ui/",
    "tests/workspace/test_crash.py",
)
FAST_PREFIXES = (
    "tests/tasks/test_repair.py",
    "tests/ui/test_drawing.py",
)


@pytest.hookimpl(tryfirst=True)  # Runs before `-m` deselects tests.
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith(SLOW_PREFIXES) and not item.nodeid.startswith(FAST_PREFIXES):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def les_miserables_network():
    return ge.Network.from_networkx(nx.les_miserables_graph())


@pytest.fixture(scope="session")
def planted_partition_network():
    """Twelve dense communities of 20 nodes with few edges between them. The node column `block` is the community."""
    graph = nx.planted_partition_graph(12, 20, 0.55, 0.004, seed=0)
    return ge.Network.from_networkx(nx.relabel_nodes(graph, str))


@pytest.fixture
def set_window_sizes(monkeypatch):
    """Return a function that shrinks windows, so that a small network needs several."""

    def set_sizes(*, max_nodes, min_nodes, core_nodes):
        config = replace(
            windows.WINDOW_CONFIG,
            core_node_count=core_nodes,
            min_window_nodes=min_nodes,
            max_sparse_window_nodes=min_nodes,
        )
        monkeypatch.setattr(windows, "MAX_WINDOW_NODES", max_nodes)
        monkeypatch.setattr(windows, "WINDOW_CONFIG", config)

    return set_sizes


@pytest.fixture
def run_exported_script(tmp_path, monkeypatch):
    """Return a function that runs a workspace's exported script beside its project file, and returns its globals."""

    def run_script(workspace):
        monkeypatch.chdir(tmp_path)
        (tmp_path / make_safe_filename(workspace.project.name, ".graphedit")).write_bytes(workspace.dump_project())
        namespace = {}
        exec(export_python_script(workspace.project), namespace)
        return namespace

    return run_script
