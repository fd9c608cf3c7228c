import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser

LONG_NAME = "The Royal Institute for the Study of Very Long Names, campus "
GET_VIEW = "root => root.drawing.panes[0].network.getViewPosition()"


def get_marks(pane):
    return {(pane["ids"][mark["source"]], pane["ids"][mark["target"]], mark["kind"]) for mark in pane["marks"]}


def get_node_value(pane, field, node):
    return pane[field][pane["ids"].index(node)]


def swipe_up(tab, locator):
    """Swipe over `locator` with one finger, and return by how many pixels it moved up the screen."""
    locator.evaluate("element => element.scrollIntoView({block: 'end'})")
    box = locator.bounding_box()
    devtools = tab.page.context.new_cdp_session(tab.page)
    for step in range(8):
        point = {"x": box["x"] + 20, "y": box["y"] + box["height"] - 40 - 15 * step}
        event_type = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": [point]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    tab.wait_until_idle()
    return box["y"] - locator.bounding_box()["y"]


def test_the_panes_show_ticked_and_removed_edges(tab, tmp_path):
    graph = nx.relabel_nodes(nx.ring_of_cliques(6, 8), str)
    graph.remove_edge("2", "3")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "cliques.csv", index=False)
    tab.open_files(tmp_path / "cliques.csv")
    tab.select_option("Centre node", "4")
    tab.select_segment("1")
    tab.select_option("Colour by", "Conditions")
    tab.click_button("Set")
    tab.enter_value("Value 1", 7)
    tab.page.keyboard.press("Escape")

    tab.find_edges("missing")
    tab.click_button("Tick all")
    before, after = tab.get_scene()["panes"]
    assert get_node_value(before, "tooltips", "2") == "2\n6 neighbours"
    assert get_node_value(after, "tooltips", "2") == "2\n7 neighbours"
    recolored_nodes = {
        node for node in after["ids"] if len({get_node_value(pane, "colors", node) for pane in (before, after)}) > 1
    }
    assert recolored_nodes == {"2", "3"}

    tab.click_button("Close")
    tab.select_tab("Node")
    tab.select_option("Add or remove an edge to", "5")
    tab.click_button("Remove the edge")
    before, _ = tab.get_scene()["panes"]
    assert get_marks(before) == {("4", "5", "removed")}
    tab.select_tab("Statistics")
    expect(tab.page.get_by_role("row", name="Edges").get_by_role("cell")).to_have_text(["Edges", "27", "26"])


def test_a_phone_shows_arcs_weights_times_and_coordinates(new_tab, tmp_path):
    (tmp_path / "edges.csv").write_text(
        "source,target,weight,time\n"
        "a,b,1,2024-01-01\nb,a,9,2024-02-01\nb,c,4,2024-03-01\nc,d,2,2024-04-01\nd,b,2,2024-05-01\n"
    )
    nodes = {"id": list("abcd"), "latitude": [10, 20, 30, 40], "longitude": [0, 30, 10, 20]}
    nodes["campus"] = [LONG_NAME + side for side in ("north", "north", "south", "south")]
    pd.DataFrame(nodes).to_csv(tmp_path / "nodes.csv", index=False)
    tab = new_tab(has_touch=True)
    tab.upload_files(tmp_path / "edges.csv", tmp_path / "nodes.csv")
    expect(tab.page.get_by_text("Weight: weight. Time: time.")).to_contain_text("Coordinates: latitude, longitude")
    tab.page.get_by_text("Edges have a direction").click()
    tab.wait_until_idle()
    tab.click_button("Open this network")
    tab.select_option("Colour by", "campus")
    tab.page.set_viewport_size({"width": 390, "height": 600})

    (pane,) = tab.get_scene()["panes"]
    assert sorted(pane["widths"]) == [1.5, 2, 2, 3, 4.5]
    assert sorted("abcd", key=lambda node: tab.get_screen_position(node)[1]) == list("dcba")
    legend_entry = tab.page.locator(".legend span", has_text="campus south")
    assert legend_entry.evaluate("entry => entry.scrollWidth <= entry.clientWidth")
    expect(tab.page.locator(".count")).to_have_text("4 nodes, 5 edges")
    tab.page.get_by_label("Show edges up to").fill("0")
    expect(tab.page.locator(".count")).to_have_text("4 nodes, 1 edge")
    expect(tab.page.locator(".time output")).to_have_text("2024-01-01 00:00")

    drawing = tab.page.locator(".drawing")
    view = drawing.evaluate(GET_VIEW)
    assert swipe_up(tab, tab.page.locator(".canvas")) > 50
    assert drawing.evaluate(GET_VIEW) == view
    tab.click_button("Drag and zoom")
    assert swipe_up(tab, tab.page.locator(".canvas")) == 0
    assert drawing.evaluate(GET_VIEW) != view
    tab.page.get_by_text("Whole network").click()
    tab.wait_until_idle()
    assert swipe_up(tab, tab.page.locator(".overview canvas")) > 50


def test_the_overview_zooms_pans_hides_classes_and_opens_a_clicked_node(tab, tmp_path):
    name = "<img src=/tracker>"
    pd.DataFrame({"source": [name, "b", "c", "d"], "target": ["b", "c", "d", name]}).to_csv(
        tmp_path / "edges.csv", index=False
    )
    pd.DataFrame({"id": [name, *"bcd"], "team": list("xxyy")}).to_csv(tmp_path / "nodes.csv", index=False)
    tab.upload_files(tmp_path / "edges.csv", tmp_path / "nodes.csv")
    mouse = tab.page.mouse
    tooltip = tab.page.locator(".overview .tooltip")
    tab.page.get_by_role("button", name="Zoom out").click()
    x, y = tab.get_overview_position(name)
    mouse.move(x, y)
    expect(tooltip).to_have_text(name)

    other_position = tab.get_overview_position("c")
    mouse.wheel(0, -100)
    expect(tooltip).to_be_hidden()
    assert tab.get_overview_position(name) == pytest.approx([x, y], abs=1)
    assert tab.get_overview_position("c") != pytest.approx(other_position, abs=1)
    mouse.down()
    mouse.move(x + 20, y + 10)
    mouse.up()
    assert tab.get_overview_position(name) == pytest.approx([x + 20, y + 10], abs=1)

    for is_visible in (False, True):
        tab.page.get_by_role("button", name="Show or hide x").click()
        mouse.move(*tab.get_overview_position(name))
        expect(tooltip).to_be_visible(visible=is_visible)
    mouse.click(*tab.get_overview_position(name))
    expect(tab.page.get_by_role("combobox", name="Centre node")).to_have_value(name)
