"""SGDM's expansion and denoising. The observed network is treated as a lightly noised state of the true one."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS
from graphedit_core.errors import InputError
from graphedit_core.inference.backbone_scoring import check_backbone_node_count
from graphedit_core.inference.error_rates import (
    MAX_BOUNDED_RATE,
    ErrorRate,
    RateOption,
    check_rate_option,
)
from graphedit_core.inference.feedback import get_feedback_model
from graphedit_core.inference.pipeline import select_pipeline
from graphedit_core.inference.repair_sampling import sample_from_noise, sample_from_observed
from graphedit_core.inference.repair_setup import prepare_scorer
from graphedit_core.inference.scoring import PairScores, filter_allowed_pairs
from graphedit_core.network.adjacency import get_all_pairs, get_induced_subgraph
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.runtime.parallel import get_worker_device
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.tasks.change_tables import build_suggestion_table, build_trajectory_tables
from graphedit_core.tasks.inputs import get_region_indices
from graphedit_core.tasks.pair_tables import FeedbackLike, read_feedback
from graphedit_core.tasks.results import Edit
from graphedit_core.validation import (
    MAX_REGION_NODES,
    MAX_SAMPLE_COUNT,
    check_choice,
    check_count,
    check_seed,
)

PROCEDURES = ("observed", "noise")
VOTE_FRACTION_WARNING = "Each probability is the share of samples that made the change. It is not calibrated."
_MIN_LISTED_NON_EDGES = 20_000  # in the suggestions, where there are that many candidates
_LISTED_NON_EDGES_PER_MISSING_EDGE = 3


@dataclass(frozen=True, kw_only=True)
class RepairOptions:
    """The arguments of a repair. A rate of None excludes that kind of error."""

    missing_rate: RateOption | None = None
    false_rate: RateOption | None = None
    noise: str = "random"
    samples: int
    constraints: Constraints
    feedback: FeedbackLike | None
    procedure: str = "observed"
    model: Model
    seed: int
    device: DeviceLike
    ray: str | None
    progress: ProgressCallback | None

    def __post_init__(self) -> None:
        check_choice("noise", self.noise, TWO_HOP_FRACTIONS)
        check_choice("procedure", self.procedure, PROCEDURES)
        check_count("samples", self.samples, 0, MAX_SAMPLE_COUNT)
        check_seed(self.seed)


def expand(
    network: NetworkLike,
    region: Iterable[Hashable] | None = None,
    *,
    rate: RateOption = "auto",
    samples: int = 10,
    constraints: Constraints | None = None,
    feedback: FeedbackLike | None = None,
    procedure: str = "observed",
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> Edit:
    """Find missing edges (link prediction).

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        region: The ids of the nodes among which to search, such as `egonet` returns. By default, the whole network.
        rate: The fraction of the true edges that are missing, or "auto" to bound it from the network.
        samples: Number of edited graphs to sample. With 0, only `suggestions` are computed.
        constraints: Limits on the pairs that may change.
        feedback: A reviewer's labels, with the columns `source`, `target` and `is_edge`. Those pairs are not
            suggested, and the others are ranked again by a model of the labels.
        procedure: Where the reverse process starts: at the "observed" graph, or at pure "noise", as in SGDM's
            Algorithm 2.
        model: By default, the pretrained denoiser.
        seed: Seed of the samples.
        device: A torch device. By default, CUDA if available, else the CPU.
        ray: Address of a Ray cluster that scores the windows of a whole network.
        progress: Called with an `Update` as the task advances.

    Returns:
        Non-edges by decreasing probability that they are missing edges, and the samples.

    Raises:
        InputError: If an argument is invalid, or no pair in the region can be added.

    Example:
        >>> import networkx as nx
        >>> edit = expand(nx.karate_club_graph(), rate=0.1, samples=2)
        >>> list(edit.suggestions.columns[:4])
        ['source', 'target', 'action', 'probability']
        >>> len(edit.samples)
        2
    """
    check_rate_option("rate", rate)
    options = RepairOptions(
        missing_rate=rate,
        samples=samples,
        constraints=constraints or Constraints(),
        feedback=feedback,
        procedure=procedure,
        model=model or Model.load_pretrained(),
        seed=seed,
        device=device,
        ray=ray,
        progress=progress,
    )
    return _run_repair(coerce_network(network), region, options)


def denoise(
    network: NetworkLike,
    region: Iterable[Hashable] | None = None,
    *,
    rate: RateOption = "auto",
    noise: str = "random",
    samples: int = 10,
    constraints: Constraints | None = None,
    feedback: FeedbackLike | None = None,
    procedure: str = "observed",
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> Edit:
    """Find false edges (spurious link detection).

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        region: The ids of the nodes among which to search, such as `egonet` returns. By default, the whole network.
        rate: The number of false edges as a fraction of the true ones, or "auto" to estimate it.
        noise: The pairs that false edges join: "random" ones, or "nearby" ones that are two hops apart.
        samples: Number of edited graphs to sample. With 0, only `suggestions` are computed.
        constraints: Limits on the pairs that may change.
        feedback: A reviewer's labels, with the columns `source`, `target` and `is_edge`. Those pairs are not
            suggested, and the others are ranked again by a model of the labels.
        procedure: Where the reverse process starts: at the "observed" graph, or at pure "noise", as in SGDM's
            Algorithm 2.
        model: By default, the pretrained denoiser.
        seed: Seed of the samples.
        device: A torch device. By default, CUDA if available, else the CPU.
        ray: Address of a Ray cluster that scores the windows of a whole network.
        progress: Called with an `Update` as the task advances.

    Returns:
        Edges by decreasing probability that they are false, and the samples.

    Raises:
        InputError: If an argument is invalid, or no edge in the region can be removed.

    Example:
        >>> import networkx as nx
        >>> edit = denoise(nx.karate_club_graph(), rate=0.1, samples=0)
        >>> len(edit.suggestions)
        78
    """
    check_rate_option("rate", rate)
    options = RepairOptions(
        false_rate=rate,
        noise=noise,
        samples=samples,
        constraints=constraints or Constraints(),
        feedback=feedback,
        procedure=procedure,
        model=model or Model.load_pretrained(),
        seed=seed,
        device=device,
        ray=ray,
        progress=progress,
    )
    return _run_repair(coerce_network(network), region, options)


def repair_network(
    network: NetworkLike,
    region: Iterable[Hashable] | None = None,
    *,
    missing_rate: RateOption = "auto",
    false_rate: RateOption = "auto",
    noise: str = "random",
    samples: int = 10,
    constraints: Constraints | None = None,
    feedback: FeedbackLike | None = None,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> Edit:
    """Find missing and false edges in one pass of the denoiser, conditioned on both rates.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        region: The ids of the nodes among which to search, such as `egonet` returns. By default, the whole network.
        missing_rate: The fraction of the true edges that are missing, or "auto" to bound it from the network.
        false_rate: The number of false edges as a fraction of the true ones, or "auto" to estimate it.
        noise: The pairs that false edges join: "random" ones, or "nearby" ones that are two hops apart.
        samples: Number of edited graphs to sample. With 0, only `suggestions` are computed.
        constraints: Limits on the pairs that may change.
        feedback: A reviewer's labels, with the columns `source`, `target` and `is_edge`. Those pairs are not
            suggested, and the others are ranked again by a model of the labels.
        model: By default, the pretrained denoiser.
        seed: Seed of the samples.
        device: A torch device. By default, CUDA if available, else the CPU.
        ray: Address of a Ray cluster that scores the windows of a whole network.
        progress: Called with an `Update` as the task advances.

    Returns:
        Additions and removals by decreasing probability, and the samples.

    Raises:
        InputError: If an argument is invalid, no pair can change, or `model` was fitted with a chosen backbone,
            sampler or context.

    Example:
        >>> import networkx as nx
        >>> edit = repair_network(nx.karate_club_graph(), missing_rate=0.1, false_rate=0.1, samples=0)
        >>> sorted(set(edit.suggestions["action"]))
        ['add', 'remove']
    """
    check_rate_option("missing_rate", missing_rate)
    check_rate_option("false_rate", false_rate)
    options = RepairOptions(
        missing_rate=missing_rate,
        false_rate=false_rate,
        noise=noise,
        samples=samples,
        constraints=constraints or Constraints(),
        feedback=feedback,
        model=model or Model.load_pretrained(),
        seed=seed,
        device=device,
        ray=ray,
        progress=progress,
    )
    return _run_repair(coerce_network(network), region, options)


def _run_repair(original: Network, region: Iterable[Hashable] | None, options: RepairOptions) -> Edit:
    """Validate the request, and compute the edit on a copy of the network in canonical node order."""
    network = original.sort_by_id()
    is_whole_network = region is None
    node_indices = np.arange(len(network.ids)) if region is None else np.sort(get_region_indices(network, region))
    _check_request(network, node_indices, options, is_whole_network=is_whole_network)
    report_progress(options.progress, 0, "Computing the global context")
    get_context_graph(network)
    compute_edit = partial(_compute_edit, network, node_indices, options, is_whole_network=is_whole_network)
    edit, _, device_notes = run_with_oom_fallback(get_worker_device(options.device, options.ray), compute_edit)
    report_progress(options.progress, 1, "Done")
    return replace(edit, network=original, notes=device_notes + edit.notes)


def _compute_edit(
    network: Network, node_indices: np.ndarray, options: RepairOptions, device: torch.device, *, is_whole_network: bool
) -> Edit:
    """Run the stages in order: adaptation, error rates, calibrated scores, constraints and samples."""
    scoring_start = 0.5
    sampling_start = 0.8 if options.samples and len(node_indices) <= MAX_REGION_NODES else 0.95
    scoring_progress = scale_progress(options.progress, scoring_start, sampling_start)
    sampling_progress = scale_progress(options.progress, sampling_start, 1)
    constraints = options.constraints
    starts_from_noise = options.procedure == "noise"
    removes_edges = options.false_rate is not None
    protect_components = removes_edges and constraints.keep_connected is None

    labels = None if options.feedback is None else read_feedback(network, options.feedback)
    scorer = prepare_scorer(
        network,
        options.model,
        options.missing_rate,
        options.false_rate,
        noise=options.noise,
        allow_adaptation=not starts_from_noise,
        device=device,
        ray=options.ray,
        progress=scale_progress(options.progress, 0, scoring_start),
    )
    rates = scorer.rates
    region_indices = None if is_whole_network and not starts_from_noise else node_indices
    endpoint_masks = constraints.get_endpoint_masks(network)
    if labels is None:
        scores = scorer.score(region_indices, endpoint_masks, scoring_progress)
    else:
        scores = get_feedback_model(scorer, region_indices, endpoint_masks, scoring_progress).rescore_links(*labels)
    scores = filter_allowed_pairs(scores, network, constraints, removes=removes_edges)

    if starts_from_noise:
        scores, trajectories = sample_from_noise(
            scorer,
            scores,
            node_indices,
            protect_components=protect_components,
            sample_count=options.samples,
            seed=options.seed,
            progress=sampling_progress,
        )
    else:
        trajectories = sample_from_observed(
            scorer,
            scores,
            node_indices,
            is_whole_network=is_whole_network,
            protect_components=protect_components,
            sample_count=options.samples,
            seed=options.seed,
            progress=sampling_progress,
        )

    return Edit(
        network=network,
        suggestions=build_suggestion_table(network, _select_listed_pairs(scores, network, rates.missing)),
        frames=build_trajectory_tables(network, trajectories),
        device=describe_device(device),
        notes=[VOTE_FRACTION_WARNING] if starts_from_noise else [*network.roles.notes, *scorer.notes],
        evidence=scorer.evidence_names,
        rates={"missing": rates.missing.value, "false": rates.false.value},
        rate_sources={"missing": rates.missing.source, "false": rates.false.source},
        allow_disconnect=constraints.keep_connected is False,
    )


def _select_listed_pairs(scores: PairScores, network: Network, missing_rate: ErrorRate) -> PairScores:
    """Return every scored edge, and the top non-edges."""
    listed_rate = missing_rate.value if missing_rate.source == "given" else MAX_BOUNDED_RATE
    missing_count = network.adjacency.nnz // 2 * listed_rate / (1 - listed_rate)
    max_non_edge_count = max(_MIN_LISTED_NON_EDGES, round(_LISTED_NON_EDGES_PER_MISSING_EDGE * missing_count))
    edge_mask = scores.get_removal_mask(network.adjacency)
    return scores[edge_mask | (np.cumsum(~edge_mask) <= max_non_edge_count)]


def _check_request(
    network: Network, node_indices: np.ndarray, options: RepairOptions, *, is_whole_network: bool
) -> None:
    """Raise InputError if no pair can change, or if the model or the procedure does not support the request."""
    node_count = len(node_indices)
    scope = "network" if is_whole_network else "region"
    adjacency = network.adjacency if is_whole_network else get_induced_subgraph(network.adjacency, node_indices)
    is_complete = adjacency.nnz > 0 and adjacency.nnz == node_count * (node_count - 1)
    if is_complete and network.directed:
        pairs = node_indices[get_all_pairs(node_count)]
        is_complete = bool(count_stored_arcs(network, np.vstack([pairs, pairs[:, ::-1]])).all())
    if options.false_rate is None and is_complete:
        raise InputError(f"The {scope} is already complete: all its nodes are linked, so no edge can be missing.")
    if options.missing_rate is None and not adjacency.nnz:
        raise InputError(f"The {scope} has no edges between different nodes, so none can be false.")
    if options.procedure == "noise":
        check_backbone_node_count(node_count, "Editing from noise")
    select_pipeline(options.model).scorer_type.check_request(
        region_size=None if is_whole_network else node_count,
        is_joint=options.missing_rate is not None and options.false_rate is not None,
        ray=options.ray,
    )
