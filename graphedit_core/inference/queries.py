"""Scores of given pairs, and the top partners of given nodes."""

from functools import partial

import numpy as np
import pandas as pd
import torch
from scipy.special import logit

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.inference.adaptation_objective import Objective
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.adapter_cache import get_adaptation
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.error_rates import RateOption
from graphedit_core.inference.pair_windows import group_pairs, group_sources, select_partner_pairs
from graphedit_core.inference.repair_setup import prepare_scorer
from graphedit_core.inference.scoring import CONFIG, PairScores, map_windows, select_allowed_links
from graphedit_core.network.adjacency import encode_pairs, has_edges
from graphedit_core.network.arcs import count_stored_arcs, get_arc_keys
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, scale_progress

MIN_PARTNER_COUNT = 30  # candidates for each node
_PARTNERS_PER_RECOMMENDATION = 3
_SEARCH_SCORES: CacheKey[PairScores] = CacheKey("scores of an exhaustive search", max_entries=2)


def prepare_query_scorer(
    network: Network,
    model: Model,
    rate: RateOption,
    device: torch.device,
    progress: ProgressCallback | None,
    *,
    present: bool,
    noise: str = "random",
) -> DenoiserScorer:
    """Return the scorer of `denoise` for links that are `present`, and else that of `expand`."""
    if model.sgdm_config is not None:
        raise InputError("A model with a chosen backbone, sampler or context cannot score given pairs or nodes.")
    rates = (None, rate) if present else (rate, None)
    scorer = prepare_scorer(network, model, *rates, noise=noise, device=device, progress=progress)
    assert isinstance(scorer, DenoiserScorer)
    return scorer


def assign_source_scorers(
    scorer: DenoiserScorer, sources: np.ndarray, progress: ProgressCallback
) -> list[tuple[DenoiserScorer, np.ndarray]]:
    """Return each scorer with the indices into `sources` that it scores.

    A source without edges gets an adapter that was trained on nodes with all their edges hidden, if the network is
    adapted to. Those nodes may have no blank values, so a source with a blank number or coordinate gets a second
    adapter, without any such column that is blank for a node without edges.
    """
    table = get_evidence(scorer.network).table
    is_isolated = table.degree == 0
    blank_masks = {name: mask & is_isolated for name, mask in table.columns.get_blank_masks().items()}
    blank_columns = [name for name, mask in blank_masks.items() if mask.any()]
    has_blank = np.any([np.zeros(table.node_count, bool), *blank_masks.values()], axis=0)
    assignments = []
    if not is_isolated[sources].all():
        assignments.append((scorer, np.flatnonzero(~is_isolated[sources])))
    for node_mask, ignored_columns in ((is_isolated & ~has_blank, []), (has_blank, blank_columns)):
        if node_mask[sources].any():
            cold_scorer = _prepare_cold_start_scorer(scorer, ignored_columns, progress)
            assignments.append((cold_scorer, np.flatnonzero(node_mask[sources])))
    return assignments


def _prepare_cold_start_scorer(
    scorer: DenoiserScorer, ignored_columns: list[str], progress: ProgressCallback
) -> DenoiserScorer:
    """Return `scorer` itself if the network is not adapted to."""
    network = scorer.network
    adaptation = get_adaptation(
        network,
        scorer.scoring_model,
        [Objective("cold_start")],
        scorer.device,
        [progress],
        ignored_columns=ignored_columns,
    )
    if adaptation is None:
        return scorer
    return AdaptedScorer(network, scorer.scoring_model, scorer.rates, scorer.device, None, adaptation)


def _is_search_exhaustive(scorer: DenoiserScorer) -> bool:
    """Return whether a search scores every candidate in one window. It then shifts the logits to the expected count."""
    graph = scorer.context_graph
    removes_edges = scorer.rates.false.source != "unused"
    return graph.fits_one_window and (removes_edges or graph.node_count <= CONFIG.max_exhaustive_nodes)


