import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import graphedit_core as ge
from graphedit_core.diffusion.checkpoint.metadata import ModelMetadata
from graphedit_core.inference.calibration import calibrate_scores
from graphedit_core.inference.error_rates import MIN_CONDITIONING_RATE, ErrorRate, ErrorRates
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.adjacency import get_edge_pairs

ADJACENCY = ge.Network.from_networkx(nx.cycle_graph(11)).adjacency
EDGE_SCORES = PairScores(get_edge_pairs(ADJACENCY), np.linspace(-2, 2, 11))
UNCALIBRATED = ModelMetadata(name="uncalibrated")


def test_probabilities_of_all_edges_sum_to_the_implied_false_edge_count():
    rates = ErrorRates(ErrorRate(), ErrorRate(0.1, "given"))
    logits = calibrate_scores(EDGE_SCORES, ADJACENCY, rates, UNCALIBRATED).logits
    assert expit(logits).sum() == pytest.approx(1, rel=0.01)
    assert np.diff(logits) == pytest.approx(np.diff(EDGE_SCORES.logits))


def test_rate_below_the_conditioning_rate_shifts_the_logits():
    rates = ErrorRates(ErrorRate(), ErrorRate(MIN_CONDITIONING_RATE / 4, "estimated"))
    logits = calibrate_scores(EDGE_SCORES[:3], ADJACENCY, rates, UNCALIBRATED).logits
    assert logits == pytest.approx(EDGE_SCORES.logits[:3] - np.log(4))


def test_platt_scaling_is_selected_by_the_kind_of_error():
    metadata = ModelMetadata(name="fitted", calibration={"expand": (2, 1), "nearby": (3, -1), "random": (9, 9)})
    rates = ErrorRates(ErrorRate(0.1, "given"), ErrorRate(0.1, "given"), "nearby")
    non_edge_and_edge = PairScores(np.array([[0, 5], [0, 1]]), np.ones(2))
    assert calibrate_scores(non_edge_and_edge, ADJACENCY, rates, metadata).logits == pytest.approx([3, 2])
