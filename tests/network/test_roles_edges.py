"""The weight and the time of edges."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.network.roles import encode_columns, infer_roles

INSTANTS = pd.to_datetime(["2020-01-02 00:30:00", "2020-03-25 12:05:00", "2021-11-04 17:45:00"]).as_unit("s")
SECONDS = INSTANTS.astype("int64").to_numpy()
MIDNIGHTS = SECONDS // 86400 * 86400


def build_network(columns):
    edges = pd.DataFrame(columns)
    return Network(None, edges.assign(source=edges.index, target=edges.index + 1))


def encode_edges(columns, overrides=None):
    network = build_network(columns)
    return encode_columns(network, infer_roles(network, overrides))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"score": [1, 5, 9], "Weight": [2, 7, 3]}, "Weight"),
        ({"messages": [3, 9, 4]}, "messages"),
        ({2: [0.5, 0.1, 0.7]}, "2"),
        ({"tradeValue": [3, 9, 4], "tariff": [0.1, 0.2, 0.4]}, "tradeValue"),
        ({"travel_time": [3.5, 9.0, 4.0]}, "travel_time"),
        ({"calls": [3, 9, 4], "edge_id": [7, 80, 9], "year": [2001, 2002, 2001], "type": [1, 2, 3]}, "calls"),
        ({"weight": [1, 1, 1]}, None),
        ({"weight": [1, 1, 1], "count": [1, 4, 1]}, "count"),
        ({"seq": range(20)}, None),
        ({"verified": [0, 1, 1]}, None),
        ({"directed": [True, False, True]}, None),
        ({"graphedit_probability": [0.2, 0.9, 0.4]}, None),
        ({"source_age": [20, 31, 45]}, None),
    ],
)
def test_weight_column_is_selected(columns, expected):
    assert infer_roles(build_network(columns)).weight == expected


def test_several_unnamed_numeric_columns_get_a_note():
    roles = infer_roles(build_network({"a": [1.5, 2, 3], "b": [4.5, 1, 2]}))
    assert roles.weight is None
    assert "'a', 'b'" in roles.notes[0]


def test_signed_weights_are_read_from_text():
    np.testing.assert_array_equal(encode_edges({"rating": ["-2", " 1e1", "", "N/A"]}).weights, [-2, 10, np.nan, np.nan])


@pytest.mark.parametrize("invalid", [np.inf, "inf", "heavy"])
def test_an_invalid_weight_is_left_out_with_a_note(invalid):
    network = build_network({"weight": [1, 2, 3, 4, 5, invalid]})
    roles = infer_roles(network)
    assert f"not a finite number in 1 of 6 rows, such as '{invalid}'" in roles.notes[0]
    np.testing.assert_array_equal(encode_columns(network, roles).weights, [1, 2, 3, 4, 5, np.nan])


@pytest.mark.parametrize("values", [[1, np.inf, -np.inf, 2], ["low", "high", "low", "1"]])
def test_a_weight_column_with_many_invalid_values_is_left_out(values):
    roles = infer_roles(build_network({"weight": values}))
    assert roles.weight is None
    assert "not used as the weight" in roles.notes[0]


def test_added_rows_and_imputed_weights_are_blank():
    encoded = encode_edges(
        {
            "weight": [1, 2, 3, 4],
            "time": [5, 6, 7, 8],
            "graphedit_added": [None, None, "True", None],
            "graphedit_imputed_weight": [False, False, False, True],
        }
    )
    np.testing.assert_array_equal(encoded.weights, [1, 2, np.nan, np.nan])
    np.testing.assert_array_equal(encoded.times, [5, 6, np.nan, 8])


@pytest.mark.parametrize(
    "values",
    [
        INSTANTS,
        INSTANTS.tz_localize("UTC").tz_convert("Asia/Tokyo"),
        pd.Series(INSTANTS).astype("timestamp[ms][pyarrow]"),
        pd.Series(INSTANTS.to_pydatetime(), dtype=object),
        pd.Categorical(INSTANTS),
        ["2020-01-02T00:30:00Z", "2020-03-25T14:05:00+02:00", "2021-11-04 17:45"],
        ["1/2/2020 0:30", "3/25/2020 12:05", "11/4/2021 17:45"],
        ["1/1/2020 19:30 -0500", "3/25/2020 14:05 +0200", "11/5/2021 02:45 +0900"],
        ["1/2/2020 12:30 AM", "3/25/2020 12:05 PM", "11/4/2021 5:45 PM"],
        *[
            INSTANTS.strftime(date_format)
            for date_format in [
                "%Y/%m/%d %H:%M",
                "%d/%m/%Y %H:%M:%S",
                "%m/%d/%y %H:%M",
                "%d.%m.%Y %H:%M",
                "%m/%d/%Y %I:%M:%S %p",
                "%B %d, %Y %H:%M",
                "%a, %d %b %Y %H:%M:%S +0000",
                "%a %b %d %H:%M:%S +0000 %Y",
                "%Y-%m-%d %H:%M:%S UTC",
                "%Y%m%d%H%M%S",
            ]
        ],
        SECONDS,
        SECONDS.astype(str),
        SECONDS * 1000,
        SECONDS * 10**9,
    ],
    ids=lambda values: str(next(iter(values))),
)
def test_instants_are_recognized_by_value(values):
    encoded = encode_edges({"column_3": values})
    np.testing.assert_allclose(encoded.times, SECONDS, rtol=0, atol=1e-3)
    assert encoded.time_is_date
    assert encoded.weights is None


@pytest.mark.parametrize(
    "values",
    [
        [20200102, 20200325, 20211104],
        ["02-Jan-20", "25-Mar-20", "04-Nov-21"],
        ["2 January 2020", "25 March 2020", "4 Nov 2021"],
        ["2020年1月2日", "2020年3月25日", "2021年11月4日"],
        ["1/2/2020 12:00:00 AM", "3/25/2020 12:00:00 AM", "11/4/2021 12:00:00 AM"],
        [datetime.date(2020, 1, 2), datetime.date(2020, 3, 25), datetime.date(2021, 11, 4)],
        INSTANTS.to_period("D"),
    ],
    ids=lambda values: str(values[0]),
)
def test_dates_are_midnight_utc(values):
    np.testing.assert_array_equal(encode_edges({"date": values}).times, MIDNIGHTS)


@pytest.mark.parametrize("name", ["t", "Year", "time_step", "snapshot_id", "createdAt", "wave", "日期"])
def test_numbers_under_a_time_name_are_unchanged(name):
    encoded = encode_edges({name: [3, 1, 2]})
    np.testing.assert_array_equal(encoded.times, [3, 1, 2])
    assert not encoded.time_is_date


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"released": [1999, 2004, 2011]}, "released"),
        ({"updated_at": INSTANTS, "created_at": INSTANTS}, "created_at"),
        ({"month": [1, 5, 2], "year": [2001, 2001, 2003]}, "year"),
        ({"time": ["10:00", "11:30", "09:15"], "date": INSTANTS}, "date"),
        ({"amount": SECONDS}, None),
        ({"tweet_id": SECONDS}, None),
        ({"created_by": [3, 1, 2], "start_node": [4, 5, 9], "start_id": [4, 5, 9]}, None),
        ({"day_of_week": [3, 1, 2], "response_time": [4, 5, 9]}, None),
        ({"year": [2020, 2020, 2020]}, None),
    ],
)
def test_time_column_is_selected(columns, expected):
    assert infer_roles(build_network(columns)).time == expected


def test_ambiguous_dates_are_refused():
    network = build_network({"date": ["01/02/2020", "03/04/2020"]})
    roles = infer_roles(network)
    assert roles.time is None
    assert "both day first and month first" in roles.notes[0]
    with pytest.raises(InputError, match="both day first and month first"):
        infer_roles(network, {"time": "date"})


@pytest.mark.parametrize(
    ("decisive", "expected"), [("13/01/2020 00:00", "2020-02-01"), ("01/13/2020 00:00", "2020-01-02")]
)
def test_one_date_decides_the_order_of_a_large_column(decisive, expected):
    dates = pd.date_range("2020-01-02", "2020-01-12", freq="min").strftime("%m/%d/%Y %H:%M")
    assert encode_edges({"date": [*dates, decisive]}).times[0] == pd.Timestamp(expected).timestamp()


@pytest.mark.parametrize("invalid", ["soon", "now", "2020-02-31", "2020-13-01"])
def test_an_invalid_date_is_left_out_with_a_note(invalid):
    network = build_network({"time": [*INSTANTS.astype(str), "2020-01-01", invalid, None]})
    roles = infer_roles(network)
    assert f"not a date in 1 of 5 rows, such as '{invalid}'" in roles.notes[0]
    assert np.isnan(encode_columns(network, roles).times).tolist() == [False] * 4 + [True] * 2


def test_a_time_column_without_dates_is_left_out():
    roles = infer_roles(build_network({"time": ["morning", "evening"]}))
    assert roles.time is None
    assert "not a date in 2 of 2 rows" in roles.notes[0]


def test_overrides_select_and_disable_roles():
    network = build_network({"weight": [1, 5, 2], "time": [4, 2, 9], 7: [3, 3, 8]})
    assert infer_roles(network, {"weight": 7}).weight == "7"
    assert infer_roles(network, {"weight": None}).weight is None
    assert infer_roles(network, {"time": None}).time is None
    assert infer_roles(network, {"weight": "time"}).time is None


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"wieght": "w"}, "Unknown role 'wieght'"),
        ({"weight": "absent"}, "no edge attribute column 'absent'"),
        ({"weight": "source"}, "no edge attribute column 'source'"),
        ({"weight": "kind"}, "not numbers. It cannot be the weight"),
        ({"time": "kind"}, "It cannot be the time"),
        ({"weight": "w", "time": "w"}, "both the weight and the time"),
        ({"weight": "graphedit_probability"}, "reserved"),
        (["weight"], "must be a mapping"),
    ],
)
def test_invalid_overrides_are_refused(overrides, message):
    network = build_network({"w": [1, 2], "kind": ["a", "b"], "graphedit_probability": [0.1, 0.2]})
    with pytest.raises(InputError, match=message):
        infer_roles(network, overrides)


def test_roles_are_hashable_and_survive_json():
    network = build_network({"weight": [1, 5, 2], "time": INSTANTS})
    roles = infer_roles(network)
    restored = infer_roles(network, json.loads(json.dumps(roles.to_overrides())))
    assert len({roles, restored}) == 1


@pytest.mark.parametrize("dtype", ["str", "float64", "object", "datetime64[s]"])
@pytest.mark.parametrize("row_count", [0, 3])
def test_blank_columns_have_no_role(dtype, row_count):
    blank = pd.Series([None] * row_count, dtype=dtype)
    encoded = encode_edges({"weight": blank, "time": blank, "other": blank})
    assert encoded.weights is None
    assert encoded.times is None
