"""Declarations of direction in an edge table: a column such as Gephi's Type, or a leading comment."""

import re

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import normalize_name
from graphedit_core.network.network import DIRECTED_COLUMN

_TYPE_COLUMN_NAMES = ("type", "edgetype", "direction", "typ", "tipo", "тип", "类型", "タイプ")
# Gephi writes the edge type in the language of its interface.
_EDGE_TYPE_PATTERN = re.compile(
    r"(?P<negation>(?:un|non?|n[aã]o|on|nie|ne|не)[ -]?)?"
    r"(?:directed|orient(?:[eé]e?s?|a[dt][oa]|ovan\w+)|dirig(?:[eé]e?s?|id[oa]s?)|dire[ct]?cionad[oa]|dirett[oa]"
    r"|gericht(?:e|et|ete)?|skierowan\w|(?:ориентирован|направлен)\w+|有向的?)"
    r"|(?P<undirected>mutual|[无無]向的?)"
)
_IS_DIRECTED_BY_BOOLEAN = {"true": True, "false": False, "yes": True, "no": False, "1": True, "0": False}
_KONECT_HEADER_PATTERN = re.compile(r"%\s*(sym|asym|bip)\b")
# "Directed graph: x.txt", "type: undirected" or "directed=false", but not "films directed by" or "force-directed".
_DECLARATION_PATTERN = re.compile(
    r"(?:^[#% \t]*|[:=,;(] *|\b(?:an?|is|are|weighted|unweighted|simple) +)(?P<negation>un|not |non-)?directed"
    r"(?: *[:=] *(?P<value>true|false|yes|no|1|0)\b"
    r"|(?= *(?:$|[,;.()])| +(?:acyclic |weighted |unweighted |social )?(?:(?:multi)?graph|network|edge)))",
    re.IGNORECASE | re.MULTILINE,
)
_MAX_DISTINCT_VALUES = 50


def parse_direction_column(name: object, column: pd.Series) -> pd.Series | None:
    """Return True, False or null for each row, or None if the column does not declare directions."""
    normalized_name = normalize_name(name)
    if normalized_name not in (*_TYPE_COLUMN_NAMES, DIRECTED_COLUMN):
        return None
    values = column.astype("str").str.lower()
    frequent_values = values.value_counts().index[:_MAX_DISTINCT_VALUES]
    if normalized_name == DIRECTED_COLUMN:
        is_directed_by_value = _IS_DIRECTED_BY_BOOLEAN
    else:
        matches = filter(None, map(_EDGE_TYPE_PATTERN.fullmatch, frequent_values))
        is_directed_by_value = {match[0]: not (match["negation"] or match["undirected"]) for match in matches}
    if values.isin(is_directed_by_value).sum() <= values.count() / 2 or list(frequent_values) == ["mutual"]:
        return None
    return values.map(is_directed_by_value).astype("boolean")


def extract_direction_column(edges: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray | None]:
    """Remove a direction column, and return it as a mask of the directed edges."""
    for name in edges.columns:
        if normalize_name(name) not in (*_TYPE_COLUMN_NAMES, DIRECTED_COLUMN):
            continue
        column = edges[name]
        directions = parse_direction_column(name, column)
        if directions is None:
            continue
        invalid_mask = directions.isna() & column.notna()
        if invalid_mask.any():
            line_number = invalid_mask.idxmax()
            raise InputError(f"Line {line_number}: {column[line_number]!r} in the column {name!r} is not a direction.")
        return edges.drop(columns=name), directions.fillna(bool(directions.any())).to_numpy(bool)
    return edges, None


def parse_direction_comment(comments: str) -> bool | None:
    """Return the direction that the leading comments declare, or None."""
    if konect_type := get_konect_type(comments):
        return konect_type == "asym"
    match = _DECLARATION_PATTERN.search(comments)
    if match is None:
        return None
    is_affirmed = _IS_DIRECTED_BY_BOOLEAN[(match["value"] or "true").lower()]
    return is_affirmed == (match["negation"] is None)


def get_konect_type(comments: str) -> str | None:
    match = _KONECT_HEADER_PATTERN.match(comments.partition("\n")[0])
    return match[1] if match else None
