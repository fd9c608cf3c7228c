"""The scorer that passes the denoiser's logits through a network's adapters. It scores arcs in a directed network."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from scipy.special import expit, logit

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS, Corruption
from graphedit_core.inference.adaptation_objective import CONFIG, Objective
from graphedit_core.inference.adapter_cache import Adaptation
from graphedit_core.inference.calibration import match_expected_count
from graphedit_core.inference.denoiser_scorer import DenoiserScorer
from graphedit_core.inference.error_rates import ErrorRates
from graphedit_core.inference.link_features import denoise_window, select_candidate_pairs
from graphedit_core.inference.network_encoding import NetworkEncoding
from graphedit_core.inference.scoring import PairScores, map_windows
from graphedit_core.network.adjacency import get_all_pairs, has_edges
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback
from graphedit_core.subgraphs.windows import Window

_MIN_RANDOM_FRACTION = 0.01  # of the errors, where a given rate is below that of the targeted edges
_MIN_PROBABILITY = 1e-9


class AdaptedScorer(DenoiserScorer):
    """Scores with the denoiser and one adapter for each kind of error."""

    def __init__(
        self,
        network: Network,
        model: Model,
        rates: ErrorRates,
        device: torch.device,
        ray: str | None,
        adaptation: Adaptation,
    ) -> None:
        super().__init__(network, model, rates, device, ray)
        self.adaptation = adaptation
        self.feature_functions = adaptation.feature_functions
        self.compute_channels = adaptation.compute_channels
        self.evidence_names = [*adaptation.evidence_names, *self.evidence_names[1:]]
        self._table = adaptation.evidence.table
        if targeted_count := adaptation.targeted_count:
            self.notes.append(
                f"About {targeted_count:,.0f} edges look targeted, as in an attack or spam: a few nodes have many "
                "links to unrelated ones. They are ranked as false. Review them if such nodes are normal here."
            )
        objectives = list(adaptation.adapters)
        self._adds_edges = any(objective.adds_edges for objective in objectives)
        self._removes_edges = not all(objective.adds_edges for objective in objectives)
        self._is_forecast = objectives[0].period is not None
        # The adapters were trained at one conditioning rate, which a joint pass divides between the two kinds.
        conditioning_rate = CONFIG.conditioning_rate / len(objectives)
        self._logit_offset = np.log(len(objectives))
        corruption = Corruption(
            conditioning_rate if self._adds_edges else 0,
            conditioning_rate if self._removes_edges else 0,
            TWO_HOP_FRACTIONS[rates.noise],
        )
        self.scoring_rates = corruption.get_noise_rates(network.adjacency)

    def score_region(self, node_indices: np.ndarray) -> PairScores:
        window, encoding = self._select_region_window(node_indices)
        pairs = get_all_pairs(len(node_indices))
        edge_mask = has_edges(window.adjacency, pairs)
        if not self._adds_edges:
            pairs = pairs[edge_mask]
        elif not (self._removes_edges or self._table.directed or self._is_forecast):
            pairs = pairs[~edge_mask]
        return self.merge_windows([self.score_window(window, pairs, encoding)])

    def score_network(self, endpoint_masks: np.ndarray | None, progress: ProgressCallback | None) -> PairScores:
        cores = self.context_graph.partition_nodes(splits_separable=not self._removes_edges)
        return self.merge_windows(
            map_windows(partial(self._score_core, endpoint_masks), cores, self.device, self.ray, progress)
        )

    def _score_core(self, endpoint_masks: np.ndarray | None, core: np.ndarray) -> PairScores:
        window, pairs = select_candidate_pairs(
            self._table,
            self.context_graph,
            core,
            self.scoring_rates,
            endpoint_masks,
            self.device,
            is_forecast=self._is_forecast,
        )
        return self.score_window(window, pairs)

    def score_window(self, window: Window, pairs: np.ndarray, encoding: NetworkEncoding | None = None) -> PairScores:
        """Return the calibrated logits of the links of `pairs`, in the table's orientation."""
        links = [np.zeros((0, 2), int)]
        logits = [np.zeros(0)]
        if not len(pairs):
            return PairScores(links[0], logits[0])
        denoiser = self.model.get_denoiser(self.device)
        denoised = denoise_window(
            denoiser, self._table, self.compute_channels, window, pairs, self.scoring_rates, self.device, encoding
        )
        for objective, adapter in self.adaptation.adapters.items():
            rows = objective.select_links(self._table, denoised.get_links())
            if not len(rows):
                continue
            scale, bias = self.model.metadata.get_calibration("expand" if objective.adds_edges else objective.noise)
            calibrated = replace(denoised, pair_logits=(denoised.pair_logits + self._logit_offset) * scale + bias)
            base = calibrated.build_base_inputs(self._table, rows, adds_edges=objective.adds_edges)
            features = calibrated.build_features(self._table, self.feature_functions, rows, base)
            links.append(denoised.get_links(rows))
            logits.append(adapter.head.predict_logits(features, base))
            if objective.has_error_rate:
                logits[-1] = self.calibrate_head_logits(
                    objective, logits[-1], adapter.get_targeted_probabilities(links[-1])
                )
        return PairScores(np.vstack(links), np.concatenate(logits))

    def merge_windows(self, parts: list[PairScores]) -> PairScores:
        """Average the logits of a link that several windows scored, and match a full list of edges to its rate."""
        table = self._table
        keys, inverse = np.unique(np.concatenate([table.get_keys(part.pairs) for part in parts]), return_inverse=True)
        logits = np.bincount(inverse, np.concatenate([part.logits for part in parts])) / np.bincount(inverse)
        links = table.get_pairs(keys)
        removal_mask = (table.find_links(links) >= 0) & (not self._is_forecast)
        if removal_mask.sum() == len(table.links):
            logits[removal_mask] = match_expected_count(logits[removal_mask], self._get_error_count(Objective("false")))
        return PairScores(self.adaptation.evidence.orient(links), logits, removal_mask, table.directed)

    def calibrate_head_logits(
        self, objective: Objective, logits: np.ndarray, targeted: np.ndarray | None
    ) -> np.ndarray:
        """Return logits that imply the objective's error rate. The `targeted` probabilities count toward it first."""
        adapter = self.adaptation.adapters[objective]
        error_count = self._get_error_count(objective)
        if targeted is None:
            return logits + adapter.get_bias(error_count)
        targeted_count = self.adaptation.targeted_count
        random_count = max(error_count - targeted_count, error_count * _MIN_RANDOM_FRACTION)
        random = expit(logits.astype(float) + adapter.get_bias(random_count))
        union_logits = logit((targeted + (1 - targeted) * random).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY))
        return union_logits + np.log(error_count / (targeted_count + random_count))

    def _get_error_count(self, objective: Objective) -> float:
        true_link_count = len(self._table.links) / (1 - self.rates.missing.value + self.rates.false.value)
        return true_link_count * (self.rates.missing.value if objective.adds_edges else self.rates.false.value)
