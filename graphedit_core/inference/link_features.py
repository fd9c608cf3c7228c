"""The inputs of the adaptation head for the links of one window: the denoiser's view, and the other evidence."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch

from graphedit_core.diffusion.data import collate
from graphedit_core.diffusion.denoiser.model import Denoiser
from graphedit_core.diffusion.features.registry import NODE_FEATURES, compute_features
from graphedit_core.diffusion.process.rates import NoiseRates
from graphedit_core.diffusion.sampler import to_flip_logits
from graphedit_core.evidence.candidates import propose_pairs
from graphedit_core.evidence.channels import ChannelFn, attach_edge_evidence
from graphedit_core.evidence.features.edge_features import FeatureFn
from graphedit_core.evidence.features.query import PairQuery, stack_features
from graphedit_core.evidence.features.registry import STRUCTURE
from graphedit_core.evidence.tables import EdgeTable
from graphedit_core.inference.network_encoding import NetworkEncoding
from graphedit_core.inference.scoring import build_observed_data, select_core_pairs, select_owned_edges
from graphedit_core.network.adjacency import get_unique_pairs, has_edges
from graphedit_core.network.endpoints import match_endpoints
from graphedit_core.subgraphs.windows import ContextGraph, Window

# The denoiser's node features that do not depend on the size of the window.
_NODE_GROUPS = ("clustering", "return_probabilities", "ridge_leverage", "node_context")


@dataclass(frozen=True)
class DenoisedWindow:
    """One pass of the denoiser, and the links that its pairs stand for: both arcs of each, in a directed table.

    Attributes:
        nodes: The window's node indices.
        links: Window indices, shape (link_count, 2). An undirected link has its end of lower degree first.
        pair_index: For each link, its row in the pair arrays.
        pair_logits: The denoiser's flip logit of each pair.
        pair_edge_mask: Whether the skeleton has each pair.
        pair_features: The denoiser's input features of each pair.
        node_features: Those of each node.
    """

    nodes: np.ndarray
    links: np.ndarray
    pair_index: np.ndarray
    pair_logits: np.ndarray
    pair_edge_mask: np.ndarray
    pair_features: np.ndarray
    node_features: np.ndarray

    def get_links(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return links as node indices in the whole network."""
        return self.nodes[self.links[rows]]

    def build_base_inputs(self, table: EdgeTable, rows: np.ndarray, *, adds_edges: bool) -> np.ndarray:
        """Return the inputs of the head's base model, shape (len(rows), 5).

        The denoiser scores pairs. Its logit says nothing about adding an arc to a linked pair, and says less about
        one arc of a mutual pair, so those cases have their own slope and bias.
        """
        links = self.get_links(rows)
        logits = self.pair_logits[self.pair_index[rows]]
        has_reverse = (table.find_links(links[:, ::-1]) >= 0) & table.directed
        is_repeat = np.zeros(len(links), bool)
        if adds_edges:
            logits = np.where(self.pair_edge_mask[self.pair_index[rows]], 0, logits)
            is_repeat = table.find_links(links) >= 0
        columns = [logits, logits * has_reverse, has_reverse, is_repeat, np.ones(len(links))]
        return np.column_stack(columns).astype(np.float32)

    def build_feature_groups(
        self, table: EdgeTable, feature_functions: Mapping[str, FeatureFn], rows: np.ndarray, base_inputs: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the head's features by group, each of shape (len(rows), width)."""
        links = self.links[rows]
        query = PairQuery(table, self.nodes, self.nodes[links])
        structural_parts = [
            base_inputs[:, :1],
            self.pair_features[self.pair_index[rows]],
            self.node_features[links].reshape(len(links), 2 * self.node_features.shape[1]),
        ]
        groups = {STRUCTURE: np.hstack(structural_parts)}
        for name, compute_group in feature_functions.items():
            groups[name] = stack_features(compute_group(query))
        return groups

    def build_features(
        self, table: EdgeTable, feature_functions: Mapping[str, FeatureFn], rows: np.ndarray, base_inputs: np.ndarray
    ) -> np.ndarray:
        return np.hstack(list(self.build_feature_groups(table, feature_functions, rows, base_inputs).values()))


def denoise_window(
    denoiser: Denoiser,
    table: EdgeTable,
    compute_channels: ChannelFn | None,
    window: Window,
    pairs: np.ndarray,
    noise_rates: NoiseRates,
    device: torch.device,
    encoding: NetworkEncoding | None = None,
) -> DenoisedWindow:
    """Run the denoiser on `pairs`, which are distinct and numbered within `window`, or only decode `encoding`."""
    batch = collate([build_observed_data(window, noise_rates, pairs)], device)
    if encoding is None:
        features = attach_edge_evidence(compute_features(batch), window.nodes, compute_channels)
        edge_logits = denoiser(batch, features)[0]
    else:
        features, edge_logits = encoding.decode_pairs(window, batch)
    logits = to_flip_logits(batch, edge_logits)
    node_features = torch.cat([features.node[:, NODE_FEATURES.columns[name]] for name in _NODE_GROUPS], 1)
    pair_index = np.arange(len(pairs))
    if table.directed:
        links = np.vstack([pairs, pairs[:, ::-1]])
        pair_index = np.tile(pair_index, 2)
    else:
        ends = window.nodes[pairs]
        rank = table.degree[ends].astype(np.int64) * table.node_count + ends
        links = np.where(rank[:, :1] > rank[:, 1:], pairs[:, ::-1], pairs)
    return DenoisedWindow(
        nodes=window.nodes,
        links=links,
        pair_index=pair_index,
        pair_logits=logits.float().cpu().numpy(),
        pair_edge_mask=batch.edge_mask[: len(pairs)].cpu().numpy(),
        pair_features=features.pair[: len(pairs)].cpu().numpy(),
        node_features=node_features.cpu().numpy(),
    )


def select_candidate_pairs(
    table: EdgeTable,
    context_graph: ContextGraph,
    core: np.ndarray,
    noise_rates: NoiseRates,
    endpoint_masks: np.ndarray | None,
    device: torch.device,
    *,
    is_forecast: bool = False,
) -> tuple[Window, np.ndarray]:
    """Return the window of `core` with the skeleton's candidates, and those that the other evidence proposes."""
    core_count = len(core)
    can_add_to_edges = table.directed or is_forecast  # a reverse arc, or a repeat
    window = context_graph.extract_halo_window(core, covers_edges=can_add_to_edges or bool(noise_rates.insertion_rate))
    parts = [select_core_pairs(context_graph, window, core_count, noise_rates, endpoint_masks, device)]
    if noise_rates.deletion_rate:
        proposals = propose_pairs(table, window.nodes, core_count, by_recency=is_forecast)
        if endpoint_masks is not None:
            proposals = proposals[match_endpoints(*endpoint_masks[window.nodes[proposals.T]])]
        parts.append(proposals[~has_edges(window.adjacency, proposals)])
        if can_add_to_edges:
            parts.append(select_owned_edges(context_graph, window, core_count))
    return window, get_unique_pairs(np.vstack(parts), len(window.nodes))
