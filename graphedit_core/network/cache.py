"""A bounded, thread-safe cache with typed keys, for values derived from one network."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from graphedit_core.runtime.scheduler import PriorityLock, mark_setup

T = TypeVar("T")
Parameters = tuple[Hashable, ...]


@dataclass(frozen=True, eq=False)
class CacheKey(Generic[T]):
    """Identifies one kind of cached value of type `T`. Keys compare by identity, so define each at module level.

    Args:
        name: A description of the value, for debugging.
        max_entries: How many parameter tuples each cache retains. The least recently used is evicted first.
    """

    name: str
    max_entries: int = 1

    def __post_init__(self) -> None:
        if self.max_entries < 1:
            raise ValueError(f"max_entries must be at least 1, not {self.max_entries}.")


class Cache:
    """Stores up to `key.max_entries` values for each key. A pickled or deep-copied cache is empty."""

    def __init__(self) -> None:
        self._state_lock = Lock()  # guards the two dictionaries, and is never held during a computation
        self._entries: WeakKeyDictionary[CacheKey[Any], OrderedDict[Parameters, Any]] = WeakKeyDictionary()
        self._entry_locks: WeakValueDictionary[tuple[CacheKey[Any], Parameters], PriorityLock] = WeakValueDictionary()

    def get_or_compute(self, key: CacheKey[T], compute: Callable[[], T], parameters: Parameters = ()) -> T:
        """Return the value stored for `key` and `parameters`, calling `compute` if there is none.

        Threads that request the same entry wait for one computation; other entries stay available. If `compute`
        raises, nothing is stored, and the next caller runs its own `compute`.
        """
        with self._state_lock:
            entries = self._entries.setdefault(key, OrderedDict())
            if parameters in entries:
                entries.move_to_end(parameters)
                return entries[parameters]
            entry_lock = self._entry_locks.setdefault((key, parameters), PriorityLock())
        with entry_lock.acquire_scoped():
            with self._state_lock:
                if parameters in entries:
                    return entries[parameters]
            with mark_setup():
                value = compute()
            with self._state_lock:
                entries[parameters] = value
                if len(entries) > key.max_entries:
                    entries.popitem(last=False)
            return value

    def __reduce__(self) -> tuple[type["Cache"], tuple[()]]:
        return Cache, ()
