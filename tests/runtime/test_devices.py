import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from graphedit_core.errors import InputError
from graphedit_core.runtime.devices import run_with_oom_fallback, select_device


@pytest.fixture(autouse=True)
def mock_mac(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.delenv("GRAPHEDIT_DEVICE", raising=False)


def test_default_is_the_cpu_and_mps_can_be_chosen():
    assert select_device().type == "cpu"
    assert select_device("mps").type == "mps"


def test_environment_sets_the_default_and_an_argument_overrides_it(monkeypatch):
    monkeypatch.setenv("GRAPHEDIT_DEVICE", "mps")
    assert select_device().type == "mps"
    assert select_device("cpu").type == "cpu"


@pytest.mark.parametrize("name", ["cuda", "gpu", "mps:1", "cpu:x", "cpu:"])
def test_unavailable_device_error_names_its_origin(monkeypatch, name):
    monkeypatch.setenv("GRAPHEDIT_DEVICE", name)
    with pytest.raises(InputError, match=f"'{name}' in GRAPHEDIT_DEVICE is not available here. Use 'cpu' or 'mps'"):
        select_device()


@pytest.mark.parametrize(("device", "expected_overlap"), [("mps", False), ("cpu", True)])
def test_only_mps_jobs_exclude_each_other(device, expected_overlap):
    barrier = threading.Barrier(2, timeout=30 if expected_overlap else 0.3)

    def wait_for_other_job(_):
        try:
            barrier.wait()
        except threading.BrokenBarrierError:
            return False
        return True

    with ThreadPoolExecutor(2) as pool:
        futures = [pool.submit(run_with_oom_fallback, device, wait_for_other_job) for _ in range(2)]
    assert [future.result()[0] for future in futures] == [expected_overlap] * 2


def test_mps_job_can_call_another_task():
    result, _, _ = run_with_oom_fallback("mps", lambda device: run_with_oom_fallback(device, str)[0])
    assert result == "mps"
