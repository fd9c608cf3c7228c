"""Validation of a command's output paths. It runs before any computation, so an error discards no result."""

import os
import tempfile
from argparse import Namespace
from pathlib import Path

from graphedit_core.errors import InputError

EDGE_ONLY_SUFFIXES = ("csv", "parquet")
_NETWORK = "network"
_MODEL = "model"
_SUGGESTIONS = "table of suggestions"
_RESULTS = "table of results"
_TABLE_FLAGS = {_SUGGESTIONS: "--changes", _RESULTS: "--output"}
_INPUT_KINDS = {
    "network": _NETWORK,
    "nodes": "node table",
    "locked": "list of locked pairs",
    "pairs": "list of pairs",
    "feedback": "feedback",
    "model": _MODEL,
}


def check_outputs(options: Namespace) -> None:
    """Raise `InputError` if an output cannot hold its content, is not writable, or would destroy other data.

    The parser defaults `writes_model`, `writes_table` and `writes_node_values` declare what `options.output` holds.
    """
    output = getattr(options, "output", None)
    changes = getattr(options, "changes", None)
    output_kind = _MODEL if getattr(options, "writes_model", False) else _NETWORK
    if getattr(options, "writes_table", False):
        output_kind = _RESULTS
    if output and changes and _is_same_file(output, changes):
        raise InputError(f"--output and --changes are both {output}. Give each a file of its own.")
    for path, kind in ((output, output_kind), (changes, _SUGGESTIONS)):
        if path is None:
            continue
        _check_suffix(path, kind)
        _check_not_an_input(options, path, kind)
        if kind == _NETWORK:
            _check_holds_node_values(options, path)
        _check_writable(path)
        # Last, so that --force is never suggested for a path that it would not make valid.
        if path.exists() and not options.force:
            raise InputError(f"{path} exists. Add --force to replace it.")


def _is_same_file(first: Path, second: Path) -> bool:
    """Follow symbolic links. `samefile` also detects hard links, and names that differ only in ignored letter case."""
    if first.exists() and second.exists():
        return first.samefile(second)
    return os.path.realpath(first) == os.path.realpath(second)


def _check_suffix(path: Path, kind: str) -> None:
    from graphedit_core.formats import OUTPUT_FORMATS, get_output_format

    suffix = path.suffix.lower().removeprefix(".")
    is_network_suffix = suffix in (*OUTPUT_FORMATS, "gz")
    if kind == _NETWORK:
        get_output_format(path.name)
    elif kind == _MODEL and is_network_suffix:
        raise InputError(f"{path.name} is the name of a network file. A model's ends in .safetensors.")
    elif kind in _TABLE_FLAGS and suffix != "csv" and (is_network_suffix or suffix == "safetensors"):
        raise InputError(f"{_TABLE_FLAGS[kind]} writes CSV, so {path.name} is the wrong name for it.")


def _check_not_an_input(options: Namespace, path: Path, kind: str) -> None:
    for option, input_kind in _INPUT_KINDS.items():
        input_path = getattr(options, option, None)
        if input_path is not None and input_kind != kind and _is_same_file(path, input_path):
            raise InputError(
                f"{path} is the {input_kind} that this command reads, and a {kind} would replace it. "
                "Choose another output file."
            )


def _check_holds_node_values(options: Namespace, path: Path) -> None:
    from graphedit_core.formats import get_output_format

    writes_node_values = getattr(options, "writes_node_values", False) or getattr(options, "keep_columns", None)
    if writes_node_values and get_output_format(path.name).suffix in EDGE_ONLY_SUFFIXES:
        raise InputError(
            f"{path.name} would hold only edges, and this command writes node values. "
            "Use .zip (nodes.csv and edges.csv), .xlsx or .graphml."
        )


def _check_writable(path: Path) -> None:
    """A file is saved as a temporary file beside the link's target, then renamed, so this tries the first step."""
    target = Path(os.path.realpath(path))
    if not target.parent.is_dir():
        raise InputError(f"The directory {target.parent} does not exist.")
    if os.path.lexists(target) and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not a regular file.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")
    try:
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from error
