"""A low-rank eigendecomposition of the regularized, normalized adjacency matrix."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from torch.nn.functional import embedding_bag, pad

SPECTRAL_RANK = 16


@dataclass(frozen=True, kw_only=True)
class SpectralConfig:
    """The settings of the subspace iteration. The pretrained weights were trained with these values."""

    degree_regularization: float = 0.25  # the multiple of the mean degree that is added to each degree
    eigenvalue_shift: float = 0.1  # at equal magnitude, prefers community structure to bipartite structure
    oversampling: int = 8  # basis vectors beyond `SPECTRAL_RANK`
    orthogonalization_count: int = 4
    products_per_orthogonalization: int = 5


SPECTRAL_CONFIG = SpectralConfig()


def regularize_degrees(degrees: np.ndarray) -> np.ndarray:
    """Return the diagonal of D, which is positive also for a graph without edges."""
    return degrees + SPECTRAL_CONFIG.degree_regularization * degrees.mean() + 1e-3


def compute_spectral_embedding(adjacency: csr_array, degrees: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Approximate the leading eigenpairs (U, L) of D^(-1/2) A D^(-1/2) by a fixed number of subspace iterations.

    Unlike a solver that runs to convergence, this takes linear time on paths and on thousands of components too.

    Returns:
        D^(1/2) U with shape (node_count, SPECTRAL_RANK), and L with shape (SPECTRAL_RANK,). Both are zero-padded.
    """
    config = SPECTRAL_CONFIG
    node_count = len(degrees)
    scale = (regularize_degrees(degrees) ** -0.5).astype(np.float32)
    shift = config.eigenvalue_shift * eye_array(node_count, dtype=np.float32)
    matrix = (adjacency * scale * scale[:, None] + shift).tocsr()
    column_indices = torch.from_numpy(matrix.indices.astype(np.int64))
    row_offsets = torch.from_numpy(matrix.indptr[:-1].astype(np.int64))
    values = torch.tensor(matrix.data)

    def multiply(basis: torch.Tensor) -> torch.Tensor:
        return embedding_bag(column_indices, basis, offsets=row_offsets, mode="sum", per_sample_weights=values)

    basis = torch.randn(node_count, SPECTRAL_RANK + config.oversampling, generator=torch.Generator().manual_seed(0))
    for _ in range(config.orthogonalization_count):
        for _ in range(config.products_per_orthogonalization):
            basis = multiply(basis)
        basis = torch.linalg.qr(basis).Q.contiguous()
    eigenvalues, rotation = torch.linalg.eigh(basis.T @ multiply(basis))
    leading_indices = eigenvalues.abs().argsort(descending=True)[:SPECTRAL_RANK]
    padding = (0, SPECTRAL_RANK - len(leading_indices))
    eigenvectors = pad(basis @ rotation[:, leading_indices], padding).numpy() / scale[:, None]
    return eigenvectors, pad(eigenvalues[leading_indices] - config.eigenvalue_shift, padding).numpy()
