"""Repairing the whole network in the background. Each task has its own review."""

import streamlit as st

from graphedit_core.ui import jobs, session
from graphedit_core.ui.repair_page import constraints
from graphedit_core.ui.widgets import forecast, review_jobs, settings
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.jobs import Job
from graphedit_core.workspace.reviews import Review

JOB_NAME = "repair"
MAX_SUGGESTION_COUNT = 100_000


def get_review_name(task: str) -> str:
    return f"repair-{task}"


def get_task_labels() -> dict[str, str]:
    """Return the tasks that the open network supports."""
    if forecast.is_available():
        return settings.REPAIR_TASK_LABELS | {settings.FORECAST_TASK: settings.FORECAST_LABEL}
    return settings.REPAIR_TASK_LABELS


def show_task_selector() -> str:
    labels = get_task_labels()
    binding = session.remembered("repair-task", get_default_task())
    if st.session_state[binding["key"]] not in labels:  # the time column was switched off
        st.session_state[binding["key"]] = get_default_task()
    return st.segmented_control(
        "What to look for",
        labels,
        format_func=labels.__getitem__,
        required=True,
        size="large",
        wrap=True,
        label_visibility="collapsed",
        **binding,
    )


def get_default_task() -> str:
    """Return the first task with an open review, or else the joint repair."""
    reviews = session.current().project.reviews
    return next((task for task in get_task_labels() if get_review_name(task) in reviews), "repair_network")


@session.action
def start_search(task: str) -> None:
    label = get_task_labels()[task]
    options = settings.get_repair_options(task)
    if task != settings.FORECAST_TASK:
        options["samples"] = 0
    origin = Provenance(
        title=f"{label} in the whole network",
        task=task,
        options=options,
        constraints=constraints.get_constraint_arguments() or None,
    )
    review_jobs.start_review_job(
        JOB_NAME,
        get_review_name(task),
        origin,
        title=f"Looking for {label.lower()}",
        queue_name=jobs.select_queue(session.current().network),
        max_row_count=MAX_SUGGESTION_COUNT,
    )


def collect_search() -> Job | None:
    return review_jobs.collect_review(JOB_NAME, lambda _: session.update_view(**{"repair-pair": None}))


def is_outdated(review: Review) -> bool:
    """Return whether the settings differ from those of `review`. Locks are ignored: they apply without a new run."""
    origin = review.provenance
    if any(origin.options.get(name) != value for name, value in settings.get_repair_options(origin.task).items()):
        return True
    used_constraints = origin.constraints or {}
    current_constraints = constraints.get_constraint_arguments()
    return any(used_constraints.get(name) != current_constraints.get(name) for name in ("between", "two_mode"))
