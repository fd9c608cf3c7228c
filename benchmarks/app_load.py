"""A public server under load: ten visitors at once, one of them fitting, and then memory over 200 edits.

python benchmarks/app_load.py DATA/facebook

Visitors' browsers would run on their own machines, so each is played by a WebSocket client that sends what a browser
sends. An edit is timed from pressing the button until the page with its suggestions has arrived. The reasons
for the suggestions arrive later, while the visitor pauses. With --distinct, no two visitors have equal networks.
"""

import argparse
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from app_driver import TIMEOUT_SECONDS, Server
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from graphedit_core import formats
from graphedit_core.network.network import Network
from graphedit_core.workspace.limits import MEGABYTE, PUBLIC_LIMITS
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.workspace import Workspace

POLL_INTERVAL_SECONDS = 0.5  # of the page's request for reasons
DROPPED_FRACTION = 0.01  # of the edges, to make a visitor's network distinct


class Visitor:
    def __init__(self, server: Server, network: Network, *, page: str = "edit", seed: int = 0) -> None:
        workspace = Workspace.create(
            WorkspaceStore(server.home / "visitors", PUBLIC_LIMITS), Project(name="load", original=network)
        )
        workspace.update_view_state(hops=2)
        self.token = workspace.token
        self.page = page
        self.rng = random.Random(seed)
        self.socket = connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", max_size=None, proxy=None, legacy=True)
        self.widgets: dict[str, Any] = {}
        self.cached: dict[str, ForwardMsg] = {}
        self.progress_fragment_id = ""  # the fragment that polls a running job, or the pending reasons
        self.page_hash = ""
        self.errors: list[str] = []
        self.rerun_script()

    def rerun_script(self, *, fragment: str = "", **widget: Any) -> None:
        self.cached = dict(list(self.cached.items())[-10:])  # the last used
        request = BackMsg()
        state = request.rerun_script
        state.page_name = self.page
        state.query_string = f"w={self.token}"
        state.fragment_id = fragment
        state.page_script_hash = self.page_hash
        state.is_auto_rerun = bool(fragment)
        state.cached_message_hashes.extend(self.cached)
        if widget:
            state.widget_states.widgets.add(**widget)
        self.socket.send(request.SerializeToString())
        while not self._receive_message():
            pass

    def _receive_message(self) -> bool:
        message = ForwardMsg.FromString(self.socket.recv(TIMEOUT_SECONDS, decode=False))
        if message.ref_hash:
            message = self.cached.pop(message.ref_hash)
        if message.metadata.cacheable:
            self.cached[message.hash] = message
        kind = message.WhichOneof("type")
        element = message.delta.new_element
        if kind == "navigation":  # starts every run of the whole page
            self.widgets = {}
            self.progress_fragment_id = ""
            self.page_hash = message.navigation.page_script_hash
        elif kind == "auto_rerun":
            self.progress_fragment_id = message.auto_rerun.fragment_id or message.auto_rerun.fragment_ids[0]
        elif (name := element.WhichOneof("type")) in ("button", "selectbox"):
            self.widgets[getattr(element, name).label] = getattr(element, name)
        elif name == "exception" or 'role="alert"' in element.html.body:
            self.errors.append(element.exception.message or element.html.body)
        return kind == "script_finished" and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN

    def click_button(self, label: str) -> None:
        button = next(widget for name, widget in self.widgets.items() if name.startswith(label))
        self.rerun_script(id=button.id, trigger_value=True)

    def wait_for_job(self) -> None:
        while "Cancel" in self.widgets:
            time.sleep(0.1)  # with the fragment's own wait, as often as a browser asks
            self.rerun_script(fragment=self.progress_fragment_id)

    def wait_seconds(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (remaining_seconds := deadline - time.monotonic()) > 0:
            time.sleep(min(remaining_seconds, POLL_INTERVAL_SECONDS))
            if self.progress_fragment_id and remaining_seconds > POLL_INTERVAL_SECONDS:
                self.rerun_script(fragment=self.progress_fragment_id)

    def time_edit(self) -> tuple[float, float]:
        """Pick a node, find missing or false edges, and apply them. Returns the seconds for the pick and the edit."""
        picker = self.widgets["Centre node"]
        started = time.perf_counter()
        self.rerun_script(id=picker.id, string_value=self.rng.choice(picker.options))
        picked = time.perf_counter()
        self.click_button(self.rng.choice(["Find missing edges", "Find false edges"]))
        self.wait_for_job()
        shown = time.perf_counter()
        self.click_button("Apply")
        return picked - started, shown - picked


def drop_random_edges(network: Network, seed: int) -> Network:
    edges = network.edges.sample(frac=1 - DROPPED_FRACTION, random_state=seed)
    return Network(network.nodes, edges, network.directed)


def measure_latency(server: Server, networks: list[Network], *, seconds: float, pause: float) -> None:
    visitors = len(networks)
    editors = [Visitor(server, network, seed=seed) for seed, network in enumerate(networks[:-1])]
    editors[0].time_edit()  # waits for the model to load
    fitting_visitor = Visitor(server, networks[-1], page="model")
    fitting_visitor.click_button("Fit to this network")
    deadline = time.monotonic() + seconds

    def edit_until_deadline(visitor: Visitor) -> list[tuple[float, float]]:
        times = []
        while time.monotonic() < deadline:
            visitor.wait_seconds(visitor.rng.uniform(0, 2 * pause))
            times.append(visitor.time_edit())
        return times

    with ThreadPoolExecutor(visitors) as pool:
        fitting = pool.submit(fitting_visitor.wait_for_job)
        times_by_visitor = list(pool.map(edit_until_deadline, editors))
        fitting.result()
    fit_seconds = time.monotonic() - (deadline - seconds)
    times = np.concatenate(times_by_visitor)
    errors = [error for visitor in (*editors, fitting_visitor) for error in visitor.errors]
    print(f"{visitors} visitors, one fitting: {len(times)} edits, {len(errors)} errors", *set(errors), sep="\n")
    if errors:
        print(server.read_log())
    print(f"The fit ended after {fit_seconds:.0f} s")
    columns: dict[str, Any] = {
        "Picking a node": times[:, 0],
        "Edit shown (target 2.5 s)": times[:, 1],
        "A visitor's first edit under load": [visitor_times[0][1] for visitor_times in times_by_visitor],
        "Later edits": [edit for visitor_times in times_by_visitor for _, edit in visitor_times[1:]] or [np.nan],
    }
    for name, column in columns.items():
        print(f"{name}: median {np.median(column):.2f} s, 95th percentile {np.percentile(column, 95):.2f} s")
    for visitor in (*editors, fitting_visitor):
        visitor.socket.close()


def measure_memory(server: Server, network: Network, *, edits: int) -> None:
    visitor = Visitor(server, network)
    process = psutil.Process(server.process.pid)
    for edit_count in range(1, edits + 1):
        visitor.time_edit()
        if edit_count % max(edits // 10, 1) == 0:
            print(
                f"After {edit_count} edits: {process.memory_info().rss / MEGABYTE:.0f} MB, {len(visitor.errors)} errors"
            )
    visitor.socket.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("network", type=Path, help="a directory with edges.csv.gz, and optionally nodes.csv.gz")
    parser.add_argument("--visitors", type=int, default=10, help="0 skips this part")
    parser.add_argument("--distinct", action="store_true", help="each visitor lacks a different 1%% of the edges")
    parser.add_argument("--seconds", type=float, default=55)
    parser.add_argument("--pause", type=float, default=3, help="a visitor's mean seconds between edits")
    parser.add_argument("--edits", type=int, default=200, help="0 skips this part")
    arguments = parser.parse_args()
    network = formats.open_files(
        [(path.name, path.read_bytes()) for path in arguments.network.glob("*.csv.gz")]
    ).network

    with tempfile.TemporaryDirectory() as home:
        if arguments.visitors:
            seeds = range(arguments.visitors)
            networks = [drop_random_edges(network, seed) if arguments.distinct else network for seed in seeds]
            with Server(Path(home), public=True) as server:
                measure_latency(server, networks, seconds=arguments.seconds, pause=arguments.pause)
        if arguments.edits:
            with Server(Path(home), public=True) as server:
                measure_memory(server, network, edits=arguments.edits)


if __name__ == "__main__":
    main()
