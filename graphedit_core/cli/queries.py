"""The commands `score`, `explain` and `recommend`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

import graphedit_core as ge
from graphedit_core.cli.arguments import (
    Subparsers,
    add_noise_option,
    add_pair_constraint_options,
    add_rate_option,
    add_task_command,
)
from graphedit_core.cli.console import format_output_message, print_result, to_json_records
from graphedit_core.cli.inputs import (
    match_stored_value,
    open_task_options,
    parse_constraints,
    read_network,
    read_pairs,
)
from graphedit_core.cli.results import DEFAULT_PRINTED_ROW_COUNT, format_changes, write_table

if TYPE_CHECKING:
    import pandas as pd

_PRINTED_COLUMNS = ["source", "target", "observed", "probability", "explanation"]


def register_commands(subparsers: Subparsers) -> None:
    for name, function_name, summary in (
        ("score", "score_pairs", "compute the probability that each given pair is an edge"),
        ("explain", "explain_pairs", "score given pairs, and split each score among the kinds of evidence"),
    ):
        parser = add_task_command(subparsers, name, _run_pair_query, summary, is_seeded=False)
        parser.set_defaults(function_name=function_name)
        parser.add_argument("pairs", type=Path, help="a table with a source and a target in each row")
        add_noise_option(parser)
        _add_query_options(parser)

    parser = add_task_command(
        subparsers, "recommend", _run_recommend, "recommend new edges for each node", is_seeded=False
    )
    parser.add_argument(
        "--node", action="append", metavar="ID", help="a node to recommend for (repeatable; default: every node)"
    )
    parser.add_argument("--top-k", type=int, default=5, help="the number of edges for each node (default: 5)")
    _add_query_options(parser)
    add_pair_constraint_options(parser, removes_edges=False)


def _add_query_options(parser: ArgumentParser) -> None:
    parser.set_defaults(writes_table=True)
    add_rate_option(parser, "--rate")
    parser.add_argument("-o", "--output", type=Path, metavar="CSV", help="write every row and column")


def _run_pair_query(options: Namespace) -> None:
    network = read_network(options)
    pairs = read_pairs(options.pairs, network, options)
    run_query = getattr(ge, options.function_name)
    with open_task_options(options) as task_options:
        table = run_query(network, pairs, rate=options.rate, noise=options.noise, **task_options)
    _report_table(options, table)


def _run_recommend(options: Namespace) -> None:
    network = read_network(options)
    nodes = None if options.node is None else [match_stored_value(text, network.ids) for text in options.node]
    constraints = parse_constraints(network, options)
    with open_task_options(options) as task_options:
        table = ge.recommend_edges(
            network, nodes, top_k=options.top_k, rate=options.rate, constraints=constraints, **task_options
        )
    _report_table(options, table)


def _report_table(options: Namespace, table: pd.DataFrame) -> None:
    if options.output:
        write_table(options, table, options.output)
    printed = table.filter(_PRINTED_COLUMNS).head(DEFAULT_PRINTED_ROW_COUNT)
    lines = format_changes(printed) if len(table) else ["There are no pairs."]
    if len(printed) < len(table):
        lines.append(f"These are the first {len(printed)} of {len(table):,} rows.")
    lines.append(format_output_message(options, "write the whole table"))
    print_result(options, {"pairs": to_json_records(table)} if options.json else {}, lines)
