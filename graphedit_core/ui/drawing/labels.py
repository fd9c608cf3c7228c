"""Fitting long names into labels and legends."""

import textwrap

_MAX_LINE_COUNT = 4


def shorten_label(label: str, max_length: int) -> str:
    """Elide the middle, because similar names differ as often at the end as at the start."""
    if len(label) <= max_length:
        return label
    tail_length = (max_length - 1) // 2
    return f"{label[: max_length - 1 - tail_length]}…{label[-tail_length:]}"


def wrap_label(label: str, line_length: int) -> list[str]:
    return textwrap.wrap(shorten_label(label, _MAX_LINE_COUNT * line_length), line_length)
