"""Conversion of an edge table to a network: CSV, sheets, Parquet, and the whitespace formats of SNAP and KONECT."""

import re
from dataclasses import replace

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import normalize_name
from graphedit_core.formats.options import (
    ADJACENCY_LIST_LAYOUT,
    NOMINATIONS_LAYOUT,
    WEIGHTED_ADJACENCY_LIST_LAYOUT,
    AmbiguousInput,
    Diagnostic,
    ReadOptions,
    ReadResult,
)
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular import adjacency_lists, neo4j
from graphedit_core.formats.tabular.adjacency_matrix import parse_adjacency_matrix
from graphedit_core.formats.tabular.decimal_marks import make_dtype_inferrer
from graphedit_core.formats.tabular.direction import extract_direction_column, get_konect_type, parse_direction_comment
from graphedit_core.formats.tabular.edge_cleaning import diagnose_values, drop_non_data_rows, strip_float_suffixes
from graphedit_core.formats.tabular.endpoints import (
    add_cytoscape_endpoints,
    drop_row_number_columns,
    resolve_endpoint_columns,
)
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, Grid, Table
from graphedit_core.formats.tabular.headers import detect_header, extract_table, find_endpoint_header, find_table_start
from graphedit_core.formats.tabular.node_tables import join_node_table
from graphedit_core.formats.tabular.two_mode import separate_node_sets
from graphedit_core.formats.text_columns import format_ids, is_numeric_column
from graphedit_core.network.attribute_tables import RESERVED_EDGE_COLUMNS, rename_reserved_columns
from graphedit_core.network.network import ENDPOINT_COLUMNS


def read_edge_grid(grid: Grid, options: ReadOptions) -> ReadResult:
    """Read a grid in any of the layouts of `LAYOUT_LABELS`."""
    grid.check_not_empty()
    if parsed := parse_other_layout(grid, options):
        return parsed.build_result(make_dtype_inferrer(grid, options))
    table = extract_edge_table(grid, options)
    if not table.header_line and options.layout is None and options.source is None:
        adjacency_lists.check_unquoted_names(table.rows, grid)
    if tables := neo4j.split_apoc_table(table):
        edge_table, node_table = tables
        return join_node_table(read_edge_table(edge_table, options), node_table, replace(options, node_id="_id"))
    return read_edge_table(add_cytoscape_endpoints(table), options)


def parse_other_layout(grid: Grid, options: ReadOptions) -> ParsedNetwork | None:
    """Parse a grid that does not have one edge per row. Return None for an edge list."""
    if parsed := adjacency_lists.parse_edge_index(grid, options) or parse_adjacency_matrix(grid, options):
        return parsed
    if options.layout == ADJACENCY_LIST_LAYOUT:
        parsed = adjacency_lists.parse_adjacency_rows(adjacency_lists.get_adjacency_cells(grid, options))
    elif options.layout == WEIGHTED_ADJACENCY_LIST_LAYOUT:
        parsed = adjacency_lists.parse_weighted_adjacency_rows(adjacency_lists.get_adjacency_cells(grid, options))
    elif options.layout in (None, NOMINATIONS_LAYOUT):
        parsed = _detect_list_layout(grid, options)
    if parsed:
        parsed.directed = _get_declared_direction(grid)
    return parsed


def extract_edge_table(grid: Grid, options: ReadOptions) -> Table:
    return extract_table(grid, detect_header(grid) if options.header is None else options.header)


