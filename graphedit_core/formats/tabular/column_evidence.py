"""Evidence that a column contains node ids: its name, the type of its values, and the values that it shares.

The endpoint columns of an edge table and the id column of a node table are both selected by these scores.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import pandas as pd

from graphedit_core.formats.column_names import is_key_name, is_node_name, is_value_name, normalize_name
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT
from graphedit_core.formats.text_columns import MISSING_TOKENS, format_ids

MAX_PROFILED_COLUMNS = 50
_MONTH_PATTERN = r"(?:jan|f[eé][bv]|m[aä]r|a[pvb]r|ma[yi]|ju[nil]|a[ou][gû]|ago|sep|o[ck]t|nov|d[eéi][cz]|ene)[^\W\d]*"
_DATE_PATTERN = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}(?:[ T,].*)?"  # 2021-03-04, 4.3.21 10:00
    r"|[0-9]{1,2}:[0-9]{2}(?::[0-9.]+)? ?(?:[ap]m)?"
    r"|(?:19|20)[0-9]{2}[-/ ]?[QWH][0-9]{1,2}|Q[1-4][-/ ]?(?:19|20)[0-9]{2}"
    r"|(?:19|20)[0-9]{2}[-/][0-9]{1,4}|[0-9]{1,2}/(?:19|20)[0-9]{2}|[0-9]{4}年.*"
    rf"|(?:\w+,? )?[0-9]{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH_PATTERN}\.?(?:[-/, ]*[0-9]{{2,4}}\b.*)?"
    rf"|(?:\w+,? )?{_MONTH_PATTERN}\.?[-/ ](?: ?[0-9]{{1,2}}(?:st|nd|rd|th)?,? .*[0-9].*|(?:19|20)[0-9]{{2}})",
    re.IGNORECASE,
)
_CALENDAR_WORD_PATTERN = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)day|mon|tue|wed|thu|fri|sat|sun|jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?"
    r"|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?",
    re.IGNORECASE,
)
_MEASUREMENT_PATTERN = re.compile(r"[-+]?[0-9]*[.,][0-9]*[1-9][0-9]*(?:[eE][-+]?[0-9]+)?|-[0-9]+|[0-9.,]+ ?%")
_INTEGER_PATTERN = re.compile(r"[-+]?[0-9]{1,40}(?:\s[0-9]{3}){0,4}(?:\.0+)?")
# Years, YYYYMMDD dates, and Unix times in seconds, milliseconds and nanoseconds.
_INTEGER_TIME_RANGES = ((1800, 2100), (19e6, 21e6), (6e8, 2.2e9), (6e11, 2.2e12), (6e17, 2.2e18))
_AMBIGUOUS_NODE_NAMES = ("source", "from", "to", "start", "end")  # also a provenance, or the limits of a period
_BOOLEAN_TOKENS = {"true", "false", "yes", "no"}


class ValueType(Enum):
    TEXT = auto()
    INTEGER = auto()
    INTEGER_TIME = auto()  # integers that may be years or timestamps
    MEASUREMENT = auto()  # dates, fractions, negative numbers and booleans


@dataclass(frozen=True)
class EvidenceWeights:
    """Additive scores of each piece of evidence. They are set by judgment and checked by the tests, not fitted."""

    min_margin: float = 1.5  # a smaller lead over the next candidate raises AmbiguousInput
    # One column
    text_values: float = 1.5
    node_name: float = 1.0  # person, gene, movie_id
    value_name: float = -5.0  # weight, start date
    measurement_values: float = -5.0
    integer_time_values: float = -3.0
    primary_key: float = -5.0  # an id or row-number column with unique values, in an edge table
    category_values: float = -3.0  # constant, or far fewer distinct values than the other columns
    missing_values: float = -4.0  # times the missing fraction
    # A pair of endpoint columns
    best_name_pair: float = 7.0  # source and target, from and to
    provenance_name_pair: float = 2.0  # source and target, if "source" may name where each row came from
    other_name_pair: float = 4.0  # a pair of lower precedence, or "Symbol A" and "Symbol B"
    shared_values: float = 6.0
    shared_small_integers: float = 2.5  # counts and ratings also coincide with small ids
    full_overlap: float = 0.15  # the shared fraction that earns the whole score
    adjacent_columns: float = 1.0
    leading_columns_without_header: float = 3.0
    leading_integer_columns: float = 2.0
    leading_text_columns: float = 1.0
    mixed_types: float = -1.0
    row_numbers_with_text: float = -2.0
    # The id column of a node table
    id_coverage: float = 8.0  # times the fraction of the edges' ids that the column contains
    endpoint_header_name: float = 3.0  # "Member" for edges between "From member" and "To member"
    id_name: float = 2.0
    first_column: float = 0.5
    row_number_name: float = -1.5
    unnamed_row_numbers: float = -0.75  # pandas' index, which may also be the ids
    duplicate_ids: float = -3.0
    value_column: float = -1.0


WEIGHTS = EvidenceWeights()


@dataclass(frozen=True)
class ColumnProfile:
    """Statistics of an evenly spaced sample of a column."""

    name: str
    index: int
    values: list[str | None]
    is_category: bool = False

    @cached_property
    def distinct_values(self) -> set[str]:
        return {value for value in self.values if value is not None and value.lower() not in MISSING_TOKENS}

    @cached_property
    def missing_fraction(self) -> float:
        return self.values.count(None) / max(len(self.values), 1)

    @cached_property
    def integers(self) -> list[int]:
        """The distinct values in ascending order, or [] unless all are integers."""
        numbers = [number for value in self.distinct_values if (number := _parse_integer(value)) is not None]
        return sorted(numbers) if len(numbers) == len(self.distinct_values) else []

    @cached_property
    def value_type(self) -> ValueType:
        # A majority decides, because a column of years may also contain "present".
        numbers = [number for value in self.distinct_values if (number := _parse_integer(value)) is not None]
        if len(numbers) >= len(self.distinct_values) / 2 > 0 and min(numbers) >= 0:
            largest = sorted(numbers)[-2 if len(numbers) > 2 else -1]  # without a possible total
            if any(low <= min(numbers) and largest <= high for low, high in _INTEGER_TIME_RANGES):
                return ValueType.INTEGER_TIME
            if self.integers:
                return ValueType.INTEGER
        if self._get_fraction(_CALENDAR_WORD_PATTERN.fullmatch) == 1:
            return ValueType.MEASUREMENT
        is_numeric = self._get_fraction(lambda value: _INTEGER_PATTERN.fullmatch(value) or _is_measurement(value)) > 0.5
        if is_numeric and self._get_fraction(_is_measurement) > 0:
            return ValueType.MEASUREMENT
        return ValueType.TEXT

    @property
    def is_unique(self) -> bool:
        return len(set(self.values) - {None}) == len(self.values)

    @property
    def is_consecutive(self) -> bool:
        return self.is_unique and bool(self.integers) and self.integers[-1] - self.integers[0] == len(self.values) - 1

    @property
    def is_primary_key(self) -> bool:
        return self.index == 0 and self.is_unique and is_key_name(self.name)

    @cached_property
    def describes_values(self) -> bool:
        """Whether the name or the values indicate an attribute rather than node ids."""
        return self.value_type == ValueType.MEASUREMENT or is_value_name(self.name)

    def _get_fraction(self, predicate: Callable[[str], object]) -> float:
        return len(list(filter(predicate, self.distinct_values))) / max(len(self.distinct_values), 1)


def profile_columns(rows: pd.DataFrame, required_names: tuple[str, ...] = ()) -> list[ColumnProfile]:
    """Profile the first `MAX_PROFILED_COLUMNS` columns, and those in `required_names`."""
    indices = [index for index, name in enumerate(rows) if index < MAX_PROFILED_COLUMNS or name in required_names]
    sample = rows.iloc[:: len(rows) // SAMPLE_ROW_COUNT + 1, indices]
    profiles = [
        ColumnProfile(name, index, format_ids(column).to_numpy(object, na_value=None).tolist())
        for index, (name, column) in zip(indices, sample.items(), strict=True)
    ]
    distinct_counts = sorted(len(profile.distinct_values) for profile in profiles if not profile.describes_values)
    node_count = distinct_counts[-2] if len(distinct_counts) > 2 else 0  # at least two columns are not categories
    max_category_count = min(max(node_count // 10, 1), 30) if node_count > 1 and len(sample) > 2 else 0
    return [
        replace(profile, is_category=True) if len(profile.distinct_values) <= max_category_count else profile
        for profile in profiles
    ]


def score_endpoint_column(profile: ColumnProfile) -> float:
    """Score the evidence that one column contains an endpoint of each edge."""
    score = {
        ValueType.TEXT: WEIGHTS.text_values,
        ValueType.INTEGER: 0.0,
        ValueType.INTEGER_TIME: WEIGHTS.integer_time_values,
        ValueType.MEASUREMENT: WEIGHTS.measurement_values,
    }[profile.value_type]
    if is_value_name(profile.name):
        score += WEIGHTS.value_name
    elif profile.is_primary_key:
        score += WEIGHTS.primary_key
    elif is_node_name(profile.name) and normalize_name(profile.name) not in _AMBIGUOUS_NODE_NAMES:
        score += WEIGHTS.node_name
    if profile.is_category:
        score += WEIGHTS.category_values
    return score + WEIGHTS.missing_values * profile.missing_fraction


def compute_overlap(left: ColumnProfile, right: ColumnProfile) -> float:
    """Return the shared fraction of the larger value set, or 0 if one column mostly copies the other."""
    shared_count = len(left.distinct_values & right.distinct_values)
    if not shared_count:
        return 0.0
    equal_rows = [value for value, other in zip(left.values, right.values, strict=True) if value and value == other]
    if len(equal_rows) > 0.8 * len(left.values):
        return 0.0
    return shared_count / max(len(left.distinct_values), len(right.distinct_values))


def _parse_integer(value: str) -> int | None:
    return int("".join(value.partition(".")[0].split())) if _INTEGER_PATTERN.fullmatch(value) else None


def _is_measurement(value: str) -> bool:
    is_short = len(value) < 60
    return is_short and bool(
        _MEASUREMENT_PATTERN.fullmatch(value) or _DATE_PATTERN.fullmatch(value) or value.lower() in _BOOLEAN_TOKENS
    )
