"""Removal of non-data rows from an edge table, and diagnostics for suspicious values."""

import re

import numpy as np
import pandas as pd

from graphedit_core.formats.column_names import TOTAL_LABEL_PATTERN
from graphedit_core.formats.options import Diagnostic
from graphedit_core.formats.text_columns import is_number
from graphedit_core.network.network import ENDPOINT_COLUMNS, Network

_FOOTER_PATTERN = re.compile(
    r"(exported|generated|created|printed) (by|on|at|from)\b|(source|notes?):|©", re.IGNORECASE
)


def drop_non_data_rows(rows: pd.DataFrame, endpoint_columns: list[str]) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Drop a leading row of units, and a trailing footer or row of totals."""
    diagnostics: list[Diagnostic] = []
    if len(rows) < 2:
        return rows, diagnostics
    if _starts_with_units(rows, endpoint_columns):
        diagnostics.append(Diagnostic(f"Skipped the units on line {rows.index[0]}."))
        rows = rows.iloc[1:]
    if _ends_with_footer(rows, endpoint_columns):
        diagnostics.append(Diagnostic(f"Skipped the footer on line {rows.index[-1]}."))
        rows = rows.iloc[:-1]
    elif _ends_with_totals(rows, endpoint_columns):
        diagnostics.append(Diagnostic(f"Skipped the totals on line {rows.index[-1]}."))
        rows = rows.iloc[:-1]
    return rows, diagnostics


def strip_float_suffixes(edges: pd.DataFrame) -> tuple[pd.DataFrame, list[Diagnostic]]:
    """Read "7.0" as "7" if pandas wrote one endpoint column as floats, which would duplicate every node."""
    for endpoint, other_endpoint in (ENDPOINT_COLUMNS, ENDPOINT_COLUMNS[::-1]):
        if not edges[endpoint].head().str.endswith(".0").any():
            continue
        has_only_floats = edges[endpoint].dropna().str.fullmatch(r"[0-9]+\.0").all()
        if has_only_floats and edges[other_endpoint].dropna().str.fullmatch("[0-9]+").all():
            message = f"Every {endpoint} ends in .0 and no {other_endpoint} does, so 7.0 is read as the node 7."
            return edges.assign(**{endpoint: edges[endpoint].str.removesuffix(".0")}), [Diagnostic(message)]
    return edges, []


def diagnose_values(network: Network) -> list[Diagnostic]:
    """Report non-numeric weights, ids in scientific notation, and near-duplicate ids."""
    diagnostics = []
    weights = network.edges.get("weight")
    if weights is not None and weights.dtype == "str":
        invalid_weight = next((weight for weight in weights.dropna() if not is_number(weight)), None)
        if invalid_weight is not None:
            diagnostics.append(Diagnostic(f"The weights are kept as text, because {invalid_weight!r} is not a number."))
    ids = network.ids
    rounded_ids = ids[ids.str.fullmatch(r"[0-9](\.[0-9]+)?E\+[0-9]+")]
    if len(rounded_ids):
        message = f"The id {rounded_ids[0]!r} looks like a long number that a spreadsheet rounded, which merges nodes."
        diagnostics.append(Diagnostic(message))
    canonical_ids = ids if ids.str.isascii().all() else ids.str.normalize("NFKC")
    canonical_ids = canonical_ids.str.lower().str.removesuffix(".0").str.rstrip(".")
    duplicate_mask = canonical_ids.duplicated()
    if duplicate_mask.any():
        similar_ids = ids[canonical_ids == canonical_ids[duplicate_mask.argmax()]]
        message = f"Ids such as {similar_ids[0]!r} and {similar_ids[1]!r} look alike, and are read as different nodes."
        diagnostics.append(Diagnostic(message, is_warning=False))
    return diagnostics


def _starts_with_units(rows: pd.DataFrame, endpoint_columns: list[str]) -> bool:
    if not all(re.fullmatch(r"-|[(\[].{1,12}[)\]]", cell) for cell in rows.iloc[0].dropna()):
        return False
    return not any(rows[name].iloc[1:].str.match(r"-$|[(\[]").any() for name in endpoint_columns)


def _ends_with_footer(rows: pd.DataFrame, endpoint_columns: list[str]) -> bool:
    last_row = rows.iloc[-1].dropna()
    follows_blank_line = len(rows) > 1 and rows.index[-1] > rows.index[-2] + 1
    if not follows_blank_line or not _FOOTER_PATTERN.match(last_row.iloc[0]):
        return False
    return not rows.iloc[:-1][endpoint_columns].isin(list(last_row)).any(axis=None)


def _ends_with_totals(rows: pd.DataFrame, endpoint_columns: list[str]) -> bool:
    last_row = rows.iloc[-1].dropna()
    body = rows.iloc[:-1]
    words = [cell for cell in last_row if not is_number(cell)]
    if len(words) != 1 or not TOTAL_LABEL_PATTERN.fullmatch(words[0]):
        return False
    if body[endpoint_columns].isin(words).any(axis=None):
        return False
    return any(
        np.isclose(pd.to_numeric(body[name].str.replace(",", "."), errors="coerce").sum(), float(total))
        for name, total in last_row.str.replace(",", ".").items()
        if is_number(total)
    )
