"""Scoring pasted pairs, adding a node, ranking again from decisions, and a figure in a notebook's page."""

import networkx as nx
import pytest
from playwright.sync_api import expect

import graphedit_core as ge

pytestmark = pytest.mark.browser

MARKUP = '` ![x](http://127.0.0.1/tracker.png) <img src="/tracker.png">'


def test_pairs_a_new_node_and_feedback(tab, tmp_path):
    graph = nx.Graph(nx.planted_partition_graph(10, 20, 0.3, 0.002, seed=0).edges)
    nx.set_node_attributes(graph, {node: f"team {node // 20}" for node in graph}, MARKUP)
    nx.write_graphml(graph, tmp_path / "teams.graphml")
    tab.open_files(tmp_path / "teams.graphml")

    tab.open_page("Query")
    tab.page.get_by_label("Paste pairs").fill("1,2\n1,150")
    tab.click_button("Score these pairs")
    lines = tab.download_file("Download the table", tmp_path).read_text("utf-8-sig").splitlines()
    assert [line.split(",")[1] for line in lines] == ["target", "2", "150"]

    tab.select_segment("Add a node")
    tab.page.get_by_label("Id of the new node").fill("newcomer")
    tab.select_option("tracker", "team 3")
    tab.click_button("Add it and suggest its edges")
    expect(tab.rows.first.locator("small")).to_have_text(f"For the edge: same {MARKUP} (team 3)")
    tab.page.locator(".st-key-undo button").filter(visible=True).click()
    expect(tab.rows).to_have_count(0)

    tab.open_page("Repair")
    tab.select_segment("Missing edges")
    tab.click_button("Search the whole network")
    tab.rows.first.wait_for()
    tab.click_button("Untick all")
    titles = tab.rows.locator("b").all_text_contents()
    tab.rows.nth(0).get_by_role("button", name="Reject").click()
    tab.rows.nth(4).get_by_role("checkbox").click()
    expect(tab.rows.last.locator("small")).to_contain_text("the edge: ")
    tab.wait_until_idle()
    assert tab.rows.locator("b").all_text_contents() == titles

    tab.click_button("Rank again from my decisions")
    expect(tab.rows.first.locator("b")).to_have_text(titles[4])
    expect(tab.rows.first.get_by_role("checkbox")).to_be_checked()
    assert titles[0] not in tab.rows.locator("b").all_text_contents()


def test_a_figure_draws_inside_its_frame(new_tab):
    page = new_tab(url=None).page
    page.set_content(ge.draw_network(nx.path_graph(["a", MARKUP, "c"]))._repr_html_())
    drawing = page.frame_locator("iframe").locator(".drawing")
    expect(drawing.locator("canvas").first).to_be_visible()
    assert drawing.evaluate("root => root.drawing.scene.panes[0].labels") == ["a", MARKUP, "c"]
