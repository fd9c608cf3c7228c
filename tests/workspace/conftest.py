import pandas as pd
import pytest

from graphedit_core.network.network import Network
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.workspace import Workspace


@pytest.fixture
def network():
    """A path with a parallel edge, an isolated node and ids that look like numbers."""
    nodes = pd.DataFrame({"age": [31, 45, 27, 52, 60]}, index=["007", "NA", "c", "d", "alone"])
    edges = pd.DataFrame({"source": ["007", "NA", "c", "c"], "target": ["NA", "c", "NA", "d"], "weight": [1, 2, 3, 4]})
    return Network(nodes, edges)


@pytest.fixture
def store(tmp_path):
    return WorkspaceStore(tmp_path / "workspaces")


@pytest.fixture
def workspace(store, network):
    return Workspace.create(store, Project(name="path", original=network))
