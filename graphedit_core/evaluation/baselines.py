"""The classic link scores, and rankings of missing and false edges by them."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.evaluation import walk_scores
from graphedit_core.evaluation.evidence_scores import ProductScore, build_evidence_scores
from graphedit_core.evaluation.low_rank import LowRankScore
from graphedit_core.evaluation.walk_scores import WalkScore
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.network.adjacency import get_edge_pairs, has_edges
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.changes import build_change_table, get_change_pairs
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress

BASELINE_SCORES: dict[str, WalkScore | LowRankScore] = {
    "Common neighbours": WalkScore(walk_scores.build_common_neighbor_matrix),
    "Adamic-Adar": WalkScore(walk_scores.build_adamic_adar_matrix),
    "Resource allocation": WalkScore(walk_scores.build_resource_allocation_matrix),
    "L3": WalkScore(walk_scores.build_l3_matrix),
    "Local path": WalkScore(walk_scores.build_local_path_matrix),
    "Low rank": LowRankScore(),
}
_TIE_BREAK_SCALE = 1e-9


def rank_by_baselines(
    network: Network,
    count: int,
    rng: np.random.Generator,
    *,
    adds_edges: bool,
    progress: ProgressCallback | None = None,
) -> dict[str, np.ndarray]:
    """Return the first `count` links of each baseline that applies to `network`. They are arcs if it is directed."""
    rankers = {name: partial(_rank_by_skeleton, network, name) for name in BASELINE_SCORES}
    for name, score in build_evidence_scores(network, adds_edges=adds_edges).items():
        rankers[name] = partial(_rank_by_evidence, network, score)
    rankings = {}
    for index, (name, rank_links) in enumerate(rankers.items()):
        report_progress(progress, index / len(rankers), f"Ranking by {name}")
        rankings[name] = rank_links(count, rng, adds_edges=adds_edges)
    return rankings


def rank_missing_edges(adjacency: csr_array, score_name: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `count` non-edges, the highest score first. `rng` breaks ties."""
    blocks = BASELINE_SCORES[score_name].iterate_blocks(adjacency)
    return _select_top_absent_links(blocks, partial(has_edges, adjacency), count, rng)


def rank_false_edges(adjacency: csr_array, score_name: str, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return up to `count` edges, the lowest score first. No edge is evidence for itself. `rng` breaks ties."""
    edges = get_edge_pairs(adjacency)
    scores = BASELINE_SCORES[score_name].score_pairs(adjacency, edges)
    return edges[np.argsort(_break_ties(scores, rng))[:count]]


def convert_pairs_to_links(network: Network, pairs: np.ndarray, *, adds_edges: bool) -> np.ndarray:
    """In a directed network, a missing pair becomes its likelier arc by degree, and a false pair its stored arcs."""
    if not network.directed:
        return pairs
    if adds_edges:
        return get_change_pairs(network, build_change_table(network, pairs, True))
    arcs = np.hstack([pairs, pairs[:, ::-1]]).reshape(-1, 2)
    return arcs[count_stored_arcs(network, arcs) > 0]


def _rank_by_skeleton(
    network: Network, score_name: str, count: int, rng: np.random.Generator, *, adds_edges: bool
) -> np.ndarray:
    rank_pairs = rank_missing_edges if adds_edges else rank_false_edges
    pairs = rank_pairs(network.adjacency, score_name, count, rng)
    return convert_pairs_to_links(network, pairs, adds_edges=adds_edges)[:count]


def _rank_by_evidence(
    network: Network, score: ProductScore, count: int, rng: np.random.Generator, *, adds_edges: bool
) -> np.ndarray:
    evidence = get_evidence(network)
    table = evidence.table
    if adds_edges:
        blocks = score.iterate_blocks(directed=table.directed)
        ranking = _select_top_absent_links(blocks, lambda links: table.find_links(links) >= 0, count, rng)
    else:
        ranking = table.links[np.argsort(_break_ties(score.score_links(table), rng))[:count]]
    return evidence.orient(ranking)


def _select_top_absent_links(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    get_present_mask: Callable[[np.ndarray], np.ndarray],
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    best_pairs = np.zeros((0, 2), int)
    best_scores = np.zeros(0)
    threshold = -np.inf
    for pairs, scores in blocks:
        rows = np.flatnonzero(scores >= threshold - _TIE_BREAK_SCALE)
        rows = rows[~get_present_mask(pairs[rows])]
        best_pairs = np.vstack([best_pairs, pairs[rows]])
        best_scores = np.append(best_scores, _break_ties(scores[rows], rng))
        if len(best_scores) > count:
            kept_rows = np.argpartition(-best_scores, count)[:count]
            best_pairs = best_pairs[kept_rows]
            best_scores = best_scores[kept_rows]
            threshold = best_scores.min()
    return best_pairs[np.argsort(-best_scores)]


def _break_ties(scores: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return scores + _TIE_BREAK_SCALE * rng.random(len(scores))
