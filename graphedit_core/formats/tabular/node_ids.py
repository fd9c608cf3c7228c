"""Selection of the id column of a node table, by the scores in `column_evidence`."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import (
    ID_COLUMN_NAMES,
    is_id_name,
    is_node_name,
    is_row_number_name,
    make_unique_names,
    normalize_name,
    split_words,
)
from graphedit_core.formats.options import (
    FIRST_INDEX_BY_LINK_REFERENCE,
    LINK_REFERENCE_LABELS,
    AmbiguousInput,
    ReadOptions,
)
from graphedit_core.formats.tabular.column_evidence import WEIGHTS, ColumnProfile, ValueType, profile_columns
from graphedit_core.formats.tabular.endpoints import resolve_column_name
from graphedit_core.formats.tabular.grid import Table
from graphedit_core.formats.tabular.two_mode import get_id_prefix
from graphedit_core.formats.text_columns import find_indices, format_ids, make_sequential_ids

_MAX_NAMED_CANDIDATES = 50


class RowReferences(NamedTuple):
    table: Table
    id_column: str
    node_ids: pd.Index  # the id of the row that each node of the network refers to


def format_table_ids(column: pd.Series, node_ids: pd.Index) -> pd.Series:
    """Return the column as strings, with the prefix of its node type if `node_ids` are those of a two-mode table."""
    ids = format_ids(column)
    prefix = f"{get_id_prefix(str(column.name))} "
    if not node_ids.str.startswith(prefix).any() or (find_indices(node_ids, ids) >= 0).any():
        return ids
    return prefix + ids


def compute_id_coverage(table: Table, node_ids: pd.Index) -> dict[str, float]:
    """Return the fraction of `node_ids` in each candidate id column."""
    return {profile.name: fraction for profile, fraction in _profile_candidates(table, node_ids)}


def detect_id_column(table: Table, node_ids: pd.Index, endpoint_columns: dict[str, str]) -> str:
    """Return the id column. Raise `AmbiguousInput` if none has the ids, or a close rival would join other rows."""
    endpoint_words = {word for name in endpoint_columns.values() for word in split_words(name)}
    scores = {
        profile.name: _score_id_column(profile, fraction, endpoint_words)
        for profile, fraction in _profile_candidates(table, node_ids)
        if fraction > 0 or not len(table.rows)
    }
    ranked_names = sorted(scores, key=lambda name: -scores[name])
    if not ranked_names:
        question = f"No column holds the ids that the edges use, such as {node_ids[0]!r}."
        raise AmbiguousInput(question, "node_id", {name: name for name in table.rows.columns})
    best_name = ranked_names[0]
    best_ids = format_ids(table.rows[best_name])
    rivals = [
        name
        for name in ranked_names[1:]
        if scores[name] > scores[best_name] - WEIGHTS.min_margin and not format_ids(table.rows[name]).equals(best_ids)
    ]
    if rivals and len(node_ids):
        question = f"The columns {best_name!r} and {rivals[0]!r} both hold ids that the edges use."
        raise AmbiguousInput(question, "node_id", {name: name for name in ranked_names})
    return best_name


def resolve_row_references(
    table: Table, node_ids: pd.Index, endpoint_columns: dict[str, str], options: ReadOptions
) -> RowReferences | None:
    """Map endpoints that are row positions, as in tidygraph, to the ids of those rows. Return None if they are ids."""
    reference = options.links if endpoint_columns else "ids"  # in a document, `links` applies to its own nodes
    if reference is None and options.node_id is None:
        reference = _detect_link_reference(table, node_ids, endpoint_columns)
    if reference not in FIRST_INDEX_BY_LINK_REFERENCE:
        return None
    positions = make_sequential_ids(len(table.rows), FIRST_INDEX_BY_LINK_REFERENCE[reference])
    row_indices = find_indices(node_ids, positions)
    if (row_indices < 0).any():
        raise InputError(f"{node_ids[row_indices.argmin()]!r} is not the position of one of {len(positions):,} rows.")
    name_columns = [
        profile.name
        for profile in profile_columns(table.rows)
        if profile.index == 0 or normalize_name(profile.name) in ID_COLUMN_NAMES
        if table.rows[profile.name].is_unique and not table.rows[profile.name].hasnans
        if profile.value_type == ValueType.TEXT or is_id_name(profile.name)
    ]
    id_column = resolve_column_name(table.rows, options.node_id) or next(iter(name_columns), None)
    if id_column is None:
        id_column = make_unique_names([*table.rows.columns, "position"])[-1]
        table = replace(table, rows=table.rows.assign(**{id_column: positions.array}))
    return RowReferences(table, id_column, pd.Index(format_ids(table.rows[id_column]).array.take(row_indices)))


def _profile_candidates(table: Table, node_ids: pd.Index) -> list[tuple[ColumnProfile, float]]:
    """Return each column that may contain ids, with the fraction of `node_ids` in it."""
    id_names = [name for name in table.rows.columns if normalize_name(name) in ID_COLUMN_NAMES or is_id_name(name)]
    candidates = []
    for profile in profile_columns(table.rows, tuple(id_names[:_MAX_NAMED_CANDIDATES])):
        ids = format_table_ids(table.rows[profile.name], node_ids).dropna()
        if normalize_name(profile.name) in ID_COLUMN_NAMES or profile.index == 0 or ids.is_unique:
            candidates.append((profile, float((find_indices(node_ids, ids) >= 0).mean()) if len(node_ids) else 1.0))
    return candidates


def _score_id_column(profile: ColumnProfile, coverage: float, endpoint_words: set[str]) -> float:
    score = WEIGHTS.id_coverage * coverage
    name = normalize_name(profile.name)
    type_words = set(split_words(profile.name)) - {"id"}
    if type_words and type_words <= endpoint_words:
        score += WEIGHTS.endpoint_header_name
    if name in ("id", "nodeid", "idid"):
        score += WEIGHTS.id_name
    elif is_row_number_name(profile.name) and profile.is_consecutive:
        score += WEIGHTS.unnamed_row_numbers if profile.name == "column 1" else WEIGHTS.row_number_name
    elif name in ID_COLUMN_NAMES or is_node_name(profile.name) or is_id_name(profile.name):
        score += WEIGHTS.node_name
    elif profile.describes_values:
        score += WEIGHTS.value_column
    if profile.index == 0 and not (profile.is_consecutive and is_row_number_name(profile.name)):
        score += WEIGHTS.first_column
    return score if profile.is_unique else score + WEIGHTS.duplicate_ids


def _detect_link_reference(table: Table, node_ids: pd.Index, endpoint_columns: dict[str, str]) -> str:
    """Return a key of `LINK_REFERENCE_LABELS`. Raise `AmbiguousInput` if the endpoints may be row positions."""
    if not len(node_ids) or not node_ids.str.fullmatch("0|[1-9][0-9]{0,9}").all():
        return "ids"
    positions = node_ids.astype(int)
    references = [
        reference
        for reference, first_index in FIRST_INDEX_BY_LINK_REFERENCE.items()
        if first_index <= positions.min() and positions.max() < first_index + len(table.rows)
    ]
    if not references:
        return "ids"
    candidates = _profile_candidates(table, node_ids)
    is_tidygraph = [endpoint_columns["source"], endpoint_columns["target"]] == ["from", "to"]
    for profile, fraction in candidates:
        is_id_column = profile.index == 0 or is_id_name(profile.name)
        if not is_tidygraph:
            is_id_column = is_id_column or fraction == 1 or is_node_name(profile.name)
        if is_id_column and fraction >= 0.5:
            return "ids"
    if is_tidygraph and "row_numbers" in references and not any(fraction for _, fraction in candidates):
        return "row_numbers"
    choices = {reference: LINK_REFERENCE_LABELS[reference] for reference in [*references, "ids"]}
    raise AmbiguousInput("No column holds all the numbers that the edges use, so they may be rows.", "links", choices)
