"""Deterministic values that equal networks share, so that a server computes each once for all of its visitors.

A value is stored under the SHA-256 digests of all of its inputs, so a caller receives only what it would have computed.
"""

import hashlib
import pickle
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from threading import Lock
from typing import TypeVar
from weakref import WeakValueDictionary

from graphedit_core.network.base import BaseNetwork
from graphedit_core.network.cache import Cache, CacheKey

T = TypeVar("T")

_SHARED_CACHE_KEY = CacheKey[Cache]("cache shared by equal adjacency matrices")
_is_sharing_enabled = ContextVar("is_sharing_enabled", default=False)
# Only networks refer to a cache strongly, so it is freed with the last network that has used it.
_caches_by_digest: WeakValueDictionary[bytes, Cache] = WeakValueDictionary()
_registry_lock = Lock()


@contextmanager
def enable_sharing() -> Iterator[None]:
    """Share values on this thread. Outside this context, each network computes its own."""
    token = _is_sharing_enabled.set(True)
    try:
        yield
    finally:
        _is_sharing_enabled.reset(token)


def compute_shared(
    network: BaseNetwork, key: CacheKey[T], compute: Callable[[], T], *parameters: Hashable, inputs: tuple = ()
) -> T:
    """Return `compute()`, or its result for an equal network. `Cache.get_or_compute` describes concurrent calls.

    `compute` may read only `network.adjacency`, `parameters` and `inputs`. The last are compared by content.
    """
    if not _is_sharing_enabled.get():
        return compute()
    cache = network.get_cached(_SHARED_CACHE_KEY, lambda: _get_shared_cache(network))
    return cache.get_or_compute(key, compute, (*parameters, _compute_digest(*inputs)))


def get_shared(
    network: BaseNetwork, key: CacheKey[T], compute: Callable[[], T], *parameters: Hashable, inputs: tuple = ()
) -> T:
    """Return the result of `compute_shared`, and keep it in the cache of `network`, where no other can evict it."""
    return network.get_cached(
        key, lambda: compute_shared(network, key, compute, *parameters, inputs=inputs), *parameters
    )


def _get_shared_cache(network: BaseNetwork) -> Cache:
    digest = _compute_digest(network.adjacency.indptr, network.adjacency.indices)
    with _registry_lock:
        return _caches_by_digest.setdefault(digest, Cache())


def _compute_digest(*values: object) -> bytes:
    """Return a digest of pickled `values`. A dataclass among them counts by its fields, not its cached properties."""
    digest = hashlib.sha256()
    for value in values:
        parts = [getattr(value, field.name) for field in fields(value)] if is_dataclass(value) else [value]
        for part in parts:
            digest.update(pickle.dumps(part))
    return digest.digest()
