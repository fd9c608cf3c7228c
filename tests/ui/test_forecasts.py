import threading

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from page_driver import click_button, find_widget, get_text

from graphedit_core.progress import report_progress
from graphedit_core.ui import prewarm
from graphedit_core.ui.widgets.edit_summary import format_evidence, format_horizon
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.jobs import Job


@pytest.fixture
def messages():
    """400 arcs in 200 days, within six groups of ten nodes."""
    rng = np.random.default_rng(0)
    graph = nx.MultiDiGraph()
    for index in range(400):
        source, target = (10 * rng.integers(6) + rng.choice(10, 2, replace=False)).tolist()
        graph.add_edge(source, target, time=str(pd.Timestamp("2024-01-01") + pd.Timedelta(hours=12 * index)))
    return graph


def test_an_egonet_forecast_lists_arcs_and_repeats(open_page_with_graph, messages):
    app, workspace = open_page_with_graph("edit", messages)
    find_widget(app.text_input, "Horizon").set_value("20 days").run()
    find_widget(app.checkbox, "Include pairs").check().run()
    click_button(app, "Forecast this egonet")
    assert "The chance of a link within 20 days of the last edge. Evidence: structure" in get_text(app)
    assert "The chance that each links again" in get_text(app)
    pending = workspace.get_pending_changes("edit")
    assert 0 < len(pending) < len(workspace.project.reviews["edit"].suggestions)
    assert pending["directed"].all()


def test_a_forecast_of_the_whole_network_can_be_applied(open_page_with_graph, messages):
    app, workspace = open_page_with_graph("repair", messages, **{"repair-task": "forecast_edges", "horizon": "soon"})
    click_button(app, "Search the whole network")
    assert "horizon must be a duration" in get_text(app)
    find_widget(app.text_input, "Horizon").set_value("").run()
    click_button(app, "Search the whole network")
    workspace.accept_only("repair-forecast_edges", workspace.get_pending_changes("repair-forecast_edges")["key"][:2])
    click_button(app.run(), "Apply 2 changes")
    assert len(workspace.network.edges) == 402
    workspace.set_roles({"time": None})
    assert "Horizon" not in [widget.label for widget in app.run().text_input]
    assert not app.exception


def test_the_model_page_tests_a_forecast_while_there_is_a_time_column(open_page_with_graph, messages):
    app, workspace = open_page_with_graph("model", messages, **{"tested-task": "forecast"})
    assert "hides the edges of the latest period" in get_text(app)
    click_button(app, "Test the shipped model")
    assert "Right, of the first" in get_text(app)
    workspace.set_roles({"time": None})
    assert "hides some of your edges" in get_text(app.run())


@pytest.mark.parametrize(
    ("horizon", "expected"), [(pd.Timedelta("36h"), "1.5 days"), (pd.Timedelta("1h"), "1 hour"), (2500.0, "2,500")]
)
def test_horizons_are_formatted_in_their_largest_unit(horizon, expected):
    assert format_horizon(horizon) == expected


def test_many_node_columns_are_counted_instead_of_named():
    assert format_evidence(["structure", "time", "column age"]) == "structure, time, age"
    assert format_evidence(["structure", *(f"column {index}" for index in range(4))]) == "structure, 4 node columns"


def test_a_search_reuses_the_background_adaptation(open_page_with_graph, messages, monkeypatch):
    app, workspace = open_page_with_graph("edit", messages)
    app.session_state[prewarm.JOB_NAME].job.get_result()
    monkeypatch.setattr("graphedit_core.inference.adapter_cache.train_adapter", lambda *_: 1 / 0)
    click_button(app, "Find both")
    assert "edit" in workspace.project.reviews


def test_the_background_adaptation_blocks_no_search_and_restarts_with_the_roles(open_page_with_graph, monkeypatch):
    released = threading.Event()

    def wait_for_release(network, preload, progress):
        while not released.wait(0.05):
            report_progress(progress, 0, "Waiting")

    monkeypatch.setattr(prewarm, "_adapt_model", wait_for_release)
    try:
        app, workspace = open_page_with_graph("edit", nx.karate_club_graph())
        job = app.session_state[prewarm.JOB_NAME].job
        click_button(app, "Find both")
        assert "edit" in workspace.project.reviews
        assert not job.wait(0)
        workspace.set_roles({"weight": None})
        assert app.run().session_state[prewarm.JOB_NAME].job is not job
        assert job.cancelled
    finally:
        released.set()


def test_a_search_after_an_edit_finishes_the_background_adaptation_first(open_page_with_graph, messages, monkeypatch):
    monkeypatch.setattr(Job, "wait", lambda job, seconds, wait=Job.wait: job.title != "Adapting" and wait(job, seconds))
    adapted_networks = []
    monkeypatch.setattr(prewarm, "_adapt_model", lambda network, *_: adapted_networks.append(network))
    app, workspace = open_page_with_graph("edit", messages)
    app.session_state[prewarm.JOB_NAME].job.get_result()
    workspace.commit(
        Provenance(title="test"), workspace.network.edges[["source", "target"]][:1].assign(action="remove")
    )
    for _ in range(2):
        click_button(app.run(), "Find missing edges")
    assert adapted_networks == [workspace.project.original] * 2


def test_a_network_over_the_limit_is_not_adapted_to_in_the_background(open_page_with_graph, monkeypatch):
    limits = prewarm.PrewarmLimits(max_edge_count=77, queue_capacity=1, timeout_seconds=1)
    monkeypatch.setattr(prewarm, "PRIVATE_LIMITS", limits)
    app, _ = open_page_with_graph("edit", nx.karate_club_graph())
    assert app.session_state[prewarm.JOB_NAME].job is None
