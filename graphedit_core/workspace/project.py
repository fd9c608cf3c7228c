"""The immutable state of a project, and its serialization to named parts and to a project file."""

import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from itertools import chain
from typing import cast

import pandas as pd

from graphedit_core import formats
from graphedit_core.errors import InputError
from graphedit_core.network.network import Network
from graphedit_core.workspace.added_nodes import collect_added_nodes, extend_network
from graphedit_core.workspace.history import HistoryStep
from graphedit_core.workspace.limits import MEGABYTE, PRIVATE_LIMITS
from graphedit_core.workspace.locks import NodePair, build_locked_keys
from graphedit_core.workspace.migrations import migrate_parts
from graphedit_core.workspace.net_changes import compute_net_changes
from graphedit_core.workspace.part_codecs import PartContent, decode_review, decode_step, encode_part
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.revisions import compute_revision
from graphedit_core.workspace.roles import replace_role_overrides
from graphedit_core.workspace.schema import (
    MODEL_PARTS,
    NETWORK_PART,
    PROJECT_FORMAT_VERSION,
    STATE_PART,
    CorruptProjectError,
    StoredNodeId,
    StoredState,
    decode_part,
    get_part,
    get_review_part_name,
    get_step_part_name,
)
from graphedit_core.workspace.sources import NetworkSource
from graphedit_core.workspace.tables import to_json
from graphedit_core.workspace.validation import check_review, check_steps

PROJECT_SUFFIX = ".graphedit"


@dataclass(frozen=True, kw_only=True, eq=False)
class Project:
    """A network with its edit history, open reviews and fitted models.

    Attributes:
        name: The display name.
        original: The network before the first step. It carries the column role overrides.
        steps: The history, including undone steps.
        history_index: The number of steps in effect. Later steps can be redone.
        rejected: The change keys (see `get_change_keys`) that no review may suggest again.
        reviews: The open reviews, by name.
        accepted: The accepted change keys, by review name.
        locked: The node pairs that no step may change.
        models: The serialized fitted models, by model key.
        source: Where `original` was read from.
    """

    name: str
    original: Network
    steps: tuple[HistoryStep, ...] = ()
    history_index: int = 0
    rejected: frozenset[str] = frozenset()
    reviews: Mapping[str, Review] = field(default_factory=dict)
    accepted: Mapping[str, frozenset[str]] = field(default_factory=dict)
    locked: tuple[NodePair, ...] = ()
    models: Mapping[str, bytes] = field(default_factory=dict)
    source: NetworkSource = field(default_factory=NetworkSource)

    @cached_property
    def network_revisions(self) -> list[str]:
        """The revision of the network at each history index."""
        revisions = [compute_revision(self.original.role_overrides)]
        for step in self.steps:
            revisions.append(compute_revision([revisions[-1], step.revision]))
        return revisions

    @property
    def network_revision(self) -> str:
        return self.network_revisions[self.history_index]

    def find_history_index(self, network_revision: str | None) -> int | None:
        """Return the history index at which the network has `network_revision`, or None if there is none."""
        return self.network_revisions.index(network_revision) if network_revision in self.network_revisions else None

    @cached_property
    def locked_keys(self) -> frozenset[str]:
        return build_locked_keys(self.locked)

    @cached_property
    def baseline(self) -> Network:
        """`original` with the nodes that the steps in effect add, so that it has the same nodes as the edited one."""
        return extend_network(self.original, collect_added_nodes(self.steps[: self.history_index]))

    def get_net_changes(self) -> list[pd.DataFrame]:
        """Return at most four change tables that are equivalent to the steps in effect."""
        return compute_net_changes(self.original, self.steps[: self.history_index])

    def has_same_network(self, other: "Project") -> bool:
        """Return whether `build_network` has the same inputs in both projects."""
        return (
            self.original is other.original and self.steps is other.steps and self.history_index == other.history_index
        )

    def build_network(self) -> Network:
        """Return `original` with the steps in effect applied."""
        return apply_change_tables(self.original, self.get_net_changes())


