"""What a user does, checked in the files that they take away. No test depends on which edges the model suggests."""

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect

import graphedit_core as ge
from graphedit_core.formats.samples import load_sample

pytestmark = pytest.mark.browser


def get_pairs(network):
    return {frozenset(map(str, pair)) for pair in network.edges[["source", "target"]].itertuples(index=False)}


def get_marked_pairs(tab, kind, pane=-1):
    pane_data = tab.get_scene()["panes"][pane]
    return {
        frozenset((pane_data["ids"][mark["source"]], pane_data["ids"][mark["target"]]))
        for mark in pane_data["marks"]
        if mark["kind"] == kind
    }


def get_center(tab):
    pane_data = tab.get_scene()["panes"][0]
    return pane_data["ids"][pane_data["center"]]


def download_network(tab, directory):
    return ge.read(tab.download_file("Download the network", directory))


def find_and_accept_one(tab, kind):
    tab.find_edges(kind)
    tab.click_button("Untick all")
    tab.rows.first.get_by_role("checkbox").click()
    tab.wait_until_idle()


def add_edge_manually(tab, other):
    tab.select_tab("Node")
    tab.select_option("Add or remove an edge to", other)
    tab.click_button("Add the edge")


@pytest.fixture
def karate_files(tmp_path):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"m{node:02}")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "club.csv", index=False)
    pd.Series(dict(graph.nodes(data="club")), name="side").rename_axis("id").to_csv(tmp_path / "members.csv")
    return tmp_path / "club.csv", tmp_path / "members.csv"


def test_the_example_ends_on_a_visible_edit_that_downloads(tab, tmp_path):
    tab.click_button("Show me an example")
    tab.rows.first.wait_for()
    tab.wait_until_idle()
    added = get_marked_pairs(tab, "add")
    removed = get_marked_pairs(tab, "hidden")
    assert added
    assert removed
    for part in (tab.page.locator(".drawing"), tab.get_button("Apply")):
        expect(part).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_text("Device:")).to_be_visible()

    tab.select_tab("Samples")
    record = """(root) => new MutationObserver(() => (window.shown += root.textContent))
        .observe(root, { subtree: true, childList: true, characterData: true })"""
    tab.page.locator(".drawing").evaluate(record)
    tab.get_button("Play the reverse process").click()
    tab.page.wait_for_function("window.shown?.includes('Step 1 of')")
    tab.select_tab("Review")
    tab.click_button("Apply")
    assert get_marked_pairs(tab, "added") == added
    region = set(tab.get_scene()["panes"][0]["ids"])

    tab.open_page("Download")
    assert get_pairs(download_network(tab, tmp_path)) == (get_pairs(load_sample("social")) | added) - removed
    tab.page.get_by_text("Just the egonet").click()
    tab.wait_until_idle()
    assert set(download_network(tab, tmp_path).ids) == region
    assert tab.download_file("Picture (PNG)", tmp_path).read_bytes().startswith(b"\x89PNG")
    tab.page.goto(tab.download_file("Interactive page", tmp_path).as_uri())
    assert get_marked_pairs(tab, "added") == added


