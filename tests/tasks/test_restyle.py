import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.diffusion.guidance.regressor import REGRESSOR_ARCHITECTURES
from graphedit_core.runtime.devices import CPU

GRAPH = nx.Graph(nx.les_miserables_graph().edges)
NETWORK = ge.Network.from_networkx(GRAPH)
REGION = ge.egonet(NETWORK, "Marius", max_nodes=40)


def compute_counts(network, region=REGION):
    graph = network.to_networkx().subgraph(region)
    triangles = sum(nx.triangles(graph).values()) // 3
    max_degree = max(degree for _, degree in graph.degree)
    return {"degree_sum": 2 * graph.size(), "max_degree": max_degree, "triangles": triangles}


def get_pair_set(changes):
    return {frozenset(pair) for pair in zip(changes["source"], changes["target"], strict=True)}


INITIAL_COUNTS = compute_counts(NETWORK)
UNPROTECTED = ge.Constraints(keep_connected=False)


@pytest.mark.parametrize(
    ("changes", "max_change_count"),
    [
        ({"degree_sum": 6}, 3),
        ({"degree_sum": -100}, 50),
        ({"max_degree": 3}, 3),
        ({"max_degree": -3}, 8),
        ({"triangles": 3}, 4),
        ({"triangles": -40}, 25),
        ({"triangles": -60, "degree_sum": 0}, 60),
        ({"triangles": 30, "degree_sum": 10, "max_degree": -4}, 50),
        ({"triangles": 0}, 0),
    ],
)
def test_every_sample_reaches_targets_with_few_changes_inside_the_region(changes, max_change_count):
    targets = {name: INITIAL_COUNTS[name] + change for name, change in changes.items()}
    edit = ge.restyle(NETWORK, REGION, targets, samples=3, constraints=UNPROTECTED)
    for sample in edit.samples:
        assert targets.items() <= compute_counts(edit.apply(sample)).items()
        assert len(sample) <= max_change_count
        assert all(pair <= set(REGION) for pair in get_pair_set(sample))
    assert edit.before == INITIAL_COUNTS
    assert edit.reached == compute_counts(edit.apply(edit.suggestions))
    assert edit.notes == []
    assert get_pair_set(edit.suggestions) == get_pair_set(edit.samples[0])
    assert edit.suggestions["probability"].is_monotonic_decreasing


def test_same_seed_gives_identical_and_diverse_samples():
    targets = {"degree_sum": INITIAL_COUNTS["degree_sum"] + 20}
    first = ge.restyle(NETWORK, REGION, targets, samples=4, seed=5)
    repeated = ge.restyle(NETWORK, REGION, targets, samples=4, seed=5)
    assert all(one.equals(other) for one, other in zip(first.samples, repeated.samples, strict=True))
    assert len({frozenset(get_pair_set(sample)) for sample in first.samples}) > 1
    assert ge.restyle(NETWORK, REGION, targets, samples=0).samples == []


