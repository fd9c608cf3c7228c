"""Layouts with several edges in a row: adjacency lists, survey nominations and PyG's two-row `edge_index`."""

import re
from typing import NoReturn

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import (
    ROLE_NOUNS,
    get_numbered_stem,
    is_known_column_name,
    is_node_name,
    match_endpoint_names,
)
from graphedit_core.formats.options import (
    ADJACENCY_LIST_LAYOUT,
    EDGE_INDEX_LAYOUT,
    EDGE_LIST_LAYOUT,
    MATRIX_LAYOUT,
    NOMINATIONS_LAYOUT,
    WEIGHTED_ADJACENCY_LIST_LAYOUT,
    Diagnostic,
    ReadOptions,
    make_layout_question,
)
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.column_evidence import ColumnProfile, ValueType, profile_columns
from graphedit_core.formats.tabular.direction import get_konect_type
from graphedit_core.formats.tabular.endpoints import drop_row_number_columns, resolve_column_name
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, WHITESPACE_SEPARATOR, Grid, Table, stack_cells
from graphedit_core.formats.text_columns import NUMBER_PATTERN, is_numeric_column, make_string_series
from graphedit_core.network.attribute_tables import RESERVED_NODE_COLUMNS, rename_reserved_columns

_QUOTING_HINT = "If names contain spaces, put them in quotes or separate them with commas."
_LIST_SEPARATOR_PATTERN = r" *[;,|\n] *"
_WEIGHTED_NEIGHBOR_PATTERN = rf"(.+?) *[:=(] *({NUMBER_PATTERN})\)?"  # oak:2 or oak(2)
_MIN_EDGE_INDEX_LENGTH = 4  # shorter rows are edges with a weight
_CERTAIN_EDGE_INDEX_LENGTH = 13
_MIN_NOMINEE_OVERLAP = 0.3  # fraction of a column's names that are also respondents


def parse_adjacency_rows(cells: pd.DataFrame) -> ParsedNetwork:
    """Parse rows that each contain a node followed by its neighbors."""
    return _link_row_nodes(cells.iloc[:, 0], stack_cells(cells.iloc[:, 1:]))


def parse_weighted_adjacency_rows(cells: pd.DataFrame) -> ParsedNetwork:
    """Parse rows of a node followed by neighbors and weights, in alternate cells or as `neighbor:weight`."""
    entries = stack_cells(cells.iloc[:, 1:])
    if entries.str.fullmatch(_WEIGHTED_NEIGHBOR_PATTERN).all():
        pairs = entries.str.extract(f"^{_WEIGHTED_NEIGHBOR_PATTERN}$")
        targets = pairs[0]
        weights = pairs[1]
    else:
        unpaired_mask = entries.groupby(level=0).size() % 2 == 1
        if unpaired_mask.any():
            raise InputError(f"Line {unpaired_mask.idxmax()} has a neighbour without a weight.")
        targets = entries.iloc[::2]
        weights = entries.iloc[1::2]
    parsed = _link_row_nodes(cells.iloc[:, 0], targets)
    parsed.edges["weight"] = weights.array
    return parsed


def get_adjacency_cells(grid: Grid, options: ReadOptions) -> pd.DataFrame:
    """Return the rows of an adjacency list, without a header such as `node,neighbours`."""
    if options.header is not None:
        return grid.cells.loc[options.header + 1 :]
    first_row = grid.cells.iloc[0].dropna().tolist()
    body = grid.cells.iloc[1:]
    is_header = len(first_row) > 1 and all(is_known_column_name(re.sub("[0-9]", "", cell)) for cell in first_row[:2])
    return body if is_header and not stack_cells(body).isin(first_row).any() else grid.cells


