"""Conversion between a network and flat tables of primitive values, with a schema that makes it lossless.

The schema records each column's original name and dtype. It is advisory: a column that was added or edited after
the file was written goes through type inference.
"""

import json
import re
from collections.abc import Callable, Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_codec import CellCapabilities, ColumnSpec, decode_column, encode_column, escape_text
from graphedit_core.formats.options import Diagnostic, ReadResult
from graphedit_core.formats.tagged_json import decode_value, encode_value
from graphedit_core.formats.text_columns import format_values
from graphedit_core.network.attribute_tables import RESERVED_NAME_SUFFIX, narrow_dtype
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS, Network

Schema = dict[str, Any]
DtypeInferrer = Callable[[pd.Series], pd.Series]

ID_COLUMN = "id"
SCHEMA_MARKER = "graphedit"
ATTRIBUTES_KEY = "attributes"
CONTROL_CHARACTERS = "\\x00-\\x08\\x0b\\x0c\\x0e-\\x1f\ufffe\uffff"  # invalid in XML, and therefore in .xlsx
MALFORMED_DATA_ERRORS = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError)
_SCHEMA_VERSION = 1


@dataclass(frozen=True)
class FlatNetwork:
    """A network as tables of primitive values. `id`, `source` and `target` are the leading columns, as strings."""

    nodes: pd.DataFrame
    edges: pd.DataFrame
    directed: bool
    schema: Schema
    attributes: dict[str, Any]  # graph attributes that the format stores natively; the schema has the others

    @property
    def schema_json(self) -> str:
        """The schema as one ASCII line that can be embedded in any markup."""
        return json.dumps(self.schema).replace(">", "\\u003e").replace("\x7f", "\\u007f")


def flatten_network(
    network: Network,
    capabilities: CellCapabilities,
    *,
    sanitize_name: Callable[[str], str] = str,
    reserved_node_names: Collection[str] = (),
    reserved_edge_names: Collection[str] = (),
    supports_attribute: Callable[[str, Any], bool] = lambda name, value: False,
) -> FlatNetwork:
    """Encode `network` for a writer.

    Args:
        network: The network to encode.
        capabilities: The values that the format's cells can represent.
        sanitize_name: Maps a column name to one that is valid in the format.
        reserved_node_names: Node column names that the format uses itself.
        reserved_edge_names: Edge column names that the format uses itself.
        supports_attribute: Whether the format natively stores a graph attribute, given its name and JSON value.
    """
    ids, id_spec = encode_column(pd.Series(network.ids), replace(capabilities, supports_nesting=False))
    ids = format_values(ids)
    schema: Schema = {SCHEMA_MARKER: _SCHEMA_VERSION, "directed": network.directed, ID_COLUMN: id_spec}
    node_columns = {ID_COLUMN: ids}
    edge_columns = {
        endpoint: pd.Series(ids.array.take(indices))
        for endpoint, indices in zip(ENDPOINT_COLUMNS, network.edge_index.T, strict=True)
    }
    for table_name, table, flat_columns, reserved_names in (
        ("nodes", network.nodes.reset_index(drop=True), node_columns, reserved_node_names),
        ("edges", network.edges.drop(columns=ENDPOINT_COLUMNS), edge_columns, reserved_edge_names),
    ):
        schema[table_name] = {}
        for name, column in table.items():
            stored_name = sanitize_name(escape_text(str(name), capabilities)) or "column"
            while stored_name in flat_columns or stored_name in reserved_names:
                stored_name += RESERVED_NAME_SUFFIX
            encoded, spec = encode_column(column, capabilities)
            flat_columns[stored_name] = encoded
            schema[table_name][stored_name] = spec | {"name": encode_value(name)}
    json_attributes = {name: encode_value(value) for name, value in network.attributes.items() if isinstance(name, str)}
    native_attributes = {name: value for name, value in json_attributes.items() if supports_attribute(name, value)}
    schema_attributes = {name: value for name, value in network.attributes.items() if name not in native_attributes}
    if schema_attributes:
        schema[ATTRIBUTES_KEY] = encode_value(schema_attributes)
    return FlatNetwork(
        pd.DataFrame(node_columns), pd.DataFrame(edge_columns), network.directed, schema, native_attributes
    )


def is_portable_scalar(value: Any) -> bool:
    """Return whether a JSON value is a boolean, number or string that every format round-trips."""
    if isinstance(value, str):
        return bool(value.strip()) and not re.search(f"[{CONTROL_CHARACTERS}\ud800-\udfff]", value)
    return isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)


