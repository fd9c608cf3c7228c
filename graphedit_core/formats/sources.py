"""Loading input files as sources: the documents, grids and tables that they contain."""

import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa

from graphedit_core.errors import InputError
from graphedit_core.formats.archives import extract_files, is_workbook
from graphedit_core.formats.documents.detection import select_document_reader
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import AmbiguousInput, ReadOptions, ReadResult
from graphedit_core.formats.schema import MALFORMED_DATA_ERRORS, parse_schema
from graphedit_core.formats.tabular import bundle
from graphedit_core.formats.tabular.delimited import parse_grid
from graphedit_core.formats.tabular.excel_reader import SCHEMA_SHEET_NAME, read_sheets, split_sheet
from graphedit_core.formats.tabular.grid import Grid, Table
from graphedit_core.formats.tabular.parquet import read_parquet_table
from graphedit_core.formats.text_decoding import decode_text

_CORRUPTION_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    pa.ArrowException,
)
_UNSUPPORTED_TYPE_BY_SIGNATURE = {
    b"%PDF": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x80\x04\x95": "a pickle",
}
_UNSUPPORTED_TYPE_BY_SUFFIX = {
    ".pkl": "a pickle",
    ".pickle": "a pickle",
    ".gpickle": "a pickle",
    ".gephi": "a Gephi project",
}
# Binary formats, and text formats that may be UTF-16.
_SUFFIXES_ALLOWING_NUL = {
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".parquet",
    ".csv",
    ".tsv",
    ".txt",
    ".graphml",
    ".gexf",
}
_JSON_GRAPH_PATTERN = re.compile(rb'(?i)"(nodes|edges|links|elements)"\s*:\s*[\[{]|\A\s*\[')


@dataclass(frozen=True)
class Document:
    """A source that contains a whole network."""

    name: str
    read: Callable[[], ReadResult]


Source = Document | Grid | Table


@contextmanager
def add_filename_to_errors(filename: str) -> Iterator[None]:
    """Convert any parsing error to a one-line `InputError` that starts with `filename`."""
    filename = " ".join(filename.split())
    try:
        yield
    except AmbiguousInput as error:
        raise AmbiguousInput(f"{filename}: {error.question}", error.option, error.choices) from None
    except InputError as error:
        raise InputError(f"{filename}: {error}") from None
    except MemoryError:  # pyarrow's ArrowMemoryError is also an ArrowException
        raise InputError(f"{filename}: There is not enough memory to read the file.") from None
    except RecursionError:
        raise InputError(f"{filename}: The input exceeds the limit on levels of nesting.") from None
    except (*_CORRUPTION_ERRORS, *MALFORMED_DATA_ERRORS, NotImplementedError) as error:
        cause = "is damaged or truncated" if isinstance(error, _CORRUPTION_ERRORS) else "is malformed"
        raise InputError(f"{filename}: The file {cause} ({' '.join(str(error).split())[:120]}).") from error


