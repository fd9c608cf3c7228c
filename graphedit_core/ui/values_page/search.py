"""Running `ge.fill` in the background, and switching between its two reviews."""

from dataclasses import replace
from itertools import count

import numpy as np
import pandas as pd
import streamlit as st

from graphedit_core.network.columns import mask_blank_values
from graphedit_core.network.network import Network
from graphedit_core.ui import jobs, session, text
from graphedit_core.ui.widgets import nodes, review_jobs
from graphedit_core.workspace.history import Provenance
from graphedit_core.workspace.jobs import Job
from graphedit_core.workspace.reviews import Review

JOB_NAME = "values"
REVIEW_PREFIX = "values"  # each column has its own review for each value of `only`, so a search keeps all other ticks
TITLES = {"missing": "Missing values of", "wrong": "Corrections to"}
MAX_SUGGESTION_COUNT = 10_000


def show_search_buttons(column: str, *, busy: bool) -> None:
    missing_count = int(np.count_nonzero(mask_blank_values(session.current().network.nodes[column]).isna()))
    fill_help = "In-painting: suggests a value for each node that has none."
    st.button(
        f"Fill {text.format_count(missing_count, 'missing value')}",
        type="primary",
        help=fill_help if missing_count else "This column has no gaps.",
        disabled=busy or not missing_count,
        on_click=_start_search,
        args=[column, "missing"],
    )
    st.button(
        "Flag wrong values",
        type="primary",
        help="Lists the nodes whose links fit another value better.",
        disabled=busy,
        on_click=_start_search,
        args=[column, "wrong"],
    )


def collect_search() -> Job | None:
    return review_jobs.collect_review(JOB_NAME, select_review)


def select_review(review_name: str) -> None:
    column = session.current().project.reviews[review_name].provenance.options["column"]
    session.update_view(**{"values-review": review_name, "values-column": column, "values-node": None})


def get_open_review_names() -> list[str]:
    """Return the names of this page's open reviews, with the selected one first."""
    workspace = session.current()
    review_names = [name for name in workspace.project.reviews if name.startswith(REVIEW_PREFIX)]
    return sorted(review_names, key=lambda name: name != workspace.view_state.get("values-review"))


def show_review_heading(review_name: str, other_names: list[str]) -> None:
    """Show the title of the review, as a selector if other reviews are open."""
    titles = {name: session.current().project.reviews[name].provenance.title for name in [review_name, *other_names]}
    if not other_names:
        text.show_heading(titles[review_name])
        return
    st.session_state["open-list"] = review_name
    st.selectbox(
        "Open list",
        sorted(titles),
        format_func=titles.__getitem__,
        label_visibility="collapsed",
        key="open-list",
        on_change=lambda: select_review(st.session_state["open-list"]),
    )


@session.action
def _start_search(column: str, only: str) -> None:
    network = session.current().network

    review_jobs.start_review_job(
        JOB_NAME,
        _get_review_name(column, only),
        Provenance(title=f"{TITLES[only]} {column}", task="fill", options={"column": column, "only": only}),
        title="Reading the column",
        queue_name=jobs.select_queue(network),
        max_row_count=MAX_SUGGESTION_COUNT,
        postprocess=_add_evidence,
    )


def _get_review_name(column: str, only: str) -> str:
    """Return the name of the open review with these options, or else an unused name."""
    reviews = session.current().project.reviews
    for name in get_open_review_names():
        if reviews[name].provenance.options == {"column": column, "only": only}:
            return name
    names = (f"{REVIEW_PREFIX}-{number}" if number > 1 else REVIEW_PREFIX for number in count(1))
    return next(name for name in names if name not in reviews)


def _add_evidence(network: Network, review: Review) -> Review:
    options = review.provenance.options
    notes = list(review.notes)
    if review.suggestions.empty and options["only"] == "wrong":
        notes.append("No value looks wrong.")
    evidence = _describe_evidence(network, options["column"], review.suggestions)
    return replace(review, suggestions=review.suggestions.assign(evidence=evidence), notes=notes)


def _describe_evidence(network: Network, column: str, suggestions: pd.DataFrame) -> list[str]:
    classes, class_values = pd.factorize(mask_blank_values(network.nodes[column]))
    node_indices = network.get_node_indices(suggestions["node"])
    suggested_classes = class_values.get_indexer(suggestions["value"])
    descriptions = []
    for node_index, suggested, current in zip(node_indices, suggested_classes, suggestions["current"], strict=True):
        neighbor_classes = classes[nodes.get_neighbor_indices(network, node_index)]
        known_count = int(np.count_nonzero(neighbor_classes >= 0))
        noun = "neighbour" if known_count == len(neighbor_classes) else "known neighbour"
        description = "No known neighbours"
        if known_count:
            matching_count = np.count_nonzero(neighbor_classes == suggested)
            description = f"Fits {matching_count:,} of {text.format_count(known_count, noun)}"
        descriptions.append(description if pd.isna(current) else f"Replaces {current}. {description}")
    return descriptions
