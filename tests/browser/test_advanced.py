"""The folded choices of backbone, sampler, context and procedure."""

import pytest
from playwright.sync_api import expect

import graphedit_core as ge

pytestmark = pytest.mark.browser


def expand_advanced_section(tab):
    tab.page.locator("summary").filter(has_text="Advanced").click()
    tab.wait_until_idle()


def test_a_backbone_is_fitted_and_then_edits_from_noise(tab, tmp_path):
    tab.click_button("Show me an example")
    tab.rows.first.wait_for()
    tab.open_page("Model")
    expect(tab.page.get_by_role("combobox", name="Backbone")).to_be_hidden()
    expand_advanced_section(tab)
    tab.select_option("Backbone", "EDGE")
    tab.select_option("Global context", "Distances to anchors")
    tab.select_option("Subgraphs", "Forest fire")
    tab.select_option("Subsampling", "Biased by degree")
    tab.enter_value("Seconds to spend", 2)
    tab.click_button("Fit to this network")
    design = ge.Model.load(tab.download_file("Save the model", tmp_path)).sgdm_config
    assert design.backbone == "edge"
    assert design.context == "anchors"
    assert design.sampler == "forest_fire"
    assert design.subsample == "degree"
    expect(tab.page.get_by_text("EDGE backbone, fitted")).to_be_visible()

    tab.open_page("Edit")
    tab.click_button("Settings")
    expand_advanced_section(tab)
    tab.page.get_by_text("Pure noise", exact=True).click()
    tab.wait_until_idle()
    tab.page.keyboard.press("Escape")
    tab.find_edges("missing")
    expect(tab.page.get_by_text("share of samples that made the change")).to_be_visible()
