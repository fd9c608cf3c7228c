import threading
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import pytest
import torch

import graphedit_core as ge
from graphedit_core.inference import stitching
from graphedit_core.runtime.devices import CPU
from graphedit_core.runtime.parallel import parallel_map


@pytest.fixture(autouse=True)
def two_threads():
    original_count = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(original_count)


def test_items_run_concurrently_and_preserve_the_global_thread_count():
    barrier = threading.Barrier(2)

    def process_item(item):
        barrier.wait(60)
        return item, torch.get_num_threads()

    assert list(parallel_map(process_item, range(6), None, CPU)) == [(item, 1) for item in range(6)]
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == 2
    assert torch.get_num_threads() == 2


def test_nested_map_preserves_the_global_thread_count():
    def process_item(_):
        return list(parallel_map(lambda _: torch.get_num_threads(), range(2), None, CPU))

    torch.set_num_threads(4)
    assert list(parallel_map(process_item, range(2), None, CPU)) == [[2, 2], [2, 2]]
    with ThreadPoolExecutor(1) as new_thread:
        assert new_thread.submit(torch.get_num_threads).result() == 4


def test_exception_cancels_the_remaining_items():
    started_items = []

    def process_item(item):
        started_items.append(item)
        threading.Event().wait(0.01)
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        list(parallel_map(process_item, range(3000), None, CPU))
    assert len(started_items) < 3000


def test_generation_is_independent_of_thread_completion_order(monkeypatch):
    monkeypatch.setattr(stitching, "_BATCH_PAIRS", 1)
    network = ge.Network.from_networkx(nx.watts_strogatz_graph(700, 4, 0.02, seed=0))
    assert ge.generate(network, epsilon=None).edges.equals(ge.generate(network, epsilon=None).edges)
