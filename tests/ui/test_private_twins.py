import networkx as nx
from page_driver import click_button, find_widget, get_text

import graphedit_core as ge
from graphedit_core.workspace.privacy_ledger import SpentBudget
from graphedit_core.workspace.workspace import Workspace


def load_twin(workspace):
    return workspace.results.load_result("twin", workspace.project).value.twin


def test_the_default_twin_is_private_despite_a_fitted_model_and_a_detail_setting(open_page_with_graph):
    view_state = {"synthesis-mode": "twin", "twin-detail": 16}
    app, workspace = open_page_with_graph("synthesize", nx.karate_club_graph(), **view_state)
    workspace.set_model(["generate"], ge.fit(workspace.network, "generate", steps=1).to_bytes())
    assert find_widget(app.button, "Fit first").disabled
    click_button(app, "Make a twin")
    assert load_twin(workspace).epsilon == 1
    assert "by the shipped model" in get_text(app)
    assert "Degree rank identifies" in get_text(app)


def test_the_workspace_adds_up_the_budget_of_its_twins(open_page_with_graph):
    app, workspace = open_page_with_graph("synthesize", nx.karate_club_graph(), **{"synthesis-mode": "twin"})
    click_button(app, "Make a twin")
    find_widget(app.number_input, "Privacy budget (epsilon)").set_value(0.5).run()
    click_button(app, "Make a twin")
    find_widget(app.toggle, "Private").set_value(False).run()
    click_button(app, "Make a twin")
    assert load_twin(workspace).epsilon is None
    assert "epsilon 1.5, by 2 private twins. It does not cover 1 twin" in get_text(app)
    reopened = Workspace(workspace.store, workspace.token)
    assert reopened.privacy_ledger.get_spent_budget() == SpentBudget(1.5, 2, 1)
