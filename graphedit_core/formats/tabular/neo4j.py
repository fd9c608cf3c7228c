"""Neo4j's CSV dialects: the headers of neo4j-admin, and the combined table of apoc.export.csv."""

import re
from dataclasses import replace

import pandas as pd

from graphedit_core.formats.column_names import make_unique_names
from graphedit_core.formats.tabular.grid import Table

_ID_SPACE_PATTERN = re.compile(r".*:(?:START_|END_)?ID\((\w+)\)")
_TYPED_NAME_PATTERN = re.compile(r"(.+):(?:int|long|float|double|boolean|byte|short|char|string|date|datetime)")
_ENDPOINT_NAME_PATTERN = re.compile(r"_start|_end|.*:(?:START|END)_ID(?:\(\w+\))?")
_NAME_BY_FIELD = {":TYPE": "relationship", "_type": "relationship", ":LABEL": "labels", "_labels": "labels"}
_APOC_COLUMNS = {"_id", "_start", "_end"}


def get_id_space(column_name: str) -> str | None:
    """Return "Person" for ":START_ID(Person)" or "personId:ID(Person)"."""
    match = _ID_SPACE_PATTERN.fullmatch(column_name)
    return match[1] if match else None


def are_relationship_endpoints(source: str, target: str) -> bool:
    """Return whether the names are those of Neo4j, whose relationships are always directed."""
    return all(map(_ENDPOINT_NAME_PATTERN.fullmatch, (source, target)))


def rename_property_columns(rows: pd.DataFrame) -> pd.DataFrame:
    """Rename "since:int" to "since", and ":TYPE" to "relationship", because `type` would declare a direction."""
    names = [match[1] if (match := _TYPED_NAME_PATTERN.fullmatch(name)) else name for name in rows.columns]
    names = [_NAME_BY_FIELD.get(name, name) for name in names]
    return rows if names == list(rows.columns) else rows.set_axis(make_unique_names(names), axis=1)


def split_apoc_table(table: Table) -> tuple[Table, Table] | None:
    """Return the edge table and the node table of a combined export, or None for any other table."""
    if not set(table.rows.columns) >= _APOC_COLUMNS:
        return None
    node_mask = table.rows["_start"].isna() & table.rows["_end"].isna()
    if not node_mask.any():
        return None
    boundary = table.rows.columns.get_loc("_start")
    edge_rows = table.rows[~node_mask].dropna(how="all", axis=1)
    # A property of both nodes and relationships has two columns, and the second was named "NAME 2".
    original_names = {f"{name} 2": name for name in table.rows.columns[:boundary] if name not in edge_rows}
    node_rows = table.rows[node_mask].dropna(how="all", axis=1)
    return replace(table, rows=edge_rows.rename(columns=original_names)), replace(table, rows=node_rows, diagnostics=[])
