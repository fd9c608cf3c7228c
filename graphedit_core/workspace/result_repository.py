"""The stored results of one workspace, such as synthetic graphs, and the requests of its unfinished jobs."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphedit_core.workspace.object_codec import dump_object, load_object
from graphedit_core.workspace.project import Project, apply_change_tables
from graphedit_core.workspace.revisions import NETWORK_INPUT, Revisions
from graphedit_core.workspace.snapshot import Snapshot
from graphedit_core.workspace.store import WorkspaceStore

_RESULT_PREFIX = "results/"
_JOB_PREFIX = "jobs/"
# What decoding raises if another version of GraphEdit stored classes or functions that have since changed.
_INCOMPATIBILITY_ERRORS = (ImportError, AttributeError, TypeError, ValueError)


@dataclass(frozen=True)
class StoredResult:
    value: Any
    revisions: Revisions


@dataclass(frozen=True)
class JobRequest:
    title: str
    restart: Callable[[], object]  # a `partial` of a module-level function


@dataclass(frozen=True)
class _ResultHeader:
    revisions: Revisions
    net_changes: list[pd.DataFrame]  # from the original network to the source of the result


class ResultRepository:
    """Like models, these parts are saved from job threads, so they do not advance the workspace's revision."""

    def __init__(self, store: WorkspaceStore, token: str) -> None:
        self._store = store
        self._token = token
        self._cache: dict[str, tuple[dict[str, bytes], StoredResult | None]] = {}

    def save_result(self, name: str, value: Any, source: Snapshot, revisions: Revisions) -> None:
        """Store `value`, which was computed from `source` and from the other inputs in `revisions`."""
        revisions = {NETWORK_INPUT: source.project.network_revision, **revisions}
        parts = {
            "header": dump_object(_ResultHeader(revisions, source.project.get_net_changes())),
            "value": dump_object(value, source.network),
        }
        prefix = f"{_RESULT_PREFIX}{name}/"
        self._store.save(self._token, {prefix + key: data for key, data in parts.items()}, revision=None)
        self._cache[name] = (parts, StoredResult(value, revisions))

    def load_result(self, name: str, project: Project) -> StoredResult | None:
        parts = self._store.read_parts(self._token, f"{_RESULT_PREFIX}{name}/")
        if not parts:
            return None
        cached_parts, result = self._cache.get(name, (None, None))
        if cached_parts != parts:
            result = _decode_result(parts, project)
            self._cache[name] = (parts, result)
        return result

    def save_job_request(self, job_name: str, request: JobRequest | None) -> None:
        """`None` deletes the stored request."""
        data = None if request is None else dump_object(request)
        self._store.save(self._token, {_JOB_PREFIX + job_name: data}, revision=None)

    def load_job_requests(self) -> dict[str, JobRequest]:
        requests = {}
        for job_name, data in self._store.read_parts(self._token, _JOB_PREFIX).items():
            try:
                requests[job_name] = load_object(data)
            except _INCOMPATIBILITY_ERRORS:
                self.save_job_request(job_name, None)
        return requests


def _decode_result(parts: dict[str, bytes], project: Project) -> StoredResult | None:
    try:
        header: _ResultHeader = load_object(parts["header"])
        source = apply_change_tables(project.original, header.net_changes)
        return StoredResult(load_object(parts["value"], source), header.revisions)
    except _INCOMPATIBILITY_ERRORS:
        logging.getLogger(__name__).exception("A stored result could not be decoded")
        return None
