"""The commands `fill` and `what-if`, which edit node values."""

from argparse import Namespace
from pathlib import Path

import graphedit_core as ge
from graphedit_core.cli.arguments import Subparsers, add_selection_options, add_task_command
from graphedit_core.cli.console import format_evidence, format_output_message, print_result, to_json_records
from graphedit_core.cli.inputs import get_attributes, match_stored_value, open_task_options, read_network
from graphedit_core.cli.results import format_changes, report_edit, write_network


def register_commands(subparsers: Subparsers) -> None:
    parser = add_task_command(
        subparsers, "fill", _run_fill, "impute missing values in a node column, or flag likely errors"
    )
    parser.set_defaults(writes_node_values=True)
    parser.add_argument("column", help="a categorical node column")
    parser.add_argument(
        "--values",
        choices=["missing", "wrong", "all"],
        default="missing",
        help="which values to suggest changes to (default: missing)",
    )
    parser.add_argument("--rate", type=float, default=0.05, help="the assumed error rate of the known values")
    add_selection_options(parser)

    parser = add_task_command(subparsers, "what-if", _run_what_if, "change a node's value, and resample its edges")
    parser.set_defaults(writes_node_values=True)
    parser.add_argument("node", help="the node's id")
    parser.add_argument("column", help="a categorical node column")
    parser.add_argument("value", help="the node's new value")
    parser.add_argument("-o", "--output", type=Path, help="write the changed network")


def _run_fill(options: Namespace) -> None:
    network = read_network(options)
    only = None if options.values == "all" else options.values
    with open_task_options(options) as task_options:
        edit = ge.fill(network, options.column, only=only, rate=options.rate, **task_options)
    report_edit(options, edit)


def _run_what_if(options: Namespace) -> None:
    network = read_network(options)
    node = match_stored_value(options.node, network.ids)
    with open_task_options(options) as task_options:
        edit = ge.what_if(network, node, options.column, options.value, samples=1, **task_options)
    changes = edit.samples[0]
    if options.output:
        write_network(options, edit.apply(changes))
    edge_changes = changes.iloc[1:].dropna(axis="columns", how="all")  # row 0 sets the node's value
    lines = [
        *(format_changes(edge_changes) if len(edge_changes) else ["The node's links already fit the new value."]),
        format_evidence(edit.evidence),
        format_output_message(options, "apply the changes"),
        *edit.notes,
    ]
    result = get_attributes(edit, ("device", "notes", "evidence"))
    print_result(options, {"changes": to_json_records(changes), **result}, lines)
