"""Twins, filling and what-ifs, checked in the files that the user takes away."""

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

import graphedit_core as ge

pytestmark = pytest.mark.browser

LEFT = "left"
RIGHT = "![right](http://127.0.0.1/tracker.png)"
MISSING_NODES = ["m03", "m17", "m44"]
MISLABELED_NODE = "m08"


@pytest.fixture
def true_classes(tab, tmp_path):
    """Open two classes of 30 nodes, with three missing values and one wrong value. Return the true classes."""
    graph = nx.relabel_nodes(nx.planted_partition_graph(2, 30, 0.35, 0.01, seed=0), lambda node: f"m{node:02}")
    truth = pd.Series([LEFT] * 30 + [RIGHT] * 30, sorted(graph), name="camp").rename_axis("id")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "edges.csv", index=False)
    truth.mask(truth.index.isin(MISSING_NODES)).mask(truth.index == MISLABELED_NODE, RIGHT).to_csv(
        tmp_path / "nodes.csv"
    )
    tab.open_files(tmp_path / "edges.csv", tmp_path / "nodes.csv")
    return truth


def download_network(tab, directory):
    tab.open_page("Download")
    return ge.read(tab.download_file("Download the network", directory))


def get_node_colors(tab, node):
    return [pane["colors"][pane["ids"].index(node)] for pane in tab.get_scene()["panes"]]


def test_fill_flag_and_undo(tab, true_classes, tmp_path):
    tab.open_page("Values")
    tab.click_button("Fill 3 missing values")
    expect(tab.rows).to_have_count(3)
    tab.click_button("Show m44")
    tab.wait_for_center("m44")
    assert len(set(get_node_colors(tab, "m44"))) == 2
    tab.click_button("Flag wrong values")
    expect(tab.rows.first).to_contain_text(f"{MISLABELED_NODE}: {LEFT}")
    expect(tab.rows.first.get_by_role("checkbox")).to_be_checked()
    tab.click_button("Apply 1 change")
    tab.select_option("Open list", "Missing values of camp")  # the first list has kept its ticks
    tab.click_button("Apply 3 changes")
    assert download_network(tab, tmp_path).nodes["camp"].to_dict() == true_classes.to_dict()
    tab.click_button("Undo")
    tab.click_button("Undo")
    undone = download_network(tab, tmp_path).nodes["camp"]
    assert sorted(undone.index[undone.isna()]) == MISSING_NODES
    assert undone[MISLABELED_NODE] == RIGHT


def test_what_if_recolours_the_node_and_moves_its_links(tab, true_classes, tmp_path):
    tab.select_option("Centre node", "m12")
    tab.select_tab("Node")
    tab.click_button("What if this node were different?")
    tab.click_button("Regenerate its links")
    tab.rows.first.wait_for()
    tab.page.reload()
    expect(tab.rows.first).to_contain_text(f"m12: {RIGHT}")
    assert len(set(get_node_colors(tab, "m12"))) == 2
    for name in ("Samples", "Statistics", "Review"):
        tab.select_tab(name)
    tab.click_button("Apply")
    graph = download_network(tab, tmp_path).to_networkx()
    assert graph.nodes["m12"]["camp"] == RIGHT
    assert (true_classes[list(graph["m12"])] == RIGHT).mean() > 0.5
    tab.click_button("Undo")
    graph = download_network(tab, tmp_path).to_networkx()
    assert graph.nodes["m12"]["camp"] == LEFT
    assert nx.utils.edges_equal(graph.edges, ge.read(tmp_path / "edges.csv").to_networkx().edges)


def test_a_twin_is_shown_beside_the_network_and_saved_without_its_names(tab, true_classes, tmp_path):
    tab.open_page("Synthesize")
    tab.page.get_by_text("Whole network").click()
    tab.click_button("Make a twin")
    expect(tab.page.get_by_test_id("stMetric")).to_contain_text("Epsilon")
    expect(tab.page.locator(".overview canvas")).to_have_count(2)
    expect(tab.page.locator(".js-plotly-plot")).to_have_count(1)
    tab.click_button("Download")
    twin = ge.read(tab.download_file("Save the twin", tmp_path))
    assert len(twin.ids) == 60
    assert list(twin.nodes) == []
    assert not set(twin.ids) & set(true_classes.index)
    expect(tab.page.locator(".data-table tr", has_text="Edges").locator("td").nth(2)).to_have_text(str(len(twin.edges)))
