import pandas as pd
import pytest

from graphedit_core.errors import InputError
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.project import Project, load_project
from graphedit_core.workspace.workspace import Workspace

OVERRIDES = {"weight": None, "nodes": {"age": "ignore"}}
PROVENANCE = Provenance(title="By hand")
ADDITION = pd.DataFrame({"source": ["007"], "target": ["d"], "action": ["add"]})


def test_overrides_survive_reload_undo_and_project_file(workspace, store):
    workspace.commit(PROVENANCE, ADDITION)
    workspace.set_roles(OVERRIDES)
    assert workspace.network.roles.weight is None
    reloaded = Workspace(store, workspace.token).network
    imported = load_project(workspace.dump_project()).build_network()
    for network in (reloaded, imported):
        assert network.role_overrides == OVERRIDES
        pd.testing.assert_frame_equal(network.edges, workspace.network.edges)
    workspace.undo()
    assert workspace.network.role_overrides == OVERRIDES
    assert len(workspace.network.edges) == 4


def test_empty_overrides_restore_inference_in_every_tab(workspace, store):
    workspace.set_roles(OVERRIDES)
    other_tab = Workspace(store, workspace.token)
    workspace.set_roles({})
    other_tab.refresh()
    assert workspace.network.roles.weight == "weight"
    assert other_tab.network.role_overrides == {}


def test_overrides_of_a_new_project_are_stored(store, network):
    workspace = Workspace.create(store, Project(name="path", original=network.with_roles(**OVERRIDES)))
    assert Workspace(store, workspace.token).network.role_overrides == OVERRIDES


def test_overrides_may_name_marker_columns(workspace):
    imputation = pd.DataFrame([{"action": "set", "node": "c", "column": "age", "value": 30, "imputed": True}])
    workspace.commit(PROVENANCE, imputation)
    workspace.set_roles({"nodes": dict.fromkeys(workspace.network.nodes, "ignore")})
    assert workspace.network.role_overrides == {"nodes": {"age": "ignore"}}


@pytest.mark.parametrize("overrides", [{"weight": "cost"}, {"color": "age"}, {"nodes": {"age": ["number"]}}])
def test_invalid_overrides_change_nothing(workspace, store, overrides):
    workspace.set_roles(OVERRIDES)
    with pytest.raises(InputError):
        workspace.set_roles(overrides)
    assert workspace.network.role_overrides == OVERRIDES
    assert Workspace(store, workspace.token).network.role_overrides == OVERRIDES