def test_upload_click_review_undo_and_redo(tab, karate_files, tmp_path):
    original = get_pairs(ge.read(karate_files[0]))
    tab.upload_files(*karate_files)
    expect(tab.page.get_by_text("34 nodes 78 edges 1 component")).to_be_visible()
    expect(tab.page.locator(".overview .legend button").first).to_have_text("Mr. Hi")
    tab.page.mouse.click(*tab.get_overview_position(ge.read(*karate_files).display_names["m33"]))
    assert get_center(tab) == "m33"
    tab.wait_until_idle()
    tab.page.mouse.click(*tab.get_screen_position("m32"))
    tab.wait_for_center("m32")
    tab.wait_until_idle()

    tab.find_edges("false")
    tab.click_button("Untick all")
    assert not get_marked_pairs(tab, "remove", pane=0)
    names = tab.rows.locator("b").all_inner_texts()
    first, second, third = (frozenset(name.split()[::2]) for name in names[:3])
    for click in (
        tab.rows.nth(0).get_by_role("checkbox"),
        tab.rows.nth(1).locator(".reject"),
        tab.rows.nth(2).get_by_role("checkbox"),
    ):
        click.dispatch_event("click")  # faster than the server answers
    tab.wait_until_idle()
    assert get_marked_pairs(tab, "remove", pane=0) == get_marked_pairs(tab, "hidden") == {first, third}
    tab.click_button("Apply 2 changes")
    tab.click_button("Close")
    find_and_accept_one(tab, "false")
    assert second not in {frozenset(name.split()[::2]) for name in tab.rows.locator("b").all_inner_texts()}

    tab.open_page("Download")
    expect(tab.page.get_by_text("Not in the download yet")).to_be_visible()
    assert get_pairs(download_network(tab, tmp_path)) == original - {first, third}
    tab.click_button("Undo")
    assert get_pairs(download_network(tab, tmp_path)) == original
    tab.click_button("Redo")
    edited = download_network(tab, tmp_path)
    assert get_pairs(edited) == original - {first, third}
    assert edited.nodes.loc["m33", "side"] == "Officer"
    assert edited.edges["weight"].notna().all()


def test_no_decision_is_lost_in_a_burst_of_clicks(tab, karate_files):
    tab.open_files(*karate_files)
    tab.find_edges("missing")
    burst = """async (buttons) => {
        for (const [number, button] of buttons.slice(0, 30).entries()) {
            button.click();
            await new Promise((resume) => setTimeout(resume, number));
        }
    }"""
    for rejected in (30, 0, 30):
        tab.rows.locator(".reject").evaluate_all(burst)
        tab.wait_until_idle()
        assert tab.page.locator('.review li[data-verdict="rejected"]').count() == rejected

    drop_a_message = "({ review }) => { const send = review.trigger; review.trigger = () => (review.trigger = send) }"
    tab.page.locator(".review").evaluate(drop_a_message)
    tab.rows.first.locator(".reject").click()
    tab.open_page("Download")  # which must wait for that decision
    assert tab.get_button("Forget").inner_text() == "Forget 29 rejections"


def test_the_list_and_the_drawing_are_linked_both_ways(tab, karate_files):
    tab.open_files(*karate_files)
    tab.find_edges("missing")
    tab.rows.first.hover()
    highlighted = tab.page.locator(".drawing").evaluate("root => root.drawing.highlight.nodes")
    assert highlighted == tab.rows.first.locator("b").inner_text().split()[::2]

    tab.click_button("Untick all")
    assert not get_marked_pairs(tab, "add")
    is_clear_script = (
        "(root, {x, y}) => { const pane = root.drawing.panes[1], box = pane.canvas.getBoundingClientRect();"
    )
    is_clear_script += "const at = {x: x - box.x, y: y - box.y}; return pane.network.getNodeAt(at) === undefined }"
    midpoints = [tab.get_screen_position(*pair) for pair in get_marked_pairs(tab, "suggested")]
    clear = next(
        (x, y) for x, y in midpoints if tab.page.locator(".drawing").evaluate(is_clear_script, {"x": x, "y": y})
    )
    tab.page.mouse.click(*clear)
    expect(tab.get_button("Apply 1 change")).to_be_enabled()
    accepted = tab.page.locator('.review li[data-verdict="accepted"] b').inner_text()
    assert get_marked_pairs(tab, "add") == {frozenset(accepted.split()[::2])}


