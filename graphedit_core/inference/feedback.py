"""Learning from a reviewer's labels: a regularized logistic residual on the scores of one kind of error."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from graphedit_core.errors import InputError
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.link_description import describe_links
from graphedit_core.inference.scorer import Scorer
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import encode_pairs, isin_keys
from graphedit_core.network.arcs import get_arc_keys
from graphedit_core.network.cache import CacheKey
from graphedit_core.progress import ProgressCallback


@dataclass(frozen=True, kw_only=True)
class FeedbackConfig:
    """Standard deviations of the Gaussian priors on the residual, and a size limit.

    Attributes:
        intercept_std: Of the shift of all logits.
        slope_std: Of the change in the scale of the logits.
        feature_std: Of the summed effect of the standardized features.
        min_class_count: With fewer labels of either class, the prior variance of that effect shrinks in proportion.
        node_std: Of each node's effect on its links.
        max_link_count: The features of this many top links of each kind are kept. The others get only the shift.
    """

    intercept_std: float = 2.0
    slope_std: float = 0.2
    feature_std: float = 1.5
    min_class_count: int = 15
    node_std: float = 0.7
    max_link_count: int = 50_000


CONFIG = FeedbackConfig()


@dataclass(frozen=True)
class FeedbackModel:
    """Scores by decreasing logit, with the standardized features of the top links of each kind of error."""

    scores: PairScores
    node_count: int
    kind_rows: list[np.ndarray]
    kind_features: list[np.ndarray]

    @staticmethod
    def from_scores(scorer: DenoiserScorer, scores: PairScores) -> "FeedbackModel":
        scores = scores.sort_descending()
        removal_mask = scores.get_removal_mask(scorer.network.adjacency)
        kind_rows = []
        kind_features = []
        for adds_edges in (True, False):
            rows = np.flatnonzero(removal_mask != adds_edges)
            if not len(rows):
                continue
            links = scores.pairs[rows[: CONFIG.max_link_count]]
            features = describe_links(scorer, links, adds_edges=adds_edges).features
            std = features.std(0, dtype=float)
            standardized = (features - features.mean(0, dtype=float))[:, std > 1e-4] / std[std > 1e-4]
            kind_rows.append(rows)
            kind_features.append(standardized.clip(-4, 4).astype(np.float32))
        return FeedbackModel(
            replace(scores, removal_mask=removal_mask), len(scorer.network.ids), kind_rows, kind_features
        )

    def rescore_links(self, labeled_pairs: np.ndarray, is_edge: np.ndarray) -> PairScores:
        """Return the scores of the unlabeled links, given whether the true network has each labeled one."""
        get_keys = get_arc_keys if self.scores.are_arcs else encode_pairs
        keys = get_keys(self.scores.pairs, self.node_count)
        labeled_keys = get_keys(labeled_pairs, self.node_count)
        labeled_mask = isin_keys(keys, labeled_keys)
        is_error = isin_keys(keys, labeled_keys[is_edge]) != self.scores.removal_mask
        logits = self.scores.logits.astype(float)
        for rows, features in zip(self.kind_rows, self.kind_features, strict=True):
            described = rows[: len(features)]
            labeled = np.flatnonzero(labeled_mask[described])
            if not len(labeled):
                continue
            links = self.scores.pairs[described]
            residuals = _fit_residuals(logits[described], features, links, labeled, is_error[described[labeled]])
            logits[described] += residuals
            logits[rows[len(features) :]] += residuals[-len(residuals) // 10 :].mean()
        return replace(self.scores, logits=logits)[~labeled_mask]


_FEEDBACK_MODEL: CacheKey[FeedbackModel] = CacheKey("feedback model", max_entries=2)


def get_feedback_model(
    scorer: Scorer, node_indices: np.ndarray | None, endpoint_masks: np.ndarray | None, progress: ProgressCallback
) -> FeedbackModel:
    """Return the cached scores and features of a region or of the whole network, so that more labels cost little."""
    if not isinstance(scorer, DenoiserScorer):
        raise InputError("A model with a chosen backbone, sampler or context cannot learn from feedback.")
    denoiser_scorer = scorer
    scope = [None if array is None else array.tobytes() for array in (node_indices, endpoint_masks)]
    return scorer.network.get_cached(
        _FEEDBACK_MODEL,
        lambda: FeedbackModel.from_scores(denoiser_scorer, scorer.score(node_indices, endpoint_masks, progress)),
        type(scorer),
        scorer.model,
        scorer.rates,
        *scope,
    )


def _fit_residuals(
    logits: np.ndarray, features: np.ndarray, links: np.ndarray, labeled: np.ndarray, is_error: np.ndarray
) -> np.ndarray:
    """Return the MAP residual of every link. Labels of one class only shift the logits, so the order stays."""
    columns = [np.full((len(logits), 1), CONFIG.intercept_std, np.float32)]
    node_std = 0.0
    if is_error.any() and not is_error.all():
        centered_logits = (logits - logits[labeled].mean())[:, None].astype(np.float32)
        variance_factor = min(is_error.sum(), (~is_error).sum(), CONFIG.min_class_count) / CONFIG.min_class_count
        scale = CONFIG.feature_std * float(variance_factor / max(features.shape[1], 1)) ** 0.5
        columns += [CONFIG.slope_std * centered_logits, scale * (features - features[labeled].mean(0))]
        node_std = CONFIG.node_std
    inputs = np.hstack(columns)
    labeled_inputs = inputs[labeled].astype(float)
    nodes, node_index = np.unique(links[labeled], return_inverse=True)
    signs = np.where(is_error, 1, -1)

    def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, node_effects = np.split(parameters, [inputs.shape[1]])
        margins = signs * (logits[labeled] + labeled_inputs @ weights + node_std * node_effects[node_index].sum(1))
        slopes = -signs * expit(-margins)
        gradient = np.append(slopes @ labeled_inputs, node_std * np.bincount(node_index.ravel(), np.repeat(slopes, 2)))
        return float(parameters @ parameters / 2 - log_expit(margins).sum()), parameters + gradient

    solution = minimize(compute_loss, np.zeros(inputs.shape[1] + len(nodes)), jac=True, method="L-BFGS-B").x
    effects = np.zeros(links.max() + 1)
    effects[nodes] = node_std * solution[inputs.shape[1] :]
    return inputs @ solution[: inputs.shape[1]].astype(np.float32) + effects[links].sum(1)
