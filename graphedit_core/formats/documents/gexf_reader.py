"""GEXF 1.1 to 1.3 reader.

networkx's reader rejects hex colors and mixed edge directions.
"""

import json
from collections import defaultdict

from graphedit_core.formats.documents.xml_reader import UNDECLARED_TYPE, AttributeColumn, XmlGraphParser
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import ReadOptions, ReadResult
from graphedit_core.formats.schema import (
    add_missing_columns,
)

META_TAGS = ("creator", "description", "keywords", "title")
_GRAPH_ATTRIBUTES = ("name", "start", "end", "timeformat", "timerepresentation", "timezone")
_STRUCTURAL_ATTRIBUTES = {"node": ("id",), "edge": ("id", "source", "target", "type")}
_BUILTIN_ATTRIBUTE_TYPES = {"weight": "double", "label": "string", "kind": "string", "pid": "string"}
NETWORKX_KEY = "networkx_key"
TIME_SERIES_SUFFIX = " over time"

_RecordsByRow = dict[int, list[dict[str, str]]]


class _GexfParser(XmlGraphParser):
    def __init__(self, limits: ReadLimits) -> None:
        super().__init__(limits)
        # Each is indexed by domain first. Built-in columns come from XML attributes and viz elements.
        self.declared_columns: dict[str, dict[str, AttributeColumn]] = {"node": {}, "edge": {}}
        self.builtin_columns: dict[str, dict[str, AttributeColumn]] = {"node": {}, "edge": {}}
        self.record_lists: dict[tuple[str, str], _RecordsByRow] = defaultdict(lambda: defaultdict(list))
        self.graph_attributes: dict[str, str] = {}
        self.element_stack: list[tuple[str, int, str]] = []  # domain, row index and id of each open node or edge
        self.declaration_domain = "node"
        self.current_declaration = AttributeColumn("")

    def handle_start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _STRUCTURAL_ATTRIBUTES:
            self._handle_element_start(tag, attributes)
        elif tag == "attributes":
            self.declaration_domain = attributes.get("class", "node").lower()
        elif tag == "attribute":
            key = attributes.get("id", "")
            is_dynamic_weight = self.declaration_domain == "edge" and key == "weight"  # Gephi titles it "Weight"
            name = key if is_dynamic_weight else attributes.get("title", key)
            self.current_declaration = AttributeColumn(name, attributes.get("type", "string"))
            if self.declaration_domain in self.declared_columns:
                self.declared_columns[self.declaration_domain][key] = self.current_declaration
        elif tag == "default" or tag in META_TAGS:
            self.text_buffer.clear()
        elif tag == "graph":
            self.add_graph(attributes.get("defaultedgetype", "").lower() == "directed")
            self.graph_attributes |= {name: attributes[name] for name in _GRAPH_ATTRIBUTES if name in attributes}
            if attributes.get("mode") == "dynamic":
                self.graph_attributes.setdefault("timeformat", "double")  # GEXF's default
        elif self.element_stack:
            self._handle_child_start(tag, attributes)

    def handle_end(self, tag: str) -> None:
        if tag in _STRUCTURAL_ATTRIBUTES:
            self.element_stack.pop()
        elif tag == "default":
            self.current_declaration.default = "".join(self.text_buffer)
        elif tag in META_TAGS and not self.element_stack:
            self.graph_attributes[tag] = "".join(self.text_buffer)

    def collect_columns(self, domain: str) -> list[AttributeColumn]:
        builtin_columns = dict(self.builtin_columns[domain])
        columns = [builtin_columns.pop(name) for name in ("label", "weight") if name in builtin_columns]
        columns += [column for column in self.declared_columns[domain].values() if column.name != NETWORKX_KEY]
        columns += builtin_columns.values()
        for (record_domain, name), records_by_row in self.record_lists.items():
            if record_domain == domain:
                values = {index: json.dumps(records, ensure_ascii=False) for index, records in records_by_row.items()}
                columns.append(AttributeColumn(name, values=values))
        return columns

    def _handle_element_start(self, domain: str, attributes: dict[str, str]) -> None:
        if domain == "node":
            row_index = self.add_node(attributes)
        else:
            edge_type = attributes.get("type")
            directed = self.directed if edge_type is None else edge_type.lower() == "directed"
            row_index = self.add_edge(attributes, directed)
        parent_id = self.element_stack[-1][2] if self.element_stack else None
        self.element_stack.append((domain, row_index, attributes.get("id", "")))
        self._set_builtin_value("parent", parent_id, "string")
        for name, value in attributes.items():
            if name not in _STRUCTURAL_ATTRIBUTES[domain]:
                xml_type = _BUILTIN_ATTRIBUTE_TYPES.get(name, UNDECLARED_TYPE)
                self._set_builtin_value("parent" if name == "pid" else name, value, xml_type)

    def _handle_child_start(self, tag: str, attributes: dict[str, str]) -> None:
        domain, row_index, _ = self.element_stack[-1]
        if tag == "attvalue" and "value" in attributes:
            key = attributes.pop("for", None) or attributes.pop("id", "")  # GEXF 1.0 uses "id"
            if key not in self.declared_columns[domain]:
                self.declared_columns[domain][key] = AttributeColumn(key, UNDECLARED_TYPE)
            column = self.declared_columns[domain][key]
            column.values[row_index] = attributes["value"]
            if len(attributes) > 1:  # the value has a time span
                self.record_lists[domain, column.name + TIME_SERIES_SUFFIX][row_index].append(attributes)
        elif tag in ("spell", "slice", "parent"):
            self.record_lists[domain, "parents" if tag == "parent" else "spells"][row_index].append(attributes)
        elif not self.schema:  # in a file with a schema, positions duplicate the x and y columns
            self._handle_viz_start(tag, attributes)

    def _handle_viz_start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "position":
            for axis in ("x", "y", "z"):
                self._set_builtin_value(axis, attributes.get(axis), "double")
        elif tag in ("size", "thickness", "shape"):
            self._set_builtin_value(tag, attributes.get("value"), "string" if tag == "shape" else "double")
        elif tag == "color":
            hex_digits = "".join(f"{int(float(attributes.get(channel, 0))):02X}" for channel in ("r", "g", "b"))
            self._set_builtin_value(tag, attributes.get("hex", f"#{hex_digits}"), "string")

    def _set_builtin_value(self, name: str, value: str | None, xml_type: str) -> None:
        if value is None:
            return
        domain, row_index, _ = self.element_stack[-1]
        if name not in self.builtin_columns[domain]:
            self.builtin_columns[domain][name] = AttributeColumn(name, xml_type)
        self.builtin_columns[domain][name].values[row_index] = value


def read_gexf(text: str, options: ReadOptions, limits: ReadLimits) -> ReadResult:
    parser = _GexfParser(limits)
    parser.parse_document(text, "GEXF")
    has_declared_weight = "weight" in parser.declared_columns["edge"]
    if "weight" in parser.builtin_columns["edge"] and not (parser.schema or has_declared_weight):
        parser.builtin_columns["edge"]["weight"].default = "1"  # GEXF's default, which Gephi omits
    edge_columns = parser.collect_columns("edge")
    if not any(column.name == "id" for column in edge_columns):
        edge_columns += parser.get_edge_id_columns()
    graph_columns = [AttributeColumn(name, default=value) for name, value in parser.graph_attributes.items()]
    parsed = parser.build_parsed_network(parser.collect_columns("node"), edge_columns, graph_columns)
    if parsed.schema:
        parsed.nodes = add_missing_columns(parsed.nodes, parsed.schema["nodes"])
        parsed.edges = add_missing_columns(parsed.edges, parsed.schema["edges"])
    return parsed.build_result()
