"""The reduction of a history to the net changes from the original network."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphedit_core.network.arcs import count_stored_arcs, get_arc_keys, get_arc_mask
from graphedit_core.network.changes import ADD, REMOVE, SET, get_change_pairs
from graphedit_core.network.markers import IMPUTED_WEIGHT_COLUMN
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS, Network
from graphedit_core.network.node_values import parse_flags
from graphedit_core.network.roles.inference import find_weight_labels
from graphedit_core.workspace.added_nodes import build_node_additions, collect_added_nodes, extend_network
from graphedit_core.workspace.history import HistoryStep
from graphedit_core.workspace.tables import EDGE_ACTIONS, swap_endpoints

RESTORE_COLUMN = "graphedit_restore"  # boolean: the addition cancels an earlier removal, and so keeps all attributes


def compute_net_changes(original: Network, steps: Sequence[HistoryStep]) -> list[pd.DataFrame]:
    """Return the new nodes, removals, additions and node values that, applied in order, are equivalent to `steps`.

    Rebuilding the network therefore takes at most four `apply` calls, whatever the length of the history.
    """
    tables = [step.changes for step in steps if len(step.changes)]
    if not tables:
        return []
    changes = pd.concat([table.astype(object) for table in tables], ignore_index=True)
    is_edge_change = changes["action"].isin(EDGE_ACTIONS)
    added_nodes = collect_added_nodes(steps)
    net_changes = [build_node_additions(added_nodes)] if added_nodes else []
    if is_edge_change.any():
        edge_changes = changes[is_edge_change].dropna(axis="columns", how="all").infer_objects()
        net_changes += _reduce_edge_changes(extend_network(original, added_nodes), edge_changes)
    if (is_value_change := changes["action"] == SET).any():
        value_changes = changes[is_value_change].drop(columns=[*ENDPOINT_COLUMNS, RESTORE_COLUMN], errors="ignore")
        net_changes.append(value_changes.drop_duplicates(["node", "column"], keep="last"))
    return [table for table in net_changes if len(table)]


def mark_restorations(network: Network, steps: Sequence[HistoryStep], changes: pd.DataFrame) -> pd.DataFrame:
    """Set `RESTORE_COLUMN` on each addition without a given weight whose pair one of `steps` removed."""
    removed_pairs = {
        frozenset(pair)
        for step in steps
        if (is_removal := step.changes["action"] == REMOVE).any()
        for pair in step.changes.loc[is_removal, ENDPOINT_COLUMNS].itertuples(index=False)
    }
    is_addition = (changes["action"] == ADD).to_numpy(bool)
    if not removed_pairs or not is_addition.any():
        return changes
    was_removed = np.array([frozenset(pair) in removed_pairs for pair in changes[ENDPOINT_COLUMNS].itertuples(False)])
    weight_labels = changes.columns.intersection(["weight", *find_weight_labels(network)])
    has_weight = changes[weight_labels].notna().any(axis="columns").to_numpy(bool)
    has_given_weight = has_weight & ~parse_flags(changes, IMPUTED_WEIGHT_COLUMN)
    is_restoration = is_addition & was_removed & ~has_given_weight
    return changes.assign(**{RESTORE_COLUMN: is_restoration}) if is_restoration.any() else changes


def orient_removals(network: Network, changes: pd.DataFrame) -> pd.DataFrame:
    """Swap the endpoints of each pair removal of which a directed `network` stores only the reverse arc."""
    if not network.directed:
        return changes
    rows = np.flatnonzero((changes["action"] == REMOVE).to_numpy(bool) & ~get_arc_mask(changes))
    if not len(rows):
        return changes
    pairs = get_change_pairs(network, changes.iloc[rows])
    is_reversed = (count_stored_arcs(network, pairs) == 0) & (count_stored_arcs(network, pairs[:, ::-1]) > 0)
    return swap_endpoints(changes, rows[is_reversed])


def _reduce_edge_changes(original: Network, changes: pd.DataFrame) -> list[pd.DataFrame]:
    """Replay edge changes arc by arc. Return the removals of original arcs, and the additions that remain."""
    pairs = get_change_pairs(original, changes)
    arcs = np.concatenate([pairs, pairs[:, ::-1]])
    keys = get_arc_keys(arcs, len(original.ids))
    original_keys = set(keys[count_stored_arcs(original, arcs) > 0].tolist())
    forward_keys, backward_keys = keys.reshape(2, -1).tolist()
    is_arc = get_arc_mask(changes, original).tolist()
    is_restoration = parse_flags(changes, RESTORE_COLUMN).tolist()
    # Each dictionary maps an arc key to a row index.
    removal_rows: dict[int, int] = {}
    addition_rows: dict[int, int] = {}
    removed_addition_rows: dict[int, int] = {}
    for row, action in enumerate(changes["action"].tolist()):
        covered_keys = {forward_keys[row]} if is_arc[row] else {forward_keys[row], backward_keys[row]}
        stored_keys = {key for key in covered_keys if key in original_keys and key not in removal_rows}
        added_keys = {key for key in covered_keys if key in addition_rows}
        if action == REMOVE:
            removal_rows.update(dict.fromkeys(stored_keys, row))
            for key in covered_keys if added_keys and not original.directed else ():
                removed_addition_rows.pop(key, None)
            for key in added_keys:
                removed_addition_rows[key] = addition_rows.pop(key)
            continue
        if stored_keys or added_keys:
            continue
        restored_keys: set[int] = set()
        if is_restoration[row]:
            restored_keys = {forward_keys[row]} if original.directed else covered_keys
        if readded_keys := restored_keys & removed_addition_rows.keys():
            key = readded_keys.pop()
            addition_rows[key] = removed_addition_rows.pop(key)
        elif cancelled_keys := restored_keys & removal_rows.keys():
            for key in cancelled_keys:
                del removal_rows[key]
        else:
            addition_rows[forward_keys[row]] = row

    changes = changes.drop(columns=RESTORE_COLUMN, errors="ignore")
    additions = changes.iloc[list(addition_rows.values())]
    # A pair removal of which one arc was restored becomes the removal of the other arc.
    rows = sorted(set(removal_rows.values()))
    kept_keys = original_keys - removal_rows.keys()
    keeps_forward = np.array([forward_keys[row] in kept_keys for row in rows], bool)
    keeps_backward = np.array([backward_keys[row] in kept_keys and not is_arc[row] for row in rows], bool)
    removals = swap_endpoints(changes.iloc[rows], np.flatnonzero(keeps_forward))
    if (becomes_arc := keeps_forward | keeps_backward).any():
        removals[DIRECTED_COLUMN] = get_arc_mask(removals) | becomes_arc
    return [orient_removals(original, removals), additions]
