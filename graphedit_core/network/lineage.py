"""Values that a network shares with the networks that `apply` derives from it."""

from dataclasses import dataclass, field

from graphedit_core.network.cache import Cache


@dataclass(frozen=True)
class Lineage:
    """A cache shared by a network and its edited versions, which all have the same nodes and role overrides.

    Attributes:
        cache: The shared values. A reader must check that one still suits its version.
        is_edited: Whether this version came from `apply`. Adding a node starts a new lineage.
    """

    cache: Cache = field(default_factory=Cache)
    is_edited: bool = False
