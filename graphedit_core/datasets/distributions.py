"""Random draws that the generators and the curriculum share."""

import random
from collections.abc import Mapping
from typing import TypeVar

import numpy as np
from numpy.random import Generator

Key = TypeVar("Key")


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def sample_key(rng: Generator, weights: Mapping[Key, float]) -> Key:
    """Return a key of `weights` with probability proportional to its value."""
    values = np.array(list(weights.values()))
    return list(weights)[rng.choice(len(values), p=values / values.sum())]


def create_scalar_rng(rng: Generator) -> random.Random:
    """Return a standard-library generator seeded from `rng`, which draws scalars much faster than NumPy."""
    return random.Random(int(rng.integers(2**31)))
