import networkx as nx
import pytest

import graphedit_core as ge


def test_statistics_agree_with_networkx():
    graph = nx.Graph(nx.karate_club_graph().edges)
    table = ge.compare(ge.Network.from_networkx(graph), ge.Network.from_networkx(nx.cycle_graph(17)))
    expected = {
        "triangles": 45,
        "transitivity": nx.transitivity(graph),
        "path length": nx.average_shortest_path_length(graph),
        "assortativity": nx.degree_assortativity_coefficient(graph),
        "mean clustering": nx.average_clustering(graph),
    }
    assert table["real"][list(expected)].to_dict() == pytest.approx(expected)
    assert table.loc["modularity", "real"] == pytest.approx(0.41, abs=0.03)
    assert table.loc["nodes", "error"] == 0.5
    assert table["synthetic"].isna()[["assortativity", "power law exponent"]].all()  # undefined at equal degrees
