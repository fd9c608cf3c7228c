"""CDGraph's metrics: a comparison of synthetic egonets with the real reference egonets."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from graphedit_core.network.adjacency import get_degrees
from graphedit_core.network.conditions import BOTH_CONDITIONS_CLASSES, FIRST_CONDITION_CLASSES, SECOND_CONDITION_CLASSES
from graphedit_core.subgraphs.egonet_dataset import EgonetDataset, LabeledEgonet
from graphedit_core.tasks.synthesize import Synthesis

MIN_NONTRIVIAL_PAIR_COUNT = 15  # of edges, and of non-edges, among the ego's neighbors. Simpler graphs match by chance
MAX_MMD_GRAPH_COUNT = 2000
MMD_BIN_COUNT = 100  # as in SPECTRE and DiGress
MMD_KERNEL_WIDTH = 0.1  # as in SPECTRE and DiGress
SPECTRUM_TOLERANCE = 1e-8


@dataclass(frozen=True, kw_only=True)
class Fidelity:
    """The result of `fidelity`. Each error is the relative difference between the synthetic and the real mean.

    Attributes:
        validity: The fraction of graphs in which most nodes meet both conditions.
        node_error: The error of the node count.
        edge_error: The error of the edge count.
        density_error: The error of the density.
        clustering_error: The error of the mean local clustering coefficient.
        clustering_mmd: The squared MMD between the graphs' histograms of clustering coefficients.
        copies: The number of graphs with the degrees and spectrum of a real egonet.
        intricate_copies: The number of copies that are neither tiny, nor nearly a star or a clique.
        means: The mean statistics, with one row for "real" and one for "synthetic".
        nodes: The `degree`, `clustering` and `origin` of each node except the egos.
    """

    validity: float
    node_error: float
    edge_error: float
    density_error: float
    clustering_error: float
    clustering_mmd: float
    copies: int
    intricate_copies: int
    means: pd.DataFrame
    nodes: pd.DataFrame

    @property
    def scores(self) -> dict[str, float]:
        """The scalar metrics by name."""
        return {name: value for name, value in vars(self).items() if not isinstance(value, pd.DataFrame)}


def fidelity(result: Synthesis) -> Fidelity:
    """Evaluate synthetic egonets with CDGraph's metrics.

    Sizes and densities are compared with all reference egonets, and the other statistics with a sample of 500.

    Args:
        result: The result of `synthesize`.

    Returns:
        Validity, the errors of the mean statistics, the clustering MMD and the number of copied egonets.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> conditions = [ge.Condition("club", "==", "Officer"), ge.Condition("degree", "<", 10)]
        >>> ge.fidelity(ge.synthesize(nx.karate_club_graph(), conditions, count=2)).validity
        1.0
    """
    reference = result.reference
    egonets = {"real": reference.extract_sample(), "synthetic": result.egonets}
    clustering = {origin: [egonet.compute_clustering() for egonet in egonets[origin]] for origin in egonets}

    means = pd.DataFrame({origin: _compute_means(egonets[origin], clustering[origin]) for origin in egonets}).T
    real_size_means = _compute_size_means(reference.node_counts, reference.edge_counts)
    means.loc["real", list(real_size_means)] = list(real_size_means.values())
    errors = (means.loc["synthetic"] - means.loc["real"]).abs() / means.loc["real"].clip(lower=1e-9)
    is_valid = [egonet.get_class_fraction(BOTH_CONDITIONS_CLASSES) > 0.5 for egonet in result.egonets]
    is_copy = find_copies(result.egonets, EgonetDataset.from_network(reference.network, reference.classes))
    is_nontrivial = [_is_nontrivial(egonet) for egonet in result.egonets]
    node_tables = [_build_node_table(egonets[origin], clustering[origin], origin) for origin in egonets]
    return Fidelity(
        validity=float(np.mean(is_valid)),
        node_error=float(errors["nodes"]),
        edge_error=float(errors["edges"]),
        density_error=float(errors["density"]),
        clustering_error=float(errors["clustering"]),
        clustering_mmd=compute_clustering_mmd(clustering["real"], clustering["synthetic"]),
        copies=int(is_copy.sum()),
        intricate_copies=int(is_copy[is_nontrivial].sum()),
        means=means,
        nodes=pd.concat(node_tables, ignore_index=True),
    )


def compute_clustering_mmd(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> float:
    """Return the squared MMD of two sets of graphs, each graph given by its nodes' clustering coefficients.

    The kernel is Gaussian in the total variation distance between the graphs' histograms.
    """
    first_histograms = _build_histograms(first)
    second_histograms = _build_histograms(second)
    first_similarity = _compute_mean_kernel(first_histograms, first_histograms)
    second_similarity = _compute_mean_kernel(second_histograms, second_histograms)
    cross_similarity = _compute_mean_kernel(first_histograms, second_histograms)
    return max(first_similarity + second_similarity - 2 * cross_similarity, 0.0)


def compute_homophily(egonet: LabeledEgonet) -> float:
    """Return the rate at which adjacent nodes agree on a condition, minus that rate over all pairs."""
    condition_masks = np.column_stack(
        [np.isin(egonet.classes, classes) for classes in (FIRST_CONDITION_CLASSES, SECOND_CONDITION_CLASSES)]
    )
    node_count = len(condition_masks)
    agreement = (condition_masks[:, None] == condition_masks).mean(-1)
    pair_agreement = (agreement.sum() - node_count) / (node_count * (node_count - 1))
    return float(agreement[egonet.adjacency.nonzero()].mean() - pair_agreement)


def find_copies(graphs: Sequence[LabeledEgonet], real: EgonetDataset) -> np.ndarray:
    """Return a mask of the `graphs` with the degrees and spectrum of a real egonet, which isomorphism implies."""
    node_counts = real.node_counts
    edge_counts = real.edge_counts

    @cache
    def get_real_signature(center: int) -> np.ndarray:
        return _compute_signature(real.extract_egonet(center))

    def is_copy(graph: LabeledEgonet) -> bool:
        has_same_size = (node_counts == len(graph.classes)) & (2 * edge_counts == graph.adjacency.nnz)
        signature = _compute_signature(graph)
        differences = (abs(get_real_signature(center) - signature).max() for center in real.centers[has_same_size])
        return any(difference < SPECTRUM_TOLERANCE for difference in differences)

    return np.array([is_copy(graph) for graph in graphs])


def _compute_signature(egonet: LabeledEgonet) -> np.ndarray:
    """Return the sorted degrees, followed by the adjacency spectrum."""
    spectrum = np.linalg.eigvalsh(egonet.adjacency.toarray().astype(float))
    return np.append(np.sort(get_degrees(egonet.adjacency)), spectrum)


def _build_histograms(graphs: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(
        [np.histogram(values, MMD_BIN_COUNT, (0, 1))[0] / len(values) for values in graphs[:MAX_MMD_GRAPH_COUNT]]
    )


def _compute_mean_kernel(first: np.ndarray, second: np.ndarray) -> float:
    total_variation = cdist(first, second, "cityblock") / 2
    return float(np.exp(-((total_variation / MMD_KERNEL_WIDTH) ** 2) / 2).mean())


def _is_nontrivial(egonet: LabeledEgonet) -> bool:
    node_count = len(egonet.classes)
    edge_count = egonet.adjacency.nnz // 2
    neighbor_edge_count = edge_count - (node_count - 1)
    non_edge_count = node_count * (node_count - 1) // 2 - edge_count
    return min(neighbor_edge_count, non_edge_count) >= MIN_NONTRIVIAL_PAIR_COUNT


def _build_node_table(egonets: Sequence[LabeledEgonet], clustering: Sequence[np.ndarray], origin: str) -> pd.DataFrame:
    """Return one row per node, without the egos, which are node 0."""
    degrees = np.concatenate([get_degrees(egonet.adjacency)[1:] for egonet in egonets], dtype=float)
    coefficients = np.concatenate([values[1:] for values in clustering])
    return pd.DataFrame({"degree": degrees, "clustering": coefficients, "origin": origin})


def _compute_size_means(node_counts: np.ndarray, edge_counts: np.ndarray) -> dict[str, float]:
    densities = 2 * edge_counts / (node_counts * (node_counts - 1))
    return {"nodes": node_counts.mean(), "edges": edge_counts.mean(), "density": densities.mean()}


def _compute_means(egonets: Sequence[LabeledEgonet], clustering: Sequence[np.ndarray]) -> dict[str, float]:
    node_counts = np.array([len(egonet.classes) for egonet in egonets])
    edge_counts = np.array([egonet.adjacency.nnz // 2 for egonet in egonets])
    class_fractions = [egonet.get_class_fraction(BOTH_CONDITIONS_CLASSES) for egonet in egonets]
    return _compute_size_means(node_counts, edge_counts) | {
        "clustering": float(np.mean([values.mean() for values in clustering])),
        "share meeting both": float(np.mean(class_fractions)),
        "homophily": float(np.mean([compute_homophily(egonet) for egonet in egonets])),
    }
