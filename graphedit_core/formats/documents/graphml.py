"""GraphML reader and writer.

networkx's reader rejects mixed edge directions and type names such as "String", and does not apply key defaults.
"""

from collections.abc import Iterator

import pandas as pd

from graphedit_core.formats.documents.xml_reader import UNDECLARED_TYPE, AttributeColumn, XmlGraphParser
from graphedit_core.formats.documents.xml_writer import (
    XML_CAPABILITIES,
    assemble_document,
    escape_column,
    escape_value,
    get_xml_type,
    iterate_attribute_columns,
    wrap_values,
)
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import ID_COLUMN, FlatNetwork, flatten_network, is_portable_scalar
from graphedit_core.formats.text_columns import make_sequential_ids
from graphedit_core.network.network import Network

_YED_LABEL_TAGS = ("NodeLabel", "EdgeLabel", "Label.Text", "Text")
_DERIVED_KEY_PREFIX = "\0"  # cannot occur in a key id
_GEPHI_KEYS = (("node", "label"), ("edge", "weight"))  # Gephi recognizes these by key id


class _GraphmlParser(XmlGraphParser):
    def __init__(self, limits: ReadLimits) -> None:
        super().__init__(limits)
        self.key_declarations: dict[str, dict[str, str]] = {}
        self.current_declaration: dict[str, str] = {}
        self.columns: dict[str, dict[str, AttributeColumn]] = {"graph": {}, "node": {}, "edge": {}}  # by domain, key
        self.element_stack: list[tuple[str, int]] = [("", 0)]  # domain and row index of each open element
        self.direction_stack: list[bool] = []  # edgedefault of each open graph
        self.parent_id_stack: list[str] = []
        self.data_key: str | None = None  # key of the open <data> element
        self.data_has_children = False  # yEd stores graphics there instead of a value

    def handle_start(self, tag: str, attributes: dict[str, str]) -> None:
        if self.data_key is not None:
            self._handle_graphics_start(tag, attributes)
        elif tag == "data":
            self.data_key = attributes.get("key", "data")
            self.data_has_children = False
            self.text_buffer.clear()
        elif tag == "edge":
            value = attributes.get("directed")
            directed = self._is_directed_by_default() if value is None else value.lower() in ("true", "1")
            self.element_stack.append((tag, self.add_edge(attributes, directed)))
        elif tag == "node":
            row_index = self.add_node(attributes)
            self.element_stack.append((tag, row_index))
            if self.parent_id_stack:
                self._get_derived_column("node", "parent", "string").values[row_index] = self.parent_id_stack[-1]
            self.parent_id_stack.append(attributes["id"])
        elif tag == "key":
            self.current_declaration = attributes
            self.key_declarations[attributes.get("id", "")] = attributes
        elif tag == "default":
            self.text_buffer.clear()
        elif tag == "graph":
            self._handle_graph_start(attributes)
        elif tag == "port":
            self.element_stack.append((tag, 0))
        elif tag == "hyperedge":
            raise self.make_error("the file has a hyperedge, and only edges between two nodes are supported.")

    def handle_end(self, tag: str) -> None:
        if tag == "data":
            domain, row_index = self.element_stack[-1]
            if self.data_key is not None and not self.data_has_children and domain in self.columns:
                self._get_column(domain, self.data_key).values[row_index] = "".join(self.text_buffer)
            self.data_key = None
        elif self.data_key is not None:
            if tag in _YED_LABEL_TAGS:
                self._set_graphics_value("label", "string", "".join(self.text_buffer).strip())
        elif tag in ("edge", "node", "graph", "port"):
            self.element_stack.pop()
            if tag == "node":
                self.parent_id_stack.pop()
            elif tag == "graph":
                self.direction_stack.pop()
        elif tag == "default":
            self.current_declaration["default"] = "".join(self.text_buffer)

    def resolve_columns(self, domain: str) -> list[AttributeColumn]:
        """Apply names, types and defaults after parsing, because a key may be declared after its use."""
        undeclared_columns = dict(self.columns[domain])
        declared_columns = []
        matching_domains = [domain] if domain == "graph" else [domain, "all"]  # "all" means nodes and edges here
        for key, declaration in self.key_declarations.items():
            is_applicable = declaration.get("for", "all") in matching_domains and "attr.name" in declaration
            is_kept_if_unused = is_applicable and (self.schema or declaration.get("default", "").strip())
            if key in undeclared_columns or is_kept_if_unused:
                column = undeclared_columns.pop(key, AttributeColumn(key))
                column.name = declaration.get("attr.name", key)
                column.default = declaration.get("default")
                column.xml_type = declaration.get("attr.type", "string")
                declared_columns.append(column)
        for key, column in undeclared_columns.items():
            if not key.startswith(_DERIVED_KEY_PREFIX):
                column.xml_type = UNDECLARED_TYPE
        return [*declared_columns, *undeclared_columns.values()]

    def _is_directed_by_default(self) -> bool:
        return self.direction_stack[-1] if self.direction_stack else False

    def _handle_graph_start(self, attributes: dict[str, str]) -> None:
        value = attributes.get("edgedefault")
        directed = self._is_directed_by_default() if value is None else value.lower() == "directed"
        is_top_level = not self.direction_stack
        self.direction_stack.append(directed)
        self.element_stack.append(("graph" if is_top_level else "nested graph", 0))
        if is_top_level:
            self.add_graph(directed)

    def _handle_graphics_start(self, tag: str, attributes: dict[str, str]) -> None:
        self.data_has_children = True
        if tag in _YED_LABEL_TAGS:
            self.text_buffer.clear()
        elif tag == "Label":
            self._set_graphics_value("label", "string", attributes.get("Text"))
        elif tag == "Geometry":
            for axis in ("x", "y"):
                self._set_graphics_value(axis, "double", attributes.get(axis))
        elif tag == "Fill":
            self._set_graphics_value("color", "string", attributes.get("color"))

    def _set_graphics_value(self, name: str, xml_type: str, value: str | None) -> None:
        domain, row_index = self.element_stack[-1]
        if value and domain in ("node", "edge"):
            self._get_derived_column(domain, name, xml_type).values.setdefault(row_index, value)

    def _get_column(self, domain: str, key: str) -> AttributeColumn:
        if key not in self.columns[domain]:
            self.columns[domain][key] = AttributeColumn(key)
        return self.columns[domain][key]

    def _get_derived_column(self, domain: str, name: str, xml_type: str) -> AttributeColumn:
        """Return a column that has no <key>, such as `parent` or a yEd coordinate."""
        return self.columns[domain].setdefault(_DERIVED_KEY_PREFIX + name, AttributeColumn(name, xml_type))