class SourceLoader:
    """Loads files as sources, and records the files whose encoding it had to assume."""

    def __init__(self, options: ReadOptions, limits: ReadLimits) -> None:
        self.options = options
        self.limits = limits
        self.assumed_encoding_filenames: list[str] = []

    def load_file(self, file: InMemoryFile, separator: str | None) -> list[Source]:
        """Return the sources in `file`, which may be an archive. A `separator` of None is detected."""
        with add_filename_to_errors(file.name):
            members = extract_files(file, self.limits.bind_input(len(file.data)))
            data_by_basename = {member.name.rpartition("/")[2]: member.data for member in members}
            schema = parse_schema(data_by_basename.get(bundle.SCHEMA_FILENAME)) if len(members) > 1 else None
            if schema:
                members = [member for member in members if not member.name.endswith(bundle.SCHEMA_FILENAME)]
                if len(members) == 2 and {bundle.NODES_FILENAME, bundle.EDGES_FILENAME} <= set(data_by_basename):
                    node_grid = self._parse_bundle_member(bundle.NODES_FILENAME, data_by_basename)
                    edge_grid = self._parse_bundle_member(bundle.EDGES_FILENAME, data_by_basename)
                    if result := bundle.read_bundle(node_grid, edge_grid, schema):
                        return [Document(file.name, lambda: result)]
        sources: list[Source] = []
        for member in members:
            with add_filename_to_errors(member.name if len(members) > 1 else file.name):
                if len(members) == 1 or _may_contain_network_data(member):
                    sources += self._load_member(member, separator)
        return [
            bundle.apply_schema_direction(source, schema) if isinstance(source, Grid) else source for source in sources
        ]

    def _parse_bundle_member(self, name: str, data_by_basename: dict[str, bytes]) -> Grid:
        text = decode_text(data_by_basename[name], self.options.encoding).text
        return bundle.parse_member_grid(name, text, self.limits.bind_input(len(text)))

    def _load_member(self, file: InMemoryFile, separator: str | None) -> list[Source]:
        limits = self.limits.bind_input(len(file.data))
        if is_workbook(file.data, limits):
            return self._load_workbook(file, limits)
        if file.data.startswith(b"PAR1"):
            return [read_parquet_table(file.name, file.data, limits)]
        if file_type := _detect_unsupported_type(file):
            raise InputError(f"The file is {file_type}, not a network file. Export the network as GraphML or CSV.")
        text, is_encoding_assumed = decode_text(file.data, self.options.encoding)
        if is_encoding_assumed:
            self.assumed_encoding_filenames.append(file.name)
        if not text.strip():
            raise InputError("The file is empty.")
        prefix = text[:2000]
        if len(re.findall("[\0-\x08]", prefix)) > len(prefix) / 10:
            raise InputError("The file is not a network file: it is binary data, or UTF-16 without a byte-order mark.")
        if read_document := select_document_reader(text, file.suffix):
            return [Document(file.name, lambda: read_document(text, self.options, limits))]
        return [parse_grid(file.name, text, separator, limits).normalize_cells()]

    def _load_workbook(self, file: InMemoryFile, limits: ReadLimits) -> list[Source]:
        sheets = {grid.name: grid for grid in read_sheets(file.data, limits) if len(grid.cells)}
        schema = None
        if SCHEMA_SHEET_NAME in sheets:
            schema = parse_schema("".join(sheets[SCHEMA_SHEET_NAME].cells.iloc[:, 0].dropna()))
        if schema:
            del sheets[SCHEMA_SHEET_NAME]
            has_both_tables = {"nodes", "edges"} <= set(sheets)
            if has_both_tables and (result := bundle.read_bundle(sheets["nodes"], sheets["edges"], schema)):
                return [Document(file.name, lambda: result)]
        grids = []
        for sheet in sheets.values():
            normalized_sheet = sheet.normalize_cells()
            if len(normalized_sheet.cells):
                grids += [bundle.apply_schema_direction(grid, schema) for grid in split_sheet(normalized_sheet)]
        if not grids:
            raise InputError("The workbook is empty.")
        if len(grids) == 1:
            return [replace(grids[0], name=file.name)]
        return [replace(grid, name=f"{file.name}, sheet {grid.name}") for grid in grids]


def _may_contain_network_data(member: InMemoryFile) -> bool:
    """Return False for an archive member that is empty, binary or unrelated JSON."""
    if member.suffix == ".json":
        return _JSON_GRAPH_PATTERN.search(member.data) is not None
    is_binary = b"\0" in member.data[:1000] and member.suffix not in _SUFFIXES_ALLOWING_NUL
    return not is_binary and bool(member.data.strip())


def _detect_unsupported_type(file: InMemoryFile) -> str | None:
    if file.suffix in _UNSUPPORTED_TYPE_BY_SUFFIX:
        return _UNSUPPORTED_TYPE_BY_SUFFIX[file.suffix]
    for signature, file_type in _UNSUPPORTED_TYPE_BY_SIGNATURE.items():
        if file.data.startswith(signature):
            return file_type
    return None
