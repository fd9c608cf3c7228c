"""GML reader.

networkx's reader rejects UTF-8, duplicate labels, nodes without a label, and parallel edges without `multigraph 1`.
"""

import html
import re
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.documents.records import Record, build_record_table
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, SCHEMA_MARKER, ParsedNetwork, add_missing_columns, parse_schema
from graphedit_core.formats.text_columns import format_ids
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS

ID_KEYS = (ID_COLUMN, *ENDPOINT_COLUMNS)
STRUCTURAL_KEYS = ("node", "edge", DIRECTED_COLUMN, "multigraph")  # keys of a graph that are not graph attributes

_SKIP_PATTERN = r"(?:\s|#[^\n]*)*+"  # whitespace and comments
# Some writers escape a quote as \", but a string may also end in a backslash.
_STRING_PATTERN = r'"((?:\\"(?![ \t]*[\n\]]|[ \t]+\w+[ \t]+["\d])|[^"])*+)"'
_TOKEN_PATTERN = re.compile(
    rf'{_SKIP_PATTERN}(?:(\])|([^\s\[\]"#]++){_SKIP_PATTERN}(?:(\[)|{_STRING_PATTERN}|([^\s\[\]"]+))|\Z)'
)
_ENTITY_PATTERN = re.compile(r"&(?:#([0-9]{1,7})|#x([0-9a-fA-F]{1,6})|\w+);")
_NETWORKX_LIST_MARKER = "_networkx_list_start"  # precedes the value of a one-element list


class _RepeatedValues(list[Any]):
    """The values of a key that occurs more than once."""


def read_gml(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    graphs = _get_child_records(_parse_document(text, limits), "graph")
    if len(graphs) != 1:
        raise InputError(f"The GML contains {len(graphs) or 'no'} graphs; exactly one is required.")
    graph = graphs[0]
    nodes = _build_table(graph, "node", [ID_COLUMN], limits)
    edges = _build_table(graph, "edge", ENDPOINT_COLUMNS, limits)
    directed: bool | np.ndarray = graph.get("directed") in (1, "1", "true", "True")
    schema_comment = re.match(f"# {SCHEMA_MARKER} (.*)", text)
    schema = parse_schema(schema_comment[1]) if schema_comment else None
    if schema:  # the writer numbers the nodes and stores the ids as labels
        labels = format_ids(nodes.pop("label") if len(nodes) else nodes[ID_COLUMN])
        label_by_number = pd.Series(labels.array, index=nodes[ID_COLUMN])
        nodes = add_missing_columns(nodes.assign(id=labels.array), schema["nodes"])
        edges = edges.assign(**{endpoint: edges[endpoint].map(label_by_number) for endpoint in ENDPOINT_COLUMNS})
        edges = add_missing_columns(edges, schema["edges"])
    elif DIRECTED_COLUMN in edges and edges[DIRECTED_COLUMN].dropna().isin([0, 1]).all():
        directed = edges.pop(DIRECTED_COLUMN).fillna(directed).to_numpy(bool)
    if graph.get("multigraph") and "key" in edges and pd.api.types.infer_dtype(edges["key"]) == "integer":
        edges = edges.drop(columns="key")
    attributes = _flatten_record({key: value for key, value in graph.items() if key.lower() not in STRUCTURAL_KEYS})
    return ParsedNetwork(nodes, edges, directed, schema, attributes=attributes).build_result()


def _build_table(graph: Record, key: str, id_columns: list[str], limits: ReadLimits) -> pd.DataFrame:
    table = build_record_table([_flatten_record(record) for record in _get_child_records(graph, key)], limits)
    for name in id_columns:
        column = table.get(name, pd.Series(index=table.index, dtype=object))
        if column.hasnans:
            raise InputError(f"{key.capitalize()} {np.argmax(column.isna()) + 1} has no {name}.")
        table[name] = format_ids(column)
    return table


def _parse_document(text: str, limits: ReadLimits) -> Record:
    stack: list[Record] = [{}]
    offset = 0
    while match := _TOKEN_PATTERN.match(text, offset):
        closing_bracket, key, opening_bracket, string, literal = match.groups()
        if closing_bracket:
            if len(stack) == 1:
                break
            stack.pop()
        elif key is None:  # end of input
            if len(stack) > 1:
                raise InputError(f"Line {_get_line_number(text, offset)}: the GML is truncated.")
            return stack[0]
        elif opening_bracket:
            child: Record = {}
            _add_value(stack[-1], key, child)
            stack.append(child)
            limits.check_nesting_depth(len(stack))
        elif literal is None:
            _add_value(stack[-1], key, _unescape_string(string))
        else:
            _add_value(stack[-1], key, literal if key in ID_KEYS else _parse_literal(literal))
        offset = match.end()
    remainder = text[offset:].lstrip()
    line_number = _get_line_number(text, len(text) - len(remainder))
    raise InputError(f"Line {line_number}: the GML is malformed or truncated at {remainder[:20]!r}.")


def _add_value(record: Record, key: str, value: Any) -> None:
    if key not in record:
        record[key] = value
    elif isinstance(record[key], _RepeatedValues):
        record[key].append(value)
    elif record[key] == _NETWORKX_LIST_MARKER:
        record[key] = _RepeatedValues([value])
    else:
        record[key] = _RepeatedValues([record[key], value])


def _get_line_number(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _parse_literal(literal: str) -> int | float | str:
    if re.fullmatch(r"[-+]?[0-9]{1,100}", literal):
        return int(literal)
    try:
        return float(literal.replace(",", "."))  # Gephi writes the decimal mark of its locale
    except ValueError:
        return literal


def _unescape_string(string: str) -> str:
    """Decode entities. html.unescape alone would also decode `&copy` without a semicolon, and drop control codes."""
    if "&" not in string and '"' not in string:
        return string
    return _ENTITY_PATTERN.sub(_decode_entity, string.replace('\\"', '"'))


def _decode_entity(match: re.Match[str]) -> str:
    code_point = int(match[1]) if match[1] else int(match[2] or "0", 16)
    return chr(code_point) if 0 < code_point < 0x110000 else html.unescape(match[0])


def _get_child_records(record: Record, key: str) -> list[Record]:
    """Return every value of `key`, matched case-insensitively."""
    children = []
    for child_key, value in record.items():
        if child_key.lower() == key:
            children += value if isinstance(value, _RepeatedValues) else [value]
    if not all(isinstance(child, dict) for child in children):
        raise InputError(f"The GML has a {key} without brackets.")
    return children


def _flatten_record(record: Record) -> Record:
    """Move the positions and colors that Gephi and yEd nest under `graphics` to the top level."""
    if isinstance(record.get("graphics"), dict):
        graphics = record.pop("graphics")
        record |= {
            f"graphics {key}" if key in record or key in ID_KEYS else key: value for key, value in graphics.items()
        }
    return {key: list(value) if isinstance(value, _RepeatedValues) else value for key, value in record.items()}
