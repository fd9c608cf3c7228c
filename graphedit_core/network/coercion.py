"""Conversion of any supported graph argument to a `Network`."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network

if TYPE_CHECKING:
    import networkx as nx
    from torch_geometric.data import Data

NetworkLike: TypeAlias = "Network | nx.Graph | Data | pd.DataFrame"


def coerce_network(value: NetworkLike) -> Network:
    """Return a `Network` as is, or convert a networkx graph, a PyG `Data` or an edge DataFrame."""
    if isinstance(value, Network):
        return value
    if isinstance(value, pd.DataFrame):
        return from_edge_table(value)
    # An instance can exist only if its library is already imported.
    if (networkx := sys.modules.get("networkx")) and isinstance(value, networkx.Graph):
        return Network.from_networkx(value)
    if (pyg_data := sys.modules.get("torch_geometric.data")) and isinstance(value, pyg_data.Data):
        return Network.from_pyg(value)
    hint = " To open a file, call ge.read(path)." if isinstance(value, str | os.PathLike) else ""
    raise InputError(
        "network must be a ge.Network, a networkx graph, a homogeneous PyG Data or an edge DataFrame, "
        f"not {type(value).__name__}.{hint}"
    )


def from_edge_table(edges: pd.DataFrame) -> Network:
    """Return an undirected network. The endpoints are `source` and `target` in any case, or the only two columns."""
    if all(name in edges for name in ENDPOINT_COLUMNS):
        return Network(None, edges)
    columns = {str(name).lower(): name for name in edges.columns}
    if all(name in columns for name in ENDPOINT_COLUMNS):
        return Network(None, edges.rename(columns={columns[name]: name for name in ENDPOINT_COLUMNS}))
    if len(edges.columns) == len(ENDPOINT_COLUMNS) and columns.keys().isdisjoint(ENDPOINT_COLUMNS):
        return Network(None, edges.set_axis(ENDPOINT_COLUMNS, axis="columns"))
    raise InputError(
        f"An edge DataFrame needs 'source' and 'target' columns, but its columns are {edges.columns[:12].tolist()}. "
        "Rename the two that hold node ids."
    )
