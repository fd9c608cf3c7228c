"""The privacy budget that a workspace's twins have spent. Undo does not refund it: a twin may be shared."""

import json
import math
import uuid
from dataclasses import dataclass

from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.tables import to_json

_ENTRY_PREFIX = "privacy/"


@dataclass(frozen=True)
class SpentBudget:
    epsilon: float  # the sum over the private twins, by sequential composition
    private_count: int
    non_private_count: int


class PrivacyLedger:
    """Each twin is its own part, so that jobs in several tabs cannot overwrite each other's entries."""

    def __init__(self, store: WorkspaceStore, token: str) -> None:
        self._store = store
        self._token = token

    def record_twin(self, epsilon: float | None) -> None:
        """`None` records a twin that is not private."""
        self._store.save(self._token, {_ENTRY_PREFIX + uuid.uuid4().hex: to_json(epsilon)}, revision=None)

    def get_spent_budget(self) -> SpentBudget:
        entries = [json.loads(data) for data in self._store.read_parts(self._token, _ENTRY_PREFIX).values()]
        epsilons = [epsilon for epsilon in entries if epsilon is not None]
        return SpentBudget(math.fsum(epsilons), len(epsilons), len(entries) - len(epsilons))
