"""Checks that the change tables and reviews of an uploaded project file are consistent with its network."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import pandas as pd

from graphedit_core.network.arcs import get_arc_mask
from graphedit_core.network.changes import NODE_VALUE_COLUMNS, SET, list_added_nodes
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.workspace.added_nodes import collect_added_nodes, extend_network
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.schema import CorruptProjectError, Count, Scalar, StoredNodeId, convert_value
from graphedit_core.workspace.tables import EDGE_ACTIONS, to_columns

MAX_REGION_NODE_COUNT = 5000  # the largest egonet, plus the candidate neighbors of a what-if


class _ChangeColumns(msgspec.Struct):
    """The types of the columns that identify a change. Other columns are unconstrained."""

    action: list[Literal["add", "remove", "set", "add_node"]]
    source: list[StoredNodeId] = []
    target: list[StoredNodeId] = []
    node: list[StoredNodeId] = []
    column: list[Scalar] = []
    probability: list[float | None] = []


class _EgonetArguments(msgspec.Struct, forbid_unknown_fields=True):
    """The arguments of `ge.egonet` that the Edit page restores from a review."""

    center: StoredNodeId = None
    hops: Count = 0
    max_nodes: Count = 0


class _FeedbackColumns(msgspec.Struct, forbid_unknown_fields=True):
    source: list[StoredNodeId]
    target: list[StoredNodeId]
    is_edge: list[bool]

    def __post_init__(self) -> None:
        if not len(self.source) == len(self.target) == len(self.is_edge):
            raise ValueError("its columns differ in length")


def check_steps(original: Network, steps: Sequence[HistoryStep]) -> None:
    """Raise `InputError` unless every step is well-typed, and refers to columns and to nodes that exist by then."""
    for step in steps:
        _check_types(step.changes)
        _check_feedback(step.provenance)
    network = extend_network(original, collect_added_nodes(steps))
    node_count = len(original.ids)
    for step in steps:
        node_count += len(step.added_nodes)
        _check_references(network, step.changes, node_count)


def _check_feedback(provenance: Provenance) -> None:
    if "feedback" in provenance.options:
        convert_value(provenance.options["feedback"], _FeedbackColumns, "a task's feedback")


def _check_types(changes: pd.DataFrame) -> None:
    convert_value(to_columns(changes), _ChangeColumns, "a change table")


def _check_references(network: Network, changes: pd.DataFrame, node_count: int) -> None:
    """`changes` may refer to the first `node_count` nodes of `network`."""
    id_columns = []
    is_edge_change = changes["action"].isin(EDGE_ACTIONS)
    edge_changes = changes[is_edge_change]
    if len(edge_changes):
        _check_has_columns(edge_changes, ENDPOINT_COLUMNS)
        get_arc_mask(edge_changes, network)
        id_columns += [edge_changes[name] for name in ENDPOINT_COLUMNS]
    value_changes = changes[changes["action"] == SET]
    if len(value_changes):
        _check_has_columns(value_changes, NODE_VALUE_COLUMNS)
        id_columns.append(value_changes["node"])
        if not value_changes["column"].isin(network.nodes.columns).all():
            raise CorruptProjectError("a change sets a node column that the network does not have")
    if any(network.get_node_indices(ids).max() >= node_count for ids in id_columns):
        raise CorruptProjectError("a step refers to a node that a later step adds")


def check_review(network: Network, review: Review) -> None:
    """Raise `InputError` unless the app could have created `review` for `network`."""
    egonet = convert_value(review.provenance.egonet or {}, _EgonetArguments, "a review's egonet")
    region = review.region or []
    if max(len(region), egonet.max_nodes) > MAX_REGION_NODE_COUNT:
        raise CorruptProjectError(f"a review's region exceeds {MAX_REGION_NODE_COUNT:,} nodes")
    network.get_node_indices(region)
    _check_has_columns(review.suggestions, ["probability"])
    _check_types(review.suggestions)
    _check_feedback(review.provenance)
    if list_added_nodes(review.suggestions):
        raise CorruptProjectError("a review suggests adding a node")
    _check_references(network, review.suggestions, len(network.ids))


def _check_has_columns(changes: pd.DataFrame, column_names: list[str]) -> None:
    for name in column_names:
        if name not in changes:
            raise CorruptProjectError(f"a change table has no {name!r} column")
