"""Whole-network generation: synthetic twins, merged from generated subgraphs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256

import numpy as np
import pandas as pd
import torch

from graphedit_core.diffusion.checkpoint.model import Model
from graphedit_core.errors import InputError
from graphedit_core.inference.edge_directions import sample_arcs
from graphedit_core.inference.generator import GeneratedEdges, GenerationRequest
from graphedit_core.inference.patch_partition import get_patch_partition
from graphedit_core.inference.pipeline import select_pipeline
from graphedit_core.inference.private_generation import PrivateGenerationRequest, generate_from_statistics
from graphedit_core.network.adjacency import build_simple_adjacency, decode_pairs, get_unique_keys
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.mixing import MAX_MIXING_COLUMN_COUNT, find_node_classes
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network
from graphedit_core.network.two_mode import orient_pairs
from graphedit_core.privacy.accountant import check_epsilon
from graphedit_core.privacy.disclosure import Disclosure, measure_disclosure
from graphedit_core.privacy.kept_columns import get_kept_columns
from graphedit_core.privacy.release import release_statistics
from graphedit_core.progress import ProgressCallback, report_progress, scale_progress
from graphedit_core.runtime.devices import DeviceLike, describe_device, run_with_oom_fallback
from graphedit_core.validation import check_seed


@dataclass(frozen=True, kw_only=True)
class Twin:
    """A synthetic network, with a report for the owner of the real one. Only `network` is safe to share.

    Attributes:
        network: The synthetic network.
        epsilon: The privacy budget that this twin spent, or None if it is not private.
        originals: The node mapping: for each synthetic node, the id of the real node whose context, id or columns it
            was given. It is random for a private twin that keeps no ids or columns.
        copied: The edge overlap: the fraction of the real network's linked pairs that the twin also links.
        disclosure: The edge overlap, and the nodes that degree rank or the kept columns identify.
        detail: The spectral rank of the global context.
        subgraphs: Number of generated subgraphs.
        device: Where the model ran.
        notes: Warnings for the user.

    Example:
        >>> import networkx as nx
        >>> twin(nx.karate_club_graph()).epsilon
        1.0
    """

    network: Network
    epsilon: float | None
    originals: pd.Index
    copied: float
    disclosure: Disclosure
    detail: int
    subgraphs: int
    device: str
    notes: list[str] = field(default_factory=list)


def generate(
    network: NetworkLike,
    *,
    epsilon: float | None = 1.0,
    keep_ids: bool = False,
    keep_columns: Sequence[str] = (),
    detail: int | None = None,
    guided: bool = True,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Network:
    """Generate a synthetic network with the size and structure of `network`, differentially private by default.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        epsilon: The budget of edge differential privacy, which each call spends anew. The node set, the `directed`
            flag and any kept ids or columns are public. None gives a closer twin that is not private.
        keep_ids: Whether each node takes the id of its original. By default, the ids are new and in random order.
        keep_columns: Node columns whose values each node takes from its original. A category column keeps its
            mixing. Columns that identify most nodes need `keep_ids`.
        detail: Spectral rank of the global context, from 2 to 16. A higher rank preserves finer communities and copies
            more edges. By default, it is selected from the network. It needs `epsilon=None`.
        guided: Whether guidance matches the degrees and triangle counts of the real network.
        model: By default, the pretrained denoiser. A fitted model needs `epsilon=None`.
        seed: Seed of the sample. It does not control the privacy noise, so only `epsilon=None` is reproducible.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        The synthetic network. It has no edge attributes, and no node columns except `keep_columns`.

    Raises:
        InputError: If an argument is invalid or cannot be private, or `epsilon` is None and there are no edges.

    Example:
        >>> import networkx as nx
        >>> len(generate(nx.karate_club_graph()).nodes)
        34
    """
    return twin(
        network,
        epsilon=epsilon,
        keep_ids=keep_ids,
        keep_columns=keep_columns,
        detail=detail,
        guided=guided,
        model=model,
        seed=seed,
        device=device,
        progress=progress,
    ).network


def twin(
    network: NetworkLike,
    *,
    epsilon: float | None = 1.0,
    keep_ids: bool = False,
    keep_columns: Sequence[str] = (),
    detail: int | None = None,
    guided: bool = True,
    model: Model | None = None,
    seed: int = 0,
    device: DeviceLike = None,
    progress: ProgressCallback | None = None,
) -> Twin:
    """Generate a synthetic network as `generate` does, and report its node mapping and disclosure.

    Args:
        network: A `Network`, a NetworkX graph or an edge table.
        epsilon: The budget of edge differential privacy, which each call spends anew. The node set, the `directed`
            flag and any kept ids or columns are public. None gives a closer twin that is not private.
        keep_ids: Whether each node takes the id of its original. By default, the ids are new and in random order.
        keep_columns: Node columns whose values each node takes from its original. A category column keeps its
            mixing. Columns that identify most nodes need `keep_ids`.
        detail: Spectral rank of the global context, from 2 to 16. A higher rank preserves finer communities and copies
            more edges. By default, it is selected from the network. It needs `epsilon=None`.
        guided: Whether guidance matches the degrees and triangle counts of the real network.
        model: By default, the pretrained denoiser. A fitted model needs `epsilon=None`.
        seed: Seed of the sample. It does not control the privacy noise, so only `epsilon=None` is reproducible.
        device: A torch device. By default, CUDA if available, else the CPU.
        progress: Called with an `Update` as the task advances.

    Returns:
        The synthetic network, with the original of each node and what it discloses.

    Raises:
        InputError: If an argument is invalid or cannot be private, or `epsilon` is None and there are no edges.

    Example:
        >>> import networkx as nx
        >>> result = twin(nx.karate_club_graph())
        >>> sorted(result.originals) == list(range(34))
        True
    """
    check_seed(seed)
    original = coerce_network(network)
    network = original.sort_by_id()
    model = model or Model.load_pretrained()
    if epsilon is not None:
        _check_private_arguments(network, epsilon, detail, model)
    column_names = [keep_columns] if isinstance(keep_columns, str) else keep_columns
    nodes = get_kept_columns(network, column_names, keep_ids=keep_ids, is_private=epsilon is not None)

    report_progress(progress, 0, "Reading the network's shape")
    options = _SamplingOptions(keep_ids, model, guided, seed, device, scale_progress(progress, 0, 0.99))
    if epsilon is None:
        sample = _sample_conditional_twin(original, nodes, detail, options)
    else:
        sample = _sample_private_twin(network, nodes, epsilon, options)
    pairs = sample.edges.pairs
    nodes = nodes.iloc[sample.node_order]
    if not keep_ids:
        nodes = nodes.set_axis(pd.RangeIndex(1, len(nodes) + 1).astype("str"))
    # Rows are sorted by the new node order, so that they do not reveal the original one.
    sorted_pairs = decode_pairs(get_unique_keys(pairs @ np.array([len(nodes), 1])), len(nodes))
    edges = pd.DataFrame(dict(zip(ENDPOINT_COLUMNS, map(nodes.index.take, sorted_pairs.T), strict=True)))
    synthetic_adjacency = build_simple_adjacency(sample.node_order[pairs], len(nodes))
    disclosure = measure_disclosure(network.adjacency, synthetic_adjacency, nodes)
    notes = [*sample.device_notes, *sample.edges.notes]
    if len(nodes.columns) > MAX_MIXING_COLUMN_COUNT:
        notes.append(f"The twin keeps the mixing of at most the first {MAX_MIXING_COLUMN_COUNT} category columns.")
    report_progress(progress, 1, "Done")
    return Twin(
        network=Network(nodes, edges, network.directed),
        epsilon=None if epsilon is None else float(epsilon),
        originals=network.ids[sample.node_order],
        copied=disclosure.edge_overlap,
        disclosure=disclosure,
        detail=sample.edges.spectral_rank,
        subgraphs=sample.edges.subgraph_count,
        device=describe_device(sample.device),
        notes=notes,
    )


@dataclass(frozen=True)
class _SamplingOptions:
    keep_ids: bool
    model: Model
    guided: bool
    seed: int
    device: DeviceLike
    progress: ProgressCallback | None


@dataclass(frozen=True)
class _TwinSample:
    edges: GeneratedEdges  # in the twin's node indices
    node_order: np.ndarray  # the original of each twin node, as an index into the network sorted by id
    device: torch.device
    device_notes: Sequence[str]


def _check_private_arguments(network: Network, epsilon: float, detail: int | None, model: Model) -> None:
    """Raise `InputError` for an argument that cannot be private. No condition depends on the edges."""
    check_epsilon(epsilon)
    advice = "Omit it, or pass epsilon=None for a twin that is not private."
    if detail is not None:
        raise InputError(f"detail={detail!r} uses the real network's eigenvectors, which are not private. {advice}")
    if model.metadata.is_fitted:
        raise InputError(f"A fitted model was trained on real edges, so its twin cannot be private. {advice}")
    if len(network.ids) < 2:
        raise InputError(f"A twin needs at least 2 nodes, but the network has {len(network.ids)}.")


def _sample_private_twin(
    network: Network, nodes: pd.DataFrame, epsilon: float, options: _SamplingOptions
) -> _TwinSample:
    """Release the statistics of `network`, which is sorted by id, and generate from them alone."""
    # A file's node order can follow its edge order, so it is never used. The permutation is seeded by the operating
    # system and precedes generation, so that `seed` reveals nothing about it.
    node_order = np.arange(len(nodes)) if options.keep_ids else np.random.default_rng().permutation(len(nodes))
    statistics = release_statistics(
        network.subnetwork(network.ids[node_order]),
        epsilon,
        list(find_node_classes(nodes.iloc[node_order]).values()),
        include_node_degrees=options.keep_ids or not nodes.columns.empty,
    )
    request = PrivateGenerationRequest(
        statistics=statistics, model=options.model, guided=options.guided, seed=options.seed, progress=options.progress
    )
    edges, device, device_notes = run_with_oom_fallback(options.device, partial(generate_from_statistics, request))
    return _TwinSample(edges, node_order, device, device_notes)


def _sample_conditional_twin(
    original: Network, nodes: pd.DataFrame, detail: int | None, options: _SamplingOptions
) -> _TwinSample:
    """Regenerate the patches of `original` from its real contexts. The result is not private."""
    network = original.sort_by_id()
    request = GenerationRequest(
        network=network,
        partition=replace(get_patch_partition(network, detail), node_classes=tuple(find_node_classes(nodes).values())),
        model=options.model,
        guided=options.guided,
        seed=options.seed,
        progress=options.progress,
    )
    generate_edges = partial(select_pipeline(request.model).generate_edges, request)
    edges, device, device_notes = run_with_oom_fallback(options.device, generate_edges)

    # The real edges are part of the seed, so that `seed` alone does not reveal the node mapping.
    rng = np.random.default_rng([options.seed, *sha256(network.adjacency.indices.tobytes()).digest()])
    pairs = sample_arcs(network, edges.pairs, rng) if network.directed else edges.pairs
    node_order = network.get_node_indices(original.ids) if options.keep_ids else rng.permutation(len(nodes))
    inverse_order = np.argsort(node_order)
    pairs = inverse_order[pairs]
    if not network.directed:
        pairs = np.sort(pairs, axis=1)  # so that the endpoint order does not reveal the original node order
    pairs = inverse_order[orient_pairs(network, node_order[pairs])]
    return _TwinSample(replace(edges, pairs=pairs), node_order, device, device_notes)
