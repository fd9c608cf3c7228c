"""The streaming XML parser and typed attribute columns shared by the GraphML and GEXF readers."""

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field
from xml.parsers import expat

import numpy as np
import pandas as pd

from graphedit_core.errors import InputError
from graphedit_core.formats.limits import ReadLimits
from graphedit_core.formats.options import Diagnostic
from graphedit_core.formats.schema import ID_COLUMN, SCHEMA_MARKER, ParsedNetwork, Schema, parse_schema
from graphedit_core.formats.text_columns import cast_strings, infer_dtype, make_string_series, mask_missing_tokens
from graphedit_core.network.attribute_tables import (
    RESERVED_EDGE_COLUMNS,
    RESERVED_NODE_COLUMNS,
    rename_reserved_columns,
    to_sparse_records,
)

UNDECLARED_TYPE = "inferred"
_ARROW_TYPE_BY_XML_TYPE = {
    **dict.fromkeys(("boolean", "bool"), "bool"),
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), "int64"),
    **dict.fromkeys(("float", "double", "real", "bigdecimal"), "double"),
}


@dataclass
class AttributeColumn:
    name: str
    xml_type: str = "string"
    default: str | None = None
    values: dict[int, str] = field(default_factory=dict)  # by row index

    def build_series(self, row_count: int) -> pd.Series:
        strings = [self.values.get(row_index, self.default) for row_index in range(row_count)]
        return make_string_series(strings).rename(self.name)


