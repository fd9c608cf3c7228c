"""Rendering user-supplied strings as plain text.

Streamlit parses nearly every string as Markdown, and would fetch an image in a node's name. Any string that may hold
a name, a value or an error message goes through this module, `st.text`, `st.code`, a dataframe or a selectbox option.
"""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Literal

import numpy as np
import streamlit as st

Severity = Literal["error", "warning", "info"]


def show_notice(text: str, severity: Severity = "info") -> None:
    role = "alert" if severity == "error" else "status"
    st.html(f'<div class="notice {severity}" role="{role}">{escape(text)}</div>')


def show_heading(text: str) -> None:
    st.html(f'<div class="heading" role="heading" aria-level="3" title="{escape(text)}">{escape(text)}</div>')


def show_caption(text: str) -> None:
    st.html(f'<div class="caption">{escape(text)}</div>')


def show_table(rows: Iterable[Sequence[object]], header: Sequence[str] = ()) -> None:
    body = "".join(_format_row(row, "td") for row in rows)
    st.html(f'<table class="data-table">{_format_row(header, "th")}{body}</table>')


def show_counts(counts: dict[str, int]) -> None:
    """Show one line of counts. The keys of `counts` are singular nouns."""
    spans = [f"<span><b>{count:,}</b> {escape(pluralize(noun, count))}</span>" for noun, count in counts.items()]
    st.html(f'<div class="counts">{" ".join(spans)}</div>')


def pluralize(noun: str, count: int) -> str:
    return noun if count == 1 else f"{noun}s"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {pluralize(noun, count)}"


def format_time(time: float, *, is_date: bool) -> str:
    """Format a number, or seconds since the epoch if `is_date`."""
    return str(np.datetime64(round(time), "s")).replace("T", " ") if is_date else f"{time:.15g}"


def _format_row(cells: Sequence[object], tag: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
