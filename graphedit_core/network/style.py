"""The style of a region: three statistics of its simple undirected subgraph, and their feasible ranges."""

from collections.abc import Hashable, Iterable, Mapping
from fractions import Fraction
from math import ceil, comb, isqrt
from numbers import Real

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.errors import InputError
from graphedit_core.network.adjacency import get_degrees, get_induced_subgraph
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.statistics import count_node_triangles

STYLE_PROPERTIES = {"degree_sum": "sum of degrees", "max_degree": "maximum degree", "triangles": "number of triangles"}
Style = dict[str, int]


def compute_style(adjacency: csr_array) -> Style:
    return {
        "degree_sum": adjacency.nnz,
        "max_degree": int(get_degrees(adjacency).max()),
        "triangles": round(count_node_triangles(adjacency).sum() / 3),
    }


def region_style(network: NetworkLike, region: Iterable[Hashable]) -> Style:
    """Compute the graph statistics that `restyle` can target, on the simple undirected subgraph of a region.

    Args:
        network: A `Network`, a networkx graph, a PyG `Data` or an edge DataFrame.
        region: Node ids.

    Returns:
        The `degree_sum`, `max_degree` and number of `triangles`.

    Raises:
        InputError: If `region` is empty or has an unknown id.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.region_style(nx.complete_graph(5), [0, 1, 2])
        {'degree_sum': 6, 'max_degree': 2, 'triangles': 1}
    """
    network = coerce_network(network)
    node_indices = np.unique(network.get_node_indices(region))
    if not len(node_indices):
        raise InputError("The region is empty.")
    return compute_style(get_induced_subgraph(network.adjacency, node_indices))


def style_like(network: NetworkLike, region: Iterable[Hashable], other: Iterable[Hashable]) -> Style:
    """Compute style transfer targets: the statistics of `other`, rescaled to the size of `region`.

    Each statistic keeps its fraction of its upper bound. So the density is preserved, and a node that is adjacent to
    all of `other` has a counterpart in `region`.

    Args:
        network: A `Network`, a networkx graph, a PyG `Data` or an edge DataFrame.
        region: The ids of the nodes to restyle.
        other: The ids of the reference region.

    Returns:
        The `targets` argument of `restyle`: `degree_sum`, `max_degree` and `triangles`.

    Raises:
        InputError: If `other` has fewer than two nodes, or an unknown id.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> ge.style_like(nx.lollipop_graph(3, 4), region=[3, 4, 5, 6], other=[0, 1, 2])
        {'degree_sum': 12, 'max_degree': 3, 'triangles': 4}
    """
    node_count = len(set(region))
    reference_ids = set(other)
    if len(reference_ids) < 2:
        raise InputError("The neighbourhood to copy needs at least two nodes.")
    reference_style = region_style(network, reference_ids)
    reference_bounds = get_upper_bounds(len(reference_ids))
    bounds = get_upper_bounds(node_count)
    targets = {
        name: round(reference_style[name] * bounds[name] / max(reference_bounds[name], 1)) for name in STYLE_PROPERTIES
    }
    edge_count = round(targets["degree_sum"] / 2)
    # A hub's triangles do not scale with the number of triples, so the scaled count can be infeasible.
    min_triangles, max_triangles = _get_triangle_bounds(node_count, edge_count, targets["max_degree"])
    targets["degree_sum"] = 2 * edge_count
    targets["triangles"] = min(max(targets["triangles"], min_triangles), max_triangles)
    return targets


def get_upper_bounds(node_count: int) -> Style:
    """Return the style of the complete graph."""
    return {"degree_sum": node_count * (node_count - 1), "max_degree": node_count - 1, "triangles": comb(node_count, 3)}


def validate_targets(targets: Mapping[str, float]) -> Style:
    """Return `targets` as integers, in the order of `STYLE_PROPERTIES`. Raises `InputError` if one is invalid."""
    if not isinstance(targets, Mapping) or not targets:
        raise InputError(f"targets must give a value to one or more of {', '.join(STYLE_PROPERTIES)}.")
    for name, value in targets.items():
        if name not in STYLE_PROPERTIES:
            raise InputError(f"There is no target {name!r}. Choose from {', '.join(STYLE_PROPERTIES)}.")
        if not isinstance(value, Real) or not 0 <= float(value) < 2**53 or value != int(float(value)):
            raise InputError(f"The target for {name} must be a whole number, 0 or more, not {value!r}.")
    return {name: int(targets[name]) for name in STYLE_PROPERTIES if name in targets}


def clamp_to_feasible_range(targets: Style, current_style: Style, node_count: int) -> Style:
    """Clamp each target to its upper bound, and round an odd `degree_sum` toward that of `current_style`."""
    bounds = get_upper_bounds(node_count)
    clamped = {name: min(value, bounds[name]) for name, value in targets.items()}
    if clamped.get("degree_sum", 0) % 2:
        clamped["degree_sum"] += 1 if clamped["degree_sum"] < current_style["degree_sum"] else -1
    return clamped


def find_infeasibilities(targets: Style, node_count: int) -> list[str]:
    """Return the necessary conditions that `targets` violate. An empty list does not prove feasibility."""
    bounds = get_upper_bounds(node_count)
    reasons = [
        f"Among {node_count:,} nodes the {STYLE_PROPERTIES[name]} is at most {bounds[name]:,}."
        for name, value in targets.items()
        if value > bounds[name]
    ]
    if reasons:
        return reasons
    degree_sum = targets.get("degree_sum")
    max_degree = targets.get("max_degree")
    triangle_count = targets.get("triangles")
    if degree_sum is not None and degree_sum % 2:
        reasons.append("A sum of degrees is always even, since each edge counts at both ends.")
    if (
        degree_sum is not None
        and max_degree is not None
        and not 2 * max_degree <= degree_sum <= node_count * max_degree
    ):
        reasons.append(
            f"With a maximum degree of {max_degree:,}, "
            f"the sum of degrees is from {2 * max_degree:,} to {node_count * max_degree:,}."
        )
    elif triangle_count is not None:
        degree_limit = node_count - 1 if max_degree is None else max_degree
        edge_count = node_count * degree_limit // 2 if degree_sum is None else degree_sum // 2
        min_triangles, max_triangles = _get_triangle_bounds(node_count, edge_count, degree_limit)
        if triangle_count > max_triangles:
            reasons.append(f"The other targets leave room for at most {max_triangles:,} triangles.")
        elif degree_sum is not None and triangle_count < min_triangles:
            reasons.append(
                f"So many edges among {node_count:,} nodes always make at least {min_triangles:,} triangles."
            )
    return reasons


def _get_triangle_bounds(node_count: int, edge_count: int, max_degree: int) -> tuple[int, int]:
    """Return Goodman's lower bound, and the lesser of the Kruskal-Katona upper bound and that from `max_degree`."""
    lower_bound = ceil(Fraction(edge_count * (4 * edge_count - node_count**2), 3 * node_count))
    # The extremal graph is the largest possible clique, and one more node with the remaining edges.
    clique_size = (1 + isqrt(1 + 8 * edge_count)) // 2
    clique_bound = comb(clique_size, 3) + comb(edge_count - comb(clique_size, 2), 2)
    degree_bound = edge_count * max(max_degree - 1, 0) // 3
    return max(0, lower_bound), min(clique_bound, degree_bound)
