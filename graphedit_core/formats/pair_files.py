"""Reading a table of node pairs that refers to an open network: pairs to score, locked pairs, or feedback."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import normalize_name
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.limits import DEFAULT_LIMITS, ReadLimits
from graphedit_core.formats.options import AmbiguousInput, Diagnostic, ReadOptions
from graphedit_core.formats.source_selection import select_edge_source
from graphedit_core.formats.sources import Document, Source, SourceLoader, add_filename_to_errors
from graphedit_core.formats.tabular.endpoints import resolve_endpoint_columns
from graphedit_core.formats.tabular.grid import Grid, Table
from graphedit_core.formats.tabular.headers import (
    NO_HEADER,
    check_has_two_columns,
    detect_header,
    extract_table,
    find_endpoint_header,
    find_table_start,
)
from graphedit_core.formats.tabular.node_ids import format_table_ids
from graphedit_core.formats.text_columns import find_indices, format_ids
from graphedit_core.network import node_ids
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network

LABEL_COLUMN = "is_edge"
_LABEL_BY_TEXT = dict.fromkeys(("true", "yes", "1", "1.0"), True) | dict.fromkeys(("false", "no", "0", "0.0"), False)


@dataclass(frozen=True)
class PairFile:
    """`pairs` has `source` and `target`, in the order of the file. An id that matches no node is kept as text."""

    pairs: pd.DataFrame
    notes: list[str]


def read_pair_file(
    file: InMemoryFile,
    network: Network,
    *,
    has_labels: bool = False,
    encoding: str | None = None,
    limits: ReadLimits = DEFAULT_LIMITS,
) -> PairFile:
    """Read the pairs in an edge table or network file, and match them to the nodes of `network` by their text.

    With `has_labels`, the result also has the boolean column `is_edge`, and omits the rows in which that is blank.
    """
    loader = SourceLoader(ReadOptions(encoding=encoding), limits)
    sources = loader.load_file(file, separator=None)
    id_text = pd.Index(node_ids.format_ids(network.ids))
    with add_filename_to_errors(file.name):
        table = _extract_pair_table(sources, id_text)
        notes = [diagnostic.message for diagnostic in table.diagnostics]
        rows = table.rows
        label_name = _find_label_column(table)
        endpoint_names = _find_endpoint_columns(table, label_name)
        pairs = pd.DataFrame(index=rows.index)
        for endpoint, name in zip(ENDPOINT_COLUMNS, endpoint_names, strict=True):
            pairs[endpoint] = format_table_ids(rows[name], id_text)
        if has_labels:
            if label_name is None:
                raise InputError(f"The table has no {LABEL_COLUMN} column, which says whether each pair is an edge.")
            labels = _parse_labels(rows[label_name])
            if len(labels) < len(pairs):
                notes.append(
                    f"Rows without a value in {LABEL_COLUMN}, which were skipped: {len(pairs) - len(labels):,}."
                )
            pairs = pairs.loc[labels.index].assign(**{LABEL_COLUMN: labels})
        for endpoint in ENDPOINT_COLUMNS:
            if pairs[endpoint].hasnans:
                raise InputError(f"Line {pairs[endpoint].isna().idxmax()} has no {endpoint}.")
    notes += [f"{name} was read as Windows-1252." for name in loader.assumed_encoding_filenames]
    matched_ids = _match_ids(pd.concat([pairs["source"], pairs["target"]]), network, id_text)
    pairs = pairs.reset_index(drop=True).assign(source=matched_ids[: len(pairs)], target=matched_ids[len(pairs) :])
    return PairFile(pairs, notes)


def _extract_pair_table(sources: list[Source], id_text: pd.Index) -> Table:
    try:
        source = select_edge_source(sources, ReadOptions())
    except AmbiguousInput:
        raise InputError(
            "Several files or sheets could hold the pairs. Save the pairs as a file of their own."
        ) from None
    if isinstance(source, Document):
        return Table(source.name, source.read().network.edges, header_line=1)
    if isinstance(source, Table):
        return source
    source.check_not_empty()
    check_has_two_columns(source.cells)
    if (header_line := find_endpoint_header(source)) is not None:
        return extract_table(source, header_line)
    table = extract_table(source, _guess_header(source, id_text))
    if table.header_line != NO_HEADER:
        table.diagnostics.append(Diagnostic(f"Line {table.header_line} was read as column names."))
    return table


def _guess_header(grid: Grid, id_text: pd.Index) -> int:
    """A first row that names a node is a pair. So is any first row that could be one, so that none is dropped."""
    first_cells = grid.cells.loc[find_table_start(grid)].iloc[:2]
    if not first_cells.hasnans and first_cells.isin(id_text).any():
        return NO_HEADER
    try:
        return detect_header(grid)
    except AmbiguousInput:
        return NO_HEADER


def _find_label_column(table: Table) -> str | None:
    if table.grid and table.header_line == NO_HEADER:
        return table.rows.columns[2] if table.rows.shape[1] == 3 else None
    return next((name for name in table.rows if normalize_name(name) == normalize_name(LABEL_COLUMN)), None)


def _find_endpoint_columns(table: Table, label_name: str | None) -> list[str]:
    rows = table.rows.drop(columns=label_name or [])
    check_has_two_columns(rows)
    if rows.empty or (table.grid and table.header_line == NO_HEADER) or list(rows.columns[:2]) == ENDPOINT_COLUMNS:
        return list(rows.columns[:2])
    try:
        return list(resolve_endpoint_columns(Table(table.name, rows, table.header_line, table.grid), ReadOptions()))
    except AmbiguousInput:
        raise InputError("It is not clear which columns hold the pairs. Name them source and target.") from None


def _parse_labels(column: pd.Series) -> pd.Series:
    """Return the labels of the rows that have one."""
    text = column.dropna().astype("str")
    labels = text.str.lower().map(_LABEL_BY_TEXT)
    if labels.hasnans:
        line_number = labels.isna().idxmax()
        raise InputError(
            f"Line {line_number} has {text[line_number]!r} in {LABEL_COLUMN}. Write true/false, yes/no or 1/0."
        )
    return labels.astype(bool)


def _match_ids(text: pd.Series, network: Network, id_text: pd.Index) -> pd.Index:
    """Return the id for each text. Display names are used only if every text is the name of exactly one node."""
    text = format_ids(text)
    node_indices = find_indices(text, id_text).copy()
    # The readers trim and normalize cells, and pandas writes the integers of a column with blanks as "7.0".
    for candidates, references in (
        (text, id_text.str.strip().str.normalize("NFC")),
        (text.str.removesuffix(".0"), id_text),
    ):
        node_indices = np.where(node_indices < 0, find_indices(candidates, references), node_indices)
    if (node_indices < 0).any():
        names = network.display_names
        name_indices = find_indices(text, names.mask(names.duplicated(keep=False)))
        if (name_indices >= 0).all():
            node_indices = name_indices
    if (node_indices >= 0).all():
        return network.ids[node_indices]
    ids = text.to_numpy(object, copy=True)
    ids[node_indices >= 0] = network.ids.to_numpy(object)[node_indices[node_indices >= 0]]
    return pd.Index(ids, dtype=object, tupleize_cols=False)
