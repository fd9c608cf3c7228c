"""In-memory extraction of gzip, bzip2, xz, zip and tar files."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from collections.abc import Callable
from typing import Any

from graphedit_core.errors import InputError
from graphedit_core.formats.files import InMemoryFile
from graphedit_core.formats.limits import ReadLimits

_DECOMPRESSORS_BY_SIGNATURE: dict[bytes, Callable[[io.BytesIO], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_IGNORED_MEMBER_PATTERN = re.compile(
    r"(^|/)(__MACOSX/|\.[^./]|~\$|readme|licen[cs]e|meta\.|desktop\.ini|thumbs\.db)"
    r"|\.(md|html?|pdf|docx?|rtf|png|jpe?g|gif|svg|bib|py|r|m)$",
    re.IGNORECASE,
)
_WORKBOOK_MEMBERS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ZIP_SIGNATURE = b"PK\x03\x04"
_EMPTY_ZIP_SIGNATURE = b"PK\x05\x06"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # .xls
_ZIP_ENCRYPTED_FLAG = 1
_CHUNK_BYTES = 1 << 20


def is_workbook(data: bytes, limits: ReadLimits) -> bool:
    if data.startswith(_ZIP_SIGNATURE):
        return not _WORKBOOK_MEMBERS.isdisjoint(open_zip(data, limits).namelist())
    return data.startswith(_OLE_SIGNATURE)


def open_zip(data: bytes, limits: ReadLimits) -> zipfile.ZipFile:
    """Open a zip file within `limits`. zipfile never reads past a member's declared size, so that size is a bound."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_archive_members([member.file_size for member in archive.infolist()])
    if any(member.flag_bits & _ZIP_ENCRYPTED_FLAG for member in archive.infolist()):
        raise InputError("The archive is protected by a password. Extract it first.")
    return archive


def extract_files(file: InMemoryFile, limits: ReadLimits) -> list[InMemoryFile]:
    """Return the data files in a possibly nested archive, or `[file]` if it is not an archive."""
    limits.check_file_size(len(file.data))
    files = [file]
    unpacked_byte_count = 0
    for depth in range(1, limits.max_archive_depth + 2):
        extracted_files: list[InMemoryFile] = []
        for container in files:
            members = _extract_members(container, limits, unpacked_byte_count)
            if members is None:
                extracted_files.append(container)
                continue
            limits.check_archive_depth(depth)
            unpacked_byte_count += sum(len(member.data) for member in members)
            limits.check_unpacked_size(unpacked_byte_count)
            extracted_files += members
        files = extracted_files
    if not files:
        raise InputError("The archive contains no data file.")
    return files


def _decompress(open_stream: Callable[[io.BytesIO], Any], data: bytes, limits: ReadLimits, used_bytes: int) -> bytes:
    """Measure the stream without keeping it, then read it: these formats do not declare their size."""
    byte_count = 0
    with open_stream(io.BytesIO(data)) as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            byte_count += len(chunk)
            limits.check_unpacked_size(used_bytes + byte_count)
        stream.seek(0)
        return stream.read(byte_count)


def _extract_members(file: InMemoryFile, limits: ReadLimits, used_bytes: int) -> list[InMemoryFile] | None:
    """Extract one level. Return None if `file` is not an archive."""
    for signature, open_stream in _DECOMPRESSORS_BY_SIGNATURE.items():
        if re.match(signature, file.data):
            name = re.sub(r"\.(gz|gzip|bz2|xz)$", "", file.name, flags=re.IGNORECASE)
            return [InMemoryFile(name, _decompress(open_stream, file.data, limits, used_bytes))]
    if file.data.startswith((_ZIP_SIGNATURE, _EMPTY_ZIP_SIGNATURE)) and not is_workbook(file.data, limits):
        archive = open_zip(file.data, limits)
        names = [
            name for name in archive.namelist() if not (name.endswith("/") or _IGNORED_MEMBER_PATTERN.search(name))
        ]
        limits.check_unpacked_size(used_bytes + sum(archive.getinfo(name).file_size for name in names))
        return [InMemoryFile(name, archive.read(name)) for name in dict.fromkeys(names)]
    if file.data[257:263] in (b"ustar\0", b"ustar ") and file.data[99] == 0:
        with tarfile.open(fileobj=io.BytesIO(file.data), mode="r:") as tar:
            members = [member for member in tar if member.isfile() and not _IGNORED_MEMBER_PATTERN.search(member.name)]
            limits.check_archive_members([member.size for member in members])
            return [
                InMemoryFile(member.name, stream.read()) for member in members if (stream := tar.extractfile(member))
            ]
    return None
