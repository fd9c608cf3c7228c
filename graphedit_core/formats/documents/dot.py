"""Reader for Graphviz's DOT language. pydot parses it, and this module applies defaults and expands subgraphs."""

import re
import threading
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.documents.records import Record, build_record_table
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.text_columns import infer_dtype, make_string_series
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    rename_reserved_columns,
)

_STRING_PATTERN = r'"(?:[^"\\]|\\.)*+"'
_TOKEN_PATTERN = re.compile(
    rf"{_STRING_PATTERN}|//[^\n]*|/\*.*?(?:\*/|\Z)|^#[^\n]*|(?P<brace>[{{}}])"
    # pydot fails on these attribute names, and on exponents, unless they are quoted.
    r"|(?P<unquoted>(?:name|src|dst|obj_dict|self)(?=\s*=)|(?<==)-?[0-9.]++[eE][-+]?[0-9]+)|[\w.]+",
    re.DOTALL | re.MULTILINE,
)
_NODE_ID_PATTERN = re.compile(rf"{_STRING_PATTERN}|<.*>|[^:]*", re.DOTALL)  # without the port
_PARSER_LOCK = threading.Lock()  # pydot documents its parser as not thread-safe


@dataclass
class _GraphBuilder:
    limits: ReadLimits
    node_records: dict[str, Record] = field(default_factory=dict)
    edges: list[tuple[str, str, Record]] = field(default_factory=list)

    def add_statements(self, graph: Any, inherited_defaults: dict[str, Record]) -> list[str]:
        """Add the statements of a graph or subgraph in file order, and return the ids of its nodes."""
        defaults = dict(inherited_defaults)
        groups = [group for key in ("nodes", "edges", "subgraphs") for group in graph[key].values()]
        member_ids = []
        for statement in sorted((item for group in groups for item in group), key=lambda item: item["sequence"]):
            attributes = _unquote_attributes(statement["attributes"])
            if statement["type"] == "edge":
                sources, targets = (self._add_endpoint(point, defaults) for point in statement["points"])
                self.limits.check_declared_edges(len(self.edges) + len(sources) * len(targets))
                self.edges += [(*pair, defaults["edge"] | attributes) for pair in product(sources, targets)]
                member_ids += sources + targets
            elif statement["type"] != "node":
                member_ids += self._add_subgraph(statement, defaults)
            elif (keyword := statement["name"].lower()) in defaults:
                defaults[keyword] = defaults[keyword] | attributes
            else:
                member_ids += self._add_endpoint(statement["name"], defaults)
                self.node_records[member_ids[-1]] |= attributes
        return list(dict.fromkeys(member_ids))

    def _add_subgraph(self, subgraph: Any, defaults: dict[str, Record]) -> list[str]:
        member_ids = self.add_statements(subgraph, defaults)
        name = _unquote(subgraph["name"])
        if name.startswith("cluster"):
            for node_id in member_ids:
                self.node_records[node_id].setdefault("cluster", name)
        return member_ids

    def _add_endpoint(self, point: Any, defaults: dict[str, Record]) -> list[str]:
        if not isinstance(point, str):
            return self._add_subgraph(point, defaults)
        match = _NODE_ID_PATTERN.match(point)
        node_id = _unquote(match[0] if match else point)
        self.node_records.setdefault(node_id, dict(defaults["node"]))
        return [node_id]


def read_dot(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    graph = _parse_document(text, limits)
    builder = _GraphBuilder(limits)
    builder.add_statements(graph, {"graph": {}, "node": {}, "edge": {}})
    directed = graph["type"] == "digraph"
    edge_list = _merge_parallel_edges(builder.edges, directed=directed) if graph["strict"] else builder.edges
    nodes = build_record_table(list(builder.node_records.values()), limits)
    nodes = rename_reserved_columns(nodes, RESERVED_NODE_COLUMNS)
    nodes[ID_COLUMN] = make_string_series(list(builder.node_records))
    edges = build_record_table([record for _, _, record in edge_list], limits)
    edges = rename_reserved_columns(edges, RESERVED_EDGE_COLUMNS)
    edges["source"] = make_string_series([source for source, _, _ in edge_list])
    edges["target"] = make_string_series([target for _, target, _ in edge_list])
    attributes = {"name": _unquote(graph["name"])} if _unquote(graph["name"]) else {}
    for statement in [graph, *graph["nodes"].get("graph", [])]:
        attributes |= _unquote_attributes(statement["attributes"])
    return ParsedNetwork(nodes, edges, directed, attributes=attributes).build_result(_infer_column_dtype)


def _infer_column_dtype(column: pd.Series) -> pd.Series:
    return infer_dtype(column.astype("str"), ".")


def _parse_document(text: str, limits: ReadLimits) -> Any:
    from pydot.dot_parser import graphparser
    from pyparsing import ParseBaseException

    _check_token_count(text, limits)
    text = _TOKEN_PATTERN.sub(lambda token: f'"{token[0]}"' if token["unquoted"] else token[0], text)
    try:
        with _PARSER_LOCK:  # pydot's own entry point prints errors, and ignores text after the last valid graph
            graphs = graphparser.parse_string(text, parse_all=True)
    except ParseBaseException as error:
        raise InputError(f"Line {error.lineno}: the DOT is malformed or truncated, here or just below.") from None
    if len(graphs) > 1:
        raise InputError(f"The DOT file contains {len(graphs)} graphs. Save each in a separate file.")
    return graphs[0].obj_dict


def _check_token_count(text: str, limits: ReadLimits) -> None:
    """Bound pydot's work. It parses a subgraph twice, so each level of nesting doubles the count."""
    depth = 0
    token_count = 0
    for token in _TOKEN_PATTERN.finditer(text):
        if token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
        token_count += 2 ** max(depth - 1, 0)
        limits.check_dot_tokens(token_count)


def _merge_parallel_edges(edges: list[tuple[str, str, Record]], *, directed: bool) -> list[tuple[str, str, Record]]:
    """In a strict graph, a repeated edge updates the attributes of the first."""
    edge_by_key: dict[object, tuple[str, str, Record]] = {}
    for source, target, record in edges:
        key = (source, target) if directed else frozenset((source, target))
        edge_by_key.setdefault(key, (source, target, {}))[2].update(record)
    return list(edge_by_key.values())


def _unquote(text: str) -> str:
    return text[1:-1].replace('\\"', '"') if text.startswith('"') else text


def _unquote_attributes(attributes: dict[str, str | None]) -> Record:
    return {_unquote(name): "true" if value is None else _unquote(value) for name, value in attributes.items()}
