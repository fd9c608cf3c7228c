"""Conversion to and from PyTorch Geometric's `Data`."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.arcs import get_undirected_mask
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NAME_SUFFIX,
    RESERVED_NODE_COLUMNS,
    narrow_dtype,
    rename_reserved_columns,
    to_object_series,
)
from graphedit_core.network.base import ENDPOINT_COLUMNS, BaseNetwork, NetworkT
from graphedit_core.network.markers import ADDED_COLUMN, IMPUTED_WEIGHT_COLUMN, PROBABILITY_COLUMN

if TYPE_CHECKING:
    from torch_geometric.data import Data

_ID_KEY = "node_id"
_EDGE_PREFIX = "edge_"
_RESERVED_KEYS = ("edge_index", "num_nodes", _ID_KEY)
_NUMBERED_NAME = re.compile(r"(.+)_(0|[1-9][0-9]*)")
# The marker columns are missing on observed edges, and a tensor has no missing value.
_OBSERVED_MARKER_VALUES = {ADDED_COLUMN: False, IMPUTED_WEIGHT_COLUMN: False, PROBABILITY_COLUMN: 1.0}


def from_pyg(network_class: type[NetworkT], data: Data) -> NetworkT:
    """Implement `Network.from_pyg`."""
    if getattr(data, "edge_index", None) is None:
        raise InputError("The data has no edge_index: give a homogeneous torch_geometric Data object.")
    sources, targets = data.edge_index.cpu().numpy()
    nodes, edges = _read_attribute_tables(data)
    ids = pd.Index(_split_into_columns("id", data[_ID_KEY])["id"] if _ID_KEY in data else np.arange(len(nodes)))
    directed = not np.array_equal(_hash_edges(edges, sources, targets), _hash_edges(edges, targets, sources))
    edges = edges.assign(source=ids.take(sources), target=ids.take(targets))
    if not directed:
        edges = edges[sources <= targets]
    return network_class(nodes.set_axis(ids.rename("id")), edges, directed)


def to_pyg(network: BaseNetwork) -> Data:
    """Implement `Network.to_pyg`."""
    import torch
    from torch_geometric.data import Data

    edges = network.edges.drop(columns=ENDPOINT_COLUMNS)
    for name, observed_value in _OBSERVED_MARKER_VALUES.items():
        if name in edges:
            edges[name] = edges[name].astype(object).fillna(observed_value).infer_objects()
    is_undirected = get_undirected_mask(network)
    edges = pd.concat([edges, edges[is_undirected]])
    arcs = np.concatenate([network.edge_index, network.edge_index[is_undirected, ::-1]])
    data = Data()
    for prefix, table in (("", network.nodes), (_EDGE_PREFIX, edges)):
        for name, value in _build_features(table).items():
            key = f"{prefix}{name}"
            if key in _RESERVED_KEYS:
                key += RESERVED_NAME_SUFFIX
            data[key] = torch.tensor(value) if isinstance(value, np.ndarray) else value
    data.edge_index = torch.tensor(arcs.T.copy(), dtype=torch.long)
    data.num_nodes = len(network.ids)
    data[_ID_KEY] = network.ids.tolist()
    return data


def _read_attribute_tables(data: Data) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the node attributes and the edge attributes, which are distinguished by length."""
    node_count = data.num_nodes
    edge_count = data.edge_index.shape[1]
    node_columns: dict[str, Any] = {}
    edge_columns: dict[str, Any] = {}
    for name, value in data.items():
        is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0
        if name in ("edge_index", _ID_KEY) or not is_sequence:
            continue
        # PyG's `is_edge_attr` is ambiguous for lists when edge_count equals node_count.
        if len(value) == edge_count and (edge_count != node_count or name.startswith(_EDGE_PREFIX)):
            edge_columns |= _split_into_columns(name.removeprefix(_EDGE_PREFIX), value)
        elif len(value) == node_count:
            node_columns |= _split_into_columns(name, value)
    nodes = pd.DataFrame(node_columns, index=pd.RangeIndex(node_count))
    edges = pd.DataFrame(edge_columns, index=pd.RangeIndex(edge_count))
    return rename_reserved_columns(nodes, RESERVED_NODE_COLUMNS), rename_reserved_columns(edges, RESERVED_EDGE_COLUMNS)


def _hash_edges(attributes: pd.DataFrame, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the sorted hashes of the edges, each with its attribute values."""
    return np.sort(pd.util.hash_pandas_object(attributes.assign(source=sources, target=targets), index=False))


def _split_into_columns(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        return {name: narrow_dtype(to_object_series(value))}
    array = value if isinstance(value, np.ndarray) else value.detach().cpu().to_dense().numpy()
    if array.ndim == 1:
        return {name: array}
    matrix = array.reshape(len(array), int(np.prod(array.shape[1:])))
    return {f"{name}_{index}": column for index, column in enumerate(matrix.T)}


def _build_features(table: pd.DataFrame) -> dict[str, np.ndarray | list[Any]]:
    """Return an array for each numeric column or numbered series of them, and a list for each other column."""
    features: dict[str, Any] = {}
    suffixes_by_stem = defaultdict(list)
    for label, column in table.items():
        name = str(label)
        if column.dtype.kind not in "biuf":
            features[name] = column.astype(object).where(column.notna(), None).tolist()
            continue
        needs_float = column.dtype.kind == "f" or column.hasnans
        features[name] = column.to_numpy(np.float32, na_value=np.nan) if needs_float else column.to_numpy()
        if match := _NUMBERED_NAME.fullmatch(name):
            suffixes_by_stem[match[1]].append(int(match[2]))
    for stem, suffixes in suffixes_by_stem.items():
        if stem not in features and suffixes == list(range(len(suffixes))):
            features[stem] = np.column_stack([features.pop(f"{stem}_{suffix}") for suffix in suffixes])
    return features
