"""Definitions of the arguments that several commands share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer, _SubParsersAction
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from graphedit_core.cli.roles import add_role_options

Subparsers: TypeAlias = "_SubParsersAction[Any]"
Handler = Callable[[Namespace], None]


def add_command(subparsers: Subparsers, name: str, handler: Handler, summary: str) -> ArgumentParser:
    parser: ArgumentParser = subparsers.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=handler)
    return parser


def add_network_command(subparsers: Subparsers, name: str, handler: Handler, summary: str) -> ArgumentParser:
    """Add a command that reads a network."""
    parser = add_command(subparsers, name, handler, summary)
    parser.add_argument("network", type=Path, help="a network file")
    add_json_and_force_options(parser)
    group = parser.add_argument_group("reading the file")
    group.add_argument("--nodes", type=Path, help="a node table")
    group.add_argument(
        "--read", action="append", default=[], metavar="OPTION=VALUE", help="a reading option, such as directed=true"
    )
    add_role_options(parser)
    return parser


def add_task_command(
    subparsers: Subparsers, name: str, handler: Handler, summary: str, *, is_seeded: bool = True
) -> ArgumentParser:
    """Add a command that runs a model on a network."""
    parser = add_network_command(subparsers, name, handler, summary)
    group = parser.add_argument_group("the model")
    group.add_argument("--model", type=Path, help="a fitted model (default: the pretrained model)")
    add_seed_and_device_options(group, is_seeded=is_seeded)
    return parser


def add_json_and_force_options(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--force", action="store_true", help="overwrite existing output files")


def add_seed_and_device_options(parser: _ActionsContainer, *, is_seeded: bool = True) -> None:
    if is_seeded:
        parser.add_argument("--seed", type=int, default=0, help="the random seed (default: 0)")
    add_device_option(parser)


def add_device_option(parser: _ActionsContainer) -> None:
    parser.add_argument("--device", help="cuda, mps or cpu (default: cuda if it is available, else cpu)")


def add_ray_option(parser: ArgumentParser) -> None:
    parser.add_argument("--ray", metavar="ADDRESS", help="distribute the work over this running Ray cluster")


def add_rate_option(parser: ArgumentParser, flag: str) -> None:
    parser.add_argument(
        flag,
        type=_parse_rate,
        default="auto",
        help="errors as a fraction of the true edges (default: auto, which estimates it)",
    )


def add_pair_constraint_options(parser: ArgumentParser, *, removes_edges: bool) -> None:
    group = parser.add_argument_group("constraints")
    group.add_argument("--between", nargs=3, metavar=("COLUMN", "A", "B"), help="only pairs of an A and a B")
    group.add_argument("--locked", type=Path, metavar="FILE", help="an edge list of pairs that must not change")
    if removes_edges:
        group.add_argument("--allow-disconnect", action="store_true", help="allow removals that split a component")
    parser.set_defaults(allow_disconnect=False)


def add_noise_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--noise",
        choices=["random", "nearby"],
        default="random",
        help="false edges join any two nodes (random), or nodes two hops apart (nearby)",
    )


def add_condition_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--condition",
        action="append",
        default=[],
        help="a node condition; synthesis takes two, such as 'income >= 90000' and 'hobby in golf, polo'",
    )


def add_region_options(parser: ArgumentParser, *, required: bool) -> None:
    group = parser.add_argument_group("the egonet" if required else "an egonet, instead of the whole network")
    group.add_argument("--center", metavar="ID", required=required, help="the id of the center node")
    group.add_argument("--hops", type=int, default=2, help="the radius (default: 2)")
    group.add_argument("--max-nodes", type=int, default=200, help="the maximum node count (default: 200)")


def add_selection_options(parser: ArgumentParser) -> None:
    """Add the options that `report_edit` reads."""
    group = parser.add_argument_group("the result")
    group.add_argument("--top", type=_parse_count, help="accept at most this many suggestions")
    group.add_argument(
        "--threshold",
        type=_parse_probability,
        help="the minimum probability of an accepted suggestion (default: 0.5, or 0 with --top)",
    )
    group.add_argument("-o", "--output", type=Path, help="write the network with the accepted suggestions applied")
    group.add_argument("--changes", type=Path, metavar="CSV", help="write all the ranked suggestions")


def to_flag(parameter_name: str) -> str:
    """Return the flag for an API parameter: `max_nodes` gives `--max-nodes`."""
    return f"--{parameter_name.replace('_', '-')}"


def _parse_count(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"expected a non-negative integer, not {text!r}")
    return int(text)


def _parse_rate(text: str) -> float | str:
    if text == "auto":
        return text
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"expected auto or a fraction such as 0.05, not {text!r}") from None


def _parse_probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise ArgumentTypeError(f"expected a probability from 0 to 1, not {text!r}")
