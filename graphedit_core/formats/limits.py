"""Input size limits, checked before a reader allocates memory for the input."""

from dataclasses import dataclass, replace

from graphedit_core.errors import InputError


@dataclass(frozen=True)
class _ExpansionBound:
    """A bound of max(`base_amount`, `amount_per_byte` * file size), at the default `max_expansion`."""

    base_amount: int  # read in a few seconds and under 2 GB
    amount_per_byte: float
    unit: str


_DEFAULT_EXPANSION = 100
_UNPACKED_BYTES = _ExpansionBound(10_000_000, _DEFAULT_EXPANSION, "bytes when unpacked")
_DECODED_BYTES = _ExpansionBound(100_000_000, _DEFAULT_EXPANSION, "bytes of repeated text")
_DECLARED_NODES = _ExpansionBound(2_000_000, 1, "declared nodes")
_DECLARED_EDGES = _ExpansionBound(500_000, 1, "edges")
_COLUMNS = _ExpansionBound(2_000, 0.004, "columns")
_CELLS = _ExpansionBound(10_000_000, 4, "cells")
_SHEET_CELLS = _ExpansionBound(5_000_000, 4, "cells in a sheet")
_FILLED_SHEET_CELLS = _ExpansionBound(1_000_000, 4, "filled cells")


@dataclass(frozen=True, kw_only=True)
class ReadLimits:
    """Upper bounds on one input file. Each `check_*` method raises `InputError` above its bound."""

    max_file_bytes: int = 1_000_000_000
    max_unpacked_bytes: int = 2_000_000_000
    max_archive_members: int = 1_000
    max_archive_depth: int = 3
    max_nesting_depth: int = 100  # XML, JSON and GML
    max_declared_nodes: int = 20_000_000  # Pajek, Matrix Market and DL headers
    max_columns: int = 20_000
    max_cells: int = 200_000_000
    max_sheet_cells: int = 50_000_000  # bounding rectangles of a workbook's sheets
    max_dot_tokens: int = 6_000  # pydot parses about a thousand per second
    max_expansion: int = _DEFAULT_EXPANSION  # unpacked bytes per byte of the file; scales each `_ExpansionBound`
    input_bytes: int | None = None  # size of the file being read; set by `bind_input`

    def bind_input(self, byte_count: int) -> "ReadLimits":
        """Return limits that also bound how far a file of `byte_count` bytes may expand."""
        return replace(self, input_bytes=byte_count)

    def check_file_size(self, byte_count: int) -> None:
        self._check_limit(byte_count, "max_file_bytes", "bytes in a file")

    def check_unpacked_size(self, byte_count: int) -> None:
        self._check_limit(byte_count, "max_unpacked_bytes", "bytes when unpacked")
        self._check_expansion(byte_count, _UNPACKED_BYTES)

    def check_decoded_size(self, byte_count: int) -> None:
        """Check the size of strings that a file stores once and refers to many times."""
        self._check_limit(byte_count, "max_unpacked_bytes", "bytes when unpacked")
        self._check_expansion(byte_count, _DECODED_BYTES)

    def check_archive_members(self, member_sizes: list[int]) -> None:
        self._check_limit(len(member_sizes), "max_archive_members", "files in an archive")
        self.check_unpacked_size(sum(member_sizes))

    def check_archive_depth(self, depth: int) -> None:
        self._check_limit(depth, "max_archive_depth", "nested archives")

    def check_nesting_depth(self, depth: int) -> None:
        self._check_limit(depth, "max_nesting_depth", "levels of nesting")

    def check_declared_nodes(self, node_count: int) -> None:
        self._check_limit(node_count, "max_declared_nodes", "declared nodes")
        self._check_expansion(node_count, _DECLARED_NODES)

    def check_declared_edges(self, edge_count: int) -> None:
        self._check_expansion(edge_count, _DECLARED_EDGES)

    def check_table_shape(self, row_count: int, column_count: int) -> None:
        self._check_limit(column_count, "max_columns", "columns")
        self._check_limit(row_count * column_count, "max_cells", "cells")
        self._check_expansion(row_count * column_count, _CELLS)
        self._check_expansion(column_count, _COLUMNS)

    def check_sheet_size(self, cell_count: int) -> None:
        self._check_limit(cell_count, "max_sheet_cells", "cells in a sheet")
        self._check_expansion(cell_count, _SHEET_CELLS)

    def check_filled_cells(self, cell_count: int) -> None:
        self._check_expansion(cell_count, _FILLED_SHEET_CELLS)

    def check_dot_tokens(self, token_count: int) -> None:
        self._check_limit(token_count, "max_dot_tokens", "names and values in a DOT file")

    def _check_limit(self, value: int, field_name: str, unit: str) -> None:
        limit = getattr(self, field_name)
        if value > limit:
            raise InputError(f"The input exceeds the limit of {limit:,} {unit} ({field_name}).")

    def _check_expansion(self, value: int, bound: _ExpansionBound) -> None:
        if self.input_bytes is None:
            return
        default_limit = max(bound.base_amount, bound.amount_per_byte * self.input_bytes)
        limit = int(default_limit * self.max_expansion / _DEFAULT_EXPANSION)
        if value > limit:
            raise InputError(f"The input exceeds the limit of {limit:,} {bound.unit} at its file size (max_expansion).")


DEFAULT_LIMITS = ReadLimits()
