"""Matrix Market reader. The header is validated and normalized here, and scipy parses the entries."""

import io
import re

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, ParsedNetwork
from graphedit_core.formats.tabular.adjacency_matrix import convert_dense_matrix
from graphedit_core.formats.text_columns import make_sequential_ids

_HEADER_PATTERN = re.compile(
    r"\s*%+\s*MatrixMarket\s+matrix\s+(?P<layout>\w+)\s+(?P<field>\w+)[^\S\n]*(?P<symmetry>[\w-]*).*\n"
    r"(?:\s*%.*\n)*+\s*(?P<size>.*)\n?",
    re.IGNORECASE,
)
_DEFAULT_BANNER = "%%MatrixMarket matrix coordinate pattern symmetric\n"  # some Network Repository files have none


def read_matrix_market(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    from scipy.io import mmread

    header = _HEADER_PATTERN.match(text) or _HEADER_PATTERN.match(_DEFAULT_BANNER + text)
    if not header or not re.fullmatch(r"[0-9]+(\s+[0-9]+){1,2}\s*", header["size"]):
        raise InputError("The Matrix Market file has no size line.")
    layout = header["layout"].lower()
    field = header["field"].lower()
    symmetry = header["symmetry"].lower()
    is_dense = layout == "array"
    sizes = [int(size) for size in header["size"].split()]
    row_count = sizes[0]
    column_count = sizes[1]
    limits.check_declared_nodes(row_count if row_count == column_count else row_count + column_count)
    if len(sizes) != (2 if is_dense else 3):
        raise InputError("The Matrix Market file has no banner. If it is a plain edge list, rename it to .txt.")
    if symmetry not in ("", "general", "symmetric", "skew-symmetric", "hermitian"):
        raise InputError(f"Line 1: {symmetry!r} is not a Matrix Market symmetry.")
    if field == "complex":
        raise InputError("The matrix contains complex numbers, which cannot be weights.")
    body = header.string[header.end() :]
    min_entry_count = row_count * column_count // 2 if is_dense else sizes[2]
    if min_entry_count > len(body):
        raise InputError("The matrix is truncated: it has fewer entries than it declares.")
    if not is_dense:
        field = _detect_field(body, field)
    # With symmetry "general", scipy returns each stored entry once and in file order.
    banner = f"%%MatrixMarket matrix {layout} {field} {symmetry if is_dense else 'general'}\n"
    padding = "%\n" * (header.string.count("\n", 0, header.start("size")) - 1)  # preserves line numbers in errors
    try:
        matrix = mmread(io.BytesIO(f"{banner}{padding}{header['size']}\n{body.rstrip()}\n".encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise InputError(f"The matrix is malformed or truncated: {error}") from None

    is_square = row_count == column_count
    row_ids = make_sequential_ids(row_count)
    column_ids = make_sequential_ids(column_count)
    if not is_square:
        row_ids = "row " + row_ids
        column_ids = "column " + column_ids
    if is_dense:
        values = matrix.astype(float)
        parsed = convert_dense_matrix(values, row_ids, column_ids, options.directed, is_integer=field == "integer")
        return parsed.build_result()
    edges = pd.DataFrame({"source": row_ids.array.take(matrix.row), "target": column_ids.array.take(matrix.col)})
    if field != "pattern":
        edges["weight"] = matrix.data
    if symmetry == "skew-symmetric":
        reverse_edges = edges.assign(source=edges["target"], target=edges["source"], weight=np.negative(matrix.data))
        edges = pd.concat([edges, reverse_edges], ignore_index=True)
    nodes = pd.DataFrame({ID_COLUMN: row_ids if is_square else pd.concat([row_ids, column_ids], ignore_index=True)})
    return ParsedNetwork(nodes, edges, is_square and symmetry not in ("symmetric", "hermitian")).build_result()


def _detect_field(body: str, declared_field: str) -> str:
    """Return the value type of the entries. Network Repository's banners are often wrong, and scipy trusts them."""
    first_entry = body.lstrip()[:1000].partition("\n")[0]
    if len(first_entry.split()) == 2:
        return "pattern"
    return "real" if declared_field == "real" or re.search("[.eEn]", body) else "integer"
