"""Imputation of a categorical node column, which is modeled as a low-noise state of the true labels."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch
from scipy.sparse.csgraph import connected_components
from scipy.special import logit

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.evidence.features.registry import STRUCTURE, get_column_group_name
from graphedit_core.inference.label_blending import ColumnClassifier, LabelBlend, get_label_limit
from graphedit_core.inference.label_inference import LabeledGraph, predict_classes
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.network import Network
from graphedit_core.network.node_values import IMPUTED_COLUMN
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.subgraphs.categories import CategoricalColumn
from graphedit_core.tasks.results import RECOMMENDATION_THRESHOLD, Edit
from graphedit_core.training.label_tuning import (
    build_folds,
    compute_held_out_gain,
    fine_tune_label_layers,
    predict_held_out_classes,
)
from graphedit_core.validation import check_choice, check_rate, check_seed

MIN_FLAG_PROBABILITY = 0.15  # of another value, from which a known one is flagged
MIN_HELD_OUT_GAIN = 6.0  # nats: a likelihood ratio of 400 over the class prior
MIN_ODDS_RATIO = 3.0  # of a value's posterior odds to its prior odds


@dataclass(frozen=True, kw_only=True, repr=False)
class Imputation(Edit):
    """Suggested node values.

    Attributes:
        held_out_gain: The log-likelihood ratio of held-out known values, in nats, against the class prior: that
            of the edges or that of the other columns, whichever is higher.
        recommended: A mask of the rows of `suggestions` that clearly beat the class prior.
    """

    held_out_gain: float
    recommended: np.ndarray

    def get_recommended_changes(self) -> pd.DataFrame:
        """Return the values that clearly beat the class prior. They replace known ones only with `only="wrong"`."""
        return self.suggestions[self.recommended]


def fill(
    network: NetworkLike,
    column: str,
    *,
    only: str | None = None,
    rate: float = 0.05,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Imputation:
    """Suggest a value for each node that lacks one in `column`, and for each known value that is probably wrong.

    The evidence is the edges, and each other node column that predicts held-out values of `column`. Applied values are
    marked as imputed, and are never evidence for a later call.

    Args:
        network: The network.
        column: The name of a categorical node column.
        only: "missing" or "wrong", to list only that kind of suggestion.
        rate: The assumed fraction of the known values that are wrong.
        model: The model. By default, the pretrained one.
        seed: The random seed.
        device: The torch device. By default, CUDA if available, else the CPU.
        progress: A callback that receives progress updates.

    Returns:
        An edit whose `suggestions` have the columns `node`, `value`, `current` and `probability`, the most probable
        first.

    Raises:
        InputError: If an option is invalid, `column` is absent or not categorical, or `only="missing"` and no value
            is missing.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> graph = nx.karate_club_graph()
        >>> del graph.nodes[4]["club"]
        >>> ge.fill(graph, "club", only="missing").suggestions["value"].tolist()
        ['Mr. Hi']
    """
    original_network = coerce_network(network)
    network = original_network.sort_by_id()
    check_choice("only", only, (None, "missing", "wrong"))
    check_rate(rate)
    check_seed(seed)
    categories = CategoricalColumn.from_column(network, column)
    model = model or Model.load_pretrained()
    missing_mask = categories.column.isna().to_numpy()
    if only == "missing" and not missing_mask.any():
        raise InputError(f"Every node has a value in the column {column!r}, so there is nothing to fill.")
    report_progress(progress, 0, "Reading the network's shape")
    data = LabeledGraph.from_network(network, categories, rate)
    classifier = ColumnClassifier.fit(network, categories, seed)
    has_path = _find_nodes_with_path(network, categories.classes >= 0)

    def predict_on_device(torch_device: torch.device) -> tuple[float, np.ndarray, np.ndarray]:
        denoiser = model.get_denoiser(torch_device)
        folds = build_folds(denoiser, data, seed, torch_device, scale_progress(progress, 0, 0.4))
        gain = compute_held_out_gain(denoiser, folds)  # before fine-tuning, which trains on the held-out labels
        tuned_denoiser = fine_tune_label_layers(denoiser, folds, scale_progress(progress, 0.4, 0.6))
        blend = None
        if classifier is not None:
            held_out = predict_held_out_classes(tuned_denoiser, folds, categories, get_label_limit(categories))
            blend = LabelBlend.fit(classifier, has_path, *held_out)
            gain = max(gain, classifier.held_out_gain)
        return gain, *predict_classes(tuned_denoiser, data, blend, torch_device, scale_progress(progress, 0.6, 1))

    (gain, classes, probabilities), used_device, notes = run_with_oom_fallback(device, predict_on_device)
    # An imputed value is no evidence, so it can be predicted again.
    differs_from_current = classes != categories.categories.get_indexer(categories.column)
    wrong_mask = ~missing_mask & differs_from_current & (probabilities >= MIN_FLAG_PROBABILITY)
    listed_mask = {None: missing_mask | wrong_mask, "missing": missing_mask, "wrong": wrong_mask}[only]
    rows = np.flatnonzero(listed_mask)[np.argsort(-probabilities[listed_mask], kind="stable")]
    suggestions = categories.build_changes(rows, classes[rows]).assign(probability=probabilities[rows])
    suggestions[IMPUTED_COLUMN] = True

    has_evidence = (has_path if classifier is None else has_path | classifier.has_value)[rows]
    recommended = has_evidence & _find_confident_predictions(categories, classes[rows], probabilities[rows])
    if only != "wrong":
        recommended &= missing_mask[rows]
    if gain < MIN_HELD_OUT_GAIN:
        recommended[:] = False
        notes.append(
            f"On held-out values of {column!r}, neither the edges nor the other columns clearly beat the class "
            "frequencies, so no value is recommended."
        )
    if not has_evidence.all():
        notes.append(
            f"{np.count_nonzero(~has_evidence):,} of these nodes have no path to a known value and no value in an "
            "informative column, so their values are only guesses and are not recommended."
        )
    report_progress(progress, 1, "Done")
    used_columns = [column] if classifier is None else [column, *classifier.scorers]
    return Imputation(
        network=original_network,
        suggestions=suggestions,
        device=describe_device(used_device),
        notes=notes,
        evidence=[STRUCTURE, *map(get_column_group_name, used_columns)],
        held_out_gain=gain,
        recommended=recommended,
    )


def _find_confident_predictions(
    categories: CategoricalColumn, classes: np.ndarray, probabilities: np.ndarray
) -> np.ndarray:
    """Return a mask of the predictions that are probable, and clearly more so than under the class prior."""
    class_counts = categories.count_classes()
    log_odds_ratios = logit(probabilities.clip(max=1)) - logit(class_counts[classes] / class_counts.sum())
    return (probabilities >= RECOMMENDATION_THRESHOLD) & (log_odds_ratios >= np.log(MIN_ODDS_RATIO))


def _find_nodes_with_path(network: Network, known_mask: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes that have a path to another node in `known_mask`."""
    components = connected_components(network.adjacency, directed=False)[1]
    known_counts = np.bincount(components[known_mask], minlength=len(known_mask))[components]
    return np.where(known_mask, known_counts > 1, known_counts > 0)
