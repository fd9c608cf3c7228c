import networkx as nx
import pytest
import torch

import graphedit_core as ge
from graphedit_core.diffusion.data import Batch
from graphedit_core.runtime.devices import CPU

PAPER_BACKBONES = ("digress", "edge", "gdss")


@pytest.fixture(scope="module")
def karate_network():
    graph = nx.disjoint_union(nx.karate_club_graph(), nx.path_graph(3))
    graph.add_node(99)
    return ge.Network.from_networkx(graph)


@pytest.fixture(scope="module", params=[*PAPER_BACKBONES, "default"])
def model(request, karate_network):
    return ge.fit(karate_network, backbone=request.param, context="anchors", max_nodes=12, steps=3)


def get_pairs(table):
    return {frozenset(pair) for pair in table[["source", "target"]].itertuples(index=False)}


def assert_valid_edit(network, task, procedure, model):
    region = ge.egonet(network, 5, max_nodes=12)
    locked = [(5, 6), (4, 5)]
    options = {"rate": 0.4, "samples": 4, "model": model, "constraints": ge.Constraints(locked=locked)}
    edit = getattr(ge, task)(network, region, procedure=procedure, **options)
    changed = set().union(*(get_pairs(frame) for frames in edit.frames for frame in frames))
    assert len(edit.samples) == 4
    assert changed
    assert changed <= get_pairs(edit.suggestions)
    for pair in get_pairs(edit.suggestions):
        assert pair <= set(region)
        assert (pair in get_pairs(network.edges)) == (task == "denoise")
        assert pair not in map(frozenset, locked)
    assert edit.suggestions["probability"].between(0, 1).all()
    assert edit.suggestions["probability"].is_monotonic_decreasing


@pytest.mark.parametrize("procedure", ["observed", "noise"])
@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_backbone_changes_match_the_task_and_stay_in_the_region(karate_network, model, task, procedure):
    assert_valid_edit(karate_network, task, procedure, model)


@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_pretrained_model_edits_from_noise(karate_network, task):
    assert_valid_edit(karate_network, task, "noise", None)


def test_probabilities_from_noise_are_flip_frequencies(karate_network):
    edit = ge.expand(karate_network, ge.egonet(karate_network, 5, max_nodes=10), procedure="noise")
    for row in edit.suggestions.itertuples():
        flip_count = sum(frozenset((row.source, row.target)) in get_pairs(sample) for sample in edit.samples)
        assert row.probability == pytest.approx(flip_count / 10)
    assert "share of samples" in edit.notes[0]


def test_whole_network_denoising_scores_all_edges_and_expansion_only_non_edges(karate_network, model):
    assert get_pairs(ge.denoise(karate_network, model=model, samples=0).suggestions) == get_pairs(karate_network.edges)
    added = get_pairs(ge.expand(karate_network, model=model, samples=1).suggestions)
    assert len(added) > len(karate_network.edges)
    assert not added & get_pairs(karate_network.edges)


def test_a_backbone_twin_consists_of_edges_that_the_backbone_sampled(karate_network, model, monkeypatch):
    real_edge_count = len(karate_network.edges)
    sampled_pairs = set()
    get_editable_edges = Batch.get_editable_edges

    def record_editable_edges(state, node_indices):
        edges = get_editable_edges(state, node_indices)
        sampled_pairs.update(frozenset(karate_network.ids[edge]) for edge in edges)
        return edges

    monkeypatch.setattr(Batch, "get_editable_edges", record_editable_edges)
    twin = ge.twin(karate_network, epsilon=None, model=model, keep_ids=True)
    twin_pairs = get_pairs(twin.network.edges)
    assert twin_pairs <= sampled_pairs
    assert len(twin_pairs) == real_edge_count  # sampling continues until there are enough distinct edges
    assert set().union(*twin_pairs) == set().union(*sampled_pairs)
    assert len(twin_pairs - get_pairs(karate_network.edges)) > 0.2 * real_edge_count


