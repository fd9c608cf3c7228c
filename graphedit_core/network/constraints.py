"""Limits on which pairs a repair may change."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import build_simple_adjacency, encode_pairs, has_edges, isin_keys
from graphedit_core.network.arcs import count_stored_arcs, get_arc_keys, get_arc_mask
from graphedit_core.network.changes import ADD, REMOVE, get_change_pairs
from graphedit_core.network.columns import get_node_column
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.network.network import Network
from graphedit_core.network.two_mode import UNKNOWN_SIDE, allows_link, get_two_mode_sides


@dataclass(frozen=True, kw_only=True)
class Constraints:
    """Limits on the pairs that a task may change.

    Args:
        between: A node column and two values. Only pairs with one value at each endpoint may change.
        locked: Pairs of node ids that never change, whether they are edges or not.
        keep_connected: With None, suggestions list every edge, while samples and the recommended changes split no
            component. True also filters the suggestions. False allows splitting.
        two_mode: Whether a two-mode network gets additions only between its two sides.

    Example:
        >>> import networkx as nx
        >>> import numpy as np
        >>> import graphedit_core as ge
        >>> constraints = ge.Constraints(between=("club", "Mr. Hi", "Officer"), locked=[(0, 33)])
        >>> network = ge.Network.from_networkx(nx.karate_club_graph())
        >>> constraints.get_allowed_mask(network, np.array([[0, 1], [0, 32], [0, 33]])).tolist()
        [False, True, False]
    """

    between: tuple[str, Hashable, Hashable] | None = None
    locked: Sequence[tuple[Hashable, Hashable]] = ()
    keep_connected: bool | None = None
    two_mode: bool = True

    def get_endpoint_masks(self, network: Network) -> np.ndarray | None:
        """Select the nodes from which candidate pairs are generated.

        Args:
            network: The network to edit.

        Returns:
            A (node_count, 2) mask of the possible first and second endpoints, or None if all nodes are possible.

        Raises:
            InputError: If `between` names an unknown column or value.

        Example:
            >>> import networkx as nx
            >>> import graphedit_core as ge
            >>> network = ge.Network.from_networkx(nx.davis_southern_women_graph())
            >>> ge.Constraints().get_endpoint_masks(network).sum(axis=0).tolist()
            [18, 14]
        """
        if self.between is not None:
            return self._get_between_mask(network)
        sides = get_two_mode_sides(network) if self.two_mode else None
        return None if sides is None else np.column_stack([sides == 1, sides == 2])

    def get_allowed_mask(self, network: Network, pairs: np.ndarray) -> np.ndarray:
        """Test pairs against `between`, `locked` and `two_mode`.

        Args:
            network: The network to edit.
            pairs: Node indices with shape (pair_count, 2).

        Returns:
            Whether each pair may change.

        Raises:
            InputError: If `between` names an unknown column or value, or `locked` an unknown node.

        Example:
            >>> import networkx as nx
            >>> import numpy as np
            >>> import graphedit_core as ge
            >>> network = ge.Network.from_networkx(nx.path_graph(3))
            >>> ge.Constraints(locked=[(1, 0)]).get_allowed_mask(network, np.array([[0, 1], [0, 2]])).tolist()
            [False, True]
        """
        node_count = len(network.ids)
        allowed = np.ones(len(pairs), bool)
        between_mask = self._get_between_mask(network)
        if between_mask is not None:
            allowed &= match_endpoints(between_mask[pairs[:, 0]], between_mask[pairs[:, 1]])
        if self.two_mode and not _selects_one_side(network, between_mask):
            allowed &= allows_link(network, pairs)
        if len(self.locked):
            locked_pairs = network.get_node_indices(node for pair in self.locked for node in pair).reshape(-1, 2)
            allowed &= ~np.isin(encode_pairs(pairs, node_count), encode_pairs(locked_pairs, node_count))
        return allowed

    def _get_between_mask(self, network: Network) -> np.ndarray | None:
        if self.between is None:
            return None
        name, *values = self.between
        mask = np.column_stack([get_node_column(network, name).isin([value]) for value in values])
        for value, value_mask in zip(values, mask.T, strict=True):
            if not value_mask.any():
                raise InputError(f"No node has {value!r} in the column {name!r}.")
        return mask


def _selects_one_side(network: Network, between_mask: np.ndarray | None) -> bool:
    """Return whether `between` explicitly selects pairs within one side of a two-mode network."""
    sides = get_two_mode_sides(network)
    if between_mask is None or sides is None:
        return False
    return len(np.setdiff1d(sides[between_mask.any(1)], UNKNOWN_SIDE)) < 2


def get_removable_mask(adjacency: csr_array, pairs: np.ndarray) -> np.ndarray:
    """Return which of these edges can be removed, in order, without splitting a component.

    This is the reverse-delete algorithm: the edges that must stay are a minimum spanning forest of the candidates,
    weighted by decreasing row index, after contracting the components of the graph without the candidates.
    """
    node_count = adjacency.shape[0]
    keys = encode_pairs(pairs, node_count)
    candidates = pairs[has_edges(adjacency, pairs) & ~pd.Index(keys).duplicated(keep="last")][::-1]
    if not len(candidates):
        return np.ones(len(pairs), bool)
    remaining = (adjacency > 0) > (build_simple_adjacency(candidates, node_count) > 0)
    component_count, components = connected_components(remaining, directed=False)
    contracted = np.sort(components[candidates], axis=1)
    # A sparse matrix sums parallel entries, so only the cheapest edge between two components is entered.
    is_cheapest = ~pd.Index(encode_pairs(contracted, component_count)).duplicated()
    rows = np.flatnonzero(is_cheapest & (contracted[:, 0] != contracted[:, 1]))
    costs = csr_array((rows + 1.0, tuple(contracted[rows].T)), shape=(component_count, component_count))
    forest_rows = minimum_spanning_tree(costs).data.astype(np.int64) - 1
    return ~isin_keys(keys, encode_pairs(candidates[forest_rows], node_count))


def drop_disconnecting_removals(network: Network, changes: pd.DataFrame) -> pd.DataFrame:
    """Return `changes` without each removal that would split a component after the removals above it.

    All the table's additions count as present. One arc of a mutual pair is always removable.
    """
    is_removal = (changes["action"] == REMOVE).to_numpy(bool)
    if not is_removal.any():
        return changes
    node_count = len(network.ids)
    removals = changes[is_removal]
    pairs = get_change_pairs(network, removals)
    added_pairs = get_change_pairs(network, changes[changes["action"] == ADD])
    adjacency = (
        network.adjacency + build_simple_adjacency(added_pairs, node_count) if len(added_pairs) else network.adjacency
    )
    unlinks_pair = ~isin_keys(encode_pairs(pairs, node_count), encode_pairs(added_pairs, node_count))
    is_arc = get_arc_mask(removals, network)
    if is_arc.any():
        unlinks_pair &= ~(is_arc & leaves_reverse_arc(network, pairs))
    is_kept = np.ones(len(changes), bool)
    is_kept[np.flatnonzero(is_removal)[unlinks_pair]] = get_removable_mask(adjacency, pairs[unlinks_pair])
    return changes[is_kept]


def leaves_reverse_arc(network: Network, arcs: np.ndarray) -> np.ndarray:
    """Return, for each removed arc, whether its reverse is stored and no earlier row removes it."""
    node_count = len(network.ids)
    rows = pd.Series(np.arange(len(arcs)), index=get_arc_keys(arcs, node_count))
    reverse_rows = rows[~rows.index.duplicated()].reindex(get_arc_keys(arcs[:, ::-1], node_count), fill_value=len(arcs))
    return (count_stored_arcs(network, arcs[:, ::-1]) > 0) & (reverse_rows.to_numpy() > rows.to_numpy())