def check_adjacency_list(cells: pd.DataFrame, grid: Grid) -> None:
    """Raise `AmbiguousInput` if `cells`, the rows of a table without endpoint names, may be an adjacency list."""
    sample = cells.head(SAMPLE_ROW_COUNT)
    if len(sample) < 2 or not cells.iloc[:, 0].is_unique or any(map(get_konect_type, grid.comments.values())):
        return
    present_mask = sample.notna().to_numpy()
    cell_counts = present_mask.sum(axis=1)
    if cell_counts.max() < 3 or (present_mask[:, 1:] > present_mask[:, :-1]).any():  # a gap is a missing attribute
        return
    entries = stack_cells(sample.iloc[:, 1:])
    later_entries = stack_cells(sample.iloc[:, 2:])
    is_ragged = cell_counts.min() < cell_counts.max()
    layouts = []
    has_weight_pairs = (cell_counts % 2 == 1).all() and cell_counts.max() > 3 and is_numeric_column(entries.iloc[1::2])
    repeats_nodes = stack_cells(sample.iloc[:, 3::2]).isin(sample.iloc[:, 0]).any()
    has_weight_suffixes = entries.str.fullmatch(_WEIGHTED_NEIGHBOR_PATTERN).all()
    if has_weight_suffixes or (has_weight_pairs and (is_ragged or repeats_nodes)):
        layouts.append(WEIGHTED_ADJACENCY_LIST_LAYOUT)
    known_fraction = later_entries.isin(stack_cells(sample.iloc[:, :2])).mean()
    are_integers = entries.str.fullmatch("[0-9]+").all()
    are_names = not entries.str.fullmatch(NUMBER_PATTERN).any()
    if is_ragged:
        may_be_neighbors = known_fraction > 0 or are_integers or are_names
    else:
        may_be_neighbors = known_fraction > 0.5 and (are_names or (are_integers and cell_counts[0] > 3))
        may_be_neighbors = may_be_neighbors and sample.iloc[:, 1].isin(sample.iloc[:, 0]).any()
    if may_be_neighbors:
        layouts.append(ADJACENCY_LIST_LAYOUT)
        if cell_counts[0] == cell_counts.max() and not entries.isin([sample.iloc[0, 0]]).any():  # a possible header
            layouts.append(NOMINATIONS_LAYOUT)
    if layouts:
        question = f"Line {sample.index[cell_counts.argmax()]} could be one edge, or a node with several neighbours."
        raise make_layout_question(question, EDGE_LIST_LAYOUT, *layouts)


def check_unquoted_names(rows: pd.DataFrame, grid: Grid) -> None:
    """Reject headerless, whitespace-delimited rows in which names with spaces may have been split."""
    if grid.separator != WHITESPACE_SEPARATOR or any(map(get_konect_type, grid.comments.values())):
        return
    word_mask = rows.iloc[:SAMPLE_ROW_COUNT, 2:4].map(lambda cell: isinstance(cell, str) and cell.isalpha())
    has_named_endpoints = not is_numeric_column(rows.iloc[:SAMPLE_ROW_COUNT, 0])
    if has_named_endpoints and word_mask.shape[1] == 2 and word_mask.all(axis=1).mean() > 0.5:
        line_number = word_mask.all(axis=1).idxmax()
        raise InputError(f"Line {line_number} is a sequence of words, not two names. {_QUOTING_HINT}")
    field_counts = rows.notna().sum(axis=1) if grid.field_counts is None else grid.field_counts[rows.index]
    if field_counts.nunique() > 1 and field_counts.max() > 2 and not is_numeric_column(stack_cells(rows.iloc[:, 2:])):
        line_number = field_counts.ne(field_counts.iloc[0]).idxmax()
        raise InputError(
            f"Line {line_number} has {field_counts[line_number]} fields and the first row has {field_counts.iloc[0]}. "
            f"{_QUOTING_HINT}"
        )


def parse_edge_index(grid: Grid, options: ReadOptions) -> ParsedNetwork | None:
    """Parse a row of sources above a row of targets. Return None for another layout."""
    is_forced = options.layout == EDGE_INDEX_LAYOUT
    if not is_forced and (options.layout or options.source or options.target or len(grid.cells) > 3):
        return None
    rows = grid.cells.loc[(options.header or 0) + 1 :].head(4).to_numpy(object, na_value=None).tolist()
    if len(rows) == 3:  # pandas' default labels: 0, 1, 2 above the columns, and optionally beside the rows
        label_count = 1 if rows[0][0] is None else 0
        if rows[0][label_count:] == [str(index) for index in range(len(rows[0]) - label_count)]:
            rows = [row[label_count:] for row in rows[1:]]
    has_row_labels = len(rows) > 1 and match_endpoint_names([row[0] for row in rows[:2]]) == (0, 1)
    if not all(map(all, rows)) or not (len(rows) == 2 or has_row_labels) or len(grid.cells) > 4:
        if is_forced:
            raise InputError("An edge_index must be two complete rows: the sources, then the targets.")
        return None
    if has_row_labels:
        is_edge_header = match_endpoint_names(rows[0]) is not None
        parsed = build_edge_index_network(rows[0][1:], rows[1][1:])
        parsed.edges = parsed.edges.assign(**{row[0]: make_string_series(row[1:]) for row in rows[2:]})
        return None if is_edge_header or not len(parsed.edges) else parsed
    parsed = build_edge_index_network(rows[0], rows[1])
    if is_forced:
        return parsed
    are_integers = stack_cells(parsed.edges).str.fullmatch("[0-9]+").all()
    is_binary = set(rows[0] + rows[1]) <= {"0", "1"}
    shares_names = len(set(rows[0]) & set(rows[1])) > 1 and len(rows[0]) > len(set(rows[0]))
    if len(rows[0]) < _MIN_EDGE_INDEX_LENGTH or is_binary or not (are_integers or shares_names):
        return None
    if len(rows[0]) < _CERTAIN_EDGE_INDEX_LENGTH or not are_integers:
        _raise_ambiguous_edge_index()
    return parsed


