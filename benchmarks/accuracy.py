"""Precision@k of whole-network repair, beside the classic link scores, a boosted stack and random weights.

python benchmarks/accuracy.py DATA [--networks NAME ...] [--fit SECONDS] [--columns] [--no-stack]

DATA holds a directory for each network, with edges.csv.gz and, optionally, nodes.csv.gz.
The model ranks without sampling (samples=0) and is given the true error rate.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from boosted_stack import rank_by_boosted_stack

import graphedit_core as ge
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.evaluation import baselines
from graphedit_core.network.adjacency import encode_pairs, isin_keys
from graphedit_core.network.changes import build_change_table, get_change_pairs

RATE = 0.1
KINDS = ("expand", "random", "nearby")


def run_trial(clean: ge.Network, kind: str, seed: int, options: argparse.Namespace) -> dict[str, float]:
    """Return each method's precision@k, where k is the number of errors. Methods see only the corrupted network."""
    task = RepairTask(kind, RATE)
    rng = np.random.default_rng(seed)
    errors = sample_corruption(clean.adjacency, task, rng)
    observed = clean.apply(build_change_table(clean, errors, not task.adds_edges))
    node_count = len(clean.ids)

    def compute_precision(ranking: np.ndarray) -> float:
        return float(
            isin_keys(encode_pairs(errors, node_count), encode_pairs(ranking[: len(errors)], node_count)).mean()
        )

    rank_pairs = baselines.rank_missing_edges if task.adds_edges else baselines.rank_false_edges
    results = {
        name: compute_precision(rank_pairs(observed.adjacency, name, len(errors), rng))
        for name in baselines.BASELINE_SCORES
    }
    if options.stack:
        results["Boosted stack"] = compute_precision(rank_by_boosted_stack(observed.adjacency, task, rng))

    task_name = "expand" if task.adds_edges else "denoise"
    task_options: dict[str, Any] = {"rate": RATE} if task.adds_edges else {"rate": RATE, "noise": kind}
    skeleton = observed.with_roles(nodes=None)  # the baselines read no column either
    pretrained_model = ge.Model.load_pretrained()
    runs = {"Random weights": (skeleton, ge.Model.untrained(seed=seed)), "Shipped": (skeleton, pretrained_model)}
    if options.fit:
        runs["Fitted"] = (skeleton, ge.fit(skeleton, task_name, seconds=options.fit, **task_options))
    if options.columns and len(clean.nodes.columns):
        runs["With columns"] = (observed, pretrained_model)
    for label, (network, model) in runs.items():
        suggestions = getattr(ge, task_name)(network, samples=0, model=model, **task_options).suggestions
        top_suggestions = suggestions.head(len(errors))
        results[label] = compute_precision(get_change_pairs(observed, top_suggestions))
        results[f"{label}, mean probability"] = top_suggestions["probability"].mean()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="+", help="directories under DATA; default: all")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--fit", type=float, default=0, metavar="SECONDS")
    parser.add_argument("--columns", action="store_true", help="also run the pretrained model with the node columns")
    parser.add_argument("--no-stack", dest="stack", action="store_false", help="skip the boosted stack")
    options = parser.parse_args()
    rows = {}
    for name in options.networks or sorted(path.parent.name for path in options.data.glob("*/edges.csv.gz")):
        nodes = options.data / name / "nodes.csv.gz"
        clean = ge.read(options.data / name / "edges.csv.gz", nodes=nodes if nodes.exists() else None)
        for kind in options.kinds:
            trials = [run_trial(clean, kind, seed, options) for seed in range(options.seeds)]
            rows[kind, name] = pd.DataFrame(trials).mean()
    table = pd.DataFrame(rows).T.sort_index()
    classic_table = table[list(baselines.BASELINE_SCORES)]
    table.insert(len(baselines.BASELINE_SCORES), "Best classic", classic_table.max(axis=1))
    table.insert(len(baselines.BASELINE_SCORES) + 1, "Best classic score", classic_table.idxmax(axis=1))
    print(table.round(3).to_string())


if __name__ == "__main__":
    main()
