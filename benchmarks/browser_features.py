"""Each feature as a user meets it in Chromium, for speed.py.

The page itself keeps the time, from the click until the result is painted, so the driver's pauses do not count.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from app_driver import Server, Tab, open_browser
from app_speed import WAIT_FOR_PAINT
from playwright.sync_api import Locator, expect, sync_playwright
from timed_features import (
    FIT_SECONDS,
    GRAPH_COUNT,
    TRIANGLE_INCREMENT,
    Case,
    FeatureSetups,
    TimedAction,
    build_timed_action,
)

import graphedit_core as ge

ElementQuery = tuple[str, str]  # a CSS selector, and some text in that element
DRAWING = (".pane canvas", "")
OVERVIEW = (".overview canvas", "")
REVIEW = (".review > *", "")
# Waits for each query in turn, and clicks all but the last. Its pauses are a hundredth of the wait so far.
TIMER_SCRIPT = """(queries) => {
    const getShadowRoots = () => [...document.querySelectorAll("*")].flatMap((element) => element.shadowRoot ?? []);
    const getRoots = () => [document, ...getShadowRoots()];
    const find = ([selector, text]) => getRoots().flatMap((root) => [...root.querySelectorAll(selector)])
        .find((element) => element.textContent.includes(text) && element.checkVisibility());
    if (find(queries.at(-1))) throw new Error(`${queries.at(-1)} is there before the click`);
    const input = new Promise((resolve) => {
        for (const name of ["click", "keydown", "change"]) addEventListener(name, resolve, {capture: true, once: true});
    });
    window.elapsedSeconds = input.then(async ({timeStamp}) => {
        const getElapsed = () => performance.now() - timeStamp;
        for (const query of queries) {
            const last = query === queries.at(-1);
            while (!find(query) || (last && !find(['[data-test-script-state="notRunning"]', ""]))) {
                const crash = find(['[data-testid="stException"]', ""]);
                const refusal = find([".notice.error", ""]);
                if (crash) throw new Error(crash.textContent);
                if (refusal) return refusal.textContent;
                await new Promise((resolve) => setTimeout(resolve, Math.max(5, getElapsed() / 100)));
            }
            if (!last) find(query).click();
        }
        await (WAIT_FOR_PAINT)();
        return getElapsed() / 1000;
    });
}""".replace("WAIT_FOR_PAINT", WAIT_FOR_PAINT)


@contextmanager
def open_browser_features(case: Case) -> Iterator[FeatureSetups]:
    with Server(case.create_temporary_directory()) as server, sync_playwright() as playwright:
        app = FeatureDriver(
            Tab(open_browser(playwright).new_page(viewport={"width": 1280, "height": 720})), case, server
        )
        app.tab.open_url(server.url)
        app.prepare_click(
            app.tab.get_button("Show me an example"), REVIEW
        )()  # loads the model, which app_speed.py waits out too
        app.tab.open_url(server.url)
        yield {
            "open": app.prepare_open,
            "overview": app.prepare_overview,
            "egonet": app.prepare_egonet,
            "expand-egonet": partial(app.prepare_edit, "missing"),
            "denoise-egonet": partial(app.prepare_edit, "false"),
            "restyle": app.prepare_restyle,
            "expand": partial(app.prepare_repair, "Missing edges"),
            "denoise": partial(app.prepare_repair, "False edges"),
            "fit": app.prepare_fit,
            "evaluate": app.prepare_evaluate,
            "synthesize": app.prepare_synthesize,
            "generate": app.prepare_generate,
            "save": app.prepare_save,
            "undo": app.prepare_undo,
            "export": app.prepare_export,
        }


class FeatureDriver:
    """Each feature's method brings the page to where that feature starts, and returns the step to time."""

    def __init__(self, tab: Tab, case: Case, server: Server) -> None:
        self.tab = tab
        self.page = tab.page
        self.case = case
        self.server = server
        self.is_open = False

    def prepare_open(self) -> TimedAction:
        self.is_open = True
        files = [self.case.directory / "edges.csv", self.case.directory / "nodes.csv"]
        upload = partial(self.page.locator("input[type=file]").set_input_files, files)
        return self.prepare_measurement(upload, ("button", "Open this network"), DRAWING)

    def prepare_overview(self) -> TimedAction:
        self.open_page("Edit")
        self.tab.open_url(self.page.url)  # a new session, which lacks the layout that the Open page made
        return self.prepare_click(self.page.get_by_text("Whole network", exact=True), OVERVIEW)

    def prepare_egonet(self) -> TimedAction:
        self.show_egonet(self.case.neighbor)
        return self.prepare_measurement(
            self.type_node("Centre node", self.case.center), (".caption", f" of {self.case.center}.")
        )

    def prepare_edit(self, kind: str) -> TimedAction:
        self.show_egonet(self.case.center)
        return self.prepare_click(self.tab.get_button(f"Find {kind} edges"), REVIEW)

    def prepare_restyle(self) -> TimedAction:
        self.show_egonet(self.case.center)
        self.tab.click_button("Restyle")
        now = self.page.get_by_test_id("stNumberInput").filter(has_text="Triangles (now").inner_text()
        self.tab.enter_value("Triangles (now", int(re.sub(r"\D", "", now)) + TRIANGLE_INCREMENT)
        return self.prepare_click(self.tab.get_button("Restyle this egonet"), REVIEW)

    def prepare_repair(self, task: str) -> TimedAction:
        self.open_page("Repair")
        self.tab.select_segment(task)
        return self.prepare_click(self.tab.get_button("Search the whole network"), REVIEW)

    def prepare_fit(self) -> TimedAction:
        self.open_page("Model")
        self.tab.enter_value("Seconds to spend", FIT_SECONDS)
        return self.prepare_click(self.tab.get_button("Fit to this network"), ("button", "Save the model"))

    def prepare_evaluate(self) -> TimedAction:
        self.open_page("Model")
        self.tab.select_segment("Missing edges")
        if not self.tab.get_button("Test the shipped model").count():
            self.tab.select_segment("Shipped model")
        return self.prepare_click(self.tab.get_button("Test the shipped model"), (".st-key-Calibration .main-svg", ""))

    def prepare_synthesize(self) -> TimedAction:
        self.open_page("Synthesize")
        self.tab.select_option("First condition", "north")
        self.tab.select_option("Value 1", "1")
        self.tab.select_option("Second condition", "age")
        self.tab.enter_value("Value 2", 30)
        self.tab.click_button("Settings")
        self.tab.enter_value("Graphs", GRAPH_COUNT)
        self.page.keyboard.press("Escape")
        if self.tab.get_button("Synthesize").is_disabled():
            raise ge.InputError(self.page.locator(".notice.warning").first.inner_text())
        return self.prepare_click(self.tab.get_button("Synthesize"), DRAWING)

    def prepare_generate(self) -> TimedAction:
        self.open_page("Synthesize")
        self.tab.select_segment("Whole network")
        return self.prepare_click(self.tab.get_button("Make a twin"), ('canvas[aria-label="Twin network"]', ""))

    def prepare_save(self) -> TimedAction:
        self.show_egonet(self.case.center)
        self.tab.select_tab("Node")
        self.type_node("Add or remove an edge to", self.case.neighbor)()
        self.tab.wait_until_idle()
        return self.prepare_click(self.tab.get_button("Remove the edge"), ("button", "Add the edge"))

    def prepare_undo(self) -> TimedAction:
        if not self.tab.get_button("Add the edge").count():
            self.prepare_save()()
        return self.prepare_click(
            self.page.locator(".st-key-undo button").filter(visible=True), ("button", "Remove the edge")
        )

    def prepare_export(self) -> TimedAction:
        def download() -> None:
            with self.page.expect_download(timeout=0) as started:
                self.page.mouse.down()
                self.page.mouse.up()
            started.value.path()  # waits for the last byte

        self.open_page("Download")
        self.tab.select_option("Format", "Zip")
        self.tab.get_button("Download the network").hover()
        return build_timed_action(download)  # a page cannot see its download end

    def open_page(self, title: str) -> None:
        if not self.is_open:
            self.prepare_open()()
        self.tab.open_page(title)

    def show_egonet(self, node: str) -> None:
        """The Edit page, on this node's two-hop egonet, with no suggestions open."""
        self.open_page("Edit")
        if (close := self.page.locator(".st-key-close-edit button")).count():
            close.click()
            expect(self.tab.rows).to_have_count(0)
        for center in (self.case.center, self.case.neighbor, node):  # only a change of centre leaves the overview
            if not self.page.get_by_text(f" of {node}.").count():
                self.type_node("Centre node", center)()
                self.tab.wait_until_idle()
        self.page.get_by_role("radio", name="2").click()
        self.tab.wait_until_idle()

    def type_node(self, label: str, node: str) -> Callable[[], None]:
        """Types into a search box, which is a list or, in a large network, plain text. Returns what confirms it."""
        box = self.page.get_by_label(label).and_(self.page.locator("input"))
        box.click()
        box.fill(node)
        if box.get_attribute("role") == "combobox":
            return self.page.get_by_role("option", name=node, exact=True).click
        return partial(box.press, "Enter")

    def prepare_click(self, control: Locator, result: ElementQuery) -> TimedAction:
        control.hover()
        return self.prepare_measurement(control.click, result)

    def prepare_measurement(self, action: Callable[[], None], *queries: ElementQuery) -> TimedAction:
        def measure() -> float:
            self.page.evaluate(TIMER_SCRIPT, [list(query) for query in queries])
            action()
            if isinstance(outcome := self.page.evaluate("window.elapsedSeconds"), str):
                crashed = "Traceback" in (log := self.server.read_log())
                raise RuntimeError(log.strip().splitlines()[-1]) if crashed else ge.InputError(outcome)
            return float(outcome)

        return measure
