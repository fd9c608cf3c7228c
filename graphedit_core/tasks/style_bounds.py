"""The bounds that restrictions on a region's pairs set on its style, and the reasons why a target was missed."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.network.adjacency import build_simple_adjacency, has_edges
from graphedit_core.network.constraints import Constraints
from graphedit_core.network.network import Network
from graphedit_core.network.style import (
    STYLE_PROPERTIES,
    Style,
    clamp_to_feasible_range,
    compute_style,
    find_infeasibilities,
)
from graphedit_core.network.two_mode import allows_link
from graphedit_core.subgraphs.invariants import ComponentInvariant, EgonetInvariant, Invariant, find_egonet_rings


@dataclass(frozen=True)
class Restriction:
    """`cause` starts a sentence. `editable_mask` masks the region's pairs that may change."""

    cause: str
    editable_mask: np.ndarray
    min_edge_count: int = 0


def choose_invariant(
    network: Network, node_indices: np.ndarray, constraints: Constraints
) -> tuple[np.ndarray, Invariant]:
    """Return the region's `node_indices` in canonical order, and the invariant to preserve, numbered in that order."""
    if constraints.keep_connected is False:
        return np.sort(node_indices), Invariant()
    rings = find_egonet_rings(network.adjacency, node_indices)
    if rings is None:
        return np.sort(node_indices), ComponentInvariant(network.adjacency, np.sort(node_indices))
    return np.concatenate(rings), EgonetInvariant(network.adjacency, rings)


def list_restrictions(
    network: Network, node_indices: np.ndarray, pairs: np.ndarray, invariant: Invariant, constraints: Constraints
) -> list[Restriction]:
    """Return each restriction that applies to `pairs`, which are numbered within the region."""
    restrictions = []
    allowed_mask = constraints.get_allowed_mask(network, node_indices[pairs])
    crosses_sides = allows_link(network, node_indices[pairs]) | allowed_mask  # `constraints` can lift the two-mode rule
    if constraints.two_mode and not crosses_sides.all():
        restrictions.append(Restriction("A two-mode network has no edges within a side", crosses_sides))
    if (constraints.between or len(constraints.locked)) and not allowed_mask.all():
        restrictions.append(Restriction("The constraints fix some pairs", allowed_mask))
    if invariant.min_edge_count:
        is_egonet = isinstance(invariant, EgonetInvariant)
        cause = "The center keeps its edges and the egonet its members" if is_egonet else "No component may split"
        restrictions.append(Restriction(cause, invariant.allows(pairs), invariant.min_edge_count))
    return restrictions


def clamp_targets(
    targets: Style, initial_style: Style, adjacency: csr_array, pairs: np.ndarray, restrictions: list[Restriction]
) -> tuple[Style, list[str]]:
    """Return each target at its nearest value within the bounds, and a reason for each bound that was exceeded.

    All three counts are monotone in the edge set, so the graphs with none and with all of the editable pairs bound
    them. The `restrictions` accumulate in order, and a bound is attributed to the first one that implies it.
    """
    node_count = adjacency.shape[0]
    clamped_targets = clamp_to_feasible_range(targets, initial_style, node_count)
    edge_mask = has_edges(adjacency, pairs)
    editable_mask = np.ones(len(pairs), bool)
    reasons = {}
    for restriction in restrictions:
        editable_mask &= restriction.editable_mask
        lower = compute_style(build_simple_adjacency(pairs[edge_mask & ~editable_mask], node_count))
        lower["degree_sum"] = max(lower["degree_sum"], 2 * restriction.min_edge_count)
        upper = compute_style(build_simple_adjacency(pairs[edge_mask | editable_mask], node_count))
        for name, target in clamped_targets.items():
            bounded_target = min(max(target, lower[name]), upper[name])
            if bounded_target != target:
                clamped_targets[name] = bounded_target
                relation = "at least" if bounded_target > target else "at most"
                bound = f"the {STYLE_PROPERTIES[name]} is {relation} {bounded_target:,}"
                reasons[name] = f"{restriction.cause}, so {bound}."
    return clamped_targets, list(reasons.values())


def find_center_conflicts(targets: Style, node_count: int) -> list[str]:
    """Return a proof, if there is one, that `targets` conflict in a region whose center is linked to every node."""
    if "degree_sum" not in targets or "triangles" not in targets:
        return []
    min_triangle_count = targets["degree_sum"] // 2 - (node_count - 1)
    if targets["triangles"] >= min_triangle_count:
        return []
    return [
        "Each edge between two of the center's neighbours closes a triangle, so a sum of degrees of "
        f"{targets['degree_sum']:,} makes at least {min_triangle_count:,} triangles."
    ]


def explain_target_error(
    clamped_targets: Style, node_count: int, guidance: str, restrictions: list[Restriction], *, is_one_hop: bool
) -> list[str]:
    """Return the reasons why the `clamped_targets`, each within its own bounds, were not reached."""
    proofs = find_infeasibilities(clamped_targets, node_count)
    if is_one_hop and not proofs:
        proofs = find_center_conflicts(clamped_targets, node_count)
    if proofs:
        return proofs
    if guidance != "exact":
        return ["A regressor only estimates the counts, so it can miss. Exact guidance comes closer."]
    causes = [f"{restriction.cause}, which limits the search." for restriction in restrictions]
    return ["The targets may not be possible together in this region: the search came no closer.", *causes]