def test_pretrained_model_selects_intra_community_edges():
    caves = nx.connected_caveman_graph(5, 8)
    deleted_edges = {frozenset((8 * cave + 3, 8 * cave + 5)) for cave in range(5)}
    caves.remove_edges_from(map(tuple, deleted_edges))
    network = ge.Network.from_networkx(caves)
    targets = {"degree_sum": 2 * caves.size() + 10}
    pretrained = ge.restyle(network, range(40), targets)
    untrained = ge.restyle(network, range(40), targets, model=ge.Model.untrained())
    assert all(first // 8 == second // 8 for first, second in get_pair_set(pretrained.suggestions))
    assert not all(first // 8 == second // 8 for first, second in get_pair_set(untrained.suggestions))


@pytest.mark.parametrize(
    ("targets", "reached", "reason"),
    [
        (
            {"degree_sum": INITIAL_COUNTS["degree_sum"] + 3},
            {"degree_sum": INITIAL_COUNTS["degree_sum"] + 2},
            "always even",
        ),
        ({"max_degree": 1000}, {"max_degree": 39}, "at most 39"),
        ({"triangles": 10**9}, {"triangles": 9880}, "at most 9,880"),
        ({"degree_sum": 400, "max_degree": 5}, {}, "from 10 to 200"),
        ({"degree_sum": 20, "triangles": 50}, {}, "at most 10 triangles"),
        ({"degree_sum": 1500, "triangles": 0}, {}, "at least 8,750 triangles"),
        ({"triangles": 9879}, {}, "no closer"),
    ],
)
def test_infeasible_target_returns_nearest_style_and_reason(targets, reached, reason):
    edit = ge.restyle(NETWORK, REGION, targets, samples=1, constraints=UNPROTECTED)
    assert reached.items() <= edit.reached.items()
    assert reason in " ".join(edit.notes)


def test_targets_are_reached_without_locked_pairs():
    targets = {"triangles": INITIAL_COUNTS["triangles"] + 20}
    unconstrained_pairs = get_pair_set(ge.restyle(NETWORK, REGION, targets, samples=1).suggestions)
    edit = ge.restyle(
        NETWORK, REGION, targets, samples=1, constraints=ge.Constraints(locked=list(map(tuple, unconstrained_pairs)))
    )
    assert edit.reached["triangles"] == targets["triangles"]
    assert not unconstrained_pairs & get_pair_set(edit.suggestions)


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({}, "one or more"),
        ({"density": 1}, "no target 'density'"),
        ({"triangles": -1}, "0 or more"),
        ({"triangles": 2.5}, "whole number"),
        ({"triangles": float("nan")}, "whole number"),
    ],
)
def test_invalid_targets_raise_input_error(targets, message):
    with pytest.raises(ge.InputError, match=message):
        ge.restyle(NETWORK, REGION, targets)


def compute_relative_error(architecture, model=None):
    """Return the mean error of the samples over several targets, as a fraction of the error of no edit."""
    errors = []
    for name, change in (("degree_sum", 4), ("degree_sum", -20), ("max_degree", 3), ("triangles", 6)):
        target = INITIAL_COUNTS[name] + change
        edit = ge.restyle(
            NETWORK, REGION, {name: target}, samples=4, guidance=architecture, constraints=UNPROTECTED, model=model
        )
        errors += [abs((compute_counts(edit.apply(sample))[name] - target) / change) for sample in edit.samples]
    return np.mean(errors)


@pytest.mark.parametrize("architecture", REGRESSOR_ARCHITECTURES)
def test_regressor_guidance_beats_no_edit(architecture):
    assert compute_relative_error(architecture) < 0.5


def test_untrained_regressor_misses_the_targets():
    assert compute_relative_error("gcn", ge.fit(NETWORK, "restyle", steps=1)) > 0.7


def test_regressor_guidance_preserves_the_egonet():
    region = ge.egonet(NETWORK, "Myriel", max_nodes=None)
    edit = ge.restyle(NETWORK, region, {"degree_sum": 10}, samples=2, guidance="gcn")
    for sample in edit.samples:
        assert len(sample) > 0
        assert set(ge.egonet(edit.apply(sample), "Myriel", max_nodes=None)) == set(region)


@pytest.mark.parametrize(("hops", "max_nodes"), [(1, None), (1, 12), (2, None), (2, 30), (3, None), (3, 70)])
@pytest.mark.parametrize("factor", [0.8, 1.3])
def test_center_edges_and_egonet_members_are_preserved(hops, max_nodes, factor):
    network = ge.Network.from_networkx(nx.powerlaw_cluster_graph(300, 2, 0.7, seed=1))
    region = ge.egonet(network, 12, hops=hops, max_nodes=max_nodes)
    before = compute_counts(network, region)
    target = 2 * round(factor * before["degree_sum"] / 2)
    edit = ge.restyle(network, region, {"degree_sum": target}, samples=2)
    assert edit.reached["degree_sum"] == target
    for sample in edit.samples:
        assert all(12 not in pair for pair in get_pair_set(sample))
        assert set(ge.egonet(edit.apply(sample), 12, hops=hops, max_nodes=max_nodes)) == set(region)
    restyled = edit.apply(edit.get_recommended_changes())
    assert edit.reached == compute_counts(restyled, ge.egonet(restyled, 12, hops=hops, max_nodes=max_nodes))


def test_leaves_of_a_hub_are_reattached_to_another_neighbor_of_the_center():
    graph = nx.complete_graph(4)
    graph.add_edges_from((1, leaf) for leaf in range(4, 14))
    edit = ge.restyle(graph, ge.egonet(ge.Network.from_networkx(graph), 0), {"max_degree": 8}, samples=1)
    assert edit.reached["max_degree"] == 8
    assert len(ge.egonet(edit.apply(edit.suggestions), 0)) == 14


