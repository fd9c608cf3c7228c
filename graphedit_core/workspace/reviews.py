"""A review: the suggestions of one task, pending the user's decisions."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import pandas as pd

from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.revisions import NETWORK_INPUT, Revisions
from graphedit_core.workspace.tables import get_change_keys

ReviewDecision = Literal["accepted", "rejected", "open"]


@dataclass(frozen=True, kw_only=True, eq=False)
class Review:
    provenance: Provenance
    suggestions: pd.DataFrame  # in descending order of probability
    region: list[Hashable] | None = None
    samples: list[pd.DataFrame] = field(default_factory=list)
    frames: list[list[pd.DataFrame]] = field(default_factory=list)  # the reverse trajectory of each sample
    notes: list[str] = field(default_factory=list)
    device: str = ""
    keep_connected: bool = False  # applying skips each removal that would split a component
    revisions: Revisions = field(default_factory=dict)  # of the task's inputs; empty in format 1 or 2

    @property
    def network_revision(self) -> str | None:
        return self.revisions.get(NETWORK_INPUT)

    @cached_property
    def change_keys(self) -> list[str]:
        return get_change_keys(self.suggestions)
