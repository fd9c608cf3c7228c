"""What a twin has in common with the real network. These values are exact, so they are for its owner only."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import get_degrees, get_edge_pairs, has_edges

MAX_HUB_COUNT = 20


@dataclass(frozen=True, kw_only=True)
class Disclosure:
    """What a recipient could learn from a twin. It is computed from the real network without noise: do not share it.

    Attributes:
        edge_overlap: The fraction of the real linked pairs that the twin links too, under `Twin.originals`.
        rank_edge_overlap: The same fraction if nodes are matched by degree rank, as a recipient might do.
        hub_count: The number of nodes of highest degree that are examined: 20, or all nodes of a smaller network.
        identified_hub_count: How many of them have the same degree rank in the twin, under `Twin.originals`.
        identified_node_count: The number of nodes whose values in the kept columns no other node has.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.twin(nx.complete_graph(4), epsilon=None).disclosure.edge_overlap
        1.0
    """

    edge_overlap: float
    rank_edge_overlap: float
    hub_count: int
    identified_hub_count: int
    identified_node_count: int


def measure_disclosure(real: csr_array, synthetic: csr_array, kept_columns: pd.DataFrame) -> Disclosure:
    """Compare two adjacency matrices in which a synthetic node has the index of its original."""
    real_ranking = np.argsort(-get_degrees(real), kind="stable")
    synthetic_ranking = np.argsort(-get_degrees(synthetic), kind="stable")
    rank_mapping = real_ranking[np.argsort(synthetic_ranking)]
    synthetic_edges = get_edge_pairs(synthetic)
    real_edge_count = max(1, real.nnz // 2)
    hubs = real_ranking[:MAX_HUB_COUNT]
    return Disclosure(
        edge_overlap=float(has_edges(real, synthetic_edges).sum() / real_edge_count),
        rank_edge_overlap=float(has_edges(real, rank_mapping[synthetic_edges]).sum() / real_edge_count),
        hub_count=len(hubs),
        identified_hub_count=int(np.sum(hubs == synthetic_ranking[:MAX_HUB_COUNT])),
        identified_node_count=count_identified_nodes(kept_columns),
    )


def count_identified_nodes(columns: pd.DataFrame) -> int:
    """Return the number of rows whose combination of values is unique. Without columns, it is 0."""
    if columns.empty:
        return 0
    return int(np.sum(~columns.astype("str").duplicated(keep=False)))


def describe_disclosure(disclosure: Disclosure) -> str:
    text = (
        f"The twin copies {disclosure.edge_overlap:.1%} of the real edges, or {disclosure.rank_edge_overlap:.1%} with "
        f"nodes matched by degree rank. Degree rank identifies {disclosure.identified_hub_count} of the top "
        f"{disclosure.hub_count} hubs."
    )
    if disclosure.identified_node_count:
        return f"{text} Nodes that the kept columns identify: {disclosure.identified_node_count:,}."
    return text


def describe_guarantee(epsilon: float | None) -> str:
    if epsilon is None:
        return "The twin is not private: each node has about the degree and position of a real one."
    return f"The twin is edge-differentially private with epsilon {epsilon:g}. This comparison is not: do not share it."
