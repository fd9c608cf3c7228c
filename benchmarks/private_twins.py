"""The structural error of differentially private twins, beside two controls.

    python benchmarks/private_twins.py DATA NETWORK [NETWORK ...] [--epsilon E] [--runs N]

DATA holds a directory for each network, with edges.csv.gz. The structural error is the mean of seven errors: five
relative ones, capped at 1, the absolute error of assortativity, and the KS distance between the degree distributions.
"context prior" is the latent-space graph that the contexts are computed from, without the denoiser or its guidance.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy.stats import ks_2samp

import graphedit_core as ge
from graphedit_core.inference.context_prior import sample_context_graph
from graphedit_core.network.adjacency import get_degrees
from graphedit_core.privacy.release import release_statistics


def compute_errors(real: ge.Network, synthetic: ge.Network) -> dict[str, float]:
    table = ge.compare(real, synthetic)
    real_degrees = get_degrees(real.adjacency)
    synthetic_degrees = get_degrees(synthetic.adjacency)
    errors = {
        **table["error"][["edges", "transitivity", "path length", "modularity"]].clip(upper=1).to_dict(),
        "max degree": min(1, abs(synthetic_degrees.max() / real_degrees.max() - 1)),
        "assortativity": abs(table["synthetic"] - table["real"])["assortativity"],
        "degree KS": ks_2samp(real_degrees, synthetic_degrees).statistic,
    }
    return {
        "structural error": float(np.mean(list(errors.values()))),
        **errors,
        "mean clustering": table["error"]["mean clustering"],
    }


def sample_prior_network(network: ge.Network, epsilon: float, seed: int) -> ge.Network:
    adjacency = sample_context_graph(release_statistics(network, epsilon), np.random.default_rng(seed))
    return ge.Network.from_networkx(nx.from_scipy_sparse_array(adjacency))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("networks", nargs="+")
    parser.add_argument("--epsilon", type=float, default=1.0)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    generators: dict[str, Callable[..., ge.Network]] = {
        "pretrained weights": ge.generate,
        "random weights": partial(ge.generate, model=ge.Model.untrained()),
        "context prior": sample_prior_network,
    }
    rows = {}
    for name in options.networks:
        network = ge.read(options.data / name / "edges.csv.gz")
        for title, generate in generators.items():
            twins = (generate(network, epsilon=options.epsilon, seed=seed) for seed in range(options.runs))
            rows[name, title] = pd.DataFrame([compute_errors(network, twin) for twin in twins]).mean()
    print(pd.DataFrame(rows).T.round(3).to_string())


if __name__ == "__main__":
    main()
