"""A `Network` as an `EdgeTable` of the evidence that its column roles select."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphedit_core.evidence.relevance import drop_irrelevant_columns
from graphedit_core.evidence.tables import EdgeTable, NodeColumns
from graphedit_core.network.arcs import get_undirected_mask
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the model reads of a network.

    Attributes:
        table: The rows and the relevant columns.
        is_reversed: Whether `table` holds every arc reversed. A network and its reverse share one orientation, so
            reversing every arc reverses every suggestion.
        distinct_times: The time of each rank in `table.times`.
    """

    table: EdgeTable
    is_reversed: bool
    distinct_times: np.ndarray

    def orient(self, pairs: np.ndarray) -> np.ndarray:
        """Convert arcs between the network's orientation and the table's."""
        return pairs[:, ::-1] if self.is_reversed else pairs


_EVIDENCE: CacheKey[Evidence] = CacheKey("evidence")


def get_evidence(network: Network) -> Evidence:
    return network.get_cached(_EVIDENCE, lambda: _extract_evidence(network))


def _extract_evidence(network: Network) -> Evidence:
    encoded = get_encoded_columns(network)
    rows = np.flatnonzero(network.edge_index[:, 0] != network.edge_index[:, 1])
    ends = network.edge_index[rows]
    if network.directed:
        undirected_rows = np.flatnonzero(get_undirected_mask(network))
        rows = np.append(rows, undirected_rows)
        ends = np.vstack([ends, network.edge_index[undirected_rows, ::-1]])
    else:
        ends = np.sort(ends, axis=1)

    times = None
    distinct_times = np.zeros(0)
    if encoded.times is not None:
        ranks, distinct_times = pd.factorize(encoded.times[rows], sort=True)
        times = np.where(ranks < 0, np.nan, ranks) if len(distinct_times) > 1 else None
    columns = NodeColumns(
        categories=encoded.categories,
        numbers={name: pd.Series(values).rank(pct=True).to_numpy() for name, values in encoded.numbers.items()},
        coordinates=encoded.coordinates,
        vectors=encoded.vectors,
    )
    table = EdgeTable(
        node_count=len(network.ids),
        directed=network.directed,
        ends=ends,
        weights=None if encoded.weights is None else _normalize_weights(encoded.weights[rows]),
        times=times,
        columns=columns,
    )
    is_reversed = not table.has_canonical_orientation()
    table = drop_irrelevant_columns((table.reverse_arcs() if is_reversed else table).sort_rows())
    return Evidence(table=table, is_reversed=is_reversed, distinct_times=distinct_times)


def _normalize_weights(weights: np.ndarray) -> np.ndarray | None:
    """Divide by the median magnitude, and fill blanks with the median. Rounding removes the trace of the unit."""
    known = weights[~np.isnan(weights)]
    if not known.any():
        return None
    filled = np.nan_to_num(weights, nan=np.median(known))
    return (filled / np.median(abs(known[known != 0]))).clip(-1e30, 1e30).astype(np.float32).astype(float)
