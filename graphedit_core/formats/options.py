"""The options, results, errors and warnings of the readers."""

import codecs
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.network.summary import NetworkSummary, summarize_network

EDGE_LIST_LAYOUT = "edges"
MATRIX_LAYOUT = "matrix"
ADJACENCY_LIST_LAYOUT = "neighbours"
WEIGHTED_ADJACENCY_LIST_LAYOUT = "weighted_neighbours"
ATTRIBUTED_MATRIX_LAYOUT = "matrix_with_attributes"
NOMINATIONS_LAYOUT = "nominations"
EDGE_INDEX_LAYOUT = "edge_index"
LAYOUT_LABELS = {
    EDGE_LIST_LAYOUT: "One edge a row",
    MATRIX_LAYOUT: "An adjacency matrix",
    ATTRIBUTED_MATRIX_LAYOUT: "An adjacency matrix, with further columns about its nodes",
    ADJACENCY_LIST_LAYOUT: "A node, then all its neighbours",
    WEIGHTED_ADJACENCY_LIST_LAYOUT: "A node, then each neighbour with its weight",
    NOMINATIONS_LAYOUT: "One respondent a row, with columns for those they named",
    EDGE_INDEX_LAYOUT: "A row of sources above a row of targets",
}
DECIMAL_MARK_LABELS = {".": "1,234 is over a thousand", ",": "1,234 is a little over one"}
LINK_REFERENCE_LABELS = {
    "ids": "Node ids",
    "positions": "Positions in the list of nodes, counted from 0",
    "row_numbers": "Positions in the list of nodes, counted from 1",
}
FIRST_INDEX_BY_LINK_REFERENCE = {"positions": 0, "row_numbers": 1}
_MAX_LISTED_CHOICES = 8
FALLBACK_ENCODING = "cp1252"
ENCODING_LABELS = {
    FALLBACK_ENCODING: "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp932": "Japanese (Shift-JIS)",
    "gbk": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp949": "Korean (EUC-KR)",
    "cp1251": "Cyrillic (Windows-1251)",
    "mac_roman": "Western European (Mac Roman)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Keyword options of `read`. A value of None is inferred from the file."""

    directed: bool | None = None
    header: int | None = None  # 1-based line number of the edge table's header; 0 for no header
    source: str | None = None  # column name; without a header, "column 1", "column 2" and so on
    target: str | None = None
    separator: str | None = None  # one character; " " matches any run of spaces and tabs
    decimal: str | None = None  # a key of DECIMAL_MARK_LABELS
    layout: str | None = None  # a key of LAYOUT_LABELS
    lone_nodes: bool | None = None  # True: a row with one endpoint declares a node
    two_mode: bool | None = None  # True: equal ids in the source and target columns are different nodes
    edge_table: str | None = None  # name of the file, sheet or archive member with the edges
    node_table: str | None = None  # name of the one with the nodes; "" for none
    node_id: str | None = None  # id column of the node table
    links: str | None = None  # a key of LINK_REFERENCE_LABELS: the meaning of numeric endpoints
    encoding: str | None = None  # Python codec name for files that are not UTF-8 or UTF-16

    def __post_init__(self) -> None:
        choices_by_option = {"decimal": DECIMAL_MARK_LABELS, "layout": LAYOUT_LABELS, "links": LINK_REFERENCE_LABELS}
        for option, choices in choices_by_option.items():
            value = getattr(self, option)
            if value not in (None, *choices):
                raise InputError(f"{option} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"separator must be one character other than a quote or newline, not {self.separator!r}.")
        if self.header is not None and not (isinstance(self.header, int) and self.header >= 0):
            raise InputError(f"header must be a line number, or 0 for no header, not {self.header!r}.")
        try:
            codecs.lookup(self.encoding or FALLBACK_ENCODING)
        except (LookupError, TypeError):
            raise InputError(f"encoding must be a codec name such as 'cp932', not {self.encoding!r}.") from None


class AmbiguousInput(InputError):
    """Raised when a file has several valid interpretations. Read it again with `option` set to a key of `choices`.

    Args:
        question: Description of the ambiguity, without the instruction to set the option.
        option: Name of the reading option that resolves the ambiguity.
        choices: Valid values of the option, each mapped to a display label.

    Example:
        >>> from graphedit_core.formats import AmbiguousInput, open_files
        >>> try:
        ...     open_files([("edges.csv", b"ana,bo\\ncy,di\\n")])
        ... except AmbiguousInput as error:
        ...     print(error.option, list(error.choices))
        header [1, 0]
    """

    def __init__(self, question: str, option: str, choices: Mapping[Any, str]) -> None:
        listed_choices = " or ".join(map(repr, list(choices)[:_MAX_LISTED_CHOICES]))
        if len(choices) > _MAX_LISTED_CHOICES:
            listed_choices += " or another"
        super().__init__(f"{question} Set {option} to {listed_choices}.")
        self.question = question
        self.option = option
        self.choices = dict(choices)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.question, self.option, self.choices)


def make_layout_question(question: str, *layouts: str) -> AmbiguousInput:
    return AmbiguousInput(question, "layout", {layout: LAYOUT_LABELS[layout] for layout in layouts})


class ReadWarning(UserWarning):
    """Emitted by `read` when input was skipped, appears damaged, or was interpreted by a guess."""


@dataclass(frozen=True)
class Diagnostic:
    """A message from a reader."""

    message: str
    is_warning: bool = True  # False: informational; nothing was lost or guessed


@dataclass(frozen=True)
class ReadResult:
    """A network and the reader's report on it."""

    network: Network
    unlisted_ids: list[Hashable] = field(default_factory=list)  # endpoint ids that are absent from the node table
    diagnostics: list[Diagnostic] = field(default_factory=list)
    name: str = ""  # file or sheet with the edges
    node_table: str | None = None  # file or sheet with the nodes, if separate
    node_table_columns: list[str] = field(default_factory=list)  # its columns, including the id column
    node_id_column: str | None = None
    assumed_encoding: str | None = None  # set if a file was decoded with FALLBACK_ENCODING by default
    columns: dict[str, str] = field(default_factory=dict)  # the table columns used as source, target and node_id

    @property
    def notes(self) -> list[str]:
        """The messages of all diagnostics."""
        return [diagnostic.message for diagnostic in self.diagnostics]

    @property
    def summary(self) -> NetworkSummary:
        return summarize_network(self.network)


@dataclass(frozen=True)
class TablePreview:
    """The first rows of an edge table, with the detected header and endpoint columns."""

    rows: pd.DataFrame  # indexed by line number
    header: int  # line number of the header; 0 for none
    source: str | None  # None if ambiguous, or if the table is a matrix
    target: str | None

    @property
    def columns(self) -> list[str]:
        return list(self.rows.columns)
