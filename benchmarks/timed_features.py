"""The features that speed.py times, and how the API and the command line reach each of them."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from shapes import generate_tables

import graphedit_core as ge

TimedAction = Callable[[], float]  # runs a feature, and returns the elapsed seconds
FeatureSetups = dict[str, Callable[[], TimedAction]]  # each setup is independent of the features that ran before it

FIT_SECONDS = 5
GRAPH_COUNT = 100
EGONET_NODE_COUNT = 100
PAIR_COUNT = 100
TRIANGLE_INCREMENT = 3
CONDITIONS = ("north==1", "age>=30")
FEATURES = {
    "help": "`--help`",
    "open": "Open, with a node table",
    "overview": "Overview",
    "egonet": "Pick an egonet",
    "expand-egonet": "Expand an egonet (the first edit)",
    "denoise-egonet": "Denoise an egonet",
    "restyle": "Restyle",
    "expand": "Expand the whole network",
    "denoise": "Denoise the whole network",
    "repair": "Repair the whole network",
    "score": f"Score {PAIR_COUNT} pairs",
    "explain": f"Explain {PAIR_COUNT} pairs",
    "recommend": "Recommend for one node",
    "forecast": "Forecast, with a time column",
    "fit": f"Fit, given {FIT_SECONDS} s",
    "evaluate": "Evaluate",
    "synthesize": f"Synthesize {GRAPH_COUNT} graphs",
    "generate": "Generate a twin",
    "save": "Apply and save",
    "undo": "Undo",
    "export": "Export as a zip",
}


@dataclass(frozen=True)
class Case:
    directory: Path  # holds edges.csv, nodes.csv, timed_edges.csv and pairs.csv
    center: str  # the node of highest degree
    neighbor: str  # one of its neighbors

    @staticmethod
    def write_files(directory: Path, shape: str, edge_count: int) -> "Case":
        node_table, edge_table = generate_tables(shape, edge_count)
        node_table.to_csv(directory / "nodes.csv", index=False)
        edge_table.to_csv(directory / "edges.csv", index=False)
        shuffled_edges = edge_table.sample(frac=1, random_state=0)
        shuffled_edges.assign(time=range(len(edge_table))).to_csv(directory / "timed_edges.csv", index=False)
        pairs = shuffled_edges[:PAIR_COUNT].assign(target=lambda table: table["target"].to_numpy()[::-1])
        pairs[pairs["source"] != pairs["target"]].to_csv(directory / "pairs.csv", index=False)
        center = edge_table.melt()["value"].mode()[0]
        pair = edge_table[edge_table.eq(center).any(axis=1)].iloc[0]
        return Case(directory, str(center), str(pair[pair != center].iloc[0]))

    def create_temporary_directory(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.directory))


def build_timed_action(function: Callable[..., object], *args: Any, **options: Any) -> TimedAction:
    def run_timed() -> float:
        start_time = time.perf_counter()
        function(*args, **options)
        return time.perf_counter() - start_time

    return run_timed


@contextmanager
def open_api_features(case: Case) -> Iterator[FeatureSetups]:
    from graphedit_core.formats.samples import load_sample
    from graphedit_core.ui.drawing.colours import PLAIN, colour_by
    from graphedit_core.ui.drawing.overview import overview
    from graphedit_core.workspace.history import Provenance
    from graphedit_core.workspace.project import Project
    from graphedit_core.workspace.store import WorkspaceStore
    from graphedit_core.workspace.workspace import Workspace

    ge.expand(load_sample("karate"))  # imports are timed through the command line
    overview(load_sample("karate"), PLAIN)
    load_network = cache(partial(ge.read, case.directory / "edges.csv", nodes=case.directory / "nodes.csv"))
    pairs = pd.read_csv(case.directory / "pairs.csv", dtype=str)

    def find_region() -> list[Any]:
        return ge.egonet(load_network(), case.center, max_nodes=EGONET_NODE_COUNT)

    def prepare_restyle() -> TimedAction:
        triangles = ge.region_style(load_network(), find_region())["triangles"] + TRIANGLE_INCREMENT
        return build_timed_action(ge.restyle, load_network(), find_region(), {"triangles": triangles})

    def prepare_history(*, undo: bool) -> TimedAction:
        workspace = Workspace.create(
            WorkspaceStore(case.create_temporary_directory()), Project(name="timed", original=load_network())
        )
        edges = load_network().edges[["source", "target"]].assign(action="remove")
        commit = partial(workspace.commit, Provenance(title="timed"))
        if not undo:
            return build_timed_action(commit, edges[:10])
        commit(edges[:10])
        commit(edges[-10:])  # so that the undo has a step left to replay
        return build_timed_action(workspace.undo)

    yield {
        "open": lambda: build_timed_action(load_network),
        "overview": lambda: build_timed_action(
            lambda opened: overview(opened, colour_by(opened, "north")), load_network()
        ),
        "egonet": lambda: build_timed_action(ge.egonet, load_network(), case.center, max_nodes=EGONET_NODE_COUNT),
        "expand-egonet": lambda: build_timed_action(ge.expand, load_network(), find_region()),
        "denoise-egonet": lambda: build_timed_action(ge.denoise, load_network(), find_region()),
        "restyle": prepare_restyle,
        "expand": lambda: build_timed_action(ge.expand, load_network(), samples=0),
        "denoise": lambda: build_timed_action(ge.denoise, load_network(), samples=0),
        "repair": lambda: build_timed_action(ge.repair_network, load_network(), samples=0),
        "score": lambda: build_timed_action(ge.score_pairs, load_network(), pairs),
        "explain": lambda: build_timed_action(ge.explain_pairs, load_network(), pairs),
        "recommend": lambda: build_timed_action(ge.recommend_edges, load_network(), [case.neighbor]),
        "forecast": lambda: build_timed_action(ge.forecast_edges, ge.read(case.directory / "timed_edges.csv")),
        "fit": lambda: build_timed_action(ge.fit, load_network(), seconds=FIT_SECONDS),
        "evaluate": lambda: build_timed_action(ge.evaluate, load_network()),
        "synthesize": lambda: build_timed_action(
            ge.synthesize, load_network(), [*map(ge.Condition.parse, CONDITIONS)], count=GRAPH_COUNT
        ),
        "generate": lambda: build_timed_action(ge.generate, load_network()),
        "save": partial(prepare_history, undo=False),
        "undo": partial(prepare_history, undo=True),
        "export": lambda: build_timed_action(ge.write, load_network(), case.create_temporary_directory() / "out.zip"),
    }


@contextmanager
def open_cli_features(case: Case) -> Iterator[FeatureSetups]:
    def run_command(line: str) -> None:
        command = [str(Path(sys.executable).with_name("graphedit")), *line.split()]
        process = subprocess.run(command, cwd=case.directory, capture_output=True, text=True)
        if process.returncode:
            message = process.stderr[-300:] or f"Exit status {process.returncode}"
            if process.returncode > 0 and "Traceback" not in process.stderr and "usage:" not in process.stderr:
                raise ge.InputError(message)
            raise RuntimeError(message)

    input_arguments = "edges.csv --nodes nodes.csv"
    region_arguments = f"--center {case.center} --max-nodes {EGONET_NODE_COUNT}"
    condition_arguments = " ".join(f"--condition {condition}" for condition in CONDITIONS)
    command_lines = {
        "help": "--help",
        "open": f"info {input_arguments}",
        "expand-egonet": f"expand {input_arguments} {region_arguments} --samples 10",
        "denoise-egonet": f"denoise {input_arguments} {region_arguments} --samples 10",
        "restyle": f"restyle {input_arguments} {region_arguments} --triangles +{TRIANGLE_INCREMENT}",
        "expand": f"expand {input_arguments}",
        "denoise": f"denoise {input_arguments}",
        "repair": f"repair {input_arguments}",
        "score": f"score {input_arguments} pairs.csv",
        "explain": f"explain {input_arguments} pairs.csv",
        "recommend": f"recommend {input_arguments} --node {case.neighbor}",
        "forecast": "forecast timed_edges.csv",
        "fit": f"fit {input_arguments} model.safetensors --seconds {FIT_SECONDS}",
        "evaluate": f"evaluate {input_arguments}",
        "synthesize": f"synthesize {input_arguments} --count {GRAPH_COUNT} {condition_arguments}",
        "generate": f"generate {input_arguments}",
        "export": f"convert {input_arguments} out.zip",
    }
    yield {name: partial(build_timed_action, run_command, line) for name, line in command_lines.items()}
