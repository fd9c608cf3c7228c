"""The evidence for a task on one node column, which must not read that column a second time."""

from graphedit_core.errors import InputError
from graphedit_core.network.cache import CacheKey
from graphedit_core.network.network import Network

_WITHOUT_COLUMN: CacheKey[Network] = CacheKey("network with one node column ignored", max_entries=2)


def ignore_node_column(network: Network, column: str) -> Network:
    """Return a cached copy in which `column` has no role. So have its block or coordinates if they require it."""

    def build_copy() -> Network:
        try:
            return network.with_roles(nodes={column: None})
        except InputError:
            kinds = network.roles.nodes
            return network.with_roles(nodes={name: None for name in kinds if kinds[name] == kinds[str(column)]})

    return network.get_cached(_WITHOUT_COLUMN, build_copy, column)
