"""Reading and writing Parquet tables with pyarrow."""

import io
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphedit_core.formats.column_names import make_unique_names
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.tabular.grid import Table
from graphedit_core.network.attribute_tables import to_object_series

_PANDAS_INDEX_COLUMN = "__index_level_0__"


def read_parquet_table(name: str, data: bytes, limits: ReadLimits) -> Table:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    row_groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
    chunks = [group.column(index) for group in row_groups for index in range(group.num_columns)]
    limits.check_table_shape(sum(group.num_rows for group in row_groups), file.metadata.num_columns)
    limits.check_table_shape(sum(chunk.num_values for chunk in chunks), 1)  # with the items of lists
    limits.check_decoded_size(sum(chunk.total_uncompressed_size for chunk in chunks))
    _check_string_sizes(data, file.schema, limits)
    arrow_table = file.read(use_threads=False)
    has_pandas_index = arrow_table.num_columns > 2 and _PANDAS_INDEX_COLUMN in arrow_table.column_names
    if has_pandas_index and pa.types.is_integer(arrow_table[_PANDAS_INDEX_COLUMN].type):
        arrow_table = arrow_table.drop_columns(_PANDAS_INDEX_COLUMN)
    names = make_unique_names(arrow_table.column_names)
    rows = pd.DataFrame(dict(zip(names, map(_convert_column, arrow_table.columns), strict=True)))
    return Table(name, rows.set_axis(pd.RangeIndex(1, len(arrow_table) + 1)), header_line=1)


def serialize_parquet_table(table: pd.DataFrame) -> bytes:
    import pyarrow.parquet as pq

    buffer = io.BytesIO()
    pq.write_table(pa.Table.from_pandas(table, preserve_index=False), buffer)
    return buffer.getvalue()


def _check_string_sizes(data: bytes, schema: Any, limits: ReadLimits) -> None:
    """Sum the lengths of the strings while they are still dictionary-encoded. The metadata counts each only once."""
    import pyarrow.parquet as pq

    columns = [schema.column(index) for index in range(len(schema))]
    paths = [column.path for column in columns if column.physical_type == "BYTE_ARRAY"]
    if not paths:
        return
    file = pq.ParquetFile(pa.BufferReader(data), read_dictionary=paths)
    byte_count = 0
    for group_index in range(file.num_row_groups):
        for column in file.read_row_group(group_index, paths, use_threads=False).columns:
            byte_count += sum(map(_measure_strings, column.chunks))
        limits.check_decoded_size(byte_count)


def _measure_strings(array: pa.Array) -> int:
    if pa.types.is_struct(array.type):
        return sum(map(_measure_strings, array.flatten()))
    if pa.types.is_nested(array.type):
        return _measure_strings(array.values)
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices), min_count=0).as_py()
    return array.nbytes


def _convert_column(values: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_nested(values.type):
        return to_object_series(values.to_pylist())
    needs_nullable_dtype = values.null_count and (pa.types.is_integer(values.type) or pa.types.is_boolean(values.type))
    if needs_nullable_dtype:
        return values.to_pandas(types_mapper=pd.ArrowDtype).convert_dtypes()
    return values.to_pandas()
