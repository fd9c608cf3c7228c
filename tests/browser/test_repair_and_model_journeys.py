"""Repairing a whole network, and testing and fitting the model, checked in the files that the user takes away."""

import networkx as nx
import pytest
from playwright.sync_api import expect

import graphedit_core as ge
from graphedit_core.formats.samples import SAMPLES, load_sample
from graphedit_core.ui.widgets.edit_summary import describe_edit

pytestmark = pytest.mark.browser

MARKUP = '![x](http://127.0.0.1/tracker.png) <img src="/tracker.png"> '


@pytest.fixture
def partition_graph(tab, tmp_path):
    """Opens three camps of 30. The names of the nodes and of their column are markup."""
    graph = nx.Graph(nx.planted_partition_graph(3, 30, 0.4, 0.02, seed=0).edges)
    nx.set_node_attributes(graph, {node: f"camp {node // 30}" for node in graph}, MARKUP + "camp")
    graph = nx.relabel_nodes(graph, lambda node: f"{MARKUP}{node:02}")
    nx.write_graphml(graph, tmp_path / "camps.graphml")
    tab.open_files(tmp_path / "camps.graphml")
    return graph


def download_network(tab, directory):
    tab.open_page("Download")
    return ge.read(tab.download_file("Download the network", directory)).to_networkx()


def assert_rendered_as_text(tab, selector):
    expect(tab.page.locator(selector).filter(has_text=MARKUP[:20]).first).to_be_visible()
    expect(tab.page.locator('img[src*="tracker"], a[href*="tracker"]')).to_have_count(0)


def search_network(tab, what):
    tab.open_page("Repair")
    tab.select_segment(what)
    tab.click_button("Search the whole network")
    tab.rows.first.wait_for()
    tab.wait_until_idle()


def get_row_pair(row):
    return row.locator("b").text_content().split(" \N{EN DASH} ")


def test_a_threshold_applies_far_more_than_the_rows_on_screen(tab, partition_graph, tmp_path):
    search_network(tab, "Missing edges")
    expected = ge.expand(ge.read(tmp_path / "camps.graphml"), samples=0).suggestions.query("probability >= 0.02")
    assert len(expected) > tab.rows.count()
    assert_rendered_as_text(tab, ".review small")

    pair = get_row_pair(tab.rows.nth(5))
    tab.rows.nth(5).get_by_role("button", name="Show").click()
    assert_rendered_as_text(tab, ".pane header")
    expect(tab.page.locator(".pane header b")).to_have_text(" \N{EN DASH} ".join(pair))
    pane = tab.get_scene()["panes"][0]
    assert [[pane["ids"][mark[end]] for end in ("source", "target")] for mark in pane["marks"]] == [pair]

    tab.page.get_by_role("slider", name="Tick everything").fill("2")
    right = expected["probability"].sum()
    expect(tab.page.get_by_text(f"{right:,.1f} right and {len(expected) - right:,.1f}")).to_be_visible()
    expect(tab.get_button("Apply")).to_be_in_viewport(ratio=1)
    tab.click_button(f"Apply {len(expected):,} changes")
    added = download_network(tab, tmp_path).edges - partition_graph.edges
    assert nx.utils.edges_equal(added, expected[["source", "target"]].itertuples(index=False))
    tab.page.get_by_text("Copy as Python").click()
    assert "ge.expand(network, rate='auto', samples=0" in tab.download_file("Python script", tmp_path).read_text()
    tab.click_button("Undo")
    assert nx.utils.edges_equal(download_network(tab, tmp_path).edges, partition_graph.edges)


def test_removing_everything_spares_locked_edges_and_a_spanning_tree(tab, partition_graph, tmp_path):
    search_network(tab, "False edges")
    tab.click_button("Tick all")
    first = get_row_pair(tab.rows.first)
    second = get_row_pair(tab.rows.nth(1))
    tab.click_button("Lock this edge")
    tab.click_button("Constraints")
    tab.select_option("Node to lock", second[0])
    tab.select_option("Other node", second[1])
    tab.page.get_by_role("button", name="Lock", exact=True).click()
    expect(tab.page.get_by_text("2 pairs locked")).to_be_visible()
    assert_rendered_as_text(tab, '[data-testid="stMultiSelect"]')
    tab.page.reload()
    tab.click_button("Apply")
    tree = download_network(tab, tmp_path)
    assert nx.is_tree(tree)
    assert len(tree) == 90
    assert tree.has_edge(*first)
    assert tree.has_edge(*second)

    tab.open_page("Repair")
    tab.page.get_by_text("Never disconnect the network").click()
    tab.click_button("Apply 87 changes")
    assert nx.utils.edges_equal(download_network(tab, tmp_path).edges, [first, second])


def test_fit_with_a_column_then_test_save_and_load_the_model(tab, partition_graph, tmp_path):
    tab.open_page("Model")
    tab.select_option("Fit for", "Missing edges")
    tab.select_option("Node columns", "camp")
    tab.page.keyboard.press("Escape")
    tab.enter_value("Seconds to spend", 2)
    tab.click_button("Fit to this network")
    saved = tab.download_file("Save the model", tmp_path)
    model = ge.Model.load(saved)
    assert model.record["task"] == "expand"
    assert model.record["columns"] == ([MARKUP + "camp"] if model.record["improved"] else [])
    assert_rendered_as_text(tab, '[data-testid="stMultiSelect"]')

    tab.click_button("Discard")
    expect(tab.get_button("Test the shipped model")).to_be_visible()
    tab.upload_files(saved)
    tab.click_button("Use this model")
    tab.click_button("Test the fitted model")
    evaluation = ge.evaluate(ge.read(tmp_path / "camps.graphml"), model=model)
    expect(tab.page.get_by_text(evaluation.verdict)).to_be_visible()
    expect(tab.page.locator(".js-plotly-plot")).to_have_count(2)
    expect(tab.page.get_by_test_id("stMetric").first).to_contain_text(f"{evaluation.samples['consensus']:.2f}")
    tab.select_segment("False edges")
    expect(tab.get_button("Test the shipped model")).to_be_visible()


def test_default_repair_of_the_sample_applies_the_recommended_changes(tab, tmp_path):
    edit = ge.repair_network(load_sample("social"), samples=0)
    recommended = edit.get_recommended_changes()
    assert set(recommended["action"]) == {"add", "remove"}
    tab.click_button(SAMPLES["social"].title)
    tab.open_page("Repair")
    expect(tab.page.get_by_role("radio", name="Missing and false edges")).to_be_checked()
    tab.click_button("Search the whole network")
    tab.rows.first.wait_for()
    tab.open_url(tab.page.url)
    expect(tab.page.get_by_text(describe_edit(edit))).to_be_visible()
    expect(tab.get_button("Apply")).to_be_in_viewport(ratio=1)
    tab.click_button(f"Apply {len(recommended):,} changes")
    assert nx.utils.edges_equal(download_network(tab, tmp_path).edges(), edit.apply(recommended).to_networkx().edges())

    tab.open_page("Repair")
    tab.enter_value("False edges (%)", 7.5)
    tab.click_button("Search the whole network")
    expect(tab.page.get_by_text("False edges: 7.5%, as given.")).to_be_visible()
