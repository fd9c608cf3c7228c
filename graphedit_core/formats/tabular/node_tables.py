"""Joining a table of node attributes to a network."""

from dataclasses import replace

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import ID_COLUMN_NAMES, normalize_name
from graphedit_core.formats.options import Diagnostic, ReadOptions, ReadResult
from graphedit_core.formats.tabular.decimal_marks import make_dtype_inferrer
from graphedit_core.formats.tabular.endpoints import drop_row_number_columns, resolve_column_name
from graphedit_core.formats.tabular.grid import Grid, Table
from graphedit_core.formats.tabular.headers import NO_HEADER, extract_table, find_table_start
from graphedit_core.formats.tabular.neo4j import are_relationship_endpoints, rename_property_columns
from graphedit_core.formats.tabular.node_ids import detect_id_column, format_table_ids, resolve_row_references
from graphedit_core.formats.text_columns import find_indices, format_ids, is_number, is_numeric_column
from graphedit_core.network.attribute_tables import RESERVED_NODE_COLUMNS, rename_reserved_columns
from graphedit_core.network.network import Network, add_missing_nodes, to_nullable_dtypes


def find_node_header(grid: Grid) -> int | None:
    """Return the line that names an id column."""
    start_line = find_table_start(grid)
    for line_number, row in grid.get_leading_rows().items():
        if line_number < start_line:
            continue
        names = set(map(normalize_name, row))
        is_header_candidate = line_number == start_line or (all(row) and len(row) > 2)
        if "id" in names or (is_header_candidate and names.intersection(ID_COLUMN_NAMES)):
            return line_number
    for line_number, comment in reversed(grid.comments.items()):
        if normalize_name(comment.split(grid.separator.strip() or ",")[0]) in ID_COLUMN_NAMES:
            return line_number
    return None


def extract_node_table(source: Grid | Table, node_ids: pd.Index) -> Table:
    """Return `source` with named columns. A first row that starts with one of `node_ids` is data."""
    if isinstance(source, Table):
        return source
    source.check_not_empty()
    start_line = find_table_start(source)
    header_line = find_node_header(source)
    first_cell = source.get_leading_rows()[start_line][0]
    first_column = source.cells.loc[start_line + 1 :].iloc[:, 0]
    starts_with_id = first_cell in node_ids or (is_number(first_cell or "") and is_numeric_column(first_column))
    if starts_with_id and not first_column.eq(first_cell).any():
        return extract_table(source, header_line if header_line and header_line in source.comments else NO_HEADER)
    return extract_table(source, header_line or start_line)


def join_node_table(result: ReadResult, source: Grid | Table, options: ReadOptions) -> ReadResult:
    """Return `result` with the nodes and node attributes of `source` added to its network."""
    network = result.network
    node_ids = pd.Index(format_ids(pd.Series(network.ids)))
    table = extract_node_table(source, node_ids)
    id_column = resolve_column_name(table.rows, options.node_id)
    diagnostics = list(table.diagnostics)
    if row_references := resolve_row_references(table, node_ids, result.columns, options):
        table, id_column, node_ids = row_references
        diagnostics.append(Diagnostic(f"The edges refer to the rows of {table.name} by position.", is_warning=False))
    id_column = id_column or detect_id_column(table, node_ids, result.columns)
    if normalize_name(id_column) != "id":
        diagnostics.append(Diagnostic(f"The node ids are the column {id_column!r} of {table.name}.", is_warning=False))
    rows = drop_row_number_columns(table)
    if id_column not in rows:
        rows = table.rows
    table_ids = _restore_id_spelling(format_table_ids(rows[id_column], node_ids), node_ids)
    if table_ids.hasnans:
        raise InputError(f"Line {table_ids.isna().idxmax()} has no id in the column {id_column!r}.")
    if not table_ids.is_unique:
        rows = rows[~rows.astype("str").duplicated()]
        table_ids = table_ids[rows.index]
        if not table_ids.is_unique:
            line_number = table_ids.duplicated().idxmax()
            raise InputError(f"Line {line_number} lists the node {table_ids[line_number]!r} again, with other values.")

    infer_dtype = make_dtype_inferrer(table.grid, options)
    attributes = rename_reserved_columns(rows.drop(columns=id_column), RESERVED_NODE_COLUMNS)
    if result.columns and are_relationship_endpoints(result.columns["source"], result.columns["target"]):
        attributes = rename_property_columns(attributes)
    nodes = pd.DataFrame({name: infer_dtype(column) for name, column in attributes.items()}, index=rows.index)
    nodes, new_node_indices = add_missing_nodes(nodes.set_axis(pd.Index(table_ids)), node_ids)
    existing_nodes = network.nodes.set_axis(node_ids)
    existing_nodes = rename_reserved_columns(existing_nodes, [name for name in existing_nodes if name in nodes])
    if existing_nodes.shape[1]:
        nodes = nodes.join(to_nullable_dtypes(existing_nodes) if len(nodes) > len(existing_nodes) else existing_nodes)
    if network.ids.dtype == "str" and not row_references:
        edges = network.edges
        edge_index = new_node_indices[network.edge_index]
    else:
        edges = network.edges.assign(
            source=node_ids.take(network.edge_index[:, 0]), target=node_ids.take(network.edge_index[:, 1])
        )
        edge_index = None
    return replace(
        result,
        network=Network(nodes, edges, network.directed, attributes=network.attributes, edge_index=edge_index),
        unlisted_ids=nodes.index[len(table_ids) :].tolist(),
        diagnostics=[*result.diagnostics, *diagnostics],
        columns=result.columns | {"node_id": id_column},
        node_table=table.name,
        node_table_columns=list(table.rows.columns),
        node_id_column=id_column,
    )


def _restore_id_spelling(table_ids: pd.Series, node_ids: pd.Index) -> pd.Series:
    """Map trimmed, NFC-normalized table ids to the unnormalized `node_ids` of a document such as GraphML."""
    unmatched_ids = node_ids[find_indices(node_ids, table_ids) < 0]
    original_by_normalized = pd.Series(unmatched_ids, unmatched_ids.str.strip().str.normalize("NFC"))
    normalized_ids = original_by_normalized.index
    unambiguous_mask = (find_indices(normalized_ids, node_ids) < 0) & ~normalized_ids.duplicated(keep=False)
    if not unambiguous_mask.any():
        return table_ids
    return table_ids.map(original_by_normalized[unambiguous_mask]).fillna(table_ids)
