"""Writer for networkx's node-link JSON."""

import json

import pandas as pd

from graphedit_core.formats.column_codec import CellCapabilities
from graphedit_core.formats.schema import ID_COLUMN, SCHEMA_MARKER, flatten_network
from graphedit_core.formats.text_columns import format_values
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.network.summary import count_parallel_edges


def serialize_json(network: Network) -> bytes:
    is_multigraph = count_parallel_edges(network) > 0
    flat_network = flatten_network(
        network,
        CellCapabilities(supports_nesting=True),
        reserved_edge_names=("key",) if is_multigraph else (),  # networkx merges parallel edges with equal keys
        supports_attribute=lambda name, _: not name.startswith("$"),
    )
    has_integer_ids = flat_network.schema[ID_COLUMN]["kind"] == "int64"
    members = {
        "directed": json.dumps(flat_network.directed),
        "multigraph": json.dumps(is_multigraph),
        "graph": json.dumps(flat_network.attributes),
        "nodes": _format_records(flat_network.nodes, unquoted_columns=[ID_COLUMN] if has_integer_ids else []),
        "edges": _format_records(flat_network.edges, unquoted_columns=ENDPOINT_COLUMNS if has_integer_ids else []),
        SCHEMA_MARKER: flat_network.schema_json,
    }
    body = ",\n ".join(f'"{key}": {value}' for key, value in members.items())
    return f"{{\n {body}\n}}\n".encode()


def _format_records(table: pd.DataFrame, unquoted_columns: list[str]) -> str:
    """Format `table` as a JSON array with one object per line, omitting null values."""
    rows = pd.Series("", index=table.index, dtype="str")
    for name, column in table.items():
        literals = column if name in unquoted_columns else _format_literals(column)
        rows = rows + (f", {json.dumps(name, ensure_ascii=False)}: " + literals).fillna("")
    return "[" + ",".join(("\n  {" + rows.str.slice(2) + "}").tolist()) + "\n ]"


def _format_literals(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "bif":
        return format_values(column).str.replace("Infinity", "1e999")  # valid JSON that overflows to infinity
    return column.astype(object).map(json.JSONEncoder(ensure_ascii=False).encode, na_action="ignore").astype("str")
