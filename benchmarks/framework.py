"""The SGDM paper's editing tables, for each backbone with and without global context.

python benchmarks/framework.py DATA [--steps N] [--long-steps N] [--cache FILE]

DATA holds cora/edges.csv.gz and polblogs/edges.csv.gz. BA-Shapes is generated. A rerun resumes from the cache.
"""

import argparse
import json
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import graphedit_core as ge
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.evaluation.edit_metrics import compute_egonet_metrics
from graphedit_core.formats.samples import load_sample
from graphedit_core.network.adjacency import build_simple_adjacency, get_edge_pairs
from graphedit_core.network.changes import build_change_table
from graphedit_core.network.constraints import get_removable_mask

NETWORKS = ("ba-shapes", "cora", "polblogs")
TASKS = ("expand", "denoise")
BACKBONES = ("digress", "edge", "gdss")
CONTEXTS = ("laplacian", "none")
MIN_F1 = 0.24
MIN_RATIO_TO_UNTRAINED = 3
MIN_RATIO_TO_CHANCE = 1.5  # the egonets are so small that adding every pair would pass the other two thresholds


@dataclass(frozen=True, kw_only=True)
class Case:
    task: str
    task_options: dict[str, Any]
    observed: ge.Network
    errors: np.ndarray  # (error_count, 2) node indices
    egonet_count: int
    max_nodes: int

    def compute_metrics(self, model: ge.Model | None, procedure: str) -> dict[str, float]:
        """Return the paper's metrics over ten samples of each egonet, and the F1 of as many random changes."""
        rng = np.random.default_rng(0)
        run_task = getattr(ge, self.task)

        @cache
        def edit_region(region: tuple[Hashable, ...]) -> ge.Edit:
            return run_task(self.observed, region, model=model, procedure=procedure, **self.task_options)

        def edit_region_randomly(region: tuple[Hashable, ...]) -> ge.Edit:
            edit = edit_region(region)
            frames = [[edit.suggestions.sample(len(sample), random_state=rng)] for sample in edit.samples]
            return replace(edit, frames=frames)

        metrics = self._compute_egonet_metrics(edit_region)
        return metrics | {"chance_f1": self._compute_egonet_metrics(edit_region_randomly)["f1"]}

    def _compute_egonet_metrics(self, edit_region: Callable[[tuple[Hashable, ...]], ge.Edit]) -> dict[str, float]:
        return compute_egonet_metrics(
            self.observed,
            self.errors,
            lambda region: edit_region(tuple(region)),
            adds_edges=self.task == "expand",
            egonet_count=self.egonet_count,
            max_nodes=self.max_nodes,
            rng=np.random.default_rng(0),
        )


def sample_house_errors(clean: ge.Network, task: RepairTask, rng: np.random.Generator) -> np.ndarray:
    """Sample errors inside the houses of BA-Shapes. Deletions keep the whole network connected, not each house."""
    edges = get_edge_pairs(clean.adjacency)
    is_house_node = (clean.nodes["role"] != "core").to_numpy()
    house_edges = edges[is_house_node[edges].all(axis=1)]
    if not task.adds_edges:
        return sample_corruption(build_simple_adjacency(house_edges, len(clean.ids)), task, rng)
    house_edges = rng.permutation(house_edges)
    return house_edges[get_removable_mask(clean.adjacency, house_edges)][: round(task.rate * len(house_edges))]


def build_case(name: str, task: str, options: argparse.Namespace) -> Case:
    """Delete or insert 10% of the edges or, in BA-Shapes, 5% of the house edges."""
    rng = np.random.default_rng(options.seed)
    is_ba_shapes = name == "ba-shapes"
    rate = 0.05 if is_ba_shapes else 0.1
    noise = "nearby" if is_ba_shapes else "random"
    repair_task = RepairTask.from_options(task, rate, noise)
    if is_ba_shapes:
        clean = load_sample(name).with_roles(nodes=None)  # the column `role` would reveal the errors
        errors = sample_house_errors(clean, repair_task, rng)
    else:
        clean = ge.read(options.data / name / "edges.csv.gz")
        errors = sample_corruption(clean.adjacency, repair_task, rng)
    egonet_count = options.egonets
    max_nodes = options.max_nodes
    if is_ba_shapes and repair_task.adds_edges:
        egonet_count = 40
        max_nodes = 200
    return Case(
        task=task,
        task_options={"rate": rate} if repair_task.adds_edges else {"rate": rate, "noise": noise},
        observed=clean.apply(build_change_table(clean, errors, not repair_task.adds_edges)),
        errors=errors,
        egonet_count=egonet_count,
        max_nodes=max_nodes,
    )


