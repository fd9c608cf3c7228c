"""Conversion of a column to times: datetimes, date text, epochs and plain numbers."""

import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from graphedit_core.errors import InputError
from graphedit_core.network.roles.cells import Column, Times

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
_SECOND = pd.Timedelta(1, "s").as_unit("s")
_EPOCH_UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)
_EPOCH_SECONDS_RANGE = (1e8, 1e10)  # from 1973 to 2286
_COMPACT_DATE_FORMATS = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}  # by digit count
_COMPACT_YEAR_RANGE = (1800, 2200)
_ISO_FORMAT = "ISO8601"
_ISO_PREFIX = r"\d{4}[-/.]\d{1,2}(?:[-/.T ]|$)|\d{8}T"
_EXTRA_FORMATS = ("%a %b %d %H:%M:%S %z %Y", "%Y年%m月%d日", "%Y年%m月%d日 %H:%M", "%Y年%m月%d日 %H:%M:%S")
_DATE_AND_CLOCK_FORMAT = re.compile(r"(\S+) (%[HI][^Yy]*)")
_CLOCK_ORIGIN = pd.Timestamp("1900-01-01").timestamp()  # the date that `to_datetime` gives to a time of day
_GUESS_COUNT = 24  # sample values from which formats are guessed
_YEAR_PLACEHOLDER = "2001"
_SHORT_YEAR = re.compile(r"^(\d{1,2}([-/. ])(?:\d{1,2}|[A-Za-z]{3,9})\2)\d{2}(?![\d:])")
_TWELVE_HOUR_TIME = re.compile(r"(?i)\d{1,2}((?::\d\d){1,2} ?)[ap]m\b")


def parse_times(column: Column) -> Times:
    """Return the times in `column`. Dates without a zone are UTC.

    Raises `InputError` if the dates are valid both day first and month first.
    """
    if column.name not in column.times_cache:
        column.times_cache[column.name] = _convert_to_times(column)
    return column.times_cache[column.name]


def _convert_to_times(column: Column) -> Times:
    if column.values.dtype.kind == "m":
        return Times(values=(column.values / _SECOND).to_numpy(float, na_value=np.nan), is_date=False)
    if isinstance(column.values.dtype, pd.PeriodDtype):
        return Times(values=_convert_to_seconds(column.values.dt.to_timestamp()), is_date=True)
    if column.has_temporal_dtype:
        return Times(values=_convert_to_seconds(column.values), is_date=True)
    if column.numbers is not None:
        return _parse_numeric_times(column, column.numbers)
    return Times(values=column.expand_to_rows(_parse_date_text(column)), is_date=True)


def is_date_text(column: Column) -> bool:
    """Return whether most sampled values of a text column are dates."""
    seconds = _apply_formats(column.sample, _guess_formats(column.sample))
    return bool(np.count_nonzero(~np.isnan(seconds)) > len(seconds) / 2)


def _parse_numeric_times(column: Column, numbers: np.ndarray) -> Times:
    distinct = column.distinct_numbers
    if len(distinct) == 0:
        return Times(values=numbers, is_date=False)
    for digit_count, date_format in _COMPACT_DATE_FORMATS.items():
        years = distinct[[0, -1]] // 10 ** (digit_count - 4)
        if column.is_integer and years[0] >= _COMPACT_YEAR_RANGE[0] and years[1] <= _COMPACT_YEAR_RANGE[1]:
            seconds = _convert_to_seconds(pd.Series(distinct.astype(np.int64)).astype("str"), date_format)
            if not np.isnan(seconds).any():
                return Times(values=np.append(seconds, np.nan)[np.searchsorted(distinct, numbers)], is_date=True)
    for units_per_second in _EPOCH_UNITS_PER_SECOND:
        lower, upper = np.quantile(distinct, [0.1, 0.9], method="nearest") / units_per_second
        if lower >= _EPOCH_SECONDS_RANGE[0] and upper < _EPOCH_SECONDS_RANGE[1]:
            return Times(values=numbers / units_per_second, is_date=True)
    return Times(values=numbers, is_date=False)


