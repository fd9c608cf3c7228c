"""A two-layer GCN's test accuracy on attacked networks, before and after a repair, beside Jaccard filtering.

python benchmarks/node_classification.py DATA [--networks NAME ...] [--rate RATE] [--seeds COUNT]

DATA holds a directory for each network (see rich_networks.py), whose about.json lists each node's class, the train,
val and test nodes, and the planted edges. No repair sees any of those. Node features are the binary words of the
column `words`, or one-hot ids where there is none.

The default repair applies the recommended changes of `ge.repair_network`. The repair at a given rate removes that
share of edges, as ranked by `ge.denoise`. Jaccard filtering (Wu et al., 2019) removes edges whose nodes share too few
words, or neighbors where there are no words. "Planted edges removed" uses the ground truth, as a reference.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich_networks import read_network
from scipy.sparse import csr_array, diags_array, eye_array
from torch.nn import functional

import graphedit_core as ge
from graphedit_core.network.adjacency import build_simple_adjacency, get_edge_pairs

HIDDEN_CHANNELS = 16
DROPOUT = 0.5
LEARNING_RATE = 0.01
WEIGHT_DECAY = 5e-4
EPOCH_COUNT = 200
MIN_JACCARD_SIMILARITY = 0.01


def to_sparse_tensor(matrix: csr_array) -> torch.Tensor:
    entries = matrix.tocoo()
    indices = torch.as_tensor(np.vstack([entries.row, entries.col]))
    return torch.sparse_coo_tensor(indices, entries.data, matrix.shape, dtype=torch.float32, check_invariants=True)


def train_gcn(adjacency: csr_array, features: csr_array, about: dict[str, Any], seed: int) -> float:
    """Return the test accuracy of Kipf and Welling's GCN at the epoch of best validation accuracy."""
    torch.manual_seed(seed)
    with_loops = adjacency + eye_array(adjacency.shape[0])
    normalization = diags_array(with_loops.sum(axis=1) ** -0.5)
    propagation = to_sparse_tensor(normalization @ with_loops @ normalization).coalesce()
    inputs = to_sparse_tensor(features).coalesce()
    classes = torch.tensor(about["classes"])
    train_nodes = torch.tensor(about["train"])
    first_layer = torch.nn.Linear(features.shape[1], HIDDEN_CHANNELS)
    second_layer = torch.nn.Linear(HIDDEN_CHANNELS, int(classes.max()) + 1)
    parameters = [*first_layer.parameters(), *second_layer.parameters()]
    optimizer = torch.optim.Adam(parameters, lr=LEARNING_RATE, weight_decay=WEIGHT_DECAY)

    def compute_logits(*, training: bool) -> torch.Tensor:
        hidden = torch.relu(propagation @ (inputs @ first_layer.weight.T) + first_layer.bias)
        hidden = functional.dropout(hidden, DROPOUT, training)
        return propagation @ (hidden @ second_layer.weight.T) + second_layer.bias

    best_validation_accuracy = -1.0
    test_accuracy = 0.0
    for _ in range(EPOCH_COUNT):
        optimizer.zero_grad()
        functional.cross_entropy(compute_logits(training=True)[train_nodes], classes[train_nodes]).backward()
        optimizer.step()
        with torch.no_grad():
            is_correct = (compute_logits(training=False).argmax(1) == classes).numpy()
        validation_accuracy = is_correct[about["val"]].mean()
        if validation_accuracy > best_validation_accuracy:
            best_validation_accuracy = validation_accuracy
            test_accuracy = is_correct[about["test"]].mean()
    return float(test_accuracy)


def filter_by_jaccard(adjacency: csr_array, node_sets: csr_array) -> csr_array:
    """Keep the edges whose nodes' rows of the binary matrix `node_sets` reach MIN_JACCARD_SIMILARITY."""
    edges = get_edge_pairs(adjacency)
    intersections = node_sets[edges[:, 0]].multiply(node_sets[edges[:, 1]]).sum(axis=1)
    unions = node_sets.sum(axis=1)[edges].sum(axis=1) - intersections
    return build_simple_adjacency(edges[intersections >= MIN_JACCARD_SIMILARITY * unions], adjacency.shape[0])


def build_graphs(network: ge.Network, node_sets: csr_array, planted: csr_array, rate: float) -> dict[str, csr_array]:
    """Return each method's adjacency matrix."""
    default_edit = ge.repair_network(network, samples=0)
    given_edit = ge.denoise(network, rate=rate, samples=0)
    false_count = round(network.adjacency.nnz / 2 * rate / (1 + rate))
    return {
        "Attacked": network.adjacency,
        "Default repair": network.apply(default_edit.get_recommended_changes()).adjacency,
        f"Repair at rate {rate:g}": network.apply(given_edit.select_changes(top=false_count)).adjacency,
        "Jaccard filtering": filter_by_jaccard(network.adjacency, node_sets),
        "Planted edges removed": network.adjacency - network.adjacency.multiply(planted),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--networks", nargs="+", default=["cora_attacked", "polblogs_attacked"])
    parser.add_argument("--rate", type=float, default=0.25, help="false edges per true edge (default: 0.25)")
    parser.add_argument("--seeds", type=int, default=3, help="GCNs trained on each graph (default: 3)")
    options = parser.parse_args()

    print("| Network | Graph | Edges | Planted edges left | Test accuracy (mean ± standard deviation) |")
    print("|---|---|---|---|---|")
    for name in options.networks:
        network, about = read_network(options.data / name)
        node_count = len(network.ids)
        planted = build_simple_adjacency(np.array(about["planted"]), node_count)
        if "words" in network.nodes:
            features = csr_array(network.nodes["words"].str.get_dummies(" ").to_numpy(float))
            node_sets = features
        else:
            features = eye_array(node_count, format="csr")
            node_sets = network.adjacency.astype(float)
        for label, adjacency in build_graphs(network, node_sets, planted, options.rate).items():
            accuracies = [train_gcn(adjacency, features, about, seed) for seed in range(options.seeds)]
            edge_count = adjacency.count_nonzero() // 2
            planted_count = adjacency.multiply(planted).count_nonzero() // 2
            accuracy = f"{np.mean(accuracies):.3f} ± {np.std(accuracies):.3f}"
            print(f"| {name} | {label} | {edge_count:,} | {planted_count:,} | {accuracy} |", flush=True)


if __name__ == "__main__":
    main()
