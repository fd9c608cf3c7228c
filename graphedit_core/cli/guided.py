"""The commands `restyle` and `synthesize`, which use guided sampling."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path

import graphedit_core as ge
from graphedit_core.cli.arguments import (
    Subparsers,
    add_condition_option,
    add_ray_option,
    add_region_options,
    add_task_command,
    to_flag,
)
from graphedit_core.cli.console import format_evidence, format_output_message, print_result, to_json_records
from graphedit_core.cli.inputs import find_egonet, get_attributes, open_task_options, parse_conditions, read_network
from graphedit_core.cli.results import write_edit, write_network
from graphedit_core.errors import InputError

_TARGET_NAMES = ("degree_sum", "max_degree", "triangles")


def register_commands(subparsers: Subparsers) -> None:
    parser = add_task_command(subparsers, "restyle", _run_restyle, "change an egonet's edges to reach target counts")
    add_region_options(parser, required=True)
    group = parser.add_argument_group("targets", "Each is a count, or a difference such as +3 or -10.")
    for name in _TARGET_NAMES:
        group.add_argument(to_flag(name), metavar="COUNT")
    group.add_argument("--like", metavar="ID", help="take the other targets from this node's egonet")
    parser.add_argument("--guidance", default="exact", help="exact, or a regressor: gcn, gin or transformer")
    parser.add_argument("--samples", type=int, default=10, help="the number of samples, of which the best is kept")
    parser.add_argument("-o", "--output", type=Path, help="write the restyled network")
    parser.add_argument("--changes", type=Path, metavar="CSV", help="write the changes")

    parser = add_task_command(
        subparsers, "synthesize", _run_synthesize, "generate egonets in which most nodes meet two conditions"
    )
    add_condition_option(parser)
    add_ray_option(parser)
    parser.add_argument("--count", type=int, default=100, help="the number of egonets (default: 100)")
    parser.add_argument("--guidance", default="dual", help="dual, single (the first condition only) or none")
    parser.add_argument(
        "--classifier", default="exact", help="exact, or trained (the paper's method, which guarantees no majority)"
    )
    parser.add_argument(
        "--reference", default="majority", help="the real egonets to resemble: majority (those that have it) or all"
    )
    parser.add_argument("--fit", type=float, metavar="SECONDS", help="fit to the network's egonets first")
    parser.add_argument("-o", "--output", type=Path, help="write all the graphs, as one network")


def _run_restyle(options: Namespace) -> None:
    network = read_network(options)
    region = find_egonet(network, options.center, options)
    initial_counts = ge.region_style(network, region)
    targets = {}
    if options.like is not None:
        targets = ge.style_like(network, region, find_egonet(network, options.like, options))
    for name in _TARGET_NAMES:
        if text := getattr(options, name):
            targets[name] = _parse_target(text, initial_counts[name])
    if not targets:
        raise InputError("Give a target: --degree-sum, --max-degree, --triangles or --like.")

    with open_task_options(options) as task_options:
        edit = ge.restyle(network, region, targets, samples=options.samples, guidance=options.guidance, **task_options)
    write_edit(options, edit, edit.suggestions)

    lines = [
        f"{name}: before {initial_counts[name]:,}, target {target:,}, reached {edit.reached[name]:,}"
        for name, target in targets.items()
    ]
    lines.append(f"Changes among the {len(region):,} nodes: {len(edit.suggestions):,}")
    lines.append(format_evidence(edit.evidence))
    lines.append(format_output_message(options, "apply them"))
    result = get_attributes(edit, ("before", "targets", "reached", "notes", "evidence"))
    result["changes"] = to_json_records(edit.suggestions)
    print_result(options, result, [*lines, *edit.notes])


def _parse_target(text: str, initial_count: int) -> int:
    """Parse an absolute count, or a signed difference from `initial_count`."""
    try:
        target = int(text)
    except ValueError:
        raise InputError(f"A target is an integer, or a difference such as +3, not {text!r}.") from None
    if text.startswith(("+", "-")):
        target += initial_count
    return max(0, target)


def _run_synthesize(options: Namespace) -> None:
    conditions = parse_conditions(options)
    network = read_network(options)
    arguments = get_attributes(options, ("count", "guidance", "classifier", "reference", "ray"))
    with open_task_options(options) as task_options:
        if options.fit is not None:
            task_options["model"] = ge.fit(
                network, "synthesize", conditions=conditions, seconds=options.fit, **task_options
            )
        synthesis = ge.synthesize(network, conditions, **arguments, **task_options)
    if options.output:
        write_network(options, synthesis.combined)

    scores = {"graphs": len(synthesis.graphs), **ge.fidelity(synthesis).scores}
    descriptions = synthesis.graphs[0].attributes
    lines = [f"{name}: {description}" for name, description in descriptions.items()]
    lines += [f"{name}: {round(value, 4)}" for name, value in scores.items()]
    lines.append(format_output_message(options, "save the graphs"))
    print_result(options, {**descriptions, **scores, "notes": synthesis.notes}, [*lines, *synthesis.notes])
