"""Reader for Pajek's .net and .paj files.

networkx's reader misreads *Edgeslist sections, fails on two-mode headers, and merges vertices that share a label.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.documents.records import build_record_table
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import Diagnostic, ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.text_columns import infer_dtype, is_number, make_sequential_ids
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    rename_reserved_columns,
)

_TOKEN_PATTERN = re.compile(r'"[^"]*"|\[[^\]]*\]|\S+')
_VERTEX_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_EDGE_KEYWORDS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
_NODE_COLUMN_KEYWORDS = ("*partition", "*vector")
_SECTION_KEYWORDS = (*_EDGE_KEYWORDS, *_NODE_COLUMN_KEYWORDS, "*network", "*vertices", "*permutation")

_EdgeRow = tuple[int, str, str, dict[str, str]]  # line number, source token, target token, attributes


@dataclass
class _Section:
    line_number: int
    keyword: str
    arguments: list[str]
    rows: list[tuple[int, list[str]]] = field(default_factory=list)  # line number and tokens


@dataclass(frozen=True)
class _VertexNumbering:
    vertex_count: int
    first_mode_count: int  # 0 in a one-mode network
    start: int  # number of the first vertex: 0 or 1

    def parse_index(self, token: str, line_number: int) -> int:
        if not token.isdecimal() or not 0 <= int(token) - self.start < self.vertex_count:
            raise InputError(
                f"Line {line_number}: {token!r} is not the number of one of the {self.vertex_count} vertices."
            )
        return int(token) - self.start


def read_pajek(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    sections = _parse_sections(text)
    vertex_section = next((section for section in sections if section.keyword == "*vertices"), None)
    if vertex_section is None:
        raise InputError("The Pajek file has no *Vertices line.")
    numbering = _parse_numbering(vertex_section, limits)
    nodes = _build_node_table(vertex_section, numbering, limits)
    index_pairs = []
    edge_records = []
    directed_flags = []
    for previous_section, section in itertools.pairwise(sections):
        if section.keyword == "*vertices" and previous_section.keyword in _NODE_COLUMN_KEYWORDS:
            if len(section.rows) == numbering.vertex_count:
                column_name = " ".join(previous_section.arguments) or previous_section.keyword[1:]
                nodes[column_name] = [tokens[0] for _, tokens in section.rows]
        elif section.keyword == "*vertices":
            if section is not vertex_section and previous_section.keyword != "*permutation":
                raise InputError(
                    f"Line {section.line_number}: a second network starts here. Save each in a separate file."
                )
        elif section.keyword in _EDGE_KEYWORDS:
            has_relation = len(section.arguments) > 0 and ":" in section.arguments[0]
            section_attributes = {"relation": section.arguments[-1].lstrip(":")} if has_relation else {}
            is_directed = "arcs" in section.keyword or (section.keyword == "*matrix" and not numbering.first_mode_count)
            for line_number, source, target, attributes in _iterate_edges(section, numbering):
                source_index = numbering.parse_index(source, line_number)
                target_index = numbering.parse_index(target, line_number)
                index_pairs.append((source_index, target_index))
                edge_records.append(section_attributes | attributes)
                directed_flags.append(is_directed)

    diagnostics = [Diagnostic("Skipped the text above the first Pajek section.")] if sections[0].rows else []
    vertex_numbers = make_sequential_ids(numbering.vertex_count, numbering.start)
    ids = nodes["label"].astype("str").fillna(vertex_numbers) if "label" in nodes else vertex_numbers
    if ids.is_unique:
        nodes = nodes.drop(columns="label", errors="ignore")
    else:
        ids = vertex_numbers
        diagnostics.append(Diagnostic("Some vertices share a label, so their numbers are the ids.", is_warning=False))
    nodes = rename_reserved_columns(nodes, RESERVED_NODE_COLUMNS).assign(**{ID_COLUMN: ids})
    edge_index = np.array(index_pairs, int).reshape(-1, 2)
    edges = rename_reserved_columns(build_record_table(edge_records, limits), RESERVED_EDGE_COLUMNS)
    edges = edges.assign(source=ids.array.take(edge_index[:, 0]), target=ids.array.take(edge_index[:, 1]))
    directed = np.array(directed_flags) if directed_flags else any("arcs" in section.keyword for section in sections)
    title_tokens = next((section.arguments for section in sections if section.keyword == "*network"), None)
    graph_attributes = {"name": " ".join(title_tokens)} if title_tokens else {}
    parsed = ParsedNetwork(nodes, edges, directed, diagnostics=diagnostics, attributes=graph_attributes)
    return parsed.build_result(lambda column: infer_dtype(column.astype("str"), "."))


def _parse_sections(text: str) -> list[_Section]:
    sections = [_Section(0, "", [])]
    for line_number, line in enumerate(text.split("\n"), 1):
        tokens = _TOKEN_PATTERN.findall(line) if '"' in line or "[" in line else line.split()
        if not tokens or tokens[0].startswith(("%", "#")):
            continue
        if line.count('"') % 2 and len(sections) > 1:
            raise InputError(f"Line {line_number}: a quote is never closed.")
        starts_section = tokens[0].startswith("*")
        tokens = [token.strip('"') for token in tokens]
        if not starts_section:
            sections[-1].rows.append((line_number, tokens))
        elif tokens[0].lower() in _SECTION_KEYWORDS:
            sections.append(_Section(line_number, tokens[0].lower(), tokens[1:]))
        else:
            raise InputError(f"Line {line_number}: the Pajek section {tokens[0]!r} is not supported.")
    return sections


def _parse_numbering(section: _Section, limits: ReadLimits) -> _VertexNumbering:
    if not section.arguments or not all(argument.isdecimal() for argument in section.arguments[:2]):
        raise InputError(f"Line {section.line_number}: *Vertices is not followed by the vertex count.")
    vertex_count = int(section.arguments[0])
    limits.check_declared_nodes(vertex_count)
    first_mode_count = int(section.arguments[1]) if len(section.arguments) > 1 else 0
    is_zero_based = len(section.rows) > 0 and section.rows[0][1][0] == "0"
    return _VertexNumbering(vertex_count, first_mode_count, start=0 if is_zero_based else 1)


def _build_node_table(section: _Section, numbering: _VertexNumbering, limits: ReadLimits) -> pd.DataFrame:
    record_by_index = {
        numbering.parse_index(tokens[0], line_number): _parse_vertex(tokens[1:]) for line_number, tokens in section.rows
    }
    if len(record_by_index) < len(section.rows):
        raise InputError(f"Line {section.line_number}: a vertex number appears more than once in this section.")
    nodes = build_record_table(list(record_by_index.values()), limits)
    limits.check_table_shape(numbering.vertex_count, nodes.shape[1])
    nodes = (
        nodes.astype("str").set_axis(pd.Index(list(record_by_index), dtype=int)).reindex(range(numbering.vertex_count))
    )
    if numbering.first_mode_count:
        nodes["mode"] = np.where(np.arange(numbering.vertex_count) < numbering.first_mode_count, "1", "2")
    return nodes


def _parse_vertex(tokens: list[str]) -> dict[str, str]:
    """Parse a label, up to three coordinates, a shape and further parameters."""
    attributes = {"label": tokens[0]} if tokens and tokens[0] else {}
    remaining_tokens = tokens[1:]
    for axis in ("x", "y", "z"):
        if remaining_tokens and is_number(remaining_tokens[0]):
            attributes[axis] = remaining_tokens.pop(0)
    if remaining_tokens and remaining_tokens[0].lower() in _VERTEX_SHAPES:
        attributes["shape"] = remaining_tokens.pop(0)
    return _parse_parameters(remaining_tokens) | attributes


def _parse_parameters(tokens: list[str]) -> dict[str, str]:
    """Parse name-value pairs and a bracketed time span. An unpaired last token becomes `note`."""
    time_spans = [token for token in tokens if token.startswith("[")]
    tokens = [token for token in tokens if not token.startswith("[")]
    pairs = zip(tokens[::2], tokens[1::2], strict=False)
    parameters = {"label" if name == "l" else name: value for name, value in pairs}
    if time_spans:
        parameters["time"] = time_spans[0]
    if len(tokens) % 2:
        parameters["note"] = tokens[-1]
    return parameters


def _iterate_edges(section: _Section, numbering: _VertexNumbering) -> Iterator[_EdgeRow]:
    if section.keyword == "*matrix":
        yield from _iterate_matrix_edges(section, numbering)
        return
    for line_number, tokens in section.rows:
        if section.keyword.endswith("list"):
            for target in tokens[1:]:
                yield line_number, tokens[0], target, {}
            continue
        attributes = {"relation": tokens.pop(0)[:-1]} if tokens[0].endswith(":") else {}
        if len(tokens) < 2:
            raise InputError(f"Line {line_number} has no target.")
        if len(tokens) > 2 and is_number(tokens[2]):
            attributes["weight"] = tokens.pop(2)
        if len(tokens) > 2:
            attributes = _parse_parameters(tokens[2:]) | attributes
        yield line_number, tokens[0], tokens[1], attributes


def _iterate_matrix_edges(section: _Section, numbering: _VertexNumbering) -> Iterator[_EdgeRow]:
    cells = [(line_number, token) for line_number, tokens in section.rows for token in tokens]
    row_count = numbering.first_mode_count or numbering.vertex_count
    column_count = numbering.vertex_count - numbering.first_mode_count
    if len(cells) != row_count * column_count or not all(is_number(token) for _, token in cells):
        raise InputError(f"Line {section.line_number}: the matrix must have one number for each pair of vertices.")
    for index, (line_number, weight) in enumerate(cells):
        if float(weight.replace(",", ".")):
            row_index, column_index = divmod(index, column_count)
            source = row_index + numbering.start
            target = column_index + numbering.first_mode_count + numbering.start
            yield line_number, str(source), str(target), {"weight": weight}
