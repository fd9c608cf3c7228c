"""Grouping of node columns into blocks of binary or embedding features, and their encoding."""

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csc_array, csr_array

from graphedit_core.errors import InputError
from graphedit_core.network.roles.cells import Column
from graphedit_core.network.roles.sparse_rows import apply_idf, normalize_rows

MIN_BINARY_COLUMNS = 8
MIN_NUMBERED_COLUMNS = 4
_NUMBERED_NAME = re.compile(r"(.*?)[\s_.\-\[]*\d+\]?")
_MAX_SCALE_RATIO = 10  # of two columns' standard deviations; above it the columns have different units
_MAX_SPARSE_DENSITY = 0.25


def find_block_columns(columns: Iterable[Column]) -> list[Column]:
    """Return the `columns` that belong to a numbered series or to a large enough set of binary columns."""
    series, others = _split_numbered_series(column for column in columns if column.numbers is not None)
    members = [column for group in series for column in group]
    binary = [column for column in others if column.is_binary]
    binary_series = [group for group in series if all(column.is_binary for column in group)]
    if len(binary) + sum(map(len, binary_series)) >= MIN_BINARY_COLUMNS:
        members.extend(binary)
    return members


def group_blocks(columns: list[Column]) -> dict[str, list[Column]]:
    """Return blocks by label that cover all `columns`. Binary columns form one block, whatever their names."""
    blocks = []
    for column in columns:
        if column.numbers is not None:
            continue
        if column.vectors is None:
            raise InputError(f"The node column {column.name!r} cannot be in a block: its values are not numbers.")
        blocks.append([column])
    numeric = [column for column in columns if column.numbers is not None]
    series, _ = _split_numbered_series(numeric)
    embeddings = [group for group in series if not all(column.is_binary for column in group)]
    grouped = {column.name for group in embeddings for column in group}
    remaining = [column for column in numeric if column.name not in grouped]
    binary = [column for column in remaining if column.is_binary]
    continuous = [column for column in remaining if not column.is_binary]
    if len(remaining) == 1:
        raise InputError(f"A block needs at least 2 node columns, but {remaining[0].name!r} is the only one.")
    blocks.extend(embeddings)
    blocks.extend([binary, continuous] if min(len(binary), len(continuous)) > 1 else [remaining])
    return {_format_label(block): block for block in blocks if block}


def encode_block(columns: list[Column]) -> csr_array:
    """Return unit rows: IDF-weighted for binary values and sparse counts, else centered. A blank cell adds nothing."""
    features = []
    for column in columns:
        if column.numbers is not None:
            features.append(column.numbers)
        elif column.vectors is not None:
            features.extend(column.vectors.T)
    is_binary = all(((values == 0) | (values == 1) | np.isnan(values)).all() for values in features)
    is_nonnegative = not any((values < 0).any() for values in features)
    zero_count = sum(np.count_nonzero(values == 0) for values in features)
    positive_count = sum(np.count_nonzero(values > 0) for values in features)
    if is_binary or (is_nonnegative and positive_count <= _MAX_SPARSE_DENSITY * (zero_count + positive_count)):
        return normalize_rows(apply_idf(_stack_positive_values(features)))
    return normalize_rows(csr_array(_center_features(features)))


def _split_numbered_series(columns: Iterable[Column]) -> tuple[list[list[Column]], list[Column]]:
    """Return the series of at least `MIN_NUMBERED_COLUMNS` columns such as x_0..x_n, and the other columns."""
    by_stem: dict[str, list[Column]] = defaultdict(list)
    others = []
    for column in columns:
        match = _NUMBERED_NAME.fullmatch(column.name)
        if match is None:
            others.append(column)
        else:
            by_stem[match[1]].append(column)
    series = [group for group in by_stem.values() if len(group) >= MIN_NUMBERED_COLUMNS]
    others.extend(column for group in by_stem.values() if len(group) < MIN_NUMBERED_COLUMNS for column in group)
    return series, others


def _format_label(block: list[Column]) -> str:
    if len(block) == 1:
        return block[0].name
    return f"{block[0].name} to {block[-1].name} ({len(block):,} columns)"


def _stack_positive_values(features: list[np.ndarray]) -> csr_array:
    rows = [np.flatnonzero(values > 0) for values in features]
    data = np.concatenate([values[indices] for values, indices in zip(features, rows, strict=True)])
    offsets = np.cumsum([0, *map(len, rows)])
    return csc_array((data, np.concatenate(rows), offsets), shape=(len(features[0]), len(features))).tocsr()


def _center_features(features: list[np.ndarray]) -> np.ndarray:
    """Return the centered (nodes, d) matrix, standardized if the scales differ by more than `_MAX_SCALE_RATIO`."""
    centered = np.zeros((len(features), len(features[0])))
    deviations = np.zeros(len(features))
    for index, values in enumerate(features):
        known = np.sort(values[~np.isnan(values)])  # sorted, so that rounding does not depend on row order
        if len(known) > 0 and known[0] < known[-1]:
            centered[index] = np.nan_to_num(values - known.mean())
            deviations[index] = known.std()
    is_varying = deviations > 0
    if is_varying.any() and deviations.max() > _MAX_SCALE_RATIO * deviations[is_varying].min():
        centered[is_varying] /= deviations[is_varying, None]
    return centered.T
