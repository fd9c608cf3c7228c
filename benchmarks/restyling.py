"""SGDM's style transfer, with exact guidance beside the three regressors.

    python benchmarks/restyling.py [DATA NETWORK ...] [--seconds 60 | --steps N]

Runs on BA-Shapes, then on each DATA/NETWORK/edges.csv.gz. A tenth of the edges are hidden first, so an added edge can
be checked. Each target is 3 above the count in a 2-hop egonet of at most 50 nodes. The control has the fitted
denoiser and regressors with random weights.
"""

import argparse
from collections.abc import Hashable
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

import graphedit_core as ge
from graphedit_core.diffusion.guidance.regressor import REGRESSOR_ARCHITECTURES
from graphedit_core.diffusion.process.corruption import sample_deleted_edges
from graphedit_core.formats.samples import load_sample
from graphedit_core.network.adjacency import get_induced_subgraph, has_edges
from graphedit_core.network.changes import ADD, build_change_table, get_change_pairs
from graphedit_core.network.style import STYLE_PROPERTIES, get_upper_bounds
from graphedit_core.runtime.devices import CPU
from graphedit_core.training.objectives.restyle import build_regressors

HIDDEN_EDGE_FRACTION = 0.1
TARGET_INCREMENT = 3


def run_trial(
    clean: ge.Network, observed: ge.Network, region: list[Hashable], name: str, guidance: str, model: ge.Model | None
) -> dict[str, float]:
    """Raise the property `name` of `region` by TARGET_INCREMENT, and count the added edges that are in `clean`."""
    counts = ge.region_style(observed, region)
    targets = {name: counts[name] + TARGET_INCREMENT}
    constraints = ge.Constraints(keep_connected=False)  # as in the paper, every pair may change
    edit = ge.restyle(observed, region, targets, samples=1, guidance=guidance, constraints=constraints, model=model)
    added_pairs = get_change_pairs(observed, edit.suggestions[edit.suggestions["action"] == ADD])
    hidden_degree_sum = get_induced_subgraph(clean.adjacency, clean.get_node_indices(region)).nnz - counts["degree_sum"]
    chance_precision = hidden_degree_sum / (get_upper_bounds(len(region))["degree_sum"] - counts["degree_sum"])
    return {
        "absolute_error": abs(edit.reached[name] - edit.targets[name]),
        "change_count": len(edit.suggestions),
        "added_count": len(added_pairs),
        "hit_count": has_edges(clean.adjacency, added_pairs).sum(),
        "chance_hit_count": chance_precision * len(added_pairs),
    }


def is_target_feasible(network: ge.Network, region: list[Hashable], name: str) -> bool:
    return ge.region_style(network, region)[name] + TARGET_INCREMENT <= get_upper_bounds(len(region))[name]


def format_means(trials: list[dict[str, float]]) -> str:
    means = pd.DataFrame(trials).mean()
    added_count = max(means["added_count"], 1e-9)
    precision = means["hit_count"] / added_count
    chance_precision = means["chance_hit_count"] / added_count
    return f"{means['absolute_error']:.2f} | {means['change_count']:.1f} | {precision:.3f} | {chance_precision:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("networks", nargs="*")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--regions", type=int, default=30)
    options = parser.parse_args()
    networks = {"ba-shapes": load_sample("ba-shapes").with_roles(nodes=None)}  # the paper reads no node column
    networks |= {name: ge.read(options.data / name / "edges.csv.gz") for name in options.networks}
    print("| Network | Target | Guidance | MAE | Changes | Added edges that are real | By chance |")
    for title, clean in networks.items():
        rng = np.random.default_rng(0)
        hidden_pairs = sample_deleted_edges(clean.adjacency, HIDDEN_EDGE_FRACTION, rng, keep_connected=True)
        observed = clean.apply(build_change_table(clean, hidden_pairs, False))
        fitted_model = ge.fit(observed, "restyle", seconds=options.seconds, steps=options.steps)
        random_state = build_regressors(REGRESSOR_ARCHITECTURES, 0).state_dict()
        control_model = ge.Model(fitted_model.get_denoiser(CPU), fitted_model.metadata, random_state)
        variants: dict[str, tuple[str, ge.Model | None]] = {"exact": ("exact", None)}
        for architecture in REGRESSOR_ARCHITECTURES:
            variants[architecture] = (architecture, fitted_model)
            variants[f"{architecture}, random weights"] = (architecture, control_model)
        candidates = [ge.egonet(observed, node, max_nodes=50) for node in rng.permutation(observed.ids)[:500]]
        for name in STYLE_PROPERTIES:
            feasible_regions = (region for region in candidates if is_target_feasible(observed, region, name))
            regions = list(islice(feasible_regions, options.regions))
            for label, (guidance, model) in variants.items():
                trials = [run_trial(clean, observed, region, name, guidance, model) for region in regions]
                print(f"| {title} | {name} | {label} | {format_means(trials)} |", flush=True)


if __name__ == "__main__":
    main()
