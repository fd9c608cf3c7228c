"""The discrete Laplace mechanism, under sequential composition."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np
from opendp.domains import atom_domain, vector_domain
from opendp.measurements import make_laplace
from opendp.metrics import l1_distance
from opendp.mod import enable_features

from graphedit_core.errors import InputError

MIN_EPSILON = 0.01
MAX_EPSILON = 1000
_SCALE_MARGIN = 1 + 1e-9  # keeps the rounded sum of the privacy losses at or below epsilon


@dataclass(frozen=True)
class Query:
    """Exact integer values, and a bound on the L1 norm of their change between neighboring networks."""

    values: np.ndarray
    sensitivity: int


@dataclass(frozen=True)
class NoisyValues:
    """The values of a query after noise, and the scale of that noise."""

    values: np.ndarray
    scale: float


def check_epsilon(epsilon: float) -> None:
    if isinstance(epsilon, bool) or not isinstance(epsilon, Real) or not MIN_EPSILON <= float(epsilon) <= MAX_EPSILON:
        raise InputError(f"epsilon must be a number from {MIN_EPSILON} to {MAX_EPSILON:,} or None, not {epsilon!r}.")


class PrivacyAccountant:
    """Divides `epsilon` among named queries in proportion to `weights`, and answers each of them once.

    Attributes:
        losses: The privacy loss of each answered query, from OpenDP's privacy map.
    """

    def __init__(self, epsilon: float, weights: Mapping[str, float]) -> None:
        check_epsilon(epsilon)
        total_weight = sum(weights.values())
        self._unspent_budgets = {name: float(epsilon) * weight / total_weight for name, weight in weights.items()}
        self.losses: dict[str, float] = {}

    def add_noise(self, name: str, query: Query) -> NoisyValues:
        """Spend the budget of `name` on `query`. OpenDP draws the noise from a secure generator that has no seed."""
        if name not in self._unspent_budgets:
            raise ValueError(f"The query {name!r} has no unspent privacy budget.")
        scale = _SCALE_MARGIN * query.sensitivity / self._unspent_budgets.pop(name)
        enable_features("contrib")
        mechanism = make_laplace(vector_domain(atom_domain(T="i64")), l1_distance(T="i64"), scale)
        self.losses[name] = mechanism.map(query.sensitivity)
        return NoisyValues(np.array(mechanism(query.values.astype(np.int64, casting="safe")), float), scale)