def build_edge_index_network(sources: list[str], targets: list[str]) -> ParsedNetwork:
    if len(sources) != len(targets):
        raise InputError(f"The edge_index has {len(sources):,} sources and {len(targets):,} targets.")
    edges = pd.DataFrame({"source": make_string_series(sources), "target": make_string_series(targets)})
    if stack_cells(edges).str.fullmatch(r"[0-9]\.[0-9]{18}e\+0[0-9]").all():  # the default of numpy.savetxt
        edges = edges.astype(float).astype(np.int64).astype("str")
    diagnostic = Diagnostic("The first row has the sources, and the second row the targets.", is_warning=False)
    return ParsedNetwork(None, edges, diagnostics=[diagnostic])


def parse_nominations(table: Table, options: ReadOptions) -> ParsedNetwork | None:
    """Parse one row per respondent, with several columns of nominees or a list in a cell. Return None otherwise."""
    is_forced = options.layout == NOMINATIONS_LAYOUT
    rows = drop_row_number_columns(table)
    if not is_forced:
        endpoint_indices = match_endpoint_names(list(rows.columns))
        has_endpoint_names = endpoint_indices and not get_numbered_stem(rows.columns[endpoint_indices[0]])
        if options.layout or options.source or options.target or has_endpoint_names or not table.header_line:
            return None
    profiles = [profile for profile in profile_columns(rows) if not profile.describes_values]
    respondent_name = resolve_column_name(rows, options.source)
    candidates = [
        (profile, _find_nominee_columns(profile, profiles))
        for profile in profiles
        if profile.name == respondent_name or not (respondent_name or get_numbered_stem(profile.name))
        if not profile.missing_fraction and (profile.is_unique or is_forced)
    ]
    if not candidates:
        if is_forced:
            raise InputError("No column names a respondent in every row. Set source to that column.")
        return None
    respondent, nominees = max(candidates, key=lambda pair: _count_respondents(*pair))
    has_lists = any(_contains_lists(respondent, nominee) for nominee in nominees)
    if is_forced and not nominees:
        nominees = [profile for profile in profiles if profile is not respondent]
    elif not is_forced:
        stems = {get_numbered_stem(nominee.name) for nominee in nominees}
        is_numbered = len(stems) == 1 and "" not in stems
        names_respondents = _count_respondents(respondent, nominees) > 0
        min_nominee_count = 2 if names_respondents or stems <= ROLE_NOUNS else 3  # otherwise two are the endpoints
        if not has_lists and len(nominees) < min_nominee_count:
            return None
        if not has_lists and respondent.value_type != ValueType.TEXT:
            has_gaps = any(nominee.missing_fraction for nominee in nominees)
            if not (is_numbered or all(is_node_name(nominee.name) for nominee in nominees)):
                return None
            if len(nominees) == 2 and respondent.is_primary_key and not has_gaps:  # numbered edges: id,node1,node2
                return None
        if not (is_numbered and names_respondents and respondent.value_type == ValueType.TEXT):
            question = f"Each row could be one edge, or link its {respondent.name!r} to several nodes."
            raise make_layout_question(question, NOMINATIONS_LAYOUT, EDGE_LIST_LAYOUT)
    return _build_nomination_network(rows, respondent, nominees)


