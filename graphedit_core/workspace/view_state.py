"""The view state of a workspace, such as the selected node. It is stored without a revision: the last write wins."""

from collections.abc import Mapping
from typing import Any

from graphedit_core.workspace.schema import VIEW_PART, decode_part
from graphedit_core.workspace.store import WorkspaceStore
from graphedit_core.workspace.tables import to_json


def decode_view_state(parts: Mapping[str, bytes]) -> dict[str, Any]:
    return decode_part(parts, VIEW_PART, dict[str, Any]) if VIEW_PART in parts else {}


def save_view_state(store: WorkspaceStore, token: str, view_state: Mapping[str, Any]) -> None:
    store.save(token, {VIEW_PART: to_json(view_state)}, revision=None)
