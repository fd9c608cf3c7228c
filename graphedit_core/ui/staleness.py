"""Results whose inputs have changed. They stay visible with a notice, and are disabled until the user opts in."""

from dataclasses import dataclass

import streamlit as st

from graphedit_core.ui import text
from graphedit_core.workspace.revisions import Revisions, compute_revision, find_changed_inputs


@dataclass(frozen=True)
class Staleness:
    """The revisions that the result `name` was computed from, and the current revisions of the same inputs."""

    name: str
    stored: Revisions
    current: Revisions

    @property
    def changed_inputs(self) -> list[str]:
        return find_changed_inputs(self.stored, self.current)

    @property
    def is_disabled(self) -> bool:
        return bool(self.changed_inputs) and not st.session_state.get(self._override_key, False)

    def show_notice(self, remedy: str) -> None:
        """Name the changed inputs, if any, and offer to use the result all the same."""
        if not self.changed_inputs:
            return
        inputs = " and the ".join(self.changed_inputs)
        text.show_notice(f"Out of date: the {inputs} changed after this was made. {remedy}", "warning")
        st.checkbox("Use it anyway", key=self._override_key, persist_state="session")

    @property
    def _override_key(self) -> str:
        """Depends on the revisions, so that a further change disables the result again."""
        return f"override-{compute_revision([self.name, self.stored, self.current])}"
