"""Batching of graphs by size, to limit padding."""

from collections.abc import Sequence

import numpy as np


def batch_by_size(node_counts: Sequence[int], max_entries: int) -> list[np.ndarray]:
    """Partition graphs into batches of similar size, largest first. Equal sizes keep their order.

    Args:
        node_counts: The size of each graph.
        max_entries: Limit on batch_size * n^2, where n is the padded size. A larger graph is a batch of its own.

    Returns:
        The graph indices of each batch.
    """
    order = np.argsort(np.negative(node_counts), kind="stable")
    batches = []
    while len(order):
        batch_size = max(1, max_entries // node_counts[order[0]] ** 2)
        batches.append(order[:batch_size])
        order = order[batch_size:]
    return batches
