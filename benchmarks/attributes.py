"""Node value imputation against networkx's harmonic function, detection of wrong values, and what-if on blogs.

    python benchmarks/attributes.py DATA [--seeds 10] [--blogs 50] [--rich]

DATA holds the directories cora and polblogs, each with edges.csv.gz and nodes.csv.gz. With --rich, it
measures imputation with and without the other node columns instead, on flights and cora_words in DATA/rich.
"""

import argparse
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from networkx.algorithms.node_classification import harmonic_function

import graphedit_core as ge

LABEL_COLUMNS = {"cora": "topic", "polblogs": "leaning"}
MISSING_FRACTION = 0.3
ERROR_FRACTION = 0.05


def measure_imputation(network: ge.Network, column: str, seed: int, model: ge.Model | None = None) -> dict[str, float]:
    labels = network.nodes[column]
    is_hidden = np.random.default_rng(seed).permutation(len(labels)) < MISSING_FRACTION * len(labels)
    observed = ge.Network(network.nodes.assign(**{column: labels.mask(is_hidden)}), network.edges)
    suggestions = ge.fill(observed, column, only="missing", seed=seed, model=model).suggestions.set_index("node")
    graph: nx.Graph = observed.to_networkx()
    harmonic_labels = pd.Series(harmonic_function(graph, label_name=column), list(graph))
    expected = labels[suggestions.index]
    return {
        "accuracy": (suggestions["value"] == expected).mean(),
        "mean probability": suggestions["probability"].mean(),
        "harmonic accuracy": (harmonic_labels[suggestions.index] == expected).mean(),
    }


def measure_error_detection(network: ge.Network, column: str, seed: int) -> dict[str, float]:
    """A flag on a label that is already wrong in the data set counts as a false positive."""
    rng = np.random.default_rng(seed)
    classes, values = pd.factorize(network.nodes[column])
    is_corrupted = rng.permutation(len(classes)) < ERROR_FRACTION * len(classes)
    other_classes = (classes + rng.integers(1, len(values), len(classes))) % len(values)
    observed_classes = np.where(is_corrupted, other_classes, classes)
    observed = ge.Network(network.nodes.assign(**{column: values[observed_classes]}), network.edges)
    flagged_nodes = ge.fill(observed, column, seed=seed).suggestions["node"]
    is_true_positive = is_corrupted[network.get_node_indices(flagged_nodes)]
    return {"flag precision": is_true_positive.mean(), "flag recall": is_true_positive.sum() / is_corrupted.sum()}


def get_neighbor_indices(network: ge.Network, node: str) -> np.ndarray:
    return network.adjacency[network.get_node_indices([node])].indices


def measure_what_if(network: ge.Network, column: str, node: str, model: ge.Model | None) -> dict[str, float]:
    """Move `node` to another class, and return the fraction of its neighbors in that class before and after."""
    labels = network.nodes[column]
    new_label = labels[labels != labels[node]].iloc[0]
    edit = ge.what_if(network, node, column, new_label, samples=1, model=model)
    neighbors_before = get_neighbor_indices(network, node)
    neighbors_after = get_neighbor_indices(edit.apply(edit.samples[0]), node)
    return {
        "in new class before": (labels.iloc[neighbors_before] == new_label).mean(),
        "in new class after": (labels.iloc[neighbors_after] == new_label).sum() / max(len(neighbors_after), 1),
        "degree before": len(neighbors_before),
        "degree after": len(neighbors_after),
    }


def read_network(directory: Path) -> ge.Network:
    return ge.read(directory / "edges.csv.gz", nodes=directory / "nodes.csv.gz")


def compare_other_columns(directory: Path, seed_count: int) -> None:
    """cora_words has the nodes of cora_attacked, whose about.json lists their classes."""
    cora = read_network(directory / "cora_words")
    classes = np.array(json.loads((directory / "cora_attacked" / "about.json").read_text())["classes"])
    cora = ge.Network(cora.nodes.assign(topic=classes[cora.ids.astype(int)].astype(str)), cora.edges)
    for column, network in (("country", read_network(directory / "flights")), ("topic", cora)):
        for title, nodes, model in (
            ("all columns", network.nodes, None),
            ("edges only", network.nodes[[column]], None),
            ("all columns, random weights", network.nodes, ge.Model.untrained()),
        ):
            variant = ge.Network(nodes, network.edges)
            trials = [measure_imputation(variant, column, seed, model) for seed in range(seed_count)]
            if model is None:
                trials += [measure_error_detection(variant, column, seed) for seed in range(seed_count)]
            print(f"{column}, {title}", pd.DataFrame(trials).agg(["mean", "sem"]).round(4).to_string(), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--blogs", type=int, default=50)
    parser.add_argument("--rich", action="store_true")
    options = parser.parse_args()
    if options.rich:
        compare_other_columns(options.data / "rich", options.seeds)
        return
    networks = {name: read_network(options.data / name) for name in LABEL_COLUMNS}
    for name, network in networks.items():
        column = LABEL_COLUMNS[name]
        trials = [
            measure_imputation(network, column, seed) | measure_error_detection(network, column, seed)
            for seed in range(options.seeds)
        ]
        print(name, pd.DataFrame(trials).agg(["mean", "sem"]).round(4).to_string(), sep="\n")
    blogs = np.random.default_rng(0).choice(networks["polblogs"].ids, options.blogs, replace=False)
    for title, model in (("shipped", None), ("random weights", ge.Model.untrained())):
        trials = [measure_what_if(networks["polblogs"], "leaning", blog, model) for blog in blogs]
        print(f"Flipped blogs, {title}", pd.DataFrame(trials).mean().round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main()