def read_edge_table(table: Table, options: ReadOptions) -> ReadResult:
    if not len(table.rows):
        raise InputError("The table has a header and no edges.")
    source, target = resolve_endpoint_columns(table, options)
    rows = drop_row_number_columns(table)
    if not {source, target} <= set(rows):
        rows = table.rows
    diagnostics = [*table.diagnostics, *_report_columns(table, source, target)]
    if table.grid:
        rows, row_diagnostics = drop_non_data_rows(rows, [source, target])
        diagnostics += row_diagnostics
    edges = rename_reserved_columns(rows.drop(columns=[source, target]), RESERVED_EDGE_COLUMNS)
    is_neo4j = neo4j.are_relationship_endpoints(source, target)
    if is_neo4j:
        edges = neo4j.rename_property_columns(edges)
    elif not table.header_line:
        edges = _name_value_columns(edges)
    edges = edges.assign(source=format_ids(rows[source]), target=format_ids(rows[target]))
    edges, id_diagnostics = strip_float_suffixes(edges)
    diagnostics += id_diagnostics

    comments = table.grid.comment_text if table.grid else ""
    is_konect_bipartite = options.two_mode is None and get_konect_type(comments) == "bip"
    edges, mode_diagnostics = separate_node_sets(edges, (source, target), is_konect_bipartite or options.two_mode)
    diagnostics += mode_diagnostics

    nodes = None
    incomplete_mask = edges[ENDPOINT_COLUMNS].isna().any(axis=1)
    if incomplete_mask.any():
        _check_incomplete_rows(edges[incomplete_mask], options, has_complete_rows=not incomplete_mask.all())
        nodes = pd.DataFrame({ID_COLUMN: pd.concat([edges["source"], edges["target"]]).dropna().unique()})
        edges = edges[~incomplete_mask]

    edge_count_match = re.search(r"\bEdges: *([0-9]{1,18})", comments)
    if edge_count_match and int(edge_count_match[1]) > len(edges):
        message = f"The header declares {int(edge_count_match[1]):,} edges, but the file contains {len(edges):,}."
        diagnostics.append(Diagnostic(message))

    edges, directed_mask = extract_direction_column(edges)
    directed = (is_neo4j or _get_declared_direction(table.grid)) if directed_mask is None else directed_mask
    parsed = ParsedNetwork(nodes, edges, directed, diagnostics=diagnostics)
    result = parsed.build_result(make_dtype_inferrer(table.grid, options))
    result.diagnostics.extend(diagnose_values(result.network))
    return replace(result, columns={"source": source, "target": target})


def _detect_list_layout(grid: Grid, options: ReadOptions) -> ParsedNetwork | None:
    """Parse nominations, or raise `AmbiguousInput` for a possible adjacency list."""
    is_detected = options.layout is None
    if is_detected and (options.source or options.target):
        return None
    try:
        table = extract_edge_table(grid, options) if is_detected else _extract_survey_table(grid, options)
    except InputError:  # the header is unclear, or rows are longer than it
        if is_detected and find_endpoint_header(grid) is None:
            adjacency_lists.check_adjacency_list(grid.cells.loc[options.header or find_table_start(grid) :], grid)
        raise
    if is_detected and not table.header_line:
        adjacency_lists.check_adjacency_list(table.rows, grid)
    parsed = adjacency_lists.parse_nominations(table, options)
    if parsed:
        parsed.diagnostics += table.diagnostics
    return parsed


def _extract_survey_table(grid: Grid, options: ReadOptions) -> Table:
    return extract_table(grid, find_table_start(grid) if options.header is None else options.header)


def _get_declared_direction(grid: Grid | None) -> bool:
    if grid is None:
        return False
    directed = parse_direction_comment(grid.comment_text)
    return grid.directed if directed is None else directed


def _report_columns(table: Table, source: str, target: str) -> list[Diagnostic]:
    """Name the endpoint columns, unless they are named source and target or are the only two, in order."""
    if [normalize_name(source), normalize_name(target)] == ENDPOINT_COLUMNS or list(table.rows) == [source, target]:
        return []
    return [Diagnostic(f"The sources are the column {source!r}, and the targets are {target!r}.", is_warning=False)]


def _name_value_columns(values: pd.DataFrame) -> pd.DataFrame:
    """Name a numeric third or fourth column "time" if it contains Unix timestamps, and otherwise "weight"."""
    new_names: dict[str, str] = {}
    for name, column in values.iloc[:, :3].items():
        sample = column.head(SAMPLE_ROW_COUNT).dropna()
        if name in ("column 3", "column 4") and is_numeric_column(sample):
            new_name = "time" if sample.str.fullmatch(r"[0-9]{9,10}(\.[0-9]*)?").all() else "weight"
            if new_name not in new_names.values():
                new_names[name] = new_name
    return values.rename(columns=new_names)


def _check_incomplete_rows(rows: pd.DataFrame, options: ReadOptions, *, has_complete_rows: bool) -> None:
    """Raise unless each row has one endpoint and `options.lone_nodes` is set."""
    empty_mask = rows[ENDPOINT_COLUMNS].isna().all(axis=1)
    if empty_mask.any():
        raise InputError(f"Line {empty_mask.idxmax()} has no source and no target.")
    if options.lone_nodes:
        return
    missing_endpoint = "source" if pd.isna(rows["source"].iloc[0]) else "target"
    if not has_complete_rows:
        raise InputError(f"No row has both endpoints: line {rows.index[0]} has no {missing_endpoint}.")
    message = f"Line {rows.index[0]} has no {missing_endpoint}."
    if options.lone_nodes is None:
        raise AmbiguousInput(message, "lone_nodes", {True: "Keep such rows as nodes without an edge"})
    raise InputError(message)
