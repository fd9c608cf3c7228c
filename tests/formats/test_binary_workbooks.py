"""Reading .xls and .xlsb workbooks, and their size checks."""

import io
import struct
import zipfile

import pytest
import xlwt

import graphedit_core as ge
from graphedit_core.formats import open_files

EDGE_CELLS = {(0, 0): "source", (0, 1): "target", (1, 0): "Łukasz", (1, 1): "Ana", (2, 0): "Ana", (2, 1): "Bo"}
RELATIONSHIPS = """<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">
<Relationship Id="rId1" Target="{target}"
 Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{type}"/></Relationships>"""


def build_xls(cells, sheet_count=1):
    workbook = xlwt.Workbook()
    for index in range(sheet_count):
        sheet = workbook.add_sheet(f"sheet {index}")
        for (row, column), value in cells.items():
            sheet.write(row, column, value)
    buffer = io.BytesIO()
    workbook.save(buffer)
    return buffer.getvalue()


def encode_varint(value):
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + encode_varint(value // 128)


def encode_record(record_type, body=b""):
    return encode_varint(record_type) + encode_varint(len(body)) + body


def encode_string(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def build_xlsb(cells):
    strings = list(dict.fromkeys(cells.values()))
    string_table = [encode_record(0x9F, struct.pack("<II", len(cells), len(strings)))]
    string_table += [encode_record(0x13, b"\0" + encode_string(text)) for text in strings]
    sheet = [encode_record(0x81), encode_record(0x94, bytes(16)), encode_record(0x91)]  # the dimensions claim one cell
    for (row, column), value in cells.items():
        sheet.append(encode_record(0x00, struct.pack("<I13x", row)))
        sheet.append(encode_record(0x07, struct.pack("<III", column, 0, strings.index(value))))
    sheet_entry = encode_record(0x9C, bytes(8) + encode_string("rId1") + encode_string("edges"))
    members = {
        "_rels/.rels": RELATIONSHIPS.format(target="xl/workbook.bin", type="officeDocument"),
        "xl/_rels/workbook.bin.rels": RELATIONSHIPS.format(target="worksheets/sheet1.bin", type="worksheet"),
        "xl/workbook.bin": sheet_entry + encode_record(0x90) + encode_record(0x84),
        "xl/sharedStrings.bin": b"".join(string_table),
        "xl/worksheets/sheet1.bin": b"".join([*sheet, encode_record(0x92), encode_record(0x82)]),
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_workbook(suffix, cells):
    build_workbook = {"xls": build_xls, "xlsb": build_xlsb}[suffix]
    return open_files([(f"a.{suffix}", build_workbook(cells))]).network


@pytest.mark.parametrize("suffix", ["xls", "xlsb"])
def test_binary_workbook_is_read(suffix):
    edges = read_workbook(suffix, EDGE_CELLS).edges
    assert edges.to_numpy().tolist() == [["Łukasz", "Ana"], ["Ana", "Bo"]]


@pytest.mark.parametrize("suffix", ["xls", "xlsb"])
def test_distant_cell_is_refused(suffix):
    with pytest.raises(ge.InputError, match="5,000,000 cells in a sheet"):
        read_workbook(suffix, EDGE_CELLS | {(65_535, 255): "stray"})


def test_rectangles_of_all_sheets_are_summed():
    data = build_xls(EDGE_CELLS | {(65_535, 29): 1, (65_535, 30): 2}, sheet_count=3)
    with pytest.raises(ge.InputError, match="cells in a sheet"):
        open_files([("a.xls", data)])


@pytest.mark.parametrize("suffix", ["xls", "xlsb"])
def test_repeated_shared_string_is_refused(suffix):
    earlier_strings = {(3, 0): "Ł" * 9000, (3, 1): "a" * 9000}  # in .xls, each continues in further records
    repeated_strings = {(row, 0): "x" * 30_000 for row in range(4, 4000)}
    with pytest.raises(ge.InputError, match="bytes of repeated text"):
        read_workbook(suffix, EDGE_CELLS | earlier_strings | repeated_strings)


def test_truncated_xls_is_reported_as_damaged():
    with pytest.raises(ge.InputError, match="damaged"):
        open_files([("a.xls", build_xls(EDGE_CELLS)[:700])])


def test_xls_header_with_too_many_sectors_is_refused():
    data = bytearray(build_xls(EDGE_CELLS))
    struct.pack_into("<I", data, 44, 2**31)
    with pytest.raises(ge.InputError, match="more sectors than the file has"):
        open_files([("a.xls", bytes(data))])
