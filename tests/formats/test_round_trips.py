import datetime as dt
import io
import json
import zipfile
from decimal import Decimal

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphedit_core import InputError, Network
from graphedit_core.formats import dump_network, load_network, open_files, serialize_network
from graphedit_core.formats.snapshot import dump_table, load_table

LOSSLESS_FORMATS = ["graphml", "gexf", "json", "xlsx", "zip", "gml", "snapshot"]
EDGE_CASE_STRINGS = [
    *("", " ", " a ", "a\nb", "a\r\nb", "\t", "\0", "\x1b[0m", "\x85\u2028", "\ufffe", "\ufeffa", "森 👩", "e\u0301"),
    *("007", "1e5", "NA", "true", "null", "[]", '"', "'", "a,b;c", "# a", "%", "```", "\\", "\\u{41}", "_x0041_"),
    *("=1+1", "'=1", "-x", "@ana", "+1", "<r>x</r>", "<b>&amp;]]>?>", "http://a.example", "id", "source", "sep=;"),
]


def round_trip_network(network, suffix):
    if suffix == "snapshot":
        return load_network(dump_network(network))
    return open_files([(f"copy.{suffix}", serialize_network(network, suffix))]).network


def build_all_dtypes_table():
    return pd.DataFrame(
        {
            "int8": np.array([1, -2, 3], "int8"),
            "big": [2**63 - 1, -(2**63), 2**53 + 1],
            "uint64": np.array([2**64 - 1, 0, 1], "uint64"),
            "Int64": pd.array([2**60 + 1, None, 0], "Int64"),
            "weight": [0.1 + 0.2, np.nan, 1e300],
            "integral floats": [1.0, 2.0, -np.inf],
            "float32": np.array([0.1, np.inf, 5e-30], "float32"),
            "Float64": pd.array([1.5, None, 2], "Float64"),
            "bool": [True, False, True],
            "boolean": pd.array([True, None, False], "boolean"),
            "label": [1, 2, 3],
            "digits": ["1", None, "2"],
            "string": pd.array(["a", None, ""], "string"),
            "no text": pd.array([None] * 3, "str"),
            "no numbers": [np.nan] * 3,
            "category": pd.Categorical(["lo", None, "hi"], ["lo", "mid", "hi"], ordered=True),
            "number category": pd.Categorical([2, None, 1]),
            "bins": pd.cut([1, 5, 9], [0, 4, 10]),
            "time": pd.to_datetime(["2020-01-01 00:00:00.000000001", None, "1999-12-31"], format="ISO8601"),
            "zoned": pd.to_datetime(["2020-01-01", None, "2020-07-01"]).tz_localize("Europe/Paris"),
            "duration": pd.to_timedelta(["1s", None, "-3 days"]),
            "month": pd.period_range("2020-01", periods=3, freq="M"),
            "mixed": [1, "1", "one"],
            "nested": [[1, {"a": (2, None)}], None, {"$tuple": {3}}],
            "other": [dt.date(2020, 1, 1), Decimal("1.10"), b"\xff"],
            "id": ["x", "x", "y"],
            "key": [0, 0, 0],
            "Type": ["Directed"] * 3,
            7: [1, 2, 3],
        }
    )


def build_path_network(ids, directed=False):
    ids = pd.Index(ids, tupleize_cols=False)
    return Network(pd.DataFrame(index=ids), pd.DataFrame({"source": ids[1:], "target": ids[:-1]}), directed)


def build_test_networks():
    endpoints = {"source": ["b", "b", "c"], "target": ["a", "a", "c"]}
    string_table = pd.DataFrame({"text": EDGE_CASE_STRINGS[::-1], "label": EDGE_CASE_STRINGS}, index=EDGE_CASE_STRINGS)
    empty_edges = pd.DataFrame({"source": [], "target": []}, dtype="str")
    attributes = {
        "name": "a\r\n<b>",
        "creator": "é",
        "id": 3,
        "label": "x",
        "directed": "no",
        "nodes": 2,
        "graphics": {"x": 1},
    }
    attributes |= {
        "flag": True,
        "big": 2**70,
        "tiny": 1e-20,
        "far": np.inf,
        "none": None,
        "$set": {1},
        7: (1, [2]),
        "n": -4,
    }
    return {
        "attributes": Network(None, pd.DataFrame(endpoints), attributes=attributes | {"day": dt.date(2020, 1, 2)}),
        "edge-case attributes": Network(
            None, empty_edges, attributes=dict(zip(EDGE_CASE_STRINGS, EDGE_CASE_STRINGS[::-1], strict=True))
        ),
        "edge-case attribute values": Network(
            None, empty_edges, attributes={f"a{index}": text for index, text in enumerate(EDGE_CASE_STRINGS)}
        ),
        "dtypes": Network(
            build_all_dtypes_table().set_axis(["c", "a", "b"]), build_all_dtypes_table().assign(**endpoints), True
        ),
        "edge-case text": Network(
            string_table, string_table.assign(source=EDGE_CASE_STRINGS, target=EDGE_CASE_STRINGS[::-1])
        ),
        "edge-case names": Network(pd.DataFrame(1, index=["a"], columns=EDGE_CASE_STRINGS), empty_edges),
        "edge-case ids alone": build_path_network(EDGE_CASE_STRINGS),
        "mixed direction": Network(None, pd.DataFrame(endpoints | {"directed": [True, False, True]}), True),
        "none directed": Network(None, pd.DataFrame(endpoints | {"directed": [False] * 3}), True),
        "no edges": Network(pd.DataFrame(index=["a"]), empty_edges.assign(weight=np.array([], "int64")), True),
        "nothing": Network(None, empty_edges),
        "integral ids": build_path_network([3, 2**60, -1]),
        "float ids": build_path_network([1.0, 2.5]),
        "tuple ids": build_path_network([(0, 1), (1, 0)]),
        "mixed ids": build_path_network([1, "1", "a"]),
    }


