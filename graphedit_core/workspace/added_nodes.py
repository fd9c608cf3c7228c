"""Nodes that history steps add. Undo takes such a node away, and with it the reviews and locks that name it."""

from collections.abc import Hashable, Iterable
from itertools import chain

import pandas as pd

from graphedit_core.network.changes import ADD_NODE
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.workspace.history import HistoryStep
from graphedit_core.workspace.reviews import Review


def collect_added_nodes(steps: Iterable[HistoryStep]) -> list[Hashable]:
    return [node for step in steps for node in step.added_nodes]


def build_node_additions(node_ids: list[Hashable]) -> pd.DataFrame:
    return pd.DataFrame({"node": pd.Series(node_ids, dtype=object), "action": ADD_NODE})


def extend_network(network: Network, node_ids: list[Hashable]) -> Network:
    """Return `network` with these nodes, which have no edges and no values."""
    return network.apply(build_node_additions(node_ids)) if node_ids else network


def collect_review_nodes(review: Review) -> set[Hashable]:
    """Return the ids in the review's region, suggestions and samples."""
    node_ids = set(review.region or ())
    for table in (review.suggestions, *review.samples, *chain.from_iterable(review.frames)):
        for name in table.columns.intersection([*ENDPOINT_COLUMNS, "node"]):
            node_ids.update(table[name].dropna().tolist())
    return node_ids