def compute_flip_logits(
    scorer: DenoiserScorer, links: np.ndarray, progress: ProgressCallback | None, *, allows_shift: bool = False
) -> np.ndarray:
    """Return the flip logit of each link, as a search of the whole network gives it.

    With `allows_shift`, all logits may differ from those by one constant, which saves that search.
    """
    graph = scorer.context_graph
    node_count = len(graph.degree)
    removes_edges = scorer.rates.false.source != "unused"
    if _is_search_exhaustive(scorer) and not allows_shift:
        search = partial(scorer.score_network, None, progress)
        scores = scorer.network.get_cached(
            _SEARCH_SCORES, search, type(scorer), scorer.model, scorer.rates, scorer.device
        )
    else:
        groups = group_pairs(graph, links)
        parts = map_windows(
            lambda group: scorer.score_window(*scorer.select_pair_window(group, len(groups))),
            groups,
            scorer.device,
            None,
            progress,
        )
        scores = scorer.merge_windows(parts)
    get_keys = get_arc_keys if scores.are_arcs else encode_pairs
    index = pd.Index(get_keys(scores.pairs, node_count)).get_indexer(get_keys(links, node_count))
    logits = np.append(scores.logits, 0)[index]
    if not removes_edges and not scores.are_arcs:
        # A directed network too small to adapt to has no score for the reverse of an arc.
        logits[has_edges(scorer.network.adjacency, links)] = logit(scorer.rates.missing.value)
    return logits


def recommend_partners(
    scorer: DenoiserScorer, sources: np.ndarray, top_k: int, constraints: Constraints, progress: ProgressCallback | None
) -> PairScores:
    """Return the `top_k` absent links of each source, with the source first, in the order of `sources`."""
    network = scorer.network
    partner_count = max(MIN_PARTNER_COUNT, _PARTNERS_PER_RECOMMENDATION * top_k) + len(constraints.locked)
    parts = [
        _score_partners(source_scorer, sources[rows], partner_count, constraints, scale_progress(progress, 0.5, 1))
        for source_scorer, rows in assign_source_scorers(scorer, sources, scale_progress(progress, 0, 0.5))
    ]
    links = np.vstack([part.pairs for part in parts])
    logits = np.concatenate([part.logits for part in parts])
    source_rank = pd.Index(sources).get_indexer(links[:, 0])
    order = np.lexsort((-logits, source_rank))
    order = order[pd.Series(order).groupby(source_rank[order]).cumcount().to_numpy() < top_k]
    return PairScores(links[order], logits[order], np.zeros(len(order), bool), network.directed)


def _score_partners(
    scorer: DenoiserScorer,
    sources: np.ndarray,
    partner_count: int,
    constraints: Constraints,
    progress: ProgressCallback,
) -> PairScores:
    network = scorer.network
    graph = scorer.context_graph
    endpoint_masks = constraints.get_endpoint_masks(network)
    # An adapter's additions are calibrated by its own bias, so they need no search of the whole network.
    if _is_search_exhaustive(scorer) and not isinstance(scorer, AdaptedScorer):
        scores = scorer.score_network(endpoint_masks, progress)
    else:
        select = partial(select_partner_pairs, get_evidence(network).table, graph)
        parts = map_windows(
            lambda group: scorer.score_window(*select(group, partner_count, endpoint_masks, scorer.device)),
            group_sources(graph, sources),
            scorer.device,
            None,
            progress,
        )
        scores = scorer.merge_windows(parts)
    if not scores.are_arcs:
        scores = scores[~has_edges(network.adjacency, scores.pairs)]
        links = np.vstack([scores.pairs, scores.pairs[:, ::-1]])
        scores = PairScores(links, np.tile(scores.logits, 2), are_arcs=network.directed)
    scores = scores[np.isin(scores.pairs[:, 0], sources) & (count_stored_arcs(network, scores.pairs) == 0)]
    return select_allowed_links(scores, network, constraints)
