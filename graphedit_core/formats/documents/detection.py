"""Selection of the document reader for a text, by content first and by file suffix second."""

import re
from collections.abc import Callable

from graphedit_core.errors import InputError
from graphedit_core.formats.documents import line_formats
from graphedit_core.formats.documents.dot import read_dot
from graphedit_core.formats.documents.gdf import read_gdf
from graphedit_core.formats.documents.gexf_reader import read_gexf
from graphedit_core.formats.documents.gml_reader import read_gml
from graphedit_core.formats.documents.graphml import read_graphml
from graphedit_core.formats.documents.json_reader import read_json
from graphedit_core.formats.documents.matrix_market import read_matrix_market
from graphedit_core.formats.documents.pajek import read_pajek
from graphedit_core.formats.documents.ucinet import read_ucinet
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult

DocumentReader = Callable[[str, ReadOptions, ReadLimits], ReadResult]

_XML_PROLOG_PATTERN = r"(?:\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+"
_XML_ROOT_PATTERN = re.compile(rf"{_XML_PROLOG_PATTERN}<(?:\w+:)?([A-Za-z][\w.-]*)[\s>]", re.DOTALL)
_DIMACS_PATTERN = re.compile(r"(c\b.*\n)*+p (edge|col|sp) \d+ \d+")
_READER_BY_ROOT_TAG: dict[str, DocumentReader] = {"graphml": read_graphml, "gexf": read_gexf}
_READER_BY_CONTENT_PATTERN: dict[str, DocumentReader] = {
    r"\s*%+\s*(?i:MatrixMarket)": read_matrix_market,
    r"(?:\s*[%#].*\n)*+\s*\*(?i:vertices|network)\b": read_pajek,
    r"(?:[^{<\n].*\n|\n){0,30}?[ \t]*\*(?i:vertices)[ \t]+[0-9]": read_pajek,  # below a title
    r"(?:\s+|//.*|#.*|/\*(?s:.*?)\*/)*+(?i:strict\s+)?(?i:(?:di)?graph)\b(?:\s*\"[^\"]*\"|\s+[\w.]+)?\s*\{": read_dot,
    r"(?:\s*#.*\n)*+\s*(?i:nodedef>|edgedef>)": read_gdf,
    r"\s*(?i:dl)(?:[ \t]*\n|[\s,]+(?i:n[rcm]?|format)\s*=)": read_ucinet,
    line_formats.EDGE_INDEX_PATTERN.pattern: line_formats.read_edge_index,
    r'(?:\s*(?:#.*|(?i:creator|version|comment)\s.*)\n)*+\s*(?:Creator "[^"]*"\s*)?(?i:graph)\s*\[': read_gml,
    r'\s*(?:\{\s*["}]|\[\s*[\[{\]])': read_json,
    r"(?:\s*#.*\n)*+\s*" + line_formats.DICT_LINE_PATTERN.pattern: line_formats.read_dict_lines,
    rf"\s*(?:{line_formats.ARROW_LINE_PATTERN.pattern}\s*+)++\Z": line_formats.read_arrow_lines,
    rf"\s*(?:{line_formats.COLON_LINE_PATTERN.pattern}\s*+)++\Z": line_formats.read_colon_lines,
    rf"[\s\[]*(?:{line_formats.TUPLE_PATTERN.pattern}(?:,|\s*+(?=\]|\Z)|\s*\n)\s*+)++[\s\]]*\Z": (
        line_formats.read_tuples
    ),
}
_READER_BY_SUFFIX: dict[str, DocumentReader] = {
    ".graphml": read_graphml,
    ".gexf": read_gexf,
    ".gml": read_gml,
    ".json": read_json,
    ".cyjs": read_json,
    ".sif": line_formats.read_sif,
    ".adjlist": line_formats.read_adjacency_list,
    ".mtx": read_matrix_market,
}


def select_document_reader(text: str, suffix: str) -> DocumentReader | None:
    """Return None for delimited text. Raise `InputError` for a recognized format that is not supported."""
    root_match = _XML_ROOT_PATTERN.match(text)
    root_tag = root_match[1] if root_match else ""
    if root_tag.lower() in _READER_BY_ROOT_TAG:
        return _READER_BY_ROOT_TAG[root_tag.lower()]
    if root_tag.lower() in ("html", "head", "body") or re.match(r"\s*<!doctype html", text, re.IGNORECASE):
        raise InputError("The file is a web page (HTML), not a network file. Download the raw file instead.")
    if root_tag and (text.lstrip().startswith("<?xml") or suffix in (".xml", ".graphml", ".gexf")):
        raise InputError(f"The file is XML with the root element {root_tag!r}, not a network in GraphML or GEXF.")
    if _DIMACS_PATTERN.match(text):
        raise InputError("DIMACS files cannot be read. Export the network as GraphML or CSV.")
    if text.startswith("version https://git-lfs"):
        raise InputError("The file is a Git LFS pointer, not the network itself. Download the raw file instead.")
    for pattern, reader in _READER_BY_CONTENT_PATTERN.items():
        if re.match(pattern, text, re.MULTILINE):
            return reader
    return _READER_BY_SUFFIX.get(suffix)
