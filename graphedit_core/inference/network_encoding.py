"""The encoder's output on a whole network. It is cached, so that a region costs only its own matrix columns."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.diffusion.data import Batch, collate
from graphedit_core.diffusion.denoiser.model import Denoiser, GraphEncoding
from graphedit_core.diffusion.denoiser.propagation import count_weighted_paths
from graphedit_core.diffusion.features.inputs import FeatureInputs
from graphedit_core.diffusion.features.registry import (
    Features,
    compute_features,
    compute_graph_features,
    compute_pair_features,
)
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import DenoiserOutput
from graphedit_core.evidence.channels import ChannelFn, attach_edge_evidence
from graphedit_core.inference.rate_estimation import get_pass_cost
from graphedit_core.inference.scoring import build_observed_data
from graphedit_core.network.adjacency import encode_pairs
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.network.shared_cache import get_shared
from graphedit_core.subgraphs.windows import ContextGraph, Window

MAX_PASS_COST = 6e8  # in the units of `get_pass_cost`
MAX_EDITED_PASS_COST = 6e7  # about that of one window around a region


@dataclass(frozen=True, kw_only=True)
class NetworkEncoding:
    """The denoiser's states of every node and edge, for one pair of noise rates.

    Attributes:
        denoiser: The network that computed them.
        edge_keys: The key of each edge, in the order of the states.
        features: The inputs of the encoder.
        states: Its outputs, without path counts.
        edge_path_weights: `states.path_weights` for each edge, shape (channel_count, edge_count).
    """

    denoiser: Denoiser
    edge_keys: pd.Index
    features: Features
    states: GraphEncoding
    edge_path_weights: Tensor

    def decode_pairs(self, window: Window, batch: Batch) -> tuple[Features, Tensor]:
        """Return the features and the edge logits of the editable pairs, as a full forward pass would.

        `batch` is from `build_observed_data` on `window`, which is the whole network in any node order. The cost is
        linear in the highest window index among the editable pairs.
        """
        device = batch.pairs.device
        query_count = len(batch.editable_index)
        inputs = FeatureInputs(batch, query_count)
        adjacency = inputs.adjacency
        edge_keys = encode_pairs(window.nodes[adjacency.edges.cpu().numpy()], len(window.nodes))
        edge_index = torch.tensor(self.edge_keys.get_indexer(edge_keys), device=device)
        node_index = torch.tensor(window.nodes, device=device)
        arc_index = edge_index.index_select(0, adjacency.arc_edge_index)
        path_weights = self.edge_path_weights.gather(1, arc_index.expand(len(self.edge_path_weights), -1))
        states = GraphEncoding(
            node=self.states.node.index_select(0, node_index),
            edge=self.states.edge[edge_index[: int(batch.edge_mask[:query_count].sum())]],
            graph=self.states.graph,
            path_weights=path_weights,
            path_counts=count_weighted_paths(adjacency, path_weights, batch.pairs, query_count),
        )
        pair_features = compute_pair_features(inputs, query_count)
        features = Features(adjacency, pair_features, self.features.node[node_index], self.features.graph)
        return features, self.denoiser.predict_pair_logits(batch, features, states, batch.editable_index)

    def predict_x0(self, window: Window, batch: Batch) -> DenoiserOutput:
        return DenoiserOutput(self.decode_pairs(window, batch)[1])


_FEATURES: CacheKey[Features] = CacheKey("features of the whole network")
_ENCODING: CacheKey[NetworkEncoding] = CacheKey("encoding of the whole network", max_entries=4)


def prefers_region_window(network: Network) -> bool:
    """An edited network is usually edited again soon, so a region should not wait for a costly encoding."""
    return network.get_lineage().is_edited and get_pass_cost(network.adjacency) > MAX_EDITED_PASS_COST


def get_network_encoding(
    network: Network,
    context_graph: ContextGraph,
    model: Model,
    compute_channels: ChannelFn | None,
    noise_rates: NoiseRates,
    device: torch.device,
) -> NetworkEncoding | None:
    """Return the cached encoding, or None if `network` is too large to encode whole."""
    if not context_graph.fits_one_window or get_pass_cost(network.adjacency) > MAX_PASS_COST:
        return None
    encode = partial(_encode_network, network, context_graph, model, compute_channels, noise_rates, device)
    # Another model is one visitor's own, and may read node columns.
    get_encoding = partial(get_shared, network) if model is Model.load_pretrained() else network.get_cached
    return get_encoding(_ENCODING, encode, model, compute_channels, noise_rates, device)


@torch.no_grad()
def _encode_network(
    network: Network,
    context_graph: ContextGraph,
    model: Model,
    compute_channels: ChannelFn | None,
    noise_rates: NoiseRates,
    device: torch.device,
) -> NetworkEncoding:
    graph = build_observed_data(context_graph.extract_window(), noise_rates, np.zeros((0, 2), int))
    batch = collate([graph], device)
    features = network.get_cached(_FEATURES, partial(compute_features, batch), device, *model.metadata.node_columns)
    features = replace(features, graph=compute_graph_features(batch))  # the only features that depend on the rates
    denoiser = model.get_denoiser(device)
    inputs = attach_edge_evidence(features, np.arange(context_graph.node_count), compute_channels)
    states = denoiser.encode(batch, inputs, path_counts=torch.zeros(0, device=device))
    edge_path_weights = states.path_weights.new_empty(len(states.path_weights), len(graph.pairs))
    edge_path_weights[:, features.adjacency.arc_edge_index] = states.path_weights
    return NetworkEncoding(
        denoiser=denoiser,
        edge_keys=pd.Index(encode_pairs(graph.pairs, context_graph.node_count)),
        features=features,
        states=states,
        edge_path_weights=edge_path_weights,
    )