def parse_schema(content: Any) -> Schema | None:
    """Return the schema in `content`, which is JSON text or a parsed value, or None if it is not a schema."""
    with suppress(*MALFORMED_DATA_ERRORS):
        schema = json.loads(content) if isinstance(content, str | bytes) else content
        has_sections = all(isinstance(schema[section], dict) for section in (ID_COLUMN, "nodes", "edges"))
        if has_sections and schema[SCHEMA_MARKER] == _SCHEMA_VERSION:
            return schema
    return None


def infer_object_dtype(column: pd.Series) -> pd.Series:
    return narrow_dtype(column) if column.dtype == object else column


@dataclass
class ParsedNetwork:
    """A parser's output. `nodes` has a string column `id`, and `edges` has string columns `source` and `target`."""

    nodes: pd.DataFrame | None
    edges: pd.DataFrame
    directed: bool | np.ndarray = False  # one flag for the network, or one per edge
    schema: Schema | None = None
    diagnostics: list[Diagnostic] = field(default_factory=list)
    attributes: dict[str, Any] = field(default_factory=dict)  # graph attributes

    def build_result(self, infer_dtype: DtypeInferrer = infer_object_dtype) -> ReadResult:
        """Build the network. `infer_dtype` converts the columns that the schema does not describe."""
        schema: Schema = self.schema or {"nodes": {}, "edges": {}}
        node_table = pd.DataFrame({ID_COLUMN: pd.Series(dtype="str")}) if self.nodes is None else self.nodes
        missing_id_mask = node_table[ID_COLUMN].isna()
        if missing_id_mask.any():
            raise InputError(f"Node {np.argmax(missing_id_mask) + 1} has no id.")
        id_columns = [node_table[ID_COLUMN], self.edges["source"], self.edges["target"]]
        with suppress(*MALFORMED_DATA_ERRORS):
            id_columns = [decode_column(column, schema[ID_COLUMN]) for column in id_columns]
        ids, sources, targets = id_columns
        nodes = _decode_table(node_table.drop(columns=ID_COLUMN), schema["nodes"], infer_dtype)
        nodes = nodes.set_axis(pd.Index(ids, name=ID_COLUMN))
        edges = _decode_table(self.edges.drop(columns=ENDPOINT_COLUMNS), schema["edges"], infer_dtype)
        edges = edges.assign(source=sources, target=targets)
        if isinstance(self.directed, np.ndarray) and self.directed.any() and not self.directed.all():
            edges = edges.rename(columns={DIRECTED_COLUMN: DIRECTED_COLUMN + RESERVED_NAME_SUFFIX}).assign(
                **{DIRECTED_COLUMN: self.directed}
            )
        if not len(nodes) and not len(edges) and self.schema is None:
            raise InputError("The file contains no nodes and no edges.")
        directed = bool(np.any(self.directed))
        attributes = decode_value(schema.get(ATTRIBUTES_KEY, {})) | self.attributes
        network = Network(nodes if len(nodes) or self.schema else None, edges, directed, attributes=attributes)
        unlisted_ids = network.ids[len(nodes) :].tolist() if len(nodes) else []
        return ReadResult(network, unlisted_ids, self.diagnostics)


def _decode_table(table: pd.DataFrame, specs: dict[str, ColumnSpec], infer_dtype: DtypeInferrer) -> pd.DataFrame:
    columns: dict[Hashable, pd.Series] = {}
    stored_names = [name for name in specs if name in table] + [name for name in table if name not in specs]
    for stored_name in stored_names:
        try:
            name = decode_value(specs[stored_name]["name"])
            column = decode_column(table[stored_name], specs[stored_name])
        except MALFORMED_DATA_ERRORS:
            name = stored_name
            column = infer_dtype(table[stored_name])
        while name in columns:
            name = f"{name}{RESERVED_NAME_SUFFIX}"
        columns[name] = column
    decoded = pd.DataFrame(dict(enumerate(columns.values())), index=table.index)
    return decoded.set_axis(pd.Index(list(columns), tupleize_cols=False), axis=1)


def add_missing_columns(table: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """Restore all-null columns, which are absent from formats that store one key per non-null value."""
    return table.assign(**{name: pd.Series(dtype="str", index=table.index) for name in names if name not in table})
