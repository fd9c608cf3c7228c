"""Self-supervised corruptions of an edge table. Each returns the new table and the keys of the links to find.

Whole rows are corrupted: a hidden link loses all its rows, and a planted one copies a real row's weight and time.
Otherwise the attributes would give the answer away.
"""

import numpy as np
import pandas as pd

from graphedit_core.diffusion.process.corruption import get_hideable_mask, sample_inserted_edges
from graphedit_core.evidence.false_edge_kinds import BETWEEN_HUBS, INJECTED_MIXTURE, TARGET_MISTAKEN, UNIFORM
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.network.adjacency import encode_pairs, isin_keys

_OVERSAMPLING = 4


def hide_links(table: EdgeTable, fraction: float, rng: np.random.Generator) -> tuple[EdgeTable, np.ndarray]:
    """Hide a `fraction` of the links, without splitting a component unless the network is already fragmented."""
    links = rng.permutation(table.links)
    # Only the last arc of a mutual pair removes the pair from the skeleton.
    unlinks_pair = ~pd.Index(encode_pairs(links, table.node_count)).duplicated(keep="last")
    hideable_mask = np.ones(len(links), bool)
    hideable_mask[unlinks_pair] = get_hideable_mask(table.adjacency, links[unlinks_pair])
    keys = table.get_keys(links[hideable_mask][: max(1, round(fraction * len(links)))])
    return table.remove_links(keys), keys


def isolate_nodes(table: EdgeTable, fraction: float, rng: np.random.Generator) -> tuple[EdgeTable, np.ndarray]:
    """Hide every link of a `fraction` of the nodes that have links."""
    linked_nodes = np.flatnonzero(table.degree)
    nodes = rng.permutation(linked_nodes)[: max(1, round(fraction * len(linked_nodes)))]
    keys = table.link_keys[np.isin(table.links, nodes).any(1)]
    return table.remove_links(keys), keys


def plant_links(
    table: EdgeTable, fraction: float, rng: np.random.Generator, *, noise: str, sides: np.ndarray | None
) -> tuple[EdgeTable, np.ndarray, np.ndarray]:
    """Add a `fraction` more links: "nearby" ones, or else the kinds of `INJECTED_MIXTURE`.

    The third result is each new link's index in that mixture, or 0 for a nearby one.
    """
    count = max(1, round(fraction * len(table.links)))
    row_weights = 1 / table.sum_by_link()[table.link_index]
    template_rows = rng.choice(len(table.ends), _OVERSAMPLING * count, p=row_weights / row_weights.sum())
    kinds = np.zeros(len(template_rows), int)
    if noise == "nearby":
        pairs = rng.permutation(
            sample_inserted_edges(table.adjacency, 2 * fraction, rng, two_hop_fraction=1, sides=sides)
        )
        pairs = rng.permuted(pairs, axis=1)[: len(template_rows)]
    else:
        kinds = rng.choice(len(INJECTED_MIXTURE), len(template_rows), p=INJECTED_MIXTURE)
        pairs = _replace_ends(table, table.ends[template_rows], kinds, rng, sides)
    keys = table.get_keys(pairs)
    is_new = (pairs[:, 0] != pairs[:, 1]) & ~isin_keys(keys, table.link_keys) & ~pd.Index(keys).duplicated()
    chosen = np.flatnonzero(is_new)[:count]
    return table.add_links(pairs[chosen], template_rows[chosen]), keys[chosen], kinds[chosen]


def _replace_ends(
    table: EdgeTable, pairs: np.ndarray, kinds: np.ndarray, rng: np.random.Generator, sides: np.ndarray | None
) -> np.ndarray:
    has_random_end = (kinds == BETWEEN_HUBS) | (not table.directed)
    replaced_ends = np.where(has_random_end, rng.integers(2, size=len(pairs)), kinds == TARGET_MISTAKEN)
    replaced_mask = (replaced_ends[:, None] == [0, 1]) | (kinds == UNIFORM)[:, None]
    uniform_ends = rng.integers(table.node_count, size=pairs.shape)
    if sides is not None:
        for side in (1, 2):
            side_mask = sides[pairs] == side
            uniform_ends[side_mask] = rng.choice(np.flatnonzero(sides == side), side_mask.sum())
    ends_by_degree = table.links[rng.integers(len(table.links), size=len(pairs))]
    replacements = np.where((kinds == BETWEEN_HUBS)[:, None], ends_by_degree, uniform_ends)
    result = np.where(replaced_mask, replacements, pairs)
    if sides is not None:
        is_same_side = sides[result[:, 0]] == sides[result[:, 1]]
        result[is_same_side] = pairs[is_same_side]
    return result
