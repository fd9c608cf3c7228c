"""Twins without privacy against their networks, and how the time grows with the edges.

    python benchmarks/twins.py DATA [NETWORK ...] [--fit SECONDS | --steps N] [--controls] [--edges N ...]

DATA holds a directory for each network, with edges.csv.gz. "five statistics" is the mean relative error over those of
SGDM's table 12, four of which guidance matches. Read it beside "copied", the edge overlap. Guidance does not target
the path length, mean clustering or modularity.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

import graphedit_core as ge

# SGDM, table 12
PAPER_STATISTICS = ["power law exponent", "triangles", "transitivity", "path length", "assortativity"]


def iterate_variants(network: ge.Network, options: argparse.Namespace) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "shipped", {}
    model = None
    if options.fit or options.steps:
        model = ge.fit(network, "generate", seconds=options.fit or 60, steps=options.steps)
        yield f"fitted, {model.metadata.steps} steps", {"model": model}
    if options.controls:
        yield f"{'fitted' if model else 'shipped'}, no guidance", {"model": model, "guided": False}
        yield "random weights", {"model": ge.Model.untrained()}


def run_trial(network: ge.Network, **twin_options: Any) -> dict[str, float]:
    start_time = time.perf_counter()
    start_cpu_time = time.process_time()
    twin = ge.twin(network, epsilon=None, **twin_options)
    timings = {"seconds": time.perf_counter() - start_time, "CPU seconds": time.process_time() - start_cpu_time}
    errors = ge.compare(network, twin.network)["error"]
    return {
        "five statistics": errors[PAPER_STATISTICS].mean(),
        "copied": twin.copied,
        **errors.drop("nodes"),
        **timings,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("networks", nargs="*")
    parser.add_argument("--fit", type=float, metavar="SECONDS")
    parser.add_argument("--steps", type=int)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--controls", action="store_true", help="also run without guidance, and with random weights")
    parser.add_argument("--edges", type=int, nargs="+", default=[], help="sizes of sparse generated networks to time")
    options = parser.parse_args()
    rows = {}
    for name in options.networks:
        network = ge.read(options.data / name / "edges.csv.gz")
        for title, twin_options in iterate_variants(network, options):
            trials = [run_trial(network, seed=seed, **twin_options) for seed in range(options.seeds)]
            rows[name, title] = pd.DataFrame(trials).mean()
    for edge_count in options.edges:
        network = ge.Network.from_networkx(nx.powerlaw_cluster_graph(edge_count // 3, 3, 0.3, seed=0))
        rows[f"{edge_count:,} edges", "shipped"] = pd.Series(run_trial(network))
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
