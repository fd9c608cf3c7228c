"""In-memory files and safe file names."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

_WINDOWS_DEVICE_PATTERN = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_MAX_STEM_BYTES = 120


class InMemoryFile(NamedTuple):
    name: str
    data: bytes

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


def wrap_pasted_text(text: str) -> InMemoryFile:
    """Wrap pasted text as an input of `open_files`."""
    return InMemoryFile("pasted text", text.encode(errors="replace"))


def make_safe_filename(stem: str, suffix: str) -> str:
    """Return a file name that is valid on every platform and in an HTTP header, for any `stem`."""
    safe_stem = re.sub(r"[^\w.-]+", "_", stem)
    safe_stem = safe_stem.encode()[:_MAX_STEM_BYTES].decode(errors="ignore").strip("._-") or "network"
    if _WINDOWS_DEVICE_PATTERN.match(safe_stem):
        safe_stem = f"_{safe_stem}"
    return f"{safe_stem}.{suffix.removeprefix('.')}"
