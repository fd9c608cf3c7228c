"""Read times of large files: a CSV edge list, and GraphML compared with networkx.

python benchmarks/reading.py
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

import graphedit_core as ge

EDGES_PER_NODE = 10


class Timing(NamedTuple):
    wall_seconds: float
    cpu_seconds: float


def generate_network(edge_count: int) -> ge.Network:
    """Return a uniform random multigraph with an edge column `weight` and a node column `group`."""
    rng = np.random.default_rng(0)
    node_count = max(edge_count // EDGES_PER_NODE, 2)
    edges = pd.DataFrame(rng.integers(node_count, size=(edge_count, 2)), columns=["source", "target"]).astype("str")
    nodes = pd.DataFrame({"group": rng.choice(["north", "south"], node_count)}, index=np.arange(node_count).astype(str))
    return ge.Network(nodes, edges.assign(weight=rng.random(edge_count).round(3)))


def measure_read_time(read_file: Callable[[Path], object], path: Path, repeat_count: int) -> Timing:
    """Return the timing of the run with the lowest wall-clock time."""
    timings = []
    for _ in range(repeat_count):
        wall_start = time.perf_counter()
        cpu_start = time.process_time()
        read_file(path)
        timings.append(Timing(time.perf_counter() - wall_start, time.process_time() - cpu_start))
    return min(timings)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--csv-edges", type=int, default=1_000_000)
    parser.add_argument("--graphml-edges", type=int, default=200_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory, "edges.csv")
        graphml_path = Path(directory, "network.graphml")
        generate_network(arguments.csv_edges).edges.to_csv(csv_path, index=False)
        nx.write_graphml(generate_network(arguments.graphml_edges).to_networkx(), graphml_path)
        csv_timing = measure_read_time(ge.read, csv_path, arguments.repeats)
        graphml_timing = measure_read_time(ge.read, graphml_path, arguments.repeats)
        networkx_timing = measure_read_time(nx.read_graphml, graphml_path, arguments.repeats)
    timings = {
        f"CSV, {arguments.csv_edges:,} edges": csv_timing,
        f"GraphML, {arguments.graphml_edges:,} edges": graphml_timing,
        "The same with networkx": networkx_timing,
    }
    print("| File | Seconds | CPU seconds |\n|---|---|---|")
    for label, timing in timings.items():
        print(f"| {label} | {timing.wall_seconds:.2f} | {timing.cpu_seconds:.2f} |")
    speedup = networkx_timing.wall_seconds / graphml_timing.wall_seconds
    print(f"\nGraphML reads {speedup:.1f} times as fast as with networkx.")


if __name__ == "__main__":
    main()
