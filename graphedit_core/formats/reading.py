"""The entry points for reading a network from disk or memory."""

import os
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from graphedit_core.errors import InputError
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.limits import DEFAULT_LIMITS, ReadLimits
from graphedit_core.formats.options import (
    FALLBACK_ENCODING,
    Diagnostic,
    ReadOptions,
    ReadResult,
    ReadWarning,
    TablePreview,
)
from graphedit_core.formats.source_selection import (
    EdgeEvidence,
    assess_edge_evidence,
    select_edge_source,
    select_node_source,
)
from graphedit_core.formats.sources import Document, Source, SourceLoader, add_filename_to_errors
from graphedit_core.formats.tabular.edge_tables import (
    extract_edge_table,
    parse_other_layout,
    read_edge_grid,
    read_edge_table,
)
from graphedit_core.formats.tabular.endpoints import resolve_endpoint_columns
from graphedit_core.formats.tabular.grid import Grid, Table
from graphedit_core.formats.tabular.headers import NO_HEADER, extract_table
from graphedit_core.formats.tabular.node_tables import join_node_table
from graphedit_core.network.network import DIRECTED_COLUMN, Network

PathLike = str | os.PathLike[str]
_PREVIEW_ROW_COUNT = 20


def read(
    path: PathLike, nodes: PathLike | None = None, *, limits: ReadLimits = DEFAULT_LIMITS, **options: Any
) -> Network:
    """Read a network from a file. The format is detected from the content.

    Args:
        path: A network file, an edge table, or an archive that contains one.
        nodes: A table of node attributes, joined on its id column.
        limits: Upper bounds on the size of the input.
        **options: Overrides of the detection: `directed`, `header`, `source`, `target`, `separator`, `decimal`,
            `layout`, `lone_nodes`, `two_mode`, `edge_table`, `node_table`, `node_id`, `links` and `encoding`.

    Returns:
        The network. Its ids are strings, unless GraphEdit wrote the file from other ids.

    Raises:
        AmbiguousInput: If the file has several valid interpretations. The error names the option to set.
        InputError: If a file is missing, malformed or over a limit, or an option is invalid.

    Warns:
        ReadWarning: If rows or files were skipped, values appear damaged, or the encoding was assumed.

    Example:
        >>> import pathlib, tempfile
        >>> import graphedit_core as ge
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "edges.csv")
        ...     _ = path.write_text("source,target,weight\\na,b,2\\nb,c,3\\n")
        ...     network = ge.read(path, directed=True)
        >>> network.edges["weight"].tolist()
        [2, 3]
    """
    result = open_paths(path, nodes, limits=limits, **options)
    for diagnostic in result.diagnostics:
        if diagnostic.is_warning:
            # The path makes the text unique per file: Python shows equal warnings from one line only once.
            warnings.warn(f"Reading {os.fspath(path)}: {diagnostic.message}", ReadWarning, stacklevel=2)
    return result.network


def open_paths(
    path: PathLike, nodes: PathLike | None = None, *, limits: ReadLimits = DEFAULT_LIMITS, **options: Any
) -> ReadResult:
    """Read a network like `read`, but return the reader's notes instead of emitting warnings.

    Args:
        path: A network file, an edge table, or an archive that contains one.
        nodes: A table of node attributes, joined on its id column.
        limits: Upper bounds on the size of the input.
        **options: The options of `read`.

    Returns:
        A result with `network`, `summary` (counts), `notes`, and the ids that the node table lacks.

    Raises:
        AmbiguousInput: If the file has several valid interpretations.
        InputError: If a file is missing, malformed or over a limit, or an option is invalid.

    Example:
        >>> import pathlib, tempfile
        >>> from graphedit_core.formats import open_paths
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "edges.csv")
        ...     _ = path.write_text("Survey\\nsource,target\\na,b\\n")
        ...     open_paths(path).notes
        ['Skipped 1 line of text above the table.']
    """
    read_options = ReadOptions(**options)
    loader = SourceLoader(read_options, limits)
    sources = loader.load_file(read_file(path, limits), read_options.separator)
    if nodes is None:
        result = _read_sources(sources, read_options, expects_node_table=False)
    else:
        node_sources = loader.load_file(read_file(nodes, limits), separator=None)
        edge_source = select_edge_source(sources, replace(read_options, node_table=None))
        result = _read_edge_source(edge_source, read_options)
        result = _join_node_source(result, node_sources, read_options, is_required=True)
    return _add_encoding_warnings(result, loader.assumed_encoding_filenames)


