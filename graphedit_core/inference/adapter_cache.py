"""Decides whether a network is adapted to, and keeps its adapters."""

from collections import deque
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.evidence.channels import ChannelFn, prepare_edge_channels
from graphedit_core.evidence.extraction import Evidence, get_evidence
from graphedit_core.evidence.features.edge_features import FeatureFn
from graphedit_core.evidence.features.registry import STRUCTURE, get_column_group_name, select_feature_groups
from graphedit_core.evidence.tables import EdgeTable, NodeColumns
from graphedit_core.inference.adaptation import Adapter, train_adapter
from graphedit_core.inference.adaptation_objective import Objective
from graphedit_core.inference.adaptation_trials import is_scored_whole
from graphedit_core.network.adjacency import isin_keys
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.lineage import Lineage
from graphedit_core.network.network import Network
from graphedit_core.network.shared_cache import compute_shared, get_shared
from graphedit_core.network.two_mode import get_two_mode_sides
from graphedit_core.progress import ProgressCallback

MIN_ARC_COUNT = 20  # links for a directed network or a forecast, which the denoiser alone cannot score
MIN_ATTRIBUTED_LINK_COUNT = 50
MIN_PLAIN_LINK_COUNT = 1000
MAX_EDITED_FRACTION = 0.02  # of the links or of the nodes; after more edits, a network is adapted to again


@dataclass(frozen=True, kw_only=True)
class Adaptation:
    """The adapters of one request, with the evidence that they read."""

    evidence: Evidence
    adapters: dict[Objective, Adapter]
    feature_functions: dict[str, FeatureFn]
    compute_channels: ChannelFn | None

    @cached_property
    def targeted_count(self) -> float:
        """The expected number of the network's current links that an attack added."""
        detections = [adapter.targeted_edges for adapter in self.adapters.values() if adapter.targeted_edges]
        return sum(float(detection.get_probabilities(self.evidence.table.links).sum()) for detection in detections)

    @property
    def evidence_names(self) -> list[str]:
        """The groups that affect the scores. The base model reads only the reverse arc."""
        if self.compute_channels is not None or any(adapter.head.uses_features for adapter in self.adapters.values()):
            return [STRUCTURE, *self.feature_functions]
        return [STRUCTURE, "direction"] if self.evidence.table.directed else [STRUCTURE]


@dataclass(frozen=True)
class _TrainedAdapter:
    """An adapter with the links and the node columns that it was trained on."""

    adapter: Adapter
    link_keys: np.ndarray
    columns: NodeColumns


_ADAPTER: CacheKey[Adapter | None] = CacheKey("adapter", max_entries=8)
_LINEAGE_ADAPTERS: CacheKey[deque[_TrainedAdapter]] = CacheKey("adapters of a lineage", max_entries=8)
_FEATURE_FUNCTION: CacheKey[FeatureFn] = CacheKey("pair feature function", max_entries=16)
_CHANNEL_FUNCTION: CacheKey[ChannelFn] = CacheKey("edge channel function", max_entries=4)
_LINEAGE_ADAPTER_COUNT = 3  # for each objective, so that an undo finds its earlier adapter
_MIN_ERROR_COUNT = 0.5


def get_adaptation(
    network: Network,
    model: Model,
    objectives: list[Objective],
    device: torch.device,
    progress: list[ProgressCallback],
    *,
    ignored_columns: Collection[str] = (),
) -> Adaptation | None:
    """Return an adapter for each objective, or None if the denoiser alone should score `network`.

    A fitted model has seen the observed edges, so its adapters are trained with the pretrained denoiser.
    The adapters do not read `ignored_columns`, which still count toward whether `network` is adapted to.
    """
    if model.sgdm_config is not None:
        return None
    evidence = get_evidence(network)
    table = evidence.table
    groups = select_feature_groups(table)
    for column in model.metadata.node_columns:
        groups.pop(get_column_group_name(str(column)), None)
    if table.directed or objectives[0].period is not None:
        is_adapted = len(table.links) >= MIN_ARC_COUNT
    elif groups:
        is_adapted = len(table.links) >= MIN_ATTRIBUTED_LINK_COUNT
    else:
        is_pretrained = bool(model.metadata.steps) and not model.metadata.is_fitted
        is_adapted = is_pretrained and len(table.links) >= MIN_PLAIN_LINK_COUNT and is_scored_whole(table)
    if not is_adapted:
        return None
    if ignored_columns:
        table = replace(table, columns=table.columns.drop(ignored_columns))
        evidence = replace(evidence, table=table)
        groups = {name: prepare for name, prepare in select_feature_groups(table).items() if name in groups}

    training_model = Model.load_pretrained() if model.metadata.is_fitted else model
    reads_channels = bool(groups) and model.get_denoiser(device).evidence_encoder is not None
    sides = get_two_mode_sides(network)
    adapters = {}
    for objective, objective_progress in zip(objectives, progress, strict=True):
        parameters = (training_model, objective, evidence.is_reversed, table.is_signed, reads_channels, *groups)
        train = partial(
            train_adapter,
            training_model.get_denoiser(device),
            table,
            groups,
            reads_channels,
            objective,
            sides,
            device,
            objective_progress,
        )
        # Only training is shared between networks: what a lineage reuses depends on its own edits.
        train_shared = partial(compute_shared, network, _ADAPTER, train, *parameters, device, inputs=(table, sides))
        reuse_or_train = partial(_reuse_or_train, network.get_lineage(), parameters, table, objective, train_shared)
        adapter = network.get_cached(_ADAPTER, reuse_or_train, *parameters)
        if adapter is None:
            return None
        adapters[objective] = adapter
    feature_functions = {
        name: network.get_cached(_FEATURE_FUNCTION, partial(prepare, table), name) for name, prepare in groups.items()
    }
    compute_channels = None
    if reads_channels:
        is_forecast = objectives[0].period is not None
        prepare_channels = partial(prepare_edge_channels, table, feature_functions, is_forecast=is_forecast)
        compute_channels = get_shared(
            network, _CHANNEL_FUNCTION, prepare_channels, is_forecast, *groups, inputs=(table,)
        )
    return Adaptation(
        evidence=evidence, adapters=adapters, feature_functions=feature_functions, compute_channels=compute_channels
    )


def _reuse_or_train(
    lineage: Lineage,
    parameters: tuple[Hashable, ...],
    table: EdgeTable,
    objective: Objective,
    train: Callable[[], Adapter | None],
) -> Adapter | None:
    """Reuse the adapter of a version with nearly the same links and node values.

    Each edit of the objective's kind is taken to have fixed an error.
    """
    link_keys = table.link_keys
    trained_adapters = lineage.cache.get_or_compute(
        _LINEAGE_ADAPTERS, lambda: deque(maxlen=_LINEAGE_ADAPTER_COUNT), parameters
    )
    for trained in list(trained_adapters) if lineage.is_edited else []:
        if table.columns.compute_changed_fraction(trained.columns) > MAX_EDITED_FRACTION:
            continue
        shared_count = int(isin_keys(link_keys, trained.link_keys).sum())
        added_count = len(link_keys) - shared_count
        removed_count = len(trained.link_keys) - shared_count
        if added_count + removed_count <= MAX_EDITED_FRACTION * len(link_keys):
            fixed_count = added_count if objective.adds_edges else removed_count
            error_count = trained.adapter.error_count
            return replace(
                trained.adapter, error_count=max(error_count - fixed_count, min(error_count, _MIN_ERROR_COUNT))
            )
    adapter = train()
    if adapter is not None:
        trained_adapters.appendleft(_TrainedAdapter(adapter, link_keys, table.columns))
    return adapter
