"""Decoding bytes to text with charset-normalizer."""

import codecs
import re
from typing import NamedTuple

from charset_normalizer import from_bytes

from graphedit_core.errors import InputError
from graphedit_core.formats.options import ENCODING_LABELS, FALLBACK_ENCODING, AmbiguousInput

_UNICODE_ENCODINGS = ("utf_8", "utf_16")
_UTF8_LOOKALIKE_PREFIXES = ("utf-16", "utf-32", "iso2022")  # bytes in these encodings are often valid UTF-8
_MAX_CHAOS = 0.45  # charset-normalizer's mess ratio: most Western text is below this, most other scripts above
_XML_ENCODING_PATTERN = re.compile(rb"""\s*<\?xml[^>]*encoding=["'](?!utf|us-ascii)([\w-]+)""", re.IGNORECASE)
_CODE_FENCE_PATTERN = re.compile(r"\A(\s*)```\w* *(\n.*\n)```\s*\Z", re.DOTALL)


class DecodedText(NamedTuple):
    text: str  # with LF line endings, and without an enclosing Markdown code fence
    is_encoding_assumed: bool  # decoded with FALLBACK_ENCODING by default


def decode_text(data: bytes, encoding: str | None = None) -> DecodedText:
    """Decode `data`. `encoding` applies only if it is not Unicode and has no XML encoding declaration."""
    declaration = _XML_ENCODING_PATTERN.match(data)
    explicit_encoding = declaration[1].decode() if declaration else encoding
    codec_name = codecs.lookup(explicit_encoding or FALLBACK_ENCODING).name
    if codec_name == "iso8859-1":  # browsers also treat it as Windows-1252
        codec_name = FALLBACK_ENCODING
    candidates = [codec_name] if codec_name.startswith(_UTF8_LOOKALIKE_PREFIXES) else [*_UNICODE_ENCODINGS, codec_name]
    matches = from_bytes(data, cp_isolation=candidates, threshold=float("inf"), preemptive_behaviour=False)
    best_match = min(matches, key=lambda match: match.encoding not in _UNICODE_ENCODINGS, default=None)
    is_unicode = best_match is not None and best_match.encoding in _UNICODE_ENCODINGS
    is_encoding_assumed = not explicit_encoding and not is_unicode
    if is_encoding_assumed and (best_match is None or best_match.chaos > _MAX_CHAOS):
        question = "The file is not UTF-8, and does not look like Windows-1252. Save it as UTF-8, or name the encoding."
        raise AmbiguousInput(question, "encoding", ENCODING_LABELS)
    if best_match is None:
        raise InputError(f"The file is not text in UTF-8, UTF-16 or {explicit_encoding}. Save it as UTF-8.")
    text = str(best_match).replace("\r\n", "\n").replace("\r", "\n")
    if fence_match := _CODE_FENCE_PATTERN.match(text):
        text = fence_match[1] + fence_match[2]
    return DecodedText(text, is_encoding_assumed)
