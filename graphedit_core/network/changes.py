"""Changes to a network: tables with an `action` and an optional `probability`.

Rows that add or remove an edge have a `source` and a `target`. Rows that set a node's value have a `node`, a `column`
and a `value`. Rows that add a node have a `node`. One table may hold all kinds. An edge row acts on the unordered
pair, or on the one arc from `source` to `target` if its optional boolean column `directed` is true.
"""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import count_keys, encode_pairs, isin_keys
from graphedit_core.network.arcs import (
    count_stored_arcs,
    get_arc_keys,
    get_arc_mask,
    get_covered_keys,
    get_undirected_mask,
    is_mixed,
)
from graphedit_core.network.base import DIRECTED_COLUMN, ENDPOINT_COLUMNS, BaseNetwork
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.dtypes import to_nullable_dtypes
from graphedit_core.network.markers import ADDED_COLUMN, PROBABILITY_COLUMN
from graphedit_core.network.node_ids import add_missing_nodes, format_ids
from graphedit_core.network.node_values import set_node_values
from graphedit_core.network.roles.inference import find_weight_labels
from graphedit_core.network.two_mode import orient_pairs
from graphedit_core.network.weights import build_added_weights

ADD = "add"
REMOVE = "remove"
SET = "set"
ADD_NODE = "add_node"
NODE_VALUE_COLUMNS = ["node", "column", "value"]
_DEGREE_SMOOTHING = 0.5  # added to in-degrees and out-degrees when the direction of an addition is chosen
_SORTED_PAIR_KEYS_KEY = CacheKey[np.ndarray]("sorted pair keys")


def build_change_table(
    network: BaseNetwork, pairs: np.ndarray, add: np.ndarray | bool, *, are_arcs: bool = False
) -> pd.DataFrame:
    """Return a change table for the (pair_count, 2) node indices: additions where `add` is true, else removals.

    With `are_arcs`, each row acts on the one arc from its first node to its second.
    """
    if not are_arcs:
        pairs = orient_pairs(network, _orient_arcs(network, pairs, add) if network.directed else pairs)
    changes = _build_endpoint_columns(network, pairs)
    action_indices = np.where(np.broadcast_to(add, len(pairs)), 1, 0)
    changes["action"] = pd.array([REMOVE, ADD], dtype="str").take(action_indices)
    if are_arcs:
        changes[DIRECTED_COLUMN] = True
    return changes


def _orient_arcs(network: BaseNetwork, pairs: np.ndarray, is_addition: np.ndarray | bool) -> np.ndarray:
    """Orient an addition to maximize out-degree(source) * in-degree(target), and a removal along a stored arc."""
    node_count = len(network.ids)
    out_degrees = np.bincount(network.edge_index[:, 0], minlength=node_count) + _DEGREE_SMOOTHING
    in_degrees = np.bincount(network.edge_index[:, 1], minlength=node_count) + _DEGREE_SMOOTHING
    sources, targets = pairs.T
    is_reversed = np.where(
        is_addition,
        out_degrees[targets] * in_degrees[sources] > out_degrees[sources] * in_degrees[targets],
        ~isin_keys(get_arc_keys(pairs, node_count), get_arc_keys(network.edge_index, node_count)),
    )
    return np.where(is_reversed[:, None], pairs[:, ::-1], pairs)


def get_change_pairs(network: BaseNetwork, changes: pd.DataFrame) -> np.ndarray:
    """Return the node indices of each row's source and target, with shape (change_count, 2)."""
    return np.column_stack([network.get_node_indices(changes[name]) for name in ENDPOINT_COLUMNS])


def count_stored_edges(network: BaseNetwork, changes: pd.DataFrame) -> np.ndarray:
    """Return, for each change, the number of rows of the edge table on its pair, or on its arc for an arc row."""
    node_count = len(network.ids)
    pairs = get_change_pairs(network, changes)
    stored_keys = network.get_cached(
        _SORTED_PAIR_KEYS_KEY, lambda: np.sort(encode_pairs(network.edge_index, node_count))
    )
    counts = count_keys(encode_pairs(pairs, node_count), stored_keys)
    is_arc = get_arc_mask(changes, network)
    if is_arc.any():
        counts[is_arc] = count_stored_arcs(network, pairs[is_arc])
    return counts


