"""Reader for GDF, the format of GUESS: a `nodedef>` table followed by an `edgedef>` table."""

import re
from dataclasses import dataclass, field

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import make_unique_names
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.direction import extract_direction_column
from graphedit_core.formats.text_columns import infer_dtype, make_string_series
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    rename_reserved_columns,
)
from graphedit_core.network.network import ENDPOINT_COLUMNS

_SECTION_PATTERN = re.compile(r"\s*(node|edge)def>(.*)", re.IGNORECASE)
# A quote is literal unless it encloses a whole field, as in O'Neil. The csv module supports only one quote character.
_FIELD_PATTERN = re.compile(r"""[ \t]*+(?:"((?:[^"]|"")*+)"|'((?:[^']|'(?![ \t]*,))*+)'|([^,]*+))[ \t]*,""")
_DECLARATION_PATTERN = re.compile(
    r"(?P<name>.*?)"
    r"(?: +(?P<type>varchar|text|string|boolean|double|float|(?:tiny|big)?int(?:eger)?|long) ?(?:\(\d+\))?)?"
    r"(?: +default +(?P<default>.*))?",
    re.IGNORECASE,
)
_TEXT_TYPES = ("varchar", "text", "string")


@dataclass
class _Section:
    declarations: list[str]
    rows: dict[int, list[str]] = field(default_factory=dict)  # by line number


def read_gdf(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    sections = _parse_sections(text)
    nodes = _build_table(sections.get("node", _Section(["name"])), [ID_COLUMN], limits)
    edges = _build_table(sections.get("edge", _Section(["node1", "node2"])), ENDPOINT_COLUMNS, limits)
    edges, directed_mask = extract_direction_column(edges)
    return ParsedNetwork(nodes, edges, False if directed_mask is None else directed_mask).build_result()


def _parse_sections(text: str) -> dict[str, _Section]:
    sections: dict[str, _Section] = {}
    section = _Section([])
    for line_number, line in enumerate(text.split("\n"), 1):
        if header := _SECTION_PATTERN.match(line):
            if header[1].lower() in sections:
                raise InputError(f"Line {line_number}: a second network starts here. Save each in a separate file.")
            section = sections.setdefault(header[1].lower(), _Section(_split_fields(header[2])))
        elif line.strip() and not line.startswith("# "):
            section.rows[line_number] = _split_fields(line)
    return sections


def _split_fields(line: str) -> list[str]:
    fields = [
        double_quoted.replace('""', '"') or single_quoted or unquoted.strip()
        for double_quoted, single_quoted, unquoted in _FIELD_PATTERN.findall(line + ",")
    ]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def _build_table(section: _Section, id_columns: list[str], limits: ReadLimits) -> pd.DataFrame:
    """Return the typed table. Its leading columns are named `id_columns`."""
    column_count = len(section.declarations)
    limits.check_table_shape(len(section.rows), column_count)
    if column_count < len(id_columns):
        raise InputError(f"The GDF declares no column for the {id_columns[column_count]}.")
    for line_number, row in section.rows.items():
        if len(row) > column_count:
            raise InputError(f"Line {line_number} has {len(row)} fields and the header has {column_count}.")
        if len(row) < len(id_columns) or not all(row[: len(id_columns)]):
            raise InputError(f"Line {line_number} has no {' or no '.join(id_columns)}.")
    declarations = list(filter(None, (_DECLARATION_PATTERN.fullmatch(text[:500]) for text in section.declarations)))
    names = make_unique_names([declaration["name"] for declaration in declarations])
    line_index = pd.Index(list(section.rows), dtype=int)
    columns = []
    for index, (name, declaration) in enumerate(zip(names, declarations, strict=True)):
        default = (declaration["default"] or "").strip("'\"") or None
        cells = [row[index] if index < len(row) and row[index] else default for row in section.rows.values()]
        column = make_string_series(cells, line_index).rename(name)
        is_text = index < len(id_columns) or (declaration["type"] or "").lower() in _TEXT_TYPES
        columns.append(column if is_text and name != "weight" else infer_dtype(column, ".").rename(name))
    attributes = pd.DataFrame({column.name: column for column in columns[len(id_columns) :]}, index=line_index)
    reserved_names = RESERVED_NODE_COLUMNS if id_columns == [ID_COLUMN] else RESERVED_EDGE_COLUMNS
    return rename_reserved_columns(attributes, reserved_names).assign(**dict(zip(id_columns, columns, strict=False)))
