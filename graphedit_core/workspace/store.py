"""A directory of workspaces: one SQLite file each, named by its token. Every save is one transaction."""

import os
import re
import secrets
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from urllib.parse import quote

from platformdirs import user_data_path

from graphedit_core.errors import GraphEditError
from graphedit_core.workspace.limits import MEGABYTE, PRIVATE_LIMITS, PUBLIC_LIMITS, Limits
from graphedit_core.workspace.schema import STATE_PART, CorruptProjectError, StoredSummary, decode_part

TOKEN_PATTERN = re.compile(r"[0-9a-f]{32}")  # 128 random bits; one letter case, as some file systems ignore it
PAGE_BYTES = 4096


class StorageError(GraphEditError):
    """Nothing was saved, and the last saved state is intact."""


class RevisionConflictError(StorageError):
    """Another client saved a newer revision."""


class WorkspaceNotFoundError(StorageError):
    def __init__(self) -> None:
        super().__init__("There is no workspace at this link. It may have been deleted, or have expired.")


@dataclass(frozen=True)
class WorkspaceInfo:
    token: str
    name: str
    step_count: int
    last_used_time: float  # seconds since the epoch


class WorkspaceStore:
    def __init__(self, directory: Path, limits: Limits = PRIVATE_LIMITS) -> None:
        self.directory = directory.absolute()
        self.limits = limits

    @staticmethod
    def open_default(*, public: bool) -> "WorkspaceStore":
        """A public server uses a separate directory, so that it neither exposes nor expires private workspaces."""
        home = Path(os.environ.get("GRAPHEDIT_HOME") or user_data_path("GraphEdit", appauthor=False))
        return WorkspaceStore(home / "visitors", PUBLIC_LIMITS) if public else WorkspaceStore(home / "workspaces")

    def create(self, parts: Mapping[str, bytes | None]) -> str:
        self.delete_expired()
        token = secrets.token_hex(16)
        try:
            with self._open_transaction(token, writing=True, creating=True) as connection:
                connection.execute("CREATE TABLE parts (name TEXT PRIMARY KEY, data BLOB NOT NULL)")
                _write_parts(connection, parts)
        except StorageError:
            with suppress(OSError):
                self.delete(token)
            raise
        return token

    def get_revision(self, token: str) -> int:
        """Return the number of saved revisions, and reset the workspace's idle time."""
        with self._open_transaction(token) as connection:
            os.utime(self._get_path(token))
            return _read_revision(connection)

    def load(self, token: str) -> tuple[int, dict[str, bytes]]:
        with self._open_transaction(token) as connection:
            return _read_revision(connection), dict(connection.execute("SELECT name, data FROM parts"))

    def read_part(self, token: str, name: str) -> bytes | None:
        with self._open_transaction(token) as connection:
            return dict(connection.execute("SELECT name, data FROM parts WHERE name = ?", [name])).get(name)

    def read_parts(self, token: str, prefix: str) -> dict[str, bytes]:
        """Return the parts whose names start with `prefix`, by the rest of their names."""
        with self._open_transaction(token) as connection:
            rows = connection.execute("SELECT name, data FROM parts WHERE instr(name, ?) = 1", [prefix])
            return {name.removeprefix(prefix): data for name, data in rows}

    def save(self, token: str, parts: Mapping[str, bytes | None], *, revision: int | None) -> None:
        """Write `parts` if the stored revision equals `revision`. With `revision=None`, the last write wins."""
        with self._open_transaction(token, writing=True) as connection:
            if revision is not None:
                if _read_revision(connection) != revision:
                    raise RevisionConflictError(
                        "This workspace was changed in another tab, so your last action was not carried out. "
                        "You now see the latest version: try again."
                    )
                connection.execute(f"PRAGMA user_version = {revision + 1:d}")
            _write_parts(connection, parts)

    def delete(self, token: str) -> None:
        path = self._get_path(token)
        path.unlink(missing_ok=True)
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)

    def list_tokens(self) -> list[str]:
        """Return every token. Tokens grant access, so a public server must never display them."""
        return [path.stem for path in self.directory.glob("*.sqlite") if TOKEN_PATTERN.fullmatch(path.stem)]

    def describe_workspaces(self, tokens: list[str]) -> list[WorkspaceInfo]:
        """Return the readable workspaces among `tokens`, most recently used first."""
        infos = []
        for token in tokens:
            with suppress(StorageError, CorruptProjectError, FileNotFoundError):
                state_data = self.read_part(token, STATE_PART) or b""
                summary = decode_part({STATE_PART: state_data}, STATE_PART, StoredSummary)
                last_used_time = self._get_path(token).stat().st_mtime
                infos.append(WorkspaceInfo(token, summary.name, summary.history_index, last_used_time))
        return sorted(infos, key=lambda info: -info.last_used_time)

    def delete_expired(self) -> None:
        for token in self.list_tokens():
            with suppress(OSError):  # deleted concurrently by another thread
                if self._is_expired(token):
                    self.delete(token)

    def _is_expired(self, token: str) -> bool:
        idle_hours = self.limits.idle_hours
        return idle_hours is not None and time.time() - self._get_path(token).stat().st_mtime > idle_hours * 3600

    def _get_path(self, token: str) -> Path:
        if not TOKEN_PATTERN.fullmatch(token):
            raise WorkspaceNotFoundError
        return self.directory / f"{token}.sqlite"

    def _get_quota_bytes(self, token: str) -> int | None:
        """Return the maximum size of this workspace in bytes, or `None` if it is unlimited."""
        bounds = []
        if self.limits.workspace_megabytes is not None:
            bounds.append(self.limits.workspace_megabytes * MEGABYTE)
        if self.limits.disk_megabytes is not None:
            free_bytes = self.limits.disk_megabytes * MEGABYTE
            for other_token in set(self.list_tokens()) - {token}:
                with suppress(FileNotFoundError):
                    free_bytes -= self._get_path(other_token).stat().st_size
            bounds.append(free_bytes)
        return min(bounds, default=None)

    @contextmanager
    def _open_transaction(
        self, token: str, *, writing: bool = False, creating: bool = False
    ) -> Iterator[sqlite3.Connection]:
        path = self._get_path(token)
        quota_bytes = None
        try:
            if creating:
                self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            elif not path.exists() or self._is_expired(token):
                raise WorkspaceNotFoundError
            uri = build_sqlite_uri(path, "rwc" if creating else "rw")
            with closing(sqlite3.connect(uri, uri=True, timeout=30, isolation_level=None)) as connection:
                if writing and (quota_bytes := self._get_quota_bytes(token)) is not None:
                    connection.execute(f"PRAGMA max_page_count = {max(quota_bytes // PAGE_BYTES, 1):d}")
                connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                yield connection
                connection.execute("COMMIT")
        except (sqlite3.Error, OSError) as error:
            cause = _describe_error(error, quota_bytes)
            if not writing:
                raise StorageError(f"This workspace could not be read: {cause}.") from error
            raise StorageError(f"That was not saved: {cause}. Your earlier work is safe.") from error


def build_sqlite_uri(path: PurePath, mode: str) -> str:
    """Percent-encode the whole path. `Path.as_uri` makes a network share's server the host, which SQLite rejects."""
    return f"file:{quote(os.fsencode(path), safe='')}?mode={mode}"


def _describe_error(error: sqlite3.Error | OSError, quota_bytes: int | None) -> str:
    if isinstance(error, OSError):
        return str(error.strerror).lower()
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL:
        return "the disk is full" if quota_bytes is None else "the space that this server allows is full"
    return str(error)


def _read_revision(connection: sqlite3.Connection) -> int:
    return connection.execute("PRAGMA user_version").fetchone()[0]


def _write_parts(connection: sqlite3.Connection, parts: Mapping[str, bytes | None]) -> None:
    for name, data in parts.items():
        if data is None:
            connection.execute("DELETE FROM parts WHERE name = ?", [name])
        else:
            connection.execute("REPLACE INTO parts VALUES (?, ?)", [name, data])
