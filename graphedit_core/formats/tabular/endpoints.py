"""Detection of the source and target columns of an edge table."""

import re
from dataclasses import dataclass, replace
from itertools import combinations

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import are_paired_names, match_endpoint_names, normalize_name
from graphedit_core.formats.options import AmbiguousInput, ReadOptions
from graphedit_core.formats.tabular.column_evidence import (
    WEIGHTS,
    ColumnProfile,
    ValueType,
    compute_overlap,
    profile_columns,
    score_endpoint_column,
)
from graphedit_core.formats.tabular.grid import Table
from graphedit_core.formats.tabular.headers import check_has_two_columns, is_row_number_column
from graphedit_core.network.network import ENDPOINT_COLUMNS

_MAX_SMALL_INTEGER = 100


@dataclass(frozen=True)
class _EndpointPair:
    source: ColumnProfile
    target: ColumnProfile
    score: float
    is_linked: bool  # by their names or by shared values, and not only by position

    @property
    def names(self) -> tuple[str, str]:
        return self.source.name, self.target.name

    @property
    def node_count(self) -> int:
        return len(self.source.distinct_values | self.target.distinct_values)


def add_cytoscape_endpoints(table: Table) -> Table:
    """Add `source` and `target` to a Cytoscape export, which has them only in edge names such as `a (binds) b`."""
    rows = table.rows
    if "interaction" not in rows or match_endpoint_names(list(rows)):
        return table
    for column_name in ("shared name", "name"):
        if column_name in rows and rows[column_name].str.fullmatch(r".+ \(.*\) .+").all():
            pairs = [
                edge_name.split(f" ({interaction}) ", 1)
                for edge_name, interaction in zip(rows[column_name], rows["interaction"], strict=True)
            ]
            if all(len(pair) == 2 for pair in pairs):
                endpoints = pd.DataFrame(pairs, rows.index, ["source", "target"], dtype="str")
                return replace(table, rows=rows.assign(**endpoints))
    return table


def drop_row_number_columns(table: Table) -> pd.DataFrame:
    """Drop the leading index columns that pandas and R write. A column with any other name is data."""
    rows = table.rows
    while table.header_line and rows.shape[1] > 2 and is_row_number_column(rows.iloc[:, 0]):
        name = normalize_name(rows.columns[0])
        is_unnamed = re.fullmatch(r"column1|unnamed0\d?|", name) is not None
        if not (is_unnamed or (name in ("index", "level0") and _counts_rows(rows.iloc[:, 0]))):
            break
        rows = rows.iloc[:, 1:]
    return rows


def resolve_endpoint_columns(table: Table, options: ReadOptions) -> tuple[str, str]:
    """Return the names of the source and target columns, from `options` or by detection."""
    source = resolve_column_name(table.rows, options.source)
    target = resolve_column_name(table.rows, options.target)
    if source is not None and source == target:
        raise InputError(f"source and target are both the column {source!r}.")
    if source is not None and target is not None:
        return source, target
    check_has_two_columns(table.rows)
    rows = drop_row_number_columns(table)
    specified_column = source or target
    if specified_column is not None and specified_column not in rows:
        rows = table.rows
    leading_names = list(rows.columns[:2])
    is_conventional = list(map(normalize_name, leading_names)) == ENDPOINT_COLUMNS
    is_only_pair = rows.shape[1] == 2 and (not table.header_line or match_endpoint_names(leading_names) == (0, 1))
    if specified_column is None and (is_only_pair or (is_conventional and not _has_other_source_column(rows))):
        return leading_names[0], leading_names[1]

    pairs = _rank_endpoint_pairs(rows, specified_column, has_header=bool(table.header_line))
    selected_pair = _select_endpoint_pair(pairs, has_primary_key=_has_primary_key(pairs))
    # Evidence never overrules the names source and target without a question.
    conventional_pairs = [pair for pair in pairs if list(map(normalize_name, pair.names)) == ENDPOINT_COLUMNS]
    if selected_pair and (specified_column or not conventional_pairs or selected_pair is conventional_pairs[0]):
        first, second = selected_pair.names
        return (second, first) if source == second or target == first else (first, second)
    option = "source" if source is None else "target"
    ranked_names = [name for pair in pairs for name in pair.names]
    choices = {name: name for name in [*ranked_names, *table.rows.columns] if name != specified_column}
    hint = " If this is a node table, add the edge list." if "id" in map(normalize_name, rows.columns) else ""
    raise AmbiguousInput(f"It is not clear which column holds the {option} of each edge.{hint}", option, choices)


def resolve_column_name(rows: pd.DataFrame, name: str | None) -> str | None:
    """Return the column that matches `name` exactly or after normalization."""
    if name is None or name in rows:
        return name
    for column_name in rows.columns:
        if normalize_name(column_name) == normalize_name(name):
            return column_name
    raise InputError(f"The table has no column {name!r}. Its columns are {', '.join(map(repr, rows.columns[:12]))}.")


def _counts_rows(column: pd.Series) -> bool:
    numbers = column.astype(float)
    return len(numbers) > 0 and numbers.iloc[0] <= 1 and bool((numbers.diff().iloc[1:] == 1).all())


def _has_other_source_column(rows: pd.DataFrame) -> bool:
    """Return whether the leading column `source` may be a provenance, because only another column shares targets."""
    source, target, *others = profile_columns(rows)
    return any(_is_rival_source(other, source, target) and compute_overlap(other, target) > 0 for other in others)


