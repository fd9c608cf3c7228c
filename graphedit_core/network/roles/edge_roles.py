"""Selection of the time column and the weight column of an edge table."""

from collections.abc import Iterable

import numpy as np

from graphedit_core.errors import InputError
from graphedit_core.network.roles.cells import MIN_VALID_FRACTION, Column
from graphedit_core.network.roles.names import (
    CATEGORY_TOKENS,
    IDENTIFIER_TOKENS,
    build_vocabulary,
    has_token,
    tokenize_name,
)
from graphedit_core.network.roles.times import is_date_text, parse_times
from graphedit_core.network.weights import WEIGHT_NAMES

# By priority: instants, then calendar units from the coarsest, because a finer unit may be cyclic.
_TIME_TOKENS = (
    build_vocabulary(
        "time timestamp datetime date ts epoch unixtime utc when created sent published occurred timestep"
        " datum zeit fecha tiempo temps дата время 时间 日期 日時 날짜"
    ),
    build_vocabulary("year yr jahr año année год 年"),
    build_vocabulary("t step tick period wave round snapshot frame season start begin onset since"),
    build_vocabulary("quarter month week"),
    build_vocabulary("day"),
    build_vocabulary("hour"),
)
_TIME_PREFIX_TOKENS = build_vocabulary("time timestamp datetime date year datum fecha дата")
_TIME_SUFFIX_TOKENS = build_vocabulary("id index idx no nr number on s sec seconds ms millis us ns unix")
_SECONDARY_TIME_TOKENS = build_vocabulary("end stop until last updated modified deleted expiry expires closed")
_DURATION_TOKENS = build_vocabulary(
    "duration elapsed spent travel transit trip flight air drive driving walk walking ride run running flow wait"
    " waiting response lead delay lag diff delta total avg mean median per of zone minutes mins"
)
_ENDPOINT_TOKENS = build_vocabulary("source target src dst from to node lat lon lng latitude longitude x y")
_WEIGHT_TOKENS = frozenset(WEIGHT_NAMES) | build_vocabulary(
    "counts num n total freq volume flow duration similarity correlation confidence intensity dist wt"
)
_YEAR_RANGE = (1800, 2100)
_UNNAMED_DATE_RANGE = (6.3e8, 2.2e9)  # epoch seconds from 1990 to 2039
_MIN_ROW_NUMBER_COUNT = 10  # fewer consecutive integers are plausible weights


def find_time_column(columns: Iterable[Column], notes: list[str]) -> str | None:
    """Return the name of the first usable time column by priority, and append to `notes` what was left out."""
    candidates = [column for column in columns if _is_time_candidate(column)]
    candidates.sort(key=_rank_time_column)
    for column in candidates:
        try:
            column_notes = check_time_column(column)
        except InputError as error:
            notes.append(f"{error} It is not used as the time.")
            continue
        if not column.is_constant:
            notes.extend(column_notes)
            return column.name
    return None


def find_weight_column(columns: Iterable[Column], notes: list[str]) -> str | None:
    """Return the name of the first usable weight column by priority, and append to `notes` what was left out."""
    by_name = {column.name: column for column in columns}
    standard_names = [name for name in by_name if name.lower() in WEIGHT_NAMES]
    standard_names.sort(key=lambda name: WEIGHT_NAMES.index(name.lower()))
    for name in standard_names:
        try:
            column_notes = check_weight_column(by_name[name])
        except InputError as error:
            notes.append(f"{error} It is not used as the weight.")
            continue
        if not by_name[name].is_constant:
            notes.extend(column_notes)
            return name
    candidates = [name for name, column in by_name.items() if name not in standard_names and _is_quantity(column)]
    named_candidates = [name for name in candidates if has_token(name, _WEIGHT_TOKENS)]
    if len(candidates) > 1 and not named_candidates:
        listed = ", ".join(map(repr, candidates[:5]))
        notes.append(f"Several edge columns hold numbers ({listed}) and none is named as a weight, so none is used.")
        return None
    for name in named_candidates or candidates:
        try:
            notes.extend(check_weight_column(by_name[name]))
        except InputError as error:
            notes.append(f"{error} It is not used as the weight.")
            continue
        return name
    return None


def check_time_column(column: Column) -> list[str]:
    """Return notes on the invalid values of `column`. Raises `InputError` if it cannot be the time column."""
    times = parse_times(column)
    return _check_parsed_values(column, times.values, "a date" if times.is_date else "a finite number")


