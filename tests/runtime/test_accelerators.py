"""The CUDA path. Padding, batched windows and the absence of synchronization are checked on the CPU too."""

from contextlib import contextmanager

import networkx as nx
import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import graphedit_core as ge
from graphedit_core.diffusion import sampler
from graphedit_core.diffusion.backbones import base
from graphedit_core.inference import editing, egonet_sampling, scoring, staged_sampling

needs_cuda = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")]
CONDITIONS = [ge.Condition("north", "==", True), ge.Condition("age", ">=", 30)]
TASKS = {
    "expand": lambda network, **options: ge.expand(network, ge.egonet(network, 0), **options).samples,
    "denoise": lambda network, **options: ge.denoise(network, ge.egonet(network, 0), **options).samples,
    "what if": lambda network, **options: ge.what_if(network, 0, "north", False, **options).samples,
    "from noise": lambda network, **options: ge.expand(network, range(12), procedure="noise", **options).samples,
    "synthesize": lambda network, **options: [ge.synthesize(network, CONDITIONS, count=6, **options).combined.edges],
    "generate": lambda network, **options: [ge.generate(network, epsilon=None, **options).edges],
}


@pytest.fixture(scope="module")
def labeled_network():
    graph = nx.planted_partition_graph(4, 15, 0.5, 0.03, seed=0)
    nx.set_node_attributes(graph, {node: {"north": node < 35, "age": 20 + node * 7 % 50} for node in graph})
    return ge.Network.from_networkx(graph)


@pytest.fixture
def enable_cpu_padding(monkeypatch):
    return lambda: monkeypatch.setattr(sampler, "PADDED_DEVICES", {"cpu"})


class ForbidDataDependentOperators(TorchDispatchMode):
    """Raises on the operators whose value or size the host would have to read."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        is_synchronizing = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(func.tags)
        if func.overloadpacket in (torch.ops.aten.index, torch.ops.aten.index_put_):
            is_synchronizing = any(index is not None and index.dtype == torch.bool for index in args[1])
        if is_synchronizing or (func is torch.ops.aten.lift_fresh.default and args[0].ndim):
            raise RuntimeError(f"{func} is a synchronizing operation")
        return func(*args, **(kwargs or {}))


class ForbidHostCopies(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        if func in (torch.Tensor.cpu, torch.Tensor.numpy, torch.Tensor.tolist):
            raise RuntimeError(f"{func.__name__} is a synchronizing operation")
        return func(*args, **(kwargs or {}))


@contextmanager
def forbid_device_sync(device):
    if device == "cpu":
        with ForbidDataDependentOperators(), ForbidHostCopies():
            yield
        return
    torch.cuda.set_sync_debug_mode("error")
    try:
        yield
    finally:
        torch.cuda.set_sync_debug_mode("default")


def forbid_sync_in_sampling_loop(monkeypatch, device):
    """Forbids synchronization from the end of the first step, which copies a few constants, to the end of the last."""
    checked_states = []

    def sample_without_sync(*args, **options):
        states = sampler.sample_reverse_process(*args, **options)
        yield next(states)
        with forbid_device_sync(device):
            remaining_states = list(states)
        checked_states.extend(remaining_states)
        yield from remaining_states

    for module in (editing, egonet_sampling, staged_sampling, base):
        monkeypatch.setattr(module, "sample_reverse_process", sample_without_sync)
    return checked_states


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
@pytest.mark.parametrize("task", TASKS)
def test_padded_sampling_loop_never_synchronizes(labeled_network, monkeypatch, enable_cpu_padding, task, device):
    if device == "cpu":
        enable_cpu_padding()
    checked_states = forbid_sync_in_sampling_loop(monkeypatch, device)
    TASKS[task](labeled_network, device=device)
    assert checked_states


def test_unpadded_sampling_loop_is_detected_synchronizing(labeled_network, monkeypatch):
    monkeypatch.setattr("graphedit_core.runtime.parallel._MAX_WORKER_COUNT", 1)  # dispatch modes are thread-local
    forbid_sync_in_sampling_loop(monkeypatch, "cpu")
    with pytest.raises(RuntimeError, match="synchronizing"):
        TASKS["expand"](labeled_network, device="cpu", samples=1)


@pytest.mark.parametrize("task", ["expand", "denoise", "what if", "synthesize", "generate"])
def test_padding_changes_no_sample(labeled_network, enable_cpu_padding, task):
    unpadded = TASKS[task](labeled_network, device="cpu")
    enable_cpu_padding()
    assert all(
        expected.equals(actual)
        for expected, actual in zip(unpadded, TASKS[task](labeled_network, device="cpu"), strict=True)
    )


def compute_probabilities(task, network, device):
    suggestions = getattr(ge, task)(network, samples=2, device=device).suggestions
    return suggestions.set_index(["source", "target"])["probability"]


@pytest.mark.parametrize("task", ["expand", "denoise"])
def test_batched_and_unbatched_window_scores_agree(planted_partition_network, monkeypatch, set_window_sizes, task):
    set_window_sizes(max_nodes=120, min_nodes=60, core_nodes=40)
    unbatched = compute_probabilities(task, planted_partition_network, "cpu")
    monkeypatch.setattr(scoring, "_CPU_WINDOWS", 4)
    np.testing.assert_allclose(
        compute_probabilities(task, planted_partition_network, "cpu")[unbatched.index], unbatched, atol=1e-3
    )


@pytest.mark.parametrize("task", [pytest.param(task, marks=needs_cuda) for task in ("expand", "denoise")])
def test_cuda_and_cpu_probabilities_agree(planted_partition_network, task):
    cpu = compute_probabilities(task, planted_partition_network, "cpu")
    cuda = compute_probabilities(task, planted_partition_network, "cuda")
    assert (cpu - cuda).abs().max() < 0.05  # bfloat16 on the GPU
