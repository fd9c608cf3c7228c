"""Splits of a network into what a method observes and the links that it must find.

A link is an arc in a directed network, and a pair in an undirected one. Whole rows are deleted or inserted, so that
no column reveals which links they are.
"""

from dataclasses import dataclass
from math import comb

import numpy as np
import pandas as pd

from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.errors import InputError
from graphedit_core.evidence.corruption import hide_links
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.history import ForecastPeriod, cut_history, plan_growth_cuts
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.adjacency import isin_keys
from graphedit_core.network.arcs import count_stored_arcs, is_mixed
from graphedit_core.network.base import DIRECTED_COLUMN, ENDPOINT_COLUMNS
from graphedit_core.network.changes import build_change_table
from graphedit_core.network.markers import ADDED_COLUMN
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import parse_flags
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.network.roles.cells import RESERVED_PREFIX
from graphedit_core.network.two_mode import get_two_mode_sides


@dataclass(frozen=True, kw_only=True)
class Split:
    """An observed network, and the links to find.

    Attributes:
        task: "expand", "denoise" or "forecast".
        observed: The input of every method. It shares no cache, and so no adapter, with the original network.
        target_links: The node indices of the deleted, inserted or future links, shape (target_count, 2).
        rate: The number of targets as a fraction of the original network's links.
    """

    task: str
    observed: Network
    target_links: np.ndarray
    rate: float

    @property
    def adds_edges(self) -> bool:
        return self.task != "denoise"

    @property
    def table(self) -> EdgeTable:
        return get_evidence(self.observed).table

    def get_target_mask(self, links: np.ndarray) -> np.ndarray:
        return isin_keys(self.table.get_keys(links), self.table.get_keys(self.target_links))

    def count_candidates(self) -> int:
        """Return the number of links that a ranking chooses from: the absent ones, or the observed ones."""
        table = self.table
        if not self.adds_edges:
            return len(table.links)
        node_count = int(np.count_nonzero(table.degree)) if self.task == "forecast" else table.node_count
        links_per_pair = 2 if table.directed else 1
        return links_per_pair * comb(node_count, 2) - len(table.links)


def split_by_corruption(
    network: Network, task: RepairTask, rng: np.random.Generator, held_out_split: tuple[int, float] | None = None
) -> Split:
    """Delete or insert links at `task.rate`. With a fit's `held_out_split`, only its held-out pairs lose a link."""
    if not network.adjacency.nnz:
        raise InputError("The network has no edges between different nodes, so there is nothing to test on.")
    link_count = len(get_evidence(network).table.links)
    if task.adds_edges:
        links = _sample_deleted_links(network, task, rng, held_out_split)
    else:
        links = _sample_inserted_pairs(network, task, rng)
    if not 0 < len(links) < link_count:
        raise InputError(
            f"With {link_count:,} edges among {len(network.ids):,} nodes, this network leaves none to hide or plant."
        )
    if task.adds_edges:
        edges = network.apply(build_change_table(network, links, False, are_arcs=network.directed)).edges
    else:
        # A child generator leaves the state of `rng` independent of the edge columns.
        edges, links = _insert_rows(network, links, rng.spawn(1)[0])
    return Split(
        task="expand" if task.adds_edges else "denoise",
        observed=_replace_edges(network, edges),
        target_links=links,
        rate=len(links) / link_count,
    )


