"""Combination of the denoiser's class probabilities with the other node columns, weighted on held-out labels.

The combination is log-linear: the log prior, plus a nonnegative weight times each source's log-likelihood ratio.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from graphedit_core.evidence.class_scores import ColumnScorer, list_column_scorers
from graphedit_core.evidence.other_columns import ignore_node_column
from graphedit_core.network.network import Network
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.subgraphs.categories import CategoricalColumn


@dataclass(frozen=True, kw_only=True)
class BlendingConfig:
    """Hyperparameters of the combination.

    Attributes:
        min_column_gain: A column is used if it beats the class prior by this many nats. Leave-one-out scores of
            different nodes are dependent, so this is twice the threshold for the denoiser.
        max_column_count: The limit on the columns that are used.
        max_entry_count: The limit on held-out labels times classes.
        label_count_range: Bounds on the number of held-out labels that this limit leaves.
        prior_strength: L2 penalty, in nats, that pulls the weights toward those of the denoiser alone.
        min_probability: The floor on the denoiser's probabilities.
    """

    min_column_gain: float = 12.0
    max_column_count: int = 8
    max_entry_count: int = 500_000
    label_count_range: tuple[int, int] = (100, 2000)
    prior_strength: float = 1.0
    min_probability: float = 1e-9


CONFIG = BlendingConfig()


@dataclass(frozen=True, kw_only=True)
class ColumnClassifier:
    """Predicts `column` from the other columns alone.

    Attributes:
        column: The predicted column.
        scorers: The columns that predict held-out labels, by name.
        weights: One for each of their scores.
        held_out_gain: The log-likelihood ratio of those labels against the class prior, in nats.
    """

    column: CategoricalColumn
    scorers: dict[str, ColumnScorer]
    weights: np.ndarray
    held_out_gain: float

    @staticmethod
    def fit(network: Network, column: CategoricalColumn, seed: int) -> "ColumnClassifier | None":
        """Return None if no other column predicts `column`."""
        nodes = np.random.default_rng(seed).permutation(np.flatnonzero(column.classes >= 0))[: get_label_limit(column)]
        encoded = get_encoded_columns(ignore_node_column(network, column.name))
        constructors = list_column_scorers(encoded, column.classes)
        gains = {
            name: _fit_weights(build_scorer().compute_scores(nodes), column, nodes)[1]
            for name, build_scorer in constructors.items()
        }
        ranked_names = sorted(gains, key=lambda name: -gains[name])[: CONFIG.max_column_count]
        scorers = {name: constructors[name]() for name in ranked_names if gains[name] >= CONFIG.min_column_gain}
        if not scorers:
            return None
        weights, gain = _fit_weights(_stack_scores(scorers, nodes), column, nodes)
        return ColumnClassifier(column=column, scorers=scorers, weights=weights, held_out_gain=gain)

    @property
    def has_value(self) -> np.ndarray:
        """Which nodes have a value in a column that is used."""
        return np.any([scorer.has_value for scorer in self.scorers.values()], axis=0)


@dataclass(frozen=True, kw_only=True)
class LabelBlend:
    """Combines the denoiser with `classifier`. A node outside `has_path` is predicted by `classifier` alone.

    Attributes:
        classifier: The other columns.
        has_path: Which nodes have a path to another node with a known label.
        weights: The denoiser's weight, then one for each score of `classifier`.
    """

    classifier: ColumnClassifier
    has_path: np.ndarray
    weights: np.ndarray

    @staticmethod
    def fit(
        classifier: ColumnClassifier, has_path: np.ndarray, nodes: np.ndarray, probabilities: np.ndarray
    ) -> "LabelBlend":
        """`probabilities` are the denoiser's for `nodes`, with their labels masked."""
        log_ratios = _to_log_ratios(probabilities[has_path[nodes]], classifier.column)
        nodes = nodes[has_path[nodes]]
        scores = np.concatenate([log_ratios[None], _stack_scores(classifier.scorers, nodes)])
        weights, _ = _fit_weights(scores, classifier.column, nodes, first_prior_weight=1)
        return LabelBlend(classifier=classifier, has_path=has_path, weights=weights)

    def blend_probabilities(self, nodes: np.ndarray, probabilities: np.ndarray, label_noise_rate: float) -> np.ndarray:
        """Return the class probabilities of `nodes`, given the denoiser's.

        The weights were fitted on masked labels, so the likelihood of a node's observed label keeps the weight 1.
        """
        column = self.classifier.column
        log_prior = _compute_log_prior(column)
        is_observed = column.classes[nodes, None] == np.arange(len(log_prior))
        own_ratios = np.where(is_observed, np.log1p((1 / label_noise_rate - 1) / np.exp(log_prior)), 0)
        scores = _stack_scores(self.classifier.scorers, nodes)
        edge_ratios = _to_log_ratios(probabilities, column) - own_ratios
        log_ratios = np.where(
            self.has_path[nodes, None],
            self.weights[0] * edge_ratios + np.tensordot(self.weights[1:], scores, 1),
            np.tensordot(self.classifier.weights, scores, 1),
        )
        return softmax(log_prior + own_ratios + log_ratios, axis=1)


def get_label_limit(column: CategoricalColumn) -> int:
    """Return the largest number of held-out labels that weights are fitted on."""
    return int(np.clip(CONFIG.max_entry_count // len(column.categories), *CONFIG.label_count_range))


def _stack_scores(scorers: dict[str, ColumnScorer], nodes: np.ndarray) -> np.ndarray:
    return np.concatenate([scorer.compute_scores(nodes) for scorer in scorers.values()])


def _compute_log_prior(column: CategoricalColumn) -> np.ndarray:
    counts = column.count_classes()
    return np.log(counts / counts.sum())


def _to_log_ratios(probabilities: np.ndarray, column: CategoricalColumn) -> np.ndarray:
    return np.log(probabilities.clip(CONFIG.min_probability)) - _compute_log_prior(column)


def _fit_weights(
    scores: np.ndarray, column: CategoricalColumn, nodes: np.ndarray, *, first_prior_weight: float = 0
) -> tuple[np.ndarray, float]:
    """Return the weights of `scores` that best predict the labels of `nodes`, and their penalized gain in nats."""
    log_prior = _compute_log_prior(column)
    classes = column.classes[nodes]
    rows = np.arange(len(nodes))
    prior_weights = first_prior_weight * np.eye(len(scores))[0]

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_probs = log_softmax(log_prior + np.tensordot(weights, scores, 1), axis=1)
        errors = np.exp(log_probs)
        errors[rows, classes] -= 1
        offsets = weights - prior_weights
        loss = (log_prior[classes] - log_probs[rows, classes]).sum() + CONFIG.prior_strength * offsets @ offsets
        return loss, np.tensordot(scores, errors, 2) + 2 * CONFIG.prior_strength * offsets

    result = minimize(compute_loss, prior_weights, jac=True, method="L-BFGS-B", bounds=[(0, None)] * len(scores))
    return result.x, -float(result.fun)
