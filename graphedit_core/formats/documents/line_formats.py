"""Readers for line-based formats: networkx's edge and adjacency lists, Cytoscape's SIF, and typed-in edges."""

import ast
import re

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.documents.records import Record, build_record_table
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.adjacency_lists import build_edge_index_network, parse_adjacency_rows
from graphedit_core.formats.tabular.delimited import parse_grid, tokenize_rows
from graphedit_core.formats.tabular.grid import WHITESPACE_SEPARATOR
from graphedit_core.formats.tabular.separators import detect_separator
from graphedit_core.formats.text_columns import infer_dtype, make_string_series
from graphedit_core.network.attribute_tables import RESERVED_EDGE_COLUMNS, rename_reserved_columns
from graphedit_core.network.network import ENDPOINT_COLUMNS

_SEPARATOR_SAMPLE_LENGTH = 50_000
_CONNECTOR_PATTERN = r"<->|--?>|→| --? "
_NODE_ID_PATTERN = rf"[^\s,;|](?:(?!{_CONNECTOR_PATTERN})[^\t\n,;|])*+"
ARROW_LINE_PATTERN = re.compile(rf"({_NODE_ID_PATTERN})({_CONNECTOR_PATTERN}) *({_NODE_ID_PATTERN})$", re.MULTILINE)
COLON_LINE_PATTERN = re.compile(r"([^\s:,;][^\t\n:,;]*):(?: ([^\n:]*))?$", re.MULTILINE)
TUPLE_PATTERN = re.compile(r"\(([^(),\n]+),([^(),\n]+)(?:,([^(),\n]+))?\)")
DICT_LINE_PATTERN = re.compile(r"([^{}\n]+?)[ \t,;](\{(?:'.*)?\})[ \t]*$", re.MULTILINE)
# Two rows of integers that are too long for a table, or a printed tensor.
_LONG_ROW_PATTERN = r"(?=(?:[0-9][0-9.e+]*+[ \t,;]++){1000})([0-9.e+ \t,;]++)"
EDGE_INDEX_PATTERN = re.compile(
    rf"\s*{_LONG_ROW_PATTERN}\n{_LONG_ROW_PATTERN}\s*\Z"
    r"|\s*(?:tensor|array)\(\[\[([0-9\s,]++)\],\s*\[([0-9\s,]++)\]\][^()]*\)\s*\Z"
)


