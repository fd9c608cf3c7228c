"""GML writer."""

import re
from typing import Any

import pandas as pd

from graphedit_core.formats.column_codec import CellCapabilities
from graphedit_core.formats.documents.gml_reader import ID_KEYS, STRUCTURAL_KEYS
from graphedit_core.formats.schema import (
    ATTRIBUTES_KEY,
    CONTROL_CHARACTERS,
    ID_COLUMN,
    SCHEMA_MARKER,
    FlatNetwork,
    flatten_network,
    is_portable_scalar,
)
from graphedit_core.formats.text_columns import format_values, make_sequential_ids, make_string_series
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.network.summary import count_parallel_edges

# networkx reads the strings "[]" and "()" as empty sequences.
_GML_CAPABILITIES = CellCapabilities(unsafe_pattern=rf"[{CONTROL_CHARACTERS}]|^\[\]$|^\(\)$")
_NEEDS_ENTITY_PATTERN = re.compile(r'[^ -~]|["&]|\\$')  # a final backslash would escape the closing quote
_NAMED_ENTITIES = {'"': "&quot;", "&": "&amp;"}  # igraph decodes these, but no numeric entity


def serialize_gml(network: Network) -> bytes:
    flat_network = _flatten_for_gml(network)
    node_numbers = make_sequential_ids(len(flat_network.nodes), 0)
    node_lines = "  node [ id " + node_numbers + " label " + _format_literals(flat_network.nodes[ID_COLUMN])
    sources = pd.Series(node_numbers.array.take(network.edge_index[:, 0]))
    targets = pd.Series(node_numbers.array.take(network.edge_index[:, 1]))
    edge_lines = "  edge [ source " + sources + " target " + targets
    lines = [f"# {SCHEMA_MARKER} {flat_network.schema_json}", "graph ["]
    lines.append("  directed 1" if flat_network.directed else "  directed 0")
    if count_parallel_edges(network) > 0:
        lines.append("  multigraph 1")
    lines += [f"  {name} {_format_literals(pd.Series([value]))[0]}" for name, value in flat_network.attributes.items()]
    lines += _append_attributes(node_lines, flat_network.nodes.drop(columns=ID_COLUMN))
    lines += _append_attributes(edge_lines, flat_network.edges.drop(columns=ENDPOINT_COLUMNS))
    return "\n".join([*lines, "]", ""]).encode("ascii")


def describe_gml_losses(network: Network) -> list[str]:
    """Describe what other programs lose. GraphEdit restores all of it from the schema comment."""
    flat_network = _flatten_for_gml(network)
    schema = flat_network.schema
    specs = [*schema["nodes"].items(), *schema["edges"].items()]
    messages = ["GML numbers its nodes, so other programs show each id as the label."]
    renamings = [f"{spec['name']!r} as {stored_name!r}" for stored_name, spec in specs if spec["name"] != stored_name]
    if renamings:
        messages.append(f"GML restricts column names, so other programs see {', '.join(renamings[:5])}.")
    if any(spec["kind"] == "bool" for _, spec in specs):
        messages.append("GML has no true and false, so other programs see 1 and 0.")
    if ATTRIBUTES_KEY in schema:
        messages.append("Of the network's own attributes, other programs see only numbers and text with simple names.")
    columns = [column for table in (flat_network.nodes, flat_network.edges) for _, column in table.items()]
    columns.append(pd.Series(list(flat_network.attributes.values()), dtype="str"))
    if any(column.dtype == "str" and column.str.contains("[^ -~]").any() for column in columns):
        messages.append("GML is ASCII, so é is written as &#233;. networkx decodes that, but igraph does not.")
    return messages


def _flatten_for_gml(network: Network) -> FlatNetwork:
    return flatten_network(
        network,
        _GML_CAPABILITIES,
        sanitize_name=_sanitize_key,
        reserved_node_names=("label", "graphics"),
        reserved_edge_names=("key", "graphics"),
        supports_attribute=_supports_attribute,
    )


def _sanitize_key(name: str) -> str:
    key = re.sub(r"[^A-Za-z0-9_]", "_", name)
    return key if key[:1].isalpha() else f"a{key}"


def _supports_attribute(name: str, value: Any) -> bool:
    is_valid_key = name == _sanitize_key(name) and name.lower() not in (*STRUCTURAL_KEYS, *ID_KEYS)
    return is_valid_key and is_portable_scalar(value) and not isinstance(value, bool) and value not in ("[]", "()")


def _append_attributes(lines: pd.Series, attributes: pd.DataFrame) -> list[str]:
    """Append each row's non-null attributes and the closing bracket to its line."""
    for name, column in attributes.items():
        lines = lines + (f" {name} " + _format_literals(column)).fillna("")
    return (lines + " ]").tolist()


def _format_literals(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "bi":
        return format_values(column.astype("Int64"))
    if column.dtype.kind == "f":  # a GML real requires a decimal point
        literals = format_values(column).str.replace(r"^(-?[0-9]+)e", r"\1.0e", regex=True)
        return literals.replace({"Infinity": "+INF", "-Infinity": "-INF"})
    strings = column.to_numpy(object, na_value=None)
    return '"' + make_string_series(None if string is None else _escape_string(string) for string in strings) + '"'


def _escape_string(string: str) -> str:
    return _NEEDS_ENTITY_PATTERN.sub(lambda match: _NAMED_ENTITIES.get(match[0]) or f"&#{ord(match[0])};", string)
