"""SGDM's style guidance: the gradient of a regressor that predicts the clean graph's statistics from a noisy graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn

from graphedit_core.diffusion.denoiser.layers import build_mlp, masked_node_mean
from graphedit_core.diffusion.guidance.count_matching import shift_logits_to_count
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, ReverseStep, to_flip_logits
from graphedit_core.network.style import STYLE_PROPERTIES, Style

REGRESSOR_ARCHITECTURES = ("gcn", "gin", "transformer")
_WIDTH = 32
_LAYER_COUNT = 3
_INPUT_WIDTH = 5
_EXCLUDED_LOGIT = -200.0  # stays negligible after any shift by `shift_logits_to_count`


@dataclass(frozen=True, kw_only=True)
class RegressorGuidanceConfig:
    """Hyperparameters of regressor guidance. A gain is a flip's predicted reduction of the distance to the targets.

    Attributes:
        gain_exponent: A flip's odds are multiplied by its gain to this power.
        min_gain: Flips with a lower gain are excluded. Counts are integers, so such a gain is mostly regression error.
    """

    gain_exponent: float = 3.0
    min_gain: float = 0.4


CONFIG = RegressorGuidanceConfig()


class _GPSLayer(nn.Module):
    """Message passing along the edges, and then attention between all nodes."""

    def __init__(self, local_conv: nn.Module, global_attention: nn.Module) -> None:
        super().__init__()
        self.local_conv = local_conv
        self.global_attention = global_attention

    def forward(self, node: Tensor, adjacency: Tensor, node_mask: Tensor) -> Tensor:
        node = self.local_conv(node, adjacency, node_mask)
        batch_index = node_mask.nonzero()[:, 0]
        return node.masked_scatter(node_mask[..., None], self.global_attention(node[node_mask], None, batch_index))


class StyleRegressor(nn.Module):
    """f(x_t, t) = log(1 + each statistic of x_0). Its layers are dense, so that non-edges also have a gradient."""

    def __init__(self, architecture: str) -> None:
        # Importing PyG takes seconds, and exact guidance does not need it.
        from torch_geometric.nn import DenseGCNConv, DenseGINConv, DenseGraphConv, GPSConv

        super().__init__()
        build_layer = {
            "gcn": lambda: DenseGCNConv(_WIDTH, _WIDTH),
            "gin": lambda: DenseGINConv(nn.Sequential(nn.LayerNorm(_WIDTH), build_mlp(_WIDTH, _WIDTH, _WIDTH))),
            "transformer": lambda: _GPSLayer(
                DenseGraphConv(_WIDTH, _WIDTH, aggr="mean"), GPSConv(_WIDTH, None, heads=2, norm=None)
            ),
        }[architecture]
        self.layers = nn.ModuleList(build_layer() for _ in range(_LAYER_COUNT))
        self.input_proj = nn.Linear(_INPUT_WIDTH, _WIDTH)
        self.output_mlp = build_mlp(2 * _WIDTH, _WIDTH, len(STYLE_PROPERTIES))

    def forward(self, adjacency: Tensor, node_mask: Tensor, timestep: Tensor) -> Tensor:
        """Return shape (b, property_count), from inputs of shapes (b, n, n), (b, n) and (b,)."""
        degree = adjacency.sum(2)
        node_count = node_mask.sum(1, keepdim=True)
        closed_walks = (adjacency @ adjacency * adjacency).sum(2)  # DiGress also uses cycle counts as inputs
        inputs = (
            degree.log1p() - 2,
            closed_walks.log1p() / 2 - 1,
            3 * degree / node_count,
            node_count.log() - 3,
            timestep[:, None],
        )
        node = self.input_proj(torch.stack(torch.broadcast_tensors(*inputs), -1))
        for layer in self.layers:
            node = node + nn.functional.silu(layer(node, adjacency, node_mask))
        node_mean = masked_node_mean(node, node_mask)
        node_max = node.masked_fill(~node_mask[..., None], -1e4).amax(1)
        return 4 + 2 * self.output_mlp(torch.cat([node_mean, node_max], 1))


def to_log_targets(styles: Sequence[Style], device: torch.device) -> Tensor:
    """Return log(1 + value), shape (style_count, property_count), with NaN for each property that a style omits."""
    values = [[float(style.get(name, np.nan)) for name in STYLE_PROPERTIES] for style in styles]
    return torch.tensor(values, device=device).log1p()


def make_regressor_guidance(
    regressor: nn.Module, dense_adjacency: np.ndarray, pairs: np.ndarray, initial_style: Style, targets: Style
) -> GuidanceFn:
    """Return guidance along the gradient of `regressor`, from the observed graph's `initial_style` toward `targets`.

    The regressor's error exceeds a small requested change, but is nearly equal on similar graphs. So its target is its
    own prediction for the observed graph plus the requested change.

    The batch must hold copies of the graph `dense_adjacency`, each with `pairs` as its editable pairs.
    """

    def apply_gradient(step: ReverseStep, output: DenoiserOutput) -> DenoiserOutput:
        state = step.state
        device = output.edge_logits.device
        copy_count = len(state.node_mask)
        source, target = torch.tensor(pairs.T, device=device)
        edge_state = state.select_editable(state.edge_mask).view(copy_count, -1).float()
        observed = torch.tensor(dense_adjacency, device=device)[None]
        timestep = observed.new_full((copy_count,), step.timestep)
        log_initial, log_targets = to_log_targets([initial_style, targets], device)
        bias = regressor(observed, state.node_mask[:1], timestep[:1]).detach() - log_initial
        target_mask = ~log_targets.isnan()
        with torch.enable_grad():
            adjacency = observed.repeat(copy_count, 1, 1)
            adjacency[:, source, target] = edge_state.requires_grad_()
            adjacency[:, target, source] = edge_state
            counts = (regressor(adjacency, state.node_mask, timestep) - bias)[:, target_mask].expm1()
            gradients = [torch.autograd.grad(total, edge_state, retain_graph=True)[0] for total in counts.sum(0)]
        effects = torch.stack(gradients, -1) * (1 - 2 * edge_state.detach()[..., None])
        residuals = log_targets[target_mask].expm1() - counts.detach()
        flip_logits = to_flip_logits(state, output.edge_logits).view(copy_count, -1)
        guided_logits = _guide_flips(flip_logits, effects, residuals[:, None])
        return replace(output, edge_logits=to_flip_logits(state, guided_logits))

    return apply_gradient


def _guide_flips(flip_logits: Tensor, effects: Tensor, residuals: Tensor) -> Tensor:
    """Reweight the flips by their gain, and scale their number so that the expected effect cancels the residual.

    Args:
        flip_logits: The denoiser's logits, shape (b, pair_count).
        effects: Each flip's first-order effect on each targeted count, shape (b, pair_count, target_count).
        residuals: The targets minus the predicted counts, shape (b, 1, target_count).

    Returns:
        Flip logits, shape (b * pair_count,).
    """
    distances = residuals.norm(dim=-1).clamp(min=1e-6)
    gains = distances - (residuals - effects).norm(dim=-1)
    is_useful = gains >= CONFIG.min_gain
    logits = flip_logits + CONFIG.gain_exponent * gains.clamp(min=CONFIG.min_gain).log()
    logits = logits.masked_fill(~is_useful, _EXCLUDED_LOGIT)
    projected_effects = (effects * residuals).sum(-1) / distances
    mean_effects = (logits.softmax(1) * projected_effects).sum(1).clamp(min=CONFIG.min_gain)
    batch_index = torch.arange(len(logits), device=logits.device).repeat_interleave(logits.shape[1])
    return shift_logits_to_count(logits.flatten(), batch_index, distances[:, 0] / mean_effects)
