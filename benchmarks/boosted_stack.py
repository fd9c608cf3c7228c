"""A supervised baseline for repair: gradient-boosted trees on the classic link scores and on node statistics."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.preprocessing import normalize

from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.evaluation import baselines
from graphedit_core.network.adjacency import (
    decode_pairs,
    encode_pairs,
    flip_pairs,
    get_degrees,
    get_edge_pairs,
    isin_keys,
)
from graphedit_core.network.statistics import compute_clustering

TRAINING_CORRUPTION_COUNT = 5
CANDIDATES_PER_EDGE = 1  # non-edges that each classic score nominates
EMBEDDING_SIZE = 128
DIFFUSION_STEPS = (2, 4, 8)


def rank_by_boosted_stack(observed: csr_array, task: RepairTask, rng: np.random.Generator) -> np.ndarray:
    """Return candidate pairs, the likeliest error first. Training labels come from corrupting `observed` further."""
    node_count = observed.shape[0]
    features = []
    labels = []
    for _ in range(TRAINING_CORRUPTION_COUNT):
        errors = sample_corruption(observed, task, rng)
        corrupted = flip_pairs(observed, errors)
        pairs = list_candidates(corrupted, task, rng)
        features.append(compute_features(corrupted, pairs, rng))
        labels.append(isin_keys(encode_pairs(pairs, node_count), encode_pairs(errors, node_count)))
    classifier = HistGradientBoostingClassifier(
        learning_rate=0.04, max_iter=200, min_samples_leaf=40, l2_regularization=5, early_stopping=False, random_state=0
    )
    classifier.fit(np.vstack(features), np.concatenate(labels))
    pairs = list_candidates(observed, task, rng)
    return pairs[np.argsort(-classifier.decision_function(compute_features(observed, pairs, rng)))]


def list_candidates(adjacency: csr_array, task: RepairTask, rng: np.random.Generator) -> np.ndarray:
    """Return every edge or, for expansion, the union of the classic scores' top non-edges."""
    if not task.adds_edges:
        return get_edge_pairs(adjacency)
    node_count = adjacency.shape[0]
    count = CANDIDATES_PER_EDGE * adjacency.nnz // 2
    pairs = np.vstack([baselines.rank_missing_edges(adjacency, name, count, rng) for name in baselines.BASELINE_SCORES])
    return decode_pairs(np.unique(encode_pairs(pairs, node_count)), node_count)


def compute_features(adjacency: csr_array, pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return an array of shape (pair_count, feature_count)."""
    scores = {name: score.score_pairs(adjacency, pairs).round(9) for name, score in baselines.BASELINE_SCORES.items()}
    pair_degrees = np.sort(get_degrees(adjacency)[pairs], axis=1).astype(float)
    common_counts = scores["Common neighbours"]
    return np.column_stack(
        [
            *scores.values(),
            common_counts / (pair_degrees.sum(axis=1) - common_counts).clip(min=1),  # Jaccard
            pair_degrees.prod(axis=1),  # preferential attachment
            pair_degrees,
            np.sort(compute_clustering(adjacency)[pairs], axis=1),
            *compute_diffusion_similarities(adjacency, pairs, rng),
        ]
    )


def compute_diffusion_similarities(
    adjacency: csr_array, pairs: np.ndarray, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the cosine similarity of each pair's lazy random walks after DIFFUSION_STEPS, by random projection."""
    transition = diags_array(1 / get_degrees(adjacency).clip(min=1)) @ adjacency
    embeddings = rng.normal(size=(adjacency.shape[0], EMBEDDING_SIZE))
    similarities = []
    for step in range(1, max(DIFFUSION_STEPS) + 1):
        embeddings = (embeddings + transition @ embeddings) / 2
        if step in DIFFUSION_STEPS:
            unit_vectors = normalize(embeddings).astype(np.float32)
            similarities.append(np.einsum("ij,ij->i", unit_vectors[pairs[:, 0]], unit_vectors[pairs[:, 1]]))
    return similarities
