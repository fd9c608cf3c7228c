"""Lossless binary serialization of tables and networks as Arrow IPC and JSON, without pickle."""

import json

import pandas as pd
import pyarrow as pa

from graphedit_core.errors import InputError
from graphedit_core.formats.column_codec import CellCapabilities, decode_column, encode_column
from graphedit_core.formats.schema import MALFORMED_DATA_ERRORS
from graphedit_core.formats.tagged_json import decode_value, encode_value
from graphedit_core.network.network import Network

_CORRUPTION_ERRORS = (pa.ArrowException, OSError, *MALFORMED_DATA_ERRORS)
_DIRECTED_FLAG = 1
_ATTRIBUTES_FLAG = 2
_LENGTH_PREFIX_BYTES = 8
_PANDAS_DTYPES = {
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
    pa.large_string(): pd.api.types.pandas_dtype("str"),
}


def dump_table(table: pd.DataFrame) -> bytes:
    has_default_index = isinstance(table.index, pd.RangeIndex) and table.index.equals(pd.RangeIndex(len(table)))
    level_count = 0 if has_default_index else table.index.nlevels
    columns = [pd.Series(table.index.get_level_values(level)) for level in range(level_count)]
    columns += [column for _, column in table.items()]
    encoded_columns = [encode_column(column, CellCapabilities(distinguishes_nulls=True)) for column in columns]
    metadata = {
        "rows": len(table),
        "levels": level_count,
        "index": encode_value(list(table.index.names)),
        "names": encode_value(table.columns.tolist()),
        "names_dtype": str(table.columns.dtype),
        "specs": [spec for _, spec in encoded_columns],
    }
    arrays = {str(index): pa.array(values, from_pandas=True) for index, (values, _) in enumerate(encoded_columns)}
    arrow_table = pa.table(arrays, metadata={"graphedit": json.dumps(metadata)})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, arrow_table.schema) as writer:
        writer.write_table(arrow_table.combine_chunks())
    return sink.getvalue().to_pybytes()


def load_table(data: bytes) -> pd.DataFrame:
    try:
        arrow_table = pa.ipc.open_stream(data).read_all()
        arrow_table.validate(full=True)
        metadata = json.loads(arrow_table.schema.metadata[b"graphedit"])
        if arrow_table.num_columns and arrow_table.num_rows != metadata["rows"]:
            raise ValueError(f"Expected {metadata['rows']} rows, found {arrow_table.num_rows}.")
        columns = [
            decode_column(values.to_pandas(types_mapper=_PANDAS_DTYPES.get), spec)
            for values, spec in zip(arrow_table.columns, metadata["specs"], strict=True)
        ]
        level_count = metadata["levels"]
        index = pd.RangeIndex(metadata["rows"])
        table = pd.DataFrame(dict(enumerate(columns[level_count:])), index=index)
        if level_count:
            index = pd.Index(columns[0]) if level_count == 1 else pd.MultiIndex.from_arrays(columns[:level_count])
        table.index = index.set_names(decode_value(metadata["index"]))
        names_dtype = {"object": object, "str": "str", "int64": int}.get(metadata["names_dtype"])
        return table.set_axis(pd.Index(decode_value(metadata["names"]), dtype=names_dtype, tupleize_cols=False), axis=1)
    except _CORRUPTION_ERRORS as error:
        raise InputError("The stored table is damaged.") from error


def dump_network(network: Network) -> bytes:
    """Serialize a network losslessly, as workspaces and project files store it.

    The layout is one flag byte, the graph attributes as JSON (if any), the node table and the edge table. Each
    section but the last has an 8-byte big-endian length prefix.

    Args:
        network: The network to serialize.

    Returns:
        Bytes that `load_network` converts to an equal network.

    Example:
        >>> from graphedit_core.formats import dump_network, load_network, open_files
        >>> network = open_files([("edges.csv", b"source,target\\na,b\\n")]).network
        >>> load_network(dump_network(network)).ids.tolist()
        ['a', 'b']
    """
    flags = _DIRECTED_FLAG if network.directed else 0
    sections = []
    if network.attributes:
        flags |= _ATTRIBUTES_FLAG
        sections.append(json.dumps(encode_value(network.attributes)).encode())
    sections.append(dump_table(network.nodes))
    chunks = [bytes([flags])]
    for section in sections:
        chunks += [len(section).to_bytes(_LENGTH_PREFIX_BYTES), section]
    return b"".join([*chunks, dump_table(network.edges)])


def load_network(data: bytes) -> Network:
    """Invert `dump_network`. Raise `InputError` if `data` is corrupt."""
    flags = int.from_bytes(data[:1])
    attributes = {}
    section, remainder = _split_section(memoryview(data)[1:])
    if flags & _ATTRIBUTES_FLAG:
        try:
            attributes = dict(decode_value(json.loads(bytes(section))))
        except _CORRUPTION_ERRORS as error:
            raise InputError("The stored attributes are damaged.") from error
        section, remainder = _split_section(remainder)
    nodes = load_table(bytes(section))
    edges = load_table(bytes(remainder))
    return Network(nodes, edges, bool(flags & _DIRECTED_FLAG), attributes=attributes)


def _split_section(data: memoryview) -> tuple[memoryview, memoryview]:
    """Return the first length-prefixed section and the remainder."""
    end = _LENGTH_PREFIX_BYTES + int.from_bytes(data[:_LENGTH_PREFIX_BYTES])
    return data[_LENGTH_PREFIX_BYTES:end], data[end:]
