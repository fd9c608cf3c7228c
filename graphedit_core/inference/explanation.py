"""Splits a link's logit among the kinds of evidence, relative to random links of the same state."""

import numpy as np

from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.evidence.features.registry import STRUCTURE, TARGETED
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.link_description import describe_links

_REFERENCE_COUNT = 200
_PATH_STEP_COUNT = 8
_DIRECTION_BASE_COLUMNS = slice(1, 3)  # the slope and bias for an arc whose reverse exists


def sample_reference_links(scorer: DenoiserScorer, *, present: bool) -> np.ndarray:
    """Return random links of the network, or random pairs that are not links."""
    evidence = get_evidence(scorer.network)
    table = evidence.table
    rng = np.random.default_rng(0)
    if present:
        return evidence.orient(rng.permutation(table.links)[:_REFERENCE_COUNT])
    pairs = rng.integers(table.node_count, size=(_REFERENCE_COUNT, 2))
    return evidence.orient(pairs[(pairs[:, 0] != pairs[:, 1]) & (table.find_links(pairs) < 0)])


def sample_partner_links(scorer: DenoiserScorer, sources: np.ndarray) -> np.ndarray:
    """Return pairs of one of `sources`, which have no edges, and a random other node."""
    rng = np.random.default_rng(0)
    partners = rng.integers(len(scorer.network.ids), size=_REFERENCE_COUNT)
    pairs = np.column_stack([rng.choice(sources, _REFERENCE_COUNT), partners])
    return pairs[pairs[:, 0] != pairs[:, 1]]


def attribute_flip_logits(scorer: DenoiserScorer, links: np.ndarray, references: np.ndarray) -> dict[str, np.ndarray]:
    """Return the contribution of each group but the structure to the flip logits of `links`.

    The head's input moves from the mean of `references` to each link in small steps, one group at a time, and each
    change in its output goes to the group that moved. This is a discrete form of integrated gradients. Where an attack
    is detected, the detector's probability is one more group.
    """
    if not isinstance(scorer, AdaptedScorer):
        return {}
    ((objective, adapter),) = scorer.adaptation.adapters.items()
    described_links = np.vstack([links, references])
    description = describe_links(scorer, described_links, adds_edges=objective.adds_edges)
    targets = [values[: len(links)] for values in (description.features, description.base)]
    features, base = (
        np.tile(values[len(links) :].mean(0), (len(links), 1)) for values in (description.features, description.base)
    )
    feature_step = (targets[0] - features) / _PATH_STEP_COUNT
    base_step = (targets[1] - base) / _PATH_STEP_COUNT
    direction_mask = np.zeros(base.shape[1], bool)
    direction_mask[_DIRECTION_BASE_COLUMNS] = True
    base_masks = {"direction": direction_mask, STRUCTURE: ~direction_mask}

    group_columns = dict(description.group_columns)
    targeted = adapter.get_targeted_probabilities(described_links)
    if targeted is not None:
        group_columns[TARGETED] = slice(0)
        reference_mean = targeted[len(links) :].mean()
        targeted_step = (targeted[: len(links)] - reference_mean) / _PATH_STEP_COUNT
        targeted = np.full(len(links), reference_mean)

    def predict_logits() -> np.ndarray:
        logits = adapter.head.predict_logits(features, base)
        return logits if targeted is None else scorer.calibrate_head_logits(objective, logits, targeted)

    contributions = {name: np.zeros(len(links)) for name in group_columns}
    previous = predict_logits()
    for _ in range(_PATH_STEP_COUNT):
        for name, columns in group_columns.items():
            features[:, columns] += feature_step[:, columns]
            if name in base_masks:
                base += base_step * base_masks[name]
            if name == TARGETED:
                targeted += targeted_step
            current = predict_logits()
            contributions[name] += current - previous
            previous = current
    del contributions[STRUCTURE]
    return contributions
