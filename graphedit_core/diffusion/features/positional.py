"""Features from the global context, which describes the whole network that a window is part of."""

import torch
from torch import Tensor

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.features.config import FEATURE_CONFIG
from graphedit_core.diffusion.features.inputs import FeatureInputs, PairInputs
from graphedit_core.runtime.devices import get_constant_tensor
from graphedit_core.subgraphs.global_context import SPECTRAL_RANK

_RANKS = (*FEATURE_CONFIG.truncation_ranks, SPECTRAL_RANK)
SPECTRAL_FEATURE_COUNT = 2 * len(_RANKS)
COMPONENT_FEATURE_COUNT = 2


def compute_spectral_similarity(pairs: PairInputs) -> list[Tensor]:
    """Return the low-rank reconstruction of the pair's entry, and the cosine of its endpoints' eigenvector rows.

    Both are computed at each truncation rank. Neither depends on the sign of an eigenvector.
    """
    batch = pairs.shared.batch
    if not batch.has_positional_encoding:
        return [torch.zeros_like(pairs.edge_state)] * SPECTRAL_FEATURE_COUNT
    device = pairs.source.device
    rank_mask = (torch.arange(SPECTRAL_RANK, device=device) < get_constant_tensor(_RANKS, device)[:, None]).float()
    products = batch.eigenvectors.index_select(0, pairs.source).mul_(batch.eigenvectors.index_select(0, pairs.target))
    source_norms, target_norms = pairs.gather_endpoints(rank_mask @ batch.eigenvectors.square().T)
    cosine = (rank_mask @ products.T).mul_(source_norms.mul_(target_norms).add_(1e-20).rsqrt_())
    products.mul_(batch.eigenvalues.index_select(0, batch.pair_batch_index[pairs.rows]))
    reconstruction = rank_mask @ products.T
    return [*(50 * reconstruction.abs()).log1p_().div_(2).copysign_(reconstruction), *cosine]


def compute_shared_components(pairs: PairInputs) -> list[Tensor]:
    """Return whether the endpoints share a connected component, and a 2-edge-connected component."""
    batch = pairs.shared.batch
    if not batch.has_positional_encoding:
        return [torch.zeros_like(pairs.edge_state)] * COMPONENT_FEATURE_COUNT
    is_shared = batch.component_ids.index_select(0, pairs.source) == batch.component_ids.index_select(0, pairs.target)
    return list(torch.where(is_shared, batch.context_weight.index_select(0, pairs.source)[:, None], 0).T)


def compute_context_degrees(inputs: FeatureInputs) -> list[Tensor]:
    """Return the degree in the global context minus the current degree, standardized, and the former's logarithm."""
    batch = inputs.batch
    deficit = (batch.degree - batch.external_degree - inputs.adjacency.degree) * batch.context_weight
    return [(deficit / inputs.degree.sqrt()).asinh(), batch.degree.log1p() / 2]


def get_node_context(inputs: FeatureInputs) -> Tensor:
    """Return `GlobalContext.node_features`."""
    return inputs.batch.node_features.T


def get_graph_context(batch: Batch) -> Tensor:
    """Return `GlobalContext.graph_features`."""
    return batch.graph_features.T