class XmlGraphParser(ABC):
    """Collects nodes and edges from expat events. Handlers receive tags without their namespace prefix."""

    def __init__(self, limits: ReadLimits) -> None:
        self.limits = limits
        self.expat_parser = expat.ParserCreate()
        self.text_buffer: list[str] = []  # character data since a handler last cleared it
        self.schema: Schema | None = None
        self.node_index_by_id: dict[str, int] = {}
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.directed_flags: list[bool] = []  # per edge
        self.edge_ids = AttributeColumn("id")
        self.directed = False
        self.has_graph = False
        self.diagnostics: list[Diagnostic] = []

    @abstractmethod
    def handle_start(self, tag: str, attributes: dict[str, str]) -> None: ...

    @abstractmethod
    def handle_end(self, tag: str) -> None: ...

    def make_error(self, message: str) -> InputError:
        return InputError(f"Line {self.expat_parser.CurrentLineNumber}: {message}")

    def add_graph(self, directed: bool) -> None:
        if self.has_graph:
            raise self.make_error("a second graph starts here. Save each graph in a separate file.")
        self.directed = directed
        self.has_graph = True

    def add_node(self, attributes: dict[str, str]) -> int:
        """Return the row index of the new node."""
        if "id" not in attributes:
            raise self.make_error("a node has no id.")
        if attributes["id"] in self.node_index_by_id:
            raise self.make_error(f"the node id {attributes['id']!r} appears more than once.")
        return self.node_index_by_id.setdefault(attributes["id"], len(self.node_index_by_id))

    def add_edge(self, attributes: dict[str, str], directed: bool) -> int:
        """Return the row index of the new edge."""
        try:
            self.sources.append(attributes["source"])
            self.targets.append(attributes["target"])
        except KeyError as error:
            raise self.make_error(f"an edge has no {error.args[0]}.") from None
        row_index = len(self.directed_flags)
        if "id" in attributes:
            self.edge_ids.values[row_index] = attributes["id"]
        self.directed_flags.append(directed)
        return row_index

    def parse_document(self, text: str, format_name: str) -> None:
        stripped_text = text.lstrip()
        if stripped_text.startswith("<?xml "):  # leading whitespace is invalid; moving it preserves line numbers
            text = stripped_text.replace("?>", "?>" + text[: len(text) - len(stripped_text)], 1)
        depth = 0
        # The callbacks run once per element, so they avoid attribute lookups.
        max_depth = self.limits.max_nesting_depth
        handle_start = self.handle_start
        handle_end = self.handle_end

        def on_start(tag: str, attributes: dict[str, str]) -> None:
            nonlocal depth
            depth += 1
            if depth > max_depth:
                self.limits.check_nesting_depth(depth)
            handle_start(tag.rpartition(":")[2] if ":" in tag else tag, attributes)

        def on_end(tag: str) -> None:
            nonlocal depth
            depth -= 1
            handle_end(tag.rpartition(":")[2] if ":" in tag else tag)

        parser = self.expat_parser
        parser.buffer_text = True
        parser.StartElementHandler = on_start
        parser.EndElementHandler = on_end
        parser.CharacterDataHandler = self.text_buffer.append
        parser.ProcessingInstructionHandler = self._handle_processing_instruction
        parser.EntityDeclHandler = self._reject_entity
        parser.SkippedEntityHandler = self._reject_entity
        try:
            parser.Parse(text, True)
        except expat.ExpatError as error:
            is_truncated = depth > 0 and error.lineno >= text.rstrip().count("\n") + 1
            cause = "is truncated" if is_truncated else f"is malformed ({expat.ErrorString(error.code)})"
            raise InputError(f"Line {error.lineno}: the XML {cause}.") from None
        if not self.has_graph:
            raise InputError(f"The {format_name} contains no graph.")

    def build_parsed_network(
        self,
        node_columns: list[AttributeColumn],
        edge_columns: list[AttributeColumn],
        graph_columns: list[AttributeColumn],
    ) -> ParsedNetwork:
        nodes = rename_reserved_columns(
            self._build_table(node_columns, len(self.node_index_by_id)), RESERVED_NODE_COLUMNS
        )
        nodes[ID_COLUMN] = make_string_series(list(self.node_index_by_id))
        edges = rename_reserved_columns(
            self._build_table(edge_columns, len(self.directed_flags)), RESERVED_EDGE_COLUMNS
        )
        edges["source"] = make_string_series(self.sources)
        edges["target"] = make_string_series(self.targets)
        graph_table = self._build_table(graph_columns, 1)
        graph_record = to_sparse_records(graph_table, graph_table.columns)[0]
        attributes = {name: value for name, value in graph_record.items() if str(value).strip()}
        directed = np.array(self.directed_flags) if self.directed_flags else self.directed
        return ParsedNetwork(nodes, edges, directed, self.schema, self.diagnostics, attributes)

    def get_edge_id_columns(self) -> list[AttributeColumn]:
        """Return the edge id column, or no column if the ids are only sequence numbers."""
        for prefix, start in (("", 0), ("", 1), ("e", 0)):
            if all(value == f"{prefix}{row_index + start}" for row_index, value in self.edge_ids.values.items()):
                return []
        return [self.edge_ids]

    def _build_table(self, columns: list[AttributeColumn], row_count: int) -> pd.DataFrame:
        """Merge same-named columns unless their values conflict: networkx declares one key per name and type."""
        self.limits.check_table_shape(row_count, len(columns))
        self.limits.check_decoded_size(row_count * sum(len(column.default or "") for column in columns))
        strings_by_name: dict[str, pd.Series] = {}
        types_by_name: dict[str, set[str]] = {}
        for column in columns:
            name = column.name
            strings = column.build_series(row_count)
            while name in strings_by_name and _have_conflicts(strings, strings_by_name[name]):
                name += " 2"
            strings_by_name[name] = strings_by_name[name].fillna(strings) if name in strings_by_name else strings
            arrow_type = _ARROW_TYPE_BY_XML_TYPE.get(column.xml_type.strip().lower(), column.xml_type)
            types_by_name.setdefault(name, set()).add(arrow_type)
        typed_columns = {
            name: self._cast_column(strings, types_by_name[name]) for name, strings in strings_by_name.items()
        }
        return pd.DataFrame(typed_columns, index=pd.RangeIndex(row_count))

    def _cast_column(self, strings: pd.Series, declared_types: set[str]) -> pd.Series:
        """Cast to the declared type, or else to double if that keeps every digit, or else infer the type."""
        if declared_types == {UNDECLARED_TYPE}:
            return infer_dtype(strings, ".")
        if not declared_types <= {*_ARROW_TYPE_BY_XML_TYPE.values(), UNDECLARED_TYPE}:
            return strings
        values = mask_missing_tokens(strings.str.strip().str.removeprefix("+"))
        if len(declared_types) == 1:
            with suppress(ValueError):
                return cast_strings(values, next(iter(declared_types)))
        if not values.str.fullmatch(r"-?[0-9]{17,}").any():
            with suppress(ValueError):
                return cast_strings(values, "double")
        inferred = infer_dtype(strings, ".")
        if inferred.dtype == "str":
            message = f"The column {strings.name!r} is kept as text, because its values do not match its declared type."
            self.diagnostics.append(Diagnostic(message))
        return inferred

    def _handle_processing_instruction(self, target: str, content: str) -> None:
        if target == SCHEMA_MARKER:
            self.schema = parse_schema(content)

    def _reject_entity(self, name: str, *_: object) -> None:
        raise self.make_error(f"the file uses the XML entity {name!r}, and entities are not expanded.")


def _have_conflicts(left: pd.Series, right: pd.Series) -> bool:
    return bool((left.notna() & right.notna() & (left != right)).any())