def run_trial(case: Case, backbone: str, context: str, step_count: int, seed: int) -> list[dict[str, Any]]:
    """Fit one model, and return a row of metrics for each sampling procedure."""
    model = None
    start_time = time.process_time()
    if backbone != "shipped":
        model = ge.fit(
            case.observed,
            case.task,
            backbone=backbone,
            context=context,
            steps=step_count,
            seed=seed,
            **case.task_options,
        )
    fit_seconds = time.process_time() - start_time
    procedures = ("observed", "noise") if step_count > 0 or model is None else ("observed",)
    return [
        {"procedure": procedure, **case.compute_metrics(model, procedure), "fit_cpu_s": fit_seconds}
        for procedure in procedures
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="+", default=NETWORKS)
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--backbones", nargs="+", choices=[*BACKBONES, "shipped"], default=[*BACKBONES, "shipped"])
    parser.add_argument("--contexts", nargs="+", choices=[*CONTEXTS, "anchors"], default=CONTEXTS)
    parser.add_argument("--steps", type=int, default=200, help="of each fit")
    parser.add_argument("--long-steps", type=int, default=2000, help="of each fit for BA-Shapes expansion")
    parser.add_argument("--egonets", type=int, default=8, help="BA-Shapes expansion always takes up to 40")
    parser.add_argument("--max-nodes", type=int, default=50, help="in an edited egonet; 200 for BA-Shapes expansion")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, metavar="FILE", help="a JSON file of completed trials")
    options = parser.parse_args()
    cached_rows = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}

    rows = []
    for name, task in product(options.networks, options.tasks):
        case = build_case(name, task, options)
        step_counts = (options.long_steps, 0) if name == "ba-shapes" and task == "expand" else (options.steps,)
        for backbone in options.backbones:
            fit_settings = [("laplacian", 0)] if backbone == "shipped" else product(options.contexts, step_counts)
            for context, step_count in fit_settings:
                labels = {"network": name, "task": task, "backbone": backbone, "context": context, "steps": step_count}
                key = json.dumps([*labels.values(), case.egonet_count, case.max_nodes, options.seed])
                if key not in cached_rows:
                    cached_rows[key] = run_trial(case, backbone, context, step_count, options.seed)
                    if options.cache:
                        options.cache.write_text(json.dumps(cached_rows))
                rows += [labels | row for row in cached_rows[key]]
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    check_learning(table)


def check_learning(table: pd.DataFrame) -> None:
    """Exit with an error unless each backbone beats MIN_F1, random weights and chance on BA-Shapes expansion.

    The samples start from the observed graph. The paper's start from noise, so this is no comparison with the paper.
    """
    failures = []
    rows = table.query("network == 'ba-shapes' and task == 'expand' and procedure == 'observed'")
    for (backbone, context), trials in rows[rows["backbone"] != "shipped"].groupby(["backbone", "context"]):
        fitted_f1, untrained_f1 = trials["f1"]
        chance_f1 = trials["chance_f1"].iloc[0]
        passed = fitted_f1 >= max(MIN_F1, MIN_RATIO_TO_UNTRAINED * untrained_f1, MIN_RATIO_TO_CHANCE * chance_f1)
        status = "ok" if passed else "LOW"
        print(f"{backbone}, context {context}: F1 {fitted_f1:.3f}, untrained {untrained_f1:.3f}: {status}")
        if not passed:
            failures.append(f"{backbone} with context {context}")
    if failures:
        raise SystemExit(f"F1 is below the threshold for: {', '.join(failures)}.")


if __name__ == "__main__":
    main()
