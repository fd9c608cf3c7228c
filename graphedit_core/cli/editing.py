"""The commands `repair`, `expand`, `denoise` and `forecast`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import graphedit_core as ge
from graphedit_core.cli.arguments import (
    Subparsers,
    add_noise_option,
    add_pair_constraint_options,
    add_rate_option,
    add_ray_option,
    add_region_options,
    add_selection_options,
    add_task_command,
)
from graphedit_core.cli.inputs import (
    find_egonet,
    get_attributes,
    open_task_options,
    parse_constraints,
    read_network,
    read_pairs,
)
from graphedit_core.cli.results import report_edit
from graphedit_core.errors import InputError

# Each command defines a subset of these, and passes them to its task under the same names.
_TASK_PARAMETERS = (
    "rate",
    "missing_rate",
    "false_rate",
    "noise",
    "procedure",
    "samples",
    "ray",
    "horizon",
    "include_repeats",
)


def register_commands(subparsers: Subparsers) -> None:
    parser = add_task_command(subparsers, "repair", _run_edit, "find missing and false edges together")
    parser.set_defaults(function_name="repair_network")
    add_rate_option(parser, "--missing-rate")
    add_rate_option(parser, "--false-rate")
    _add_repair_options(parser, removes_edges=True)

    parser = add_task_command(subparsers, "expand", _run_edit, "find missing edges")
    parser.set_defaults(function_name="expand")
    add_rate_option(parser, "--rate")
    _add_procedure_option(parser)
    _add_repair_options(parser, removes_edges=False)

    parser = add_task_command(subparsers, "denoise", _run_edit, "find false edges")
    parser.set_defaults(function_name="denoise")
    add_rate_option(parser, "--rate")
    _add_procedure_option(parser)
    _add_repair_options(parser, removes_edges=True)

    parser = add_task_command(subparsers, "forecast", _run_edit, "rank the pairs that will link next")
    parser.set_defaults(function_name="forecast_edges", explain=False)
    parser.add_argument(
        "--horizon",
        metavar="DURATION",
        help="such as '30 days', or a number if the times are numbers (default: until the links grow by a ninth)",
    )
    parser.add_argument("--include-repeats", action="store_true", help="also rank pairs that are already linked")
    _add_edit_options(parser, removes_edges=False)


def _add_procedure_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--procedure",
        choices=["observed", "noise"],
        default="observed",
        help="start sampling from the observed graph, or from pure noise as in SGDM's Algorithm 2",
    )


def _add_repair_options(parser: ArgumentParser, *, removes_edges: bool) -> None:
    if removes_edges:
        add_noise_option(parser)
    parser.add_argument("--samples", type=int, default=0, help="the number of sampled graphs to include in --json")
    parser.add_argument(
        "--feedback", type=Path, metavar="FILE", help="reviewed pairs to learn from: source, target and is_edge"
    )
    parser.add_argument("--explain", action="store_true", help="add the strongest reason for each suggestion")
    add_ray_option(parser)
    _add_edit_options(parser, removes_edges=removes_edges)


def _add_edit_options(parser: ArgumentParser, *, removes_edges: bool) -> None:
    add_region_options(parser, required=False)
    add_selection_options(parser)
    add_pair_constraint_options(parser, removes_edges=removes_edges)


def _run_edit(options: Namespace) -> None:
    network = read_network(options)
    region = None if options.center is None else find_egonet(network, options.center, options)
    constraints = parse_constraints(network, options)
    arguments = get_attributes(options, [name for name in _TASK_PARAMETERS if name in options])
    if getattr(options, "feedback", None):
        arguments["feedback"] = read_pairs(options.feedback, network, options, has_labels=True)
    run_task = getattr(ge, options.function_name)
    with open_task_options(options) as task_options:
        if options.explain:
            _check_explainable(options, task_options["model"])
        edit = run_task(network, region=region, constraints=constraints, **arguments, **task_options)
        if options.explain:
            edit = _add_reasons(edit, arguments, task_options)
    report_edit(options, edit)


def _check_explainable(options: Namespace, model: ge.Model | None) -> None:
    if getattr(options, "procedure", None) == "noise":
        raise InputError("--explain splits the model's scores, and --procedure noise counts samples instead.")
    if model is not None and model.sgdm_config is not None:
        raise InputError("--explain does not support a model with a chosen backbone, sampler or context.")


def _add_reasons(edit: ge.Edit, arguments: dict[str, Any], task_options: dict[str, Any]) -> ge.Edit:
    from graphedit_core.tasks.change_reasons import explain_changes

    query_options = {name: value for name, value in task_options.items() if name != "seed"}
    reasons = explain_changes(edit.network, edit.suggestions, arguments, **query_options)
    notes = list(edit.notes)
    if len(reasons) < len(edit.suggestions):
        notes.append(f"Only the first {len(reasons):,} suggestions have a reason.")
    if "feedback" in arguments:
        notes.append("The reasons do not include what was learned from the feedback.")
    return replace(edit, suggestions=edit.suggestions.join(reasons.convert_dtypes()), notes=notes)
