"""Small files as common programs export them. files/expected.json describes the network in each."""

import json
from collections import Counter
from pathlib import Path

import networkx as nx
import pytest

import graphedit_core as ge
from graphedit_core.formats import AmbiguousInput

FILES_DIRECTORY = Path(__file__).with_name("files")
CASES = json.loads((FILES_DIRECTORY / "expected.json").read_text("utf-8"))
ANSWERS = {  # for the files that raise AmbiguousInput
    "adjacency_lone.csv": {"layout": "neighbours"},
    "edge_index.csv": {"layout": "edge_index"},
    "source_is_database.csv": {"source": "regulator"},
    "weighted_neighbours.csv": {"layout": "weighted_neighbours"},
}
EXPECTED_IDS = {  # for the files whose description accepts any ids
    "hash_header.txt": {f"GEN{number}": f"1{number}" for number in range(1, 6)},
    "two_mode_integer_ids.csv": {
        f"{node_type} {number}": f"{node_type[0]}{number}" for node_type in ("user", "movie") for number in (1, 2, 3)
    },
}


def contains_attributes(actual, expected):
    actual = {name.lower(): value for name, value in actual.items()}
    return all(actual.get(name.lower()) == value for name, value in expected.items())


@pytest.mark.filterwarnings("ignore::graphedit_core.formats.ReadWarning")
@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "error" not in case])
def test_file_is_read_as_expected_and_round_trips(name, tmp_path, assert_networks_equal):
    case = CASES[name]
    nodes_path = FILES_DIRECTORY / case["node_table"] if "node_table" in case else None
    answers = ANSWERS.get(name, {})
    for option, answer in answers.items():
        with pytest.raises(AmbiguousInput) as exception_info:
            ge.read(FILES_DIRECTORY / name, nodes=nodes_path)
        assert exception_info.value.option == option
        assert answer in exception_info.value.choices
    network = ge.read(FILES_DIRECTORY / name, nodes=nodes_path, **answers)
    graph = nx.relabel_nodes(network.to_networkx(), EXPECTED_IDS.get(name, {}))
    make_edge_key = tuple if network.directed else frozenset
    assert set(graph) == set(case["nodes"])
    assert network.directed == bool(case["directed"])
    assert Counter(make_edge_key(edge) for edge in graph.edges()) == Counter(map(make_edge_key, case["edges"]))
    for node, expected in case.get("node_attrs", {}).items():
        assert contains_attributes(graph.nodes[node], expected)
    for *endpoints, expected in case.get("edge_attrs", []):
        assert any(
            make_edge_key(edge) == make_edge_key(endpoints) and contains_attributes(actual, expected)
            for *edge, actual in graph.edges(data=True)
        )
    for suffix in ("graphml", "gexf", "json", "xlsx", "zip"):
        ge.write(network, tmp_path / f"copy.{suffix}")
        assert_networks_equal(ge.read(tmp_path / f"copy.{suffix}"), network)


@pytest.mark.parametrize(
    ("name", "cause"), [("cut_short.graphml", "Line 14.*truncated"), ("web_page.gexf", "web page")]
)
def test_malformed_file_raises_input_error(name, cause):
    with pytest.raises(ge.InputError, match=cause):
        ge.read(FILES_DIRECTORY / name)
