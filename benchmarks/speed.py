"""Seconds and peak memory of each feature, through the API, the command line and the browser.

python benchmarks/speed.py [--interfaces api cli] [--edges 1000 100000] [--shapes towns hub] [--without generate]

Each result goes to standard error as it comes, and Markdown tables to standard output at the end, or on Ctrl+C.
Each network and interface gets a fresh process, and another after a feature that fails. Memory is that of the process
which does the work: Python for the API, the command, or the app's server without the browser.
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Generator
from contextlib import closing, suppress
from itertools import product
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path

import psutil
from browser_features import open_browser_features
from shapes import SHAPES
from timed_features import FEATURES, Case, open_api_features, open_cli_features

from graphedit_core.errors import InputError

INTERFACES = {"api": open_api_features, "cli": open_cli_features, "browser": open_browser_features}
TITLES = {"api": "API", "cli": "Command", "browser": "Browser"}
DEFAULT_SHAPE = "towns"  # its sizes and interfaces share one table
MIN_REPORTED_MEMORY_BYTES = 2**26  # a lower peak means that the process exited between two samples

STARTED = "started"
UNSUPPORTED = ""
REFUSED = "refused"
FAILED = "failed"

Tables = dict[str, dict[str, dict[str, str]]]  # title -> column -> feature -> cell


def run_worker(interface: str, case: Case, feature_names: list[str], sender: Connection) -> None:
    """For each feature, send STARTED and then the elapsed seconds. Send the error and stop if one fails."""
    try:
        with INTERFACES[interface](case) as setups:
            for name in feature_names:
                if name not in setups:
                    sender.send((UNSUPPORTED, ""))
                    continue
                run_feature = setups[name]()
                sender.send((STARTED, ""))
                sender.send((run_feature(), ""))
    except InputError as error:
        sender.send((REFUSED, str(error)))
    except Exception as error:
        sender.send((FAILED, repr(error)))


def measure_memory(worker: psutil.Process, *, include_worker: bool) -> int:
    """Return the resident bytes of the worker's Python descendants, which excludes the browser."""
    processes = worker.children(recursive=True)
    if include_worker:
        processes.append(worker)
    total_bytes = 0
    for process in processes:
        with suppress(psutil.Error):
            if process.name().lower().startswith(("python", "graphedit")):
                total_bytes += process.memory_info().rss
    return total_bytes


def format_measurement(seconds: float, peak_bytes: int) -> str:
    if seconds < 1:
        text = f"{seconds:.2f}"
    elif seconds < 10:
        text = f"{seconds:.1f}"
    else:
        text = f"{seconds:.0f}"
    if peak_bytes > MIN_REPORTED_MEMORY_BYTES:
        text += f" ({peak_bytes / 2**30:.1f})"
    return text


def wait_for_feature(
    worker: psutil.Process, receiver: Connection, timeout_seconds: float, *, include_worker: bool
) -> tuple[str, str | None]:
    """Return the table cell of the worker's next feature and, if the worker cannot continue, the error message."""
    deadline = time.monotonic() + timeout_seconds
    has_started = False
    peak_bytes = 0
    while time.monotonic() < deadline:
        has_message = receiver.poll(0.05)
        if has_started:
            with suppress(psutil.Error):
                peak_bytes = max(peak_bytes, measure_memory(worker, include_worker=include_worker))
        if not has_message:
            continue
        try:
            outcome, error_message = receiver.recv()
        except (EOFError, OSError):
            return FAILED, "The process terminated, possibly because it ran out of memory."
        if outcome == STARTED:
            has_started = True
            deadline = time.monotonic() + timeout_seconds
        elif outcome == UNSUPPORTED:
            return outcome, None
        elif isinstance(outcome, str):
            return outcome, " ".join(error_message.split())[:300]
        else:
            return format_measurement(outcome, peak_bytes), None
    if has_started:
        return f"over {timeout_seconds:g}", "The feature timed out."
    return FAILED, "The setup timed out."


def kill_process_tree(root: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def run_features(
    interface: str, case: Case, feature_names: list[str], timeout_seconds: float
) -> Generator[tuple[str, str, str | None], None, None]:
    """Yield (feature name, table cell, error message or None). A new worker starts after each error."""
    context = get_context("spawn")
    remaining_names = list(feature_names)
    while remaining_names:
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=run_worker, args=(interface, case, remaining_names, sender))
        process.start()
        sender.close()
        worker = psutil.Process(process.pid)
        error_message = None
        try:
            while remaining_names and error_message is None:
                cell, error_message = wait_for_feature(
                    worker, receiver, timeout_seconds, include_worker=interface == "api"
                )
                yield remaining_names.pop(0), cell, error_message
            process.join(0 if remaining_names else 10)
        finally:
            kill_process_tree(worker)
            process.join()


def format_table(title: str, columns: dict[str, dict[str, str]]) -> str:
    """Return a Markdown table with one row for each feature that has a result."""
    lines = [f"{title}, in seconds (and peak GiB):", "", f"| Feature | {' | '.join(columns)} |"]
    lines.append("|---" * (len(columns) + 1) + "|")
    for name, label in FEATURES.items():
        cells = [column.get(name, "") for column in columns.values()]
        if any(cells):
            lines.append(f"| {label} | {' | '.join(cells)} |")
    return "\n".join(lines)


def format_count(count: int) -> str:
    if count % 1_000_000 == 0:
        return f"{count // 1_000_000}M"
    if count % 1000 == 0:
        return f"{count // 1000}k"
    return str(count)


def run_benchmark(options: argparse.Namespace, tables: Tables, errors: list[str]) -> None:
    """Fill `tables` and `errors` in place, so that partial results survive Ctrl+C."""
    feature_names = [name for name in FEATURES if name in options.features and name not in options.without]
    for interface, shape, edge_count in product(options.interfaces, options.shapes, options.edges):
        label = f"{TITLES[interface]}, {format_count(edge_count)}"
        title = f"The shape {shape}" if shape == DEFAULT_SHAPE else f"{label} edges"
        column = label if shape == DEFAULT_SHAPE else shape.title()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
            case = Case.write_files(Path(directory), shape, edge_count)
            with closing(run_features(interface, case, feature_names, options.limit)) as results:
                for name, cell, error_message in results:
                    tables[title].setdefault(column, {})[name] = cell
                    line = f"{label}, {shape}, {name}: {cell}"
                    if error_message:
                        line += f". {error_message}"
                        errors.append(line)
                    if cell:
                        print(line, file=sys.stderr, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--edges", nargs="+", type=int, default=[1000, 100_000, 1_000_000])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    features_help = f"default: all of {', '.join(FEATURES)}"
    parser.add_argument(
        "--features", nargs="+", choices=FEATURES, default=FEATURES, metavar="FEATURE", help=features_help
    )
    parser.add_argument("--without", nargs="+", choices=FEATURES, default=[], metavar="FEATURE", help="leave these out")
    parser.add_argument("--limit", type=float, default=900, metavar="SECONDS", help="for one feature (default: 900)")
    options = parser.parse_args()
    tables: Tables = defaultdict(dict)
    errors: list[str] = []
    try:
        run_benchmark(options, tables, errors)
    finally:
        print(*(format_table(title, columns) for title, columns in tables.items()), sep="\n\n")
        print(*(f"\n- {error}" for error in errors), sep="")


if __name__ == "__main__":
    main()
