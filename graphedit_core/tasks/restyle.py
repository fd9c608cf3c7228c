"""SGDM's style transfer: reverse steps from the observed region, guided toward target counts."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.guidance.regressor import REGRESSOR_ARCHITECTURES
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.errors import InputError
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.features.registry import STRUCTURE, get_column_group_name, select_feature_groups
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.arc_flips import ArcFlips
from graphedit_core.inference.editing import FlipTrajectories
from graphedit_core.inference.repair_setup import prepare_scorer
from graphedit_core.inference.restyling import RestyleProblem
from graphedit_core.inference.scoring import PairScores, filter_allowed_pairs, score_region, to_window_pairs
from graphedit_core.network.adjacency import get_all_pairs
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.network.style import Style, compute_style, find_infeasibilities, validate_targets
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.subgraphs.invariants import EgonetInvariant
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.tasks.change_tables import build_suggestion_table, build_trajectory_tables
from graphedit_core.tasks.inputs import get_region_indices
from graphedit_core.tasks.results import Edit
from graphedit_core.tasks.style_bounds import (
    choose_invariant,
    clamp_targets,
    explain_target_error,
    list_restrictions,
)
from graphedit_core.training.objectives.restyle import RESTYLE_CORRUPTION, get_regressor
from graphedit_core.validation import MAX_SAMPLE_COUNT, check_choice, check_count, check_seed

RESTYLE_GUIDANCE_MODES = ("exact", *REGRESSOR_ARCHITECTURES)


@dataclass(frozen=True, kw_only=True, repr=False)
class Restyling(Edit):
    """The result of `restyle`. The samples are ordered best first, and `suggestions` are the best one's changes.

    Attributes:
        targets: The requested counts.
        before: The region's counts in the observed network.
        reached: The region's counts after all of `suggestions` are applied.
    """

    targets: Style
    before: Style
    reached: Style

    def get_recommended_changes(self) -> pd.DataFrame:
        """Return all of `suggestions`: the targets are reached only by the whole sample."""
        return self.suggestions.copy()


@dataclass(frozen=True)
class _RegionScores:
    pair_scores: PairScores
    evidence_names: list[str]
    arc_flips: ArcFlips | None = None  # if the scores come from arcs


def restyle(
    network: NetworkLike,
    region: Iterable[Hashable],
    targets: Mapping[str, float],
    *,
    samples: int = 10,
    guidance: str = "exact",
    constraints: Constraints | None = None,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Restyling:
    """Change the edges among the nodes of `region` to reach target counts.

    No component is split. If `region` is an egonet with its center first, the center also keeps its edges and the
    egonet its members. `Constraints(keep_connected=False)` disables both invariants.

    Flips are chosen by all of the network's evidence. The counts ignore direction: in a directed network an added edge
    is its likeliest arc, and a removed one loses both arcs.

    Args:
        network: The network.
        region: The ids of the nodes whose edges may change.
        targets: One or more of `degree_sum`, `max_degree` and `triangles`, counted within `region`.
        samples: The number of samples to return.
        guidance: "exact" for a local search on the exact counts, or one of SGDM's regressors: "gcn", "gin" or
            "transformer".
        constraints: Restrictions on the pairs that may change.
        model: The model. By default, the pretrained one.
        seed: The random seed.
        device: The torch device. By default, CUDA if available, else the CPU.
        progress: A callback that receives progress updates.

    Returns:
        The edit. If the targets were not reached, it is the nearest one found, and its `notes` give the reason.

    Raises:
        InputError: If an option, a target or `region` is invalid.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> edit = ge.restyle(nx.karate_club_graph(), range(34), {"triangles": 50}, samples=1)
        >>> edit.before["triangles"], edit.reached["triangles"]
        (45, 50)
    """
    original_network = coerce_network(network)
    network = original_network.sort_by_id()
    check_count("samples", samples, 0, MAX_SAMPLE_COUNT)
    check_choice("guidance", guidance, RESTYLE_GUIDANCE_MODES)
    check_seed(seed)
    targets = validate_targets(targets)
    model = model or Model.load_pretrained()
    constraints = constraints or Constraints()
    if region is None:
        raise InputError("Restyling needs a region, such as egonet(network, node) gives.")
    node_indices, invariant = choose_invariant(network, get_region_indices(network, region), constraints)

    report_progress(progress, 0, "Reading the network's shape")
    graph = get_context_graph(network, model.metadata.node_columns)
    window = graph.extract_window(node_indices)
    initial_style = compute_style(window.adjacency)
    region_pairs = get_all_pairs(len(node_indices))
    restrictions = list_restrictions(network, node_indices, region_pairs, invariant, constraints)
    clamped_targets, bound_notes = clamp_targets(targets, initial_style, window.adjacency, region_pairs, restrictions)
    problem = RestyleProblem(window, RESTYLE_CORRUPTION.get_noise_rates(graph.adjacency), clamped_targets, invariant)

    def sample_on_device(torch_device: torch.device) -> tuple[PairScores, FlipTrajectories, _RegionScores]:
        predict = make_predictor(model.get_denoiser(torch_device))
        region_scores = _score_region(
            network, model, node_indices, constraints, torch_device, scale_progress(progress, 0, 0.2)
        )
        scores = region_scores.pair_scores
        scores = filter_allowed_pairs(scores, network, constraints, removes=constraints.keep_connected is True)
        scores = scores[invariant.allows(to_window_pairs(window, scores.pairs))]
        regressor = None
        if guidance != "exact" and len(scores.pairs):
            regressor = get_regressor(network, model, guidance, torch_device, scale_progress(progress, 0.2, 0.4))
        trajectories = problem.sample_trajectories(
            predict,
            scores,
            regressor,
            sample_count=max(samples, 1),
            seed=seed,
            device=torch_device,
            progress=scale_progress(progress, 0.4, 1),
        )
        return scores, trajectories, region_scores

    (scores, trajectories, region_scores), used_device, device_notes = run_with_oom_fallback(device, sample_on_device)
    sampled_flips = [scores[flip_mask] for flip_mask in trajectories.flip_mask[:, -1]]
    order = problem.rank_samples(sampled_flips)
    best_flips = sampled_flips[order[0]]
    reached_style = problem.compute_style_after(best_flips)
    notes = [*find_infeasibilities(targets, len(node_indices)), *bound_notes]
    if problem.compute_target_error(reached_style):
        is_one_hop = isinstance(invariant, EgonetInvariant) and bool(problem.dense_adjacency[0, 1:].all())
        notes += explain_target_error(clamped_targets, len(node_indices), guidance, restrictions, is_one_hop=is_one_hop)
    if region_scores.arc_flips is not None:
        best_flips = region_scores.arc_flips.select_arcs(best_flips.pairs)
        trajectories = region_scores.arc_flips.to_arc_trajectories(trajectories)
    frames = build_trajectory_tables(network, trajectories)
    report_progress(progress, 1, "Done")
    return Restyling(
        network=original_network,
        suggestions=build_suggestion_table(network, best_flips),
        frames=[frames[index] for index in order[:samples]],
        device=describe_device(used_device),
        notes=[*dict.fromkeys(notes), *device_notes],
        allow_disconnect=constraints.keep_connected is False,
        evidence=region_scores.evidence_names,
        targets=targets,
        before=initial_style,
        reached=reached_style,
    )


def _score_region(
    network: Network,
    model: Model,
    node_indices: np.ndarray,
    constraints: Constraints,
    device: torch.device,
    progress: ProgressCallback,
) -> _RegionScores:
    """Score every pair of the region: with the adapted scorer if there is evidence beyond the skeleton."""
    scorer = None
    if model.sgdm_config is None and select_feature_groups(get_evidence(network).table):
        rates = (RESTYLE_CORRUPTION.missing_rate, RESTYLE_CORRUPTION.false_rate)
        scorer = prepare_scorer(network, model, *rates, device=device, progress=progress)
    if not isinstance(scorer, AdaptedScorer):
        columns = model.metadata.node_columns
        graph = get_context_graph(network, columns)
        noise_rates = RESTYLE_CORRUPTION.get_noise_rates(graph.adjacency)
        scores = score_region(make_predictor(model.get_denoiser(device)), graph, node_indices, noise_rates, device)
        return _RegionScores(scores, [STRUCTURE, *map(get_column_group_name, columns)])
    scores = scorer.score_region(node_indices)
    if not scores.are_arcs:
        return _RegionScores(scores, scorer.evidence_names)
    arc_flips = ArcFlips.from_scores(
        filter_allowed_pairs(scores, network, constraints, removes=False), network.adjacency
    )
    return _RegionScores(arc_flips.pair_scores, scorer.evidence_names, arc_flips)
