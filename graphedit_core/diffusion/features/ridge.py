"""Ridge regression of the adjacency matrix on itself: how well the other entries predict each entry.

With M = D^(-1/4) A D^(-1/4) and R = (M - i s)^-1, the real part of R is M (M^2 + s^2)^-1. The Schur complement
M_ij + R_ij / (R_ii R_jj - R_ij^2) is the prediction for the pair (i, j) with both nodes held out.
"""

import torch
from torch import Tensor

from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs


def compute_ridge_predictions(pairs: PairInputs) -> Tensor:
    """Return the held-out and the in-sample prediction, each as real and imaginary parts for every penalty."""
    inputs = pairs.shared
    resolvent = inputs.resolvent
    source_scale, target_scale = pairs.gather_endpoints(resolvent.node_scale[None])
    inverse_scale = (source_scale * target_scale).reciprocal_()
    # Real arithmetic, which is several times as fast as complex tensors on the CPU.
    entry = (inputs.forward.resolvent[:, pairs.rows] + inputs.backward.resolvent[:, pairs.rows]).div_(2)
    real, imaginary = entry.chunk(2)
    at_source, at_target = pairs.gather_endpoints(inputs.diagonal.resolvent)
    source_real, source_imaginary = at_source.chunk(2)
    target_real, target_imaginary = at_target.chunk(2)
    determinant_real = (source_real * target_real).addcmul_(source_imaginary, target_imaginary, value=-1)
    determinant_real.addcmul_(real, real, value=-1).addcmul_(imaginary, imaginary)
    determinant_imaginary = (source_real * target_imaginary).addcmul_(source_imaginary, target_real)
    determinant_imaginary.addcmul_(real, imaginary, value=-2)

    squared_modulus = determinant_real.square().addcmul_(determinant_imaginary, determinant_imaginary).add_(1e-12)
    factor = inverse_scale / squared_modulus
    held_out_real = (real * determinant_real).addcmul_(imaginary, determinant_imaginary).mul_(factor)
    held_out_imaginary = (imaginary * determinant_real).addcmul_(real, determinant_imaginary, value=-1).mul_(factor)
    graph_index = inputs.batch.pair_batch_index[pairs.rows].expand(len(real), -1)
    weight = (-resolvent.shift.square()).gather(1, graph_index).mul_(inverse_scale)
    predictions = torch.cat(
        [
            held_out_real.add_(pairs.edge_state),
            held_out_imaginary,
            torch.addcmul(pairs.edge_state, real, weight),
            imaginary * weight,
        ]
    )
    return predictions.abs().clamp_(max=5).mul_(10).log1p_().div_(1.5).copysign_(predictions)


def compute_ridge_leverage(inputs: FeatureInputs) -> Tensor:
    """Return s R_ii for each node, as real and imaginary parts for every penalty."""
    shift = inputs.resolvent.shift.repeat(2, 1).repeat_interleave(inputs.adjacency.node_count, 1)
    return 3 * inputs.diagonal.resolvent * shift
