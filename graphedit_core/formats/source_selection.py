"""Selection of the edge source and the node table among several sources."""

import re
from collections.abc import Sequence
from contextlib import suppress
from enum import IntEnum

import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.column_names import match_endpoint_names
from graphedit_core.formats.options import AmbiguousInput, ReadOptions
from graphedit_core.formats.sources import Document, Source
from graphedit_core.formats.tabular.grid import SAMPLE_ROW_COUNT, Grid, Table
from graphedit_core.formats.tabular.headers import find_endpoint_header
from graphedit_core.formats.tabular.node_ids import compute_id_coverage
from graphedit_core.formats.tabular.node_tables import extract_node_table, find_node_header

_MIN_ID_COVERAGE = 0.5


class EdgeEvidence(IntEnum):
    """How strongly the name and header of a source indicate that it contains edges."""

    SINGLE_COLUMN = 0
    LIKELY_NODES = 1
    NONE = 2
    LIKELY_EDGES = 3
    CERTAIN = 4


def assess_edge_evidence(source: Source) -> EdgeEvidence:
    if isinstance(source, Document):
        return EdgeEvidence.CERTAIN
    name_evidence = _assess_source_name(source.name)
    if isinstance(source, Table):
        has_endpoint_header = match_endpoint_names(list(source.rows.columns)) is not None
    elif source.cells.shape[1] < 2:
        return EdgeEvidence.SINGLE_COLUMN
    else:
        has_endpoint_header = find_endpoint_header(source) is not None
    if has_endpoint_header:
        return EdgeEvidence.LIKELY_EDGES if name_evidence == EdgeEvidence.LIKELY_NODES else EdgeEvidence.CERTAIN
    if name_evidence != EdgeEvidence.NONE or isinstance(source, Table):
        return name_evidence
    if find_node_header(source) and _has_unique_first_column(source):
        return EdgeEvidence.LIKELY_NODES
    return EdgeEvidence.NONE


def select_edge_source(sources: Sequence[Source], options: ReadOptions) -> Source:
    if options.edge_table is not None:
        return _find_source(sources, options.edge_table)
    if options.node_table:
        node_source = _find_source(sources, options.node_table)
        sources = [source for source in sources if source is not node_source]
    if not sources:
        raise InputError("There is no edge list or network file to read.")
    if len(sources) == 1:
        return sources[0]
    evidence_levels = [assess_edge_evidence(source) for source in sources]
    best_level = max(evidence_levels)
    candidates = [source for source, level in zip(sources, evidence_levels, strict=True) if level == best_level]
    if len(candidates) > 1 and best_level < EdgeEvidence.CERTAIN:  # a node table has no duplicate ids
        candidates = [source for source in candidates if not _has_unique_first_column(source)] or candidates
    if len(candidates) > 1:
        choices = {source.name: source.name for source in candidates}
        raise AmbiguousInput(f"{len(candidates)} files or sheets could hold the edges.", "edge_table", choices)
    return candidates[0]


def select_node_source(
    sources: list[Source], node_ids: pd.Index, options: ReadOptions, *, is_required: bool
) -> Source | None:
    """Return the source that lists the nodes, or None. `node_ids` are the ids that the edge source uses."""
    if options.node_table is not None:
        return _find_source(sources, options.node_table) if options.node_table else None
    if is_required and len(sources) == 1:
        return sources[0]
    candidates = [source for source in sources if _is_node_table(source, node_ids)]
    if len(candidates) > 1 or (is_required and not candidates):
        choices = {source.name: source.name for source in candidates or sources} | {"": "None of them"}
        raise AmbiguousInput("It is not clear which table holds the nodes.", "node_table", choices)
    return candidates[0] if candidates else None


def _find_source(sources: Sequence[Source], name: str) -> Source:
    """Match the full name first, then a sheet name, then the base name of an archive member."""
    matches = [source for source in sources if source.name == name]
    for suffix in (f", sheet {name}", f"/{name}"):
        matches += [source for source in sources if source.name.endswith(suffix)]
    if not matches:
        available_names = ", ".join(repr(source.name) for source in sources[:12])
        raise InputError(f"There is no table {name!r}, only {available_names}.")
    return matches[0]


def _assess_source_name(name: str) -> EdgeEvidence:
    basename = re.split(r"/|, sheet ", name.lower())[-1]
    suggests_edges = re.search(r"edge|link|^out\.|\.cites", basename) is not None
    suggests_nodes = re.search(r"node|vert|^ent\.|label|attr", basename) is not None
    if suggests_edges == suggests_nodes:
        return EdgeEvidence.NONE
    return EdgeEvidence.LIKELY_EDGES if suggests_edges else EdgeEvidence.LIKELY_NODES


def _is_node_table(source: Source, node_ids: pd.Index) -> bool:
    evidence = assess_edge_evidence(source)
    if isinstance(source, Document) or evidence == EdgeEvidence.CERTAIN:
        return False
    if evidence == EdgeEvidence.LIKELY_NODES:  # accepted unparsed, so that an error in it is reported
        return True
    with suppress(InputError):
        table = extract_node_table(source, node_ids)
        coverage = compute_id_coverage(table, node_ids)
        return any(fraction >= _MIN_ID_COVERAGE and table.rows[name].is_unique for name, fraction in coverage.items())
    return False


def _has_unique_first_column(source: Source) -> bool:
    if isinstance(source, Document):
        return True
    cells = source.cells if isinstance(source, Grid) else source.rows
    return cells.shape[1] == 0 or cells.iloc[:SAMPLE_ROW_COUNT, 0].astype("str").is_unique
