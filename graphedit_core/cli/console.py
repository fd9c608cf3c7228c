"""Terminal output: results on standard output, and warnings and progress on standard error."""

from __future__ import annotations

import io
import json
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from graphedit_core.progress import ProgressCallback, Update

if TYPE_CHECKING:
    import pandas as pd


def escape_unencodable_output() -> None:
    """Print an escape sequence for a character that the encoding lacks. Windows redirects output in a code page."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def print_result(options: Namespace, json_result: Mapping[str, Any], text_lines: Iterable[str]) -> None:
    """Print `json_result` if `--json` is set, and `text_lines` otherwise."""
    if options.json:
        print(json.dumps(json_result))
    else:
        print(_replace_control_characters("\n".join(text_lines)))


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        print(_replace_control_characters(warning), file=sys.stderr)


def format_output_message(options: Namespace, action: str) -> str:
    """Return a line that names the written file or, without `--output`, says how to perform `action`."""
    return f"Wrote {options.output}." if options.output else f"Add --output FILE to {action}."


def format_evidence(evidence: Iterable[str]) -> str:
    return f"Evidence: {', '.join(evidence)}."


def to_json_records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", default_handler=str))


@contextmanager
def open_progress_bar() -> Iterator[ProgressCallback]:
    """Yield a callback that draws a progress bar if standard error is a terminal."""
    from tqdm import tqdm

    with tqdm(total=1.0, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:

        def update_bar(update: Update) -> None:
            description = update.message
            if update.loss is not None:
                description += f", loss {update.loss:.3f}"
            bar.set_description_str(description, refresh=False)
            bar.update(update.fraction - bar.n)

        yield update_bar


def _replace_control_characters(text: str) -> str:
    """Names read from a file can contain escape sequences, which a terminal would interpret."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)
