"""Range and choice checks on the arguments of the public functions."""

from collections.abc import Iterable
from numbers import Integral, Real

from graphedit_core.errors import InputError

MAX_RATE = 0.5
MAX_REGION_NODES = 1000
MAX_SAMPLE_COUNT = 1000


def check_rate(rate: float, name: str = "rate") -> None:
    if not isinstance(rate, Real) or not 0 < rate <= MAX_RATE:
        raise InputError(f"{name} must be above 0 and at most {MAX_RATE} (0.1 means one edge in ten), not {rate!r}.")


def check_count(name: str, value: int, minimum: int, maximum: int) -> None:
    if not isinstance(value, Integral) or not minimum <= value <= maximum:
        raise InputError(f"{name} must be a whole number from {minimum} to {maximum:,}, not {value!r}.")


def check_seed(seed: int) -> None:
    check_count("seed", seed, 0, 2**32 - 1)


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    valid_values = list(choices)
    if value not in valid_values:
        raise InputError(f"{name} must be {' or '.join(map(repr, valid_values))}, not {value!r}.")
