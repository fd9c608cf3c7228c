"""Sampling of edits that move a region's counts toward style targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import torch
from torch import Tensor, nn

from graphedit_core.diffusion.data import Batch
from graphedit_core.diffusion.guidance.local_search import LocalSearchGuidance
from graphedit_core.diffusion.guidance.regressor import make_regressor_guidance
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import DenoiserOutput, GuidanceFn, PredictFn
from graphedit_core.inference.editing import FlipTrajectories, sample_edits
from graphedit_core.inference.scoring import PairScores, to_window_pairs
from graphedit_core.network.adjacency import flip_pairs, has_edges
from graphedit_core.network.style import Style, compute_style
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.invariants import Invariant
from graphedit_core.subgraphs.windows import Window


@dataclass(frozen=True, kw_only=True)
class RestyleConfig:
    """Hyperparameters of restyling.

    Attributes:
        local_search_step_count: The number of reverse steps under local search guidance.
        regressor_step_count: The number of reverse steps under regressor guidance.
        rescored_non_edge_count: How many of the most probable non-edges are scored again at each step.
    """

    local_search_step_count: int = 3
    regressor_step_count: int = 12
    rescored_non_edge_count: int = 1500


CONFIG = RestyleConfig()


@dataclass(frozen=True)
class RestyleProblem:
    """A region with feasible `targets`. `invariant` indexes nodes as `window` does."""

    window: Window
    noise_rates: NoiseRates
    targets: Style
    invariant: Invariant

    @cached_property
    def dense_adjacency(self) -> np.ndarray:
        return self.window.adjacency.toarray()

    def sample_trajectories(
        self,
        predict: PredictFn,
        scores: PairScores,
        regressor: nn.Module | None,
        *,
        sample_count: int,
        seed: int,
        device: torch.device,
        progress: ProgressCallback,
    ) -> FlipTrajectories:
        """Sample flips of `scores.pairs`, guided by `regressor` if there is one, and otherwise by local search."""
        if not len(scores.pairs):
            return FlipTrajectories(scores.pairs, np.zeros((sample_count, 1, 0), bool))
        pairs = to_window_pairs(self.window, scores.pairs)
        guidance: GuidanceFn
        if regressor is None:
            guidance = LocalSearchGuidance(self.dense_adjacency, pairs, self.targets, self.invariant)
            step_count = CONFIG.local_search_step_count
        else:
            initial_style = compute_style(self.window.adjacency)
            guidance = make_regressor_guidance(regressor, self.dense_adjacency, pairs, initial_style, self.targets)
            step_count = CONFIG.regressor_step_count
        rescored_mask = has_edges(self.window.adjacency, pairs)
        rescored_mask[np.flatnonzero(~rescored_mask)[: CONFIG.rescored_non_edge_count]] = True
        trajectories = sample_edits(
            partial(_predict_subset, predict, torch.tensor(rescored_mask, device=device)),
            self.window,
            self.noise_rates,
            scores,
            sample_count=sample_count,
            guidance_functions=[guidance],
            step_count=step_count,
            seed=seed,
            device=device,
            progress=progress,
        )
        for flip_mask in trajectories.flip_mask[:, -1]:  # regressor guidance ignores the invariant
            rows = np.flatnonzero(flip_mask)
            flip_mask[rows] = self.invariant.filter_flips(self.dense_adjacency, pairs[rows])
        return trajectories

    def compute_style_after(self, flips: PairScores) -> Style:
        return compute_style(flip_pairs(self.window.adjacency, to_window_pairs(self.window, flips.pairs)))

    def compute_target_error(self, style: Style) -> float:
        """Return the sum of the relative errors of `style`."""
        return sum(abs(style[name] - target) / (target + 1) for name, target in self.targets.items())

    def rank_samples(self, samples: Sequence[PairScores]) -> np.ndarray:
        """Return the indices of `samples` by ascending target error, and then by descending likelihood."""
        target_errors = [self.compute_target_error(self.compute_style_after(flips)) for flips in samples]
        negative_log_likelihoods = [np.logaddexp(0, -flips.logits).sum() for flips in samples]
        return np.lexsort((negative_log_likelihoods, target_errors))


def _predict_subset(predict: PredictFn, subset_mask: Tensor, state: Batch) -> DenoiserOutput:
    """Score only `subset_mask` of each graph's editable pairs. The others get logit 0, and so keep their scores."""
    query_mask = subset_mask.repeat(len(state.node_mask))
    query_index = state.editable_index[query_mask]
    fixed_index = state.edge_mask.index_fill(0, query_index, False).nonzero()[:, 0]
    edge_logits = predict(state.select_pairs(fixed_index, query_index)).edge_logits
    return DenoiserOutput(edge_logits.new_zeros(len(query_mask)).masked_scatter(query_mask, edge_logits))
