"""The facade through which one browser tab reads and updates a stored project."""

import operator
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import replace
from typing import Any, Concatenate, ParamSpec, TypeVar

import pandas as pd

import graphedit_core as ge
from graphedit_core.network.changes import RowCounts, count_changed_rows
from graphedit_core.network.network import Network
from graphedit_core.workspace import history_updates, review_decisions, samples
from graphedit_core.workspace.added_nodes import collect_review_nodes
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.locks import NodePair, deduplicate_pairs
from graphedit_core.workspace.migrations import migrate_parts
from graphedit_core.workspace.model_repository import ModelRepository
from graphedit_core.workspace.privacy_ledger import PrivacyLedger
from graphedit_core.workspace.project import Project, deserialize_parts, dump_project, serialize_parts
from graphedit_core.workspace.result_repository import ResultRepository
from graphedit_core.workspace.reviews import Review, ReviewDecision
from graphedit_core.workspace.roles import drop_marker_overrides, replace_role_overrides
from graphedit_core.workspace.snapshot import Snapshot
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.view_state import decode_view_state, save_view_state

T = TypeVar("T")
P = ParamSpec("P")


class Workspace:
    """An update is written to the store before it is visible in the attributes, so a failed write has no effect.

    Attributes:
        project: The current project, without its models (see `get_model`). Immutable, so a job can keep a reference.
        network: `project.original` with the steps in effect applied. Immutable.
        revision: The stored revision that `project` corresponds to.
        view_state: UI state that is not part of the project.
        results: The stored results, and the requests of unfinished jobs.
        privacy_ledger: The privacy budget that twins of this network have spent.
        lock: Held during an update. `refresh` waits for it, so a reader sees every update that has begun.
    """

    project: Project
    network: Network
    revision: int
    view_state: dict[str, Any]

    def __init__(self, store: WorkspaceStore, token: str, *, original: Network | None = None) -> None:
        """Open the workspace `token`. Pass `original` to skip decoding the stored network."""
        self.store = store
        self.token = token
        self.lock = threading.RLock()
        self._models = ModelRepository(store, token)
        self.results = ResultRepository(store, token)
        self.privacy_ledger = PrivacyLedger(store, token)
        self._legacy_row_counts: dict[HistoryStep, RowCounts] = {}
        self._memo: dict[Hashable, tuple[tuple[object, ...], Any]] = {}
        self.view_state = decode_view_state(self._load_project(original))

    @staticmethod
    def create(store: WorkspaceStore, project: Project) -> "Workspace":
        """Store `project` as a new workspace and open it."""
        store.limits.check_network_size(project.original)
        return Workspace(store, store.create(serialize_parts(project)), original=project.original)

    def refresh(self) -> bool:
        """Reload the project if another tab saved a newer revision, and return whether it did."""
        with self.lock:
            is_stale = self.store.get_revision(self.token) != self.revision
            if is_stale:
                self._load_project(self.project.original)
            return is_stale

    def get_snapshot(self) -> Snapshot:
        with self.lock:
            return Snapshot(self.project, self.network)

    def dump_project(self) -> bytes:
        """Return the contents of a project file, including the fitted models."""
        return dump_project(replace(self.project, models=self.get_model_files()))

    # History

    def commit(self, provenance: Provenance, changes: pd.DataFrame) -> int:
        """Append a step, discarding undone steps. Return the number of rows of `changes` that had an effect."""
        with self.lock:
            self._update(history_updates.append_step, self.network, provenance, changes)
            return len(self.project.steps[-1].changes)

    def count_affected_rows(self, changes: pd.DataFrame) -> RowCounts:
        """Count the rows of the edge table that `commit` would add and delete."""
        with self.lock:
            return history_updates.count_affected_rows(self.project, self.network, changes)

    def get_step_row_counts(self, step_index: int) -> RowCounts:
        project = self.project
        step = project.steps[step_index]
        if step.row_counts is not None:
            return step.row_counts
        if step not in self._legacy_row_counts:
            network = replace(project, history_index=step_index).build_network()
            self._legacy_row_counts[step] = count_changed_rows(network, step.changes)
        return self._legacy_row_counts[step]

    def set_history_index(self, history_index: int) -> None:
        """Undo or redo until `history_index` steps are in effect."""
        self._update(history_updates.set_history_index, history_index)

    def undo(self) -> None:
        with self.lock:
            self.set_history_index(self.project.history_index - 1)

    def redo(self) -> None:
        with self.lock:
            self.set_history_index(self.project.history_index + 1)

    # Reviews and locks: see `review_decisions.py`

    def begin_review(
        self, review_name: str, review: Review, *, accepted_count: int = 0, accepted_keys: Set[str] = frozenset()
    ) -> None:
        """Raises `InputError` if the review names a node whose addition was undone while its task ran."""
        with self.lock:
            if review.network_revision != self.project.network_revision:
                self.network.get_node_indices(collect_review_nodes(review))
            self._update(review_decisions.begin_review, review_name, review, accepted_count, accepted_keys)

    def end_review(self, review_name: str) -> None:
        self._update(review_decisions.end_review, review_name)

    def set_keep_connected(self, review_name: str, keep_connected: bool) -> None:
        self._update(review_decisions.set_keep_connected, review_name, keep_connected)

    def record_decisions(self, review_name: str, decisions: Mapping[str, ReviewDecision]) -> None:
        self._update(review_decisions.record_decisions, review_name, decisions)

    def accept_only(self, review_name: str, keys: Iterable[str]) -> None:
        self._update(review_decisions.accept_only, review_name, keys)

    def reverse_suggestion(self, review_name: str, key: str) -> None:
        with self.lock:
            self._update(review_decisions.reverse_suggestion, self.network, review_name, key)

    def clear_rejections(self) -> None:
        self._update(replace, rejected=frozenset())

    def set_locked(self, pairs: Iterable[NodePair]) -> None:
        self._update(replace, locked=deduplicate_pairs(pairs))

    def drop_rejected(self, changes: pd.DataFrame) -> pd.DataFrame:
        """Return the rows of `changes` that are neither rejected nor locked."""
        return review_decisions.drop_rejected(self.project, changes)

    def get_pending_changes(self, review_name: str) -> pd.DataFrame:
        """Return the suggestions that are neither obsolete nor locked, with `key` and `verdict` columns."""
        project = self.project
        network = self.network
        review = project.reviews[review_name]
        is_obsolete = self._memoize(
            ("obsolete", review_name),
            (review, network),
            lambda: review_decisions.get_obsolete_mask(network, review.suggestions),
        )
        pending_changes = self._memoize(
            ("pending", review_name),
            (project, network),
            lambda: review_decisions.build_pending_changes(project, review_name, is_obsolete),
        )
        return pending_changes.copy(deep=False)

    def get_accepted_changes(self, review_name: str) -> pd.DataFrame:
        """Return the changes that `apply_review` would commit."""
        project = self.project
        network = self.network
        review = project.reviews[review_name]
        accepted_changes = self._memoize(
            ("accepted", review_name),
            (project, network),
            lambda: review_decisions.select_accepted_changes(network, review, self.get_pending_changes(review_name)),
        )
        return accepted_changes.copy(deep=False)

    def apply_review(self, review_name: str) -> int:
        """Commit the review's accepted changes, and return their number."""
        with self.lock:
            return self.commit(self.project.reviews[review_name].provenance, self.get_accepted_changes(review_name))

    def get_review_source(self, review_name: str) -> Network | None:
        """Return the network that the review was computed from, or None if the history no longer contains it."""
        project = self.project
        history_index = project.find_history_index(project.reviews[review_name].network_revision)
        if history_index is None:
            return None
        if history_index == project.history_index:
            return self.network
        inputs = (project.original, project.steps, project.reviews[review_name])
        return self._memoize(
            ("source", review_name), inputs, replace(project, history_index=history_index).build_network
        )

    def has_unrelated_steps(self, review_name: str) -> bool:
        """Return whether the network differs from the review's source by more than the review's own changes."""
        project = self.project
        review = project.reviews[review_name]
        if review.network_revision is None:
            return False
        history_index = project.find_history_index(review.network_revision)
        if history_index is None or history_index > project.history_index:
            return True
        later_steps = project.steps[history_index : project.history_index]
        return not all(step.provenance.has_same_call(review.provenance) for step in later_steps)

    def get_sample_changes(self, review_name: str, sample_index: int) -> pd.DataFrame:
        """Return the changes that `apply_sample` would commit."""
        with self.lock:
            review = self.project.reviews[review_name]
            is_alternative = review.provenance.task in samples.ALTERNATIVE_TASKS
            start = self.get_review_source(review_name) if is_alternative else None
            return samples.build_sample_changes(self.get_snapshot(), review, sample_index, start)

    def apply_sample(self, review_name: str, sample_index: int) -> int:
        """Commit a sample in place of the review's accepted changes, and return its number of changes."""
        with self.lock:
            provenance = self.project.reviews[review_name].provenance
            provenance = replace(provenance, title=f"{provenance.title}, sample {sample_index + 1}")
            change_count = self.commit(provenance, self.get_sample_changes(review_name, sample_index))
            self.accept_only(review_name, ())
            return change_count

    # Roles, models and view state, which are outside the history

    def set_roles(self, overrides: Mapping[str, Any]) -> None:
        """Replace the column role overrides, given as `Network.role_overrides` returns them. `{}` restores inference.

        They apply at every history index, so undo does not revert them. Raises `InputError` if one is invalid.
        """
        with self.lock:
            original = self.project.original
            overrides = drop_marker_overrides(overrides, original, self.network)
            self._update(replace, original=replace_role_overrides(original, overrides))

    def get_model(self, model_key: str) -> "ge.Model | None":
        """Return the model fitted for one of `MODEL_KEYS`, or `None` if the pretrained model applies."""
        return self._models.load_model(model_key)

    def get_model_files(self) -> dict[str, bytes]:
        return self._models.read_files()

    def get_model_revision(self, model_keys: Iterable[str]) -> str:
        return self._models.get_revision(model_keys)

    def get_previous_model_files(self) -> dict[str, bytes]:
        """Return the models that were last discarded or replaced. `set_model` restores one."""
        return self._models.read_previous_files()

    def set_model(self, model_keys: Iterable[str], data: bytes | None) -> None:
        self._models.save_file(model_keys, data)

    def update_view_state(self, **updates: Any) -> None:
        with self.lock:
            view_state = {**self.view_state, **updates}
            if view_state != self.view_state:
                self.view_state = view_state
                save_view_state(self.store, self.token, view_state)

    def _memoize(self, key: Hashable, inputs: tuple[object, ...], compute: Callable[[], T]) -> T:
        """Return `compute()`, cached under `key` until an element of `inputs` is a different object."""
        entry = self._memo.get(key)
        if entry is None or any(map(operator.is_not, inputs, entry[0])):
            entry = (inputs, compute())
            self._memo[key] = entry
        return entry[1]

    def _load_project(self, original: Network | None) -> dict[str, bytes]:
        """Set the attributes from the store, and return the migrated parts."""
        revision, stored_parts = self.store.load(self.token)
        parts = migrate_parts(stored_parts)
        project = replace(deserialize_parts(parts, original), models={})
        self.network = project.build_network()
        self.project = project
        self.revision = revision
        # Written with the next update, so that opening a workspace does not modify it.
        self._migrated_parts = {name: data for name, data in parts.items() if data != stored_parts.get(name)}
        return parts

    def _update(self, transform: Callable[Concatenate[Project, P], Project], *args: P.args, **kwargs: P.kwargs) -> None:
        """Save `transform(self.project, *args, **kwargs)` as the next revision, then make it current."""
        with self.lock:
            project = transform(self.project, *args, **kwargs)
            network = self.network if project.has_same_network(self.project) else project.build_network()
            parts = {**self._migrated_parts, **serialize_parts(project, self.project)}
            self.store.save(self.token, parts, revision=self.revision)
            self._migrated_parts = {}
            if network is not self.network:
                self._memo.clear()  # releases the previous network
            self.project = project
            self.network = network
            self.revision += 1
