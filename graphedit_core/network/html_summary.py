"""The HTML that a notebook displays for a network or a result. All text in it is escaped."""

from collections.abc import Iterable, Mapping
from html import escape

import pandas as pd

MAX_ROW_COUNT = 5
MAX_COLUMN_COUNT = 12
MAX_CELL_LENGTH = 60  # characters


def format_html_summary(title: str, lines: Iterable[str], tables: Mapping[str, pd.DataFrame]) -> str:
    """Return `title`, `lines`, and the first rows of each table under its key."""
    blocks = [f"<p><b>{escape(title)}</b></p>", *(f"<p>{escape(line)}</p>" for line in lines)]
    for caption, table in tables.items():
        head = table.iloc[:MAX_ROW_COUNT, :MAX_COLUMN_COUNT]
        if head.empty:
            continue
        if len(head) < len(table):
            caption += f", {len(head)} of {len(table):,} rows"
        if head.shape[1] < table.shape[1]:
            caption += f", {head.shape[1]} of {table.shape[1]:,} columns"
        cells = head.astype(object).map(_format_cell, na_action="ignore").fillna("")
        blocks += [f"<p>{escape(caption)}:</p>", cells.to_html(index=False, escape=True)]
    # The two classes keep MathJax 2 and 3 from typesetting text between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(blocks)}</div>'


def _format_cell(value: object) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[: MAX_CELL_LENGTH - 1]}…"
