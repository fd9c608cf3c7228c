"""Fitting the model to one network."""

from collections.abc import Sequence
from math import inf
from numbers import Real
from typing import Any

import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.process.corruption import TWO_HOP_FRACTIONS
from graphedit_core.errors import InputError
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.progress import ProgressCallback, report_progress
from graphedit_core.runtime.devices import DeviceLike, run_with_oom_fallback
from graphedit_core.training.config import FitConfig
from graphedit_core.training.fitting import OBJECTIVES, fit_model, resolve_sgdm_config
from graphedit_core.validation import check_choice, check_count, check_rate, check_seed

MAX_STEP_COUNT = 10**7


def fit(
    network: NetworkLike,
    task: str | None = None,
    *,
    seconds: float = 60,
    steps: int | None = None,
    rate: float = 0.1,
    noise: str = "random",
    conditions: Sequence[Any] | None = None,
    columns: Sequence[str] | None = None,
    backbone: str | None = None,
    sampler: str | None = None,
    subsample: str | None = None,
    context: str | None = None,
    max_nodes: int | None = None,
    hops: int | None = None,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Model:
    """Fine-tune a copy of a model on one network.

    The options from `backbone` to `hops` select SGDM's components, which are then trained on sampled subgraphs by
    the paper's Algorithm 1, without validation or calibration. Naming only the default `backbone` or `context`
    leaves the fit unchanged.

    Args:
        network: The training network.
        task: "expand", "denoise", "restyle", "synthesize" or "generate". None trains expansion and denoising.
        seconds: The time limit.
        steps: A number of optimizer steps, which replaces the time limit and makes the result reproducible.
        rate: The assumed number of errors in `network`, as a fraction of its true edges.
        noise: The false edges that denoising is trained on: "random" pairs, or "nearby" pairs at distance two.
        conditions: The two conditions, for "synthesize".
        columns: Node columns that the model reads as labels in repair and restyling.
        backbone: "default", "digress", "edge" or "gdss".
        sampler: The subgraph sampler: "egonet", "random_walk", "forest_fire" or "metis".
        subsample: How a subgraph is reduced to `max_nodes`: "uniform" or "degree".
        context: The positional encoding: "laplacian", "anchors" or "none".
        max_nodes: The largest number of nodes in a subgraph.
        hops: The radius of an egonet.
        model: The initial weights, which are not modified. By default, the pretrained model.
        seed: The random seed.
        device: The torch device. By default, CUDA if available, else the CPU.
        progress: A callback that receives progress updates with the training loss.

    Returns:
        The fitted model. Its `record` describes the fit. If a fit for repair does not lower the validation loss,
        the model has the initial weights with a new calibration.

    Raises:
        InputError: If an option is invalid or not supported by `task`, or `network` is too small for a split.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> model = ge.fit(nx.karate_club_graph(), "expand", steps=2)
        >>> model.record["steps"]
        2
    """
    check_choice("task", task, OBJECTIVES)
    check_choice("noise", noise, TWO_HOP_FRACTIONS)
    check_rate(rate)
    check_seed(seed)
    if not isinstance(seconds, Real) or not 0 < seconds < inf:
        raise InputError(f"seconds must be above 0, not {seconds!r}.")
    if steps is not None:
        check_count("steps", steps, 0, MAX_STEP_COUNT)
    column_names = [columns] if isinstance(columns, str) else list(columns or ())
    base_model = model or Model.load_pretrained()
    sgdm_config = resolve_sgdm_config(
        base_model,
        backbone=backbone,
        sampler=sampler,
        subsample=subsample,
        context=context,
        max_nodes=max_nodes,
        hops=hops,
    )
    sorted_network = coerce_network(network).sort_by_id()
    report_progress(progress, 0, "Preparing to fit")

    def fit_on_device(torch_device: torch.device) -> Model:
        config = FitConfig(
            network=sorted_network,
            task=task,
            base_model=base_model,
            sgdm_config=sgdm_config,
            seconds=seconds,
            steps=steps,
            rate=rate,
            noise=noise,
            conditions=conditions,
            columns=column_names,
            seed=seed,
            device=torch_device,
            progress=progress,
        )
        return fit_model(config)

    fitted_model, _, device_notes = run_with_oom_fallback(device, fit_on_device)
    report_progress(progress, 1, "Done")
    return fitted_model.with_metadata(notes=[*(fitted_model.metadata.notes or ()), *device_notes])