def _is_rival_source(other: ColumnProfile, source: ColumnProfile, target: ColumnProfile) -> bool:
    """Return whether `other` may contain the sources, although another column is named "source"."""
    if normalize_name(source.name) != "source" or source.value_type != ValueType.TEXT:
        return False
    if other is source or other is target or other.describes_values or other.value_type != target.value_type:
        return False
    has_more_values = len(other.distinct_values) >= len(source.distinct_values)
    return has_more_values and not source.is_unique and compute_overlap(source, target) == 0


def _has_primary_key(pairs: list[_EndpointPair]) -> bool:
    """Return whether the first column is `id`, as in a node table."""
    return any(pair.source.is_primary_key and normalize_name(pair.source.name) == "id" for pair in pairs)


def _rank_endpoint_pairs(rows: pd.DataFrame, specified_column: str | None, *, has_header: bool) -> list[_EndpointPair]:
    """Score each pair of columns that includes `specified_column`, and return the pairs by descending score."""
    named_pair = tuple(rows.columns[index] for index in match_endpoint_names(list(rows.columns)) or ())
    profiles = profile_columns(rows, (*named_pair, specified_column or ""))
    column_scores = {profile.name: score_endpoint_column(profile) for profile in profiles}
    plausible_names = [profile.name for profile in profiles if not (profile.describes_values or profile.is_primary_key)]
    time_names = [profile.name for profile in profiles if profile.value_type == ValueType.INTEGER_TIME]
    if len(set(plausible_names) - set(time_names)) > 1:
        plausible_names = [name for name in plausible_names if name not in time_names]
    pairs = []
    for left, right in combinations(profiles, 2):
        if specified_column not in (None, left.name, right.name):
            continue
        is_reversed = (right.name, left.name) == named_pair or are_paired_names(right.name, left.name)
        is_reversed = is_reversed or normalize_name(left.name) == "target"
        source = right if is_reversed else left
        target = left if is_reversed else right
        link_score = _score_shared_values(source, target)
        if (source.name, target.name) == named_pair:
            may_be_provenance = any(_is_rival_source(other, source, target) for other in profiles)
            link_score += WEIGHTS.provenance_name_pair if may_be_provenance else WEIGHTS.best_name_pair
        elif are_paired_names(source.name, target.name):
            link_score += WEIGHTS.other_name_pair
        score = column_scores[left.name] + column_scores[right.name] + link_score
        score += _score_positions(left, right, plausible_names, has_header=has_header)
        pairs.append(_EndpointPair(source, target, score, is_linked=link_score > 0))
    return sorted(pairs, key=lambda pair: -pair.score)


def _score_shared_values(left: ColumnProfile, right: ColumnProfile) -> float:
    if left.describes_values or right.describes_values:
        return 0.0
    strength = min(compute_overlap(left, right) / WEIGHTS.full_overlap, 1.0)
    is_small = left.integers and right.integers and min(left.integers[-1], right.integers[-1]) <= _MAX_SMALL_INTEGER
    if strength and left.value_type == right.value_type == ValueType.INTEGER_TIME:
        spans = [(start, end) for start, end in zip(left.values, right.values, strict=True) if start and end]
        if all(start <= end for start, end in spans):  # a period never ends before it starts
            return 0.0
    return strength * (WEIGHTS.shared_small_integers if is_small else WEIGHTS.shared_values)


def _score_positions(
    left: ColumnProfile, right: ColumnProfile, plausible_names: list[str], *, has_header: bool
) -> float:
    score = WEIGHTS.adjacent_columns if right.index == left.index + 1 else 0.0
    value_types = [left.value_type, right.value_type]
    if [left.name, right.name] == plausible_names[:2]:
        if not has_header:
            score += WEIGHTS.leading_columns_without_header
        elif ValueType.TEXT in value_types:
            score += WEIGHTS.leading_text_columns
        else:
            score += WEIGHTS.leading_integer_columns
    if value_types.count(ValueType.TEXT) == 1:
        score += WEIGHTS.mixed_types
        if left.is_consecutive and len(plausible_names) > 2:
            score += WEIGHTS.row_numbers_with_text
    return score


def _select_endpoint_pair(pairs: list[_EndpointPair], *, has_primary_key: bool) -> _EndpointPair | None:
    """Return the best pair, or None if it is implausible or a close rival would give a different network."""
    best_pair = pairs[0]
    if not best_pair.is_linked and (best_pair.score < 0 or has_primary_key):
        return None
    close_pairs = [
        pair
        for pair in pairs
        if pair.score > best_pair.score - WEIGHTS.min_margin
        or (pair.score > 0 and set(pair.names).isdisjoint(best_pair.names) and _describes_endpoints(best_pair, pair))
    ]
    finest_pair = max(close_pairs, key=lambda pair: pair.node_count)
    rivals = [pair for pair in close_pairs if pair is not finest_pair and not _describes_endpoints(pair, finest_pair)]
    return None if rivals else finest_pair


def _describes_endpoints(pair: _EndpointPair, endpoints: _EndpointPair) -> bool:
    """Return whether the values of `pair` are a function of the nodes in `endpoints`, like their names or classes."""
    if not (pair.is_linked and endpoints.is_linked):
        return False
    node_ids = endpoints.source.values + endpoints.target.values
    mappings = set(zip(node_ids, pair.source.values + pair.target.values, strict=True))
    return len(mappings) == len(set(node_ids)) < len(node_ids)
