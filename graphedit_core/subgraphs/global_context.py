"""SGDM's global context: the properties of each node, and of the whole network, that a subgraph does not show."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, depth_first_order

from graphedit_core.network.adjacency import build_simple_adjacency, get_degrees, get_edge_pairs, orient_by_rank
from graphedit_core.subgraphs.spectral import SPECTRAL_RANK, compute_spectral_embedding

__all__ = [
    "GRAPH_CONTEXT_WIDTH",
    "NODE_CONTEXT_WIDTH",
    "SPECTRAL_RANK",
    "GlobalContext",
    "compute_generation_context",
    "compute_global_context",
]

# The scalings in this module standardize the denoiser's inputs. Changing one invalidates every saved model.
NODE_CONTEXT_WIDTH = 4
GRAPH_CONTEXT_WIDTH = 10
_CLUSTERING_WIDTH = 3  # the last graph features, which are zero except in generation
_MAX_NODE_COUNT = 1500  # the largest pretraining graph: a larger value would be out of distribution
_MAX_COMPONENT_SIZE = 300


@dataclass(frozen=True)
class GlobalContext:
    degree: np.ndarray  # (node_count,) in the whole network
    node_features: np.ndarray  # (node_count, NODE_CONTEXT_WIDTH); all zero if there is no node context
    component_ids: np.ndarray  # (node_count, 2): the connected component, and the 2-edge-connected component
    eigenvectors: np.ndarray  # (node_count, SPECTRAL_RANK): V, where adjacency ~ V diag(eigenvalues) V^T
    eigenvalues: np.ndarray  # (SPECTRAL_RANK,) by decreasing magnitude
    graph_features: np.ndarray  # (GRAPH_CONTEXT_WIDTH,)

    @staticmethod
    def from_graph_features(node_count: int, graph_features: np.ndarray) -> GlobalContext:
        """Return a context that describes no node."""
        return GlobalContext(
            degree=np.zeros(node_count),
            node_features=np.zeros((node_count, NODE_CONTEXT_WIDTH)),
            component_ids=np.zeros((node_count, 2)),
            eigenvectors=np.zeros((node_count, SPECTRAL_RANK)),
            eigenvalues=np.zeros(SPECTRAL_RANK),
            graph_features=graph_features,
        )

    def select_nodes(self, nodes: np.ndarray) -> GlobalContext:
        return replace(
            self,
            degree=self.degree[nodes],
            node_features=self.node_features[nodes],
            component_ids=self.component_ids[nodes],
            eigenvectors=self.eigenvectors[nodes],
        )

    def truncate_rank(self, rank: int) -> GlobalContext:
        """Zero the eigenvectors after the first `rank`, so that fewer edges can be reconstructed from them."""
        return replace(self, eigenvectors=np.where(np.arange(SPECTRAL_RANK) < rank, self.eigenvectors, 0))


def compute_global_context(adjacency: csr_array) -> GlobalContext:
    """Return the context of an observed or corrupted graph. The clean graph's context would leak the targets."""
    degrees = get_degrees(adjacency).astype(np.float32)
    component_ids = connected_components(adjacency, directed=False)[1]
    bridgeless_ids = _find_bridgeless_components(adjacency, component_ids)
    mean_neighbor_degrees = adjacency @ degrees / degrees.clip(1)
    node_features = [
        np.ones_like(degrees),  # flags that the node context is available
        np.log1p(mean_neighbor_degrees) / 2,
        _encode_component_sizes(component_ids),
        _encode_component_sizes(bridgeless_ids),
    ]
    eigenvectors, eigenvalues = compute_spectral_embedding(adjacency, degrees)
    return GlobalContext(
        degree=degrees,
        node_features=np.column_stack(node_features),
        component_ids=np.column_stack([component_ids, bridgeless_ids]),
        eigenvectors=eigenvectors,
        eigenvalues=eigenvalues,
        graph_features=_compute_graph_features(adjacency, component_ids),
    )


def compute_generation_context(
    adjacency: csr_array, clustering: np.ndarray, *, include_node_context: bool
) -> GlobalContext:
    """Return the context for generating a graph like the clean `adjacency`, given its local clustering coefficients.

    Without `include_node_context`, only `graph_features` is nonzero.
    """
    if include_node_context:
        context = compute_global_context(adjacency)
    else:
        graph_features = _compute_graph_features(adjacency, connected_components(adjacency, directed=False)[1])
        context = GlobalContext.from_graph_features(adjacency.shape[0], graph_features)
    clustering_features = [1, 4 * clustering.mean() - 2, 6 * clustering.std() - 1]  # the first is an availability flag
    return replace(context, graph_features=np.append(context.graph_features[:-_CLUSTERING_WIDTH], clustering_features))


def _encode_component_sizes(component_ids: np.ndarray) -> np.ndarray:
    return np.log(np.bincount(component_ids)[component_ids].clip(max=_MAX_COMPONENT_SIZE)) / 4


def _compute_graph_features(adjacency: csr_array, component_ids: np.ndarray) -> np.ndarray:
    """Return `GlobalContext.graph_features`, with zeros for the clustering features."""
    degrees = get_degrees(adjacency).astype(float)
    node_count = len(degrees)
    mean_degree = max(degrees.mean(), 0.1)
    log_degrees = np.log1p(degrees)
    log_degrees -= log_degrees @ degrees / max(degrees.sum(), 1)  # centered over edge endpoints
    assortativity = log_degrees @ (adjacency @ log_degrees) / (log_degrees**2 @ degrees + 1e-3)
    leaf_fraction = np.mean(degrees == 1)
    isolated_fraction = np.mean(degrees == 0)
    largest_component_fraction = np.bincount(component_ids).max() / node_count
    features = [
        np.log(min(node_count, _MAX_NODE_COUNT) / 200) / 2,
        np.log(mean_degree / 6),
        np.log(degrees.std() / mean_degree + 0.05),
        3 * leaf_fraction,
        np.tanh(100 * isolated_fraction),
        np.tanh(30 * (1 - largest_component_fraction)),
        2 * assortativity,
    ]
    return np.append(features, np.zeros(_CLUSTERING_WIDTH))


def _find_bridgeless_components(adjacency: csr_array, component_ids: np.ndarray) -> np.ndarray:
    """Return the 2-edge-connected component of each node.

    By Robbins' theorem these are the strong components, if depth-first tree edges point down and all others point up.
    """
    node_count = len(component_ids)
    edges = get_edge_pairs(adjacency)
    # A path through one node of each component lets a single search visit all nodes.
    roots = np.unique(component_ids, return_index=True)[1]
    connected = build_simple_adjacency(np.vstack([edges, np.column_stack([roots[:-1], roots[1:]])]), node_count)
    visit_order, parents = depth_first_order(connected, 0)
    ancestors, descendants = orient_by_rank(edges, np.argsort(visit_order))
    is_tree_edge = parents[descendants] == ancestors
    arcs = np.where(is_tree_edge, [ancestors, descendants], [descendants, ancestors]).astype(np.int32)
    oriented = csr_array((np.ones(len(edges)), tuple(arcs)), shape=(node_count, node_count))
    return connected_components(oriented, connection="strong")[1]
