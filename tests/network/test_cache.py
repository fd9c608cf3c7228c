import pickle
from concurrent.futures import ThreadPoolExecutor
from threading import Event
from unittest.mock import Mock

import pandas as pd
import pytest

from graphedit_core import Network
from graphedit_core.network.cache import CacheKey

TIMEOUT_SECONDS = 30
KEY = CacheKey[str]("test value", max_entries=2)


@pytest.fixture
def network():
    return Network(None, pd.DataFrame({"source": ["a"], "target": ["b"]}))


class BlockingComputation:
    def __init__(self, error=None):
        self.started = Event()
        self.released = Event()
        self.error = error

    def __call__(self):
        self.started.set()
        assert self.released.wait(TIMEOUT_SECONDS)
        if self.error:
            raise self.error
        return "first"


def test_least_recently_used_entry_is_evicted(network):
    network.get_cached(KEY, lambda: "a", 1)
    network.get_cached(KEY, lambda: "b", 2)
    network.get_cached(KEY, lambda: "unused", 1)
    network.get_cached(KEY, lambda: "c", 3)
    assert network.get_cached(KEY, lambda: "recomputed", 1) == "a"
    assert network.get_cached(KEY, lambda: "recomputed", 2) == "recomputed"


def test_keys_with_equal_names_have_separate_entries(network):
    network.get_cached(KEY, lambda: "a")
    assert network.get_cached(CacheKey(KEY.name, KEY.max_entries), lambda: "b") == "b"


def test_none_is_cached(network):
    network.get_cached(KEY, lambda: None)
    assert network.get_cached(KEY, lambda: "recomputed") is None


def test_concurrent_requests_compute_once_and_do_not_block_other_entries(network):
    first_compute = BlockingComputation()
    second_compute = Mock(return_value="second")
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(network.get_cached, KEY, first_compute)
        assert first_compute.started.wait(TIMEOUT_SECONDS)
        second = pool.submit(network.get_cached, KEY, second_compute)
        assert network.get_cached(KEY, lambda: "other", "parameter") == "other"
        with pytest.raises(TimeoutError):
            second.result(timeout=0.05)
        first_compute.released.set()
    assert first.result() == "first"
    assert second.result() == "first"
    second_compute.assert_not_called()


@pytest.mark.parametrize("error_type", [ValueError, KeyboardInterrupt])
def test_waiting_caller_retries_a_failed_or_canceled_computation(network, error_type):
    first_compute = BlockingComputation(error_type())
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(network.get_cached, KEY, first_compute)
        assert first_compute.started.wait(TIMEOUT_SECONDS)
        second = pool.submit(network.get_cached, KEY, lambda: "second")
        first_compute.released.set()
    assert isinstance(first.exception(), error_type)
    assert second.result() == "second"


def test_unpickled_network_has_an_empty_cache(network):
    network.get_cached(KEY, lambda: "a")
    restored = pickle.loads(pickle.dumps(network))
    assert restored.get_cached(KEY, lambda: "b") == "b"
