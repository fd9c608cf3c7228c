"""Running an editing task in the background, and opening its suggestions as a review."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

import graphedit_core as ge
from graphedit_core.network.network import Network
from graphedit_core.progress import ProgressCallback, scale_progress
from graphedit_core.ui import jobs, prewarm, session, text
from graphedit_core.ui.widgets import settings
from graphedit_core.ui.widgets.edit_summary import describe_edit
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.jobs import Job, QueueName
from graphedit_core.workspace.model_keys import get_task_model_keys
from graphedit_core.workspace.review_decisions import drop_rejected
from graphedit_core.workspace.reviews import Review
from graphedit_core.workspace.revisions import MODEL_INPUT, NETWORK_INPUT, Revisions, find_changed_inputs
from graphedit_core.workspace.tables import get_change_keys
from graphedit_core.workspace.workspace import Workspace

PRETRAINED_NOTE = "The shipped model was used: your fitted one scores one kind of error at a time."


@dataclass(frozen=True)
class ReviewResult:
    review_name: str
    review: Review
    recommended_keys: frozenset[str]


def start_review_job(
    job_name: str,
    review_name: str,
    origin: Provenance,
    *,
    title: str,
    queue_name: QueueName = "quick",
    region: list[Hashable] | None = None,
    max_row_count: int | None = None,
    postprocess: Callable[[Network, Review], Review] | None = None,
) -> None:
    """Start the task that `origin` describes on the open network, with the workspace's seed and fitted model.

    With the option `feedback`, the open review is ranked again on the network that it was computed from. Its ticks
    stay, and its accepted rows that are feedback come first.

    Args:
        title: Of the progress bar. It is rendered as Markdown, so it must hold no user-supplied text.
        max_row_count: The most suggestions to list.
        postprocess: A module-level function. It runs on the job's thread, and returns the review to open.
    """
    workspace = session.current()
    source = workspace.get_snapshot()
    network = source.network
    network_revision = source.project.network_revision
    previous = source.project.reviews.get(review_name) if "feedback" in origin.options else None
    if previous and (previous_network := workspace.get_review_source(review_name)):
        network = previous_network
        network_revision = previous.revisions[NETWORK_INPUT]
    seed = settings.get_setting("seed")
    finish_prewarm = prewarm.get_unfinished_work(network) if origin.task in settings.REPAIR_TASK_LABELS else None

    def run_task(progress: ProgressCallback) -> ReviewResult:
        if finish_prewarm:
            finish_prewarm(scale_progress(progress, 0, 0))
        revisions = {NETWORK_INPUT: network_revision, **get_model_revisions(workspace, origin)}
        model, model_notes = select_model(workspace, origin)
        arguments: dict[str, Any] = {**origin.options, "seed": seed, "progress": progress}
        if region is not None:
            arguments["region"] = region
        if origin.constraints:
            arguments["constraints"] = ge.Constraints(**origin.constraints)
        if model is not None:
            arguments["model"] = model
        edit: ge.Edit = getattr(ge, origin.task)(network, **arguments)

        recommended = edit.get_recommended_changes()
        notes = [*edit.notes, *model_notes]
        if summary := describe_edit(edit):
            notes.insert(0, summary)
        # Rejected rows are dropped first, so that they do not use up `max_row_count`.
        available = drop_rejected(source.project, edit.suggestions)
        if excluded_count := len(edit.suggestions) - len(available):
            excluded = text.format_count(excluded_count, "suggestion")
            notes.append(f"Left out: {excluded} that you rejected or locked earlier.")
        suggestions = available.iloc[:max_row_count]
        # The shorter list of an egonet omits only improbable pairs, which needs no note.
        if region is None and len(suggestions) < len(available):
            notes.append(f"These are the likeliest {len(suggestions):,}. The command line lists more.")
        review = Review(
            provenance=replace(origin, seed=seed, model=model.name if model else "shipped"),
            suggestions=suggestions,
            region=region,
            samples=list(edit.samples),
            frames=list(edit.frames),
            notes=notes,
            device=edit.device,
            keep_connected=settings.can_remove_edges(origin.task),
            revisions=revisions,
        )
        if postprocess:
            review = postprocess(network, review)
        if previous:
            accepted_keys = source.project.accepted[review_name]
            return ReviewResult(review_name, _keep_accepted_rows(review, previous, accepted_keys), accepted_keys)
        return ReviewResult(review_name, review, frozenset(get_change_keys(recommended)))

    restart = partial(
        start_review_job,
        job_name,
        review_name,
        origin,
        title=title,
        queue_name=queue_name,
        region=region,
        max_row_count=max_row_count,
        postprocess=postprocess,
    )
    jobs.start(job_name, run_task, title=title, restart=restart, queue_name=queue_name)


def collect_review(job_name: str, on_open: Callable[[str], None] | None = None) -> Job | None:
    """Open a finished job's review with its recommended changes accepted. Return the job while it is running.

    `on_open` receives the review's name.
    """

    def open_review(result: ReviewResult) -> None:
        session.current().begin_review(result.review_name, result.review, accepted_keys=result.recommended_keys)
        if on_open:
            on_open(result.review_name)

    return jobs.collect(job_name, open_review)


def is_scored_repair(review: Review) -> bool:
    """Return whether the review's probabilities are the model's own scores of missing or false edges."""
    origin = review.provenance
    return origin.task in settings.REPAIR_TASK_LABELS and origin.options.get("procedure") != "noise"


def get_model_revisions(workspace: Workspace, origin: Provenance) -> Revisions:
    return {MODEL_INPUT: workspace.get_model_revision(get_task_model_keys(origin.task, origin.options))}


def has_model_changed(workspace: Workspace, review: Review) -> bool:
    return bool(find_changed_inputs(review.revisions, get_model_revisions(workspace, review.provenance)))


def _keep_accepted_rows(review: Review, previous: Review, accepted_keys: frozenset[str]) -> Review:
    """Put the accepted rows of `previous` that `review` no longer ranks before its suggestions."""
    kept_keys = accepted_keys.difference(review.change_keys)
    kept_rows = previous.suggestions.loc[[key in kept_keys for key in previous.change_keys]]
    decisions = text.format_count(len(review.provenance.options["feedback"]["is_edge"]), "decision")
    return replace(
        review,
        suggestions=pd.concat([kept_rows, review.suggestions], ignore_index=True),
        notes=[*review.notes, f"Ranked again from {decisions}. The rows that you accepted come first."],
        keep_connected=previous.keep_connected,
    )


def select_model(workspace: Workspace, origin: Provenance) -> tuple[ge.Model | None, list[str]]:
    """Return the fitted model for the task, or None for the pretrained one, and any note on that choice."""
    model_keys = get_task_model_keys(origin.task, origin.options)
    if len(model_keys) < 2:
        return (workspace.get_model(model_keys[0]) if model_keys else None), []
    model_files = workspace.get_model_files()
    distinct_files = {model_files.get(model_key) for model_key in model_keys}
    if distinct_files == {None}:
        return None, []
    model = workspace.get_model(model_keys[0]) if len(distinct_files) == 1 else None
    if model is None or model.sgdm_config is not None:
        return None, [PRETRAINED_NOTE]
    return model, []
