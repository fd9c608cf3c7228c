"""Classification of node columns."""

from collections.abc import Mapping

import numpy as np

from graphedit_core.errors import InputError
from graphedit_core.network.roles.blocks import find_block_columns, group_blocks
from graphedit_core.network.roles.cells import RESERVED_PREFIX, Column
from graphedit_core.network.roles.coordinates import find_coordinate_groups, group_coordinates
from graphedit_core.network.roles.names import (
    CATEGORY_TOKENS,
    IDENTIFIER_TOKENS,
    MEASUREMENT_TOKENS,
    NAME_TOKENS,
    PERSONAL_NAME_TOKENS,
    TEXT_TOKENS,
    has_token,
    tokenize_name,
)
from graphedit_core.network.roles.text import compute_shared_fraction, is_tag_list, split_tags, split_words
from graphedit_core.network.roles.times import is_date_text, parse_times

NODE_KINDS = ("category", "number", "coordinate", "text", "block", "ignore")
_ADDRESS = r"(?i)(?:[a-z][a-z0-9+.-]*://|www\.)\S+|[^@\s]+@[^@\s]+\.[^@\s]+"  # a URL or an e-mail address
_MAX_UNNAMED_CLASS_COUNT = 64  # integer codes under a name that suggests neither a class nor a measurement
_MIN_PROSE_WORDS = 4  # mean words per value
_MIN_REPEATED_FRACTION = 0.5  # of the nodes, that share their category with another node
_MIN_EMBEDDING_LENGTH = 8  # shorter integer lists are tags


def classify_node_columns(
    columns: Mapping[str, Column], overrides: Mapping[str, str], notes: list[str]
) -> dict[str, str]:
    """Return the kind of every column, and append to `notes` what was left out.

    Raises `InputError` if a column cannot have its kind in `overrides`.
    """
    kinds = dict(overrides)
    for name, column in columns.items():
        if name not in kinds and (name.startswith(RESERVED_PREFIX) or column.is_constant):
            kinds[name] = "ignore"
    candidates = [column for name, column in columns.items() if kinds.get(name, "coordinate") == "coordinate"]
    for group in find_coordinate_groups(candidates):
        kinds.update({column.name: "coordinate" for column in group.columns})
    candidates = [column for name, column in columns.items() if kinds.get(name, "block") == "block"]
    kinds.update({column.name: "block" for column in find_block_columns(candidates)})
    for name, column in columns.items():
        if name not in kinds:
            kinds[name] = _classify_column(column, notes)
        elif kinds[name] == "number" and np.isnan(encode_numbers(column)).all():
            raise InputError(f"The node column {name!r} cannot be a number: its values are not numbers or dates.")
    group_coordinates([column for name, column in columns.items() if kinds[name] == "coordinate"])
    group_blocks([column for name, column in columns.items() if kinds[name] == "block"])
    return {name: kinds[name] for name in columns}


def encode_numbers(column: Column) -> np.ndarray:
    """Return the numbers in `column`, or its dates as seconds since the epoch; NaN where blank or invalid."""
    return parse_times(column).values if column.numbers is None else column.numbers


def _classify_column(column: Column, notes: list[str]) -> str:
    if column.has_temporal_dtype:
        return "number"
    if column.numbers is not None:
        return _classify_numbers(column)
    if column.vectors is not None:
        known = column.vectors[~np.isnan(column.vectors)]
        if (known % 1 != 0).any() or (column.vectors.shape[1] >= _MIN_EMBEDDING_LENGTH and (known == 0).mean() > 0.25):
            return "block"
    if not is_date_text(column):
        return _classify_text(column)
    try:
        parse_times(column)
    except InputError as error:
        notes.append(f"{error} It is ignored.")
        return "ignore"
    return "number"


def _classify_numbers(column: Column) -> str:
    distinct = column.distinct_numbers
    value_count = len(column.finite_numbers)
    if not column.is_integer:
        return "number"
    if len(distinct) == 2 and value_count > 2:
        return "category"
    tokens = tokenize_name(column.name)
    is_code = has_token(column.name, IDENTIFIER_TOKENS | CATEGORY_TOKENS | NAME_TOKENS)
    # The last token is the head of the name: "age_group" is a code, and "group_size" is a measurement.
    ends_as_code = has_token(" ".join(tokens[-1:]), IDENTIFIER_TOKENS | CATEGORY_TOKENS)
    if has_token(column.name, MEASUREMENT_TOKENS) and not ends_as_code:
        return "number"
    has_leading_zeros = not column.has_numeric_dtype and column.sample.str.match(r"0\d").any()
    if is_code or has_leading_zeros or column.values.dtype == "category":
        return "category" if _has_repeated_values(column) else "ignore"
    if column.is_row_number:
        return "ignore"
    is_dense = distinct[0] in (-1, 0, 1) and distinct[-1] - distinct[0] < 1.25 * len(distinct)
    if is_dense and len(distinct) <= min(_MAX_UNNAMED_CLASS_COUNT, value_count / 2):
        return "category"
    return "number"


def _classify_text(column: Column) -> str:
    sample = column.sample
    is_repeated = _has_repeated_values(column)
    if sample.empty or _is_personal_name(column.name):
        return "ignore"
    if sample.str.fullmatch(_ADDRESS).mean() > 0.5:
        return "category" if len(column.distinct_text) <= column.counts.sum() / 10 else "ignore"
    words = split_words(sample)
    is_prose = np.mean([len(document) for document in words]) >= _MIN_PROSE_WORDS
    has_spaces = sample.str.contains(" ", regex=False).mean() > 0.5
    is_identifier = has_token(column.name, NAME_TOKENS | IDENTIFIER_TOKENS)
    if is_identifier and not is_repeated and not (is_prose and has_spaces):
        return "ignore"
    if is_tag_list(sample):
        documents = split_tags(sample)
        # "Paris, France" is one category: its items are positional, and there are more items than values.
        is_positional = len(set(map(len, documents))) == 1 and len(set().union(*documents)) > len(documents)
        return "category" if is_repeated and is_positional else "text"
    is_named_text = has_token(column.name, TEXT_TOKENS)
    if is_repeated and not (is_prose and len(column.distinct_text) > _MAX_UNNAMED_CLASS_COUNT):
        return "category"
    if compute_shared_fraction(words) == 0:
        return "category" if is_repeated else "ignore"
    is_code = not has_spaces and all(value.isascii() for value in sample)
    is_proper_name = not is_prose and (sample.str.istitle().mean() > 0.5 or not has_spaces)
    return "text" if is_named_text or not (is_code or is_proper_name) else "ignore"


def _is_personal_name(name: str) -> bool:
    return has_token(name, PERSONAL_NAME_TOKENS) or "".join(tokenize_name(name)) in PERSONAL_NAME_TOKENS


def _has_repeated_values(column: Column) -> bool:
    """Return whether enough nodes share a value for `column` to be a category; fewer if it is named as one."""
    counts = column.counts
    is_named = has_token(column.name, CATEGORY_TOKENS - NAME_TOKENS)
    min_fraction = _MIN_REPEATED_FRACTION / 5 if is_named else _MIN_REPEATED_FRACTION
    return bool(counts[counts > 1].sum() >= min_fraction * counts.sum())
