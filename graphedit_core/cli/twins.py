"""The command `generate`, which samples a synthetic twin of a whole network."""

from argparse import ArgumentTypeError, Namespace
from dataclasses import asdict
from pathlib import Path

import graphedit_core as ge
from graphedit_core.cli.arguments import Subparsers, add_task_command
from graphedit_core.cli.console import format_output_message, print_result, to_json_records
from graphedit_core.cli.inputs import get_attributes, open_task_options, read_network
from graphedit_core.cli.results import write_network


def register_commands(subparsers: Subparsers) -> None:
    parser = add_task_command(subparsers, "generate", _run_generate, "generate a synthetic twin of the whole network")
    parser.add_argument("-o", "--output", type=Path, help="write the twin")
    parser.add_argument(
        "--epsilon",
        type=_parse_epsilon,
        default=1.0,
        help="the budget of edge differential privacy (default: 1), or 'none' for a closer twin that is not private",
    )
    parser.add_argument("--fit", type=float, metavar="SECONDS", help="fit to the network first; needs --epsilon none")
    parser.add_argument(
        "--detail", type=int, help="the spectral rank, 2 to 16: higher keeps finer communities; needs --epsilon none"
    )
    parser.add_argument("--keep-ids", action="store_true", help="give each node the id of its original")
    parser.add_argument("--keep-columns", nargs="+", default=[], metavar="COLUMN", help="copy these node columns")


def _run_generate(options: Namespace) -> None:
    from graphedit_core.privacy.disclosure import describe_disclosure, describe_guarantee  # slow to import

    for name in ("fit", "detail"):
        if options.epsilon is not None and getattr(options, name) is not None:
            raise ge.InputError(
                f"--{name} reads the real edges without noise, so the twin cannot be private. "
                "Omit it, or add --epsilon none."
            )
    network = read_network(options)
    arguments = get_attributes(options, ("epsilon", "detail", "keep_ids", "keep_columns"))
    with open_task_options(options) as task_options:
        if options.fit is not None:
            task_options["model"] = ge.fit(network, "generate", seconds=options.fit, **task_options)
        twin = ge.twin(network, **arguments, **task_options)
    if options.output:
        write_network(options, twin.network)

    statistics = ge.compare(network, twin.network)
    lines = [
        statistics.to_string(float_format=_format_statistic, na_rep="-"),
        describe_disclosure(twin.disclosure),
        describe_guarantee(twin.epsilon),
        format_output_message(options, "save it"),
        *twin.notes,
    ]
    result = {
        "statistics": to_json_records(statistics.reset_index(names="statistic")),
        "disclosure": asdict(twin.disclosure),
        **get_attributes(twin, ("epsilon", "copied", "detail", "subgraphs", "device", "notes")),
    }
    print_result(options, result, lines)


def _parse_epsilon(text: str) -> float | None:
    if text.lower() == "none":
        return None
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"expected a number or 'none', not {text!r}") from None


def _format_statistic(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:,.3f}"