def split_by_time(network: Network, *, include_repeats: bool = False) -> Split:
    """Hold out every row from the time at which the last tenth of the links starts to appear.

    The targets are the new links among nodes that already have one, and with `include_repeats` also recurring links.
    """
    evidence = get_evidence(network)
    table = evidence.table
    if table.times is None:
        hint = " ".join(network.roles.notes) or "Choose one with network.with_roles(time=...) or --time."
        raise InputError(f"The task 'forecast' needs an edge column with at least two different times. {hint}")
    start_rank = max(plan_growth_cuts(table)[0][0], 0)
    if start_rank < 2:
        raise InputError("The task 'forecast' needs at least two different times before the last tenth of the links.")
    _, keys = cut_history(table, ForecastPeriod(((start_rank, np.inf),), include_repeats), 0)
    if not len(keys):
        raise InputError("Every link in the network's last tenth has a new node, so there is no link to forecast.")
    times = get_encoded_columns(network).times
    assert times is not None
    is_future = times >= evidence.distinct_times[int(start_rank)]
    return Split(
        task="forecast",
        observed=_replace_edges(network, network.edges[~is_future]),
        target_links=evidence.orient(table.get_pairs(keys)),
        rate=len(keys) / len(table.links),
    )


def _sample_deleted_links(
    network: Network, task: RepairTask, rng: np.random.Generator, held_out_split: tuple[int, float] | None
) -> np.ndarray:
    if network.directed and held_out_split is None:
        evidence = get_evidence(network)
        _, keys = hide_links(evidence.table, task.rate, rng)
        return evidence.orient(evidence.table.get_pairs(keys))
    pairs = sample_corruption(network.adjacency, task, rng, held_out=held_out_split)
    if not network.directed:
        return pairs
    arcs = rng.permuted(pairs, axis=1)
    return _reverse_where(arcs, count_stored_arcs(network, arcs) == 0)


def _sample_inserted_pairs(network: Network, task: RepairTask, rng: np.random.Generator) -> np.ndarray:
    links_per_pair = len(get_evidence(network).table.links) / (network.adjacency.nnz // 2)
    pair_task = RepairTask(task.kind, task.rate * links_per_pair)
    return sample_corruption(network.adjacency, pair_task, rng, sides=get_two_mode_sides(network))


def _insert_rows(network: Network, pairs: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the edge table with a copy of a real row on each pair, and the pairs as those rows orient them."""
    template_rows = _sample_template_rows(network, len(pairs), rng)
    sides = get_two_mode_sides(network)
    if sides is not None:
        pairs = _reverse_where(pairs, sides[pairs[:, 0]] != sides[network.edge_index[template_rows, 0]])
    elif network.directed:
        pairs = rng.permuted(pairs, axis=1)
    edges = network.edges
    marker_columns = [name for name in edges if str(name).startswith(RESERVED_PREFIX)]
    inserted_rows = edges.iloc[template_rows].drop(columns=marker_columns)
    for name, node_indices in zip(ENDPOINT_COLUMNS, pairs.T, strict=True):
        inserted_rows[name] = network.ids[node_indices]
    if is_mixed(network):
        inserted_rows[DIRECTED_COLUMN] = True
    return pd.concat([edges, inserted_rows], ignore_index=True), pairs


def _sample_template_rows(network: Network, count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample links uniformly, and one row of each. Rows that a repair added are used only if there are no others."""
    is_link = network.edge_index[:, 0] != network.edge_index[:, 1]
    is_real = is_link & ~parse_flags(network.edges, ADDED_COLUMN)
    rows = np.flatnonzero(is_real if is_real.any() else is_link)
    keys = get_evidence(network).table.get_keys(network.edge_index[rows])
    encoded = get_encoded_columns(network)
    attributes = [values[rows] for values in (encoded.weights, encoded.times) if values is not None]
    order = np.lexsort([*attributes, keys])  # makes the sample independent of the row order
    _, starts, row_counts = np.unique(keys[order], return_index=True, return_counts=True)
    link_indices = rng.integers(len(starts), size=count)
    return rows[order[starts[link_indices] + rng.integers(row_counts[link_indices])]]


def _reverse_where(pairs: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask[:, None], pairs[:, ::-1], pairs)


def _replace_edges(network: Network, edges: pd.DataFrame) -> Network:
    """Return a new lineage with the roles of `network`. Inference on other rows could select other columns."""
    with_fixed_roles = network.with_roles(weight=network.roles.weight, time=network.roles.time)
    return with_fixed_roles._with_tables(network.nodes, edges, None)
