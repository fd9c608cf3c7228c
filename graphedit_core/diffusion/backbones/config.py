"""The choice of components for an SGDM model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from graphedit_core.diffusion.backbones import BACKBONES
from graphedit_core.subgraphs.positional_encodings import POSITIONAL_ENCODINGS
from graphedit_core.subgraphs.samplers import SAMPLERS, SUBSAMPLERS, sample_subgraphs
from graphedit_core.validation import check_choice, check_count

MAX_BACKBONE_NODES = 400  # per subgraph, because a backbone processes all pairs at once
_MAX_HOPS = 10


@dataclass(frozen=True)
class SGDMConfig:
    """The field names are arguments of `fit`, and keys of `design` in model files.

    Attributes:
        backbone: "default", or a key of `BACKBONES`.
        sampler: The subgraph sampler.
        subsample: How a subgraph with more than `max_nodes` nodes is reduced.
        context: The positional encoding.
        max_nodes: Maximum node count of a subgraph.
        hops: Radius of an egonet.
    """

    backbone: str = "default"
    sampler: str = "egonet"
    subsample: str = "uniform"
    context: str = "laplacian"
    max_nodes: int = 50
    hops: int = 2

    def __post_init__(self) -> None:
        check_choice("backbone", self.backbone, ("default", *BACKBONES))
        check_choice("sampler", self.sampler, SAMPLERS)
        check_choice("subsample", self.subsample, SUBSAMPLERS)
        check_choice("context", self.context, POSITIONAL_ENCODINGS)
        check_count("max_nodes", self.max_nodes, 4, MAX_BACKBONE_NODES)
        check_count("hops", self.hops, 1, _MAX_HOPS)
        # NumPy integers are not JSON values.
        object.__setattr__(self, "max_nodes", int(self.max_nodes))
        object.__setattr__(self, "hops", int(self.hops))

    def sample_subgraphs(
        self, adjacency: csr_array, rng: np.random.Generator, *, skip_covered_nodes: bool
    ) -> Iterator[np.ndarray]:
        """Yield the node indices of each sampled subgraph that has at least two nodes."""
        subgraphs = sample_subgraphs(
            adjacency,
            rng,
            sampler=self.sampler,
            subsample=self.subsample,
            max_nodes=self.max_nodes,
            hops=self.hops,
            skip_covered_nodes=skip_covered_nodes,
        )
        return (nodes for nodes in subgraphs if len(nodes) > 1)
