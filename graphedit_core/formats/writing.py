"""The registry of output formats, and the entry points for writing a network."""

import gzip
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from graphedit_core.errors import InputError
from graphedit_core.formats.documents.gexf_writer import describe_gexf_losses, serialize_gexf
from graphedit_core.formats.documents.gml_writer import describe_gml_losses, serialize_gml
from graphedit_core.formats.documents.graphml import serialize_graphml
from graphedit_core.formats.documents.json_writer import serialize_json
from graphedit_core.formats.tabular.bundle import serialize_zip
from graphedit_core.formats.tabular.edge_list_writer import (
    describe_csv_losses,
    describe_parquet_losses,
    serialize_csv,
    serialize_parquet,
)
from graphedit_core.formats.tabular.excel_writer import describe_workbook_losses, serialize_workbook
from graphedit_core.network.coercion import NetworkLike, coerce_network
from graphedit_core.network.network import Network
from graphedit_core.runtime.atomic_write import write_atomically

_GZIP_LEVEL = 6


@dataclass(frozen=True)
class OutputFormat:
    suffix: str
    label: str
    serialize: Callable[[Network], bytes]
    describe_losses: Callable[[Network], list[str]] = lambda _: []


OUTPUT_FORMATS = {
    output_format.suffix: output_format
    for output_format in (
        OutputFormat("graphml", "GraphML", serialize_graphml),
        OutputFormat("gexf", "GEXF", serialize_gexf, describe_gexf_losses),
        OutputFormat("json", "Node-link JSON", serialize_json),
        OutputFormat("xlsx", "Excel workbook", serialize_workbook, describe_workbook_losses),
        OutputFormat("zip", "Zip of nodes.csv and edges.csv", serialize_zip),
        OutputFormat("csv", "CSV edge list", serialize_csv, describe_csv_losses),
        OutputFormat("gml", "GML", serialize_gml, describe_gml_losses),
        OutputFormat("parquet", "Parquet edge list", serialize_parquet, describe_parquet_losses),
    )
}


def get_output_format(name: str | os.PathLike[str]) -> OutputFormat:
    """Return the format for a file name or a suffix, ignoring a trailing `.gz`. Raise `InputError` if unknown."""
    suffix = Path(name).name.lower().removesuffix(".gz").rpartition(".")[2]
    if suffix not in OUTPUT_FORMATS:
        raise InputError(f"Cannot write {str(name)!r}: the suffix must be one of .{', .'.join(OUTPUT_FORMATS)}.")
    return OUTPUT_FORMATS[suffix]


def serialize_network(network: Network, suffix: str) -> bytes:
    """Serialize `network` in the format of `suffix`."""
    return get_output_format(suffix).serialize(network)


def losses(network: NetworkLike, suffix: str) -> list[str]:
    """Describe the data that writing a network in a format would lose.

    Args:
        network: Any network that `write` accepts.
        suffix: An output suffix, with or without its dot, or a file name.

    Returns:
        One sentence per loss; empty if the format is lossless for this network.

    Raises:
        InputError: If `suffix` is not an output format, or `network` cannot be converted.

    Example:
        >>> from graphedit_core.formats import losses
        >>> from graphedit_core.formats.samples import load_sample
        >>> losses(load_sample("karate"), "graphml")
        []
        >>> losses(load_sample("karate"), "csv")[0]
        "The file contains only edges, so the node columns are left out: 'club'."
    """
    return get_output_format(suffix).describe_losses(coerce_network(network))


def write(network: NetworkLike, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
    """Write a network to a file atomically.

    Args:
        network: A `Network`, a networkx graph, a PyG `Data`, or a DataFrame with `source` and `target` columns.
        path: The output file. Its suffix selects the format (graphml, gexf, json, xlsx, zip, csv, gml or parquet),
            and a further `.gz` compresses it.
        overwrite: Whether to replace an existing file.

    Returns:
        None. `losses` reports beforehand what the format cannot store.

    Raises:
        InputError: If the suffix is unknown, `network` cannot be converted or exceeds the format's limits, or the
            file cannot be written, or exists while `overwrite` is false.

    Example:
        >>> import pathlib, tempfile
        >>> import networkx as nx
        >>> import graphedit_core as ge
        >>> with tempfile.TemporaryDirectory() as directory:
        ...     path = pathlib.Path(directory, "path.graphml")
        ...     ge.write(nx.path_graph(3), path)
        ...     ge.read(path).ids.tolist()
        [0, 1, 2]
    """
    data = get_output_format(path).serialize(coerce_network(network))
    if str(path).lower().endswith(".gz"):
        data = gzip.compress(data, _GZIP_LEVEL)
    save_bytes(data, path, overwrite=overwrite)


def save_bytes(data: bytes, path: str | os.PathLike[str], *, overwrite: bool = True) -> None:
    """Write `data` atomically, and convert an `OSError` to an `InputError`."""
    resolved_path = Path(path).resolve()  # replace the target of a symlink, not the symlink
    if not overwrite and resolved_path.exists():
        raise InputError(f"{path} already exists.")
    try:
        write_atomically(resolved_path, data)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None
