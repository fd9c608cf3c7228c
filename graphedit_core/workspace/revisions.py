"""Revisions of the inputs of a derived result: the network, a model, and any settings.

A revision is a digest of content, not a counter. A result that an edit made out of date is current again after undo.
"""

import hashlib
from collections.abc import Mapping
from typing import Any

from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network
from graphedit_core.workspace.tables import to_json

Revisions = dict[str, str]  # by input name: `NETWORK_INPUT`, `MODEL_INPUT`, or the display name of a setting
NETWORK_INPUT = "network"
MODEL_INPUT = "model"
_DIGEST_LENGTH = 32  # hexadecimal digits
_FINGERPRINT_KEY = CacheKey[str]("network fingerprint")


def compute_revision(content: Any) -> str:
    """Return the digest of bytes, or of any other value's JSON encoding."""
    data = content if isinstance(content, bytes) else to_json(content)
    return hashlib.sha256(data).hexdigest()[:_DIGEST_LENGTH]


def find_changed_inputs(stored: Mapping[str, str], current: Mapping[str, str]) -> list[str]:
    """Return the names of the inputs that have a revision in both mappings, and not the same one."""
    return [name for name, revision in current.items() if stored.get(name, revision) != revision]


def get_network_fingerprint(network: Network) -> str:
    """Return a digest of the linked pairs that does not depend on the order of the rows."""

    def compute_fingerprint() -> str:
        adjacency = network.sort_by_id().adjacency.sorted_indices()
        return compute_revision(adjacency.indptr.astype("<i8").tobytes() + adjacency.indices.astype("<i8").tobytes())

    return network.get_cached(_FINGERPRINT_KEY, compute_fingerprint)