def test_another_node_becomes_the_hub_when_the_center_is_fixed():
    edit = ge.restyle(NETWORK, ge.egonet(NETWORK, "Valjean"), {"max_degree": GRAPH.degree["Valjean"] + 1}, samples=1)
    assert edit.reached["max_degree"] == GRAPH.degree["Valjean"] + 1


@pytest.mark.parametrize(
    ("targets", "reached", "reason"),
    [
        ({"max_degree": 3}, {"max_degree": 19}, "its members, so the maximum degree is at least 19."),
        ({"degree_sum": 4}, {"degree_sum": 38}, "its members, so the sum of degrees is at least 38."),
        ({"degree_sum": 100, "triangles": 5}, {"max_degree": 19}, "at least 31 triangles"),
    ],
)
def test_target_that_violates_the_egonet_invariant_is_explained(targets, reached, reason):
    edit = ge.restyle(NETWORK, ge.egonet(NETWORK, "Marius", hops=1), targets, samples=1)
    assert reached.items() <= edit.reached.items()
    assert reason in " ".join(edit.notes)


def test_egonet_without_editable_pairs_is_unchanged():
    edit = ge.restyle(NETWORK, ge.egonet(NETWORK, "Napoleon", hops=1), {"degree_sum": 0}, samples=2)
    assert [len(sample) for sample in edit.samples] == [0, 0]
    assert "at least 2" in edit.notes[0]


def test_edge_removal_in_any_node_set_preserves_connectivity():
    region = sorted(GRAPH)[:50]
    edit = ge.restyle(NETWORK, region, {"degree_sum": 0}, samples=2)
    for sample in edit.samples:
        assert nx.is_connected(edit.apply(sample).to_networkx())
    assert f"No component may split, so the sum of degrees is at least {edit.reached['degree_sum']}." in edit.notes
    split = ge.restyle(NETWORK, region, {"degree_sum": 0}, samples=1, constraints=UNPROTECTED)
    assert compute_counts(split.apply(split.get_recommended_changes()), region)["degree_sum"] == 0


def test_two_mode_network_gets_no_edge_within_a_side():
    network = ge.Network.from_networkx(nx.bipartite.random_graph(30, 30, 0.15, seed=0))
    region = ge.egonet(network, 0)
    targets = {"degree_sum": compute_counts(network, region)["degree_sum"] + 10, "triangles": 5}
    edit = ge.restyle(network, region, targets, samples=1)
    assert edit.reached["degree_sum"] == targets["degree_sum"]
    assert all(min(pair) < 30 <= max(pair) for pair in get_pair_set(edit.suggestions))
    assert "within a side, so the number of triangles is at most 0." in edit.notes[0]


def test_row_order_has_no_effect():
    shuffled = ge.Network(NETWORK.nodes.sample(frac=1, random_state=0), NETWORK.edges.sample(frac=1, random_state=0))
    region = ge.egonet(NETWORK, "Marius", hops=1)
    expected = ge.restyle(NETWORK, region, {"degree_sum": 100}, samples=1)
    edit = ge.restyle(shuffled, [region[0], *reversed(region[1:])], {"degree_sum": 100}, samples=1)
    assert edit.suggestions.equals(expected.suggestions)
    assert edit.network is shuffled


def test_fitted_regressors_are_saved_with_the_model():
    fitted = ge.fit(NETWORK, "restyle", steps=2)
    first = ge.restyle(NETWORK, REGION, {"triangles": 5}, samples=1, guidance="gin", model=fitted).suggestions
    repeated = ge.restyle(
        NETWORK, REGION, {"triangles": 5}, samples=1, guidance="gin", model=ge.Model.from_bytes(fitted.to_bytes())
    ).suggestions
    assert first.equals(repeated)
    fitted = ge.Model(fitted.get_denoiser(CPU), fitted.metadata, dict(list(fitted.auxiliary_state.items())[1:]))
    with pytest.raises(ge.InputError, match="regressors are damaged"):
        ge.restyle(NETWORK, REGION, {"triangles": 5}, guidance="gin", model=fitted)
