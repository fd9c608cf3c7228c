"""Synthesis with fitted, pretrained and random weights, and the ablation of both kinds of guidance.

    python benchmarks/synthesis.py DATA [CASE ...] [--seconds 60 | --steps N] [--ablation CASE ...]

DATA holds a directory for each network, with edges.csv.gz and nodes.csv.gz.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import sem
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import graphedit_core as ge
from graphedit_core.evaluation.synthesis_metrics import compute_homophily
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.conditions import FIRST_CONDITION_CLASSES, ConditionLabels
from graphedit_core.subgraphs.egonet_dataset import LabeledEgonet

CASES = {
    "facebook": ("facebook", "education_type_53 = 1", "education_type_54 = 1"),
    "facebook-negative": ("facebook", "education_type_55 = 0", "education_type_54 = 1"),
    "blogcatalog": ("blogcatalog", "attr_0 = 1", "label <= 3"),
    "blogcatalog-negative": ("blogcatalog", "attr_0 = 1", "attr_4 = 1"),
    "flickr": ("flickr", "attr_27 = 0", "label <= 4"),
    "twitter": ("twitter", "mention_nasa = 1", "hashtag_nasa = 1"),
}
# (guidance, classifier). Without guidance the classifier is not used.
ABLATION = [("none", "exact"), ("single", "trained"), ("dual", "trained"), ("single", "exact"), ("dual", "exact")]


def compute_features(egonet: LabeledEgonet) -> list[float]:
    """Return the node count, clustering moments, and degree and spectral statistics divided by the node count."""
    node_count = egonet.adjacency.shape[0]
    degrees = get_degrees(egonet.adjacency)
    clustering = egonet.compute_clustering()
    eigenvalues = np.linalg.eigvalsh(egonet.adjacency.toarray().astype(float))
    statistics = [*np.percentile(degrees, [0, 25, 50, 75]), degrees.mean(), degrees.std(), *eigenvalues[[0, -2, -1]]]
    return [node_count, clustering.mean(), clustering.std(), *np.divide(statistics, node_count)]


def compute_c2st_auc(synthesis: ge.Synthesis) -> float:
    """Classifier two-sample test: a random forest's out-of-bag AUC on synthetic versus real egonets. Chance is 0.5."""
    centers = np.random.default_rng(0).permutation(synthesis.reference.centers)[: len(synthesis.egonets)]
    real_egonets = [synthesis.reference.extract_egonet(center) for center in centers]
    features = [compute_features(egonet) for egonet in (*synthesis.egonets, *real_egonets)]
    is_synthetic = np.arange(len(features)) < len(synthesis.egonets)
    forest = RandomForestClassifier(200, oob_score=True, random_state=0).fit(features, is_synthetic)
    return float(roc_auc_score(is_synthetic, forest.oob_decision_function_[:, 1]))


def compute_metrics(synthesis: ge.Synthesis) -> dict[str, object]:
    fidelity = ge.fidelity(synthesis)
    first_fractions = np.array([egonet.get_class_fraction(FIRST_CONDITION_CLASSES) for egonet in synthesis.egonets])
    metrics: dict[str, object] = {"AUC": compute_c2st_auc(synthesis)}
    for statistic in ("homophily", "share meeting both"):
        for source, value in fidelity.means[statistic].items():
            metrics[f"{statistic}, {source}"] = value
    metrics["homophily, standard error"] = sem([compute_homophily(egonet) for egonet in synthesis.egonets])
    metrics["most meet the first"] = np.mean(first_fractions > 0.5)
    return metrics | fidelity.scores | {"real egonets": len(synthesis.reference)}


def print_table(rows: Iterable[dict[str, object]]) -> None:
    for index, row in enumerate(rows):
        if index == 0:
            print_row(row.keys())
        print_row(row.values())


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(f"{cell:.4f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def run_case(name: str, options: argparse.Namespace) -> None:
    directory_name, *expressions = CASES[name]
    directory = options.data / directory_name
    network = ge.read(directory / "edges.csv.gz", nodes=directory / "nodes.csv.gz")
    conditions = [ge.Condition.parse(expression) for expression in expressions]
    fitted = ge.fit(network, "synthesize", conditions=conditions, seconds=options.seconds, steps=options.steps)
    models = {"fitted": fitted, "pretrained": ge.Model.load_pretrained(), "random": ge.Model.untrained()}
    correlation = ConditionLabels.from_network(network, conditions).correlation
    print(f"\n{name}: {' and '.join(expressions)}; correlation {correlation:+.2f}; {fitted.metadata.steps} steps")

    def measure_model(weights: str, count: int, **arguments: Any) -> dict[str, object]:
        synthesis = ge.synthesize(network, conditions, count=count, model=models[weights], **arguments)
        return {"weights": weights, **arguments, **compute_metrics(synthesis)}

    print_table(measure_model(weights, options.count) for weights in models)
    if name in options.ablation:
        print_table(
            measure_model(weights, options.ablation_count, guidance=guidance, classifier=classifier, reference="all")
            for weights in ("fitted", "random")
            for guidance, classifier in ABLATION
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"by default, all of {', '.join(CASES)}")
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--steps", type=int)
    parser.add_argument("--count", type=int, default=256)
    parser.add_argument("--ablation", nargs="*", default=[], choices=CASES, help="the cases that get the ablation")
    parser.add_argument("--ablation-count", type=int, default=128)
    options = parser.parse_args()
    if unknown_names := set(options.cases) - CASES.keys():
        parser.error(f"unknown cases: {', '.join(sorted(unknown_names))}")
    for name in options.cases or CASES:
        run_case(name, options)


if __name__ == "__main__":
    main()
