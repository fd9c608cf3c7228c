"""Reader for UCINET's DL language: full and half matrices, edge lists and node lists, with one or two modes."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.adjacency_matrix import convert_dense_matrix
from graphedit_core.formats.text_columns import (
    find_indices,
    infer_dtype,
    is_number,
    make_sequential_ids,
    make_string_series,
)

_DATA_KEYWORD_PATTERN = re.compile(r"\bdata *:", re.IGNORECASE)
_KEYWORD_PATTERN = re.compile(
    r"\b(?P<setting>n[rcm]?|format|diagonal)(?: *= *|(?<![nN]) +)(?P<value>\w+)"
    r"|\b(?:(?P<axis>row|col|matrix|level)(?:umn)? +)?labels *(?:(?P<embedded>:? *embedded)|:)",
    re.IGNORECASE,
)
_TOKEN_PATTERN = re.compile(r'"[^"\n]*"|[^\s,]+')
_FORMAT_BY_ABBREVIATION = {
    "fm": "fullmatrix",
    "full": "fullmatrix",
    "uh": "upperhalf",
    "lh": "lowerhalf",
    "el1": "edgelist1",
    "el2": "edgelist2",
    "nl1": "nodelist1",
    "nl2": "nodelist2",
    "edgelist": "edgelist1",
    "nodelist": "nodelist1",
}


@dataclass
class _Axis:
    """The nodes of the rows or the columns."""

    size: int
    labels: list[str]
    has_embedded_labels: bool
    prefix: str  # distinguishes the unlabeled nodes of two modes

    def get_ids(self) -> pd.Series:
        """Return the labels, followed by the 1-based numbers of the nodes without a label."""
        if len(self.labels) > self.size:
            raise InputError(f"The DL header declares {self.size:,} nodes, but there are {len(self.labels):,} labels.")
        numbers = self.prefix + make_sequential_ids(self.size - len(self.labels), len(self.labels) + 1)
        return pd.concat([make_string_series(self.labels), numbers], ignore_index=True)

    def add_embedded_labels(self, tokens: list[str]) -> None:
        if self.has_embedded_labels:
            self.labels = list(dict.fromkeys(self.labels + tokens))

    def resolve_ids(self, tokens: list[str], line_numbers: list[int]) -> pd.Series:
        strings = make_string_series(tokens)
        if self.has_embedded_labels:
            return strings
        indices = find_indices(strings, make_sequential_ids(self.size))
        if (indices < 0).any():
            index = indices.argmin()
            raise InputError(f"Line {line_numbers[index]}: {tokens[index]!r} is not a number from 1 to {self.size}.")
        return pd.Series(self.get_ids().array.take(indices))


@dataclass
class _Header:
    data_format: str
    rows: _Axis
    columns: _Axis  # the same object as `rows` in a one-mode network
    has_diagonal: bool


def read_ucinet(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    data_keyword = _DATA_KEYWORD_PATTERN.search(text)
    if data_keyword is None:
        raise InputError("The DL file has no DATA: line.")
    header = _parse_header(text[: data_keyword.start()], limits)
    lines = enumerate(text[data_keyword.end() :].split("\n"), text.count("\n", 0, data_keyword.end()) + 1)
    rows = {line_number: tokens for line_number, line in lines if (tokens := _split_tokens(line))}
    if header.data_format in ("fullmatrix", "upperhalf", "lowerhalf"):
        return _parse_matrix(header, [token for row in rows.values() for token in row], options, limits).build_result()
    if not re.fullmatch("(edge|node)list[12]", header.data_format):
        raise InputError(f"The DL format {header.data_format!r} is not supported.")
    return _parse_lists(header, rows).build_result()


def _split_tokens(text: str) -> list[str]:
    return [token.strip('"') for token in _TOKEN_PATTERN.findall(text)]


def _parse_header(text: str, limits: ReadLimits) -> _Header:
    settings = {}
    labels_by_axis: dict[str, list[str]] = {}
    embedded_axes: set[str] = set()
    keywords = list(_KEYWORD_PATTERN.finditer(text))
    end_offsets = [keyword.start() for keyword in keywords[1:]] + [len(text)]
    for keyword, end_offset in zip(keywords, end_offsets, strict=False):
        axes = [keyword["axis"].lower()] if keyword["axis"] else ["row", "col"]
        if keyword["setting"]:
            settings[keyword["setting"].lower()] = keyword["value"].lower()
        elif keyword["embedded"]:
            embedded_axes.update(axes)
        else:
            labels_by_axis |= {axis: _split_tokens(text[keyword.end() : end_offset]) for axis in axes}
    if settings.get("nm", "1") != "1":
        raise InputError(f"The DL file contains {settings['nm']} matrices. Save each in a separate file.")
    sizes = [settings.get(name, settings.get("n", "")) for name in ("nr", "nc")]
    if not all(size.isdecimal() for size in sizes):
        raise InputError("The DL header does not give the number of nodes, as n, or as nr and nc.")
    row_count, column_count = map(int, sizes)
    data_format = _FORMAT_BY_ABBREVIATION.get(settings.get("format", "fm")) or settings["format"]
    is_two_mode = "n" not in settings or data_format.endswith("2")
    limits.check_declared_nodes(row_count + column_count if is_two_mode else row_count)
    rows = _Axis(row_count, labels_by_axis.get("row", []), "row" in embedded_axes, "row " if is_two_mode else "")
    columns = _Axis(column_count, labels_by_axis.get("col", []), "col" in embedded_axes, "column ")
    return _Header(data_format, rows, columns if is_two_mode else rows, settings.get("diagonal") != "absent")


def _parse_matrix(header: _Header, tokens: list[str], options: ReadOptions, limits: ReadLimits) -> ParsedNetwork:
    shape = (header.rows.size, header.columns.size)
    limits.check_table_shape(*shape)
    entry_mask = np.ones(shape, bool)
    if header.data_format != "fullmatrix":
        entry_mask = np.triu(entry_mask) if header.data_format == "upperhalf" else np.tril(entry_mask)
    if not header.has_diagonal:
        np.fill_diagonal(entry_mask, False)
    if header.columns.has_embedded_labels:
        header.columns.labels = tokens[: shape[1]]
        tokens = tokens[shape[1] :]
    label_indices = np.array([], int)
    if header.rows.has_embedded_labels:
        row_lengths = entry_mask.sum(axis=1) + 1
        label_indices = np.cumsum(row_lengths) - row_lengths
    expected_count = entry_mask.sum() + len(label_indices)
    if len(tokens) != expected_count:
        raise InputError(f"The DL matrix has {len(tokens):,} values, but its header requires {expected_count:,}.")
    cells = make_string_series(tokens)
    row_ids = cells[label_indices].reset_index(drop=True) if len(label_indices) else header.rows.get_ids()
    weights = infer_dtype(cells.drop(label_indices).replace(".", None).rename("weight"), ".")
    if weights.dtype.kind not in "if" and weights.notna().any():
        raise InputError("The DL matrix contains values that are not numbers.")
    values = np.full(shape, np.nan)
    values[entry_mask] = weights.astype(float)
    is_integer = weights.dtype.kind == "i"
    return convert_dense_matrix(values, row_ids, header.columns.get_ids(), options.directed, is_integer=is_integer)


def _parse_lists(header: _Header, rows: dict[int, list[str]]) -> ParsedNetwork:
    """Parse an edge list or a node list. One-mode ties run from the first node of a line."""
    is_edge_list = header.data_format.startswith("edge")
    line_numbers = []
    sources = []
    targets = []
    weights = []
    for line_number, tokens in rows.items():
        if is_edge_list and (len(tokens) > 3 or not all(map(is_number, tokens[2:]))):
            raise InputError(f"Line {line_number} is not two nodes and an optional number.")
        for target in tokens[1:2] if is_edge_list else tokens[1:]:
            line_numbers.append(line_number)
            sources.append(tokens[0])
            targets.append(target)
            weights.append(tokens[2] if is_edge_list and len(tokens) == 3 else None)
    header.rows.add_embedded_labels([tokens[0] for tokens in rows.values()])
    header.columns.add_embedded_labels(targets)
    edges = pd.DataFrame(
        {
            "source": header.rows.resolve_ids(sources, line_numbers),
            "target": header.columns.resolve_ids(targets, line_numbers),
        }
    )
    if any(weights):
        edges["weight"] = infer_dtype(make_string_series(weights).fillna("1").rename("weight"), ".")
    is_one_mode = header.rows is header.columns
    axes = [header.rows] if is_one_mode else [header.rows, header.columns]
    ids = pd.concat([axis.get_ids() for axis in axes], ignore_index=True)
    return ParsedNetwork(pd.DataFrame({ID_COLUMN: ids}), edges, is_one_mode)
