"""Validation of the region that a task edits."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.validation import MAX_REGION_NODES


def get_region_indices(network: Network, region: Iterable[Hashable]) -> np.ndarray:
    """Return the distinct node indices of `region`, in the given order. Raise InputError if it cannot be edited."""
    if isinstance(region, str) or not isinstance(region, Iterable):
        raise InputError(f"region must be a list of node ids, such as egonet(network, {region!r}) gives.")
    node_indices = pd.unique(network.get_node_indices(region))
    if len(node_indices) > MAX_REGION_NODES:
        raise InputError(
            f"A region holds at most {MAX_REGION_NODES:,} nodes, not {len(node_indices):,}. Use the whole network."
        )
    if len(node_indices) == 1 and not network.adjacency[node_indices].nnz:
        node_id = network.ids[node_indices].tolist()[0]
        raise InputError(f"The node {node_id!r} is isolated: it has no neighbourhood to edit.")
    if len(node_indices) < 2:
        raise InputError("A region needs at least two nodes.")
    return node_indices
