"""Size checks of .xls and .xlsb records, after [MS-XLS] and [MS-XLSB]. calamine reports a size only after loading."""

import io
import struct
import zipfile
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from graphedit_core.errors import InputError
from graphedit_core.formats.limits import ReadLimits

PASSWORD_MESSAGE = "The workbook is protected by a password. Save a copy without one."

_OLE_TABLE_SECTOR_COUNT_OFFSET = 44
_OLE_MIN_SECTOR_BYTES = 512

_XLS_END_OF_SUBSTREAM = 0x000A
_XLS_PASSWORD = 0x002F
_XLS_CONTINUATION = 0x003C
_XLS_SHEET = 0x0085
_XLS_NUMBER_RUN = 0x00BD
_XLS_STRING_TABLE = 0x00FC
_XLS_STRING_CELL = 0x00FD
# Formula, MulRk, RString, LabelSst, Number, Label, BoolErr and RK
_XLS_CELLS = (0x0006, _XLS_NUMBER_RUN, 0x00D6, _XLS_STRING_CELL, 0x0203, 0x0204, 0x0205, 0x027E)
_XLS_WIDE_CHARACTERS_FLAG = 0x01
_XLS_PHONETIC_DATA_FLAG = 0x04
_XLS_FORMATTING_RUNS_FLAG = 0x08

_XLSB_ROW = 0x00
_XLSB_STRING_CELL = 0x07
_XLSB_CELLS = range(0x02, 0x0C)
_XLSB_SHARED_STRING = 0x13
_XLSB_BEGIN_SHEET = b"\x81\x01"
_XLSB_END_SHEET_DATA = 0x92


@dataclass
class _WorkbookSize:
    """Accumulates the sheets' bounding rectangles, and the length of the shared strings that their cells refer to."""

    limits: ReadLimits
    string_lengths: list[int] = field(default_factory=list)
    cell_count: int = 0  # of the finished sheets
    text_length: int = 0
    row_count: int = 0
    column_count: int = 0

    def add_cell(self, row: int, column: int) -> None:
        self.row_count = max(self.row_count, row + 1)
        self.column_count = max(self.column_count, column + 1)

    def add_shared_string(self, index: int) -> None:
        if index < len(self.string_lengths):
            self.text_length += self.string_lengths[index]

    def finish_sheet(self) -> None:
        self.cell_count += self.row_count * self.column_count
        self.row_count = 0
        self.column_count = 0
        self.limits.check_sheet_size(self.cell_count)
        self.limits.check_decoded_size(self.text_length)


def check_xls_size(data: bytes, limits: ReadLimits) -> None:
    """Raise `InputError` if the .xls workbook `data` would expand beyond `limits`."""
    stream = _read_workbook_stream(data, limits)
    size = _WorkbookSize(limits)
    sheet_offsets = []
    string_table_segments: list[bytes] = []
    is_string_table = False
    for record_type, body in _iterate_xls_records(stream, 0):
        is_string_table = record_type == _XLS_STRING_TABLE or (is_string_table and record_type == _XLS_CONTINUATION)
        if is_string_table:
            string_table_segments.append(body)
        elif record_type == _XLS_SHEET:
            sheet_offsets.append(_read_integer(body, 0, 4))
        elif record_type == _XLS_PASSWORD:
            raise InputError(PASSWORD_MESSAGE)
    size.string_lengths = list(_iterate_xls_string_lengths(string_table_segments))

    scanned_byte_count = 0
    for offset in sheet_offsets:
        for record_type, body in _iterate_xls_records(stream, offset):
            scanned_byte_count += 4 + len(body)
            if record_type in _XLS_CELLS:
                column_offset = len(body) - 2 if record_type == _XLS_NUMBER_RUN else 2  # a run ends in its last column
                size.add_cell(_read_integer(body, 0, 2), _read_integer(body, column_offset, 2))
            if record_type == _XLS_STRING_CELL:
                size.add_shared_string(_read_integer(body, 6, 4))
        size.finish_sheet()
        limits.check_unpacked_size(scanned_byte_count)  # several sheets can have the same offset


