"""Writing the edge table alone, as CSV or Parquet, and describing what that loses."""

from collections.abc import Callable

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_codec import CellCapabilities, encode_column
from graphedit_core.formats.schema import flatten_network
from graphedit_core.formats.tabular.csv_writer import serialize_flat_table
from graphedit_core.formats.tabular.direction import parse_direction_column
from graphedit_core.formats.tabular.parquet import serialize_parquet_table
from graphedit_core.formats.text_columns import WHITESPACE_CLASS, format_values, infer_dtype
from graphedit_core.network.attribute_tables import RESERVED_NAME_SUFFIX
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS, Network

_MAX_LISTED_NAMES = 5


def serialize_csv(network: Network) -> bytes:
    return serialize_flat_table(_build_edge_table(network, keep_dtypes=False))


def serialize_parquet(network: Network) -> bytes:
    return serialize_parquet_table(_build_edge_table(network, keep_dtypes=True))


def describe_csv_losses(network: Network) -> list[str]:
    messages = _describe_node_losses(network)
    ids = pd.Series(network.ids)
    if pd.api.types.is_string_dtype(ids) and _is_altered_by_trimming(ids.astype("str")):
        messages.append("Some ids are empty or have surrounding whitespace, and will not be read back unchanged.")
    return messages + _describe_column_losses(network, _is_lossy_in_csv)


def describe_parquet_losses(network: Network) -> list[str]:
    return _describe_node_losses(network) + _describe_column_losses(network, _is_lossy_in_parquet)


def _build_edge_table(network: Network, *, keep_dtypes: bool) -> pd.DataFrame:
    """Return the edge table, with a `directed` column if the network is directed."""
    edges_only = Network(network.nodes[[]], network.edges, network.directed, edge_index=network.edge_index)
    flat_network = flatten_network(edges_only, CellCapabilities())
    edges = flat_network.edges
    if keep_dtypes:
        specs = flat_network.schema["edges"]
        for stored_name, (_, column) in zip(specs, network.edges.iloc[:, 2:].items(), strict=True):
            if specs[stored_name]["kind"] != "json":
                edges[stored_name] = column
    edges = edges.rename(columns=_get_direction_renamings(network))
    if network.directed and not _has_edge_directions(network):
        edges[DIRECTED_COLUMN] = True
    return edges


def _has_edge_directions(network: Network) -> bool:
    """Return whether the column `directed` marks the directed edges of a network with mixed directions."""
    column = network.edges.get(DIRECTED_COLUMN)
    return network.directed and column is not None and column.dtype.kind == "b" and bool(column.any())


def _get_direction_renamings(network: Network) -> dict[str, str]:
    """Return new names for the ordinary columns that a reader would take for the direction of the edges."""
    renamings = {}
    for name, column in network.edges.items():
        if name == DIRECTED_COLUMN and _has_edge_directions(network):
            continue
        if (name == DIRECTED_COLUMN and network.directed) or parse_direction_column(name, column) is not None:
            renamings[name] = name + RESERVED_NAME_SUFFIX
            while renamings[name] in network.edges:
                renamings[name] += RESERVED_NAME_SUFFIX
    return renamings


def _describe_node_losses(network: Network) -> list[str]:
    messages = []
    if len(network.nodes.columns):
        names = _format_names(list(network.nodes.columns))
        messages.append(f"The file contains only edges, so the node columns are left out: {names}.")
    if network.attributes:
        messages.append(f"The attributes of the whole network are omitted: {_format_names(list(network.attributes))}.")
    isolated_count = len(network.ids) - len(pd.unique(network.edge_index.ravel()))
    if isolated_count == 1:
        messages.append("1 node without an edge is omitted.")
    elif isolated_count:
        messages.append(f"{isolated_count:,} nodes without an edge are omitted.")
    if not pd.api.types.is_string_dtype(pd.Series(network.ids)):
        messages.append("Ids become text.")
    return messages


def _describe_column_losses(network: Network, is_lossy: Callable[[pd.Series], bool]) -> list[str]:
    lossy_names = [name for name, column in network.edges.drop(columns=ENDPOINT_COLUMNS).items() if is_lossy(column)]
    messages = [
        f"The column {name!r} is written as {new_name!r}, so that it is not read as the direction of the edges."
        for name, new_name in _get_direction_renamings(network).items()
    ]
    if lossy_names:
        messages.append(f"These edge columns will not be read back unchanged: {_format_names(lossy_names)}.")
    return messages


def _is_lossy_in_parquet(column: pd.Series) -> bool:
    _, spec = encode_column(column, CellCapabilities())
    return spec["kind"] == "json"


def _is_lossy_in_csv(column: pd.Series) -> bool:
    encoded, spec = encode_column(column, CellCapabilities())
    if spec["kind"] in ("json", "time"):
        return True
    strings = format_values(encoded).dropna().drop_duplicates().rename(column.name)
    if not len(strings):
        return False
    try:
        return _is_altered_by_trimming(strings) or infer_dtype(strings).dtype.kind != encoded.dtype.kind
    except InputError:
        return True


def _is_altered_by_trimming(strings: pd.Series) -> bool:
    return bool(strings.str.contains(rf"^[{WHITESPACE_CLASS}]|[{WHITESPACE_CLASS}]$|^$|\r").any())


def _format_names(names: list[object]) -> str:
    listed_names = ", ".join(map(repr, names[:_MAX_LISTED_NAMES]))
    if len(names) > _MAX_LISTED_NAMES:
        return f"{listed_names} and {len(names) - _MAX_LISTED_NAMES} more"
    return listed_names
