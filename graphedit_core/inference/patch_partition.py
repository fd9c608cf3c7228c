"""The partition of a reference network into patches, and the conditioning inputs of each patch."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.diffusion.conditioning import GenerationCondition
from graphedit_core.diffusion.data import PairData
from graphedit_core.network.adjacency import get_degrees, get_edge_pairs, get_induced_subgraph
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.mixing import NodeClasses
from graphedit_core.network.network import Network
from graphedit_core.network.statistics import compute_clustering
from graphedit_core.network.two_mode import get_bipartition
from graphedit_core.subgraphs.global_context import SPECTRAL_RANK, GlobalContext, compute_generation_context
from graphedit_core.subgraphs.network_context import get_context_graph
from graphedit_core.subgraphs.patches import Patch, partition_into_patches
from graphedit_core.validation import check_count

MIN_SPECTRAL_RANK = 2
_PATCH_PARTITION: CacheKey[PatchPartition] = CacheKey("patch partition", max_entries=2)


@dataclass(frozen=True, kw_only=True)
class SpectralRankConfig:
    """Constants that select the default spectral rank of the global context.

    Attributes:
        max_reconstruction: Limit on the mean value of the low-rank adjacency matrix at the reference edges.
        edge_sample_size: The approximate largest number of edges in that mean.
    """

    max_reconstruction: float = 0.2
    edge_sample_size: int = 50_000


CONFIG = SpectralRankConfig()


@dataclass(frozen=True)
class PatchCondition:
    """The inputs of the reverse process on one patch. Each mask covers all pairs of the patch.

    The denoiser reads only `condition`, `editable_mask` and `fixed_edge_mask`. The guidance reads the other fields.
    """

    nodes: np.ndarray
    condition: GenerationCondition
    editable_mask: np.ndarray
    fixed_edge_mask: np.ndarray  # edges generated in earlier patches
    reference_edge_mask: np.ndarray  # the reference edges that the patch owns
    degree_product_sum: float
    triangle_count: float
    clustering: float  # the mean local clustering coefficient, counting only the triangles with an owned edge
    editable_cells: list[np.ndarray]  # the mixing cell of each editable pair, for each of the partition's node classes

    def add_noise(self, clean_edge_mask: np.ndarray, timestep: float, rng: np.random.Generator) -> PairData:
        """Sample q(x_t | x_0) at the editable pairs. The other pairs take `fixed_edge_mask`."""
        graph = self.condition.add_noise(clean_edge_mask, None, timestep, rng, stationary_density=None)
        edge_mask = np.where(self.editable_mask, graph.edge_mask, self.fixed_edge_mask)
        return replace(graph, editable_mask=self.editable_mask, edge_mask=edge_mask)

    def sample_prior(self, rng: np.random.Generator) -> PairData:
        """Sample x_1, which is independent of x_0."""
        return self.add_noise(np.zeros_like(self.editable_mask), 1, rng)


@dataclass(frozen=True)
class PatchPartition:
    """A reference network, with its edges partitioned into patches. The patches of one round are independent."""

    reference_adjacency: csr_array
    context: GlobalContext
    bipartition: np.ndarray | None  # of a two-mode network
    rounds: list[list[Patch]]
    spectral_rank: int
    has_triangles: bool
    node_classes: tuple[NodeClasses, ...] = ()  # whose mixing the guidance matches
    triangle_scale: float = 1.0  # multiplies the reference's triangle counts

    @staticmethod
    def from_adjacency(
        adjacency: csr_array, bipartition: np.ndarray | None, spectral_rank: int | None = None
    ) -> PatchPartition:
        with ThreadPoolExecutor(1) as executor:  # the partitioner uses one core
            rounds = executor.submit(partition_into_patches, adjacency)
            clustering = compute_clustering(adjacency)
            context = compute_generation_context(adjacency, clustering, include_node_context=True)
        spectral_rank = spectral_rank or _select_spectral_rank(adjacency, context)
        return PatchPartition(
            adjacency,
            context.truncate_rank(spectral_rank),
            bipartition,
            rounds.result(),
            spectral_rank,
            bool(clustering.any()),
        )

    def build_patch_condition(self, patch: Patch, generated_adjacency: csr_array) -> PatchCondition:
        """Return the condition of `patch`, given the edges that earlier patches generated."""
        node_count = len(patch.nodes)
        context = self.context.select_nodes(patch.nodes)
        upper_mask = ~np.tri(node_count, dtype=bool)  # selects a matrix's entries in the order of `get_all_pairs`
        owned_matrix = patch.get_owned_pair_mask()
        component_ids = context.component_ids[:, :1]
        editable_matrix = upper_mask & owned_matrix & (component_ids == component_ids.T)
        if self.bipartition is not None:
            sides = self.bipartition[patch.nodes, None]
            editable_matrix &= sides != sides.T
        owned_edge_matrix = patch.adjacency.toarray() > 0
        fixed_matrix = (get_induced_subgraph(generated_adjacency, patch.nodes).toarray() > 0) & ~owned_matrix
        reference_matrix = get_induced_subgraph(self.reference_adjacency, patch.nodes).toarray() > 0

        internal_degree = get_degrees(patch.adjacency) + np.count_nonzero(fixed_matrix, 1)
        context = replace(context, degree=np.maximum(context.degree, internal_degree))
        density = patch.adjacency.nnz / 2 / np.count_nonzero(editable_matrix)
        owned_triangles = _count_node_triangles(reference_matrix)
        owned_triangles -= _count_node_triangles(reference_matrix & ~owned_edge_matrix)
        return PatchCondition(
            nodes=patch.nodes,
            condition=GenerationCondition(context, density, context.degree - internal_degree),
            editable_mask=editable_matrix[upper_mask],
            fixed_edge_mask=fixed_matrix[upper_mask],
            reference_edge_mask=owned_edge_matrix[upper_mask],
            degree_product_sum=context.degree[get_edge_pairs(patch.adjacency)].prod(1).sum(dtype=float),
            triangle_count=(self.triangle_scale * owned_triangles + _count_node_triangles(fixed_matrix)).sum() / 3,
            clustering=self.triangle_scale
            * np.mean(2 * owned_triangles / (context.degree * (context.degree - 1)).clip(1)),
            editable_cells=[
                classes.get_cells(patch.nodes[np.argwhere(editable_matrix)]) for classes in self.node_classes
            ],
        )


def get_patch_partition(network: Network, detail: int | None = None) -> PatchPartition:
    """Return the cached partition of `network` with its nodes sorted by id. `detail` is the spectral rank."""
    if detail is not None:
        check_count("detail", detail, MIN_SPECTRAL_RANK, SPECTRAL_RANK)
    network = network.sort_by_id()  # so that `fit` trains on the partition that `twin` samples from
    adjacency = get_context_graph(network).adjacency
    return network.get_cached(
        _PATCH_PARTITION, lambda: PatchPartition.from_adjacency(adjacency, get_bipartition(network), detail), detail
    )


def _count_node_triangles(matrix: np.ndarray) -> np.ndarray:
    """Return each node's triangle count. On a patch's boolean matrix, bit sets are faster than sparse products."""
    node_count = len(matrix)
    bit_rows = np.packbits(np.pad(matrix, [(0, 0), (0, -node_count % 64)]), axis=1).view(np.uint64)
    sources, targets = np.divmod(np.flatnonzero(matrix), node_count)
    common_neighbor_counts = np.bitwise_count(bit_rows.take(sources, 0) & bit_rows.take(targets, 0)).sum(1, int)
    return np.bincount(sources, common_neighbor_counts, node_count) / 2


def _select_spectral_rank(adjacency: csr_array, context: GlobalContext) -> int:
    """Return the highest rank at which the context reconstructs at most `max_reconstruction` of the edges."""
    edges = get_edge_pairs(adjacency)
    source_index, target_index = edges[:: 1 + len(edges) // CONFIG.edge_sample_size].T
    terms = context.eigenvectors[source_index] * context.eigenvectors[target_index] * context.eigenvalues
    reconstruction_by_rank = terms.cumsum(1).clip(0, 1).mean(0)
    rank = np.sum(np.maximum.accumulate(reconstruction_by_rank) <= CONFIG.max_reconstruction)
    return int(np.clip(rank, MIN_SPECTRAL_RANK, SPECTRAL_RANK))
