import pytest
import torch

from graphedit_core.runtime import devices


@pytest.mark.parametrize(
    ("failure_count", "expected_device", "expected_note"), [(1, "cuda", "smaller batches"), (2, "cpu", "on the CPU")]
)
def test_out_of_memory_retries_with_smaller_batches_and_then_on_the_cpu(
    monkeypatch, failure_count, expected_device, expected_note
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    batch_sizes = []

    def run(device):
        batch_sizes.append(devices.get_batch_size(80))
        if len(batch_sizes) <= failure_count:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return device.type

    result, _, notes = devices.run_with_oom_fallback(None, run)
    assert result == expected_device
    assert expected_note in notes[0]
    assert batch_sizes[:2] == [80, 10]