@dataclass(frozen=True)
class RowCounts:
    """The numbers of rows that a change table adds to the edge table, and deletes from it."""

    added: int
    deleted: int


def count_changed_rows(network: BaseNetwork, changes: pd.DataFrame) -> RowCounts:
    """Count stored rows, not changes: one removal deletes all parallel rows, and a redundant change counts as 0."""
    edge_changes = changes[~_get_value_mask(changes) & (changes["action"] != ADD_NODE)]
    if edge_changes.empty:
        return RowCounts(added=0, deleted=0)
    plan = _plan_edge_changes(network, edge_changes)
    return RowCounts(added=int(plan.is_added.sum()), deleted=int(plan.is_deleted.sum()))


def list_added_nodes(changes: pd.DataFrame) -> list[Hashable]:
    """Return the ids in the rows that add a node."""
    _require_columns(changes, ["action"])
    additions = changes[changes["action"] == ADD_NODE]
    if additions.empty:
        return []
    _require_columns(changes, ["node"])
    if additions["node"].hasnans or not all(map(pd.api.types.is_hashable, additions["node"])):
        raise InputError(f"A row with the action {ADD_NODE!r} needs a node id in its node column.")
    return additions["node"].tolist()


def append_nodes(network: BaseNetwork, node_ids: list[Hashable]) -> pd.DataFrame:
    """Return the node table with a blank row for each id. Files store ids as text, so the text must be new too."""
    if network.ids.dtype.kind in "iu":  # beside edge rows, pandas stores a column of integers as floats
        node_ids = [int(node) if isinstance(node, float) and node.is_integer() else node for node in node_ids]
    new_ids = pd.Index(node_ids, tupleize_cols=False)
    new_text = format_ids(new_ids)
    is_taken = new_ids.isin(network.ids) | new_text.isin(format_ids(network.ids)) | new_text.duplicated()
    if is_taken.any():
        raise InputError(f"The network already has a node {node_ids[is_taken.argmax()]!r}.")
    return add_missing_nodes(network.nodes, new_ids)[0]


