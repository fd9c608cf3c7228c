"""How false edges choose their ends, and which mixture of those kinds a network's own errors follow.

The top suspects are nearly all false. Each kind has its own distribution over scores and degrees, which the injected
edges show, so expectation maximization can fit the mixture to the suspects.
"""

import numpy as np

from graphedit_core.evidence.tables import EdgeTable

UNIFORM, SOURCE_MISTAKEN, TARGET_MISTAKEN, BETWEEN_HUBS = range(4)
INJECTED_MIXTURE = np.array([0.4, 0.25, 0.25, 0.1])
_SCORE_BIN_COUNT = 4
_DEGREE_BIN_COUNT = 3
_SMOOTHING_LINK_COUNT = 4  # pulls each kind's histogram toward the histogram of all kinds
_PRIOR_LINK_COUNT = 15  # pulls the weight of a kind that is seldom detected toward 1
_ITERATION_COUNT = 200


def compute_relative_degrees(table: EdgeTable, links: np.ndarray, sides: np.ndarray | None) -> np.ndarray:
    """Return the sum over each link's ends of their degree over its mean. A link's own degree is excluded."""
    groups = np.zeros(table.node_count, int) if sides is None else sides
    matrix = table.build_matrix()
    is_present = table.find_links(links) >= 0
    relative_degrees = np.zeros(len(links))
    for nodes, degree in zip(links.T, (matrix.sum(1), matrix.sum(0)), strict=True):
        mean_degree = np.bincount(groups, degree) / np.bincount(groups).clip(1)
        relative_degrees += (degree[nodes] - is_present) / mean_degree[groups[nodes]].clip(1e-6)
    return relative_degrees


def estimate_importance_weights(
    kinds: np.ndarray, logits: np.ndarray, degrees: np.ndarray, own_count: float, trial_count: int
) -> np.ndarray:
    """Return link weights under which the injected edges follow the mixture of the network's own false edges.

    Args:
        kinds: For the links of all corrupted copies, the kind of each injected one, and -1 for the others.
        logits: Their flip logits.
        degrees: Their values of `compute_relative_degrees`.
        own_count: The estimated number of false edges among the other links of one copy.
        trial_count: The number of copies.

    Returns:
        Weights that have mean 1 over the injected links, and are 1 for the others.
    """
    is_injected = kinds >= 0
    weights = np.ones(len(kinds))
    suspect_logits = np.sort(logits[~is_injected])[::-1][: int(own_count * trial_count / 2)]
    is_detected = logits >= suspect_logits.min(initial=np.inf)
    reference_mask = is_detected & is_injected
    if not reference_mask.any():
        return weights

    def assign_bins(values: np.ndarray, bin_count: int) -> np.ndarray:
        return np.searchsorted(np.quantile(values[reference_mask], np.arange(1, bin_count) / bin_count), values)

    cells = assign_bins(logits, _SCORE_BIN_COUNT) * _DEGREE_BIN_COUNT + assign_bins(degrees, _DEGREE_BIN_COUNT)
    histograms = np.zeros((_SCORE_BIN_COUNT * _DEGREE_BIN_COUNT, 1 + len(INJECTED_MIXTURE)))
    np.add.at(histograms, (cells[is_detected], 1 + kinds[is_detected]), 1)
    suspect_fractions = histograms[:, 0] / histograms[:, 0].sum()
    kind_histograms = histograms[:, 1:]
    kind_histograms += _SMOOTHING_LINK_COUNT * (kind_histograms.sum(1, keepdims=True) + 0.1) / reference_mask.sum()
    detected_counts = kind_histograms.sum(0)
    likelihoods = kind_histograms / detected_counts

    kind_weights = np.ones(len(INJECTED_MIXTURE))
    for _ in range(_ITERATION_COUNT):
        fractions = kind_weights * detected_counts
        assigned_fractions = fractions * (suspect_fractions @ (likelihoods / (likelihoods @ fractions)[:, None]))
        kind_weights = (assigned_fractions * detected_counts.sum() + _PRIOR_LINK_COUNT) / (
            detected_counts + _PRIOR_LINK_COUNT
        )
    injected_weights = kind_weights[kinds[is_injected]]
    weights[is_injected] = injected_weights / injected_weights.mean()
    return weights
