"""The stored format of a project: part names and the typed structure of each JSON part.

A project file is a ZIP archive of named parts, and a workspace is a SQLite table of the same parts. The field names
below are stored keys, so a change to them needs a step in `migrations.py`.
"""

import json
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec

from graphedit_core.errors import InputError
from graphedit_core.network.changes import RowCounts
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.model_keys import MODEL_KEYS
from graphedit_core.workspace.sources import NetworkSource

PROJECT_FORMAT_VERSION = 3
STATE_PART = "project.json"
NETWORK_PART = "network"
VIEW_PART = "view.json"  # in workspaces only
MODEL_PARTS = {model_key: f"models/{model_key}.safetensors" for model_key in MODEL_KEYS}

T = TypeVar("T")
Count = Annotated[int, msgspec.Meta(ge=0)]
Scalar = str | int | float | bool | None
StoredNodeId = Scalar | tuple[Scalar | tuple[Scalar, ...], ...]  # a tuple is stored as a JSON array
StoredTable = dict[str, list[Any]]  # column name -> values


class CorruptProjectError(InputError):
    """The stored parts do not form a valid project."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"This is not a GraphEdit project file, or it is damaged: {cause}.")


class StoredVersion(msgspec.Struct):
    """The key of `project.json` that is read before any other."""

    version: int


class StoredSummary(StoredVersion, kw_only=True):
    """The keys of `project.json` that a workspace listing reads without a migration."""

    name: str
    history_index: Count = msgspec.field(name="cursor")


class StoredState(StoredSummary, kw_only=True):
    """The part `project.json`."""

    step_count: Count = msgspec.field(name="steps")
    rejected: list[str]
    locked: list[tuple[StoredNodeId, StoredNodeId]]
    accepted: dict[str, list[str]]  # has one key for each open review
    role_overrides: dict[str, Any] = {}
    source: NetworkSource = msgspec.field(default_factory=NetworkSource)

    def __post_init__(self) -> None:
        if self.history_index > self.step_count:
            raise ValueError("`cursor` is greater than `steps`")


class StoredStep(msgspec.Struct, kw_only=True):
    """A part `steps/INDEX.json`."""

    provenance: Provenance = msgspec.field(name="origin")
    changes: StoredTable
    time: str
    row_counts: RowCounts | None = None


class StoredReview(msgspec.Struct, kw_only=True):
    """A part `reviews/NAME.json`."""

    provenance: Provenance = msgspec.field(name="origin")
    suggestions: StoredTable
    samples: list[StoredTable]
    frames: list[list[StoredTable]]
    region: list[StoredNodeId] | None
    notes: list[str]
    device: str
    keep_connected: bool
    revisions: dict[str, str] = {}


def get_step_part_name(step_index: int) -> str:
    return f"steps/{step_index}.json"


def get_review_part_name(review_name: str) -> str:
    return f"reviews/{review_name}.json"


def get_part(parts: Mapping[str, bytes], name: str) -> bytes:
    """Return `parts[name]`, or raise `CorruptProjectError` if it is missing."""
    if name not in parts:
        raise CorruptProjectError(f"the part {name!r} is missing")
    return parts[name]


def decode_part(parts: Mapping[str, bytes], name: str, schema: type[T]) -> T:
    """Decode the JSON part `name` to `schema`, or raise `CorruptProjectError`."""
    data = get_part(parts, name)
    try:
        # Stored tables can hold NaN and Infinity, which `json` reads and `msgspec.json` rejects.
        value = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise CorruptProjectError(f"the part {name!r} is not valid JSON") from error
    return convert_value(value, schema, name)


def convert_value(value: Any, schema: type[T], description: str) -> T:
    """Validate decoded JSON against `schema`. `description` names the value in the `CorruptProjectError`."""
    try:
        return msgspec.convert(value, schema)
    except msgspec.ValidationError as error:
        raise CorruptProjectError(f"{description} is invalid ({error})") from error
