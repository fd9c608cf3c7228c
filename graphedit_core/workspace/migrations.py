"""Migrations of a stored project to the current format. Project files and workspaces hold the same parts.

Format 1: the initial format.
Format 2: the network part may hold graph-level attributes.
Format 3: a change table may have the columns `directed` and `graphedit_restore`, and the key of an arc row is ordered.
The state may hold `role_overrides` and `source`, a step `row_counts`, and a review `revisions`.
"""

from collections.abc import Mapping
from itertools import chain
from typing import Any

from graphedit_core.errors import InputError
from graphedit_core.network.network import DIRECTED_COLUMN
from graphedit_core.workspace.schema import (
    PROJECT_FORMAT_VERSION,
    STATE_PART,
    StoredReview,
    StoredState,
    StoredStep,
    StoredVersion,
    convert_value,
    decode_part,
    get_review_part_name,
    get_step_part_name,
)
from graphedit_core.workspace.tables import to_json


def migrate_parts(parts: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return a copy of `parts` in format `PROJECT_FORMAT_VERSION`."""
    migrated_parts = dict(parts)
    version = decode_part(parts, STATE_PART, StoredVersion).version
    if version > PROJECT_FORMAT_VERSION:
        raise InputError("This project was saved by a newer GraphEdit. Upgrade to open it.")
    if version < 3:
        _migrate_to_version_3(migrated_parts)
    return migrated_parts


def _migrate_to_version_3(parts: dict[str, bytes]) -> None:
    """Migrate format 1 or 2 in place.

    One step serves both: the network snapshot has its own header, and a workspace in format 2 can still hold reviews
    in format 1, since a save rewrites only the parts that changed. Stored change keys are unchanged: each is a pair
    key, which covers both directions.
    """
    state_fields = decode_part(parts, STATE_PART, dict[str, Any])
    state = convert_value({"locked": [], **state_fields, "version": 3}, StoredState, STATE_PART)
    parts[STATE_PART] = to_json(state)

    # Every row acted on its pair, so an existing column named `directed` must not acquire the new meaning.
    for step_index in range(state.step_count):
        part_name = get_step_part_name(step_index)
        step = decode_part(parts, part_name, StoredStep)
        step.changes.pop(DIRECTED_COLUMN, None)
        parts[part_name] = to_json(step)

    for review_name in state.accepted:
        part_name = get_review_part_name(review_name)
        review_fields = decode_part(parts, part_name, dict[str, Any])
        review = convert_value({"keep_connected": False, **review_fields}, StoredReview, part_name)
        for table in chain([review.suggestions], review.samples, *review.frames):
            table.pop(DIRECTED_COLUMN, None)
        parts[part_name] = to_json(review)
