"""Counterfactual editing: change one node's value, and resample its edges accordingly."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.sampler import make_predictor
from graphedit_core.errors import InputError
from graphedit_core.evidence.features.registry import STRUCTURE, get_column_group_name
from graphedit_core.evidence.other_columns import ignore_node_column
from graphedit_core.inference.arc_rewiring import drop_disconnecting_flips
from graphedit_core.inference.counterfactual import Counterfactual
from graphedit_core.inference.editing import FlipTrajectories
from graphedit_core.inference.partner_evidence import PartnerEvidence
from graphedit_core.inference.scoring import PairScores
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.constraints import drop_disconnecting_removals
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.subgraphs.categories import CategoricalColumn
from graphedit_core.tasks.change_tables import build_suggestion_table, build_trajectory_tables
from graphedit_core.tasks.results import Edit
from graphedit_core.validation import MAX_REGION_NODES, MAX_SAMPLE_COUNT, check_count, check_seed

_MIN_PROBABILITY = 0.001  # of a listed suggestion that is not in the first sample


@dataclass(frozen=True, kw_only=True, repr=False)
class WhatIf(Edit):
    """The result of `what_if`.

    Attributes:
        recommended: A mask of the rows of `suggestions` that make up the first sample.
    """

    recommended: np.ndarray

    def get_recommended_changes(self) -> pd.DataFrame:
        """Return the first sample: the new value and its edges. A probability threshold would unbalance the degree."""
        return self.suggestions[self.recommended]


def what_if(
    network: NetworkLike,
    node: Hashable,
    column: str,
    value: Hashable,
    *,
    samples: int = 10,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> WhatIf:
    """Give `node` another `value` in `column`, and resample its edges conditioned on that value.

    The network's other evidence, such as coordinates or text, weights the new partners. In a directed network every
    sample keeps the node's in-degree and out-degree.

    Args:
        network: The network.
        node: The id of the node.
        column: The name of a categorical node column.
        value: The new value, which some node must already have.
        samples: The number of samples to return.
        model: The model. By default, the pretrained one.
        seed: The random seed.
        device: The torch device. By default, CUDA if available, else the CPU.
        progress: A callback that receives progress updates.

    Returns:
        An edit whose samples each set the value, and then change the node's edges without splitting a component.

    Raises:
        InputError: If an option is invalid, `column` is not categorical, `value` is unknown or already the node's,
            or the node is unknown, isolated or has too many neighbors.

    Example:
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> edit = ge.what_if(nx.karate_club_graph(), 4, "club", "Officer", samples=1)
        >>> edit.apply(edit.samples[0]).nodes.loc[4, "club"]
        'Officer'
    """
    original_network = coerce_network(network)
    network = original_network.sort_by_id()
    check_count("samples", samples, 0, MAX_SAMPLE_COUNT)
    check_seed(seed)
    categories = CategoricalColumn.from_column(network, column)
    node_index = int(network.get_node_indices([node])[0])
    model = model or Model.load_pretrained()
    new_class = categories.find_class(value)
    if new_class == categories.classes[node_index]:
        raise InputError(f"The node {node!r} already has {value!r} in the column {column!r}.")
    degree = network.adjacency[[node_index]].nnz
    max_degree = MAX_REGION_NODES - 1
    if not 1 <= degree <= max_degree:
        raise InputError(f"The node {node!r} has {degree:,} neighbours. A what-if needs from 1 to {max_degree}.")

    report_progress(progress, 0, "Reading the network's shape")
    evidence_network = ignore_node_column(network, column)

    def sample_on_device(torch_device: torch.device) -> tuple[PairScores, FlipTrajectories, list[str]]:
        adaptation_progress = scale_progress(progress, 0, 0.5)
        evidence = PartnerEvidence.from_network(evidence_network, model, node_index, torch_device, adaptation_progress)
        counterfactual = Counterfactual.from_network(network, categories, node_index, new_class, evidence)
        predict = make_predictor(model.get_denoiser(torch_device))
        scores = counterfactual.score_flips(predict, torch_device)
        trajectories = counterfactual.sample_trajectories(
            predict,
            scores,
            sample_count=max(samples, 1),
            seed=seed,
            device=torch_device,
            progress=scale_progress(progress, 0.5, 1),
        )
        evidence_names = [STRUCTURE] if evidence is None else evidence.scorer.adaptation.evidence_names
        if network.directed:
            scores, trajectories = counterfactual.build_arc_rewiring(scores).convert_to_arcs(trajectories)
            return scores, trajectories, [*evidence_names, "direction"]
        for flip_mask in trajectories.flip_mask[:, -1]:
            flip_mask[:] = drop_disconnecting_flips(network, scores.pairs, flip_mask)
        return scores, trajectories, evidence_names

    (scores, trajectories, evidence_names), used_device, notes = run_with_oom_fallback(device, sample_on_device)
    frames = build_trajectory_tables(network, trajectories)
    edge_changes = build_suggestion_table(network, scores)
    sampled_mask = trajectories.flip_mask[0, -1]
    unsampled_changes = edge_changes[~sampled_mask & (edge_changes["probability"] >= _MIN_PROBABILITY)]
    # The sample's removals come first, so the filter keeps them all.
    edge_changes = pd.concat([edge_changes[sampled_mask], unsampled_changes])
    edge_changes = drop_disconnecting_removals(network, edge_changes).sort_index()
    value_change = categories.build_changes(np.array([node_index]), np.array([new_class]))
    report_progress(progress, 1, "Done")
    return WhatIf(
        network=original_network,
        suggestions=_concatenate_changes(value_change.assign(probability=1.0), edge_changes),
        frames=[[_concatenate_changes(value_change, frame) for frame in steps] for steps in frames[:samples]],
        device=describe_device(used_device),
        notes=notes,
        evidence=[*dict.fromkeys(evidence_names), get_column_group_name(column)],
        recommended=np.append(True, sampled_mask[edge_changes.index]),
    )


def _concatenate_changes(value_change: pd.DataFrame, edge_changes: pd.DataFrame) -> pd.DataFrame:
    """Return both in one table. Ids and values get dtype object, so that missing cells turn no integer into a float."""
    tables = []
    for table in (value_change, edge_changes):
        object_columns = table.columns.difference(["action", "probability"])
        tables.append(table.astype(dict.fromkeys(object_columns, object)))
    value_columns = value_change.columns.drop(edge_changes.columns, errors="ignore")
    return pd.concat(tables, ignore_index=True)[[*edge_changes.columns, *value_columns]]
