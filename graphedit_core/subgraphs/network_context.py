"""A `Network` as a `ContextGraph`, with its global context and node labels cached."""

from collections.abc import Sequence

import numpy as np

from graphedit_core.errors import InputError
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.columns import encode_column_classes, get_node_column
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import get_imputed_mask
from graphedit_core.network.shared_cache import get_shared
from graphedit_core.subgraphs.global_context import GlobalContext, compute_global_context
from graphedit_core.subgraphs.labels import NodeLabels, encode_one_hot
from graphedit_core.subgraphs.windows import ContextGraph, WindowConfig

_CONTEXT_KEY = CacheKey[GlobalContext]("global context")
_PARTITIONS_KEY = CacheKey[dict[WindowConfig, list[np.ndarray]]]("partitions into cores")
_LABELS_KEY = CacheKey[NodeLabels]("node labels", max_entries=4)


def encode_label_columns(network: Network, columns: Sequence[str]) -> list[np.ndarray]:
    """Return a one-hot matrix for each of these node columns. An imputed value counts as unknown."""
    matrices = []
    for name in columns:
        classes = encode_column_classes(get_node_column(network, name).mask(get_imputed_mask(network.nodes, name)))
        matrices.append(encode_one_hot(classes, max(classes.max() + 1, 1)))
    return matrices


def get_context_graph(network: Network, columns: Sequence[str] = ()) -> ContextGraph:
    """Return the network with its global context, which is computed once for all tasks and samples."""
    adjacency = network.adjacency
    if not adjacency.nnz:
        raise InputError("The network has no edges between different nodes, so there is nothing to learn from.")
    context = get_shared(network, _CONTEXT_KEY, lambda: compute_global_context(adjacency))
    partitions = network.get_cached(_PARTITIONS_KEY, dict)
    if not columns:
        return ContextGraph(adjacency, context, partitions=partitions)
    labels = network.get_cached(
        _LABELS_KEY, lambda: NodeLabels.from_columns(adjacency, encode_label_columns(network, columns)), *columns
    )
    return ContextGraph(adjacency, context, labels, partitions)
