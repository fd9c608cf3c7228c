"""The changes that applying one of a review's samples would commit."""

import numpy as np
import pandas as pd

from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.changes import ADD, REMOVE, get_change_pairs
from graphedit_core.network.constraints import drop_disconnecting_removals
from graphedit_core.network.network import DIRECTED_COLUMN, ENDPOINT_COLUMNS, Network
from graphedit_core.workspace.history import get_applied_mask
from graphedit_core.workspace.review_decisions import drop_rejected, get_overwriting_mask
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.snapshot import Snapshot
from graphedit_core.workspace.tables import EDGE_ACTIONS, get_change_keys

ALTERNATIVE_TASKS = ("restyle", "what_if")  # their samples are alternative outcomes, so one replaces another


def build_sample_changes(current: Snapshot, review: Review, sample_index: int, start: Network | None) -> pd.DataFrame:
    """Return the sample's pending changes, and those that revert an outcome of `review` that was applied earlier.

    `start` is the network that `review` was computed from, or None if nothing is to be reverted.
    """
    network = current.network
    sample = review.samples[sample_index]
    if start is not None:
        sample = _append_reversals(current, review, sample, start)
    sample = drop_rejected(current.project, sample)
    sample = sample[~get_applied_mask(network, sample)]
    overwriting_keys = np.array(review.change_keys, object)[get_overwriting_mask(network, review.suggestions)]
    sample = sample[~pd.Index(get_change_keys(sample)).isin(overwriting_keys)]
    if review.keep_connected:  # other changes may have been applied or rejected since the sample was drawn
        sample = drop_disconnecting_removals(network, sample)
    return sample


def _append_reversals(current: Snapshot, review: Review, sample: pd.DataFrame, start: Network) -> pd.DataFrame:
    project = current.project
    steps = project.steps[project.find_history_index(review.network_revision) : project.history_index]
    tables = [step.changes.astype(object) for step in steps if step.provenance.has_same_call(review.provenance)]
    if not tables:
        return sample
    applied = pd.concat(tables, ignore_index=True)
    applied = applied[applied["action"].isin(EDGE_ACTIONS)]
    if applied.empty:
        return sample
    # Each arc of these pairs that differs between the network and the sample's outcome gets one row.
    outcome = start.apply(sample)
    pairs = np.sort(get_change_pairs(start, applied), axis=1)
    arcs = np.unique(np.concatenate([pairs, pairs[:, ::-1]]) if start.directed else pairs, axis=0)
    is_expected = count_stored_arcs(outcome, arcs) > 0
    is_stored = count_stored_arcs(current.network, arcs) > 0
    endpoints = {name: start.ids[indices] for name, indices in zip(ENDPOINT_COLUMNS, arcs.T, strict=True)}
    reversals = pd.DataFrame({**endpoints, "action": np.where(is_expected, ADD, REMOVE)})
    if start.directed:
        reversals[DIRECTED_COLUMN] = True
    applied_pairs = set(map(frozenset, applied[ENDPOINT_COLUMNS].itertuples(index=False)))
    is_other_pair = [frozenset(pair) not in applied_pairs for pair in sample[ENDPOINT_COLUMNS].itertuples(index=False)]
    tables = [sample.loc[is_other_pair], reversals[is_expected != is_stored]]
    return pd.concat([table.astype(object) for table in tables], ignore_index=True)
