"""A GraphEdit server on loopback, and a browser tab that uses it. The browser tests use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, Playwright, WebSocket, expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
TIMEOUT_SECONDS = 90
GRAPHEDIT_COMMAND = (sys.executable, "-c", "from graphedit_core.cli import main; main()")


def open_browser(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=CHROMIUM)


class Server:
    """Keeps its workspaces and its log in `home`."""

    def __init__(self, home: Path, *, public: bool = False, program: Sequence[str] = GRAPHEDIT_COMMAND) -> None:
        self.home = home
        self.public = public
        self.program = program
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self) -> None:
        command = [*self.program, "serve", "--host=127.0.0.1", f"--port={self.port}"]
        if self.public:
            command.append("--public")
        environment = os.environ | {"GRAPHEDIT_HOME": str(self.home), "STREAMLIT_SERVER_HEADLESS": "true"}
        with (self.home / "server.log").open("a") as log:
            self.process = subprocess.Popen(command, env=environment, cwd=self.home, stdout=log, stderr=log)
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.read_log()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def read_log(self) -> str:
        return (self.home / "server.log").read_text()

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Tab:
    """Each method returns once the app has finished responding."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.awaiting_response = False
        page.on("websocket", self._track_responses)
        page.set_default_timeout(1000 * TIMEOUT_SECONDS)
        expect.set_options(timeout=1000 * TIMEOUT_SECONDS)

    def _track_responses(self, connection: WebSocket) -> None:
        """The page looks idle until the server begins its answer, which takes a while on a busy machine."""

        def handle_sent(data: Any) -> None:
            message = BackMsg.FromString(data)
            if message.HasField("rerun_script") and not message.rerun_script.fragment_id:
                self.awaiting_response = True

        def handle_received(data: Any) -> None:
            message = ForwardMsg.FromString(data)
            if message.HasField("script_finished") and message.script_finished == ForwardMsg.FINISHED_SUCCESSFULLY:
                self.awaiting_response = False

        connection.on("framesent", handle_sent)
        connection.on("framereceived", handle_received)

    @property
    def rows(self) -> Locator:
        return self.page.locator(".review li")

    def wait_until_idle(self) -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for _ in range(2):
            self.page.wait_for_timeout(120)
            while self.awaiting_response:
                if time.monotonic() > deadline:
                    raise TimeoutError("The server did not answer.")
                self.page.wait_for_timeout(20)
            self.page.locator('[data-testid="stApp"][data-test-script-state="notRunning"]').wait_for(state="attached")
            expect(self.page.locator('.review [aria-busy="true"]')).to_have_count(0)

    def open_url(self, url: str) -> None:
        self.page.goto(url)
        self.page.get_by_test_id("stTopNavLink").first.wait_for()
        self.wait_until_idle()

    def open_page(self, title: str) -> None:
        title_text = self.page.get_by_text(
            title, exact=True
        )  # an icon's name, such as edit_note, is text in the link too
        self.page.get_by_test_id("stTopNavLink").filter(has=title_text).last.click()
        self.wait_until_idle()

    def get_button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name).filter(visible=True).first

    def click_button(self, name: str) -> None:
        self.get_button(name).click()
        self.wait_until_idle()

    def select_tab(self, name: str) -> None:
        self.page.get_by_role("tab", name=name).click()
        self.wait_until_idle()

    def select_option(self, label: str, option: str) -> None:
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.wait_until_idle()

    def select_segment(self, option: str) -> None:
        """Select an option of a segmented control."""
        self.page.get_by_role("radio", name=option, exact=True).click()
        self.wait_until_idle()

    def enter_value(self, label: str, value: object) -> None:
        box = self.page.get_by_label(label).and_(self.page.locator("input"))
        box.fill(str(value))
        box.press("Enter")
        self.wait_until_idle()

    def upload_files(self, *paths: Path) -> None:
        self.page.locator("input[type=file]").set_input_files(paths)
        self.wait_until_idle()

    def open_files(self, *paths: Path) -> None:
        self.upload_files(*paths)
        self.click_button("Open this network")
        self.page.locator(".pane canvas").first.wait_for()

    def find_edges(self, kind: str) -> None:
        self.click_button(f"Find {kind} edges")
        self.rows.first.wait_for()
        self.wait_until_idle()

    def download_file(self, name: str, directory: Path) -> Path:
        with self.page.expect_download() as download:
            self.get_button(name).click()
        path = directory / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def get_scene(self) -> dict[str, Any]:
        self.page.locator(".pane canvas").first.wait_for()
        return self.page.locator(".drawing").evaluate("root => root.drawing.scene")

    def get_screen_position(self, *nodes: str, pane: int = -1) -> tuple[float, float]:
        """Return the screen coordinates of a node, or of the midpoint of two nodes."""
        script = """(root, [paneIndex, ids]) => {
            const pane = root.drawing.panes.at(paneIndex);
            const box = pane.canvas.getBoundingClientRect();
            const points = ids.map((id) => pane.network.canvasToDOM(pane.network.getPosition(pane.indexById.get(id))));
            const getMean = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / ids.length;
            return ["x", "y"].map((axis) => box[axis] + getMean(axis));
        }"""
        x, y = self.page.locator(".drawing").evaluate(script, [pane, list(nodes)])
        return x, y

    def get_overview_position(self, label: str) -> tuple[float, float]:
        """Return the screen coordinates of the overview's node with this label."""
        script = """({ overview }, label) => {
            overview.paint();
            const node = overview.scene.labels.indexOf(label);
            const { x, y } = overview.canvas.getBoundingClientRect();
            return [x + overview.screenX[node], y + overview.screenY[node]];
        }"""
        self.page.locator(".overview canvas").wait_for()
        x, y = self.page.locator(".overview").evaluate(script, label)
        return x, y

    def wait_for_center(self, node: str) -> None:
        script = "([root, id]) => { const pane = root.drawing?.scene.panes[0]; return pane?.ids[pane.center] === id }"
        self.page.wait_for_function(script, arg=[self.page.locator(".drawing").element_handle(), node])
