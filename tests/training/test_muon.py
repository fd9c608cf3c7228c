import torch

from graphedit_core.training.muon import Muon


def test_updates_match_torch_muon_within_bfloat16_precision():
    generator = torch.Generator().manual_seed(0)
    initial_values = [torch.randn(shape, generator=generator) for shape in [(16, 24), (24, 16), (16, 24)]]
    actual = [value.clone().requires_grad_() for value in initial_values]
    expected = [value.clone().requires_grad_() for value in initial_values]
    optimizer = Muon(actual, lr=0.1, weight_decay=0.3)
    torch_optimizer = torch.optim.Muon(expected, lr=0.1, weight_decay=0.3, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for actual_parameter, expected_parameter in zip(actual, expected, strict=True):
            actual_parameter.grad = torch.randn(actual_parameter.shape, generator=generator)
            expected_parameter.grad = actual_parameter.grad.clone()
        optimizer.step()
        torch_optimizer.step()
    torch.testing.assert_close(actual, expected, atol=0.005, rtol=0)


def test_parameter_without_gradient_is_unchanged():
    parameter = torch.ones(16, 16, requires_grad=True)
    Muon([parameter], weight_decay=0.3).step()
    assert (parameter == 1).all()
