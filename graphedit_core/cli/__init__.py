"""The `graphedit` command. Without arguments it starts the app; its subcommands mirror the API.

Modules in this package import pandas and torch only inside functions, so that `--help` starts quickly.
"""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from typing import NoReturn

from graphedit_core.cli import attributes, editing, files, guided, models, queries, serving, twins
from graphedit_core.cli.console import escape_unencodable_output, print_warnings
from graphedit_core.errors import GraphEditError

EXIT_SUCCESS = 0
EXIT_INVALID_INPUT = 2
EXIT_INTERRUPTED = 130
_COLLECTION_THRESHOLD = 100_000  # net allocations of container objects between collections


class _SingleLineErrorParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_INVALID_INPUT, f"{self.prog}: {message}\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _SingleLineErrorParser(
        prog="graphedit", description="Repair and synthesise networks. With no command, start the app."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for module in (serving, files, editing, queries, guided, twins, attributes, models):
        module.register_commands(subparsers)
    return parser


def _reduce_garbage_collection() -> None:
    """Importing torch creates many objects, and the collector would scan them repeatedly and again at exit."""
    gc.set_threshold(_COLLECTION_THRESHOLD)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv[1:]`), and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        if arguments and arguments[0] != "serve":
            _reduce_garbage_collection()
    escape_unencodable_output()
    options = build_parser().parse_args(list(arguments) or ["serve"])
    try:
        options.run(options)
    except (GraphEditError, OSError) as error:
        print_warnings([" ".join(["graphedit:", *str(error).splitlines()])])
        return EXIT_INVALID_INPUT
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    return EXIT_SUCCESS
