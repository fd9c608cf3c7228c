import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.history import ForecastPeriod, cut_history, plan_duration_cuts, plan_growth_cuts

EVENT_COUNT = 3000
PAST_COUNT = 2700


@pytest.fixture(scope="module")
def events():
    """One message an hour, among a set of active users that drifts over time."""
    rng = np.random.default_rng(0)
    hours = np.arange(EVENT_COUNT)
    pairs = (hours[:, None] // 60 + rng.integers(40, size=(EVENT_COUNT, 2))) % 90
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h")
    return pd.DataFrame({"source": pairs[:, 0], "target": pairs[:, 1], "sent": times.astype(str)})


@pytest.fixture(scope="module")
def past(events):
    return ge.Network(None, events.head(PAST_COUNT), directed=True)


def get_arcs(table):
    return set(zip(table["source"], table["target"], strict=True))


def test_forecast_is_calibrated_and_beats_the_skeleton(events, past):
    new_arcs = get_arcs(events.tail(EVENT_COUNT - PAST_COUNT)) - get_arcs(past.edges)
    forecast = ge.forecast_edges(past, horizon="300 hours")
    top = forecast.suggestions.head(600)
    hit_count = len(get_arcs(top) & new_arcs)
    skeleton_top = ge.expand(past.with_roles(time=None), rate=0.1, samples=0).suggestions.head(600)
    assert hit_count > 1.5 * len(get_arcs(skeleton_top) & new_arcs)
    assert top["probability"].sum() == pytest.approx(hit_count, rel=0.35)
    assert not get_arcs(forecast.suggestions) & get_arcs(past.edges)
    assert forecast.horizon == pd.Timedelta(hours=300)
    assert "time" in forecast.evidence


def test_repeats_compete_inside_a_region(past):
    region = list(range(50, 70))
    arcs = get_arcs(ge.forecast_edges(past, region, include_repeats=True).suggestions)
    assert arcs == {(source, target) for source in region for target in region if source != target}


def test_training_cuts_hold_nothing_from_their_future(past):
    table = get_evidence(past).table
    period = ForecastPeriod(plan_growth_cuts(table), include_repeats=False)
    for index, (start, _) in enumerate(period.cuts):
        history, keys = cut_history(table, period, index)
        assert history.times.max() < start
        assert not np.isin(keys, history.link_keys).any()
        assert 0.05 < len(keys) / len(history.links) < 0.12


@pytest.mark.parametrize(
    ("horizon", "message"),
    [
        (30, "duration with a unit"),
        ("soon", "duration with a unit"),
        ("-2 days", "above 0"),
        ("900 days", "half"),
        ("1 Year", "half"),
        ("5 minutes", "shortest step"),
    ],
)
def test_invalid_horizon_is_named(past, horizon, message):
    with pytest.raises(ge.InputError, match=message):
        ge.forecast_edges(past, horizon=horizon)


@pytest.mark.parametrize(("horizon", "day_count"), [("1 week", 7), ("0.5 months", 15)])
def test_horizon_accepts_calendar_units(events, horizon, day_count):
    assert ge.forecast_edges(events.iloc[::15], horizon=horizon).horizon == pd.Timedelta(days=day_count)


@pytest.mark.parametrize(("scale", "offset"), [(0.1, 7), (1 / 12, 2000), (1e-3, 1.6e9)])
def test_cuts_do_not_depend_on_the_unit_of_the_times(scale, offset):
    steps = np.arange(50.0)
    for step_count in range(1, 20):
        assert plan_duration_cuts(steps * scale + offset, step_count * scale) == plan_duration_cuts(steps, step_count)


def test_horizon_below_one_second_is_not_rounded_to_zero(events):
    edges = events.iloc[::15].assign(sent=pd.date_range("2024-01-01", periods=200, freq="ms"))
    assert ge.forecast_edges(edges, horizon="40 ms").horizon == pd.Timedelta(milliseconds=40)


def test_network_without_times_or_history_is_refused(events):
    with pytest.raises(ge.InputError, match="needs an edge column"):
        ge.forecast_edges(nx.path_graph(30))
    with pytest.raises(ge.InputError, match="too little history"):
        ge.forecast_edges(events.head(10))


def test_a_default_horizon_above_half_of_the_time_span_is_accepted_when_given():
    edges = nx.to_pandas_edgelist(nx.karate_club_graph())[["source", "target"]].sample(frac=1, random_state=0)
    edges["time"] = np.append(np.arange(68), 67 + 20 * np.arange(1, 11))
    horizon = ge.forecast_edges(edges).horizon
    assert horizon > edges["time"].max() / 2
    assert ge.forecast_edges(edges, horizon=horizon).horizon == horizon
    with pytest.raises(ge.InputError, match=f"or the default of {horizon:g}"):
        ge.forecast_edges(edges, horizon=1.2 * horizon)