NETWORKS = build_test_networks()


@pytest.mark.parametrize("suffix", LOSSLESS_FORMATS)
@pytest.mark.parametrize("name", NETWORKS)
def test_round_trip_is_lossless(name, suffix, assert_networks_equal):
    assert_networks_equal(round_trip_network(NETWORKS[name], suffix), NETWORKS[name])


STRING_STRATEGY = st.one_of(st.sampled_from(EDGE_CASE_STRINGS), st.text(max_size=6))
STRATEGY_BY_DTYPE = {
    "str": STRING_STRATEGY,
    "float64": st.floats(),
    "Int64": st.integers(-(2**63), 2**63 - 1),
    "boolean": st.booleans(),
}


@st.composite
def draw_network(draw):
    def draw_columns(row_count):
        columns = draw(st.dictionaries(STRING_STRATEGY, st.sampled_from(list(STRATEGY_BY_DTYPE)), max_size=2))
        return {
            name: pd.array(
                draw(st.lists(st.none() | STRATEGY_BY_DTYPE[dtype], min_size=row_count, max_size=row_count)), dtype
            )
            for name, dtype in columns.items()
        }

    ids = draw(st.lists(STRING_STRATEGY, min_size=1, max_size=4, unique=True))
    pairs = draw(st.lists(st.tuples(st.sampled_from(ids), st.sampled_from(ids)), max_size=4))
    endpoints = pd.DataFrame(pairs, columns=["source", "target"], dtype="str")
    edges = pd.DataFrame(draw_columns(len(pairs)) | dict(endpoints.items()))
    return Network(pd.DataFrame(draw_columns(len(ids)), index=ids), edges, draw(st.booleans()))


@pytest.mark.parametrize("suffix", LOSSLESS_FORMATS)
@settings(derandomize=True, max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
@given(network=draw_network())
def test_random_networks_round_trip(network, suffix, assert_networks_equal):
    assert_networks_equal(round_trip_network(network, suffix), network)


NETWORKX_READERS = {
    "graphml": nx.read_graphml,
    "gexf": nx.read_gexf,
    "gml": nx.read_gml,
    "json": lambda stream: nx.node_link_graph(json.load(stream), edges="edges"),
}


@pytest.mark.parametrize("suffix", NETWORKX_READERS)
@pytest.mark.parametrize("graph_class", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_reads_the_same_graph(graph_class, suffix):
    graph = graph_class()
    graph.add_nodes_from([("é & <b>", {"age": 3, "ok": True, "note": 'a "b"\nc'}), ("007", {"share": 1e-7}), "alone"])
    graph.add_edges_from([("é & <b>", "007", {"weight": 0.5}), ("é & <b>", "007", {"kind": "x"}), ("007", "007", {})])
    actual = NETWORKX_READERS[suffix](io.BytesIO(serialize_network(Network.from_networkx(graph), suffix)))
    if suffix == "gexf":  # networkx adds "label" and "id" to every element
        for values in (*actual.nodes.values(), *actual.edges.values()):
            values.pop("label", None)
            values.pop("id", None)
    assert type(actual) is graph_class
    assert dict(actual.nodes.items()) == dict(graph.nodes.items())
    assert list(actual.edges(data=True)) == list(graph.edges(data=True))


def test_edited_zip_overrides_stale_schema():
    edges = pd.DataFrame({"source": [1], "target": [2], "count": np.array([5], "int8"), "code": ["12"]})
    archive = zipfile.ZipFile(io.BytesIO(serialize_network(Network(None, edges, True), "zip")))
    edited = io.BytesIO()
    with zipfile.ZipFile(edited, "w") as copy:
        copy.writestr("schema.json", archive.read("schema.json"))
        copy.writestr("nodes.csv", archive.read("nodes.csv"))
        copy.writestr("edges.csv", "source;target;count;code;new\r\n1;2;500;12;0,5\r\n2;ana;1;13;1\r\n")
    network = open_files([("a.zip", edited.getvalue())]).network
    assert network.directed
    assert network.edges.to_numpy().tolist() == [["1", "2", 500, "12", 0.5], ["2", "ana", 1, "13", 1]]


@pytest.mark.parametrize(
    "table",
    [
        build_all_dtypes_table().iloc[::-1],
        build_all_dtypes_table().iloc[:0],
        build_all_dtypes_table().set_index(["int8", "digits"]),
        pd.DataFrame({"nulls": pd.Series([None, np.nan, pd.NA, pd.NaT, "a"], dtype=object)}),
        pd.DataFrame(index=range(3)),
        pd.DataFrame([[1, 2]], columns=["a", "a"]),
    ],
)
def test_table_snapshot_is_lossless(table):
    pd.testing.assert_frame_equal(load_table(dump_table(table)), table, check_exact=True)


@pytest.mark.parametrize("length", [0, 5, 300, -20])
def test_truncated_snapshot_raises_input_error(length):
    with pytest.raises(InputError, match="damaged"):
        load_network(dump_network(NETWORKS["dtypes"])[:length])