def read_graphml(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    parser = _GraphmlParser(limits)
    parser.parse_document(text, "GraphML")
    node_columns = parser.resolve_columns("node")
    edge_columns = parser.resolve_columns("edge") + parser.get_edge_id_columns()
    return parser.build_parsed_network(node_columns, edge_columns, parser.resolve_columns("graph")).build_result()


def serialize_graphml(network: Network) -> bytes:
    flat_network = flatten_network(network, XML_CAPABILITIES, supports_attribute=_supports_attribute)
    return assemble_document(flat_network, _generate_lines(flat_network))


def _supports_attribute(name: str, value: object) -> bool:
    return is_portable_scalar(name) and is_portable_scalar(value)


def _generate_lines(flat_network: FlatNetwork) -> Iterator[str | pd.Series]:
    yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
    edges = flat_network.edges
    edge_tags = 'source="' + escape_column(edges["source"]) + '" target="' + escape_column(edges["target"]) + '">'
    if "key" in edges:  # without ids, networkx merges parallel edges that have the same "key" value
        edge_tags = 'id="' + make_sequential_ids(len(edges), 0) + '" ' + edge_tags
    lines_by_domain = {
        "graph": pd.Series(["    "] if flat_network.attributes else [], dtype="str"),
        "node": '    <node id="' + escape_column(flat_network.nodes[ID_COLUMN]) + '">',
        "edge": "    <edge " + edge_tags,
    }
    for domain in lines_by_domain:
        for index, name, column in iterate_attribute_columns(flat_network, domain):
            key = name if (domain, name) in _GEPHI_KEYS else f"{domain[0]}{index}"
            xml_type = get_xml_type(column)
            yield f'  <key id="{key}" for="{domain}" attr.name="{escape_value(name)}" attr.type="{xml_type}"/>'
            lines_by_domain[domain] = lines_by_domain[domain] + wrap_values(f'<data key="{key}">', column, "</data>")
    edge_default = "directed" if flat_network.directed else "undirected"
    yield f'  <graph edgedefault="{edge_default}">'
    yield lines_by_domain["graph"]
    yield lines_by_domain["node"] + "</node>"
    yield lines_by_domain["edge"] + "</edge>"
    yield "  </graph>"
    yield "</graphml>"
