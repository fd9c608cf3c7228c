"""Evaluation of a model on one network: hold out or insert links, and compare its ranking with the baselines'."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.evaluation.baselines import rank_by_baselines
from graphedit_core.evaluation.edit_metrics import compute_egonet_metrics
from graphedit_core.evaluation.ranking_metrics import (
    build_calibration_table,
    build_precision_recall_curve,
    compute_precision_at_k,
)
from graphedit_core.evaluation.splits import Split, split_by_corruption, split_by_time
from graphedit_core.evidence.extraction import get_evidence
from graphedit_core.network.changes import ADDED_COLUMN, get_change_pairs
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.progress import ProgressCallback, scale_progress
from graphedit_core.runtime.devices import DeviceLike
from graphedit_core.tasks.forecast import forecast_edges
from graphedit_core.tasks.repair import denoise, expand
from graphedit_core.tasks.results import Edit
from graphedit_core.validation import MAX_RATE, check_choice, check_count, check_seed

TASKS = ("expand", "denoise", "forecast")
MODEL_METHOD_NAME = "GraphEdit"
RANKS_PER_ERROR = 3  # the curves follow each ranking to this multiple of the error count
MIN_USEFUL_PRECISION = 0.1
SAMPLES_PER_EGONET = 10
MAX_EGONET_NODES = 100
_TARGET_LABELS = {"expand": "hidden", "denoise": "planted", "forecast": "future"}
_TIME_WARNING = "Hiding random edges says nothing about the future: to test that, evaluate the task 'forecast'."


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """The result of `evaluate`.

    Attributes:
        task: "expand", "denoise" or "forecast".
        errors: The number of edges to find: the deleted, inserted or future ones. In a directed network, arcs.
        precision: Precision@k for each method, where k is `errors`.
        chance: The expected precision of a random ranking.
        curves: Precision-recall curves, with the columns `method`, `suggestions`, `precision` and `recall`.
        calibration: One row per probability bin: the mean predicted probability (`promised`), the fraction that is
            correct (`observed`) and the number of `suggestions`.
        samples: SGDM's `consensus`, `diversity`, `sparsity`, `edge_overlap` and `f1`, averaged over egonets.
            Empty for a forecast.
        notes: Warnings about the validity of the evaluation.
        evidence: What the model's probabilities depend on, as in `Edit.evidence`.
        is_timed: Whether the network has the times that the task "forecast" needs.
    """

    task: str
    errors: int
    precision: pd.Series
    chance: float
    curves: pd.DataFrame
    calibration: pd.DataFrame
    samples: dict[str, float]
    notes: list[str]
    evidence: list[str]
    is_timed: bool

    @property
    def verdict(self) -> str:
        """A text summary that compares the model with the best baseline."""
        comparison = self._describe_comparison()
        return f"{comparison} {_TIME_WARNING}" if self.task == "expand" and self.is_timed else comparison

    def _describe_comparison(self) -> str:
        model_precision = self.precision[MODEL_METHOD_NAME]
        baseline_precisions = self.precision.drop(MODEL_METHOD_NAME)
        best_baseline = baseline_precisions.idxmax()
        baseline_precision = baseline_precisions.max()
        error_type = _TARGET_LABELS[self.task]
        summary = (
            f"Of {self.errors:,} {error_type} edges, the model found {model_precision:.0%} in as many guesses, "
            f"and {best_baseline} {baseline_precision:.0%}."
        )
        if max(model_precision, baseline_precision) < max(MIN_USEFUL_PRECISION, 2 * self.chance):
            return f"Nothing here predicts this network well. {summary} Treat suggestions as leads to check."
        if baseline_precision > model_precision:
            return f"{best_baseline}, a classic score, does better than the model on this network. {summary}"
        standard_error = (model_precision * (1 - model_precision) / self.errors) ** 0.5
        if model_precision - baseline_precision <= 2 * standard_error:
            return f"The model does about as well as {best_baseline}: the gap is within sampling error. {summary}"
        baseline_count = len(baseline_precisions)
        return f"The model does better on this network than the {baseline_count} classic scores tested. {summary}"


def evaluate(
    network: NetworkLike,
    task: str = "expand",
    *,
    rate: float = 0.1,
    noise: str = "random",
    egonets: int = 8,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Evaluation:
    """Corrupt a copy of `network`, and measure how well the model and the classic link scores find the errors.

    In a directed network, arcs are deleted, inserted and counted. An inserted row copies a real row's attributes.
    Baselines that read direction, weights or times are added where the network has them.

    Args:
        network: The network, which is taken as the ground truth.
        task: "expand" deletes edges, and "denoise" inserts them. "forecast" holds out the period in which the last
            tenth of the edges first appear, and ignores `rate`, `noise` and `egonets`.
        rate: The number of errors, as a fraction of the edges. For a model that was fitted to expand, only the
            edges that its fit held out are deleted.
        noise: The inserted edges: "random" pairs, or "nearby" pairs at distance two.
        egonets: The number of egonets over which the sample metrics are averaged. 0 skips them.
        model: The model to evaluate. By default, the pretrained one.
        seed: The random seed.
        device: The torch device. By default, CUDA if available, else the CPU.
        progress: A callback that receives progress updates.

    Returns:
        Precision@k, precision-recall curves, calibration and sample metrics.

    Raises:
        InputError: If an option is invalid, `network` has too few edges or non-edges to corrupt, or a forecast has
            no times or too little history.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> evaluation = ge.evaluate(nx.karate_club_graph(), "expand", rate=0.1, egonets=0)
        >>> evaluation.errors
        8
    """
    check_choice("task", task, TASKS)
    check_seed(seed)
    check_count("egonets", egonets, 0, 1000)
    metadata = (model or Model.load_pretrained()).metadata
    held_out_split = metadata.held_out_split
    network = coerce_network(network)
    if not metadata.uses_stored_node_order:
        network = network.sort_by_id()
    rng = np.random.default_rng(seed)
    if task == "forecast":
        split = split_by_time(network)
    else:
        split = split_by_corruption(network, RepairTask.from_options(task, rate, noise), rng, held_out_split)
    error_count = len(split.target_links)
    run_task = partial(run_split_task, split, noise=noise, seed=seed, device=device)

    notes = []
    if task == "forecast" and metadata.is_fitted:
        notes.append("If this model was fitted on this network, it has seen the held-out links, which flatters it.")
    if task == "expand" and held_out_split is None and metadata.is_fitted:
        notes.append("This model's fit held no edges out. If it was fitted on this network, the result flatters it.")
    if ADDED_COLUMN in network.edges:
        notes.append("Some edges were added by a repair. They are easy to find again, so test the original instead.")

    # Precision depends on the error rate, so the pretrained model is scored on the same held-out edges.
    compares_pretrained = held_out_split is not None and task == "expand"
    edit = run_task(model=model, progress=scale_progress(progress, 0, 0.25 if compares_pretrained else 0.5))
    if compares_pretrained:
        pretrained_edit = run_task(progress=scale_progress(progress, 0.25, 0.5))
        pretrained_precision = compute_precision_at_k(get_correct_mask(split, pretrained_edit), error_count)
        notes.append(
            f"Only edges that the fit held out were hidden: {split.rate:.1%} of all. "
            f"They also chose its best step. The shipped model finds {pretrained_precision:.0%} of the same edges."
        )

    rank_count = RANKS_PER_ERROR * error_count
    rankings = rank_by_baselines(
        split.observed, rank_count, rng, adds_edges=split.adds_edges, progress=scale_progress(progress, 0.5, 0.7)
    )
    correct_masks = {MODEL_METHOD_NAME: get_correct_mask(split, edit)}
    correct_masks |= {name: split.get_target_mask(ranking) for name, ranking in rankings.items()}
    sample_metrics = {}
    if task != "forecast":
        sample_metrics = compute_egonet_metrics(
            split.observed,
            split.target_links,
            lambda region: run_task(region, model=model, sample_count=SAMPLES_PER_EGONET),
            adds_edges=split.adds_edges,
            egonet_count=egonets,
            max_nodes=MAX_EGONET_NODES,
            rng=rng,
            progress=scale_progress(progress, 0.7, 1),
        )
    precisions = {method: compute_precision_at_k(mask, error_count) for method, mask in correct_masks.items()}
    curves = [
        build_precision_recall_curve(method, mask[:rank_count], error_count) for method, mask in correct_masks.items()
    ]
    return Evaluation(
        task=task,
        errors=error_count,
        precision=pd.Series(precisions),
        chance=error_count / split.count_candidates(),
        curves=pd.concat(curves, ignore_index=True),
        calibration=build_calibration_table(edit.suggestions["probability"], correct_masks[MODEL_METHOD_NAME]),
        samples=sample_metrics,
        notes=list(dict.fromkeys([*notes, *edit.notes, *network.roles.notes])),
        evidence=edit.evidence,
        is_timed=get_evidence(network).table.times is not None,
    )


def run_split_task(
    split: Split,
    region: list[Hashable] | None = None,
    *,
    noise: str = "random",
    sample_count: int = 0,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Edit:
    """Run `split.task` on `split.observed`. A repair is given the true error rate."""
    if split.task == "forecast":
        return forecast_edges(split.observed, region, model=model, seed=seed, device=device, progress=progress)
    run_repair = partial(expand) if split.adds_edges else partial(denoise, noise=noise)
    return run_repair(
        split.observed,
        region,
        rate=min(split.rate, MAX_RATE),
        samples=sample_count,
        model=model,
        seed=seed,
        device=device,
        progress=progress,
    )


def get_correct_mask(split: Split, edit: Edit) -> np.ndarray:
    """Return which of `edit.suggestions` are targets of `split`."""
    return split.get_target_mask(get_change_pairs(split.observed, edit.suggestions))
