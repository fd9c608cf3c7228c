"""The state of a local search toward style targets: a graph with incrementally updated counts."""

from typing import Any, NamedTuple

import numpy as np

from graphedit_core.network.style import Style


class FlipEffect(NamedTuple):
    """The change of each count under one flip (numbers), or under each of several flips (arrays).

    The degree violation is the sum of all degrees' excess over the target maximum, plus the hub's deficit below it.
    """

    edges: Any = 0
    triangles: Any = 0
    degree_violation: Any = 0


NO_EFFECT = FlipEffect()


class LocalSearchState:
    """A mutable graph and its distance from `targets`. Rows are also bit sets, so a single flip's effect is cheap.

    Args:
        adjacency: The dense adjacency matrix, which `flip` modifies in place.
        targets: The target counts.
        degree_limits: The highest degree that each node can reach.
    """

    def __init__(self, adjacency: np.ndarray, targets: Style, degree_limits: np.ndarray) -> None:
        self.adjacency = adjacency
        self.targets = targets
        self.degree_limits = degree_limits
        packed_rows = np.packbits(adjacency > 0, 1, bitorder="little")
        self.neighbor_bits = [int.from_bytes(row.tobytes(), "little") for row in packed_rows]
        self.max_degree = targets.get("max_degree", len(adjacency))
        edge_count, triangle_count = self.recompute_statistics()
        # Triangles are measured in units of the number that a typical edge closes.
        triangle_scale = max(1.0, 3 * triangle_count / max(edge_count, 1))
        self.edge_weight = 1.0 if "degree_sum" in targets else 0.0
        self.triangle_weight = 1 / triangle_scale**2 if "triangles" in targets else 0.0

    def recompute_statistics(self) -> tuple[int, int]:
        """Recompute the common neighbors, the hub and the residuals. Return the edge and triangle counts."""
        self.common_neighbor_counts = self.adjacency @ self.adjacency
        degrees = self.adjacency.sum(1).astype(int)
        self.degrees: list[int] = degrees.tolist()
        # A node whose pairs are fixed, such as an egonet's center, may be unable to reach the target degree.
        self.hub = int(np.where(self.degree_limits >= self.max_degree, degrees, -1).argmax())
        edge_count = int(degrees.sum()) // 2
        triangle_count = round((self.common_neighbor_counts * self.adjacency).sum(dtype=float) / 6)
        self.edge_residual = self.targets.get("degree_sum", 0) // 2 - edge_count
        self.triangle_residual = self.targets.get("triangles", 0) - triangle_count
        self.degree_violation = 0
        if "max_degree" in self.targets:
            hub_deficit = max(self.max_degree - self.degrees[self.hub], 0)
            self.degree_violation = int((degrees - self.max_degree).clip(0).sum()) + hub_deficit
        return edge_count, triangle_count

    def get_target_distance(self, effect: FlipEffect = NO_EFFECT) -> Any:
        """Return the weighted Euclidean distance from the targets after `effect`."""
        edge_term = self.edge_weight * (self.edge_residual - effect.edges) ** 2
        triangle_term = self.triangle_weight * (self.triangle_residual - effect.triangles) ** 2
        degree_term = (self.degree_violation + effect.degree_violation) ** 2
        return (edge_term + triangle_term + degree_term) ** 0.5

    def compute_effects(self, sources: np.ndarray, targets: np.ndarray) -> FlipEffect:
        """Return the effect of flipping each pair alone. Triangles are as of the last `recompute_statistics`."""
        is_addition = self.adjacency[sources, targets] == 0
        signs = np.where(is_addition, 1, -1)
        triangle_changes = signs * self.common_neighbor_counts[sources, targets].astype(float)
        if "max_degree" not in self.targets:
            return FlipEffect(signs, triangle_changes, np.zeros_like(signs))
        nodes = range(len(self.degrees))
        on_addition = np.array([self._get_violation_change(node, 1) for node in nodes])
        on_removal = np.array([self._get_violation_change(node, -1) for node in nodes])
        violation_changes = np.where(
            is_addition, on_addition[sources] + on_addition[targets], on_removal[sources] + on_removal[targets]
        )
        return FlipEffect(signs, triangle_changes, violation_changes)

    def compute_effect(self, source: int, target: int) -> FlipEffect:
        """Return the exact effect of flipping one pair."""
        sign = -1 if self.neighbor_bits[source] >> target & 1 else 1
        common_neighbor_count = (self.neighbor_bits[source] & self.neighbor_bits[target]).bit_count()
        violation_change = 0
        if "max_degree" in self.targets:
            violation_change = self._get_violation_change(source, sign) + self._get_violation_change(target, sign)
        return FlipEffect(sign, sign * common_neighbor_count, violation_change)

    def flip(self, source: int, target: int) -> None:
        effect = self.compute_effect(source, target)
        self.edge_residual -= effect.edges
        self.triangle_residual -= effect.triangles
        self.degree_violation += effect.degree_violation
        for node, neighbor in ((source, target), (target, source)):
            self.neighbor_bits[node] ^= 1 << neighbor
            self.degrees[node] += effect.edges
            self.adjacency[node, neighbor] += effect.edges

    def _get_violation_change(self, node: int, degree_change: int) -> int:
        """Return the change of the degree violation if the degree of `node` changes by 1 or -1."""
        higher_degree = self.degrees[node] + 1 if degree_change > 0 else self.degrees[node]
        if higher_degree > self.max_degree:
            return degree_change
        return -degree_change if node == self.hub else 0