def test_markup_in_names_stays_text_on_every_page(tab, server, tmp_path):
    image = f"{server.url}/tracker.png"
    name = f'![x]({image}) <img src="{image}"> <a href="{image}">**b**</a></script>'
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"{name}{node:02}")
    nx.set_node_attributes(graph, {node: name + node[-1] for node in graph}, name)
    nx.write_graphml(graph, path := tmp_path / "![x](tracker).graphml")

    def assert_rendered_as_text(selector):
        expect(tab.page.locator(selector).filter(has_text=name[:30]).first).to_be_visible()
        expect(tab.page.locator('img[src*="tracker"], a[href*="tracker"], a[*|href*="tracker"]')).to_have_count(0)

    tab.open_files(path)
    tab.select_option("Colour by", "tracker")
    assert_rendered_as_text(".legend")
    tab.page.mouse.move(*tab.get_screen_position(get_center(tab)))
    assert_rendered_as_text(".vis-tooltip")
    find_and_accept_one(tab, "missing")
    assert_rendered_as_text(".review li")
    tab.click_button("Apply")
    tab.select_tab("Node")
    assert_rendered_as_text(".data-table")
    tab.open_page("Open")
    assert_rendered_as_text(".overview .legend button")
    tab.open_page("Download")
    assert_rendered_as_text(".data-table")
    tab.page.goto(tab.download_file("Interactive page", tmp_path).as_uri())
    tab.page.mouse.move(*tab.get_screen_position(get_center(tab)))
    assert_rendered_as_text(".vis-tooltip")


def test_two_tabs_never_overwrite_each_other(tab, new_tab, karate_files, tmp_path):
    tab.open_files(*karate_files)
    tab.select_option("Centre node", "m16")
    other = new_tab(tab.page.url)
    other.select_tab("Node")
    other.select_option("Add or remove an edge to", "m30")
    add_edge_manually(tab, "m20")
    other.click_button("Add the edge")
    expect(other.page.get_by_role("alert")).to_contain_text("changed in another tab")
    other.click_button("Add the edge")
    tab.open_page("Download")
    assert get_pairs(download_network(tab, tmp_path)) - get_pairs(ge.read(karate_files[0])) == {
        frozenset(("m16", end)) for end in ("m20", "m30")
    }


def test_work_survives_a_reload_a_closed_tab_and_a_killed_server(tab, new_tab, server, karate_files, tmp_path):
    tab.open_files(*karate_files)
    tab.select_option("Centre node", "m16")
    add_edge_manually(tab, "m20")
    find_and_accept_one(tab, "false")
    accepted = get_marked_pairs(tab, "hidden")
    assert len(accepted) == 1
    tab.open_url(tab.page.url)
    assert get_center(tab) == "m16"
    assert get_marked_pairs(tab, "hidden") == accepted
    tab.click_button("Apply")
    tab.open_page("Download")
    link = tab.page.url
    expected = (get_pairs(ge.read(karate_files[0])) | {frozenset(("m16", "m20"))}) - accepted
    tab.page.close()

    server.kill()
    server.start()
    assert get_pairs(download_network(new_tab(link), tmp_path)) == expected
    returning = new_tab()
    returning.click_button("Resume")
    assert get_center(returning) == "m16"


@pytest.mark.parametrize("server", ["public"], indirect=True)
def test_visitors_are_kept_apart_and_a_project_file_moves_work(new_tab, server, karate_files, tmp_path):
    first_visitor = new_tab()
    first_visitor.open_files(*karate_files)
    first_visitor.select_option("Centre node", "m16")
    add_edge_manually(first_visitor, "m20")
    first_visitor.open_page("Download")
    project = first_visitor.download_file("Project file", tmp_path)

    second_visitor = new_tab(f"{server.url}/edit")
    expect(second_visitor.page.get_by_text("No network is open yet")).to_be_visible()
    second_visitor.open_page("Open")
    expect(second_visitor.page.get_by_text("earlier work")).to_have_count(0)
    second_visitor.open_files(project)
    assert second_visitor.page.url.split("?")[1] != first_visitor.page.url.split("?")[1]

    link = first_visitor.page.url
    first_visitor.click_button("Delete this workspace")
    first_visitor.click_button("Yes, delete it")
    first_visitor.open_url(link)
    expect(first_visitor.page.get_by_role("alert")).to_contain_text("no workspace at this link")
    second_visitor.open_page("Download")
    assert frozenset(("m16", "m20")) in get_pairs(download_network(second_visitor, tmp_path))
