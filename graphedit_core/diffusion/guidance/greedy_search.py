"""Greedy descent on the distance from style targets, by flips of one or two pairs that preserve an invariant."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from graphedit_core.diffusion.guidance.search_state import FlipEffect, LocalSearchState
from graphedit_core.subgraphs.invariants import Invariant

TOLERANCE = 1e-9


@dataclass(frozen=True, kw_only=True)
class LocalSearchConfig:
    """Hyperparameters of the local search.

    Attributes:
        flip_penalty: The cost of any flip, in nats, in addition to its negative log-probability.
        temperature: The scale of the Gumbel noise on the logits, which makes samples differ.
        flip_fraction_per_round: The fraction of the estimated remaining flips that precedes the next full ranking.
        max_round_count: Limits the time that is spent on unreachable targets.
        max_skip_count: The number of stale candidates that ends a round.
        spare_candidate_count: Extra candidates per queue and round, to replace flips that the invariant rejects.
        max_replacement_count: The number of additions that are tried to compensate for one rejected removal.
        exact_finish_ratio: Within this multiple of the best flip's gain, moves that reach the targets are tried first.
        finishing_pair_count: The number of lowest-cost pairs that such finishing moves are drawn from.
        move_pair_count: The approximate number of pairs that are combined into two-flip moves.
        max_finishing_move_count: The number of finishing moves that are tried in a round.
        max_move_count: The number of other two-flip moves that are tried in a round.
    """

    flip_penalty: float = 0.5
    temperature: float = 0.3
    flip_fraction_per_round: float = 0.35
    max_round_count: int = 80
    max_skip_count: int = 40
    spare_candidate_count: int = 200
    max_replacement_count: int = 8
    exact_finish_ratio: float = 2.5
    finishing_pair_count: int = 1500
    move_pair_count: int = 200
    max_finishing_move_count: int = 30
    max_move_count: int = 1000


CONFIG = LocalSearchConfig()


class GreedySearch:
    """Flips `pairs` in order of gain per cost, in rounds that each start from the exact effect of every pair.

    Args:
        state: The graph, which is modified in place.
        pairs: The editable pairs, shape (pair_count, 2).
        observed_edge_mask: Which pairs are edges of the observed graph, shape (pair_count,).
        flip_costs: The cost of changing each pair from its observed state, shape (pair_count,).
        invariant: The condition that every accepted move preserves.
    """

    def __init__(
        self,
        state: LocalSearchState,
        pairs: np.ndarray,
        observed_edge_mask: np.ndarray,
        flip_costs: np.ndarray,
        invariant: Invariant,
    ) -> None:
        self.state = state
        self.pairs = pairs
        self.sources, self.targets = pairs.T
        self.observed_edge_mask = observed_edge_mask
        self.flip_costs = flip_costs
        self.invariant = invariant
        self.rejected_mask = np.zeros(len(pairs), bool)  # flips that violated the invariant when they were last tried

    def run(self) -> np.ndarray:
        """Search, and return the final edge mask of `pairs`."""
        for _ in range(CONFIG.max_round_count):
            if self.state.get_target_distance() <= TOLERANCE or not self._run_round():
                break
            self.state.recompute_statistics()
        return self.state.adjacency[self.sources, self.targets] > 0

    def _run_round(self) -> bool:
        """Return False at a local minimum."""
        distance = self.state.get_target_distance()
        effects = self.state.compute_effects(self.sources, self.targets)
        is_addition = effects.edges > 0
        restores_observed_state = is_addition == self.observed_edge_mask
        costs = np.where(restores_observed_state, CONFIG.flip_penalty, self.flip_costs)
        gains = distance - self.state.get_target_distance(effects)
        priorities = gains / costs
        best_row = np.argmax(np.where(self.rejected_mask, -np.inf, priorities))
        if self.rejected_mask.all() or gains[best_row] <= TOLERANCE:
            return self._retry_rejected(priorities, costs) or self._apply_moves(effects, costs, must_finish=False)

        # Near the targets, the greedy flip can leave a residual that only an improbable flip removes.
        is_near_targets = distance <= CONFIG.exact_finish_ratio * gains[best_row]
        if not (is_near_targets and self._apply_moves(effects, costs, must_finish=True)):
            flip_limit = ceil(CONFIG.flip_fraction_per_round * distance / max(gains[best_row], 0.5))
            self._apply_single_flips(is_addition, priorities, costs, flip_limit)
        return True

    def _apply_single_flips(
        self, is_addition: np.ndarray, priorities: np.ndarray, costs: np.ndarray, flip_limit: int
    ) -> None:
        """Merge the best additions and the best removals, because one often compensates for the other."""
        candidate_count = flip_limit + CONFIG.spare_candidate_count
        queues = [
            _select_lowest(np.flatnonzero(mask & ~self.rejected_mask), -priorities, candidate_count)[::-1].tolist()
            for mask in (is_addition, ~is_addition)
        ]
        flip_count = 0
        skip_count = 0
        while flip_count + skip_count < flip_limit and skip_count <= CONFIG.max_skip_count:
            head_priorities = [self._compute_gain(queue[-1]) / costs[queue[-1]] if queue else -1 for queue in queues]
            best_priority = max(head_priorities)
            if best_priority <= 0:
                skip_count += 1
                for queue in queues:
                    del queue[-1:]
            elif self._try_flip(queues[head_priorities.index(best_priority)].pop()):
                flip_count += 1

    def _compute_gain(self, row: int) -> float:
        effect = self.state.compute_effect(*self.pairs[row].tolist())
        return self.state.get_target_distance() - self.state.get_target_distance(effect)

    def _try_flip(self, row: int) -> bool:
        """Flip the pair at `row` unless that violates the invariant. Return whether it was flipped."""
        source, target = self.pairs[row].tolist()
        self.state.flip(source, target)
        is_valid = self.invariant.is_satisfied_after_flip(self.state.adjacency, source, target)
        if not is_valid:
            self.state.flip(source, target)
        self.rejected_mask[row] = not is_valid
        return is_valid

    def _try_move(self, rows: set[int], max_distance: float) -> bool:
        """Flip the pairs at `rows` if that satisfies the invariant and ends below `max_distance`."""
        self._flip_rows(rows)
        if self.state.get_target_distance() < max_distance and self.invariant.is_satisfied(self.state.adjacency):
            return True
        self._flip_rows(rows)
        return False

    def _flip_rows(self, rows: set[int]) -> None:
        for row in rows:
            self.state.flip(*self.pairs[row].tolist())

    def _retry_rejected(self, priorities: np.ndarray, costs: np.ndarray) -> bool:
        """Retry the rejected flips, alone or with a replacement. Return whether the distance decreased."""
        initial_distance = self.state.get_target_distance()
        rows = np.flatnonzero(self.rejected_mask & (priorities > 0))
        for row in _select_lowest(rows, -priorities, CONFIG.spare_candidate_count).tolist():
            if self._compute_gain(row) > TOLERANCE and not self._try_flip(row):
                self._try_replacing_edge(row, costs)
        return self.state.get_target_distance() < initial_distance - TOLERANCE

    def _try_replacing_edge(self, row: int, costs: np.ndarray) -> None:
        """Remove the edge at `row`, if an addition restores the invariant and the two flips lower the distance."""
        state = self.state
        source, target = self.pairs[row].tolist()
        if not state.adjacency[source, target]:
            return
        max_distance = state.get_target_distance() - TOLERANCE
        state.flip(source, target)
        rows = np.flatnonzero(self.invariant.find_replacements(state.adjacency, source, target, self.pairs))
        rows = rows[(rows != row) & (state.adjacency[self.sources[rows], self.targets[rows]] == 0)]
        distances = state.get_target_distance(state.compute_effects(self.sources[rows], self.targets[rows]))
        for replacement in _select_lowest(rows[distances < max_distance], costs, CONFIG.max_replacement_count).tolist():
            if self._try_move({replacement}, max_distance):
                self.rejected_mask[row] = False
                return
        state.flip(source, target)

    def _apply_moves(self, effects: FlipEffect, costs: np.ndarray, *, must_finish: bool) -> bool:
        """Apply the best moves of one or two flips, and return whether there was any.

        With `must_finish`, only a move that reaches the targets is accepted.
        """
        pair_count = CONFIG.finishing_pair_count if must_finish else len(costs)
        rows = _select_lowest(np.flatnonzero(~self.rejected_mask), costs, pair_count)
        if not len(rows):
            return False
        rows = _select_per_effect(rows, effects)
        first_rows, second_rows = rows[np.array(np.triu_indices(len(rows)))]

        def sum_per_move(values: np.ndarray) -> np.ndarray:
            """A move whose two rows are equal is a single flip."""
            return values[first_rows] + np.where(first_rows == second_rows, 0, values[second_rows])

        initial_distance = self.state.get_target_distance()
        # These are estimates: the effects of two flips that share a node are not additive.
        distances = self.state.get_target_distance(FlipEffect(*map(sum_per_move, effects)))
        moves = np.flatnonzero(distances < (TOLERANCE if must_finish else initial_distance - TOLERANCE))
        move_count = CONFIG.max_finishing_move_count if must_finish else CONFIG.max_move_count
        flipped_rows: set[int] = set()
        for move in _select_lowest(moves, (distances - initial_distance) / sum_per_move(costs), move_count):
            move_rows = {int(first_rows[move]), int(second_rows[move])}
            max_distance = TOLERANCE if must_finish else self.state.get_target_distance() - TOLERANCE
            if flipped_rows.isdisjoint(move_rows) and self._try_move(move_rows, max_distance):
                flipped_rows |= move_rows
            if self.state.get_target_distance() <= TOLERANCE:
                break
        return bool(flipped_rows)


def _select_per_effect(rows: np.ndarray, effects: FlipEffect) -> np.ndarray:
    """Return the first few of `rows` for each distinct effect."""
    effect_keys = (effects.triangles * 32 + effects.degree_violation * 2 + effects.edges.clip(min=0))[rows]
    order = np.argsort(effect_keys, kind="stable")
    sorted_keys = effect_keys[order]
    rank_in_group = np.arange(len(rows)) - np.searchsorted(sorted_keys, sorted_keys)
    group_count = np.count_nonzero(rank_in_group == 0)
    return rows[order[rank_in_group < max(2, CONFIG.move_pair_count // group_count)]]


def _select_lowest(rows: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """Return at most `count` of `rows`, in ascending order of `values[rows]`."""
    if len(rows) > count:
        rows = rows[np.argpartition(values[rows], count)[:count]]
    return rows[np.argsort(values[rows])]