def apply_change_tables(network: Network, tables: Iterable[pd.DataFrame]) -> Network:
    for changes in tables:
        network = network.apply(changes)
    return network


def serialize_parts(project: Project, previous: Project | None = None) -> dict[str, bytes | None]:
    """Return the parts of `project` that differ from those of `previous`. `None` marks a part to delete."""
    state = StoredState(
        version=PROJECT_FORMAT_VERSION,
        name=project.name,
        step_count=len(project.steps),
        history_index=project.history_index,
        rejected=sorted(project.rejected),
        locked=cast(list[tuple[StoredNodeId, StoredNodeId]], list(project.locked)),
        accepted={name: sorted(project.accepted.get(name, ())) for name in project.reviews},
        role_overrides=project.original.role_overrides,
        source=project.source,
    )
    contents = _get_part_contents(project)
    previous_contents = _get_part_contents(previous) if previous else {}
    parts: dict[str, bytes | None] = {STATE_PART: to_json(state)}
    if previous is None:  # only the role overrides of `original` can change, and they are in the state
        parts[NETWORK_PART] = encode_part(project.original)
    for name, content in contents.items():
        if content is not previous_contents.get(name):
            parts[name] = encode_part(content)
    for name in previous_contents.keys() - contents.keys():
        parts[name] = None
    return parts


def deserialize_parts(parts: Mapping[str, bytes], original: Network | None = None) -> Project:
    """Decode parts in the current format (see `migrate_parts`). Pass `original` to skip decoding the network."""
    state = decode_part(parts, STATE_PART, StoredState)
    if original is None:
        original = formats.load_network(get_part(parts, NETWORK_PART))
    return Project(
        name=state.name,
        original=replace_role_overrides(original, state.role_overrides),
        steps=tuple(decode_step(parts, step_index) for step_index in range(state.step_count)),
        history_index=state.history_index,
        rejected=frozenset(state.rejected),
        reviews={name: decode_review(parts, name) for name in state.accepted},
        accepted={name: frozenset(keys) for name, keys in state.accepted.items()},
        locked=tuple(state.locked),
        models={model_key: parts[name] for model_key, name in MODEL_PARTS.items() if name in parts},
        source=state.source,
    )


def dump_project(project: Project) -> bytes:
    """Return the contents of a project file."""
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        for name, data in serialize_parts(project).items():
            archive.writestr(name, data or b"")
    return buffer.getvalue()


def load_project(data: bytes, *, unpacked_megabytes: int = PRIVATE_LIMITS.unpacked_megabytes) -> Project:
    """Decode and validate a project file.

    Raises:
        InputError: If the file is corrupt, has a newer format, or unpacks to more than `unpacked_megabytes`.
    """
    project = deserialize_parts(migrate_parts(_read_archive(data, unpacked_megabytes)))
    check_steps(project.original, project.steps)
    network = project.build_network()
    network.get_node_indices(chain.from_iterable(project.locked))
    for review in project.reviews.values():
        check_review(network, review)
    return project


def _read_archive(data: bytes, max_unpacked_megabytes: int) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) <= max_unpacked_megabytes * MEGABYTE:
                return {name: archive.read(name) for name in archive.namelist()}
    # zipfile raises RuntimeError for an encrypted member or an unknown compression method.
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise CorruptProjectError("it is not a readable ZIP archive") from error
    raise InputError(f"This project unpacks to more than the limit of {max_unpacked_megabytes:,} MB.")


def _get_part_contents(project: Project) -> dict[str, PartContent]:
    """Return the unencoded content of every part except the state and the network, by part name."""
    contents: dict[str, PartContent] = {}
    for step_index, step in enumerate(project.steps):
        contents[get_step_part_name(step_index)] = step
    for review_name, review in project.reviews.items():
        contents[get_review_part_name(review_name)] = review
    for model_key, data in project.models.items():
        contents[MODEL_PARTS[model_key]] = data
    return contents
