"""Forecasting periods, and cuts of a timed table's own past that imitate them."""

from dataclasses import dataclass

import numpy as np

from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.adjacency import isin_keys

DEFAULT_GROWTH = 1 / 9  # new links in the default period, as a fraction of the existing ones
MAX_CUT_COUNT = 6
_CUT_STRIDE = 0.6  # between successive cuts, as a fraction of the period
_CUT_TOLERANCE_ULPS = 16


@dataclass(frozen=True)
class ForecastPeriod:
    """A period after the last row, with the earlier periods of the same length that stand in for it.

    Attributes:
        cuts: The first time rank of each earlier period and the one after its last, the latest period first.
        include_repeats: Whether existing links count when they recur.
    """

    cuts: tuple[tuple[float, float], ...]
    include_repeats: bool


def get_first_times(table: EdgeTable) -> np.ndarray:
    """Return the time of each link's first row. A link with no known time counts as older than all others."""
    assert table.times is not None
    first_times = np.full(len(table.links), np.inf)
    np.minimum.at(first_times, table.link_index, np.nan_to_num(table.times, nan=-np.inf))
    return first_times


def plan_growth_cuts(table: EdgeTable) -> tuple[tuple[float, float], ...]:
    """Return periods in each of which the number of links grew by `DEFAULT_GROWTH`, or by one time step."""
    first_times = np.append(np.sort(get_first_times(table)), np.inf)
    cuts = []
    for index in range(MAX_CUT_COUNT):
        end_count = len(table.links) / (1 + DEFAULT_GROWTH) ** (_CUT_STRIDE * index)
        start = first_times[min(int(end_count / (1 + DEFAULT_GROWTH)), len(table.links) - 1)]
        cuts.append((float(start), float(max(first_times[int(end_count)], start + 1))))
    return tuple(cuts)


def plan_duration_cuts(distinct_times: np.ndarray, duration: float) -> tuple[tuple[float, float], ...]:
    """Return periods of this `duration`, as ranks in `distinct_times`."""
    ends = distinct_times[-1] - _CUT_STRIDE * duration * np.arange(MAX_CUT_COUNT)
    # Without this tolerance, rounding decides on which side of a cut a time falls, so the unit of the times matters.
    tolerance = _CUT_TOLERANCE_ULPS * np.spacing(abs(distinct_times).max())
    ranks = np.searchsorted(distinct_times, np.column_stack([ends - duration, ends]) + tolerance, side="right")
    return tuple((float(start), float(end)) for start, end in ranks)


def cut_history(table: EdgeTable, period: ForecastPeriod, index: int) -> tuple[EdgeTable, np.ndarray]:
    """Return the rows before cut `index`, and the keys of the links that appear among their nodes in its period."""
    assert table.times is not None
    start, end = period.cuts[index]
    past = table.select_rows(np.flatnonzero(~(table.times >= start)))
    future_ends = table.ends[(table.times >= start) & (table.times < end)]
    keys = np.unique(table.get_keys(future_ends[(past.degree[future_ends] > 0).all(1)]))
    return past, keys if period.include_repeats else keys[~isin_keys(keys, past.link_keys)]