def read_edge_index(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read PyG's `edge_index`: a row of sources and a row of targets."""
    sources, targets = (re.findall(r"[^\s,;]+", row) for row in EDGE_INDEX_PATTERN.split(text, maxsplit=1)[1:-1] if row)
    limits.check_table_shape(len(sources), 2)
    return build_edge_index_network(sources, targets).build_result()


def read_arrow_lines(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read lines such as `a -> b` (directed) and `a - b` (undirected)."""
    sources, connectors, targets = zip(*ARROW_LINE_PATTERN.findall(text), strict=True)
    edges = pd.DataFrame(
        {"source": make_string_series(map(str.strip, sources)), "target": make_string_series(map(str.strip, targets))}
    )
    directed_mask = np.array([connector in ("->", "-->", "→") for connector in connectors])
    return ParsedNetwork(None, edges, directed_mask).build_result()


def read_colon_lines(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read an adjacency list with lines such as `a: b, c` or `a: b c`."""
    rows = COLON_LINE_PATTERN.findall(text)
    separator = "," if "," in text or any(" " in source for source, _ in rows) else None
    parsed = _build_neighbor_network(
        [(source.strip(), list(filter(None, map(str.strip, targets.split(separator))))) for source, targets in rows]
    )
    target_ids = parsed.edges["target"]
    is_prose = not target_ids.isin([source.strip() for source, _ in rows]).any() and target_ids.is_unique
    if is_prose:  # a config file, or "404: Not Found"
        raise InputError(f"The file is not a network: it starts with {text.strip()[:30]!r}, and no name appears twice.")
    return parsed.build_result()


def read_tuples(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read a printed Python edge list such as `[('a', 'b'), ('b', 'c')]`, with optional weights."""
    cells = pd.DataFrame(TUPLE_PATTERN.findall(text), columns=[*ENDPOINT_COLUMNS, "weight"], dtype="str")
    edges = cells.apply(lambda column: column.str.strip().str.replace(r"^'(.*)'$|^\"(.*)\"$", r"\1\2", regex=True))
    return ParsedNetwork(None, edges.replace("", None).dropna(how="all", axis=1)).build_result(infer_dtype)


def read_dict_lines(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read lines such as `a b {'weight': 2}`. networkx writes numpy 2 scalars there, but cannot read them back."""
    sources = []
    targets = []
    records = []
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.startswith("# "):
            continue
        match = DICT_LINE_PATTERN.match(line)
        endpoints = _split_endpoints(match[1]) if match else None
        if not match or not endpoints:
            raise InputError(f"Line {line_number} is not two ids and a dict. Ids cannot contain the separator.")
        records.append(_parse_dict_literal(match[2], line_number))
        sources.append(endpoints[0].strip())
        targets.append(endpoints[1].strip())
    edges = rename_reserved_columns(build_record_table(records, limits), RESERVED_EDGE_COLUMNS)
    edges = edges.assign(source=make_string_series(sources), target=make_string_series(targets))
    return ParsedNetwork(None, edges).build_result()


def read_adjacency_list(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read networkx's .adjlist row by row: a table would pad every row to the largest degree."""
    text = re.sub(r"(?m)^#.*", "", text)
    separator = options.separator or detect_separator(text[:_SEPARATOR_SAMPLE_LENGTH].strip().split("\n"))
    rows = [[cell.strip() for cell in row if cell.strip()] for row in tokenize_rows(text, separator, 1).values()]
    limits.check_table_shape(sum(map(len, rows)), 1)
    return _build_neighbor_network([(row[0], row[1:]) for row in rows if row]).build_result()


def read_sif(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    """Read lines of a source, an interaction type and targets. If the text has a tab, only tabs separate fields."""
    grid = parse_grid("", text, "\t" if "\t" in text else WHITESPACE_SEPARATOR, limits).normalize_cells()
    grid.check_not_empty()
    cells = grid.cells
    incomplete_lines = cells.index[cells.notna().sum(axis=1) == 2]
    if len(incomplete_lines):
        raise InputError(f"Line {incomplete_lines[0]} has no target.")
    parsed = parse_adjacency_rows(cells.drop(columns=1, errors="ignore"))
    if 1 in cells:
        target_counts = cells.iloc[:, 2:].notna().sum(axis=1)
        parsed.edges["interaction"] = cells[1].repeat(target_counts).array
    return parsed.build_result()


def _build_neighbor_network(rows: list[tuple[str, list[str]]]) -> ParsedNetwork:
    sources = make_string_series(source for source, _ in rows)
    pairs = [(source, target) for source, targets in rows for target in targets]
    edges = pd.DataFrame(pairs, columns=ENDPOINT_COLUMNS, dtype="str")
    return ParsedNetwork(pd.DataFrame({ID_COLUMN: pd.concat([sources, edges["target"]]).unique()}), edges)


def _split_endpoints(text: str) -> list[str] | None:
    for separator in ("\t", ",", ";", " "):
        if text.count(separator) == 1:
            return text.split(separator)
    return None


def _parse_dict_literal(literal: str, line_number: int) -> Record:
    if literal == "{}":
        return {}
    try:
        return dict(ast.literal_eval(re.sub(r"\bnp\.\w+\(([-+\w.]+)\)", r"\1", literal)))  # np.float64(2.0) -> 2.0
    except (ValueError, SyntaxError, TypeError, MemoryError):
        raise InputError(f"Line {line_number}: {literal[:40]} is not a dict of literal values.") from None
