import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.tasks.pair_facts import collect_facts, describe_reasons

NODES = pd.DataFrame(
    {
        "lat": [51.5074, 48.8566, 40.7, None],
        "lon": [-0.1278, 2.3522, -74.0, None],
        "bio": ["Plays chess and golf", "golf and CHESS daily", "opera and wine", "opera"],
        "team": ["red", "red", "blue", None],
    },
    index=["London", "Paris", "hub", "leaf"],
)
EDGES = pd.DataFrame(
    [("London", "hub"), ("Paris", "hub"), ("London", "leaf"), ("Paris", "leaf"), ("hub", "x")],
    columns=["source", "target"],
)
NETWORK = ge.Network(NODES, EDGES, directed=True).with_roles(nodes={"bio": "text", "team": "category"})


def test_facts_name_words_neighbors_and_kilometers():
    facts = collect_facts(NETWORK, np.array([[0, 1]])).iloc[0]
    assert facts["shared neighbor names"] == "leaf, hub"
    assert facts["shared words of bio"] == "chess, golf, and"
    assert facts["distance in lat, lon (km)"] == pytest.approx(343.5, abs=1)


@pytest.mark.parametrize(
    ("link", "reason", "contribution", "expected"),
    [
        ([0, 1], "structure", 1, "For the edge: 2 shared neighbors (leaf, hub)"),
        ([0, 2], "structure", -1, "Against the edge: no shared neighbor (degrees 2 and 3)"),
        ([2, 0], "direction", 1, "For the edge: the reverse arc exists"),
        ([0, 1], "column lat, lon", -1, "Against the edge: 344 km apart"),
        ([0, 3], "column lat, lon", -1, "Against the edge: a node has no lat, lon"),
        ([0, 1], "column bio", 1, "For the edge: both have chess, golf, and in bio"),
        ([0, 3], "column bio", -1, "Against the edge: nothing shared in bio"),
        ([0, 1], "column team", 1, "For the edge: same team (red)"),
        ([2, 3], "column team", -1, "Against the edge: team is blue and blank"),
    ],
)
def test_reason_is_put_in_words(link, reason, contribution, expected):
    links = np.array([link])
    table = collect_facts(NETWORK, links).assign(reason=reason, **{reason: contribution})
    assert describe_reasons(NETWORK, links, table) == [expected]


def test_no_pairs_give_an_empty_explanation():
    assert ge.explain_pairs(NETWORK, []).columns[-1] == "shared words of bio"


def test_a_two_mode_edge_is_not_faulted_for_sharing_no_neighbor():
    network = ge.Network.from_networkx(nx.davis_southern_women_graph())
    links = network.edge_index[:1]
    table = collect_facts(network, links).assign(reason="structure", structure=-1)
    assert describe_reasons(network, links, table)[0].startswith("Against the edge: the structure around them")
