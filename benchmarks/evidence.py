"""Precision@k with all evidence, beside the skeleton alone, random weights and the best baseline of `ge.evaluate`.

python benchmarks/evidence.py DATA [--networks NAME ...] [--tasks TASK ...] [--seed SEED] [--no-random-weights]

DATA holds a directory for each network (see rich_networks.py). Every method ranks the links of the same split.

missing, false   A tenth of the links is deleted or inserted at random, and the model is given that rate.
forecast         The last tenth of the new links, among nodes that already have one.
repeats          All links of that period. The baselines include the last period's busiest pairs.

"Skeleton" is the pretrained model on the simple undirected graph without columns. It has no times, so its forecast
is `ge.expand`. "Random weights" replaces the denoiser and still adapts, so it shows what adaptation alone achieves.
The best baseline is chosen on the test links, which favors it.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from rich_networks import read_network

import graphedit_core as ge
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.evaluation.baselines import convert_pairs_to_links, rank_by_baselines
from graphedit_core.evaluation.evaluate import run_split_task
from graphedit_core.evaluation.ranking_metrics import compute_precision_at_k
from graphedit_core.evaluation.splits import Split, split_by_corruption, split_by_time
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.history import plan_growth_cuts
from graphedit_core.network.adjacency import get_edge_pairs
from graphedit_core.network.changes import get_change_pairs

RATE = 0.1
REPAIR_TASKS = {"missing": RepairTask("expand", RATE), "false": RepairTask("random", RATE)}
TASKS = (*REPAIR_TASKS, "forecast", "repeats")


def rank_by_model(split: Split, model: ge.Model | None, *, include_repeats: bool = False) -> np.ndarray:
    if include_repeats:
        edit: ge.Edit = ge.forecast_edges(split.observed, include_repeats=True, model=model)
    else:
        edit = run_split_task(split, model=model)
    return get_change_pairs(split.observed, edit.suggestions)


def rank_by_skeleton(split: Split) -> np.ndarray:
    observed = split.observed
    edges = pd.DataFrame(observed.ids.to_numpy()[get_edge_pairs(observed.adjacency)], columns=["source", "target"])
    skeleton = ge.Network(observed.nodes[[]], edges)
    task = "expand" if split.adds_edges else "denoise"
    pairs = rank_by_model(replace(split, task=task, observed=skeleton), None)
    return convert_pairs_to_links(observed, pairs, adds_edges=split.adds_edges)


def rank_busiest_links(network: ge.Network) -> np.ndarray:
    """Rank links by their rows in the last period of the default horizon, and then by all their rows."""
    evidence = get_evidence(network)
    table = evidence.table
    assert table.times is not None
    start_rank = plan_growth_cuts(table)[0][0]
    recent_counts = table.sum_by_link(np.where(table.times >= start_rank, 1.0, 0.0))
    return evidence.orient(table.links[np.lexsort([-table.sum_by_link(), -recent_counts])])


def run_trial(network: ge.Network, task: str, options: argparse.Namespace) -> list[str]:
    """Return the cells of one table row, after the network and the task."""
    rng = np.random.default_rng(options.seed)
    include_repeats = task == "repeats"
    if task in REPAIR_TASKS:
        split = split_by_corruption(network, REPAIR_TASKS[task], rng)
    else:
        split = split_by_time(network, include_repeats=include_repeats)
    target_count = len(split.target_links)

    def compute_precision(ranking: np.ndarray) -> float:
        return compute_precision_at_k(split.get_target_mask(ranking), target_count)

    rankings = rank_by_baselines(split.observed, target_count, rng, adds_edges=split.adds_edges)
    if include_repeats:
        rankings["Last period's busiest pairs"] = rank_busiest_links(split.observed)
    baseline_precisions = pd.Series({name: compute_precision(ranking) for name, ranking in rankings.items()})

    model_rankings = [rank_by_model(split, None, include_repeats=include_repeats), None, None]
    if not include_repeats:
        model_rankings[1] = rank_by_skeleton(split)
    if options.random_weights:
        untrained_model = ge.Model.untrained(seed=options.seed)
        model_rankings[2] = rank_by_model(split, untrained_model, include_repeats=include_repeats)
    return [
        f"{target_count:,}",
        *("n/a" if ranking is None else f"{compute_precision(ranking):.3f}" for ranking in model_rankings),
        f"{baseline_precisions.max():.3f} ({baseline_precisions.idxmax()})",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="+", help="default: every directory in DATA")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--random-weights", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()

    print("| Network | Task | k | GraphEdit | Skeleton | Random weights | Best baseline |")
    print("|---|---|---|---|---|---|---|")
    for name in options.networks or sorted(path.parent.name for path in options.data.glob("*/about.json")):
        network, _ = read_network(options.data / name)
        for task in options.tasks:
            if task in REPAIR_TASKS or network.roles.time is not None:
                print("|", " | ".join([name, task, *run_trial(network, task, options)]), "|", flush=True)


if __name__ == "__main__":
    main()