def apply_changes(network: BaseNetwork, changes: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Return the node table, the edge table and the edge index after `changes`, which add no node."""
    is_value_change = _get_value_mask(changes)
    nodes = network.nodes
    if is_value_change.any():
        _require_columns(changes, NODE_VALUE_COLUMNS)
        nodes = set_node_values(network, changes[is_value_change])
    edges = network.edges
    edge_index = network.edge_index
    if not is_value_change.all():
        edges, edge_index = _change_edges(network, changes[~is_value_change])
    return nodes, edges, edge_index


def _get_value_mask(changes: pd.DataFrame) -> np.ndarray:
    """Validate the `action` column, and return which rows set a node value."""
    _require_columns(changes, ["action"])
    if len(unknown_actions := changes["action"][~changes["action"].isin([ADD, REMOVE, SET, ADD_NODE])]):
        raise InputError(f"The action {unknown_actions.iloc[0]!r} is not {ADD!r}, {REMOVE!r}, {SET!r} or {ADD_NODE!r}.")
    return (changes["action"] == SET).to_numpy(bool)


def _require_columns(changes: pd.DataFrame, names: list[str]) -> None:
    for name in names:
        if name not in changes.columns:
            raise InputError(f"The changes have no {name!r} column.")


@dataclass(frozen=True, kw_only=True)
class _EdgePlan:
    pairs: np.ndarray  # (change_count, 2) node indices
    is_added: np.ndarray  # (change_count,) whether the change appends a row
    is_deleted: np.ndarray  # (edge_count,)
    loses_forward_arc: np.ndarray  # (edge_count,) undirected rows of which only target -> source remains
    loses_backward_arc: np.ndarray  # (edge_count,) undirected rows of which only source -> target remains


def _plan_edge_changes(network: BaseNetwork, changes: pd.DataFrame) -> _EdgePlan:
    _require_columns(changes, ENDPOINT_COLUMNS)
    node_count = len(network.ids)
    pairs = get_change_pairs(network, changes)
    is_arc = get_arc_mask(changes, network)
    is_addition = (changes["action"] == ADD).to_numpy(bool)
    removed_keys = get_covered_keys(pairs[~is_addition], is_arc[~is_addition], node_count)

    def is_removed(arcs: np.ndarray) -> np.ndarray:
        if not len(removed_keys):
            return np.zeros(len(arcs), bool)
        return isin_keys(get_arc_keys(arcs, node_count), removed_keys)

    conflicts = is_addition & (is_removed(pairs) | (~is_arc & is_removed(pairs[:, ::-1])))
    if conflicts.any():
        source, target = changes[ENDPOINT_COLUMNS].iloc[int(conflicts.argmax())]
        raise InputError(f"The changes both add and remove the edge between {source!r} and {target!r}.")

    is_forward_removed = is_removed(network.edge_index)
    is_backward_removed = is_forward_removed
    if is_arc.any():
        is_backward_removed = np.where(
            get_undirected_mask(network), is_removed(network.edge_index[:, ::-1]), is_forward_removed
        )

    # Additions take effect in order: a pair row needs an unlinked pair, and an arc row an absent arc.
    rows = np.flatnonzero(is_addition)
    if len(rows):
        rows = rows[count_stored_edges(network, changes.iloc[rows]) == 0]
        rows = rows[is_arc[rows] | ~pd.Index(encode_pairs(pairs[rows], node_count)).duplicated()]
        rows = rows[~pd.Index(get_arc_keys(pairs[rows], node_count)).duplicated()]
    is_added = np.zeros(len(changes), bool)
    is_added[rows] = True
    return _EdgePlan(
        pairs=pairs,
        is_added=is_added,
        is_deleted=is_forward_removed & is_backward_removed,
        loses_forward_arc=is_forward_removed & ~is_backward_removed,
        loses_backward_arc=is_backward_removed & ~is_forward_removed,
    )


def _change_edges(network: BaseNetwork, changes: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the new edge table and its edge index."""
    plan = _plan_edge_changes(network, changes)
    edges = network.edges
    edge_index = network.edge_index
    becomes_arc = plan.loses_forward_arc | plan.loses_backward_arc
    if becomes_arc.any():
        edge_index = np.where(plan.loses_forward_arc[:, None], edge_index[:, ::-1], edge_index)
        edges[ENDPOINT_COLUMNS] = _build_endpoint_columns(network, edge_index)
        edges.loc[becomes_arc, DIRECTED_COLUMN] = True
    if plan.is_deleted.any():
        edges = edges[~plan.is_deleted]
        edge_index = edge_index[~plan.is_deleted]
    if not plan.is_added.any():
        return edges, edge_index

    additions = changes[plan.is_added]
    pairs = plan.pairs[plan.is_added]
    if not network.directed:
        pairs = orient_pairs(network, pairs)
    added_edges = _build_endpoint_columns(network, pairs)
    added_edges[ADDED_COLUMN] = True
    if "probability" in additions:
        added_edges[PROBABILITY_COLUMN] = additions["probability"].to_numpy(float, na_value=np.nan)
    if is_mixed(network):
        added_edges[DIRECTED_COLUMN] = True
    weights = build_added_weights(find_weight_labels(network), edges, additions)
    added_edges[weights.columns] = weights
    combined = pd.concat([to_nullable_dtypes(edges), to_nullable_dtypes(added_edges)], ignore_index=True)
    for name in weights.columns.intersection(edges.columns):
        if weights[name].dtype == edges[name].dtype and not combined[name].hasnans:
            combined[name] = combined[name].astype(edges[name].dtype)
    return combined, np.concatenate([edge_index, pairs])


def _build_endpoint_columns(network: BaseNetwork, pairs: np.ndarray) -> pd.DataFrame:
    """Use the network's own ids: a change table's endpoints may have another dtype beside rows that set values."""
    return pd.DataFrame(
        {name: network.ids[node_indices] for name, node_indices in zip(ENDPOINT_COLUMNS, pairs.T, strict=True)}
    )
