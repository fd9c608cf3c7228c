"""Temporal link prediction: which pairs will link next."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from numbers import Real

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.evidence.extraction import Evidence, get_evidence
from graphedit_core.evidence.history import ForecastPeriod, plan_duration_cuts, plan_growth_cuts
from graphedit_core.inference.adaptation_objective import Objective
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.adapter_cache import MIN_ARC_COUNT, get_adaptation
from graphedit_core.inference.error_rates import ErrorRate, ErrorRates
from graphedit_core.inference.scoring import PairScores, filter_allowed_pairs
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.tasks.change_tables import build_suggestion_table
from graphedit_core.tasks.inputs import get_region_indices
from graphedit_core.tasks.results import Edit
from graphedit_core.validation import check_seed

Horizon = str | timedelta | float

_MIN_LISTED_COUNT = 20_000  # suggestions, where there are that many candidates
_LISTED_FRACTION = 1 / 3  # of the existing links, if that is more
_MAX_HORIZON_FRACTION = 0.5  # of the network's time span
_DEFAULT_HORIZON_TOLERANCE = 1.05  # the default can be given as the app prints it, rounded to a tenth of a unit
_MIN_HORIZON_FRACTION = 0.5  # of the shortest step between two times; below 1, because months differ in length
_DAYS_PER_UNIT = {"week": 7, "month": 30, "year": 365}  # units that `pandas.to_timedelta` lacks
_CALENDAR_DURATION = re.compile(rf"\s*(\d+(?:\.\d+)?)\s*({'|'.join(_DAYS_PER_UNIT)})s?\s*", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True, repr=False)
class Forecast(Edit):
    """An `Edit` whose probabilities are those of a link within `horizon` of the network's last time.

    Attributes:
        horizon: A `pandas.Timedelta` if the times are dates, and else a number in their unit. For the default
            horizon, this is how long the network's latest tenth of new links took.
    """

    horizon: pd.Timedelta | float


def forecast_edges(
    network: NetworkLike,
    region: Iterable[Hashable] | None = None,
    *,
    horizon: Horizon | None = None,
    include_repeats: bool = False,
    constraints: Constraints | None = None,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Forecast:
    """Rank the pairs that will link next (temporal link prediction).

    The model is adapted on earlier periods of the same length, each predicted from the rows before it.

    Args:
        network: A network with a time column.
        region: The ids of the nodes among which to search. By default, the whole network.
        horizon: A duration such as "30 days", or a number if the times are numbers. By default, the time in which
            the number of links is expected to grow by a ninth.
        include_repeats: Whether pairs that are already linked compete too.
        constraints: Limits on the pairs.
        model: By default, the pretrained denoiser.
        seed: Accepted as by every task. A forecast draws no samples.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        Pairs of nodes that have edges, by decreasing probability of a link within the horizon.

    Raises:
        InputError: If the network has no time column or too little history, or an argument is invalid.

    Example:
        >>> import networkx as nx
        >>> edges = nx.to_pandas_edgelist(nx.karate_club_graph())[["source", "target"]]
        >>> edges = edges.sample(frac=1, random_state=0).assign(time=range(78))
        >>> forecast_edges(edges, horizon=10).horizon
        10.0
    """
    check_seed(seed)
    original = coerce_network(network)
    sorted_network = original.sort_by_id()
    node_indices = None if region is None else np.sort(get_region_indices(sorted_network, region))
    model = model or Model.load_pretrained()
    if model.sgdm_config is not None:
        raise InputError("A model with a chosen backbone, sampler or context cannot forecast. Use another model.")
    report_progress(progress, 0, "Reading the times")
    evidence = get_evidence(sorted_network)
    if evidence.table.times is None:
        hint = " ".join(sorted_network.roles.notes) or "Choose one with network.with_roles(time=...) or --time."
        raise InputError(f"A forecast needs an edge column with at least two different times. {hint}")
    times_are_dates = get_encoded_columns(sorted_network).time_is_date
    cuts, duration = _plan_cuts(evidence, horizon, times_are_dates=times_are_dates)
    objective = Objective("forecast", period=ForecastPeriod(cuts, bool(include_repeats)))

    score = partial(
        _score_period, sorted_network, node_indices, objective, constraints or Constraints(), model, progress
    )
    (scores, evidence_names), used_device, notes = run_with_oom_fallback(device, score)
    listed_count = max(_MIN_LISTED_COUNT, round(_LISTED_FRACTION * len(evidence.table.links)))
    report_progress(progress, 1, "Done")
    return Forecast(
        network=original,
        suggestions=build_suggestion_table(sorted_network, scores[:listed_count]),
        device=describe_device(used_device),
        notes=[*notes, *sorted_network.roles.notes],
        evidence=evidence_names,
        horizon=_to_timedelta(duration) if times_are_dates else duration,
    )


def _plan_cuts(
    evidence: Evidence, horizon: Horizon | None, *, times_are_dates: bool
) -> tuple[tuple[tuple[float, float], ...], float]:
    """Return the training periods and their duration."""
    times = evidence.distinct_times
    growth_cuts = plan_growth_cuts(evidence.table)
    default_duration = float(times[-1] - times[int(max(growth_cuts[0][0] - 1, 0))])
    if horizon is None:
        return growth_cuts, default_duration
    duration = _parse_horizon(horizon, times_are_dates=times_are_dates)
    max_duration = _MAX_HORIZON_FRACTION * (times[-1] - times[0])
    if duration > max(max_duration, times[-1] - times[-2], _DEFAULT_HORIZON_TOLERANCE * default_duration):
        limit = _format_duration(max_duration, times_are_dates=times_are_dates)
        if default_duration > max_duration:
            limit += f", or the default of {_format_duration(default_duration, times_are_dates=times_are_dates)}"
        raise InputError(f"horizon must be at most half of the network's time span ({limit}), not {horizon!r}.")
    time_step = np.diff(times).min()
    if duration < _MIN_HORIZON_FRACTION * time_step:
        limit = _format_duration(time_step, times_are_dates=times_are_dates)
        raise InputError(
            f"horizon must cover the shortest step between the network's times ({limit}), not {horizon!r}."
        )
    return plan_duration_cuts(times, duration), duration


def _format_duration(duration: float, *, times_are_dates: bool) -> str:
    return str(_to_timedelta(duration)) if times_are_dates else f"{duration:g}"


def _to_timedelta(seconds: float) -> pd.Timedelta:
    """Round to microseconds, which is the precision of float seconds since the epoch."""
    return pd.Timedelta(timedelta(seconds=seconds))


def _parse_horizon(horizon: Horizon, *, times_are_dates: bool) -> float:
    """Return seconds for dates, and else the number."""
    number = pd.to_numeric(horizon, errors="coerce") if isinstance(horizon, str | Real) else np.nan
    expected = "a duration with a unit, such as '30 days'" if times_are_dates else "a number in the unit of the times"
    duration = float(number)
    if times_are_dates and (match := _CALENDAR_DURATION.fullmatch(str(horizon))):
        duration = float(match[1]) * timedelta(days=_DAYS_PER_UNIT[match[2].lower()]).total_seconds()
    elif times_are_dates:
        is_duration = isinstance(horizon, str | timedelta | np.timedelta64) and np.isnan(duration)
        duration = pd.to_timedelta(horizon, errors="coerce").total_seconds() if is_duration else np.nan
    if not 0 < duration < np.inf:
        raise InputError(f"horizon must be {expected}, above 0, not {horizon!r}.")
    return duration


def _score_period(
    network: Network,
    node_indices: np.ndarray | None,
    objective: Objective,
    constraints: Constraints,
    model: Model,
    progress: ProgressCallback | None,
    device: torch.device,
) -> tuple[PairScores, list[str]]:
    adaptation = get_adaptation(network, model, [objective], device, [scale_progress(progress, 0, 0.7)])
    if adaptation is None:
        raise InputError(
            f"The network has too little history to forecast from. It needs {MIN_ARC_COUNT} links, and new ones "
            "between existing nodes in its latest period. Try a longer horizon, or include_repeats=True."
        )
    scorer = AdaptedScorer(network, model, ErrorRates(ErrorRate(), ErrorRate()), device, None, adaptation)
    scores = scorer.score(node_indices, constraints.get_endpoint_masks(network), scale_progress(progress, 0.7, 1))
    return filter_allowed_pairs(scores, network, constraints, removes=False), scorer.evidence_names
