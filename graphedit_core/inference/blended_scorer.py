"""The scorer of a fitted model on a plain network: a mean of its logits and the adapted pretrained model's.

Both learn from the same edges, with different errors. An adapter on top of the fit would count that evidence twice.
"""

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.inference.adapted_scorer import AdaptedScorer
from graphedit_core.inference.adapter_cache import Adaptation
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.error_rates import ErrorRates
from graphedit_core.inference.network_encoding import NetworkEncoding
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.network import Network
from graphedit_core.subgraphs.windows import Window

_FULL_WEIGHT_GAIN = 0.04  # a fit that lowers the held-out loss by this fraction has learned what adaptation cannot


def get_fit_weight(model: Model) -> float:
    """Return the weight of the fit's logits, from 0.5 to 1."""
    loss = model.metadata.held_out_loss
    gain = 1 - loss["after"] / loss["before"] if loss and loss["before"] > 0 else 0
    return float(np.clip(gain / _FULL_WEIGHT_GAIN, 0.5, 1))


def can_blend(model: Model, device: torch.device) -> bool:
    """Return whether `model` is a repair fit without node columns. One without evidence modules predates blending."""
    metadata = model.metadata
    if metadata.design is not None or not metadata.calibration or metadata.node_columns:
        return False
    return model.get_denoiser(device).evidence_encoder is not None


class BlendedScorer(AdaptedScorer):
    """`adaptation` is the pretrained model's. The fitted `model` alone drives the reverse steps."""

    def __init__(
        self,
        network: Network,
        model: Model,
        rates: ErrorRates,
        device: torch.device,
        ray: str | None,
        adaptation: Adaptation,
    ) -> None:
        super().__init__(network, model, rates, device, ray, adaptation)
        self.scoring_model = Model.load_pretrained()
        self._adapted = AdaptedScorer(network, self.scoring_model, rates, device, ray, adaptation)
        self._fitted = DenoiserScorer(network, model, rates, device, ray)

    def score_window(self, window: Window, pairs: np.ndarray, encoding: NetworkEncoding | None = None) -> PairScores:
        adapted = self._adapted.score_window(window, pairs, encoding)
        if not len(adapted.pairs) or self.adaptation.targeted_count:  # a fit has learned an attack's edges as true
            return adapted
        fitted_encoding = None if encoding is None else self._fitted.get_encoding()
        fitted = self._fitted.merge_windows([self._fitted.score_window(window, pairs, fitted_encoding)])
        rows = pd.Index(self._table.get_keys(fitted.pairs)).get_indexer(self._table.get_keys(adapted.pairs))
        weight = get_fit_weight(self.model)
        return PairScores(adapted.pairs, (1 - weight) * adapted.logits + weight * fitted.logits[rows])
