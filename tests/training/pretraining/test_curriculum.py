import networkx as nx
import numpy as np
import pytest

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, has_edges
from graphedit_core.training.pretraining.config import CorruptionConfig, DatasetConfig, PretrainingConfig
from graphedit_core.training.pretraining.corruption import corrupt_graph, sample_biased_false_edges
from graphedit_core.training.pretraining.curriculum import Curriculum

SMALL_GRAPHS = DatasetConfig(node_count_quantiles={0: 30, 1: 60})


@pytest.fixture(scope="module")
def clean():
    return build_simple_adjacency(np.array(nx.barabasi_albert_graph(300, 4, seed=0).edges), 300)


@pytest.mark.parametrize("errors", ["missing", "false", "both"])
@pytest.mark.parametrize("false_edge_kind", ["uniform", "nearby", "mixed", "biased"])
def test_stated_rates_match_the_applied_noise(clean, errors, false_edge_kind):
    config = CorruptionConfig(error_weights={errors: 1}, false_edge_weights={false_edge_kind: 1}, clean_probability=0)
    noisy, corruption = corrupt_graph(clean, config, np.random.default_rng(0))
    assert (corruption.missing_rate > 0) == (errors != "false")
    assert (corruption.false_rate > 0) == (errors != "missing")
    assert (clean > noisy).nnz / clean.nnz == pytest.approx(corruption.missing_rate, abs=0.002)
    assert (noisy > clean).nnz / clean.nnz == pytest.approx(corruption.false_rate, abs=0.002)


def test_clean_input_is_unchanged_and_has_a_low_stated_rate(clean):
    config = CorruptionConfig(error_weights={"false": 1}, clean_probability=1)
    noisy, corruption = corrupt_graph(clean, config, np.random.default_rng(0))
    assert (noisy != clean).nnz == 0
    assert 0 < corruption.false_rate <= config.clean_rate_range[1]


def test_biased_false_edges_are_new_and_favor_hubs(clean):
    pairs = np.vstack([sample_biased_false_edges(clean, 0.1, np.random.default_rng(seed)) for seed in range(10)])
    assert not has_edges(clean, pairs).any()
    assert get_degrees(clean)[pairs].mean() > 1.2 * get_degrees(clean).mean()


@pytest.mark.parametrize("task", ["editing", "evidence", "targeted", "egonet", "subgraph"])
def test_batch_depends_only_on_the_seed_and_the_step(task):
    config = PretrainingConfig(dataset=SMALL_GRAPHS, task_weights={task: 1})
    used_curriculum = Curriculum(40, 0, config)
    earlier_batch = used_curriculum[0]
    actual = np.concatenate([example.edge_targets for example in used_curriculum[1]])
    expected = np.concatenate([example.edge_targets for example in Curriculum(40, 0, config)[1]])
    assert np.array_equal(actual, expected)
    assert not np.array_equal(actual, np.concatenate([example.edge_targets for example in earlier_batch]))


def test_batch_scale_multiplies_the_example_count():
    batches = [
        Curriculum(40, 0, PretrainingConfig(dataset=SMALL_GRAPHS, task_weights={"editing": 1}, batch_scale=scale))[0]
        for scale in (1, 3)
    ]
    assert len(batches[1]) == 3 * len(batches[0])