def open_files(
    files: Sequence[tuple[str, bytes]],
    *,
    on_preview: Callable[[TablePreview], object] | None = None,
    limits: ReadLimits = DEFAULT_LIMITS,
    **options: Any,
) -> ReadResult:
    """Read a network from files in memory, without emitting warnings.

    Args:
        files: (name, content) pairs in any order: a network file or an edge table, and optionally a node table.
        on_preview: Called with the first rows of the edge table, if there is one, before any error in it is raised.
        limits: Upper bounds on the size of the input.
        **options: The options of `read`.

    Returns:
        A result with `network`, `summary` (counts), `notes`, and the ids that the node table lacks.

    Raises:
        AmbiguousInput: If the files have several valid interpretations.
        InputError: If a file is malformed or over a limit, or an option is invalid.

    Example:
        >>> from graphedit_core.formats import open_files
        >>> files = [("people.csv", b"id,age\\na,30\\nb,40\\n"), ("ties.csv", b"source,target\\na,b\\n")]
        >>> open_files(files).network.nodes["age"].to_dict()
        {'a': 30, 'b': 40}
    """
    read_options = ReadOptions(**options)
    loader = SourceLoader(read_options, limits)
    sources: list[Source] = []
    for name, data in files:
        for source in loader.load_file(InMemoryFile(name, data), read_options.separator):
            sources.append(_deduplicate_name(source, sources))
    if on_preview and (preview := _build_preview(select_edge_source(sources, read_options), read_options)):
        on_preview(preview)
    result = _read_sources(sources, read_options, expects_node_table=len(files) == len(sources) == 2)
    return _add_encoding_warnings(result, loader.assumed_encoding_filenames)


def read_file(path: PathLike, limits: ReadLimits) -> InMemoryFile:
    path = Path(path)
    try:
        byte_count = path.stat().st_size
        with add_filename_to_errors(path.name):
            limits.check_file_size(byte_count)
        with path.open("rb") as stream:
            return InMemoryFile(path.name, stream.read(byte_count or limits.max_file_bytes + 1))  # a pipe has size 0
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _deduplicate_name(source: Source, existing_sources: list[Source]) -> Source:
    similar_names = [other.name for other in existing_sources if other.name.startswith(source.name)]
    if source.name not in similar_names:
        return source
    return replace(source, name=f"{source.name} ({len(similar_names) + 1})")


def _read_sources(sources: list[Source], options: ReadOptions, *, expects_node_table: bool) -> ReadResult:
    edge_source = select_edge_source(sources, options)
    other_sources = [source for source in sources if source is not edge_source]
    is_required = expects_node_table and assess_edge_evidence(other_sources[0]) < EdgeEvidence.CERTAIN
    result = _read_edge_source(edge_source, options)
    return _join_node_source(result, other_sources, options, is_required=is_required)


def _read_edge_source(source: Source, options: ReadOptions) -> ReadResult:
    with add_filename_to_errors(source.name):
        if isinstance(source, Document):
            result = source.read()
        elif isinstance(source, Grid):
            result = read_edge_grid(source, options)
        else:
            result = read_edge_table(source, options)
    network = result.network if options.directed is None else _override_direction(result.network, options.directed)
    return replace(result, network=network, name=source.name)


def _override_direction(network: Network, directed: bool) -> Network:
    edges = network.edges
    if network.directed and not directed and DIRECTED_COLUMN in edges and edges[DIRECTED_COLUMN].dtype.kind == "b":
        edges = edges.drop(columns=DIRECTED_COLUMN)
    return Network(network.nodes, edges, directed, attributes=network.attributes, edge_index=network.edge_index)


def _join_node_source(
    result: ReadResult, sources: list[Source], options: ReadOptions, *, is_required: bool
) -> ReadResult:
    """Join the node table among `sources`, if any, and report the other sources as unread."""
    node_source = select_node_source(sources, result.network.ids, options, is_required=is_required)
    if node_source is not None:
        with add_filename_to_errors(node_source.name):
            if isinstance(node_source, Document):
                raise InputError("A node table must be CSV, Excel or Parquet.")
            result = join_node_table(result, node_source, options)
    diagnostics = [Diagnostic(f"{source.name} was not read.") for source in sources if source is not node_source]
    return replace(result, diagnostics=result.diagnostics + diagnostics)


def _add_encoding_warnings(result: ReadResult, filenames: list[str]) -> ReadResult:
    if not filenames:
        return result
    diagnostics = [
        Diagnostic(f"{filename} was read as Windows-1252. If letters look wrong, set its encoding.")
        for filename in filenames
    ]
    return replace(result, diagnostics=result.diagnostics + diagnostics, assumed_encoding=FALLBACK_ENCODING)


def _build_preview(source: Source, options: ReadOptions) -> TablePreview | None:
    """Run detection as far as it succeeds, so that a table with an error can still be displayed."""
    if isinstance(source, Document) or (isinstance(source, Grid) and not len(source.cells)):
        return None
    endpoint_columns: tuple[str | None, str | None] = (options.source, options.target)
    table = source if isinstance(source, Table) else extract_table(source, NO_HEADER)
    with suppress(InputError):
        if isinstance(source, Grid):
            with suppress(InputError):
                table = extract_edge_table(source, options)
        if isinstance(source, Grid) and parse_other_layout(source, options) is not None:
            endpoint_columns = (None, None)
        else:
            endpoint_columns = resolve_endpoint_columns(table, options)
    return TablePreview(table.rows.head(_PREVIEW_ROW_COUNT).rename_axis("line"), table.header_line, *endpoint_columns)