def check_xlsb_size(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    """Raise `InputError` if the binary sheets in `archive` would expand beyond `limits`."""
    names = [name for name in archive.namelist() if name.lower().endswith(".bin")]
    string_table = b"".join(archive.read(name) for name in names if name.lower().endswith("sharedstrings.bin"))
    records = _iterate_xlsb_records(string_table)
    size = _WorkbookSize(limits, [len(body) for record_type, body in records if record_type == _XLSB_SHARED_STRING])
    for name in names:
        content = archive.read(name)
        if not content.startswith(_XLSB_BEGIN_SHEET):
            continue
        row = 0
        for record_type, body in _iterate_xlsb_records(content):
            if record_type == _XLSB_END_SHEET_DATA:
                break
            if record_type == _XLSB_ROW:
                row = _read_integer(body, 0, 4)
            elif record_type in _XLSB_CELLS:
                size.add_cell(row, _read_integer(body, 0, 4))
            if record_type == _XLSB_STRING_CELL:
                size.add_shared_string(_read_integer(body, 8, 4))
        size.finish_sheet()


def _read_workbook_stream(data: bytes, limits: ReadLimits) -> bytes:
    """Return b"" if the compound file has no workbook stream, as in an encrypted .xlsx file."""
    import olefile

    # olefile follows a cyclic chain of allocation tables for as many sectors as the header declares.
    if _read_integer(data, _OLE_TABLE_SECTOR_COUNT_OFFSET, 4) * _OLE_MIN_SECTOR_BYTES > len(data):
        raise InputError("The workbook is damaged: its header declares more sectors than the file has.")
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as container:
            for name in filter(container.exists, ("Workbook", "Book")):
                limits.check_unpacked_size(container.get_size(name))
                return container.openstream(name).read()
    except OSError as error:
        raise InputError(f"The workbook is damaged: {error}.") from None
    return b""


def _iterate_xls_records(stream: bytes, offset: int) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the body of each record of the substream at `offset`."""
    while offset + 4 <= len(stream):
        record_type, body_length = struct.unpack_from("<HH", stream, offset)
        if record_type == _XLS_END_OF_SUBSTREAM:
            return
        offset += 4 + body_length
        yield record_type, stream[offset - body_length : offset]


def _iterate_xls_string_lengths(segments: list[bytes]) -> Iterator[int]:
    """Yield each shared string's length. Characters that continue in the next segment start with new flags."""
    table = b"".join(segments)
    segment_ends = list(accumulate(map(len, segments)))
    offset = 8  # after two counts
    while offset + 3 <= len(table):
        remaining_length, flags = struct.unpack_from("<HB", table, offset)
        yield remaining_length
        offset += 3
        trailer_length = 0
        if flags & _XLS_FORMATTING_RUNS_FLAG:
            trailer_length += 4 * _read_integer(table, offset, 2)
            offset += 2
        if flags & _XLS_PHONETIC_DATA_FLAG:
            trailer_length += _read_integer(table, offset, 4)
            offset += 4
        while remaining_length and offset < len(table):
            segment_end = segment_ends[bisect_left(segment_ends, offset)]
            character_width = 2 if flags & _XLS_WIDE_CHARACTERS_FLAG else 1
            length = min(remaining_length, (segment_end - offset) // character_width)
            remaining_length -= length
            offset += length * character_width
            if remaining_length:
                flags = _read_integer(table, segment_end, 1)
                offset = segment_end + 1
        offset += trailer_length


def _iterate_xlsb_records(content: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the type and the body of each record."""
    offset = 0
    while offset < len(content):
        record_type, offset = _read_varint(content, offset, 2)
        body_length, offset = _read_varint(content, offset, 4)
        yield record_type, content[offset : offset + body_length]
        offset += body_length


def _read_varint(content: bytes, offset: int, max_byte_count: int) -> tuple[int, int]:
    """Return a little-endian integer of 7 bits per byte, and the offset after it."""
    value = 0
    for index, byte in enumerate(content[offset : offset + max_byte_count]):
        value |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return value, offset + index + 1
    return value, offset + max_byte_count


def _read_integer(content: bytes, offset: int, byte_count: int) -> int:
    return int.from_bytes(content[offset : offset + byte_count], "little")