def check_weight_column(column: Column) -> list[str]:
    """Return notes on the invalid values of `column`. Raises `InputError` if it cannot be the weight column."""
    if column.numbers is None and (column.has_temporal_dtype or not column.sample.empty):
        raise InputError(f"The edge column {column.name!r} holds values that are not numbers.")
    numbers = np.full(len(column), np.nan) if column.numbers is None else column.numbers
    return _check_parsed_values(column, numbers, "a finite number")


def _check_parsed_values(column: Column, parsed: np.ndarray, expected: str) -> list[str]:
    invalid = column.find_invalid_cells(parsed)
    valid_count = np.count_nonzero(~np.isnan(parsed))
    if invalid.empty:
        if valid_count == 0:
            raise InputError(f"The edge column {column.name!r} has no observed values.")
        return []
    cell_count = valid_count + len(invalid)
    problem = (
        f"The edge column {column.name!r} has a value that is not {expected} in {len(invalid):,} of {cell_count:,}"
        f" rows, such as {invalid.min()[:40]!r}."
    )
    if valid_count < MIN_VALID_FRACTION * cell_count:
        raise InputError(problem)
    return [f"{problem} Those values are left out."]


def _find_time_name_rank(name: str) -> int | None:
    """Return the index in `_TIME_TOKENS` that `name` matches, or None, also for a duration or a weight.

    The last token before any suffix decides, or else a leading token such as "date": "start_node" is not a time.
    """
    tokens = tokenize_name(name)
    if not tokens or has_token(name, _DURATION_TOKENS | _WEIGHT_TOKENS) or tokens[-1] in CATEGORY_TOKENS:
        return None
    if len(tokens) > 1 and tokens[-1] == "at":
        return 0
    if tokens[0] == "start" and tokens[-1] in IDENTIFIER_TOKENS:
        return None
    heads = [token for token in tokens if token not in _TIME_SUFFIX_TOKENS and not token.isdecimal()][-1:]
    if tokens[0] in _TIME_PREFIX_TOKENS:
        heads.append(tokens[0])
    return next((rank for rank, vocabulary in enumerate(_TIME_TOKENS) if not vocabulary.isdisjoint(heads)), None)


def _has_date_values(column: Column) -> bool:
    if column.has_temporal_dtype:
        return column.values.dtype.kind != "m"
    if column.numbers is None:
        return is_date_text(column)
    if column.is_constant:
        return False
    if not has_token(column.name, _TIME_TOKENS[0]) and _has_non_time_name(column.name):
        return False
    times = parse_times(column)
    if not times.is_date:
        return False
    if _find_time_name_rank(column.name) is not None:
        return True
    return bool(np.nanmin(times.values) >= _UNNAMED_DATE_RANGE[0] and np.nanmax(times.values) <= _UNNAMED_DATE_RANGE[1])


def _has_non_time_name(name: str) -> bool:
    return has_token(name, _WEIGHT_TOKENS | IDENTIFIER_TOKENS | CATEGORY_TOKENS | _ENDPOINT_TOKENS)


def _is_time_candidate(column: Column) -> bool:
    if _find_time_name_rank(column.name) is not None:
        return not column.is_binary or column.name.lower() in _TIME_TOKENS[0]
    if column.is_integer and not _has_non_time_name(column.name):
        years = column.distinct_numbers
        if years[0] >= _YEAR_RANGE[0] and years[-1] <= _YEAR_RANGE[1]:
            return True
    return _has_date_values(column)


def _rank_time_column(column: Column) -> tuple[bool, bool, int]:
    name_rank = _find_time_name_rank(column.name)
    return (
        has_token(column.name, _SECONDARY_TIME_TOKENS),
        not _has_date_values(column),
        len(_TIME_TOKENS) if name_rank is None else name_rank,
    )


def _is_quantity(column: Column) -> bool:
    """Return whether `column` holds numbers that are not flags, times, ids, class codes or endpoint attributes."""
    if column.numbers is None or column.is_constant or column.is_binary or _is_time_candidate(column):
        return False
    if has_token(column.name, _WEIGHT_TOKENS):
        return not has_token(column.name, IDENTIFIER_TOKENS) or not column.is_integer
    if has_token(column.name, _ENDPOINT_TOKENS):
        return False
    if column.is_integer and has_token(column.name, IDENTIFIER_TOKENS | CATEGORY_TOKENS):
        return False
    return not column.is_row_number or len(column.finite_numbers) < _MIN_ROW_NUMBER_COUNT
