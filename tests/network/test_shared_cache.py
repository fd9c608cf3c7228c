import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest

import graphedit_core as ge
from graphedit_core.datasets.social import generate_social_network
from graphedit_core.inference import adapter_cache, network_encoding
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.shared_cache import enable_sharing, get_shared

KEY = CacheKey[object]("test value", max_entries=2)
TIMEOUT_SECONDS = 30


def create_path(node_count=5):
    return ge.Network.from_networkx(nx.path_graph(node_count))


def get_value(network, compute=object, **options):
    with enable_sharing():
        return get_shared(network, KEY, compute, **options)


def test_only_equal_networks_with_equal_inputs_share_a_value():
    network = create_path()
    value = get_value(network, inputs=(np.arange(3),))
    assert get_value(create_path(), inputs=(np.arange(3),)) is value
    assert get_value(create_path(), inputs=(np.arange(4),)) is not value
    assert get_value(create_path(6), inputs=(np.arange(3),)) is not value
    assert get_shared(create_path(), KEY, object, inputs=(np.arange(3),)) is not value


def test_a_value_is_freed_with_the_last_network_that_used_it():
    networks = [create_path(), create_path()]
    reference = weakref.ref(get_value(networks[0], lambda: np.zeros(1)))
    assert get_value(networks[1]) is reference()
    del networks[0]
    assert get_value(create_path()) is reference()
    networks.clear()
    gc.collect()
    assert reference() is None


def test_a_waiter_computes_the_value_if_the_first_computation_is_cancelled():
    has_started = threading.Event()
    is_cancelled = threading.Event()

    def compute_until_cancelled():
        has_started.set()
        is_cancelled.wait(TIMEOUT_SECONDS)
        raise ge.Cancelled

    networks = [create_path() for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        first = pool.submit(get_value, networks[0], compute_until_cancelled)
        assert has_started.wait(TIMEOUT_SECONDS)
        waiters = [pool.submit(get_value, network) for network in networks[1:]]
        is_cancelled.set()
    with pytest.raises(ge.Cancelled):
        first.result()
    assert waiters[0].result() is waiters[1].result()


@pytest.mark.parametrize(("module", "name"), [(adapter_cache, "train_adapter"), (network_encoding, "_encode_network")])
def test_equal_networks_share_the_work_and_other_node_columns_keep_their_own_result(monkeypatch, module, name):
    calls = []
    compute = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *args: calls.append(args) or compute(*args))
    network = generate_social_network(120)
    nodes = network.nodes.assign(district=np.roll(network.nodes["district"], 1))
    networks = [network, generate_social_network(120), ge.Network(nodes, network.edges)]
    call_counts = []
    suggestions = []
    with enable_sharing():
        for version in networks:
            suggestions.append(ge.expand(version, version.ids[:30], samples=1).suggestions)
            call_counts.append(len(calls))
    assert call_counts[:2] == [1, 1]
    assert suggestions[0].equals(suggestions[1])
    assert suggestions[2].equals(ge.expand(networks[2].copy(), network.ids[:30], samples=1).suggestions)
    assert not suggestions[2].equals(suggestions[0])
