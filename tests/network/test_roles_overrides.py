"""Column roles as a part of `Network`."""

import json
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.network.markers import IMPUTED_WEIGHT_COLUMN
from graphedit_core.network.roles import get_encoded_columns, times

ADDITION = pd.DataFrame({"source": ["d"], "target": ["a"], "action": ["add"]})


@pytest.fixture
def network():
    nodes = pd.DataFrame({"floor": [3, 7, 3, 12], "rank": ["1", "2", None, None]}, index=list("dcba"))
    edges = pd.DataFrame(
        {
            "source": list("abc"),
            "target": list("bcd"),
            "calls": [2, 9, 4],
            "texts": [0.5, 7.5, 1.5],
            "date": ["2020-01-01", "2020-01-02", "2020-01-03"],
        }
    )
    return ge.Network(nodes, edges)


def test_with_roles_keeps_omitted_roles_and_leaves_the_original_unchanged(network):
    changed = network.with_roles(weight="calls", nodes={"floor": "category"}).with_roles(
        time=None, nodes={"rank": None}
    )
    assert changed.roles == ge.ColumnRoles(weight="calls", time=None, nodes={"floor": "category", "rank": "ignore"})
    assert network.role_overrides == {}
    assert network.roles.time == "date"


def test_nodes_none_ignores_every_node_column(network):
    assert set(network.with_roles(nodes=None).roles.nodes.values()) == {"ignore"}


def test_role_overrides_round_trip_through_json(network):
    changed = network.with_roles(weight="texts", time=None, nodes={"floor": "category"})
    changed.role_overrides["nodes"].clear()
    assert network.with_roles(**json.loads(json.dumps(changed.role_overrides))).roles == changed.roles


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"weight": "absent"}, "no edge attribute column 'absent'"),
        ({"weight": "date"}, "cannot be the weight"),
        ({"nodes": {"floor": "colour"}}, "Unknown kind 'colour'"),
        ({"nodes": ["floor"]}, "must map column names"),
    ],
)
def test_invalid_override_raises_immediately(network, overrides, message):
    with pytest.raises(ge.InputError, match=message):
        network.with_roles(**overrides)


@pytest.mark.parametrize(
    "derive",
    [
        ge.Network.copy,
        ge.Network.sort_by_id,
        lambda network: network.apply(ADDITION),
        lambda network: network.subnetwork("abc"),
    ],
)
def test_derived_network_keeps_overrides(network, derive):
    roles = derive(network.with_roles(weight="texts", time=None, nodes={"floor": "category"})).roles
    assert roles.weight == "texts"
    assert roles.time is None
    assert roles.nodes["floor"] == "category"


def test_override_without_values_in_a_subnetwork_is_switched_off(network):
    changed = network.with_roles(weight="calls", nodes={"floor": "number", "rank": "number"})
    subnetwork = changed.subnetwork("a")
    assert subnetwork.roles.weight is None
    assert subnetwork.roles.nodes == {"floor": "number", "rank": "ignore"}
    assert "'calls' has no observed values" in subnetwork.roles.notes[0]
    assert get_encoded_columns(subnetwork).weights is None
    assert subnetwork.with_roles(nodes={"floor": None}).roles.nodes["floor"] == "ignore"


def test_dates_are_parsed_once(network, monkeypatch):
    parse = Mock(wraps=times._parse_date_text)
    monkeypatch.setattr(times, "_parse_date_text", parse)
    assert network.roles.time == "date"
    encoded = get_encoded_columns(network.with_roles(weight="calls").sort_by_id())
    assert np.diff(encoded.times).tolist() == [86_400, 86_400]
    assert parse.call_count == 1


def test_encoded_columns_are_cached(network):
    assert get_encoded_columns(network) is get_encoded_columns(network)


def test_chosen_and_inferred_weight_columns_are_imputed(network):
    chosen = network.with_roles(weight="calls")
    inferred = ge.Network(None, network.edges.drop(columns="texts"))
    for weighted in (chosen, inferred):
        edges = weighted.apply(ADDITION).edges
        assert edges["calls"].tolist() == [2, 9, 4, 4]
        assert edges[IMPUTED_WEIGHT_COLUMN].iloc[-1]


@pytest.mark.parametrize(("name", "predicted", "expected"), [("texts", 2.7, 2.7), ("calls", 2.7, 3), ("calls", 0.2, 1)])
def test_predicted_weight_is_marked_and_keeps_the_dtype(network, name, predicted, expected):
    changed = network.with_roles(weight=name).apply(ADDITION.assign(weight=predicted, graphedit_imputed_weight=True))
    assert changed.edges[name].iloc[-1] == expected
    assert changed.edges[name].dtype == network.edges[name].dtype
    assert changed.edges[IMPUTED_WEIGHT_COLUMN].iloc[-1]
    assert np.isnan(get_encoded_columns(changed).weights[-1])
