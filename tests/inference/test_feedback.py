import numpy as np

from graphedit_core.inference.feedback import FeedbackModel
from graphedit_core.inference.scoring import PairScores


def test_one_contrary_label_barely_reorders_the_other_links():
    rng = np.random.default_rng(0)
    pairs = np.arange(2000).reshape(-1, 2)
    scores = PairScores(pairs, np.linspace(3, -3, 1000), np.ones(1000, bool))
    model = FeedbackModel(scores, 2000, [np.arange(1000)], [rng.standard_normal((1000, 20), np.float32)])
    logits = model.rescore_links(pairs[:100], np.arange(100) == 50).logits
    assert np.corrcoef(logits, scores.logits[100:])[0, 1] > 0.995
