"""The two sampling procedures of a repair: from the observed graph, and from the prior."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from graphedit_core.inference.calibration import match_expected_count
from graphedit_core.inference.editing import FlipTrajectories, sample_edits, sample_edits_from_noise
from graphedit_core.inference.scorer import SAMPLING_TEMPERATURE, Scorer
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import encode_pairs
from graphedit_core.network.arcs import count_stored_arcs
from graphedit_core.network.constraints import get_removable_mask
from graphedit_core.progress import ProgressCallback


@dataclass(frozen=True, kw_only=True)
class RepairSamplingConfig:
    """Constants of repair sampling.

    Attributes:
        step_count: Reverse steps from the observed graph.
        fitted_step_count: The same for a fine-tuned denoiser, which can complete a motif over several steps.
        min_candidate_count: The least number of top pairs that a sample may flip.
        candidates_per_flip: Such pairs for each expected flip.
        min_vote_count: The least number of samples behind the flip frequencies of sampling from the prior.
        frame_stride: Reverse steps for each recorded frame, when sampling from the prior.
    """

    step_count: int = 2
    fitted_step_count: int = 4
    min_candidate_count: int = 1000
    candidates_per_flip: int = 10
    min_vote_count: int = 10
    frame_stride: int = 4


CONFIG = RepairSamplingConfig()


def sample_from_observed(
    scorer: Scorer,
    scores: PairScores,
    node_indices: np.ndarray,
    *,
    is_whole_network: bool,
    protect_components: bool,
    sample_count: int,
    seed: int,
    progress: ProgressCallback | None,
) -> FlipTrajectories:
    """Sample repairs, with the observed graph as a lightly noised state. `scores` are sorted by decreasing logit.

    With `protect_components`, edges whose removal could split a component are fixed.
    """
    if not sample_count:
        return FlipTrajectories(scores.pairs[:0], np.zeros((0, 0, 0), bool))
    expected_count = float(expit(scores.logits).sum())
    # Low-temperature samples almost never flip the tail, so the guidance moves its probability to the top pairs.
    candidates = scores[: max(CONFIG.min_candidate_count, round(CONFIG.candidates_per_flip * expected_count))]
    network = scorer.network
    flips_pair = np.ones(len(candidates.pairs), bool)
    if candidates.are_arcs:
        # One arc stands for each pair. Flipping it changes the skeleton unless the reverse arc exists.
        candidates = candidates[~pd.Index(encode_pairs(candidates.pairs, len(network.ids))).duplicated()]
        flips_pair = count_stored_arcs(network, candidates.pairs[:, ::-1]) == 0
    arc_candidates = candidates[~flips_pair]
    candidates = candidates[flips_pair]
    expected_count -= float(expit(arc_candidates.logits).sum())
    if protect_components:
        removable_mask = get_removable_mask(network.adjacency, candidates.pairs)
        expected_count -= float(expit(candidates.logits[~removable_mask]).sum())
        candidates = candidates[removable_mask]
    is_fine_tuned = scorer.model.metadata.improved and scorer.model.sgdm_config is None
    step_count = CONFIG.fitted_step_count if is_fine_tuned else CONFIG.step_count
    if len(node_indices) > scorer.max_multistep_nodes:
        step_count = 1
    trajectories = sample_edits(
        scorer.make_predictor(),
        scorer.context_graph.extract_window(node_indices),
        scorer.noise_rates,
        candidates,
        sample_count=sample_count,
        step_count=step_count,
        guidance_functions=[scorer.make_guidance(max(expected_count, 0), is_whole_network=is_whole_network)],
        seed=seed,
        device=scorer.device,
        progress=progress,
        is_dense=scorer.is_dense,
    )
    if not candidates.are_arcs:
        return trajectories
    arc_flip_mask = _sample_arc_flips(arc_candidates.logits, sample_count, step_count, seed)
    return FlipTrajectories(
        np.vstack([candidates.pairs, arc_candidates.pairs]),
        np.concatenate([trajectories.flip_mask, arc_flip_mask], axis=-1),
        np.concatenate([part.get_removal_mask(network.adjacency) for part in (candidates, arc_candidates)]),
        are_arcs=True,
    )


def _sample_arc_flips(logits: np.ndarray, sample_count: int, step_count: int, seed: int) -> np.ndarray:
    """Sample flips that leave the skeleton as it is. They are independent, and occur at a uniformly random step."""
    if len(logits):
        logits = match_expected_count(logits / SAMPLING_TEMPERATURE, float(expit(logits).sum()))
    uniform_samples = np.random.default_rng(seed).random((sample_count, 1, len(logits)))
    return uniform_samples < expit(logits) * np.linspace(0, 1, step_count + 1)[1:, None]


def sample_from_noise(
    scorer: Scorer,
    scores: PairScores,
    node_indices: np.ndarray,
    *,
    protect_components: bool,
    sample_count: int,
    seed: int,
    progress: ProgressCallback | None,
) -> tuple[PairScores, FlipTrajectories]:
    """Sample repairs by SGDM's Algorithm 2. Return the pairs ranked by their flip frequency, and the samples.

    With `protect_components`, each frame omits the removals that would split a component.
    """
    trajectories = sample_edits_from_noise(
        scorer.model.get_backbone(scorer.device),
        scorer.extract_generation_window(node_indices),
        scorer.noise_rates,
        scores,
        sample_count=max(sample_count, CONFIG.min_vote_count),
        seed=seed,
        device=scorer.device,
        progress=progress,
    )
    frequencies = trajectories.flip_mask[:, -1].mean(0)
    flip_mask = trajectories.flip_mask[:sample_count, CONFIG.frame_stride - 1 :: CONFIG.frame_stride]
    if protect_components:
        for frame_index in np.ndindex(flip_mask.shape[:2]):
            frame_mask = flip_mask[frame_index]
            flipped_index = np.flatnonzero(frame_mask)
            frame_mask[flipped_index] = get_removable_mask(scorer.network.adjacency, scores.pairs[flipped_index])
    return PairScores(scores.pairs, logit(frequencies)).sort_descending(), FlipTrajectories(scores.pairs, flip_mask)
