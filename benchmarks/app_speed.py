"""How long the app takes to answer in Chromium: the first page, a node click and an edit.

python benchmarks/app_speed.py DATA/facebook

The directory holds edges.csv.gz, and optionally nodes.csv.gz. The browser shares the machine with the server.
"""

import argparse
import random
import statistics
import tempfile
import time
from pathlib import Path

from app_driver import Server, Tab, open_browser
from playwright.sync_api import sync_playwright

WAIT_FOR_PAINT = "() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def time_first_page(tab: Tab, server: Server) -> float:
    started = time.perf_counter()
    server.start()
    tab.page.goto(server.url, wait_until="commit")
    tab.page.wait_for_function("() => document.body?.innerText.includes('Show me an example')")
    return time.perf_counter() - started


def time_click_and_edit(tab: Tab, rng: random.Random) -> tuple[float, float, int]:
    pane = tab.get_scene()["panes"][0]
    node = rng.choice([node for index, node in enumerate(pane["ids"]) if index != pane["center"]])
    position = tab.get_screen_position(node)
    started = time.perf_counter()
    tab.page.mouse.click(*position)
    tab.wait_for_center(node)
    tab.page.evaluate(WAIT_FOR_PAINT)
    click_seconds = time.perf_counter() - started
    tab.wait_until_idle()

    root = tab.page.locator(".drawing").element_handle()
    button = tab.get_button("Find missing edges")
    button.hover()
    started = time.perf_counter()
    tab.page.mouse.down()
    tab.page.mouse.up()
    tab.page.wait_for_function("root => root.drawing.scene.panes.length === 2", arg=root)
    tab.page.evaluate(WAIT_FOR_PAINT)
    edit_seconds = time.perf_counter() - started
    tab.click_button("Close")
    return click_seconds, edit_seconds, len(tab.get_scene()["panes"][0]["ids"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("network", type=Path)
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        tab = Tab(open_browser(playwright).new_page(viewport={"width": 1280, "height": 720}))
        server = Server(Path(home))
        try:
            print(f"First page, from starting the server: {time_first_page(tab, server):.2f} s (target 3 s)")
            tab.open_files(*sorted(arguments.network.glob("*.csv.gz")))
            tab.page.get_by_role("radio", name="2").click()
            tab.wait_until_idle()
            rng = random.Random(0)
            time_click_and_edit(tab, rng)  # waits for the model to load
            clicks, edits, sizes = zip(*(time_click_and_edit(tab, rng) for _ in range(arguments.repeats)), strict=True)
        finally:
            server.kill()
    print(f"{arguments.repeats} two-hop egonets of {min(sizes)} to {max(sizes)} nodes")
    for name, times, target in (("Node click redrawn", clicks, 0.5), ("Edit shown", edits, 0.4)):
        print(f"{name}: median {statistics.median(times):.2f} s, slowest {max(times):.2f} s (target {target} s)")


if __name__ == "__main__":
    main()
