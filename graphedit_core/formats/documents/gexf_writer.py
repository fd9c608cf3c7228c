"""GEXF 1.2 writer."""

from collections.abc import Iterator

import pandas as pd

from graphedit_core.formats.documents.gexf_reader import META_TAGS, NETWORKX_KEY, TIME_SERIES_SUFFIX
from graphedit_core.formats.documents.xml_writer import (
    XML_CAPABILITIES,
    assemble_document,
    escape_column,
    escape_value,
    get_xml_type,
    iterate_attribute_columns,
    wrap_values,
)
from graphedit_core.formats.schema import ID_COLUMN, FlatNetwork, flatten_network, is_portable_scalar
from graphedit_core.formats.text_columns import format_values, make_sequential_ids
from graphedit_core.network.network import Network

_RESERVED_EDGE_NAMES = (NETWORKX_KEY, "key")  # networkx passes each edge's id as `key`, and fails on a second one
_TIME_SPAN_NAMES = ("start", "end")
_DATE_PATTERN = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_PATTERN_BY_TIME_FORMAT = {
    "integer": "-?[0-9]+",
    "double": r"-?[0-9]+(\.[0-9]+)?",
    "date": _DATE_PATTERN,
    "dateTime": _DATE_PATTERN + r"T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})?",
}
_UNWRITTEN_TIME_NAMES = ("spells", "timestamp", "timestamps", "intervals", "startopen", "endopen")


def serialize_gexf(network: Network) -> bytes:
    flat_network = flatten_network(
        network, XML_CAPABILITIES, reserved_edge_names=_RESERVED_EDGE_NAMES, supports_attribute=_supports_attribute
    )
    return assemble_document(flat_network, _generate_lines(flat_network))


def describe_gexf_losses(network: Network) -> list[str]:
    """Describe what other programs lose. GraphEdit restores all of it from the schema."""
    messages = []
    if "key" in network.edges:
        messages.append("networkx cannot open a GEXF edge column 'key', so other programs see 'key_attribute'.")
    if "name" in network.attributes:
        messages.append("GEXF has no graph name, so other programs do not see it.")
    if "timeformat" in network.attributes:
        static_names = [
            repr(name)
            for table in (network.nodes, network.edges)
            for name, column in table.items()
            if str(name).endswith(TIME_SERIES_SUFFIX)
            or name in _UNWRITTEN_TIME_NAMES
            or (name in _TIME_SPAN_NAMES and not _is_time_column(column, network.attributes["timeformat"]))
        ]
        if static_names:
            messages.append(f"Other programs see {', '.join(static_names[:5])} as plain columns, not on a timeline.")
    return messages


def _supports_attribute(name: str, value: object) -> bool:
    if not isinstance(value, str):
        return False
    if name == "timeformat":
        return value in _PATTERN_BY_TIME_FORMAT
    return name in ("creator", "description", "keywords") and is_portable_scalar(value)


def _is_time_column(column: pd.Series, time_format: object) -> bool:
    """Return whether the values are valid in `time_format`, and would be read back with their dtype."""
    pattern = _PATTERN_BY_TIME_FORMAT.get(str(time_format))
    has_valid_dtype = column.dtype == "str" if str(time_format).startswith("date") else column.dtype.kind in "if"
    return pattern is not None and has_valid_dtype and bool(format_values(column.dropna()).str.fullmatch(pattern).all())


def _generate_lines(flat_network: FlatNetwork) -> Iterator[str | pd.Series]:
    nodes = flat_network.nodes
    attributes = flat_network.attributes
    yield '<gexf xmlns="http://www.gexf.net/1.2draft" xmlns:viz="http://www.gexf.net/1.2draft/viz" version="1.2">'
    meta_elements = [f"<{tag}>{escape_value(value)}</{tag}>" for tag, value in attributes.items() if tag in META_TAGS]
    if meta_elements:
        yield f"  <meta>{''.join(meta_elements)}</meta>"
    time_format = attributes.get("timeformat")
    mode = f'mode="dynamic" timeformat="{time_format}"' if time_format else 'mode="static"'
    edge_type = "directed" if flat_network.directed else "undirected"
    yield f'  <graph {mode} defaultedgetype="{edge_type}">'
    lines_by_domain = {}
    start_tags_by_domain = {
        "node": '<node id="' + escape_column(nodes[ID_COLUMN]) + '"',
        "edge": _build_edge_start_tags(flat_network.edges),
    }
    for domain, start_tags in start_tags_by_domain.items():
        values = pd.Series("", index=start_tags.index, dtype="str")
        yield f'    <attributes class="{domain}" mode="static">'
        for index, name, column in iterate_attribute_columns(flat_network, domain):
            is_weight = domain == "edge" and name == "weight" and _is_exact_as_double(column)
            if name == "label" or is_weight or (name in _TIME_SPAN_NAMES and _is_time_column(column, time_format)):
                start_tags = start_tags + wrap_values(f' {name}="', column, '"')
            else:
                yield f'      <attribute id="{index}" title="{escape_value(name)}" type="{get_xml_type(column)}"/>'
                values = values + wrap_values(f'<attvalue for="{index}" value="', column, '"/>')
        yield "    </attributes>"
        lines_by_domain[domain] = start_tags + ">" + values.mask(values != "", "<attvalues>" + values + "</attvalues>")
    if all(axis in nodes and nodes[axis].dtype.kind in "if" for axis in ("x", "y")):
        positions = (
            '<viz:position x="' + escape_column(nodes["x"]) + '" y="' + escape_column(nodes["y"]) + '" z="0.0"/>'
        )
        lines_by_domain["node"] = lines_by_domain["node"] + positions.fillna("")
    for domain, lines in lines_by_domain.items():
        yield f"    <{domain}s>"
        yield "      " + lines + f"</{domain}>"
        yield f"    </{domain}s>"
    yield "  </graph>"
    yield "</gexf>"


def _build_edge_start_tags(edges: pd.DataFrame) -> pd.Series:
    """Return unclosed <edge> tags. An `id` column supplies the ids if it has unique, non-null strings."""
    ids = edges.get("id")
    if ids is None or ids.dtype != "str" or ids.hasnans or not ids.is_unique:
        ids = make_sequential_ids(len(edges), 0)
    endpoints = '" source="' + escape_column(edges["source"]) + '" target="' + escape_column(edges["target"])
    return '<edge id="' + escape_column(ids) + endpoints + '"'


def _is_exact_as_double(column: pd.Series) -> bool:
    return column.dtype.kind == "f" or (column.dtype.kind == "i" and column.dropna().between(-(2**53), 2**53).all())
