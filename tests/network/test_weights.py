import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.formats import OUTPUT_FORMATS
from graphedit_core.network.markers import IMPUTED_WEIGHT_COLUMN


def build_path(weights, name="weight"):
    count = len(weights)
    return ge.Network(None, pd.DataFrame({"source": range(count), "target": range(1, count + 1), name: weights}))


def build_additions(*pairs, **columns):
    return pd.DataFrame(pairs, columns=["source", "target"]).assign(action="add", **columns)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        (pd.Series([1, 9, 4]), 4),
        (pd.Series([1, 2, 5, 9], dtype="int16"), 3),
        (pd.Series([2**60 + 1] * 3), 2**60 + 1),
        (pd.Series([1, 2, 5, 9], dtype="float32"), 3.5),
        (pd.Series([1.0, np.nan, np.inf, 3.0]), 2.0),
        (pd.Series([1, None, 3], dtype="Int64"), 2),
        (pd.Series([-1, -1, 1, 1]), 1),
        (pd.Series([-4.0, -2.0, 0.0, 0.0, 7.0]), -3.0),
        (pd.Series([0, 0, 0]), 1),
        (pd.Series(["1", "10", "9"]), "9"),
    ],
)
def test_added_edge_gets_the_nonzero_median_in_the_stored_dtype(weights, expected):
    edges = build_path(weights).apply(build_additions((0, 2))).edges
    assert edges["weight"].iloc[-1] == expected
    assert edges["weight"].dtype == weights.dtype
    assert edges[IMPUTED_WEIGHT_COLUMN].fillna(False).tolist() == [False] * len(weights) + [True]


@pytest.mark.parametrize("name", ["Weight", "WEIGHT", "value", "Rating"])
def test_weight_column_is_found_by_common_names(name):
    assert build_path([1, 2, 3], name).apply(build_additions((0, 2))).edges[name].tolist() == [1, 2, 3, 2]


@pytest.mark.parametrize(("values", "name"), [([1, 2, 3], "year"), (["low", "high", "low"], "weight")])
def test_other_columns_are_not_imputed(values, name):
    edges = build_path(values, name).apply(build_additions((0, 2))).edges
    assert pd.isna(edges[name].iloc[-1])
    assert IMPUTED_WEIGHT_COLUMN not in edges


def test_given_weight_is_used_and_not_marked():
    network = build_path([1, 2, 3], "Rating")
    edges = network.apply(build_additions((0, 2), (0, 3), weight=[7.5, None])).edges
    assert edges["Rating"].tolist() == [1, 2, 3, 7.5, 2]
    assert edges[IMPUTED_WEIGHT_COLUMN].tolist()[3:] == [False, True]
    with pytest.raises(ge.InputError, match="finite number, not 'heavy'"):
        network.apply(build_additions((0, 2), weight="heavy"))


def test_imputed_weights_do_not_feed_later_medians(tmp_path):
    network = build_path([1, 2, 9]).apply(build_additions((0, 2), (0, 3)))
    ge.write(network, tmp_path / "edges.csv")
    changes = pd.DataFrame(
        {"source": ["0", "1", "1"], "target": ["1", "2", "3"], "action": ["remove", "remove", "add"]}
    )
    assert ge.read(tmp_path / "edges.csv").apply(changes).edges["weight"].tolist() == [9, 2, 2, 9]


@pytest.fixture
def repaired():
    network = ge.Network.from_networkx(nx.les_miserables_graph())
    return network.apply(build_additions(("Napoleon", "Valjean"), probability=0.7))


def test_pyg_edge_tensors_are_finite(repaired):
    data = repaired.to_pyg()
    assert data.edge_weight[254] == 2
    assert data.edge_graphedit_added.sum() == 2
    for name in ("edge_weight", "edge_graphedit_added", "edge_graphedit_probability", f"edge_{IMPUTED_WEIGHT_COLUMN}"):
        assert data[name].isfinite().all()


@pytest.mark.parametrize("suffix", OUTPUT_FORMATS)
def test_saved_file_has_every_weight(repaired, tmp_path, suffix):
    ge.write(repaired, tmp_path / f"repaired.{suffix}")
    edges = ge.read(tmp_path / f"repaired.{suffix}").edges
    assert edges["weight"].notna().all()
    assert edges[IMPUTED_WEIGHT_COLUMN].sum() == 1
