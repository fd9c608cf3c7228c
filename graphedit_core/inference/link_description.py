"""The features of chosen links under a scorer, for explanations and for learning from feedback."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.link_features import denoise_window
from graphedit_core.inference.pair_windows import group_pairs


@dataclass(frozen=True)
class LinkDescription:
    """One row for each link: the base inputs and the features of the head, and each evidence group's columns."""

    base: np.ndarray
    features: np.ndarray
    group_columns: dict[str, slice]


def describe_links(scorer: DenoiserScorer, links: np.ndarray, *, adds_edges: bool) -> LinkDescription:
    """Describe `links`, which are pairs or arcs of the network. There must be at least one."""
    evidence = get_evidence(scorer.network)
    table = evidence.table
    requested_keys = table.get_keys(evidence.orient(links))
    denoiser = scorer.scoring_model.get_denoiser(scorer.device)
    keys = []
    bases = []
    features = []
    groups = group_pairs(scorer.context_graph, links)
    for group in groups:
        window, pairs, encoding = scorer.select_pair_window(group, len(groups))
        denoised = denoise_window(
            denoiser, table, scorer.compute_channels, window, pairs, scorer.scoring_rates, scorer.device, encoding
        )
        rows = np.arange(len(denoised.links))
        keys.append(table.get_keys(denoised.get_links()))
        bases.append(denoised.build_base_inputs(table, rows, adds_edges=adds_edges))
        parts = denoised.build_feature_groups(table, scorer.feature_functions, rows, bases[-1])
        features.append(np.hstack(list(parts.values())))
    offsets = np.cumsum([0, *(part.shape[1] for part in parts.values())]).tolist()
    order = pd.Index(np.concatenate(keys)).get_indexer(requested_keys)
    group_columns = {name: slice(offsets[index], offsets[index + 1]) for index, name in enumerate(parts)}
    return LinkDescription(np.vstack(bases)[order], np.vstack(features)[order], group_columns)
