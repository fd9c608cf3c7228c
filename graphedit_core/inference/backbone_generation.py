"""SGDM's Algorithm 3 for a backbone: generate the sampler's subgraphs from the prior, and merge them by vote."""

from dataclasses import replace
from typing import cast

import numpy as np
import torch

from graphedit_core.diffusion.backbones.config import SGDMConfig
from graphedit_core.diffusion.data import PairData, collate
from graphedit_core.inference.backbone_scoring import build_all_pairs_data, get_backbone_context_graph
from graphedit_core.inference.generator import GeneratedEdges, GenerationRequest
from graphedit_core.network.adjacency import decode_pairs, encode_pairs
from graphedit_core.progress import report_progress
from graphedit_core.runtime.batching import batch_by_size
from graphedit_core.runtime.devices import get_batch_size
from graphedit_core.subgraphs.windows import ContextGraph

_MAX_ROUND_COUNT = 30
_BATCH_ENTRIES = 40_000
_IGNORED_OPTIONS_NOTE = "This model generates with its own sampler and context, so detail and guidance had no effect."


def generate_by_voting(request: GenerationRequest, device: torch.device) -> GeneratedEdges:
    """Generate subgraphs in rounds that each cover the nodes once, until they have enough distinct edges."""
    config = cast(SGDMConfig, request.model.sgdm_config)
    backbone = request.model.get_backbone(device)
    context_graph = get_backbone_context_graph(request.network, config)
    bipartition = request.partition.bipartition
    rng = np.random.default_rng(request.seed)
    generator = torch.Generator(device).manual_seed(request.seed)
    node_count = len(context_graph.degree)
    edge_count = context_graph.adjacency.nnz // 2
    votes = [np.zeros(0, np.int64)]
    vote_count = 0
    subgraph_count = 0
    for _ in range(_MAX_ROUND_COUNT):
        subgraphs = list(config.sample_subgraphs(context_graph.adjacency, rng, skip_covered_nodes=True))
        for subgraph_indices in batch_by_size(list(map(len, subgraphs)), get_batch_size(_BATCH_ENTRIES)):
            node_sets = [subgraphs[index] for index in subgraph_indices]
            batch = collate([_build_subgraph_data(context_graph, bipartition, nodes) for nodes in node_sets], device)
            completed_fraction = min(0.98, vote_count / (2 * edge_count))  # an estimate: about two votes for each edge
            for state in backbone.sample(batch, generator):  # noqa: B007
                report_progress(
                    request.progress, completed_fraction, f"Generating subgraphs: {subgraph_count:,} so far"
                )
            votes.append(encode_pairs(state.get_editable_edges(node_sets), node_count))
            vote_count += len(votes[-1])
            subgraph_count += len(node_sets)
        if len(np.unique(np.concatenate(votes))) >= edge_count:
            break
    pairs = _select_edges(np.concatenate(votes), node_count, edge_count, rng)
    return GeneratedEdges(pairs, subgraph_count, request.partition.spectral_rank, (_IGNORED_OPTIONS_NOTE,))


def _build_subgraph_data(
    context_graph: ContextGraph, bipartition: np.ndarray | None, node_indices: np.ndarray
) -> PairData:
    """Return the subgraph with all pairs editable, except those within one side of `bipartition`."""
    graph = build_all_pairs_data(context_graph.extract_window(node_indices))
    if bipartition is None:
        return graph
    pair_sides = bipartition[node_indices][graph.pairs]
    return replace(graph, editable_mask=pair_sides[:, 0] != pair_sides[:, 1])


def _select_edges(votes: np.ndarray, node_count: int, edge_count: int, rng: np.random.Generator) -> np.ndarray:
    """Sample `edge_count` of the voted pair keys without replacement, in proportion to their votes.

    The first sampled edge of each node has priority, which avoids isolated nodes.
    """
    keys, vote_counts = np.unique(votes, return_counts=True)
    pairs = decode_pairs(keys[np.argsort(rng.exponential(size=len(keys)) / vote_counts)], node_count)
    _, first_endpoint_index = np.unique(pairs.ravel(), return_index=True)
    priority_mask = np.isin(np.arange(len(pairs)), first_endpoint_index // 2)
    return pairs[np.argsort(~priority_mask, kind="stable")[:edge_count]]
