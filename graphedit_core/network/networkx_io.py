"""Conversion to and from networkx graphs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    build_object_table,
    narrow_dtype,
    rename_reserved_columns,
    restore_attribute_names,
    to_object_series,
    to_sparse_records,
)
from graphedit_core.network.base import ENDPOINT_COLUMNS, BaseNetwork, NetworkT
from graphedit_core.network.summary import count_parallel_edges

if TYPE_CHECKING:
    import networkx as nx


def from_networkx(network_class: type[NetworkT], graph: nx.Graph) -> NetworkT:
    """Implement `Network.from_networkx`."""
    ids = pd.Index(narrow_dtype(to_object_series(graph)))
    # Each tuple is (source, target, attributes), or (source, target, key, attributes) in a multigraph.
    edge_tuples = list(graph.edges(data=True, keys=True) if graph.is_multigraph() else graph.edges(data=True))
    nodes = build_object_table(list(graph.nodes.values()))
    edges = build_object_table([edge[-1] for edge in edge_tuples])
    if graph.is_multigraph() and "key" not in edges and not all(isinstance(edge[2], int) for edge in edge_tuples):
        edges["key"] = to_object_series(edge[2] for edge in edge_tuples)
    for table in (nodes, edges):
        for column_index, (_, column) in enumerate(list(table.items())):
            table.isetitem(column_index, narrow_dtype(column))
    nodes = rename_reserved_columns(nodes, RESERVED_NODE_COLUMNS).set_axis(ids.rename("id"))
    edges = rename_reserved_columns(edges, RESERVED_EDGE_COLUMNS)
    index_by_node = {node: index for index, node in enumerate(graph)}
    for endpoint, name in enumerate(ENDPOINT_COLUMNS):
        node_indices = np.fromiter((index_by_node[edge[endpoint]] for edge in edge_tuples), np.intp, len(edge_tuples))
        edges[name] = pd.Series(ids.take(node_indices))
    return network_class(nodes, edges, graph.is_directed(), attributes=graph.graph)


def to_networkx(network: BaseNetwork) -> nx.Graph:
    """Implement `Network.to_networkx`."""
    import networkx as nx

    if count_parallel_edges(network):
        graph = nx.MultiDiGraph() if network.directed else nx.MultiGraph()
    else:
        graph = nx.DiGraph() if network.directed else nx.Graph()
    graph.graph.update(network.attributes)

    ids = network.ids.tolist()
    nodes = network.nodes
    node_records = to_sparse_records(nodes, restore_attribute_names(nodes, RESERVED_NODE_COLUMNS))
    graph.add_nodes_from(zip(ids, node_records, strict=True))

    edges = network.edges.drop(columns=ENDPOINT_COLUMNS)
    edge_records = to_sparse_records(edges, restore_attribute_names(edges, RESERVED_EDGE_COLUMNS))
    sources = [ids[index] for index in network.edge_index[:, 0].tolist()]
    targets = [ids[index] for index in network.edge_index[:, 1].tolist()]
    graph.add_edges_from(zip(sources, targets, edge_records, strict=True))
    return graph
