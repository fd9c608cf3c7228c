"""The errors that fitting and evaluation inject into an observed network: deleted or inserted edges."""

import numpy as np
from pandas.util import hash_array
from scipy.sparse import csr_array

from graphedit_core.diffusion.process.corruption import RepairTask, get_hideable_mask, sample_inserted_edges
from graphedit_core.network.adjacency import encode_pairs, get_edge_pairs

_HASH_KEY_BASE = 2**31  # independent of the node count, so that an edge keeps its hash when nodes are appended


def sample_corruption(
    adjacency: csr_array,
    task: RepairTask,
    rng: np.random.Generator,
    *,
    held_out: tuple[int, float] | None = None,
    trusted_adjacency: csr_array | None = None,
    sides: np.ndarray | None = None,
) -> np.ndarray:
    """Return the pairs to delete (for expansion) or to insert (for denoising) at `task.rate`, shape (count, 2).

    Args:
        held_out: The seed and validation fraction of a fit. Only the edges that this fit held out are deleted.
        trusted_adjacency, sides: See `sample_inserted_edges`.
    """
    if not task.adds_edges:
        return sample_inserted_edges(
            adjacency,
            task.rate,
            rng,
            two_hop_fraction=task.corruption.two_hop_fraction,
            trusted_adjacency=trusted_adjacency,
            sides=sides,
        )
    edges = rng.permutation(get_edge_pairs(adjacency))
    error_count = max(1, round(task.rate * len(edges)))
    if held_out is not None:
        seed, validation_fraction = held_out
        edges = sort_by_hash(edges, seed)[: max(1, round(validation_fraction * len(edges)))]
    return edges[get_hideable_mask(adjacency, edges)][:error_count]


def sort_by_hash(edges: np.ndarray, seed: int) -> np.ndarray:
    """Return `edges` in a pseudorandom order that is stable when other edges are added or removed."""
    return edges[np.argsort(hash_array(encode_pairs(edges, _HASH_KEY_BASE) ^ seed))]