def test_a_saved_backbone_gives_the_same_edit_on_another_network(les_miserables_network, model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = ge.Model.load(tmp_path / "model.safetensors")
    region = ge.egonet(les_miserables_network, "Myriel", max_nodes=15)
    expected = ge.expand(les_miserables_network, region, model=model, samples=1)
    actual = ge.expand(les_miserables_network, region, model=loaded, samples=1)
    assert loaded.sgdm_config == model.sgdm_config
    assert actual.suggestions.equals(expected.suggestions)
    assert actual.samples[0].equals(expected.samples[0])


@pytest.mark.parametrize("sampler", ["random_walk", "forest_fire", "metis"])
def test_fit_is_deterministic_and_resumes_from_a_fitted_model(karate_network, sampler):
    options = {"backbone": "edge", "sampler": sampler, "subsample": "degree", "max_nodes": 10, "steps": 2}
    first = ge.fit(karate_network, **options)
    repeated = ge.fit(karate_network, **options)
    resumed = ge.fit(karate_network, model=first, steps=0, seed=1)
    assert resumed.sgdm_config == first.sgdm_config
    expected_state = first.get_backbone(CPU).state_dict()
    torch.testing.assert_close(repeated.get_backbone(CPU).state_dict(), expected_state, rtol=0, atol=0)
    torch.testing.assert_close(resumed.get_backbone(CPU).state_dict(), expected_state, rtol=0, atol=0)


def test_explicit_default_options_select_the_default_fit(les_miserables_network):
    model = ge.fit(les_miserables_network, "denoise", backbone="default", context="laplacian", steps=0)
    assert model.sgdm_config is None


@pytest.mark.parametrize("backbone", PAPER_BACKBONES)
def test_each_backbone_learns_to_complete_a_clique(backbone):
    graph = nx.disjoint_union_all([nx.complete_graph(4), nx.star_graph(5)] * 20)
    graph.remove_edge(0, 1)
    network = ge.Network.from_networkx(graph)
    model = ge.fit(network, "expand", backbone=backbone, context="none", steps=60)
    clique_probabilities = ge.expand(network, range(4), model=model, samples=0).suggestions["probability"]
    star_probabilities = ge.expand(network, range(4, 10), model=model, samples=0).suggestions["probability"]
    assert clique_probabilities.max() > 5 * star_probabilities.max()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"backbone": "gan"}, "backbone must be"),
        ({"sampler": "snowball"}, "sampler must be"),
        ({"subsample": "top"}, "subsample must be"),
        ({"context": "gps"}, "context must be"),
        ({"max_nodes": 5000}, "max_nodes must be"),
        ({"backbone": "edge", "task": "restyle"}, "not restyle"),
        ({"backbone": "edge", "columns": ["club"]}, "no node columns"),
    ],
)
def test_fit_rejects_invalid_backbone_options(karate_network, options, message):
    with pytest.raises(ge.InputError, match=message):
        ge.fit(karate_network, steps=1, **options)


def test_unsupported_backbone_requests_raise_input_error(karate_network):
    model = ge.fit(karate_network, backbone="gdss", steps=0)
    path_network = ge.Network.from_networkx(nx.path_graph(500))
    with pytest.raises(ge.InputError, match="GDSS backbone only"):
        ge.restyle(karate_network, ge.egonet(karate_network, 5), {"triangles": 3}, model=model)
    with pytest.raises(ge.InputError, match="at most 400 nodes"):
        ge.expand(path_network, procedure="noise")
    with pytest.raises(ge.InputError, match="at most 400 nodes"):
        ge.expand(path_network, range(450), model=model)
    with pytest.raises(ge.InputError, match="Every egonet is already complete"):
        ge.expand(ge.Network.from_networkx(nx.caveman_graph(15, 4)), model=model)
    with pytest.raises(ge.InputError, match="one kind of error at a time"):
        ge.repair_network(karate_network, model=model)
    with pytest.raises(ge.InputError, match="does not run on a cluster"):
        ge.expand(karate_network, model=model, ray="local")
    with pytest.raises(ge.InputError, match="procedure must be"):
        ge.expand(karate_network, procedure="paper")
    with pytest.raises(ge.InputError, match="damaged"):
        ge.Model.from_bytes(model.to_bytes().replace(b"gdss", b"edge"))
