"""Column-wise XML escaping and document assembly shared by the GraphML and GEXF writers."""

from collections.abc import Hashable, Iterable, Iterator

import pandas as pd

from graphedit_core.formats.column_codec import CellCapabilities
from graphedit_core.formats.schema import CONTROL_CHARACTERS, ID_COLUMN, SCHEMA_MARKER, FlatNetwork
from graphedit_core.formats.text_columns import format_values, join_lines
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    restore_attribute_names,
)
from graphedit_core.network.network import ENDPOINT_COLUMNS

XML_CAPABILITIES = CellCapabilities(unsafe_pattern=f"[{CONTROL_CHARACTERS}]")
_XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>'
_ENTITY_BY_CHARACTER = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "\n": "&#10;",
    "\r": "&#13;",
    "\t": "&#9;",
}


def iterate_attribute_columns(flat_network: FlatNetwork, domain: str) -> Iterator[tuple[int, Hashable, pd.Series]]:
    """Yield the index, name and values of each attribute of `domain`: "graph", "node" or "edge"."""
    table, reserved_names = {
        "graph": (pd.DataFrame([flat_network.attributes]), ()),
        "node": (flat_network.nodes.drop(columns=ID_COLUMN), RESERVED_NODE_COLUMNS),
        "edge": (flat_network.edges.drop(columns=ENDPOINT_COLUMNS), RESERVED_EDGE_COLUMNS),
    }[domain]
    for index, name in enumerate(restore_attribute_names(table, reserved_names)):
        yield index, name, table.iloc[:, index]


def get_xml_type(column: pd.Series) -> str:
    return {"b": "boolean", "i": "long", "f": "double"}.get(column.dtype.kind, "string")


def escape_column(column: pd.Series) -> pd.Series:
    """Format the values as text that is valid both in element content and in an attribute value."""
    strings = format_values(column)
    if column.dtype == "str" and strings.str.contains(f"[{''.join(_ENTITY_BY_CHARACTER)}]").any():
        for character, entity in _ENTITY_BY_CHARACTER.items():
            strings = strings.str.replace(character, entity, regex=False)
    return strings


def escape_value(value: object) -> str:
    return str(value).translate(str.maketrans(_ENTITY_BY_CHARACTER))


def wrap_values(prefix: str, column: pd.Series, suffix: str) -> pd.Series:
    """Enclose each escaped value in markup. A missing value becomes ""."""
    return (prefix + escape_column(column) + suffix).fillna("")


def assemble_document(flat_network: FlatNetwork, body: Iterable[str | pd.Series]) -> bytes:
    """Join the declaration, the schema and `body`, whose items are single lines or columns of lines."""
    chunks = [_XML_DECLARATION, f"<?{SCHEMA_MARKER} {flat_network.schema_json}?>", *body]
    encoded_chunks = [chunk.encode() if isinstance(chunk, str) else join_lines(chunk) for chunk in chunks if len(chunk)]
    return b"\n".join([*encoded_chunks, b""])
