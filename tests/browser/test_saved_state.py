"""Downloads equal the saved state, and no work is lost to a reload, a double click or a server restart."""

import pytest
from playwright.sync_api import expect

import graphedit_core as ge

pytestmark = pytest.mark.browser
KARATE_EDGE_COUNT = 78


def open_karate_club(tab):
    tab.page.locator(".st-key-sample-karate button").filter(visible=True).click()
    tab.page.locator(".pane canvas").first.wait_for()
    tab.wait_until_idle()


def count_downloaded_edges(tab, directory):
    return len(ge.read(tab.download_file("Download the network", directory)).edges)


def restart_server(server, tab):
    app = tab.page.get_by_test_id("stApp")
    server.kill()
    expect(app).not_to_have_attribute("data-test-connection-state", "CONNECTED")
    server.start()
    expect(app).to_have_attribute("data-test-connection-state", "CONNECTED")
    tab.wait_until_idle()


def test_downloads_are_built_from_the_saved_state(tab, new_tab, server, tmp_path):
    open_karate_club(tab)
    tab.find_edges("missing")
    tab.click_button("Untick all")
    tab.rows.first.get_by_role("checkbox").click()
    tab.click_button("Apply 1 change")
    tab.open_page("Download")
    second_tab = new_tab(tab.page.url)
    assert count_downloaded_edges(tab, tmp_path) == KARATE_EDGE_COUNT + 1

    tab.get_button("Undo").click()  # the download follows without waiting for the page
    assert count_downloaded_edges(tab, tmp_path) == KARATE_EDGE_COUNT
    assert count_downloaded_edges(second_tab, tmp_path) == KARATE_EDGE_COUNT
    tab.click_button("Redo")

    second_tab.open_page("Model")  # a progress bar reruns a script several times a second
    second_tab.get_button("Fit to this network").click()
    second_tab.get_button("Cancel").wait_for()
    for _ in range(3):
        assert count_downloaded_edges(tab, tmp_path) == KARATE_EDGE_COUNT + 1
    second_tab.page.close()

    restart_server(server, tab)
    tab.click_button("Undo")
    assert count_downloaded_edges(tab, tmp_path) == KARATE_EDGE_COUNT


@pytest.mark.parametrize("server", ["public"], indirect=True)
def test_work_survives_a_double_click_a_reload_and_a_restart(tab, server, tmp_path):
    open_karate_club(tab)
    tab.open_page("Repair")
    tab.click_button("Search the whole network")
    tab.get_button("Lock this").dblclick(delay=200)
    tab.wait_until_idle()
    expect(tab.page.get_by_text("1 pair locked")).to_be_visible()

    tab.open_page("Synthesize")
    tab.select_segment("Whole network")
    tab.click_button("Make a twin")
    tab.click_button("Download")
    twin_data = tab.download_file("Save the twin", tmp_path).read_bytes()
    tab.open_url(server.url)  # the first screen's address has no token
    tab.click_button("Resume")
    tab.open_page("Synthesize")
    tab.click_button("Download")
    assert tab.download_file("Save the twin", tmp_path).read_bytes() == twin_data

    tab.open_page("Model")
    tab.get_button("Fit to this network").click()
    tab.get_button("Cancel").wait_for()
    restart_server(server, tab)
    tab.get_button("Run it again").click()
    tab.get_button("Cancel").click()
    expect(tab.get_button("Fit to this network")).to_be_enabled()
    expect(tab.page.get_by_role("button", name="Run it again")).to_have_count(0)
