"""Streamlit runs a component's cleanup late if new data arrives while the component's script is still loading."""

import pytest

from graphedit_core.ui.drawing.assets import DRAWING_SCRIPTS, read_assets

pytestmark = pytest.mark.browser

MOUNT_TWICE = """async (root, script) => {
    const { default: mount } = await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
    const call = { data: { scene: root.drawing.scene, height: "400px" }, parentElement: root.parentElement };
    const [replaced, latest] = [mount(call), mount(call)];
    return [replaced, latest].map((cleanUp) => (cleanUp(), root.querySelectorAll("canvas").length));
}"""


def test_a_late_cleanup_leaves_the_newer_drawing(tab):
    tab.click_button("Karate club")
    tab.get_scene()
    script = read_assets(*DRAWING_SCRIPTS, "panes_mount.js")
    assert tab.page.locator(".drawing").evaluate(MOUNT_TWICE, script) == [1, 0]
