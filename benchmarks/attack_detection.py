"""The percentage of edges that the detector of targeted false edges flags, on attacked and on clean networks.

python benchmarks/attack_detection.py DATA

Precision@k is for the attacked networks, with k the number of planted edges. "Random weights" replaces the detector.
"""

import argparse
from copy import deepcopy
from pathlib import Path

import networkx as nx
import numpy as np
import torch
from rich_networks import read_network

import graphedit_core as ge
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.evidence.channels import CHANNEL_COUNT
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.features.registry import select_feature_groups
from graphedit_core.inference.targeted_edges import score_targeted_edges
from graphedit_core.network.adjacency import encode_pairs
from graphedit_core.runtime.devices import CPU

PLAIN_NAMES = ("usair", "celegans", "cora", "polblogs", "yeast", "power")


def format_cells(network: ge.Network, planted: np.ndarray, denoiser: Denoiser) -> list[str]:
    table = get_evidence(network).table
    detection = score_targeted_edges(denoiser, table, select_feature_groups(table), CPU)
    probabilities = detection.probabilities
    precision = ""
    if len(planted):
        top_keys = probabilities.nlargest(len(planted)).index
        precision = f"{top_keys.isin(encode_pairs(planted, table.node_count)).mean():.3f}"
    return [f"{100 * (probabilities > 0.5).mean():.1f}", f"{100 * detection.compute_source_fraction():.1f}", precision]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    networks = {
        path.parent.name: read_network(path.parent) for path in sorted(data_directory.glob("rich/*/about.json"))
    }
    networks |= {name: (ge.read(data_directory / name / "edges.csv.gz"), {}) for name in PLAIN_NAMES}
    networks["Barabási-Albert, m = 2"] = (ge.Network.from_networkx(nx.barabasi_albert_graph(1500, 2, seed=0)), {})

    denoiser = ge.Model.load_pretrained().get_denoiser(CPU)
    control = deepcopy(denoiser)
    torch.manual_seed(0)
    control.add_evidence_modules(CHANNEL_COUNT)
    print("| Network | Flagged edges, % | Sources, % of nodes | Precision@k | Precision@k with random weights |")
    print("|---|---|---|---|---|")
    for name, (network, about) in networks.items():
        planted = np.array(about.get("planted", []))
        control_precision = format_cells(network, planted, control)[-1] if len(planted) else ""
        print("|", " | ".join([name, *format_cells(network, planted, denoiser), control_precision]), "|", flush=True)


if __name__ == "__main__":
    main()
