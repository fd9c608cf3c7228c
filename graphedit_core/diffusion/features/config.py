"""Constants of the feature computation."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class FeatureConfig:
    """Saved weights depend on these values. After changing one, rename the affected groups in `registry`.

    Attributes:
        walk_steps: Length of the longest random walk.
        lanczos_steps: Dimension of the Krylov subspace that approximates a column of the resolvent.
        ridge_penalties: Ridge penalties, as multiples of the mean squared row norm of the scaled adjacency matrix.
        return_walk_lengths: Walk lengths whose return probabilities are node features.
        truncation_ranks: Ranks, below the full spectral rank, at which the positional features are also computed.
    """

    walk_steps: int = 10
    lanczos_steps: int = 12
    ridge_penalties: tuple[float, ...] = (1.2, 5.0)
    return_walk_lengths: tuple[int, ...] = (2, 4, 10)
    truncation_ranks: tuple[int, ...] = (3, 8)


FEATURE_CONFIG = FeatureConfig()
