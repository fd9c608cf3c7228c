"""The commands `info`, `convert` and `sample`, which use no model."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

import graphedit_core as ge
from graphedit_core.cli.arguments import Subparsers, add_command, add_json_and_force_options, add_network_command
from graphedit_core.cli.console import print_result, print_warnings
from graphedit_core.cli.inputs import open_network, read_network
from graphedit_core.cli.outputs import check_outputs
from graphedit_core.cli.results import write_network
from graphedit_core.cli.roles import apply_role_options, format_roles, roles_to_json


def register_commands(subparsers: Subparsers) -> None:
    add_network_command(subparsers, "info", _run_info, "summarise a network file")

    parser = add_network_command(subparsers, "convert", _run_convert, "write a network in another format")
    parser.add_argument("output", type=Path, help="the output file; its suffix selects the format")

    parser = add_command(subparsers, "sample", _run_sample, "write one of the app's sample networks to a file")
    parser.add_argument("name", help="such as social (a generated social network), karate or les-miserables")
    parser.add_argument("output", type=Path, help="the output file; its suffix selects the format")
    add_json_and_force_options(parser)


def _run_info(options: Namespace) -> None:
    read_result = open_network(options)
    roles = apply_role_options(read_result.network, options).roles
    summary = asdict(read_result.summary)
    summary["missing_from_node_table"] = len(read_result.unlisted_ids)
    summary["network_attributes"] = {str(name): str(value) for name, value in read_result.network.attributes.items()}
    lines = [f"{name.replace('_', ' ')}: {value}" for name, value in summary.items()]
    print_result(
        options, {**summary, "roles": roles_to_json(roles), "notes": read_result.notes}, [*lines, *format_roles(roles)]
    )


def _run_convert(options: Namespace) -> None:
    _write_and_report(options, read_network(options))


def _run_sample(options: Namespace) -> None:
    from graphedit_core.formats.samples import SAMPLES, load_sample

    check_outputs(options)
    network = load_sample(options.name)
    print_warnings([SAMPLES[options.name].credit])
    _write_and_report(options, network)


def _write_and_report(options: Namespace, network: ge.Network) -> None:
    write_network(options, network)
    print_result(options, {"output": str(options.output)}, [f"Wrote {options.output}."])
