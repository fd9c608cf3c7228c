"""Reading and writing network files.

Reading has four stages. `sources` extracts archives and identifies each file, `source_selection` selects the edge
source and the node table, a parser in `tabular` or `documents` produces a `schema.ParsedNetwork`, and that builds the
network. Writing is `schema.flatten_network` followed by a serializer registered in `writing`.

Sample networks are in `graphedit_core.formats.samples`.
"""

from graphedit_core.formats.files import make_safe_filename, wrap_pasted_text
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import AmbiguousInput, ReadOptions, ReadResult, ReadWarning, TablePreview
from graphedit_core.formats.reading import open_files, open_paths, read
from graphedit_core.formats.snapshot import dump_network, load_network
from graphedit_core.formats.tabular.csv_writer import serialize_table_to_csv
from graphedit_core.formats.writing import (
    OUTPUT_FORMATS,
    get_output_format,
    losses,
    save_bytes,
    serialize_network,
    write,
)

__all__ = [
    "OUTPUT_FORMATS",
    "AmbiguousInput",
    "ReadLimits",
    "ReadOptions",
    "ReadResult",
    "ReadWarning",
    "TablePreview",
    "dump_network",
    "get_output_format",
    "load_network",
    "losses",
    "make_safe_filename",
    "open_files",
    "open_paths",
    "read",
    "save_bytes",
    "serialize_network",
    "serialize_table_to_csv",
    "wrap_pasted_text",
    "write",
]
