"""The sentences above a review: the rates or the horizon of its task, and the evidence that it used."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

import graphedit_core as ge

_DURATION_UNITS = ("day", "hour", "minute", "second")
_SOURCE_LABELS = {"given": "as given", "estimated": "estimated", "bounded": "assumed"}
_COLUMN_PREFIX = "column "  # of an item of `Edit.evidence`
_MAX_NAMED_COLUMN_COUNT = 3


def describe_edit(edit: ge.Edit) -> str:
    sentences = _describe_rates(edit)
    if isinstance(edit, ge.Forecast):
        sentences.append(f"The chance of a link within {format_horizon(edit.horizon)} of the last edge.")
    if len(edit.evidence) > 1 or sentences:
        sentences.append(f"Evidence: {format_evidence(edit.evidence)}.")
    return " ".join(sentences)


def _describe_rates(edit: ge.Edit) -> list[str]:
    """Abbreviate `Edit.describe_rates`, except for a sentence that reports no sign of errors."""
    kinds = [kind for kind in ("missing", "false") if edit.rate_sources[kind] != "unused"]
    sentences = []
    for kind, sentence in zip(kinds, edit.describe_rates(), strict=True):
        label = f"{kind.title()} edges:"
        brief = f"{label} {edit.rates[kind]:.1%}, {_SOURCE_LABELS[edit.rate_sources[kind]]}."
        sentences.append(brief if sentence.startswith(label) else sentence)
    return sentences


def format_evidence(evidence: Sequence[str]) -> str:
    """List the kinds of evidence, with a count in place of many node columns."""
    columns = [name for name in evidence if name.startswith(_COLUMN_PREFIX)]
    names = [name for name in evidence if name not in columns]
    if len(columns) > _MAX_NAMED_COLUMN_COUNT:
        return ", ".join([*names, f"{len(columns):,} node columns"])
    return ", ".join([*names, *(name.removeprefix(_COLUMN_PREFIX) for name in columns)])


def format_horizon(horizon: pd.Timedelta | float) -> str:
    """Format a duration in the largest unit that it reaches."""
    if not isinstance(horizon, pd.Timedelta):
        return f"{horizon:,.6g}"
    unit = next((unit for unit in _DURATION_UNITS if horizon >= pd.Timedelta(1, unit)), _DURATION_UNITS[-1])
    amount = round(horizon / pd.Timedelta(1, unit), 1)
    return f"{amount:,g} {unit}" if amount == 1 else f"{amount:,g} {unit}s"
