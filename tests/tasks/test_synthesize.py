from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.formats import OUTPUT_FORMATS, losses
from graphedit_core.formats.samples import load_sample
from graphedit_core.inference import egonet_sampling
from graphedit_core.tasks.synthesize import GUIDANCE_LEVELS

GRAPH = nx.powerlaw_cluster_graph(400, 4, 0.7, seed=0)
nx.set_node_attributes(
    GRAPH, {node: {"name": f"Person {node}", "score": node * 37 % 100, "odd": node % 3 > 0} for node in GRAPH}
)
NETWORK = ge.Network.from_networkx(GRAPH)
COMMON_CONDITIONS = [ge.Condition("score", ">=", 20), ge.Condition("odd", "==", True)]
RARE_CONDITIONS = [ge.Condition("score", "<=", 50), ge.Condition("score", ">=", 50)]


def compute_majority_fraction(result, *columns):
    return np.mean([graph.nodes[list(columns)].all(axis=1).mean() > 0.5 for graph in result.graphs])


def test_graphs_are_egonets_with_new_ids_and_only_the_condition_columns():
    result = ge.synthesize(NETWORK, COMMON_CONDITIONS, count=40)
    assert len(result.graphs) == 40
    assert result.notes == []
    for graph in result.graphs:
        assert graph.nodes.dtypes.to_dict() == {"condition_1": bool, "condition_2": bool}
        assert list(graph.edges) == ["source", "target"]
        assert graph.to_networkx().degree[graph.ids[0]] == len(graph.ids) - 1
    assert nx.number_connected_components(result.combined.to_networkx()) == 40
    assert not set(result.combined.ids) & set(map(str, NETWORK.ids))


@pytest.mark.parametrize("load_model", [ge.Model.load_pretrained, ge.Model.untrained])
def test_guidance_gives_the_majority_for_a_rare_pair_with_any_weights(load_model):
    none = ge.synthesize(NETWORK, RARE_CONDITIONS, count=30, guidance="none", model=load_model())
    single = ge.synthesize(NETWORK, RARE_CONDITIONS, count=30, guidance="single", model=load_model())
    dual = ge.synthesize(NETWORK, RARE_CONDITIONS, count=30, guidance="dual", model=load_model())
    assert compute_majority_fraction(none, "condition_1") < 0.8
    assert compute_majority_fraction(single, "condition_1") == 1
    assert compute_majority_fraction(single, "condition_1", "condition_2") == 0
    assert compute_majority_fraction(dual, "condition_1", "condition_2") == 1
    assert "structure follows all egonets" in dual.notes[0]
    assert dual.combined.nodes.any(axis=1).all()  # every real node meets one of the two


@pytest.mark.parametrize("suffix", OUTPUT_FORMATS)
def test_files_with_the_condition_columns_define_them(suffix, tmp_path):
    conditions = [ge.Condition("club", "in", ["Officer", '<a "b">']), ge.Condition("degree", "<", 10)]
    result = ge.synthesize(nx.karate_club_graph(), conditions, count=2, steps=1)
    expected = {"condition_1": 'club in Officer, <a "b">', "condition_2": "degree < 10"}
    assert result.graphs[1].attributes == expected
    ge.write(result.combined, tmp_path / f"synthetic.{suffix}")
    loaded = ge.read(tmp_path / f"synthetic.{suffix}")
    if "condition_1" in loaded.nodes:
        assert loaded.attributes == expected
    else:
        assert "attributes of the whole network are omitted" in " ".join(losses(result.combined, suffix))


def test_all_levels_of_guidance_share_the_structure_of_a_fixed_reference():
    results = [
        ge.synthesize(NETWORK, COMMON_CONDITIONS, count=10, steps=2, guidance=guidance, reference="all")
        for guidance in GUIDANCE_LEVELS
    ]
    assert {len(result.reference) for result in results} == {sum(degree < 100 for _, degree in GRAPH.degree)}
    assert len({tuple(len(graph.ids) for graph in result.graphs) for result in results}) == 1


def test_trained_classifiers_raise_the_majority_of_their_level():
    conditions = [ge.Condition("score", ">=", 55), ge.Condition("score", "<", 85)]
    options = {"count": 40, "classifier": "trained", "reference": "all"}
    none = ge.synthesize(NETWORK, conditions, guidance="none", **options)
    single = ge.synthesize(NETWORK, conditions, guidance="single", **options)
    dual = ge.synthesize(NETWORK, conditions, guidance="dual", **options)
    assert compute_majority_fraction(none, "condition_1") < 0.5
    assert compute_majority_fraction(single, "condition_1") > 0.75
    assert compute_majority_fraction(none, "condition_1", "condition_2") < 0.25
    assert compute_majority_fraction(dual, "condition_1", "condition_2") > 0.75
    assert dual.combined.nodes.any(axis=1).all()  # every real node meets one of the two


def test_graphs_without_the_majority_are_reported(monkeypatch):
    monkeypatch.setattr(egonet_sampling, "make_classifier_guidance", lambda classifiers: None)
    conditions = [ge.Condition("score", ">=", 55), ge.Condition("score", "<", 85)]
    result = ge.synthesize(NETWORK, conditions, count=10, steps=2, classifier="trained", reference="all")
    valid_count = round(10 * ge.fidelity(result).validity)
    assert f"both conditions in only {valid_count} of the 10 synthetic graphs" in result.notes[0]


