"""Scores of a node's class from its other columns. A node's own class never enters its scores (leave-one-out)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from graphedit_core.network.roles.encoding import EncodedColumns


@dataclass(frozen=True, kw_only=True)
class ClassScoreConfig:
    """Hyperparameters of the class scores.

    Attributes:
        neighbor_count: The nearest labeled nodes that vote, for a number or coordinates.
        rank_exponents: Each gives one score, in which the vote of the k-th nearest has the weight k ** -exponent.
        prior_weight: The weight of the class prior in a vote.
        similarity_scale: Multiplies a cosine similarity, to bring it to the scale of a log-likelihood ratio.
    """

    neighbor_count: int = 30
    rank_exponents: tuple[float, ...] = (0.0, 1.5)
    prior_weight: float = 0.5
    similarity_scale: float = 20.0


CONFIG = ClassScoreConfig()


@dataclass(frozen=True)
class ColumnScorer:
    """Class scores from one column.

    Attributes:
        has_value: Which nodes have a value. The others score 0 for every class.
        compute_scores: Maps node indices to logit offsets, shape (score_count, len(indices), class_count).
    """

    has_value: np.ndarray
    compute_scores: Callable[[np.ndarray], np.ndarray]


def list_column_scorers(columns: EncodedColumns, classes: np.ndarray) -> dict[str, Callable[[], ColumnScorer]]:
    """Return a constructor of the scorer of each column. `classes` is -1 where unknown."""
    points = {name: values[:, None] for name, values in columns.numbers.items()} | columns.coordinates
    return {
        **{name: partial(_build_category_scorer, codes, classes) for name, codes in columns.categories.items()},
        **{name: partial(_build_neighbor_scorer, values, classes) for name, values in points.items()},
        **{name: partial(_build_centroid_scorer, vectors, classes) for name, vectors in columns.vectors.items()},
    }


def build_indicator(columns: np.ndarray, column_count: int) -> csr_array:
    """Return a sparse one-hot matrix, with an empty row for each negative entry of `columns`."""
    rows = np.flatnonzero(columns >= 0)
    return csr_array((np.ones(len(rows)), (rows, columns[rows])), shape=(len(columns), column_count))


def _to_log_ratios(votes: csr_array, labels: csr_array) -> np.ndarray:
    """Return the log ratio of the smoothed `votes` to the class prior, up to a constant in each row."""
    return np.log1p(votes.toarray() / (CONFIG.prior_weight * labels.sum(0) / labels.sum()))


def _build_category_scorer(codes: np.ndarray, classes: np.ndarray) -> ColumnScorer:
    """The other nodes with the same value vote."""
    labels = build_indicator(classes, classes.max() + 1)
    membership = build_indicator(codes, codes.max() + 1)
    counts = (membership.T @ labels).tocsr()
    own_votes = build_indicator(np.where(codes >= 0, classes, -1), labels.shape[1])
    return ColumnScorer(
        codes >= 0, lambda rows: _to_log_ratios(membership[rows] @ counts - own_votes[rows], labels)[None]
    )


def _build_neighbor_scorer(points: np.ndarray, classes: np.ndarray) -> ColumnScorer:
    """The nearest other nodes vote."""
    labels = build_indicator(classes, classes.max() + 1)
    has_value = np.isfinite(points).all(1)
    # The shuffle keeps the node order from deciding among equal points.
    voters = np.random.default_rng(0).permutation(np.flatnonzero(has_value & (classes >= 0)))
    tree = KDTree(points[voters])
    neighbor_count = min(CONFIG.neighbor_count + 1, len(voters))

    def compute_scores(rows: np.ndarray) -> np.ndarray:
        scores = np.zeros((len(CONFIG.rank_exponents), len(rows), labels.shape[1]))
        if not neighbor_count:
            return scores
        nodes = rows[has_value[rows]]
        neighbors = voters[tree.query(points[nodes], k=range(1, neighbor_count + 1))[1]]
        ranks = np.cumsum(neighbors != nodes[:, None], axis=1)
        is_voter = (neighbors != nodes[:, None]) & (ranks <= CONFIG.neighbor_count)
        cells = (is_voter.nonzero()[0], classes[neighbors[is_voter]])
        for index, exponent in enumerate(CONFIG.rank_exponents):
            votes = csr_array((ranks[is_voter] ** -exponent, cells), shape=(len(nodes), labels.shape[1]))
            scores[index, has_value[rows]] = _to_log_ratios(votes, labels)
        return scores

    return ColumnScorer(has_value, compute_scores)


def _build_centroid_scorer(vectors: csr_array, classes: np.ndarray) -> ColumnScorer:
    """The score is the cosine similarity to the centroid of the class's other nodes."""
    labels = build_indicator(classes, classes.max() + 1)
    sums = (vectors.T @ labels).tocsr()
    squared_sum_norms = sums.multiply(sums).sum(0)
    squared_norms = vectors.multiply(vectors).sum(1)

    def compute_scores(rows: np.ndarray) -> np.ndarray:
        own_class = labels[rows].toarray()
        products = (vectors[rows] @ sums).toarray() - own_class * squared_norms[rows, None]
        squared_centroid_norms = squared_sum_norms - own_class * (2 * products + squared_norms[rows, None])
        return CONFIG.similarity_scale * (products / np.sqrt(squared_centroid_norms.clip(min=1)))[None]

    return ColumnScorer(squared_norms > 0, compute_scores)
