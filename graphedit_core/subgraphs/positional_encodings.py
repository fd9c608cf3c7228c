"""SGDM's choices of GLOBAL-CONTEXT: a positional encoding for every node of the observed network."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from graphedit_core.subgraphs.global_context import GlobalContext
from graphedit_core.subgraphs.spectral import SPECTRAL_RANK, regularize_degrees
from graphedit_core.subgraphs.windows import ContextGraph

POSITIONAL_ENCODINGS = ("laplacian", "anchors", "none")
EIGENVECTOR_COUNT = 4
_ANCHOR_SETS_PER_SIZE = 3


def compute_positional_context(graph: ContextGraph, kind: str) -> GlobalContext:
    """Return the context of `graph` with the encoding `kind` in `eigenvectors`, and every other node field zero.

    A backbone trains on the observed network itself, so a node's degree in that network would leak the target.
    """
    context = graph.context
    encodings = np.zeros((graph.node_count, SPECTRAL_RANK), np.float32)
    if kind == "laplacian":
        encodings[:, :EIGENVECTOR_COUNT] = _standardize(_compute_laplacian_encoding(context))
    elif kind == "anchors":
        encodings[:] = _standardize(compute_anchor_closeness(graph.adjacency, context.component_ids[:, 0]))
    return replace(
        context,
        degree=np.zeros_like(context.degree),
        node_features=np.zeros_like(context.node_features),
        component_ids=np.zeros_like(context.component_ids),
        eigenvectors=encodings,
        eigenvalues=np.zeros_like(context.eigenvalues),
    )


def compute_anchor_closeness(adjacency: csr_array, component_ids: np.ndarray) -> np.ndarray:
    """Return 1 / (1 + distance) to each anchor set, or 0 if unreachable, with shape (node_count, SPECTRAL_RANK).

    The set sizes double, as in You et al. (2019). The sets depend only on the node count, so an edit does not change
    them, except for the last set, which has one anchor in each component.
    """
    node_count = len(component_ids)
    rng = np.random.default_rng(0)
    max_set_size = max(node_count // 4, 1)
    anchor_sets = [
        rng.choice(node_count, min(2 ** (index // _ANCHOR_SETS_PER_SIZE), max_set_size), replace=False)
        for index in range(SPECTRAL_RANK - 1)
    ]
    anchor_sets.append(np.unique(component_ids, return_index=True)[1])
    distances = np.column_stack([dijkstra(adjacency, indices=anchors, min_only=True) for anchors in anchor_sets])
    return 1 / (1 + distances)


def _compute_laplacian_encoding(context: GlobalContext) -> np.ndarray:
    """Return the smoothest eigenvectors of the random-walk Laplacian after the first, which is nearly constant."""
    indices = np.argsort(-context.eigenvalues, kind="stable")[1 : 1 + EIGENVECTOR_COUNT]
    eigenvectors = context.eigenvectors[:, indices] / regularize_degrees(context.degree)[:, None]
    signs = np.where((eigenvectors**3).sum(0) < 0, -1, 1)  # by skewness, so that a small edit does not flip a sign
    return eigenvectors * signs


def _standardize(encodings: np.ndarray) -> np.ndarray:
    """Return the arcsinh of each column's z-scores, which compresses outliers."""
    return np.arcsinh((encodings - encodings.mean(0)) / (encodings.std(0) + 1e-6))