def test_trained_classifier_needs_a_real_egonet_with_the_majority():
    with pytest.raises(ge.InputError, match="no positive example"):
        ge.synthesize(NETWORK, RARE_CONDITIONS, classifier="trained")


@pytest.mark.parametrize("option", ["classifier", "reference"])
def test_unknown_choice_raises_input_error(option):
    with pytest.raises(ge.InputError, match=option):
        ge.synthesize(NETWORK, COMMON_CONDITIONS, **{option: "other"})


def test_same_seed_gives_identical_samples():
    first = ge.synthesize(NETWORK, COMMON_CONDITIONS, count=5, seed=1).combined
    repeated = ge.synthesize(NETWORK, COMMON_CONDITIONS, count=5, seed=1).combined
    other = ge.synthesize(NETWORK, COMMON_CONDITIONS, count=5, seed=2).combined
    assert first.edges.equals(repeated.edges)
    assert first.nodes.equals(repeated.nodes)
    assert not first.edges.equals(other.edges)


def test_pretrained_model_matches_clustering_and_random_weights_do_not():
    network = load_sample("social")
    conditions = [ge.Condition("degree", ">=", 1)] * 2
    pretrained = ge.fidelity(ge.synthesize(network, conditions, count=60))
    untrained = ge.fidelity(ge.synthesize(network, conditions, count=60, model=ge.Model.untrained()))
    assert pretrained.clustering_error < 0.08
    assert untrained.clustering_error > 2 * pretrained.clustering_error


def test_density_guidance_corrects_a_biased_denoiser(monkeypatch):
    def make_biased_predictor(denoiser):
        def predict(batch):
            prediction = make_predictor(denoiser)(batch)
            return replace(prediction, edge_logits=prediction.edge_logits + 3)

        return predict

    monkeypatch.setattr(egonet_sampling, "make_predictor", make_biased_predictor)
    result = ge.synthesize(NETWORK, COMMON_CONDITIONS, count=40, model=ge.Model.untrained())
    assert ge.fidelity(result).density_error < 0.05


def test_graphs_have_the_edge_count_of_their_template():
    graph = nx.circulant_graph(40, range(1, 6))  # all egonets are isomorphic
    result = ge.synthesize(graph, [ge.Condition("degree", ">=", 1)] * 2, count=30, steps=2, model=ge.Model.untrained())
    assert {len(synthetic.edges) for synthetic in result.graphs} == {nx.ego_graph(graph, 0).size()}


def test_fitted_model_reproduces_homophily():
    # Each egonet has two cliques, and only the nodes of the larger one share the ego's class.
    graph = nx.cartesian_product(nx.complete_graph(9), nx.complete_graph(4))
    nx.set_node_attributes(graph, {node: node[1] % 2 for node in graph}, "floor")
    network = ge.Network.from_networkx(graph)
    conditions = [ge.Condition("floor", "==", 1)] * 2
    model = ge.fit(network, "synthesize", conditions=conditions, steps=40)
    real, synthetic = ge.fidelity(ge.synthesize(network, conditions, count=30, model=model)).means["homophily"]
    assert 0.6 * real < synthetic < 1.4 * real


def test_fitted_model_rejects_other_conditions():
    model = ge.Model.from_bytes(ge.fit(NETWORK, "synthesize", conditions=COMMON_CONDITIONS, steps=1).to_bytes())
    parsed_conditions = [ge.Condition.parse("score >= 20.0"), ge.Condition.parse("odd = true")]
    assert len(ge.synthesize(NETWORK, parsed_conditions, count=2, model=model).graphs) == 2
    with pytest.raises(ge.InputError, match=r"other conditions \(score >= 20 and odd == 1\)"):
        ge.synthesize(NETWORK, RARE_CONDITIONS, model=model)


@pytest.mark.parametrize(
    "graph", [nx.path_graph(2), nx.complete_bipartite_graph(3, 3), nx.complete_graph(5), nx.DiGraph(nx.cycle_graph(7))]
)
@pytest.mark.parametrize("uniform_noise", [False, True])
def test_networks_with_one_kind_of_egonet_give_copies_of_it(graph, uniform_noise):
    conditions = [ge.Condition("degree", ">=", 1), ge.Condition("community", "==", 1)]
    result = ge.synthesize(ge.Network.from_networkx(graph), conditions, count=4, uniform_noise=uniform_noise)
    fidelity = ge.fidelity(result)
    assert fidelity.validity == 1
    assert fidelity.copies == 4


@pytest.mark.parametrize(
    ("conditions", "message"),
    [
        (None, "list of two"),
        (COMMON_CONDITIONS[:1], "list of two"),
        (
            [COMMON_CONDITIONS[0], ge.Condition("score", ">", 500)],
            r"No node meets the second condition \(score > 500\)",
        ),
        ([COMMON_CONDITIONS[0], ge.Condition("score", "<", 20)], "exclude each other"),
    ],
)
def test_infeasible_conditions_raise_input_error(conditions, message):
    with pytest.raises(ge.InputError, match=message):
        ge.synthesize(NETWORK, conditions)
    with pytest.raises(ge.InputError, match=message):
        ge.fit(NETWORK, "synthesize", conditions=conditions)


def test_cancelling_stops_the_run():
    def cancel(update):
        if update.fraction > 0:
            raise ge.Cancelled

    with pytest.raises(ge.Cancelled):
        ge.synthesize(NETWORK, COMMON_CONDITIONS, progress=cancel)