def _parse_date_text(column: Column) -> np.ndarray:
    """Return the seconds of each value in `column.distinct_text`, or NaN. One day/month order applies to them all."""
    formats = _guess_formats(column.sample)
    if not any(_is_order_dependent(date_format) for date_format in formats):
        return _apply_formats(column.distinct_text, formats)
    month_first = [
        date_format
        for date_format in formats
        if not _is_order_dependent(date_format) or date_format.index("%m") < date_format.index("%d")
    ]
    day_first = [
        date_format
        for date_format in formats
        if not _is_order_dependent(date_format) or date_format.index("%d") < date_format.index("%m")
    ]
    for text in (column.sample, column.distinct_text):
        by_month = _apply_formats(text, month_first)
        by_day = _apply_formats(text, day_first)
        surplus = np.isnan(by_day).sum() - np.isnan(by_month).sum()
        if surplus != 0:
            return _apply_formats(column.distinct_text, month_first if surplus > 0 else day_first)
    is_ambiguous = ~np.isnan(by_day) & (by_day != by_month)
    # Dates with periods, such as 01.02.2020, are day first in every locale that uses them.
    if not is_ambiguous.any() or any("%d.%m" in date_format for date_format in formats):
        return by_day
    example = column.distinct_text[is_ambiguous].min()
    raise InputError(
        f"The dates in the column {column.name!r}, such as {example!r}, are valid both day first and month first."
        " Write them as YYYY-MM-DD."
    )


def _guess_formats(sample: pd.Series) -> list[str]:
    """Return the `to_datetime` formats that occur in `sample`, ISO 8601 first, in both day/month orders."""
    is_iso = sample.str.match(_ISO_PREFIX) & ~np.isnan(_convert_to_seconds(sample, _ISO_FORMAT))
    counts: Counter[str] = Counter()
    for text in sample[~is_iso & sample.str.contains(r"\d")].iloc[:_GUESS_COUNT]:
        date_format = _guess_format(text)
        if date_format is None:
            continue
        counts[date_format] += 1
        if _is_order_dependent(date_format):
            counts[re.sub("%[dm]", lambda match: "%m" if match[0] == "%d" else "%d", date_format)] += 1
    formats = [date_format for date_format, _ in counts.most_common()]
    return [_ISO_FORMAT, *formats] if is_iso.any() else formats


def _guess_format(text: str) -> str | None:
    """Extend pandas' guess to two-digit years, 12-hour times and `_EXTRA_FORMATS`."""
    expanded, short_year_count = _SHORT_YEAR.subn(rf"\g<1>{_YEAR_PLACEHOLDER}", text)
    # pandas matches the hour against a 24-hour clock, so it finds no format for 12 AM or for 1 PM.
    expanded = _TWELVE_HOUR_TIME.sub(r"11\1AM", expanded)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # about the day/month order
        date_format = guess_datetime_format(expanded)
    if date_format is None:
        return next(
            (
                date_format
                for date_format in _EXTRA_FORMATS
                if pd.notna(pd.to_datetime(text, "coerce", format=date_format))
            ),
            None,
        )
    if "%Y" not in date_format or not re.search("%[mbB]", date_format) or re.match("%Y.%d", date_format):
        return None
    return date_format.replace("%Y", "%y") if short_year_count else date_format


def _is_order_dependent(date_format: str) -> bool:
    return "%d" in date_format and "%m" in date_format and not date_format.startswith("%Y")


def _apply_formats(text: pd.Series, formats: list[str]) -> np.ndarray:
    """Return the seconds of each value under the first of `formats` that matches it, or NaN."""
    seconds = np.full(len(text), np.nan)
    for date_format in formats:
        is_pending = np.isnan(seconds)
        seconds[is_pending] = _apply_format(text[is_pending], date_format)
    return seconds


def _apply_format(text: pd.Series, date_format: str) -> np.ndarray:
    """Parse the distinct days and the distinct times of day separately, because there are far fewer of them."""
    match = _DATE_AND_CLOCK_FORMAT.fullmatch(date_format)
    if match is None:
        return _convert_to_seconds(text, date_format)
    day_codes, days = pd.factorize(text.str.replace(" .*", "", n=1, regex=True))
    clock_codes, clocks = pd.factorize(text.str.replace("^[^ ]* +", "", n=1, regex=True))
    midnights = _convert_to_seconds(pd.Series(days), match[1])
    offsets = _convert_to_seconds(pd.Series(clocks), match[2]) - _CLOCK_ORIGIN
    return midnights[day_codes] + offsets[clock_codes]


def _convert_to_seconds(values: pd.Series, date_format: str | None = None) -> np.ndarray:
    if date_format is not None:
        values = values.mask(values.isin(["now", "today"]))  # pandas reads these as the current time in any format
    dates = pd.to_datetime(values, format=date_format, errors="coerce", utc=True, cache=False)
    return ((dates - _EPOCH) / _SECOND).to_numpy(float, na_value=np.nan)
