"""Size checks of a workbook's XML. calamine allocates each sheet's whole rectangle, and aborts if that fails."""

import re
import zipfile
from xml.parsers import expat

from graphedit_core.errors import InputError
from graphedit_core.formats.archives import open_zip
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.tabular.binary_workbook_limits import check_xlsb_size

_NON_EMPTY_CELL_PATTERN = re.compile(rb"""<(?:\w+:)?c\s[^>]*?r=["']([A-Za-z]{1,7})([0-9]{1,18})["'][^>]*(?<!/)>""")
_SHARED_STRING_PATTERN = re.compile(rb"<(?:\w+:)?si[\s/>]")
_SHARED_STRING_REFERENCE_PATTERN = re.compile(rb"""t=["']s["'][^>]*>\s*<(?:\w+:)?v>([0-9]{1,18})""")
_OPEN_DOCUMENT_CONTENT = "content.xml"
_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")


class _OpenDocumentScanner:
    """Tracks the extent of the non-empty cells, counting `number-rows-repeated` and `number-columns-repeated`."""

    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self.finished_cell_count = 0  # of the previous sheets
        self.filled_cell_count = 0
        self.text_length = 0
        self.row_end = 0  # 1-based position of the last repetition of the current row
        self.column_end = 0
        self.row_repeats = 1
        self.cell_repeats = 1
        self.row_count = 0
        self.column_count = 0

    def handle_start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.finished_cell_count += self.row_count * self.column_count
            self.row_end = 0
            self.row_count = 0
            self.column_count = 0
        elif tag == "table:table-row":
            self.row_repeats = abs(int(attributes.get("table:number-rows-repeated", 1)))
            self.row_end += self.row_repeats
            self.column_end = 0
        elif tag in _CELL_TAGS:
            column_repeats = abs(int(attributes.get("table:number-columns-repeated", 1)))
            self.column_end += column_repeats
            self.cell_repeats = self.row_repeats * column_repeats
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                self.row_count = self.row_end
                self.column_count = max(self.column_count, self.column_end)
                self.filled_cell_count += self.cell_repeats
                self.limits.check_filled_cells(self.filled_cell_count)
                self.limits.check_sheet_size(self.finished_cell_count + self.row_count * self.column_count)
                self.handle_text(attributes.get("office:string-value", "") + attributes.get("table:formula", ""))
        elif tag == "text:s":
            self._add_text_length(abs(int(attributes.get("text:c", 1))))

    def handle_text(self, text: str) -> None:
        self._add_text_length(len(text.strip()))

    def _add_text_length(self, length: int) -> None:
        self.text_length += length * self.cell_repeats
        self.limits.check_decoded_size(self.text_length)


def check_workbook_size(data: bytes, limits: ReadLimits) -> None:
    """Raise `InputError` if the zipped workbook `data` would expand beyond `limits`."""
    archive = open_zip(data, limits)
    if _OPEN_DOCUMENT_CONTENT in archive.namelist():
        _check_open_document(archive.read(_OPEN_DOCUMENT_CONTENT), limits)
    else:
        _check_excel_sheets(archive, limits)
        check_xlsb_size(archive, limits)


def _check_open_document(content: bytes, limits: ReadLimits) -> None:
    scanner = _OpenDocumentScanner(limits)
    parser = expat.ParserCreate()
    parser.StartElementHandler = scanner.handle_start
    parser.CharacterDataHandler = scanner.handle_text
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise InputError(f"The workbook is damaged: {error}.") from None


def _check_excel_sheets(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    names = [name for name in archive.namelist() if name.endswith(".xml")]
    shared_strings = b"".join(archive.read(name) for name in names if name.lower().endswith("sharedstrings.xml"))
    string_lengths = [len(element) for element in _SHARED_STRING_PATTERN.split(shared_strings)[1:]]
    cell_count = 0
    text_length = 0
    for name in names:
        content = archive.read(name)
        if addresses := _NON_EMPTY_CELL_PATTERN.findall(content):
            column_count = max(map(_parse_column_letters, {letters.upper() for letters, _ in addresses}))
            cell_count += column_count * max(int(row_number) for _, row_number in addresses)
            limits.check_sheet_size(cell_count)
        references = map(int, _SHARED_STRING_REFERENCE_PATTERN.findall(content))
        text_length += sum(string_lengths[index] for index in references if index < len(string_lengths))
        limits.check_decoded_size(text_length)


def _parse_column_letters(letters: bytes) -> int:
    """Convert b"A" to 1 and b"AA" to 27."""
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(reversed(letters)))
