"""Reader for the JSON dialects of networkx, d3, graphology, Cytoscape, vis.js and the JSON Graph Format."""

import json
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import match_endpoint_names, normalize_name
from graphedit_core.formats.documents.json_records import extract_graph_attributes, extract_records, find_graph_object
from graphedit_core.formats.documents.records import Record, build_record_table
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import (
    FIRST_INDEX_BY_LINK_REFERENCE,
    LINK_REFERENCE_LABELS,
    AmbiguousInput,
    ReadOptions,
    ReadResult,
)
from graphedit_core.formats.schema import ID_COLUMN, SCHEMA_MARKER, ParsedNetwork, add_missing_columns, parse_schema
from graphedit_core.formats.tabular.endpoints import resolve_column_name
from graphedit_core.formats.tagged_json import decode_value
from graphedit_core.formats.text_columns import format_ids, infer_dtype
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    rename_reserved_columns,
)
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS


class _ResolvedIds(NamedTuple):
    id_column: str | None  # None if the ids are list indices
    node_ids: pd.Series
    sources: pd.Series
    targets: pd.Series


def read_json(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    graph = find_graph_object(_parse_document(text, limits), options.directed)
    schema = parse_schema(graph.get(SCHEMA_MARKER))
    node_records, edge_records = extract_records(graph)
    node_table = build_record_table(node_records, limits)
    edge_table = build_record_table(edge_records, limits)

    endpoint_columns = _resolve_endpoint_columns(edge_table, options)
    edges = rename_reserved_columns(edge_table.drop(columns=endpoint_columns, errors="ignore"), RESERVED_EDGE_COLUMNS)
    has_networkx_keys = graph.get("multigraph") and "key" in edges and all(isinstance(key, int) for key in edges["key"])
    if has_networkx_keys and not (schema and "key" in schema["edges"]):
        edges = edges.drop(columns="key")
    endpoints = [_unwrap_d3_endpoints(edge_table.get(name, pd.Series(dtype=object))) for name in endpoint_columns]
    resolved = _resolve_ids(node_table, endpoints, options, has_schema=schema is not None)
    if resolved.id_column:
        node_table = node_table.drop(columns=resolved.id_column)
    nodes = rename_reserved_columns(node_table, RESERVED_NODE_COLUMNS).assign(**{ID_COLUMN: resolved.node_ids})
    edges = edges.assign(source=resolved.sources, target=resolved.targets)

    attributes = extract_graph_attributes(graph)
    if schema:
        nodes = add_missing_columns(nodes, schema["nodes"])
        edges = add_missing_columns(edges, schema["edges"])
        is_directed = graph.get("directed") is True
        return ParsedNetwork(nodes, edges, is_directed, schema, attributes=decode_value(attributes)).build_result()
    if "weight" in edges and pd.api.types.infer_dtype(edges["weight"]) == "string":  # d3.csv does not parse numbers
        edges["weight"] = infer_dtype(edges["weight"].astype("str"), ".")
    # Cytoscape writes empty lists, which networkx's writers reject.
    attributes = {name: value for name, value in attributes.items() if value not in (None, [], {})}
    edges, directed = _extract_direction(graph, edges)
    return ParsedNetwork(nodes, edges, directed, attributes=attributes).build_result()


def _parse_document(text: str, limits: ReadLimits) -> Any:
    if re.match(r"\s*\{.*\} *\n\s*\{", text):  # convert JSON Lines to an array, preserving line numbers
        text = "[" + re.sub(r"\}(?= *\n\s*\{)", "},", text) + "]"
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        cause = "is truncated" if error.pos >= len(error.doc.rstrip()) else f"is malformed ({error.msg})"
        raise InputError(f"Line {error.lineno}: the JSON {cause}.") from None
    _check_depth(document, limits)
    return document


def _check_depth(document: Any, limits: ReadLimits) -> None:
    values = [document]
    depth = 0
    while containers := [value for value in values if isinstance(value, dict | list)]:
        depth += 1
        limits.check_nesting_depth(depth)
        values = []
        for container in containers:
            values.extend(container.values() if isinstance(container, dict) else container)


def _resolve_endpoint_columns(edges: pd.DataFrame, options: ReadOptions) -> list[str]:
    if not len(edges):
        return ENDPOINT_COLUMNS
    names = list(edges.columns)
    indices = (
        (names.index("source"), names.index("target"))
        if set(ENDPOINT_COLUMNS) <= set(names)
        else match_endpoint_names(names)
    )
    detected_names = [names[index] for index in indices] if indices else [None, None]
    endpoint_columns = []
    for endpoint, detected_name in zip(ENDPOINT_COLUMNS, detected_names, strict=True):
        column_name = resolve_column_name(edges, getattr(options, endpoint)) or detected_name
        if not column_name:
            raise AmbiguousInput(f"The edges have no {endpoint}.", endpoint, {name: name for name in names})
        if edges[column_name].hasnans:
            raise InputError(f"Edge {np.argmax(edges[column_name].isna()) + 1} has no {endpoint}.")
        endpoint_columns.append(column_name)
    return endpoint_columns


def _unwrap_d3_endpoints(column: pd.Series) -> pd.Series:
    """Replace node objects with their ids. A d3 force simulation substitutes the objects for the endpoints."""
    if not len(column) or not isinstance(column.iloc[0], dict):
        return column
    return column.map(lambda node: next((node[key] for key in (ID_COLUMN, "index", "name") if key in node), None))


def _resolve_ids(
    nodes: pd.DataFrame, endpoints: list[pd.Series], options: ReadOptions, *, has_schema: bool
) -> _ResolvedIds:
    """Select the id column, and convert the endpoints to ids. In older d3 files they are indices into `nodes`."""
    sources, targets = map(format_ids, endpoints)
    referenced_ids = pd.Index(pd.concat([sources, targets]).unique())
    candidates = [ID_COLUMN] if has_schema and ID_COLUMN in nodes else _find_id_candidates(nodes)
    first_index = FIRST_INDEX_BY_LINK_REFERENCE.get(options.links or "", 0)
    node_indices = format_ids(pd.Series(np.arange(len(nodes)) + first_index))
    may_be_indices = (
        not has_schema
        and len(referenced_ids) > 0
        and pd.api.types.infer_dtype(endpoints[0]) != "string"
        and referenced_ids.isin(node_indices).all()
    )
    covering_candidates = [name for name in candidates if referenced_ids.isin(format_ids(nodes[name])).all()]
    id_column = next(iter(covering_candidates or candidates), None)
    if id_column is None:
        if len(nodes) and len(referenced_ids) and not may_be_indices:
            raise InputError("The nodes have no id, and the endpoints are not indices into the node list.")
        return _ResolvedIds(None, node_indices, sources, targets)
    node_ids = format_ids(nodes[id_column])
    if may_be_indices and normalize_name(id_column) not in (ID_COLUMN, "key") and not node_ids.is_unique:
        return _ResolvedIds(None, node_indices, sources, targets)
    if may_be_indices and options.links != "ids" and (options.links or not covering_candidates):
        if options.links is None and referenced_ids.isin(node_ids).any():
            question = "Some links use numbers that are no node's id, so they may be positions in the list of nodes."
            raise AmbiguousInput(question, "links", {key: LINK_REFERENCE_LABELS[key] for key in ("ids", "positions")})
        sources = pd.Series(node_ids.array.take(sources.astype(int).to_numpy() - first_index))
        targets = pd.Series(node_ids.array.take(targets.astype(int).to_numpy() - first_index))
    return _ResolvedIds(id_column, node_ids, sources, targets)


def _find_id_candidates(nodes: pd.DataFrame) -> list[str]:
    """Return the columns that may contain the ids, in order of precedence."""
    names = [name for key in (ID_COLUMN, "key", "name", "label") for name in nodes if normalize_name(name) == key]
    return [name for name in names if normalize_name(name) == ID_COLUMN or not nodes[name].hasnans]


def _extract_direction(graph: Record, edges: pd.DataFrame) -> tuple[pd.DataFrame, bool | np.ndarray]:
    """Return `edges` without its direction column, and the direction of the graph or of each edge."""
    graph_type = None
    if isinstance(graph.get("options"), dict):
        graph_type = normalize_name(unicodedata.normalize("NFKC", str(graph["options"].get("type"))))
    directed = str(graph.get("directed")).lower() in ("true", "1") or graph_type in ("directed", "mixed")
    if "multigraph" in graph:  # in networkx's dialect, these columns are ordinary attributes
        return edges, directed
    for name, directed_value in (("undirected", False), (DIRECTED_COLUMN, True)):
        if name in edges and pd.api.types.infer_dtype(edges[name]) == "boolean":
            # A graphology graph is mixed by default, and its edges are directed unless marked `undirected`.
            default = directed or (name == "undirected" and graph_type != "undirected")
            directed_mask = np.where(edges[name].isna(), default, edges[name] == directed_value)
            return edges.drop(columns=name), directed_mask.astype(bool)
    return edges, directed
