"""Generated networks of any size for timing, in shapes that stress different things."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.random import Generator


def generate_towns(edge_count: int, rng: Generator) -> np.ndarray:
    """A ring with eight edges per node, log-normal node activity and Pareto-distributed edge lengths."""
    node_count = edge_count // 8
    activity = rng.lognormal(0, 0.8, node_count)
    sources = rng.choice(node_count, int(1.3 * edge_count), p=activity / activity.sum())
    offsets = (12 * rng.pareto(0.9, len(sources))) % node_count
    targets = (sources + 1 + offsets).astype(int) % node_count
    return np.column_stack([sources, targets])


def generate_hub(edge_count: int, rng: Generator) -> np.ndarray:
    """Half of all edges, up to 50,000, are incident to node 0."""
    leaves = np.arange(1, min(edge_count // 2, 50_000) + 1)
    star = np.column_stack([np.zeros_like(leaves), leaves])
    return np.vstack([star, generate_towns(edge_count - len(leaves), rng)])


def generate_components(edge_count: int, rng: Generator) -> np.ndarray:
    """Disconnected groups of six nodes."""
    sources = rng.integers(edge_count // 8 * 6, size=2 * edge_count)
    targets = sources // 6 * 6 + rng.integers(6, size=len(sources))
    return np.column_stack([sources, targets])


def generate_core(edge_count: int, rng: Generator) -> np.ndarray:
    """Half of all edges are in a core of density 0.5."""
    core_node_count = int((2 * edge_count) ** 0.5)
    core = rng.integers(core_node_count, size=(int(0.7 * edge_count), 2))
    return np.vstack([core, generate_towns(edge_count // 2, rng)])


def generate_chain(edge_count: int, _rng: Generator) -> np.ndarray:
    return np.column_stack([np.arange(edge_count), np.arange(edge_count) + 1])


SHAPES: dict[str, Callable[[int, Generator], np.ndarray]] = {
    "towns": generate_towns,
    "hub": generate_hub,
    "components": generate_components,
    "core": generate_core,
    "chain": generate_chain,
}


def generate_tables(shape: str, edge_count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return a node table with two attribute columns, and an edge table of at most `edge_count` rows."""
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(np.sort(SHAPES[shape](edge_count, rng)), columns=["source", "target"])
    edges = edges[edges["source"] != edges["target"]].drop_duplicates().head(edge_count)
    ids = np.unique(edges)
    north = np.where(ids // 20 % 3 > 0, 1, 0)
    nodes = pd.DataFrame({"id": ids, "north": north, "age": rng.integers(18, 80, len(ids))})
    return nodes, edges
