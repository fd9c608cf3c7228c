"""Conversion of parsed arguments to the inputs of the API: networks, regions, conditions and task options."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import graphedit_core as ge
from graphedit_core.cli.console import open_progress_bar, print_warnings
from graphedit_core.cli.outputs import check_outputs
from graphedit_core.cli.quoting import quote_argument
from graphedit_core.cli.roles import apply_role_options
from graphedit_core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from graphedit_core.formats.options import ReadResult

_BOOLEAN_READ_OPTIONS = ("directed", "lone_nodes", "two_mode")
_MAX_LISTED_CHOICE_COUNT = 8


def open_network(options: Namespace) -> ReadResult:
    """Read `options.network`. The output paths are validated first, so that an invalid path fails immediately."""
    from graphedit_core.formats import AmbiguousInput
    from graphedit_core.formats.reading import open_paths

    check_outputs(options)
    try:
        read_result = open_paths(options.network, options.nodes, **parse_read_options(options.read))
    except AmbiguousInput as error:
        choices = list(error.choices)[:_MAX_LISTED_CHOICE_COUNT]
        flags = " or ".join("--read " + quote_argument(f"{error.option}={choice}") for choice in choices)
        raise InputError(f"{error.question} Add {flags}.") from error
    print_warnings(read_result.notes)
    return read_result


def read_network(options: Namespace) -> ge.Network:
    """Read `options.network`, and apply the role options."""
    return apply_role_options(open_network(options).network, options)


def parse_read_options(assignments: Iterable[str]) -> dict[str, Any]:
    """Convert the values of `--read` to keyword arguments of `open_paths`."""
    from graphedit_core.formats import ReadOptions

    known_names = [field.name for field in fields(ReadOptions)]
    read_options = {}
    for assignment in assignments:
        name, separator, value = assignment.partition("=")
        if not separator:
            raise InputError(f"Expected NAME=VALUE, not {assignment!r}.")
        name = name.strip()
        if name not in known_names:
            raise InputError(f"--read has no option {name!r}. It has {', '.join(known_names)}.")
        read_options[name] = _parse_read_value(name, value)
    return read_options


def _parse_read_value(name: str, value: str) -> Any:
    if name in _BOOLEAN_READ_OPTIONS:
        if value.lower() not in ("true", "false"):
            raise InputError(f"{name} must be true or false, not {value!r}.")
        return value.lower() == "true"
    if name == "header" and value.isdecimal():
        return int(value)
    return value


def match_stored_value(text: str, values: Iterable[Hashable]) -> Hashable:
    """Return the element of `values` whose string form is `text`, or else `text`. A file can store ids as numbers."""
    return next((value for value in values if str(value) == text), text)


def find_egonet(network: ge.Network, center: str, options: Namespace) -> list[Hashable]:
    """Return the egonet of the node whose id is `center`, bounded by `--hops` and `--max-nodes`."""
    center_id = match_stored_value(center, network.ids)
    return ge.egonet(network, center_id, hops=options.hops, max_nodes=options.max_nodes)


def read_pairs(path: Path, network: ge.Network, options: Namespace, *, has_labels: bool = False) -> pd.DataFrame:
    """Read a table of pairs of the nodes of `network`. Of the `--read` options, only `encoding` applies to it."""
    from graphedit_core.formats.limits import DEFAULT_LIMITS
    from graphedit_core.formats.pair_files import read_pair_file
    from graphedit_core.formats.reading import read_file

    encoding = parse_read_options(options.read).get("encoding")
    pair_file = read_pair_file(read_file(path, DEFAULT_LIMITS), network, has_labels=has_labels, encoding=encoding)
    print_warnings(f"{path}: {note}" for note in pair_file.notes)
    return pair_file.pairs


def parse_constraints(network: ge.Network, options: Namespace) -> ge.Constraints:
    locked_pairs = []
    if options.locked:
        locked_pairs = list(read_pairs(options.locked, network, options).itertuples(index=False, name=None))
    return ge.Constraints(
        between=_parse_between(network, options),
        locked=locked_pairs,
        keep_connected=False if options.allow_disconnect else None,
    )


def _parse_between(network: ge.Network, options: Namespace) -> tuple[str, Hashable, Hashable] | None:
    from graphedit_core.network.columns import get_node_column

    if not options.between:
        return None
    column, first_value, second_value = options.between
    values = get_node_column(network, column).dropna().unique()
    return column, match_stored_value(first_value, values), match_stored_value(second_value, values)


def parse_conditions(options: Namespace) -> list[ge.Condition]:
    if len(options.condition) != 2:
        raise InputError('Give --condition twice, as in --condition "age >= 30" --condition "hobby = golf".')
    return [ge.Condition.parse(text) for text in options.condition]


@contextmanager
def open_task_options(options: Namespace) -> Iterator[dict[str, Any]]:
    """Yield the keyword arguments that every task takes, with a progress bar that is closed on exit."""
    model = ge.Model.load(options.model) if options.model else None
    with open_progress_bar() as progress:
        task_options = {"model": model, "device": options.device, "progress": progress}
        if "seed" in options:
            task_options["seed"] = options.seed
        yield task_options


def get_attributes(source: object, names: Iterable[str]) -> dict[str, Any]:
    """Return the attributes `names` of `source` as a dictionary."""
    return {name: getattr(source, name) for name in names}