def _link_row_nodes(sources: pd.Series, targets: pd.Series) -> ParsedNetwork:
    """Link each target to the source with the same line number."""
    if sources.hasnans:
        raise InputError(f"Line {sources.isna().idxmax()} does not start with a node.")
    edges = pd.DataFrame({"source": sources[targets.index].array, "target": targets.array})
    return ParsedNetwork(pd.DataFrame({ID_COLUMN: pd.concat([sources, targets]).unique()}), edges)


def _raise_ambiguous_edge_index() -> NoReturn:
    question = "These two rows could be the sources and the targets of many edges, or two edges."
    raise make_layout_question(question, EDGE_INDEX_LAYOUT, EDGE_LIST_LAYOUT, MATRIX_LAYOUT)


def _get_names(respondent: ColumnProfile, nominee: ColumnProfile) -> set[str]:
    if not _contains_lists(respondent, nominee):
        return nominee.distinct_values
    return {name for value in nominee.distinct_values for name in re.split(_LIST_SEPARATOR_PATTERN, value)}


def _contains_lists(respondent: ColumnProfile, nominee: ColumnProfile) -> bool:
    """Return whether a cell that is not itself a respondent lists several names, including a respondent."""
    other_values = nominee.distinct_values - respondent.distinct_values
    return any(
        not respondent.distinct_values.isdisjoint(re.split(_LIST_SEPARATOR_PATTERN, value))
        for value in other_values
        if len(value) < 10_000
    )


def _count_respondents(respondent: ColumnProfile, nominees: list[ColumnProfile]) -> int:
    return sum(len(_get_names(respondent, nominee) & respondent.distinct_values) for nominee in nominees)


def _find_nominee_columns(respondent: ColumnProfile, profiles: list[ColumnProfile]) -> list[ColumnProfile]:
    """Return the columns that name other respondents, with their numbered siblings such as "Friend 3"."""
    others = [profile for profile in profiles if profile is not respondent]
    matches = [
        profile
        for profile in others
        if _count_respondents(respondent, [profile]) > _MIN_NOMINEE_OVERLAP * len(_get_names(respondent, profile))
        if profile.values != respondent.values
    ]
    stems = {get_numbered_stem(profile.name) for profile in matches}
    if not matches:
        stems = {stem for profile in others if is_node_name(stem := get_numbered_stem(profile.name))}
    stems.discard("")
    if stems and respondent.value_type != ValueType.TEXT:  # other integer columns overlap by chance
        matches = []
    matched_names = {profile.name for profile in matches}
    return [profile for profile in others if profile.name in matched_names or get_numbered_stem(profile.name) in stems]


def _build_nomination_network(
    rows: pd.DataFrame, respondent: ColumnProfile, nominees: list[ColumnProfile]
) -> ParsedNetwork:
    """Return an edge per nominee, with the column that named it. The other columns are node attributes."""
    if not nominees:
        raise InputError(f"The table has no column of nominees beside {respondent.name!r}.")
    entries = []
    for nominee in nominees:
        names = rows[nominee.name].dropna()
        if _contains_lists(respondent, nominee):
            names = names.str.split(_LIST_SEPARATOR_PATTERN, regex=True).explode().astype("str")
        is_placeholder = names.str.lower().isin(["", "-", "na", "n/a", "none"]) & ~names.isin(rows[respondent.name])
        entries.append(pd.DataFrame({"target": names[~is_placeholder], "nomination": nominee.name}))
    nominations = pd.concat(entries).sort_index(kind="stable")
    parsed = _link_row_nodes(rows[respondent.name], nominations["target"])
    parsed.edges["nomination"] = nominations["nomination"].array
    nominee_names = [nominee.name for nominee in nominees]
    attributes = rename_reserved_columns(rows.drop(columns=[respondent.name, *nominee_names]), RESERVED_NODE_COLUMNS)
    if rows[respondent.name].is_unique and parsed.nodes is not None:
        parsed.nodes = parsed.nodes.join(attributes.reset_index(drop=True))
    else:
        parsed.edges = parsed.edges.join(attributes.loc[nominations.index].reset_index(drop=True), rsuffix=" 2")
    message = f"Edges link the column {respondent.name!r} to each name in {', '.join(map(repr, nominee_names))}."
    parsed.diagnostics.append(Diagnostic(message, is_warning=False))
    return parsed
