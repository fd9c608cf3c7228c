"""SGDM's Algorithm 1: train a backbone on sampled subgraphs of the observed network."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import cycle, islice, repeat
from math import log

import numpy as np
import torch
from torch import Tensor

from graphedit_core.diffusion.backbones import BACKBONES, Backbone
from graphedit_core.diffusion.backbones.config import SGDMConfig
from graphedit_core.diffusion.backbones.default import DefaultBackbone
from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import PairData, collate
from graphedit_core.diffusion.process.corruption import RepairTask
from graphedit_core.diffusion.process.repair_errors import sample_corruption
from graphedit_core.errors import InputError
from graphedit_core.inference.backbone_scoring import build_all_pairs_data, get_backbone_context_graph
from graphedit_core.network.adjacency import flip_pairs
from graphedit_core.subgraphs.global_context import GlobalContext
from graphedit_core.subgraphs.positional_encodings import compute_positional_context
from graphedit_core.subgraphs.windows import ContextGraph
from graphedit_core.training.config import FitConfig
from graphedit_core.training.hyperparameters import BackboneConfig
from graphedit_core.training.trainer import Trainer

HYPERPARAMETERS = BackboneConfig()


def fit_backbone(config: FitConfig) -> Model:
    sgdm_config = config.sgdm_config
    assert sgdm_config is not None
    if config.columns:
        raise InputError("A chosen backbone, sampler or context reads no node columns. Leave out one or the other.")
    graph = get_backbone_context_graph(config.network, sgdm_config)
    dataset = _SubgraphDataset(graph, sgdm_config, config.seed)
    dataset.add_subgraphs(HYPERPARAMETERS.initial_subgraph_count)
    backbone = _initialize_backbone(config, sgdm_config, dataset.compute_density())
    backbone = backbone.to(config.device).requires_grad_(True)
    contexts = _iterate_contexts(config, sgdm_config, graph)
    rng = np.random.default_rng(config.seed)
    generator = torch.Generator(config.device).manual_seed(config.seed)

    def compute_loss(step: int) -> Tensor:
        dataset.add_subgraphs(HYPERPARAMETERS.subgraphs_per_step)
        return backbone.loss(collate(dataset.sample_batch(next(contexts), rng), config.device), generator)

    trainer = Trainer(backbone, backbone.learning_rate, use_muon=not isinstance(backbone, DefaultBackbone))
    step_count = config.run_training(trainer, compute_loss)
    return config.build_model(
        backbone.denoiser if isinstance(backbone, DefaultBackbone) else backbone,
        step_count,
        name=f"{backbone.title} backbone, fitted",
        design=sgdm_config,
        density=backbone.density,
        subgraphs=len(dataset.subgraphs),
        rate=config.rate,
        noise=config.noise,
        hyperparameters={"backbone": HYPERPARAMETERS},
    )


class _SubgraphDataset:
    """A growing set of sampled subgraphs, bucketed by size so that a batch needs little padding."""

    def __init__(self, graph: ContextGraph, sgdm_config: SGDMConfig, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        self.graph = graph
        self.node_sets = sgdm_config.sample_subgraphs(graph.adjacency, rng, skip_covered_nodes=False)
        self.subgraphs: list[PairData] = []
        self.buckets: dict[int, list[tuple[np.ndarray, PairData]]] = defaultdict(list)

    def add_subgraphs(self, count: int) -> None:
        for nodes in islice(self.node_sets, count):
            subgraph = build_all_pairs_data(self.graph.extract_window(nodes))
            self.subgraphs.append(subgraph)
            self._get_bucket(subgraph).append((nodes, subgraph))

    def compute_density(self) -> float:
        return float(np.concatenate([subgraph.edge_mask for subgraph in self.subgraphs]).mean().clip(0.01, 0.9))

    def sample_batch(self, context: GlobalContext, rng: np.random.Generator) -> list[PairData]:
        """Return subgraphs from the bucket of a random subgraph, each with its rows of `context`."""
        anchor = self.subgraphs[rng.integers(len(self.subgraphs))]
        bucket = self._get_bucket(anchor)
        batch_size = np.clip(HYPERPARAMETERS.pairs_per_batch // len(anchor.pairs), *HYPERPARAMETERS.batch_size_range)
        members = [bucket[index] for index in rng.integers(len(bucket), size=batch_size)]
        return [replace(subgraph, context=context.select_nodes(nodes)) for nodes, subgraph in members]

    def _get_bucket(self, subgraph: PairData) -> list[tuple[np.ndarray, PairData]]:
        return self.buckets[int(log(len(subgraph.external_degree), HYPERPARAMETERS.bucket_size_ratio))]


def _iterate_contexts(config: FitConfig, sgdm_config: SGDMConfig, graph: ContextGraph) -> Iterator[GlobalContext]:
    """Yield the global context of each step. For repair, it is computed on freshly corrupted copies of `graph`.

    The observed network's own context reflects its errors, so a backbone would learn from it that they are correct.
    """
    if config.task == "generate" or sgdm_config.context == "none":
        yield from repeat(graph.context)
    rng = np.random.default_rng([config.seed, 2])
    edge_count = graph.adjacency.nnz // 2
    step_count = HYPERPARAMETERS.min_steps_per_context + edge_count // HYPERPARAMETERS.edges_per_context_step
    for name in cycle(config.repair_task_names):
        task = RepairTask.from_options(name, HYPERPARAMETERS.context_error_rate, config.noise)
        corrupted_adjacency = flip_pairs(graph.adjacency, sample_corruption(graph.adjacency, task, rng))
        context = compute_positional_context(ContextGraph.from_adjacency(corrupted_adjacency), sgdm_config.context)
        yield from repeat(context, step_count)


def _initialize_backbone(config: FitConfig, sgdm_config: SGDMConfig, density: float) -> Backbone:
    """Return a copy of the base model if it has the requested architecture, and otherwise random weights."""
    if sgdm_config.backbone == "default":
        return DefaultBackbone(config.copy_base_denoiser(), density)
    base_sgdm_config = config.base_model.sgdm_config
    if base_sgdm_config is not None and base_sgdm_config.backbone == sgdm_config.backbone:
        return deepcopy(config.base_model.get_backbone(config.device))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        return BACKBONES[sgdm_config.backbone](density)
