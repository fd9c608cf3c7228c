"""SGDM's metrics of sampled edits (its section 5.1.1), on 2-hop egonets."""

from collections.abc import Callable, Hashable
from itertools import combinations
from statistics import mean

import numpy as np
import pandas as pd

from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.network.changes import get_change_pairs
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.subgraphs.egonets import get_k_hop_nodes
from graphedit_core.tasks.results import Edit

EGONET_HOP_COUNT = 2
MAX_ATTEMPTS_PER_EGONET = 50


def compute_sample_metrics(
    samples: list[set[int]], error_keys: set[int], edge_count: int, *, adds_edges: bool
) -> dict[str, float]:
    """Return consensus, diversity, sparsity, edge overlap and F1, each averaged over `samples`.

    Args:
        samples: The keys of the pairs that each sample flips.
        error_keys: The keys of the pairs that a correct edit flips.
        edge_count: The number of edges of the observed region.
        adds_edges: Whether the flips are insertions or deletions.
    """
    sign = 1 if adds_edges else -1
    clean_edge_count = max(edge_count + sign * len(error_keys), 1)
    is_different = [first != second for first, second in combinations(samples, 2)]
    return {
        "consensus": mean(len(sample & error_keys) / len(error_keys) for sample in samples),
        "diversity": is_different.count(True) / max(len(is_different), 1),
        "sparsity": mean((edge_count + sign * len(sample)) / clean_edge_count for sample in samples),
        "edge_overlap": 1.0 if adds_edges else mean(1 - len(sample) / edge_count for sample in samples),
        "f1": mean(2 * len(sample & error_keys) / (len(sample) + len(error_keys)) for sample in samples),
    }


def compute_egonet_metrics(
    observed: Network,
    error_pairs: np.ndarray,
    edit_region: Callable[[list[Hashable]], Edit],
    *,
    adds_edges: bool,
    egonet_count: int,
    max_nodes: int,
    rng: np.random.Generator,
    progress: ProgressCallback | None = None,
) -> dict[str, float]:
    """Return the mean sample metrics over egonets that contain one of `error_pairs`, or {} if no egonet does.

    In a directed network, errors and changes are arcs.
    """
    table = get_evidence(observed).table
    metric_rows: list[dict[str, float]] = []
    for center in rng.permutation(np.unique(error_pairs))[: MAX_ATTEMPTS_PER_EGONET * egonet_count]:
        region = get_k_hop_nodes(observed.adjacency, center[None], EGONET_HOP_COUNT, max_nodes)
        region_errors = error_pairs[np.isin(error_pairs, region).all(1)]
        if not len(region_errors):
            continue
        report_progress(progress, len(metric_rows) / egonet_count, "Sampling edits of egonets")
        samples = edit_region(observed.ids[region].tolist()).samples
        sample_keys = [set(table.get_keys(get_change_pairs(observed, sample)).tolist()) for sample in samples]
        error_keys = set(table.get_keys(region_errors).tolist())
        edge_count = int(np.isin(table.links, region).all(1).sum())
        metric_rows.append(compute_sample_metrics(sample_keys, error_keys, edge_count, adds_edges=adds_edges))
        if len(metric_rows) == egonet_count:
            break
    return pd.DataFrame(metric_rows).mean().to_dict()
