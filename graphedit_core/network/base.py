"""The tables of a network. The modules that implement the methods of `Network` depend only on this base class."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import build_simple_adjacency
from graphedit_core.network.cache import Cache, CacheKey
from graphedit_core.network.lineage import Lineage
from graphedit_core.network.node_ids import add_missing_nodes, format_ids, index_by_id

T = TypeVar("T")

ENDPOINT_COLUMNS = ["source", "target"]
DIRECTED_COLUMN = "directed"  # boolean edge column of a directed network in which some edges are undirected
_DISPLAY_NAME_COLUMNS = ("label", "name", "title")


class BaseNetwork:
    """An immutable node table and edge table, with a cache of derived values. `Network` documents the arguments."""

    def __init__(
        self,
        nodes: pd.DataFrame | None,
        edges: pd.DataFrame,
        directed: bool = False,
        *,
        attributes: Mapping[Any, Any] | None = None,
        edge_index: np.ndarray | None = None,
    ) -> None:
        _check_columns(nodes, edges)
        if nodes is None or edge_index is None:
            nodes, edge_index = _build_edge_index(nodes, edges)
        self._nodes = nodes.rename_axis("id")
        self._edges = edges[[*ENDPOINT_COLUMNS, *edges.columns.drop(ENDPOINT_COLUMNS)]].reset_index(drop=True)
        self._directed = bool(directed)
        self._attributes = dict(attributes or {})
        self._edge_index = edge_index.view()
        self._edge_index.flags.writeable = False
        self._role_overrides: dict[str, Any] = {}
        self._cache = Cache()
        self._lineage = Lineage()

    @property
    def nodes(self) -> pd.DataFrame:
        """The node attributes, indexed by id. Modifying this table does not modify the network."""
        return self._nodes.copy(deep=False)  # pandas copies on write

    @property
    def edges(self) -> pd.DataFrame:
        """The columns `source` and `target`, then the edge attributes. Modifying it does not modify the network."""
        return self._edges.copy(deep=False)

    @property
    def directed(self) -> bool:
        """Whether an edge points from its source to its target."""
        return self._directed

    @property
    def attributes(self) -> dict[Any, Any]:
        """The graph-level attributes, such as a name."""
        return dict(self._attributes)

    @property
    def ids(self) -> pd.Index:
        """The node ids, in the order of `nodes`."""
        return self._nodes.index

    @property
    def edge_index(self) -> np.ndarray:
        """The node indices of each edge's source and target: read-only, with shape (edge_count, 2)."""
        return self._edge_index

    @property
    def role_overrides(self) -> dict[str, Any]:
        """The roles set by `with_roles`, as JSON data that `with_roles(**role_overrides)` accepts."""
        return {key: dict(value) if key == "nodes" else value for key, value in self._role_overrides.items()}

    @cached_property
    def adjacency(self) -> csr_array:
        """The symmetric 0/1 adjacency matrix, without self-loops or parallel edges, in the order of `nodes`."""
        return build_simple_adjacency(self._edge_index, len(self._nodes))

    @cached_property
    def display_names(self) -> pd.Series:
        """The text to display for each node: its `label`, `name` or `title` if it has one, else its id."""
        id_text = format_ids(self.ids)
        columns = {str(column).lower(): column for column in self._nodes.columns}
        for name in _DISPLAY_NAME_COLUMNS:
            if name not in columns:
                continue
            values = self._nodes[columns[name]].dropna()
            # Numbers, or a few repeated values, are class labels and do not identify a node.
            if pd.api.types.is_string_dtype(values) and values.nunique() > len(values) / 2:
                return self._nodes[columns[name]].astype("str").replace("", None).fillna(id_text)
        return id_text

    def get_node_indices(self, ids: Iterable[Hashable]) -> np.ndarray:
        """Return the row index in `nodes` of each id.

        Args:
            ids: Node ids.

        Returns:
            An integer array with one entry for each id.

        Raises:
            InputError: If an id is not in the network.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> ge.Network.from_networkx(nx.path_graph("abc")).get_node_indices(["c", "a"]).tolist()
            [2, 0]
        """
        requested_ids = pd.Index(ids if isinstance(ids, pd.Series | pd.Index) else list(ids), tupleize_cols=False)
        node_indices = self.ids.get_indexer(requested_ids)
        if (node_indices < 0).any():
            unknown_id = requested_ids[node_indices < 0].tolist()[0]
            hint = f" Ids read from files are text: use {str(unknown_id)!r}." if str(unknown_id) in self.ids else ""
            raise InputError(f"The network has no node {unknown_id!r}.{hint}")
        return node_indices

    def get_lineage(self) -> Lineage:
        """Return the cache that this network shares with its edited versions. `copy` starts a new one."""
        return self._lineage

    def get_cached(self, key: CacheKey[T], compute: Callable[[], T], *parameters: Hashable) -> T:
        """Return a value derived from this network, computing it on the first request. Safe under threads.

        Args:
            key: The kind of value, with the limit on its number of entries.
            compute: Computes the value. If it raises, nothing is stored.
            *parameters: Everything other than the network on which the value depends.

        Returns:
            The stored value, which callers must not modify.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> key = CacheKey[int]("edge count")
            >>> network = ge.Network.from_networkx(nx.path_graph(3))
            >>> network.get_cached(key, lambda: len(network.edges))
            2
        """
        return self._cache.get_or_compute(key, compute, parameters)


NetworkT = TypeVar("NetworkT", bound=BaseNetwork)


def _check_columns(nodes: pd.DataFrame | None, edges: pd.DataFrame) -> None:
    for name in ENDPOINT_COLUMNS:
        if name not in edges.columns:
            raise InputError(f"The edge table has no {name!r} column.")
    for kind, table in (("node", nodes), ("edge", edges)):
        if table is not None and table.columns.has_duplicates:
            raise InputError(f"The {kind} table has two {table.columns[table.columns.duplicated()][0]!r} columns.")


def _build_edge_index(nodes: pd.DataFrame | None, edges: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the node table, extended by the endpoints that it lacks, and the (edge_count, 2) node indices."""
    codes, distinct_ids = pd.factorize(pd.concat([edges["source"], edges["target"]], ignore_index=True))
    if (codes < 0).any():
        raise InputError(f"Edge {np.argmax(codes < 0) % len(edges) + 1} lacks its source or its target.")
    endpoint_ids = pd.Index(distinct_ids, tupleize_cols=False)
    codes = codes.reshape(2, -1).T
    if nodes is None:
        return pd.DataFrame(index=endpoint_ids), codes
    nodes = index_by_id(nodes, endpoint_ids)
    if nodes.index.has_duplicates:
        raise InputError(f"The node id {nodes.index[nodes.index.duplicated()][0]!r} appears more than once.")
    nodes, node_indices = add_missing_nodes(nodes, endpoint_ids)
    return nodes, node_indices[codes]
