import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphedit_core as ge
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.evaluation.baselines import BASELINE_SCORES, rank_by_baselines
from graphedit_core.evaluation.splits import split_by_corruption, split_by_time


@pytest.fixture(scope="module")
def messages():
    """Mutual arcs with distinct weights and times, in columns whose roles are overrides."""
    pairs = np.array(nx.karate_club_graph().edges)
    arcs = np.random.default_rng(0).permutation(np.vstack([pairs, pairs[:, ::-1]]))
    edges = pd.DataFrame(arcs, columns=["source", "target"])
    edges["first"] = np.arange(len(edges)) % 7 + 0.5
    edges["second"] = 10 * np.arange(len(edges))
    return ge.Network(None, edges, True).with_roles(weight="first", time="second").sort_by_id()


def get_links(network, indices=None):
    return set(map(tuple, (network.edge_index if indices is None else indices).tolist()))


def corrupt_network(network, kind, held_out_split=None):
    return split_by_corruption(network, RepairTask(kind, 0.1), np.random.default_rng(0), held_out_split)


@pytest.mark.parametrize("held_out_split", [None, (0, 0.05)])
def test_single_arcs_are_deleted_and_counted(messages, held_out_split):
    split = corrupt_network(messages, "expand", held_out_split)
    assert get_links(messages) - get_links(split.observed) == get_links(messages, split.target_links)
    assert split.get_target_mask(split.target_links).all()
    assert not split.get_target_mask(split.observed.edge_index).any()


def test_inserted_rows_copy_real_rows_without_markers(messages):
    split = corrupt_network(messages, "random")
    inserted_rows = split.observed.edges.iloc[len(messages.edges) :]
    assert get_links(split.observed) - get_links(messages) == get_links(messages, split.target_links)
    assert list(inserted_rows) == list(messages.edges)
    assert len(inserted_rows.merge(messages.edges, on=["first", "second"])) == 16
    assert 0 < np.mean(split.target_links[:, 0] < split.target_links[:, 1]) < 1


def test_inserted_rows_do_not_depend_on_row_order(messages):
    shuffled = ge.Network(messages.nodes, messages.edges[::-1], True).with_roles(**messages.role_overrides)
    expected = corrupt_network(messages, "random").observed.edges.tail(16)
    pd.testing.assert_frame_equal(corrupt_network(shuffled, "random").observed.edges.tail(16), expected)


@pytest.mark.parametrize("kind", ["expand", "random"])
def test_observed_network_keeps_roles_in_a_new_lineage(messages, kind):
    observed = corrupt_network(messages, kind).observed
    assert observed.roles == messages.roles
    assert observed.get_lineage().cache is not messages.get_lineage().cache
    assert not observed.get_lineage().is_edited


def test_time_split_excludes_future_rows_and_new_nodes():
    rows = [(node, node + 1, node) for node in range(27)]
    rows += [(0, 5, 30), (0, 1, 31), (3, 99, 32), (9, 2, 33)]
    network = ge.Network(None, pd.DataFrame(rows, columns=["source", "target", "time"]), True).sort_by_id()
    split = split_by_time(network)
    assert split.observed.edges["time"].max() == 26
    assert get_links(network, split.target_links) == {(0, 5), (9, 2)}
    assert split.count_candidates() == 28 * 27 - 27
    assert get_links(network, split_by_time(network, include_repeats=True).target_links) == {(0, 1), (0, 5), (9, 2)}


@pytest.mark.parametrize(
    ("times", "message"),
    [(None, "needs an edge column"), ([1] * 29 + [2], "before the last tenth"), (range(30), "has a new node")],
)
def test_time_split_names_what_is_missing(times, message):
    edges = pd.DataFrame({"source": range(30), "target": range(1, 31), "time": times})
    with pytest.raises(ge.InputError, match=message):
        ge.evaluate(edges, "forecast")


def test_evidence_baselines_rank_by_their_evidence():
    rows = [(0, 1, 1, 1), (1, 2, 1, 2), (3, 4, 9, 3), (5, 4, 9, 4), (1, 0, 1, 5), (6, 7, 1, 6), (8, 9, 1, 7)]
    edges = pd.DataFrame(rows, columns=["source", "target", "weight", "time"])
    network = ge.Network(None, edges, True).sort_by_id()
    rankings = rank_by_baselines(network, 5, np.random.default_rng(0), adds_edges=True)
    assert rankings["Directed paths"].tolist() == [[0, 2]]
    assert get_links(network, rankings["Reciprocity"]) == {(2, 1), (4, 3), (4, 5), (7, 6), (9, 8)}
    assert set(rankings["Weighted resource allocation"][0]) == {3, 5}
    assert get_links(network, rankings["Recent activity"][:2]) == {(8, 7), (6, 9)}


def test_plain_network_has_only_skeleton_baselines():
    network = ge.Network.from_networkx(nx.wheel_graph(9))
    assert list(rank_by_baselines(network, 3, np.random.default_rng(0), adds_edges=False)) == list(BASELINE_SCORES)


@pytest.mark.parametrize("task", ["expand", "denoise", "forecast"])
def test_evaluation_of_mutual_arcs_uses_direction(messages, task):
    evaluation = ge.evaluate(messages, task, egonets=1)
    assert evaluation.errors == 16
    assert evaluation.precision["Reciprocity"] > 0.7
    assert evaluation.precision["GraphEdit"] > 0.5
    assert "direction" in evaluation.evidence
    assert ("says nothing about the future" in evaluation.verdict) == (task == "expand")
    assert bool(evaluation.samples) == (task != "forecast")
