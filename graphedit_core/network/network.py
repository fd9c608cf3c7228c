"""The public network class."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from types import EllipsisType
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphedit_core.network import networkx_io, pyg_io
from graphedit_core.network.base import DIRECTED_COLUMN, ENDPOINT_COLUMNS, BaseNetwork
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.changes import ADD_NODE, append_nodes, apply_changes, list_added_nodes
from graphedit_core.network.dtypes import to_nullable_dtypes
from graphedit_core.network.html_summary import format_html_summary
from graphedit_core.network.lineage import Lineage
from graphedit_core.network.node_ids import add_missing_nodes, format_ids
from graphedit_core.network.roles import ColumnRoles
from graphedit_core.network.roles.cells import share_edge_times
from graphedit_core.network.roles.inference import get_roles, merge_overrides, validate_overrides

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import Data

__all__ = ["DIRECTED_COLUMN", "ENDPOINT_COLUMNS", "Network", "add_missing_nodes", "to_nullable_dtypes"]

_SORTED_COPY_KEY = CacheKey["Network | None"]("copy sorted by id")
_EXTENDED_COPY_KEY = CacheKey["Network"]("copy with added nodes", max_entries=2)


class Network(BaseNetwork):
    """An immutable network: a node table and an edge table. Parallel edges, self-loops and isolated nodes are kept.

    Args:
        nodes: Node attributes, indexed by id or with an `id` column, or None. Endpoints that it lacks are appended.
        edges: The columns `source` and `target`, and any edge attributes.
        directed: Whether an edge points from its source to its target.
        attributes: Graph-level attributes, such as a name.
        edge_index: The row in `nodes` of each edge's endpoints, with shape (edge_count, 2), if it is already known.
            It is not validated.

    Raises:
        InputError: If an endpoint is missing, a node id or column name is repeated, or `nodes` cannot be joined.

    Example:
        >>> import pandas as pd
        >>> import graphedit_core as ge
        >>> ge.Network(None, pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"]}))
        <Network: 3 nodes, 2 undirected edges>
    """

    @property
    def roles(self) -> ColumnRoles:
        """The role of each column: inferred from its name and values, unless `with_roles` has set it."""
        return get_roles(self)

    def with_roles(
        self,
        *,
        weight: Hashable | EllipsisType | None = ...,
        time: Hashable | EllipsisType | None = ...,
        nodes: Mapping[Any, str | None] | EllipsisType | None = ...,
    ) -> Network:
        """Return a copy with these column roles. None switches a role off, and an omitted argument keeps it.

        The overrides carry over to the results of `apply`, `copy`, `subnetwork` and `sort_by_id`. If a column has too
        few valid values for its role there, the role is switched off and `roles.notes` gives the reason.

        Args:
            weight: The edge column that holds weights.
            time: The edge column that holds times.
            nodes: The kind of each named node column: "category", "number", "coordinate", "text", "block", or
                "ignore" or None. Other columns keep their kinds. `nodes=None` ignores every node column.

        Returns:
            A network with the same tables.

        Raises:
            InputError: If a column or kind is unknown, or a column's values do not fit its role.

        Example:
            >>> import pandas as pd
            >>> import graphedit_core as ge
            >>> edges = pd.DataFrame({"source": [1, 2], "target": [2, 3], "calls": [4, 9], "texts": [7, 2]})
            >>> ge.Network(None, edges).with_roles(weight="calls").roles.weight
            'calls'
        """
        arguments = {"weight": weight, "time": time, "nodes": nodes}
        network = self.copy()
        network._role_overrides = merge_overrides(
            self, {role: value for role, value in arguments.items() if value is not ...}
        )
        share_edge_times(self, network)
        validate_overrides(network)
        return network

    def apply(self, changes: pd.DataFrame) -> Network:
        """Return a network in which only these pairs, arcs, nodes and node values differ.

        An added edge is marked in the column `graphedit_added`. In a weighted network it gets the weight in `changes`,
        or else the median weight, which is marked in `graphedit_imputed_weight`. Adding a stored edge has no effect.

        Args:
            changes: A table with an `action` column. A row with "add" or "remove" has a `source`, a `target`, and
                optionally a `probability`, a `weight` and `graphedit_imputed_weight`, which is true for a predicted
                weight. It acts on the unordered pair, or on one arc if its optional `directed` is true. A row with
                "set" has a `node`, a `column` and a `value`. A row with "add_node" has the id of a new `node`, which
                the other rows may refer to.

        Returns:
            The changed network.

        Raises:
            InputError: If an action, node, column or value is invalid, an added node exists, or an edge is both
                added and removed.

        Example:
            >>> import networkx as nx
            >>> import pandas as pd
            >>> import graphedit_core as ge
            >>> network = ge.Network.from_networkx(nx.path_graph("abc"))
            >>> network.apply(pd.DataFrame({"source": ["a"], "target": ["c"], "action": ["add"]}))
            <Network: 3 nodes, 3 undirected edges>
        """
        if node_ids := list_added_nodes(changes):
            # More nodes start a new lineage. The copy is cached, so that replaying a history stays in that lineage.
            extended = self.get_cached(
                _EXTENDED_COPY_KEY,
                lambda: self._with_tables(append_nodes(self, node_ids), self._edges, self._edge_index),
                *node_ids,
            )
            other_changes = changes[changes["action"] != ADD_NODE]
            return extended.apply(other_changes) if len(other_changes) else extended
        network = self._with_tables(*apply_changes(self, changes))
        network._lineage = Lineage(self._lineage.cache, is_edited=True)
        return network

    def subnetwork(self, ids: Iterable[Hashable]) -> Network:
        """Return the subgraph induced by `ids`, with all attributes.

        Args:
            ids: Node ids, in the order of the result. Repeats are ignored.

        Returns:
            These nodes and the edges among them.

        Raises:
            InputError: If an id is not in the network.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.complete_graph("abcd")).subnetwork(["a", "b", "c"])
            <Network: 3 nodes, 3 undirected edges>
        """
        node_indices = pd.unique(self.get_node_indices(ids))
        edge_mask = np.isin(self._edge_index, node_indices, kind="table").all(axis=1)
        return self._with_tables(self._nodes.iloc[node_indices], self._edges[edge_mask], None)

    def copy(self) -> Network:
        """Copy the network without its cached values.

        Returns:
            A network with the same tables and role overrides.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.path_graph(3)).copy()
            <Network: 3 nodes, 2 undirected edges>
        """
        return self._with_tables(self._nodes, self._edges, self._edge_index)

    def sort_by_id(self) -> Network:
        """Put the nodes in canonical order: by the length of each id's text, then by the text.

        Eigenvector iterations, partitions and ties all depend on node order. Tasks compute on this order, so that
        the order of a file's rows has no effect on any result.

        Returns:
            A cached copy, or this network if it is already sorted. The edge table is unchanged.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.path_graph(["10", "9", "2"])).sort_by_id().ids.tolist()
            ['2', '9', '10']
        """
        return self.get_cached(_SORTED_COPY_KEY, self._build_sorted_copy) or self

    @classmethod
    def from_networkx(cls, graph: nx.Graph) -> Network:
        """Convert a networkx graph, keeping its node ids and its node, edge and graph attributes.

        Args:
            graph: Any networkx graph. A multigraph's keys become the edge column `key`, unless all are integers.

        Returns:
            A network that is directed if `graph` is.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.karate_club_graph())
            <Network: 34 nodes, 78 undirected edges>
        """
        return networkx_io.from_networkx(cls, graph)

    def to_networkx(self) -> nx.Graph:
        """Convert to a networkx graph. Missing attribute values are omitted.

        Returns:
            A `Graph` or `DiGraph`, or the corresponding multigraph if there are parallel edges.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> list(ge.Network.from_networkx(nx.path_graph("abc")).to_networkx().edges)
            [('a', 'b'), ('b', 'c')]
        """
        return networkx_io.to_networkx(self)

    @classmethod
    def from_pyg(cls, data: Data) -> Network:
        """Convert a PyTorch Geometric graph. A matrix `x` becomes the columns `x_0`, `x_1` and so on.

        Args:
            data: A homogeneous `Data`. The ids are its `node_id` if it has one, else the node indices.

        Returns:
            An undirected network with each pair once, if every edge has a reverse with the same attribute values.
            Otherwise a directed network.

        Raises:
            InputError: If `data` has no `edge_index`.

        Example:
            >>> import torch
            >>> from torch_geometric.data import Data
            >>> import graphedit_core as ge
            >>> ge.Network.from_pyg(Data(edge_index=torch.tensor([[0, 1], [1, 2]]), num_nodes=3))
            <Network: 3 nodes, 2 directed edges>
        """
        return pyg_io.from_pyg(cls, data)

    def to_pyg(self) -> Data:
        """Convert to a PyTorch Geometric graph, in which an undirected edge appears in both directions.

        Returns:
            A `Data` with the ids in `node_id` and each edge column prefixed, as in `edge_weight`. Numeric columns
            become tensors, with `x_0`, `x_1` and so on stacked as the matrix `x`. Other columns become lists.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.path_graph("ab")).to_pyg().edge_index.tolist()
            [[0, 1], [1, 0]]
        """
        return pyg_io.to_pyg(self)

    def __repr__(self) -> str:
        kind = "directed" if self._directed else "undirected"
        return f"<Network: {len(self._nodes):,} nodes, {len(self._edges):,} {kind} edges>"

    def _repr_html_(self) -> str:
        tables = {"Nodes": self._nodes.reset_index(allow_duplicates=True), "Edges": self._edges}
        return format_html_summary(repr(self).strip("<>"), [], tables)

    def _with_tables(self, nodes: pd.DataFrame, edges: pd.DataFrame, edge_index: np.ndarray | None) -> Network:
        network = Network(nodes, edges, self._directed, attributes=self._attributes, edge_index=edge_index)
        network._role_overrides = self._role_overrides
        return network

    def _build_sorted_copy(self) -> Network | None:
        """Return None if the nodes are already sorted, so that the cache holds no reference cycle."""
        text = format_ids(self.ids).reset_index(drop=True)
        order = pd.DataFrame({"length": text.str.len(), "text": text}).sort_values(["length", "text"]).index.to_numpy()
        if np.array_equal(order, np.arange(len(order))):
            return None
        network = self._with_tables(self._nodes.iloc[order], self._edges, np.argsort(order)[self._edge_index])
        network._lineage = self._lineage
        share_edge_times(self, network)
        return network
