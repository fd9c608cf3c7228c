"""Conversions between in-memory objects and the stored parts that `schema.py` defines."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, cast

from graphedit_core import formats
from graphedit_core.network.network import Network
from graphedit_core.workspace.history import HistoryStep, Provenance
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.schema import (
    StoredNodeId,
    StoredReview,
    StoredStep,
    decode_part,
    get_review_part_name,
    get_step_part_name,
)
from graphedit_core.workspace.tables import from_columns, to_columns, to_json, to_node_id

PartContent = Network | HistoryStep | Review | bytes


def encode_part(content: PartContent) -> bytes:
    if isinstance(content, bytes):
        return content
    if isinstance(content, Network):
        return formats.dump_network(content)
    if isinstance(content, HistoryStep):
        return _encode_step(content)
    return _encode_review(content)


def decode_step(parts: Mapping[str, bytes], step_index: int) -> HistoryStep:
    stored = decode_part(parts, get_step_part_name(step_index), StoredStep)
    return HistoryStep(
        _restore_node_ids(stored.provenance), from_columns(stored.changes), stored.time, stored.row_counts
    )


def decode_review(parts: Mapping[str, bytes], review_name: str) -> Review:
    stored = decode_part(parts, get_review_part_name(review_name), StoredReview)
    return Review(
        provenance=_restore_node_ids(stored.provenance),
        suggestions=from_columns(stored.suggestions),
        samples=[from_columns(sample) for sample in stored.samples],
        frames=[[from_columns(frame) for frame in trajectory] for trajectory in stored.frames],
        region=cast(list[Hashable] | None, stored.region),
        notes=stored.notes,
        device=stored.device,
        keep_connected=stored.keep_connected,
        revisions=stored.revisions,
    )


def _restore_node_ids(provenance: Provenance) -> Provenance:
    def restore_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: to_node_id(value) if name in ("center", "node") else value for name, value in arguments.items()}

    egonet = provenance.egonet and restore_arguments(provenance.egonet)
    constraints = provenance.constraints
    if constraints and constraints.get("locked"):
        constraints = {**constraints, "locked": [list(map(to_node_id, pair)) for pair in constraints["locked"]]}
    return replace(provenance, egonet=egonet, constraints=constraints, options=restore_arguments(provenance.options))


def _encode_step(step: HistoryStep) -> bytes:
    changes = to_columns(step.changes)
    return to_json(StoredStep(provenance=step.provenance, changes=changes, time=step.time, row_counts=step.row_counts))


def _encode_review(review: Review) -> bytes:
    stored = StoredReview(
        provenance=review.provenance,
        suggestions=to_columns(review.suggestions),
        samples=[to_columns(sample) for sample in review.samples],
        frames=[[to_columns(frame) for frame in trajectory] for trajectory in review.frames],
        region=cast(list[StoredNodeId] | None, review.region),
        notes=review.notes,
        device=review.device,
        keep_connected=bool(review.keep_connected),
        revisions=review.revisions,
    )
    return to_json(stored)
