"""Quoting of the arguments that a hint tells the user to type."""

import re
import shlex
import sys

_UNQUOTED_PATTERN = re.compile(r"[\w=.-]+")
_SPECIAL_IN_DOUBLE_QUOTES_PATTERN = re.compile(r'["$`\\!%]')


def quote_argument(argument: str) -> str:
    """Quote `argument` for both cmd.exe and POSIX shells or, where their rules differ, for this system's shell."""
    if _UNQUOTED_PATTERN.fullmatch(argument):
        return argument
    if not _SPECIAL_IN_DOUBLE_QUOTES_PATTERN.search(argument):
        return f'"{argument}"'
    if sys.platform != "win32":
        return shlex.quote(argument)
    # cmd.exe expands %NAME% inside quotes too. The C runtime halves the backslashes that precede a quote.
    segments = [re.sub(r'(\\+)(?="|$)', r"\1\1", segment).replace('"', '""') for segment in argument.split("%")]
    return "^%".join(f'"{segment}"' if segment else "" for segment in segments)
