"""Bundles: a node table, an edge table and a schema, stored as CSV files in a zip or as sheets in a workbook."""

import io
import re
import zipfile
from dataclasses import replace

import pandas as pd

from graphedit_core.formats.column_codec import CellCapabilities
from graphedit_core.formats.column_names import make_unique_names
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadResult
from graphedit_core.formats.schema import CONTROL_CHARACTERS, ID_COLUMN, ParsedNetwork, Schema, flatten_network
from graphedit_core.formats.tabular.csv_writer import serialize_flat_table
from graphedit_core.formats.tabular.delimited import parse_grid
from graphedit_core.formats.tabular.grid import Grid
from graphedit_core.formats.text_columns import infer_dtype
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network

NODES_FILENAME = "nodes.csv"
EDGES_FILENAME = "edges.csv"
SCHEMA_FILENAME = "schema.json"
_CSV_CAPABILITIES = CellCapabilities(unsafe_pattern=rf"[{CONTROL_CHARACTERS}\r]", supports_empty_string=False)


def serialize_zip(network: Network) -> bytes:
    flat_network = flatten_network(network, _CSV_CAPABILITIES)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr(NODES_FILENAME, serialize_flat_table(flat_network.nodes))
        archive.writestr(EDGES_FILENAME, serialize_flat_table(flat_network.edges))
        archive.writestr(SCHEMA_FILENAME, flat_network.schema_json.encode())
    return buffer.getvalue()


def parse_member_grid(name: str, text: str, limits: ReadLimits) -> Grid:
    """Parse a CSV member, which a spreadsheet may have saved again with semicolons or tabs."""
    separator_match = re.match(r"(?:id|source)([;\t])", text)
    return parse_grid(name, text, separator_match[1] if separator_match else ",", limits)


def apply_schema_direction(grid: Grid, schema: Schema | None) -> Grid:
    """Keep the schema's direction for a table whose columns no longer match the schema."""
    return replace(grid, directed=schema.get("directed") is True) if schema else grid


def read_bundle(node_grid: Grid, edge_grid: Grid, schema: Schema) -> ReadResult | None:
    """Read the cells verbatim. Return None if the id columns were edited away, so that detection is needed."""
    nodes = _apply_header(node_grid)
    edges = _apply_header(edge_grid)
    for table, id_columns in ((nodes, [ID_COLUMN]), (edges, ENDPOINT_COLUMNS)):
        if table is None or not set(id_columns) <= set(table) or table[id_columns].isna().any(axis=None):
            return None
    return ParsedNetwork(nodes, edges, schema.get("directed") is True, schema).build_result(infer_dtype)


def _apply_header(grid: Grid) -> pd.DataFrame | None:
    cells = grid.cells.mask(grid.cells == "").dropna(how="all").dropna(how="all", axis=1)
    if not len(cells) or cells.iloc[0].hasnans:
        return None
    names = cells.iloc[0].tolist()
    if len(set(names)) < len(names):
        names = make_unique_names(names)
    return cells.iloc[1:].set_axis(names, axis=1)
