"""The options of `ge.forecast_edges`, and the repeats that a forecast lists."""

import streamlit as st

from graphedit_core.network.changes import count_stored_edges, get_change_pairs
from graphedit_core.network.roles import get_encoded_columns
from graphedit_core.ui import session, text
from graphedit_core.ui.widgets import settings
from graphedit_core.workspace.reviews import Review

MAX_REPEAT_COUNT = 200  # rows shown


def is_available() -> bool:
    return session.current().project.original.roles.time is not None


def show_option_inputs() -> None:
    time_is_date = get_encoded_columns(session.current().project.original).time_is_date
    unit = "A duration, such as 30 days or 12 hours." if time_is_date else "A number, in the unit of the time column."
    st.text_input(
        "Horizon",
        placeholder="Automatic",
        max_chars=40,
        help=f"How far past the last edge to forecast. {unit} If empty, the time for a ninth more linked pairs.",
        **settings.bind_setting("horizon"),
    )
    st.checkbox("Include pairs that are already linked", **settings.bind_setting("include-repeats"))


def has_repeats(review: Review) -> bool:
    return review.provenance.task == settings.FORECAST_TASK and bool(review.provenance.options.get("include_repeats"))


def show_repeats(review: Review) -> None:
    """List the forecast pairs that were already linked. The review list omits them, because they change nothing."""
    original = session.current().project.original
    repeats = review.suggestions[count_stored_edges(original, review.suggestions) > 0]
    with st.popover(f"Repeats: {text.format_count(len(repeats), 'linked pair')}", width="stretch"):
        text.show_caption("The chance that each links again. They are in the network, so there is nothing to apply.")
        repeats = repeats.head(MAX_REPEAT_COUNT)
        separator = " → " if original.directed else " \N{EN DASH} "
        titles = [separator.join(original.display_names.iloc[pair]) for pair in get_change_pairs(original, repeats)]
        text.show_table(zip(titles, repeats["probability"].map("{:.0%}".format), strict=True), ["Pair", "Chance"])
