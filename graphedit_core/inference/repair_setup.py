"""The first stages of a repair: adaptation to the network, the error rates, and the scorer that uses both."""

from functools import partial

import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.adaptation_objective import Objective
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.adapter_cache import get_adaptation
from graphedit_core.inference.blended_scorer import BlendedScorer, can_blend
from graphedit_core.inference.error_rates import RateOption, get_error_count, resolve_rates
from graphedit_core.inference.pipeline import select_pipeline
from graphedit_core.inference.scorer import Scorer
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, scale_progress


def prepare_scorer(
    network: Network,
    model: Model,
    missing_rate: RateOption | None,
    false_rate: RateOption | None,
    *,
    noise: str = "random",
    allow_adaptation: bool = True,
    device: torch.device,
    ray: str | None = None,
    progress: ProgressCallback | None = None,
) -> Scorer:
    """Return the scorer for these rates. A rate of None excludes that kind of error."""
    objectives = {}
    if missing_rate is not None:
        objectives["missing"] = Objective("missing")
    if false_rate is not None:
        objectives["false"] = Objective("false", noise)
    callbacks = {
        kind: scale_progress(progress, index / len(objectives), (index + 1) / len(objectives))
        for index, kind in enumerate(objectives)
    }
    adapt = partial(
        get_adaptation, network, objectives=list(objectives.values()), device=device, progress=list(callbacks.values())
    )
    adaptation = adapt(model) if allow_adaptation else None
    adapted_type = AdaptedScorer
    if allow_adaptation and adaptation is None and can_blend(model, device):
        adaptation = adapt(Model.load_pretrained())
        adapted_type = BlendedScorer

    def count_errors(kind: str) -> float:
        if adaptation is not None:
            return adaptation.adapters[objectives[kind]].error_count
        return get_error_count(network, kind, objectives[kind].noise, device, callbacks[kind])

    edge_count = network.adjacency.nnz // 2 if adaptation is None else len(adaptation.evidence.table.links)
    targeted_count = 0.0 if adaptation is None else adaptation.targeted_count
    rates = resolve_rates(missing_rate, false_rate, noise, edge_count, count_errors, targeted_count)
    if adaptation is not None:
        return adapted_type(network, model, rates, device, ray, adaptation)
    return select_pipeline(model).scorer_type(network, model, rates, device, ray)
