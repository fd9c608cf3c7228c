"""Kill a process at random moments while it saves, and check that every acknowledged edit is stored."""

import multiprocessing
import random
import time

import pandas as pd

from graphedit_core.network.network import Network
from graphedit_core.workspace.project import Project
from graphedit_core.workspace.workspace import Workspace

WRITER_SCRIPT = """
import pandas as pd
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.workspace import Workspace

workspace = Workspace(store, token)
while True:
    node = workspace.project.history_index + 1
    # The long title makes a save span many pages, so that kills interrupt it.
    changes = pd.DataFrame({"source": [0], "target": [node], "action": ["add"]})
    workspace.commit(Provenance(title="x" * 100_000), changes)
    pipe.send(node)
"""


def test_no_acknowledged_edit_is_lost(store):
    edges = pd.DataFrame({"source": [0], "target": [999]})
    token = Workspace.create(
        store, Project(name="star", original=Network(pd.DataFrame(index=range(1000)), edges))
    ).token
    # A fork server imports pandas once for all child processes. Windows has none, and spawns each.
    has_fork_server = "forkserver" in multiprocessing.get_all_start_methods()
    context = multiprocessing.get_context("forkserver" if has_fork_server else "spawn")
    if has_fork_server:
        context.set_forkserver_preload(["graphedit_core.workspace.workspace"])
    rng = random.Random(0)
    acknowledged_count = 0
    while acknowledged_count < 100:
        receiver, sender = context.Pipe(duplex=False)
        writer = context.Process(target=exec, args=(WRITER_SCRIPT, {"store": store, "token": token, "pipe": sender}))
        writer.start()
        sender.close()
        receiver.recv()
        start_time = time.perf_counter()
        acknowledged_count = receiver.recv()
        time.sleep(rng.uniform(0, 2) * (time.perf_counter() - start_time))
        writer.kill()
        writer.join()
        try:
            while True:
                acknowledged_count = receiver.recv()
        except (EOFError, OSError):
            pass

        targets = Workspace(store, token).network.edges["target"].tolist()[1:]
        assert targets in (list(range(1, acknowledged_count + 1)), list(range(1, acknowledged_count + 2)))
