"""The error rates of a repair: given by the caller, or estimated once for each network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS, Corruption
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.errors import InputError
from graphedit_core.inference.rate_estimation import estimate_error_count
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.shared_cache import get_shared
from graphedit_core.network.two_mode import get_two_mode_sides
from graphedit_core.progress import ProgressCallback
from graphedit_core.validation import MAX_RATE, check_rate

RateOption: TypeAlias = float | Literal["auto"]

MAX_BOUNDED_RATE = 0.1  # the rate to use where the data allow a higher one, but cannot confirm it
MAX_ESTIMATED_FALSE_RATE = 0.3  # above this, the true edges themselves resemble random ones
MIN_CONDITIONING_RATE = 0.02  # a lower estimate shifts the logits instead, since such rates are rare in pretraining
_ERROR_COUNT: CacheKey[float] = CacheKey("error count", max_entries=1 + len(TWO_HOP_FRACTIONS))


@dataclass(frozen=True)
class ErrorRate:
    """Errors as a fraction of the true edges, and the source of that value."""

    value: float = 0.0
    source: str = "unused"  # or "given", "estimated" or "bounded"

    @property
    def conditioning_value(self) -> float:
        """The rate that the denoiser is conditioned on."""
        return self.value if self.source in ("unused", "given") else max(self.value, MIN_CONDITIONING_RATE)


@dataclass(frozen=True)
class ErrorRates:
    """Both error rates of a repair. `noise` is the kind of false edges, a key of `TWO_HOP_FRACTIONS`."""

    missing: ErrorRate
    false: ErrorRate
    noise: str = "random"

    @property
    def corruption(self) -> Corruption:
        """The corruption that the model is conditioned on."""
        return Corruption(self.missing.conditioning_value, self.false.conditioning_value, TWO_HOP_FRACTIONS[self.noise])


def check_rate_option(name: str, rate: RateOption) -> None:
    """Raise InputError unless `rate` is "auto" or a valid rate. `name` is the parameter in the message."""
    if isinstance(rate, str):
        if rate != "auto":
            raise InputError(f"{name} must be 'auto' or a number above 0 and at most {MAX_RATE}, not {rate!r}.")
        return
    check_rate(rate, name)


def resolve_rates(
    missing_rate: RateOption | None,
    false_rate: RateOption | None,
    noise: str,
    edge_count: int,
    count_errors: Callable[[str], float],
    targeted_count: float = 0.0,
) -> ErrorRates:
    """Return the missing and the false rate. An option of None means that the task ignores those errors.

    `count_errors` bounds the number of "missing" or "false" edges, and is called only for an option of "auto".
    `targeted_count` further false edges come from an attack.
    """
    missing = ErrorRate()
    false = ErrorRate()

    if missing_rate == "auto":
        count = count_errors("missing")
        missing = ErrorRate(min(1 / (1 + edge_count / count), MAX_BOUNDED_RATE), "bounded")
    elif missing_rate is not None:
        missing = ErrorRate(float(missing_rate), "given")

    if false_rate == "auto":
        count = count_errors("false")
        if count <= MAX_ESTIMATED_FALSE_RATE * (edge_count - count):
            count += targeted_count
            false = ErrorRate(min(count * (1 - missing.value) / max(edge_count - count, 1), MAX_RATE), "estimated")
        else:
            false = ErrorRate(MAX_BOUNDED_RATE, "bounded")
    elif false_rate is not None:
        false = ErrorRate(float(false_rate), "given")
    return ErrorRates(missing, false, noise)


def get_error_count(
    network: Network, kind: str, noise: str, device: torch.device, progress: ProgressCallback | None
) -> float:
    """Return the pretrained denoiser's cached bound on the errors of this `kind`, from the skeleton alone."""
    sides = get_two_mode_sides(network)

    def estimate_count() -> float:
        return estimate_error_count(
            make_predictor(Model.load_pretrained().get_denoiser(device)),
            network.adjacency,
            kind,
            device,
            two_hop_fraction=TWO_HOP_FRACTIONS[noise],
            sides=sides,
            progress=progress,
        )

    return get_shared(network, _ERROR_COUNT, estimate_count, kind, noise, inputs=(sides,))
