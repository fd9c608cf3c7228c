"""Writing a command's output files, and reporting an edit."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import graphedit_core as ge
from graphedit_core.cli.console import format_evidence, print_result, print_warnings, to_json_records

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_PRINTED_ROW_COUNT = 20


def write_network(options: Namespace, network: ge.Network) -> None:
    """Write `network` to `options.output`, with a warning for any data that the format cannot store."""
    from graphedit_core.formats import losses

    print_warnings(f"{options.output}: {loss}" for loss in losses(network, options.output.name))
    ge.write(network, options.output, overwrite=options.force)


def write_table(options: Namespace, table: pd.DataFrame, path: Path) -> None:
    from graphedit_core.formats import save_bytes, serialize_table_to_csv

    save_bytes(serialize_table_to_csv(table), path, overwrite=options.force)


def write_edit(options: Namespace, edit: ge.Edit, accepted: pd.DataFrame) -> None:
    """Write the network with `accepted` applied to `--output`, and every suggestion to `--changes`."""
    if options.output:
        write_network(options, edit.apply(accepted))
    if options.changes:
        write_table(options, edit.suggestions, options.changes)


def report_edit(options: Namespace, edit: ge.Edit) -> None:
    """Select suggestions by `--top` and `--threshold`, write the requested files, and print the result."""
    if options.threshold is None and options.top is None:
        accepted = edit.get_recommended_changes()
    else:
        accepted = edit.select_changes(threshold=options.threshold or 0.0, top=options.top)
    write_edit(options, edit, accepted)

    result = _summarize_edit(options, edit, accepted)
    lines = _format_edit(options, edit, result)
    if options.json:
        result["suggestions"] = to_json_records(edit.suggestions.iloc[: options.top])
        result["samples"] = [to_json_records(sample) for sample in edit.samples]
    print_result(options, result, lines)


def format_changes(changes: pd.DataFrame) -> list[str]:
    """Return the table as text, with a sentence in place of each marker column."""
    from graphedit_core.network.base import DIRECTED_COLUMN
    from graphedit_core.network.markers import IMPUTED_WEIGHT_COLUMN

    descriptions = {
        DIRECTED_COLUMN: "Each row is one arc, from source to target.",
        IMPUTED_WEIGHT_COLUMN: "The weights are predicted.",
    }
    marker_columns = [name for name in descriptions if name in changes]
    formatters = {"weight": "{:g}".format}
    table = changes.drop(columns=marker_columns)
    text = table.to_string(index=False, na_rep="", float_format="{:.3f}".format, formatters=formatters)
    return [text, *(descriptions[name] for name in marker_columns if changes[name].any())]


def _summarize_edit(options: Namespace, edit: ge.Edit, accepted: pd.DataFrame) -> dict[str, Any]:
    from graphedit_core.network.changes import count_changed_rows
    from graphedit_core.tasks.forecast import Forecast

    # With --procedure noise, the scores are sample frequencies and not calibrated probabilities.
    is_calibrated = getattr(options, "procedure", None) != "noise"
    summary = {
        "accepted": len(accepted),
        "expected_right": float(accepted["probability"].sum()) if is_calibrated else None,
        "rates": edit.rates,
        "rate_sources": edit.rate_sources,
        "device": edit.device,
        "notes": edit.notes,
        "evidence": edit.evidence,
    }
    if isinstance(edit, Forecast):
        summary["horizon"] = edit.horizon if isinstance(edit.horizon, float) else str(edit.horizon)
    if "source" in accepted:
        row_counts = count_changed_rows(edit.network, accepted)
        summary["rows_added"] = row_counts.added
        summary["rows_deleted"] = row_counts.deleted
    return summary


def _format_edit(options: Namespace, edit: ge.Edit, summary: dict[str, Any]) -> list[str]:
    table = edit.suggestions.head(DEFAULT_PRINTED_ROW_COUNT if options.top is None else options.top)
    if "explanation" in table:  # the facts after it are too wide for a terminal
        table = table.loc[:, :"explanation"].drop(columns="reason")
    lines = [*format_changes(table), *edit.describe_rates()]
    if "horizon" in summary:
        lines.append(f"Horizon: {summary['horizon']} after the network's last time.")
    lines.append(format_evidence(edit.evidence))
    count_message = f"{summary['accepted']:,} of {len(edit.suggestions):,} suggestions pass"
    if summary["accepted"] == 0:
        lines.append(f"{count_message}.")
        lines.append(f"Wrote {options.output} with no change." if options.output else "No change is recommended.")
        return [*lines, *edit.notes]

    if summary["expected_right"] is not None:
        count_message += f", of which about {summary['expected_right']:,.0f} should be right"
    lines.append(f"{count_message}.")
    if "rows_added" in summary:
        lines.append(
            f"Rows of the edge table: {summary['rows_added']:,} to add, {summary['rows_deleted']:,} to delete."
        )
    lines.append(f"Applied them and wrote {options.output}." if options.output else "Add --output FILE to apply them.")
    return [*lines, *edit.notes]
