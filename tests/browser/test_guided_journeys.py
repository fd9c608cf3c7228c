"""Restyling and synthesis, from the controls to the files that the user takes away."""

import networkx as nx
import pytest
from playwright.sync_api import expect

import graphedit_core as ge

pytestmark = pytest.mark.browser
MARKUP = "![x](http://127.0.0.1/tracker.png)"


@pytest.fixture
def karate_graph(tab, tmp_path):
    graph = nx.relabel_nodes(nx.Graph(nx.karate_club_graph().edges), lambda node: f"m{node:02}")
    for number, (_, attributes) in enumerate(sorted(graph.nodes(data=True))):
        attributes.update(hobby=MARKUP if number % 3 else "chess", age=20 + number)
    nx.write_graphml(graph, tmp_path / "club.graphml")
    tab.open_files(tmp_path / "club.graphml")
    return graph


def get_table_cells(tab, title):
    return tab.page.locator(".data-table tr").filter(has_text=title).locator("td")


def count_triangles(graph):
    return sum(nx.triangles(graph).values()) // 3


def test_restyling_reaches_its_targets_in_the_download(tab, karate_graph, tmp_path):
    region = tab.get_scene()["panes"][0]["ids"]
    before = karate_graph.subgraph(region)
    tab.click_button("Restyle")
    tab.enter_value("Triangles (now", count_triangles(before) + 7)
    tab.enter_value("Sum of degrees (now", 2 * before.size() + 1)
    tab.click_button("Restyle this egonet")
    expect(get_table_cells(tab, "Triangles")).to_have_text(
        ["Triangles", *(str(count_triangles(before) + more) for more in (0, 7, 7))]
    )
    expect(tab.page.get_by_text("always even")).to_be_visible()
    expect(tab.get_button("Apply")).to_be_in_viewport(ratio=1)
    tab.click_button("Apply")

    tab.open_page("Download")
    after = ge.read(tab.download_file("Download the network", tmp_path)).to_networkx()
    assert count_triangles(after.subgraph(region)) == count_triangles(before) + 7
    assert after.size() == karate_graph.size()

    tab.open_page("Edit")
    tab.click_button("Restyle")
    tab.select_option("Or make it like", "m16")
    expect(tab.page.get_by_label("Maximum degree (now")).not_to_have_value("")


def test_synthesis_from_conditions_to_download(tab, karate_graph, tmp_path):
    tab.open_page("Synthesize")
    tab.select_option("First condition", "age")
    tab.enter_value("Value 1", 99)
    expect(tab.page.get_by_text("No node meets the first condition")).to_be_visible()
    expect(tab.get_button("Synthesize")).to_be_disabled()
    tab.enter_value("Value 1", 30)
    tab.select_option("Second condition", "hobby")
    expect(get_table_cells(tab, "Meet both")).to_have_text(["Meet both", "16", "47.1%"])

    tab.get_button("Fit first").click()
    tab.click_button("Cancel")
    expect(tab.get_button("Synthesize")).to_be_enabled()
    tab.click_button("Synthesize")
    real, synthetic = tab.get_scene()["panes"]
    tab.wait_until_idle()
    assert set(real["ids"]) == set(nx.ego_graph(karate_graph, real["ids"][0]))
    assert synthetic["colors"].count(dict(tab.get_scene()["classColors"])["Both"]) > len(synthetic["ids"]) / 2
    expect(tab.page.get_by_test_id("stMetric").filter(has_text="Validity")).to_contain_text("100%")
    expect(tab.page.get_by_text("structure follows all egonets")).to_be_visible()
    expect(tab.page.get_by_test_id("stPlotlyChart")).to_have_count(3)

    dot = tab.page.locator(".scatterlayer .trace").last.locator(".point").first
    number = dot.evaluate("point => point.__data__.data")
    dot.click(force=True)
    expect(tab.page.get_by_text(f"Synthetic: graph {number}", exact=True)).to_be_visible()

    tab.click_button("Download")
    combined = ge.read(tab.download_file("Save all graphs", tmp_path))
    assert nx.number_connected_components(combined.to_networkx()) == 48
    assert list(combined.nodes) == ["condition_1", "condition_2"]
    assert combined.attributes == {"condition_1": "age >= 30", "condition_2": f"hobby == {MARKUP}"}
    tab.page.get_by_text("The graph in view").click()
    assert list(ge.read(tab.download_file("Save this graph", tmp_path)).ids) == tab.get_scene()["panes"][1]["ids"]

    tab.open_page("Edit")
    tab.select_option("Colour by", "Conditions")
    scene = tab.get_scene()
    pane_data = scene["panes"][0]
    both = dict(scene["classColors"])["Both"]
    assert {node for node, color in zip(pane_data["ids"], pane_data["colors"], strict=True) if color == both} == {
        node
        for node in pane_data["ids"]
        if karate_graph.nodes[node]["age"] >= 30 and karate_graph.nodes[node]["hobby"] == MARKUP
    }
