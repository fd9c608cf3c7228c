"""The options that override column roles, and the display of the roles."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

import graphedit_core as ge

NO_COLUMN = "none"
MAX_LISTED_COLUMN_COUNT = 20  # for each kind; an embedding can have thousands of columns


def add_role_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("column roles", "Roles are inferred by default. `graphedit info` shows them.")
    group.add_argument("--weight", metavar="COLUMN", help=f"the edge column that holds weights, or {NO_COLUMN}")
    group.add_argument("--time", metavar="COLUMN", help=f"the edge column that holds times, or {NO_COLUMN}")
    group.add_argument(
        "--role",
        type=_parse_node_role,
        action="append",
        default=[],
        metavar="COLUMN=KIND",
        help="a node column's kind: category, number, coordinate, text, block or ignore (repeatable)",
    )


def apply_role_options(network: ge.Network, options: Namespace) -> ge.Network:
    """Return `network` with the overrides in `--weight`, `--time` and `--role`."""
    overrides: dict[str, Any] = {}
    for role in ("weight", "time"):
        column = getattr(options, role)
        if column is not None:
            overrides[role] = None if column == NO_COLUMN else column
    if options.role:
        overrides["nodes"] = dict(options.role)
    return network.with_roles(**overrides) if overrides else network


def roles_to_json(roles: ge.ColumnRoles) -> dict[str, Any]:
    return {**roles.to_overrides(), "notes": list(roles.notes)}


def format_roles(roles: ge.ColumnRoles) -> list[str]:
    """Return one line for each edge role and each kind of node column, followed by the notes."""
    lines = [f"weight column: {roles.weight or NO_COLUMN}", f"time column: {roles.time or NO_COLUMN}"]
    for kind in dict.fromkeys(roles.nodes.values()):
        columns = [name for name, column_kind in roles.nodes.items() if column_kind == kind]
        line = f"node columns ({kind}): {', '.join(columns[:MAX_LISTED_COLUMN_COUNT])}"
        if len(columns) > MAX_LISTED_COLUMN_COUNT:
            line += f" and {len(columns) - MAX_LISTED_COLUMN_COUNT:,} more"
        lines.append(line)
    return [*lines, *roles.notes]


def _parse_node_role(text: str) -> tuple[str, str]:
    column, separator, kind = text.rpartition("=")  # a column name can contain "="
    if not separator:
        raise ArgumentTypeError(f"expected COLUMN=KIND, not {text!r}")
    return column, kind
