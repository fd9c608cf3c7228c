"""Marks: the edges that a drawing restyles, adds or hides. A pane has few, so they are dictionaries, not a table."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphedit_core.network.adjacency import isin_keys
from graphedit_core.network.arcs import get_arc_keys, get_arc_mask
from graphedit_core.network.base import ENDPOINT_COLUMNS
from graphedit_core.ui.drawing.edges import compute_edge_widths, get_endpoints

# The node ids `source` and `target`, `is_arc`, and `kind`, which is a key of `EDGE_STYLES` or `HIDDEN`. Optionally a
# `weight`, and the `key` and `probability` of a suggestion.
Mark = dict[str, Any]
HIDDEN = "hidden"  # the kind of mark that hides an edge
_OPTIONAL_FIELDS = ("key", "probability", "weight")


def build_marks(changes: pd.DataFrame, kinds: Iterable[str]) -> list[Mark]:
    """Return a mark for each row of a change table that has endpoints."""
    if "source" not in changes:
        return []
    names = [name for name in (*ENDPOINT_COLUMNS, *_OPTIONAL_FIELDS) if name in changes]
    columns = {name: changes[name].to_numpy(object, na_value=None).tolist() for name in names}
    columns |= {"kind": list(kinds), "is_arc": get_arc_mask(changes).tolist()}
    marks = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return [mark for mark in marks if mark["source"] is not None]


def mark_difference(edges: pd.DataFrame, other_edges: pd.DataFrame, ids: Sequence[Hashable], kind: str) -> list[Mark]:
    """Mark the `edges` that `other_edges` lacks. Both are results of `build_edge_table` for the nodes `ids`."""
    endpoints = get_endpoints(edges)
    is_shared = isin_keys(get_arc_keys(endpoints, len(ids)), get_arc_keys(get_endpoints(other_edges), len(ids)))
    return [
        {"source": ids[source], "target": ids[target], "kind": kind, "is_arc": True}
        for source, target in endpoints[~is_shared].tolist()
    ]


def serialize_marks(
    marks: Sequence[Mark], *, ids: Sequence[Hashable], edges: pd.DataFrame, max_weight: float | None, directed: bool
) -> list[dict[str, Any]]:
    """Return the marks within `ids`. In a directed network each is one arc. A later mark replaces an earlier one."""
    if not marks:
        return []
    index_by_id = {node: index for index, node in enumerate(ids)}
    stored_weights = dict(
        zip(zip(*get_endpoints(edges).T.tolist(), strict=True), edges["weight"].tolist(), strict=True)
    )
    marks_by_edge = {}
    for mark in marks:
        if mark["source"] not in index_by_id or mark["target"] not in index_by_id:
            continue
        pair = (index_by_id[mark["source"]], index_by_id[mark["target"]])
        arcs = [pair]
        if directed and not mark["is_arc"]:  # a linked pair gets one mark for each of its stored arcs
            arcs = [arc for arc in (pair, pair[::-1]) if arc in stored_weights] or arcs
        for source, target in arcs:
            edge = (source, target) if directed else (min(pair), max(pair))
            fields = {name: mark.get(name) for name in ("kind", *_OPTIONAL_FIELDS)}
            fields["weight"] = stored_weights.get(edge, fields["weight"])
            if max_weight is not None and pd.notna(fields["weight"]):
                fields["width"] = float(compute_edge_widths(np.array(fields["weight"], float), max_weight))
            known_fields = {name: value for name, value in fields.items() if pd.notna(value)}
            marks_by_edge[edge] = {"source": source, "target": target, **known_fields}
    return list(marks_by_edge.values())
