import pytest
from streamlit.testing.v1 import AppTest

import graphedit_core as ge
from graphedit_core.paths import APP_PATH
from graphedit_core.ui import session
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.workspace import Workspace


@pytest.fixture
def new_app(tmp_path, monkeypatch):
    """Return a factory of sessions on a private server that starts with no workspaces."""
    monkeypatch.setenv("GRAPHEDIT_HOME", str(tmp_path))
    monkeypatch.setattr(session, "is_public", lambda: False)
    return lambda: AppTest.from_file(APP_PATH, default_timeout=90)


@pytest.fixture
def open_page_with_graph(new_app):
    def open_page(page, graph, **view):
        project = Project(name="test", original=ge.Network.from_networkx(graph))
        workspace = Workspace.create(WorkspaceStore.open_default(public=False), project)
        workspace.update_view_state(**view)
        app = new_app()
        app.session_state["next-token"] = workspace.token
        app.run().switch_page(f"pages/{page}.py").run()
        return app, app.session_state["workspace"]

    return open_page
